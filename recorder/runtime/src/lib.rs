//! The code that is linked into recorded programs.
//!
//! Each executable and shared library (a *module*) has its own hidden copy, and all copies in a process share one
//! [`process`] state. The first to run starts a [`keeper`]: a process that has the rights which the program had then,
//! and writes the store for it and for all that it forks (its *family*). Each [`thread`] has a few [`stream`]s, which
//! fill buffers in the [`arena`], memory that the family shares with its keeper.
//!
//! | word | meaning |
//! | --- | --- |
//! | cursor | where a thread writes the next byte of its stream |
//! | commit | a cursor that is published in its buffer; the bytes before it are stored even if the process is killed |
//! | notice | a message from a process to the keeper, such as a new stream, module or label |
//! | lifeline | a thread's robust futex in the arena, by which the keeper learns that the thread has died |
//! | tether | a file that each process of the family has mapped, so that the keeper can tell when none is left |
//! | anchor | an empty open log, by which readers can tell that a keeper with no other open log was killed |
//!
//! - After its start, the program's side holds no descriptor and maps no file of the store. It makes no system call
//!   unless [`waiting::may_call_kernel`] has ruled out a filter on those. It never changes `errno`.
//! - Any fault ends in code that writes to scratch memory, and a store that says so.
//! - The process may be killed between any two instructions, so the arena must make sense at each.
//! - A signal may arrive between any two instructions, and is never blocked. Code touches its cursor only while the
//!   callee is `CALLEE_RECORDED`, which sends a handler to another stream.
//! - A member of the family may have fewer rights than another, or than the keeper. So no number in the arena is used as
//!   an address or index unchecked.

#![no_std]

extern crate alloc;

#[path = "../../../traces/src/format.rs"]
pub mod format;
#[path = "../../../traces/src/nibbles.rs"]
pub mod nibbles;
#[path = "../../../traces/src/protocol.rs"]
pub mod protocol;
#[path = "../../../util/src/size.rs"]
mod size;

mod archive;
mod arena;
mod bindings;
mod call_labels;
mod calls;
mod ending;
mod entry;
mod extents;
mod filters;
mod fork;
mod handover;
mod joining;
mod jumps;
mod keeper;
mod labels;
mod loading;
mod module;
mod news;
mod observation;
mod order;
mod privacy;
mod process;
mod readable;
mod settings;
mod stream;
mod system;
mod thread;
mod waiting;
mod word;
