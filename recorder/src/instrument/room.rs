//! Sparing a path id its test for room in the buffer, where a later one is certain to follow soon.

use retrocheck_frontend::llvm::{Block, Opcode, Value};
use retrocheck_frontend::uses::intrinsic;
use retrocheck_traces::protocol::MAX_UNTESTED_IDS;
use rustc_hash::{FxHashMap, FxHashSet};

use super::unobserved::OBSERVING_MARKERS;

/// These test for room after they write.
const TESTING: &[&str] = &["rc.long_id", "rc.number", "rc.input", "rc.address"];
/// These, and the markers that observe, need no room.
const HARMLESS: &[&str] = &["rc.holds_secrets", "rc.is_observing", "rc.logs_volatile", "rc.pin", "rc.fill"];

/// What an instruction means for a cursor that may have passed the point where its buffer is full.
#[derive(PartialEq)]
enum Role {
    Id,
    Tests,
    NeedsRoom,
    None,
}

fn role(instruction: Value) -> Role {
    if !instruction.is_call() {
        let leaves = instruction.next().is_none() && instruction.successors().is_empty();
        return if leaves { Role::NeedsRoom } else { Role::None };
    }
    match &*instruction.callee().name() {
        "rc.id" => Role::Id,
        name if TESTING.contains(&name) => Role::Tests,
        name if HARMLESS.contains(&name) || OBSERVING_MARKERS.contains(&name) => Role::None,
        name if name.starts_with("rc.conceal") => Role::None,
        _ if instruction.is(Opcode::LLVMCall) && intrinsic(instruction).is_some() => Role::None,
        _ => Role::NeedsRoom,
    }
}

/// The calls of `rc.id` in an optimised function that need no test.
pub fn untested_ids(function: Value) -> FxHashSet<Value> {
    // For each block: at most how many untested ids come before the next test. `None` if that may come too late.
    let mut ahead = FxHashMap::<Block, Option<u64>>::default();
    let (mut untested, mut tested) = (FxHashSet::default(), FxHashSet::default());
    for block in successors_first(function) {
        let mut count = block.terminator().successors().into_iter().try_fold(0, |most, next| {
            // Any other begins a loop, whose first id then keeps its test.
            let count = ahead.get(&next).copied().unwrap_or_else(|| {
                let first = next.instructions().find(|&it| role(it) != Role::None)?;
                tested.insert(first);
                (role(first) != Role::NeedsRoom).then_some(0)
            });
            Some(count?.max(most))
        });
        for instruction in Vec::from_iter(block.instructions()).into_iter().rev() {
            count = match (role(instruction), count) {
                (Role::Id, Some(later)) if later < MAX_UNTESTED_IDS && !tested.contains(&instruction) => {
                    untested.insert(instruction);
                    Some(later + 1)
                }
                (Role::Id | Role::Tests, _) => Some(0),
                (Role::NeedsRoom, _) => None,
                (Role::None, _) => count,
            };
        }
        ahead.insert(block, count);
    }
    untested
}

/// The blocks that can be reached, in postorder.
fn successors_first(function: Value) -> Vec<Block> {
    let mut path = Vec::from_iter(function.blocks().first().map(|&entry| (entry, entry.terminator().successors())));
    let (mut order, mut seen) = (Vec::new(), FxHashSet::default());
    while let Some((block, successors)) = path.last_mut() {
        match successors.pop() {
            Some(next) if seen.insert(next) => path.push((next, next.terminator().successors())),
            Some(_) => {}
            None => {
                order.push(*block);
                path.pop();
            }
        }
    }
    order
}
