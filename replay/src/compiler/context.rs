//! What compiled code shares with the replay that runs it.

use std::mem::MaybeUninit;
use std::ops::Range;

use retrocheck_program::ir::FunctionId;

use super::Callee;
use crate::memory::object::Object;
use crate::value::Value;

/// Calls are nested no deeper than this on the processor's stack. A further one is an exit.
pub(super) const MAX_NATIVE_CALLS: usize = 128;
/// How many scalars a function may return to compiled code.
pub(super) const MAX_RESULTS: usize = 2;
/// In place of a path id: the region's has not been read yet.
pub(crate) const NO_PATH: u64 = u64::MAX;

/// The pointers are good until the interpreter next runs, and are then set anew.
pub(crate) struct Context {
    pub objects: *mut Object,
    pub object_count: usize,
    /// The constants, then each frame's.
    pub registers: Range<*mut Value>,
    pub callees: *const Callee,
    /// The unread bytes of the trace's current block.
    pub trace: Range<*const u8>,
    /// What is left of the current acyclic region's path id, or [`NO_PATH`].
    pub path: u64,
    /// How many loads the thread has observed. While that is below `loads_without_record`, the next has no record.
    pub loads: u64,
    pub loads_without_record: u64,
    pub relies_on_rounding: bool,
    pub tracks_initialisation: bool,
    /// The observer's, for its shortcuts.
    pub flags: *const bool,
    pub results: [Value; MAX_RESULTS],
    /// How many of `calls` are under way, and how many of those have been given a frame by now.
    pub depth: usize,
    pub framed: usize,
    pub calls: [MaybeUninit<NativeCall>; MAX_NATIVE_CALLS],
    /// Has the interpreter run the op with that index, which must not move control.
    pub step: unsafe extern "C" fn(*mut Context, u32) -> Outcome,
    /// The same for a call of a library or a ticket, at which control may pass to other code.
    pub step_out: unsafe extern "C" fn(*mut Context, u32) -> Outcome,
    /// Loads so many bytes from a known address into the first of `results`. The second is 0 if that needs a step.
    pub load_by_address: unsafe extern "C" fn(*mut Context, u64, u32) -> Outcome,
    /// Queues the records of observed loads that come next in the trace, as far as they are at hand.
    pub pass_records: unsafe extern "C" fn(*mut Context) -> Outcome,
    /// Ends the frame of a native call that is about to return.
    pub pop_frame: unsafe extern "C" fn(*mut Context) -> Outcome,
}

/// A call from compiled code to compiled code. It gets a frame only if the interpreter comes to run before it returns.
#[derive(Clone, Copy)]
pub(crate) struct NativeCall {
    pub callee: FunctionId,
    /// The op at which the caller goes on.
    pub next: u32,
}

/// What compiled code, or a step, returns. Any but [`Self::DONE`] makes all native calls return the same.
#[derive(Clone, Copy, PartialEq)]
#[repr(transparent)]
pub(crate) struct Outcome(pub(super) u32);

impl Outcome {
    pub const DONE: Self = Self(u32::MAX);
    /// A step has left the replay in a state that compiled code cannot go on from.
    pub const INTERRUPTED: Self = Self(u32::MAX - 1);

    /// For an exit: the op of the innermost call that the interpreter is to run next.
    pub fn exit(self) -> Option<usize> {
        (self.0 < Self::INTERRUPTED.0).then_some(self.0 as usize)
    }
}
