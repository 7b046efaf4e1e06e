//! Turning chained calls into jumps, once the optimiser has run and the markers have their cursor.
//!
//! What follows such a call is idle if its target is recorded, its caller was called by recorded code, and no run is to
//! end. All three can be told before the call, so a copy of it that returns at once is put beside it for that case.

use retrocheck_frontend::llvm::{Block, IntPredicate, LlvmError, Opcode, Shape, Value};
use retrocheck_frontend::uses::is_lifetime_marker;
use retrocheck_traces::protocol::privacy::BACK_RECORDED;
use rustc_hash::{FxHashMap, FxHashSet};

use super::CHAINED;
use crate::instrument::helpers::{Emitter, takes_cursor};

/// `endbr64` and a `nopl` with an operand that no assembler pads with. A function that begins so is recorded, and
/// returns as recorded code does. Only those that may go on with a chain have it: the others end it anyway.
const SIGNATURE: u64 = u64::from_le_bytes([0xf3, 0x0f, 0x1e, 0xfa, 0x0f, 0x1f, 0x47, 0x52]);

/// Lets calls from outside the unit jump to a function.
pub fn sign(emitter: &Emitter, function: Value) {
    function.set_prologue(emitter.module.integer(64, SIGNATURE));
    function.set_alignment(function.alignment().max(16));
}

pub fn add(emitter: &Emitter) -> Result<(), LlvmError> {
    let instructions = emitter.module.functions().into_iter().flat_map(Value::instructions);
    // The optimiser marks the calls that need nothing of their caller's frame.
    let calls: Vec<Value> =
        instructions.filter(|it| it.may_be_tail_call() && it.string_attribute(CHAINED).is_some()).collect();
    if !calls.is_empty() {
        let text = include_str!("jumps.ll").replace("$SIGNATURE", &SIGNATURE.to_string());
        // SAFETY: the text defines only a helper that the module does not have yet.
        unsafe { emitter.module.link_text(&text) }?;
    }
    // A jump changes what its function seems to return, so this is settled first.
    let equivalents: Vec<_> = calls.iter().map(|&call| known_result(call)).collect();
    for (call, equivalent) in calls.into_iter().zip(equivalents) {
        if let Some(pending) = Epilogue::from(call, equivalent) {
            add_jump(emitter, call, &pending);
        }
    }
    Ok(())
}

/// The constant or argument that a call always gives back. The optimiser uses that in place of its result.
fn known_result(call: Value) -> Option<Value> {
    let callee = Some(call.callee()).filter(|it| it.is_function() && it.is_strong_definition())?;
    let returns = callee.blocks().into_iter().map(Block::terminator).filter(|it| it.is(Opcode::LLVMRet));
    let results: FxHashSet<Value> = returns.flat_map(Value::operands).collect();
    let result =
        results.iter().next().copied().filter(|_| results.len() == 1 && callee.value_type() == call.call_type())?;
    let parameter = callee.parameters().iter().position(|&parameter| parameter == result);
    parameter.map(|index| call.operand(index as u32)).or(result.is_constant().then_some(result))
}

/// Work of the recorder's that may have to follow a call, which then cannot be a jump.
enum PendingWork<'m> {
    /// To note the return of a target that is not recorded.
    NoteReturn,
    /// To return to unrecorded code, if this is true.
    Leave(Value<'m>),
    /// To end the run, if this is not 0.
    EndRun(Value<'m>),
}

fn add_jump(emitter: &Emitter, call: Value, pending: &[PendingWork]) {
    let (build, block) = (&emitter.builder, call.block());
    let truth = emitter.module.integer(1, 1);
    build.before(call);
    let comes_back = pending.iter().fold(emitter.module.integer(1, 0), |so_far, work| {
        let is_due = match *work {
            PendingWork::NoteReturn => build.binary(
                Opcode::LLVMXor,
                emitter.call("rc.takes_jumps", &[emitter.module.true_address(call.callee())]),
                truth,
            ),
            PendingWork::Leave(called_back) => called_back,
            PendingWork::EndRun(begun) => build.compare(IntPredicate::LLVMIntNE, begun, emitter.module.integer(32, 0)),
        };
        build.binary(Opcode::LLVMOr, is_due, so_far)
    });
    let (coming_back, jumping) = (build.split_block(call), block.function().append_block());
    build.at_end(block).switch(comes_back, jumping).add_case(truth, coming_back);
    let result = build.at_end(jumping).copy(call);
    build.leave((block.function().value_type().result().shape() != Shape::Void).then_some(result));
}

/// Follows the code after a call as it runs when the target was recorded.
#[derive(Default)]
struct Epilogue<'m> {
    /// What the instructions so far give: a value from before the walk, or `None` if that is not known.
    results: FxHashMap<Value<'m>, Option<Value<'m>>>,
    entered: FxHashSet<Block<'m>>,
    pending: Vec<PendingWork<'m>>,
}

impl<'m> Epilogue<'m> {
    /// What the recorder may still have to do after the call. `None` unless the function does nothing but that, and
    /// returns the call's result.
    fn from(call: Value<'m>, equivalent: Option<Value<'m>>) -> Option<Vec<PendingWork<'m>>> {
        let mut walk = Self::default();
        if !takes_cursor(call.callee()) {
            walk.pending.push(PendingWork::NoteReturn);
        }
        let mut instruction = call.next()?;
        while !instruction.is(Opcode::LLVMRet) {
            instruction = match instruction.next() {
                Some(next) => walk.pass(instruction).map(|()| next)?,
                None => walk.branch(instruction)?,
            };
        }
        let is_result = |value: Value| value == call || Some(value) == equivalent;
        instruction.operands().all(|result| walk.value(result).is_some_and(is_result)).then_some(walk.pending)
    }

    fn value(&self, operand: Value<'m>) -> Option<Value<'m>> {
        self.results.get(&operand).copied().unwrap_or(Some(operand))
    }

    fn bit(&self, operand: Value<'m>) -> Option<bool> {
        self.value(operand).filter(|it| it.ty().shape() == Shape::Integer(1))?.integer().map(|bit| bit != 0)
    }

    /// The outcome of a test for equality whose operands are known, such as one of what `rc.back` gave.
    fn equality(&self, comparison: Value<'m>) -> Option<bool> {
        let [left, right] = [0, 1].map(|index| self.value(comparison.operand(index))?.integer());
        match comparison.int_predicate() {
            IntPredicate::LLVMIntEQ => Some(left? == right?),
            IntPredicate::LLVMIntNE => Some(left? != right?),
            _ => None,
        }
    }

    /// Gives the first instruction after the phis of the block where it goes on.
    fn branch(&mut self, branch: Value<'m>) -> Option<Value<'m>> {
        let next = match branch.successors()[..] {
            [default, ref cases @ ..] if branch.is(Opcode::LLVMSwitch) => {
                let subject = self.value(branch.operand(0))?.integer()?;
                let case = branch.case_values().iter().position(|value| value.integer() == Some(subject));
                case.map_or(default, |case| cases[case])
            }
            _ if !branch.is(Opcode::LLVMBr) => return None,
            [only] => only,
            [if_true, if_false] => self.bit(branch.operand(0)).map(|bit| if bit { if_true } else { if_false })?,
            _ => return None,
        };
        let phis = next.instructions().take_while(|it| it.is(Opcode::LLVMPHI));
        let arrivals: Vec<_> =
            phis.map(|phi| (phi, phi.incoming(branch.block()).and_then(|it| self.value(it)))).collect();
        self.results.extend(arrivals);
        self.entered.insert(next).then(|| next.first_insertion_point())
    }

    /// `None` if the instruction has an effect that a jump would lose.
    fn pass(&mut self, instruction: Value<'m>) -> Option<()> {
        use Opcode::*;
        let bit = |index| self.bit(instruction.operand(index));
        let constant = |bit: bool| instruction.ty().constant(bit.into());
        let result = match instruction.opcode()? {
            LLVMCall => self.call(instruction)?,
            LLVMFreeze => self.value(instruction.operand(0)),
            LLVMAnd if bit(0) == Some(false) || bit(1) == Some(false) => Some(constant(false)),
            LLVMXor => bit(0).zip(bit(1)).map(|(left, right)| constant(left != right)),
            LLVMSelect => bit(0).and_then(|bit| self.value(instruction.operand(if bit { 1 } else { 2 }))),
            LLVMICmp => self.equality(instruction).map(constant),
            LLVMAnd | LLVMOr | LLVMZExt | LLVMSExt | LLVMTrunc | LLVMPtrToInt | LLVMBitCast => None,
            LLVMExtractValue | LLVMGetElementPtr => None,
            _ => return None,
        };
        self.results.insert(instruction, result);
        Some(())
    }

    /// The first argument of a lowered marker is the cursor.
    fn call(&mut self, call: Value<'m>) -> Option<Option<Value<'m>>> {
        match &*call.callee().name() {
            "rc.back.lowered" | "rc.back_in_order.lowered" => {
                return Some(Some(call.ty().constant(BACK_RECORDED.into())));
            }
            // The target leaves the cursor in the thread's state, where the caller's caller looks for it.
            "rc.fetch" | "rc.publish" => {}
            "rc.leave.lowered" => self.pending.push(PendingWork::Leave(self.value(call.operand(1))?)),
            "__retrocheck_end_call" => {
                let is_beginning = |it: &Value| it.is_call() && it.callee().name() == "__retrocheck_begin_call";
                let [begun] = call.operand(0).users().filter(is_beginning).collect::<Vec<_>>()[..] else { return None };
                self.pending.push(PendingWork::EndRun(begun));
            }
            _ if is_lifetime_marker(call) => {}
            _ => return None,
        }
        Some(None)
    }
}
