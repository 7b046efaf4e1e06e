//! Objects as an annotation sees them: in the present or in a snapshot, beside temporaries that last for one visit.

use rustc_hash::FxHashMap;

use super::history::Snapshot;
use super::object::{Background, Object};
use super::page::PAGE_BYTES;
use super::{Kind, Memory};
use crate::value::{ObjectId, Value};

/// The `Object::born` of a temporary, which is the same in every snapshot and in the present.
const TIMELESS: u64 = u64::MAX;

#[derive(Default)]
pub struct Temporaries {
    all: Vec<ObjectId>,
    /// The temporary that holds an object's contents in a snapshot, once something has read them.
    past: FxHashMap<(Snapshot, ObjectId), ObjectId>,
    /// Whether an assertion is being evaluated. It lets nothing escape, since that would change other verdicts.
    pub(crate) in_assertion: bool,
    /// Whether the assertion would have let an object escape, or has merged a pointer with another. Until it ends, a
    /// wildcard pointer may lead to any object.
    pub(crate) has_lost_pointer: bool,
}

/// An object as it is in the present, in a snapshot or in a private copy.
#[derive(Clone, Copy)]
pub struct Version {
    /// The object that pointers name.
    pub id: ObjectId,
    /// The object that has its extent, life and bytes in that version: a temporary, or `id` itself.
    pub holder: ObjectId,
}

impl Memory<'_> {
    /// A new object that lasts until the end of the visit.
    pub fn temporary(&mut self, kind: Kind, size: Option<u64>, alignment: u32) -> ObjectId {
        let id = self.make_object(kind, size, alignment);
        let object = self.object_mut(id);
        (object.born, object.preserved_at) = (TIMELESS, TIMELESS);
        self.temporaries.all.push(id);
        id
    }

    /// Marks the start or the end of an assertion's evaluation, during which nothing escapes.
    #[inline]
    pub fn set_in_assertion(&mut self, in_assertion: bool) {
        (self.temporaries.in_assertion, self.temporaries.has_lost_pointer) = (in_assertion, false);
    }

    pub fn is_temporary(&self, id: ObjectId) -> bool {
        self.object(id).born == TIMELESS
    }

    /// Ends a temporary early. Nothing may point to it.
    pub fn drop_temporary(&mut self, id: ObjectId) {
        if let Some(position) = self.temporaries.all.iter().rposition(|&it| it == id) {
            self.temporaries.all.swap_remove(position);
            self.recycle(id);
        }
    }

    pub(crate) fn temporaries(&self) -> &[ObjectId] {
        &self.temporaries.all
    }

    #[inline]
    pub(crate) fn end_visit(&mut self) {
        while let Some(id) = self.temporaries.all.pop() {
            self.recycle(id);
        }
        self.temporaries.past.clear();
    }

    /// An object as it was in a snapshot, or as it is now if that is `None`.
    pub fn version(&mut self, id: ObjectId, snapshot: Option<Snapshot>) -> Version {
        let Some(snapshot) = snapshot.filter(|&it| self.has_changed(id, it) || self.was_contended(id, it)) else {
            return Version { id, holder: id };
        };
        if let Some(&holder) = self.temporaries.past.get(&(snapshot, id)) {
            return Version { id, holder };
        }
        let old = self.object_at(id, snapshot);
        let holder = self.hold(old);
        self.note_holder(holder, id, Some(self.history.since(snapshot)[0].segment));
        self.temporaries.past.insert((snapshot, id), holder);
        Version { id, holder }
    }

    /// A version whose bytes may be written without changing any other.
    pub fn private_copy(&mut self, version: Version) -> Version {
        if self.object(version.holder).alive && !self.object(version.holder).maybe_freed {
            self.materialise(version.holder);
        }
        let copy = self.object(version.holder).clone();
        let holder = self.hold(copy);
        self.note_holder(holder, version.holder, None);
        Version { id: version.id, holder }
    }

    /// A temporary with these contents, to be the holder of a version.
    fn hold(&mut self, contents: Object) -> ObjectId {
        let id = self.temporary(Kind::Static, None, 1);
        // It has no address, so nothing can overlap it.
        *self.object_mut(id) = Object {
            kind: Kind::Static,
            address: None,
            known_address: None,
            is_indexed: false,
            name: Default::default(),
            may_be_absent: false,
            allows_fast_store: false,
            escaped: false,
            address_leaked: false,
            on_havoc_list: false,
            holds_pointers: true,
            born: TIMELESS,
            preserved_at: TIMELESS,
            ..contents
        };
        id
    }

    /// Whether other threads may have been writing to the object when the snapshot was taken.
    fn was_contended(&self, id: ObjectId, snapshot: Snapshot) -> bool {
        !self.is_temporary(id) && self.races.has_writers_beside(self.history.since(snapshot)[0].segment)
    }

    fn has_changed(&mut self, id: ObjectId, snapshot: Snapshot) -> bool {
        if self.object(id).changes_unnoticed() {
            self.preserve_forgotten(id);
        }
        match self.object(id).born {
            TIMELESS => false,
            // Replay makes libc's tables only when they are first used, so a later constant was there all along. One
            // that depends on the locale may have had other entries.
            born if born >= snapshot.0 && self.object(id).read_only => self.object(id).maybe_uninitialised,
            born => {
                born >= snapshot.0 || self.history.since(snapshot).iter().any(|layer| layer.preserved.contains_key(&id))
            }
        }
    }

    fn object_at(&self, id: ObjectId, snapshot: Snapshot) -> Object {
        let present = self.object(id);
        if present.born >= snapshot.0 && present.read_only {
            return present.with_only_known_bytes();
        } else if present.born >= snapshot.0 {
            // libc had its memory before it lent it.
            let alive = present.kind == Kind::Library;
            return Object { alive, ..Object::new(present.kind, None, 1, Background::Forgotten) };
        }
        let mut entries: Vec<_> =
            self.history.since(snapshot).iter().filter_map(|layer| layer.preserved.get(&id)).collect();
        entries.truncate(
            entries.iter().position(|preserved| preserved.whole.is_some()).map_or(entries.len(), |last| last + 1),
        );
        let mut object = entries.last().and_then(|preserved| preserved.whole.as_ref()).unwrap_or(present).clone();
        for (&number, page) in entries.iter().rev().flat_map(|preserved| &preserved.pages) {
            object.set_page(number, page.clone());
            object.recent.clear();
        }
        object
    }

    /// The fast path of an annotation's read: a known number or pointer, where the read is certainly valid.
    #[inline]
    pub fn fast_inspect(&self, pointer: Value, bytes: u8, snapshot: Option<Snapshot>) -> Option<Value> {
        let (id, offset) = pointer.as_exact().filter(|_| self.is_certainly_there(pointer))?;
        (!self.object(id).maybe_out_of_scope && !self.may_end_beside(id)).then_some(())?;
        let Some(snapshot) = snapshot else { return self.fast_load(pointer, 0, bytes) };
        (self.object(id).born < snapshot.0 && !self.was_contended(id, snapshot)).then_some(())?;
        let number = offset / PAGE_BYTES;
        for preserved in self.history.since(snapshot).iter().filter_map(|layer| layer.preserved.get(&id)) {
            let page = match (preserved.pages.get(&number), &preserved.whole) {
                (_, Some(whole)) if whole.maybe_out_of_scope => return None,
                (Some(page), _) => page,
                (None, Some(whole)) => whole.pages.get(number)?,
                (None, None) => continue,
            };
            return page.exact_value((offset % PAGE_BYTES) as usize, bytes);
        }
        self.fast_load(pointer, 0, bytes)
    }

    /// Whether unrecorded code could have freed the object, or another thread may be doing so.
    pub(crate) fn may_be_gone(&self, version: Version) -> bool {
        let holder = self.object(version.holder);
        holder.maybe_freed
            || self.may_end_beside(version.holder)
            || (holder.unstable && self.object(version.id).kind == Kind::Heap)
    }
}
