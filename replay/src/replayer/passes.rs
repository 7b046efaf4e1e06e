//! The passes by which replay finds a run's data races, before the pass that an observer sees.
//!
//! The first pass knows of no race, so it may take a value that the run never had. It then passes over the faults that
//! follow, and goes on noting writes. Each later pass leaves open what the one before found contended. Once a pass
//! finds no write that it had not expected, all its values were right.

use std::rc::Rc;

use retrocheck_solver::Solver;
use retrocheck_traces::protocol::order::EVENT_ARRIVED;
use retrocheck_traces::{Ending, RunKind, Stream, StreamKind, Trace};

use super::replay_once;
use crate::image::Image;
use crate::memory::Foresight;
use crate::reader::Reader;
use crate::thread::Nobody;

/// If that many do not come to rest, each thread is replayed on its own, and knows nothing that others can reach.
const MAX_PASSES: usize = 10;
/// So many passes may drop the writes that wrong values led an earlier one to.
const FORGETFUL_PASSES: usize = 3;

/// How the threads of a run are replayed together.
pub(super) struct Pass {
    pub foresight: Rc<Foresight>,
    pub is_tolerant: bool,
}

/// What such a replay has found.
#[derive(Default)]
pub(super) struct Findings {
    pub foresight: Foresight,
    pub tolerated_faults: u64,
}

/// Reads the ticket with which a thread began.
pub(super) fn first_ticket(reader: &mut Reader) -> Option<u64> {
    (reader.byte().ok()? == EVENT_ARRIVED).then_some(())?;
    reader.number().and_then(|distance| reader.ticket(distance)).ok()
}

/// Whether the trace has every thread that ran recorded code, and their order.
pub(super) fn has_order(image: &Image, trace: &Trace) -> bool {
    let of_kind = |kind| trace.streams.iter().filter(move |stream| stream.kind == kind);
    let has_ticket = |stream: &Stream| first_ticket(&mut Reader::new(stream.clone())).is_some();
    // One that was killed before its first function has done nothing.
    let is_idle = |stream: &Stream| stream.remaining() == 0 && stream.ending != Ending::Lost;
    (image.takes_tickets && trace.kind == RunKind::Process && !trace.unrecorded_activity)
        && of_kind(StreamKind::Main).count() == 1
        && of_kind(StreamKind::Thread).any(has_ticket)
        && of_kind(StreamKind::Thread).all(|stream| is_idle(stream) || has_ticket(stream))
}

/// The pass that replays a run's threads together, if they can be. It resets the solver if it has used it.
pub(super) fn last_pass(image: &Image, trace: &Trace, solver: &mut Solver) -> Option<Pass> {
    has_order(image, trace).then_some(())?;
    let mut pass = Pass { foresight: Rc::default(), is_tolerant: true };
    for number in 1..=MAX_PASSES {
        let (_, mut found) = replay_once(image, trace.clone(), solver, &mut Nobody, Some(&pass));
        solver.reset();
        let is_at_rest = pass.foresight.covers(&found.foresight);
        if !is_at_rest {
            if number > FORGETFUL_PASSES {
                found.foresight.absorb(&pass.foresight);
            }
            pass.foresight = Rc::new(found.foresight);
        }
        if is_at_rest || !pass.foresight.has_writes() {
            // The faults are the run's own. A pass that stops at them leaves those threads' later writes unseen.
            pass.is_tolerant = false;
            if found.tolerated_faults == 0 {
                return Some(pass);
            }
        }
    }
    None
}
