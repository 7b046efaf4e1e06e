//! What the trace shows, at `inputs`, of the address that a call returns and of the bytes that it has read.

use retrocheck_program::library::{Probe, Row};

use super::{Call, Logged};
use crate::state::State;
use crate::stop::Stop;
use crate::value::Value;

impl Call<'_> {
    pub(super) fn locate_result(&self, state: &mut State, row: &Row) -> Result<(), Stop> {
        if let (Some(&[address]), Some(bytes)) = (self.logged_result(), row.volatile_bytes()) {
            state.memory.note_view(address as u64, self.number(&bytes).unwrap_or(u64::MAX));
        }
        match self.logged_result() {
            Some(&[address]) if row.returns.is_located() && self.result.object().is_some() => {
                state.learn(self.result, address, 64).map(drop)
            }
            _ => Ok(()),
        }
    }

    /// A read is learnt before the call's effects, so that they can use it. The source of a copy was logged at its
    /// target, and so is learnt `is_after` them.
    pub(super) fn observe_reads(&self, state: &mut State, row: &Row, is_after: bool) -> Result<(), Stop> {
        for (probe, logged) in &self.logged {
            let (&Probe::Observed { at, copy, .. }, Logged::Observed(seen)) = (*probe, logged) else { continue };
            // The bytes were logged after the call, which then may have written over them.
            let overlaps = row.effects.iter().any(|effect| self.overlapping_copy_length(state, effect).is_some());
            if at != copy && is_after {
                state.observe_copy(self.argument(copy), if overlaps { Value::ANY } else { self.argument(at) }, seen)?;
            } else if at == copy && !is_after && !overlaps {
                state.observe(self.argument(at), seen)?;
            }
        }
        Ok(())
    }
}
