//! `strchr`, `strrchr`, `memchr`, `strspn`, `strstr` and their kin, which search their first argument for their second.

use retrocheck_program::ir::{Comparison, IntOperator};
use retrocheck_program::library::{Quantity, Search};
use smallvec::smallvec;

use super::{Exit, Measured, Scan, Scanner, exit, length, length_until, not};
use crate::libc::Call;
use crate::libc::ranges::{MAX_LENGTH, Range};
use crate::libc::search_outcomes::is_among;
use crate::libc::text::is_nul;
use crate::state::State;
use crate::value::Value;

impl Call<'_> {
    pub(super) fn search<S: Scanner>(&self, scanner: &mut S, search: Search) -> Result<Measured<S>, S::Halt> {
        let wanted = match search {
            Search::Span | Search::Gap | Search::Member | Search::Text => pattern(scanner)?,
            _ => Some(vec![scanner.compute(|state| self.low_byte(state, 1))]),
        };
        let limit = match search {
            Search::FirstByte | Search::LastByte => self.number(&Quantity::Argument(2)).ok(),
            _ => Some(u64::MAX),
        };
        let (Some(wanted), Some(limit)) = (wanted, limit) else { return Ok(None) };
        Ok(Some(match search {
            Search::Span | Search::Gap => (Quantity::Result, span(scanner, &wanted, search == Search::Span)?),
            _ => (Quantity::Result.position_in(Quantity::Argument(0)), position(scanner, search, &wanted, limit)?),
        }))
    }
}

/// The bytes of the second argument's string, if its length is known.
fn pattern<S: Scanner>(scanner: &mut S) -> Result<Option<Vec<Value>>, S::Halt> {
    let length = length(scanner, 1, u64::MAX)?;
    let length = scanner.value(length).as_known();
    length.map(|length| (0..length).map(|index| scanner.byte(1, index)).collect()).transpose()
}

fn is_member(state: &mut State, byte: Value, members: &[Value]) -> Value {
    let known: Vec<u8> = members.iter().filter_map(|member| Some(member.as_known()? as u8)).collect();
    let is_known_member = is_among(state, byte, &known);
    members.iter().filter(|member| member.as_known().is_none()).fold(is_known_member, |earlier, &member| {
        let is_this = state.compare(Comparison::Eq, byte, member, 8);
        state.binary(IntOperator::Or, earlier, is_this, 1)
    })
}

/// How many bytes at the start of the first argument are all members, or are all neither members nor NUL.
fn span<S: Scanner>(scanner: &mut S, members: &[Value], of_members: bool) -> Result<S::Outcome, S::Halt> {
    length_until(scanner, 0, u64::MAX, |state, byte| {
        let (is_member, ended) = (is_member(state, byte, members), is_nul(state, byte));
        let stops = if of_members { not(state, is_member) } else { is_member };
        state.select(ended, ended, stops, 1)
    })
}

/// One more than the index of what a search finds, or 0.
fn position<S: Scanner>(scanner: &mut S, search: Search, wanted: &[Value], limit: u64) -> Result<S::Outcome, S::Halt> {
    let is_text = !matches!(search, Search::FirstByte | Search::LastByte);
    let outcomes = Range { least: (search == Search::FirstOrEnd).into(), most: limit.min(MAX_LENGTH as u64) as i64 };
    let mut latest = Value::known(0);
    scanner.scan(Scan { limit, at_limit: 0, outcomes, counts_positions: false }, &mut |scanner, step| {
        let index = if search == Search::LastByte { limit - 1 - step } else { step };
        let byte = scanner.byte(0, index)?;
        let found = match search {
            Search::Text => starts_with(scanner, index, wanted)?,
            _ => scanner.compute(|state| is_member(state, byte, wanted)),
        };
        let ended = if is_text { scanner.compute(|state| is_nul(state, byte)) } else { Value::known(0) };
        // A search for NUL finds it, so the end of the string comes second.
        Ok(match search {
            Search::Last => {
                latest = scanner.compute(|state| state.select(found, Value::known(index + 1), latest, 64));
                smallvec![Exit { condition: ended, outcome: latest }]
            }
            Search::FirstOrEnd => smallvec![exit(found, index + 1), exit(ended, index + 1)],
            _ => smallvec![exit(found, index + 1), exit(ended, 0)],
        })
    })
}

/// Whether the first argument has the pattern from that index on.
fn starts_with<S: Scanner>(scanner: &mut S, start: u64, pattern: &[Value]) -> Result<Value, S::Halt> {
    let matches = scanner.scan(Scan::all(pattern.len() as u64), &mut |scanner, index| {
        let (byte, wanted) = (scanner.byte(0, start + index)?, pattern[index as usize]);
        Ok(smallvec![exit(scanner.compute(|state| state.compare(Comparison::Ne, byte, wanted, 8)), 0)])
    })?;
    let matches = scanner.value(matches);
    Ok(scanner.compute(|state| state.compare(Comparison::Ne, matches, Value::known(0), 64)))
}
