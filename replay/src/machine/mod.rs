//! The interpreter that follows a trace through the flat IR.

mod calls;
mod decisions;
mod image;
mod interpret;
mod lost;
mod outside;
mod quick;
mod reader;
pub(crate) mod roaming;
mod scene;
pub(crate) mod variadic;

use std::collections::BTreeMap;

use retrocheck_program::ir::{Function, Program, Reg};
use retrocheck_solver::Solver;
use retrocheck_traces::{RunKind, Stream, StreamKind, Trace};

pub(crate) use self::image::Image;
pub(crate) use self::scene::{Activation, Observer, Scene};
pub(crate) use crate::values::Value;

use self::outside::{Jump, Threads};
use self::reader::Reader;
use self::variadic::VariableArguments;
use crate::memory::{Memory, ObjectId, Past, Writes};
use crate::models::Library;
use crate::reason::{Loss, Reason};

/// How a replay went, apart from what the observer saw.
#[derive(Debug, Default)]
pub(crate) struct Outcome {
    /// Why nothing can be concluded at all.
    pub contradiction: Option<Reason>,
    /// Why a stream was not followed to the end of its run.
    pub stops: Vec<Reason>,
    /// For each watch, why visits of it may have been lost.
    missed: Vec<Option<Reason>>,
    /// How often replay forgot something, by file and line.
    pub losses: BTreeMap<(String, Loss), u64>,
}

impl Outcome {
    pub fn missed(&self, watch: usize) -> Option<&Reason> {
        self.missed[watch].as_ref()
    }
}

/// Replays each stream of a run in turn. They share the solver, but nothing that they know of memory.
pub(crate) fn replay(image: &Image, trace: Trace, solver: &mut Solver, observer: &mut dyn Observer) -> Outcome {
    let mut outcome = Outcome { missed: vec![None; image.watch_count], ..Outcome::default() };
    for (watch, function) in &image.program.blind_watches {
        outcome.missed[*watch as usize] = Some(Reason::NotRecorded(function.clone()));
    }
    let (handlers, threads): (Vec<Stream>, _) =
        trace.streams.into_iter().partition(|it| it.kind == StreamKind::Handler);
    let concurrent =
        threads.len() > 1 || trace.unrecorded_activity || threads.iter().any(|it| it.kind != StreamKind::Main);
    let mut follow = |stream: Stream, handlers: &Writes| {
        let begins_process = trace.kind == RunKind::Process && stream.kind == StreamKind::Main;
        let past = if begins_process { Past::None } else { Past::Unknown };
        let threads = Threads::new(image, concurrent, past);
        let mut memory = Memory::new(&image.program, solver, past, handlers);
        memory.float_mode = if begins_process { image.first_float_mode } else { image.later_float_mode };
        if image.may_hear_addresses {
            memory.share_all_addresses();
        }
        observer.begin(stream.kind, &mut memory);
        Machine::new(image, memory, Reader::new(stream), trace.kind, threads, past).follow(observer, &mut outcome)
    };

    // Handlers go first, since the others must know what can change under them.
    let everything = Writes { anywhere: true, statics: Vec::new(), libc_state: true };
    let mut written = Writes { anywhere: trace.unrecorded_handlers && image.may_handle_signals, ..Writes::default() };
    for stream in handlers {
        let writes = follow(stream, &everything);
        written.anywhere |= writes.anywhere;
        written.libc_state |= writes.libc_state;
        written.statics.extend(writes.statics);
    }
    for stream in threads {
        follow(stream, &written);
    }
    outcome
}

/// A call of a recorded function that has not returned.
struct Frame<'a> {
    function: &'a Function,
    /// Where its registers start.
    base: usize,
    /// The op after the one that it is at.
    next: usize,
    /// How many objects the stack had before it.
    stack_mark: usize,
    /// Whether unrecorded code called it.
    called_back: bool,
    variable_arguments: Option<VariableArguments>,
}

/// The state of one stream's replay.
struct Machine<'a> {
    image: &'a Image,
    program: &'a Program,
    memory: Memory<'a>,
    library: Library,
    reader: Reader,
    kind: RunKind,
    threads: Threads,
    /// The constants, then each frame's registers.
    registers: Vec<Value>,
    frames: Vec<Frame<'a>>,
    stack: Vec<ObjectId>,
    /// How many of the frames were there at a fork. Their variables have the same places in the other process.
    forked_frames: usize,
    /// What is left of the id of the stretch at hand, once it has been read.
    path: Option<u64>,
    /// Whether the stream is at an event: in a call that has left its unit, or in none.
    is_outside: bool,
    jumps: Vec<Jump>,
    setjmp_count: u64,
    /// How many loop heads have been passed since the last byte of the stream.
    silent_rounds: u32,
    losses: BTreeMap<(*const Function, usize, Loss), (&'a Function, u64)>,
}

impl<'a> Machine<'a> {
    fn new(
        image: &'a Image,
        mut memory: Memory<'a>,
        reader: Reader,
        kind: RunKind,
        threads: Threads,
        past: Past,
    ) -> Self {
        Self {
            image,
            program: &image.program,
            library: Library::new(image.habits, past, &mut memory),
            memory,
            reader,
            kind,
            threads,
            registers: image.constants.clone(),
            frames: Vec::new(),
            stack: Vec::new(),
            forked_frames: 0,
            path: None,
            is_outside: true,
            jumps: Vec::new(),
            setjmp_count: 0,
            silent_rounds: 0,
            losses: BTreeMap::new(),
        }
    }

    /// Replays the stream as far as it goes, and gives what it wrote.
    fn follow(mut self, observer: &mut dyn Observer, outcome: &mut Outcome) -> Writes {
        let Err(stop) = self.run(observer);
        let stops_before = outcome.stops.len();
        self.conclude(stop, outcome);
        if self.memory.is_spent() {
            outcome.losses.insert((self.position(), Loss::TermsSpent), 1);
        }
        for ((_, op, loss), (function, count)) in std::mem::take(&mut self.losses) {
            *outcome.losses.entry((self.program.position(function, op), loss)).or_default() += count;
        }
        let writes = self.memory.writes();
        Writes { anywhere: writes.anywhere || outcome.stops.len() > stops_before, ..writes }
    }

    fn frame(&self) -> &Frame<'a> {
        self.frames.last().expect("an op runs in a frame")
    }

    fn get(&self, register: Reg) -> Value {
        self.registers[register.position(self.frame().base)]
    }

    fn set(&mut self, register: Reg, value: Value) {
        let position = register.position(self.frame().base);
        self.registers[position] = value;
    }

    /// The file and line that replay is at.
    fn position(&self) -> String {
        match self.frames.last() {
            Some(frame) => self.program.position(frame.function, frame.next.saturating_sub(1)),
            None => "its last recorded function".into(),
        }
    }

    fn note_loss(&mut self) {
        if let (Some(loss), Some(frame)) = (self.memory.loss.take(), self.frames.last()) {
            let key = (std::ptr::from_ref(frame.function), frame.next.saturating_sub(1), loss);
            self.losses.entry(key).or_insert((frame.function, 0)).1 += 1;
        }
    }
}
