//! Runs a string function's scan without forking: each position is read under the guard that the scan got that far.

use retrocheck_replay::libc::{ExitsAt, Prediction, Scan, Scanner};
use retrocheck_replay::{State, Value};
use retrocheck_solver::Term;

use super::{Executed, GuardedValue, Halt, Merger};
use crate::limits::{Limit, MAX_FORKS};
use crate::logic;

pub(super) struct GuardedScanner<'x, 'v, 's, 'm> {
    pub merger: &'x mut Merger<'v, 's, 'm>,
    pub call: &'x Prediction<'x>,
}

impl Scanner for GuardedScanner<'_, '_, '_, '_> {
    type Outcome = GuardedValue;
    type Halt = Halt;

    fn compute<T>(&mut self, work: impl FnOnce(&mut State) -> T) -> T {
        work(self.merger.view.state)
    }

    fn byte(&mut self, argument: u8, index: u64) -> Executed<Value> {
        self.merger.load_private(self.call.argument(argument), index as i64, 1)
    }

    fn scan(&mut self, scan: Scan, exits_at: &mut ExitsAt<'_, Self>) -> Executed<GuardedValue> {
        let outer = self.merger.guard;
        let walked = self.walk(scan, exits_at);
        self.merger.guard = outer;
        let (mut open, last) = walked?;
        // Where the scan has halted, its outcome does not matter.
        let last = last.or_else(|| open.pop().map(|(_, outcome)| outcome)).ok_or(Halt::Gone)?;
        let choose = |later, (condition, outcome): (Term, Value)| self.merger.choose(condition, outcome.into(), later);
        Ok(open.into_iter().rev().fold(last.into(), choose))
    }

    fn value(&mut self, outcome: GuardedValue) -> Value {
        self.merger.collapse(&outcome, 64)
    }

    fn note_approximation(&mut self) {
        self.merger.note_inexact(Limit::Call, self.merger.guard);
    }
}

/// The condition and the outcome of an exit that may or may not be taken.
type OpenExit = (Term, Value);

impl GuardedScanner<'_, '_, '_, '_> {
    /// Gives the open exits in order, and the outcome if none is taken, unless the scan then halts. It leaves the
    /// guard narrowed.
    fn walk(&mut self, scan: Scan, exits_at: &mut ExitsAt<'_, Self>) -> Executed<(Vec<OpenExit>, Option<Value>)> {
        let (mut open, mut open_positions) = (Vec::new(), 0);
        for index in 0..scan.limit {
            self.merger.spend(1)?;
            let exits =
                if open_positions < MAX_FORKS { exits_at(self, index) } else { Err(Halt::Abandon(Limit::Forks)) };
            let Some(exits) = self.merger.under(self.merger.guard, |_| exits).map_err(Halt::Spent)? else {
                return Ok((open, None));
            };
            let (merger, open_before) = (&mut *self.merger, open.len());
            for exit in exits {
                let condition = merger.view.truth(exit.condition);
                match logic::known(merger.solver(), condition) {
                    Some(false) => {}
                    Some(true) => return Ok((open, Some(exit.outcome))),
                    None => {
                        merger.guard = logic::and_not(merger.view.solver(), merger.guard, condition);
                        open.push((condition, exit.outcome));
                    }
                }
            }
            open_positions += u32::from(open.len() > open_before);
        }
        Ok((open, Some(Value::known(scan.at_limit))))
    }
}
