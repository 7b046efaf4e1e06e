//! The symbolic machine: values, memory, libc, and the replay of one run. It knows nothing of annotations.
//!
//! Replay is symbolic execution along the one path that a trace spells out, so it never forks. At each op, the values
//! that it holds and the conditions that it has assumed describe a set of executions, and **the real one is always in
//! that set**. So whatever replay cannot work out becomes an unknown, and it may forget (havoc) a value or a condition
//! at any time. It never picks a value, and never assumes that two pointers differ unless it saw both objects made.
//!
//! An [`Observer`] watches from the side. It may read the state and make terms, but adds nothing to the path.
//!
//! Each module uses only those before it: `value`, `float`, [`memory`], [`state`], [`interpreter`], [`libc`], `thread`,
//! `compiler`, `replayer`.

mod compiler;
pub mod float;
mod image;
pub mod interpreter;
pub mod libc;
pub mod memory;
mod reader;
mod replayer;
pub mod shortcut;
pub mod state;
mod stop;
mod thread;
mod value;
mod verify;
mod worker;

pub use image::Image;
pub use reader::{Observation, Reader};
pub use replayer::{ReplayReport, replay};
pub use state::State;
pub use stop::{Interruption, Loss, MemoryError, Stop};
pub use thread::{Activation, Frame, Observer, Reading, StateView, Thread};
pub use value::{ObjectId, Value, mask, sign_extend};
pub use verify::{Verification, Verifier};
pub use worker::Worker;
