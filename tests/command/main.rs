//! The command as its users meet it.

mod budgets;
mod building;
mod cache;
mod choosing;
mod damage;
mod examples;
mod fixture;
mod lint;
mod mistakes;
mod reports;
mod stores;
#[path = "../support/mod.rs"]
mod support;
