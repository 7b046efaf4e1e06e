//! Putting new blocks into a function's flow of control.

use llvm_sys::core::*;

use super::{Block, Builder, Opcode, Value};

impl<'m> Builder<'m> {
    /// Leads the branch or switch that ends `from` to `to` through a new block, and gives that block's jump.
    pub fn split_edge(&self, from: Block<'m>, to: Block<'m>) -> Value<'m> {
        let between = to.new_block_before();
        let jump = self.at_end(between).on_line_of(to.first_insertion_point()).jump(to);
        let branch = from.terminator();
        for (index, _) in (0..).zip(branch.successors()).filter(|&(_, successor)| successor == to) {
            branch.set_successor(index, between);
        }
        self.replace_predecessor(to, from, between);
        jump
    }

    /// Moves an instruction and all that follows it to a new block. The old one is left without a terminator.
    pub fn split_block(&self, first: Value<'m>) -> Block<'m> {
        let (old, new) = (first.block(), first.block().function().append_block());
        for instruction in std::iter::successors(Some(first), |it| it.next()).collect::<Vec<_>>() {
            self.at_end(new).take(instruction);
        }
        for successor in new.terminator().successors() {
            self.replace_predecessor(successor, old, new);
        }
        new
    }

    /// The C API cannot change a phi's blocks, so each is built anew, with an entry for each edge from `new`.
    fn replace_predecessor(&self, block: Block<'m>, old: Block<'m>, new: Block<'m>) {
        let edges = new.terminator().successors().into_iter().filter(|&successor| successor == block).count();
        let phis: Vec<Value> = block.instructions().take_while(|it| it.is(Opcode::LLVMPHI)).collect();
        for phi in phis {
            let Some(passed) = phi.incoming(old) else { continue };
            let rebuilt = self.phi(block, phi.ty());
            for (index, value) in (0..).zip(phi.operands()) {
                let from = Block::of(llvm!(LLVMGetIncomingBlock(phi.0, index)));
                if from != old {
                    rebuilt.add_incoming(value, from);
                }
            }
            (0..edges).for_each(|_| rebuilt.add_incoming(passed, new));
            phi.replace_with(rebuilt);
            phi.erase();
        }
    }
}

impl<'m> Block<'m> {
    fn new_block_before(self) -> Self {
        Self::of(llvm!(LLVMInsertBasicBlockInContext(self.function().context(), self.0, super::UNNAMED)))
    }
}
