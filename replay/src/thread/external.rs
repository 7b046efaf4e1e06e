//! What external code does to a thread: library calls, code without a model, and other threads.

use retrocheck_program::ir::{Argument, CallOut, CallSite, GlobalKind, Restriction};
use retrocheck_program::library::{self, EffectClass, Probe, Replacement, Row};
use smallvec::SmallVec;

use super::Thread;
use crate::image::Image;
use crate::interpreter::Storage;
use crate::libc::{Call, Logged};
use crate::memory::Past;
use crate::stop::{Loss, Stop};
use crate::value::Value;

/// What is known of other threads, and of what unrecorded code has been given.
pub struct OtherThreads {
    /// Whether others ran recorded code at some time in the run.
    concurrent: bool,
    /// Whether any can have begun by now.
    may_have_begun: bool,
    /// Whether some may run unrecorded code, or a signal's handler may.
    may_run_unseen: bool,
    /// Whether the trace orders all the threads that run recorded code, and replay has them in one memory.
    is_ordered: bool,
    /// Whether the process is known to have no other thread.
    is_only_thread: bool,
    has_shared_variables: bool,
    has_exposed_variables: bool,
}

impl OtherThreads {
    pub fn new(image: &Image, concurrent: bool, past: Past) -> Self {
        let may_have_begun = past == Past::Unknown || image.has_unrecorded_code;
        let may_run_unseen = image.has_unrecorded_code;
        Self {
            concurrent,
            may_have_begun,
            may_run_unseen,
            is_ordered: false,
            is_only_thread: false,
            has_shared_variables: false,
            has_exposed_variables: false,
        }
    }
}

impl<'a> Thread<'a> {
    /// The name of the unrecorded function that a call goes to, if that is known.
    pub(crate) fn callee_name(&self, call: &CallOut) -> Option<&'a str> {
        let global = self.program.global(self.state.memory.global_at(self.get(call.callee))?);
        matches!(global.kind, GlobalKind::Function(None)).then_some(&*global.name)
    }

    pub fn row(&self, call: &'a CallOut) -> Option<&'a Row> {
        let is_indirect = !call.callee.is_constant();
        let by_name = || self.program.replaced.row(self.callee_name(call).filter(|_| is_indirect)?, &call.signature);
        call.row.as_ref().or_else(by_name)
    }

    pub(crate) fn argument_values(&self, site: &CallSite) -> Vec<Value> {
        site.arguments.iter().flat_map(|argument| &argument.parts).map(|part| self.get(part.register)).collect()
    }

    /// The first scalar of each argument, with its width.
    pub fn scalar_arguments(&self, site: &CallSite) -> SmallVec<[(Value, u8); 6]> {
        let scalar = |argument: &Argument| {
            argument.parts.first().map_or((Value::ANY, 64), |it| (self.get(it.register), it.width))
        };
        site.arguments.iter().map(scalar).collect()
    }

    pub(crate) fn library_call<'c>(&self, site: &'c CallSite, logged: Vec<(&'c Probe, Logged)>) -> Call<'c> {
        Call::new(self.scalar_arguments(site), &site.results, logged)
    }

    /// Gives a library call its effects and its result.
    pub fn apply_row(
        &mut self,
        site: &CallSite,
        row: &Row,
        logged: Vec<(&Probe, Logged)>,
        is_withheld: bool,
    ) -> Result<(), Stop> {
        let mut call = self.library_call(site, logged);
        call.is_withheld = is_withheld;
        if call.runs_anything(&self.state, row) {
            call.escape_retained_pointers(&mut self.state, row);
            self.run_anything();
        }
        self.run_replacements(row);
        let others_may_wait = self.others.may_have_begun && (self.others.concurrent || self.others.may_run_unseen);
        let others_may_run = self.others.concurrent || self.others.has_exposed_variables || self.others.may_have_begun;
        let is_idle_lock = self.others.is_only_thread && !self.others.has_exposed_variables && row.is_lock();
        if (row.effect_class == EffectClass::Synchronising && others_may_run && !is_idle_lock)
            || (row.effect_class == EffectClass::System && others_may_wait)
        {
            call.escape_retained_pointers(&mut self.state, row);
            self.see_other_threads();
        }
        if !call.apply(&mut self.state, &mut self.libc, row)? {
            self.run_unknown(&self.argument_values(site), "this call of a library function");
        }
        site.results.iter().zip(call.values()).for_each(|(part, value)| self.set(part.register, value));
        Ok(())
    }

    /// As [`Self::apply_row`], where the site did not know its callee and so logged less.
    pub(crate) fn apply_row_by_pointer(
        &mut self,
        site: &CallSite,
        call: &CallOut,
        row: &Row,
        logged: Vec<(&Probe, Logged)>,
        is_withheld: bool,
    ) -> Result<(), Stop> {
        let (name, before) = (self.callee_name(call), self.state.memory.forgettings);
        self.apply_row(site, row, logged, is_withheld)?;
        if let Some(name) = name.filter(|_| self.state.memory.forgettings != before && !row.effects.is_empty()) {
            self.state.memory.loss = Some(Loss::ThroughPointer(format!("{name}()")));
        }
        Ok(())
    }

    /// libc may call the program's allocator, and writes into the blocks that it has from it.
    pub(crate) fn run_replacements(&mut self, row: &Row) {
        match self.program.replaced.inside_libc {
            Some(Replacement::Unrecorded) if row.effect_class != EffectClass::Quiet => self.run_anything(),
            Some(Replacement::Recorded) if row.sets_errno() => self.state.memory.note_unrecorded_writes(),
            _ => {}
        }
    }

    pub(crate) fn run_unrecorded(&mut self, site: &CallSite, call: &CallOut) {
        let name = self
            .callee_name(call)
            .map_or("a function that is called through a pointer".into(), |name| format!("{name}()"));
        self.run_unknown(&self.argument_values(site), &name);
    }

    /// Code without a model has run with these values in hand.
    pub(crate) fn run_unknown(&mut self, values: &[Value], name: &str) {
        self.state.escape_leaked_if_passed(values);
        values.iter().for_each(|&value| self.state.memory.escape_pointer(value));
        self.run_anything();
        self.state.memory.loss = Some(Loss::NoModel(name.into()));
    }

    pub(crate) fn run_anything(&mut self) {
        self.state.memory.races.has_run_unseen_code = true;
        self.expose_variables();
        if self.others.is_ordered {
            self.note_other_threads();
        }
        self.libc.note_unknown_code(&mut self.state);
        self.see_other_threads();
        self.state.memory.note_unrecorded_writes();
    }

    /// Whether code that replay does not see may have run, or may run at any time.
    pub(crate) fn may_have_unseen_code(&self) -> bool {
        self.others.has_exposed_variables || self.others.may_run_unseen || self.others.concurrent
    }

    pub(crate) fn may_fork(&self, site: &CallSite, call: &CallOut) -> bool {
        match self.callee_name(call) {
            Some("syscall") => {
                self.argument_values(site).first().and_then(|it| it.as_known()).is_none_or(library::system_call_forks)
            }
            Some(name) => library::forks(name),
            // A pointer that replay does not know may lead to `fork`.
            None => call.signature == "i:" && self.program.public_symbols.contains_key("fork"),
        }
    }

    pub(crate) fn note_fork(&mut self) {
        self.forked_frames = self.frames.len();
        self.suspended.values_mut().for_each(|stack| stack.forked_frames = stack.frames.len());
        self.state.memory.leak_addresses();
        // Replay would not see such code being told an address.
        if self.others.concurrent || self.others.may_run_unseen {
            self.state.memory.escape_leaked();
        }
    }

    /// Unrecorded code calls back. It may first have jumped out of earlier callbacks, which ends their variables.
    pub(crate) fn doubt_callbacks(&mut self) {
        let depth = self.frames.len();
        if self.doubted.last().is_some_and(|&(at, _)| at == depth) {
            return;
        }
        // glibc does not jump out of `main` or of a thread's routine.
        let has_unrecorded_host = self.image.has_unrecorded_code && self.frames[0].function.name != "main";
        let mut callbacks = self.frames.iter().skip(usize::from(!has_unrecorded_host)).filter(|it| it.called_back);
        let Some(outermost) = callbacks.next() else { return };
        for &object in &self.stack[outermost.stack_mark..] {
            if !self.state.memory.object(object).maybe_out_of_scope {
                self.state.memory.restrict(Value::pointer(object, 0), Restriction::OutOfScope(true));
                self.doubted.push((depth, object));
            }
        }
    }

    /// Control is back in the frame at that depth, so no jump has ended it or its callers.
    pub(crate) fn confirm_callbacks(&mut self, depth: usize) {
        while let Some((_, object)) = self.doubted.pop_if(|(at, _)| *at >= depth) {
            self.state.memory.restrict(Value::pointer(object, 0), Restriction::OutOfScope(false));
        }
    }

    /// The process has more threads, which may be those of one of the system's libraries.
    pub(crate) fn note_other_threads(&mut self) {
        (self.others.may_have_begun, self.others.may_run_unseen) = (true, true);
        (self.others.is_only_thread, self.state.memory.races.sees_all_writers) = (false, false);
    }

    /// At the start of a process or a `--record-fn` call, whose news would tell of other threads.
    pub(crate) fn expect_no_threads(&mut self) {
        self.others.is_only_thread = !self.others.concurrent && !self.others.may_run_unseen;
    }

    /// Replay has every thread that runs recorded code in this memory, and runs them in the order of their tickets.
    pub(crate) fn note_order(&mut self) {
        if !self.others.concurrent && !std::mem::replace(&mut self.others.is_ordered, true) {
            self.others.may_run_unseen |= self.others.has_exposed_variables;
            self.state.memory.races.sees_all_writers = !self.others.may_run_unseen;
        }
    }

    /// At an atomic operation or a barrier. Where threads take tickets, only those mark such points.
    pub(super) fn synchronise_unless_ordered(&mut self) {
        if !self.others.is_ordered {
            self.see_other_threads();
        }
    }

    /// A call has left the unit, and other threads may replay before it comes back.
    pub(crate) fn begin_call_beside_threads(&mut self, site: &CallSite, row: &Row) {
        self.library_call(site, Vec::new()).escape_retained_pointers(&mut self.state, row);
        let routine =
            row.thread_routine().and_then(|index| self.argument_values(site).get(usize::from(index)).copied());
        match routine.map(|routine| self.state.memory.global_at(routine)) {
            Some(Some(routine)) if matches!(self.program.global(routine).kind, GlobalKind::Function(Some(_))) => {
                self.awaited_routines.push(routine);
            }
            Some(_) => self.run_anything(),
            None => {}
        }
    }

    /// From here on, this thread sees what the others have written.
    pub(crate) fn see_other_threads(&mut self) {
        if self.others.is_ordered && !self.others.may_run_unseen || self.has_memory_to_itself() {
            return;
        }
        // With no frame, nothing has run that could have started one.
        self.others.may_have_begun |= !self.frames.is_empty();
        if self.others.concurrent
            && self.others.may_have_begun
            && !std::mem::replace(&mut self.others.has_shared_variables, true)
        {
            self.state.memory.escape_variables(|variable| !variable.thread_local);
        }
        self.libc.note_other_callers();
        let before = self.state.memory.forgettings;
        self.state.memory.forget_escaped();
        if self.state.memory.forgettings != before && !self.frames.is_empty() {
            self.state.memory.loss.get_or_insert(Loss::OtherThreads);
        }
    }

    /// Whether no other thread, outside code, stream or mapping has had a chance to write since the process began.
    fn has_memory_to_itself(&self) -> bool {
        let OtherThreads { is_only_thread, may_have_begun, has_exposed_variables, .. } = self.others;
        is_only_thread && !may_have_begun && !has_exposed_variables && !self.libc.may_change_memory_unasked()
    }

    fn expose_variables(&mut self) {
        if !std::mem::replace(&mut self.others.has_exposed_variables, true) {
            self.state.memory.escape_variables(|variable| variable.exported);
        }
    }
}
