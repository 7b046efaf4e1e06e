//! The command as its users meet it.

mod budgets;
mod building;
mod cache;
mod choosing;
mod damage;
mod examples;
mod explaining;
mod fixture;
mod formats;
mod history;
mod kills;
mod lint;
mod mistakes;
mod released;
mod reports;
mod review;
mod shards;
mod shipping;
mod stores;
#[path = "../support/mod.rs"]
mod support;
mod upkeep;
