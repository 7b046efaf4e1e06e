//! Runs a function of the program for an annotation, aside from the run.
//!
//! There is no trace, so a branch on an unknown value splits the execution into *strands*, each with the condition
//! under which it is the real one. Strands merge where they meet. They share one memory, in which a write takes effect
//! under its strand's condition. That memory is made of private copies, so the run never sees it.
//!
//! A strand that has a memory error, or that cannot be followed, is dropped, and its condition is noted. What the
//! others compute then means nothing under that condition.

mod arguments;
mod flow;
mod held;
mod library;
mod memory;
mod ops;

use retrocheck_program::ir::Function;
use retrocheck_solver::{Solver, Term};
use retrocheck_spec::typed::Passed;
use rustc_hash::FxHashMap;

pub(super) use self::held::Held;
use super::limits::{Budget, Limit};
use super::logic;
use crate::machine::Scene;

pub(super) struct Outcome {
    /// `None` if no strand returned. For a struct, its address.
    pub result: Option<Held>,
    /// Where the call has a memory error or traps.
    pub faults: Term,
    /// Where it was not followed to its end.
    pub abandoned: Term,
    /// Where it was not, or took an unknown for what only a trace could have told.
    pub inexact: Term,
    pub limit: Option<Limit>,
    /// Whether some strand wrote to the run's memory, `errno` aside.
    pub has_written: bool,
    pub has_set_errno: bool,
}

/// Why a strand does not take another step.
enum Halt {
    Fault,
    Abandon(Limit),
    /// Each of its executions has halted for a reason of its own, which is noted already.
    Gone,
    /// A budget of the visit ran out.
    Spent(Limit),
}

type Ran<T> = Result<T, Halt>;

struct Aside<'v, 's, 'm> {
    scene: &'v mut Scene<'s, 'm>,
    budget: &'v mut Budget,
    outcome: Outcome,
    memory: memory::Private,
    forks: u32,
    /// For each condition that a branch gave to a strand: the one before it, and what the branch added.
    origins: FxHashMap<Term, (Term, Term)>,
    /// For each function that has had several strands: the last op of the loop that each head begins.
    loop_ends: FxHashMap<*const Function, FxHashMap<u32, u32>>,
}

pub(super) enum Callee<'a> {
    At(Held),
    /// A function of libc that the build never names, so that it has no address.
    Library(&'a str),
}

/// An error is a budget that ran out.
pub(super) fn call(
    scene: &mut Scene<'_, '_>,
    budget: &mut Budget,
    callee: &Callee<'_>,
    arguments: &[(Passed, Held)],
    result: Passed,
) -> Result<Outcome, Limit> {
    let outcome = Outcome {
        result: None,
        faults: Term::FALSE,
        abandoned: Term::FALSE,
        inexact: Term::FALSE,
        limit: None,
        has_written: false,
        has_set_errno: false,
    };
    let (memory, origins, loop_ends) = Default::default();
    let mut aside = Aside { scene, budget, outcome, memory, forks: 0, origins, loop_ends };
    let returned = match callee {
        Callee::At(callee) => aside
            .by_cases(callee, Term::TRUE, &mut |this, callee, guard| this.call_given(callee, arguments, result, guard)),
        Callee::Library(name) => aside.call_library(name, arguments, result, Term::TRUE),
    };
    aside.outcome.result = aside.settle(returned, Term::TRUE)?;
    aside.clean_up();
    Ok(aside.outcome)
}

impl Aside<'_, '_, '_> {
    fn solver(&mut self) -> &mut Solver {
        self.scene.solver()
    }

    #[inline]
    fn spend(&mut self, steps: u64) -> Ran<()> {
        self.budget.spend(steps, self.scene.solver()).map_err(Halt::Spent)
    }

    /// Notes why the strand with that condition has halted, if it has.
    fn settle<T>(&mut self, ran: Ran<T>, guard: Term) -> Result<Option<T>, Limit> {
        match ran {
            Ok(value) => return Ok(Some(value)),
            Err(Halt::Spent(limit)) => return Err(limit),
            Err(Halt::Fault) => self.outcome.faults = logic::or(self.scene.solver(), self.outcome.faults, guard),
            Err(Halt::Abandon(limit)) => {
                self.outcome.abandoned = logic::or(self.scene.solver(), self.outcome.abandoned, guard);
                self.rest_on(limit, guard);
            }
            Err(Halt::Gone) => {}
        }
        Ok(None)
    }

    fn rest_on(&mut self, limit: Limit, guard: Term) {
        self.outcome.limit.get_or_insert(limit);
        self.outcome.inexact = logic::or(self.scene.solver(), self.outcome.inexact, guard);
    }
}
