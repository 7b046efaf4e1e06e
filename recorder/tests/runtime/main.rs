//! Tests the runtime and the store's reader together, with C programs that play instrumented code by hand.

mod bench;
mod calls;
mod damage;
#[path = "../../runtime/src/effort.rs"]
mod effort;
mod fork;
mod modules;
mod process;
mod signals;
