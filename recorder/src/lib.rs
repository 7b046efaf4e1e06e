//! The compiler driver that builds programs with the recorder, and its runtime.
//!
//! A C source is indexed for its names and places, compiled from copies with a marker at each place, archived and
//! instrumented, and only then optimised. A link adds the runtime. These hold throughout:
//!
//! - The code that is archived is the code that runs, and it means what the real source means.
//! - A place is in the model only if its marker is in the copies that were compiled.
//! - The user's warnings, errors and dependency files come from clang reading the real source, once.

mod clang;
mod driver;
mod error;
mod instrument;
pub mod runtime;
mod scratch;
mod source_index;
pub mod strip;

pub use driver::{Language, cc, index_source_as_built};
pub use error::RecorderError;
pub use runtime::HEADER;
pub use source_index::index_source;

/// Where clang sees [`HEADER`], though no such folder exists.
const HEADER_FOLDER: &str = "/retrocheck/include";
