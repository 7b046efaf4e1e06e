//! Ghost variables. Each is an object in memory, so saved states and `assigns` see it like any other.

use retrocheck_replay::memory::Kind;
use retrocheck_replay::{ObjectId, State, StateView, Value};
use retrocheck_spec::typed::GhostId;

use super::History;
use super::sharing::HistoryVariable;
use crate::limits::Limit;

const ALIGNMENT: u32 = 16;

#[derive(Default)]
pub struct Ghosts {
    /// The object of each global ghost variable, by its id. `None` for one that belongs to a call.
    lasting: Vec<Option<ObjectId>>,
    /// Set once ghost code could not be run. No ghost variable's value is known after that.
    lost: Option<Limit>,
    /// The first limit that made a ghost variable's value approximate.
    limit: Option<Limit>,
}

impl History<'_> {
    /// Allocates the global ghost variables. Call it at the start of each stream.
    pub fn make_ghosts(&mut self, state: &mut State<'_>) {
        for ghost in &self.plan.ghosts {
            let object =
                ghost.owner.is_none().then(|| state.memory.allocate(Kind::Static, Some(ghost.bytes), ALIGNMENT));
            match object {
                Some(object) if self.has_any_ghosts => state.memory.initialise(object, 0, ghost.bytes, None, false),
                Some(object) => state.memory.zero(object),
                None => {}
            }
            self.ghosts.lasting.push(object);
        }
        if !self.plan.sees_all(&self.plan.ghost_watches) {
            self.ghosts.lost = Some(Limit::Unmarked);
        }
    }

    pub fn ghost(&mut self, id: GhostId, view: &mut StateView<'_, '_>) -> Result<Value, Limit> {
        if let Some(limit) = self.ghosts.lost {
            return Err(limit);
        }
        let object = match self.ghosts.lasting[id.0 as usize] {
            Some(object) => {
                self.has_used_ghosts = true;
                if self.sharing.read(HistoryVariable::Ghost(id)) {
                    view.state.memory.make_unstable(object);
                }
                object
            }
            None => {
                let bytes = self.plan.ghosts[id.0 as usize].bytes;
                let own = &mut self.current(view).ok_or(Limit::Unmarked)?.ghosts;
                own.iter().find(|&&(ghost, _)| ghost == id).map(|&(_, object)| object).unwrap_or_else(|| {
                    own.push((id, view.state.memory.allocate(Kind::Stack, Some(bytes), ALIGNMENT)));
                    own[own.len() - 1].1
                })
            }
        };
        Ok(Value::pointer(object, 0))
    }

    /// Ends a call's ghost variable, so that its next use makes a new one.
    pub fn end_ghost(&mut self, id: GhostId, view: &mut StateView<'_, '_>) {
        if let Some(call) = self.current(view)
            && let Some(position) = call.ghosts.iter().position(|&(ghost, _)| ghost == id)
        {
            view.state.memory.release(call.ghosts.swap_remove(position).1);
        }
    }

    /// Notes a write, and says whether the object is a ghost variable at all.
    pub fn write_ghost(&mut self, object: ObjectId, is_initialiser: bool) -> bool {
        let Some(id) = self.ghosts.lasting.iter().position(|&it| it == Some(object)) else {
            return self.calls.iter().rev().any(|call| call.ghosts.iter().any(|&(_, it)| it == object));
        };
        // Each stream runs the initialisers for itself.
        if !is_initialiser {
            self.sharing.write(HistoryVariable::Ghost(GhostId(id as u32)));
        }
        true
    }

    pub fn lose_ghosts(&mut self, limit: Limit) {
        self.ghosts.lost.get_or_insert(limit);
        for id in (0..self.ghosts.lasting.len()).filter(|&id| self.ghosts.lasting[id].is_some()) {
            self.sharing.write(HistoryVariable::Ghost(GhostId(id as u32)));
        }
    }

    pub fn has_lost_ghosts(&self) -> bool {
        self.ghosts.lost.is_some()
    }

    pub fn note_ghost_limit(&mut self, limit: Option<Limit>) {
        self.ghosts.limit = self.ghosts.limit.or(limit);
    }

    pub fn ghost_limit(&self) -> Option<Limit> {
        self.ghosts.limit
    }
}
