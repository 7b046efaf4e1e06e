//! The symbolic executor: runs one path of a function with no trace, on an input whose values are unknown.
//!
//! It is a `machine` of replay's interpreter, so each op means what it does in replay. A [`SymbolicPath`] takes the
//! decisions that a trace would have. Before each op, `faults` forks off the executions in which it would fail.
//! `subobjects`, `aliasing`, `variadic` and `required_ranges` note the gaps: executions that the path does not cover.
//!
//! Invariant: every execution from that input follows this path, or one of the alternatives that it notes, or ends in a
//! stop that is reported. So each decision is offered to the path, and nothing is assumed that it did not choose.

mod aliasing;
mod constants;
mod faults;
mod input;
mod libc;
mod machine;
mod path;
mod required_ranges;
mod stack_usage;
mod subobjects;
mod variadic;

use retrocheck_program::ir::{Comparison, Function, FunctionId, Op, Reg, Restriction};
use retrocheck_replay::interpreter::{self, Storage};
use retrocheck_replay::memory::{HandlerWrites, Past};
use retrocheck_replay::{Image, ObjectId, Observer, State, Stop, Thread, Value};
use retrocheck_solver::{Solver, Term};
use retrocheck_traces::StreamKind;

use self::constants::Constants;
use self::stack_usage::StackUsage;
use self::subobjects::SubobjectBounds;
use self::variadic::VariadicCalls;

pub use self::aliasing::{AliasSide, AliasedObject, PossibleAlias};
pub use self::input::{CellContent, InputCell, InputObject, SymbolicInput};
pub use self::path::{PathPrefix, SymbolicPath};
pub use self::required_ranges::UNENDED_ARRAYS;

const MAX_OPS: u64 = 20_000_000;
/// The limit for an input whose links form a cycle. There are many of those, and a long path on one is most likely an
/// endless loop.
const MAX_OPS_WITH_CYCLE: u64 = 20_000;

/// How a path ended. Each text names a file and line.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub enum PathEnd {
    /// The function returned, or the program exited.
    Normal,
    /// No input takes the path.
    Impossible,
    Aborted(String),
    /// A memory error or a trap, after which C promises nothing.
    Fault(String),
    /// It came to something that the executor does not support, or to a limit.
    Unfollowed(String),
    /// It read a lazy pointer, so it must be run again with each target. Has the pointer's index among the lazy ones.
    NeedsPointer(usize),
}

/// Why a path does not take another step.
enum Halt {
    Stop(Stop),
    /// The `requires` rejects the input, or the choices contradict each other.
    Impossible,
    Exit,
    Abort,
    /// With what the function does, such as "divides by zero".
    Fault(&'static str),
}

impl Halt {
    fn of_choice(stop: Stop) -> Self {
        if matches!(stop, Stop::Contradiction) { Self::Impossible } else { Self::Stop(stop) }
    }
}

impl<T: Into<Stop>> From<T> for Halt {
    fn from(stop: T) -> Self {
        Self::Stop(stop.into())
    }
}

/// Runs one path from `entry`, which takes the address of the input's first object. Gives how it ended, and a term for
/// each of the input's free cells.
pub(crate) fn execute(
    (image, entry): (&Image, FunctionId),
    input: &SymbolicInput,
    path: &mut SymbolicPath,
    solver: &mut Solver,
    observer: &mut dyn Observer,
) -> (PathEnd, Vec<Term>) {
    let mut state = State::new(&image.program, solver, Past::None, &HandlerWrites::default());
    observer.begin(StreamKind::Main, &mut state);
    let thread = Thread::new(image, state, Past::None, false);
    let mut executor = Executor {
        thread,
        observer,
        path,
        subobjects: SubobjectBounds::default(),
        inputs: Vec::new(),
        stack: StackUsage::default(),
        variadic_calls: VariadicCalls::default(),
        constants: Constants::default(),
        streams: Vec::new(),
    };
    let mut cells = Vec::new();
    let halt = executor.run(entry, input, &mut cells).err();
    // Annotations read globals too, and their reads do not pass through the executor.
    Vec::from_iter(executor.thread.state.memory.paged_globals()).into_iter().for_each(|id| executor.note_use(id));
    if executor.thread.state.lazy_pointers.needed.is_none() {
        executor.note_possible_aliases();
    }
    let at = executor.thread.position();
    let ending = match halt {
        _ if let Some(pointer) = executor.thread.state.lazy_pointers.needed => PathEnd::NeedsPointer(pointer),
        None | Some(Halt::Exit) => PathEnd::Normal,
        Some(Halt::Impossible) => PathEnd::Impossible,
        // Each choice was feasible, so this is a prediction that a row rejects, and inputs may well come here.
        Some(Halt::Stop(Stop::Contradiction | Stop::End)) => PathEnd::Unfollowed(format!("cannot go on at {at}")),
        Some(Halt::Abort) => PathEnd::Aborted(format!("it aborts at {at}")),
        Some(Halt::Fault(what)) => PathEnd::Fault(format!("it {what} at {at}")),
        Some(Halt::Stop(Stop::Memory(error))) => PathEnd::Fault(format!("{error} at {at}")),
        Some(Halt::Stop(Stop::Unsupported(what) | Stop::Damaged(what))) => {
            PathEnd::Unfollowed(format!("cannot follow {what} at {at}"))
        }
    };
    (ending, cells)
}

struct Executor<'a, 'r> {
    thread: Thread<'a>,
    observer: &'r mut dyn Observer,
    path: &'r mut SymbolicPath,
    subobjects: SubobjectBounds,
    /// The id in memory of each of the input's objects.
    inputs: Vec<ObjectId>,
    stack: StackUsage,
    variadic_calls: VariadicCalls,
    constants: Constants,
    /// What has been read from `stdin`, `stdout` and `stderr`.
    streams: Vec<Value>,
}

impl<'a> Executor<'a, '_> {
    fn run(&mut self, entry: FunctionId, input: &SymbolicInput, cells: &mut Vec<Term>) -> Result<(), Halt> {
        let (ids, entry) = (input.build(&mut self.thread.state, cells)?, self.thread.program.function(entry));
        self.thread.push_frame(entry, true)?;
        self.thread.set(entry.parameters[0].parts[0].register, Value::pointer(ids[0], 0));
        self.inputs.clone_from(&ids);
        let (max_ops, circumstance) = match input.has_cycle {
            true => (MAX_OPS_WITH_CYCLE, ", with links that go in a circle,"),
            false => (MAX_OPS, ""),
        };
        for _ in 0..max_ops {
            let Some(frame) = self.thread.frames.last_mut() else { return Ok(()) };
            let (function, op) = (frame.function, frame.function.code[frame.next]);
            frame.next += 1;
            let stepped = self.step(function, op);
            // This comes before a halt is passed on: a `requires` that rejects this input may accept a larger one.
            if !self.thread.state.required.ranges.is_empty() {
                self.apply_required_ranges(input, &ids);
            }
            stepped?;
            if self.thread.state.is_out_of_terms() {
                return Err(Stop::unsupported("this many unknown values").into());
            }
        }
        Err(Stop::unsupported(&format!("a path of more than {max_ops} steps{circumstance}")).into())
    }

    fn step(&mut self, function: &'a Function, op: Op) -> Result<(), Halt> {
        self.prepare(op)?;
        self.propagate_subobjects(op)?;
        let reads_stream = matches!(op, Op::Load { at, displacement: 0, bytes: 8, .. } if self.is_stream_variable(self.thread.get(at)));
        interpreter::step(self, function, op)?;
        match op {
            Op::StackSave { to } => self.stack.save(self.thread.get(to)),
            Op::Restrict { variable, restriction: Restriction::Writable(writable) } => {
                self.note_constant(variable, writable);
            }
            Op::Load { to, .. } if reads_stream && !self.streams.contains(&self.thread.get(to)) => {
                self.streams.push(self.thread.get(to));
            }
            _ => {}
        }
        Ok(())
    }

    /// Notes something that the path does not cover, with the current file and line.
    fn note_gap(&mut self, what: &str) {
        self.path.gaps.insert(format!("{what} at {}", self.thread.position()));
    }

    /// Notes the object if it is a global that the program can change, since its first value is then not the only one.
    fn note_use(&mut self, id: ObjectId) {
        let global = self.thread.state.memory.changeable_global(id).map(|it| self.thread.program.global(it));
        self.path.globals.extend(global.map(|it| it.name.clone()));
    }

    /// Forks on a condition, and gives its truth on this path.
    fn decide(&mut self, condition: Value) -> Result<bool, Halt> {
        self.path.decide(&mut self.thread.state, condition).map_err(Halt::of_choice)
    }

    fn is_equal(&mut self, a: Value, b: Value, width: u8) -> Result<bool, Halt> {
        let equal = self.thread.state.compare(Comparison::Eq, a, b, width);
        self.decide(equal)
    }

    /// Forks on the values of a number, and gives the one of this path.
    fn known(&mut self, number: Value, width: u8) -> Result<u64, Halt> {
        self.path.pin(&mut self.thread.state, number, width).map_err(Halt::of_choice)
    }

    /// Concretises a register: forks on the values of its number, or of its offset if it is a pointer.
    fn pin(&mut self, register: Reg, width: u8) -> Result<(), Halt> {
        let value = self.thread.get(register);
        let number = Value::known(self.known(value.offset(), width)?);
        if !register.is_constant() {
            self.thread.set(register, value.object().map_or(number, |object| number.within(object)));
        }
        Ok(())
    }
}
