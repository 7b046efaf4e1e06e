//! Mappings, by address.

use super::file::File;
use super::syscall;

const SYS_MMAP: usize = 9;
const SYS_MUNMAP: usize = 11;
const SYS_MADVISE: usize = 28;

const PROT_READ_WRITE: usize = 3;
const MAP_SHARED: usize = 0x1;
const MAP_PRIVATE: usize = 0x2;
const MAP_FIXED: usize = 0x10;
const MAP_ANONYMOUS: usize = 0x20;
const MAP_NORESERVE: usize = 0x4000;
/// Keeps huge pages away, which would cost more to clear than a short process runs for.
const MAP_STACK: usize = 0x20000;
const PRIVATE_ZEROS: usize = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK;
const MADV_RANDOM: usize = 1;
const MADV_WIPEONFORK: usize = 18;

pub fn allocate(length: usize) -> Option<usize> {
    // SAFETY: a new mapping replaces nothing.
    unsafe { syscall(SYS_MMAP, [0, length, PROT_READ_WRITE, PRIVATE_ZEROS, usize::MAX]) }
}

/// Memory that is all zeros again in a forked child, if the kernel can do that.
pub fn allocate_wiped_on_fork(length: usize) -> Option<usize> {
    let address = allocate(length)?;
    // SAFETY: the mapping is new.
    unsafe { syscall(SYS_MADVISE, [address, length, MADV_WIPEONFORK]) };
    Some(address)
}

pub fn share(file: &File, length: usize) -> Option<usize> {
    // SAFETY: a new mapping replaces nothing.
    unsafe { syscall(SYS_MMAP, [0, length, PROT_READ_WRITE, MAP_SHARED, file.descriptor]) }
}

/// # Safety
/// The range must be ours. After a failure it may not be mapped at all.
pub unsafe fn replace_with_file(address: usize, length: usize, file: &File) -> Option<usize> {
    // SAFETY: the caller owns the range.
    unsafe {
        syscall(SYS_MMAP, [address, length, PROT_READ_WRITE, MAP_SHARED | MAP_FIXED, file.descriptor])?;
        // Otherwise the first fault reads ahead, and fills the page cache with the file's hole.
        syscall(SYS_MADVISE, [address, length, MADV_RANDOM]);
    }
    Some(address)
}

/// # Safety
/// The range must be ours.
pub unsafe fn replace_with_zeros(address: usize, length: usize) {
    // SAFETY: the caller owns the range.
    unsafe { syscall(SYS_MMAP, [address, length, PROT_READ_WRITE, PRIVATE_ZEROS | MAP_FIXED, usize::MAX]) };
}

/// # Safety
/// The range must be ours, and no longer in use.
pub unsafe fn release(address: usize, length: usize) {
    // SAFETY: the caller owns the range.
    unsafe { syscall(SYS_MUNMAP, [address, length]) };
}
