//! The steps of a review. Each is checked on all runs, and then written.

use anyhow::{Context, Result, ensure};
use retrocheck_batch::Batch;
use retrocheck_batch::results::{VerdictCounts, WORST_FIRST};
use retrocheck_batch::sources::SourceDraft;
use retrocheck_explain::list_violations;
use retrocheck_monitor::Verdict;
use retrocheck_spec::{Assertion, ReadOptions, Spec};
use serde::{Deserialize, Serialize};

use crate::clause::{TypedClause, premises};
use crate::progress::WrongRun;
use crate::review::{InsertionPoint, Review, RunName};

const LISTED_RUNS: usize = 10;

#[derive(Deserialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub enum ReviewStep {
    /// Checks an assertion, and writes nothing.
    Try { place: InsertionPoint, text: String },
    /// Writes an assertion as it is, whatever its verdicts.
    Save { place: InsertionPoint, text: String },
    /// Writes what is right in the run as a draft: an assertion whose conditions are still to come.
    Assert { place: InsertionPoint, text: String },
    /// Adds a condition to an assertion's `assuming`.
    Because { assertion: String, place: InsertionPoint, text: String },
    /// Turns a draft into an assertion with no conditions.
    Always { assertion: String },
    /// Writes a comment that says that the run is wrong.
    Wrong { place: InsertionPoint, text: String },
}

/// An assertion's verdicts in all runs.
#[derive(Serialize)]
pub struct CheckedAssertion {
    pub name: String,
    pub summary: String,
    counts: Vec<(Verdict, usize)>,
    /// Its verdict in the run under review.
    pub verdict: Verdict,
    pub reason: Option<Box<str>>,
    /// The first few violating runs, each with the values that its trace forces.
    pub violations: Vec<(RunName, Vec<String>)>,
}

impl Review<'_> {
    /// Takes a step for the run with that index. Gives the assertion's verdicts, or `None` for [`ReviewStep::Wrong`].
    pub fn take(&self, run: usize, step: &ReviewStep) -> Result<Option<CheckedAssertion>> {
        let spec = self.spec();
        let count = spec.assertions().len();
        let (drafts, checked) = match step {
            ReviewStep::Try { place, text } => return Ok(Some(self.add(&spec, run, place, text)?.1)),
            ReviewStep::Save { place, text } => {
                self.add(&spec, run, place, text).map(|(draft, it)| (vec![draft], it))?
            }
            ReviewStep::Assert { place, text } => {
                let (mut draft, checked) = self.add(&spec, run, place, text)?;
                ensure!(checked.verdict != Verdict::Violated, "this run violates that, so nothing was written");
                ensure!(checked.verdict != Verdict::Unreached, "this run never gets there, so nothing was written");
                draft.rewrite(place.line, ";", " assuming;")?;
                // Not every kind of clause may have `assuming`.
                self.check_drafts(std::slice::from_ref(&draft), &checked.name, run, count + 1)?;
                (vec![draft], checked)
            }
            ReviewStep::Because { assertion, place, text } => {
                let drafts = self.justify(&spec, named(&spec, assertion)?, place, text)?;
                let checked = self.check_drafts(&drafts, assertion, run, count)?;
                let is_met = checked.verdict != Verdict::Unreached;
                ensure!(is_met, "in this run that is not true before the assertion, so nothing was written");
                (drafts, checked)
            }
            ReviewStep::Always { assertion } => {
                let (file, line) = spec.written_at(named(&spec, assertion)?);
                let mut drafts = vec![SourceDraft::open(file)?];
                ensure!(premises(&drafts[0].line(line)?) == Some(""), "`{assertion}` is not a draft");
                drafts[0].rewrite(line, " assuming;", ";")?;
                let checked = self.check_drafts(&drafts, assertion, run, count)?;
                (drafts, checked)
            }
            ReviewStep::Wrong { place, text } => {
                let mut draft = self.open(&spec, place)?;
                draft.insert(place.line, &WrongRun::comment(&self.stored.runs[run], text))?;
                return draft.save().map(|()| None);
            }
        };
        drafts.iter().try_for_each(SourceDraft::save)?;
        Ok(Some(checked))
    }

    fn add(
        &self,
        spec: &Spec,
        run: usize,
        place: &InsertionPoint,
        text: &str,
    ) -> Result<(SourceDraft, CheckedAssertion)> {
        let TypedClause { keyword, name, condition } = TypedClause::parse(text)?;
        let (name, mut draft) = (new_name(spec, name, "reviewed")?, self.open(spec, place)?);
        draft.insert(place.line, &format!("//@ {} {name}: {condition};", keyword.unwrap_or("assert")))?;
        let checked = self.check_drafts(std::slice::from_ref(&draft), &name, run, spec.assertions().len() + 1)?;
        Ok((draft, checked))
    }

    /// Drafts a new condition, and adds its name to the assertion's `assuming`. The condition's file comes first, so
    /// that no saved assertion names a condition that was not saved.
    fn justify(
        &self,
        spec: &Spec,
        assertion: &Assertion,
        place: &InsertionPoint,
        text: &str,
    ) -> Result<Vec<SourceDraft>> {
        let TypedClause { name, condition, .. } = TypedClause::parse(text)?;
        let name = new_name(spec, name, &format!("{}_why", assertion.name))?;
        let (file, number) = spec.written_at(assertion);
        let mut draft = SourceDraft::open(file)?;
        let line = draft.line(number)?;
        match premises(&line).with_context(|| format!("`{}` does not end in `assuming`", assertion.name))? {
            "" => draft.rewrite(number, ";", &format!(" <{name}>;"))?,
            _ => draft.rewrite(number, ">;", &format!(", {name}>;"))?,
        }
        let home = self.open(spec, place)?;
        let mut drafts = if home.path == draft.path { vec![draft] } else { vec![home, draft] };
        drafts[0].insert(place.line, &format!("//@ assume {name}: {condition};"))?;
        Ok(drafts)
    }

    /// Checks the assertion `name` of the drafts on all runs. Fails if they have more than `count` assertions, so that
    /// none is written whose verdicts nobody saw.
    fn check_drafts(&self, drafts: &[SourceDraft], name: &str, run: usize, count: usize) -> Result<CheckedAssertion> {
        let reading =
            ReadOptions { drafts: drafts.iter().map(SourceDraft::overlay).collect(), ..ReadOptions::default() };
        let mut spec = self.annotations.read_all(reading);
        ensure!(spec.mistakes().is_empty(), spec.mistakes().clone());
        ensure!(spec.assertions().len() <= count, "give one clause at a time, or join their conditions with `&&`");
        spec.choose(|assertion| assertion.name == name);
        ensure!(spec.assertions().len() == 1, "that is not read as an assertion there");
        let batch = Batch::prepare(&spec, self.stored, self.options)?;
        let results = batch.check();
        let (counts, answer) = (VerdictCounts::of_assertion(&results, 0), results.runs[run].answers[0].clone());
        let listed = list_violations(&batch, &results, LISTED_RUNS).into_iter().flatten();
        Ok(CheckedAssertion {
            name: name.to_owned(),
            summary: counts.to_string(),
            counts: WORST_FIRST.into_iter().map(|verdict| (verdict, counts.count(verdict))).collect(),
            verdict: answer.verdict,
            reason: answer.reason,
            violations: listed.map(|it| (RunName::from(&self.stored.runs[it.run]), it.values)).collect(),
        })
    }
}

fn named<'a>(spec: &'a Spec, name: &str) -> Result<&'a Assertion> {
    spec.assertions().iter().find(|it| it.name == name).with_context(|| format!("no assertion is named `{name}`"))
}

/// The name that was typed, or else the stem with a number.
fn new_name(spec: &Spec, typed: Option<String>, stem: &str) -> Result<String> {
    match typed {
        Some(name) => {
            ensure!(!spec.has_label(&name), "the name `{name}` is taken");
            Ok(name)
        }
        None => Ok(spec.free_label(stem, 1).0),
    }
}
