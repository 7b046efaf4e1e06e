//! What an earlier replay of the same run has shown of the writes that threads made side by side.

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

pub const LINE_BYTES: u64 = 64;

/// The part of a thread between two of its tickets. Of two that do not overlap, one was over before the other began.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Segment {
    /// Counted from 0, which is the main thread.
    pub thread: usize,
    pub start: u64,
    pub end: u64,
}

/// Names an object in the same way in each replay: by the start of the segment that made it, and its turn there.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Name {
    pub segment: u64,
    /// Counted from 1. It is 0 for an object that is no part of the run.
    pub turn: u32,
}

/// What a segment may have written.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Written {
    /// Some bytes of an object's line with that number.
    Line(Name, u64),
    /// Any bytes of the object.
    Whole(Name),
    /// It goes with either of those.
    Part(Name),
    /// The object's life has ended.
    End(Name),
    /// Some bytes of the line of memory with that number, which an address may lead to in absolute memory.
    Address(u64),
    /// It goes with that.
    SomeAddress,
    /// A life has begun or ended in some of 64 adjacent granules, each of `1 << shift` bytes.
    Turnover { shift: u8, line: u64 },
    /// Storage that libc keeps for a family of functions, such as the `struct tm` of `gmtime`.
    Pool(&'static str),
    /// An escaped object at an unknown address.
    Unlocated,
    /// Any escaped object.
    Anywhere,
    /// Anything at all, in a part of the thread that replay could not follow.
    LostTail,
    /// It goes with all those above.
    Something,
    /// Whatever code without a row can reach. Only a volatile load heeds it, since many threads wait in such code.
    Unseen,
}

/// The bytes of a line: first those that were stored to, then those that atomic operations changed, for each of the
/// sizes 1, 2, 4 and 8. Such changes of one size give the same sum in any order.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct ByteMasks(pub [u64; 5]);

impl ByteMasks {
    pub const ALL: Self = Self([u64::MAX, 0, 0, 0, 0]);

    pub fn with(self, other: Self) -> Self {
        Self(std::array::from_fn(|kind| self.0[kind] | other.0[kind]))
    }

    pub fn any(self) -> u64 {
        self.0.iter().fold(0, |all, mask| all | mask)
    }
}

#[derive(Clone)]
struct Write {
    start: u64,
    end: u64,
    bytes: ByteMasks,
}

/// For each thread that wrote something, the segments that did, in order. Those that overlap no other are left out.
type Writers = SmallVec<[(usize, Vec<Write>); 1]>;

#[derive(Clone, Default)]
pub struct Foresight {
    writes: FxHashMap<Written, Writers>,
    /// By the start of each segment: its end, and whether it overlaps another.
    pub(super) segments: FxHashMap<u64, (u64, bool)>,
    /// The objects from which a thread may have read a pointer while another changed it, and those that were first exposed
    /// to unseen code beside another thread.
    pub(super) racy_objects: FxHashSet<Name>,
}

impl Foresight {
    pub(super) fn add(&mut self, written: Written, Segment { thread, start, end }: Segment, bytes: ByteMasks) {
        let writers = self.writes.entry(written).or_default();
        let position = writers.iter().position(|&(writer, _)| writer == thread).unwrap_or_else(|| {
            writers.push((thread, Vec::new()));
            writers.len() - 1
        });
        let writes = &mut writers[position].1;
        match writes.binary_search_by_key(&(start, end), |write| (write.start, write.end)) {
            Ok(index) => writes[index].bytes = writes[index].bytes.with(bytes),
            Err(index) => writes.insert(index, Write { start, end, bytes }),
        }
    }

    /// What other threads wrote of it in segments that overlap this one.
    pub(super) fn beside(&self, written: Written, segment: Segment) -> ByteMasks {
        let others = self.writes.get(&written).into_iter().flatten().filter(|(thread, _)| *thread != segment.thread);
        let mut all = ByteMasks::default();
        for (_, writes) in others {
            let begun = &writes[..writes.partition_point(|write| write.start < segment.end)];
            for write in begun.iter().rev().take_while(|write| write.end > segment.start) {
                all = all.with(write.bytes);
                if all.0[0] == u64::MAX {
                    return all;
                }
            }
        }
        all
    }

    fn entries(&self) -> impl Iterator<Item = (Written, Segment, ByteMasks)> {
        self.writes.iter().flat_map(|(&written, writers)| {
            writers.iter().flat_map(move |&(thread, ref writes)| {
                writes.iter().map(move |&Write { start, end, bytes }| (written, Segment { thread, start, end }, bytes))
            })
        })
    }

    /// Whether a replay that went by this, and found `found`, took no value that a race may have changed.
    pub fn covers(&self, found: &Self) -> bool {
        let has = |(written, segment, bytes): (Written, Segment, ByteMasks)| {
            let writer = self.writes.get(&written).into_iter().flatten().find(|it| it.0 == segment.thread);
            writer.is_some_and(|(_, writes)| {
                let index = writes.binary_search_by_key(&(segment.start, segment.end), |it| (it.start, it.end));
                index.is_ok_and(|index| writes[index].bytes.with(bytes) == writes[index].bytes)
            })
        };
        found.segments.iter().all(|(start, extent)| self.segments.get(start) == Some(extent))
            && found.racy_objects.is_subset(&self.racy_objects)
            && found.entries().all(has)
    }

    pub fn has_writes(&self) -> bool {
        !self.writes.is_empty()
    }

    /// Keeps the writes that an older replay found, so that repeated replays come to rest.
    pub fn absorb(&mut self, older: &Self) {
        for (written, segment, bytes) in older.entries() {
            // A thread's segments must not overlap each other, as they might if it stopped elsewhere then.
            if self.segments.get(&segment.start).is_some_and(|&(end, _)| end == segment.end) {
                self.add(written, segment, bytes);
            }
        }
        self.racy_objects.extend(&older.racy_objects);
    }
}
