//! Follows a trace: runs each of its streams on a thread, and takes every decision from it.

mod callbacks;
mod causes;
mod coroutines;
mod decisions;
mod events;
mod fast_path;
mod float_modes;
mod gaps;
mod jumps;
mod lost_tail;
mod machine;
mod native;
mod passes;
mod schedule;

use std::collections::BTreeMap;

use retrocheck_program::ir::Function;
use retrocheck_solver::Solver;
use retrocheck_traces::{RunKind, Stream, StreamKind, Trace};

use self::coroutines::Coroutines;
use self::jumps::Jump;
use self::passes::{Findings, Pass};
use self::schedule::Schedule;
use crate::compiler::Compiler;
use crate::image::Image;
use crate::memory::{HandlerWrites, Past};
use crate::reader::Reader;
use crate::state::State;
use crate::stop::{Interruption, Loss, Stop};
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
    /// Whether some of those visits were lost in the middle of a stream, so that later ones lack their past.
    pub has_gaps: bool,
    /// How often replay forgot something, by file and line.
    pub losses: BTreeMap<(String, Loss), u64>,
    /// The flags of the floating-point modes that came after a result which they would have changed.
    unforeseen_float_modes: u8,
}

impl ReplayReport {
    pub fn missed(&self, watch: usize) -> Option<&Interruption> {
        self.missed[watch].as_ref()
    }

    /// Notes that visits may have been lost of the watches that are `reachable`, or of all.
    fn doubt(&mut self, reason: &Interruption, reachable: Option<&[bool]>) {
        for (watch, missed) in self.missed.iter_mut().enumerate() {
            if reachable.is_none_or(|reachable| reachable[watch]) {
                missed.get_or_insert_with(|| reason.clone());
            }
        }
    }
}

/// Replays a run. Threads whose order the trace has replay together. Otherwise each stream has a memory of its own, and
/// they share only the solver.
pub fn replay(image: &Image, trace: Trace, solver: &mut Solver, observer: &mut dyn Observer) -> ReplayReport {
    let pass = passes::last_pass(image, &trace, solver);
    let (mut report, found) = replay_once(image, trace, solver, observer, pass.as_ref());
    // That takes a value which the earlier passes knew and this one does not, as when it runs out of terms.
    if pass.is_some_and(|pass| !observer.has_seen_enough() && !pass.foresight.covers(&found.foresight)) {
        report.contradiction.get_or_insert(Interruption::UnsettledRaces);
    }
    report
}

fn replay_once(
    image: &Image,
    trace: Trace,
    solver: &mut Solver,
    observer: &mut dyn Observer,
    pass: Option<&Pass>,
) -> (ReplayReport, Findings) {
    let mut report = ReplayReport { missed: vec![None; image.watch_count], ..ReplayReport::default() };
    for (watch, function) in &image.program.blind_watches {
        report.missed[*watch as usize] = Some(Interruption::NotRecorded(function.clone()));
    }
    // Threads that have an order replay on their own only if their races did not come to rest.
    let has_races = pass.is_none() && passes::has_order(image, &trace);
    let (handlers, threads): (Vec<Stream>, _) =
        trace.streams.into_iter().partition(|it| it.kind == StreamKind::Handler);
    let concurrent =
        threads.len() > 1 || trace.unrecorded_activity || threads.iter().any(|it| it.kind != StreamKind::Main);
    let mut findings = Findings::default();
    let mut follow = |stream: Stream, handlers: &HandlerWrites, together: Option<(&Pass, Schedule)>| {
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
        let schedule = together.map(|(pass, schedule)| {
            state.memory.expect_threads(pass.foresight.clone());
            state.tolerated_faults = pass.is_tolerant.then_some(0);
            schedule
        });
        state.memory.races.is_observer_running = true;
        observer.begin(stream.kind, &mut state);
        state.memory.races.is_observer_running = false;
        if state.memory.journal.is_none() {
            state.memory.reuse.allow();
        }
        let mut thread = Thread::new(image, state, past, concurrent && schedule.is_none());
        if schedule.is_some() {
            thread.note_order();
        } else if (begins_process || trace.kind == RunKind::Call) && image.tells_of_threads {
            thread.expect_no_threads();
        }
        let (at, losses) = (Position::new(Reader::new(stream)), BTreeMap::new());
        Replayer {
            thread,
            at,
            schedule,
            compiler: image.borrow_compiler(),
            kind: trace.kind,
            observer,
            flags: vec![false; image.shortcuts.flag_count],
            losses,
            coroutine_count: 0,
            last_commit: Vec::new(),
        }
        .follow(&mut report, &mut findings)
    };

    // Handlers go first, since the others must know what can change under them.
    let everything = HandlerWrites { anywhere: true, statics: Vec::new(), libc_state: true };
    let anywhere = trace.unrecorded_handlers && image.may_handle_signals || image.may_be_written_by_kernel || has_races;
    let mut written = HandlerWrites { anywhere, ..HandlerWrites::default() };
    for stream in handlers {
        let writes = follow(stream, &everything, None);
        written.anywhere |= writes.anywhere;
        written.libc_state |= writes.libc_state;
        written.statics.extend(writes.statics);
    }
    if let Some(pass) = pass {
        let (main, others): (Vec<Stream>, _) = threads.into_iter().partition(|it| it.kind == StreamKind::Main);
        let begun = |mut reader| Some((passes::first_ticket(&mut reader)?, reader));
        let schedule = Schedule::new(others.into_iter().map(Reader::new).filter_map(begun).collect());
        if let Some(main) = main.into_iter().next() {
            follow(main, &written, Some((pass, schedule)));
        }
    } else {
        threads.into_iter().for_each(|stream| _ = follow(stream, &written, None));
    }
    (report, findings)
}

/// The replay of one stream, or of the threads that replay together.
struct Replayer<'a, 'o> {
    thread: Thread<'a>,
    /// Of the running thread.
    at: Position,
    schedule: Option<Schedule>,
    compiler: Compiler,
    kind: RunKind,
    observer: &'o mut dyn Observer,
    /// The observer's, for the image's shortcuts.
    flags: Vec<bool>,
    coroutine_count: usize,
    /// Where each frame was at the last event or other commit. It is kept only while a gap lies ahead.
    last_commit: Vec<(&'a Function, usize)>,
    /// How often each op forgot something, by its function and its index there.
    losses: BTreeMap<(*const Function, usize, Loss), (&'a Function, u64)>,
}

/// How far replay has got in a stream.
struct Position {
    reader: Reader,
    /// What is left of the current acyclic region's path id. `None` until a decision needs it.
    path: Option<u64>,
    /// Whether the next thing in the stream is an event: the thread is in a call that has left its unit, or in none.
    is_external: bool,
    has_entered: bool,
    /// Those of the running call stack.
    jumps: Vec<Jump>,
    coroutines: Coroutines,
    setjmp_count: u64,
    /// How many loop heads have been passed since the last byte of the stream.
    silent_iterations: u32,
}

impl Position {
    fn new(reader: Reader) -> Self {
        let (path, has_entered, jumps, coroutines, setjmp_count, silent_iterations) = Default::default();
        Self { reader, path, is_external: true, has_entered, jumps, coroutines, setjmp_count, silent_iterations }
    }
}

impl Replayer<'_, '_> {
    /// Replays each stream as far as it goes, and gives what was written, which matters for a handler's.
    fn follow(mut self, report: &mut ReplayReport, findings: &mut Findings) -> HandlerWrites {
        let stops_before = report.stops.len();
        loop {
            let Err(stop) = self.run();
            if self.cross_gap(&stop, report) {
                continue;
            }
            let is_at_end_of_stream = matches!(stop, Stop::End);
            self.conclude(stop, report);
            report.unforeseen_float_modes |= self.thread.state.float_mode.unforeseen();
            if self.observer.has_seen_enough() || !self.end_thread(is_at_end_of_stream) {
                break;
            }
        }
        if self.thread.state.is_out_of_terms() {
            report.losses.insert((self.thread.position(), Loss::TermsSpent), 1);
        }
        for ((_, op, loss), (function, count)) in std::mem::take(&mut self.losses) {
            *report.losses.entry((self.thread.program.position(function, op), loss)).or_default() += count;
        }
        self.thread.image.give_back(self.compiler);
        let state = &mut self.thread.state;
        let foresight = std::mem::take(&mut state.memory.races.found);
        *findings = Findings { foresight, tolerated_faults: state.tolerated_faults.unwrap_or(0) };
        let writes = state.memory.handler_writes();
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
