//! Seeded rounds of a generator: a few in the suite, and as many as the environment asks for in a campaign.

use std::collections::BTreeMap;
use std::env;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use crate::support::{RETROCHECK, Sandbox};

/// What the rounds have seen, counted by name.
#[derive(Debug, Default)]
pub struct Tally(BTreeMap<String, u64>);

impl Tally {
    pub fn add(&mut self, what: impl Into<String>) {
        *self.0.entry(what.into()).or_default() += 1;
    }

    pub fn count(&self, what: &str) -> u64 {
        self.0.get(what).copied().unwrap_or(0)
    }
}

pub fn tested_retrocheck() -> PathBuf {
    let binary = env::var_os("TESTED_RETROCHECK").map_or(PathBuf::from(RETROCHECK), PathBuf::from);
    binary.canonicalize().expect("a retrocheck to test")
}

fn number(variable: &str) -> Option<u64> {
    Some(env::var(variable).ok()?.parse().unwrap_or_else(|_| panic!("{variable} must be a number")))
}

/// Gives `round` each seed and a new folder, which is kept if the round fails. Panics at the end if any did.
pub fn campaign(
    name: &str,
    rounds_in_suite: u64,
    mut round: impl FnMut(u64, &Sandbox, &mut Tally) -> Result<(), String>,
) -> Tally {
    let deadline = number("MINUTES").map(|minutes| Instant::now() + Duration::from_secs(60 * minutes));
    let rounds = number("ROUNDS").unwrap_or(if deadline.is_some() { u64::MAX } else { rounds_in_suite });
    let first = number("FIRST_SEED").unwrap_or(1);
    let (mut tally, mut failed) = (Tally::default(), Vec::new());
    for seed in (first..first.saturating_add(rounds)).take_while(|_| deadline.is_none_or(|end| Instant::now() < end)) {
        let sandbox = Sandbox::new();
        tally.add("rounds");
        if let Err(fault) = round(seed, &sandbox, &mut tally) {
            let kept = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("{name}-{seed}"));
            sandbox.command("cp").arg("-rT").arg(".").arg(&kept).assert().success();
            println!("{name}, seed {seed}, in {}: {fault}", kept.display());
            failed.push(seed);
        }
        if tally.count("rounds").is_multiple_of(50) {
            println!("{name}, up to seed {seed}: {:?}", tally.0);
        }
    }
    println!("{name}: {:?}", tally.0);
    assert!(failed.is_empty(), "these seeds of {name} failed: {failed:?}");
    tally
}
