//! `strtok`, `strtok_r` and `strsep`.

use retrocheck_program::library::{Quantity, Tokeniser};

use super::search_outcomes::{is_among, with_nul};
use super::text::{assume_byte, assume_none};
use super::{Call, Failure, LibcState};
use crate::state::State;
use crate::value::Value;

impl Call<'_> {
    pub(super) fn token(
        &self,
        state: &mut State,
        libc: &mut LibcState,
        tokeniser: Tokeniser,
    ) -> Result<Value, Failure> {
        let (position, last_token) = (self.number(&tokeniser.position())?, libc.last_token);
        let base = match tokeniser {
            Tokeniser::Separating => Some(state.load(self.argument(0), 8)?),
            _ if self.number(&Quantity::Argument(0).is_zero())? == 0 => Some(self.argument(0)),
            Tokeniser::Reentrant => Some(state.load(self.argument(2), 8)?),
            // Each module has its own note of the last token.
            Tokeniser::Hidden => last_token.filter(|_| libc.profile.is_one_module),
        };
        let at = |state: &mut State, position: u64| match (position, base) {
            (0, _) => Value::NULL,
            (_, Some(base)) => state.displace(base, position - 1),
            (_, None) => state.unknown(64),
        };
        let token = at(state, position);
        let rest = if position == 0 { None } else { self.end_token(state, token)? };
        match tokeniser {
            Tokeniser::Hidden => (libc.last_token, libc.after_token) = ((position != 0).then_some(token), rest),
            Tokeniser::Reentrant => {
                let place = at(state, self.number(&Tokeniser::next_place())?);
                state.store(self.argument(2), 8, place)?;
            }
            Tokeniser::Separating => {}
        }
        Ok(token)
    }

    /// Ends a token with a NUL. Gives where the next one is looked for, if replay knows whether this one ended the
    /// string.
    fn end_token(&self, state: &mut State, token: Value) -> Result<Option<Value>, Failure> {
        let length = self.number(&Quantity::Result.length())?;
        let separators = with_nul(state, self.argument(1));
        let ends = |state: &mut State, byte| is_among(state, byte, separators.as_deref().unwrap_or(&[0]));
        assume_none(state, token, Some(length), ends)?;
        if separators.is_some() {
            assume_byte(state, token, length, ends)?;
        }
        // The last token ends in a NUL already, and may be a constant.
        let end = state.displace(token, length);
        let ender = state.load(end, 1)?;
        if ender == Value::known(0) {
            return Ok(Some(end));
        }
        state.store(end, 1, Value::known(0))?;
        Ok((state.bounds(ender).0 > 0).then(|| state.displace(end, 1)))
    }
}
