//! String literals.

use retrocheck_replay::Value;
use retrocheck_replay::memory::Kind;
use retrocheck_spec::typed::Expr;

use super::effects::Evaluated;
use super::{Evaluator, Operand};
use crate::numbers::Integer;

impl<'a> Evaluator<'a, '_, '_, '_> {
    /// The address of a string literal.
    pub(super) fn text(&mut self, bytes: &'a [u8]) -> Operand {
        let made = self.texts.iter().find(|(text, _)| *text == bytes).map(|&(_, address)| address);
        let address = made.unwrap_or_else(|| {
            let (state, length) = (&mut *self.view.state, bytes.len() as u64);
            let object = state.memory.temporary(Kind::Static, Some(length), 1);
            state.memory.initialise(object, 0, length, Some(bytes), false);
            state.memory.make_literal(object);
            self.texts.push((bytes, Value::pointer(object, 0)));
            Value::pointer(object, 0)
        });
        Operand::Pointer(address.into())
    }

    /// An element of a string literal.
    pub(super) fn element(&mut self, elements: &[i64], index: &'a Expr) -> Evaluated<Integer> {
        let ((index, outside), effects) = self.operand(|this| {
            let index = this.integer(index)?;
            let outside = this.outside(&index, 0, elements.len() as i128 - 1);
            Ok((index, outside))
        })?;
        self.fail_if(outside, effects.arbitrary)?;
        if let Integer::Small(index) = index {
            let element = usize::try_from(index).ok().and_then(|index| elements.get(index));
            return Ok(element.map_or(Integer::ZERO, |&element| Integer::Small(element.into())));
        }
        self.spend(elements.len() as u64)?;
        let solver = self.solver();
        let cells: Vec<u64> = elements.iter().map(|&element| element as u64).collect();
        let (table, index) = (solver.table(64, &cells), index.bits(solver, 64));
        let element = solver.lookup(table, index);
        Ok(Integer::from_term(solver, element, true))
    }
}
