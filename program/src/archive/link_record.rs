//! What was known when an executable or shared library was linked.

use std::ffi::OsString;

use serde::{Deserialize, Serialize};

use super::encoding::{DecodeError, decode};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct LinkRecord {
    pub shared: bool,
    /// Symbols that unrecorded objects or non-system libraries of the link name.
    pub exposed: Vec<String>,
    /// The path that `cc --store` built in.
    pub store: Option<Vec<u8>>,
    /// What git had checked out, with `-dirty` after it if tracked files had changed since.
    pub commit: Option<String>,
    /// `None` in version 1, which did not note them.
    pub overrides: Option<Overrides>,
}

/// The ways in which a link may have bound a symbol to something else than its name suggests.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Overrides {
    /// Symbols that unrecorded objects define. They win over libc's, and over weak and common ones.
    pub defined: Vec<String>,
    /// Symbols whose uses may lead elsewhere whatever defines them, as with `--wrap`.
    pub redirected: Vec<String>,
    /// libc is linked in, so its own calls go to those definitions too.
    pub is_static: bool,
    /// It is not position-independent, so its variables have the same addresses in every process.
    pub has_fixed_addresses: bool,
}

impl LinkRecord {
    pub fn decode(version: u64, bytes: &[u8]) -> Result<Self, DecodeError> {
        if version > 1 {
            return decode(bytes);
        }
        let (shared, exposed, store, commit): (_, _, Option<OsString>, _) = decode(bytes)?;
        Ok(Self { shared, exposed, store: store.map(OsString::into_encoded_bytes), commit, overrides: None })
    }
}
