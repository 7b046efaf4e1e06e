//! The type-checked tree: what a monitor evaluates at a visit.
//!
//! It is self-contained. Sizes, offsets and signedness are resolved, macros are expanded, and every conversion is a
//! node, so each operand has exactly the [`Sort`] that its parent's documentation names. Structs and arrays never
//! appear as values: they are addresses.
//!
//! Evaluating a node can *fail* (a bad read, a division by zero), which fails the visit. A node fails if an operand
//! that it evaluates does; the nodes that guard an operand say so.
//!
//! A tree is at most [`MAX_DEPTH`] nodes deep, so it may be walked by recursion.

mod history;
mod memory;
mod operators;

pub use num_bigint::BigInt;
pub use num_rational::BigRational;
pub use retrocheck_program::source::{FloatFormat, LocalId};

pub use self::history::{ConditionId, Function, GhostId, GhostStatement, Phase, Point, StateLabel};
pub use self::memory::{Extent, Passed, PointerFact, Region, Requirement};
pub use self::operators::{Connective, Conversion, Fold, Operator, Quantifier, Relation, Scalar};

/// The greatest depth of a tree: that of an expression as written, and of what binding puts around it.
pub const MAX_DEPTH: usize = crate::limits::MAX_OPERATIONS + 40;

/// The kind of value that an expression has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Sort {
    Bool,
    /// A mathematical integer.
    Integer,
    /// An exact rational, or an infinity or NaN that came from a floating-point value.
    Real,
    Pointer,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Expr {
    pub sort: Sort,
    pub kind: Kind,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Bool(bool),
    Integer(BigInt),
    Real(BigRational),
    /// The null pointer.
    Null,
    /// The address of a parameter or variable of the function that holds the site.
    Local(LocalId),
    /// The address of a variable or function, by its symbol as the site's unit sees it. `errno` is `__errno`.
    Global(String),
    /// The address of a ghost variable. A local one is that of the call that holds the site.
    Ghost(GhostId),
    /// The address of `\result`, at [`Point::Return`] only.
    Result,
    /// The address of a constant that holds these bytes: a string literal, with its final 0.
    Text(Vec<u8>),
    /// The value of a `\let` or quantified variable, or of a [`Definition`]'s parameter.
    Variable(VariableId),
    /// Reads memory, and fails where the address is null, dangling or out of bounds.
    Load {
        address: Box<Expr>,
        scalar: Scalar,
        /// As a report shows it: `p->age`, `a[i]`.
        text: String,
    },
    /// An element of a string literal, by an integer index. Fails outside `elements`, which includes the final 0.
    Element {
        elements: Vec<i64>,
        index: Box<Expr>,
    },

    /// Of a boolean.
    Not(Box<Expr>),
    /// Whether a boolean is true and does not fail. Never fails.
    Succeeds(Box<Expr>),
    /// Of two booleans.
    Logic(Connective, Box<Expr>, Box<Expr>),
    /// Of two operands of one sort, which is never [`Sort::Bool`]. A comparison with NaN is false, but for `!=`.
    Compare(Relation, Box<Expr>, Box<Expr>),
    /// `condition ? then : otherwise`, for any sort. Only the chosen side can fail.
    Choose {
        condition: Box<Expr>,
        then: Box<Expr>,
        otherwise: Box<Expr>,
    },

    /// Of an integer or a real.
    Negate(Box<Expr>),
    /// Of two integers or two reals. Reals have only `Add`, `Subtract`, `Multiply` and `Divide`.
    Arithmetic(Operator, Box<Expr>, Box<Expr>),
    /// `pointer` moved by `index * stride` bytes. `index` is an integer. Never fails by itself.
    Advance {
        pointer: Box<Expr>,
        index: Box<Expr>,
        stride: u64,
    },
    /// The integer `(left - right) / stride`, for two pointers. `stride` is not 0.
    Distance {
        left: Box<Expr>,
        right: Box<Expr>,
        stride: u64,
    },
    Convert(Conversion, Box<Expr>),

    /// `value` is evaluated first, and its failure is the node's whether or not `body` uses it.
    Let {
        variable: VariableId,
        value: Box<Expr>,
        body: Box<Expr>,
    },
    /// Over the integers `low <= variable <= high`, an empty range if `high < low`. The bounds are integers, and may
    /// use outer variables. `body` is a boolean that still holds the whole guard: outside the range it would be
    /// true for `\forall` and false for `\exists`. Several variables make nested nodes.
    Quantified {
        quantifier: Quantifier,
        variable: Variable,
        low: Box<Expr>,
        high: Box<Expr>,
        body: Box<Expr>,
    },
    /// Combines `body` over the integers `low <= variable <= high`. It has the node's sort, an integer or a real.
    /// `\numof` is a sum of [`Conversion::BoolToInteger`].
    Fold {
        fold: Fold,
        variable: Variable,
        low: Box<Expr>,
        high: Box<Expr>,
        body: Box<Expr>,
    },
    /// The least integer from 0 for which the boolean `found` is true. It is tried for each in rising order.
    Search {
        variable: VariableId,
        found: Box<Expr>,
    },
    /// Some integer above 0, of which nothing more is promised.
    AnyPositive,
    /// An unknown value of the node's sort.
    Unchecked(Unchecked),
    /// The boolean of one of C's `assert`s. It is unknown if a call in it changes memory, since that is undone, and
    /// once a [`Kind::DryRun`] in this run has.
    WithoutEffects(Box<Expr>),
    /// Evaluates the boolean of an `assert` that the build left out, only to see whether it would have changed memory.
    /// True, and never fails.
    DryRun(Box<Expr>),
    /// A predicate or logic function. The arguments are evaluated first. The body then reads memory in the state
    /// that this node does, and has `states` as its [`StateLabel::Parameter`]s.
    Apply {
        definition: DefinitionId,
        states: Vec<StateLabel>,
        arguments: Vec<Expr>,
    },
    /// Runs the C function that `function` points to, and undoes its writes. Each argument is already converted to its
    /// parameter's type. A memory error in it fails the visit. `text` is as a report shows it: `discount(age)`.
    Call {
        function: Box<Expr>,
        arguments: Vec<(Passed, Expr)>,
        result: Passed,
        text: String,
    },

    /// Whether all of the extent meets the requirement. True if it is empty. Never fails by itself.
    Meets(Requirement, Extent),
    /// Whether two extents share no byte.
    Separated(Extent, Extent),
    /// Of a pointer.
    Pointer(PointerFact, Box<Expr>),
    /// `assigns`: whether all memory outside `except` has the value that it had at the latest visit of `since` in this
    /// call. Memory that was made or freed meanwhile does not count, nor do the function's own variables if `since` is
    /// its entry. The regions are evaluated like any operand, so a function's are inside [`Kind::At`].
    Unchanged {
        since: Point,
        except: Vec<Region>,
    },

    /// `value`, with memory, locals and ghost variables as they were in that state. Bound variables keep their values.
    /// So a parameter in `ensures` is a load inside `At(Point::Entry)`. Unknown if this call has not been there.
    At {
        state: StateLabel,
        value: Box<Expr>,
    },
    /// Whether the latest visit of a named condition was true.
    Condition(ConditionId),
    /// Whether one of these functions is on the call stack.
    Inside(Vec<Function>),
}

/// Why a part of a tree has no value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Unchecked {
    PastAddress,
    Precondition,
    Shift,
    SideEffect,
    TruthOfNumber,
}

impl Unchecked {
    pub fn reason(self) -> &'static str {
        match self {
            Self::PastAddress => {
                "it points to an array or struct of another state, which has changed since; put the whole read inside \
                 `\\old` or `\\at`"
            }
            Self::Precondition => "it fails unless a `requires` is false, and that cannot be checked",
            Self::Shift => "C gives no value to a shift by the width of its type or more",
            Self::SideEffect => "this `assert`, or an earlier one that the build left out, has a side effect",
            Self::TruthOfNumber => {
                "a true condition is compared with a number other than 0 and 1, which Frama-C takes for true and C \
                 does not; write `<==>`, or cast the condition to `int`"
            }
        }
    }
}

/// An index into [`crate::Bound::definitions`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct DefinitionId(pub u32);

/// A predicate or logic function, checked in the unit of the sites that apply it. It may be recursive.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Definition {
    /// The parameters are its first variables, in order. It names no local.
    pub body: Expr,
}

/// Counted from 0 in each tree. No binder lies inside another that has the same one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct VariableId(pub u32);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Variable {
    pub id: VariableId,
    pub name: String,
}

impl Expr {
    /// Whether evaluating it fails in some state.
    pub fn can_fail(&self) -> bool {
        let absorbs_failure = matches!(self.kind, Kind::Succeeds(_) | Kind::DryRun(_));
        !absorbs_failure && (self.can_fail_by_itself() || self.operands().into_iter().any(Self::can_fail))
    }

    /// Whether this node can fail where its operands do not.
    pub(crate) fn can_fail_by_itself(&self) -> bool {
        match &self.kind {
            Kind::Load { address, .. } => {
                !matches!(address.kind, Kind::Local(_) | Kind::Global(_) | Kind::Ghost(_) | Kind::Result)
            }
            Kind::Element { .. } | Kind::Apply { .. } | Kind::Call { .. } => true,
            Kind::Pointer(PointerFact::BlockLength, _) => true,
            Kind::Arithmetic(
                Operator::Divide | Operator::Remainder | Operator::ShiftLeft | Operator::ShiftRight,
                _,
                right,
            ) => !matches!(&right.kind, Kind::Integer(value) if *value > BigInt::ZERO),
            _ => false,
        }
    }

    /// The direct operands, in the order written.
    pub fn operands(&self) -> Vec<&Expr> {
        match &self.kind {
            Kind::Bool(_) | Kind::Integer(_) | Kind::Real(_) | Kind::Null => vec![],
            Kind::Local(_) | Kind::Global(_) | Kind::Variable(_) => vec![],
            Kind::Ghost(_) | Kind::Result | Kind::Text(_) | Kind::Condition(_) | Kind::Inside(_) => vec![],
            Kind::AnyPositive | Kind::Unchecked(_) => vec![],
            Kind::Succeeds(only) | Kind::Search { found: only, .. } => vec![only],
            Kind::WithoutEffects(only) | Kind::DryRun(only) => vec![only],
            Kind::Pointer(_, only) | Kind::At { value: only, .. } => vec![only],
            Kind::Load { address: only, .. } | Kind::Element { index: only, .. } => vec![only],
            Kind::Not(only) | Kind::Negate(only) | Kind::Convert(_, only) => vec![only],
            Kind::Logic(_, left, right)
            | Kind::Compare(_, left, right)
            | Kind::Arithmetic(_, left, right)
            | Kind::Advance { pointer: left, index: right, .. }
            | Kind::Distance { left, right, .. }
            | Kind::Let { value: left, body: right, .. } => vec![left, right],
            Kind::Choose { condition, then, otherwise } => vec![condition, then, otherwise],
            Kind::Quantified { low, high, body, .. } | Kind::Fold { low, high, body, .. } => vec![low, high, body],
            Kind::Apply { arguments, .. } => arguments.iter().collect(),
            Kind::Call { function, arguments, .. } => {
                std::iter::once(&**function).chain(arguments.iter().map(|(_, argument)| argument)).collect()
            }
            Kind::Meets(_, extent) => vec![&extent.start, &extent.bytes],
            Kind::Separated(a, b) => vec![&a.start, &a.bytes, &b.start, &b.bytes],
            Kind::Unchanged { except, .. } => except.iter().flat_map(Region::operands).collect(),
        }
    }
}
