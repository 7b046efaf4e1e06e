//! `setjmp` and `longjmp`, and `vfork`, which returns twice in the same way. Also the unwinding of a thread.

use retrocheck_program::ir::{CallOut, CallSite, Comparison, Target};
use retrocheck_program::library::{Effect, Row};

use super::Replayer;
use crate::interpreter::Storage;
use crate::libc::UserContext;
use crate::stop::Stop;
use crate::thread::Frame;
use crate::value::Value;

/// How much of a `jmp_buf` glibc always writes: eight registers and a flag. The signal mask after them is opaque.
const SAVED_REGISTER_BYTES: u64 = 68;

/// A `setjmp` whose frame is still there.
pub struct Jump {
    /// The ordinal, among the stream's `setjmp` calls, of the latest one at this site. A landing names it.
    pub number: u64,
    pub depth: usize,
    pub next: usize,
}

impl<'a> Replayer<'a, '_> {
    pub(super) fn note_setjmp(&mut self) {
        self.at.setjmp_count += 1;
        let (number, depth, next) = (self.at.setjmp_count, self.thread.frames.len(), self.thread.frame().next);
        // The program keeps one number for each site in a frame, and so does replay.
        match self.at.jumps.iter_mut().rev().take_while(|jump| jump.depth == depth).find(|jump| jump.next == next) {
            Some(jump) => jump.number = number,
            None => self.at.jumps.push(Jump { number, depth, next }),
        }
    }

    /// Forgets what the library calls from that depth up may have half written, when a signal handler jumps out of
    /// them.
    pub(super) fn abandon_calls(&mut self, depth: usize) {
        let mut pointers = Vec::new();
        for frame in &self.thread.frames[depth - 1..self.thread.frames.len() - 1] {
            let site = frame.pending_call();
            if matches!(&site.target, Target::Out(call) if call.row.as_ref().is_some_and(Row::may_write)) {
                let parts = site.arguments.iter().flat_map(|argument| &argument.parts);
                pointers.extend(parts.map(|part| self.thread.registers[part.register.position(frame.base)]));
            }
        }
        if !pointers.is_empty() {
            self.thread.run_unknown(&pointers, "a library call that is left by a jump");
        }
    }

    /// What `setjmp` returns after a jump, which is never 0.
    fn withheld_jump_value(&mut self, left: Option<(&'a CallSite, &'a CallOut)>) -> Value {
        let is_jump = |row: &Row| matches!(row.effects[..], [Effect::Jumps]);
        let given = left.filter(|(_, call)| self.thread.row(call).is_some_and(is_jump));
        let given = given.and_then(|(site, _)| self.thread.argument_values(site).get(1).copied());
        let given = given.unwrap_or_else(|| self.thread.state.unknown(32));
        let is_zero = self.thread.state.compare(Comparison::Eq, given, Value::known(0), 32);
        self.thread.state.select(is_zero, Value::known(1), given, 32)
    }

    /// Follows a `longjmp` back to its `setjmp`. `left` is the external call that it came out of.
    pub(super) fn land(&mut self, left: Option<(&'a CallSite, &'a CallOut)>) -> Result<(), Stop> {
        let number = self.at.reader.number()?;
        if number == 0 {
            return Err(Stop::unsupported("the unwinding of a thread"));
        }
        let result = match self.at.reader.input()? {
            Some(result) => Value::known(result & u64::from(u32::MAX)),
            None => self.withheld_jump_value(left),
        };
        let is_at_getcontext =
            |frame: &Frame| matches!(frame.pending_call().target, Target::Context { switches: false });
        let is_first_return = self.thread.frames.last().is_some_and(is_at_getcontext);
        if self.switch_under_way().is_some() {
            self.leave_for_switch()?;
        } else {
            self.abandon_running_call(left)?;
        }
        self.resume_stack_of(number);
        let jump = self.at.jumps.iter().rev().find(|jump| jump.number == number);
        let unknown = || Stop::unsupported("a jump to a function that has returned, or that ran in another stream");
        let &Jump { depth, next, .. } = jump.ok_or_else(unknown)?;
        self.go_on_at(depth, next);
        let site = self.thread.frame().pending_call();
        match site.arguments.first().and_then(|argument| argument.parts.first()) {
            // Only the first return of `getcontext` comes straight from the call.
            Some(context) if matches!(site.target, Target::Context { .. }) => {
                if result != Value::known(0) {
                    self.thread.state.havoc(self.thread.state.memory.errno(), 4)?;
                } else if is_first_return {
                    UserContext(self.thread.get(context.register)).save(&mut self.thread.state)?;
                }
            }
            Some(buffer) if result == Value::known(0) => {
                self.thread.state.write_unknown(self.thread.get(buffer.register), SAVED_REGISTER_BYTES, false)?;
            }
            // That was `vfork`, which may have failed. Or else its child shared `errno`, and other threads ran meanwhile.
            None if result != Value::known(0) => {
                self.thread.see_other_threads();
                self.thread.state.havoc(self.thread.state.memory.errno(), 4)?;
            }
            _ => {}
        }
        site.results.iter().for_each(|part| self.thread.set(part.register, result));
        Ok(())
    }

    /// A thread that was cancelled, or has called `pthread_exit`, is unwound as far as its innermost cleanup.
    pub(super) fn enter_cleanup(&mut self, left: Option<(&'a CallSite, &'a CallOut)>) -> Result<(), Stop> {
        self.abandon_running_call(left)?;
        let mut frames = self.thread.frames.iter().enumerate().rev();
        let innermost = frames.find_map(|(index, frame)| Some((index + 1, frame.pending_call().cleanup?)));
        let (depth, cleanup) =
            innermost.ok_or_else(|| Stop::unsupported("a cleanup outside the calls of its stream"))?;
        self.go_on_at(depth, cleanup as usize);
        Ok(())
    }

    /// A jump has left the signal handlers of this stream, for the code that they interrupted.
    pub(super) fn leave_handlers(&mut self, left: Option<(&'a CallSite, &'a CallOut)>) -> Result<(), Stop> {
        self.abandon_running_call(left)?;
        if !self.thread.frames.is_empty() {
            self.abandon_calls(1);
        }
        self.thread.confirm_callbacks(0);
        self.thread.unwind_to(0);
        self.drop_stale_jumps();
        Ok(())
    }

    /// Unless the call that control came out of is a jump itself, it was cut off at some unknown point.
    fn abandon_running_call(&mut self, left: Option<(&'a CallSite, &'a CallOut)>) -> Result<(), Stop> {
        let jumps = |row: &Row| row.effects.iter().any(|effect| matches!(effect, Effect::Jumps));
        let Some((site, call)) = left.filter(|(_, call)| !self.thread.row(call).is_some_and(jumps)) else {
            return Ok(());
        };
        self.thread.run_unrecorded(site, call);
        self.thread.state.havoc(self.thread.state.memory.errno(), 4)
    }

    /// Ends all but the outermost `depth` frames, and goes on at that op of the last.
    fn go_on_at(&mut self, depth: usize, next: usize) {
        self.abandon_calls(depth);
        self.thread.confirm_callbacks(depth);
        self.thread.unwind_to(depth);
        self.drop_stale_jumps();
        self.thread.frames[depth - 1].next = next;
        self.at.is_external = false;
    }

    /// Forgets the calls of `setjmp` whose frames have ended.
    #[inline]
    pub(super) fn drop_stale_jumps(&mut self) {
        while self.at.jumps.pop_if(|jump| jump.depth > self.thread.frames.len()).is_some() {}
    }
}
