//! The recorded code of one process: its units, and how they were linked and loaded.

use object::elf::gnu_hash;
use rustc_hash::FxHashSet;

use crate::archive::{DecodeError, LinkRecord, Unit};

/// An index into a build's units.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct UnitId(pub u32);

/// The recorded code of one process.
#[derive(Clone, Debug, Default)]
pub struct Build {
    /// In the order of their functions' numbers.
    pub units: Vec<Unit>,
    /// The executable, and then each recorded library in the order of loading.
    pub modules: Vec<Linked>,
    pub library_symbols: LibrarySymbols,
    /// Whether the process began with a descriptor that has `O_DIRECT`.
    pub inherits_direct_input: bool,
}

/// An executable or shared library.
#[derive(Clone, Debug)]
pub struct Linked {
    pub link: LinkRecord,
    /// Which of [`Build::units`] it holds.
    pub units: std::ops::Range<usize>,
}

/// The symbols that the recorded modules share with the process's unrecorded libraries, such as preloaded ones. Each
/// is known only by the `DT_GNU_HASH` of its name.
#[derive(Clone, Debug, Default)]
pub struct LibrarySymbols {
    /// A library has a definition that the loader may have chosen.
    pub defined: FxHashSet<u32>,
    /// A library refers to a recorded variable of this name.
    pub named: FxHashSet<u32>,
    /// The executable's dynamic symbol table has a variable of this name.
    pub exported: FxHashSet<u32>,
    /// It has too many to list.
    pub exports_many: bool,
    /// There were too many to list, so any name may be in any of these sets.
    pub overflowed: bool,
    /// A library refers to a function by which it can add conversions to `printf`.
    pub adds_conversions: bool,
}

#[derive(Debug, thiserror::Error)]
pub enum ProgramError {
    #[error("the build's archive cannot be read: {0}")]
    Undecodable(#[from] DecodeError),
    #[error("the build's archive cannot be read: the code of {0} refers to something that it lacks")]
    Malformed(String),
}

impl Build {
    /// Adds the module that was loaded next.
    pub fn add_module(&mut self, link: LinkRecord, units: Vec<Unit>) {
        let first = self.units.len();
        self.units.extend(units);
        self.modules.push(Linked { link, units: first..self.units.len() });
    }
}

impl LibrarySymbols {
    pub(crate) fn may_define(&self, name: &str) -> bool {
        self.overflowed || self.defined.contains(&gnu_hash(name.as_bytes()))
    }

    pub(crate) fn may_export(&self, name: &str) -> bool {
        self.overflowed || self.exports_many || self.exported.contains(&gnu_hash(name.as_bytes()))
    }

    pub(crate) fn may_name(&self, name: &str) -> bool {
        self.may_define(name) || self.named.contains(&gnu_hash(name.as_bytes()))
    }
}
