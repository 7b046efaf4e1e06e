//! Freeing heap blocks, and losing sight of their size.

use super::State;
use crate::memory::havoc_lists::HavocList;
use crate::memory::object::Background;
use crate::memory::page::PAGE_BYTES;
use crate::memory::{Kind, SymbolicArray};
use crate::stop::{MemoryError, Stop};
use crate::value::{ObjectId, Value};

impl State<'_> {
    /// Forgets the size of a heap block that may be larger than was asked for.
    pub(crate) fn forget_extent(&mut self, id: ObjectId) {
        let Some(size) = self.memory.object(id).size else { return };
        // Its background would also stand for the bytes that it gains.
        if self.memory.object(id).background != Background::Symbolic(SymbolicArray::UNINITIALISED) {
            self.havoc_at_most(Value::pointer(id, 0), size);
        }
        self.memory.extend(id, size.next_multiple_of(PAGE_BYTES));
        self.memory.preserve(id);
        self.memory.object_mut(id).size = None;
        self.memory.unindex(id);
    }

    /// The block that a pointer for `free` or `realloc` names. `None` for null, a wildcard pointer or libc's own
    /// memory.
    pub(crate) fn heap_block(&mut self, given: Value) -> Result<Option<ObjectId>, Stop> {
        let pointer = self.with_provenance(given);
        let Some(id) = pointer.object() else { return Ok(None) };
        let (object, is_at_start) = (self.memory.object(id), self.bounds(pointer.offset()).0 == 0);
        let may_be_another = object.maybe_replaced || object.maybe_freed && given.object() != Some(id);
        let error = match object.kind {
            Kind::Wildcard | Kind::Library => return Ok(None),
            Kind::Heap if !object.alive => MemoryError::Dangling,
            Kind::Heap if is_at_start || may_be_another => {
                self.memory.object_mut(id).maybe_replaced = may_be_another;
                return Ok(is_at_start.then_some(id));
            }
            _ => MemoryError::BadFree,
        };
        self.tolerate(error.into()).map(|()| None)
    }

    pub fn free(&mut self, pointer: Value) -> Result<(), Stop> {
        match self.heap_block(pointer)? {
            Some(id) => {
                // A wildcard pointer may have pointed into it.
                if self.memory.object(id).may_be_aliased() {
                    self.memory.forget_wildcards_over(id);
                }
                self.memory.release(id);
            }
            None if self.simplify(pointer) == Value::NULL => {}
            // The block is none of those that are indexed.
            None if self.with_provenance(pointer).object() == Some(self.memory.absolute_memory()) => {
                self.memory.escape_leaked();
                self.memory.wrote_anywhere = true;
                self.memory.history.note_unseen_write();
                self.memory.forget_wildcards(None);
                self.memory.havoc_listed(HavocList::Others, |_, _| true);
            }
            None => {
                self.memory.note_racing_write_anywhere();
                self.memory.escape_leaked();
                self.memory.wrote_anywhere = true;
                self.memory.forget_escaped();
                // Whatever else it may alias, this block is gone, unless the pointer was null.
                if let Some((id, 0)) =
                    self.with_provenance(pointer).as_exact().filter(|&(id, _)| id != self.memory.absolute_memory())
                {
                    self.memory.preserve(id);
                    self.memory.object_mut(id).freed_unless_null = true;
                }
            }
        }
        Ok(())
    }
}
