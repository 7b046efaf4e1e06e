//! The global variables that an explored function may find with other values than their first.

use retrocheck_program::ir::{GlobalId, GlobalKind, Variable};

use super::Memory;
use super::object::Background;
use crate::value::ObjectId;

fn is_changeable(variable: &Variable) -> bool {
    let is_reachable = variable.public || variable.exposed || variable.address_taken || variable.assigned;
    variable.contents.is_some() && !variable.read_only && is_reachable
}

impl Memory<'_> {
    /// Makes their values unknown. A pointer among those may lead to whatever has its address taken.
    pub fn forget_changeable_globals(&mut self) {
        for (id, _) in self.variables().filter(|(_, variable)| is_changeable(variable)) {
            self.object_mut(id).clear(Background::Forgotten);
        }
        self.escape_variables(|variable| variable.public || variable.address_taken);
    }

    /// The object as a global, if it is one of them.
    pub fn changeable_global(&self, id: ObjectId) -> Option<GlobalId> {
        let global = GlobalId(id.0.checked_sub(1)?);
        let kind = &self.program.globals.get(global.0 as usize)?.kind;
        matches!(kind, GlobalKind::Variable(variable) if is_changeable(variable)).then_some(global)
    }

    /// The statics whose bytes have been looked at.
    pub fn paged_globals(&self) -> impl Iterator<Item = ObjectId> {
        self.variables().map(|(id, _)| id).filter(|&id| self.object(id).all_pages().next().is_some())
    }
}
