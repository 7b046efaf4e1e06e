//! The command as its users meet it.

mod budgets;
mod building;
mod cache;
mod causes;
mod choosing;
mod damage;
mod examples;
mod explaining;
mod exploring;
mod families;
mod fixture;
mod formats;
mod generated;
mod history;
mod kills;
mod lint;
mod missing;
mod mistakes;
mod mutating;
mod released;
mod renaming;
mod reports;
mod review;
mod sarif;
mod shards;
mod shells;
mod shipping;
mod stores;
mod suggesting;
#[path = "../support/mod.rs"]
mod support;
mod unchecked;
mod upkeep;
