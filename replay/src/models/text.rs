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
fn byte_at(memory: &mut Memory, start: Value, index: u64) -> Option<Value> {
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

pub fn assume_length(memory: &mut Memory, start: Value, length: u64) -> Result<(), Stop> {
    let end = memory.displace(start, length);
    let terminator = memory.load(end, 1)?;
    memory.assume_equal(terminator, 0, 8)?;
    let mut unknown_bytes = 0;
    for index in 0..length {
        let Some(byte) = byte_at(memory, start, index).filter(|_| unknown_bytes < MOST_UNKNOWN_BYTES) else { break };
        unknown_bytes += usize::from(byte.as_known().is_none());
        let is_nul = memory.compare(Comparison::Eq, byte, Value::known(0), 8);
        memory.assume(is_nul, false)?;
    }
    Ok(())
}

/// Adds to the path that the bytes at two addresses are in that order.
pub fn assume_order(
    memory: &mut Memory,
    starts: [Value; 2],
    limit: u64,
    is_text: bool,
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
