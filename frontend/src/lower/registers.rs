//! Giving values registers, with as few moves as unoptimised code allows.
//!
//! Clang loads a variable for each use and stores each result. Here a promotable variable is a register, a load of it
//! is a *view* of that register, and a constant offset from a pointer is a view with a displacement. A view turns into
//! a copy only if its register is about to change while the view is still needed.

use retrocheck_program::archive::{Operand, UnitConstant, UnitLocal, UnitOp};
use rustc_hash::{FxHashMap, FxHashSet};

use super::function::Lowering;
use super::layout::{Scalar, scalars};
use crate::llvm::{self, Opcode, Type, Value};
use crate::uses::{is_promotable, is_setjmp};

#[derive(Default)]
pub struct Registers<'m> {
    variables: FxHashSet<Value<'m>>,
    /// How many uses are still to come of each value that is used only in its own block.
    remaining_uses: FxHashMap<Value<'m>, usize>,
    assigned: FxHashMap<Value<'m>, Vec<Operand>>,
    views: Vec<(Value<'m>, Operand, i32)>,
    /// Registers that serve one block at a time.
    scratch: Vec<Operand>,
    scratch_used: usize,
    count: u32,
    /// The register or constant behind each [`Operand::Marked`] of the block.
    marked_bases: Vec<Operand>,
}

impl<'m> Registers<'m> {
    /// The variables `in_memory` get no register, plain though they may be.
    pub fn new(instructions: &[Value<'m>], in_memory: &[Value<'m>]) -> Self {
        let mut registers = Self::default();
        // `longjmp` comes back into the middle of a block, after other blocks have used the scratch registers.
        let can_recycle = !instructions.iter().any(|&it| it.is_call() && is_setjmp(it));
        for &value in instructions {
            let stays_in_block =
                || value.users().all(|user| user.block() == value.block() && !user.is(Opcode::LLVMPHI));
            if is_promotable(value) && !in_memory.contains(&value) {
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

    pub fn is_variable(&self, value: Value<'m>) -> bool {
        self.variables.contains(&value)
    }

    pub fn start_block(&mut self) {
        self.scratch_used = 0;
        self.views.clear();
        self.marked_bases.clear();
    }

    pub fn note_uses_by(&mut self, instruction: Value<'m>) {
        for operand in instruction.operands() {
            if let Some(remaining) = self.remaining_uses.get_mut(&operand) {
                *remaining -= 1;
            }
        }
        self.views.retain(|(value, ..)| self.remaining_uses.get(value).is_some_and(|&remaining| remaining > 0));
    }

    /// The number for the block's next [`UnitOp::Mark`].
    pub fn add_mark(&mut self, base: Operand) -> u32 {
        self.marked_bases.push(self.behind(base));
        self.marked_bases.len() as u32 - 1
    }

    /// The register or constant that an operand reads in a program without marks.
    fn behind(&self, operand: Operand) -> Operand {
        if let Operand::Marked(number) = operand { self.marked_bases[number as usize] } else { operand }
    }

    fn lasting(&mut self) -> Operand {
        self.count += 1;
        Operand::Register(self.count - 1)
    }

    /// A register that is good until the end of the block.
    pub fn temporary(&mut self) -> Operand {
        if self.scratch_used == self.scratch.len() {
            let register = self.lasting();
            self.scratch.push(register);
        }
        self.scratch_used += 1;
        self.scratch[self.scratch_used - 1]
    }
}

impl<'m> Lowering<'_, 'm> {
    pub fn scalars(&self, ty: Type<'m>) -> Option<Vec<Scalar>> {
        scalars(self.unit.module, ty)
    }

    pub fn number(&mut self, number: u64) -> Operand {
        self.constants.operand(UnitConstant::Number(number))
    }

    /// Emits an op that writes a new temporary, and gives that.
    pub fn compute(&mut self, op: impl FnOnce(Operand) -> UnitOp) -> Operand {
        let to = self.registers.temporary();
        self.emit(op(to));
        to
    }

    pub fn bits(&mut self, bits: u128, width: u8) -> Operand {
        let low = self.number(bits as u64);
        if width <= 64 {
            return low;
        }
        let high = self.number((bits >> 64) as u64);
        self.compute(|to| UnitOp::Join { to, low, high, width })
    }

    /// The registers that hold an instruction's result or a parameter. For a promotable variable, they hold its value.
    pub fn own(&mut self, value: Value<'m>) -> Option<Vec<Operand>> {
        if let Some(registers) = self.registers.assigned.get(&value) {
            return Some(registers.clone());
        }
        let next =
            if self.registers.remaining_uses.contains_key(&value) { Registers::temporary } else { Registers::lasting };
        let registers: Vec<Operand> = self.scalars(value.ty())?.iter().map(|_| next(&mut self.registers)).collect();
        self.registers.assigned.insert(value, registers.clone());
        Some(registers)
    }

    pub fn own_scalar(&mut self, value: Value<'m>) -> Option<Operand> {
        self.own(value)?.first().copied()
    }

    pub fn read(&mut self, value: Value<'m>) -> Option<Operand> {
        self.read_all(value)?.first().copied()
    }

    pub fn read_all(&mut self, value: Value<'m>) -> Option<Vec<Operand>> {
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
    pub fn address(&mut self, pointer: Value<'m>) -> Option<(Operand, i32)> {
        match self.registers.views.iter().find(|&&(viewed, ..)| viewed == pointer) {
            Some(&(_, register, displacement)) => Some((register, displacement)),
            None => Some((self.read(pointer)?, 0)),
        }
    }

    fn constant(&mut self, value: Value<'m>) -> Option<Vec<Operand>> {
        if value.ty().inert_bits().is_some() {
            let pieces = self.constants.pieces(value).into_iter();
            return Some(pieces.map(|piece| self.constants.operand(piece)).collect());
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
                let register = self.constants.operand(constant);
                self.marked_constant(value, (register, 0)).0
            }
        }])
    }

    /// Makes `value` stand for `register + displacement`.
    pub fn define_as(&mut self, value: Value<'m>, register: Operand, displacement: i32) -> Option<()> {
        self.registers.views.push((value, register, displacement));
        if !self.registers.remaining_uses.contains_key(&value) {
            self.copy_view(self.registers.views.len() - 1)?;
        }
        Some(())
    }

    /// Makes `value` the given scalars.
    pub fn define(&mut self, value: Value<'m>, scalars: &[Operand]) -> Option<()> {
        if let [register] = *scalars {
            return self.define_as(value, register, 0);
        }
        for (to, &from) in self.own(value)?.into_iter().zip(scalars) {
            self.emit(UnitOp::Move { to, from });
        }
        Some(())
    }

    fn copy_view(&mut self, view: usize) -> Option<Operand> {
        let (value, base, displacement) = self.registers.views.swap_remove(view);
        let (to, index) = (self.own_scalar(value)?, self.number(i64::from(displacement) as u64));
        self.emit(if displacement == 0 {
            UnitOp::Move { to, from: base }
        } else {
            UnitOp::Offset { to, base, index, scale: 1 }
        });
        Some(to)
    }

    /// Sets a promotable variable. With `last_use`, the op that made `from` may write the variable instead.
    pub fn assign(&mut self, variable: Value<'m>, from: Operand, last_use: bool) -> Option<()> {
        let to = self.own_scalar(variable)?;
        while let Some(view) = self.registers.views.iter().position(|&(_, it, _)| self.registers.behind(it) == to) {
            self.copy_view(view)?;
        }
        let last = self.out.code.iter_mut().rfind(|op| !matches!(op, UnitOp::Line { .. }));
        if !(last_use && last.is_some_and(|op| redirect(op, from, to))) {
            self.emit(UnitOp::Move { to, from });
        }
        Some(())
    }

    /// Whether `value` is in the newest temporary and only the instruction at hand will read it, so that the op which
    /// computed it may write somewhere else instead.
    pub fn is_last_use(&self, value: Value<'m>) -> bool {
        let Registers { views, scratch, scratch_used, remaining_uses, assigned, .. } = &self.registers;
        let Some(newest) = scratch[..*scratch_used].last() else { return false };
        let mut viewers = views.iter().filter(|(_, register, _)| register == newest).map(|&(viewer, ..)| viewer);
        let is_only_viewer = viewers.next() == Some(value) && viewers.next().is_none();
        let has_an_owner =
            || value.operands().any(|source| assigned.get(&source).is_some_and(|it| it.contains(newest)));
        is_only_viewer && remaining_uses.get(&value) == Some(&1) && !has_an_owner()
    }

    pub fn storage(&mut self, value: Value<'m>) -> Option<UnitLocal> {
        if self.registers.remaining_uses.contains_key(&value) {
            return None;
        }
        let register = self.own_scalar(value)?;
        Some(match self.registers.is_variable(value) {
            true => UnitLocal::Register(register, value.allocated_type().scalar_bits()? as u8),
            false => UnitLocal::Address(register),
        })
    }
}

/// Makes an op that writes `old` write `new` instead, if it is one that reads all its operands first.
fn redirect(op: &mut UnitOp, old: Operand, new: Operand) -> bool {
    use UnitOp::*;
    let to = match op {
        Move { to, .. } | Binary { to, .. } | Compare { to, .. } | Resize { to, .. } => to,
        Float { to, .. } | Convert { to, .. } | Offset { to, .. } | Load { to, .. } => to,
        UnlessReplaced { ops, otherwise, .. } => match (ops.last_mut(), otherwise.last_mut()) {
            (Some(last), Some(Unknown { to, .. })) => {
                if !redirect(last, old, new) {
                    return false;
                }
                to
            }
            _ => return false,
        },
        _ => return false,
    };
    let writes_old = *to == old;
    if writes_old {
        *to = new;
    }
    writes_old
}
