//! Data races among threads that replay together.
//!
//! Replay runs whole segments, in the order of their starts. That gives each read its real value unless an overlapping
//! segment of another thread wrote the same byte. Such a byte is *contended*: each read of it is a new unknown, and if
//! both segments wrote it, it is forgotten afterwards. Which bytes those are shows only later, so replay goes by a
//! [`Foresight`] from an earlier pass, and notes its own writes for the next.

use std::cell::RefCell;
use std::rc::Rc;

use retrocheck_program::ir::Variable;
use rustc_hash::{FxHashMap, FxHashSet};

use super::foresight::{ByteMasks, Foresight, LINE_BYTES, Name, Segment, Written};
use super::{Kind, Memory};
use crate::stop::Loss;
use crate::value::ObjectId;

/// A longer write counts as one of its whole object.
const MAX_NOTED_BYTES: u64 = 1 << 16;

/// The granules in which lives are noted: what `malloc` aligns to, and a page for a long block.
const GRANULE_SHIFTS: [u8; 2] = [4, 12];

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
    foresight: Option<Rc<Foresight>>,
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
    /// The segment in which the last shared object with that id died.
    deaths: FxHashMap<ObjectId, (Name, Segment)>,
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
}

impl Races {
    fn beside(&self, written: Written, segment: Segment) -> ByteMasks {
        let look_up = || self.foresight.as_ref().map(|it| it.beside(written, segment)).unwrap_or_default();
        if segment == self.segment {
            *self.beside.borrow_mut().entry(written).or_insert_with(look_up)
        } else {
            look_up()
        }
    }

    fn is_beside(&self, written: Written, segment: Segment) -> bool {
        self.beside(written, segment).any() != 0
    }

    /// The same for up to a line's length of bytes, which may lie in two lines. Bit 0 stands for the one at `start`.
    fn bytes_beside(&self, line: impl Fn(u64) -> Written, start: u64, segment: Segment) -> ByteMasks {
        let [low, high] = [0, 1].map(|next| self.beside(line(start / LINE_BYTES + next), segment));
        let shifted = |kind: usize| (u128::from(high.0[kind]) << 64 | u128::from(low.0[kind])) >> (start % LINE_BYTES);
        ByteMasks(std::array::from_fn(|kind| shifted(kind) as u64))
    }

    pub(super) fn has_writers_beside(&self, segment: Segment) -> bool {
        self.foresight.is_some() && self.is_beside(Written::Something, segment)
    }

    fn note(&mut self, written: Written, bytes: ByteMasks) {
        let noted = self.writes.entry(written).or_default();
        *noted = noted.with(bytes);
    }

    fn note_lines(&mut self, line: impl Fn(u64) -> Written, start: u64, length: u64, kind: usize) {
        for (at, count) in chunks(start, length) {
            let mut bytes = ByteMasks::default();
            bytes.0[kind] = low_bits(count) << (at % LINE_BYTES);
            self.note(line(at / LINE_BYTES), bytes);
        }
    }
}

fn low_bits(count: u64) -> u64 {
    u64::MAX >> (64 - count)
}

/// Splits a run of bytes by line. Each item is a start and a length.
fn chunks(start: u64, length: u64) -> impl Iterator<Item = (u64, u64)> {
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
    fn may_be_shared(&self, id: ObjectId) -> bool {
        let object = self.object(id);
        object.escaped || object.name.turn > 0 && object.name.segment != self.races.segment.start
    }

    #[inline]
    pub(super) fn note_racing_release(&mut self, id: ObjectId) {
        let name = self.object(id).name;
        if name.turn > 0 && self.may_be_shared(id) {
            self.races.deaths.insert(id, (name, self.races.segment));
            if self.races.notes_writes {
                self.races.note(Written::End(name), ByteMasks::ALL);
            }
        }
        if self.races.notes_writes && self.kind(id) == Kind::Heap {
            self.note_turnover(id);
        }
    }

    /// The life of an object has begun or ended, so an overlapping segment may find something else at its addresses.
    pub(super) fn note_turnover(&mut self, id: ObjectId) {
        let object = self.object(id);
        let is_noted =
            self.races.notes_writes && object.name.turn > 0 && matches!(object.kind, Kind::Heap | Kind::Stack);
        let Some((start, size @ 1..)) = object.known_address.zip(object.size).filter(|_| is_noted) else { return };
        let shift = GRANULE_SHIFTS[usize::from(size > MAX_NOTED_BYTES)];
        let (first, last) = (start >> shift, start.saturating_add(size - 1) >> shift);
        self.races.note_lines(|line| Written::Turnover { shift, line }, first, last - first + 1, 0);
    }

    /// Whether replay cannot tell which object lies at an address, since another thread makes or frees one there.
    #[inline]
    pub(super) fn is_turned_over(&self, address: u64) -> bool {
        self.races.is_contended
            && GRANULE_SHIFTS.into_iter().any(|shift| {
                let (line, granule) = ((address >> shift) / LINE_BYTES, (address >> shift) % LINE_BYTES);
                self.races.beside(Written::Turnover { shift, line }, self.races.segment).any() >> granule & 1 == 1
            })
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

    /// Whether an access to absolute memory may have been one of this object. Blocks and locals are indexed from birth.
    fn may_be_absolute(&self, id: ObjectId) -> bool {
        let object = self.object(id);
        object.may_be_aliased() && !(object.is_indexed && matches!(object.kind, Kind::Heap | Kind::Stack))
    }

    /// The object and segment by which the reads of an object, or of a version that it holds, are judged.
    fn judged_as(&self, holder: ObjectId) -> (ObjectId, Segment) {
        self.races.holders.get(&holder).copied().unwrap_or((holder, self.races.segment))
    }

    /// Whether another thread may write any of the object beside the segment.
    pub(crate) fn is_touched(&self, holder: ObjectId) -> bool {
        if !self.races.is_contended && self.races.holders.is_empty() {
            return false;
        }
        let (id, segment) = self.judged_as(holder);
        let object = self.object(id);
        let is_beside = |written| self.races.is_beside(written, segment);
        !object.read_only
            && (is_beside(Written::Part(object.name))
                || is_beside(Written::LostTail)
                || object.may_be_aliased() && is_beside(Written::Anywhere)
                || self.may_be_absolute(id) && is_beside(Written::Something))
    }

    /// What other threads write, beside the segment, of the line's length of bytes from `offset` on.
    pub(crate) fn written_beside(&self, holder: ObjectId, offset: u64) -> ByteMasks {
        if !self.is_touched(holder) {
            return ByteMasks::default();
        }
        let (id, segment) = self.judged_as(holder);
        let (object, races) = (self.object(id), &self.races);
        let is_beside = |written| races.is_beside(written, segment);
        let is_constant = || self.variable(id).is_some_and(Variable::is_never_written);
        let is_in_reach = || object.name.turn > 0 && !is_constant();
        let is_all = match object.kind {
            Kind::Wildcard if id != self.absolute_memory() => true,
            Kind::Wildcard => is_beside(Written::Unlocated),
            _ => is_beside(Written::Whole(object.name)) || is_beside(Written::LostTail) && is_in_reach(),
        };
        if is_all || object.may_be_aliased() && is_beside(Written::Anywhere) {
            return ByteMasks::ALL;
        }
        let by_name = races.bytes_beside(|line| Written::Line(object.name, line), offset, segment);
        by_name.with(match object.known_address {
            _ if !self.may_be_absolute(id) => ByteMasks::default(),
            Some(address) => races.bytes_beside(Written::Address, address.wrapping_add(offset), segment),
            None => races.beside(Written::SomeAddress, segment),
        })
    }

    /// Whether another thread may write any of up to a line's length of bytes. It is quick where none runs beside.
    #[inline(always)]
    pub(crate) fn is_contended(&self, id: ObjectId, offset: u64, length: u64) -> bool {
        (self.races.is_contended || !self.races.holders.is_empty()) && self.has_contended_byte(id, offset, length)
    }

    #[inline(never)]
    fn has_contended_byte(&self, id: ObjectId, offset: u64, length: u64) -> bool {
        length > 0 && self.written_beside(id, offset).any() & low_bits(length.min(LINE_BYTES)) != 0
    }

    /// For each line's part of a run of bytes that is about to be read: its start, its length and its contended bytes.
    pub(super) fn contended_parts(&mut self, id: ObjectId, offset: u64, length: u64) -> Vec<(u64, u64, u64)> {
        let part = |(at, count)| (at, count, self.written_beside(id, at).any() & low_bits(count));
        let parts: Vec<_> = chunks(offset, length).map(part).collect();
        if !self.races.is_observer_running && parts.iter().any(|&(.., contended)| contended != 0) {
            let name = self.object(id).name;
            if self.races.is_beside(Written::Part(name), self.races.segment) || id == self.absolute_memory() {
                self.loss = Some(Loss::Race);
            }
            // The unknown may be any pointer that was ever there.
            if length >= 8 || self.object(id).holds_pointers {
                self.note_racy_object(id);
            }
        }
        parts
    }

    /// Whether another thread may end the object's life beside the segment.
    pub(crate) fn may_end_beside(&self, holder: ObjectId) -> bool {
        (self.races.is_contended || !self.races.holders.is_empty()) && {
            let (id, segment) = self.judged_as(holder);
            let object = self.object(id);
            self.races.is_beside(Written::End(object.name), segment)
                || object.kind == Kind::Heap && self.races.is_beside(Written::LostTail, segment)
        }
    }

    /// Whether the life of a dead object lasted into the segment, since another thread ended it.
    pub(crate) fn has_died_beside(&self, id: ObjectId) -> bool {
        self.races.deaths.get(&id).is_some_and(|&(name, death)| {
            name == self.object(id).name
                && death.thread != self.races.segment.thread
                && death.end > self.races.segment.start
        })
    }

    /// A temporary has been made to hold a copy of `source`: as it is, or as it was in that segment.
    pub(super) fn note_holder(&mut self, holder: ObjectId, source: ObjectId, past: Option<Segment>) {
        if self.races.foresight.is_some() {
            let (id, segment) = self.judged_as(source);
            self.races.holders.insert(holder, (id, past.unwrap_or(segment)));
        }
    }
}
