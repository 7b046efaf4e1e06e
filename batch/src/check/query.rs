//! Fills a table of verdicts: from the cache where it can, and by replay for just the assertions that are left.

use std::marker::PhantomData;
use std::ops::Range;
use std::time::{Duration, Instant};

use anyhow::ensure;
use retrocheck_monitor::{Finding, Reason, Verdict};
use retrocheck_replay::Interruption;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::Batch;
use super::builds::{BoundBuild, blame_build};
use super::distinct::DistinctTrace;
use super::evaluator::TraceEvaluator;
use super::families;
use super::table::{EntryId, TableEntry, VerdictTable};
use crate::cache::CacheKey;
use crate::pool::WorkerState;
use crate::results::RunAnswer;
use crate::store::StoredRuns;

/// How often new verdicts go to the cache, which is the most work that a `kill -9` can lose.
const SAVE_EVERY: Duration = Duration::from_secs(1);

/// Asks for some cells of the table of traces and assertions, as the evaluator `E` finds them.
pub struct VerdictQuery<'a, E, W> {
    batch: &'a Batch<'a>,
    /// The table's rows, build by build.
    traces: Vec<&'a DistinctTrace<'a>>,
    /// Says of a row and an assertion whether that cell is to be filled.
    is_wanted: W,
    evaluator: PhantomData<E>,
}

/// Assertions that are checked together on one build. Each group costs a worker a load of that build.
struct AssertionGroup<'a> {
    build: &'a BoundBuild<'a>,
    assertions: Vec<usize>,
    /// The cache file of each assertion. Empty if there is no cache.
    keys: Vec<CacheKey>,
}

/// One replay: a row's trace with a group's assertions.
struct RowTask {
    row: usize,
    group: usize,
}

/// One assertion's result, as a worker sends it to its parent.
#[derive(Serialize, Deserialize)]
struct EvaluatedEntry<D> {
    entry: TableEntry<D>,
    cacheability: Cacheability,
}

/// Whether a result would be the same next time. Only a `Final` one is cached.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
enum Cacheability {
    Final,
    /// The solver ran out of time, so another try may settle more.
    Provisional,
    /// A file was damaged when it was read.
    Damaged,
    /// No execution fits the trace, so no verdict stands, whichever assertion brought that to light.
    Refutes,
}

impl<'a, E: TraceEvaluator<'a>, W: Fn(usize, usize) -> bool> VerdictQuery<'a, E, W> {
    pub fn new(batch: &'a Batch<'a>, traces: Vec<&'a DistinctTrace<'a>>, is_wanted: W) -> Self {
        Self { batch, traces, is_wanted, evaluator: PhantomData }
    }

    /// Gives a table in which every wanted cell is filled.
    pub fn answer(&self) -> VerdictTable<E::Details> {
        let mut table = VerdictTable::new(self.traces.len(), self.batch.assertions.len());
        let (mut groups, mut tasks, mut start) = (Vec::new(), Vec::new(), 0);
        for traces in self.traces.chunk_by(|a, b| a.build == b.build) {
            let rows = start..start + traces.len();
            start = rows.end;
            match &self.batch.builds[traces[0].build] {
                Ok(build) => {
                    let keys = self.read_cache(build, rows.clone(), &mut table);
                    for (assertions, rows) in self.missing_cells(rows, &table) {
                        tasks.extend(rows.into_iter().map(|row| RowTask { row, group: groups.len() }));
                        let keys = assertions.iter().filter_map(|&assertion| keys.get(assertion).copied()).collect();
                        groups.push(AssertionGroup { build, assertions, keys });
                    }
                }
                Err(failure) => rows.for_each(|row| table.give_up(row, failure)),
            }
        }
        tracing::debug!(
            traces = self.traces.len(),
            replays = tasks.len(),
            explain = E::DETAILS_NAME.is_some(),
            "asked the cache"
        );
        self.replay(&groups, &tasks, &mut table);
        table
    }

    /// Fills the cells of these rows that the cache knows, and gives each assertion's cache key.
    fn read_cache(
        &self,
        build: &BoundBuild,
        rows: Range<usize>,
        table: &mut VerdictTable<E::Details>,
    ) -> Vec<CacheKey> {
        let Some(cache) = &self.batch.cache else { return Vec::new() };
        let row_of: FxHashMap<u128, usize> =
            rows.clone().filter_map(|row| Some((self.traces[row].fingerprint?, row))).collect();
        let read_cache = |assertion| {
            let key = cache.verdict_key(&build.first_run.modules, &build.bound, assertion, E::DETAILS_NAME);
            if rows.clone().any(|row| (self.is_wanted)(row, assertion)) {
                for (entry, fingerprints) in cache.read(key) {
                    let id = table.intern(entry);
                    let rows = fingerprints.iter().filter_map(|fingerprint| row_of.get(fingerprint));
                    rows.for_each(|&row| table.row_mut(row)[assertion] = Some(id));
                }
            }
            key
        };
        (0..self.batch.assertions.len()).map(read_cache).collect()
    }

    /// Groups the empty cells as pairs of assertions and rows. There are at most two groups, since each costs a load of
    /// the build: new runs, which lack every assertion, and the rest, with each assertion that any of them lacks.
    fn missing_cells(
        &self,
        rows: Range<usize>,
        table: &VerdictTable<E::Details>,
    ) -> impl Iterator<Item = (Vec<usize>, Vec<usize>)> {
        let all = 0..self.batch.assertions.len();
        let lacks =
            |row: usize, assertion: usize| table.row(row)[assertion].is_none() && (self.is_wanted)(row, assertion);
        let open = rows.filter(|&row| all.clone().any(|assertion| lacks(row, assertion)));
        let (new, others): (Vec<_>, Vec<_>) = open.partition(|&row| all.clone().all(|assertion| lacks(row, assertion)));
        let lacking = all.clone().filter(|&assertion| others.iter().any(|&row| lacks(row, assertion))).collect();
        [(lacking, others), (all.collect(), new)].into_iter().filter(|(_, rows)| !rows.is_empty())
    }

    fn replay(&self, groups: &[AssertionGroup<'a>], tasks: &[RowTask], table: &mut VerdictTable<E::Details>) {
        let Batch { stored: StoredRuns { store, problems, .. }, options, .. } = *self.batch;
        let (traces, explain) = (&self.traces, E::DETAILS_NAME.is_some());
        let work = |task: usize, trace, state: &mut WorkerState<E>| {
            let RowTask { row, group } = tasks[task];
            let (run, AssertionGroup { build, assertions, .. }) = (traces[row].run, &groups[group]);
            let _span = tracing::debug_span!("run", id = %run.id).entered();
            let load = || blame_build(run, || E::load(build, assertions));
            state.replay(group, load, |evaluator, worker| {
                tracing::debug!("replaying");
                let timeouts = worker.timeouts();
                let findings = evaluator.evaluate(worker, trace);
                ensure!(findings.len() == assertions.len(), "a bug in retrocheck: an assertion has no verdict");
                tracing::debug!(explain, assertions = assertions.len(), "replayed");
                let solver_timed_out = worker.timeouts() > timeouts;
                Ok(Vec::from_iter(
                    findings.into_iter().map(|finding| EvaluatedEntry::new(finding, solver_timed_out, explain)),
                ))
            })
        };

        let (mut unsaved, mut saved_at) = (Unsaved::default(), Instant::now());
        let runs = Vec::from_iter(tasks.iter().map(|task| (task.group, traces[task.row].run)));
        families::replay(options, E::ACTIVITY, (store, &runs), work, |done| {
            for (task, result) in done {
                let RowTask { row, group } = tasks[task];
                match result {
                    Ok(found) => self.record(row, &groups[group], found, table, &mut unsaved),
                    Err(failure) => {
                        failure.report(problems);
                        table.give_up(row, &failure);
                    }
                }
            }
            if saved_at.elapsed() > SAVE_EVERY {
                self.save(std::mem::take(&mut unsaved), table);
                saved_at = Instant::now();
            }
        });
        self.save(unsaved, table);
    }

    /// Enters the results of one replay in their row, and notes those that the cache should keep.
    fn record(
        &self,
        row: usize,
        group: &AssertionGroup,
        found: Vec<EvaluatedEntry<E::Details>>,
        table: &mut VerdictTable<E::Details>,
        unsaved: &mut Unsaved,
    ) {
        for (position, EvaluatedEntry { entry, cacheability }) in found.into_iter().enumerate() {
            if cacheability == Cacheability::Damaged {
                entry.answer.reason.iter().for_each(|damage| self.batch.stored.problems.add(damage));
            }
            let id = table.intern(entry);
            let cells = table.row_mut(row);
            if cacheability == Cacheability::Refutes {
                return cells.fill(Some(id));
            }
            if let cell @ None = &mut cells[group.assertions[position]] {
                *cell = Some(id);
                if let (Cacheability::Final, Some(&key), Some(fingerprint)) =
                    (cacheability, group.keys.get(position), self.traces[row].fingerprint)
                {
                    unsaved.entry(key).or_default().entry(id).or_default().push(fingerprint);
                }
            }
        }
    }

    fn save(&self, unsaved: Unsaved, table: &VerdictTable<E::Details>) {
        let Some(cache) = &self.batch.cache else { return };
        for (key, entries) in unsaved {
            cache.add(key, &Vec::from_iter(entries.into_iter().map(|(id, traces)| (table.entry(id), traces))));
        }
    }
}

/// Results that the cache does not have yet: for each file and entry, the fingerprints of the traces.
type Unsaved = FxHashMap<CacheKey, FxHashMap<EntryId, Vec<u128>>>;

impl<D> EvaluatedEntry<D> {
    /// After a time-out anywhere in the replay, only a proved verdict is final, and no details are.
    fn new((finding, details): (Finding, D), solver_timed_out: bool, explain: bool) -> Self {
        let is_proof = matches!(finding.verdict, Verdict::Holds | Verdict::Violated | Verdict::Unreached);
        let cacheability = match finding.reason {
            Some(Reason::Replay(Interruption::Contradiction { .. }) | Reason::Unsatisfiable) => Cacheability::Refutes,
            Some(Reason::Replay(Interruption::Damaged(_))) => Cacheability::Damaged,
            Some(Reason::Solver(_)) => Cacheability::Provisional,
            _ if solver_timed_out && (explain || !is_proof) => Cacheability::Provisional,
            _ => Cacheability::Final,
        };
        Self { entry: TableEntry { answer: RunAnswer::from(&finding), details }, cacheability }
    }
}
