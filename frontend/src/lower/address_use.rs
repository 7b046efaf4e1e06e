//! How far the address of a local can get. Replay reuses the object of one that no pointer outlasts.

use retrocheck_program::archive::AddressUse;
use rustc_hash::FxHashSet;

use super::UnitContext;
use crate::llvm::{Opcode, Value};
use crate::plan::{Captures, PlanStep, RecordingPlan};
use crate::uses::{final_users, is_address_taken, is_lifetime_marker};

/// How many instructions are searched for the uses of an offset.
const LOOK_AHEAD: usize = 64;

/// `recorded` are the plan's functions. The trace may lead a call elsewhere if it counts as leaving the unit.
pub(super) fn captures<'m>(recorded: &[Value<'m>], plan: &RecordingPlan) -> Captures<'m> {
    let mut called_out = FxHashSet::default();
    for (function, plan) in recorded.iter().zip(&plan.functions) {
        let instructions = function.instructions();
        let calls = plan.steps.iter().filter(|(_, step)| matches!(step, PlanStep::CallOut { .. }));
        called_out.extend(calls.map(|&(position, _)| instructions[position as usize].callee()));
    }
    Captures::of_any_copy(recorded.iter().copied().filter(|function| !called_out.contains(function)))
}

impl<'m> UnitContext<'m> {
    pub(super) fn address_use(&self, variable: Value<'m>) -> AddressUse {
        // The function's own variables may outlast the local's block.
        let is_held = |(user, pointer): (Value<'m>, Value<'m>)| match user.opcode() {
            Some(Opcode::LLVMStore) => user.operand(0) == pointer,
            opcode => matches!(opcode, Some(Opcode::LLVMPHI | Opcode::LLVMSelect)),
        };
        let outlasts = |usage: (Value<'m>, Value<'m>)| is_held(usage) || !is_used_at_once(variable, usage);
        match () {
            () if final_users(variable).into_iter().any(outlasts) => AddressUse::Kept,
            () if !is_address_taken(variable) => AddressUse::Direct,
            () if self.captures.may_capture(variable) => AddressUse::Kept,
            () => AddressUse::Lent,
        }
    }
}

/// Whether an offset into a variable is used before the variable can have ended, as it is but for a statement expression.
fn is_used_at_once(variable: Value, (user, mut pointer): (Value, Value)) -> bool {
    while pointer != variable && pointer.operand(0) != variable {
        pointer = pointer.operand(0);
    }
    let later = std::iter::successors(pointer.next(), |it| it.next()).take(LOOK_AHEAD);
    pointer == variable || later.take_while(|&it| !is_lifetime_marker(it)).any(|it| it == user)
}
