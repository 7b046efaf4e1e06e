//! Mappings, by address.

use core::ops::Range;

use super::file::File;
use super::task::SYS_RT_SIGPROCMASK;
use super::{Errno, syscall};

pub const PAGE: usize = 4096;
/// The end of what a process maps unless it asks for more.
pub const ADDRESS_SPACE: usize = (1 << 47) - PAGE;

const SYS_MMAP: usize = 9;
const SYS_MUNMAP: usize = 11;
const SYS_MREMAP: usize = 25;
const SYS_MADVISE: usize = 28;

const PROT_NONE: usize = 0;
const PROT_WRITE: usize = 2;
const PROT_READ_WRITE: usize = 3;
const MAP_SHARED: usize = 0x1;
const MAP_PRIVATE: usize = 0x2;
const MAP_FIXED: usize = 0x10;
const MAP_ANONYMOUS: usize = 0x20;
const MAP_NORESERVE: usize = 0x4000;
/// Keeps huge pages away, which would cost more to clear than a short process runs for.
const MAP_STACK: usize = 0x20000;
const PRIVATE_ZEROS: usize = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK;
const MREMAP_MAYMOVE_FIXED: usize = 3;
const MADV_DONTFORK: usize = 10;
const MADV_DOFORK: usize = 11;
const MADV_DONTDUMP: usize = 16;
const MADV_WIPEONFORK: usize = 18;
const NO_FILE: usize = usize::MAX;

/// Whether the page that holds `address` can be read. The kernel copies a signal mask before it looks at what to do with
/// it, so an order that means nothing fails with `EFAULT` or `EINVAL`. Every program needs this call, so few filters forbid it.
pub fn is_readable(address: usize) -> bool {
    const NO_ORDER: usize = usize::MAX;
    // SAFETY: the call always fails, and changes nothing.
    unsafe { syscall(SYS_RT_SIGPROCMASK, [NO_ORDER, address & !7, 0, 8]) == Err(Errno::INVALID) }
}

pub fn allocate(length: usize) -> Result<usize, Errno> {
    // SAFETY: a new mapping replaces nothing.
    unsafe { syscall(SYS_MMAP, [0, length, PROT_READ_WRITE, PRIVATE_ZEROS, NO_FILE]) }
}

/// Memory that counts as write-only, though x86 reads it all the same. A program that searches or tests all that it can
/// read and write passes it by.
pub fn allocate_apart(length: usize) -> Result<usize, Errno> {
    // SAFETY: a new mapping replaces nothing.
    unsafe { syscall(SYS_MMAP, [0, length, PROT_WRITE, PRIVATE_ZEROS, NO_FILE]) }
}

pub fn map_private(file: &File, length: usize) -> Result<usize, Errno> {
    // SAFETY: a new mapping replaces nothing.
    unsafe { syscall(SYS_MMAP, [0, length, PROT_READ_WRITE, MAP_PRIVATE, file.descriptor()]) }
}

/// Maps the start of `file`, or else new zeros, to be shared with forked children and left out of core dumps.
///
/// # Safety
/// The range must be ours. After a failure it may not be mapped at all.
pub unsafe fn share(address: usize, length: usize, file: Option<&File>) -> Result<(), Errno> {
    let (flags, descriptor) = file.map_or((MAP_ANONYMOUS, NO_FILE), |file| (0, file.descriptor()));
    // SAFETY: the caller owns the range.
    unsafe {
        syscall(SYS_MMAP, [address, length, PROT_WRITE, MAP_SHARED | MAP_FIXED | flags, descriptor])?;
        _ = syscall(SYS_MADVISE, [address, length, MADV_DONTDUMP]);
    }
    Ok(())
}

/// Maps a page of `file` that cannot be touched, but keeps the file from being sealed while it lasts.
pub fn hold(file: &File) -> Result<usize, Errno> {
    // SAFETY: a new mapping replaces nothing.
    unsafe { syscall(SYS_MMAP, [0, PAGE, PROT_NONE, MAP_SHARED, file.descriptor()]) }
}

/// Maps at `to` what the shared mapping at `from` has from there on, even past that mapping's end.
///
/// # Safety
/// The range at `to` must be ours.
pub unsafe fn share_again(from: usize, length: usize, to: usize) -> Result<(), Errno> {
    // SAFETY: with an old length of 0, the mapping at `from` stays.
    unsafe { syscall(SYS_MREMAP, [from, 0, length, MREMAP_MAYMOVE_FIXED, to]) }.map(drop)
}

/// # Safety
/// The range at `from` must be ours, and fit to stand in for that at `to`.
pub unsafe fn relocate(from: usize, length: usize, to: usize) {
    // SAFETY: the caller vouches for both.
    _ = unsafe { syscall(SYS_MREMAP, [from, length, length, MREMAP_MAYMOVE_FIXED, to]) };
}

/// Whether a forked child gets the pages that those addresses lie in.
///
/// # Safety
/// No child that needs them may be forked while it does not.
pub unsafe fn set_inherited(addresses: Range<usize>, is_inherited: bool) {
    let (start, advice) = (addresses.start & !(PAGE - 1), if is_inherited { MADV_DOFORK } else { MADV_DONTFORK });
    // SAFETY: it changes nothing in this process.
    _ = unsafe { syscall(SYS_MADVISE, [start, addresses.end - start, advice]) };
}

/// Has the range be all zeros in a forked child, if the kernel can do that.
///
/// # Safety
/// The range must be ours.
pub unsafe fn wipe_on_fork(address: usize, length: usize) {
    // SAFETY: the caller owns the range.
    _ = unsafe { syscall(SYS_MADVISE, [address, length, MADV_WIPEONFORK]) };
}

/// # Safety
/// The range must be ours.
pub unsafe fn replace_with_zeros(address: usize, length: usize) {
    // SAFETY: the caller owns the range.
    _ = unsafe { syscall(SYS_MMAP, [address, length, PROT_WRITE, PRIVATE_ZEROS | MAP_FIXED, NO_FILE]) };
}

/// # Safety
/// The range must be ours, and no longer in use.
pub unsafe fn release(address: usize, length: usize) {
    // SAFETY: the caller owns the range.
    _ = unsafe { syscall(SYS_MUNMAP, [address, length]) };
}
