//! The vacuity check: finds implications whose premises were never true, so that they checked nothing.
//!
//! This never affects a verdict. A premise is evaluated by itself, and only until it has been true once.

use retrocheck_replay::StateView;
use retrocheck_solver::{Answer, Solver, Term};
use retrocheck_spec::Site;

use super::evaluate::{self, Context};
use super::limits::MAX_FIRST_UNROLL;
use super::logic;

/// A premise that is undecided at more visits than this is assumed to have been true at one.
const MAX_OPEN_VISITS: usize = 64;

/// For each premise: where it was true at the visits so far, or `None` once it is taken to have been.
#[derive(Default)]
pub(super) struct Premises(Vec<Option<Vec<Term>>>);

impl Premises {
    #[inline]
    pub fn visit<'a>(&mut self, sites: &'a [Site], view: &mut StateView<'_, '_>, context: &mut Context<'a>) {
        self.0.resize(self.0.len().max(sites.len()), Some(Vec::new()));
        for (site, slot) in sites.iter().zip(&mut self.0) {
            let Some(open) = slot else { continue };
            let is_true = evaluate::visit(site, MAX_FIRST_UNROLL, view, context).map_or(Term::TRUE, |it| it.required);
            match logic::known(view.solver(), is_true) {
                Some(false) => {}
                None if open.len() < MAX_OPEN_VISITS => open.push(is_true),
                _ => *slot = None,
            }
        }
    }

    /// For each premise so far, whether it is taken to have been true.
    pub fn were_true(&self) -> impl Iterator<Item = bool> {
        self.0.iter().map(Option::is_none)
    }

    /// A bit for each premise that was false at every visit, in every execution that fits the path.
    pub fn always_false(&self, solver: &mut Solver) -> u32 {
        let mut is_false = |open: &Vec<Term>| open.is_empty() || matches!(solver.any(open), Answer::Never);
        self.0.iter().rev().fold(0, |bits, open| bits << 1 | u32::from(open.as_ref().is_some_and(&mut is_false)))
    }
}
