//! An `if`, a loop or a `case` that was split in two, or merged with another. Its code looks as it did, and yet other
//! executions reach it.

use rustc_hash::FxHashMap;

use super::align::Version;
use crate::c::declarations::is_keyword;
use crate::c::statements::{Shape, Statement};
use crate::c::{Kind, Token, Tokens};

/// Whether code or a test has moved between this statement's arm and the rest of the function.
pub fn is_split(versions: [&Version; 2], statements: [&Statement; 2], arm: usize) -> bool {
    let [today, old] = [0, 1].map(|side| (statements[side].head_fingerprint, versions[side].count(statements[side])));
    today != old
        && statements[0].shape != Shape::Compound
        && (has_other_copies(versions, statements.map(|it| it.arms[arm].tokens.clone()))
            || has_moved_operand(versions, statements))
}

/// Whether a statement within these tokens occurs outside them more often in one version than in the other.
pub fn has_other_copies(versions: [&Version; 2], ranges: [Tokens; 2]) -> bool {
    let (mut inside, mut surplus) = (Vec::new(), FxHashMap::<u64, i32>::default());
    for (side, sign) in [(0, 1), (1, -1)] {
        let version = versions[side];
        for statement in version.statements().filter(|it| it.shape == Shape::Simple && !version.is_exit(it)) {
            match ranges[side].contains(&statement.tokens.start) {
                true => inside.push(statement.fingerprint),
                false => *surplus.entry(statement.fingerprint).or_default() += sign,
            }
        }
    }
    inside.iter().any(|fingerprint| surplus.get(fingerprint).is_some_and(|count| *count != 0))
}

/// `if (a || b) fail();` against `if (a) fail(); if (b) refuse();`.
fn has_moved_operand(versions: [&Version; 2], statements: [&Statement; 2]) -> bool {
    let own = [0, 1].map(|side| operands(versions[side], statements[side]));
    let others = [0, 1].map(|side| {
        let rest = versions[side].statements().filter(|it| !std::ptr::eq(*it, statements[side]));
        Vec::from_iter(rest.flat_map(|it| operands(versions[side], it)))
    });
    own.iter().flatten().any(|operand| has_passed(*operand, [[&own[0], &others[0]], [&own[1], &others[1]]]))
}

/// Whether `item` has moved between two lists. Each version gives both lists.
pub fn has_passed(item: u64, [today, old]: [[&[u64]; 2]; 2]) -> bool {
    let count = |list: &[u64]| list.iter().filter(|each| **each == item).count();
    let [one, other] = [0, 1].map(|list| count(today[list]).cmp(&count(old[list])));
    one.is_ne() && one == other.reverse()
}

/// A hash of each operand of `&&` and `||` in a statement's test. It ignores operators and order, so that `!(a < b)`
/// equals `b <= a`.
pub fn operands(version: &Version, statement: &Statement) -> Vec<u64> {
    if !matches!(statement.shape, Shape::If | Shape::Loop | Shape::Do) {
        return Vec::new();
    }
    let head = &version.tokens[statement.head.clone()];
    let is_joint =
        |one: &Token, other: &Token| one.is(b';') || ((one.is(b'&') || one.is(b'|')) && one.hash == other.hash);
    let is_term = |token: &&Token| token.kind == Kind::Literal || (token.kind == Kind::Word && !is_keyword(token));
    let parts = head.chunk_by(|one, other| !is_joint(one, other)).filter(|part| part.iter().any(|it| is_term(&it)));
    parts.map(|part| part.iter().filter(is_term).map(|token| token.hash).fold(0, u64::wrapping_add)).collect()
}
