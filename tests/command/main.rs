//! The command as its users meet it.

mod budgets;
mod building;
mod cache;
mod choosing;
mod damage;
mod examples;
mod fixture;
mod history;
mod kills;
mod lint;
mod mistakes;
mod released;
mod reports;
mod shards;
mod shipping;
mod stores;
#[path = "../support/mod.rs"]
mod support;
mod upkeep;
