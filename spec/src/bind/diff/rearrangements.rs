//! Detects edits that leave a gap beside the same text, and yet change what has run when it is reached.

use rustc_hash::{FxHashMap, FxHashSet};

use super::align::Version;
use super::splits::{has_passed, operands};
use crate::c::declarations::is_keyword;
use crate::c::statements::{Block, Shape, Statement};
use crate::c::{Kind, Token, closing};

/// The [`effects`] of each function that is different or missing in the other version, by its key.
pub type Callees = FxHashMap<u64, Vec<u64>>;

/// A gap between the statements of a block, in one version.
#[derive(Clone, Copy)]
pub struct Gap<'a> {
    pub version: &'a Version<'a>,
    pub block: &'a Block,
    /// The index of the statement that follows.
    pub index: usize,
}

pub fn is_rearranged(today: Gap, old: Gap) -> bool {
    has_moved_effect(today, old) || has_moved_test(today, old) || has_divided_write(today, old)
}

impl<'a> Gap<'a> {
    pub fn before(self) -> &'a [Statement] {
        &self.block.statements[..self.index]
    }

    pub fn after(self) -> &'a [Statement] {
        &self.block.statements[self.index..]
    }

    /// The statements of the whole body that end before the gap.
    pub fn finished(self) -> impl Iterator<Item = &'a Statement> {
        self.version.statements().filter(move |it| it.tokens.end <= self.block.gap(self.index))
    }

    fn tokens(self, statement: &Statement) -> &'a [Token] {
        &self.version.tokens[statement.tokens.clone()]
    }

    /// The tokens of the whole body: those before the gap, and those after it.
    pub fn halves(self) -> [&'a [Token]; 2] {
        let (body, gap) = (&self.version.body.tokens, self.block.gap(self.index));
        [&self.version.tokens[body.start..gap], &self.version.tokens[gap..body.end]]
    }

    /// How many statements of the block are the same as this one.
    pub fn count(self, wanted: &Statement) -> usize {
        self.block.statements.iter().filter(|each| each.fingerprint == wanted.fingerprint).count()
    }

    /// The statements on each side of the gap, up to the first that the other version has too.
    fn changed_neighbours(self, other: Self) -> [Vec<&'a Statement>; 2] {
        let is_changed = |statement: &&Statement| other.count(statement) == 0;
        [
            self.before().iter().rev().take_while(is_changed).collect(),
            self.after().iter().take_while(is_changed).collect(),
        ]
    }
}

/// Whether something that `find` finds in a changed neighbour has gone from one half of the body to the other.
fn has_crossed(
    [today, old]: [Gap; 2],
    find: impl Fn(Gap, &Statement) -> Vec<u64>,
    halves: impl Fn(Gap) -> [Vec<u64>; 2],
) -> bool {
    let mut near = FxHashSet::default();
    for (gap, other) in [(today, old), (old, today)] {
        near.extend(gap.changed_neighbours(other).into_iter().flatten().flat_map(|statement| find(gap, statement)));
    }
    let [now, then] = [today, old].map(halves);
    near.into_iter().any(|item| has_passed(item, [[&now[0], &now[1]], [&then[0], &then[1]]]))
}

/// Whether a call or a write has crossed the gap, as when `return step();` becomes `r = step(); return r;`. It may
/// have come from a function that is called on the other side.
fn has_moved_effect(today: Gap, old: Gap) -> bool {
    [false, true].into_iter().any(|counts_callees| {
        let all = |gap: Gap, tokens: &[Token]| {
            let inner = effects(tokens).filter_map(|it| gap.version.callees.get(&it)).filter(|_| counts_callees);
            Vec::from_iter(effects(tokens).chain(inner.flatten().copied()))
        };
        has_crossed([today, old], |gap, it| all(gap, gap.tokens(it)), |gap| gap.halves().map(|half| all(gap, half)))
    })
}

/// `if (a || b) return; HERE` against `if (a) return; HERE if (b) return;`.
fn has_moved_test(today: Gap, old: Gap) -> bool {
    let halves = |gap: Gap| {
        let (mut halves, at) = (<[Vec<u64>; 2]>::default(), gap.block.gap(gap.index));
        gap.version
            .statements()
            .for_each(|it| halves[usize::from(it.head.start >= at)].extend(operands(gap.version, it)));
        halves
    };
    has_crossed([today, old], |gap, statement| operands(gap.version, statement), halves)
}

/// Whether a write that was edited before the gap is made up for by one that came or went after it:
/// `r = x ? 5 : 6; HERE` against `r = 6; HERE if (x) r = 5;`.
fn has_divided_write(today: Gap, old: Gap) -> bool {
    let [now, then] = [(today, old), (old, today)].map(|(gap, other)| {
        let [mut before, after] = gap.changed_neighbours(other);
        before.retain(|statement| statement.shape == Shape::Simple);
        [before, after].map(|side| Vec::from_iter(side.into_iter().flat_map(|it| writes(gap.tokens(it)))))
    });
    let count = |names: &[u64], name: &u64| names.iter().filter(|each| *each == name).count();
    now[0].iter().any(|name| then[0].contains(name) && count(&now[1], name) != count(&then[1], name))
}

/// The effects of some code: the hash of each name that it calls, assigns, increments or decrements.
pub fn effects(tokens: &[Token]) -> impl Iterator<Item = u64> {
    (0..tokens.len())
        .filter(|&index| is_called(tokens, index) || is_written(tokens, index))
        .map(|index| tokens[index].hash)
}

fn writes(tokens: &[Token]) -> impl Iterator<Item = u64> {
    (0..tokens.len()).filter(|&index| is_written(tokens, index)).map(|index| tokens[index].hash)
}

fn is_name(token: &Token) -> bool {
    token.kind == Kind::Word && !is_keyword(token)
}

fn is_called(tokens: &[Token], index: usize) -> bool {
    is_name(&tokens[index]) && past_subscripts(&tokens[index + 1..]).first().is_some_and(|next| next.is(b'('))
}

/// Whether that token is a name that is assigned or stepped, itself or in an element.
pub fn is_written(tokens: &[Token], index: usize) -> bool {
    let is_any = |token: &Token, signs: &[u8]| signs.iter().any(|&sign| token.is(sign));
    let is_step = |one: &Token, other: &Token| is_any(one, b"+-") && one.hash == other.hash;
    is_name(&tokens[index])
        && match (&tokens[..index], past_subscripts(&tokens[index + 1..])) {
            (_, [next, second, ..]) if next.is(b'=') => !second.is(b'='),
            (_, [next, second, ..]) if is_step(next, second) || (is_any(next, b"+-*/%&|^") && second.is(b'=')) => true,
            (_, [next, second, third, ..]) if is_any(next, b"<>") && next.hash == second.hash && third.is(b'=') => true,
            ([.., one, other], _) => is_step(one, other),
            _ => false,
        }
}

fn past_subscripts(mut tokens: &[Token]) -> &[Token] {
    while let Some(end) = tokens.first().filter(|first| first.is(b'[')).and_then(|_| closing(tokens, 0)) {
        tokens = &tokens[end + 1..];
    }
    tokens
}
