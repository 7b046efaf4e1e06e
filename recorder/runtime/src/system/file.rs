//! Files and folders.

use core::ffi::CStr;

use super::syscall;
use crate::format::Modes;

pub(super) const SYS_CLOSE: usize = 3;
const SYS_FLOCK: usize = 73;
const SYS_FTRUNCATE: usize = 77;
const SYS_GETCWD: usize = 79;
const SYS_RENAME: usize = 82;
const SYS_MKDIR: usize = 83;
const SYS_UNLINK: usize = 87;
const SYS_CHMOD: usize = 90;
const SYS_FCHMOD: usize = 91;
const SYS_OPENAT: usize = 257;
const SYS_NEWFSTATAT: usize = 262;
const SYS_PWRITEV: usize = 296;
const SYS_PRLIMIT64: usize = 302;

const AT_FDCWD: usize = -100_isize as usize;
const O_RDWR: usize = 0o2;
const O_CREAT: usize = 0o100;
const O_EXCL: usize = 0o200;
const O_NOFOLLOW: usize = 0o400_000;
const O_CLOEXEC: usize = 0o2_000_000;
const LOCK_SH: usize = 1;
const LOCK_NB: usize = 4;
const RLIMIT_FSIZE: usize = 1;

pub struct File {
    pub(super) descriptor: usize,
    /// Writing past it would raise SIGXFSZ.
    size_limit: u64,
}

impl File {
    /// The program's umask has no say in `mode`.
    pub fn create(path: &CStr, mode: u32) -> Option<Self> {
        let file = Self::open_with(path, O_CREAT | O_EXCL)?;
        if mode != Modes::PRIVATE.file {
            // SAFETY: it takes no pointers.
            unsafe { syscall(SYS_FCHMOD, [file.descriptor, mode as usize]) };
        }
        Some(file)
    }

    pub fn lock_shared(&self) {
        // SAFETY: it takes no pointers.
        unsafe { syscall(SYS_FLOCK, [self.descriptor, LOCK_SH | LOCK_NB]) };
    }

    pub fn open(path: &CStr) -> Option<Self> {
        Self::open_with(path, 0)
    }

    fn open_with(path: &CStr, flags: usize) -> Option<Self> {
        let mut limits = [0_u64; 2];
        // SAFETY: `limits` is a `struct rlimit`, and `path` is a C string.
        let descriptor = unsafe {
            syscall(SYS_PRLIMIT64, [0, RLIMIT_FSIZE, 0, limits.as_mut_ptr() as usize])?;
            syscall(SYS_OPENAT, [AT_FDCWD, path.as_ptr() as usize, flags | O_RDWR | O_NOFOLLOW | O_CLOEXEC, 0o600])?
        };
        Some(Self { descriptor, size_limit: limits[0] })
    }

    /// Writes all of `parts` in one call, and gives the offset after them. A short write means that the disk is full.
    pub fn write_at<const N: usize>(&self, offset: u64, parts: [&[u8]; N]) -> Option<u64> {
        let length: usize = parts.iter().map(|part| part.len()).sum();
        let end = Some(offset + length as u64).filter(|&end| end <= self.size_limit)?;
        let vectors = parts.map(|part| [part.as_ptr() as usize, part.len()]);
        // SAFETY: each pair is a `struct iovec` for a slice.
        let written = unsafe { syscall(SYS_PWRITEV, [self.descriptor, vectors.as_ptr() as usize, N, offset as usize]) };
        (written == Some(length)).then_some(end)
    }

    pub fn shorten_to(&self, size: u64) -> Option<()> {
        // SAFETY: it takes no pointers.
        unsafe { syscall(SYS_FTRUNCATE, [self.descriptor, size as usize]) }.map(drop)
    }
}

impl Drop for File {
    fn drop(&mut self) {
        // SAFETY: the descriptor is ours.
        unsafe { syscall(SYS_CLOSE, [self.descriptor]) };
    }
}

pub struct Status {
    pub mode: u32,
    pub size: u64,
}

pub fn status(path: &CStr) -> Option<Status> {
    const ST_MODE: usize = 3;
    const ST_SIZE: usize = 6;
    let mut status = [0_u64; 18];
    // SAFETY: `status` is as large as `struct stat`.
    unsafe { syscall(SYS_NEWFSTATAT, [AT_FDCWD, path.as_ptr() as usize, status.as_mut_ptr() as usize, 0]) }?;
    Some(Status { mode: status[ST_MODE] as u32, size: status[ST_SIZE] })
}

pub fn remove(path: &CStr) {
    // SAFETY: `path` is a C string.
    unsafe { syscall(SYS_UNLINK, [path.as_ptr() as usize]) };
}

pub fn rename(from: &CStr, to: &CStr) -> Option<()> {
    // SAFETY: both are C strings.
    unsafe { syscall(SYS_RENAME, [from.as_ptr() as usize, to.as_ptr() as usize]) }.map(drop)
}

/// One that is there already stays as it is.
pub fn make_folder(path: &CStr, mode: u32) {
    let arguments = [path.as_ptr() as usize, mode as usize];
    // SAFETY: `path` is a C string.
    unsafe {
        if syscall(SYS_MKDIR, arguments).is_some() && mode != Modes::PRIVATE.folder {
            syscall(SYS_CHMOD, arguments);
        }
    }
}

/// Writes the working folder's absolute path, and gives its length.
pub fn working_folder(path: &mut [u8]) -> Option<usize> {
    // SAFETY: it writes no more than it is told that `path` holds.
    let with_terminator = unsafe { syscall(SYS_GETCWD, [path.as_mut_ptr() as usize, path.len()]) }?;
    // Outside the process's root, the kernel's answer starts with "(unreachable)".
    path.starts_with(b"/").then_some(with_terminator - 1)
}
