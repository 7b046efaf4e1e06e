//! Detects edits to `return`, `break` and `goto` after which other executions reach a gap.

use super::rearrangements::Gap;
use crate::c::statements::{Shape, Statement};
use crate::c::{Token, Tokens};

pub fn are_rerouted(today: Gap, old: Gap) -> bool {
    has_become_exit(old, today)
        || has_become_exit(today, old)
        || has_return_become_jump(today, old)
        || copies_of_next_exit(today, old) != copies_of_next_exit(old, today)
}

fn count_words(gap: Gap, tokens: &Tokens, words: &[&str]) -> usize {
    gap.version.tokens[tokens.clone()].iter().filter(|token| token.is_word(words)).count()
}

fn exits(gap: Gap, statement: &Statement) -> usize {
    count_words(gap, &statement.tokens, &["return", "goto", "break", "continue"])
}

/// Whether an `if` that holds code in one version may be an early exit in the other: `if (p) { use(p); }` against `if
/// (!p) return; use(p);`. An exit that is merely new is just a fix.
fn has_become_exit(nested: Gap, flat: Gap) -> bool {
    let is_new_exit = |it: &Statement| it.shape == Shape::If && nested.count(it) == 0 && exits(flat, it) > 0;
    if !flat.before().iter().any(is_new_exit) {
        return false;
    }
    let all_exits = |gap: Gap| gap.before().iter().map(|statement| exits(gap, statement)).sum::<usize>();
    let has_more_exits = all_exits(flat) > all_exits(nested);
    let is_kept = |test: &Statement| {
        let arm = nested.version.shingles(&test.arms[0].tokens);
        let mut others = flat.before().iter().filter(|it| it.shape == Shape::If && it.arms.len() >= test.arms.len());
        others.any(|it| {
            it.head_fingerprint == test.head_fingerprint
                || flat.version.shingles(&it.arms[0].tokens).likeness(&arm) >= 0.5
        })
    };
    nested.before().iter().filter(|it| it.shape == Shape::If && flat.count(it) == 0).any(|test| {
        let mut held = test.arms.iter().flat_map(|arm| &arm.statements);
        held.any(|statement| flat.count(statement) > nested.count(statement)) || (has_more_exits && !is_kept(test))
    })
}

/// Whether a `return` in one version is, in the other, a `break` or a `goto` that leads on to the gap.
fn has_return_become_jump(today: Gap, old: Gap) -> bool {
    let [returns, jumps] = [returns_before, jumps_towards].map(|count| count(today).cmp(&count(old)));
    returns.is_ne() && returns == jumps.reverse()
}

fn returns_before(gap: Gap) -> usize {
    gap.halves()[0].iter().filter(|token| token.is_word(&["return"])).count()
}

fn jumps_towards(gap: Gap) -> usize {
    let jumps = |statement: &Statement| match statement.shape {
        Shape::Loop | Shape::Do | Shape::Switch => count_words(gap, &statement.tokens, &["break"]),
        Shape::Label => {
            let label = gap.version.tokens[statement.tokens.start].hash;
            let is_jump = |pair: &&[Token]| pair[0].is_word(&["goto"]) && pair[1].hash == label;
            gap.halves()[0].windows(2).filter(is_jump).count()
        }
        _ => 0,
    };
    gap.finished().map(jumps).sum()
}

/// How often the exit that follows the gap is also taken early, under a test that the other version has too.
fn copies_of_next_exit(gap: Gap, other: Gap) -> usize {
    let is_shared_exit = |it: &&Statement| {
        gap.version.is_exit(it) && other.after().first().is_some_and(|theirs| theirs.fingerprint == it.fingerprint)
    };
    let Some(exit) = gap.after().first().filter(is_shared_exit) else { return 0 };
    let tests = gap.finished().filter(|it| it.shape == Shape::If && gap.version.count(it) == other.version.count(it));
    let held = tests.flat_map(|test| &test.arms).flat_map(|arm| &arm.statements);
    held.filter(|statement| statement.fingerprint == exit.fingerprint).count()
}
