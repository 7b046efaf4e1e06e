//! `strtok`, `strtok_r` and `strsep`.

use retrocheck_program::library::{Quantity, Tokeniser};

use super::searches::{is_among, with_nul};
use super::text::{assume_byte, assume_none};
use super::{Call, Failure, Library};
use crate::memory::Memory;
use crate::values::Value;

impl Call<'_> {
    pub(super) fn token(
        &self,
        memory: &mut Memory,
        library: &mut Library,
        tokeniser: Tokeniser,
    ) -> Result<Value, Failure> {
        let (position, last_token) = (self.number(&tokeniser.position())?, library.last_token);
        let base = match tokeniser {
            Tokeniser::Separating => Some(memory.load(self.argument(0), 8)?),
            _ if self.number(&Quantity::Argument(0).is_zero())? == 0 => Some(self.argument(0)),
            Tokeniser::Reentrant => Some(memory.load(self.argument(2), 8)?),
            // Each module has its own note of the last token.
            Tokeniser::Hidden => last_token.filter(|_| library.habits.is_one_module),
        };
        let at = |memory: &mut Memory, position: u64| match (position, base) {
            (0, _) => Value::NULL,
            (_, Some(base)) => memory.displace(base, position - 1),
            (_, None) => memory.unknown(64),
        };
        let token = at(memory, position);
        let rest = if position == 0 { None } else { self.end_token(memory, token)? };
        match tokeniser {
            Tokeniser::Hidden => (library.last_token, library.after_token) = ((position != 0).then_some(token), rest),
            Tokeniser::Reentrant => {
                let place = at(memory, self.number(&Tokeniser::next_place())?);
                memory.store(self.argument(2), 8, place)?;
            }
            Tokeniser::Separating => {}
        }
        Ok(token)
    }

    /// Gives where the next token is looked for, if replay knows whether this one ended the string.
    fn end_token(&self, memory: &mut Memory, token: Value) -> Result<Option<Value>, Failure> {
        let length = self.number(&Quantity::Result.length())?;
        let separators = with_nul(memory, self.argument(1));
        let ends = |memory: &mut Memory, byte| is_among(memory, byte, separators.as_deref().unwrap_or(&[0]));
        assume_none(memory, token, Some(length), ends)?;
        if separators.is_some() {
            assume_byte(memory, token, length, ends)?;
        }
        // The last token ends in a NUL already, and may be a constant.
        let end = memory.displace(token, length);
        let ender = memory.load(end, 1)?;
        if ender == Value::known(0) {
            return Ok(Some(end));
        }
        memory.store(end, 1, Value::known(0))?;
        Ok((memory.bounds(ender).0 > 0).then(|| memory.displace(end, 1)))
    }
}
