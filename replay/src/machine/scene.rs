//! The state at a visit, as a monitor may see it.

use retrocheck_program::ir::{Function, IntOperator, LocalStorage, Program, Reg};
use retrocheck_program::source::LocalId;
use retrocheck_solver::{Comparison, Solver, Term};
use smallvec::SmallVec;

use crate::memory::{Kind, Memory, ObjectId};
use crate::values::Value;

pub trait Observer {
    fn visit(&mut self, watch: usize, scene: &mut Scene<'_, '_>);
}

pub struct Reading {
    pub value: Value,
    /// Whether the address is null, dangling or out of bounds.
    pub fails: Term,
}

/// Nothing here adds to the path.
pub struct Scene<'s, 'm> {
    program: &'s Program,
    function: &'s Function,
    registers: &'s [Value],
    memory: &'s mut Memory<'m>,
    /// Objects that stand in for variables which live in registers, for as long as the visit lasts.
    stand_ins: SmallVec<[(Reg, ObjectId); 4]>,
}

impl<'s, 'm> Scene<'s, 'm> {
    pub(super) fn new(
        program: &'s Program,
        function: &'s Function,
        registers: &'s [Value],
        memory: &'s mut Memory<'m>,
    ) -> Self {
        Self { program, function, registers, memory, stand_ins: SmallVec::new() }
    }

    pub(super) fn show(mut self, observer: &mut dyn Observer, watch: usize) {
        observer.visit(watch, &mut self);
        self.stand_ins.iter().for_each(|&(_, object)| self.memory.recycle(object));
    }

    pub fn solver(&mut self) -> &mut Solver {
        self.memory.solver
    }

    /// A local variable's address, if its storage was found.
    pub fn local(&mut self, local: LocalId) -> Option<Value> {
        match *self.function.locals.get(local.0 as usize)? {
            LocalStorage::NotFound => None,
            LocalStorage::Global(id) => Some(Value::pointer(Memory::global(id), 0)),
            // A jump may have passed over its declaration.
            LocalStorage::Address(register) => {
                Some(self.registers[register.position(0)]).filter(|it| it.object().is_some())
            }
            LocalStorage::Register(register, width) => {
                if let Some(&(_, object)) = self.stand_ins.iter().find(|(known, _)| *known == register) {
                    return Some(Value::pointer(object, 0));
                }
                let bytes = width.div_ceil(8);
                let size = bytes.next_power_of_two();
                let object = self.memory.allocate(Kind::Stack, Some(size.into()), size.into());
                self.stand_ins.push((register, object));
                let value = self.memory.resize(self.registers[register.position(0)], width, bytes * 8, false);
                self.memory.store(Value::pointer(object, 0), bytes, value).ok()?;
                Some(Value::pointer(object, 0))
            }
        }
    }

    /// The value of a variable of that size, if it lives in a register. That spares it a stand-in.
    #[inline]
    pub fn register(&mut self, local: LocalId, bytes: u32) -> Option<Value> {
        match *self.function.locals.get(local.0 as usize)? {
            // A stand-in makes two reads of an arbitrary value agree.
            LocalStorage::Register(register, width) if u32::from(width) == bytes * 8 => {
                Some(self.memory.settle(self.registers[register.position(0)])).filter(|value| !value.is_any())
            }
            _ => None,
        }
    }

    /// The address of a variable or function, by its symbol as this unit sees it.
    pub fn global(&mut self, symbol: &str) -> Option<Value> {
        if symbol == "__errno" {
            return Some(self.memory.errno());
        }
        let id = self.program.symbols[self.function.unit.0 as usize]
            .get(symbol)
            .or_else(|| self.program.public_symbols.get(symbol));
        id.map(|&id| Value::pointer(Memory::global(id), 0))
    }

    /// Reads 1 to 16 bytes.
    pub fn read(&mut self, address: Value, bytes: u32) -> Reading {
        if let Some(value) =
            self.memory.quick_load(address, 0, bytes as u8).filter(|_| self.memory.is_certainly_there(address))
        {
            return Reading { value, fails: Term::FALSE };
        }
        let (value, fails) = self.memory.inspect(address, bytes as u8);
        let value = if value.is_any() { Value::of(self.memory.solver.unknown(bytes * 8)) } else { value };
        Reading { value, fails: self.memory.term(fails, 1) }
    }

    pub fn advance(&mut self, pointer: Value, bytes: Value) -> Value {
        match bytes.as_known() {
            Some(bytes) => self.memory.displace(pointer, bytes),
            None => self.memory.offset(pointer, bytes, 1),
        }
    }

    /// `a - b` in bytes.
    pub fn distance(&mut self, a: Value, b: Value) -> Value {
        if a.object() == b.object() {
            return self.memory.binary(IntOperator::Sub, a.offset(), b.offset(), 64);
        }
        let [a, b] = [a, b].map(|pointer| Value::of(self.memory.term(pointer, 64)));
        self.memory.binary(IntOperator::Sub, a, b, 64)
    }

    /// Compares two values of 64 bits.
    pub fn compare(&mut self, comparison: Comparison, a: Value, b: Value) -> Term {
        let answer = self.memory.relate(comparison, a, b, 64);
        self.memory.term(answer, 1)
    }

    pub fn term(&mut self, value: Value, width: u32) -> Term {
        self.memory.term(value, width)
    }
}
