//! What each kind of step is to blame for, in a replay that keeps a [`Journal`].

use retrocheck_program::ir::{CallSite, Op, Target};

use super::Replayer;
use crate::interpreter::Storage;
use crate::memory::{Cause, Journal};
use crate::stop::Loss;
use crate::thread::Frame;

impl Replayer<'_, '_> {
    /// After each op and each event, before its loss is taken.
    #[cold]
    pub(super) fn write_journal(&mut self, journal: &Journal) {
        let is_withheld = std::mem::take(&mut self.at.reader.has_withheld);
        let state = &self.thread.state;
        journal.end_step(&state.memory, state.solver, || self.blame(is_withheld));
        // The trace would have given this value, however it was lost.
        if is_withheld
            && let Some(Op::Learn { value, .. }) = self.thread.frames.last().and_then(last_op)
            && let Some(term) = self.thread.get(value).symbol()
        {
            journal.blame(term, Cause { at: Some(self.thread.position()), loss: Loss::Withheld });
        }
    }

    /// The cause of the unknowns that the last step made, and that of what it forgot.
    fn blame(&self, is_withheld: bool) -> [Cause; 2] {
        let frames = &self.thread.frames[..];
        // A visit has the line of the statement before it, which is not to blame.
        let is_visit = matches!(frames.last().and_then(last_op), Some(Op::Visit { .. }));
        let at = (!is_visit && !frames.is_empty()).then(|| self.thread.position());
        let noted = self.thread.state.memory.loss.clone();
        let own = match frames.last().map(|frame| (frame, last_op(frame))) {
            _ if is_withheld => Loss::Withheld,
            None => Loss::Past,
            Some((frame, None)) => Loss::Argument(frame.function.name.clone()),
            Some((frame, Some(op))) => self.loss_of(frame, op),
        };
        // A call that lets other threads run has results of its own.
        let made = noted.clone().filter(|loss| *loss != Loss::OtherThreads).unwrap_or_else(|| own.clone());
        let forgot = match frames {
            [.., caller, callback] if callback.next == 0 && caller.next > 0 => Cause {
                at: Some(self.thread.program.position(caller.function, caller.next - 1)),
                loss: noted.unwrap_or_else(|| Loss::Outside(self.name_of(caller.pending_call()))),
            },
            [first] if first.next == 0 => Cause { at: at.clone(), loss: Loss::Outside("code that ran earlier".into()) },
            _ => Cause { at: at.clone(), loss: noted.unwrap_or(own) },
        };
        [Cause { at, loss: made }, forgot]
    }

    fn loss_of(&self, frame: &Frame<'_>, op: Op) -> Loss {
        match op {
            Op::Call { site } => Loss::Outside(self.name_of(&frame.function.calls[site as usize])),
            Op::Logged { .. } | Op::RunUnknown { .. } => Loss::Outside("assembly or a built-in".into()),
            Op::LoadShared { .. } | Op::LoadVolatile { .. } | Op::HavocShared { .. } => Loss::Unstable,
            Op::Store { .. } | Op::Copy { .. } | Op::Set { .. } => Loss::Alias,
            Op::Load { .. } => Loss::UnknownPlace,
            Op::Visit { .. } => Loss::Unfollowed,
            _ => Loss::Arithmetic,
        }
    }

    fn name_of(&self, site: &CallSite) -> String {
        let name = match &site.target {
            Target::Out(call) if call.callee.is_constant() => self.thread.callee_name(call),
            _ => None,
        };
        // glibc's headers give `scanf`, `strtol` and their kin a symbol for each version of C.
        let written = name.map(|name| name.trim_start_matches("__isoc99_").trim_start_matches("__isoc23_"));
        written.map_or("a call".into(), |name| format!("{name}()"))
    }
}

/// `None` for a call that has just begun.
fn last_op(frame: &Frame<'_>) -> Option<Op> {
    frame.next.checked_sub(1).map(|index| frame.function.code[index])
}
