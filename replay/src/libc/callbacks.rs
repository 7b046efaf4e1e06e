//! Library functions that call the program back.

use retrocheck_program::library::{self, Effect, Probe, Quantity, Returns, Row};

use super::{Call, LibcState, Logged};
use crate::memory::NULL_PAGE;
use crate::state::State;
use crate::stop::Stop;
use crate::value::Value;

/// Before each callback of a sort, replay forgets the array. Past this length it forgets the whole object, which is
/// quicker.
const MAX_PERMUTED_BYTES: u64 = 1 << 15;

impl Call<'_> {
    /// Before a call, learns the logged addresses of its arguments, so that a callback's pointers get their provenance
    /// back.
    pub(crate) fn learn_addresses(&self, state: &mut State) -> Result<(), Stop> {
        for entry in &self.logged {
            match entry {
                (Probe::Address(index), Logged::Number(address)) => {
                    state.learn(self.argument(*index), (*address).into(), 64)?;
                }
                (Probe::ObservedText(at), Logged::Observed(seen)) => _ = state.observe(self.argument(*at), seen)?,
                (Probe::Addresses { at, .. }, Logged::Bytes(bytes)) if self.argument(*at).object().is_some() => {
                    for (offset, word) in (0..).step_by(8).zip(bytes.as_chunks().0) {
                        let slot = state.displace(self.argument(*at), offset);
                        let value = state.load(slot, 8)?;
                        if value.object().is_some() {
                            state.learn(value, u64::from_le_bytes(*word).into(), 64)?;
                        }
                    }
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// Whether the call may run code that is neither recorded nor modelled.
    pub(crate) fn runs_anything(&self, state: &State, row: &Row) -> bool {
        // `strcmp`, `alphasort` and their kin change nothing.
        let only_compares = |it: Value| {
            let row = state.memory.name_in_libc(it).and_then(|name| library::row(name, "i:pp"));
            row.is_some_and(|row| matches!(row.returns, Returns::Sign))
        };
        // Small numbers are `SIG_IGN` and its kin.
        let is_followed = |it: Value| {
            state.memory.is_recorded_function(it) || it.as_known().is_some_and(|it| it < NULL_PAGE) || only_compares(it)
        };
        row.effects.iter().any(|effect| match effect {
            Effect::Calls(index) => !is_followed(self.argument(*index)),
            _ => matches!(effect, Effect::RunsAnything),
        })
    }

    /// Lets the arguments escape that libc holds on to after the call.
    pub(crate) fn escape_retained_pointers(&self, state: &mut State, row: &Row) {
        for effect in &row.effects {
            if let Effect::Keeps(index) = effect {
                state.memory.escape_pointer(self.argument(*index));
            }
        }
    }

    /// Accounts for what the call has done by the time that it calls back.
    pub(crate) fn apply_before_callback(&self, state: &mut State, libc: &LibcState, row: &Row) -> Result<(), Stop> {
        self.escape_retained_pointers(state, row);
        if row.callback().is_none() && libc.may_hand_on_arguments() {
            self.arguments.iter().for_each(|&(argument, _)| state.memory.escape_pointer(argument));
        }
        // A callback may be handed memory of libc's own.
        state.memory.forget_library_internals();
        for effect in row.effects.iter().filter(|_| row.callback().is_some()) {
            let Effect::Permutes { at, .. } = effect else { continue };
            let array = state.with_provenance(self.argument(*at));
            match self.number(&Quantity::Argument(1).times(Quantity::Argument(2))) {
                Ok(length @ ..=MAX_PERMUTED_BYTES) => state.havoc(array, length)?,
                _ => state.havoc(array.object().map_or(array, |id| Value::pointer(id, 0)), u64::MAX)?,
            }
        }
        Ok(())
    }
}
