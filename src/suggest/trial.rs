//! Puts rules to a real check, as comments in drafts of the user's files.

use anyhow::{Result, ensure};
use retrocheck_replay::Verdict;
use retrocheck_spec::{Diagnostics, Reading, Spec};
use rustc_hash::{FxHashMap, FxHashSet};

use super::homes::{Home, Homes};
use super::rule::{Clause, Rule};
use crate::annotations::AnnotationOptions;
use crate::batch::{Batch, CheckOptions};
use crate::results::Answer;
use crate::sources::{self, Draft};
use crate::store::Stored;

const STEM: &str = "retrocheck_trial_";

/// Counts of runs.
#[derive(Clone, Copy, Default)]
pub struct Outcome {
    pub reaching: usize,
    /// Those in which its premises are met, and it holds.
    pub keeping: usize,
    pub breaking: usize,
    /// Those that leave it `possible` or `unknown`.
    pub open: usize,
    /// Those in which any assertion there is `unknown`, as when a run was cut short.
    pub unreadable: usize,
}

pub struct Court<'a> {
    pub annotations: &'a AnnotationOptions,
    pub homes: &'a Homes<'a>,
    pub options: &'a CheckOptions,
}

impl Court<'_> {
    /// The annotations of the drafts that `is_chosen` picks by name.
    pub fn spec(&self, drafts: &[Draft], is_chosen: impl Fn(&str) -> bool) -> Spec {
        let reading = Reading { drafts: drafts.iter().map(Draft::overlay).collect(), ..Reading::default() };
        let mut spec = self.annotations.read_all(reading);
        spec.choose(|assertion| is_chosen(&assertion.name));
        spec
    }

    /// One for each rule, or `None` if it cannot be written there.
    pub fn hear(&self, stored: &Stored, rules: &[(&Home, &Rule)]) -> Result<Vec<Option<Outcome>>> {
        if rules.is_empty() {
            return Ok(Vec::new());
        }
        // Each rule comes with `\true`, to tell the runs that say nothing, and the opposite of its premises, which the
        // runs behind it violate.
        let mut clauses = FxHashMap::<(&Home, Clause, String), usize>::default();
        let mut number = |home, clause, text| {
            let next = clauses.len();
            *clauses.entry((home, clause, text)).or_insert(next)
        };
        let numbers = Vec::from_iter(rules.iter().map(|&(home, rule)| {
            let clause = if rule.clause == Clause::Assigns { Clause::Ensures } else { rule.clause };
            let premises = (!rule.premises.is_empty()).then(|| format!("!({})", rule.premises.join(" && ")));
            let own = number(home, rule.clause, rule.condition());
            (own, number(home, clause, "\\true".to_owned()), premises.map(|text| number(home, clause, text)))
        }));
        let mut clauses = Vec::from_iter(clauses);
        clauses.sort_by_key(|&((_, clause, _), number)| (clause, number));

        let (columns, runs) = loop {
            let lines = clauses
                .iter()
                .map(|((home, clause, text), it)| (*home, format!("{} {STEM}{it}: {text};", clause.keyword())));
            let drafts = self.homes.with(lines)?;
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
        let outcome = |(own, control, premises): (usize, usize, Option<usize>)| {
            let (own, control): (usize, usize) = (column(own)?, column(control)?);
            let premises = premises.map_or(Some(None), |it| column(it).map(Some))?;
            let mut outcome = Outcome::default();
            for answers in runs.iter().map(|run| &run.answers[..]) {
                let is = |answer: &Answer, verdict| usize::from(answer.verdict == verdict);
                outcome.reaching += is(&answers[control], Verdict::Holds);
                match answers[own].verdict {
                    Verdict::Holds => outcome.keeping += premises.map_or(1, |it| is(&answers[it], Verdict::Violated)),
                    Verdict::Violated => outcome.breaking += 1,
                    Verdict::Unknown if answers[control].verdict == Verdict::Unknown => outcome.unreadable += 1,
                    Verdict::Possible | Verdict::Unknown => outcome.open += 1,
                    Verdict::Unreached => {}
                }
            }
            Some(outcome)
        };
        Ok(numbers.into_iter().map(outcome).collect())
    }
}

/// The numbers of the clauses that have a mistake, as when today's function has other parameters.
fn refused(mistakes: &Diagnostics, drafts: &[Draft]) -> FxHashSet<usize> {
    let number = |(path, offset)| {
        let text = drafts.iter().find(|draft| draft.path == path)?.text();
        // Offsets are into the text as it was decoded.
        let text = String::from_utf8_lossy(text);
        let start = sources::text_of(sources::lines(text.as_bytes().get(..offset)?).last()?);
        start.split_once(STEM)?.1.split(':').next()?.parse().ok()
    };
    mistakes.places().filter_map(number).collect()
}
