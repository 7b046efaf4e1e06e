//! The flags that `getopt_long` sets.

use retrocheck_program::library::Quantity;

use super::text::known_text;
use super::{Call, Failure};
use crate::state::State;
use crate::value::Value;

const OPTION_BYTES: usize = 32;

/// A `struct option`.
struct LongOption {
    name: Option<Vec<u8>>,
    takes_value: bool,
    flag: Value,
    value: Value,
}

impl Call<'_> {
    pub(super) fn set_flag(&self, state: &mut State, word: &Quantity) -> Result<(), Failure> {
        if !self.is_null()? {
            return Ok(());
        }
        let mut options = options_that_give_zero(state, self.argument(3))?;
        // With no value to follow it, the option was the last word used: a whole name, or else the start of one.
        if options.iter().all(|it| !it.takes_value && it.name.is_some())
            && let Some(word) = self.address(state, word)?.and_then(|word| known_text(state, word))
            && let Some(given) = word.strip_prefix(b"--")
        {
            let is_whole = options.iter().any(|it| it.name.as_deref() == Some(given));
            let fits = |name: &[u8]| if is_whole { name == given } else { name.starts_with(given) };
            options.retain(|it| it.name.as_deref().is_some_and(fits));
        }
        options.dedup_by_key(|it| (it.flag, it.value));
        for option in options.iter().filter(|it| it.flag != Value::NULL) {
            match options.len() {
                1 => state.store(option.flag, 4, option.value)?,
                _ => state.havoc(option.flag, 4)?,
            }
        }
        Ok(())
    }
}

/// The entries of the table for which `getopt_long` may return 0.
fn options_that_give_zero(state: &mut State, table: Value) -> Result<Vec<LongOption>, Failure> {
    let mut options = Vec::new();
    for start in (0..).step_by(OPTION_BYTES) {
        let member = |state: &mut State, offset: u64, bytes| {
            let at = state.displace(table, start + offset);
            state.load(at, bytes)
        };
        let name = member(state, 0, 8)?;
        if name == Value::NULL {
            break;
        }
        let flag = member(state, 16, 8)?;
        if !state.memory.is_certainly_there(name) || (flag != Value::NULL && !state.memory.is_certainly_there(flag)) {
            return Err(Failure::NotLogged);
        }
        let (takes_value, value) = (member(state, 8, 4)? != Value::known(0), member(state, 24, 4)?);
        if flag != Value::NULL || value.as_known().is_none_or(|value| value == 0) {
            options.push(LongOption { name: known_text(state, name), takes_value, flag, value });
        }
    }
    Ok(options)
}
