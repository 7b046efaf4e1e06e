//! Publishes the counts of runs that could not be stored, as the names of empty files.

use super::store::{Folders, Name};
use crate::arena::Control;
use crate::format::missing::Cause;
use crate::system::clock::SECOND;

#[derive(Clone, Copy)]
pub struct Count {
    /// Seconds since 1970. None of the runs started earlier.
    pub since: u64,
    /// 0 if runs were only cut short, or could not be counted.
    pub runs: u64,
}

/// For each cause, what the store says now.
#[derive(Default)]
pub struct Losses([Option<Count>; Cause::ALL.len()]);

impl Losses {
    /// For another store, which has lost nothing yet.
    pub fn begin_again(&mut self, control: &Control) {
        for (cause, published) in Cause::ALL.into_iter().zip(&mut self.0) {
            published.take().inspect(|count| control.discount_loss(cause, count.runs));
        }
    }

    /// No run that is lost from now on started before `earliest_start`. What fails is tried again at the next call.
    pub fn publish(&mut self, control: &Control, folders: &Folders, family: [u64; 2], earliest_start: u64) {
        for (cause, published) in Cause::ALL.into_iter().zip(&mut self.0) {
            let is_news = |&runs: &u64| published.is_none_or(|count| count.runs != runs);
            let Some(runs) = control.lost_runs(cause).filter(is_news) else { continue };
            let since = published.map_or(earliest_start / SECOND, |count| count.since);
            let name = Name::missing(family, cause, Count { since, runs });
            let rename =
                |old| folders.runs.rename(Name::missing(family, cause, old).as_c_str(), name.as_c_str()).is_ok();
            if published.is_some_and(rename) || folders.create(&folders.runs, &name).is_ok() {
                *published = Some(Count { since, runs });
            }
        }
    }
}
