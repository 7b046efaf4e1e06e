//! Soundness against an oracle that is not ours: random programs from Csmith, and what a plain build of them computes.
//!
//! Each seed gives a program, its input and some places to look at. A plain build reports the values there. Those values
//! become true assertions and their negations false ones, which are checked on a recorded run at each level.
//! `tests/README.md` says how to run a campaign.

#[path = "../support/campaign.rs"]
mod campaign;
mod claims;
#[path = "../support/compiled.rs"]
mod compiled;
mod generate;
mod judge;
#[path = "../support/mixed_flags.rs"]
mod mixed_flags;
mod probes;
#[allow(dead_code)]
#[path = "../support/mod.rs"]
mod support;
mod trial;

use crate::campaign::{campaign, tested_retrocheck};

#[test]
fn random_programs_get_no_wrong_verdict() {
    let retrocheck = tested_retrocheck();
    let tally = campaign("csmith", 8, |seed, sandbox, tally| {
        judge::judge(seed, trial::run(seed, &retrocheck, sandbox).map_err(|error| format!("{error:#}"))?, tally)
    });
    let (settled, assertions) = (tally.count("inputs: settled"), tally.count("inputs: assertions"));
    assert!(settled > 0 && settled * 100 >= assertions * 99, "too much stays open at `inputs`");
}
