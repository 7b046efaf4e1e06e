//! `--max-size`: which runs must go for a store to fit, and whether it ever can.

use std::fmt;

use anyhow::Result;
use retrocheck_traces::{Run, RunId, Store, Upkeep};
use rustc_hash::FxHashSet;

use crate::terminal::counted;
use crate::{size, store};

const MAX_ROUNDS: usize = 8;

/// What a store takes when every run that can be dropped is gone.
pub struct Floor {
    archive_bytes: u64,
    fixed_runs: usize,
    fixed_bytes: u64,
}

impl Floor {
    fn bytes(&self) -> u64 {
        self.archive_bytes + self.fixed_bytes
    }
}

impl fmt::Display for Floor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [least, archives, fixed] = [self.bytes(), self.archive_bytes, self.fixed_bytes].map(size::rounded_up);
        write!(f, "the least that the store can take is {least}, as the archives of its builds stay")?;
        if self.fixed_runs > 0 {
            let runs = counted(self.fixed_runs, "run");
            write!(f, " ({archives}), with {runs} whose process is still running or has a damaged file ({fixed})")?;
        }
        Ok(())
    }
}

/// Adds the oldest runs to `doomed` until the rest fit. If even dropping all would not do, it adds none.
pub fn doom_oldest(upkeep: &Upkeep, limit: u64, doomed: &mut FxHashSet<RunId>) -> Result<Result<(), Floor>> {
    let bytes_of = |runs: &[&Run]| runs.iter().map(|run| Upkeep::bytes_of(run)).sum::<u64>();
    let fixed_ids = upkeep.fixed_runs();
    let (fixed, mut others): (Vec<_>, Vec<_>) = upkeep.runs().into_iter().partition(|run| fixed_ids.contains(&run.id));
    let floor =
        Floor { archive_bytes: upkeep.archive_bytes()?, fixed_runs: fixed.len(), fixed_bytes: bytes_of(&fixed) };
    if floor.bytes() > limit {
        return Ok(Err(floor));
    }
    others.retain(|run| !doomed.contains(&run.id));
    let mut size = floor.bytes() + bytes_of(&others);
    for run in others {
        if size <= limit {
            break;
        }
        size -= Upkeep::bytes_of(run);
        doomed.insert(run.id);
    }
    Ok(Ok(()))
}

/// What a call frees is known only once its log is written anew, so this looks again. It gives up after a few rounds,
/// since programs may keep adding runs, and at once if those that are running have outgrown the limit.
pub fn shrink(store: &Store, limit: u64, dropped: &mut usize) -> Result<Result<(), Floor>> {
    for _ in 0..MAX_ROUNDS {
        let (upkeep, mut doomed) = (store::begin_upkeep(store)?, FxHashSet::default());
        let outcome = doom_oldest(&upkeep, limit, &mut doomed)?;
        if doomed.is_empty() {
            return Ok(outcome);
        }
        upkeep.prune(&doomed)?;
        *dropped += doomed.len();
    }
    Ok(Ok(()))
}
