//! When a bug came and went: verdicts build by build, for the text report.

use std::io::{self, Write};

use retrocheck_replay::Verdict;

use super::table::Table;
use super::tally::Tally;
use crate::results::{CheckedBuild, CheckedRun, Results};
use crate::terminal::{counted, local_time};

/// As many as a build's id has.
const COMMIT_DIGITS: usize = 12;

pub struct History<'a> {
    results: &'a Results<'a>,
    /// The builds that have runs, by their first one. Each has its runs, oldest first.
    builds: Vec<(&'a CheckedBuild, Vec<&'a CheckedRun>)>,
}

impl<'a> History<'a> {
    pub fn of(results: &'a Results) -> Self {
        let (mut builds, mut positions) = (Vec::new(), vec![None; results.builds.len()]);
        for run in &results.runs {
            let position = *positions[run.build].get_or_insert_with(|| {
                builds.push((&results.builds[run.build], Vec::new()));
                builds.len() - 1
            });
            builds[position].1.push(run);
        }
        Self { results, builds }
    }

    /// Its first and last violating runs, unless the report has just `listed` them all and there is one build.
    pub fn write_span(&self, out: &mut dyn Write, assertion: usize, listed: usize) -> io::Result<()> {
        let violating = || self.results.runs_with(assertion, Verdict::Violated);
        let Some((first, last)) = violating().next().zip(violating().last()) else { return Ok(()) };
        if self.builds.len() == 1 && violating().nth(listed).is_none() {
            return Ok(());
        }
        let mut table = Table::default();
        for (which, run) in [("first violated", first), ("last violated", last)] {
            let run = &self.results.runs[run];
            let [build, commit] = names(&self.results.builds[run.build]);
            table.push([
                which.into(),
                local_time(run.started),
                format!("run {}", run.id),
                build,
                commit,
                run.label.to_string(),
            ]);
        }
        table.write(out, "  ")
    }

    /// Nothing if there is one build, or one verdict.
    pub fn write_by_build(&self, out: &mut dyn Write, assertion: usize, overall: &Tally) -> io::Result<()> {
        if self.builds.len() == 1 || overall.is_unanimous() {
            return Ok(());
        }
        let mut table = Table::default();
        for (build, runs) in &self.builds {
            let ([build, commit], tally) =
                (names(build), Tally::of(runs.iter().map(|run| run.answers[assertion].verdict)));
            table.push([build, commit, format!("since {}", local_time(runs[0].started)), tally.to_string()]);
        }
        table.write(out, "  ")
    }

    /// Nothing if there is one build, and nothing is known of it but its id.
    pub fn write_builds(&self, out: &mut dyn Write) -> io::Result<()> {
        if self.builds.len() <= 1 && self.builds.iter().all(|(build, _)| build.commit.is_none()) {
            return Ok(());
        }
        let mut table = Table::default();
        for (build, runs) in &self.builds {
            let ([build, commit], [first, last]) = (names(build), [0, runs.len() - 1].map(|run| runs[run].started));
            table.push([
                build,
                commit,
                format!("{} to {}", local_time(first), local_time(last)),
                counted(runs.len(), "run"),
            ]);
        }
        writeln!(out)?;
        table.write(out, "")
    }
}

fn names(build: &CheckedBuild) -> [String; 2] {
    let commit = build.commit.as_deref().map(|commit| format!("commit {}", short_commit(commit)));
    [format!("build {}", build.id), commit.unwrap_or_default()]
}

/// Shortens a hash, and keeps what follows it.
pub fn short_commit(commit: &str) -> String {
    let (hash, rest) = commit.split_at(commit.find(|it: char| !it.is_ascii_hexdigit()).unwrap_or(commit.len()));
    format!("{}{rest}", &hash[..hash.len().min(COMMIT_DIGITS)])
}
