//! Cutting the loops that an id cannot count its way around.
//!
//! A loop needs no cut if each of its decisions has only one choice that stays in it. That choice is numbered last and
//! takes all the ids from there on, so the id just grows with each lap.

use rustc_hash::FxHashSet;

use super::pieces::{Piece, groups, is_loop};

/// How many seldom choices may be cut so that the rest of their loop need not be.
const MOST_DETOURS: usize = 2;

/// `order` has each loop's head before the rest of it.
pub fn cut_loops(pieces: &mut [Piece], order: &[usize]) {
    let mut pending = groups(pieces, order);
    while let Some(group) = pending.pop() {
        if fork_in(pieces, &group).is_some() {
            if !cut_detours(pieces, &group) {
                pieces[group[0]].cut = true;
            }
            pending.extend(groups(pieces, &group));
        }
    }
}

/// The first decision that has several ways to stay in a loop.
fn fork_in(pieces: &[Piece], group: &[usize]) -> Option<usize> {
    let members: FxHashSet<usize> = is_loop(pieces, group).then(|| group.iter().copied().collect())?;
    let forks = |piece: &Piece| piece.decides && piece.next.iter().filter(|next| members.contains(next)).count() > 1;
    group.iter().copied().find(|&index| forks(&pieces[index]))
}

/// Cuts where a loop seldom goes, if that leaves it one way round. Otherwise changes nothing.
fn cut_detours(pieces: &mut [Piece], group: &[usize]) -> bool {
    let (head, mut rest, mut detours) = (group[0], group.to_vec(), Vec::new());
    while let Some(detour) = fork_in(pieces, &rest).and_then(|fork| pieces[fork].seldom)
        && detours.len() < MOST_DETOURS
    {
        pieces[detour].cut = true;
        detours.push(detour);
        rest = groups(pieces, &rest).into_iter().find(|group| group[0] == head).unwrap_or_else(|| vec![head]);
    }
    let succeeded = is_loop(pieces, &rest) && fork_in(pieces, &rest).is_none();
    detours.into_iter().for_each(|detour| pieces[detour].cut = succeeded);
    succeeded
}
