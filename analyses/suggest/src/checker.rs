//! Checks proposed rules on the runs, as annotations in drafts of the user's files.

use anyhow::{Result, ensure};
use retrocheck_batch::results::RunAnswer;
use retrocheck_batch::sources::{Annotations, SourceDraft};
use retrocheck_batch::store::StoredRuns;
use retrocheck_batch::{Batch, BatchOptions};
use retrocheck_monitor::Verdict;
use retrocheck_spec::{Diagnostics, ReadOptions, Spec};
use retrocheck_util::text::{decode_line, lines};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::rule::{ClauseKind, Rule};
use crate::sites::{ContractSite, ContractSites};

const STEM: &str = "retrocheck_trial_";

/// How many runs have each result for one rule.
#[derive(Clone, Copy, Default)]
pub struct RuleCounts {
    /// Runs that get to the rule's place.
    pub reaching: usize,
    /// Runs in which its premises are met and it holds.
    pub keeping: usize,
    pub breaking: usize,
    /// Runs that leave it `possible` or `unknown`.
    pub unresolved: usize,
    /// Runs in which even `\true` is `unknown` there, as when a run was cut short.
    pub unreadable: usize,
}

pub struct RuleChecker<'a> {
    pub annotations: &'a Annotations,
    pub sites: &'a ContractSites<'a>,
    pub options: &'a BatchOptions,
}

impl RuleChecker<'_> {
    /// The annotations of the drafts that `is_chosen` picks by name.
    pub fn spec(&self, drafts: &[SourceDraft], is_chosen: impl Fn(&str) -> bool) -> Spec {
        let reading =
            ReadOptions { drafts: drafts.iter().map(SourceDraft::overlay).collect(), ..ReadOptions::default() };
        let mut spec = self.annotations.read_all(reading);
        spec.choose(|assertion| is_chosen(&assertion.name));
        spec
    }

    /// Gives the counts of each rule, or `None` for one that is a mistake at its site.
    pub fn check(&self, stored: &StoredRuns, rules: &[(&ContractSite, &Rule)]) -> Result<Vec<Option<RuleCounts>>> {
        if rules.is_empty() {
            return Ok(Vec::new());
        }
        // Two more clauses go with each rule: `\true`, which shows the runs that can settle nothing there, and the
        // negation of its premises, which exactly the runs that meet them violate.
        let mut clauses = FxHashMap::<(&ContractSite, ClauseKind, String), usize>::default();
        let mut number = |site, clause, text| {
            let next = clauses.len();
            *clauses.entry((site, clause, text)).or_insert(next)
        };
        let numbers = Vec::from_iter(rules.iter().map(|&(site, rule)| {
            let clause = if rule.clause == ClauseKind::Assigns { ClauseKind::Ensures } else { rule.clause };
            let premises = (!rule.premises.is_empty()).then(|| format!("!({})", rule.premises.join(" && ")));
            let own = number(site, rule.clause, rule.condition());
            (own, number(site, clause, "\\true".to_owned()), premises.map(|text| number(site, clause, text)))
        }));
        let mut clauses = Vec::from_iter(clauses);
        clauses.sort_by_key(|&((_, clause, _), number)| (clause, number));

        let (columns, runs) = loop {
            let lines = clauses
                .iter()
                .map(|((site, clause, text), it)| (*site, format!("{} {STEM}{it}: {text};", clause.keyword())));
            let drafts = self.sites.drafts_with(lines)?;
            let spec = self.spec(&drafts, |name| name.starts_with(STEM));
            let error = match Batch::prepare(&spec, stored, self.options) {
                Ok(batch) => {
                    let numbers = spec.assertions().iter().map(|it| it.name[STEM.len()..].parse::<usize>().ok());
                    break (FxHashMap::from_iter(numbers.zip(0..)), batch.check().runs);
                }
                Err(error) => error,
            };
            let (refused, before) =
                (error.downcast_ref().map(|it| refused(it, &drafts)).unwrap_or_default(), clauses.len());
            tracing::debug!(%error, "some rules cannot be written");
            clauses.retain(|(_, number)| !refused.contains(number));
            ensure!(clauses.len() < before, error);
        };

        let column = |number: usize| columns.get(&Some(number)).copied();
        let counts = |(own, control, premises): (usize, usize, Option<usize>)| {
            let (own, control): (usize, usize) = (column(own)?, column(control)?);
            let premises = premises.map_or(Some(None), |it| column(it).map(Some))?;
            let mut counts = RuleCounts::default();
            for answers in runs.iter().map(|run| &run.answers[..]) {
                let is = |answer: &RunAnswer, verdict| usize::from(answer.verdict == verdict);
                counts.reaching += is(&answers[control], Verdict::Holds);
                match answers[own].verdict {
                    Verdict::Holds => counts.keeping += premises.map_or(1, |it| is(&answers[it], Verdict::Violated)),
                    Verdict::Violated => counts.breaking += 1,
                    Verdict::Unknown if answers[control].verdict == Verdict::Unknown => counts.unreadable += 1,
                    Verdict::Possible | Verdict::Unknown => counts.unresolved += 1,
                    Verdict::Unreached => {}
                }
            }
            Some(counts)
        };
        Ok(numbers.into_iter().map(counts).collect())
    }
}

/// The numbers of the clauses that have a mistake, as when today's function has other parameters.
fn refused(mistakes: &Diagnostics, drafts: &[SourceDraft]) -> FxHashSet<usize> {
    let number = |(path, offset)| {
        let text = drafts.iter().find(|draft| draft.path == path)?.text();
        // Offsets are into the text as it was decoded.
        let text = String::from_utf8_lossy(text);
        let start = decode_line(lines(text.as_bytes().get(..offset)?).last()?);
        start.split_once(STEM)?.1.split(':').next()?.parse().ok()
    };
    mistakes.places().filter_map(number).collect()
}
