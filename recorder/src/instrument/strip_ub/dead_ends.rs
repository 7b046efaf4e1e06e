//! Keeping the optimiser from reasoning backwards from an `unreachable`.
//!
//! A test that leads straight to one may be dropped, as in the plain build, since replay learns nothing from it. Its
//! condition is concealed, so that the optimiser learns nothing either. Every other `unreachable` gets a trap.

use retrocheck_frontend::dead_ends::{MAX_IDLE_BLOCKS, is_idle, is_promised_away};
use retrocheck_frontend::llvm::{Block, Opcode, Value};
use retrocheck_frontend::plan::{FunctionPlan, PlanStep, choices};
use retrocheck_frontend::uses::is_promotable;
use rustc_hash::FxHashSet;

use crate::instrument::helpers::Emitter;

#[derive(Default)]
pub struct DeadEnds<'m> {
    /// The branches and switches that may be dropped.
    tests: Vec<Value<'m>>,
    trapped: Vec<Value<'m>>,
}

impl<'m> DeadEnds<'m> {
    /// Comes before recording adds calls to the function.
    pub fn find(instructions: &[Value<'m>], plan: &FunctionPlan) -> Self {
        let decides = |(_, step): &&(u32, PlanStep)| matches!(step, PlanStep::Decide(_) | PlanStep::LogChoice);
        let decisions = plan.steps.iter().filter(decides).map(|&(at, _)| instructions[at as usize]).collect();
        let (mut found, mut seen) = (Self::default(), FxHashSet::default());
        for &end in instructions.iter().filter(|it| it.is(Opcode::LLVMUnreachable)) {
            match tests_before(end.block(), &decisions, MAX_IDLE_BLOCKS) {
                Some(tests) => found.tests.extend(tests.into_iter().filter(|&test| seen.insert(test))),
                None => found.trapped.push(end),
            }
        }
        found
    }

    pub fn guard(&self, emitter: &Emitter<'m>) {
        self.tests.iter().for_each(|&test| emitter.conceal_operand(test, 0));
        self.trapped.iter().for_each(|&end| _ = emitter.before(end).call("llvm.trap", &[]));
    }
}

/// The tests that lead to a block, if every way there begins with one that replay distrusts and that has another way
/// on.
fn tests_before<'m>(block: Block<'m>, decisions: &FxHashSet<Value<'m>>, blocks_left: u32) -> Option<Vec<Value<'m>>> {
    if block.is_entry() || !is_idle(block) {
        return None;
    }
    let mut tests = Vec::new();
    for jump in block.jumps_here() {
        if decisions.contains(&jump) && (jump.is(Opcode::LLVMBr) || jump.is(Opcode::LLVMSwitch)) {
            choices(jump).into_iter().find(|&other| !is_promised_away(other, decisions))?;
            tests.push(jump);
        } else {
            (jump.is(Opcode::LLVMBr) && always_goes_one_way(jump)).then_some(())?;
            tests.extend(tests_before(jump.block(), decisions, blocks_left.checked_sub(1)?)?);
        }
    }
    Some(tests)
}

/// The marker before a body without braces compares a constant, which it passes through a variable.
fn always_goes_one_way(branch: Value) -> bool {
    let is_fixed = |value: Value| {
        value.is_constant()
            || (value.is(Opcode::LLVMLoad) && is_promotable(value.operand(0)) && {
                let stored = value.operand(0).users().filter(|it| it.is(Opcode::LLVMStore)).map(|it| it.operand(0));
                matches!(stored.collect::<Vec<_>>()[..], [only] if only.is_constant())
            })
    };
    let condition = branch.operand(0);
    branch.successors().len() == 1
        || condition.is_constant()
        || (condition.is(Opcode::LLVMICmp) && condition.operands().all(is_fixed))
}
