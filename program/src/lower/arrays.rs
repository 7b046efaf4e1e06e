//! Marks the pointers that are made from an array inside a larger object, so that `explore` can see them leave it.

use super::function::Lowering;
use crate::ir::{Op, Reg};
use crate::llvm::{Constant, Opcode, Shape, Type, Value};

const WRITING_STRINGS: [&str; 6] = ["strcpy", "strncpy", "strcat", "strncat", "sprintf", "snprintf"];

/// The type of the member that an address names, if its last step is into a struct.
fn member(address: Value) -> Option<Type> {
    let is_offset = address.is(Opcode::LLVMGetElementPtr)
        || matches!(address.constant(), Constant::Expression(Opcode::LLVMGetElementPtr));
    let record = is_offset.then(|| address.indexed_type()).filter(|it| matches!(it.shape(), Shape::Struct(_)))?;
    let field = (address.operand_count() == 3).then(|| address.operand(2).integer())??;
    Some(record.field(field as u32))
}

impl Lowering<'_> {
    /// `base`, as the `getelementptr` of an element takes it.
    pub fn confine_indexed(&mut self, element: Value, base: (Reg, i32)) -> (Reg, i32) {
        let (array, ty) = (element.operand(0), element.indexed_type());
        if !self.unit.marks_arrays || element.operand_count() != 3 || element.operand(1).integer() != Some(0) {
            return base;
        }
        let is_whole = (array.is(Opcode::LLVMAlloca) && array.allocated_type() == ty)
            || (array.is_variable() && array.value_type() == ty);
        // Programs walk a whole matrix from the start of a row.
        let may_be_row = element.operand(2).integer() == Some(0) && member(array).is_none();
        if is_whole || may_be_row { base } else { self.confined(base, ty) }
    }

    /// Clang folds the address of a global's member into one constant.
    pub fn confine_constant(&mut self, constant: Value, register: Reg) -> Reg {
        let ty = self.unit.marks_arrays.then(|| member(constant)).flatten();
        ty.map_or(register, |ty| self.confined((register, 0), ty).0)
    }

    /// That of the first member is the global's own. Only a function on strings shows which of them was meant.
    pub fn confine_target(&mut self, call: Value, register: Reg) -> Reg {
        let target = call.operand(0);
        if !self.unit.marks_arrays || !target.is_variable() || !WRITING_STRINGS.contains(&&*call.callee().symbol()) {
            return register;
        }
        let ty = target.value_type();
        let is_struct = ty.member_count() > 0 && ty.text().starts_with("%struct");
        if is_struct { self.confined((register, 0), ty.field(0)).0 } else { register }
    }

    /// An array of one element or none may be a flexible one.
    fn confined(&mut self, (base, displacement): (Reg, i32), ty: Type) -> (Reg, i32) {
        let (Shape::Array(_, 2..), Ok(bytes)) = (ty.shape(), self.unit.module.size_of(ty).try_into()) else {
            return (base, displacement);
        };
        let index = self.number(i64::from(displacement) as u64);
        let start = self.compute(|to| Op::Offset { to, base, index, scale: 1 });
        self.emit(Op::Confine { start, bytes });
        (start, 0)
    }
}
