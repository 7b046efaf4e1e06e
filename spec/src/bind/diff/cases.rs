//! Whether a `case` label still stands for the same code. Bison and flex renumber theirs when a rule is added, and
//! people split and merge them.

use rustc_hash::FxHashSet;

use super::align::Version;
use super::splits::has_other_copies;
use crate::c::statements::{Block, Shape, Statement};
use crate::c::{Kind, Shingles, fingerprint};

/// A label, and the code from there to the next.
struct Case {
    label: u64,
    is_literal: bool,
    fingerprint: u64,
    shingles: Shingles,
}

/// Whether two `case` labels stand for the same executions. `at` is the index of the label in each block.
pub fn is_same(versions: [&Version; 2], blocks: [&Block; 2], at: [usize; 2]) -> bool {
    let [today, old] = [0, 1].map(|side| blocks[side].statements[at[side]].fingerprint);
    today == old && !may_be_relabelled(versions, blocks, today) && !is_split(versions, blocks, at)
}

/// Whether a different set of labels now leads to this code or a copy of it. A new `break` alone is just a fix.
fn is_split(versions: [&Version; 2], blocks: [&Block; 2], at: [usize; 2]) -> bool {
    let upwards = |side: usize| blocks[side].statements[..=at[side]].iter().rev();
    let all = blocks.map(|block| labels(block.statements.iter()));
    let stacked = [0, 1].map(|side| labels(upwards(side).take_while(|it| it.shape == Shape::Case)));
    if stacked[0].symmetric_difference(&stacked[1]).any(|label| all.iter().all(|it| it.contains(label))) {
        return true;
    }
    let falling = |side: usize| upwards(side).take_while(move |it| !leaves(versions[side], it));
    let is_default = falling(0).any(|it| versions[0].tokens[it.tokens.start].is_word(&["default"]));
    let code = |side: usize| {
        let (block, index) = (blocks[side], at[side] + 1);
        block.gap(index)
            ..block.gap(index + block.statements[index..].iter().take_while(|it| it.shape != Shape::Case).count())
    };
    (labels(falling(0)) != labels(falling(1)) || (is_default && all[0] != all[1]))
        && has_other_copies(versions, [0, 1].map(code))
}

fn labels<'a>(statements: impl Iterator<Item = &'a Statement>) -> FxHashSet<u64> {
    statements.filter(|it| it.shape == Shape::Case).map(|it| it.fingerprint).collect()
}

/// Whether it plainly never falls through to the next statement.
fn leaves(version: &Version, statement: &Statement) -> bool {
    match statement.shape {
        Shape::Compound => statement.arms[0].statements.last().is_some_and(|last| leaves(version, last)),
        _ => version.is_exit(statement),
    }
}

fn cases(version: &Version, block: &Block) -> Vec<Case> {
    let labels = Vec::from_iter(block.statements.iter().filter(|statement| statement.shape == Shape::Case));
    let ends = labels.iter().skip(1).map(|next| next.tokens.start).chain([block.tokens.end]);
    let all = labels.iter().zip(ends).map(|(label, end)| Case {
        label: label.fingerprint,
        is_literal: version.tokens[label.tokens.start + 1].kind == Kind::Literal,
        fingerprint: fingerprint(&version.tokens[label.tokens.end..end]),
        shingles: version.shingles(&(label.tokens.end..end)),
    });
    all.collect()
}

/// Whether `label` may have been renumbered: its code in one version is as similar to another label's in the other
/// version, and that label's own code has changed.
fn may_be_relabelled(versions: [&Version; 2], blocks: [&Block; 2], label: u64) -> bool {
    let all = [0, 1].map(|side| cases(versions[side], blocks[side]));
    let find = |side: usize, label: u64| all[side].iter().find(|case| case.label == label);
    let (Some(today), Some(old)) = (find(0, label), find(1, label)) else { return false };
    let own = today.shingles.likeness(&old.shingles);
    [(0, today), (1, old)].into_iter().any(|(side, case)| {
        all[1 - side].iter().filter(|rival| rival.label != label).any(|rival| {
            let likeness = case.shingles.likeness(&rival.shingles);
            // A named label is better evidence than a number, so it wins a tie.
            let is_near = if case.is_literal { likeness >= own } else { likeness > own };
            is_near && likeness >= 0.5 && find(side, rival.label).is_none_or(|it| it.fingerprint != rival.fingerprint)
        })
    })
}
