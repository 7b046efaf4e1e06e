//! What the outcome of a search says about the bytes that it went through.

use retrocheck_program::ir::{Comparison, IntOperator};
use retrocheck_program::library::{Quantity, Search};

use super::text::{assume_byte, assume_none, is_nul, known_text};
use super::{Call, Failure};
use crate::memory::Memory;
use crate::reason::Stop;
use crate::values::Value;

/// A set of up to this many bytes is tested by comparisons, and a larger one by a table.
const MOST_COMPARED: usize = 6;

pub(super) fn is_among(memory: &mut Memory, byte: Value, set: &[u8]) -> Value {
    if let Some(known) = byte.as_known() {
        return Value::known(set.contains(&(known as u8)).into());
    }
    if set.len() <= MOST_COMPARED {
        return set.iter().fold(Value::known(0), |others, &member| {
            let is_member = memory.compare(Comparison::Eq, byte, Value::known(member.into()), 8);
            memory.binary(IntOperator::Or, others, is_member, 1)
        });
    }
    let mut members = [0; 256];
    set.iter().for_each(|&member| members[usize::from(member)] = 1);
    let entry = memory.derive([(byte, 8)], |solver, [byte]| {
        let table = solver.table(8, &members);
        solver.lookup(table, byte)
    });
    memory.compare(Comparison::Ne, entry, Value::known(0), 8)
}

/// The bytes of a known string, with its NUL.
pub(super) fn with_nul(memory: &mut Memory, text: Value) -> Option<Vec<u8>> {
    known_text(memory, text).map(|bytes| [bytes, vec![0]].concat())
}

impl Call<'_> {
    pub(super) fn searched(&self, memory: &mut Memory, search: Search) -> Result<(), Failure> {
        let stop = match search {
            Search::Span | Search::Gap => self.number(&Quantity::Result).map(Some),
            _ => self.number(&Quantity::Result.position_in(Quantity::Argument(0))).map(|it| it.checked_sub(1)),
        };
        let Ok(stop) = stop else { return Ok(()) };
        Ok(match search {
            Search::FirstByte | Search::LastByte => self.searched_bytes(memory, search, stop),
            Search::First | Search::FirstOrEnd | Search::Last => self.searched_text(memory, search, stop),
            Search::Span | Search::Gap | Search::Member | Search::Text => self.searched_by_text(memory, search, stop),
        }?)
    }

    fn searched_bytes(&self, memory: &mut Memory, search: Search, stop: Option<u64>) -> Result<(), Stop> {
        let (start, wanted) = (self.argument(0), self.low_byte(memory, 1));
        let is_wanted = |memory: &mut Memory, byte| memory.compare(Comparison::Eq, byte, wanted, 8);
        let length = self.number(&Quantity::Argument(2)).unwrap_or(0);
        let Some(index) = stop else { return assume_none(memory, start, Some(length), is_wanted) };
        assume_byte(memory, start, index, is_wanted)?;
        if search == Search::FirstByte {
            return assume_none(memory, start, Some(index), is_wanted);
        }
        let rest = memory.displace(start, index + 1);
        assume_none(memory, rest, Some(length.saturating_sub(index + 1)), is_wanted)
    }

    fn searched_text(&self, memory: &mut Memory, search: Search, stop: Option<u64>) -> Result<(), Stop> {
        let (start, wanted) = (self.argument(0), self.low_byte(memory, 1));
        let is_wanted = |memory: &mut Memory, byte| memory.compare(Comparison::Eq, byte, wanted, 8);
        let ends_search = |memory: &mut Memory, byte| {
            let (found, ended) = (is_wanted(memory, byte), is_nul(memory, byte));
            memory.binary(IntOperator::Or, found, ended, 1)
        };
        // A search for NUL never fails.
        let Some(index) = stop else { return assume_none(memory, start, None, is_wanted) };
        if search == Search::FirstOrEnd {
            assume_byte(memory, start, index, ends_search)?;
        } else {
            assume_byte(memory, start, index, is_wanted)?;
        }
        if search != Search::Last {
            return assume_none(memory, start, Some(index), ends_search);
        }
        assume_none(memory, start, Some(index), is_nul)?;
        if memory.bounds(wanted).0 > 0 {
            let rest = memory.displace(start, index + 1);
            assume_none(memory, rest, None, is_wanted)?;
        }
        Ok(())
    }

    fn searched_by_text(&self, memory: &mut Memory, search: Search, stop: Option<u64>) -> Result<(), Stop> {
        let start = self.argument(0);
        let Some(ended) = with_nul(memory, self.argument(1)) else {
            return assume_none(memory, start, stop.or(Some(0)), is_nul);
        };
        let members = &ended[..ended.len() - 1];
        let is_member = |memory: &mut Memory, byte| is_among(memory, byte, members);
        let is_member_or_nul = |memory: &mut Memory, byte| is_among(memory, byte, &ended);
        let is_other = |memory: &mut Memory, byte| {
            let is_member = is_member(memory, byte);
            memory.compare(Comparison::Eq, is_member, Value::known(0), 1)
        };
        match (search, stop) {
            (Search::Span, Some(index)) => {
                assume_byte(memory, start, index, is_other)?;
                assume_none(memory, start, stop, is_other)
            }
            (Search::Gap, Some(index)) => {
                assume_byte(memory, start, index, is_member_or_nul)?;
                assume_none(memory, start, stop, is_member_or_nul)
            }
            (Search::Member, Some(index)) => {
                assume_byte(memory, start, index, is_member)?;
                assume_none(memory, start, stop, is_member_or_nul)
            }
            (Search::Member, None) => assume_none(memory, start, None, is_member),
            (Search::Text, Some(index)) => {
                for (index, member) in (index..).zip(members) {
                    assume_byte(memory, start, index, |memory, byte| is_among(memory, byte, &[*member]))?;
                }
                assume_none(memory, start, stop, is_nul)
            }
            _ => Ok(()),
        }
    }
}
