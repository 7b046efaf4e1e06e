//! Runs a function with no trace, on an input whose values are unknown. A [`Route`] takes the decisions.
//!
//! Invariant: every execution from that input follows this route, or one of the alternatives that it notes, or ends in a
//! stop that is reported. So each decision is offered to the route, and nothing is assumed that it did not choose.

mod accesses;
mod demands;
mod input;
mod library;
mod meetings;
mod parts;
mod printing;
mod route;
mod stack;

use retrocheck_program::ir::ParameterLog;
use retrocheck_program::ir::{Comparison, FunctionId, IntOperator, Op, Reg, Switch};
use retrocheck_solver::{Solver, Term};
use retrocheck_traces::{RunKind, StreamKind};

pub use self::input::{Cell, Content, Input, InputObject};
pub use self::meetings::{Meeting, Owner, Side};
use self::parts::Parts;
pub use self::route::{Choices, Route};
use self::stack::Stack;
use super::outside::Threads;
use super::reader::Reader;
use super::{Image, Machine, Observer};
use crate::memory::{Access, Kind, Memory, ObjectId, Past, Writes};
use crate::reason::{MemoryError, Stop};
use crate::values::Value;

const MOST_OPS: u64 = 20_000_000;
/// Lower, since there are many such inputs, and most walks that go on for so long are going round.
const MAX_OPS_WITH_CYCLE: u64 = 20_000;
const OVERLAP: &str = "copies between bytes that overlap";

/// How a route ended. Each text names a file and line.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub enum Ending {
    /// The function returned, or the program exited.
    Normal,
    /// No input takes the route.
    Impossible,
    Aborted(String),
    /// C promises nothing of what comes after.
    Fault(String),
    Unfollowed(String),
    /// It needs the target of one of the input's undecided pointers, by its number among them.
    Undecided(usize),
}

/// Why a route does not take another step.
enum Halt {
    Stop(Stop),
    Exit,
    Abort,
    /// What it does, as in "it divides by zero".
    Fault(&'static str),
}

impl<T: Into<Stop>> From<T> for Halt {
    fn from(stop: T) -> Self {
        Self::Stop(stop.into())
    }
}

/// `entry` takes the address of the input's first object. Also gives a term for each of the input's free cells.
pub(crate) fn roam(
    (image, entry): (&Image, FunctionId),
    input: &Input,
    route: &mut Route,
    solver: &mut Solver,
    observer: &mut dyn Observer,
) -> (Ending, Vec<Term>) {
    let mut memory = Memory::new(&image.program, solver, Past::None, &Writes::default());
    observer.begin(StreamKind::Main, &mut memory);
    let threads = Threads::new(image, false, Past::None);
    let machine = Machine::new(image, memory, Reader::empty(), RunKind::Process, threads, Past::None);
    let mut rover = Rover {
        machine,
        route,
        parts: Parts::default(),
        inputs: Vec::new(),
        stack: Stack::default(),
        may_be_constant: Vec::new(),
    };
    let mut cells = Vec::new();
    let halt = rover.run(entry, input, &mut cells, observer).err();
    // Annotations read globals too.
    Vec::from_iter(rover.machine.memory.paged_globals()).into_iter().for_each(|id| rover.note_use(id));
    if rover.machine.memory.undecided.needed.is_none() {
        rover.note_meetings();
    }
    let at = rover.machine.position();
    let ending = match halt {
        _ if let Some(pointer) = rover.machine.memory.undecided.needed => Ending::Undecided(pointer),
        None | Some(Halt::Exit) => Ending::Normal,
        Some(Halt::Stop(Stop::Contradiction | Stop::End)) => Ending::Impossible,
        Some(Halt::Abort) => Ending::Aborted(format!("it aborts at {at}")),
        Some(Halt::Fault(what)) => Ending::Fault(format!("it {what} at {at}")),
        Some(Halt::Stop(Stop::Memory(error))) => Ending::Fault(format!("{error} at {at}")),
        Some(Halt::Stop(Stop::Unsupported(what) | Stop::Damaged(what))) => {
            Ending::Unfollowed(format!("cannot follow {what} at {at}"))
        }
    };
    (ending, cells)
}

struct Rover<'a, 'r> {
    machine: Machine<'a>,
    route: &'r mut Route,
    parts: Parts,
    /// One for each of the input's objects.
    inputs: Vec<ObjectId>,
    stack: Stack,
    /// The objects of the input that the `requires` only asks to be readable.
    may_be_constant: Vec<ObjectId>,
}

impl Rover<'_, '_> {
    fn run(
        &mut self,
        entry: FunctionId,
        input: &Input,
        cells: &mut Vec<Term>,
        observer: &mut dyn Observer,
    ) -> Result<(), Halt> {
        let (ids, entry) = (input.build(&mut self.machine.memory, cells)?, self.machine.program.function(entry));
        self.machine.enter_from_outside(entry, &[ParameterLog::Nothing])?;
        self.machine.set(entry.parameters[0].parts[0].register, Value::pointer(ids[0], 0));
        self.inputs.clone_from(&ids);
        let (max_ops, circumstance) = match input.has_cycle {
            true => (MAX_OPS_WITH_CYCLE, ", with links that go in a circle,"),
            false => (MOST_OPS, ""),
        };
        for _ in 0..max_ops {
            let Some(frame) = self.machine.frames.last_mut() else { return Ok(()) };
            let op = frame.function.code[frame.next];
            frame.next += 1;
            let stepped = self.step(op, observer);
            // Also where the `requires` has ended the route, since it may have pruned too much.
            if !self.machine.memory.demands.noted.is_empty() {
                self.heed_demands(input, &ids);
            }
            stepped?;
            if self.machine.memory.is_spent() {
                return Err(Stop::unsupported("this many unknown values").into());
            }
        }
        Err(Stop::unsupported(&format!("a path of more than {max_ops} steps{circumstance}")).into())
    }

    fn step(&mut self, op: Op, observer: &mut dyn Observer) -> Result<(), Halt> {
        let function = self.machine.frame().function;
        self.prepare(op)?;
        self.pass_parts_on(op)?;
        match op {
            Op::Jump { target } => self.machine.go_to(target),
            Op::Decide { condition, if_true, if_false, .. } | Op::Branch { condition, if_true, if_false } => {
                let is_true = self.decide(self.machine.get(condition))?;
                self.machine.go_to(if is_true { if_true } else { if_false });
            }
            Op::Switch { table } => self.switch(&function.switches[table as usize])?,
            Op::Call { site } => {
                let depth = self.machine.frames.len();
                self.call(&function.calls[site as usize])?;
                if self.machine.frames.len() > depth {
                    self.stack.enter(self.machine.frame().function, depth + 1)?;
                    self.pass_parts_in();
                }
            }
            Op::Return { list } => {
                self.stack.leave();
                self.machine.leave(&function.lists[list as usize]);
            }
            Op::StackSave { to } => {
                self.machine.step(op, observer)?;
                self.stack.save(self.machine.get(to));
            }
            Op::Visit { watch } => {
                self.machine.show(observer, watch as usize);
                if observer.has_seen_enough() || self.machine.memory.undecided.needed.is_some() {
                    return Err(Stop::End.into());
                }
            }
            Op::Learn { value, width } => self.pin(value, width)?,
            Op::Logged { to, width } => self.step(Op::Unknown { to, width }, observer)?,
            Op::LoadShared { to, at, bytes, .. } => {
                self.machine.step(Op::LoadShared { to, at, bytes, logged: false }, observer)?
            }
            Op::Cut { .. } | Op::LearnAddress { .. } | Op::LearnBytes { .. } => {}
            Op::Unreachable => return Err(Halt::Abort),
            Op::Follow { .. } | Op::RunUnknown { .. } => {
                return Err(Stop::unsupported("inline assembly or a built-in").into());
            }
            _ => {
                let (base, Machine { memory, registers, .. }) = (self.machine.frame().base, &mut self.machine);
                match memory.compute(op, |register| registers[register.position(base)]) {
                    Some((to, value)) => self.machine.set(to, value),
                    None => self.machine.step(op, observer)?,
                }
            }
        }
        Ok(())
    }

    /// Parts the executions in which an op has a fault from the others, and those that would cost a pointer its object.
    fn prepare(&mut self, op: Op) -> Result<(), Halt> {
        use IntOperator::{SDiv, SRem, UDiv, URem};
        let skip = |displacement: i32| i64::from(displacement) as u64;
        let has_object = |register| self.machine.get(register).object().is_some();
        match op {
            Op::Load { at, displacement, bytes, .. } => self.guard(at, skip(displacement), bytes.into(), Access::Read),
            Op::LoadShared { at, bytes, .. } => self.guard(at, 0, bytes.into(), Access::Read),
            Op::Store { from, at, displacement, bytes } => {
                let is_pointer = has_object(from);
                self.guard(at, skip(displacement), bytes.into(), Access::Write)?;
                if is_pointer { self.pin(at, 64) } else { Ok(()) }
            }
            Op::Copy { to, from, length, may_overlap } => {
                self.guard_range(to, Some(from), length)?;
                if may_overlap { Ok(()) } else { self.guard_overlap([to, from], length) }
            }
            Op::Set { at, length, .. } => self.guard_range(at, None, length),
            Op::Allocate { count, size, .. } => {
                self.pin(count, 64)?;
                let bytes = self.machine.get(count).as_known().and_then(|count| count.checked_mul(size.into()));
                self.stack.allocate(bytes)
            }
            Op::StackRestore { from } => self.stack.restore(self.machine.get(from)),
            Op::Select { condition, if_true, if_false, .. } if has_object(if_true) || has_object(if_false) => {
                self.pin(condition, 1)
            }
            Op::Binary { operator: operator @ (SDiv | SRem | UDiv | URem), left, right, width, .. } => {
                let operands = [left, right].map(|register| self.machine.get(register));
                self.guard_division(operands, width, matches!(operator, SDiv | SRem))
            }
            _ => Ok(()),
        }
    }

    fn guard_division(&mut self, [dividend, divisor]: [Value; 2], width: u8, is_signed: bool) -> Result<(), Halt> {
        if self.is_equal(divisor, Value::known(0), width)? {
            return Err(Halt::Fault("divides by zero"));
        }
        let memory = &mut self.machine.memory;
        let [least, minus_one] = [1 << (width - 1), u128::MAX >> (128 - width)].map(|it| memory.bits(it, width.into()));
        let [is_least, is_minus_one] =
            [(dividend, least), (divisor, minus_one)].map(|(a, b)| memory.compare(Comparison::Eq, a, b, width));
        let overflows = memory.binary(IntOperator::And, is_least, is_minus_one, 1);
        if is_signed && self.decide(overflows)? { Err(Halt::Fault("divides the least number by -1")) } else { Ok(()) }
    }

    /// An access to so many bytes, from that far behind a pointer.
    fn guard(&mut self, at: Reg, skip: u64, bytes: u64, access: Access) -> Result<(), Halt> {
        if bytes == 0 {
            return Ok(());
        }
        let pointer = self.machine.memory.displace(self.machine.get(at), skip);
        self.guard_pointer(pointer, bytes)?;
        match access {
            Access::Read => self.machine.memory.note_reading(pointer, bytes, None),
            Access::Write => self.note_write(pointer, bytes),
        }
        self.keep_to_part(at, skip, bytes)
    }

    fn guard_range(&mut self, target: Reg, source: Option<Reg>, length: Reg) -> Result<(), Halt> {
        self.pin(length, 64)?;
        let bytes = self.machine.get(length).as_known().unwrap_or(0);
        self.guard(target, 0, bytes, Access::Write)?;
        source.map_or(Ok(()), |source| self.guard(source, 0, bytes, Access::Read))
    }

    /// The same bytes on both sides are no fault, since the assignment of a struct to itself copies so.
    fn guard_overlap(&mut self, sides: [Reg; 2], length: Reg) -> Result<(), Halt> {
        let [to, from] = sides.map(|side| self.machine.get(side));
        if to.object() != from.object() {
            return Ok(());
        }
        sides.into_iter().try_for_each(|side| self.pin(side, 64))?;
        let bytes = self.machine.get(length).as_known().unwrap_or(u64::MAX);
        let [to, from] = sides.map(|side| (self.machine.get(side), bytes));
        if self.machine.memory.may_overlap_partly(to, from) { Err(Halt::Fault(OVERLAP)) } else { Ok(()) }
    }

    fn guard_pointer(&mut self, pointer: Value, bytes: u64) -> Result<(), Halt> {
        let memory = &mut self.machine.memory;
        let Ok((id, offset)) = memory.split(pointer) else { return Err(MemoryError::Null.into()) };
        let view = memory.view(id, None);
        let fails = memory.is_faulty(view, offset, bytes);
        let is_foreign = memory.block(view).kind == Kind::Foreign;
        self.note_use(id);
        if !self.decide(fails)? {
            return if is_foreign { Err(Stop::unsupported("a pointer of unknown origin").into()) } else { Ok(()) };
        }
        if self.machine.memory.undecided.needed.is_some() {
            return Err(Stop::End.into());
        }
        // Where the fault is plain, the access itself names it.
        self.machine.memory.load(pointer, 1)?;
        Err(MemoryError::OutOfBounds.into())
    }

    fn note_gap(&mut self, what: &str) {
        self.route.gaps.insert(format!("{what} at {}", self.machine.position()));
    }

    fn note_use(&mut self, id: ObjectId) {
        let global = self.machine.memory.changeable_global(id).map(|it| self.machine.program.global(it));
        self.route.globals.extend(global.map(|it| it.name.clone()));
    }

    fn decide(&mut self, condition: Value) -> Result<bool, Halt> {
        Ok(self.route.decide(&mut self.machine.memory, condition)?)
    }

    fn is_equal(&mut self, a: Value, b: Value, width: u8) -> Result<bool, Halt> {
        let equal = self.machine.memory.compare(Comparison::Eq, a, b, width);
        self.decide(equal)
    }

    /// Makes a register's number, or its offset in an object, known.
    fn pin(&mut self, register: Reg, width: u8) -> Result<(), Halt> {
        let value = self.machine.get(register);
        let number = Value::known(self.route.pin(&mut self.machine.memory, value.offset(), width)?);
        if !register.is_constant() {
            self.machine.set(register, value.object().map_or(number, |object| number.within(object)));
        }
        Ok(())
    }

    fn switch(&mut self, switch: &Switch) -> Result<(), Halt> {
        let (subject, width) = switch.subject.ok_or_else(|| Stop::unsupported("a jump in inline assembly"))?;
        let (subject, mut choice) = (self.machine.get(subject), 0);
        if !switch.labels.is_empty() {
            let label = self.machine.memory.global_at(subject);
            let found = switch.labels.iter().position(|&it| Some(it) == label);
            choice = found.ok_or_else(|| Stop::unsupported("a jump to an unknown label"))?;
        }
        for candidate in (1..switch.targets.len()).filter(|_| switch.labels.is_empty()) {
            let memory = &mut self.machine.memory;
            let cases = switch.cases.iter().filter(|&&(_, leads_to)| leads_to as usize == candidate);
            let is_a_case = cases.fold(Value::known(0), |earlier, &(value, _)| {
                let value = memory.bits(value, width.into());
                let equal = memory.compare(Comparison::Eq, subject, value, width);
                memory.binary(IntOperator::Or, earlier, equal, 1)
            });
            if self.decide(is_a_case)? {
                choice = candidate;
                break;
            }
        }
        self.machine.go_to(switch.targets[choice]);
        Ok(())
    }
}
