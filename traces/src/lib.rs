//! The trace and archive formats, and the store.

pub mod protocol;
