//! One thread of the program: its call stack, over a state and libc.
//!
//! Replay and `explore` both run on a thread, and each adds its own way of taking decisions.

mod calls;
mod context;
mod external;
mod state_view;
mod storage;
mod suspended;

use retrocheck_program::ir::{CallSite, Function, GlobalId, Op, Program};
use rustc_hash::FxHashMap;

use self::external::OtherThreads;
use crate::float::FloatMode;
use crate::image::Image;
use crate::interpreter::VariableArguments;
use crate::libc::LibcState;
use crate::memory::Past;
use crate::state::State;
use crate::value::{ObjectId, Value};

pub(crate) use self::state_view::Nobody;
pub use self::state_view::{Activation, Observer, Reading, StateView};

/// A call of a recorded function that has not returned.
pub struct Frame<'a> {
    pub function: &'a Function,
    /// Where its registers start in [`Thread::registers`].
    pub base: usize,
    /// The index of the op after the one that it is at.
    pub next: usize,
    /// How many objects the stack had before it.
    stack_mark: usize,
    /// Whether unrecorded code called it, and so gets its result.
    pub(crate) called_back: bool,
    variable_arguments: Option<VariableArguments>,
}

impl<'a> Frame<'a> {
    /// The call that it is waiting for. It must not be the running frame, unless that is in a call of external code.
    pub fn pending_call(&self) -> &'a CallSite {
        match self.function.code[self.next - 1] {
            Op::Call { site } => &self.function.calls[site as usize],
            _ => unreachable!("only a call leaves a frame waiting"),
        }
    }
}

pub struct Thread<'a> {
    pub(crate) image: &'a Image,
    pub program: &'a Program,
    pub state: State<'a>,
    pub libc: LibcState,
    others: OtherThreads,
    /// The constants, then each frame's registers.
    pub registers: Vec<Value>,
    /// Outermost first.
    pub frames: Vec<Frame<'a>>,
    /// The objects of all frames, oldest first.
    stack: Vec<ObjectId>,
    /// How many of the frames were there at a fork. Their variables have the same places in the other process.
    forked_frames: usize,
    /// The objects that a jump in unrecorded code may have ended, each with the depth of the call of that code.
    doubted: Vec<(usize, ObjectId)>,
    /// What replay knows of the mode before a stream has said anything.
    first_float_mode: FloatMode,
    /// The other threads that replay together with this one, by their numbers.
    parked: FxHashMap<usize, context::Context<'a>>,
    /// The coroutines that are not running, by their numbers.
    suspended: FxHashMap<usize, suspended::SuspendedStack<'a>>,
    /// The routine of each thread that has been asked for and has not begun.
    awaited_routines: Vec<GlobalId>,
}

impl<'a> Thread<'a> {
    /// `is_concurrent` says that other threads run recorded code at some time in the run.
    pub fn new(image: &'a Image, mut state: State<'a>, past: Past, is_concurrent: bool) -> Self {
        Self {
            image,
            program: &image.program,
            first_float_mode: state.float_mode,
            libc: LibcState::new(image.profile, past, &mut state),
            state,
            others: OtherThreads::new(image, is_concurrent, past),
            registers: image.constants.clone(),
            frames: Vec::new(),
            stack: Vec::new(),
            forked_frames: 0,
            doubted: Vec::new(),
            parked: FxHashMap::default(),
            suspended: FxHashMap::default(),
            awaited_routines: Vec::new(),
        }
    }

    /// The running call.
    #[inline]
    pub fn frame(&self) -> &Frame<'a> {
        self.frames.last().expect("an op runs in a frame")
    }

    #[inline]
    fn frame_mut(&mut self) -> &mut Frame<'a> {
        self.frames.last_mut().expect("an op runs in a frame")
    }

    /// The file and line that the thread is at.
    pub fn position(&self) -> String {
        match self.frames.last() {
            Some(frame) => self.program.position(frame.function, frame.next.saturating_sub(1)),
            None => "its last recorded function".into(),
        }
    }
}
