//! What the translator must know of a function's control flow and registers before it begins.

use retrocheck_program::ir::{Function, LocalStorage, Op};
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use super::Profile;

/// Whether the op may give control to the interpreter as a matter of course, so that the next ones need entries.
pub(super) fn hands_over(op: Op) -> bool {
    matches!(op, Op::Call { .. } | Op::Follow { .. } | Op::Ticket | Op::BeginObserving)
}

/// Where an op that moves control may lead within its function. `None` for one that only goes on to the next.
fn targets(function: &Function, mut op: Op) -> Option<SmallVec<[u32; 2]>> {
    match op {
        Op::Switch { table } => Some(function.switches[table as usize].targets[..].into()),
        Op::Return { .. } | Op::Unreachable | Op::Unsupported { .. } => Some(SmallVec::new()),
        _ => Some(op.targets().map(|target| *target).collect()).filter(|it: &SmallVec<_>| !it.is_empty()),
    }
}

/// The ops at which the interpreter can hand over to compiled code, in rising order. Among them is each op that several
/// ways lead to. So the code from an entry on is a tree, and nothing but memory is carried into one.
pub(super) fn entries(function: &Function, profile: &Profile) -> Vec<u32> {
    const SEVERAL: u8 = 2;
    let (mut ways_in, mut pending) = (vec![0; function.code.len()], vec![0]);
    ways_in[0] = SEVERAL;
    while let Some(at) = pending.pop() {
        let (op, jumps) = (function.code[at], targets(function, function.code[at]));
        let is_resumed = hands_over(op) || jumps.is_some() && profile.is_irregular(at);
        let falls = jumps.is_none() && !is_resumed;
        for next in jumps.unwrap_or_else(|| smallvec![at as u32 + 1]).into_iter().map(|next| next as usize) {
            if let Some(ways) = ways_in.get_mut(next).filter(|_| falls || profile.is_reached(next)) {
                pending.extend((*ways == 0).then_some(next));
                *ways = if is_resumed || *ways > 0 { SEVERAL } else { 1 };
            }
        }
    }
    (0..).zip(ways_in).filter(|&(_, ways)| ways == SEVERAL).map(|(op, _)| op).collect()
}

/// For each op whose result is a *temporary*: the last op that reads it. A temporary is in a register that is no variable
/// of the source, and that carries no value from one basic block to another. So it need not be stored after that.
pub(super) fn last_reads(function: &Function) -> Vec<Option<u32>> {
    let mut starts_block = vec![false; function.code.len() + 1];
    starts_block[0] = true;
    for (at, &op) in function.code.iter().enumerate() {
        let Some(targets) = targets(function, op) else { continue };
        targets.into_iter().chain([at as u32 + 1]).for_each(|start| starts_block[start as usize] = true);
    }
    function.calls.iter().flat_map(|call| call.cleanup).for_each(|start| starts_block[start as usize] = true);

    let mut is_lasting = vec![false; function.register_count as usize];
    for local in &function.locals {
        if let LocalStorage::Register(register, _) | LocalStorage::Address(register) = *local
            && !register.is_constant()
        {
            is_lasting[register.in_frame()] = true;
        }
    }
    let (mut last_reads, mut reads_ahead) = (vec![None; function.code.len()], FxHashMap::default());
    for (at, &op) in function.code.iter().enumerate().rev() {
        let last_read = op.written().and_then(|register| reads_ahead.remove(&register));
        last_reads[at] = op.result().map(|_| last_read.unwrap_or(at as u32));
        if let Op::Call { site } = op {
            function.calls[site as usize].results.iter().for_each(|part| _ = reads_ahead.remove(&part.register));
        }
        for register in op.reads(function).into_iter().filter(|register| !register.is_constant()) {
            reads_ahead.entry(register).or_insert(at as u32);
        }
        if starts_block[at] {
            reads_ahead.drain().for_each(|(register, _)| is_lasting[register.in_frame()] = true);
        }
    }
    for (op, last_read) in function.code.iter().zip(&mut last_reads) {
        last_read.take_if(|_| op.result().is_some_and(|result| is_lasting[result.in_frame()]));
    }
    last_reads
}
