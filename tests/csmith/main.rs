//! Soundness against an oracle that is not ours: random programs from Csmith, and what a plain build of them computes.
//!
//! Each seed gives a program, its input and some places to look at. A plain build reports the values there. Those values
//! become true assertions and their negations false ones, which are checked on a recorded run at each level.
//! `tests/README.md` says how to run a campaign.

mod claims;
mod generate;
#[path = "../support/matrix.rs"]
mod matrix;
mod probes;
#[allow(dead_code)]
#[path = "../support/mod.rs"]
mod support;
mod tally;
mod trial;

use std::env;
use std::path::{Path, PathBuf};

use crate::support::{RETROCHECK, Sandbox};
use crate::tally::Tally;

const HANDFUL: u64 = 8;

fn number(variable: &str) -> Option<u64> {
    Some(env::var(variable).ok()?.parse().unwrap_or_else(|_| panic!("{variable} must be a number")))
}

#[test]
fn random_programs_get_no_wrong_verdict() {
    let (count, mut seed) = (number("CSMITH_COUNT").unwrap_or(HANDFUL), number("CSMITH_FIRST").unwrap_or(1));
    let binary = env::var_os("CSMITH_RETROCHECK").map_or(PathBuf::from(RETROCHECK), PathBuf::from);
    let binary = binary.canonicalize().expect("a retrocheck to test");
    let mut tally = Tally::default();
    while tally.programs < count {
        let sandbox = Sandbox::new();
        let outcome = trial::run(seed, &binary, &sandbox);
        if tally.add(seed, outcome).is_err() {
            let kept = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("csmith-{seed}"));
            sandbox.command("cp").arg("-rT").arg(".").arg(&kept).assert().success();
            println!("seed {seed}: its files are in {}", kept.display());
        }
        seed += 1;
        if tally.programs.is_multiple_of(50) || tally.programs == count {
            println!("up to seed {}: {tally}", seed - 1);
        }
    }
    assert!(tally.failed.is_empty(), "these seeds failed: {:?}", tally.failed);
    assert!(tally.settles_nearly_all_at_inputs(), "too much stays open at `inputs`");
}
