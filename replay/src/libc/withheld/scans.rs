//! Replay's way through a scan whose outcome the trace withholds: one term that chooses among all its exits.

use crate::libc::ranges::Range;
use crate::libc::strings::{self, Exit, ExitsAt, Scan, Scanner};
use crate::libc::text::byte_at;
use crate::state::State;
use crate::value::Value;

/// After this many positions with an open condition or outcome, the rest of a scan is left unknown.
const MAX_UNDECIDED: usize = 64;

pub(super) struct TermScanner<'s, 'm> {
    pub state: &'s mut State<'m>,
    /// The call's arguments.
    pub pointers: &'s [Value],
}

/// Replay cannot tell which byte the scan reads next.
pub(super) struct Unreadable;

impl Scanner for TermScanner<'_, '_> {
    type Outcome = Value;
    type Halt = Unreadable;

    fn compute<T>(&mut self, work: impl FnOnce(&mut State) -> T) -> T {
        work(self.state)
    }

    /// Each byte at an unknown offset would be a choice among many, so none is read there.
    fn byte(&mut self, argument: u8, index: u64) -> Result<Value, Unreadable> {
        let start = self.state.with_provenance(self.pointers[usize::from(argument)]);
        start.as_exact().and_then(|_| byte_at(self.state, start, index)).ok_or(Unreadable)
    }

    fn scan(&mut self, scan: Scan, exits_at: &mut ExitsAt<'_, Self>) -> Result<Value, Unreadable> {
        let (mut open, mut undecided, mut last) = (Vec::<Exit>::new(), 0, Value::known(scan.at_limit));
        let mut latest_outcome = Value::NULL;
        'walk: for index in 0..scan.limit {
            let Some(Ok(exits)) = (undecided < MAX_UNDECIDED).then(|| exits_at(self, index)) else {
                let least = if scan.counts_positions { index as i64 } else { scan.outcomes.least };
                last = Range { least, ..scan.outcomes }.member(self.state);
                break;
            };
            let is_new = |outcome: Value| outcome.as_known().is_none() && outcome != latest_outcome;
            undecided += usize::from(exits.iter().any(|it| it.condition.as_known().is_none() || is_new(it.outcome)));
            for exit in exits {
                latest_outcome = exit.outcome;
                match exit.condition.as_known() {
                    Some(0) => {}
                    Some(_) => {
                        last = exit.outcome;
                        break 'walk;
                    }
                    None => open.push(exit),
                }
            }
        }
        Ok(open.into_iter().rev().fold(last, |later, exit| self.state.select(exit.condition, exit.outcome, later, 64)))
    }

    fn value(&mut self, outcome: Value) -> Value {
        outcome
    }
}

/// How many bytes come before the first that passes a test, up to `limit`.
pub(super) fn length_until(
    state: &mut State,
    start: Value,
    limit: u64,
    ends: impl Fn(&mut State, Value) -> Value,
) -> Value {
    strings::length_until(&mut TermScanner { state, pointers: &[start] }, 0, limit, ends).unwrap_or(Value::ANY)
}
