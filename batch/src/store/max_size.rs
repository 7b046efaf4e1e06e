//! `--max-size`: which runs must go for a store to fit, and whether it ever can.

use std::fmt;

use anyhow::Result;
use retrocheck_traces::{Run, RunId, Store, Upkeep};
use rustc_hash::FxHashSet;

use super::begin_upkeep;
use crate::feedback::Feedback;
use crate::wording::counted;

const MAX_ROUNDS: usize = 8;

/// What a store takes when every run that can be dropped is gone.
pub struct MinSize {
    archive_bytes: u64,
    fixed_runs: usize,
    fixed_bytes: u64,
}

impl MinSize {
    fn bytes(&self) -> u64 {
        self.archive_bytes + self.fixed_bytes
    }
}

impl fmt::Display for MinSize {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [least, archives, fixed] = [self.bytes(), self.archive_bytes, self.fixed_bytes].map(rounded_up);
        write!(f, "the least that the store can take is {least}, as the archives of its builds stay")?;
        if self.fixed_runs > 0 {
            let runs = counted(self.fixed_runs, "run");
            write!(f, " ({archives}), with {runs} whose process is still running or has a damaged file ({fixed})")?;
        }
        Ok(())
    }
}

/// Adds the oldest runs to `to_drop` until the rest fit. If even dropping all would not do, it adds none.
pub fn choose_oldest(upkeep: &Upkeep, limit: u64, to_drop: &mut FxHashSet<RunId>) -> Result<Result<(), MinSize>> {
    let bytes_of = |runs: &[&Run]| runs.iter().map(|run| Upkeep::bytes_of(run)).sum::<u64>();
    let fixed_ids = upkeep.fixed_runs();
    let (fixed, mut others): (Vec<_>, Vec<_>) = upkeep.runs().into_iter().partition(|run| fixed_ids.contains(&run.id));
    let min_size =
        MinSize { archive_bytes: upkeep.archive_bytes()?, fixed_runs: fixed.len(), fixed_bytes: bytes_of(&fixed) };
    if min_size.bytes() > limit {
        return Ok(Err(min_size));
    }
    others.retain(|run| !to_drop.contains(&run.id));
    let mut size = min_size.bytes() + bytes_of(&others);
    for run in others {
        if size <= limit {
            break;
        }
        size -= Upkeep::bytes_of(run);
        to_drop.insert(run.id);
    }
    Ok(Ok(()))
}

/// Drops the oldest runs until the store fits, and adds their number to `dropped`.
///
/// It takes several rounds, since the space that a recorded call frees is known only once its log is rewritten. It
/// gives up after a few, since programs may keep adding runs, and at once if the running ones alone pass the limit.
pub fn shrink(store: &Store, limit: u64, dropped: &mut usize, feedback: &dyn Feedback) -> Result<Result<(), MinSize>> {
    for _ in 0..MAX_ROUNDS {
        let (upkeep, mut to_drop) = (begin_upkeep(store, feedback)?, FxHashSet::default());
        let outcome = choose_oldest(&upkeep, limit, &mut to_drop)?;
        if to_drop.is_empty() {
            return Ok(outcome);
        }
        upkeep.prune(&to_drop)?;
        *dropped += to_drop.len();
    }
    Ok(Ok(()))
}

/// Writes a size with two decimals, rounded up so that it is enough when given back as `--max-size`.
fn rounded_up(bytes: u64) -> String {
    let units = [("TiB", 40), ("GiB", 30), ("MiB", 20), ("KiB", 10)];
    let Some((unit, shift)) = units.into_iter().find(|&(_, shift)| bytes >> shift > 0) else {
        return format!("{bytes} B");
    };
    let hundredths = (u128::from(bytes) * 100).div_ceil(1 << shift);
    format!("{}.{:02} {unit}", hundredths / 100, hundredths % 100)
}

#[cfg(test)]
mod tests {
    use retrocheck_util::size::parse;

    use super::*;

    #[test]
    fn a_size_that_is_advised_is_enough() {
        assert_eq!(
            [0, 1023, 1024, 1025, 5 << 30].map(rounded_up),
            ["0 B", "1023 B", "1.00 KiB", "1.01 KiB", "5.00 GiB"]
        );
        for bytes in (0..5000).chain((0..5000).map(|step| step * 999_999_937)) {
            assert!(parse(&rounded_up(bytes), None).unwrap() >= bytes, "{bytes}");
        }
    }
}
