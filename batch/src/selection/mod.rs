//! Which runs a command is about.

mod label;
mod period;
mod shard;

use anyhow::{Result, ensure};
use retrocheck_traces::{Missing, Run, Store};
use rustc_hash::FxHashMap;

pub use self::label::LabelPattern;
pub use self::period::Period;
pub use self::shard::Shard;
use crate::archives::commit_of;
use crate::feedback::{Feedback, Severity};
use crate::wording::counted;

/// A run must meet each option that is given, with any one of its values.
#[derive(Default)]
pub struct Selection {
    pub since: Option<Period>,
    pub until: Option<Period>,
    pub label: Vec<LabelPattern>,
    /// Prefixes of build ids or git commits.
    pub build: Vec<String>,
    /// Prefixes of run ids.
    pub run: Vec<String>,
}

impl Selection {
    pub fn is_given(&self) -> bool {
        self.since.is_some() || self.until.is_some() || self.names_runs()
    }

    /// Whether it picks runs by label, build or id, and not only by time.
    pub fn names_runs(&self) -> bool {
        !(self.label.is_empty() && self.build.is_empty() && self.run.is_empty())
    }

    /// The options as they were given.
    pub fn describe(&self) -> String {
        let times = [("since", &self.since), ("until", &self.until)];
        let times = times.into_iter().filter_map(|(name, time)| Some(format!("--{name} {}", time.as_ref()?.text)));
        Vec::from_iter(times.chain(self.names())).join(" ")
    }

    fn names(&self) -> impl Iterator<Item = String> {
        let labels = self.label.iter().map(|label| format!("--label {}", label.text));
        let builds = self.build.iter().map(|build| format!("--build {build}"));
        labels.chain(builds).chain(self.run.iter().map(|run| format!("--run {run}")))
    }

    /// Keeps the chosen runs, and warns of each value that no run has. Fails if a `--run` could be several.
    pub fn apply<R: std::borrow::Borrow<Run>>(
        &self,
        store: &Store,
        runs: &mut Vec<R>,
        feedback: &dyn Feedback,
    ) -> Result<()> {
        let mut builds = FxHashMap::default();
        let mut has_build = |prefix: &String, run: &Run| {
            let names = builds.entry(run.modules.clone()).or_insert_with(|| [Some(run.build()), commit_of(store, run)]);
            names.iter().flatten().any(|name| starts_with(name, prefix))
        };
        let mut counts = [self.label.len(), self.build.len(), self.run.len()].map(|values| vec![0; values]);
        runs.retain(|run| {
            let (run, [labels, builds, ids]) = (run.borrow(), &mut counts);
            let id = if self.run.is_empty() { String::new() } else { run.id.to_string() };
            meets_any(&self.label, labels, |label| label.matches(&run.label))
                & meets_any(&self.build, builds, |build| has_build(build, run))
                & meets_any(&self.run, ids, |prefix| starts_with(&id, prefix))
                && self.since.as_ref().is_none_or(|since| run.started >= since.start)
                && self.until.as_ref().is_none_or(|until| run.started < until.end)
        });

        for (prefix, &count) in self.run.iter().zip(&counts[2]) {
            ensure!(count <= 1, "--run {prefix} could be any of {}: give more of the id", counted(count, "run"));
        }
        for (option, _) in self.names().zip(counts.concat()).filter(|&(_, count)| count == 0) {
            feedback.message(Severity::Warning, &format!("{option} matches no run"));
        }
        Ok(())
    }

    /// Drops the counts of missing runs that cannot concern this selection. A count has no label or build, and only the
    /// time of its first loss, so few are ruled out. `chosen` is what [`Self::apply`] kept.
    pub fn apply_to_missing(&self, chosen: &[Run], missing: &mut Vec<Missing>) {
        let is_found = |prefix: &String| chosen.iter().any(|run| starts_with(&run.id.to_string(), prefix));
        let has_all_named = !self.run.is_empty() && self.run.iter().all(is_found);
        missing.retain(|count| !has_all_named && self.until.as_ref().is_none_or(|until| count.since < until.end));
    }

    /// Whether `prune` should forget this count: the selection is by time alone, has an end, and covers the first loss.
    pub fn outdates(&self, count: &Missing) -> bool {
        !self.names_runs()
            && self.since.as_ref().is_none_or(|since| count.since >= since.start)
            && self.until.as_ref().is_some_and(|until| count.since < until.end)
    }
}

/// Whether any of an option's values is met, or there are none. Adds 1 to the count of each value that is met.
fn meets_any<T>(values: &[T], counts: &mut [usize], mut meets: impl FnMut(&T) -> bool) -> bool {
    let met = values.iter().zip(counts).filter(|(value, _)| meets(value)).map(|(_, count)| *count += 1).count();
    met > 0 || values.is_empty()
}

fn starts_with(name: &str, prefix: &str) -> bool {
    name.get(..prefix.len()).is_some_and(|start| start.eq_ignore_ascii_case(prefix))
}
