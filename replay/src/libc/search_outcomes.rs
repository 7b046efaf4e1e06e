//! Adds to the path what the logged result of `strchr`, `strspn` or their kin shows of the bytes that were searched.

use retrocheck_program::ir::{Comparison, IntOperator};
use retrocheck_program::library::{Quantity, Search};

use super::text::{assume_byte, assume_none, is_nul, known_text};
use super::{Call, Failure};
use crate::state::State;
use crate::stop::Stop;
use crate::value::Value;

/// A set of up to this many bytes is tested by comparisons, and a larger one by a table.
const MAX_COMPARED: usize = 6;

pub(super) fn is_among(state: &mut State, byte: Value, set: &[u8]) -> Value {
    if let Some(known) = byte.as_known() {
        return Value::known(set.contains(&(known as u8)).into());
    }
    if set.len() <= MAX_COMPARED {
        return set.iter().fold(Value::known(0), |others, &member| {
            let is_member = state.compare(Comparison::Eq, byte, Value::known(member.into()), 8);
            state.binary(IntOperator::Or, others, is_member, 1)
        });
    }
    let mut members = [0; 256];
    set.iter().for_each(|&member| members[usize::from(member)] = 1);
    let entry = state.derive([(byte, 8)], |solver, [byte]| {
        let table = solver.table(8, &members);
        solver.lookup(table, byte)
    });
    state.compare(Comparison::Ne, entry, Value::known(0), 8)
}

/// The bytes of a known string, with its NUL.
pub(super) fn with_nul(state: &mut State, text: Value) -> Option<Vec<u8>> {
    known_text(state, text).map(|bytes| [bytes, vec![0]].concat())
}

impl Call<'_> {
    pub(super) fn assume_search_outcome(&self, state: &mut State, search: Search) -> Result<(), Failure> {
        let stop = match search {
            Search::Span | Search::Gap => self.number(&Quantity::Result).map(Some),
            _ => self.number(&Quantity::Result.position_in(Quantity::Argument(0))).map(|it| it.checked_sub(1)),
        };
        let Ok(stop) = stop else { return Ok(()) };
        Ok(match search {
            Search::FirstByte | Search::LastByte => self.assume_byte_search(state, search, stop),
            Search::First | Search::FirstOrEnd | Search::Last => self.assume_character_search(state, search, stop),
            Search::Span | Search::Gap | Search::Member | Search::Text => self.assume_set_search(state, search, stop),
        }?)
    }

    fn assume_byte_search(&self, state: &mut State, search: Search, stop: Option<u64>) -> Result<(), Stop> {
        let (start, wanted) = (self.argument(0), self.low_byte(state, 1));
        let is_wanted = |state: &mut State, byte| state.compare(Comparison::Eq, byte, wanted, 8);
        let length = self.number(&Quantity::Argument(2)).unwrap_or(0);
        let Some(index) = stop else { return assume_none(state, start, Some(length), is_wanted) };
        assume_byte(state, start, index, is_wanted)?;
        if search == Search::FirstByte {
            return assume_none(state, start, Some(index), is_wanted);
        }
        let rest = state.displace(start, index + 1);
        assume_none(state, rest, Some(length.saturating_sub(index + 1)), is_wanted)
    }

    fn assume_character_search(&self, state: &mut State, search: Search, stop: Option<u64>) -> Result<(), Stop> {
        let (start, wanted) = (self.argument(0), self.low_byte(state, 1));
        let is_wanted = |state: &mut State, byte| state.compare(Comparison::Eq, byte, wanted, 8);
        let ends_search = |state: &mut State, byte| {
            let (found, ended) = (is_wanted(state, byte), is_nul(state, byte));
            state.binary(IntOperator::Or, found, ended, 1)
        };
        // A search for NUL never fails.
        let Some(index) = stop else { return assume_none(state, start, None, is_wanted) };
        if search == Search::FirstOrEnd {
            assume_byte(state, start, index, ends_search)?;
        } else {
            assume_byte(state, start, index, is_wanted)?;
        }
        if search != Search::Last {
            return assume_none(state, start, Some(index), ends_search);
        }
        assume_none(state, start, Some(index), is_nul)?;
        if state.bounds(wanted).0 > 0 {
            let rest = state.displace(start, index + 1);
            assume_none(state, rest, None, is_wanted)?;
        }
        Ok(())
    }

    fn assume_set_search(&self, state: &mut State, search: Search, stop: Option<u64>) -> Result<(), Stop> {
        let start = self.argument(0);
        let Some(ended) = with_nul(state, self.argument(1)) else {
            return assume_none(state, start, stop.or(Some(0)), is_nul);
        };
        let members = &ended[..ended.len() - 1];
        let is_member = |state: &mut State, byte| is_among(state, byte, members);
        let is_member_or_nul = |state: &mut State, byte| is_among(state, byte, &ended);
        let is_other = |state: &mut State, byte| {
            let is_member = is_member(state, byte);
            state.compare(Comparison::Eq, is_member, Value::known(0), 1)
        };
        match (search, stop) {
            (Search::Span, Some(index)) => {
                assume_byte(state, start, index, is_other)?;
                assume_none(state, start, stop, is_other)
            }
            (Search::Gap, Some(index)) => {
                assume_byte(state, start, index, is_member_or_nul)?;
                assume_none(state, start, stop, is_member_or_nul)
            }
            (Search::Member, Some(index)) => {
                assume_byte(state, start, index, is_member)?;
                assume_none(state, start, stop, is_member_or_nul)
            }
            (Search::Member, None) => assume_none(state, start, None, is_member),
            (Search::Text, Some(index)) => {
                for (index, member) in (index..).zip(members) {
                    assume_byte(state, start, index, |state, byte| is_among(state, byte, &[*member]))?;
                }
                assume_none(state, start, stop, is_nul)
            }
            _ => Ok(()),
        }
    }
}
