//! Reads strings, and adds to the path what a logged length or comparison shows of their bytes.

use std::cmp::Ordering;

use retrocheck_program::ir::{Comparison, IntOperator};

use crate::state::State;
use crate::stop::Stop;
use crate::value::Value;

/// Facts are drawn about this many unknown bytes of a string, and those after them stay free.
const MAX_UNKNOWN_BYTES: usize = 256;
const MAX_TEXT_BYTES: u64 = 1 << 16;

/// Reads a byte without assuming that the read is valid. `None` if it certainly is not.
pub fn byte_at(state: &mut State, start: Value, index: u64) -> Option<Value> {
    let at = state.displace(start, index);
    state.memory.fast_load(at, 0, 1).or_else(|| {
        let (byte, fails) = state.inspect(at, 1);
        (fails != Value::known(1)).then_some(byte)
    })
}

/// The bytes of a string without its NUL, if all are known.
pub fn known_text(state: &mut State, start: Value) -> Option<Vec<u8>> {
    let mut text = Vec::new();
    for index in 0..MAX_TEXT_BYTES {
        match byte_at(state, start, index)?.as_known()? {
            0 => return Some(text),
            byte => text.push(byte as u8),
        }
    }
    None
}

/// The same for a wide string, with `?` for each character outside ASCII.
pub fn known_wide_text(state: &mut State, start: Value) -> Option<Vec<u8>> {
    let mut text = Vec::new();
    for index in 0..MAX_TEXT_BYTES {
        let at = state.displace(start, index * 4);
        match state.inspect(at, 4).0.as_known()? {
            0 => return Some(text),
            ascii @ ..0x80 => text.push(ascii as u8),
            _ => text.push(b'?'),
        }
    }
    None
}

/// Adds to the path that `count` bytes, or those up to the end of the string, fail a test.
///
/// Without a count, it stops at the first byte that may be NUL, so NUL itself must fail the test.
pub fn assume_none(
    state: &mut State,
    start: Value,
    count: Option<u64>,
    test: impl Fn(&mut State, Value) -> Value,
) -> Result<(), Stop> {
    let mut unknown_bytes = 0;
    for index in 0..count.unwrap_or(u64::MAX) {
        let Some(byte) = byte_at(state, start, index).filter(|_| unknown_bytes < MAX_UNKNOWN_BYTES) else { break };
        unknown_bytes += usize::from(byte.as_known().is_none());
        let passes = test(state, byte);
        state.assume(passes, false)?;
        if count.is_none() && state.bounds(byte).0 == 0 {
            break;
        }
    }
    Ok(())
}

/// Adds to the path that a byte which libc has read passes a test.
pub fn assume_byte(
    state: &mut State,
    start: Value,
    index: u64,
    test: impl Fn(&mut State, Value) -> Value,
) -> Result<(), Stop> {
    let at = state.displace(start, index);
    let byte = state.load(at, 1)?;
    let passes = test(state, byte);
    state.assume(passes, true)
}

pub fn is_nul(state: &mut State, byte: Value) -> Value {
    state.compare(Comparison::Eq, byte, Value::known(0), 8)
}

pub fn assume_length(state: &mut State, start: Value, length: u64) -> Result<(), Stop> {
    assume_byte(state, start, length, is_nul)?;
    assume_none(state, start, Some(length), is_nul)
}

/// `tolower` in the C locale.
pub fn lower_case(state: &mut State, byte: Value) -> Value {
    let letter = state.binary(IntOperator::Sub, byte, Value::known(b'A'.into()), 8);
    let is_upper = state.compare(Comparison::Ult, letter, Value::known(26), 8);
    let lower = state.binary(IntOperator::Or, byte, Value::known(0x20), 8);
    state.select(is_upper, lower, byte, 8)
}

/// Adds to the path that the bytes at two addresses are in that order.
pub fn assume_order(
    state: &mut State,
    starts: [Value; 2],
    limit: u64,
    is_text: bool,
    ignores_case: bool,
    order: Ordering,
) -> Result<(), Stop> {
    let nul = Value::known(0);
    let mut pairs = Vec::new();
    // Whether the order holds if all the pairs are equal and none ends a string.
    let mut holds = Value::known((order == Ordering::Equal).into());
    for index in 0..limit {
        let pair = byte_at(state, starts[0], index).zip(byte_at(state, starts[1], index));
        let Some((a, b)) = pair.filter(|_| pairs.len() < MAX_UNKNOWN_BYTES) else {
            holds = Value::known(1);
            break;
        };
        let [a, b] = [a, b].map(|byte| if ignores_case { lower_case(state, byte) } else { byte });
        let (is_known, ends) = (a.as_known().is_some() && b.as_known().is_some(), is_text && (a == nul || b == nul));
        if !is_known || a != b || ends {
            pairs.push((a, b));
        }
        if ends || (is_known && a != b) {
            break;
        }
    }
    for (a, b) in pairs.into_iter().rev() {
        if is_text {
            let ends = state.compare(Comparison::Eq, if b.as_known().is_some() { b } else { a }, nul, 8);
            holds = state.select(ends, Value::known((order == Ordering::Equal).into()), holds, 1);
        }
        let equal = state.compare(Comparison::Eq, a, b, 8);
        holds = state.binary(IntOperator::And, equal, holds, 1);
        if order != Ordering::Equal {
            let decides =
                state.compare(if order == Ordering::Less { Comparison::Ult } else { Comparison::Ugt }, a, b, 8);
            holds = state.binary(IntOperator::Or, decides, holds, 1);
        }
    }
    state.assume(holds, true)
}
