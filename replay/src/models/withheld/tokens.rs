//! `strtok`, `strtok_r` and `strsep`, where the trace does not say which token they found.

use retrocheck_program::library::Tokeniser;

use super::ranges::Range;
use super::scans::{length_until, not};
use crate::memory::Memory;
use crate::models::fills::may_be_null;
use crate::models::searches::is_among;
use crate::models::text::{byte_at, known_text};
use crate::models::{Call, Failure, Library};
use crate::values::Value;

impl Call<'_> {
    pub(super) fn withheld_token(
        &self,
        memory: &mut Memory,
        library: &mut Library,
        tokeniser: Tokeniser,
    ) -> Result<Value, Failure> {
        let (text, earlier_rest) = (self.argument(0), library.last_token.and(library.after_token));
        let place = match tokeniser {
            Tokeniser::Hidden => None,
            Tokeniser::Reentrant => Some(self.argument(2)),
            Tokeniser::Separating => Some(text),
        };
        let start = match place {
            Some(place) if tokeniser == Tokeniser::Separating || text == Value::NULL => memory.load(place, 8)?,
            None if text == Value::NULL => {
                earlier_rest.filter(|_| library.habits.is_one_module).ok_or(Failure::NotLogged)?
            }
            _ => text,
        };
        if start == Value::NULL && tokeniser == Tokeniser::Separating {
            return Ok(Value::NULL);
        }
        if start.object().is_none() || may_be_null(memory, start) {
            return Err(Failure::NotLogged);
        }
        let (token, rest) = match self.split(memory, start, tokeniser) {
            Some((token, end, rest)) => {
                end.map_or(Ok(()), |end| memory.store(end, 1, Value::known(0)))?;
                (token, rest)
            }
            None => split_anywhere(memory, start, tokeniser),
        };
        match place {
            Some(place) => memory.store(place, 8, rest)?,
            None => (library.last_token, library.after_token) = (Some(token), Some(rest)),
        }
        Ok(token)
    }

    /// The token, the separator that becomes its NUL, and where the next call starts, if the bytes settle them.
    fn split(&self, memory: &mut Memory, start: Value, tokeniser: Tokeniser) -> Option<(Value, Option<Value>, Value)> {
        let (separators, skips) = (known_text(memory, self.argument(1))?, tokeniser != Tokeniser::Separating);
        let skipped = length_until(memory, start, if skips { u64::MAX } else { 0 }, |memory, byte| {
            let is_separator = is_among(memory, byte, &separators);
            not(memory, is_separator)
        });
        let token = memory.displace(start, skipped.as_known()?);
        let enders = [&separators[..], &[0]].concat();
        let length =
            length_until(memory, token, u64::MAX, |memory, byte| is_among(memory, byte, &enders)).as_known()?;
        let end = memory.displace(token, length);
        Some(match byte_at(memory, end, 0)?.as_known()? {
            1.. => (token, Some(end), memory.displace(end, 1)),
            0 if !skips => (token, None, Value::NULL),
            0 => (if length == 0 { Value::NULL } else { token }, None, end),
        })
    }
}

/// The token and where the next call starts, in a string that may have been cut at any byte.
fn split_anywhere(memory: &mut Memory, start: Value, tokeniser: Tokeniser) -> (Value, Value) {
    memory.clobber_at_most(start, u64::MAX);
    let [first, second] = [(); 2].map(|()| {
        let offset = Range::LENGTH.member(memory);
        memory.offset(start, offset, 1)
    });
    let is_null = memory.unknown(1);
    let null_or_first = memory.unless_null(is_null, first);
    if tokeniser == Tokeniser::Separating { (start, null_or_first) } else { (null_or_first, second) }
}
