//! Registers in compiled code. They stay in the frame, where the interpreter has them, so any entry finds them there.
//! From an entry on, each is loaded and tested once. A temporary is stored only if the interpreter comes to need it.

use std::mem::offset_of;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{self, InstBuilder};
use retrocheck_program::ir::{GlobalKind, Op, Reg};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Translator;
use crate::compiler::Context;
use crate::memory::page::MAX_OBJECTS;
use crate::value::Value;

/// A [`Value`] in two of Cranelift's.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Held {
    pub bits: ir::Value,
    pub origin: Origin,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Origin {
    /// It is a known number.
    Number,
    /// It has no term, so this is its object's number, or 0.
    Exact(ir::Value),
    Untested(ir::Value),
}

impl Held {
    pub fn number(bits: ir::Value) -> Self {
        Self { bits, origin: Origin::Number }
    }
}

#[derive(Clone, Default)]
pub(super) struct Registers {
    held: FxHashMap<Reg, Held>,
    /// The temporaries that the frame lacks, each with the last op that reads it.
    unsaved: Vec<(Reg, usize)>,
    /// Those that have a known number in the frame.
    numbers: FxHashSet<Reg>,
}

impl Registers {
    /// The temporaries that the frame lacks, and that are read from that op on.
    pub fn unsaved(&self, op: usize) -> Vec<(Reg, Held)> {
        let needed = self.unsaved.iter().filter(|&&(_, last_read)| last_read >= op);
        needed.map(|&(register, _)| (register, self.held[&register])).collect()
    }

    pub fn drop_temporaries(&mut self) {
        self.unsaved.drain(..).for_each(|(register, _)| _ = self.held.remove(&register));
    }

    /// What is still worth knowing once the interpreter has run an op. Values are cheaper to load than to keep.
    pub fn after_step(&self, op: Op) -> Self {
        let mut numbers = self.numbers.clone();
        op.written().inspect(|register| _ = numbers.remove(register));
        Self { numbers, ..Self::default() }
    }

    fn is_saved(&self, register: Reg) -> bool {
        self.unsaved.iter().all(|&(unsaved, _)| unsaved != register)
    }
}

fn offset_in_frame(register: Reg) -> usize {
    register.position(0) * size_of::<Value>()
}

impl Translator<'_, '_> {
    /// What a constant holds, unless that differs between threads.
    pub(super) fn constant(&self, register: Reg) -> Option<Value> {
        let value = register.is_constant().then(|| self.source.image.constants[register.position(0)])?;
        (!self.is_thread_local(value)).then_some(value)
    }

    /// The global that a constant points into.
    pub(super) fn global(&self, pointer: Value) -> Option<&GlobalKind> {
        Some(&self.source.image.program.globals.get(pointer.object()?.0 as usize - 1)?.kind)
    }

    pub(super) fn is_thread_local(&self, pointer: Value) -> bool {
        matches!(self.global(pointer), Some(GlobalKind::Variable(variable)) if variable.thread_local)
    }

    pub(super) fn get(&mut self, register: Reg) -> Held {
        if let Some(&held) = self.known.registers.held.get(&register) {
            return held;
        }
        let held = match self.constant(register) {
            Some(value) => self.immediate(value),
            None if register.is_constant() => {
                let constants = self.field(offset_of!(Context, registers.start));
                self.load_value(constants, offset_in_frame(register))
            }
            None if self.known.registers.numbers.contains(&register) => {
                Held::number(self.load(I64, self.frame, offset_in_frame(register) + offset_of!(Value, bits)))
            }
            None => self.load_value(self.frame, offset_in_frame(register)),
        };
        self.known.registers.held.insert(register, held);
        held
    }

    pub(super) fn immediate(&mut self, value: Value) -> Held {
        let origin = match value.origin() {
            0 => Origin::Number,
            origin if value.as_exact().is_some() => Origin::Exact(self.word(origin)),
            origin => Origin::Untested(self.word(origin)),
        };
        Held { bits: self.word(value.bits), origin }
    }

    /// The bits of a register, behind a guard that they are a known number.
    pub(super) fn number(&mut self, register: Reg) -> ir::Value {
        let held = self.get(register);
        self.require_number(held)
    }

    pub(super) fn require_number(&mut self, held: Held) -> ir::Value {
        if let Origin::Exact(origin) | Origin::Untested(origin) = held.origin {
            self.require_constant(origin, IntCC::Equal, 0);
            self.learn_origin(origin, Origin::Number);
        }
        held.bits
    }

    /// A register, behind a guard that it has no term.
    pub(super) fn exact(&mut self, register: Reg) -> Held {
        if let Origin::Untested(origin) = self.get(register).origin {
            self.require_constant(origin, IntCC::UnsignedLessThan, MAX_OBJECTS as u64);
            self.learn_origin(origin, Origin::Exact(origin));
        }
        self.get(register)
    }

    /// A guard has shown more of an origin, which copies of a value share.
    pub(super) fn learn_origin(&mut self, tested: ir::Value, origin: Origin) {
        let registers = &mut self.known.registers;
        let has_it = |held: &Held| [Origin::Exact(tested), Origin::Untested(tested)].contains(&held.origin);
        for register in Vec::from_iter(registers.held.iter().filter(|(_, held)| has_it(held)).map(|(&it, _)| it)) {
            registers.held.entry(register).and_modify(|held| held.origin = origin);
            if origin == Origin::Number && !register.is_constant() && registers.is_saved(register) {
                registers.numbers.insert(register);
            }
        }
    }

    pub(super) fn origin(&mut self, held: Held) -> ir::Value {
        match held.origin {
            Origin::Number => self.word(0),
            Origin::Exact(origin) | Origin::Untested(origin) => origin,
        }
    }

    /// Gives the current op's result. All its guards must have come before.
    pub(super) fn set(&mut self, register: Reg, held: Held) {
        let registers = &mut self.known.registers;
        registers.held.insert(register, held);
        registers.unsaved.retain(|&(unsaved, _)| unsaved != register);
        match self.last_reads[self.at] {
            Some(last_read) => registers.unsaved.push((register, last_read as usize)),
            None => self.save(register, held),
        }
    }

    fn save(&mut self, register: Reg, held: Held) {
        let numbers = &mut self.known.registers.numbers;
        if held.origin != Origin::Number {
            numbers.remove(&register);
        } else if !numbers.insert(register) {
            return self.store(held.bits, self.frame, offset_in_frame(register) + offset_of!(Value, bits));
        }
        self.store_register(register, held);
    }

    /// Stores the temporaries that the current op or a later one reads.
    pub(super) fn save_temporaries(&mut self) {
        let needed = self.known.registers.unsaved(self.at);
        self.known.registers.drop_temporaries();
        for (register, held) in needed {
            self.known.registers.held.insert(register, held);
            self.save(register, held);
        }
    }

    pub(super) fn store_register(&mut self, register: Reg, held: Held) {
        self.store_value(held, self.frame, offset_in_frame(register));
    }

    pub(super) fn load_value(&mut self, base: ir::Value, offset: usize) -> Held {
        let bits = self.load(I64, base, offset + offset_of!(Value, bits));
        Held { bits, origin: Origin::Untested(self.load(I64, base, offset + Value::ORIGIN_OFFSET)) }
    }

    pub(super) fn store_value(&mut self, held: Held, base: ir::Value, offset: usize) {
        let origin = self.origin(held);
        self.store(held.bits, base, offset + offset_of!(Value, bits));
        self.store(origin, base, offset + Value::ORIGIN_OFFSET);
    }

    pub(super) fn choose(&mut self, condition: ir::Value, if_true: Held, if_false: Held) -> Held {
        let bits = self.ins().select(condition, if_true.bits, if_false.bits);
        if if_true.origin == if_false.origin {
            return Held { bits, origin: if_true.origin };
        }
        let [if_true, if_false] = [if_true, if_false].map(|held| self.origin(held));
        Held { bits, origin: Origin::Untested(self.ins().select(condition, if_true, if_false)) }
    }
}
