//! A rule that is offered, and which ones are worth offering.

use retrocheck_spec::Spec;
use rustc_hash::FxHashMap;

use crate::checker::RuleCounts;
use crate::rule::{ClauseKind, Rule, RuleKind};
use crate::sites::ContractSite;

pub struct Suggestion<'a> {
    pub site: &'a ContractSite,
    pub rule: Rule,
    pub counts: RuleCounts,
    /// The annotation's label. Empty until [`keep_best`] gives it one.
    pub name: String,
}

impl Suggestion<'_> {
    pub fn is_rare(&self) -> bool {
        self.counts.breaking > 0
    }

    pub fn clause(&self) -> String {
        format!("{} {}: {};", self.rule.clause.keyword(), self.name, self.rule.condition())
    }

    /// Higher for a more informative kind of rule, for one about results, and with more runs that keep it.
    pub(crate) fn score(&self) -> f64 {
        let says = self.rule.kind as usize + 2 * usize::from(self.rule.clause == ClauseKind::Ensures);
        says as f64 * (self.counts.keeping as f64 / self.counts.breaking.max(1) as f64).ln_1p()
    }
}

/// Keeps at most `limit` conditional rules and `limit` rare ones of each function, and labels all that are kept. Gives
/// how many were left out.
pub fn keep_best<'a>(mut suggestions: Vec<Suggestion<'a>>, spec: &Spec, limit: usize) -> (Vec<Suggestion<'a>>, usize) {
    let (mut counts, mut numbers, found) = (FxHashMap::default(), FxHashMap::default(), suggestions.len());
    suggestions.retain(|suggestion| {
        let count = counts.entry((suggestion.site, suggestion.is_rare())).or_insert(0);
        let is_limited = suggestion.is_rare() || suggestion.rule.kind == RuleKind::Conditional;
        *count += usize::from(is_limited);
        !is_limited || *count <= limit
    });
    for suggestion in &mut suggestions {
        let stem = format!("{}{}", suggestion.site.function, if suggestion.is_rare() { "_rare" } else { "" });
        let latest = numbers.entry(stem.clone()).or_insert(0);
        (suggestion.name, *latest) = spec.free_label(&stem, *latest + 1);
    }
    let left_out = found - suggestions.len();
    (suggestions, left_out)
}
