//! `setjmp` and `longjmp`, and `vfork`, which returns twice in the same way.

use retrocheck_program::ir::{CallOut, CallSite, Comparison, Target};
use retrocheck_program::library::{Effect, Row};

use super::Replayer;
use crate::interpreter::Storage;
use crate::stop::Stop;
use crate::value::Value;

/// How much of a `jmp_buf` glibc always writes: eight registers and a flag. The signal mask after them is opaque.
const SAVED_REGISTER_BYTES: u64 = 68;

/// A `setjmp` whose frame is still there.
pub struct Jump {
    /// The ordinal, among the stream's `setjmp` calls, of the latest one at this site. A landing names it.
    number: u64,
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
    fn abandon_calls(&mut self, depth: usize) {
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
        if let Some((site, call)) = left.filter(|(_, call)| self.thread.row(call).is_none()) {
            self.thread.run_unrecorded(site, call);
            self.thread.state.havoc(self.thread.state.memory.errno(), 4)?;
        }
        let jump = self.at.jumps.iter().rev().find(|jump| jump.number == number);
        let &Jump { depth, next, .. } =
            jump.ok_or_else(|| Stop::unsupported("a jump to a function that has returned"))?;
        self.abandon_calls(depth);
        self.thread.confirm_callbacks(depth);
        self.thread.unwind_to(depth);
        self.drop_stale_jumps();
        self.thread.frames[depth - 1].next = next;
        self.at.is_external = false;
        let site = self.thread.frame().pending_call();
        match site.arguments.first().and_then(|argument| argument.parts.first()) {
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

    /// Forgets the calls of `setjmp` whose frames have ended.
    #[inline]
    pub(super) fn drop_stale_jumps(&mut self) {
        while self.at.jumps.pop_if(|jump| jump.depth > self.thread.frames.len()).is_some() {}
    }
}
