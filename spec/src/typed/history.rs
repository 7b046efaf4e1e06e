//! Points in a run, the states at them, and ghost code.

use retrocheck_program::UnitId;
use retrocheck_program::source::{PlaceId, SourceFunctionId};

use super::{Expr, Scalar};

/// When something happens, in a unit that the context gives. Where the build has not marked what a point needs, the
/// assertions that depend on it are `unknown`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Point {
    /// As a state, this comes before the ghost code at the place. A C label is the place just after it.
    Place(PlaceId),
    /// Just before the statement that follows the place, after all that stands at the place itself.
    Before(PlaceId),
    /// That statement has ended normally. This comes before all that stands at the next place.
    After(PlaceId),
    /// The parameters are in scope. As a state, this is `Pre`.
    Entry(SourceFunctionId),
    /// The parameters and `\result` are in scope.
    Return(SourceFunctionId),
    /// The return of any function of any unit. No local is in scope.
    AnyReturn,
    /// In the loop that follows the place.
    Loop(PlaceId, Phase),
}

/// The *head* of a `while` or `for` is just before its test, and that of a `do` is the start of its body.
///
/// A variant `v` is two sites: `At(Head, v) >= 0` at `Iteration`, and `v < At(Head, v)` at `Repeat`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Phase {
    /// The first arrival at the head. As a state, this is `LoopEntry`.
    Entry,
    /// Each later arrival, while `Head` is still the arrival before.
    Repeat,
    /// Each arrival. As a state, this is `LoopCurrent`.
    Head,
    /// The start of the body, after `Head`.
    Iteration,
}

/// Names the memory state that an expression reads, as an ACSL label does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum StateLabel {
    /// The state at the visit.
    Here,
    /// The one that the nearest [`super::Kind::At`] around this node names, or else `Here`.
    Ambient,
    /// The state at the latest visit of a point of the site's function, in the same call.
    Point(Point),
    /// In a definition: the one at this position among those that it was applied to.
    Parameter(u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Function {
    pub unit: UnitId,
    pub id: SourceFunctionId,
}

/// An index into [`crate::Bound::conditions`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ConditionId(pub u32);

/// An index into [`crate::Bound::ghosts`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct GhostId(pub u32);

/// Each expression is a tree of its own. One that fails has an unknown value.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum GhostStatement {
    /// `value` has the scalar's sort, and is wrapped or rounded to it. `address` points into a ghost variable.
    Assign {
        address: Expr,
        scalar: Scalar,
        value: Expr,
    },
    /// Begins a ghost variable's life anew: as zeros, or else with an unknown value.
    Declare {
        ghost: GhostId,
        zeroed: bool,
    },
    If {
        condition: Expr,
        then: Vec<GhostStatement>,
        otherwise: Vec<GhostStatement>,
    },
    While {
        condition: Expr,
        body: Vec<GhostStatement>,
    },
}
