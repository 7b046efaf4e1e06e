//! Follows a trace: runs each of its streams on a thread, and takes every decision from it.

mod callbacks;
mod causes;
mod decisions;
mod events;
mod fast_path;
mod float_modes;
mod jumps;
mod lost_tail;
mod machine;

use std::collections::BTreeMap;

use retrocheck_program::ir::Function;
use retrocheck_solver::Solver;
use retrocheck_traces::{RunKind, Stream, StreamKind, Trace};

use self::jumps::Jump;
use crate::image::Image;
use crate::memory::{HandlerWrites, Past};
use crate::reader::Reader;
use crate::state::State;
use crate::stop::{Interruption, Loss};
use crate::thread::{Observer, Thread};

/// How a replay went, apart from what the observer saw.
#[derive(Debug, Default)]
pub struct ReplayReport {
    /// Why nothing can be concluded at all.
    pub contradiction: Option<Interruption>,
    /// Why a stream was not followed to the end of its run.
    pub stops: Vec<Interruption>,
    /// For each watch, why visits of it may have been lost.
    missed: Vec<Option<Interruption>>,
    /// How often replay forgot something, by file and line.
    pub losses: BTreeMap<(String, Loss), u64>,
    /// The flags of the floating-point modes that came after a result which they would have changed.
    unforeseen_float_modes: u8,
}

impl ReplayReport {
    pub fn missed(&self, watch: usize) -> Option<&Interruption> {
        self.missed[watch].as_ref()
    }
}

/// Replays each stream of a run in turn. They share the solver, but nothing that they know of memory.
pub fn replay(image: &Image, trace: Trace, solver: &mut Solver, observer: &mut dyn Observer) -> ReplayReport {
    let mut report = ReplayReport { missed: vec![None; image.watch_count], ..ReplayReport::default() };
    for (watch, function) in &image.program.blind_watches {
        report.missed[*watch as usize] = Some(Interruption::NotRecorded(function.clone()));
    }
    let (handlers, threads): (Vec<Stream>, _) =
        trace.streams.into_iter().partition(|it| it.kind == StreamKind::Handler);
    let concurrent =
        threads.len() > 1 || trace.unrecorded_activity || threads.iter().any(|it| it.kind != StreamKind::Main);
    let mut follow = |stream: Stream, handlers: &HandlerWrites| {
        let begins_process = trace.kind == RunKind::Process && stream.kind == StreamKind::Main;
        let past = if begins_process { Past::None } else { Past::Unknown };
        let mut state = State::new(&image.program, solver, past, handlers);
        state.float_mode = image.first_float_mode;
        state.float_mode.foresee(trace.float_modes);
        if image.may_hear_addresses {
            state.memory.leak_all_addresses();
        } else if image.has_fixed_addresses {
            state.memory.leak_fixed_addresses();
        }
        observer.begin(stream.kind, &mut state);
        let thread = Thread::new(image, state, past, concurrent);
        Replayer::new(thread, Reader::new(stream), trace.kind, observer).follow(&mut report)
    };

    // Handlers go first, since the others must know what can change under them.
    let everything = HandlerWrites { anywhere: true, statics: Vec::new(), libc_state: true };
    let anywhere = trace.unrecorded_handlers && image.may_handle_signals || image.may_be_written_by_kernel;
    let mut written = HandlerWrites { anywhere, ..HandlerWrites::default() };
    for stream in handlers {
        let writes = follow(stream, &everything);
        written.anywhere |= writes.anywhere;
        written.libc_state |= writes.libc_state;
        written.statics.extend(writes.statics);
    }
    for stream in threads {
        follow(stream, &written);
    }
    report
}

/// The replay of one stream.
struct Replayer<'a, 'o> {
    thread: Thread<'a>,
    reader: Reader,
    kind: RunKind,
    observer: &'o mut dyn Observer,
    /// What is left of the current acyclic region's path id. `None` until a decision needs it.
    path: Option<u64>,
    /// Whether the next thing in the stream is an event: the thread is in a call that has left its unit, or in none.
    is_external: bool,
    jumps: Vec<Jump>,
    setjmp_count: u64,
    /// How many loop heads have been passed since the last byte of the stream.
    silent_iterations: u32,
    /// How often each op forgot something, by its function and its index there.
    losses: BTreeMap<(*const Function, usize, Loss), (&'a Function, u64)>,
}

impl<'a, 'o> Replayer<'a, 'o> {
    fn new(thread: Thread<'a>, reader: Reader, kind: RunKind, observer: &'o mut dyn Observer) -> Self {
        Self {
            thread,
            reader,
            kind,
            observer,
            path: None,
            is_external: true,
            jumps: Vec::new(),
            setjmp_count: 0,
            silent_iterations: 0,
            losses: BTreeMap::new(),
        }
    }

    /// Replays the stream as far as it goes, and gives what it wrote, which matters if it is a handler's.
    fn follow(mut self, report: &mut ReplayReport) -> HandlerWrites {
        let Err(stop) = self.run();
        let stops_before = report.stops.len();
        self.conclude(stop, report);
        report.unforeseen_float_modes |= self.thread.state.float_mode.unforeseen();
        if self.thread.state.is_out_of_terms() {
            report.losses.insert((self.thread.position(), Loss::TermsSpent), 1);
        }
        for ((_, op, loss), (function, count)) in std::mem::take(&mut self.losses) {
            *report.losses.entry((self.thread.program.position(function, op), loss)).or_default() += count;
        }
        let writes = self.thread.state.memory.handler_writes();
        HandlerWrites { anywhere: writes.anywhere || report.stops.len() > stops_before, ..writes }
    }

    fn note_loss(&mut self) {
        if let Some(journal) = self.thread.state.memory.journal.clone() {
            self.write_journal(&journal);
        }
        if let (Some(loss), Some(frame)) = (self.thread.state.memory.loss.take(), self.thread.frames.last()) {
            let key = (std::ptr::from_ref(frame.function), frame.next.saturating_sub(1), loss);
            self.losses.entry(key).or_insert((frame.function, 0)).1 += 1;
        }
    }
}
