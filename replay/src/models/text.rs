//! What the results of string functions say about the bytes.

use std::cmp::Ordering;

use retrocheck_program::ir::{Comparison, IntOperator};

use crate::memory::Memory;
use crate::reason::Stop;
use crate::values::Value;

/// Facts are drawn about this many unknown bytes of a string, and those after them stay free.
const MOST_UNKNOWN_BYTES: usize = 256;
const LONGEST_FORMAT: u64 = 1 << 16;

/// A byte that libc may or may not have read. `None` if it cannot have.
pub fn byte_at(memory: &mut Memory, start: Value, index: u64) -> Option<Value> {
    let at = memory.displace(start, index);
    memory.quick_load(at, 0, 1).or_else(|| {
        let (byte, fails) = memory.inspect(at, 1);
        (fails != Value::known(1)).then_some(byte)
    })
}

pub fn known_text(memory: &mut Memory, start: Value) -> Option<Vec<u8>> {
    let mut text = Vec::new();
    for index in 0..LONGEST_FORMAT {
        match byte_at(memory, start, index)?.as_known()? {
            0 => return Some(text),
            byte => text.push(byte as u8),
        }
    }
    None
}

/// Adds to the path that `count` bytes, or those up to the end of the string, fail a test.
///
/// Without a count, it stops at the first byte that may be NUL, so NUL itself must fail the test.
pub fn assume_none(
    memory: &mut Memory,
    start: Value,
    count: Option<u64>,
    test: impl Fn(&mut Memory, Value) -> Value,
) -> Result<(), Stop> {
    let mut unknown_bytes = 0;
    for index in 0..count.unwrap_or(u64::MAX) {
        let Some(byte) = byte_at(memory, start, index).filter(|_| unknown_bytes < MOST_UNKNOWN_BYTES) else { break };
        unknown_bytes += usize::from(byte.as_known().is_none());
        let passes = test(memory, byte);
        memory.assume(passes, false)?;
        if count.is_none() && memory.bounds(byte).0 == 0 {
            break;
        }
    }
    Ok(())
}

/// Adds to the path that a byte which libc has read passes a test.
pub fn assume_byte(
    memory: &mut Memory,
    start: Value,
    index: u64,
    test: impl Fn(&mut Memory, Value) -> Value,
) -> Result<(), Stop> {
    let at = memory.displace(start, index);
    let byte = memory.load(at, 1)?;
    let passes = test(memory, byte);
    memory.assume(passes, true)
}

pub fn is_nul(memory: &mut Memory, byte: Value) -> Value {
    memory.compare(Comparison::Eq, byte, Value::known(0), 8)
}

pub fn assume_length(memory: &mut Memory, start: Value, length: u64) -> Result<(), Stop> {
    assume_byte(memory, start, length, is_nul)?;
    assume_none(memory, start, Some(length), is_nul)
}

/// As the C locale has it.
pub fn lower_case(memory: &mut Memory, byte: Value) -> Value {
    let letter = memory.binary(IntOperator::Sub, byte, Value::known(b'A'.into()), 8);
    let is_upper = memory.compare(Comparison::Ult, letter, Value::known(26), 8);
    let lower = memory.binary(IntOperator::Or, byte, Value::known(0x20), 8);
    memory.select(is_upper, lower, byte, 8)
}

/// Adds to the path that the bytes at two addresses are in that order.
pub fn assume_order(
    memory: &mut Memory,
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
        let pair = byte_at(memory, starts[0], index).zip(byte_at(memory, starts[1], index));
        let Some((a, b)) = pair.filter(|_| pairs.len() < MOST_UNKNOWN_BYTES) else {
            holds = Value::known(1);
            break;
        };
        let [a, b] = [a, b].map(|byte| if ignores_case { lower_case(memory, byte) } else { byte });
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
            let ends = memory.compare(Comparison::Eq, if b.as_known().is_some() { b } else { a }, nul, 8);
            holds = memory.select(ends, Value::known((order == Ordering::Equal).into()), holds, 1);
        }
        let equal = memory.compare(Comparison::Eq, a, b, 8);
        holds = memory.binary(IntOperator::And, equal, holds, 1);
        if order != Ordering::Equal {
            let decides =
                memory.compare(if order == Ordering::Less { Comparison::Ult } else { Comparison::Ugt }, a, b, 8);
            holds = memory.binary(IntOperator::Or, decides, holds, 1);
        }
    }
    memory.assume(holds, true)
}
