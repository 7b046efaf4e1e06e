//! Files and folders.

use core::ffi::CStr;
use core::ops::Range;

use super::clock::SECOND;
use super::task::Resource;
use super::{Errno, syscall};

const SYS_READ: usize = 0;
const SYS_WRITE: usize = 1;
const SYS_CLOSE: usize = 3;
const SYS_LSEEK: usize = 8;
const SYS_IOCTL: usize = 16;
const SYS_PWRITE: usize = 18;
const SYS_SENDFILE: usize = 40;
const SYS_FCNTL: usize = 72;
const SYS_FLOCK: usize = 73;
const SYS_FTRUNCATE: usize = 77;
const SYS_GETCWD: usize = 79;
const SYS_CHDIR: usize = 80;
const SYS_FCHMOD: usize = 91;
const SYS_OPENAT: usize = 257;
const SYS_MKDIRAT: usize = 258;
const SYS_NEWFSTATAT: usize = 262;
const SYS_UNLINKAT: usize = 263;
const SYS_RENAMEAT: usize = 264;
const SYS_FCHMODAT: usize = 268;
const SYS_MEMFD_CREATE: usize = 319;
const SYS_STATX: usize = 332;
const SYS_PIDFD_SEND_SIGNAL: usize = 424;
const SYS_PIDFD_OPEN: usize = 434;
const SYS_CLOSE_RANGE: usize = 436;

const AT_FDCWD: usize = -100_isize as usize;
const AT_EMPTY_PATH: usize = 0x1000;
const O_RDWR: usize = 0o2;
const O_CREAT: usize = 0o100;
const O_EXCL: usize = 0o200;
const O_APPEND: usize = 0o2000;
const O_NONBLOCK: usize = 0o4000;
const O_DIRECTORY: usize = 0o200_000;
const O_CLOEXEC: usize = 0o2_000_000;
const O_PATH: usize = 0o10_000_000;
const O_TMPFILE: usize = 0o20_000_000 | O_DIRECTORY;
const SEEK_CUR: usize = 1;
const LOCK_EX_NB: usize = 6;
const MFD_CLOEXEC_ALLOW_SEALING: usize = 3;
const O_DIRECT: usize = 0o40000;
const F_GETFL: usize = 3;
const F_SETFL: usize = 4;
const F_OFD_GETLK: usize = 36;
const F_OFD_SETLK: usize = 37;
const F_ADD_SEALS: usize = 1033;
const F_SEAL_WRITE: usize = 8;
const F_RDLCK: u64 = 0;
const F_WRLCK: u64 = 1;
const F_UNLCK: u64 = 2;
const STATX_BTIME: u64 = 0x800;
/// For the first 64 bytes of `struct pidfd_info`.
const PIDFD_GET_INFO: usize = 0xc040_ff0b;
const PIDFD_INFO_EXIT: u64 = 8;

const PRIVATE_FILE: u32 = 0o600;
const PRIVATE_FOLDER: u32 = 0o700;

/// A file, a folder or a process.
pub struct File(usize);

#[derive(Clone, Copy)]
pub struct Status {
    pub inode: u64,
    pub mode: u32,
    pub size: u64,
}

impl File {
    /// Stands for the working folder.
    pub const HERE: &Self = &Self(AT_FDCWD);

    pub fn descriptor(&self) -> usize {
        self.0
    }

    /// For a file that we can do without. Descriptors are given out from the lowest, so such files take at most a
    /// quarter.
    pub fn unless_scarce(self) -> Option<Self> {
        ((self.0 as u64) < Resource::Descriptors.limit() / 4).then_some(self)
    }

    /// For reading.
    pub fn open(path: &CStr) -> Result<Self, Errno> {
        Self::HERE.open_in(path)
    }

    pub fn open_in(&self, path: &CStr) -> Result<Self, Errno> {
        self.open_with(path, O_NONBLOCK)
    }

    /// One that may not be listed can still be written to, but not locked.
    pub fn open_folder(&self, path: &CStr) -> Result<Self, Errno> {
        self.open_with(path, O_DIRECTORY).or_else(|errno| match errno {
            Errno::NOT_FOUND => Err(errno),
            _ => self.open_with(path, O_DIRECTORY | O_PATH),
        })
    }

    /// The umask has no say in `mode`.
    pub fn create(&self, name: &CStr, mode: u32) -> Result<Self, Errno> {
        let file = self.open_with(name, O_RDWR | O_CREAT | O_EXCL)?;
        if mode != PRIVATE_FILE {
            _ = file.call(SYS_FCHMOD, [mode as usize]);
        }
        Ok(file)
    }

    pub fn create_unnamed(&self) -> Result<Self, Errno> {
        self.open_with(c".", O_RDWR | O_TMPFILE)
    }

    pub fn in_memory(name: &CStr) -> Result<Self, Errno> {
        // SAFETY: it reads a C string.
        unsafe { syscall(SYS_MEMFD_CREATE, [name.as_ptr() as usize, MFD_CLOEXEC_ALLOW_SEALING]) }.map(Self)
    }

    pub fn of_process(id: u32) -> Result<Self, Errno> {
        // SAFETY: it takes no pointers.
        unsafe { syscall(SYS_PIDFD_OPEN, [id as usize, 0]) }.map(Self)
    }

    /// What `wait` gave for a process that has been reaped. Linux keeps that from 6.15 on.
    pub fn final_status(&self) -> Option<u32> {
        let mut info = [PIDFD_INFO_EXIT, 0, 0, 0, 0, 0, 0, 0];
        // SAFETY: it writes no more than the request's size.
        unsafe { syscall(SYS_IOCTL, [self.0, PIDFD_GET_INFO, info.as_mut_ptr() as usize]) }.ok()?;
        (info[0] & PIDFD_INFO_EXIT != 0).then_some((info[7] >> 32) as u32)
    }

    /// Whether a process still has its id. Signal 0 sends nothing.
    pub fn is_unreaped(&self) -> bool {
        self.call(SYS_PIDFD_SEND_SIGNAL, []) != Err(Errno::NO_PROCESS)
    }

    fn open_with(&self, path: &CStr, flags: usize) -> Result<Self, Errno> {
        let arguments = [self.0, path.as_ptr() as usize, flags | O_CLOEXEC, PRIVATE_FILE as usize];
        // SAFETY: it reads a C string.
        unsafe { syscall(SYS_OPENAT, arguments) }.map(Self)
    }

    /// For calls that take the descriptor and then no pointers.
    fn call<const N: usize>(&self, number: usize, numbers: [usize; N]) -> Result<usize, Errno> {
        let argument = |index| numbers.get(index).copied().unwrap_or(0);
        // SAFETY: such a call touches none of our memory.
        unsafe { syscall(number, [self.0, argument(0), argument(1)]) }
    }

    /// As much as one call gives.
    pub fn read<'a>(&self, room: &'a mut [u8]) -> Result<&'a [u8], Errno> {
        // SAFETY: it writes no more than it is told that `room` holds.
        unsafe { syscall(SYS_READ, [self.0, room.as_mut_ptr() as usize, room.len()]) }.map(|length| &room[..length])
    }

    /// The caller must have `SIGXFSZ` blocked.
    pub fn write(&self, mut bytes: &[u8]) -> Result<(), Errno> {
        while !bytes.is_empty() {
            // SAFETY: it reads the slice.
            match unsafe { syscall(SYS_WRITE, [self.0, bytes.as_ptr() as usize, bytes.len()]) }? {
                0 => return Err(Errno::NO_SPACE),
                written => bytes = &bytes[written..],
            }
        }
        Ok(())
    }

    /// The file must not be appending.
    pub fn overwrite_start(&self, bytes: &[u8]) {
        // SAFETY: it reads the slice.
        _ = unsafe { syscall(SYS_PWRITE, [self.0, bytes.as_ptr() as usize, bytes.len(), 0]) };
    }

    /// Writes those bytes of `source`. This file must not be appending.
    pub fn copy_from(&self, source: &Self, Range { start: mut offset, end }: Range<u64>) -> Result<(), Errno> {
        while offset < end {
            let length = (end - offset) as usize;
            // SAFETY: it updates `offset`.
            if unsafe { syscall(SYS_SENDFILE, [self.0, source.0, &raw mut offset as usize, length]) }? == 0 {
                return Err(Errno::NOT_FOUND);
            }
        }
        Ok(())
    }

    /// Whether each write goes to the end, wherever others have left that.
    pub fn set_appending(&self, is_appending: bool) {
        _ = self.call(SYS_FCNTL, [F_SETFL, if is_appending { O_APPEND } else { 0 }]);
    }

    /// Where the last write ended.
    pub fn position(&self) -> Result<u64, Errno> {
        self.call(SYS_LSEEK, [0, SEEK_CUR]).map(|position| position as u64)
    }

    pub fn set_size(&self, size: u64) -> Result<(), Errno> {
        self.call(SYS_FTRUNCATE, [size as usize]).map(drop)
    }

    /// Locks the whole file until it is closed.
    pub fn lock(&self) {
        _ = self.call(SYS_FLOCK, [LOCK_EX_NB]);
    }

    /// Adds a shared lock on those bytes, until the file is closed.
    pub fn lock_bytes(&self, bytes: Range<u64>) {
        self.byte_lock(F_OFD_SETLK, F_RDLCK, bytes);
    }

    /// Whether another has locked any of them.
    pub fn are_bytes_locked(&self, bytes: Range<u64>) -> bool {
        self.byte_lock(F_OFD_GETLK, F_WRLCK, bytes).is_some_and(|kind| kind != F_UNLCK)
    }

    fn byte_lock(&self, command: usize, kind: u64, bytes: Range<u64>) -> Option<u64> {
        let mut lock = [kind, bytes.start, bytes.end - bytes.start, 0];
        // SAFETY: that is a `struct flock`, which counts from the start of the file.
        unsafe { syscall(SYS_FCNTL, [self.0, command, lock.as_mut_ptr() as usize]) }.ok().map(|_| lock[0] & 0xffff)
    }

    /// Forbids writing to a file in memory. That fails while any process has a shared mapping that could.
    pub fn seal(&self) -> bool {
        self.call(SYS_FCNTL, [F_ADD_SEALS, F_SEAL_WRITE]).is_ok()
    }

    /// Of a file in this folder, or for an empty name of this file itself.
    pub fn status(&self, name: &CStr) -> Result<Status, Errno> {
        let mut status = [0_u64; 18];
        let arguments = [self.0, name.as_ptr() as usize, status.as_mut_ptr() as usize, AT_EMPTY_PATH];
        // SAFETY: `status` is as large as `struct stat`.
        unsafe { syscall(SYS_NEWFSTATAT, arguments) }?;
        Ok(Status { inode: status[1], mode: status[3] as u32, size: status[6] })
    }

    /// When it was made, in nanoseconds since 1970, if that is known.
    pub fn birth(&self) -> Option<u64> {
        let mut status = [0_u64; 32];
        let arguments =
            [self.0, c"".as_ptr() as usize, AT_EMPTY_PATH, STATX_BTIME as usize, status.as_mut_ptr() as usize];
        // SAFETY: `status` is as large as `struct statx`.
        unsafe { syscall(SYS_STATX, arguments) }.ok().filter(|_| status[0] & STATX_BTIME != 0)?;
        Some(status[10].wrapping_mul(SECOND).wrapping_add(u64::from(status[11] as u32)))
    }

    pub fn remove(&self, name: &CStr) {
        // SAFETY: it reads a C string.
        _ = unsafe { syscall(SYS_UNLINKAT, [self.0, name.as_ptr() as usize, 0]) };
    }

    pub fn rename(&self, from: &CStr, to: &CStr) -> Result<(), Errno> {
        // SAFETY: it reads two C strings.
        unsafe { syscall(SYS_RENAMEAT, [self.0, from.as_ptr() as usize, self.0, to.as_ptr() as usize]) }.map(drop)
    }

    /// One that is there already stays as it is.
    pub fn make_folder(&self, path: &CStr, mode: u32) -> Result<(), Errno> {
        let arguments = [self.0, path.as_ptr() as usize, mode as usize];
        // SAFETY: both read a C string.
        unsafe {
            match syscall(SYS_MKDIRAT, arguments) {
                Ok(_) if mode != PRIVATE_FOLDER => syscall(SYS_FCHMODAT, arguments).map(drop),
                Ok(_) | Err(Errno::EXISTS) => Ok(()),
                Err(errno) => Err(errno),
            }
        }
    }
}

impl Drop for File {
    fn drop(&mut self) {
        _ = self.call(SYS_CLOSE, []);
    }
}

/// # Safety
/// Nothing in this process may use another descriptor again.
pub unsafe fn close_all_but(kept: Option<&File>) {
    let (kept, end) = (kept.map_or(u32::MAX as usize, File::descriptor), u32::MAX as usize);
    for range in [0..kept, kept + 1..end].into_iter().filter(|range| !range.is_empty()) {
        // SAFETY: the caller gives them up.
        if unsafe { syscall(SYS_CLOSE_RANGE, [range.start, range.end - 1, 0]) }.is_err() {
            // Linux has that call from 5.9 on.
            let limit = Resource::Descriptors.limit().min(1 << 20) as usize;
            (range.start..range.end.min(limit)).for_each(|descriptor| drop(File(descriptor)));
        }
    }
}

/// Writes the working folder's absolute path, and gives its length.
pub fn working_folder(path: &mut [u8]) -> Option<usize> {
    // SAFETY: it writes no more than it is told that `path` holds.
    let with_terminator = unsafe { syscall(SYS_GETCWD, [path.as_mut_ptr() as usize, path.len()]) }.ok()?;
    // Outside the process's root, the kernel's answer starts with "(unreachable)".
    path.starts_with(b"/").then_some(with_terminator - 1)
}

pub fn change_working_folder(path: &CStr) {
    // SAFETY: it reads a C string.
    _ = unsafe { syscall(SYS_CHDIR, [path.as_ptr() as usize]) };
}

/// Whether one of the program's descriptors is open, and has `O_DIRECT`.
pub fn is_direct(descriptor: usize) -> bool {
    // SAFETY: this command takes no pointer, and changes nothing.
    unsafe { syscall(SYS_FCNTL, [descriptor, F_GETFL]) }.is_ok_and(|flags| flags & O_DIRECT != 0)
}
