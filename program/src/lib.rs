//! A build as retrocheck's own IR, with C types, scopes, places and the library table. It makes no use of LLVM.
//!
//! The IR has two forms. A [`Unit`] is what the [`archive`] keeps of one translation unit, with its [`source`] model.
//! [`link()`] joins the units of a [`Build`] into the [`ir::Program`] that replay runs.
//!
//! - [`archive`] and [`source`] are durable: a change to their types needs a new format version.
//! - [`ir`] and [`library`] are never stored, and may change freely. A unit names library functions as text, so an old
//!   build is replayed with today's rows.
//! - Where the linker or the loader may have bound a name in several ways, the linked program allows for all of them.

pub mod archive;
mod build;
pub mod ir;
pub mod library;
mod link;
pub mod source;

pub use archive::{Level, Unit};
pub use build::{Build, LibrarySymbols, Linked, ProgramError, UnitId};
pub use link::{PartMarks, Watch, link};
