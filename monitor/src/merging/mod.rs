//! Runs a function of the program for an annotation, by symbolic execution with state merging.
//!
//! There is no trace, so a branch on an unknown value splits the execution into *guarded states*, each with the
//! condition under which it is the real one. States merge where they meet. They share one memory, in which a write takes
//! effect under the guard of its state. That memory is made of private copies, so the run never sees it.
//!
//! A state that has a memory error, or that cannot be followed, is dropped, and its guard is noted. What the others
//! compute then means nothing under that guard.

mod arguments;
mod faults;
mod flow;
mod guarded_value;
mod libc;
mod machine;
mod memory;
mod scans;
mod storage;

use retrocheck_program::ir::Function;
use retrocheck_replay::{ObjectId, StateView, Stop};
use retrocheck_solver::{Solver, Term};
use retrocheck_spec::typed::Passed;
use rustc_hash::FxHashMap;

use self::flow::GuardedFrame;
use self::memory::PrivateMemory;
use super::limits::{Limit, VisitBudget};
use super::logic;

pub(super) use self::guarded_value::GuardedValue;

pub(super) struct CallOutcome {
    /// `None` if no state returned. For a struct, its address.
    pub result: Option<GuardedValue>,
    /// The condition under which the call has a memory error or traps.
    pub faults: Term,
    /// The condition under which it was not followed to its end.
    pub abandoned: Term,
    /// The condition under which it was abandoned, or used an unknown for what only a trace could have told.
    pub inexact: Term,
    /// The first reason for being inexact.
    pub limit: Option<Limit>,
    /// Whether some state wrote to the run's memory, `errno` aside.
    pub has_written: bool,
    pub has_set_errno: bool,
    /// The objects of the run that it wrote and that its result may lead to.
    pub undone: Vec<ObjectId>,
}

/// Why a guarded state does not take another step.
enum Halt {
    Fault,
    Abandon(Limit),
    /// Each of its executions has halted for a reason of its own, which is noted already.
    Gone,
    /// A budget of the visit ran out.
    Spent(Limit),
}

/// The call does something that cannot be followed without a trace, or its types are not those of its function.
const UNFOLLOWED: Halt = Halt::Abandon(Limit::Call);

impl From<Stop> for Halt {
    fn from(_: Stop) -> Self {
        UNFOLLOWED
    }
}

type Executed<T> = Result<T, Halt>;

struct Merger<'v, 's, 'm> {
    view: &'v mut StateView<'s, 'm>,
    budget: &'v mut VisitBudget,
    /// The [`CallOutcome::undone`] of the visit's earlier calls, whose bytes are not known.
    undone: &'v [ObjectId],
    outcome: CallOutcome,
    private: PrivateMemory,
    /// The condition under which the op at hand really runs.
    guard: Term,
    frame: GuardedFrame,
    /// Tells the op at hand from all others.
    op_address: usize,
    forks: u32,
    /// For each guard that a branch made: the guard before it, and the condition that the branch added.
    origins: FxHashMap<Term, (Term, Term)>,
    /// For each function whose execution has split: the last op of the loop that each head begins.
    loop_ends: FxHashMap<*const Function, FxHashMap<u32, u32>>,
}

pub(super) enum Callee<'a> {
    At(GuardedValue),
    /// A function of libc that the build never names, so that it has no address.
    Library(&'a str),
}

/// Runs the call in private memory. An error names the budget of the visit that ran out.
pub(super) fn call(
    view: &mut StateView<'_, '_>,
    budget: &mut VisitBudget,
    undone: &[ObjectId],
    callee: &Callee<'_>,
    arguments: &[(Passed, GuardedValue)],
    result: Passed,
) -> Result<CallOutcome, Limit> {
    let outcome = CallOutcome {
        result: None,
        faults: Term::FALSE,
        abandoned: Term::FALSE,
        inexact: Term::FALSE,
        limit: None,
        has_written: false,
        has_set_errno: false,
        undone: Vec::new(),
    };
    let (private, frame, origins, loop_ends) = Default::default();
    let mut merger = Merger {
        view,
        budget,
        undone,
        outcome,
        private,
        guard: Term::TRUE,
        frame,
        op_address: 0,
        forks: 0,
        origins,
        loop_ends,
    };
    merger.outcome.result = merger.under(Term::TRUE, |merger| match callee {
        Callee::At(callee) => merger.by_cases(callee, &mut |this, callee| this.call_given(callee, arguments, result)),
        Callee::Library(name) => merger.call_library(name, arguments, result),
    })?;
    merger.clean_up();
    Ok(merger.outcome)
}

impl Merger<'_, '_, '_> {
    fn solver(&mut self) -> &mut Solver {
        self.view.solver()
    }

    #[inline]
    fn spend(&mut self, steps: u64) -> Executed<()> {
        self.budget.spend(steps, self.view.solver()).map_err(Halt::Spent)
    }

    /// Does some work under another guard. If it halts, the outcome records that under the guard, and the result is
    /// `None`.
    fn under<T>(&mut self, guard: Term, work: impl FnOnce(&mut Self) -> Executed<T>) -> Result<Option<T>, Limit> {
        let outer = std::mem::replace(&mut self.guard, guard);
        let executed = work(self);
        self.guard = outer;
        match executed {
            Ok(value) => return Ok(Some(value)),
            Err(Halt::Spent(limit)) => return Err(limit),
            Err(Halt::Fault) => self.outcome.faults = logic::or(self.view.solver(), self.outcome.faults, guard),
            Err(Halt::Abandon(limit)) => {
                self.outcome.abandoned = logic::or(self.view.solver(), self.outcome.abandoned, guard);
                self.note_inexact(limit, guard);
            }
            Err(Halt::Gone) => {}
        }
        Ok(None)
    }

    fn note_inexact(&mut self, limit: Limit, guard: Term) {
        self.outcome.limit.get_or_insert(limit);
        self.outcome.inexact = logic::or(self.view.solver(), self.outcome.inexact, guard);
    }
}
