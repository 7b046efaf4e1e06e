//! Giving values registers, with as few moves as unoptimised code allows.
//!
//! Clang loads a variable for each use and stores each result. Here a plain variable is a register, a load of it is
//! a *view* of that register, and a constant offset from a pointer is a view with a displacement. A view turns into
//! a copy only if its register is about to change while the view is still needed.

use rustc_hash::{FxHashMap, FxHashSet};

use super::function::Lowering;
use super::layout::{Scalar, scalars};
use crate::ir::{Constant, LocalStorage, Op, Reg};
use crate::llvm::{self, Opcode, Type, Value};
use crate::usage::{is_plain_variable, is_setjmp};

#[derive(Default)]
pub struct Registers {
    variables: FxHashSet<Value>,
    /// How many uses are still to come of each value that is used only in its own block.
    remaining_uses: FxHashMap<Value, usize>,
    assigned: FxHashMap<Value, Vec<Reg>>,
    views: Vec<(Value, Reg, i32)>,
    /// Registers that serve one block at a time.
    scratch: Vec<Reg>,
    scratch_used: usize,
    count: u32,
}

impl Registers {
    pub fn new(instructions: &[Value]) -> Self {
        let mut registers = Self::default();
        // `longjmp` comes back into the middle of a block, after other blocks have used the scratch registers.
        let can_recycle = !instructions.iter().any(|&it| it.is_call() && is_setjmp(it));
        for &value in instructions {
            let stays_in_block =
                || value.users().all(|user| user.block() == value.block() && !user.is(Opcode::LLVMPHI));
            if is_plain_variable(value) {
                registers.variables.insert(value);
            } else if can_recycle && !value.is(Opcode::LLVMAlloca) && !value.is(Opcode::LLVMPHI) && stays_in_block() {
                registers.remaining_uses.insert(value, value.users().count());
            }
        }
        registers
    }

    pub fn count(&self) -> u32 {
        self.count
    }

    pub fn is_variable(&self, value: Value) -> bool {
        self.variables.contains(&value)
    }

    pub fn start_block(&mut self) {
        self.scratch_used = 0;
        self.views.clear();
    }

    pub fn note_uses_by(&mut self, instruction: Value) {
        for operand in instruction.operands() {
            if let Some(remaining) = self.remaining_uses.get_mut(&operand) {
                *remaining -= 1;
            }
        }
        self.views.retain(|(value, ..)| self.remaining_uses.get(value).is_some_and(|&remaining| remaining > 0));
    }

    fn lasting(&mut self) -> Reg {
        self.count += 1;
        Reg::local(self.count - 1)
    }

    /// A register that is good until the end of the block.
    pub fn temporary(&mut self) -> Reg {
        if self.scratch_used == self.scratch.len() {
            let register = self.lasting();
            self.scratch.push(register);
        }
        self.scratch_used += 1;
        self.scratch[self.scratch_used - 1]
    }
}

impl Lowering<'_> {
    pub fn scalars(&self, ty: Type) -> Option<Vec<Scalar>> {
        scalars(self.unit.module, ty)
    }

    pub fn number(&mut self, number: u64) -> Reg {
        self.constants.register(Constant::Number(number))
    }

    /// Emits an op that writes a new temporary, and gives that.
    pub fn compute(&mut self, op: impl FnOnce(Reg) -> Op) -> Reg {
        let to = self.registers.temporary();
        self.emit(op(to));
        to
    }

    pub fn bits(&mut self, bits: u128, width: u8) -> Reg {
        let low = self.number(bits as u64);
        if width <= 64 {
            return low;
        }
        let high = self.number((bits >> 64) as u64);
        self.compute(|to| Op::Join { to, low, high, width })
    }

    /// The registers that hold an instruction's result or a parameter. For a plain variable, they hold its value.
    pub fn own(&mut self, value: Value) -> Option<Vec<Reg>> {
        if let Some(registers) = self.registers.assigned.get(&value) {
            return Some(registers.clone());
        }
        let next =
            if self.registers.remaining_uses.contains_key(&value) { Registers::temporary } else { Registers::lasting };
        let registers: Vec<Reg> = self.scalars(value.ty())?.iter().map(|_| next(&mut self.registers)).collect();
        self.registers.assigned.insert(value, registers.clone());
        Some(registers)
    }

    pub fn own_scalar(&mut self, value: Value) -> Option<Reg> {
        self.own(value)?.first().copied()
    }

    pub fn read(&mut self, value: Value) -> Option<Reg> {
        self.read_all(value)?.first().copied()
    }

    pub fn read_all(&mut self, value: Value) -> Option<Vec<Reg>> {
        if value.is_constant() {
            return self.constant(value);
        }
        match self.registers.views.iter().position(|&(viewed, ..)| viewed == value) {
            Some(view) if self.registers.views[view].2 == 0 => Some(vec![self.registers.views[view].1]),
            Some(view) => Some(vec![self.copy_view(view)?]),
            None => self.own(value),
        }
    }

    /// A pointer as a register and a displacement.
    pub fn address(&mut self, pointer: Value) -> Option<(Reg, i32)> {
        match self.registers.views.iter().find(|&&(viewed, ..)| viewed == pointer) {
            Some(&(_, register, displacement)) => Some((register, displacement)),
            None => Some((self.read(pointer)?, 0)),
        }
    }

    fn constant(&mut self, value: Value) -> Option<Vec<Reg>> {
        if value.ty().inert_bits().is_some() {
            let pieces = self.constants.pieces(value).into_iter();
            return Some(pieces.map(|piece| self.constants.register(piece)).collect());
        }
        let Some(width) = value.ty().scalar_bits() else {
            self.scalars(value.ty())?;
            let members: Vec<Value> =
                (0..value.ty().member_count()).map(|it| value.element(it)).collect::<Option<_>>()?;
            return Some(members.into_iter().map(|it| self.constant(it)).collect::<Option<Vec<_>>>()?.concat());
        };
        Some(vec![match value.constant() {
            llvm::Constant::Bits(bits) => self.bits(bits, width as u8),
            _ => {
                let constant = self.constants.scalar(self.unit.module, value);
                let register = self.constants.register(constant);
                if self.unit.marks_parts { self.marked_constant(value, register) } else { register }
            }
        }])
    }

    /// Makes `value` stand for `register + displacement`.
    pub fn define_as(&mut self, value: Value, register: Reg, displacement: i32) -> Option<()> {
        self.registers.views.push((value, register, displacement));
        if !self.registers.remaining_uses.contains_key(&value) {
            self.copy_view(self.registers.views.len() - 1)?;
        }
        Some(())
    }

    /// Makes `value` the given scalars.
    pub fn define(&mut self, value: Value, scalars: &[Reg]) -> Option<()> {
        if let [register] = *scalars {
            return self.define_as(value, register, 0);
        }
        for (to, &from) in self.own(value)?.into_iter().zip(scalars) {
            self.emit(Op::Move { to, from });
        }
        Some(())
    }

    fn copy_view(&mut self, view: usize) -> Option<Reg> {
        let (value, base, displacement) = self.registers.views.swap_remove(view);
        let (to, index) = (self.own_scalar(value)?, self.number(i64::from(displacement) as u64));
        self.emit(if displacement == 0 {
            Op::Move { to, from: base }
        } else {
            Op::Offset { to, base, index, scale: 1 }
        });
        Some(to)
    }

    /// Sets a plain variable. With `last_use`, the op that made `from` may write the variable instead.
    pub fn assign(&mut self, variable: Value, from: Reg, last_use: bool) -> Option<()> {
        let to = self.own_scalar(variable)?;
        while let Some(view) = self.registers.views.iter().position(|&(_, register, _)| register == to) {
            self.copy_view(view)?;
        }
        let can_redirect = last_use && !self.is_at_label();
        match self.out.code.last_mut().and_then(Op::destination) {
            Some(destination) if can_redirect && *destination == from => *destination = to,
            _ => self.emit(Op::Move { to, from }),
        }
        Some(())
    }

    /// Whether `value` is in the newest temporary, which only the instruction at hand will read.
    pub fn is_last_use(&self, value: Value) -> bool {
        let Registers { views, scratch, scratch_used, remaining_uses, assigned, .. } = &self.registers;
        let Some(newest) = scratch[..*scratch_used].last() else { return false };
        let mut viewers = views.iter().filter(|(_, register, _)| register == newest).map(|&(viewer, ..)| viewer);
        let is_only_viewer = viewers.next() == Some(value) && viewers.next().is_none();
        let has_an_owner =
            || value.operands().any(|source| assigned.get(&source).is_some_and(|it| it.contains(newest)));
        is_only_viewer && remaining_uses.get(&value) == Some(&1) && !has_an_owner()
    }

    pub fn storage(&mut self, value: Value) -> Option<LocalStorage> {
        if self.registers.remaining_uses.contains_key(&value) {
            return None;
        }
        let register = self.own_scalar(value)?;
        Some(match self.registers.is_variable(value) {
            true => LocalStorage::Register(register, value.allocated_type().scalar_bits()? as u8),
            false => LocalStorage::Address(register),
        })
    }
}
