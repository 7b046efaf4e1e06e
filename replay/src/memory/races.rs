//! Data races among threads that replay together.
//!
//! Replay runs whole segments, in the order of their starts. That gives each read its real value unless an overlapping
//! segment of another thread wrote the same byte. Such a byte is *contended*: each read of it is a new unknown, and if
//! both segments wrote it, it is forgotten afterwards. Which bytes those are shows only later, so replay goes by a
//! [`Foresight`] from an earlier pass, and notes its own writes for the next. `contention.rs` judges reads by it.

use std::cell::RefCell;
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::foresight::{ByteMasks, Foresight, LINE_BYTES, Name, Segment, Written};
use super::{Kind, Memory};
use crate::stop::Loss;
use crate::value::ObjectId;

/// A longer write counts as one of its whole object.
pub(super) const MAX_NOTED_BYTES: u64 = 1 << 16;

/// How the next store is made.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum StoreKind {
    #[default]
    Plain,
    /// It is volatile or atomic, so to race is no fault.
    Shared,
    /// An atomic operation whose change replay adds to whatever memory holds.
    Change,
}

/// All of it is idle unless threads replay together.
#[derive(Default)]
pub struct Races {
    pub(super) foresight: Option<Rc<Foresight>>,
    /// What this replay finds.
    pub found: Foresight,
    pub(super) segment: Segment,
    /// How many objects the segment has made.
    turn: u32,
    /// Whether another thread writes anything beside the segment.
    pub(crate) is_contended: bool,
    /// Whether the segment may overlap another, so that its writes are noted.
    pub(crate) notes_writes: bool,
    writes: FxHashMap<Written, ByteMasks>,
    /// The ranges that it has written and that another thread writes too.
    conflicts: FxHashSet<(ObjectId, Name, u64, u64)>,
    /// The objects that have escaped in it. A segment that was replayed earlier could reach them only by address.
    pub(super) newly_escaped: Vec<ObjectId>,
    /// Whether code without a row has run in the segment.
    pub(crate) has_run_unseen_code: bool,
    /// The segment in which the last shared object with that id died.
    pub(super) deaths: FxHashMap<ObjectId, (Name, Segment)>,
    /// Caches what other threads write beside it, since a long segment may overlap very many.
    beside: RefCell<FxHashMap<Written, ByteMasks>>,
    /// For each temporary that holds a version of an object: that object, and the segment that the version is from.
    pub(super) holders: FxHashMap<ObjectId, (ObjectId, Segment)>,
    pub(crate) next_store: StoreKind,
    /// An observer is at work, whose objects and accesses are no part of the run.
    pub(crate) is_observer_running: bool,
    /// Accesses count as no race: they are of a lock's insides, or part of an atomic operation.
    pub(crate) is_exempt: bool,
    /// Whether no code can run that replay does not see, so that volatile and atomic objects keep their values.
    pub(crate) sees_all_writers: bool,
    /// Whether the process has begun to take tickets, as it does once it has a second thread.
    pub(crate) has_tickets: bool,
}

impl Races {
    pub(super) fn beside(&self, written: Written, segment: Segment) -> ByteMasks {
        let look_up = || self.foresight.as_ref().map(|it| it.beside(written, segment)).unwrap_or_default();
        if segment == self.segment {
            *self.beside.borrow_mut().entry(written).or_insert_with(look_up)
        } else {
            look_up()
        }
    }

    pub(super) fn is_beside(&self, written: Written, segment: Segment) -> bool {
        self.beside(written, segment).any() != 0
    }

    /// The same for up to a line's length of bytes, which may lie in two lines. Bit 0 stands for the one at `start`.
    pub(super) fn bytes_beside(&self, line: impl Fn(u64) -> Written, start: u64, segment: Segment) -> ByteMasks {
        let [low, high] = [0, 1].map(|next| self.beside(line(start / LINE_BYTES + next), segment));
        let shifted = |kind: usize| (u128::from(high.0[kind]) << 64 | u128::from(low.0[kind])) >> (start % LINE_BYTES);
        ByteMasks(std::array::from_fn(|kind| shifted(kind) as u64))
    }

    pub(super) fn has_writers_beside(&self, segment: Segment) -> bool {
        self.foresight.is_some() && self.is_beside(Written::Something, segment)
    }

    pub(super) fn note(&mut self, written: Written, bytes: ByteMasks) {
        let noted = self.writes.entry(written).or_default();
        *noted = noted.with(bytes);
    }

    pub(super) fn note_lines(&mut self, line: impl Fn(u64) -> Written, start: u64, length: u64, kind: usize) {
        for (at, count) in chunks(start, length) {
            let mut bytes = ByteMasks::default();
            bytes.0[kind] = low_bits(count) << (at % LINE_BYTES);
            self.note(line(at / LINE_BYTES), bytes);
        }
    }
}

pub(super) fn low_bits(count: u64) -> u64 {
    u64::MAX >> (64 - count)
}

/// Splits a run of bytes by line. Each item is a start and a length.
pub(super) fn chunks(start: u64, length: u64) -> impl Iterator<Item = (u64, u64)> {
    let mut done = 0;
    std::iter::from_fn(move || {
        let at = start.wrapping_add(done);
        let count = (LINE_BYTES - at % LINE_BYTES).min(length - done);
        done += count;
        (count > 0).then_some((at, count))
    })
}

impl Memory<'_> {
    /// Must come before anything runs.
    pub(crate) fn expect_threads(&mut self, foresight: Rc<Foresight>) {
        self.races.foresight = Some(foresight);
        (1..self.objects.len() as u32).for_each(|id| self.name_object(ObjectId(id)));
    }

    #[inline]
    pub(super) fn name_object(&mut self, id: ObjectId) {
        let Some(foresight) = self.races.foresight.as_ref().filter(|_| !self.races.is_observer_running) else { return };
        let object = &mut self.objects[id.0 as usize];
        if object.kind != Kind::Wildcard {
            self.races.turn = self.races.turn.saturating_add(1);
            object.name = Name { segment: self.races.segment.start, turn: self.races.turn };
            if foresight.racy_objects.contains(&object.name) {
                self.escape(id);
            }
        }
    }

    pub(crate) fn begin_segment(&mut self, thread: usize, start: u64) -> Segment {
        let races = &mut self.races;
        let known = races.foresight.as_ref().and_then(|foresight| foresight.segments.get(&start));
        let (end, overlaps) = known.copied().unwrap_or((u64::MAX, true));
        races.turn = if start == races.segment.start { races.turn } else { 0 };
        races.segment = Segment { thread, start, end };
        races.beside.take();
        // A call that blocks is replayed when it returns, so only its writes show that it overlaps this segment.
        races.is_contended = races.has_writers_beside(races.segment);
        races.notes_writes = overlaps || races.is_contended;
        if races.is_contended && races.is_beside(Written::LostTail, races.segment) {
            self.escape_variables(|variable| !variable.thread_local);
        }
        if self.races.notes_writes {
            self.disable_fast_stores();
        }
        self.races.segment
    }

    pub(crate) fn end_segment(&mut self, end: u64, overlaps: bool) {
        for (id, name, start, length) in std::mem::take(&mut self.races.conflicts) {
            if self.object(id).alive && self.object(id).name == name {
                self.forget_contended(id, start, length);
            }
        }
        for id in std::mem::take(&mut self.races.newly_escaped) {
            // Unseen code may write it from now on, and so the segments that replay has run already must forget it too.
            let name = self.object(id).name;
            let is_older = name.turn > 0 && name.segment != self.races.segment.start;
            if is_older && overlaps && (self.races.has_run_unseen_code || !self.races.sees_all_writers) {
                self.races.found.racy_objects.insert(name);
            }
            let is_exposed = self.may_be_absolute(id) && self.races.is_beside(Written::SomeAddress, self.races.segment);
            if let Some(size) =
                self.object(id).size.filter(|_| is_exposed && self.object(id).alive && !self.object(id).read_only)
            {
                self.forget_contended(id, 0, size);
            }
        }
        if self.races.is_contended && self.races.is_beside(Written::Anywhere, self.races.segment) {
            self.forget_escaped();
        }
        let races = &mut self.races;
        let (segment, writes) = (Segment { end, ..races.segment }, std::mem::take(&mut races.writes));
        races.found.segments.insert(segment.start, (end, overlaps));
        if std::mem::take(&mut races.has_run_unseen_code) && overlaps {
            races.found.add(Written::Unseen, segment, ByteMasks::ALL);
        }
        if (overlaps || races.is_contended) && !writes.is_empty() {
            races.found.add(Written::Something, segment, ByteMasks::ALL);
            writes.into_iter().for_each(|(written, bytes)| races.found.add(written, segment, bytes));
        }
        (races.is_contended, races.notes_writes) = (false, false);
    }

    fn forget_contended(&mut self, id: ObjectId, start: u64, length: u64) {
        if length > MAX_NOTED_BYTES {
            return self.havoc_range(id, start, start.saturating_add(length));
        }
        for (at, count) in chunks(start, length) {
            let contended = self.written_beside(id, at).any();
            for byte in (0..count).filter(|byte| contended >> byte & 1 == 1) {
                self.havoc_range(id, at + byte, at + byte + 1);
            }
        }
    }

    /// The rest of the segment cannot be followed, so it may write whatever its thread can reach.
    pub(crate) fn note_lost_tail(&mut self) {
        self.races.note(Written::LostTail, ByteMasks::ALL);
        self.races.note(Written::Anywhere, ByteMasks::ALL);
    }

    pub(crate) fn note_racing_write_anywhere(&mut self) {
        self.races.next_store = StoreKind::Plain;
        if self.races.notes_writes && !self.races.is_observer_running {
            self.races.note(Written::Anywhere, ByteMasks::ALL);
        }
    }

    /// Whether another thread can reach an object in the segment under way.
    pub(super) fn may_be_shared(&self, id: ObjectId) -> bool {
        let object = self.object(id);
        object.escaped || object.name.turn > 0 && object.name.segment != self.races.segment.start
    }

    /// A call has used that storage of libc's.
    pub(crate) fn note_use_of_pool(&mut self, pool: &'static str) {
        if self.races.notes_writes && !self.races.is_observer_running {
            self.races.note(Written::Pool(pool), ByteMasks::ALL);
        }
    }

    pub(crate) fn is_pool_contended(&self, pool: &'static str) -> bool {
        let is_beside = |written| self.races.is_beside(written, self.races.segment);
        self.races.is_contended && (is_beside(Written::Pool(pool)) || is_beside(Written::LostTail))
    }

    /// Another thread may reach all that the object leads to, also in the segments that replay has run already.
    pub(crate) fn note_racy_object(&mut self, id: ObjectId) {
        self.races.found.racy_objects.insert(self.object(id).name);
        self.escape(id);
    }

    /// Notes a write whose offset lies within `bounds`. Returns true if the object's next write must be noted too.
    #[inline]
    pub(crate) fn note_racing_write(&mut self, id: ObjectId, (low, high): (u64, u64), length: u64) -> bool {
        let kind = std::mem::take(&mut self.races.next_store);
        // The first segment has the same start as the call that ends it.
        let is_shared = self.races.notes_writes && (self.may_be_shared(id) || self.races.segment.start == 0);
        if is_shared && length > 0 && !self.races.is_exempt && !self.races.is_observer_running {
            let room = self.object(id).size.unwrap_or(u64::MAX).saturating_sub(low);
            self.enter_racing_write(id, low, (high - low).saturating_add(length).min(room), kind);
        }
        is_shared
    }

    fn enter_racing_write(&mut self, id: ObjectId, start: u64, length: u64, store: StoreKind) {
        let kind = if store == StoreKind::Change { 1 + length.ilog2() as usize } else { 0 };
        let (object, is_short) = (self.object(id), length <= MAX_NOTED_BYTES);
        let (name, is_exact) = (object.name, is_short && !self.straddles(id, (start, start), length));
        let (is_wildcard, is_aliased) = (object.kind == Kind::Wildcard, self.may_be_absolute(id));
        let address = object.known_address.filter(|_| is_exact).map(|address| address.wrapping_add(start));
        if !is_wildcard {
            self.races.note(Written::Part(name), ByteMasks::ALL);
            match is_short {
                true => self.races.note_lines(|line| Written::Line(name, line), start, length, kind),
                false => self.races.note(Written::Whole(name), ByteMasks::ALL),
            }
        }
        match address {
            _ if !is_aliased => {}
            Some(address) => {
                self.races.note(Written::SomeAddress, ByteMasks::ALL);
                self.races.note_lines(Written::Address, address, length, kind);
            }
            None => self.races.note(if is_wildcard { Written::Anywhere } else { Written::Unlocated }, ByteMasks::ALL),
        }
        let conflicts = |(at, count): (u64, u64)| {
            let mut others = self.written_beside(id, at);
            others.0[kind] &= if kind == 0 { u64::MAX } else { 0 };
            others.any() & low_bits(count) != 0
        };
        if self.races.is_contended
            && (is_short && chunks(start, length).any(conflicts) || !is_short && self.is_touched(id))
        {
            self.races.conflicts.insert((id, name, start, length));
            if store == StoreKind::Plain
                && !is_wildcard
                && self.races.is_beside(Written::Part(name), self.races.segment)
            {
                self.loss = Some(Loss::Race);
            }
        }
    }
}
