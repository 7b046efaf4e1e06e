//! Values that the twins take from memory, and not from registers.
//!
//! A value that lives across many crossings would need a phi at each, and at each join after those. In a large function
//! that makes the code generator many times slower. So the original code also stores such a value in a *mirror*, and the
//! twins use only that.

use retrocheck_frontend::llvm::{Block, Builder, Opcode, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Predecessors;

/// A value that lives across more crossings gets a mirror.
const MAX_CROSSINGS: usize = 8;

/// Each variable, with its mirror.
pub struct Mirrors<'m>(Vec<(Value<'m>, Value<'m>)>);

impl<'m> Mirrors<'m> {
    /// `variables` stand for the function's registers, and so are only loaded and stored.
    pub fn choose(
        build: &Builder<'m>,
        variables: Vec<Value<'m>>,
        crossings: &[Block<'m>],
        predecessors: &Predecessors<'m>,
    ) -> Self {
        let targets = FxHashSet::from_iter(crossings.iter().map(|it| it.terminator().successors()[0]));
        let needs_mirror = |&variable: &Value<'m>| {
            // What the first block gives is the same for both.
            let is_set_later = accesses(variable, Opcode::LLVMStore).any(|store| !store.block().is_entry());
            is_set_later
                && live_blocks(variable, predecessors).filter(|it| targets.contains(it)).nth(MAX_CROSSINGS).is_some()
        };
        let chosen = variables.into_iter().filter(|_| targets.len() > MAX_CROSSINGS).filter(needs_mirror);
        Self(chosen.map(|variable| (variable, build.before(variable).copy(variable))).collect())
    }

    /// These need twins, since only the original code may load a variable that has a mirror.
    pub fn readers(&self) -> impl Iterator<Item = Block<'m>> {
        self.0.iter().flat_map(|&(variable, _)| accesses(variable, Opcode::LLVMLoad)).map(Value::block)
    }

    pub fn replacements(&self) -> FxHashMap<Value<'m>, Value<'m>> {
        self.0.iter().copied().collect()
    }

    /// Comes after the twins are made.
    pub fn keep_current(&self, build: &Builder<'m>, twins: impl Iterator<Item = Block<'m>>) {
        // A computed goto leads back to the original code.
        let gotos = Vec::from_iter(twins.map(Block::terminator).filter(|it| it.is(Opcode::LLVMIndirectBr)));
        for &(variable, mirror) in &self.0 {
            for store in Vec::from_iter(accesses(variable, Opcode::LLVMStore)) {
                // That keeps `sroa` from making a register of it.
                build.before(store).store(store.operand(0), mirror).make_volatile();
            }
            for &goto in &gotos {
                build.store(build.before(goto).load(variable.allocated_type(), mirror), variable);
            }
        }
    }
}

fn accesses(variable: Value, opcode: Opcode) -> impl Iterator<Item = Value> {
    variable.users().filter(move |user| user.is(opcode))
}

/// The blocks at whose start a variable may hold a value that is loaded later.
fn live_blocks<'m>(variable: Value<'m>, predecessors: &Predecessors<'m>) -> impl Iterator<Item = Block<'m>> {
    let writers = FxHashSet::from_iter(accesses(variable, Opcode::LLVMStore).map(Value::block));
    let loads_first = |block: &Block<'m>| {
        let mut own = block.instructions().filter(|it| it.operands().any(|operand| operand == variable));
        !writers.contains(block) || own.next().is_some_and(|first| first.is(Opcode::LLVMLoad))
    };
    let mut seen = FxHashSet::from_iter(accesses(variable, Opcode::LLVMLoad).map(Value::block));
    seen.retain(loads_first);
    let mut pending = Vec::from_iter(seen.iter().copied());
    std::iter::from_fn(move || {
        let block = pending.pop()?;
        let earlier = predecessors.get(&block).into_iter().flatten().copied();
        pending.extend(earlier.filter(|it| !writers.contains(it) && seen.insert(*it)));
        Some(block)
    })
}
