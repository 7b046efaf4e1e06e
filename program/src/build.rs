//! What the archive keeps of each translation unit.

use retrocheck_traces::{DecodeError, LinkRecord, StoredModule, decode};
use serde::{Deserialize, Serialize};

use crate::llvm::LlvmError;
use crate::plan::Plan;
use crate::source::SourceModel;

/// How much a unit's code logs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Level {
    /// Decisions and shapes.
    #[default]
    Path,
    /// The same, and the values that came from outside.
    Inputs,
}

/// An index into a build's units.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct UnitId(pub u32);

/// One archived translation unit.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Unit {
    pub level: Level,
    pub source: SourceModel,
    pub plan: Plan,
    /// Unoptimised, with the markers of places and without debug metadata.
    #[serde(with = "serde_bytes")]
    pub bitcode: Vec<u8>,
}

/// The recorded code of one process.
#[derive(Clone, Debug, Default)]
pub struct Build {
    /// In the order of their functions' numbers.
    pub units: Vec<Unit>,
    pub modules: Vec<Linked>,
    /// What they share with the unrecorded libraries of the process, as words of `format::bindings`.
    pub bindings: Vec<u64>,
}

/// An executable or shared library.
#[derive(Clone, Debug)]
pub struct Linked {
    pub link: LinkRecord,
    /// Which of [`Build::units`] it holds.
    pub units: std::ops::Range<usize>,
}

#[derive(Debug, thiserror::Error)]
pub enum ProgramError {
    #[error("the build's archive cannot be read: {0}")]
    Undecodable(#[from] DecodeError),
    #[error("the build's archive cannot be read: {0}")]
    Bitcode(#[from] LlvmError),
    #[error("the build's archive has a plan for `{0}` that does not fit its code")]
    PlanMismatch(String),
}

impl Build {
    /// `modules` are in the order that a run gives.
    pub fn decode(modules: &[StoredModule]) -> Result<Self, ProgramError> {
        let mut build = Self::default();
        for module in modules {
            match module {
                StoredModule::Linked { link, units } => {
                    let first = build.units.len();
                    for payload in units {
                        build.units.push(decode(payload)?);
                    }
                    build.modules.push(Linked { link: link.clone(), units: first..build.units.len() });
                }
                StoredModule::Bindings(words) => build.bindings.extend(words),
            }
        }
        Ok(build)
    }
}
