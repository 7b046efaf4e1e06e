//! Narrows the proposed rules down to those that all runs bear out and that no others imply.

use std::cell::OnceCell;
use std::collections::BTreeSet;

use anyhow::Result;
use retrocheck_batch::store::StoredRuns;
use retrocheck_solver::Implications;
use rustc_hash::FxHashSet;

use crate::checker::{RuleChecker, RuleCounts};
use crate::evidence::{Evidence, RuleStatus, is_rare};
use crate::observe::ObservedFunction;
use crate::rule::{self, ClauseKind, Rule, RuleKind};
use crate::sites::{ContractSite, without_spaces};
use crate::suggestion::Suggestion;
use crate::templates::{arrays, conditional, linear, scalars};

/// Every rule is first checked on this many of its function's runs, which cheaply weeds out those that stay unresolved.
const FIRST_RUNS: [usize; 2] = [1, 8];
/// For this many rounds, only the rules that no others imply are checked on all runs. After that, all rules are.
const MAX_PRUNED_ROUNDS: usize = 3;
/// A rule is rare if at most one in this many of the runs that call its function break it.
const RARITY_AMONG_ALL: usize = 25;
/// This many breaking runs are few enough, whatever their share.
const ALWAYS_RARE: usize = 5;

struct CandidateRule {
    rule: Rule,
    /// Its verdicts in all runs, once it has been checked on them.
    counts: Option<RuleCounts>,
    /// Whether the first few runs have ruled it out.
    is_refuted: bool,
    /// Whether the source has it already.
    is_written: bool,
}

impl CandidateRule {
    /// Whether it still stands and can be checked. An `assigns` that is already written would merge with its copy.
    fn can_be_tried(&self) -> bool {
        self.status().is_some() && !(self.is_written && self.rule.clause == ClauseKind::Assigns)
    }

    /// Goes by all runs if it has been checked on them, and else by the sample. `None` if it is not worth offering.
    fn status(&self) -> Option<RuleStatus> {
        match self.counts {
            _ if self.is_refuted => None,
            None => Some(self.rule.status),
            Some(RuleCounts { keeping: 1.., breaking: 0, unresolved: 0, .. }) => Some(RuleStatus::Unbroken),
            Some(RuleCounts { reaching, keeping, breaking, unresolved, .. }) => {
                let is_common = breaking > (reaching / RARITY_AMONG_ALL).max(ALWAYS_RARE);
                let means_something = breaking > 0 && self.rule.kind != RuleKind::Extreme && !is_common;
                (means_something && is_rare(breaking + unresolved, keeping + breaking + unresolved))
                    .then_some(RuleStatus::Rare)
            }
        }
    }
}

struct FunctionRules<'a> {
    site: &'a ContractSite,
    /// The SMT declarations that the rules' formulas use.
    background: String,
    /// The least preferred first, since of rules that imply each other the last is kept.
    candidates: Vec<CandidateRule>,
    /// The result of `find_essentials`, kept until a candidate's status changes, since Z3 is slow to find it.
    essentials: OnceCell<Vec<usize>>,
}

impl<'a> FunctionRules<'a> {
    fn new(site: &'a ContractSite, observed: &ObservedFunction) -> Self {
        let evidence = Evidence::new(observed);
        let (equations, partial) = linear::rules(&evidence);
        let mut rules =
            [scalars::rules(&evidence), equations, arrays::rules(&evidence), conditional::rules(&evidence, partial)]
                .concat();
        let mut seen = FxHashSet::default();
        rules.retain(|rule| seen.insert((rule.clause, rule.condition())));
        let is_written = |rule: &Rule| site.written.contains(&without_spaces(&rule.condition()));
        // All the `assigns` of a contract merge into one, so a new one would change what the user wrote.
        rules.retain(|rule| !(rule.clause == ClauseKind::Assigns && site.has_assigns) || is_written(rule));
        // Of equivalent rules, keep one that is already written, or has no premises, or is an equation, or is short.
        rules.sort_by_cached_key(|rule| {
            (
                is_written(rule),
                rule.premises.is_empty(),
                rule.conclusion.contains(" == "),
                std::cmp::Reverse(rule.condition().len()),
            )
        });
        let candidate = |rule| CandidateRule { is_written: is_written(&rule), rule, counts: None, is_refuted: false };
        let candidates = rules.into_iter().map(candidate).collect();
        Self { site, background: rule::background(&evidence), candidates, essentials: OnceCell::new() }
    }

    fn note(&mut self, index: usize, counts: RuleCounts) {
        let candidate = &mut self.candidates[index];
        let before = candidate.status();
        candidate.counts = Some(counts);
        if candidate.status() != before {
            self.essentials.take();
        }
    }

    fn essentials(&self) -> &[usize] {
        self.essentials.get_or_init(|| self.find_essentials())
    }

    /// The candidates that stand, without those that follow from the others.
    fn find_essentials(&self) -> Vec<usize> {
        let theory = Implications::new(&self.background, self.candidates.iter().map(|it| it.rule.formula.as_str()));
        let all = |status| (0..self.candidates.len()).filter(move |&it| self.candidates[it].status() == Some(status));
        let mut holding = BTreeSet::from_iter(all(RuleStatus::Unbroken));
        for goal in all(RuleStatus::Unbroken) {
            // Only a `requires` may imply a `requires`, since an `ensures` says nothing of a call that does not return.
            let clause = self.candidates[goal].rule.clause;
            let can_serve = |&it: &usize| {
                it != goal && (clause != ClauseKind::Requires || self.candidates[it].rule.clause == clause)
            };
            if theory.follows(goal, holding.iter().copied().filter(can_serve)) {
                holding.remove(&goal);
            }
        }
        let mut rare = BTreeSet::from_iter(all(RuleStatus::Rare));
        for goal in all(RuleStatus::Rare) {
            if rare.iter().any(|&other| other != goal && theory.follows(goal, holding.iter().copied().chain([other]))) {
                rare.remove(&goal);
            }
        }
        holding.into_iter().chain(rare).filter(|&index| !self.candidates[index].is_written).collect()
    }
}

/// The rules of the observed functions that all runs keep, or that only a few break. The best come first.
pub fn suggest<'a>(
    checker: &RuleChecker<'a>,
    stored: &StoredRuns,
    observed: &[ObservedFunction],
) -> Result<Vec<Suggestion<'a>>> {
    let observed = Vec::from_iter(observed.iter().filter_map(|it| Some((checker.sites.of(&it.point)?, it))));
    let mut seen = FxHashSet::default();
    let mut functions =
        Vec::from_iter(observed.iter().filter(|it| seen.insert(it.0)).map(|(site, it)| FunctionRules::new(site, it)));
    let check = |functions: &[FunctionRules], stored: &StoredRuns, chosen: &[(usize, usize)]| {
        let rules = chosen.iter().map(|&(of, index)| (functions[of].site, &functions[of].candidates[index].rule));
        checker.check(stored, &Vec::from_iter(rules))
    };
    let status = |functions: &[FunctionRules]| {
        let all =
            functions.iter().enumerate().flat_map(|(of, it)| (0..it.candidates.len()).map(move |index| (of, index)));
        Vec::from_iter(all.filter(|&(of, index)| functions[of].candidates[index].can_be_tried()))
    };

    for count in FIRST_RUNS {
        let first = observed.iter().flat_map(|(_, it)| it.traces.iter().take(count).map(|&(run, ..)| run));
        let (first, all) = (Vec::from_iter(BTreeSet::from_iter(first)), status(&functions));
        tracing::debug!(runs = first.len(), rules = all.len(), "trying rules on a few runs");
        for (&(of, index), counts) in all.iter().zip(check(&functions, &stored.only(&first), &all)?) {
            let candidate = &mut functions[of].candidates[index];
            let is_hopeless = |it: RuleCounts| {
                it.unresolved > 0 && (candidate.rule.status == RuleStatus::Unbroken || it.keeping == 0)
            };
            candidate.is_refuted = counts.is_none_or(is_hopeless);
        }
    }

    let (mut rounds, mut tried) = (0, Vec::new());
    // The last check is of exactly the rules that are offered, since what one rule reads can help to prove another.
    let chosen = loop {
        let essentials =
            functions.iter().enumerate().flat_map(|(of, it)| it.essentials().iter().map(move |&index| (of, index)));
        let essentials = Vec::from_iter(essentials);
        if essentials == tried {
            break essentials;
        }
        let is_untried = |&(of, index): &(usize, usize)| functions[of].candidates[index].counts.is_none();
        let is_last = !essentials.iter().any(is_untried);
        tried = if is_last || rounds < MAX_PRUNED_ROUNDS { essentials } else { status(&functions) };
        tried.retain(|it| is_last || is_untried(it));
        tracing::debug!(rules = tried.len(), "checking rules on all runs");
        for (&(of, index), counts) in tried.iter().zip(check(&functions, stored, &tried)?) {
            functions[of].note(index, counts.unwrap_or_default());
        }
        rounds += 1;
    };
    let suggestions = chosen.into_iter().filter_map(|(of, index)| {
        let CandidateRule { rule, counts, .. } = &functions[of].candidates[index];
        Some(Suggestion { site: functions[of].site, rule: rule.clone(), counts: (*counts)?, name: String::new() })
    });
    let mut suggestions = Vec::from_iter(suggestions);
    suggestions.sort_by(|a, b| b.score().total_cmp(&a.score()));
    Ok(suggestions)
}
