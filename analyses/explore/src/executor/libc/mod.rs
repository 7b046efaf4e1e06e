//! Library calls on one path. There is no trace, so what the recorder would have logged of a call is predicted, with
//! forks. Its row of the library table is then applied as in replay.

mod by_name;
mod printf;
mod scans;

use retrocheck_program::ir::CallSite;
use retrocheck_program::library::{Effect, Quantity, Returns, Row};
use retrocheck_replay::interpreter::Storage;
use retrocheck_replay::libc::{self, Address, Prediction, Write};
use retrocheck_replay::memory::Access;
use retrocheck_replay::{Loss, Stop, Value};

use self::scans::ForkingScanner;
use crate::executor::faults::OVERLAP;
use crate::executor::{Executor, Halt};

/// Allocation is assumed to succeed, but only below this size, which no machine would grant.
const MAX_ALLOCATION: u64 = 1 << 40;

impl Executor<'_, '_> {
    pub(super) fn call_library(&mut self, site: &CallSite, name: &str, row: Option<&Row>) -> Result<(), Halt> {
        let unfollowed = || Halt::from(Stop::unsupported(&format!("{name}()")));
        let row = match name {
            "exit" | "_exit" | "_Exit" | "quick_exit" => return Err(Halt::Exit),
            "abort" | "__assert_fail" => return Err(Halt::Abort),
            _ if retrocheck_program::library::sets_float_mode(name) => return Err(unfollowed()),
            _ => row.ok_or_else(unfollowed)?,
        };
        if row.effects.iter().any(|it| matches!(it, Effect::Calls(_) | Effect::RunsAnything | Effect::Jumps)) {
            return Err(unfollowed());
        }
        let call = self.predict(site, name, row)?.ok_or_else(unfollowed)?;
        self.thread.state.memory.loss = None;
        self.thread.apply_row(site, row, call.logged(), false)?;
        let state = &mut self.thread.state;
        if matches!(state.memory.loss, Some(Loss::NoModel(_))) {
            return Err(unfollowed());
        }
        if row.sets_errno() {
            state.havoc(state.memory.errno(), 4)?;
        }
        Ok(())
    }

    fn argument(&self, site: &CallSite, index: u8) -> Value {
        self.thread.get(site.arguments[usize::from(index)].parts[0].register)
    }

    /// Forks on the values of an argument, and gives the one of this path.
    fn count(&mut self, site: &CallSite, index: u8) -> Result<u64, Halt> {
        let part = site.arguments[usize::from(index)].parts[0];
        self.pin(part.register, part.width)?;
        Ok(self.argument(site, index).as_known().unwrap_or(u64::MAX))
    }

    /// Predicts what a call would have logged, and forks off the executions in which it has a fault. `None` if the call
    /// is not supported.
    fn predict<'c>(&mut self, site: &'c CallSite, name: &str, row: &'c Row) -> Result<Option<Prediction<'c>>, Halt> {
        for part in site.arguments.iter().flat_map(|argument| &argument.parts) {
            if self.thread.get(part.register).object().is_some() {
                self.pin(part.register, 64)?;
            }
        }
        let (is_predictable, resizes) = (libc::is_predictable(row), matches!(row.returns, Returns::Resized { .. }));
        for size in libc::size_arguments(row).into_iter().filter(|_| is_predictable || resizes) {
            self.count(site, size)?;
        }
        let mut call = Prediction::new(row, self.thread.scalar_arguments(site), &site.results);
        let is_guarded = match is_predictable {
            true => self.measure(site, &mut call)? && self.guard_effects(site, &call)?,
            false => self.guard_by_name(site, name, &mut call)?,
        };
        if let Returns::Heap { size, .. } | Returns::Resized { size } = &row.returns {
            let Some(bytes) = call.block_size(size).filter(|&bytes| bytes < MAX_ALLOCATION) else { return Ok(None) };
            self.path.allocates = true;
            // Allocation does not fail, but glibc's `realloc` to no bytes frees the block.
            let frees = resizes && self.argument(site, 0) != Value::NULL && bytes == 0;
            call.add(Quantity::Result.is_zero(), frees.into());
        }
        Ok(is_guarded.then_some(call))
    }

    /// Runs the scans of the call's row. False if one cannot be run.
    fn measure(&mut self, site: &CallSite, call: &mut Prediction) -> Result<bool, Halt> {
        let is_in_c_locale = self.thread.libc.is_in_c_locale();
        for effect in call.row().effects.iter().filter(|effect| libc::is_scan(effect)) {
            // Unlike the other scans, these may read all their bytes wherever they first differ.
            if let Effect::Compares { limit: Some(length), text: false, .. } | Effect::Matches { length } = effect {
                let bytes = call.number(length).unwrap_or(u64::MAX);
                [0, 1].into_iter().try_for_each(|side| self.guard_read(site, side, 0, bytes))?;
            }
            let measured = call.measure(&mut ForkingScanner { executor: self, site }, effect, is_in_c_locale)?;
            let Some((quantity, outcome)) = measured else { return Ok(false) };
            call.add(quantity, self.known(outcome, 64)?);
        }
        call.complete();
        Ok(true)
    }

    /// Guards what the call writes, copies and frees. False if not all of that is known.
    fn guard_effects(&mut self, site: &CallSite, call: &Prediction) -> Result<bool, Halt> {
        let Some(writes) = call.writes(&mut self.thread.state) else { return Ok(false) };
        let accesses = writes.into_iter().flat_map(|write| match write {
            Write::Copy { to, from, length } => vec![(to, length, Access::Write), (from, length, Access::Read)],
            Write::Fill { at, length, .. } => vec![(at, length, Access::Write)],
        });
        // A block that the call makes has room for what it puts there.
        for (Address { argument, offset }, length, access) in accesses {
            if let Some(argument) = argument {
                self.guard(site.arguments[usize::from(argument)].parts[0].register, offset, length, access)?;
            }
        }
        if call.may_overlap(&mut self.thread.state) {
            return Err(Halt::Fault(OVERLAP));
        }
        for effect in &call.row().effects {
            if let Effect::Frees(block) = effect {
                self.guard_block(self.argument(site, *block), false)?;
            }
        }
        Ok(true)
    }
}
