//! Generators that look for wrong verdicts, one for each way in which replay and the real run could part.
//! `tests/README.md` says how to run a campaign.

#[path = "../support/campaign.rs"]
mod campaign;
#[path = "../support/mixed_flags.rs"]
mod mixed_flags;
#[allow(dead_code)]
#[path = "../support/mod.rs"]
mod support;

mod choices;
mod coroutines;
mod exploring;
mod expressions;
mod float_modes;
mod libraries;
mod old_builds;
mod promises;
mod rows;
mod shortcuts;
mod sightings;
mod symbols;
mod threads;
