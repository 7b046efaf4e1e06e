//! Writes to `const` variables, which a cast allows. They need not crash, so the path goes on and notes a gap.

use retrocheck_program::ir::{Class, LocalStorage, Op, Reg};
use retrocheck_replay::interpreter::Storage;
use retrocheck_replay::{ObjectId, Value};
use rustc_hash::FxHashMap;

use super::Executor;

pub(super) type Constants = FxHashMap<ObjectId, Constant>;

pub(super) struct Constant {
    /// The index of its call's frame.
    frame: usize,
    /// The one statement that may write it. A variable that gets its object before its declaration has none until
    /// it is first written.
    declaration: Option<usize>,
}

impl Executor<'_, '_> {
    /// The number of the statement that a call is at. Its parameters get their values before the first.
    fn statement_of(&self, frame: usize) -> Option<usize> {
        let frame = self.thread.frames.get(frame)?;
        Some(frame.function.statements.partition_point(|&first| (first as usize) < frame.next))
    }

    /// For a variable that has just got its object, and may be `const`.
    pub(super) fn note_constant(&mut self, variable: Reg, is_writable: Option<bool>) {
        let (frame, function) = (self.thread.frames.len() - 1, self.thread.frame().function);
        let mut copies = function.parameters.iter().filter(|it| it.class == Class::Copied);
        let is_copy = copies.any(|it| it.parts[0].register == variable);
        let is_declared_constant = function.locals.iter().zip(&function.writable_locals).any(|(storage, writable)| {
            matches!(*storage, LocalStorage::Address(it) if it == variable) && *writable == Some(false)
        });
        let previous = self.thread.frame().next.checked_sub(2).map(|index| function.code[index]);
        // A result that is built in the caller's memory outlives its `const`.
        let is_own = is_copy || matches!(previous, Some(Op::BeginLifetime { .. } | Op::Allocate { .. }));
        if !is_own || is_writable != Some(false) && !is_declared_constant {
            return;
        }
        let is_declared_here = is_copy || matches!(previous, Some(Op::BeginLifetime { .. }));
        let declaration = self.statement_of(frame).filter(|_| is_declared_here);
        self.constants.extend(self.thread.get(variable).object().map(|id| (id, Constant { frame, declaration })));
    }

    pub(super) fn check_constant(&mut self, written: Value) {
        let Some(id) = written.object() else { return };
        let Some(statement) = self.constants.get(&id).and_then(|it| self.statement_of(it.frame)) else { return };
        if self.constants.get_mut(&id).is_some_and(|it| *it.declaration.get_or_insert(statement) != statement) {
            self.note_gap("what follows the write to a `const` variable");
        }
    }
}
