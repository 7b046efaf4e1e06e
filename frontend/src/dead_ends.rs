//! Tests that lead to a `__builtin_unreachable()`.
//!
//! The optimiser drops such a test, so the trace claims the other outcome whatever the truth was. Replay learns nothing
//! from it, and the recorder lets the optimiser drop no other.

use rustc_hash::FxHashSet;

use crate::llvm::{Block, Opcode, Value};
use crate::plan::choices;
use crate::uses::{is_lifetime_marker, place_marker};

/// How many blocks the marker of a place and the end of a scope may put before an `unreachable`.
pub const MAX_IDLE_BLOCKS: u32 = 4;

/// Whether a block calls nothing but markers.
pub fn is_idle(block: Block) -> bool {
    block.instructions().all(|it| !it.is_call() || place_marker(it).is_some() || is_lifetime_marker(it))
}

/// Whether a block leads straight to an `unreachable`. `decisions` are the branches whose choice the trace holds.
pub fn is_promised_away(block: Block, decisions: &FxHashSet<Value>) -> bool {
    leads_to_dead_end(block, decisions, MAX_IDLE_BLOCKS)
}

fn leads_to_dead_end(block: Block, decisions: &FxHashSet<Value>, blocks_left: u32) -> bool {
    let exit = block.terminator();
    let goes_on = exit.is(Opcode::LLVMBr) && blocks_left > 0 && !decisions.contains(&exit);
    let leads_there = || choices(exit).iter().any(|&next| leads_to_dead_end(next, decisions, blocks_left - 1));
    (exit.is(Opcode::LLVMUnreachable) || (goes_on && leads_there())) && is_idle(block)
}
