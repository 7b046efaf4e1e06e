//! Proposes annotations from the stored runs.
//!
//! A sample of calls is the `evidence`, on which `scalars`, `linear`, `arrays` and `conditional` try their forms of
//! rule. That only proposes: what is offered has been through a `trial`, which is `check` on every run.
//!
//! Invariants: a rule is offered as holding only if no run violates it or leaves it open, and as rare only by runs that
//! certainly violate it.

mod arrays;
mod conditional;
mod constants;
mod evidence;
pub mod homes;
mod linear;
mod rule;
mod scalars;
mod slice;
mod trial;

use std::cell::OnceCell;
use std::collections::BTreeSet;

use anyhow::Result;
use retrocheck_solver::Implications;
use rustc_hash::FxHashSet;

use self::evidence::{Evidence, Standing, is_rare};
use self::homes::{Home, squeezed};
pub use self::rule::{Clause, Kind, Rule};
pub use self::trial::{Court, Outcome};
use crate::batch::Observed;
use crate::store::Stored;

/// Every rule is first tried on so many of its function's runs, which rids us cheaply of those that runs leave open.
const FIRST_RUNS: [usize; 2] = [1, 8];
/// Then only those that the others do not imply are tried on all runs. After so many rounds of that, all are.
const THRIFTY_ROUNDS: usize = 3;
/// Of all the runs that call a function, at most one in so many may break a rare rule, or else just a few.
const RARITY_AMONG_ALL: usize = 25;
const A_FEW: usize = 5;

pub struct Suggestion<'a> {
    pub home: &'a Home,
    pub rule: Rule,
    pub outcome: Outcome,
    /// Empty until it is chosen.
    pub name: String,
}

impl Suggestion<'_> {
    pub fn is_rare(&self) -> bool {
        self.outcome.breaking > 0
    }

    pub fn clause(&self) -> String {
        format!("{} {}: {};", self.rule.clause.keyword(), self.name, self.rule.condition())
    }

    /// More for a rule that says more, for one about results, and with more runs behind it.
    fn worth(&self) -> f64 {
        let says = self.rule.kind as usize + 2 * usize::from(self.rule.clause == Clause::Ensures);
        says as f64 * (self.outcome.keeping as f64 / self.outcome.breaking.max(1) as f64).ln_1p()
    }
}

struct Candidate {
    rule: Rule,
    /// On all runs.
    outcome: Option<Outcome>,
    is_refuted: bool,
    is_written: bool,
}

impl Candidate {
    /// An `assigns` that is already there would merge with its copy.
    fn can_be_tried(&self) -> bool {
        self.standing().is_some() && !(self.is_written && self.rule.clause == Clause::Assigns)
    }

    /// By all runs if it has been tried, and else by the sample.
    fn standing(&self) -> Option<Standing> {
        match self.outcome {
            _ if self.is_refuted => None,
            None => Some(self.rule.standing),
            Some(Outcome { keeping: 1.., breaking: 0, open: 0, .. }) => Some(Standing::Unbroken),
            Some(Outcome { reaching, keeping, breaking, open, .. }) => {
                let is_common = breaking > (reaching / RARITY_AMONG_ALL).max(A_FEW);
                let means_something = breaking > 0 && self.rule.kind != Kind::Extreme && !is_common;
                (means_something && is_rare(breaking + open, keeping + breaking + open)).then_some(Standing::Rare)
            }
        }
    }
}

struct Function<'a> {
    home: &'a Home,
    background: String,
    /// From the one that says least.
    candidates: Vec<Candidate>,
    /// Kept until a candidate's standing changes, since Z3 is slow to find them.
    essentials: OnceCell<Vec<usize>>,
}

impl<'a> Function<'a> {
    fn new(home: &'a Home, observed: &Observed) -> Self {
        let evidence = Evidence::new(observed);
        let (equations, partial) = linear::rules(&evidence);
        let mut rules =
            [scalars::rules(&evidence), equations, arrays::rules(&evidence), conditional::rules(&evidence, partial)]
                .concat();
        let mut seen = FxHashSet::default();
        rules.retain(|rule| seen.insert((rule.clause, rule.condition())));
        let is_written = |rule: &Rule| home.written.contains(&squeezed(&rule.condition()));
        // A contract's lists make one clause, so a second would change the first.
        rules.retain(|rule| !(rule.clause == Clause::Assigns && home.has_assigns) || is_written(rule));
        // Of rules that say the same, the plainest stays, and an equation outlasts two inequalities.
        rules.sort_by_cached_key(|rule| {
            (
                is_written(rule),
                rule.premises.is_empty(),
                rule.conclusion.contains(" == "),
                std::cmp::Reverse(rule.condition().len()),
            )
        });
        let candidate = |rule| Candidate { is_written: is_written(&rule), rule, outcome: None, is_refuted: false };
        let candidates = rules.into_iter().map(candidate).collect();
        Self { home, background: rule::background(&evidence), candidates, essentials: OnceCell::new() }
    }

    fn note(&mut self, index: usize, outcome: Outcome) {
        let candidate = &mut self.candidates[index];
        let before = candidate.standing();
        candidate.outcome = Some(outcome);
        if candidate.standing() != before {
            self.essentials.take();
        }
    }

    fn essentials(&self) -> &[usize] {
        self.essentials.get_or_init(|| self.find_essentials())
    }

    /// The candidates that stand, without those that follow from the others.
    fn find_essentials(&self) -> Vec<usize> {
        let theory = Implications::new(&self.background, self.candidates.iter().map(|it| it.rule.formula.as_str()));
        let all =
            |standing| (0..self.candidates.len()).filter(move |&it| self.candidates[it].standing() == Some(standing));
        let mut holding = BTreeSet::from_iter(all(Standing::Unbroken));
        for goal in all(Standing::Unbroken) {
            // An `ensures` says nothing of a call that does not return.
            let clause = self.candidates[goal].rule.clause;
            let can_serve =
                |&it: &usize| it != goal && (clause != Clause::Requires || self.candidates[it].rule.clause == clause);
            if theory.follows(goal, holding.iter().copied().filter(can_serve)) {
                holding.remove(&goal);
            }
        }
        let mut rare = BTreeSet::from_iter(all(Standing::Rare));
        for goal in all(Standing::Rare) {
            if rare.iter().any(|&other| other != goal && theory.follows(goal, holding.iter().copied().chain([other]))) {
                rare.remove(&goal);
            }
        }
        holding.into_iter().chain(rare).filter(|&index| !self.candidates[index].is_written).collect()
    }
}

/// The best first.
pub fn suggest<'a>(court: &Court<'a>, stored: &Stored, observed: &[Observed]) -> Result<Vec<Suggestion<'a>>> {
    let observed = Vec::from_iter(observed.iter().filter_map(|it| Some((court.homes.of(&it.panel)?, it))));
    let mut seen = FxHashSet::default();
    let mut functions =
        Vec::from_iter(observed.iter().filter(|it| seen.insert(it.0)).map(|(home, it)| Function::new(home, it)));
    let hear = |functions: &[Function], stored: &Stored, chosen: &[(usize, usize)]| {
        let rules = chosen.iter().map(|&(of, index)| (functions[of].home, &functions[of].candidates[index].rule));
        court.hear(stored, &Vec::from_iter(rules))
    };
    let standing = |functions: &[Function]| {
        let all =
            functions.iter().enumerate().flat_map(|(of, it)| (0..it.candidates.len()).map(move |index| (of, index)));
        Vec::from_iter(all.filter(|&(of, index)| functions[of].candidates[index].can_be_tried()))
    };

    for count in FIRST_RUNS {
        let first = observed.iter().flat_map(|(_, it)| it.traces.iter().take(count).map(|&(run, ..)| run));
        let (first, all) = (Vec::from_iter(BTreeSet::from_iter(first)), standing(&functions));
        tracing::debug!(runs = first.len(), rules = all.len(), "trying rules on a few runs");
        for (&(of, index), outcome) in all.iter().zip(hear(&functions, &stored.only(&first), &all)?) {
            let candidate = &mut functions[of].candidates[index];
            let is_hopeless =
                |it: Outcome| it.open > 0 && (candidate.rule.standing == Standing::Unbroken || it.keeping == 0);
            candidate.is_refuted = outcome.is_none_or(is_hopeless);
        }
    }

    let (mut rounds, mut tried) = (0, Vec::new());
    // The last trial is of just the rules that are offered, since what one rule reads can help to prove another.
    let chosen = loop {
        let essentials =
            functions.iter().enumerate().flat_map(|(of, it)| it.essentials().iter().map(move |&index| (of, index)));
        let essentials = Vec::from_iter(essentials);
        if essentials == tried {
            break essentials;
        }
        let is_untried = |&(of, index): &(usize, usize)| functions[of].candidates[index].outcome.is_none();
        let is_last = !essentials.iter().any(is_untried);
        tried = if is_last || rounds < THRIFTY_ROUNDS { essentials } else { standing(&functions) };
        tried.retain(|it| is_last || is_untried(it));
        tracing::debug!(rules = tried.len(), "checking rules on all runs");
        for (&(of, index), outcome) in tried.iter().zip(hear(&functions, stored, &tried)?) {
            functions[of].note(index, outcome.unwrap_or_default());
        }
        rounds += 1;
    };
    let suggestions = chosen.into_iter().filter_map(|(of, index)| {
        let Candidate { rule, outcome, .. } = &functions[of].candidates[index];
        Some(Suggestion { home: functions[of].home, rule: rule.clone(), outcome: (*outcome)?, name: String::new() })
    });
    let mut suggestions = Vec::from_iter(suggestions);
    suggestions.sort_by(|a, b| b.worth().total_cmp(&a.worth()));
    Ok(suggestions)
}
