//! `--jobs`, the budgets of a replay, and `--no-cache`.

use std::num::NonZeroUsize;
use std::time::Duration;

use jiff::SignedDuration;
use retrocheck_batch::{BatchOptions, CacheMode};
use retrocheck_traces::parallel;
use retrocheck_util::size;

use crate::terminal::Terminal;

const DEFAULT_TIMEOUT: &str = "5m";
const DEFAULT_MAX_MEMORY: &str = "4G";

#[derive(clap::Args)]
pub struct BatchArgs {
    /// How many runs to replay at once [default: one a core]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,

    /// Give up on a run after this long: seconds, or like 500ms, 10m, 2h
    #[arg(long, value_name = "TIME", default_value = DEFAULT_TIMEOUT, value_parser = parse_time)]
    timeout: Duration,

    /// Give up on a run that takes more memory: megabytes, or like 512M, 16G
    #[arg(long, value_name = "SIZE", default_value = DEFAULT_MAX_MEMORY, value_parser = parse_size)]
    max_memory: u64,
}

/// For a command that has none of these options.
impl Default for BatchArgs {
    fn default() -> Self {
        let timeout = parse_time(DEFAULT_TIMEOUT).expect("it is a time");
        Self { jobs: None, timeout, max_memory: parse_size(DEFAULT_MAX_MEMORY).expect("it is a size") }
    }
}

impl BatchArgs {
    /// With no cache.
    pub fn options(&self) -> BatchOptions {
        BatchOptions {
            jobs: self.jobs.unwrap_or_else(parallel::cores),
            timeout: self.timeout,
            max_memory: self.max_memory,
            is_hasty: false,
            cache: CacheMode::Off,
            feedback: &Terminal,
        }
    }
}

#[derive(clap::Args)]
pub struct CachedBatchArgs {
    #[command(flatten)]
    batch: BatchArgs,

    /// Replay every run, and neither read nor write cached verdicts
    #[arg(long)]
    no_cache: bool,
}

impl CachedBatchArgs {
    pub fn options(&self) -> BatchOptions {
        self.with_cache(CacheMode::ReadWrite)
    }

    pub fn read_only_options(&self) -> BatchOptions {
        self.with_cache(CacheMode::ReadOnly)
    }

    fn with_cache(&self, mode: CacheMode) -> BatchOptions {
        BatchOptions { cache: if self.no_cache { CacheMode::Off } else { mode }, ..self.batch.options() }
    }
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
    size::parse(text, Some("M")).filter(|&bytes| bytes >= 1 << 20).ok_or(ADVICE)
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
}
