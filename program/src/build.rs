//! What the archive keeps of each translation unit.

use serde::{Deserialize, Serialize};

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
}

/// The units of a run's modules.
#[derive(Clone, Debug, Default)]
pub struct Build {
    pub units: Vec<Unit>,
}
