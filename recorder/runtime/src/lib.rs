//! The code that is linked into recorded programs.
//!
//! Each executable and shared library (a *module*) has its own hidden copy. Its [`entry`] points pass everything to the
//! *host*: the executable's copy if there is one, or else their own. The host keeps one [`process`] state, and for each
//! [`thread`] a few [`stream`]s. A stream's buffer is a mapped file, which is compressed into the process's [`log`]
//! when it is full and when the stream closes.
//!
//! - It never harms the program. It makes raw system calls, allocates only with `mmap`, leaves `errno` alone and keeps
//!   no descriptor open. Any fault ends in a stream that writes to private memory, and a store that says so.
//! - A cursor stays valid as long as its thread lives. A buffer is replaced in place, never moved.
//! - The process may be killed between any two instructions, so the files must make sense at each.
//! - A signal may arrive between any two instructions of the fast paths. They touch the cursor only while the callee is
//!   `CALLEE_RECORDED`, which sends a handler to another stream. The slow paths block signals.

#![no_std]

#[path = "../../../traces/src/format.rs"]
pub mod format;
#[path = "../../../traces/src/protocol.rs"]
pub mod protocol;

mod calls;
mod compress;
mod effort;
mod entry;
mod fork;
mod jumps;
mod log;
mod matches;
mod module;
mod process;
mod settings;
mod store;
mod stream;
mod system;
mod thread;
mod word;
