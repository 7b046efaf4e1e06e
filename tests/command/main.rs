//! The command as its users meet it.

mod building;
mod damage;
mod examples;
mod fixture;
mod mistakes;
mod reports;
mod stores;
#[path = "../support/mod.rs"]
mod support;
