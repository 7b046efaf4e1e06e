//! Today's source files: their annotations, how their lines match those of a build, and how comments are added to them.

mod alignment;
mod annotations;
mod draft;
mod filter;

pub use self::alignment::{AlignedFile, AlignedLine, counterpart, version};
pub use self::annotations::Annotations;
pub use self::draft::SourceDraft;
pub use self::filter::AssertionFilter;
