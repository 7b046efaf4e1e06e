//! Copying a function, for which the C API has no call.

use llvm_sys::core::*;
use rustc_hash::FxHashMap;

use super::{Block, Builder, Linkage, Module, Opcode, Value};

impl Module {
    /// A copy that is local to the unit, and has the lines of the original but no other debug information. The function
    /// must not take the address of a label.
    pub fn copy_function<'m>(&'m self, function: Value<'m>, name: &str) -> Value<'m> {
        let (copy, build) = (self.add_function(name, function.value_type()), Builder::new(self));
        copy.set_linkage(Linkage::LLVMInternalLinkage);
        copy.copy_attributes(function);
        llvm!(LLVMSetFunctionCallConv(copy.0, LLVMGetFunctionCallConv(function.0)));
        if function.has_section() {
            llvm!(LLVMSetSection(copy.0, LLVMGetSection(function.0)));
        }

        let blocks: FxHashMap<Block, Block> =
            function.blocks().into_iter().map(|it| (it, copy.append_block())).collect();
        let mut values: FxHashMap<Value, Value> = function.parameters().into_iter().zip(copy.parameters()).collect();
        let instructions = function.instructions();
        for &old in &instructions {
            let block = blocks[&old.block()];
            let new = if old.is(Opcode::LLVMPHI) {
                Value::of(llvm!(LLVMBuildPhi(build.at_end(block).0, old.ty().0, super::UNNAMED)))
            } else {
                build.at_end(block).copy(old)
            };
            // The ids that tie a store to a debug record must not be shared by two functions.
            new.retain_metadata(&["dbg", "nontemporal", "nosanitize", "prof", "srcloc", "unpredictable"]);
            values.insert(old, new);
        }
        for old in instructions {
            let new = values[&old];
            for (index, operand) in (0..).zip(old.operands()) {
                let copied = values.get(&operand).copied();
                if old.is(Opcode::LLVMPHI) {
                    let from = Block::of(llvm!(LLVMGetIncomingBlock(old.0, index)));
                    new.add_incoming(copied.unwrap_or(operand), blocks[&from]);
                } else if let Some(copied) = copied {
                    new.set_operand(index, copied);
                }
            }
            if old.next().is_none() {
                (0..).zip(old.successors()).for_each(|(index, successor)| new.set_successor(index, blocks[&successor]));
            }
        }
        copy
    }
}
