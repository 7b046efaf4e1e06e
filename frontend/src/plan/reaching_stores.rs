//! Which loads of a promotable variable can see what a store put there.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::llvm::{Block, Opcode, Value};
use crate::uses::is_setjmp;

pub struct ReachingStores<'m> {
    /// What each block does with each variable, in order: loads, stores and the markers of its lifetime.
    accesses: FxHashMap<(Value<'m>, Block<'m>), Vec<Value<'m>>>,
    entered: FxHashSet<(Value<'m>, Block<'m>)>,
    /// The functions that `longjmp` can come back to from anywhere.
    jumped_into: FxHashSet<Value<'m>>,
}

impl<'m> ReachingStores<'m> {
    pub fn new(instructions: &[Value<'m>], is_variable: impl Fn(Value<'m>) -> bool) -> Self {
        let mut accesses = FxHashMap::<_, Vec<Value>>::default();
        for &instruction in instructions {
            for variable in instruction.operands().filter(|&it| it.is(Opcode::LLVMAlloca) && is_variable(it)) {
                accesses.entry((variable, instruction.block())).or_default().push(instruction);
            }
        }
        let setjmps = instructions.iter().filter(|&&it| it.is_call() && is_setjmp(it));
        Self { accesses, entered: FxHashSet::default(), jumped_into: setjmps.map(|it| it.block().function()).collect() }
    }

    /// The loads that a store reaches without passing a load for which `is_barrier` holds. Loads that were returned for
    /// an earlier store may be left out, so that all calls together cost one walk for each variable.
    pub fn loads_after(&mut self, store: Value<'m>, is_barrier: impl Fn(Value<'m>) -> bool) -> Vec<Value<'m>> {
        let (variable, block) = (store.operand(1), store.block());
        if self.jumped_into.contains(&block.function()) {
            let is_first = self.entered.insert((variable, variable.block()));
            return variable.users().filter(|user| is_first && user.is(Opcode::LLVMLoad)).collect();
        }
        let in_block = |block| self.accesses.get(&(variable, block)).map_or(&[][..], Vec::as_slice);
        let after_store = in_block(block).iter().position(|&it| it == store).map_or(0, |position| position + 1);
        let (mut loads, mut pending) = (Vec::new(), vec![(block, after_store)]);
        'blocks: while let Some((block, from)) = pending.pop() {
            for &access in &in_block(block)[from..] {
                if !access.is(Opcode::LLVMLoad) {
                    continue 'blocks;
                }
                loads.push(access);
                if is_barrier(access) {
                    continue 'blocks;
                }
            }
            let successors = block.terminator().successors().into_iter();
            pending.extend(successors.filter(|&next| self.entered.insert((variable, next))).map(|next| (next, 0)));
        }
        loads
    }
}
