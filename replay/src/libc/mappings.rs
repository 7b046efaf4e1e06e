//! Mapped memory, and memory that libc goes on writing to after a call.

use retrocheck_program::library::Quantity;

use super::hidden_state::IoHavoc;
use super::{Call, Failure, LibcState};
use crate::memory::{Kind, Rights, SYSTEM_PAGE as PAGE};
use crate::state::State;
use crate::value::Value;

const PROT_READ: u64 = 1;
const PROT_WRITE: u64 = 2;
const PROT_EXEC: u64 = 4;
const MAP_FIXED: u64 = 0x10;
const PRIVATE_AND_ANONYMOUS: u64 = 0x2 | 0x20;
/// `MAP_32BIT`, `MAP_LOCKED`, `MAP_NORESERVE`, `MAP_POPULATE` and `MAP_STACK`.
const HARMLESS_FLAGS: u64 = 0x40 | 0x2000 | 0x4000 | 0x8000 | 0x20000;

impl LibcState {
    /// A new mapping that a file or another process may change at any moment.
    pub(super) fn shared_memory(&mut self, state: &mut State) -> Value {
        let region = state.memory.allocate(Kind::Library, None, PAGE as u32);
        self.share(state, Value::pointer(region, 0));
        Value::pointer(region, 0)
    }

    /// From now on, what a pointer points to may change without the program's writing to it.
    pub(super) fn share(&mut self, state: &mut State, pointer: Value) {
        let pointer = state.with_provenance(pointer);
        match pointer.object() {
            _ if pointer == Value::NULL => return,
            Some(id) if self.mappings.remove(&id) => state.memory.forget_contents_and_extent(id),
            Some(id) if state.memory.is_placed(id) => state.memory.escape_as_unstable(id),
            _ => {
                self.widen_io_havoc(IoHavoc::Escaped);
                state.memory.escape_leaked();
                state.memory.note_unrecorded_writes();
            }
        }
        self.widen_io_havoc(IoHavoc::Wildcards);
        state.memory.forget_library_internals();
    }
}

impl Call<'_> {
    /// The second argument, a length, rounded up to whole pages.
    fn pages(&self) -> Option<u64> {
        self.number(&Quantity::Argument(1)).ok()?.checked_next_multiple_of(PAGE)
    }

    /// What the third argument of `mmap` or `mprotect` allows.
    fn rights(&self) -> Rights {
        match self.number(&Quantity::Argument(2)) {
            Ok(0) => Rights::NONE,
            // Only some processors can forbid reading a page that may be run.
            Ok(PROT_EXEC) => Rights { read: None, write: Some(false) },
            Ok(flags) if flags & !(PROT_READ | PROT_WRITE | PROT_EXEC) == 0 => {
                Rights { read: Some(true), write: Some(flags & PROT_WRITE != 0) }
            }
            _ => Rights::UNKNOWN,
        }
    }

    pub(super) fn protect(&self, state: &mut State) {
        // A call that fails may have got part of the way.
        let rights = if matches!(self.number(&Quantity::Result), Ok(0)) { self.rights() } else { Rights::UNKNOWN };
        if self.pages() != Some(0) && self.argument(0) != Value::NULL {
            state.protect(self.argument(0), self.pages(), rights);
        }
    }

    /// The result of a successful `mmap`.
    pub(super) fn mapping(&self, state: &mut State, libc: &mut LibcState) -> Result<Value, Failure> {
        let flags = self.number(&Quantity::Argument(3)).unwrap_or(MAP_FIXED);
        if flags & MAP_FIXED != 0 {
            self.replace_pages(state, self.rights());
            libc.share(state, self.argument(0));
        }
        let Some(size) = self.pages().filter(|_| flags & !HARMLESS_FLAGS == PRIVATE_AND_ANONYMOUS) else {
            return Ok(libc.shared_memory(state));
        };
        let region = state.memory.allocate(Kind::Static, Some(size), PAGE as u32);
        state.memory.zero(region);
        if self.rights() != Rights::ALL {
            state.protect(Value::pointer(region, 0), Some(size), self.rights());
        }
        libc.mappings.insert(region);
        Ok(Value::pointer(region, 0))
    }

    /// Sets the rights of pages that were mapped over or unmapped. They may reach past their first object into a
    /// neighbour.
    fn replace_pages(&self, state: &mut State, rights: Rights) {
        if state.memory.is_certainly_there(self.argument(0)) {
            state.protect(self.argument(0), self.pages(), rights);
        }
    }

    pub(super) fn unmap(&self, state: &mut State, libc: &mut LibcState) -> Result<(), Failure> {
        if self.number(&Quantity::Result)? != 0 {
            return Ok(());
        }
        state.memory.forget_library_internals();
        let start = state.with_provenance(self.argument(0));
        match start.as_exact() {
            Some((id, 0)) if libc.mappings.contains(&id) && state.memory.layout(id).1 == self.pages() => {
                libc.mappings.remove(&id);
                state.memory.release(id);
            }
            Some((id, offset))
                if libc.mappings.contains(&id)
                    && let Some(parts) = self.pages().and_then(|length| state.memory.cut_out(id, offset, length)) =>
            {
                libc.mappings.remove(&id);
                libc.mappings.extend(parts);
            }
            _ if start.object().is_some_and(|id| state.memory.is_placed(id)) => {
                self.replace_pages(state, Rights::NONE);
                libc.share(state, start);
            }
            // It may have been any mapping that has escaped.
            _ => libc.mappings.retain(|&id| {
                let is_safe = !state.memory.may_be_aliased(id);
                if !is_safe {
                    state.memory.forget_contents_and_extent(id);
                }
                is_safe
            }),
        }
        Ok(())
    }

    pub(super) fn advise(&self, state: &mut State, libc: &mut LibcState) -> Result<(), Failure> {
        match self.number(&Quantity::Argument(2)) {
            // Hints about reading ahead, huge pages and core dumps.
            Ok(0..=3 | 14..=17) => {}
            // `MADV_DONTNEED` drops the contents at once.
            Ok(4) => state.havoc(self.argument(0), self.pages().unwrap_or(u64::MAX))?,
            _ => libc.share(state, self.argument(0)),
        }
        Ok(())
    }
}
