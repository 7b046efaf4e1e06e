//! The program's memory: a set of objects, each with its own bytes.
//!
//! A pointer that replay saw made names its object. Any other pointer is *foreign*: it gets an object of its own
//! that may overlap every other foreign object, and every object that has *escaped*. An object escapes when a
//! pointer to it goes where replay cannot follow: to unrecorded code, into arithmetic, or into bytes that are
//! forgotten. So these hold:
//!
//! - All that an escaped object points to has escaped.
//! - A write to one of two objects that may overlap makes the other unknown.
//! - No object that has not escaped is changed by anything but replay's own writes.
//!
//! A foreign object may also overlap one whose address is known by [`hearsay`].

mod access;
mod addresses;
mod blocks;
mod bulk;
mod choice;
mod collect;
mod copied;
mod demands;
mod errno;
mod escape;
mod fill;
mod globals;
mod hearsay;
mod history;
mod initialised;
mod journal;
mod library;
mod meetings;
mod object;
mod overlap;
mod page;
mod rights;
mod start;
mod undecided;
mod views;

use std::collections::BTreeMap;

use retrocheck_program::ir::{GlobalId, Program};
use retrocheck_solver::{Solver, TableId, Term};
use rustc_hash::FxHashMap;

pub(crate) use self::blocks::Block;
pub(crate) use self::bulk::pieces;
pub(crate) use self::demands::Demand;
pub(crate) use self::fill::Fill;
pub(crate) use self::history::Moment;
pub(crate) use self::meetings::Party;
pub(crate) use self::object::{Kind, ObjectId};
pub(crate) use self::rights::{Access, Rights, SYSTEM_PAGE};
pub(crate) use self::start::{Past, Writes};
pub(crate) use self::views::View;

use self::choice::{Candidates, Stride};
use self::fill::Fills;
use self::object::{Background, Object};
use crate::reason::{Loss, MemoryError};
use crate::values::Value;

/// No object lies below this address.
pub(crate) const NULL_PAGE: u64 = 4096;

pub(crate) struct Memory<'a> {
    pub solver: &'a mut Solver,
    /// Past this many, no more terms are made. It must not rise once it has been passed.
    pub most_terms: usize,
    /// Whether decisions add to the path. An explanation leaves some out, to learn which ones matter.
    pub heeds_decisions: bool,
    /// How many decisions were on values that the path had not settled.
    pub open_decisions: u64,
    pub float_mode: crate::float::FloatMode,
    program: &'a Program,
    /// Number 0 is no object. The globals follow in order, then `errno` and the outside.
    objects: Vec<Object>,
    /// Numbers that no pointer holds any more.
    spare: Vec<ObjectId>,
    deaths_since_collection: usize,
    collection_threshold: usize,
    fills: Fills,
    /// The pointers with unknown offsets that cells refer to.
    stored_pointers: Vec<Value>,

    /// The escaped objects of which something is known, without the foreign ones.
    known_escaped: Vec<ObjectId>,
    known_foreign: Vec<ObjectId>,
    /// Whether a signal handler may change any escaped object at any moment.
    escaped_are_unstable: bool,
    /// Whether anything was written through a foreign pointer or by unrecorded code.
    wrote_anywhere: bool,
    /// Whether a signal handler may change what libc keeps between calls, and so the memory that it has lent.
    pub libc_state_is_unstable: bool,
    /// Whether this stream has changed that.
    pub used_libc_state: bool,
    /// What has been made the protection of pages that replay cannot place, which may hold any object.
    stray_rights: Option<Rights>,

    /// The pointer that each address with no object of its own stands for.
    anchors: FxHashMap<Term, Value>,
    /// The same for an address that is either null or that pointer.
    nullable: FxHashMap<Term, Value>,
    by_address: BTreeMap<u64, ObjectId>,
    /// For each distance from a block that is gone: where it was taken from, and where it leads.
    moves: FxHashMap<Term, (Value, Value)>,
    /// The cell that each byte of a pointer was read from, for programs that copy byte by byte.
    pointer_bytes: FxHashMap<Term, page::Cell>,
    strides: FxHashMap<Term, Stride>,
    constant_tables: FxHashMap<(ObjectId, Candidates, u8), Option<(TableId, u64)>>,

    hearsay: hearsay::Hearsay,
    history: history::History,
    temporaries: views::Temporaries,
    /// `None` unless an annotation asks what is initialised.
    origins: Option<initialised::Origins>,
    /// Whether bytes that may never have been written were copied through a foreign pointer.
    copied_doubts_anywhere: bool,

    pub undecided: undecided::Undecided,
    pub demands: demands::Demands,
    pub meetings: meetings::Meetings,
    /// What the latest op forgot, until the machine takes note of it.
    pub loss: Option<Loss>,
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

    /// All the memory at known addresses that belongs to no known object. Its offsets are addresses.
    fn outside(&self) -> ObjectId {
        ObjectId(self.program.globals.len() as u32 + 2)
    }

    #[inline(always)]
    fn object(&self, id: ObjectId) -> &Object {
        &self.objects[id.0 as usize]
    }

    #[inline(always)]
    fn object_mut(&mut self, id: ObjectId) -> &mut Object {
        &mut self.objects[id.0 as usize]
    }

    /// A new, uninitialised object. Without a size, replay does not know how far it goes.
    pub fn allocate(&mut self, kind: Kind, size: Option<u64>, alignment: u32) -> ObjectId {
        let id = self.make_object(kind, size, alignment);
        self.note_newcomer(id);
        id
    }

    fn make_object(&mut self, kind: Kind, size: Option<u64>, alignment: u32) -> ObjectId {
        // What a foreign pointer points to was there all along.
        let born = if kind == Kind::Foreign { 0 } else { self.history.clock };
        let object =
            Object { born, kept: born, ..Object::new(kind, size, alignment, Background::Fill(Fill::UNINITIALISED)) };
        let id = self.spare.pop().unwrap_or(ObjectId(self.objects.len() as u32));
        match self.objects.get_mut(id.0 as usize) {
            Some(slot) => *slot = object,
            None => self.objects.push(object),
        }
        assert!(self.objects.len() < page::MOST_OBJECTS, "too many objects");
        self.history.note_plain(id, self.objects.len());
        if matches!(kind, Kind::Foreign | Kind::Library) {
            let object = self.object_mut(id);
            (object.background, object.vague) = (Background::Forgotten, true);
            self.escape(id);
        }
        id
    }

    /// A new object on the stack. A small one gets its page at once, so that its first write is quick too.
    pub fn allocate_variable(&mut self, size: Option<u64>, alignment: u32) -> ObjectId {
        let id = self.allocate(Kind::Stack, size, alignment);
        if size.is_some_and(|size| (1..=page::LONGEST_CLIP as u64).contains(&size)) {
            self.page(id, 0);
        }
        id
    }

    pub fn make_read_only(&mut self, id: ObjectId) {
        self.keep(id);
        let object = self.object_mut(id);
        (object.read_only, object.plain) = (true, false);
    }

    /// Ends an object's life.
    pub fn release(&mut self, id: ObjectId) {
        self.keep(id);
        let object = self.object_mut(id);
        object.alive = false;
        object.clear(Background::Forgotten);
        if let Some(address) = object.known_address {
            self.by_address.remove(&address);
        }
        self.deaths_since_collection += 1;
    }

    /// Ends the life of an object that no pointer has left the caller's hands for.
    fn recycle(&mut self, id: ObjectId) {
        self.release(id);
        if !self.object(id).escaped {
            self.deaths_since_collection -= 1;
            self.spare.push(id);
        }
    }

    /// What `free` is given: a heap object, or `None` for null and for a pointer that replay cannot place.
    pub fn heap_block(&mut self, pointer: Value) -> Result<Option<ObjectId>, MemoryError> {
        let pointer = self.anchor(pointer);
        let Some(id) = pointer.object() else { return Ok(None) };
        let object = self.object(id);
        match object.kind {
            Kind::Foreign | Kind::Library => Ok(None),
            Kind::Heap if !object.alive => Err(MemoryError::Dangling),
            Kind::Heap if self.bounds(pointer.offset()).0 == 0 => Ok(Some(id)),
            _ => Err(MemoryError::BadFree),
        }
    }

    pub fn free(&mut self, pointer: Value) -> Result<(), MemoryError> {
        match self.heap_block(pointer)? {
            Some(id) => {
                // A foreign pointer may have pointed into it.
                if self.object(id).may_be_aliased() {
                    self.forget_foreign(None);
                }
                self.release(id);
            }
            None if self.settle(pointer) == Value::NULL => {}
            None => {
                self.heed_hearsay();
                self.wrote_anywhere = true;
                self.forget_escaped();
                // Whatever else it may alias, this block is gone, unless the pointer was null.
                if let Some((id, 0)) = self.anchor(pointer).as_exact().filter(|&(id, _)| id != self.outside()) {
                    self.keep(id);
                    self.object_mut(id).freed_unless_null = true;
                }
            }
        }
        Ok(())
    }
}
