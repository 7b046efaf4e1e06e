//! What each instruction logs.

use std::cell::Cell;
use std::hash::BuildHasher;

use retrocheck_program::Level;
use retrocheck_program::library::{EffectClass, Probe, Quantity, Row};
use retrocheck_traces::protocol::ADDRESS_SLOTS;
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::PlanStep;
use super::known_values::KnownValues;
use super::observation::{ObservationPolicy, named_global};
use super::table_indices::slot_indices;
use crate::intrinsics::{Intrinsic, fuses_multiply_add};
use crate::library_calls::{printed_strings, row_of_call};
use crate::llvm::{Opcode, Shape, Value};
use crate::uses::{base_of, fits_word, intrinsic, is_setjmp, is_shared_access, touches_inert_type};

/// What an instruction means for the trace.
#[derive(Default)]
pub struct LogSite {
    /// Whether something writes to the trace here, so that the acyclic region must end first.
    pub cuts: bool,
    pub steps: Vec<PlanStep>,
}

impl From<Vec<PlanStep>> for LogSite {
    fn from(steps: Vec<PlanStep>) -> Self {
        Self { cuts: !steps.is_empty(), steps }
    }
}

/// Hands out the slots through which addresses are logged, in turn.
#[derive(Default)]
pub struct AddressSlots(Cell<u8>);

impl AddressSlots {
    /// Observations have the first slot to themselves.
    pub fn next(&self) -> u8 {
        self.0.replace((self.0.get() + 1) % (ADDRESS_SLOTS as u8 - 1)) + 1
    }
}

pub struct LogPolicy<'a> {
    pub level: Level,
    pub observation: &'a ObservationPolicy<'a, 'a>,
    /// The functions that the unit calls without announcing it.
    pub called_within: &'a FxHashSet<Value<'a>>,
    /// The functions among `called_within` that write nothing to the trace.
    pub silent: &'a FxHashSet<Value<'a>>,
    pub known_values: &'a KnownValues<'a>,
    pub slots: &'a AddressSlots,
}

impl<'a> LogPolicy<'a> {
    pub fn of(&self, instruction: Value<'a>) -> LogSite {
        use Opcode::*;
        match instruction.opcode() {
            Some(LLVMCall | LLVMInvoke | LLVMCallBr) => return self.call(instruction),
            Some(LLVMLandingPad) => vec![PlanStep::Cleanup(cleanup_id(instruction))],
            Some(LLVMResume) => vec![PlanStep::Resume],
            Some(LLVMGetElementPtr) => {
                slot_indices(instruction).into_iter().flat_map(|it| self.shape(instruction, it)).collect()
            }
            Some(LLVMLoad) if self.known_values.is_logged(instruction) => vec![PlanStep::LogShape],
            Some(LLVMAlloca) => self.shape(instruction, 0),
            Some(LLVMLoad) if self.is_volatile_word(instruction, instruction) => vec![PlanStep::Volatile],
            Some(LLVMStore) if self.is_volatile_word(instruction, instruction.operand(0)) => {
                return LogSite { cuts: false, steps: vec![PlanStep::Volatile] };
            }
            Some(LLVMLoad) if is_shared_access(instruction) => self.input(instruction, PlanStep::LogResult),
            Some(LLVMAtomicRMW | LLVMAtomicCmpXchg) => self.input(instruction, PlanStep::LogResult),
            Some(LLVMPtrToInt) if instruction.users().all(is_misalignment) => Vec::new(),
            Some(LLVMPtrToInt) if !is_only_subtracted(instruction) => self.address(instruction),
            Some(LLVMICmp) if is_number_from_addresses(instruction) => self.input(instruction, PlanStep::LogRead),
            Some(LLVMAnd) if is_misalignment(instruction) => self.input(instruction, PlanStep::LogRead),
            Some(LLVMLoad | LLVMStore | LLVMPHI | LLVMSelect | LLVMRet | LLVMSwitch) => Vec::new(),
            _ if touches_inert_type(instruction) => self.input(instruction, PlanStep::LogRead),
            _ => Vec::new(),
        }
        .into()
    }

    fn is_volatile_word(&self, access: Value<'a>, value: Value<'a>) -> bool {
        let is_plain = !access.is_atomic() && access.operand(access.operand_count() - 1).ty().is_plain_pointer();
        self.level == Level::Inputs && is_shared_access(access) && is_plain && fits_word(value)
    }

    fn input(&self, instruction: Value<'a>, step: PlanStep) -> Vec<PlanStep> {
        let has_result = instruction.ty().shape() != Shape::Void;
        if self.level == Level::Inputs && has_result { vec![step] } else { Vec::new() }
    }

    fn address(&self, cast: Value<'a>) -> Vec<PlanStep> {
        let slot = self.slots.next();
        self.input(
            cast,
            if cast.ty().shape() == Shape::Integer(64) { PlanStep::LogAddress(slot) } else { PlanStep::LogRead },
        )
    }

    fn shape(&self, instruction: Value<'a>, operand: u32) -> Vec<PlanStep> {
        let value = instruction.operand(operand);
        let is_open =
            matches!(value.ty().shape(), Shape::Integer(..=64)) && !self.known_values.follows_from_logs(value);
        if is_open { vec![PlanStep::LogOperand(operand)] } else { Vec::new() }
    }

    fn call(&self, call: Value<'a>) -> LogSite {
        let callee = call.callee();
        if callee.is_assembly() {
            let goes_straight_on = !call.is(Opcode::LLVMCallBr);
            return if goes_straight_on { self.input(call, PlanStep::LogResult).into() } else { LogSite::default() };
        }
        if let Some(name) = intrinsic(call) {
            return self.intrinsic(call, &name).into();
        }
        if self.called_within.contains(&callee) {
            return LogSite { cuts: !self.silent.contains(&callee), steps: Vec::new() };
        }
        if is_setjmp(call) {
            return vec![PlanStep::Setjmp].into();
        }
        let row = row_of_call(call);
        if row.as_ref().is_some_and(|row| row.effect_class == EffectClass::Quiet) {
            return LogSite::default();
        }
        let probes = match (&row, call.ty().shape(), self.level) {
            (Some(row), ..) => {
                let may_alias = matches!(call.arguments()[..], [to, from, ..] if may_alias_unseen(to, from));
                let may_be_foreign = |index: u8| self.observation.may_be_foreign(call.operand(index.into()));
                let printed = if self.level == Level::Inputs { printed_strings(call) } else { Vec::new() };
                let printed = printed.into_iter().filter(|&index| may_be_foreign(index)).map(Probe::ObservedText);
                printed.chain(row.probes(self.level, may_be_foreign, may_alias)).collect()
            }
            (None, Shape::Pointer, Level::Path) => vec![Probe::Number(Quantity::Result.is_zero())],
            (None, Shape::Void, _) | (None, _, Level::Path) => Vec::new(),
            (None, _, Level::Inputs) => vec![Probe::Result],
        };
        let private_probes = Some(row.as_ref().map_or_else(Vec::new, Row::private_probes)).filter(|it| *it != probes);
        vec![PlanStep::CallOut { errno: row.as_ref().is_none_or(Row::sets_errno), probes, private_probes }].into()
    }

    fn intrinsic(&self, call: Value<'a>, name: &str) -> Vec<PlanStep> {
        match Intrinsic::of(call, name) {
            Some(Intrinsic::OptimiserChoice) => vec![PlanStep::LogOptimiserChoice],
            Some(Intrinsic::Copy | Intrinsic::Set) => self.shape(call, 2),
            Some(Intrinsic::MultiplyAdd) if fuses_multiply_add(call.block().function()) => {
                self.input(call, PlanStep::LogResult)
            }
            Some(_) => Vec::new(),
            None => self.input(call, PlanStep::LogResult),
        }
    }
}

/// Replay expects the innermost cleanup. The unwinder passes over one if a signal came in a call that cannot throw.
fn cleanup_id(pad: Value) -> u32 {
    let function = pad.block().function();
    let position = function.blocks().iter().position(|&block| block == pad.block());
    FxBuildHasher.hash_one((function.symbol(), position)) as u32
}

/// Whether a copy's two sides may be in one object, though the code does not name it for both.
fn may_alias_unseen(to: Value, from: Value) -> bool {
    let (to, from) = (base_of(to), base_of(from));
    let is_named = |base: Value| base.is(Opcode::LLVMAlloca) || base.is_variable();
    if from.is_variable() && from.is_read_only() { false } else { !is_named(to) || !is_named(from) }
}

/// Whether an address is only one side of a difference of pointers, which replay works out from their offsets.
fn is_only_subtracted(address: Value) -> bool {
    let is_address = |operand: Value| operand.is(Opcode::LLVMPtrToInt) || operand.is_constant();
    address.users().all(|user| {
        user.is(Opcode::LLVMSub) && user.operands().all(|operand| is_address(operand) && operand.integer().is_none())
    })
}

/// Whether an instruction takes a few low bits of an address. They are cheaper to log than the whole, and repeat.
fn is_misalignment(instruction: Value) -> bool {
    instruction.is(Opcode::LLVMAnd)
        && instruction.operand(0).is(Opcode::LLVMPtrToInt)
        && instruction.operand(1).integer().is_some_and(|mask| mask < 128)
}

/// Whether a comparison with another unit's global becomes a number. Replay may not know that address, and no branch
/// would show the result.
fn is_number_from_addresses(comparison: Value) -> bool {
    comparison.operands().filter_map(named_global).any(|global| base_of(global).is_declaration())
        && comparison.users().any(|user| user.is(Opcode::LLVMZExt))
}
