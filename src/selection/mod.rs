//! Which runs a command is about.

mod moment;
mod shard;

use anyhow::{Result, ensure};
use glob::Pattern;
use retrocheck_traces::{Missing, Run, Store};
use rustc_hash::FxHashMap;

pub use self::moment::Moment;
pub use self::shard::Shard;
use crate::terminal::{self, counted};

/// A run must meet each option that is given, with any one of its values.
#[derive(Default, clap::Args)]
pub struct Selection {
    /// Runs that started at or after this: 2026-03-02, "2026-03-02 09:14", or an age such as 36h or 90d
    #[arg(long, value_name = "TIME", value_parser = Moment::parse)]
    since: Option<Moment>,

    /// Runs that started up to and including this day, minute or second
    #[arg(long, value_name = "TIME", value_parser = Moment::parse)]
    pub until: Option<Moment>,

    /// Runs with this label; `*` stands for any text. May be repeated
    #[arg(long, value_name = "TEXT", value_parser = parse_label)]
    label: Vec<Label>,

    /// Runs of the build whose id or git commit starts so
    #[arg(long, value_name = "ID", value_delimiter = ',', value_parser = parse_prefix)]
    build: Vec<String>,

    /// The run whose id starts so
    #[arg(long, value_name = "ID", value_delimiter = ',', value_parser = parse_prefix)]
    run: Vec<String>,
}

#[derive(Clone)]
struct Label {
    text: String,
    pattern: Pattern,
}

impl Selection {
    pub fn is_given(&self) -> bool {
        self.since.is_some() || self.until.is_some() || self.names_runs()
    }

    /// Whether it picks runs by what they are, and not only by their age.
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
    pub fn apply<R: std::borrow::Borrow<Run>>(&self, store: &Store, runs: &mut Vec<R>) -> Result<()> {
        let mut builds = FxHashMap::default();
        let mut has_build = |prefix: &String, run: &Run| {
            let names = builds.entry(run.modules.clone()).or_insert_with(|| [Some(run.build()), store.commit(run)]);
            names.iter().flatten().any(|name| starts_with(name, prefix))
        };
        let mut counts = [self.label.len(), self.build.len(), self.run.len()].map(|values| vec![0; values]);
        runs.retain(|run| {
            let (run, [labels, builds, ids]) = (run.borrow(), &mut counts);
            let id = if self.run.is_empty() { String::new() } else { run.id.to_string() };
            meets_any(&self.label, labels, |label| label.pattern.matches(&run.label))
                & meets_any(&self.build, builds, |build| has_build(build, run))
                & meets_any(&self.run, ids, |prefix| starts_with(&id, prefix))
                && self.since.as_ref().is_none_or(|since| run.started >= since.start)
                && self.until.as_ref().is_none_or(|until| run.started < until.end)
        });

        for (prefix, &count) in self.run.iter().zip(&counts[2]) {
            ensure!(count <= 1, "--run {prefix} could be any of {}: give more of the id", counted(count, "run"));
        }
        for (option, _) in self.names().zip(counts.concat()).filter(|&(_, count)| count == 0) {
            terminal::message("warning", format_args!("{option} matches no run"));
        }
        Ok(())
    }

    /// Keeps each count of missing runs that may hold one that would have been chosen. A count has no label or build,
    /// and only the time of its first loss, so few are ruled out. `chosen` is what [`Self::apply`] kept.
    pub fn apply_to_missing(&self, chosen: &[Run], missing: &mut Vec<Missing>) {
        let is_found = |prefix: &String| chosen.iter().any(|run| starts_with(&run.id.to_string(), prefix));
        let has_all_named = !self.run.is_empty() && self.run.iter().all(is_found);
        missing.retain(|count| !has_all_named && self.until.as_ref().is_none_or(|until| count.since < until.end));
    }

    /// Whether it chooses by time alone, up to a moment, and the count's first loss is in that time.
    pub fn outdates(&self, count: &Missing) -> bool {
        !self.names_runs()
            && self.since.as_ref().is_none_or(|since| count.since >= since.start)
            && self.until.as_ref().is_some_and(|until| count.since < until.end)
    }
}

/// Counts the values that are met. An option that was not given is met.
fn meets_any<T>(values: &[T], counts: &mut [usize], mut meets: impl FnMut(&T) -> bool) -> bool {
    let met = values.iter().zip(counts).filter(|(value, _)| meets(value)).map(|(_, count)| *count += 1).count();
    met > 0 || values.is_empty()
}

fn starts_with(name: &str, prefix: &str) -> bool {
    name.get(..prefix.len()).is_some_and(|start| start.eq_ignore_ascii_case(prefix))
}

/// Only `*` is special, and `\*` is a star: labels are full of brackets and question marks.
fn parse_label(text: &str) -> Result<Label, glob::PatternError> {
    let with_wildcards = |part: &str| {
        let mut pattern = Vec::from_iter(part.split('*').map(Pattern::escape)).join("*");
        while pattern.contains("**") {
            pattern = pattern.replace("**", "*");
        }
        pattern
    };
    let pattern = Pattern::new(&Vec::from_iter(text.split("\\*").map(with_wildcards)).join("[*]"))?;
    Ok(Label { text: text.to_owned(), pattern })
}

fn parse_prefix(text: &str) -> Result<String, &'static str> {
    Some(text.trim().to_owned()).filter(|prefix| !prefix.is_empty()).ok_or("an id cannot be empty")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_star_is_a_wildcard() {
        let matches = |pattern, label| parse_label(pattern).unwrap().pattern.matches(label);
        assert!(matches("batch-*", "batch-2026/03") && matches("a**b", "a.b") && matches("", ""));
        assert!(matches("job [1]?", "job [1]?") && matches(r"5\*", "5*"));
        assert!(!matches("job [1]", "job 1") && !matches("why?", "whys") && !matches(r"5\*", "55"));
        assert!(!matches("P1", "P10") && !matches("", "a"));
    }
}
