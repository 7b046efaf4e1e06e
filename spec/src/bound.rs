//! The annotations as they apply to one build: all that a monitor is given.

use retrocheck_program::UnitId;
use retrocheck_program::source::PlaceId;

use crate::Diagnostics;
use crate::typed::{Definition, Expr, Function, GhostStatement, Point};

/// The result of binding to one build. If a condition, ghost statement, label or block is unresolved, so is each
/// assertion that depends on it, and that assertion has no sites.
#[derive(Clone, Debug, Default)]
pub struct Bound {
    /// One for each assertion, in order.
    pub bindings: Vec<Binding>,
    pub definitions: Vec<Definition>,
    pub conditions: Vec<Condition>,
    pub ghosts: Vec<Ghost>,
    pub ghost_code: Vec<GhostCode>,
    pub warnings: Diagnostics,
}

/// Where one assertion is checked. With no sites, no formula and nothing unresolved, it is unreached.
#[derive(Clone, Debug, Default)]
pub struct Binding {
    pub sites: Vec<Site>,
    /// `with`: the verdict is the formula's, over the whole run, and `sites` is not used.
    pub formula: Option<Formula>,
    /// Why the verdict is unknown, unless a site is violated. If this is set, the formula is not evaluated.
    pub unresolved: Option<String>,
}

impl Binding {
    /// Its own sites, and those that its formula refers to.
    pub fn all_sites(&self) -> Vec<&Site> {
        let (mut all, mut pending) = (Vec::from_iter(&self.sites), Vec::from_iter(&self.formula));
        while let Some(formula) = pending.pop() {
            match formula {
                Formula::Visits { sites, .. } => all.extend(sites),
                Formula::Not(inner) | Formula::Every(_, inner) | Formula::Some(_, inner) => pending.push(inner),
                Formula::All(parts) | Formula::Any(parts) => pending.extend(parts),
            }
        }
        all
    }
}

/// A condition to evaluate each time that a run passes a program point.
#[derive(Clone, Debug)]
pub struct Site {
    /// The unit that its point and symbols belong to.
    pub unit: UnitId,
    pub point: Point,
    /// Sites and ghost code at one point are evaluated in rising order of this.
    pub order: u32,
    /// A boolean from `assumes` or `assuming`. A visit is required only where it is true, and fails where it fails.
    pub guard: Option<Expr>,
    /// A boolean.
    pub condition: Expr,
    /// The condition's subexpressions, in preorder. Like `shown`, they never affect the verdict.
    pub parts: Vec<Probe>,
    /// One for each of [`crate::ReadOptions::shown`]. `Err` says why it means nothing here.
    pub shown: Vec<Result<Probe, String>>,
}

/// An expression whose value is reported.
#[derive(Clone, Debug, Hash)]
pub struct Probe {
    pub text: String,
    /// Its depth in the tree of [`Site::parts`].
    pub depth: u32,
    pub value: Expr,
    /// Whether the value points to a string.
    pub is_text: bool,
}

impl Site {
    /// All that may be evaluated at a visit.
    pub fn trees(&self) -> impl Iterator<Item = &Expr> {
        let probes = self.parts.iter().chain(self.shown.iter().flatten());
        self.guard.iter().chain([&self.condition]).chain(probes.map(|probe| &probe.value))
    }
}

/// A named condition. It is true if the latest visit of any of its sites did not fail.
#[derive(Clone, Debug, Default)]
pub struct Condition {
    pub sites: Vec<Site>,
}

/// A ghost variable is memory that only annotations can reach.
#[derive(Clone, Debug)]
pub struct Ghost {
    pub bytes: u64,
    /// For a local ghost variable, its function: each call has its own. A global one starts the process as zeros.
    pub owner: Option<Function>,
}

#[derive(Clone, Debug)]
pub struct GhostCode {
    pub unit: UnitId,
    /// `None` for an initialiser, which runs as the process starts and reads nothing of the program's memory.
    pub point: Option<Point>,
    /// As [`Site::order`].
    pub order: u32,
    pub statements: Vec<GhostStatement>,
}

/// True or false of one execution of a block, or of the whole run.
#[derive(Clone, Debug)]
pub enum Formula {
    /// An assertion's name: whether no visit of its sites fails, or `if_unvisited` if none is required. The sites are
    /// copies, so that assertion need not be among the bindings.
    Visits {
        sites: Vec<Site>,
        if_unvisited: bool,
    },
    Not(Box<Formula>),
    /// True if there is none.
    All(Vec<Formula>),
    /// False if there is none.
    Any(Vec<Formula>),
    /// `[b] F`, where `b` has one entry for each time that the build compiled it.
    Every(Vec<Block>, Box<Formula>),
    /// `<b> F`.
    Some(Vec<Block>, Box<Formula>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Block {
    Function(Function),
    /// The statement that follows the place. For a loop, an execution is one iteration of its body.
    Statement(UnitId, PlaceId),
}
