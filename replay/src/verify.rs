//! Replays a run with no assertions, to learn how far replay follows it and what it forgets on the way.

use std::collections::BTreeMap;

use retrocheck_program::{Build, ProgramError};
use retrocheck_traces::Trace;

use crate::image::Image;
use crate::replayer;
use crate::stop::{Interruption, Loss};
use crate::thread::Nobody;
use crate::worker::Worker;

/// A build that is ready for replay. Threads share one.
pub struct Verifier {
    image: Image,
}

/// How the replay of one run went.
#[derive(Debug, Default)]
pub struct Verification {
    /// Why replay did not get to the end of a stream, once for each such stream.
    pub stops: Vec<Interruption>,
    /// The file and line at which each stream ends that was cut short, and that replay followed that far.
    pub cuts: Vec<String>,
    /// How often replay forgot something, by file and line.
    pub losses: BTreeMap<(String, Loss), u64>,
}

impl Verifier {
    pub fn new(build: &Build) -> Result<Self, ProgramError> {
        Ok(Self { image: Image::load(build, &[])? })
    }

    pub fn verify(&self, worker: &mut Worker, mut trace: Trace) -> Verification {
        let report = loop {
            worker.solver.reset();
            let report = replayer::replay(&self.image, trace.clone(), &mut worker.solver, &mut Nobody);
            if !report.foretell(&mut trace) {
                break report;
            }
        };
        let mut verification = Verification { losses: report.losses, ..Verification::default() };
        for stop in report.stops {
            match stop {
                Interruption::CutShort { at } => verification.cuts.push(at),
                _ => verification.stops.push(stop),
            }
        }
        verification
    }
}
