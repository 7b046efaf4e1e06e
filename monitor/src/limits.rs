//! Where evaluation gives up. `docs/verdicts.md` states the same figures.

use retrocheck_solver::{MAX_WIDTH, Solver};
use retrocheck_spec::typed::Unchecked;

/// Operators, operands and quantifier steps at one visit. Big numbers count by their size.
pub(super) const MAX_STEPS_PER_VISIT: u64 = 50_000_000;
/// New solver terms at one visit.
pub(super) const MAX_TERMS_PER_VISIT: usize = 200_000;
/// New solver terms over all visits of one assertion in one run.
pub(super) const MAX_TERMS_PER_RUN: usize = 4_000_000;
/// The size of a known integer, numerator or denominator. Any `long double` fits several times over.
pub(super) const MAX_NUMBER_BITS: u64 = 65_536;
/// A quantifier is unrolled in full if at most this many of its values may or may not be in range.
pub(super) const MAX_FULL_UNROLL: u32 = 256;
/// The unrolling bound otherwise: how many values are tried past those that are certainly in range.
pub(super) const MAX_FIRST_UNROLL: u32 = 64;
/// The greatest unrolling bound of a second replay, used if the complete path condition ends the range by then.
pub(super) const MAX_SECOND_UNROLL: u32 = 8_192;
/// Loading a pointer at a symbolic index splits into cases if the index has at most this many values.
pub(super) const MAX_POINTER_SLOTS: i128 = 64;
/// The longest left shift by an amount that is not known.
pub(super) const MAX_UNKNOWN_SHIFT: u32 = 128;
/// How much stack nested predicates and calls may take. A thread that checks runs has twice this.
pub(super) const MAX_STACK_BYTES: usize = 256 << 20;
/// How deeply predicates, logic functions and called functions may nest.
pub(super) const MAX_NESTING: u32 = 100_000;
/// How often a predicate or logic function may recur where only unknown values can end that: in depth, and in all.
pub(super) const MAX_OPEN_NESTING: u32 = 128;
pub(super) const MAX_OPEN_APPLICATIONS: u32 = 2_048;
/// The branches on unknown values in one call of a function of the program.
pub(super) const MAX_FORKS: u32 = 1_024;
/// The objects that such a call may make.
pub(super) const MAX_CALL_OBJECTS: usize = 1 << 20;
/// How many choices deep a pointer may be.
pub(super) const MAX_POINTER_CHOICES: u32 = 2_048;
/// How many bytes are looked at one by one, where the range that a memory predicate or `assigns` names is not known.
pub(super) const MAX_UNCERTAIN_BYTES: u64 = 1_024;

/// Why an assertion could not be evaluated exactly.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Limit {
    #[error("a visit takes more than {MAX_STEPS_PER_VISIT} steps")]
    Steps,
    #[error("a visit builds more than {MAX_TERMS_PER_VISIT} terms over unknown values")]
    VisitTerms,
    #[error("the visits build more than {MAX_TERMS_PER_RUN} terms over unknown values")]
    RunTerms,
    #[error(
        "a quantifier's range is not known at the visit, and the path does not limit it to {MAX_SECOND_UNROLL} values"
    )]
    Range,
    #[error("a number takes more than {MAX_NUMBER_BITS} bits")]
    NumberSize,
    #[error("an integer that is not known at the visit may take more than {MAX_WIDTH} bits")]
    Width,
    #[error("a left shift is by an amount that is not known at the visit, and may be above {MAX_UNKNOWN_SHIFT}")]
    Shift,
    #[error("the assertion computes with a floating-point value that is not known at the visit")]
    FloatArithmetic,
    #[error("a cast to a floating-point type rounds a value that is not known at the visit")]
    Rounding,
    #[error("an infinity or a NaN is cast to an integer type")]
    NotFinite,
    #[error("a function is passed a zero or a NaN whose sign is not known")]
    LostSign,
    #[error("a pointer may be moved by more than the address space holds")]
    PointerOffset,
    #[error("the build has no storage for a variable, or no code for a function, that the assertion names")]
    Storage,
    #[error("it depends on a place that the build did not mark or record")]
    Unmarked,
    #[error("it refers to a label or state that this call had not passed, or that the build did not mark")]
    NoState,
    #[error(
        "predicates, logic functions or calls are nested more than {MAX_NESTING} deep, or take more than 256 MiB of stack"
    )]
    Nesting,
    #[error(
        "a recursion on values that are not known at the visit goes on for more than {MAX_OPEN_NESTING} levels or {MAX_OPEN_APPLICATIONS} steps"
    )]
    OpenRecursion,
    #[error("a function that it calls branches more than {MAX_FORKS} times on values that are not known at the visit")]
    Forks,
    #[error("a function that it calls makes more than {MAX_CALL_OBJECTS} objects")]
    CallObjects,
    #[error(
        "it calls a function that is not recorded, or that does something which replay cannot follow without a trace"
    )]
    Call,
    #[error("it reads memory that a function wrote before it returned a pointer, and that write has been undone")]
    Undone,
    #[error("a pointer depends on more than {MAX_POINTER_CHOICES} conditions that are not known at the visit")]
    PointerChoices,
    #[error("a range of memory is not known at the visit, and may have more than {MAX_UNCERTAIN_BYTES} bytes")]
    Bytes,
    #[error("it takes the least or greatest value of an empty range")]
    EmptyRange,
    #[error("ghost code writes where replay cannot tell which ghost variable it changes")]
    GhostWrite,
    #[error("a ghost loop goes round more than {MAX_FIRST_UNROLL} times on a condition that is not known at the visit")]
    GhostLoop,
    #[error("a string may end at more than {MAX_FORKS} characters that are not known at the visit")]
    Search,
    #[error("{}", .0.reason())]
    Unchecked(Unchecked),
}

/// What is left of one visit's budgets.
pub(super) struct VisitBudget {
    steps_left: u64,
    /// The solver's term count at which the budget runs out.
    last_term: usize,
    nesting: u32,
    /// About where the stack was when the visit began.
    stack_top: usize,
}

#[inline(always)]
fn stack_position() -> usize {
    let marker = 0u8;
    std::ptr::from_ref(std::hint::black_box(&marker)).addr()
}

impl VisitBudget {
    pub fn new(solver: &Solver) -> Self {
        let last_term = solver.term_count() + MAX_TERMS_PER_VISIT;
        Self { steps_left: MAX_STEPS_PER_VISIT, last_term, nesting: 0, stack_top: stack_position() }
    }

    #[inline]
    pub fn spend(&mut self, steps: u64, solver: &Solver) -> Result<(), Limit> {
        self.steps_left = self.steps_left.checked_sub(steps).ok_or(Limit::Steps)?;
        if solver.term_count() > self.last_term { Err(Limit::VisitTerms) } else { Ok(()) }
    }

    pub fn steps_left(&self) -> u64 {
        self.steps_left
    }

    /// Goes one application or call deeper.
    pub fn descend(&mut self) -> Result<(), Limit> {
        self.nesting += 1;
        let is_too_deep = self.nesting > MAX_NESTING || self.stack_top.abs_diff(stack_position()) > MAX_STACK_BYTES;
        if is_too_deep { Err(Limit::Nesting) } else { Ok(()) }
    }

    pub fn ascend(&mut self) {
        self.nesting -= 1;
    }
}
