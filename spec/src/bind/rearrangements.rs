//! Edits that leave a gap beside the same text, and yet change what has run by then or when it is reached.

use rustc_hash::FxHashSet;

use super::align::Version;
use crate::c::declarations::is_keyword;
use crate::c::statements::{Block, Shape, Statement};
use crate::c::{Kind, Token, closing};

/// A gap between the statements of a block, in one version.
#[derive(Clone, Copy)]
pub struct Gap<'a> {
    pub version: &'a Version<'a>,
    pub block: &'a Block,
    /// Of the statement that follows.
    pub index: usize,
}

pub fn is_rearranged(today: Gap, old: Gap) -> bool {
    has_moved_effect(today, old) || has_become_exit(old, today) || has_become_exit(today, old)
}

impl<'a> Gap<'a> {
    fn before(self) -> &'a [Statement] {
        &self.block.statements[..self.index]
    }

    fn tokens(self, statement: &Statement) -> &'a [Token] {
        &self.version.tokens[statement.tokens.clone()]
    }

    /// The tokens of the whole body: those before the gap, and those after it.
    fn halves(self) -> [&'a [Token]; 2] {
        let (body, gap) = (&self.version.body.tokens, self.block.gap(self.index));
        [&self.version.tokens[body.start..gap], &self.version.tokens[gap..body.end]]
    }

    /// How many statements of the block are the same as this one.
    fn count(self, wanted: &Statement) -> usize {
        self.block.statements.iter().filter(|each| each.fingerprint == wanted.fingerprint).count()
    }

    /// The statements next to the gap, up to the first on each side that the other version has too.
    fn changed_neighbours(self, other: Self) -> impl Iterator<Item = &'a Statement> {
        let (before, after) = self.block.statements.split_at(self.index);
        let is_changed = move |statement: &&Statement| other.count(statement) == 0;
        before.iter().rev().take_while(is_changed).chain(after.iter().take_while(is_changed))
    }

    fn exits(self, statement: &Statement) -> usize {
        self.tokens(statement).iter().filter(|token| token.is_word(&["return", "goto", "break", "continue"])).count()
    }
}

/// Whether a call or a write has crossed the gap, as when `return step();` becomes `r = step(); return r;`.
fn has_moved_effect(today: Gap, old: Gap) -> bool {
    let near = |gap: Gap, other: Gap| {
        let heads = gap.changed_neighbours(other).map(|statement| &gap.version.tokens[statement.head.clone()]);
        FxHashSet::from_iter(heads.flat_map(effects))
    };
    let [now, then] = [today, old].map(|gap| gap.halves().map(|half| Vec::from_iter(effects(half))));
    near(today, old).union(&near(old, today)).any(|effect| {
        let count = |effects: &[u64]| effects.iter().filter(|each| *each == effect).count();
        let [before, after] = [0, 1].map(|half| count(&now[half]).cmp(&count(&then[half])));
        before.is_ne() && before == after.reverse()
    })
}

/// Each name that is called, assigned or stepped.
pub fn effects(tokens: &[Token]) -> impl Iterator<Item = u64> {
    let is_any = |token: &Token, signs: &[u8]| signs.iter().any(|&sign| token.is(sign));
    let is_step = move |one: &Token, other: &Token| is_any(one, b"+-") && one.hash == other.hash;
    let has_effect = move |index: usize| match (&tokens[..index], past_subscripts(&tokens[index + 1..])) {
        (_, [next, ..]) if next.is(b'(') => true,
        (_, [next, second, ..]) if next.is(b'=') => !second.is(b'='),
        (_, [next, second, ..]) if is_step(next, second) || (is_any(next, b"+-*/%&|^") && second.is(b'=')) => true,
        ([.., one, other], _) => is_step(one, other),
        _ => false,
    };
    let names = tokens.iter().enumerate().filter(|(_, token)| token.kind == Kind::Word && !is_keyword(token));
    names.filter(move |(index, _)| has_effect(*index)).map(|(_, token)| token.hash)
}

fn past_subscripts(mut tokens: &[Token]) -> &[Token] {
    while let Some(end) = tokens.first().filter(|first| first.is(b'[')).and_then(|_| closing(tokens, 0)) {
        tokens = &tokens[end + 1..];
    }
    tokens
}

/// Whether an `if` that holds code in one version may be an early exit in the other: `if (p) { use(p); }` against
/// `if (!p) return; use(p);`. Other executions reach the gap then. An exit that is merely new is a mend.
fn has_become_exit(nested: Gap, flat: Gap) -> bool {
    let is_new_exit = |it: &Statement| it.shape == Shape::If && nested.count(it) == 0 && flat.exits(it) > 0;
    if !flat.before().iter().any(is_new_exit) {
        return false;
    }
    let exits = |gap: Gap| gap.before().iter().map(|statement| gap.exits(statement)).sum::<usize>();
    let has_more_exits = exits(flat) > exits(nested);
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
