//! The call stacks of coroutines that are not running.

use retrocheck_program::ir::Restriction;

use super::{Frame, Thread};
use crate::value::{ObjectId, Value};

/// Unlike a parked thread it has no constants of its own, so that a program can have many.
#[derive(Default)]
pub(super) struct SuspendedStack<'a> {
    /// Those of its frames.
    pub registers: Vec<Value>,
    pub frames: Vec<Frame<'a>>,
    objects: Vec<ObjectId>,
    pub forked_frames: usize,
    doubted: Vec<(usize, ObjectId)>,
}

impl Thread<'_> {
    /// Sets the running stack aside under its number, and goes on with another. One that was never set aside is empty.
    pub(crate) fn switch_stack(&mut self, running: usize, next: usize) {
        let mut other = self.suspended.remove(&next).unwrap_or_default();
        let constants = self.image.constants.len();
        let end = self.frames.last().map_or(constants, |top| top.base + top.function.register_count as usize);
        self.registers.truncate(end);
        other.registers = self.registers.splice(constants.., std::mem::take(&mut other.registers)).collect();
        std::mem::swap(&mut self.frames, &mut other.frames);
        std::mem::swap(&mut self.stack, &mut other.objects);
        std::mem::swap(&mut self.forked_frames, &mut other.forked_frames);
        std::mem::swap(&mut self.doubted, &mut other.doubted);
        self.suspended.extend((!other.frames.is_empty()).then_some((running, other)));
    }

    /// The memory of a suspended stack has been freed or reused, so its variables are perhaps dead. If it goes on after
    /// all, the program has put them back.
    pub(crate) fn doubt_suspended(&mut self, number: usize) {
        let Some(stack) = self.suspended.get_mut(&number) else { return };
        for &object in &stack.objects {
            if !self.state.memory.object(object).maybe_out_of_scope {
                self.state.memory.restrict(Value::pointer(object, 0), Restriction::OutOfScope(true));
                stack.doubted.push((usize::MAX, object));
            }
        }
    }
}
