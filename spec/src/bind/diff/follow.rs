//! Follows a gap between tokens from today's function into an old version of it.

use retrocheck_program::source::Role;

use super::align::{Alignment, Version};
use super::heads::Around;
use super::rearrangements::{Callees, Gap, is_rearranged};
use super::{cases, exits, splits};
use crate::c::statements::{Block, Shape, Statement};
use crate::c::{CFile, Directive, Function, Kind, Shingles, Token, combine, fingerprint};

pub struct Followed {
    /// The index of the old token that follows.
    pub gap: usize,
    pub role: Role,
    /// Whether the function is token for token the same.
    pub is_exact: bool,
}

/// What to find in the old version.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Seek {
    Gap,
    /// The gap just before the statement that follows, wherever that is in the old version.
    Statement,
}

/// Finds `gap` in the old function. `translated` is today's function with the build's variable names. `None` where the
/// place is not certain.
pub fn follow<'a>(
    today: (&CFile, &Function),
    translated: &[Token],
    gap: usize,
    old: (&CFile, &Function),
    seek: Seek,
    callees: impl FnOnce() -> &'a [Callees; 2],
) -> Option<Followed> {
    let start = today.1.head.start;
    if fingerprint(translated) == old.1.fingerprint {
        return Some(Followed { gap: gap - start + old.1.head.start, role: Role::Written, is_exact: true });
    }
    let callees = callees();
    let now = version(translated, today.1.body.start - start, &callees[0])?;
    let then = version(&old.0.tokens[..old.1.body.end], old.1.body.start, &callees[1])?;
    let descent = Descent { versions: [&now, &then] };
    let (old_gap, role) = descent.descend(gap - start, seek)?;
    if today.0.open_conditions(today.1.body.start..gap) != old.0.open_conditions(old.1.body.start..old_gap) {
        return None;
    }
    // A file that is included in the body may declare any name.
    let includes = |tokens: &[Token]| {
        combine(tokens.iter().filter(|it| it.kind == Kind::Directive(Directive::Include)).map(|it| it.hash))
    };
    let is_same =
        includes(&today.0.tokens[today.1.body.start..gap]) == includes(&old.0.tokens[old.1.body.start..old_gap]);
    is_same.then_some(Followed { gap: old_gap, role, is_exact: false })
}

/// Parses the body that opens at `brace`, with which `tokens` must end.
fn version<'a>(tokens: &'a [Token], brace: usize, callees: &'a Callees) -> Option<Version<'a>> {
    Some(Version::new(tokens, Block::parse(tokens, brace)?, callees))
}

/// Descends through the statement trees of both versions in step. Each pair is today's, then the old.
struct Descent<'a> {
    versions: [&'a Version<'a>; 2],
}

impl Descent<'_> {
    fn descend(&self, gap: usize, seek: Seek) -> Option<(usize, Role)> {
        let [mut today, mut old] = self.versions.map(|version| &version.body);
        // The enclosing statements whose heads have changed, each with the arm that holds the gap.
        let mut edited = Vec::new();
        loop {
            let alignment = Alignment::new(self.versions, [today, old])?;
            let index = today.statements.partition_point(|statement| statement.tokens.end <= gap);
            if today.gap(index) == gap && seek == Seek::Statement {
                let index = index + today.statements[index..].iter().position(|next| next.shape != Shape::Directive)?;
                let old_index = alignment.statement(index)?;
                self.pass([today, old], [index, old_index])?;
                let statements = [&today.statements[index], &old.statements[old_index]];
                let is_loop = statements.iter().all(|it| matches!(it.shape, Shape::Loop | Shape::Do));
                let is_whole = || !is_loop || !splits::is_split(self.versions, statements, 0);
                let is_certain = !self.is_crossed(&edited, [gap, old.gap(old_index)]) && is_whole();
                return is_certain.then(|| (old.gap(old_index), Role::Written));
            }
            if today.gap(index) == gap {
                let old_index = alignment.gap(index)?;
                self.pass([today, old], [index, old_index])?;
                let role = match old.is_braced || old_index < old.statements.len() {
                    true => Role::Written,
                    false => Role::EndOfBody(self.offset(old.tokens.start)),
                };
                let ours = Gap { version: self.versions[0], block: today, index };
                let theirs = Gap { version: self.versions[1], block: old, index: old_index };
                let is_certain = has_same_neighbours(&alignment, self.versions[0], (today, index), (old, old_index))
                    && !self.is_crossed(&edited, [gap, old.gap(old_index)])
                    && !is_rearranged(ours, theirs)
                    && !exits::are_rerouted(ours, theirs);
                return is_certain.then(|| (old.gap(old_index), role));
            }
            let statement = today.statements.get(index)?;
            let inside = |arm: &Block| (arm.tokens.start..arm.tokens.end + usize::from(arm.is_braced)).contains(&gap);
            let arm = statement.arms.iter().position(inside)?;
            let old_index = alignment.statement(index)?;
            let old_statement = &old.statements[old_index];
            self.pass([today, old], [index + 1, old_index + 1])?;
            if statement.shape == Shape::If && arm == old_statement.arms.len() {
                let is_same_test = statement.head_fingerprint == old_statement.head_fingerprint
                    || self.keeps_arm([statement, old_statement], 0);
                // What a new `else` holds may be what followed the `if`.
                let next = |block: &Block, index: usize| block.statements.get(index + 1).map(|next| next.fingerprint);
                let added = &statement.arms[arm];
                let is_new = added.statements.is_empty() || next(today, index) == next(old, old_index);
                let role = Role::AbsentElse(self.offset(old_statement.tokens.start));
                let is_whole = !splits::is_split(self.versions, [statement, old_statement], 0);
                return (is_same_test && is_new && is_whole && gap == added.tokens.start)
                    .then_some((old_statement.tokens.end, role));
            }
            (today, old) = (&statement.arms[arm], old_statement.arms.get(arm)?);
            if splits::is_split(self.versions, [statement, old_statement], arm) {
                return None;
            }
            if statement.head_fingerprint != old_statement.head_fingerprint {
                if !self.keeps_arm([statement, old_statement], arm) {
                    return None;
                }
                edited.push(([statement, old_statement], arm));
            }
        }
    }

    /// Whether a part of one of these heads has moved across the gap.
    fn is_crossed(&self, edited: &[([&Statement; 2], usize)], gaps: [usize; 2]) -> bool {
        edited.iter().any(|&(statements, arm)| {
            let [today, old] =
                [0, 1].map(|side| Around::new(self.versions[side].tokens, statements[side], arm, gaps[side]));
            today.has_moved_head_into(&old) || old.has_moved_head_into(&today)
        })
    }

    /// Where a token of the old version starts.
    fn offset(&self, token: usize) -> u32 {
        self.versions[1].tokens[token].start
    }

    /// `Some` if both versions are under the same `case` label after the first `counts` statements of their blocks.
    fn pass(&self, blocks: [&Block; 2], counts: [usize; 2]) -> Option<()> {
        let last = |side: usize| blocks[side].statements[..counts[side]].iter().rposition(|it| it.shape == Shape::Case);
        let is_same = match [0, 1].map(last) {
            [Some(today), Some(old)] => cases::is_same(self.versions, blocks, [today, old]),
            [today, old] => today == old,
        };
        is_same.then_some(())
    }

    /// Whether an arm is still the same one though the condition has changed, which only its content can show.
    fn keeps_arm(&self, statements: [&Statement; 2], arm: usize) -> bool {
        let [today, old] = [0, 1].map(|side| {
            Vec::from_iter(statements[side].arms.iter().map(|it| self.versions[side].shingles(&it.tokens)))
        });
        let own = today[arm].likeness(&old[arm]);
        let is_nearest = |ours: &Shingles, theirs: &[Shingles]| {
            theirs.iter().enumerate().all(|(other, rival)| other == arm || ours.likeness(rival) < own)
        };
        own >= 0.5 && is_nearest(&today[arm], &old) && is_nearest(&old[arm], &today)
    }
}

/// Whether the code next to the gap is the old build's too, and on the same side of it.
fn has_same_neighbours(
    alignment: &Alignment,
    now: &Version,
    (today, index): (&Block, usize),
    (old, old_index): (&Block, usize),
) -> bool {
    let (before, after) = today.statements.split_at(index);
    let (old_before, old_after) = old.statements.split_at(old_index);
    let has = |statements: &[Statement], wanted: &Statement| {
        statements.iter().any(|each| each.fingerprint == wanted.fingerprint)
    };
    let crossed = |ours: Option<&Statement>, same: &[Statement], other: &[Statement]| {
        ours.is_some_and(|ours| has(other, ours) && !has(same, ours))
    };
    if crossed(before.last(), old_before, old_after)
        || crossed(after.first(), old_after, old_before)
        || crossed(old_before.last(), before, after)
        || crossed(old_after.first(), after, before)
    {
        return false;
    }
    let mut added = before.iter().rev().take_while(|statement| !has(old_before, statement));
    // A label that nothing jumps to may have been added just to name a state.
    let is_jumped_to = |label: &Statement, until: usize| {
        let jumps = |pair: &[Token]| {
            pair[1].hash == now.tokens[label.head.start].hash && (pair[0].is_word(&["goto"]) || pair[0].is(b'&'))
        };
        label.shape == Shape::Label && now.tokens[now.body.tokens.start..until].windows(2).any(jumps)
    };
    // A new forward jump brings executions here that used to leave the function another way.
    let is_new_exit = |label: &Statement| is_jumped_to(label, label.tokens.start) && !has(old_before, label);
    if added.any(|statement| is_jumped_to(statement, now.body.tokens.end)) || before.iter().any(is_new_exit) {
        return false;
    }
    let has_left = match (index, old_index) {
        (0, _) | (_, 0) => index == old_index,
        _ => alignment.score(index - 1, old_index - 1) > 0,
    };
    let has_right = match (after.is_empty(), old_after.is_empty()) {
        (false, false) => alignment.score(index, old_index) > 0,
        (ends, old_ends) => ends && old_ends,
    };
    has_left || has_right
}
