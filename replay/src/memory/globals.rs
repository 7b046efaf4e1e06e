//! The globals that the program may have changed before it calls a function that is being explored.

use retrocheck_program::ir::{GlobalId, GlobalKind, Variable};

use super::Memory;
use super::object::Background;
use crate::value::ObjectId;

fn is_changeable(variable: &Variable) -> bool {
    let is_reachable = variable.public || variable.exposed || variable.address_taken || variable.assigned;
    variable.contents.is_some() && !variable.read_only && is_reachable
}

impl Memory<'_> {
    /// Makes the changeable globals unknown. A pointer among them may lead to any global whose address is taken.
    pub fn forget_changeable_globals(&mut self) {
        for (id, _) in self.variables().filter(|(_, variable)| is_changeable(variable)) {
            self.object_mut(id).clear(Background::Forgotten);
        }
        self.escape_variables(|variable| variable.public || variable.address_taken);
    }

    /// The global that an object is, if the program may change it.
    pub fn changeable_global(&self, id: ObjectId) -> Option<GlobalId> {
        let global = GlobalId(id.0.checked_sub(1)?);
        let kind = &self.program.globals.get(global.0 as usize)?.kind;
        matches!(kind, GlobalKind::Variable(variable) if is_changeable(variable)).then_some(global)
    }

    /// The globals whose bytes have been read or written.
    pub fn paged_globals(&self) -> impl Iterator<Item = ObjectId> {
        self.variables().map(|(id, _)| id).filter(|&id| self.object(id).all_pages().next().is_some())
    }
}
