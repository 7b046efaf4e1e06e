//! What happens while a stream is outside its units: calls out, callbacks, jumps, and other threads.

use retrocheck_program::ir::{Argument, CallOut, CallSite, Comparison, Function, GlobalKind, Target};
use retrocheck_program::library::{self, Effect, Manner, Probe, Replacement, Row};
use retrocheck_traces::RunKind;
use retrocheck_traces::protocol::{
    EVENT_CALLBACK, EVENT_DIRECT, EVENT_LANDED, EVENT_MASK, EVENT_RETURNED, EVENT_RETURNED_PRIVATELY, float_mode,
};

use super::{Image, Machine};
use crate::memory::{Memory, Past};
use crate::models::{Call, Logged};
use crate::reason::{Loss, Stop};
use crate::values::Value;

/// How much of a `jmp_buf` glibc always writes: eight registers and a flag. The signal mask after them is opaque.
const SAVED_REGISTER_BYTES: u64 = 68;

/// A `setjmp` whose frame is still there.
pub struct Jump {
    /// Which of the stream's calls of `setjmp` last went through it.
    number: u64,
    pub depth: usize,
    pub next: usize,
}

/// What is known of other threads, and of what unrecorded code has been given.
pub struct Threads {
    /// Whether others ran recorded code at some time in the run.
    concurrent: bool,
    /// Whether any can have begun by now.
    may_have_begun: bool,
    has_shared_variables: bool,
    has_exposed_variables: bool,
}

impl Threads {
    pub fn new(image: &Image, concurrent: bool, past: Past) -> Self {
        let may_have_begun = past == Past::Unknown || image.has_unrecorded_code;
        Self { concurrent, may_have_begun, has_shared_variables: false, has_exposed_variables: false }
    }
}

impl<'a> Machine<'a> {
    pub(super) fn next_event(&mut self) -> Result<(), Stop> {
        let mut first = self.reader.byte()?;
        if first & float_mode::MASK == float_mode::EVENT {
            self.memory.float_mode.change(first)?;
            first = self.reader.byte()?;
        }
        let site = self.frames.last().map(Self::pending_call);
        let call = site.and_then(|site| if let Target::Out(call) = &site.target { Some((site, call)) } else { None });
        match (first & EVENT_MASK, call) {
            (EVENT_CALLBACK, _) => {
                let function = self.announced(first)?;
                self.before_callback(call)?;
                let logs = match &function.run_logs {
                    Some(logs) if self.kind == RunKind::Call && site.is_none() => logs,
                    _ => &function.callback_logs,
                };
                self.enter_from_outside(function, logs)?;
            }
            (EVENT_DIRECT, Some((_, call))) if call.may_be_forwarded => {
                return Err(Stop::unsupported("a call that unrecorded code may have passed on"));
            }
            (EVENT_DIRECT, Some((site, call))) => {
                let (function, callee) = (self.announced(first)?, self.get(call.callee));
                if self.memory.global_at(callee).is_none() {
                    let target = Value::pointer(Memory::global(function.address), 0);
                    let is_target = self.memory.compare(Comparison::Eq, callee, target, 64);
                    self.memory.assume(is_target, true)?;
                }
                self.enter(function, site)?;
            }
            (EVENT_RETURNED, Some((site, call))) if matches!(first, EVENT_RETURNED | EVENT_RETURNED_PRIVATELY) => {
                self.come_back(site, call, first == EVENT_RETURNED_PRIVATELY)?
            }
            (EVENT_LANDED, _) if first == EVENT_LANDED => self.land(call)?,
            _ => return Err(Stop::Contradiction),
        }
        self.note_loss();
        Ok(())
    }

    fn announced(&mut self, first: u8) -> Result<&'a Function, Stop> {
        let event = u32::from_le_bytes([first, self.reader.byte()?, self.reader.byte()?, self.reader.byte()?]);
        self.program
            .functions
            .get(event as usize >> 2)
            .filter(|it| it.open || it.run_logs.is_some())
            .ok_or(Stop::Contradiction)
    }

    /// The name of the unrecorded function that a call goes to, if that is known.
    fn callee_name(&self, call: &CallOut) -> Option<&'a str> {
        let global = self.program.global(self.memory.global_at(self.get(call.callee))?);
        matches!(global.kind, GlobalKind::Function(None)).then_some(&*global.name)
    }

    pub(super) fn row(&self, call: &'a CallOut) -> Option<&'a Row> {
        let is_indirect = !call.callee.is_constant();
        let by_name = || self.program.replaced.row(self.callee_name(call).filter(|_| is_indirect)?, &call.signature);
        call.row.as_ref().or_else(by_name)
    }

    fn argument_values(&self, site: &CallSite) -> Vec<Value> {
        site.arguments.iter().flat_map(|argument| &argument.parts).map(|part| self.get(part.register)).collect()
    }

    /// Accounts for all that the call under way may have done so far.
    fn before_callback(&mut self, call: Option<(&'a CallSite, &'a CallOut)>) -> Result<(), Stop> {
        match call.map(|(site, call)| (site, call, self.row(call))) {
            Some((site, call, None)) => self.run_unrecorded(site, call),
            Some((site, _, Some(row))) => {
                let call = self.library_call(site, Vec::new());
                call.interrupt(&mut self.memory, &self.library, row)?;
                let runs_anything = call.runs_anything(&self.memory, row);
                self.run_replacements(row);
                if runs_anything {
                    self.run_anything();
                } else if row.manner != Manner::Local || row.callback().is_none() {
                    self.synchronise();
                }
            }
            None => self.synchronise(),
        }
        self.memory.clobber(self.memory.errno(), 4)
    }

    fn read_probes(
        &mut self,
        site: &CallSite,
        probes: &'a [Probe],
        early: bool,
    ) -> Result<Vec<(&'a Probe, Logged)>, Stop> {
        let mut logged = Vec::new();
        for probe in probes.iter().filter(|probe| probe.is_early() == early) {
            let entry = match probe {
                Probe::Result => {
                    let scalars =
                        site.results.iter().map(|it| self.reader.scalar(it.width)?.ok_or(Stop::Contradiction));
                    Some(Logged::Result(scalars.collect::<Result<_, _>>()?))
                }
                Probe::Number(_) | Probe::Address(_) => self.reader.input()?.map(Logged::Number),
                Probe::Bytes { .. } | Probe::Addresses { .. } => self.reader.counted_bytes()?.map(Logged::Bytes),
            };
            logged.extend(entry.map(|entry| (probe, entry)));
        }
        Ok(logged)
    }

    /// Reads what a site logs before its call.
    pub(super) fn go_out(&mut self, site: &'a CallSite, call: &'a CallOut) -> Result<(), Stop> {
        let logged = self.read_probes(site, &call.probes, true)?;
        if logged.is_empty() { Ok(()) } else { self.library_call(site, logged).learn_addresses(&mut self.memory) }
    }

    fn come_back(&mut self, site: &'a CallSite, call: &'a CallOut, is_withheld: bool) -> Result<(), Stop> {
        // The target returned to an earlier caller, which logged by a plan of its own.
        if call.forced_tail && call.row.is_none() && !self.frame().called_back {
            return Err(Stop::unsupported("a `musttail` call of code that was not recorded"));
        }
        let errno = if call.errno { self.reader.input()? } else { None };
        let probes = call.private_probes.as_ref().filter(|_| is_withheld).unwrap_or(&call.probes);
        let logged = self.read_probes(site, probes, false)?;
        self.is_outside = false;
        if self.may_fork(site, call) {
            self.note_fork();
        }
        let row = self.row(call);
        match row {
            Some(row) => self.apply_row(site, row, logged, is_withheld)?,
            None => {
                self.run_unrecorded(site, call);
                let results = self.library_call(site, logged).unmodelled_results(&mut self.memory)?;
                if call.signature.starts_with('p') {
                    results.iter().for_each(|&pointer| self.memory.note_handle(pointer));
                }
                site.results.iter().zip(results).for_each(|(part, value)| self.set(part.register, value));
            }
        }
        match errno {
            Some(errno) => self.memory.set_errno(errno as u32),
            None if row.is_none_or(Row::sets_errno) => self.memory.clobber(self.memory.errno(), 4)?,
            None => {}
        }
        Ok(())
    }

    fn may_fork(&self, site: &CallSite, call: &CallOut) -> bool {
        match self.callee_name(call) {
            Some("syscall") => {
                self.argument_values(site).first().and_then(|it| it.as_known()).is_none_or(library::system_call_forks)
            }
            Some(name) => library::forks(name),
            // A pointer that replay does not know may lead to `fork`.
            None => call.signature == "i:" && self.program.public_symbols.contains_key("fork"),
        }
    }

    fn note_fork(&mut self) {
        self.forked_frames = self.frames.len();
        self.memory.share_addresses();
        // Replay would not see such code being told an address.
        if self.threads.concurrent || self.image.has_unrecorded_code {
            self.memory.heed_hearsay();
        }
    }

    fn library_call<'c>(&self, site: &'c CallSite, logged: Vec<(&'c Probe, Logged)>) -> Call<'c> {
        let scalar = |argument: &Argument| {
            argument.parts.first().map_or((Value::ANY, 64), |it| (self.get(it.register), it.width))
        };
        Call::new(site.arguments.iter().map(scalar).collect(), &site.results, logged)
    }

    pub(super) fn apply_row(
        &mut self,
        site: &'a CallSite,
        row: &Row,
        logged: Vec<(&Probe, Logged)>,
        is_withheld: bool,
    ) -> Result<(), Stop> {
        let mut call = self.library_call(site, logged);
        call.is_withheld = is_withheld;
        if call.runs_anything(&self.memory, row) {
            call.keep_pointers(&mut self.memory, row);
            self.run_anything();
        }
        self.run_replacements(row);
        let others_may_wait = self.threads.may_have_begun
            && (self.threads.concurrent || self.threads.has_exposed_variables && self.image.has_unrecorded_code);
        let others_may_run =
            self.threads.concurrent || self.threads.has_exposed_variables || self.threads.may_have_begun;
        if (row.manner == Manner::Synchronising && others_may_run) || (row.manner == Manner::System && others_may_wait)
        {
            call.keep_pointers(&mut self.memory, row);
            self.synchronise();
        }
        if !call.apply(&mut self.memory, &mut self.library, row)? {
            self.run_unknown(&self.argument_values(site), "this call of a library function");
        }
        site.results.iter().zip(call.values()).for_each(|(part, value)| self.set(part.register, value));
        Ok(())
    }

    /// libc may call the program's allocator, and writes into the blocks that it has from it.
    fn run_replacements(&mut self, row: &Row) {
        match self.program.replaced.inside_libc {
            Some(Replacement::Unrecorded) if row.manner != Manner::Quiet => self.run_anything(),
            Some(Replacement::Recorded) if row.sets_errno() => self.memory.note_unrecorded_writes(),
            _ => {}
        }
    }

    fn run_unrecorded(&mut self, site: &CallSite, call: &CallOut) {
        let name = self
            .callee_name(call)
            .map_or("a function that is called through a pointer".into(), |name| format!("{name}()"));
        self.run_unknown(&self.argument_values(site), &name);
    }

    /// Code without a model has run with these values in hand.
    pub(super) fn run_unknown(&mut self, values: &[Value], name: &str) {
        self.memory.heed_hearsay_among(values);
        values.iter().for_each(|&value| self.memory.escape_pointer(value));
        self.run_anything();
        self.memory.loss = Some(Loss::NoModel(name.into()));
    }

    fn run_anything(&mut self) {
        self.expose_variables();
        self.library.note_unknown_code(&mut self.memory);
        self.synchronise();
        self.memory.note_unrecorded_writes();
    }

    fn expose_variables(&mut self) {
        if !std::mem::replace(&mut self.threads.has_exposed_variables, true) {
            self.memory.escape_variables(|variable| variable.public);
        }
    }

    /// From here on, this thread sees what the others have written.
    pub(super) fn synchronise(&mut self) {
        // With no frame, nothing has run that could have started one.
        self.threads.may_have_begun |= !self.frames.is_empty();
        if self.threads.concurrent
            && self.threads.may_have_begun
            && !std::mem::replace(&mut self.threads.has_shared_variables, true)
        {
            self.memory.escape_variables(|variable| !variable.thread_local);
        }
        self.library.note_other_callers();
        self.memory.forget_escaped();
    }

    pub(super) fn note_setjmp(&mut self) {
        self.setjmp_count += 1;
        let (number, depth, next) = (self.setjmp_count, self.frames.len(), self.frame().next);
        // The program keeps one number for each site in a frame, and so does replay.
        match self.jumps.iter_mut().rev().take_while(|jump| jump.depth == depth).find(|jump| jump.next == next) {
            Some(jump) => jump.number = number,
            None => self.jumps.push(Jump { number, depth, next }),
        }
    }

    /// A signal's handler has jumped out of the library calls under way above that depth, whose work is half done.
    fn abandon_calls(&mut self, depth: usize) {
        let mut pointers = Vec::new();
        for frame in &self.frames[depth - 1..self.frames.len() - 1] {
            let site = Self::pending_call(frame);
            if matches!(&site.target, Target::Out(call) if call.row.as_ref().is_some_and(Row::may_write)) {
                let parts = site.arguments.iter().flat_map(|argument| &argument.parts);
                pointers.extend(parts.map(|part| self.registers[part.register.position(frame.base)]));
            }
        }
        if !pointers.is_empty() {
            self.run_unknown(&pointers, "a library call that is left by a jump");
        }
    }

    /// What `setjmp` returns after a jump, which is never 0.
    fn withheld_jump_value(&mut self, left: Option<(&'a CallSite, &'a CallOut)>) -> Value {
        let is_jump = |row: &Row| matches!(row.effects[..], [Effect::Jumps]);
        let given = left.filter(|(_, call)| self.row(call).is_some_and(is_jump));
        let given = given.and_then(|(site, _)| self.argument_values(site).get(1).copied());
        let given = given.unwrap_or_else(|| self.memory.unknown(32));
        let is_zero = self.memory.compare(Comparison::Eq, given, Value::known(0), 32);
        self.memory.select(is_zero, Value::known(1), given, 32)
    }

    fn land(&mut self, left: Option<(&'a CallSite, &'a CallOut)>) -> Result<(), Stop> {
        let number = self.reader.number()?;
        if number == 0 {
            return Err(Stop::unsupported("the unwinding of a thread"));
        }
        let result = match self.reader.input()? {
            Some(result) => Value::known(result & u64::from(u32::MAX)),
            None => self.withheld_jump_value(left),
        };
        if let Some((site, call)) = left.filter(|(_, call)| self.row(call).is_none()) {
            self.run_unrecorded(site, call);
            self.memory.clobber(self.memory.errno(), 4)?;
        }
        let jump = self.jumps.iter().rev().find(|jump| jump.number == number);
        let &Jump { depth, next, .. } =
            jump.ok_or_else(|| Stop::unsupported("a jump to a function that has returned"))?;
        self.abandon_calls(depth);
        self.unwind_to(depth);
        self.frames[depth - 1].next = next;
        self.is_outside = false;
        let site = Self::pending_call(self.frame());
        match site.arguments.first().and_then(|argument| argument.parts.first()) {
            Some(buffer) if result == Value::known(0) => {
                self.memory.write_unknown(self.get(buffer.register), SAVED_REGISTER_BYTES, false)?;
            }
            // That was `vfork`, which may have failed. Or else its child shared `errno`, and other threads ran meanwhile.
            None if result != Value::known(0) => {
                self.synchronise();
                self.memory.clobber(self.memory.errno(), 4)?;
            }
            _ => {}
        }
        site.results.iter().for_each(|part| self.set(part.register, result));
        Ok(())
    }
}
