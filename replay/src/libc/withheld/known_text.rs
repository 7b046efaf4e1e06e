//! All that a call of `sprintf`, `strtol` or their kin does, where it follows from known values and known text.

use retrocheck_program::library::{Effect, Formula, Quantity, Returns, Row};

use crate::libc::{Call, LibcState};
use crate::state::State;
use crate::value::Value;

pub struct KnownCall {
    pub result: Value,
    /// What it stores where each of these arguments points.
    pub stores: Vec<(u8, Stored)>,
}

pub enum Stored {
    Bytes(Vec<u8>),
    /// A pointer that is so many bytes behind the one in an argument.
    Pointer {
        argument: u8,
        offset: u64,
    },
}

/// Whether a row is of a function that prints text into memory, or reads a number from it.
pub fn converts_text(row: &Row) -> bool {
    let prints = row.signature.ends_with('.') && row.effects.iter().any(|it| matches!(it, Effect::PrintsText(_)));
    prints || matches!(row.returns, Returns::Computed(Formula::ParseInteger { .. } | Formula::ParseFloat))
}

impl Call<'_> {
    /// For a row that [`converts_text`]. It changes no memory, and gives `None` if anything is left open.
    pub fn deduce_whole(mut self, state: &mut State, libc: &LibcState, row: &Row) -> Option<KnownCall> {
        self.arguments.iter_mut().for_each(|(value, _)| *value = state.simplify(*value));
        self.deduce(state, libc, row);
        let result = match row.returns {
            Returns::Computed(formula) => self.evaluate_formula(state, libc, formula)?,
            _ => Value::known(self.number(&Quantity::Result).ok()?),
        };
        let mut stores = Vec::new();
        for effect in &row.effects {
            match effect {
                Effect::Fills { length, .. } | Effect::Havocs { length, .. }
                    if matches!(self.number(length), Ok(0)) => {}
                Effect::Fills { at: at @ Quantity::Argument(target), length, .. } => {
                    stores.push((*target, Stored::Bytes(self.written_bytes(at, length)?.into_owned())));
                }
                Effect::Points { at, .. } if matches!(self.address(state, at), Ok(None)) => {}
                Effect::Points { at, into: Quantity::Argument(argument), position } => {
                    let offset = self.number(position).ok()?.checked_sub(1)?;
                    stores.push((slot_argument(at)?, Stored::Pointer { argument: *argument, offset }));
                }
                Effect::Notes(_) | Effect::Bounds { .. } | Effect::Reads { .. } | Effect::Initialises { .. } => {}
                Effect::Sends(_) | Effect::Prints(_) | Effect::PrintsText(_) => {}
                _ => return None,
            }
        }
        Some(KnownCall { result, stores })
    }
}

fn slot_argument(address: &Quantity) -> Option<u8> {
    match address {
        Quantity::Argument(index) => Some(*index),
        Quantity::When(_, address) => slot_argument(address),
        _ => None,
    }
}
