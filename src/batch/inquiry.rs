//! Fills a sheet: from the cache where it can, and by replay for just the assertions that are left.

use std::ops::Range;
use std::time::{Duration, Instant};

use anyhow::ensure;
use retrocheck_replay::story::{Depth, Explainer, FailedVisit};
use retrocheck_replay::{Checker, Finding, Reason, Verdict, Worker};
use retrocheck_traces::Trace;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::Batch;
use super::builds::BoundBuild;
use super::cache::Key;
use super::pool::{self, Desk, Failure};
use super::sheet::{Outcome, OutcomeId, Sheet};
use super::twins::Distinct;
use crate::results::Answer;
use crate::store::Stored;

/// How much work a `kill -9` may cost.
const SAVE_EVERY: Duration = Duration::from_secs(1);

/// One pass over some traces.
pub struct Inquiry<'a, W> {
    pub batch: &'a Batch<'a>,
    /// The sheet's rows, build by build.
    pub traces: Vec<&'a Distinct<'a>>,
    /// Whether a row's cell for an assertion is to be filled.
    pub is_wanted: W,
    /// Whether outcomes come with the values that the trace forces.
    pub explain: bool,
}

/// Assertions that are checked together on one build. Each group costs a worker a load of that build.
struct Group<'a> {
    build: &'a BoundBuild<'a>,
    assertions: Vec<usize>,
    /// One for each of those, if there is a cache.
    keys: Vec<Key>,
}

enum Engine<'a> {
    Checker(Checker),
    /// It also lists the visits that fail.
    Explainer(Explainer<'a>),
}

impl Engine<'_> {
    fn check(&self, worker: &mut Worker, trace: Trace, explain: bool) -> Vec<(Finding, Vec<FailedVisit>)> {
        match self {
            Self::Checker(checker) => {
                checker.check(worker, trace, explain).into_iter().map(|it| (it, vec![])).collect()
            }
            Self::Explainer(explainer) => explainer
                .explain(worker, &trace, Depth::Visits)
                .into_iter()
                .map(|it| (it.finding, it.failures))
                .collect(),
        }
    }
}

struct Task {
    row: usize,
    group: usize,
}

/// A finding as a worker sends it.
#[derive(Serialize, Deserialize)]
struct Found {
    outcome: Outcome,
    worth: Worth,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
enum Worth {
    Lasting,
    /// More time may tell more.
    Provisional,
    /// A file was damaged when it was read.
    Damaged,
    /// No execution fits the trace, so no verdict stands, whichever assertion brought that to light.
    Refutes,
}

impl<'a, W: Fn(usize, usize) -> bool> Inquiry<'a, W> {
    /// Every wanted cell is filled.
    pub fn answer(&self) -> Sheet {
        let mut sheet = Sheet::new(self.traces.len(), self.batch.assertions.len());
        let (mut groups, mut tasks, mut start) = (Vec::new(), Vec::new(), 0);
        for traces in self.traces.chunk_by(|a, b| a.build == b.build) {
            let rows = start..start + traces.len();
            start = rows.end;
            match &self.batch.builds[traces[0].build] {
                Ok(build) => {
                    let keys = self.recall(build, rows.clone(), &mut sheet);
                    for (assertions, rows) in self.gaps(rows, &sheet) {
                        tasks.extend(rows.into_iter().map(|row| Task { row, group: groups.len() }));
                        let keys = assertions.iter().filter_map(|&assertion| keys.get(assertion).copied()).collect();
                        groups.push(Group { build, assertions, keys });
                    }
                }
                Err(failure) => rows.for_each(|row| give_up(&mut sheet, row, failure)),
            }
        }
        tracing::debug!(traces = self.traces.len(), replays = tasks.len(), self.explain, "asked the cache");
        self.replay(&groups, &tasks, &mut sheet);
        sheet
    }

    /// Enters what the cache has, and gives each assertion's key.
    fn recall(&self, build: &BoundBuild, rows: Range<usize>, sheet: &mut Sheet) -> Vec<Key> {
        let Some(cache) = &self.batch.cache else { return Vec::new() };
        let row_of: FxHashMap<u128, usize> =
            rows.clone().filter_map(|row| Some((self.traces[row].fingerprint?, row))).collect();
        let recall = |assertion| {
            let key = cache.key(&build.first_run.modules, &build.bound, assertion, self.explain);
            if rows.clone().any(|row| (self.is_wanted)(row, assertion)) {
                for (outcome, fingerprints) in cache.read::<Outcome>(key) {
                    let id = sheet.id(outcome);
                    let rows = fingerprints.iter().filter_map(|fingerprint| row_of.get(fingerprint));
                    rows.for_each(|&row| sheet.row_mut(row)[assertion] = Some(id));
                }
            }
            key
        };
        (0..self.batch.assertions.len()).map(recall).collect()
    }

    /// The assertions to replay, with the rows to replay them for: new runs need all, and the others share one set.
    fn gaps(&self, rows: Range<usize>, sheet: &Sheet) -> impl Iterator<Item = (Vec<usize>, Vec<usize>)> {
        let all = 0..self.batch.assertions.len();
        let lacks =
            |row: usize, assertion: usize| sheet.row(row)[assertion].is_none() && (self.is_wanted)(row, assertion);
        let open = rows.filter(|&row| all.clone().any(|assertion| lacks(row, assertion)));
        let (new, others): (Vec<_>, Vec<_>) = open.partition(|&row| all.clone().all(|assertion| lacks(row, assertion)));
        let lacking = all.clone().filter(|&assertion| others.iter().any(|&row| lacks(row, assertion))).collect();
        [(lacking, others), (all.collect(), new)].into_iter().filter(|(_, rows)| !rows.is_empty())
    }

    fn replay(&self, groups: &[Group<'a>], tasks: &[Task], sheet: &mut Sheet) {
        let Batch { stored: Stored { store, problems, .. }, options, .. } = *self.batch;
        let (traces, explain) = (&self.traces, self.explain);
        let work = |task: usize, desk: &mut Desk<Engine<'a>>| {
            let Task { row, group } = tasks[task];
            let (run, Group { build, assertions, .. }) = (traces[row].run, &groups[group]);
            let _span = tracing::debug_span!("run", id = %run.id).entered();
            let load = || match explain && build.shows(assertions) {
                true => build.explainer(assertions).map(Engine::Explainer),
                false => build.checker(assertions).map(Engine::Checker),
            };
            desk.replay(group, load, |engine, worker| {
                tracing::debug!("replaying");
                let timeouts = worker.timeouts();
                let findings = engine.check(worker, store.trace(run)?, explain);
                ensure!(findings.len() == assertions.len(), "a bug in retrocheck: an assertion has no verdict");
                tracing::debug!(explain, assertions = assertions.len(), "replayed");
                let was_hurried = worker.timeouts() > timeouts;
                Ok(Vec::from_iter(findings.into_iter().map(|finding| Found::new(finding, was_hurried, explain))))
            })
        };

        let (mut unsaved, mut saved_at) = (Unsaved::default(), Instant::now());
        let doing = if explain { "finding values" } else { "checking runs" };
        pool::run(options, doing, tasks.len(), work, |done| {
            for (task, result) in done {
                let Task { row, group } = tasks[task];
                match result {
                    Ok(found) => self.enter(row, &groups[group], found, sheet, &mut unsaved),
                    Err(failure) => {
                        failure.report(problems);
                        give_up(sheet, row, &failure);
                    }
                }
            }
            if saved_at.elapsed() > SAVE_EVERY {
                self.save(std::mem::take(&mut unsaved), sheet);
                saved_at = Instant::now();
            }
        });
        self.save(unsaved, sheet);
    }

    fn enter(&self, row: usize, group: &Group, found: Vec<Found>, sheet: &mut Sheet, unsaved: &mut Unsaved) {
        for (position, Found { outcome, worth }) in found.into_iter().enumerate() {
            if worth == Worth::Damaged {
                outcome.answer.reason.iter().for_each(|damage| self.batch.stored.problems.add(damage));
            }
            let id = sheet.id(outcome);
            let cells = sheet.row_mut(row);
            if worth == Worth::Refutes {
                return cells.fill(Some(id));
            }
            if let cell @ None = &mut cells[group.assertions[position]] {
                *cell = Some(id);
                if let (Worth::Lasting, Some(&key), Some(fingerprint)) =
                    (worth, group.keys.get(position), self.traces[row].fingerprint)
                {
                    unsaved.entry(key).or_default().entry(id).or_default().push(fingerprint);
                }
            }
        }
    }

    fn save(&self, unsaved: Unsaved, sheet: &Sheet) {
        let Some(cache) = &self.batch.cache else { return };
        for (key, outcomes) in unsaved {
            cache.add(key, &Vec::from_iter(outcomes.into_iter().map(|(id, traces)| (sheet.outcome(id), traces))));
        }
    }
}

/// The fingerprints of the traces that have each outcome.
type Unsaved = FxHashMap<Key, FxHashMap<OutcomeId, Vec<u128>>>;

/// What the cache knew of the trace still stands.
fn give_up(sheet: &mut Sheet, row: usize, failure: &Failure) {
    let id = sheet.id(Outcome::unknown(failure));
    sheet.row_mut(row).iter_mut().for_each(|cell| *cell = cell.or(Some(id)));
}

impl Found {
    /// `was_hurried` if the solver ran out of time anywhere in the replay.
    fn new((finding, failures): (Finding, Vec<FailedVisit>), was_hurried: bool, explain: bool) -> Self {
        let is_proof = matches!(finding.verdict, Verdict::Holds | Verdict::Violated | Verdict::Unreached);
        let worth = match finding.reason {
            Some(Reason::Contradiction { .. } | Reason::Unsatisfiable) => Worth::Refutes,
            Some(Reason::Damaged(_)) => Worth::Damaged,
            Some(Reason::Solver(_)) => Worth::Provisional,
            _ if was_hurried && (explain || !is_proof) => Worth::Provisional,
            _ => Worth::Lasting,
        };
        Self { outcome: Outcome { answer: Answer::from(&finding), forced: finding.forced, failures }, worth }
    }
}
