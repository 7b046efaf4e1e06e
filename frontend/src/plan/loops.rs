//! Cuts the loops whose iterations a path id cannot count.
//!
//! A loop needs no cut if each of its decisions has only one choice that stays in it. That choice is numbered last and
//! takes all the ids from there on, so the id just grows with each iteration.

use rustc_hash::FxHashSet;

use super::blocks::{PathBlock, components, is_loop};

/// How many unlikely branches of a loop may get a cut, so that its usual iterations need none.
const MAX_DETOURS: usize = 2;

/// `order` has each loop's head before the rest of it.
pub fn cut_loops(blocks: &mut [PathBlock], order: &[usize]) {
    let mut pending = components(blocks, order);
    while let Some(component) = pending.pop() {
        if fork_in(blocks, &component).is_some() {
            if !cut_detours(blocks, &component) {
                blocks[component[0]].cut = true;
            }
            pending.extend(components(blocks, &component));
        }
    }
}

/// The first decision that has several ways to stay in a loop.
fn fork_in(blocks: &[PathBlock], component: &[usize]) -> Option<usize> {
    let members: FxHashSet<usize> = is_loop(blocks, component).then(|| component.iter().copied().collect())?;
    let forks =
        |block: &PathBlock| block.decides && block.next.iter().filter(|next| members.contains(next)).count() > 1;
    component.iter().copied().find(|&index| forks(&blocks[index]))
}

/// Cuts a loop's unlikely branches, if that leaves it one way round. Otherwise changes nothing, and returns false.
fn cut_detours(blocks: &mut [PathBlock], component: &[usize]) -> bool {
    let (head, mut rest, mut detours) = (component[0], component.to_vec(), Vec::new());
    while let Some(detour) = fork_in(blocks, &rest).and_then(|fork| blocks[fork].unlikely)
        && detours.len() < MAX_DETOURS
    {
        blocks[detour].cut = true;
        detours.push(detour);
        rest =
            components(blocks, &rest).into_iter().find(|component| component[0] == head).unwrap_or_else(|| vec![head]);
    }
    let succeeded = is_loop(blocks, &rest) && fork_in(blocks, &rest).is_none();
    detours.into_iter().for_each(|detour| blocks[detour].cut = succeeded);
    succeeded
}
