//! `strtok`, `strtok_r` and `strsep`, where the trace does not say which token they found.

use retrocheck_program::library::Tokeniser;

use super::scans::length_until;
use crate::libc::fills::may_be_null;
use crate::libc::ranges::Range;
use crate::libc::search_outcomes::is_among;
use crate::libc::strings::not;
use crate::libc::text::{byte_at, known_text};
use crate::libc::{Call, Failure, LibcState};
use crate::state::State;
use crate::value::Value;

impl Call<'_> {
    pub(super) fn withheld_token(
        &self,
        state: &mut State,
        libc: &mut LibcState,
        tokeniser: Tokeniser,
    ) -> Result<Value, Failure> {
        let (text, earlier_rest) = (self.argument(0), libc.last_token.and(libc.after_token));
        let place = match tokeniser {
            Tokeniser::Hidden => None,
            Tokeniser::Reentrant => Some(self.argument(2)),
            Tokeniser::Separating => Some(text),
        };
        let start = match place {
            Some(place) if tokeniser == Tokeniser::Separating || text == Value::NULL => state.load(place, 8)?,
            None if text == Value::NULL => {
                earlier_rest.filter(|_| libc.profile.is_one_module).ok_or(Failure::NotLogged)?
            }
            _ => text,
        };
        if start == Value::NULL && tokeniser == Tokeniser::Separating {
            return Ok(Value::NULL);
        }
        if start.object().is_none() || may_be_null(state, start) {
            return Err(Failure::NotLogged);
        }
        let (token, rest) = match self.split(state, start, tokeniser) {
            Some((token, end, rest)) => {
                end.map_or(Ok(()), |end| state.store(end, 1, Value::known(0)))?;
                (token, rest)
            }
            None => split_anywhere(state, start, tokeniser),
        };
        match place {
            Some(place) => state.store(place, 8, rest)?,
            None => (libc.last_token, libc.after_token) = (Some(token), Some(rest)),
        }
        Ok(token)
    }

    /// The token, the separator that becomes its NUL, and where the next call starts, if the bytes settle them.
    fn split(&self, state: &mut State, start: Value, tokeniser: Tokeniser) -> Option<(Value, Option<Value>, Value)> {
        let (separators, skips) = (known_text(state, self.argument(1))?, tokeniser != Tokeniser::Separating);
        let skipped = length_until(state, start, if skips { u64::MAX } else { 0 }, |state, byte| {
            let is_separator = is_among(state, byte, &separators);
            not(state, is_separator)
        });
        let token = state.displace(start, skipped.as_known()?);
        let enders = [&separators[..], &[0]].concat();
        let length = length_until(state, token, u64::MAX, |state, byte| is_among(state, byte, &enders)).as_known()?;
        let end = state.displace(token, length);
        Some(match byte_at(state, end, 0)?.as_known()? {
            1.. => (token, Some(end), state.displace(end, 1)),
            0 if !skips => (token, None, Value::NULL),
            0 => (if length == 0 { Value::NULL } else { token }, None, end),
        })
    }
}

/// The token and where the next call starts, in a string that may have been cut at any byte.
fn split_anywhere(state: &mut State, start: Value, tokeniser: Tokeniser) -> (Value, Value) {
    state.havoc_at_most(start, u64::MAX);
    let [first, second] = [(); 2].map(|()| {
        let offset = Range::LENGTH.member(state);
        state.offset(start, offset, 1)
    });
    let is_null = state.unknown(1);
    let null_or_first = state.unless_null(is_null, first);
    if tokeniser == Tokeniser::Separating { (start, null_or_first) } else { (null_or_first, second) }
}
