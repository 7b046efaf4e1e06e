//! Waiting for a word that other processes change, and having the kernel mark one when a thread ends.

use core::sync::atomic::AtomicU32;

use super::clock::SECOND;
use super::syscall;
use crate::word::Word;

const SYS_FUTEX: usize = 202;
const SYS_SET_ROBUST_LIST: usize = 273;
const FUTEX_WAIT: usize = 0;
const FUTEX_WAKE: usize = 1;

/// In a robust word: the kernel is to wake a waiter when the owner ends.
pub const WAITERS: u32 = 1 << 31;
/// In a robust word: the owner has ended, or its process has gone on by `exec`.
pub const OWNER_DIED: u32 = 1 << 30;
/// The bits of a robust word that hold its owner's thread id.
pub const OWNER: u32 = OWNER_DIED - 1;

/// Returns early if the word is not `expected`, and may for no reason.
pub fn wait(word: &AtomicU32, expected: u32, nanoseconds: u64) {
    let timeout = [nanoseconds / SECOND, nanoseconds % SECOND];
    let arguments = [word.as_ptr() as usize, FUTEX_WAIT, expected as usize, timeout.as_ptr() as usize];
    // SAFETY: the kernel only reads the word and the `struct timespec`.
    _ = unsafe { syscall(SYS_FUTEX, arguments) };
}

pub fn wake_all(word: &AtomicU32) {
    // SAFETY: the kernel only uses the word's address.
    _ = unsafe { syscall(SYS_FUTEX, [word.as_ptr() as usize, FUTEX_WAKE, i32::MAX as usize]) };
}

/// `struct robust_list_head`. When its thread ends, the kernel sets [`OWNER_DIED`] in each listed word that holds the
/// thread's id, and in the pending one. We use only that one, so we never touch the program's own robust mutexes.
#[repr(C)]
pub struct RobustList {
    first: Word,
    /// From an entry to its word.
    pub word_offset: Word,
    pending: Word,
}

impl RobustList {
    pub const fn new() -> Self {
        Self { first: Word::new(0), word_offset: Word::new(0), pending: Word::new(0) }
    }

    /// Makes it the calling thread's list, with nothing in it.
    pub fn register(&'static self) {
        let address = core::ptr::from_ref(self) as usize;
        self.first.set(address);
        // SAFETY: the list lives for ever.
        _ = unsafe { syscall(SYS_SET_ROBUST_LIST, [address, size_of::<Self>()]) };
    }

    pub fn watch(&self, word: Option<&'static AtomicU32>) {
        self.pending.set(word.map_or(0, |word| self.entry(word)));
    }

    pub fn watches(&self, word: &AtomicU32) -> bool {
        self.pending.get() == self.entry(word)
    }

    /// glibc leaves it so after each use of a robust mutex.
    pub fn watches_nothing(&self) -> bool {
        self.pending.get() == 0
    }

    fn entry(&self, word: &AtomicU32) -> usize {
        (word.as_ptr() as usize).wrapping_sub(self.word_offset.get())
    }
}
