//! Whether a `case` label still stands for the same code. Bison and flex renumber theirs when a rule is added.

use super::align::Version;
use crate::c::statements::{Block, Shape};
use crate::c::{Kind, Shingles, fingerprint};

/// A label, and the code from there to the next.
struct Case {
    label: u64,
    is_literal: bool,
    fingerprint: u64,
    shingles: Shingles,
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

/// Whether the code under `label` in one version is as like that of another label, whose own code has changed.
pub fn may_be_relabelled(versions: [&Version; 2], blocks: [&Block; 2], label: u64) -> bool {
    let all = [0, 1].map(|side| cases(versions[side], blocks[side]));
    let find = |side: usize, label: u64| all[side].iter().find(|case| case.label == label);
    let (Some(today), Some(old)) = (find(0, label), find(1, label)) else { return false };
    let own = today.shingles.likeness(&old.shingles);
    [(0, today), (1, old)].into_iter().any(|(side, case)| {
        all[1 - side].iter().filter(|rival| rival.label != label).any(|rival| {
            let likeness = case.shingles.likeness(&rival.shingles);
            // A name says more of its code than a number does.
            let is_near = if case.is_literal { likeness >= own } else { likeness > own };
            is_near && likeness >= 0.5 && find(side, rival.label).is_none_or(|it| it.fingerprint != rival.fingerprint)
        })
    })
}
