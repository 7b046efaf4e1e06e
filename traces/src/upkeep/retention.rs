//! Decides what becomes of each copy of each log.

use std::collections::BTreeMap;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::copy::LogCopy;
use crate::id::ProcessId;
use crate::lineage::Parents;
use crate::listing::{ScannedLog, StoreScan};
use crate::recording::{Inheritance, Retention, StreamKey};
use crate::{Run, RunId, RunKind, StoreError};

/// How many bytes of each stream or call of a copy are the past of runs that stay.
type Needs = BTreeMap<StreamKey, u64>;

pub enum Action {
    Keep,
    /// Only this much of it stays.
    Trim(Trimming),
    Drop,
}

pub struct Trimming {
    process: Option<Retention>,
    /// By `seq`.
    calls: FxHashMap<u64, Retention>,
    needs: Needs,
}

impl Trimming {
    /// `orphans` are the runs whose past is erased.
    pub fn of(runs: &[&Run], orphans: &FxHashSet<RunId>, needs: Needs) -> Self {
        let retention = |run: &Run| if orphans.contains(&run.id) { Retention::Orphaned } else { Retention::Kept };
        let calls = runs.iter().filter(|run| run.kind == RunKind::Call).map(|run| (run.seq, retention(run))).collect();
        Self { process: runs.iter().find(|run| run.kind == RunKind::Process).map(|run| retention(run)), calls, needs }
    }

    pub fn retention(&self, key: StreamKey) -> Retention {
        let as_run = if let StreamKey::Call(seq) = key { self.calls.get(&seq).copied() } else { self.process };
        as_run.unwrap_or_else(|| self.needs.get(&key).map_or(Retention::Gone, |&length| Retention::Past(length)))
    }
}

/// One action for each of `scan.found`. The processes that are `fixed` keep everything.
pub fn choose_actions(
    scan: &StoreScan,
    doomed: &FxHashSet<RunId>,
    orphans: &FxHashSet<RunId>,
    fixed: &FxHashSet<ProcessId>,
) -> Result<Vec<Action>, StoreError> {
    let stays = |run: &Run| !doomed.contains(&run.id) || fixed.contains(&run.copy.process);
    let stays_whole = |run: &Run| stays(run) && (!orphans.contains(&run.id) || fixed.contains(&run.copy.process));
    let mut inheritances = Vec::new();
    for ScannedLog { copy, runs, .. } in &scan.found {
        let continuations =
            copy.continuations.iter().filter(|(key, _)| runs.iter().any(|run| run.has(*key) && stays_whole(run)));
        inheritances.extend(continuations.map(|(_, inheritance)| *inheritance));
    }
    let mut needs = needs(scan.parents.get_or_init(Parents::default), inheritances)?;

    let action = |(ScannedLog { copy, runs, .. }, mut firsts): (&ScannedLog, Vec<&Run>)| {
        let needs = needs.remove(&Arc::as_ptr(copy)).unwrap_or_default();
        firsts.retain(|run| stays(run));
        let is_needed = |(key, length)| needs.get(&key).is_some_and(|&needed| needed >= length);
        Ok(if fixed.contains(&copy.process) {
            Action::Keep
        } else if firsts.is_empty() && needs.is_empty() {
            Action::Drop
        } else if runs.iter().all(stays_whole) && (!copy.has_pasts || copy.recording()?.pasts().all(is_needed)) {
            Action::Keep
        } else {
            Action::Trim(Trimming::of(&firsts, orphans, needs))
        })
    };
    scan.firsts().map(action).collect()
}

/// Follows each inheritance back through all the ancestors.
fn needs(parents: &Parents, mut pending: Vec<Inheritance>) -> Result<FxHashMap<*const LogCopy, Needs>, StoreError> {
    let (mut needs, mut covered) = (FxHashMap::<_, Needs>::default(), FxHashMap::default());
    // The longest come first and cover the rest, so a parent of many is read once.
    pending.sort_unstable_by_key(|inheritance| inheritance.length);
    while let Some(inheritance @ Inheritance { process, key, length }) = pending.pop() {
        if covered.get(&(process, key)).is_some_and(|&covered| covered >= length) {
            continue;
        }
        covered.insert((process, key), length);
        if let Some(supply) = parents.supplier(&inheritance)? {
            needs.entry(Arc::as_ptr(&supply.copy)).or_default().insert(key, length);
            pending.extend(supply.data.inheritance.as_deref());
        }
    }
    Ok(needs)
}
