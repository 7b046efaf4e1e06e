//! The indices that choose a slot in a table of pointers. Logging them keeps pointers known through hash tables.

use crate::llvm::{Opcode, Shape, Value};
use crate::uses::{final_users, is_promotable};

/// The operands of a `getelementptr` that are such indices, by position.
pub fn slot_indices(offset: Value) -> Vec<u32> {
    let mut ty = offset.indexed_type();
    let mut indices = Vec::new();
    for operand in 1..offset.operand_count() {
        match ty.shape() {
            _ if operand == 1 => {}
            Shape::Array(element, _) | Shape::Vector(element, _) => ty = element,
            Shape::Struct(_) => ty = ty.field(offset.operand(operand).integer().unwrap_or(0) as u32),
            _ => break,
        }
        if ty.holds_pointer() && !offset.operand(operand).is_constant() {
            indices.push(operand);
        }
    }
    if !indices.is_empty() && !may_reach_a_pointer(offset) {
        indices.clear();
    }
    indices
}

/// The load of a promotable variable that an index is, widened or not. Logging that makes the variable itself known.
pub fn variable_read_by(index: Value) -> Option<Value> {
    let load = if index.is(Opcode::LLVMSExt) || index.is(Opcode::LLVMZExt) { index.operand(0) } else { index };
    (load.is(Opcode::LLVMLoad) && !load.is_volatile() && is_promotable(load.operand(0))).then_some(load)
}

/// False if all that is done with the slot is to load or store numbers.
fn may_reach_a_pointer(slot: Value) -> bool {
    final_users(slot).into_iter().any(|(user, _)| match user.opcode() {
        Some(Opcode::LLVMLoad) => user.ty().holds_pointer(),
        Some(Opcode::LLVMStore) => user.operand(0).ty().holds_pointer(),
        _ => true,
    })
}
