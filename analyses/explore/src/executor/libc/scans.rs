//! Runs libc's scans of strings and memory, with a fork at each byte at which one may or may not stop.

use retrocheck_program::ir::CallSite;
use retrocheck_replay::libc::{self, ExitsAt, Scan, Scanner};
use retrocheck_replay::{State, Value};

use crate::executor::{Executor, Halt};

pub(super) struct ForkingScanner<'x, 'a, 'r> {
    pub executor: &'x mut Executor<'a, 'r>,
    pub site: &'x CallSite,
}

impl Scanner for ForkingScanner<'_, '_, '_> {
    /// Always a known number, since the path has forked on it.
    type Outcome = Value;
    type Halt = Halt;

    fn compute<T>(&mut self, work: impl FnOnce(&mut State) -> T) -> T {
        work(&mut self.executor.thread.state)
    }

    fn byte(&mut self, argument: u8, index: u64) -> Result<Value, Halt> {
        self.executor.byte(self.site, argument, index)
    }

    fn scan(&mut self, scan: Scan, exits_at: &mut ExitsAt<'_, Self>) -> Result<Value, Halt> {
        for index in 0..scan.limit {
            for exit in exits_at(self, index)? {
                if self.executor.decide(exit.condition)? {
                    return self.executor.known(exit.outcome, 64).map(Value::known);
                }
            }
        }
        Ok(Value::known(scan.at_limit))
    }

    fn value(&mut self, outcome: Value) -> Value {
        outcome
    }
}

impl Executor<'_, '_> {
    /// Reads the byte at `index` of the string or array that an argument points to.
    pub(super) fn byte(&mut self, site: &CallSite, argument: u8, index: u64) -> Result<Value, Halt> {
        let at = self.thread.state.displace(self.argument(site, argument), index);
        self.guard_read(site, argument, index, 1)?;
        Ok(self.thread.state.load(at, 1)?)
    }

    /// The length of the string that an argument points to, as `strnlen` gives it.
    pub(super) fn length(&mut self, site: &CallSite, argument: u8, limit: u64) -> Result<u64, Halt> {
        Ok(libc::length(&mut ForkingScanner { executor: self, site }, argument, limit)?.bits)
    }
}
