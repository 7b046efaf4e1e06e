//! The branches that a run takes between locations, and the ids under which coverage records them.

use retrocheck_monitor::inspect::function_of;
use retrocheck_spec::Bound;
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use super::{Location, LocationKind, MappedFunction, SourceLine, SourceMap};

/// Which way a run went at a line.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Direction {
    /// The function was called.
    Called,
    True,
    False,
    /// A `switch` led to the line.
    Chosen,
}

/// One direction of a branch, or a call of a function, in terms that do not depend on the build.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct TakenBranch {
    pub line: SourceLine,
    #[serde(rename = "turn")]
    pub direction: Direction,
    /// How many earlier statements of its function are on lines with the same text. This tells such branches apart
    /// without line numbers, which change between builds.
    pub repeat: u32,
    /// Whether an assertion is bound in its function.
    pub is_annotated: bool,
}

const DIRECTIONS: [Direction; 4] = [Direction::Called, Direction::True, Direction::False, Direction::Chosen];

impl SourceMap<'_> {
    /// The branch that a call took by going from one location straight to another. `None` if there is no branch. A
    /// `switch` is reported at the case that it chose.
    #[inline]
    pub(crate) fn direction(&self, from: usize, to: usize) -> Option<(usize, Direction)> {
        match self.locations[from].kind {
            LocationKind::If(arm) | LocationKind::Test(arm) => {
                Some((from, if to == arm { Direction::True } else { Direction::False }))
            }
            LocationKind::Switch => Some((to, Direction::Chosen)),
            _ => None,
        }
    }

    /// Packs a location and a direction into one small number, which is valid for this build only.
    pub(crate) fn branch_id(location: usize, direction: Direction) -> usize {
        location * DIRECTIONS.len() + direction as usize
    }

    /// Gives a function that turns a branch id back into its branch.
    pub fn branch_decoder(&self, bound: &Bound) -> impl Fn(u32) -> TakenBranch {
        let sites = bound.bindings.iter().flat_map(|binding| binding.all_sites());
        let source_of = |unit| self.functions.iter().find(|function| function.unit == unit).map(|it| it.source);
        let annotated: FxHashSet<_> =
            sites.filter_map(|site| Some((site.unit, function_of(source_of(site.unit)?, site.point)?))).collect();
        move |branch_id| {
            let (location, direction) =
                (branch_id as usize / DIRECTIONS.len(), DIRECTIONS[branch_id as usize % DIRECTIONS.len()]);
            let index = self.locations[location].function;
            let MappedFunction { unit, id, file, lines, .. } = self.functions[index];
            let line =
                if direction == Direction::Called { self.line_in(index, file, lines[0]) } else { self.line(location) };
            let text = |location: &Location| self.files[location.file].line(location.line).trim_ascii();
            let earlier = self.locations[..location].iter().rev().take_while(|other| other.function == index);
            let is_alike =
                |other: &&Location| other.kind != LocationKind::End && text(other) == text(&self.locations[location]);
            let repeat = if direction == Direction::Called { 0 } else { earlier.filter(is_alike).count() as u32 };
            TakenBranch { line, direction, repeat, is_annotated: annotated.contains(&(unit, id)) }
        }
    }
}
