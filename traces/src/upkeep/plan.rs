//! Decides what becomes of each copy of each log.

use std::collections::BTreeMap;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::copy::LogCopy;
use crate::id::ProcessId;
use crate::lineage::Parents;
use crate::listing::{Found, Survey};
use crate::recording::{Fate, Inheritance, Strand};
use crate::{Run, RunId, RunKind, StoreError};

/// How many bytes of each strand of a copy are the past of runs that stay.
type Needs = BTreeMap<Strand, u64>;

pub enum Action {
    Keep,
    /// Only this much of it stays.
    Trim(Remains),
    Drop,
}

pub struct Remains {
    process: Option<Fate>,
    /// By `seq`.
    calls: FxHashMap<u64, Fate>,
    needs: Needs,
}

impl Remains {
    /// `orphans` are the runs whose past is erased.
    pub fn of(runs: &[&Run], orphans: &FxHashSet<RunId>, needs: Needs) -> Self {
        let fate = |run: &Run| if orphans.contains(&run.id) { Fate::Orphaned } else { Fate::Kept };
        let calls = runs.iter().filter(|run| run.kind == RunKind::Call).map(|run| (run.seq, fate(run))).collect();
        Self { process: runs.iter().find(|run| run.kind == RunKind::Process).map(|run| fate(run)), calls, needs }
    }

    pub fn fate(&self, strand: Strand) -> Fate {
        let as_run = if let Strand::Call(seq) = strand { self.calls.get(&seq).copied() } else { self.process };
        as_run.unwrap_or_else(|| self.needs.get(&strand).map_or(Fate::Gone, |&length| Fate::Past(length)))
    }
}

/// One action for each of `survey.found`. The processes that are `fixed` keep everything.
pub fn plan(
    survey: &Survey,
    doomed: &FxHashSet<RunId>,
    orphans: &FxHashSet<RunId>,
    fixed: &FxHashSet<ProcessId>,
) -> Result<Vec<Action>, StoreError> {
    let stays = |run: &Run| !doomed.contains(&run.id) || fixed.contains(&run.copy.process);
    let stays_whole = |run: &Run| stays(run) && (!orphans.contains(&run.id) || fixed.contains(&run.copy.process));
    let mut inheritances = Vec::new();
    for Found { copy, runs, .. } in &survey.found {
        let heirs = copy.heirs.iter().filter(|(strand, _)| runs.iter().any(|run| run.has(*strand) && stays_whole(run)));
        inheritances.extend(heirs.map(|(_, inheritance)| *inheritance));
    }
    let mut needs = needs(survey.parents.get_or_init(Parents::default), inheritances)?;

    let action = |(Found { copy, runs, .. }, mut firsts): (&Found, Vec<&Run>)| {
        let needs = needs.remove(&Arc::as_ptr(copy)).unwrap_or_default();
        firsts.retain(|run| stays(run));
        let is_needed = |(strand, length)| needs.get(&strand).is_some_and(|&needed| needed >= length);
        Ok(if fixed.contains(&copy.process) {
            Action::Keep
        } else if firsts.is_empty() && needs.is_empty() {
            Action::Drop
        } else if runs.iter().all(stays_whole) && (!copy.has_pasts || copy.recording()?.pasts().all(is_needed)) {
            Action::Keep
        } else {
            Action::Trim(Remains::of(&firsts, orphans, needs))
        })
    };
    survey.firsts().map(action).collect()
}

/// Follows each inheritance back through all the ancestors.
fn needs(parents: &Parents, mut pending: Vec<Inheritance>) -> Result<FxHashMap<*const LogCopy, Needs>, StoreError> {
    let (mut needs, mut covered) = (FxHashMap::<_, Needs>::default(), FxHashMap::default());
    // The longest come first and cover the rest, so a parent of many is read once.
    pending.sort_unstable_by_key(|inheritance| inheritance.length);
    while let Some(inheritance @ Inheritance { process, strand, length }) = pending.pop() {
        if covered.get(&(process, strand)).is_some_and(|&covered| covered >= length) {
            continue;
        }
        covered.insert((process, strand), length);
        if let Some((copy, course)) = parents.supplier(&inheritance)? {
            needs.entry(Arc::as_ptr(copy)).or_default().insert(strand, length);
            pending.extend(course.inheritance.as_deref());
        }
    }
    Ok(needs)
}
