//! Which integers replay always knows, so that a branch on them need not be recorded.
//!
//! They are those computed from constants and from plain variables that only ever hold such integers: loop
//! counters, flags, and the slot in which clang notes where to go on after a scope's clean-up.

use rustc_hash::FxHashSet;

use crate::llvm::{Opcode, Shape, Value};
use crate::usage::is_plain_variable;

pub struct Certainty {
    values: FxHashSet<Value>,
}

impl Certainty {
    pub fn of(instructions: &[Value]) -> Self {
        let mut variables: FxHashSet<Value> =
            instructions.iter().copied().filter(|&value| is_plain_variable(value)).collect();
        // Starting from all and striking out lets `i = i + 1` stand on its own feet.
        loop {
            let mut certainty = Self { values: FxHashSet::default() };
            let before = variables.len();
            for &instruction in instructions {
                if instruction.is(Opcode::LLVMStore) && !certainty.holds_for(instruction.operand(0)) {
                    variables.remove(&instruction.operand(1));
                } else if certainty.follows(instruction, &variables) {
                    certainty.values.insert(instruction);
                }
            }
            if variables.len() == before {
                return certainty;
            }
        }
    }

    pub fn holds_for(&self, value: Value) -> bool {
        self.values.contains(&value) || (is_word(value) && value.integer().is_some())
    }

    fn follows(&self, instruction: Value, variables: &FxHashSet<Value>) -> bool {
        use Opcode::*;
        let Shape::Integer(width @ ..=64) = instruction.ty().shape() else { return false };
        let from_operands = |skip| instruction.operands().skip(skip).all(|operand| self.holds_for(operand));
        let right = || instruction.operand(1).integer();
        match instruction.opcode() {
            Some(LLVMLoad) => !instruction.is_volatile() && variables.contains(&instruction.operand(0)),
            Some(LLVMAdd | LLVMSub | LLVMMul | LLVMAnd | LLVMOr | LLVMXor) => from_operands(0),
            Some(LLVMICmp | LLVMZExt | LLVMSExt | LLVMTrunc | LLVMPHI) => from_operands(0),
            // The condition is a decision, so only the arms matter.
            Some(LLVMSelect) => from_operands(1),
            Some(LLVMShl | LLVMLShr | LLVMAShr) => from_operands(0) && right().is_some_and(|by| by < width.into()),
            Some(LLVMUDiv | LLVMSDiv | LLVMURem | LLVMSRem) => {
                from_operands(0) && right().is_some_and(|by| by > 0 && by >> (width - 1) == 0)
            }
            _ => false,
        }
    }
}

fn is_word(value: Value) -> bool {
    matches!(value.ty().shape(), Shape::Integer(..=64))
}
