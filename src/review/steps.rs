//! The steps of a review. Each is checked on all runs, and then written.

use anyhow::{Context, Result, ensure};
use retrocheck_replay::Verdict;
use retrocheck_spec::{Assertion, Reading, Spec};
use serde::{Deserialize, Serialize};

use super::clause::{Clause, premises};
use super::progress::Finding;
use super::{Place, Review, RunName};
use crate::batch::Batch;
use crate::report::tally::{Tally, WORST_FIRST};
use crate::sources::Draft;

const LISTED_RUNS: usize = 10;

#[derive(Deserialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub enum Step {
    /// Checks an assertion, and writes nothing.
    Try { place: Place, text: String },
    /// Writes one as it is, whatever its verdicts.
    Save { place: Place, text: String },
    /// Writes what is right in the run, as a draft.
    Assert { place: Place, text: String },
    /// Adds a condition to an assertion's `assuming`.
    Because { assertion: String, place: Place, text: String },
    /// Makes a draft required everywhere.
    Always { assertion: String },
    /// Keeps the finding that the run is wrong.
    Wrong { place: Place, text: String },
}

/// An assertion's verdicts.
#[derive(Serialize)]
pub struct Trial {
    pub name: String,
    pub summary: String,
    counts: Vec<(Verdict, usize)>,
    /// In the run at hand.
    pub verdict: Verdict,
    pub reason: Option<Box<str>>,
    /// The first few, each with the values that its trace forces.
    pub violations: Vec<(RunName, Vec<String>)>,
}

impl Review<'_> {
    /// `run` is the one at hand. Only a finding has no trial.
    pub fn take(&self, run: usize, step: &Step) -> Result<Option<Trial>> {
        let spec = self.spec();
        let count = spec.assertions().len();
        let (drafts, trial) = match step {
            Step::Try { place, text } => return Ok(Some(self.add(&spec, run, place, text)?.1)),
            Step::Save { place, text } => self.add(&spec, run, place, text).map(|(draft, it)| (vec![draft], it))?,
            Step::Assert { place, text } => {
                let (mut draft, trial) = self.add(&spec, run, place, text)?;
                ensure!(trial.verdict != Verdict::Violated, "this run violates that, so nothing was written");
                ensure!(trial.verdict != Verdict::Unreached, "this run never gets there, so nothing was written");
                draft.rewrite(place.line, ";", " assuming;")?;
                // Not every kind of clause may have `assuming`.
                self.try_out(std::slice::from_ref(&draft), &trial.name, run, count + 1)?;
                (vec![draft], trial)
            }
            Step::Because { assertion, place, text } => {
                let drafts = self.justify(&spec, named(&spec, assertion)?, place, text)?;
                let trial = self.try_out(&drafts, assertion, run, count)?;
                let is_met = trial.verdict != Verdict::Unreached;
                ensure!(is_met, "in this run that is not true before the assertion, so nothing was written");
                (drafts, trial)
            }
            Step::Always { assertion } => {
                let (file, line) = spec.written_at(named(&spec, assertion)?);
                let mut drafts = vec![Draft::open(file)?];
                ensure!(premises(&drafts[0].line(line)?) == Some(""), "`{assertion}` is not a draft");
                drafts[0].rewrite(line, " assuming;", ";")?;
                let trial = self.try_out(&drafts, assertion, run, count)?;
                (drafts, trial)
            }
            Step::Wrong { place, text } => {
                let mut draft = self.open(&spec, place)?;
                draft.insert(place.line, &Finding::comment(&self.stored.runs[run], text))?;
                return draft.save().map(|()| None);
            }
        };
        drafts.iter().try_for_each(Draft::save)?;
        Ok(Some(trial))
    }

    fn add(&self, spec: &Spec, run: usize, place: &Place, text: &str) -> Result<(Draft, Trial)> {
        let Clause { keyword, name, condition } = Clause::parse(text)?;
        let (name, mut draft) = (new_name(spec, name, "reviewed")?, self.open(spec, place)?);
        draft.insert(place.line, &format!("//@ {} {name}: {condition};", keyword.unwrap_or("assert")))?;
        let trial = self.try_out(std::slice::from_ref(&draft), &name, run, spec.assertions().len() + 1)?;
        Ok((draft, trial))
    }

    /// The condition's file comes first, so that no saved assertion names a condition that was not saved.
    fn justify(&self, spec: &Spec, assertion: &Assertion, place: &Place, text: &str) -> Result<Vec<Draft>> {
        let Clause { name, condition, .. } = Clause::parse(text)?;
        let name = new_name(spec, name, &format!("{}_why", assertion.name))?;
        let (file, number) = spec.written_at(assertion);
        let mut draft = Draft::open(file)?;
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

    /// There are to be at most `count` assertions, so that none is written whose verdicts nobody saw.
    fn try_out(&self, drafts: &[Draft], name: &str, run: usize, count: usize) -> Result<Trial> {
        let reading = Reading { drafts: drafts.iter().map(Draft::overlay).collect(), ..Reading::default() };
        let mut spec = self.annotations.read_all(reading);
        ensure!(spec.mistakes().is_empty(), spec.mistakes().clone());
        ensure!(spec.assertions().len() <= count, "give one clause at a time, or join their conditions with `&&`");
        spec.choose(|assertion| assertion.name == name);
        ensure!(spec.assertions().len() == 1, "that is not read as an assertion there");
        let batch = Batch::prepare(&spec, self.stored, self.options)?;
        let results = batch.check();
        let (tally, answer) = (Tally::of_assertion(&results, 0), results.runs[run].answers[0].clone());
        let listed = batch.explain(&results, LISTED_RUNS).into_iter().flatten();
        Ok(Trial {
            name: name.to_owned(),
            summary: tally.to_string(),
            counts: WORST_FIRST.into_iter().map(|verdict| (verdict, tally.count(verdict))).collect(),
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
