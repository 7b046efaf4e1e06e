//! What `pack` and `prune` both report.

use std::collections::BTreeSet;

use retrocheck_batch::store;
use retrocheck_traces::{StoreError, Upkeep};

use crate::status::Status;
use crate::terminal::{self, Terminal};

/// Names the files that were left because they could not be used.
pub fn report_upkeep(upkeep: &Upkeep) -> Status {
    store::warn_of_foreign(upkeep.foreign(), &Terminal);
    let problems = BTreeSet::from_iter(upkeep.problems().iter().map(ToString::to_string));
    problems.iter().for_each(|problem| terminal::message("error", problem));
    if upkeep.problems().iter().any(StoreError::is_damage) {
        terminal::message(
            "help",
            "damaged files stay as they are; `retrocheck prune --damaged` keeps what can be read of them, and deletes the rest",
        );
    }
    if problems.is_empty() { Status::Success } else { Status::Error }
}
