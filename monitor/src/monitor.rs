//! One assertion over one run: its visits, and the verdict that they add up to.

use retrocheck_replay::StateView;
use retrocheck_replay::memory::Journal;
use retrocheck_solver::{Answer, Solver, Term};
use retrocheck_spec::Site;
use rustc_hash::FxHashSet;

use super::causes::{self, OpenValue};
use super::evaluate::{self, Context};
use super::facts::{self, Note};
use super::limits::{Limit, MAX_SECOND_UNROLL, MAX_TERMS_PER_RUN};
use super::modal::Modal;
use super::numbers::{Integer, Relation};
use super::vacuity::Premises;
use super::visit::Visit;
use super::{Finding, Verdict, logic};
use crate::Reason;

pub(super) struct Monitor<'a> {
    progress: Progress,
    /// How many values a quantifier tries past those that are certainly in its range.
    unroll_bound: u32,
    /// The distinct visits that might fail, as far as the path condition showed at the time, in order.
    open: Vec<(Visit, Vec<Note<'a>>)>,
    seen: FxHashSet<(u32, u32)>,
    /// The `required` term of each visit, kept until one is certainly true. They decide `unreached`.
    required: Vec<Term>,
    terms_built: usize,
    /// Whether visits are evaluated after one has certainly failed.
    is_thorough: bool,
    premises: Premises,
}

#[derive(Clone, Copy)]
enum Progress {
    /// No visit was certainly required.
    Unvisited,
    Watching,
    /// A visit certainly failed, so later ones do not matter.
    Failed,
    /// A budget ran out. It would most likely do so again at each later visit, so those are not evaluated.
    OverBudget(Limit),
}

impl<'a> Monitor<'a> {
    pub fn new(unroll_bound: u32, is_thorough: bool) -> Self {
        let (open, seen, required, premises) = Default::default();
        Self {
            progress: Progress::Unvisited,
            unroll_bound,
            open,
            seen,
            required,
            terms_built: 0,
            is_thorough,
            premises,
        }
    }

    /// The budget that ran out.
    pub fn exceeded_limit(&self) -> Option<Limit> {
        if let Progress::OverBudget(limit) = self.progress { Some(limit) } else { None }
    }

    /// Whether later visits do not matter.
    #[inline]
    pub fn is_done(&self) -> bool {
        matches!(self.progress, Progress::OverBudget(_))
            || matches!(self.progress, Progress::Failed) && !self.is_thorough
    }

    /// Whether a visit was certainly required, and the next may be evaluated.
    #[inline]
    pub fn was_required(&self) -> bool {
        matches!(self.progress, Progress::Watching) && self.terms_built <= MAX_TERMS_PER_RUN
    }

    pub fn true_premises(&self) -> impl Iterator<Item = bool> {
        self.premises.were_true()
    }

    /// Evaluates a visit. `None` if the verdict no longer depends on it, or a budget has run out.
    #[inline]
    pub fn evaluate(
        &mut self,
        site: &'a Site,
        view: &mut StateView<'_, '_>,
        context: &mut Context<'a>,
    ) -> Option<Visit> {
        let terms_before = view.solver().term_count();
        let visit = match self.progress {
            _ if self.is_done() => return None,
            _ if self.terms_built > MAX_TERMS_PER_RUN => Err(Limit::RunTerms),
            _ => evaluate::visit(site, self.unroll_bound, view, context),
        };
        self.terms_built += view.solver().term_count().saturating_sub(terms_before);
        visit.inspect_err(|&limit| self.progress = Progress::OverBudget(limit)).ok()
    }

    #[inline]
    pub fn add(&mut self, visit: Visit, solver: &Solver, notes: impl FnOnce() -> Vec<Note<'a>>) {
        match (self.progress, logic::known(solver, visit.required)) {
            (Progress::Unvisited, Some(true)) => self.progress = Progress::Watching,
            (Progress::Unvisited, None) if self.required.last() != Some(&visit.required) => {
                self.required.push(visit.required)
            }
            _ => {}
        }
        match logic::known(solver, visit.fails) {
            Some(false) => return,
            Some(true) => self.progress = Progress::Failed,
            None => {}
        }
        if self.seen.insert((visit.fails.raw(), visit.inexact.raw())) {
            self.open.push((visit, notes()));
        }
    }

    /// Runs the vacuity check for a visit that has been added, unless the assertion has already failed.
    #[inline]
    pub fn try_premises(&mut self, sites: &'a [Site], view: &mut StateView<'_, '_>, context: &mut Context<'a>) {
        if !sites.is_empty() && matches!(self.progress, Progress::Unvisited | Progress::Watching) {
            self.premises.visit(sites, view, context);
        }
    }

    /// Adds the formula's one visit, once the run has ended. With `has_gaps`, some of the run was not seen.
    pub fn add_formula(&mut self, modal: Modal, has_gaps: bool, solver: &mut Solver) {
        if self.exceeded_limit().is_none() {
            self.add(modal.finish(solver, has_gaps), solver, Vec::new);
        }
    }

    /// The finding for the visits that were seen. An error says that no execution fits the path.
    pub fn conclude(&self, solver: &mut Solver) -> Result<Finding, Reason> {
        let failures: Vec<Term> = match self.progress {
            Progress::Failed => vec![Term::TRUE],
            _ => self.open.iter().map(|(visit, _)| visit.fails).collect(),
        };
        Ok(match (solver.any(&failures), self.progress) {
            (Answer::Contradiction, _) => return Err(Reason::Unsatisfiable),
            (Answer::Always, _) => {
                Finding { forced: facts::facts(solver, &self.open), ..Finding::of(Verdict::Violated) }
            }
            (_, Progress::OverBudget(limit)) => Finding::unknown(Reason::Limit(limit)),
            (Answer::Undecided(why), _) => Finding::unknown(Reason::Solver(why)),
            (Answer::Never, Progress::Unvisited) if matches!(solver.any(&self.required), Answer::Never) => {
                Finding::of(Verdict::Unreached)
            }
            (Answer::Never, _) => {
                Finding { false_premises: self.premises.always_false(solver), ..Finding::of(Verdict::Holds) }
            }
            (Answer::Sometimes, _) => match self.limit_in_the_way(solver) {
                Some(limit) => Finding::unknown(Reason::Limit(limit)),
                None => Finding::of(Verdict::Possible),
            },
        })
    }

    pub fn open_values(&self, solver: &mut Solver, journal: &Journal) -> Vec<OpenValue> {
        causes::of_first(solver, journal, &self.open)
    }

    /// Where some visit fails.
    pub fn failure(&self, solver: &mut Solver) -> Term {
        self.open.iter().fold(Term::FALSE, |earlier, (visit, _)| logic::or(solver, earlier, visit.fails))
    }

    /// A larger unrolling bound that covers every quantifier's range under the complete path condition, if there is
    /// one.
    pub fn sufficient_unroll_bound(&self, solver: &mut Solver) -> Option<u32> {
        let mut suffices = |unroll_bound: u32| {
            let more = Integer::Small((unroll_bound - self.unroll_bound).into());
            let overruns = self.open.iter().flat_map(|(visit, _)| &visit.overruns);
            let goes_on = overruns.map(|overrun| {
                let too_long = overrun.untried.compare(solver, Relation::GE, &more).unwrap_or(Term::TRUE);
                logic::and(solver, overrun.left_open, too_long)
            });
            let goes_on: Vec<Term> = goes_on.collect();
            matches!(solver.any(&goes_on), Answer::Never)
        };
        let shorter = (1..)
            .map(|halvings| MAX_SECOND_UNROLL >> halvings)
            .take_while(|&unroll_bound| unroll_bound > self.unroll_bound);
        std::iter::once(MAX_SECOND_UNROLL).chain(shorter).take_while(|&unroll_bound| suffices(unroll_bound)).last()
    }

    /// The limit that rules out `possible`, if any. That verdict needs an execution that fails and one that passes, and
    /// neither may be approximate.
    fn limit_in_the_way(&self, solver: &mut Solver) -> Option<Limit> {
        let visits = || self.open.iter().map(|(visit, _)| visit);
        let limit = visits().find(|visit| logic::known(solver, visit.inexact) != Some(false))?.limit;
        let surely: Vec<Term> = visits().map(|visit| logic::and_not(solver, visit.fails, visit.inexact)).collect();
        let perhaps: Vec<Term> = visits().flat_map(|visit| [visit.fails, visit.inexact]).collect();
        let mut varies = |terms: &[Term]| matches!(solver.any(terms), Answer::Sometimes);
        if varies(&surely) && varies(&perhaps) { None } else { limit }
    }
}
