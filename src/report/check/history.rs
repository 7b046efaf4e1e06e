//! When a bug came and went: verdicts build by build, for the text report.

use std::io::{self, Write};
use std::slice::from_ref;

use retrocheck_batch::results::{CheckResults, CheckedBuild, CheckedRun, VerdictCounts};
use retrocheck_batch::wording::{counted, local_time, number, short_commit};
use retrocheck_monitor::Verdict;

use crate::report::output::table::TextTable;

/// How many builds the report's closing list has, without `--all`.
const LISTED_BUILDS: usize = 20;

/// A build and its runs, oldest first.
type BuildWithRuns<'a> = (&'a CheckedBuild, Vec<&'a CheckedRun>);

pub struct BuildHistory<'a> {
    results: &'a CheckResults<'a>,
    /// The builds that have runs, by their first one.
    builds: Vec<BuildWithRuns<'a>>,
    lists_all: bool,
}

impl<'a> BuildHistory<'a> {
    pub fn of(results: &'a CheckResults, lists_all: bool) -> Self {
        let (mut builds, mut positions) = (Vec::new(), vec![None; results.builds.len()]);
        for run in &results.runs {
            let position = *positions[run.build].get_or_insert_with(|| {
                builds.push((&results.builds[run.build], Vec::new()));
                builds.len() - 1
            });
            builds[position].1.push(run);
        }
        Self { results, builds, lists_all }
    }

    /// Writes an assertion's first and last violating runs, unless there is one build and the report `listed` them all.
    pub fn write_span(&self, out: &mut dyn Write, assertion: usize, listed: usize) -> io::Result<()> {
        let violating = || self.results.runs_with(assertion, Verdict::Violated);
        let Some((first, last)) = violating().next().zip(violating().last()) else { return Ok(()) };
        if self.builds.len() == 1 && violating().nth(listed).is_none() {
            return Ok(());
        }
        let mut table = TextTable::default();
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

    /// Writes an assertion's verdicts for each build, unless there is only one build or one verdict.
    pub fn write_by_build(&self, out: &mut dyn Write, assertion: usize, overall: &VerdictCounts) -> io::Result<()> {
        if self.builds.len() == 1 || overall.is_unanimous() {
            return Ok(());
        }
        let counts = |builds: &[BuildWithRuns]| {
            VerdictCounts::of(builds.iter().flat_map(|(_, runs)| runs).map(|run| run.answers[assertion].verdict))
        };
        let mut table = TextTable::default();
        let mut add_row = |builds: &[BuildWithRuns]| {
            let [build, commit] = match builds {
                [(build, _)] => names(build),
                _ => [format!("{} more builds", number(builds.len())), String::new()],
            };
            table.push([
                build,
                commit,
                format!("since {}", local_time(builds[0].1[0].started)),
                counts(builds).to_string(),
            ]);
        };
        // Of builds in a row with the same worst verdict, the first and the last show where it changed.
        for alike in self.builds.chunk_by(|a, b| counts(from_ref(a)).worst() == counts(from_ref(b)).worst()) {
            match alike {
                [first, between @ .., last] if between.len() > 1 && !self.lists_all => {
                    [from_ref(first), between, from_ref(last)].into_iter().for_each(&mut add_row);
                }
                _ => alike.chunks(1).for_each(&mut add_row),
            }
        }
        table.write(out, "  ")
    }

    /// Writes the list of builds that ends the report, unless there is only one and it has no commit.
    pub fn write_builds(&self, out: &mut dyn Write) -> io::Result<()> {
        if self.builds.len() <= 1 && self.builds.iter().all(|(build, _)| build.commit.is_none()) {
            return Ok(());
        }
        if self.builds.len() > LISTED_BUILDS && !self.lists_all {
            return writeln!(out, "\n{}; --all lists them", counted(self.builds.len(), "build"));
        }
        let mut table = TextTable::default();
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
