//! Lines up two versions of a block's statements.
//!
//! An alignment pairs statements in order, and scores each pair by how alike they are. A question has an answer only
//! if every best alignment gives the same one: a diff that picked one of them would be guessing.

use rustc_hash::FxHashMap;
use similar::{Algorithm, capture_diff_slices, get_diff_ratio};

use super::rearrangements::Callees;
use crate::c::statements::{Block, Shape, Statement};
use crate::c::{Kind, Shingles, Token, fingerprint};
use crate::limits;

/// Statements with more tokens are not compared token by token.
const MAX_DIFFED_TOKENS: usize = 400;
/// Past this many pairs of changed statements, a block counts as rewritten.
const MAX_CHANGED_PAIRS: usize = 2_500;

const SAME: u32 = 6;
const SAME_HEAD_AND_SIMILAR: u32 = 5;
const SAME_HEAD: u32 = 3;
const EDITED: u32 = 2;
const WRAPPED: u32 = 1;

/// One version of a function.
pub struct Version<'a> {
    pub tokens: &'a [Token],
    pub body: Block,
    pub callees: &'a Callees,
    /// How many statements have each head.
    heads: FxHashMap<u64, usize>,
}

impl<'a> Version<'a> {
    pub fn new(tokens: &'a [Token], body: Block, callees: &'a Callees) -> Self {
        let mut heads = FxHashMap::default();
        body.nested().for_each(|statement| *heads.entry(statement.head_fingerprint).or_default() += 1);
        Self { tokens, body, callees, heads }
    }

    pub fn statements(&self) -> impl Iterator<Item = &Statement> {
        self.body.nested()
    }

    /// How many statements have the head of this one.
    pub fn count(&self, statement: &Statement) -> usize {
        self.heads.get(&statement.head_fingerprint).copied().unwrap_or(0)
    }

    pub fn is_exit(&self, statement: &Statement) -> bool {
        self.tokens[statement.tokens.start].is_word(&["return", "goto", "break", "continue"])
    }

    pub fn shingles(&self, tokens: &crate::c::Tokens) -> Shingles {
        Shingles::new(&self.tokens[tokens.clone()])
    }

    fn hashes(&self, tokens: &crate::c::Tokens) -> Vec<u64> {
        self.tokens[tokens.clone()].iter().map(|token| token.hash).collect()
    }
}

pub struct Alignment<'a> {
    today: &'a [Statement],
    old: &'a [Statement],
    today_shingles: Vec<Shingles>,
    old_shingles: Vec<Shingles>,
    /// The scores of pairs whose heads differ.
    changed: FxHashMap<(usize, usize), u32>,
}

impl<'a> Alignment<'a> {
    pub fn new(versions: [&Version; 2], [today, old]: [&'a Block; 2]) -> Option<Self> {
        let (today, old) = (&today.statements[..], &old.statements[..]);
        if today.len() * old.len() > limits::MAX_STATEMENT_PAIRS {
            return None;
        }
        let [now, then] = versions;
        // A statement whose head the other version has too was moved or copied, not edited.
        let added: Vec<usize> = (0..today.len()).filter(|&at| now.count(&today[at]) > then.count(&today[at])).collect();
        let mut changed = FxHashMap::default();
        if added.len() * old.len() <= limits::MAX_STATEMENT_PAIRS / 16 {
            let removed: Vec<usize> = (0..old.len()).filter(|&at| then.count(&old[at]) > now.count(&old[at])).collect();
            for &new in &added {
                let wraps = |at: &usize| today[new].arms.iter().any(|arm| holds(arm, &old[*at]));
                changed.extend((0..old.len()).filter(wraps).map(|at| ((new, at), WRAPPED)));
                if added.len() * removed.len() <= MAX_CHANGED_PAIRS {
                    let edits = removed.iter().filter(|&&at| is_edit(versions, &today[new], &old[at]));
                    changed.extend(edits.map(|&at| ((new, at), EDITED)));
                }
            }
        }
        let shingles = |version: &Version, statements: &[Statement]| {
            statements.iter().map(|statement| version.shingles(&statement.tokens)).collect()
        };
        Some(Self { today, old, today_shingles: shingles(now, today), old_shingles: shingles(then, old), changed })
    }

    /// How alike two statements are, by their indexes. 0 if they cannot be paired.
    pub fn score(&self, today: usize, old: usize) -> u32 {
        let (now, then) = (&self.today[today], &self.old[old]);
        if now.fingerprint == then.fingerprint {
            SAME
        } else if now.head_fingerprint != then.head_fingerprint || now.shape != then.shape {
            self.changed.get(&(today, old)).copied().unwrap_or(0)
        } else if self.today_shingles[today].likeness(&self.old_shingles[old]) >= 0.6 {
            SAME_HEAD_AND_SIMILAR
        } else {
            SAME_HEAD
        }
    }

    /// For each gap of the old block, the best score of today's statements before `gap` against those before it.
    fn before(&self, gap: usize) -> Vec<u32> {
        best_scores(gap, self.old.len(), |today, old| self.score(today, old))
    }

    /// Like `before`, for the statements after both gaps.
    fn after(&self, gap: usize) -> Vec<u32> {
        let (today_count, old_count) = (self.today.len(), self.old.len());
        let mut scores = best_scores(today_count - gap, old_count, |today, old| {
            self.score(today_count - 1 - today, old_count - 1 - old)
        });
        scores.reverse();
        scores
    }

    /// The old gap that corresponds to the gap before today's statement `gap`.
    pub fn gap(&self, gap: usize) -> Option<usize> {
        sole_best(self.before(gap).iter().zip(self.after(gap)).map(|(before, after)| before + after).collect())
    }

    /// The old statement for today's statement `index`.
    pub fn statement(&self, index: usize) -> Option<usize> {
        let (before, after) = (self.before(index), self.after(index + 1));
        let mut totals: Vec<u32> =
            (0..self.old.len()).map(|old| before[old] + self.score(index, old) + after[old + 1]).collect();
        totals.extend(before.iter().zip(&after).map(|(before, after)| before + after).max());
        sole_best(totals).filter(|&old| old < self.old.len() && self.score(index, old) > WRAPPED)
    }
}

/// The last row of the table of a weighted longest common subsequence.
fn best_scores(rows: usize, columns: usize, score: impl Fn(usize, usize) -> u32) -> Vec<u32> {
    let mut best = vec![0; columns + 1];
    for row in 0..rows {
        let mut diagonal = 0;
        for column in 0..columns {
            let value = (diagonal + score(row, column)).max(best[column]).max(best[column + 1]);
            diagonal = std::mem::replace(&mut best[column + 1], value);
        }
    }
    best
}

fn sole_best(totals: Vec<u32>) -> Option<usize> {
    let best = totals.iter().max()?;
    let first = totals.iter().position(|total| total == best);
    first.filter(|_| first == totals.iter().rposition(|total| total == best))
}

/// Whether `statement` now stands in `arm`, as when a fix wraps it in a test.
fn holds(arm: &Block, statement: &Statement) -> bool {
    arm.statements.iter().any(|inner| inner.fingerprint == statement.fingerprint)
}

fn is_edit([now, then]: [&Version; 2], today: &Statement, old: &Statement) -> bool {
    if today.shape != old.shape || matches!(today.shape, Shape::Label | Shape::Case | Shape::Directive) {
        return false;
    }
    let (ours, theirs) = (now.hashes(&today.head), then.hashes(&old.head));
    let is_alike = ours.len().max(theirs.len()) <= MAX_DIFFED_TOKENS
        && get_diff_ratio(&capture_diff_slices(Algorithm::Myers, &ours, &theirs), ours.len(), theirs.len()) > 0.7;
    match (today.arms.first(), old.arms.first()) {
        (Some(ours), Some(theirs)) => {
            is_alike
                || adds_test(&now.tokens[today.head.clone()], &then.tokens[old.head.clone()])
                || now.shingles(&ours.tokens).likeness(&then.shingles(&theirs.tokens)) >= 0.6
        }
        _ => match (target(&now.tokens[today.head.clone()]), target(&then.tokens[old.head.clone()])) {
            (Some(ours), Some(theirs)) => {
                ours == theirs || adds_arguments(&now.tokens[today.head.clone()], &then.tokens[old.head.clone()])
            }
            (Some(target), None) => is_alike || steps(&then.tokens[old.head.clone()], target),
            (None, Some(target)) => is_alike || steps(&now.tokens[today.head.clone()], target),
            _ => is_alike,
        },
    }
}

/// The name that a simple statement assigns to or calls, or else `return`.
fn target(tokens: &[Token]) -> Option<u64> {
    let end = match tokens[0].is_word(&["return"]) {
        true => 1,
        false => tokens.iter().position(|token| token.is(b'=') || token.is(b'(') || token.is(b'['))?,
    };
    tokens[..end].iter().rfind(|token| token.kind == Kind::Word).map(|token| token.hash)
}

/// Whether a statement ends by incrementing or decrementing `name`, as `count++;` does.
fn steps(tokens: &[Token], name: u64) -> bool {
    let is_sign = |token: &Token| token.is(b'+') || token.is(b'-');
    matches!(tokens, [.., word, one, other, _] if word.hash == name && is_sign(one) && is_sign(other))
}

/// Whether a call has the first argument of an old one, and the rest among more: `snprintf` in place of `sprintf`.
fn adds_arguments(today: &[Token], old: &[Token]) -> bool {
    let ([_, open, first, ours @ ..], [_, old_open, old_first, theirs @ ..]) = (today, old) else { return false };
    let mut rest = ours.iter();
    [open, old_open].iter().all(|token| token.is(b'('))
        && first.kind == Kind::Word
        && first.hash == old_first.hash
        && ours.len() > theirs.len()
        && theirs.iter().all(|wanted| rest.any(|token| token.hash == wanted.hash))
}

/// Whether a head is an old one with another test joined to its end: `if (!p || !*p)` in place of `if (!p)`.
fn adds_test(today: &[Token], old: &[Token]) -> bool {
    let Some((_, start)) = old.split_last() else { return false };
    let Some((ours, [one, other, ..])) = today.split_at_checked(start.len()) else { return false };
    fingerprint(ours) == fingerprint(start) && (one.is(b'&') || one.is(b'|')) && one.hash == other.hash
}
