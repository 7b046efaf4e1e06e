//! The program's memory: a set of objects, each with its own bytes. It knows nothing of the solver, so what needs the
//! range of an offset or a new term is in [`crate::state`].
//!
//! A pointer that replay saw made has *provenance*: it names its object. Any other pointer is a *wildcard*. It gets an
//! object of its own that may overlap every other wildcard object, and every object that has *escaped*. An object
//! escapes when a pointer to it goes where replay cannot follow: to unrecorded code, into arithmetic, or into bytes that
//! are forgotten. So these hold:
//!
//! - All that an escaped object points to has escaped.
//! - A write to one of two objects that may overlap makes the other unknown.
//! - No object that has not escaped is changed by anything but replay's own writes.
//!
//! `located.rs` says how known addresses narrow that. A wildcard object may also overlap one whose address has *leaked*, as by a fork. `leaked_addresses.rs` explains
//! that.

mod addresses;
mod blocks;
pub(crate) mod cells;
mod contention;
pub(crate) mod copied;
mod errno;
pub(crate) mod escape;
mod fast_path;
mod foresight;
mod garbage_collection;
mod globals;
pub(crate) mod havoc_lists;
mod history;
mod initial;
mod initialised;
mod journal;
mod leaked_addresses;
mod libc_support;
mod located;
pub(crate) mod object;
pub(crate) mod page;
pub(crate) mod page_table;
pub(crate) mod races;
pub(crate) mod rights;
mod symbolic_array;
mod thread_locals;
mod trimming;
mod turnover;
mod variables;
pub(crate) mod versions;
mod views;
pub(crate) mod write_log;

use std::collections::BTreeMap;

use retrocheck_program::ir::{GlobalId, GlobalKind, Program, Variable};
use rustc_hash::FxHashMap;

use self::object::{Background, Object};
use self::symbolic_array::SymbolicArrays;
use crate::stop::Loss;
use crate::value::{ObjectId, Value};

pub use self::blocks::Block;
pub use self::cells::pieces;
pub use self::foresight::{Foresight, Segment};
pub use self::history::Snapshot;
pub use self::initial::{HandlerWrites, Past};
pub use self::journal::{Cause, Journal};
pub use self::object::Kind;
pub use self::rights::{Access, Rights, SYSTEM_PAGE};
pub use self::symbolic_array::SymbolicArray;
pub use self::versions::Version;

/// No object lies below this address.
pub(crate) const NULL_PAGE: u64 = 4096;

/// To *forget* (havoc) bytes is to replace them by new unknowns.
pub struct Memory<'a> {
    pub(crate) program: &'a Program,
    /// Indexed by [`ObjectId`]. Number 0 is no object. The globals follow in order, then `errno` and `absolute_memory`.
    pub(crate) objects: Vec<Object>,
    /// The ids of dead objects that no pointer holds any more, ready for reuse.
    spare: Vec<ObjectId>,
    deaths_since_collection: usize,
    collection_threshold: usize,
    pub(crate) reuse: variables::Reuse,
    pub(crate) arrays: SymbolicArrays,
    /// Pointers with symbolic offsets that were stored in memory. A cell has no room for one, so it holds an index
    /// here.
    pub(crate) stored_pointers: Vec<Value>,

    pub(crate) havoc_lists: havoc_lists::HavocLists,
    /// Whether a signal handler may change any escaped object at any moment.
    escaped_are_unstable: bool,
    /// Whether anything was written through a wildcard pointer or by unrecorded code.
    pub(crate) wrote_anywhere: bool,
    /// Whether a signal handler may change what libc keeps between calls, and so the memory that it has lent.
    pub libc_state_is_unstable: bool,
    arguments_have_escaped: bool,
    /// Whether this stream may have changed what libc keeps between calls.
    pub used_libc_state: bool,
    /// The rights that `mprotect` has given to pages that replay cannot locate. Any object may lie on those.
    wildcard_rights: Option<Rights>,

    /// The indexed objects, by their addresses. It gives a known number its provenance back.
    by_address: BTreeMap<u64, ObjectId>,
    recent_objects: located::RecentObjects,
    coroutine_stacks: located::CoroutineStacks,
    views: views::Views,
    /// How often absolute memory has been forgotten as a whole, or an object has left its addresses to it.
    pub(crate) absolute_havocs: u64,
    pub(crate) races: races::Races,
    /// Those of the running thread.
    thread_locals: thread_locals::ThreadLocals,
    parked_threads: FxHashMap<usize, thread_locals::ParkedThread>,
    pub(crate) leaks: leaked_addresses::LeakedAddresses,
    pub(crate) history: history::History,
    pub(crate) temporaries: versions::Temporaries,
    /// The terms that may stand for uninitialised bytes. `None` unless an annotation uses `\initialized`.
    pub(crate) origins: Option<initialised::Origins>,
    /// Whether bytes that may never have been written were copied through a wildcard pointer.
    pub(crate) copied_doubts_anywhere: bool,

    /// What the latest op made replay forget. The replayer takes it for its report.
    pub loss: Option<Loss>,
    /// How often bytes of some object have been forgotten.
    pub(crate) forgettings: u32,
    pub(crate) journal: Option<Journal>,
}

impl Memory<'_> {
    pub fn global(id: GlobalId) -> ObjectId {
        ObjectId(id.0 + 1)
    }

    /// The global that a pointer points to the start of.
    pub fn global_at(&self, pointer: Value) -> Option<GlobalId> {
        let (object, offset) = pointer.as_exact()?;
        (offset == 0 && object.0 as usize <= self.program.globals.len()).then(|| GlobalId(object.0 - 1))
    }

    /// The global variable that an object is.
    fn variable(&self, id: ObjectId) -> Option<&Variable> {
        match &self.program.globals.get((id.0 as usize).checked_sub(1)?)?.kind {
            GlobalKind::Variable(variable) => Some(variable),
            _ => None,
        }
    }

    /// The wildcard object for all memory at known addresses that belongs to no known object. Its offsets are
    /// addresses.
    pub(crate) fn absolute_memory(&self) -> ObjectId {
        ObjectId(self.program.globals.len() as u32 + 2)
    }

    #[inline(always)]
    pub(crate) fn object(&self, id: ObjectId) -> &Object {
        &self.objects[id.0 as usize]
    }

    #[inline(always)]
    pub(crate) fn object_mut(&mut self, id: ObjectId) -> &mut Object {
        &mut self.objects[id.0 as usize]
    }

    pub fn kind(&self, id: ObjectId) -> Kind {
        self.object(id).kind
    }

    /// A new, uninitialised object. Without a size, replay does not know how far it goes.
    pub fn allocate(&mut self, kind: Kind, size: Option<u64>, alignment: u32) -> ObjectId {
        let id = self.make_object(kind, size, alignment);
        self.note_allocation(id);
        self.name_object(id);
        id
    }

    fn make_object(&mut self, kind: Kind, size: Option<u64>, alignment: u32) -> ObjectId {
        // What a wildcard pointer points to was there all along.
        let born = if kind == Kind::Wildcard { 0 } else { self.history.clock };
        let object = Object {
            born,
            preserved_at: born,
            ..Object::new(kind, size, alignment, Background::Symbolic(SymbolicArray::UNINITIALISED))
        };
        let id = self.spare.pop().unwrap_or(ObjectId(self.objects.len() as u32));
        match self.objects.get_mut(id.0 as usize) {
            Some(slot) => *slot = object,
            None => self.objects.push(object),
        }
        assert!(self.objects.len() < page::MAX_OBJECTS, "too many objects");
        self.history.note_fast_store_allowed(id, self.objects.len());
        if matches!(kind, Kind::Wildcard | Kind::Library) {
            let object = self.object_mut(id);
            (object.background, object.maybe_uninitialised) = (Background::Forgotten, true);
            self.escape(id);
        }
        id
    }

    pub(crate) fn make_read_only(&mut self, id: ObjectId) {
        self.preserve(id);
        let object = self.object_mut(id);
        (object.read_only, object.allows_fast_store) = (true, false);
    }

    /// Makes an object read-only and, like a string literal, one that the linker may have merged with an equal one.
    pub fn make_literal(&mut self, id: ObjectId) {
        self.make_read_only(id);
        self.object_mut(id).mergeable = true;
    }

    /// Ends an object's life.
    pub fn release(&mut self, id: ObjectId) {
        self.preserve(id);
        self.note_racing_release(id);
        let object = &mut self.objects[id.0 as usize];
        object.alive = false;
        self.reuse.keep(std::mem::take(&mut object.pages));
        object.clear(Background::Forgotten);
        self.unindex(id);
        self.deaths_since_collection += 1;
    }

    /// Releases a temporary. Unless it has escaped, nothing points to it, so its id is reused without a collection.
    fn recycle(&mut self, id: ObjectId) {
        if !self.races.holders.is_empty() {
            self.races.holders.remove(&id);
        }
        self.release(id);
        if !self.object(id).escaped {
            self.deaths_since_collection -= 1;
            self.spare.push(id);
        }
    }
}
