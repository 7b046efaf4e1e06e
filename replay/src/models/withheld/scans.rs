//! Lengths, positions and signs, worked out by going through the bytes as libc does.

use retrocheck_program::ir::{Comparison, IntOperator};
use retrocheck_program::library::{Effect, Quantity, Search};

use super::ranges::{MAX_LENGTH, Range};
use crate::memory::Memory;
use crate::models::searches::is_among;
use crate::models::text::{byte_at, is_nul, known_text, lower_case};
use crate::models::{Call, Library};
use crate::values::Value;

/// After this many places where a scan may or may not end, its outcome is left unknown.
const MAX_UNDECIDED: usize = 64;

/// Goes through the indices below `limit`. `look` gives whether the scan ends at one, and with what outcome, or `None`
/// if replay cannot follow. `from` gives what the outcome can be once the scan has got to an index.
fn scan(
    memory: &mut Memory,
    (limit, at_limit): (u64, u64),
    from: impl Fn(i64) -> Range,
    mut look: impl FnMut(&mut Memory, u64) -> Option<(Value, Value)>,
) -> Value {
    let (mut undecided, mut last) = (Vec::new(), Value::known(at_limit));
    for index in 0..limit {
        match (undecided.len() < MAX_UNDECIDED).then(|| look(memory, index)).flatten() {
            Some((ends, _)) if ends == Value::known(0) => continue,
            Some(finding) if finding.0 != Value::known(1) => {
                undecided.push(finding);
                continue;
            }
            Some((_, outcome)) => last = outcome,
            None => last = from(index as i64).member(memory),
        }
        break;
    }
    undecided.into_iter().rev().fold(last, |later, (ends, outcome)| memory.select(ends, outcome, later, 64))
}

/// Each byte at an unknown offset would be a choice among many.
fn exact_byte(memory: &mut Memory, start: Value, index: u64) -> Option<Value> {
    let start = memory.anchor(start);
    start.as_exact().and_then(|_| byte_at(memory, start, index))
}

/// How many bytes come before the first that passes a test, up to `limit`.
pub fn length_until(
    memory: &mut Memory,
    start: Value,
    limit: u64,
    ends: impl Fn(&mut Memory, Value) -> Value,
) -> Value {
    let most = limit.min(MAX_LENGTH as u64) as i64;
    scan(
        memory,
        (limit, limit),
        |least| Range { least, most },
        |memory, index| {
            let byte = exact_byte(memory, start, index)?;
            Some((ends(memory, byte), Value::known(index)))
        },
    )
}

pub fn not(memory: &mut Memory, truth: Value) -> Value {
    memory.binary(IntOperator::Xor, truth, Value::known(1), 1)
}

impl Call<'_> {
    /// The quantity that an effect speaks of, with its value.
    pub(super) fn scanned(&self, memory: &mut Memory, library: &Library, effect: &Effect) -> Option<(Quantity, Value)> {
        let limit_of = |limit: &Option<Quantity>| limit.as_ref().map_or(Some(u64::MAX), |it| self.number(it).ok());
        Some(match effect {
            Effect::Measures { at: Quantity::Argument(text), length, limit } => {
                (length.clone(), length_until(memory, self.argument(*text), limit_of(limit)?, is_nul))
            }
            Effect::Compares { ignores_case: true, .. } if library.habits.locale_is_open => return None,
            Effect::Compares { limit, text, ignores_case } => {
                (Quantity::Result.sign(), self.sign(memory, limit_of(limit)?, *text, *ignores_case))
            }
            Effect::Searches(search @ (Search::Span | Search::Gap)) => {
                let members = known_text(memory, self.argument(1))?;
                let length = length_until(memory, self.argument(0), u64::MAX, |memory, byte| {
                    let (is_member, ended) = (is_among(memory, byte, &members), is_nul(memory, byte));
                    if *search == Search::Span {
                        not(memory, is_member)
                    } else {
                        memory.binary(IntOperator::Or, is_member, ended, 1)
                    }
                });
                (Quantity::Result, length)
            }
            Effect::Searches(search) => {
                (Quantity::Result.position_in(Quantity::Argument(0)), self.position(memory, *search)?)
            }
            _ => return None,
        })
    }

    /// As [`Quantity::sign`] codes it.
    fn sign(&self, memory: &mut Memory, limit: u64, is_text: bool, ignores_case: bool) -> Value {
        scan(
            memory,
            (limit, 1),
            |_| Range { least: 0, most: 2 },
            |memory, index| {
                let pair = [exact_byte(memory, self.argument(0), index)?, exact_byte(memory, self.argument(1), index)?];
                let [a, b] = pair.map(|byte| if ignores_case { lower_case(memory, byte) } else { byte });
                let (differs, is_less) =
                    (memory.compare(Comparison::Ne, a, b, 8), memory.compare(Comparison::Ult, a, b, 8));
                let ended =
                    if is_text { is_nul(memory, if b.as_known().is_some() { b } else { a }) } else { Value::known(0) };
                let order = memory.select(is_less, Value::known(0), Value::known(2), 64);
                Some((memory.select(ended, ended, differs, 1), memory.select(differs, order, Value::known(1), 64)))
            },
        )
    }

    /// One more than the index of what a search finds, or 0.
    fn position(&self, memory: &mut Memory, search: Search) -> Option<Value> {
        let (start, is_text) = (self.argument(0), !matches!(search, Search::FirstByte | Search::LastByte));
        let limit = if is_text { u64::MAX } else { self.number(&Quantity::Argument(2)).ok()? };
        let (pattern, wanted) = match search {
            Search::Member | Search::Text => (known_text(memory, self.argument(1))?, Value::ANY),
            _ => (Vec::new(), self.low_byte(memory, 1)),
        };
        let range = Range { least: (search == Search::FirstOrEnd).into(), most: limit.min(MAX_LENGTH as u64) as i64 };
        let (mut latest, mut doubts) = (Value::known(0), 0);
        Some(scan(
            memory,
            (limit, 0),
            |_| range,
            |memory, step| {
                let index = if search == Search::LastByte { limit - 1 - step } else { step };
                let (byte, here) = (exact_byte(memory, start, index)?, Value::known(index + 1));
                let ended = if is_text { is_nul(memory, byte) } else { Value::known(0) };
                let found = match search {
                    Search::Member => is_among(memory, byte, &pattern),
                    Search::Text => starts_with(memory, start, index, &pattern)?,
                    _ => memory.compare(Comparison::Eq, byte, wanted, 8),
                };
                if search == Search::Last {
                    doubts += usize::from(found.as_known().is_none());
                    latest = memory.select(found, here, latest, 64);
                    return (doubts < MAX_UNDECIDED).then_some((ended, latest));
                }
                let outcome =
                    if search == Search::FirstOrEnd { here } else { memory.select(ended, Value::known(0), here, 64) };
                // A search for NUL finds it.
                let outcome = if ended == Value::known(0) { outcome } else { memory.select(found, here, outcome, 64) };
                let ends = if found == Value::known(1) { found } else { memory.select(ended, ended, found, 1) };
                Some((ends, outcome))
            },
        ))
    }
}

fn starts_with(memory: &mut Memory, start: Value, index: u64, pattern: &[u8]) -> Option<Value> {
    let mut all = Value::known(1);
    for (index, &wanted) in (index..).zip(pattern) {
        let byte = exact_byte(memory, start, index)?;
        let is_same = is_among(memory, byte, &[wanted]);
        if is_same == Value::known(0) {
            return Some(is_same);
        }
        all = memory.binary(IntOperator::And, all, is_same, 1);
    }
    Some(all)
}
