//! Code that has moved between the head of an `if` or a loop and its body, and so across a place in the body.

use super::rearrangements::effects;
use super::splits::has_passed;
use crate::c::declarations::is_keyword;
use crate::c::statements::Statement;
use crate::c::{Kind, Token};

/// One version of a statement, around a gap in one of its arms.
pub struct Around<'a> {
    test: &'a [Token],
    /// The increment of a `for`.
    step: &'a [Token],
    before: &'a [Token],
    after: &'a [Token],
}

impl<'a> Around<'a> {
    pub fn new(tokens: &'a [Token], statement: &Statement, arm: usize, gap: usize) -> Self {
        let (head, arm) = (&tokens[statement.head.clone()], &statement.arms[arm].tokens);
        let is_for = head.len() > 2 && head[0].is_word(&["for"]);
        let inside = if is_for { &head[2..head.len() - 1] } else { &[] };
        let part = |index: usize| inside.split(|token| token.is(b';')).nth(index).unwrap_or_default();
        let gap = gap.min(arm.end).max(arm.start);
        let (before, after) = (&tokens[arm.start..gap], &tokens[gap..arm.end]);
        Self { test: if is_for { part(1) } else { head }, step: part(2), before, after }
    }

    /// Whether a part of this version's head is in the other's body, on the wrong side of the gap.
    pub fn has_moved_head_into(&self, other: &Self) -> bool {
        self.has_moved_step(other) || self.has_moved_test(other)
    }

    /// `for (; i < n; i++) { HERE }` against `while (i < n) { i++; HERE }`, or `while (n--) { HERE }` against
    /// `while (n) { HERE n--; }`.
    fn has_moved_step(&self, other: &Self) -> bool {
        let [ours, theirs] = [self, other].map(|it| {
            [[it.test, it.before], [it.after, it.step]].map(|parts| Vec::from_iter(parts.into_iter().flat_map(effects)))
        });
        let mut own = effects(self.test).chain(effects(self.step));
        own.any(|effect| has_passed(effect, [[&ours[0], &ours[1]], [&theirs[0], &theirs[1]]]))
    }

    /// `while (a && b) { HERE }` against `while (a) { HERE if (!b) break; }`.
    fn has_moved_test(&self, other: &Self) -> bool {
        let is_name = |it: &&Token| it.kind == Kind::Word && !is_keyword(it) && !it.is_word(&["true"]);
        let names = |it: &Self| it.test.iter().filter(is_name).count();
        let tests = |it: &Self| it.after.iter().filter(|token| token.is_word(&["if"])).count();
        names(self) > names(other) && tests(other) > tests(self)
    }
}
