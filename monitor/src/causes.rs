//! Why a verdict is `possible`: which values the assertion read that are open, and where each was lost.

use std::fmt;

use retrocheck_replay::memory::Journal;
use retrocheck_solver::{Answer, Solver, Term};
use serde::{Deserialize, Serialize};

use crate::facts::Note;
use crate::visit::Visit;

/// More would hide the first, and mostly say the same.
const MAX_OPEN_VALUES: usize = 3;

/// A value that keeps a visit from being settled.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct OpenValue {
    /// As the assertion spells it. `None` if it is no one read of the assertion's.
    pub name: Option<String>,
    /// The file and line where it was lost. `None` if the program never touched it.
    pub at: Option<String>,
    /// What happened there, and what would keep it.
    pub why: String,
    may_be_kept_at_inputs: bool,
}

impl OpenValue {
    /// Whether recording at `inputs` is worth advising for a visit with these open values, or with none that are known.
    pub fn may_be_settled_at_inputs(values: &[Self]) -> bool {
        values.is_empty() || values.iter().any(|value| value.may_be_kept_at_inputs)
    }
}

impl fmt::Display for OpenValue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = self.name.as_deref().unwrap_or("a value");
        match &self.at {
            Some(at) => write!(f, "{name} was lost at {at}: {}", self.why),
            None => write!(f, "{name} is open: {}", self.why),
        }
    }
}

/// The open values of the first visit that may fail.
pub(super) fn of_first(solver: &mut Solver, journal: &Journal, visits: &[(Visit, Vec<Note<'_>>)]) -> Vec<OpenValue> {
    let failures = Vec::from_iter(visits.iter().map(|(visit, _)| visit.fails));
    let indices = Vec::from_iter(0..visits.len());
    let first = indices.partition_point(|&last| solver.any(&failures[..=last]) == Answer::Never);
    visits.get(first).map_or_else(Vec::new, |(visit, notes)| open_values(solver, journal, visit.fails, notes))
}

/// The values that leave `fails` open under the whole path, each with a cause of its own. `notes` are the visit's.
pub fn open_values(solver: &Solver, journal: &Journal, fails: Term, notes: &[Note<'_>]) -> Vec<OpenValue> {
    let (mut left, mut named) = (solver.open_unknowns(&[fails]), Vec::new());
    name_unknowns(solver, notes, &mut left, &mut named);
    let mut values = Vec::<OpenValue>::new();
    for (name, unknown) in named.into_iter().chain(left.into_iter().map(|unknown| (None, unknown))) {
        let Some(cause) = journal.cause(unknown) else { continue };
        let (why, may_be_kept_at_inputs) = (cause.loss.to_string(), cause.loss.may_be_kept_at_inputs());
        let is_told =
            |told: &OpenValue| told.why == why && told.at == cause.at && (name.is_none() || told.name == name);
        if values.len() < MAX_OPEN_VALUES && !values.iter().any(is_told) {
            values.push(OpenValue { name, at: cause.at, why, may_be_kept_at_inputs });
        }
    }
    values
}

/// Moves each unknown from `left` to `named`, with the first read that depends on it.
fn name_unknowns(solver: &Solver, notes: &[Note<'_>], left: &mut Vec<Term>, named: &mut Vec<(Option<String>, Term)>) {
    for note in notes {
        match note {
            _ if left.is_empty() => return,
            Note::Value { name, sample, spoiled, unreadable } => {
                let own = solver.open_unknowns(&[sample.terms(), vec![*spoiled, *unreadable]].concat());
                named.extend(left.extract_if(.., |it| own.contains(it)).map(|it| (Some(name.spelt()), it)));
            }
            Note::Witnesses(witnesses) => witnesses.iter().for_each(|it| name_unknowns(solver, &it.notes, left, named)),
        }
    }
}
