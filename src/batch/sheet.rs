//! What is known so far of each assertion in each trace.

use std::num::NonZeroU32;

use retrocheck_replay::Fact;
use retrocheck_replay::story::FailedVisit;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::results::Answer;

/// What one trace says of one assertion.
#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Outcome {
    pub answer: Answer,
    pub forced: Vec<Fact>,
    /// Only with `--show`.
    pub failures: Vec<FailedVisit>,
}

impl Outcome {
    pub fn unknown(reason: impl ToString) -> Self {
        let answer = Answer::unknown(reason.to_string());
        Self { answer, forced: Vec::new(), failures: Vec::new() }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct OutcomeId(NonZeroU32);

/// A row for each trace and a column for each assertion. A million cells have a handful of outcomes between them.
pub struct Sheet {
    columns: usize,
    cells: Vec<Option<OutcomeId>>,
    outcomes: Vec<Outcome>,
    ids: FxHashMap<Outcome, OutcomeId>,
}

impl Sheet {
    pub fn new(rows: usize, columns: usize) -> Self {
        Self { columns, cells: vec![None; rows * columns], outcomes: Vec::new(), ids: FxHashMap::default() }
    }

    pub fn id(&mut self, outcome: Outcome) -> OutcomeId {
        *self.ids.entry(outcome).or_insert_with_key(|outcome| {
            self.outcomes.push(outcome.clone());
            OutcomeId(NonZeroU32::new(self.outcomes.len() as u32).expect("far fewer outcomes fit in memory"))
        })
    }

    pub fn outcome(&self, id: OutcomeId) -> &Outcome {
        &self.outcomes[id.0.get() as usize - 1]
    }

    pub fn row(&self, row: usize) -> &[Option<OutcomeId>] {
        &self.cells[row * self.columns..][..self.columns]
    }

    pub fn row_mut(&mut self, row: usize) -> &mut [Option<OutcomeId>] {
        &mut self.cells[row * self.columns..][..self.columns]
    }
}
