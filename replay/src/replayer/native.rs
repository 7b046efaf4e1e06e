//! Running compiled code: handing the replay's state to it, and taking that back for a step or at an exit.

use std::any::Any;
use std::mem::MaybeUninit;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::ptr::{null, null_mut};

use super::Replayer;
use crate::compiler::{Context, Entry, NO_PATH, Outcome, Profile};
use crate::interpreter::{self, Storage};
use crate::stop::Stop;
use crate::value::Value;

/// One run of compiled code, which knows only of the first field.
#[repr(C)]
struct Session<'a, 'o> {
    context: Context,
    replayer: *mut Replayer<'a, 'o>,
    /// Why a step has interrupted it. Neither can pass through compiled code by itself.
    stop: Option<Stop>,
    panic: Option<Box<dyn Any + Send>>,
}

impl<'a, 'o> Replayer<'a, 'o> {
    /// Compiled code asks for no contended bytes, and notes nothing for a journal or a gap. Once the run is out of terms,
    /// it would leave each unknown to a step, where the fast path needs none.
    #[inline(always)]
    pub(super) fn may_run_compiled(&self) -> bool {
        let state = &self.thread.state;
        let takes_notes = state.memory.journal.is_some() || self.at.reader.has_gap();
        !(state.memory.may_be_contended() || takes_notes || state.is_out_of_terms())
    }

    /// Runs the top frame's compiled code, if that has an entry where the frame is.
    #[inline]
    pub(super) fn run_compiled(&mut self) -> Result<(), Stop> {
        let (image, frame) = (self.thread.image, self.thread.frame());
        let function = image.program.id_of(frame.function);
        let entry = self.compiler.entry(image, function, self.at.reader.is_observing(), frame.next);
        entry.map_or(Ok(()), |entry| self.run_from(entry))
    }

    fn run_from(&mut self, entry: Entry) -> Result<(), Stop> {
        let mut context = Context {
            objects: null_mut(),
            object_count: 0,
            registers: self.thread.registers.as_mut_ptr_range(),
            callees: self.compiler.callees().as_ptr(),
            trace: null()..null(),
            path: NO_PATH,
            loads: 0,
            loads_without_record: 0,
            relies_on_rounding: false,
            tracks_initialisation: self.thread.state.memory.origins.is_some(),
            flags: self.flags.as_ptr(),
            results: [Value::NULL; _],
            depth: 0,
            framed: 0,
            calls: [const { MaybeUninit::uninit() }; _],
            step,
            step_out,
            load_by_address,
            pass_records,
            pop_frame,
        };
        self.hand_to_compiled(&mut context);
        let frame = context.registers.start.wrapping_add(self.thread.frame().base);
        let mut session = Session { context, replayer: self, stop: None, panic: None };
        // SAFETY: the context has just been filled in, `push_frame` has made room for the frame's registers, and nothing
        // has been compiled since the entry was found.
        let outcome = unsafe { entry.run((&raw mut session).cast(), frame) };
        if let Some(panic) = session.panic {
            resume_unwind(panic);
        }
        session.stop.map_or(Ok(()), Err)?;
        if let Some(op) = outcome.exit() {
            self.take_from_compiled(&mut session.context)?;
            self.thread.go_to(op as u32);
        }
        self.profile().note_exit();
        Ok(())
    }

    #[inline(always)]
    fn profile(&mut self) -> &mut Profile {
        let (image, function) = (self.thread.image, self.thread.frame().function);
        self.compiler.profile(image, image.program.id_of(function), self.at.reader.is_observing())
    }

    #[inline(always)]
    fn hand_to_compiled(&mut self, context: &mut Context) {
        let (state, reader) = (&mut self.thread.state, &mut self.at.reader);
        (context.objects, context.object_count) = (state.memory.objects.as_mut_ptr(), state.memory.objects.len());
        (context.trace, context.path) = (reader.at_hand().as_ptr_range(), self.at.path.unwrap_or(NO_PATH));
        (context.loads, context.loads_without_record) = (*reader.loads(), reader.loads_without_record());
        context.relies_on_rounding = state.float_mode.relies_on_rounding();
    }

    /// Moves the reader on as far as compiled code has read, and gives each of its calls a frame.
    #[inline(always)]
    fn take_from_compiled(&mut self, context: &mut Context) -> Result<(), Stop> {
        self.at.reader.keep_at_hand(context.trace.end.addr() - context.trace.start.addr());
        (*self.at.reader.loads(), self.at.path) = (context.loads, Some(context.path).filter(|&id| id != NO_PATH));
        while context.framed < context.depth {
            // SAFETY: compiled code fills in each call before it counts it.
            let call = unsafe { context.calls[context.framed].assume_init() };
            self.thread.go_to(call.next);
            self.thread.push_frame(self.thread.program.function(call.callee), false)?;
            context.framed += 1;
        }
        Ok(())
    }

    /// Returns false if compiled code cannot go on after it.
    #[inline(always)]
    fn step_for_compiled(&mut self, context: &mut Context, op: u32) -> Result<bool, Stop> {
        self.take_from_compiled(context)?;
        self.thread.go_to(op + 1);
        let function = self.thread.frame().function;
        interpreter::step(self, function, function.code[op as usize])?;
        if self.thread.state.memory.loss.is_some() {
            self.note_loss();
        }
        self.hand_to_compiled(context);
        // Each thread and coroutine has registers of its own.
        Ok(self.may_run_compiled() && self.thread.registers.as_mut_ptr_range() == context.registers)
    }

    /// The same for an op after which events may follow.
    fn step_out_for_compiled(&mut self, context: &mut Context, op: u32) -> Result<bool, Stop> {
        self.take_from_compiled(context)?;
        let place = |it: &Self| {
            let frame = it.thread.frames.last().map(|frame| (std::ptr::from_ref(frame.function), frame.next));
            (frame, it.thread.frames.len(), it.thread.registers.as_ptr_range(), it.at.reader.is_observing())
        };
        self.thread.go_to(op + 1);
        let expected = place(self);
        self.step_for_compiled(context, op)?;
        while self.at.is_external {
            self.next_event()?;
        }
        self.hand_to_compiled(context);
        Ok(self.may_run_compiled() && place(self) == expected)
    }
}

/// Does some work for compiled code, which goes on if that gives true.
///
/// # Safety
/// The context must be that of a [`Session`] whose compiled code has made the call.
#[inline(always)]
unsafe fn serve(
    context: *mut Context,
    work: impl FnOnce(&mut Replayer, &mut Context) -> Result<bool, Stop>,
) -> Outcome {
    // SAFETY: the context is the session's first field. `run_from` uses neither it nor the replayer during the run.
    let (session, replayer) = unsafe { (&mut *context.cast::<Session>(), &mut *(*context.cast::<Session>()).replayer) };
    match catch_unwind(AssertUnwindSafe(|| work(replayer, &mut session.context))) {
        Ok(Ok(true)) => return Outcome::DONE,
        Ok(Ok(false)) => {}
        Ok(Err(stop)) => session.stop = Some(stop),
        Err(panic) => session.panic = Some(panic),
    }
    Outcome::INTERRUPTED
}

unsafe extern "C" fn step(context: *mut Context, op: u32) -> Outcome {
    // SAFETY: only compiled code calls it, with the context that it was given.
    unsafe { serve(context, |replayer, context| replayer.step_for_compiled(context, op)) }
}

unsafe extern "C" fn step_out(context: *mut Context, op: u32) -> Outcome {
    // SAFETY: as for `step`.
    unsafe { serve(context, |replayer, context| replayer.step_out_for_compiled(context, op)) }
}

unsafe extern "C" fn load_by_address(context: *mut Context, address: u64, bytes: u32) -> Outcome {
    let load = |replayer: &mut Replayer, context: &mut Context| {
        let loaded = replayer.thread.state.memory.fast_load_by_address(Value::known(address), 0, bytes as u8);
        context.results = [loaded.unwrap_or(Value::NULL), Value::known(loaded.is_some().into())];
        Ok(true)
    };
    // SAFETY: as for `step`.
    unsafe { serve(context, load) }
}

unsafe extern "C" fn pass_records(context: *mut Context) -> Outcome {
    let pass = |replayer: &mut Replayer, context: &mut Context| {
        let reader = &mut replayer.at.reader;
        reader.keep_at_hand(context.trace.end.addr() - context.trace.start.addr());
        reader.pass_observations_at_hand()?;
        (context.trace, context.loads_without_record) =
            (reader.at_hand().as_ptr_range(), reader.loads_without_record());
        Ok(true)
    };
    // SAFETY: as for `step`.
    unsafe { serve(context, pass) }
}

unsafe extern "C" fn pop_frame(context: *mut Context) -> Outcome {
    let pop = |replayer: &mut Replayer, context: &mut Context| {
        replayer.thread.unwind_to(replayer.thread.frames.len() - 1);
        context.framed -= 1;
        context.objects = replayer.thread.state.memory.objects.as_mut_ptr();
        Ok(true)
    };
    // SAFETY: as for `step`.
    unsafe { serve(context, pop) }
}
