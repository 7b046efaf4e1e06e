//! Which pointers a unit may *capture*: put into memory, return, or hand to code that may keep them.
//!
//! Replay follows any other pointer from register to register, and so never needs its address.

use retrocheck_program::library::{Effect, EffectClass};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::library_calls::row_of_call;
use crate::llvm::{Opcode, Shape, Value};
use crate::uses::{final_users, intrinsic, is_plain_intrinsic, is_promotable};

#[derive(Default)]
pub struct Captures<'m> {
    /// The parameters of each function that the unit calls directly.
    parameters: FxHashMap<Value<'m>, Vec<Value<'m>>>,
    captured_parameters: FxHashSet<Value<'m>>,
    /// Whether a cast to an integer, and any call of a library, count too.
    counts_any_copy: bool,
}

impl<'m> Captures<'m> {
    pub fn of(functions: impl Iterator<Item = Value<'m>>) -> Self {
        Self::find(functions, false)
    }

    /// Takes a pointer for captured wherever replay could still hold a copy of it after the call that got it.
    pub fn of_any_copy(functions: impl Iterator<Item = Value<'m>>) -> Self {
        Self::find(functions, true)
    }

    fn find(functions: impl Iterator<Item = Value<'m>>, counts_any_copy: bool) -> Self {
        let parameters = functions.map(|it| (it, it.parameters())).collect();
        let mut captures = Self { parameters, counts_any_copy, ..Self::default() };
        let (mut givers, mut pending) = (FxHashMap::<Value, Vec<Value>>::default(), Vec::new());
        for &parameter in captures.parameters.values().flatten().filter(|it| it.ty().shape() == Shape::Pointer) {
            match captures.receivers(parameter) {
                Some(receivers) => receivers.into_iter().for_each(|it| givers.entry(it).or_default().push(parameter)),
                None => pending.push(parameter),
            }
        }
        while let Some(parameter) = pending.pop() {
            captures.captured_parameters.insert(parameter);
            pending.extend(givers.remove(&parameter).into_iter().flatten());
        }
        captures
    }

    pub fn may_capture(&self, pointer: Value<'m>) -> bool {
        self.receivers(pointer).is_none_or(|receivers| receivers.iter().any(|it| self.captured_parameters.contains(it)))
    }

    /// The parameters that a pointer is passed to. `None` if its own function may capture it.
    fn receivers(&self, start: Value<'m>) -> Option<Vec<Value<'m>>> {
        use Opcode::*;
        let (mut receivers, mut pending, mut seen) = (Vec::new(), vec![start], FxHashSet::default());
        while let Some(derived) = pending.pop() {
            for (user, pointer) in final_users(derived) {
                match user.opcode()? {
                    LLVMLoad | LLVMICmp => {}
                    LLVMPtrToInt if !self.counts_any_copy => {}
                    LLVMStore if user.operand(0) != pointer || seen.contains(&user.operand(1)) => {}
                    LLVMStore if is_promotable(user.operand(1)) => {
                        seen.insert(user.operand(1));
                        pending.extend(user.operand(1).users().filter(|it| it.is(LLVMLoad)));
                    }
                    LLVMPHI | LLVMSelect => pending.extend(seen.insert(user).then_some(user)),
                    LLVMCall | LLVMInvoke if let Some(parameters) = self.parameters.get(&user.callee()) => {
                        for (index, _) in user.arguments().into_iter().enumerate().filter(|&(_, it)| it == pointer) {
                            receivers.push(*parameters.get(index).filter(|it| it.ty() == pointer.ty())?);
                        }
                    }
                    LLVMCall | LLVMInvoke if self.counts_any_copy => is_plain_intrinsic(user).then_some(())?,
                    // What it returns may point into the same object.
                    LLVMCall | LLVMInvoke if !user.callee().is_assembly() && !keeps_arguments(user) => {
                        pending.extend((user.ty() == pointer.ty() && seen.insert(user)).then_some(user));
                    }
                    _ => return None,
                }
            }
        }
        Some(receivers)
    }
}

/// Whether control may leave the unit at a call, and come back there.
pub fn may_leave_unit(call: Value) -> bool {
    let never_returns = call.next().is_some_and(|next| next.is(Opcode::LLVMUnreachable));
    let is_quiet = || row_of_call(call).is_some_and(|row| row.effect_class == EffectClass::Quiet);
    !(never_returns || call.callee().is_assembly() || intrinsic(call).is_some() || is_quiet())
}

/// Whether a pointer that is passed to a call may be used other than by the call's row.
pub fn keeps_arguments(call: Value) -> bool {
    let keeps = |effect: &Effect| {
        matches!(
            effect,
            Effect::Keeps(_) | Effect::Passes(_) | Effect::Permutes { .. } | Effect::Points { .. } | Effect::Echoes(_)
        )
    };
    may_leave_unit(call) && row_of_call(call).is_none_or(|row| row.opens() != 0.into() || row.effects.iter().any(keeps))
}
