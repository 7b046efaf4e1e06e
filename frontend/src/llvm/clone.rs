//! Copying a function or some of its blocks, for which the C API has no call.

use llvm_sys::core::*;
use rustc_hash::FxHashMap;

use super::{Block, Builder, Linkage, Module, Opcode, Value};

impl Module {
    /// A copy that is local to the unit, and has the lines of the original but no other debug information. The function
    /// must not take the address of a label.
    pub fn copy_function<'m>(&'m self, function: Value<'m>, name: &str) -> Value<'m> {
        let copy = self.add_function(name, function.value_type());
        copy.set_linkage(Linkage::LLVMInternalLinkage);
        copy.copy_attributes(function);
        llvm!(LLVMSetFunctionCallConv(copy.0, LLVMGetFunctionCallConv(function.0)));
        if function.has_section() {
            llvm!(LLVMSetSection(copy.0, LLVMGetSection(function.0)));
        }
        let parameters = function.parameters().into_iter().zip(copy.parameters()).collect();
        Builder::new(self).copy_blocks(&function.blocks(), copy, parameters);
        copy
    }
}

impl<'m> Builder<'m> {
    /// Appends copies of some blocks to a function, and gives each block's copy. They use the copies of each other's
    /// values, and what `values` has in the place of others. A computed goto still leads to the originals, which have the
    /// addresses. A phi must have all its predecessors among the blocks.
    pub fn copy_blocks(
        &self,
        originals: &[Block<'m>],
        function: Value<'m>,
        mut values: FxHashMap<Value<'m>, Value<'m>>,
    ) -> FxHashMap<Block<'m>, Block<'m>> {
        let blocks: FxHashMap<Block, Block> = originals.iter().map(|&it| (it, function.append_block())).collect();
        let instructions = Vec::from_iter(originals.iter().flat_map(|block| block.instructions()));
        for &old in &instructions {
            let block = blocks[&old.block()];
            let new = if old.is(Opcode::LLVMPHI) {
                Value::of(llvm!(LLVMBuildPhi(self.at_end(block).0, old.ty().0, super::UNNAMED)))
            } else {
                self.at_end(block).copy(old)
            };
            // The ids that tie a store to a debug record must not be shared with a copy.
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
            if old.next().is_none() && !old.is(Opcode::LLVMIndirectBr) {
                for (index, successor) in (0..).zip(old.successors()) {
                    new.set_successor(index, blocks.get(&successor).copied().unwrap_or(successor));
                }
            }
        }
        blocks
    }
}
