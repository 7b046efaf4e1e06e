//! glibc's thread control block, at `%fs`: `tcbhead_t` in `sysdeps/x86_64/nptl/tls.h`, and then the rest of
//! `struct pthread` in `nptl/descr.h`.

use core::arch::asm;
use core::sync::atomic::{AtomicU32, Ordering};

use super::file::File;
use super::futex::RobustList;
use super::memory::{self, PAGE};
use super::task;

/// `__glibc_unused2`, which glibc keeps only so that the block's size stays the same.
///
/// Thread-local variables of our own would need static TLS, of which `dlopen` has too little to give.
pub const UNUSED: usize = 0x80;
pub const UNUSED_SIZE: usize = 512;
const THREAD_ID: usize = 0x2d0;
const ROBUST_LIST: usize = 0x2e0;
/// From a robust mutex's place in its list to its lock.
const ROBUST_WORD_OFFSET: isize = -32;

pub fn address() -> usize {
    let address;
    // SAFETY: the block's first word points to the block.
    unsafe { asm!("mov {}, fs:0", out(reg) address, options(pure, nomem, nostack)) };
    address
}

/// Whether the block has the fields that we use where we expect them.
pub fn is_as_expected() -> bool {
    thread_id() == task::id() && robust_list().word_offset.get() == ROBUST_WORD_OFFSET as usize
}

/// In a child that was not made by glibc's `fork`, this is still the id of the thread that forked.
pub fn thread_id() -> u32 {
    // SAFETY: the block is larger than that, and lives as long as its thread.
    unsafe { &*((address() + THREAD_ID) as *const AtomicU32) }.load(Ordering::Relaxed)
}

pub fn robust_list() -> &'static RobustList {
    // SAFETY: as for the id.
    unsafe { &*((address() + ROBUST_LIST) as *const RobustList) }
}

/// Moves the block to a private mapping of `/dev/zero`, which is ordinary memory in all but its name.
///
/// Some programs overwrite all their anonymous mappings for a moment, to test the memory. Plain code survives that.
///
/// # Safety
/// No other thread or handler may run meanwhile.
pub unsafe fn move_out_of_anonymous_memory() {
    let start = address() & !(PAGE - 1);
    let length = (address() + ROBUST_LIST + size_of::<RobustList>()).next_multiple_of(PAGE) - start;
    if let Ok(copy) = File::open(c"/dev/zero").and_then(|zeros| memory::map_private(&zeros, length)) {
        // SAFETY: both ranges are mapped, and nothing writes to the first between the copy and the move.
        unsafe {
            core::ptr::copy_nonoverlapping(start as *const u8, copy as *mut u8, length);
            memory::relocate(copy, length, start);
        }
    }
}
