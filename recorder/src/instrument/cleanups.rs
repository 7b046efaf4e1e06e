//! Sending each jump out of a scope straight to where it is going.
//!
//! Clang leads every way out of a scope through one block, which ends the variables' lives and then switches on a
//! number that the jump has stored. That makes a `break` or `return` look like another way round its loop, so that the
//! loop needs an id for each iteration. Here each jump gets its own copy of the ends of those lives.

use retrocheck_frontend::llvm::{Block, Builder, Module, Opcode, Value};
use retrocheck_frontend::uses::{is_lifetime_marker, is_promotable};
use rustc_hash::FxHashMap;

/// A jump passes no more instructions than this, which bounds what is copied.
const MAX_PASSED: usize = 48;

pub fn thread_jumps(module: &Module) {
    let build = Builder::new(module);
    let mut is_plain = FxHashMap::default();
    for store in module.functions().into_iter().flat_map(Value::instructions).filter(|it| it.is(Opcode::LLVMStore)) {
        let (number, slot) = (store.operand(0), store.operand(1));
        if let Some(jump) = store.next().filter(|&next| is_jump(next))
            && number.integer().is_some()
            && !store.is_volatile()
            && *is_plain.entry(slot).or_insert_with(|| is_promotable(slot))
            && let Some((markers, destination)) = follow(jump.successors()[0], slot, number)
        {
            markers.into_iter().for_each(|marker| _ = build.before(jump).copy(marker));
            jump.set_successor(0, destination);
        }
    }
}

fn is_jump(instruction: Value) -> bool {
    instruction.is(Opcode::LLVMBr) && instruction.successors().len() == 1
}

/// The markers up to the last switch on `slot` that nothing else comes before, and where that switch leads.
fn follow<'m>(start: Block<'m>, slot: Value<'m>, number: Value<'m>) -> Option<(Vec<Value<'m>>, Block<'m>)> {
    let (mut markers, mut found, mut next) = (Vec::new(), None, start.instructions().next());
    for _ in 0..MAX_PASSED {
        let Some(instruction) = next else { break };
        next = if is_lifetime_marker(instruction) {
            markers.push(instruction);
            instruction.next()
        } else if let Some(switch) = switch_on(slot, instruction) {
            let case = switch.case_values().into_iter().position(|value| value == number);
            let destination = switch.successors()[case.map_or(0, |case| case + 1)];
            let first = destination.instructions().next().filter(|first| !first.is(Opcode::LLVMPHI));
            found = first.map(|_| (markers.len(), destination)).or(found);
            first
        } else {
            None
        };
    }
    found.map(|(count, destination)| (markers[..count].to_vec(), destination))
}

/// The switch that directly follows a load of `slot`, and is its only use.
fn switch_on<'m>(slot: Value<'m>, load: Value<'m>) -> Option<Value<'m>> {
    let is_read = load.is(Opcode::LLVMLoad) && load.operand(0) == slot && !load.is_volatile();
    load.next().filter(|&next| is_read && next.is(Opcode::LLVMSwitch) && load.users().eq([next]))
}
