//! Which variables are alive at an instruction, by the markers that clang puts around each scope.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;

use crate::llvm::{Block, Opcode, Value};
use crate::uses::{intrinsic, is_lifetime_marker};

pub fn is_lifetime_end(instruction: Value) -> bool {
    intrinsic(instruction).is_some_and(|name| name.starts_with("lifetime.end"))
}

/// The variables whose scope `instruction` is in, oldest first. Those without markers live as long as their frame, and
/// are left out.
pub fn variables_in_scope(instruction: Value) -> Vec<Value> {
    let mut variables = Vec::new();
    // Scopes nest, so every path gives the same answer.
    let earlier = path_to(instruction.block()).into_iter().flat_map(Block::instructions);
    for marker in earlier.take_while(|&it| it != instruction).filter(|&it| is_lifetime_marker(it)) {
        let variable = marker.operand(0);
        variables.retain(|&it| it != variable);
        if !is_lifetime_end(marker) && variable.is(Opcode::LLVMAlloca) {
            variables.push(variable);
        }
    }
    variables
}

/// A shortest path from the function's entry, or just `target` if there is none.
fn path_to(target: Block) -> Vec<Block> {
    let entry = target.function().blocks()[0];
    let (mut reached_from, mut queue) = (FxHashMap::from_iter([(entry, None)]), VecDeque::from([entry]));
    while let Some(block) = queue.pop_front().filter(|&block| block != target) {
        for successor in block.terminator().successors() {
            reached_from.entry(successor).or_insert_with(|| {
                queue.push_back(successor);
                Some(block)
            });
        }
    }
    let mut path: Vec<Block> = std::iter::successors(Some(target), |block| *reached_from.get(block)?).collect();
    path.reverse();
    path
}
