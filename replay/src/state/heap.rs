//! Freeing heap blocks, and losing sight of their size.

use super::State;
use crate::memory::object::Background;
use crate::memory::page::PAGE_BYTES;
use crate::memory::{Kind, SymbolicArray};
use crate::stop::MemoryError;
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
        if let Some(address) = self.memory.object(id).known_address {
            self.memory.by_address.remove(&address);
        }
    }

    /// The block that a pointer for `free` or `realloc` names. `None` for null, a wildcard pointer or libc's own
    /// memory.
    pub(crate) fn heap_block(&mut self, pointer: Value) -> Result<Option<ObjectId>, MemoryError> {
        let pointer = self.with_provenance(pointer);
        let Some(id) = pointer.object() else { return Ok(None) };
        let object = self.memory.object(id);
        match object.kind {
            Kind::Wildcard | Kind::Library => Ok(None),
            Kind::Heap if !object.alive => Err(MemoryError::Dangling),
            Kind::Heap if self.bounds(pointer.offset()).0 == 0 => Ok(Some(id)),
            _ => Err(MemoryError::BadFree),
        }
    }

    pub fn free(&mut self, pointer: Value) -> Result<(), MemoryError> {
        match self.heap_block(pointer)? {
            Some(id) => {
                // A wildcard pointer may have pointed into it.
                if self.memory.object(id).may_be_aliased() {
                    self.memory.forget_wildcards(None);
                }
                self.memory.release(id);
            }
            None if self.simplify(pointer) == Value::NULL => {}
            None => {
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
