//! Tests the runtime and the store's reader together, with C programs that play instrumented code by hand.

mod bench;
mod calls;
mod damage;
#[path = "../../runtime/src/keeper/effort.rs"]
mod effort;
mod fork;
mod fuzz;
mod losses;
mod merging;
mod modules;
mod process;
mod settings;
mod signals;
mod upkeep;
