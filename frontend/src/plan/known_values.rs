//! Which integers replay always knows, so that a branch on them need not be recorded.
//!
//! They are those computed from constants, through promotable variables and through the parameters and results of calls
//! within the unit: loop counters, flags, modes, and the slot in which clang notes where to go on after a scope's
//! clean-up. The analysis is optimistic: every candidate starts out known, and unknown values then spread until nothing
//! changes. So a counter stays known through `i = i + 1`.
//!
//! What is computed from a logged index need not be logged again. But a branch on it is still recorded, since a run
//! that may hold secrets withholds the index, and replay must be able to follow each branch.

use rustc_hash::FxHashSet;

use super::reaching_stores::ReachingStores;
use super::table_indices::{slot_indices, variable_read_by};
use crate::llvm::{Opcode, Shape, Value};
use crate::uses::{is_promotable, is_setjmp, saves_context};

pub struct KnownValues<'m> {
    from_constants: KnownSet<'m>,
    from_logs: KnownSet<'m>,
}

/// The values that replay can work out.
struct KnownSet<'m> {
    /// Instructions and parameters. A promotable variable stands for its loads, and a function for its result.
    values: FxHashSet<Value<'m>>,
    /// The loads of variables that are known because the trace has their values.
    logged: FxHashSet<Value<'m>>,
}

impl<'m> KnownValues<'m> {
    /// `called_within` are the functions whose calls replay follows without the trace, and `has_other_callers` says
    /// which functions can be entered otherwise too.
    pub fn of(
        functions: &[Value<'m>],
        called_within: &FxHashSet<Value<'m>>,
        has_other_callers: impl Fn(Value<'m>) -> bool,
    ) -> Self {
        let is_followed =
            |call: Value| called_within.contains(&call.callee()) && call.call_type() == call.callee().value_type();
        let instructions: Vec<Value> = functions.iter().flat_map(|function| function.instructions()).collect();
        let mut values: FxHashSet<Value> =
            instructions.iter().copied().filter(|&it| can_be_known(it, is_followed)).collect();
        for &function in functions {
            values.insert(function);
            // After a jump out of a signal handler, replay may not know what the variables hold.
            let own = function.instructions();
            if own.iter().any(|&it| it.is_call() && is_setjmp(it) && !saves_context(it)) {
                own.iter().filter(|it| it.is(Opcode::LLVMAlloca)).for_each(|variable| _ = values.remove(variable));
            }
            if !has_other_callers(function) && function.users().all(|user| user.is_call() && is_followed(user)) {
                values.extend(function.parameters().into_iter().filter(|&parameter| is_word(parameter)));
            }
        }

        let offsets = instructions.iter().filter(|it| it.is(Opcode::LLVMGetElementPtr));
        let indices = offsets.flat_map(|&offset| slot_indices(offset).into_iter().map(move |it| offset.operand(it)));
        let index_loads: FxHashSet<Value> = indices.filter_map(variable_read_by).collect();
        Self {
            from_constants: KnownSet::after_propagation(values.clone(), &instructions, &FxHashSet::default()),
            from_logs: KnownSet::after_propagation(values, &instructions, &index_loads),
        }
    }

    pub fn is_known(&self, value: Value<'m>) -> bool {
        self.from_constants.is_known(value)
    }

    /// Whether replay knows a value unless the trace withholds an index.
    pub fn follows_from_logs(&self, value: Value<'m>) -> bool {
        self.from_logs.is_known(value)
    }

    pub fn is_logged(&self, load: Value<'m>) -> bool {
        self.from_logs.logged.contains(&load)
    }
}

impl<'m> KnownSet<'m> {
    /// What is left of `values` once unknown values have spread. They stop at `index_loads`, which are logged instead.
    fn after_propagation(
        values: FxHashSet<Value<'m>>,
        instructions: &[Value<'m>],
        index_loads: &FxHashSet<Value<'m>>,
    ) -> Self {
        let mut reaching_stores = ReachingStores::new(instructions, |variable| values.contains(&variable));
        let mut known = Self { values, logged: FxHashSet::default() };
        let mut pending = instructions.to_vec();
        while let Some(instruction) = pending.pop() {
            let mut unknowns = known.made_unknown_by(instruction);
            if instruction.is(Opcode::LLVMStore) && known.stores_unknown(instruction) {
                let loads = reaching_stores.loads_after(instruction, |load| index_loads.contains(&load));
                let (logged, unlogged) = loads.into_iter().partition(|load| index_loads.contains(load));
                unknowns = unlogged;
                known.logged.extend::<Vec<_>>(logged);
            }
            for unknown in unknowns {
                if known.values.remove(&unknown) {
                    pending.extend(unknown.users().filter(|user| user.opcode().is_some()));
                }
            }
        }
        known
    }

    fn stores_unknown(&self, store: Value<'m>) -> bool {
        self.is_variable(store.operand(1)) && !self.is_known(store.operand(0))
    }

    fn is_variable(&self, pointer: Value<'m>) -> bool {
        pointer.is(Opcode::LLVMAlloca) && self.values.contains(&pointer)
    }

    /// The values that an instruction other than a store makes unknown, given what is unknown so far.
    fn made_unknown_by(&self, instruction: Value<'m>) -> Vec<Value<'m>> {
        use Opcode::*;
        let unless = |is_sure: bool, unknown: Value<'m>| Vec::from_iter((!is_sure).then_some(unknown));
        let from_operands = |skip| instruction.operands().skip(skip).all(|operand| self.is_known(operand));
        match instruction.opcode() {
            Some(LLVMAlloca | LLVMStore) => Vec::new(),
            Some(LLVMLoad) => unless(self.is_variable(instruction.operand(0)), instruction),
            Some(LLVMRet) => unless(from_operands(0), instruction.block().function()),
            // The condition is a decision, so only the arms matter.
            Some(LLVMSelect) => unless(from_operands(1), instruction),
            Some(LLVMCall | LLVMInvoke) if instruction.callee().is_function() => {
                let passed = instruction.arguments().into_iter().zip(instruction.callee().parameters());
                let parameters =
                    passed.filter(|&(argument, _)| !self.is_known(argument)).map(|(_, parameter)| parameter);
                parameters.chain(unless(self.values.contains(&instruction.callee()), instruction)).collect()
            }
            _ => unless(from_operands(0), instruction),
        }
    }

    fn is_known(&self, value: Value<'m>) -> bool {
        is_word(value) && (self.values.contains(&value) || value.integer().is_some())
    }
}

/// Whether an instruction gives a known integer whenever its inputs are known.
fn can_be_known(instruction: Value, is_followed: impl Fn(Value) -> bool) -> bool {
    use Opcode::*;
    let Shape::Integer(width @ ..=64) = instruction.ty().shape() else {
        return is_promotable(instruction) && matches!(instruction.allocated_type().shape(), Shape::Integer(..=64));
    };
    let right = || instruction.operand(1).integer();
    match instruction.opcode() {
        Some(LLVMLoad) => !instruction.is_volatile(),
        Some(LLVMAdd | LLVMSub | LLVMMul | LLVMAnd | LLVMOr | LLVMXor) => true,
        Some(LLVMICmp | LLVMZExt | LLVMSExt | LLVMTrunc | LLVMPHI | LLVMSelect) => true,
        Some(LLVMShl | LLVMLShr | LLVMAShr) => right().is_some_and(|by| by < width.into()),
        Some(LLVMUDiv | LLVMSDiv | LLVMURem | LLVMSRem) => right().is_some_and(|by| by > 0 && by >> (width - 1) == 0),
        Some(LLVMCall) => is_followed(instruction),
        _ => false,
    }
}

fn is_word(value: Value) -> bool {
    matches!(value.ty().shape(), Shape::Integer(..=64))
}
