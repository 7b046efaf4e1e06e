//! A buffer holds a stream's next bytes, or a notice for the keeper, or both.

use alloc::vec::Vec;
use core::cell::UnsafeCell;
use core::mem::offset_of;
use core::ops::Range;
use core::sync::atomic::{AtomicU32, AtomicU64, Ordering};

use super::STRIDE;
use crate::protocol::{ADDRESS_SLOTS, BUFFER_OFFSET};
use crate::word::Word;

const OFFSET: usize = BUFFER_OFFSET as usize;
const NOTICE_WORDS: usize = 8;

/// In a commit: recorded code went on from there. Without it, the thread had just left for other code, and is still
/// there unless the next byte is set.
pub const RUNNING: usize = 1 << 63;

/// In [`Buffer::next`]: what came after this buffer's commit is lost.
pub const AFTER_GAP: u32 = 1 << 31;

#[repr(C)]
pub struct Buffer {
    /// The cursor up to which bytes count. Instrumented code stores it itself.
    pub commit: Word,
    /// The buffer that the stream goes on in, or 0. Once this or the ending is set, the buffer is the keeper's.
    pub next: AtomicU32,
    /// One more than the stream's ending, or 0.
    pub ending: AtomicU32,
    /// The notice that was posted before this one, or 0.
    pub earlier: AtomicU32,
    pub lifeline: AtomicU32,
    pub process: AtomicU64,
    notice: [AtomicU64; NOTICE_WORDS],
    /// The slots through which addresses are logged, where this buffer belongs to a stream of handlers or is scratch.
    pub addresses: [Word; ADDRESS_SLOTS],
    bytes: UnsafeCell<[u8; Self::CAPACITY]>,
}

const _: () = assert!(size_of::<Buffer>() == STRIDE);

/// Where a forked child takes up its parent's stream or call.
#[derive(Clone, Copy)]
pub struct Inheritance {
    pub process: u64,
    pub stream: u32,
    pub seq: u64,
    pub length: u64,
}

/// What a process tells the keeper, in the order that it happened.
#[derive(Clone, Copy)]
pub enum Notice {
    /// A new run, with the label that the buffer holds. It has the family's first modules unless it began anew.
    Process { started: u64, ancestry: u64, began_anew: bool },
    /// The buffer holds the process's new label.
    Label,
    /// A module has joined. If the keeper lacks its archive, it can ask for that many bytes.
    Module { id: [u64; 2], archive_size: u64 },
    /// The buffer holds the next bytes of that archive.
    Archive,
    /// The buffer is the first of a stream.
    Stream { kind: u64, number: u32, inheritance: Option<Inheritance> },
}

impl Notice {
    /// As [`Self::Module::archive_size`]: the archive was stripped, and the store is to get it from elsewhere.
    pub const STRIPPED: u64 = 0;
    /// As [`Self::Module::archive_size`]: a parent has offered the archive.
    pub const INHERITED: u64 = u64::MAX;

    fn to_words(self) -> [u64; NOTICE_WORDS] {
        match self {
            Self::Process { started, ancestry, began_anew } => [1, started, ancestry, began_anew.into(), 0, 0, 0, 0],
            Self::Label => [2, 0, 0, 0, 0, 0, 0, 0],
            Self::Module { id, archive_size } => [3, id[0], id[1], archive_size, 0, 0, 0, 0],
            Self::Archive => [4, 0, 0, 0, 0, 0, 0, 0],
            Self::Stream { kind, number, inheritance: None } => [5, kind, number.into(), 0, 0, 0, 0, 0],
            Self::Stream { kind, number, inheritance: Some(from) } => {
                [5, kind, number.into(), 1, from.process, from.stream.into(), from.seq, from.length]
            }
        }
    }

    fn from_words(words: [u64; NOTICE_WORDS]) -> Option<Self> {
        Some(match words {
            [1, started, ancestry, anew, ..] => {
                Self::Process { started, ancestry: ancestry & crate::format::log::ANCESTRY, began_anew: anew != 0 }
            }
            [2, ..] => Self::Label,
            [3, high, low, archive_size, ..] => Self::Module { id: [high, low], archive_size },
            [4, ..] => Self::Archive,
            [5, kind @ ..=crate::format::STREAM_CALLS, number, inherits, process, stream, seq, length] => {
                let inheritance =
                    (inherits != 0).then_some(Inheritance { process, stream: stream as u32, seq, length });
                Self::Stream { kind, number: number as u32, inheritance }
            }
            _ => return None,
        })
    }
}

impl Buffer {
    pub const CAPACITY: usize = STRIDE - 32 - 8 * (NOTICE_WORDS + ADDRESS_SLOTS);
    /// It is full once it holds this much.
    pub const ROOM: usize = Self::CAPACITY - OFFSET;
    /// What can be written at a cursor that has room, with a word to spare for the keeper to look at.
    pub const MAX_WRITE_BYTES: usize = OFFSET - 8;

    /// # Safety
    /// A buffer must be mapped there for ever.
    pub unsafe fn at(address: usize) -> &'static Self {
        // SAFETY: the caller vouches for it, and any bytes are a valid buffer.
        unsafe { &*(address as *const Self) }
    }

    /// The buffer that a cursor points into.
    pub fn of(cursor: usize) -> &'static Self {
        // SAFETY: cursors come from `start`, and no buffer is unmapped.
        unsafe { Self::at(((cursor - OFFSET) & !(STRIDE - 1)) + OFFSET) }
    }

    /// The cursor of its first byte.
    pub fn start(&self) -> usize {
        self.bytes.get() as usize
    }

    /// How many bytes a commit counts. Only its low bits are used, since each process has its own addresses.
    pub fn length_at(commit: usize) -> usize {
        (commit.wrapping_sub(OFFSET) % STRIDE).saturating_sub(offset_of!(Self, bytes))
    }

    pub fn set_notice(&self, notice: Notice) {
        self.notice.iter().zip(notice.to_words()).for_each(|(slot, word)| slot.store(word, Ordering::Relaxed));
    }

    pub fn notice(&self) -> Option<Notice> {
        Notice::from_words(self.notice.each_ref().map(|slot| slot.load(Ordering::Relaxed)))
    }

    /// Commits as much of `bytes` as fits, as all that it holds.
    pub fn fill(&self, bytes: &[u8]) {
        let length = bytes.len().min(Self::ROOM);
        // SAFETY: that much fits, and the buffer is still ours.
        unsafe { core::ptr::copy_nonoverlapping(bytes.as_ptr(), self.start() as *mut u8, length) };
        self.commit.set(self.start() + length);
    }

    /// The keeper works on copies, since the program could change the bytes meanwhile.
    pub fn copy_to(&self, range: Range<usize>, copy: &mut Vec<u8>) {
        let length = range.end.min(Self::CAPACITY).saturating_sub(range.start);
        copy.reserve(length);
        // SAFETY: the range lies in the buffer, and the copy has room for it.
        unsafe {
            let from = (self.start() + range.start) as *const u8;
            core::ptr::copy_nonoverlapping(from, copy.as_mut_ptr().add(copy.len()), length);
            copy.set_len(copy.len() + length);
        }
    }

    /// Whether the thread has been outside recorded code since that commit, so that it counts all there is.
    pub fn is_outside_at(&self, commit: usize) -> bool {
        let next = Self::length_at(commit);
        // SAFETY: the byte lies in the buffer.
        let is_clear = || unsafe { ((self.start() + next) as *const u8).read_volatile() } == 0;
        commit & RUNNING == 0 && next < Self::CAPACITY && is_clear() && self.commit.get() == commit
    }

    pub(super) fn clear(&self, used: usize) {
        let length = offset_of!(Self, bytes) + used.min(Self::CAPACITY);
        // SAFETY: that much is the buffer's, all of it may change behind a reference, and nobody else uses it now.
        unsafe { core::ptr::from_ref(self).cast_mut().cast::<u8>().write_bytes(0, length) };
    }
}
