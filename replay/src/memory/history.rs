//! Copy-on-write snapshots of memory, for `\old` and `\at`.
//!
//! Taking a snapshot copies nothing. It starts a *layer*, and whatever is about to change an object first preserves the
//! old contents in the newest layer. An object's contents in a snapshot are then those in the first layer from that
//! snapshot on that has any, or else its present ones. That rests on two things:
//!
//! - A store skips `State::before_write` only where the object `allows_fast_store`, and a snapshot clears that flag.
//! - Every other change to an object's bytes, extent or life calls [`Memory::preserve`].

use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;

use super::cells::spans;
use super::object::Object;
use super::page::{PAGE_BYTES, Page};
use super::write_log::WriteLog;
use super::{Memory, Segment};
use crate::value::{ObjectId, Value};

/// A large object is preserved page by page, until it has had one write for every so many of its pages. By then, a copy
/// of its whole page table is cheaper.
const PAGES_PER_WRITE: u64 = 8;

/// Names the state of memory at one point of the run. Later ones are greater.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Snapshot(pub(crate) u64);

#[derive(Default)]
pub struct History {
    /// The number of the latest snapshot, or 0. An event with this stamp happened after that snapshot.
    pub clock: u64,
    /// One for each live snapshot, oldest first.
    pub(crate) layers: Vec<Layer>,
    pub(crate) write_logs: Vec<WriteLog>,
    /// The objects that have come to allow fast stores since those were last disabled. `None` stands for all objects.
    fast_store_objects: Option<Vec<ObjectId>>,
    /// The clock at the latest havoc of each list of escaped objects.
    pub forgotten: [u64; 4],
    /// The clock when code that replay does not see may last have written.
    pub unseen_write: u64,
    /// The greatest `Object::born` among the objects that have escaped or leaked.
    pub youngest_escaped: u64,
}

/// The old contents of the objects that changed between one snapshot and the next.
pub(crate) struct Layer {
    pub snapshot: u64,
    pub preserved: FxHashMap<ObjectId, Preserved>,
    /// The values of the call's variables that live in registers.
    pub registers: Vec<Value>,
    /// The segment that the snapshot was taken in.
    pub segment: Segment,
}

/// An object's old contents: single pages, all of it, or both.
#[derive(Default)]
pub(crate) struct Preserved {
    /// By page number. They were preserved before `whole`, so they override it.
    pub pages: FxHashMap<u64, Page>,
    pub whole: Option<Object>,
    writes: u64,
}

impl History {
    /// The layer of a snapshot, and all later ones.
    pub(crate) fn since(&self, snapshot: Snapshot) -> &[Layer] {
        &self.layers[self.layers.partition_point(|layer| layer.snapshot < snapshot.0)..]
    }

    #[inline]
    pub fn note_fast_store_allowed(&mut self, id: ObjectId, object_count: usize) {
        match &mut self.fast_store_objects {
            Some(list) if list.len() < object_count => list.push(id),
            other => *other = None,
        }
    }

    pub fn note_unseen_write(&mut self) {
        self.unseen_write = self.unseen_write.max(self.clock);
    }

    /// The newest layer, if it would need a copy of the object before a change.
    #[inline]
    fn layer_that_lacks(&mut self, object: &Object) -> Option<&mut Layer> {
        self.layers.last_mut().filter(|layer| object.preserved_at < layer.snapshot)
    }
}

impl Memory<'_> {
    /// Takes a snapshot. With `write_log`, the bytes that are written from here on are noted too.
    pub fn save(&mut self, registers: Vec<Value>, write_log: bool) -> Snapshot {
        self.disable_fast_stores();
        let (history, segment) = (&mut self.history, self.races.segment);
        history.clock += 1;
        history.layers.push(Layer { snapshot: history.clock, preserved: FxHashMap::default(), registers, segment });
        history.write_logs.extend(write_log.then(|| WriteLog::new(history.clock)));
        Snapshot(history.clock)
    }

    /// Sends the next write to each object through `State::before_write`.
    #[inline]
    pub(crate) fn disable_fast_stores(&mut self) {
        match &mut self.history.fast_store_objects {
            Some(list) => list.drain(..).for_each(|id| self.objects[id.0 as usize].allows_fast_store = false),
            None => self.objects.iter_mut().for_each(|object| object.allows_fast_store = false),
        }
        self.history.fast_store_objects.get_or_insert_default();
    }

    /// Drops a snapshot, and merges its layer into the one before.
    pub fn discard(&mut self, snapshot: Snapshot) {
        self.close_write_log(snapshot);
        let layers = &mut self.history.layers;
        let position = layers.partition_point(|layer| layer.snapshot < snapshot.0);
        let mut newer = layers.remove(position).preserved;
        let Some(older) = position.checked_sub(1).map(|position| &mut layers[position]) else { return };
        // Going through the smaller of the two keeps a deep recursion from costing the square of its depth.
        let is_swapped = newer.len() > older.preserved.len().max(64);
        if is_swapped {
            std::mem::swap(&mut newer, &mut older.preserved);
        }
        for (id, mut preserved) in newer {
            match older.preserved.entry(id) {
                Entry::Occupied(mut entry) => {
                    if is_swapped {
                        std::mem::swap(entry.get_mut(), &mut preserved);
                    }
                    entry.get_mut().fill_in(preserved);
                }
                Entry::Vacant(entry) if self.objects[id.0 as usize].born < older.snapshot => {
                    _ = entry.insert(preserved)
                }
                Entry::Vacant(_) => {}
            }
        }
    }

    pub(crate) fn saved_registers(&self, snapshot: Snapshot) -> &[Value] {
        &self.history.since(snapshot)[0].registers
    }

    /// Copies an object into the newest layer, unless that has it. Must come before any change to it other than a
    /// write.
    #[inline]
    pub(crate) fn preserve(&mut self, id: ObjectId) {
        let (object, clock) = (&mut self.objects[id.0 as usize], self.history.clock);
        if let Some(layer) = self.history.layer_that_lacks(object) {
            layer.preserved.entry(id).or_default().whole.get_or_insert_with(|| object.clone());
            object.preserved_at = clock;
        }
    }

    /// Must come before these bytes change. Returns true if only their pages were copied, so that the object's next
    /// write must call this too.
    #[inline]
    pub(crate) fn preserve_bytes(&mut self, id: ObjectId, start: u64, end: u64) -> bool {
        self.history.layer_that_lacks(&self.objects[id.0 as usize]).is_some() && self.preserve_pages(id, start, end)
    }

    fn preserve_pages(&mut self, id: ObjectId, start: u64, end: u64) -> bool {
        // Name the unread bytes now, so that the snapshot and the present share the same unknowns.
        self.materialise(id);
        let object = &self.objects[id.0 as usize];
        let length = end.min(object.size.unwrap_or(u64::MAX)).saturating_sub(start);
        let pages = (object.pages.len() + object.far_pages.as_ref().map_or(0, |far| far.len())) as u64;
        let Some(layer) = self.history.layer_that_lacks(object) else { return false };
        let preserved = layer.preserved.entry(id).or_default();
        preserved.writes += 1;
        if pages <= preserved.writes * PAGES_PER_WRITE
            || length > PAGES_PER_WRITE * PAGE_BYTES
            || object.unstable
            || preserved.whole.is_some()
        {
            self.preserve(id);
            return false;
        }
        for (number, _) in spans(start, length) {
            let page = self.page(id, number).clone();
            let newest = self.history.layers.last_mut().and_then(|layer| layer.preserved.get_mut(&id));
            newest.expect("the entry was just made").pages.entry(number).or_insert(page);
        }
        true
    }

    /// A havoc passes over an escaped object of which nothing is known, and so preserves nothing of it. Before replay
    /// learns anything of such an object, this gives the snapshots from before that havoc unknown bytes of their own.
    pub(crate) fn preserve_forgotten(&mut self, id: ObjectId) {
        let object = &self.objects[id.0 as usize];
        let forgotten = self.history.forgotten[self.havoc_list_of(id) as usize];
        let layers = &mut self.history.layers;
        let before = layers.partition_point(|layer| layer.snapshot <= forgotten);
        if let Some(layer) = layers[..before].last_mut().filter(|layer| object.born < layer.snapshot) {
            layer.preserved.entry(id).or_default().whole.get_or_insert_with(|| object.clone());
        }
    }

    /// Visits every object that a snapshot or a write log refers to. They are roots for garbage collection.
    pub(crate) fn named_by_history(&self, mut visit: impl FnMut(ObjectId)) {
        for layer in &self.history.layers {
            layer.registers.iter().filter_map(|value| value.object()).for_each(&mut visit);
            for (&id, preserved) in &layer.preserved {
                visit(id);
                let cells = preserved.pages.values().flat_map(|page| page.pointer_cells(0..page.len()));
                cells.filter_map(|cell| self.pointee(cell)).for_each(&mut visit);
                preserved.whole.iter().for_each(|object| self.pointees_of(object, &mut visit));
            }
        }
        let parked = self.parked_threads.values().flat_map(|thread| &thread.write_logs);
        self.history.write_logs.iter().chain(parked).flat_map(WriteLog::objects).for_each(visit);
    }
}

impl Preserved {
    /// Adds what a newer layer has preserved, where this one has nothing.
    fn fill_in(&mut self, newer: Self) {
        if self.whole.is_none() {
            newer.pages.into_iter().for_each(|(number, page)| _ = self.pages.entry(number).or_insert(page));
            (self.whole, self.writes) = (newer.whole, self.writes + newer.writes);
        }
    }
}
