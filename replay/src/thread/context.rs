//! Setting a call stack aside, so that another can run over the same memory.

use retrocheck_program::ir::Function;

use super::{Frame, Thread};
use crate::float::FloatMode;
use crate::value::{ObjectId, Value};

/// The fields of a [`Thread`] that belong to one call stack.
pub(crate) struct Context<'a> {
    pub(super) registers: Vec<Value>,
    frames: Vec<Frame<'a>>,
    stack: Vec<ObjectId>,
    forked_frames: usize,
    doubted: Vec<(usize, ObjectId)>,
    float_mode: FloatMode,
}

impl<'a> Thread<'a> {
    /// One that has run nothing yet.
    pub(crate) fn new_context(&self) -> Context<'a> {
        let (frames, stack, forked_frames, doubted) = Default::default();
        let (registers, float_mode) = (self.image.constants.clone(), self.first_float_mode);
        Context { registers, frames, stack, forked_frames, doubted, float_mode }
    }

    pub(crate) fn swap_context(&mut self, other: &mut Context<'a>) {
        std::mem::swap(&mut self.registers, &mut other.registers);
        std::mem::swap(&mut self.frames, &mut other.frames);
        std::mem::swap(&mut self.stack, &mut other.stack);
        std::mem::swap(&mut self.forked_frames, &mut other.forked_frames);
        std::mem::swap(&mut self.doubted, &mut other.doubted);
        std::mem::swap(&mut self.state.float_mode, &mut other.float_mode);
    }

    /// Goes on as another of the threads that replay together. The one that was running is kept unless it `has_ended`.
    pub(crate) fn switch_thread(&mut self, running: usize, next: usize, has_ended: bool) {
        let mut context = self.parked.remove(&next).unwrap_or_else(|| self.new_context());
        self.swap_context(&mut context);
        self.parked.extend((!has_ended).then_some((running, context)));
        self.state.memory.switch_thread(running, next);
        self.libc.switch_thread(&mut self.state);
    }

    pub(crate) fn end_thread(&mut self) {
        self.state.memory.end_thread(&self.stack);
    }

    /// A thread other than the main one is about to enter its first function.
    pub(crate) fn begin_thread(&mut self, function: &Function) {
        // Any other has run unrecorded code before, or is running the destructors of its keys.
        let awaited = self.awaited_routines.iter().position(|&routine| routine == function.address);
        self.state.memory.make_thread_locals(awaited.map(|index| self.awaited_routines.swap_remove(index)).is_some());
        for constant in &mut self.registers[..self.image.constants.len()] {
            *constant = self.state.memory.for_this_thread(*constant);
        }
    }
}
