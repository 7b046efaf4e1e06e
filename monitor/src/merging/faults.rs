//! The faults of a call that no load or store shows: divisions that trap, and bad arguments of library calls.

use retrocheck_program::ir::{Comparison, IntOperator, Op};
use retrocheck_program::library::{Effect, Formula, Intake, Quantity, Returns, Row, Sent};
use retrocheck_replay::Value;
use retrocheck_replay::interpreter::{self, Storage};
use retrocheck_solver::Term;

use super::libc::Arguments;
use super::{Executed, GuardedValue, Halt, Merger};
use crate::limits::Limit;
use crate::logic;

/// How far a library function reads behind a pointer.
#[derive(Clone, Copy)]
enum Extent {
    Text,
    Numeral,
    Bytes(u64),
}

impl Extent {
    fn ends_at(self, byte: u8) -> bool {
        let may_be_in_numeral = byte.is_ascii_alphanumeric() || b" \t\n\x0b\x0c\r+-.,(_".contains(&byte);
        byte == 0 || matches!(self, Self::Numeral) && !may_be_in_numeral
    }
}

impl Merger<'_, '_, '_> {
    pub(super) fn guard_op(&mut self, op: Op) -> Executed<()> {
        use IntOperator::{SDiv, SRem, UDiv, URem};
        let Op::Binary { operator: operator @ (SDiv | SRem | UDiv | URem), left, right, width, .. } = op else {
            return Ok(());
        };
        self.guard_division([&self.get(left), &self.get(right)], width, matches!(operator, SDiv | SRem))
    }

    fn guard_division(&mut self, operands: [&GuardedValue; 2], width: u8, is_signed: bool) -> Executed<()> {
        let operands = operands.map(|operand| self.number(operand, width));
        let traps = interpreter::division_traps(self.view.state, operands, width, is_signed);
        traps.into_iter().try_for_each(|trap| self.fault_if(trap))
    }

    /// For a row that does not give each access of its function.
    pub(super) fn guard_arguments(&mut self, row: &Row, arguments: &Arguments) -> Executed<()> {
        let mut reads = Vec::new();
        match (&row.returns, &arguments[..]) {
            (Returns::Computed(Formula::Divide), [(dividend, width), (divisor, _)]) => {
                self.guard_division([dividend, divisor], *width, true)?;
            }
            (Returns::Computed(Formula::Class(_)), [(character, _)]) => {
                let (character, state) = (self.number(character, 32), &mut *self.view.state);
                let is_outside = retrocheck_replay::libc::is_outside_tables(state, character);
                self.perhaps(|this| this.fault_if(is_outside))?;
            }
            (Returns::Computed(Formula::ParseInteger { .. } | Formula::ParseFloat), _) => {
                reads.push((0, Extent::Numeral));
            }
            _ => {}
        }
        for effect in &row.effects {
            reads.extend(match *effect {
                Effect::Sends(Sent::Text(at)) | Effect::Reads { at, .. } => Some((at, Extent::Text)),
                Effect::Sends(Sent::Bytes(at)) => Some((at, Extent::Bytes(self.most_sent(row, arguments, at)))),
                _ => None,
            });
        }
        reads.extend(row.intake.iter().map(|intake| match *intake {
            Intake::Text(at) => (at, Extent::Text),
            Intake::Record { argument, length: Quantity::Constant(bytes) } => (argument, Extent::Bytes(bytes as u64)),
            Intake::Record { argument, .. } => (argument, Extent::Bytes(self.most_sent(row, arguments, argument))),
        }));
        for (at, extent) in reads {
            let Some((pointer, _)) = arguments.get(usize::from(at)) else { continue };
            let mut read = |this: &mut Self, pointer| this.guard_read(pointer, extent).map(|()| Value::NULL.into());
            self.perhaps(|this| this.by_cases(pointer, &mut read).map(drop))?;
        }
        Ok(())
    }

    /// The most that the sizes after a pointer can multiply to, as those of `fwrite` do.
    fn most_sent(&mut self, row: &Row, arguments: &Arguments, at: u8) -> u64 {
        let later = row.signature.bytes().skip("v:".len()).zip(arguments).skip(usize::from(at) + 1);
        later.take_while(|(letter, _)| *letter == b'l').fold(1, |product, (_, (size, _))| {
            let size = self.number(size, 64);
            self.view.state.bounds(size).1.saturating_mul(product)
        })
    }

    /// Where the work has a fault, the function may or may not: `%.2s` needs no NUL, and `%s` takes a null pointer.
    fn perhaps(&mut self, work: impl FnOnce(&mut Self) -> Executed<()>) -> Executed<()> {
        let certain = std::mem::replace(&mut self.outcome.faults, Term::FALSE);
        self.under(self.guard, work).map_err(Halt::Spent)?;
        let doubtful = std::mem::replace(&mut self.outcome.faults, certain);
        if logic::known(self.solver(), doubtful) != Some(false) {
            self.note_inexact(Limit::Call, doubtful);
            let unknown = self.solver().unknown(1);
            let faults = logic::and(self.solver(), doubtful, unknown);
            self.outcome.faults = logic::or(self.solver(), certain, faults);
        }
        Ok(())
    }

    /// Memory whose extent the run does not know may be read.
    fn guard_read(&mut self, pointer: Value, extent: Extent) -> Executed<()> {
        let (version, offset) = match self.view.locate(pointer) {
            _ if matches!(extent, Extent::Bytes(0)) => return Ok(()),
            Ok(found) => found,
            Err(is_null) => return if is_null.as_known().is_some() { Err(Halt::Fault) } else { Ok(()) },
        };
        let block = self.view.state.memory.block(version);
        let Some(size) = block.size else { return if block.alive == Some(false) { Err(Halt::Fault) } else { Ok(()) } };
        self.load_private(pointer, 0, 1)?;
        if let Extent::Bytes(bytes) = extent {
            let fails = self.view.state.is_faulty(version, offset, bytes);
            return self.fault_if(fails);
        }
        let mut open = Vec::new();
        for at in self.view.state.bounds(offset).1.min(size - 1)..size {
            self.spend(1)?;
            let byte = self.load_private(Value::pointer(version.id, at), 0, 1)?;
            match self.view.state.simplify(byte).as_known() {
                Some(byte) if extent.ends_at(byte as u8) => return Ok(()),
                Some(_) => {}
                None => open.push(byte),
            }
        }
        let state = &mut *self.view.state;
        let is_unended = open.into_iter().fold(Value::known(1), |earlier, byte| {
            let goes_on = state.compare(Comparison::Ne, byte, Value::known(0), 8);
            state.binary(IntOperator::And, earlier, goes_on, 1)
        });
        self.fault_if(is_unended)
    }
}
