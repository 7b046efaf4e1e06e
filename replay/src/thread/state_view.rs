//! The state at a visit, as an observer may see it.

use retrocheck_program::UnitId;
use retrocheck_program::ir::{Function, GlobalId, IntOperator, LocalStorage, Op, Program, Reg, Restriction};
use retrocheck_program::source::LocalId;
use retrocheck_solver::{Comparison, Solver, Term};
use retrocheck_traces::StreamKind;
use smallvec::SmallVec;

use super::{Frame, Thread};
use crate::libc::LibcState;
use crate::memory::{Kind, Memory, Segment, Snapshot, Version};
use crate::state::State;
use crate::value::{ObjectId, Value};

/// Is told of each visit of a watched place. It must add nothing to the path condition.
pub trait Observer {
    /// A stream is about to be replayed, with a memory of its own.
    fn begin(&mut self, _: StreamKind, _: &mut State<'_>) {}

    /// Where threads replay together, they count as one stream. This says which of them goes on, and for how long. The
    /// main thread runs until the first call of it.
    fn switch(&mut self, _: Segment) {}

    /// The call stack with this number goes on, which is another thread's or a coroutine's. A stream begins on number 0.
    fn switch_stack(&mut self, _: usize) {}

    fn visit(&mut self, watch: usize, view: &mut StateView<'_, '_>);

    /// After each visit that is made: sets the flags of the image's [shortcuts](crate::shortcut) that have come true.
    fn set_flags(&self, _watch: usize, _flags: &mut [bool]) {}

    /// Whether the rest of the replay is of no use.
    fn has_seen_enough(&self) -> bool {
        false
    }
}

/// The observer of a replay that is made for its own sake.
pub(crate) struct Nobody;

impl Observer for Nobody {
    fn visit(&mut self, _: usize, _: &mut StateView<'_, '_>) {}

    fn set_flags(&self, _: usize, flags: &mut [bool]) {
        if flags.first() == Some(&false) {
            flags.fill(true);
        }
    }
}

/// Identifies a call of a recorded function, by its depth on the stack and its function.
#[derive(Clone, Copy, PartialEq)]
pub struct Activation {
    depth: usize,
    function: GlobalId,
}

pub struct Reading {
    pub value: Value,
    /// Whether the address is null, dangling or out of bounds.
    pub fails: Term,
}

/// Reads variables and memory during a visit. Nothing here adds to the path condition.
pub struct StateView<'s, 'm> {
    pub program: &'m Program,
    pub state: &'s mut State<'m>,
    pub libc: &'s mut LibcState,
    /// The state in which memory and variables are read. `None` is the present.
    pub snapshot: Option<Snapshot>,
    /// Whether the visit was made by the parent of this process, before the fork.
    pub is_inherited: bool,
    frames: &'s [Frame<'m>],
    function: &'m Function,
    /// The constants, then each frame's registers.
    registers: &'s [Value],
    base: usize,
    /// The objects of the call that is being visited.
    pub own_objects: &'s [ObjectId],
    /// Temporaries that give an address to variables which live in registers, each with the snapshot whose value it
    /// holds. Pointers name the one for the present.
    stand_ins: SmallVec<[(LocalId, Option<Snapshot>, ObjectId); 4]>,
}

impl Thread<'_> {
    /// Tells the observer of a visit. It `is_inherited` if the parent of this process made it, before the fork.
    pub fn notify_observer(&mut self, observer: &mut dyn Observer, watch: usize, is_inherited: bool) {
        let &Frame { function, base, stack_mark, .. } = self.frame();
        // What an annotation computes is no part of the run.
        let float_mode = self.state.float_mode;
        self.state.memory.races.is_observer_running = true;
        self.state.memory.reuse.note_visit();
        let mut view = StateView {
            program: self.program,
            state: &mut self.state,
            libc: &mut self.libc,
            snapshot: None,
            is_inherited,
            frames: &self.frames,
            function,
            registers: &self.registers,
            base,
            own_objects: &self.stack[stack_mark..],
            stand_ins: SmallVec::new(),
        };
        observer.visit(watch, &mut view);
        view.refresh();
        self.state.float_mode = float_mode;
        self.state.memory.races.is_observer_running = false;
    }
}

impl StateView<'_, '_> {
    pub fn solver(&mut self) -> &mut Solver {
        self.state.solver
    }

    /// Drops the temporaries, including the versions of objects that were built from snapshots.
    pub(crate) fn refresh(&mut self) {
        self.stand_ins.clear();
        self.state.end_visit();
    }

    /// The call that is being visited.
    pub fn call(&self) -> Activation {
        Activation { depth: self.frames.len(), function: self.function.address }
    }

    /// How many calls are under way.
    pub fn depth(&self) -> usize {
        self.frames.len()
    }

    /// False once the call has ended, by a return or a jump, until another of the same function takes its place.
    pub fn is_under_way(&self, call: Activation) -> bool {
        self.frames.get(call.depth - 1).is_some_and(|frame| frame.function.address == call.function)
    }

    /// Takes a snapshot of memory and of this call's variables. With `write_log`, later writes are logged too.
    pub fn save(&mut self, write_log: bool) -> Snapshot {
        let values = self.function.locals.iter().map(|storage| match *storage {
            LocalStorage::Register(register, _) | LocalStorage::Address(register) => {
                self.registers[register.position(self.base)]
            }
            LocalStorage::NotFound | LocalStorage::Global(_) => Value::NULL,
        });
        self.state.memory.save(values.collect(), write_log)
    }

    /// Where a variable lives, and what its register holds.
    #[inline]
    fn storage(&self, local: LocalId, snapshot: Option<Snapshot>) -> Option<(LocalStorage, Value)> {
        let storage = *self.function.locals.get(local.0 as usize)?;
        let held = match (storage, snapshot) {
            (LocalStorage::NotFound, _) => return None,
            (LocalStorage::Global(id), _) => self.state.memory.for_this_thread(Value::pointer(Memory::global(id), 0)),
            (_, Some(snapshot)) => self.state.memory.saved_registers(snapshot)[local.0 as usize],
            (LocalStorage::Register(register, _) | LocalStorage::Address(register), None) => {
                self.registers[register.position(self.base)]
            }
        };
        Some((storage, held))
    }

    /// A local variable's address, if its storage was found.
    pub fn local(&mut self, local: LocalId) -> Option<Value> {
        match self.storage(local, self.snapshot)? {
            (LocalStorage::Register(..), _) => Some(Value::pointer(self.stand_in(local, None)?, 0)),
            // A jump may have passed over its declaration.
            (_, address) => address.object().map(|_| address),
        }
    }

    fn stand_in(&mut self, local: LocalId, snapshot: Option<Snapshot>) -> Option<ObjectId> {
        if let Some(&(.., object)) = self.stand_ins.iter().find(|it| (it.0, it.1) == (local, snapshot)) {
            return Some(object);
        }
        let (LocalStorage::Register(_, width), value) = self.storage(local, snapshot)? else { return None };
        let bytes = width.div_ceil(8);
        let size = bytes.next_power_of_two();
        let object = self.state.memory.temporary(Kind::Stack, Some(size.into()), size.into());
        self.stand_ins.push((local, snapshot, object));
        let writable = self.function.writable_locals.get(local.0 as usize).copied().flatten();
        self.state.memory.restrict(Value::pointer(object, 0), Restriction::Writable(writable));
        if value != Value::UNSET {
            let value = self.state.resize(value, width, bytes * 8, false);
            self.state.store(Value::pointer(object, 0), bytes, value).ok()?;
        }
        Some(object)
    }

    /// The value and width of a variable, if it lives in a register.
    #[inline]
    pub fn in_register(&self, local: LocalId) -> Option<(Value, u8)> {
        match self.storage(local, self.snapshot)? {
            (LocalStorage::Register(_, width), value) => Some((self.state.simplify(value), width)),
            _ => None,
        }
    }

    /// The value of a variable of that size, if it lives in a register. That spares it a stand-in.
    #[inline]
    pub fn register(&self, local: LocalId, bytes: u32) -> Option<Value> {
        // A stand-in makes two reads of an arbitrary value agree.
        self.in_register(local)
            .filter(|(value, width)| u32::from(*width) == bytes * 8 && !value.is_any())
            .map(|it| it.0)
    }

    /// The address of a variable or function, by its symbol as a unit sees it.
    pub fn global(&self, unit: UnitId, symbol: &str) -> Option<Value> {
        if symbol == "__errno" {
            return Some(self.state.memory.errno());
        }
        self.program
            .symbol(unit, symbol)
            .map(|id| self.state.memory.for_this_thread(Value::pointer(Memory::global(id), 0)))
    }

    /// What a constant register holds in this thread.
    #[inline]
    pub fn constant(&self, register: Reg) -> Value {
        self.registers[register.position(0)]
    }

    /// Where the caller wants the result, for a function that returns a struct in memory.
    pub fn result_slot(&self) -> Option<Value> {
        let hidden = self.function.parameters.first().filter(|_| self.function.results.is_empty())?;
        Some(self.registers[hidden.parts.first()?.register.position(self.base)])
    }

    /// Just before a return: the scalars of the result, each with its offset and its number of bytes.
    fn result_parts(&mut self) -> Option<SmallVec<[(u32, u8, Value); 2]>> {
        let &Op::Return { list } = self.function.code.get(self.frames.last()?.next)? else { return None };
        let parts = self.function.results.iter().zip(&self.function.lists[list as usize]).map(|(part, register)| {
            let (value, bytes) = (self.registers[register.position(self.base)], part.width.div_ceil(8));
            (part.offset, bytes, self.state.resize(value, part.width, bytes * 8, false))
        });
        Some(parts.collect())
    }

    /// The result, if it is one scalar of that size.
    pub fn scalar_result(&mut self, bytes: u32) -> Option<Value> {
        let [(_, size, value)] = self.result_parts()?[..] else { return None };
        (u32::from(size) == bytes && !value.is_any()).then(|| self.state.simplify(value))
    }

    /// The address of the result.
    pub fn result(&mut self) -> Option<Value> {
        let parts = self.result_parts()?;
        let Some(&(offset, bytes, _)) = parts.last() else { return self.result_slot() };
        let size = (u64::from(offset) + u64::from(bytes)).next_multiple_of(16);
        let object = self.state.memory.temporary(Kind::Stack, Some(size), 16);
        for (offset, bytes, value) in parts {
            self.state.store(Value::pointer(object, offset.into()), bytes, value).ok()?;
        }
        Some(Value::pointer(object, 0))
    }

    /// The version of the object that a pointer is into, and the offset. If it has no object, `Err` holds the condition
    /// that it is null.
    pub fn locate(&mut self, pointer: Value) -> Result<(Version, Value), Value> {
        let (mut id, mut offset) = self.state.split_pointer(pointer)?;
        // An object that is younger than the snapshot has taken the place of the memory that the address led to.
        let is_younger = self.snapshot.is_some_and(|snapshot| self.state.memory.object(id).born >= snapshot.0);
        if is_younger
            && pointer.object() != Some(id)
            && let Some(address) = self.state.memory.known_number(offset.within(id))
        {
            (id, offset) = (self.state.memory.absolute_memory(), Value::known(address));
        }
        let local = self.stand_ins.iter().find(|it| it.2 == id && self.snapshot.is_some()).map(|it| it.0);
        Ok(match local.and_then(|local| self.stand_in(local, self.snapshot)) {
            Some(holder) => (Version { id, holder }, offset),
            None => (self.state.memory.version(id, self.snapshot), offset),
        })
    }

    /// Reads 1 to 16 bytes.
    #[inline]
    pub fn read(&mut self, address: Value, bytes: u32) -> Reading {
        if self.state.aliasing.is_tracked() {
            self.state.note_reading(address, bytes.into(), self.snapshot);
        }
        if let Some(value) = self.state.memory.fast_inspect(address, bytes as u8, self.snapshot) {
            return Reading { value, fails: Term::FALSE };
        }
        let (value, fails) = match self.locate(address) {
            Ok((version, offset)) => self.state.inspect_version(version, offset, bytes as u8),
            Err(is_null) => (Value::ANY, is_null),
        };
        let value = if value.is_any() { Value::of(self.state.solver.unknown(bytes * 8)) } else { value };
        Reading { value, fails: self.truth(fails) }
    }

    pub fn advance(&mut self, pointer: Value, bytes: Value) -> Value {
        match bytes.as_known() {
            Some(bytes) => self.state.displace(pointer, bytes),
            None => self.state.offset(pointer, bytes, 1),
        }
    }

    /// `a - b` in bytes.
    pub fn distance(&mut self, a: Value, b: Value) -> Value {
        if a.object() == b.object() {
            return self.state.binary(IntOperator::Sub, a.offset(), b.offset(), 64);
        }
        let [a, b] = [a, b].map(|pointer| Value::of(self.state.term(pointer, 64)));
        self.state.binary(IntOperator::Sub, a, b, 64)
    }

    /// Compares two values of 64 bits.
    pub fn compare(&mut self, comparison: Comparison, a: Value, b: Value) -> Term {
        let answer = self.state.relate(comparison, a, b, 64);
        self.truth(answer)
    }

    /// A one-bit value as a condition.
    #[inline]
    pub fn truth(&mut self, value: Value) -> Term {
        match value.as_known() {
            Some(0) => Term::FALSE,
            Some(_) => Term::TRUE,
            None => self.state.term(value, 1),
        }
    }

    pub fn term(&mut self, value: Value, width: u32) -> Term {
        self.state.term(value, width)
    }
}
