//! Replay as a machine of the interpreter: the trace takes every decision.

use std::convert::Infallible;

use retrocheck_program::ir::{CallSite, Reg, Switch, Target};
use retrocheck_traces::Ending;

use super::Replayer;
use crate::interpreter::{self, Branch, Machine, Storage};
use crate::reader::Reader;
use crate::stop::Stop;
use crate::thread::Thread;
use crate::value::Value;

/// Replay gives up on a loop that runs this long after the last byte of a stream which claims to have ended.
const MAX_SILENT_ITERATIONS: u32 = 1 << 31;

impl Replayer<'_, '_> {
    /// Runs until the stream ends or cannot be followed.
    pub(super) fn run(&mut self) -> Result<Infallible, Stop> {
        loop {
            while self.at.is_external {
                self.next_event()?;
            }
            if self.may_run_compiled() {
                self.run_compiled()?;
            }
            let Some(&op) = self.run_fast_path() else { continue };
            interpreter::step(self, self.thread.frame().function, op)?;
            if self.thread.state.memory.loss.is_some() || self.thread.state.memory.journal.is_some() {
                self.note_loss();
            }
        }
    }

    /// Whether nothing in the stream shows that the run got this far.
    pub(super) fn is_past_end_of_trace(&self) -> bool {
        self.at.path.is_none() && self.at.reader.ending() != Ending::Ended && self.at.reader.is_exhausted()
    }
}

impl<'a> Machine<'a> for Replayer<'a, '_> {
    type Storage = Thread<'a>;
    type Halt = Stop;

    fn storage(&mut self) -> &mut Thread<'a> {
        &mut self.thread
    }

    fn trace(&mut self) -> Option<&mut Reader> {
        Some(&mut self.at.reader)
    }

    /// A branch that is not in the trace has a known condition, so the fast path has normally taken it.
    fn branch(&mut self, branch: Branch) -> Result<(), Stop> {
        let coding = branch.coding.ok_or_else(|| Stop::unsupported("a branch on a variable that has no value yet"))?;
        let is_true = self.decide(branch.condition, coding)?;
        self.thread.go_to(if is_true { branch.if_true } else { branch.if_false });
        Ok(())
    }

    fn switch(&mut self, switch: &Switch) -> Result<(), Stop> {
        let target = self.choose(switch)?;
        self.thread.go_to(target);
        Ok(())
    }

    fn end_region(&mut self, writes: bool) -> Result<(), Stop> {
        if writes {
            // By now the region's decisions have used up its id.
            return if self.path_id()? == 0 { Ok(()) } else { Err(Stop::Contradiction) };
        }
        self.at.silent_iterations += u32::from(self.at.reader.is_exhausted());
        let has_ended = self.is_past_end_of_trace() || self.at.silent_iterations == MAX_SILENT_ITERATIONS;
        if has_ended { Err(Stop::End) } else { Ok(()) }
    }

    fn commit(&mut self) {
        self.note_commit();
    }

    #[inline]
    fn call(&mut self, site: &'a CallSite) -> Result<(), Stop> {
        match &site.target {
            Target::Within(function) => return self.thread.enter(self.thread.program.function(*function), site),
            Target::Quiet(row) => return self.thread.apply_row(site, row, Vec::new(), false),
            Target::Setjmp | Target::Context { .. } => self.note_setjmp(),
            Target::Resume => {}
            Target::Out(call) => self.begin_external_call(site, call)?,
        }
        self.at.is_external = true;
        Ok(())
    }

    #[inline]
    fn leave(&mut self, results: &[Reg]) {
        self.at.is_external = self.thread.frame().called_back;
        self.thread.leave(results);
        self.drop_stale_jumps();
    }

    fn run_assembly(&mut self, operands: &[Reg]) -> Result<(), Stop> {
        let values: Vec<Value> = operands.iter().map(|&register| self.thread.get(register)).collect();
        self.thread.run_unknown(&values, Stop::ASSEMBLY);
        Ok(())
    }

    fn set_float_mode(&mut self) -> Result<(), Stop> {
        self.thread.state.float_mode.change(u8::MAX, None)
    }

    fn is_alone(&self) -> bool {
        !self.at.reader.has_volatile_loads() && !self.thread.may_have_unseen_code()
    }

    fn see_unseen_writers(&mut self) {
        self.thread.see_other_threads();
    }

    fn take_ticket(&mut self) -> Result<(), Stop> {
        let number = self.at.reader.number()?;
        self.at.reader.set_observing(number % 2 == 1);
        match number / 2 {
            0 => Ok(()),
            distance => self.at.reader.ticket(distance).and_then(|ticket| self.arrive(ticket)),
        }
    }

    fn visit(&mut self, watch: usize) -> Result<(), Stop> {
        if self.is_past_end_of_trace() {
            return Err(Stop::End);
        }
        self.thread.notify_observer(self.observer, watch, self.at.reader.is_in_inherited_past());
        self.observer.set_flags(watch, &mut self.flags);
        if self.observer.has_seen_enough() { Err(Stop::End) } else { Ok(()) }
    }

    fn trap(&self) -> Stop {
        Stop::unsupported("a trap, or code that was promised to be unreachable")
    }
}
