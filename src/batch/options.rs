//! How many runs are replayed at once, and what each may cost.

use std::num::NonZeroUsize;
use std::time::Duration;

use jiff::SignedDuration;
use retrocheck_replay::SolverLimits;
use retrocheck_traces::{Store, parallel};

use super::cache::Cache;

const HASTY: SolverLimits = SolverLimits { run: Duration::from_secs(3), query: Duration::from_millis(100) };

#[derive(Clone, clap::Args)]
pub struct BatchOptions {
    /// How many runs to replay at once [default: one a core]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,

    /// Give up on a run after this long: seconds, or like 500ms, 10m, 2h
    #[arg(long, value_name = "TIME", default_value = "5m", value_parser = parse_time)]
    pub(super) timeout: Duration,

    /// Give up on a run that takes more memory: megabytes, or like 512M, 16G
    #[arg(long, value_name = "SIZE", default_value = "4G", value_parser = parse_size)]
    pub(super) max_memory: u64,

    #[arg(skip)]
    is_hasty: bool,
}

#[derive(clap::Args)]
pub struct CheckOptions {
    #[command(flatten)]
    pub(super) batch: BatchOptions,

    /// Replay every run, and neither read nor write cached verdicts
    #[arg(long)]
    no_cache: bool,

    /// Whether the store is left just as it is, its cache included.
    #[arg(skip)]
    pub is_read_only: bool,
}

/// With no cache, for checks that will not be asked for again.
impl From<BatchOptions> for CheckOptions {
    fn from(batch: BatchOptions) -> Self {
        Self { batch, no_cache: true, is_read_only: false }
    }
}

impl CheckOptions {
    pub fn batch(&self) -> &BatchOptions {
        &self.batch
    }

    pub(super) fn cache(&self, store: &Store) -> Option<Cache> {
        if self.no_cache { None } else { Cache::open(store.path(), !self.is_read_only) }
    }
}

impl BatchOptions {
    pub fn jobs(&self) -> NonZeroUsize {
        self.jobs.unwrap_or_else(parallel::cores)
    }

    /// For guesses, of which one that is hard to prove is not worth the wait.
    pub fn hasty(&self) -> Self {
        Self { is_hasty: true, ..self.clone() }
    }

    pub fn max_memory(&self) -> u64 {
        self.max_memory
    }

    /// The budgets, for a `check` in another process.
    pub fn arguments(&self) -> [String; 2] {
        [format!("--timeout={}", self.timeout.as_secs_f64()), format!("--max-memory={}K", self.max_memory >> 10)]
    }

    pub(super) fn solver_limits(&self) -> SolverLimits {
        let limits = solver_limits(self.timeout);
        let hasty = SolverLimits { run: limits.run.min(HASTY.run), query: limits.query.min(HASTY.query) };
        if self.is_hasty { hasty } else { limits }
    }
}

/// The solver stops well before the run's time is up, since one hard assertion should not cost the others their
/// verdicts. A question that it can answer at all seldom takes long, so its share of a long time is smaller.
fn solver_limits(timeout: Duration) -> SolverLimits {
    let run = SolverLimits::default().run.clamp(timeout / 15, timeout / 3);
    let whole_milliseconds = |time: Duration| Duration::from_millis(time.as_millis().max(1) as u64);
    SolverLimits { run: whole_milliseconds(run), query: whole_milliseconds(run / 5) }
}

pub fn parse_time(text: &str) -> Result<Duration, &'static str> {
    let time = match text.parse() {
        Ok(seconds) => SignedDuration::try_from_secs_f64(seconds).ok(),
        Err(_) => text.parse().ok(),
    };
    let time = time.filter(|time| time.is_positive() && time.as_secs() <= u32::MAX.into());
    time.map(SignedDuration::unsigned_abs).ok_or("give a time above 0, such as 30 (seconds), 500ms, 10m or 2h")
}

fn parse_size(text: &str) -> Result<u64, &'static str> {
    const ADVICE: &str = "give a size of at least 1M, such as 512 (megabytes), 512M or 16G";
    crate::size::parse(text, Some("M")).filter(|&bytes| bytes >= 1 << 20).ok_or(ADVICE)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn times_and_sizes_are_read_as_people_write_them() {
        let milliseconds = ["30", "0.5", "500ms", "10m", "1h30m"].map(|text| parse_time(text).unwrap().as_millis());
        assert_eq!(milliseconds, [30_000, 500, 500, 600_000, 5_400_000]);
        let megabytes = ["512", "512M", "1.5g", "2 GiB", "2048kB"].map(|text| parse_size(text).unwrap() >> 20);
        assert_eq!(megabytes, [512, 512, 1536, 2048, 2]);
        for bad in ["", "0", "-1", "nan", "inf", "1e300", "soon", "5 parsecs", "9999999999999999999999"] {
            assert!(parse_time(bad).is_err() && parse_size(bad).is_err(), "{bad}");
        }
    }

    #[test]
    fn the_solver_has_a_share_of_the_time() {
        let run = |seconds| solver_limits(Duration::from_secs(seconds)).run.as_secs();
        assert_eq!([3, 60, 300, 3000].map(run), [1, 20, 20, 200]);
        assert_eq!(solver_limits(Duration::from_secs(300)), SolverLimits::default());
    }
}
