//! The merger's registers and memory as the interpreter sees them: guarded values, and writes under a guard.

use retrocheck_program::ir::{Op, Reg, Restriction};
use retrocheck_replay::interpreter::{self, Storage, VariableArguments};
use retrocheck_replay::memory::{Kind, pieces};
use retrocheck_replay::{State, Value};
use retrocheck_solver::Term;

use super::flow::{Successors, Transfer};
use super::{Executed, GuardedValue, Halt, Merger, UNFOLLOWED};
use crate::limits::Limit;

impl<'m> Storage<'m> for Merger<'_, '_, 'm> {
    type Contents = GuardedValue;
    type Halt = Halt;

    fn state(&mut self) -> &mut State<'m> {
        self.view.state
    }

    #[inline]
    fn get(&self, register: Reg) -> GuardedValue {
        self.read(&self.frame.registers, register)
    }

    #[inline]
    fn set(&mut self, register: Reg, contents: GuardedValue) {
        self.frame.registers[register.position(0)] = contents;
    }

    fn go_to(&mut self, target: u32) {
        self.frame.transfer = Some(Transfer::Branch(Successors::from_slice(&[(target, Term::TRUE)])));
    }

    fn number(&mut self, contents: &GuardedValue, width: u8) -> Value {
        self.collapse(contents, width)
    }

    fn unknown(&mut self, width: u8) -> Value {
        self.note_inexact(Limit::Call, self.guard);
        self.view.state.unknown(width.into())
    }

    fn compute(&mut self, op: Op) -> Executed<()> {
        let (to, contents) = match op {
            Op::Move { to, from } => (to, self.get(from)),
            Op::Unknown { to, width } => (to, self.unknown(width).into()),
            // The choice stays open, so that neither side loses its provenance.
            Op::Select { to, condition, if_true, if_false, .. } => {
                let condition = self.number(&self.get(condition), 1);
                let condition = self.view.truth(condition);
                (to, self.choose(condition, self.get(if_true), self.get(if_false)))
            }
            _ => self.compute_by_cases(op)?,
        };
        self.set(to, contents);
        Ok(())
    }

    fn load(&mut self, at: &GuardedValue, displacement: i64, bytes: u8) -> Executed<GuardedValue> {
        self.by_cases(at, &mut |this, at| this.load_private(at, displacement, bytes).map(GuardedValue::from))
    }

    /// The result is unknown if other threads can reach the object.
    fn load_shared(&mut self, at: &GuardedValue, bytes: u8) -> Executed<Option<GuardedValue>> {
        let loaded = self.by_cases(at, &mut |this, at| {
            let (value, state) = (this.load_private(at, 0, bytes)?, &mut *this.view.state);
            let is_private = at.object().is_some_and(|id| !state.memory.may_be_aliased(id));
            Ok(if is_private { value } else { state.unknown(u32::from(bytes) * 8) }.into())
        });
        loaded.map(Some)
    }

    fn store(&mut self, at: &GuardedValue, displacement: i64, bytes: u8, contents: &GuardedValue) -> Executed<()> {
        let value = self.number(contents, bytes * 8);
        let mut store = |this: &mut Self, at| this.store_private(at, displacement, bytes, value).map(|()| at.into());
        self.by_cases(at, &mut store).map(drop)
    }

    /// All is read before anything is written, so this is `memmove` either way.
    fn copy(&mut self, to: &GuardedValue, from: &GuardedValue, length: Value, _: bool) -> Executed<()> {
        let length = self.known_length(length)?;
        let loaded = pieces(length).map(|(at, bytes)| self.load(from, at as i64, bytes));
        let loaded = loaded.collect::<Executed<Vec<_>>>()?;
        pieces(length).zip(loaded).try_for_each(|((at, bytes), contents)| self.store(to, at as i64, bytes, &contents))
    }

    fn fill(&mut self, to: &GuardedValue, byte: Value, length: Value) -> Executed<()> {
        let length = self.known_length(length)?;
        match byte.as_known() {
            Some(byte) => pieces(length).try_for_each(|(at, bytes)| {
                let value = Value::known(u64::from_le_bytes([byte as u8; 8]) >> (64 - bytes * 8));
                self.store(to, at as i64, bytes, &value.into())
            }),
            None => (0..length as i64).try_for_each(|at| self.store(to, at, 1, &byte.into())),
        }
    }

    /// The call takes no time, so no other thread comes between.
    fn havoc_shared(&mut self, _: &GuardedValue, _: u8) {}

    fn synchronise(&mut self) {}

    /// An object of unknown size is not followed, since an access past its end would go unseen.
    fn allocate(&mut self, bytes: Option<u64>, alignment: u32) -> Executed<Value> {
        self.make_object(Kind::Stack, bytes.ok_or(UNFOLLOWED)?, alignment)
    }

    fn allocate_argument_area(&mut self, bytes: u64, alignment: u32) -> Executed<Value> {
        self.allocate(Some(bytes), alignment)
    }

    /// Another state may still use the earlier object, so each pass through a block gets its own.
    fn is_live(&self, _: &GuardedValue) -> bool {
        false
    }

    fn end_lifetime(&mut self, variable: Reg) -> Executed<()> {
        if let GuardedValue::One(variable) = self.get(variable) {
            self.end_variable(variable);
        }
        Ok(())
    }

    fn restore_stack(&mut self, mark: &GuardedValue) -> Executed<()> {
        if let GuardedValue::One(mark) = mark {
            self.end_variables_since(*mark);
        }
        Ok(())
    }

    /// Only an annotation asks whether a variable is `const`, and none is visited inside the call.
    fn restrict(&mut self, variable: &GuardedValue, restriction: Restriction) {
        if let (GuardedValue::One(variable), Restriction::OutOfScope(is_out)) = (variable, restriction) {
            self.set_out_of_scope(*variable, is_out);
        }
    }

    fn variable_arguments(&self) -> Executed<Option<VariableArguments>> {
        self.frame.variable_arguments.map(Some).ok_or(UNFOLLOWED)
    }
}

impl Merger<'_, '_, '_> {
    #[inline]
    pub(super) fn read(&self, registers: &[GuardedValue], register: Reg) -> GuardedValue {
        match register.is_constant() {
            true => self.view.constant(register).into(),
            false => registers[register.position(0)].clone(),
        }
    }

    /// The length of a copy or a fill, which must be known. Each byte costs a step of the budget.
    fn known_length(&mut self, length: Value) -> Executed<u64> {
        let length = self.view.state.simplify(length).as_known().ok_or(UNFOLLOWED)?;
        self.spend(length).map(|()| length)
    }

    /// Runs an arithmetic op on each pair of objects that its operands may point to.
    fn compute_by_cases(&mut self, op: Op) -> Executed<(Reg, GuardedValue)> {
        let [left, right] = interpreter::operands(op).ok_or(UNFOLLOWED)?;
        let [a, b] = [left, right].map(|(register, width)| self.simplified(&self.get(register), width));
        let mut destination = None;
        let mut compute = |this: &mut Self, a, b| {
            let computed = interpreter::compute(this.view.state, op, |it| if it == left.0 { a } else { b });
            let (to, value) = computed.ok_or(UNFOLLOWED)?;
            destination = Some(to);
            Ok(value.into())
        };
        let result = match (&a, &b) {
            (&GuardedValue::One(a), &GuardedValue::One(b)) => compute(self, a, b),
            _ if left == right => self.by_cases(&a, &mut |this, a| compute(this, a, a)),
            _ => self.by_cases(&a, &mut |this, a| this.by_cases(&b, &mut |this, b| compute(this, a, b))),
        }?;
        Ok((destination.ok_or(Halt::Gone)?, result))
    }
}
