//! What readers need of the keepers that write a store: whether one is alive, and that it has stored what it holds.

use std::fs::{File, Metadata, TryLockError};
use std::io::ErrorKind;
use std::ops::Range;
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::Path;
use std::time::{Duration, Instant, UNIX_EPOCH};

use nix::fcntl::{FcntlArg, fcntl};
use nix::libc;
use xxhash_rust::xxh64::xxh64;

use crate::StoreError;
use crate::format::{self, locks, log};

/// How long a reader waits for a keeper. One that takes longer has been stopped, or hangs on its disk.
const PATIENCE: Duration = Duration::from_secs(10);
const POLL_PERIOD: Duration = Duration::from_micros(500);
/// A keeper must answer twice, since its first answer may be for a pass that began before the request.
const ANSWERS_NEEDED: u64 = 2;

/// Waits until this machine's keepers have met `request`, one of `format::locks`. Tells whether all did.
pub fn ask(store: &Path, request: u64) -> bool {
    let Ok(runs) = File::open(store.join(format::RUNS_FOLDER)) else { return true };
    // Where the file system has no such locks, no keeper shows either.
    let _ = fcntl(&runs, FcntlArg::F_OFD_SETLK(&byte_lock(libc::F_RDLCK, request..request + 1)));
    let (mut awaited, mut unsearched) = (Vec::new(), Vec::from_iter(std::iter::once(locks::SPACING..locks::END)));
    while let Some(range) = unsearched.pop() {
        if let Some(lock) = lock_within(&runs, range.clone()) {
            unsearched.extend([range.start..lock.start, lock.end..range.end]);
            awaited.push(lock);
        }
    }
    // A keeper that answered meanwhile was found twice.
    awaited.retain(|lock| lock.start.is_multiple_of(locks::SPACING));
    let deadline = Instant::now() + PATIENCE;
    loop {
        awaited.retain(|old| lock_within(&runs, old.clone()).is_some_and(|now| now.end < old.end + ANSWERS_NEEDED));
        if awaited.is_empty() || Instant::now() > deadline {
            return awaited.is_empty();
        }
        std::thread::sleep(POLL_PERIOD);
    }
}

/// The range of one lock that another process holds on any of those bytes.
fn lock_within(folder: &File, bytes: Range<u64>) -> Option<Range<u64>> {
    let mut lock = byte_lock(libc::F_WRLCK, Some(bytes).filter(|bytes| !bytes.is_empty())?);
    fcntl(folder, FcntlArg::F_OFD_GETLK(&mut lock)).ok()?;
    // A length of 0 is to the end of the file, which no keeper locks.
    let is_found = i32::from(lock.l_type) != libc::F_UNLCK && lock.l_len > 0;
    is_found.then(|| lock.l_start as u64..lock.l_start as u64 + lock.l_len as u64)
}

fn byte_lock(kind: i32, bytes: Range<u64>) -> libc::flock {
    let (l_start, l_len) = (bytes.start as i64, (bytes.end - bytes.start) as i64);
    libc::flock { l_type: kind as i16, l_whence: libc::SEEK_SET as i16, l_start, l_len, l_pid: 0 }
}

/// Whether a keeper has this log open. `None` if the file system cannot say.
pub fn is_writing(log: &File, metadata: &Metadata) -> Option<bool> {
    // A keeper is about to lock an empty one, and must not find us in its way.
    (metadata.len() > 0).then_some(())?;
    match log.try_lock_shared() {
        Ok(()) => log.unlock().ok().map(|()| false),
        Err(TryLockError::WouldBlock) => Some(true),
        Err(TryLockError::Error(_)) => None,
    }
}

/// Whether this is the very file that had that identity, and no copy of it.
pub fn is_original(log: &Metadata, identity: u64) -> bool {
    let born = log.created().ok().and_then(|time| time.duration_since(UNIX_EPOCH).ok()).unwrap_or_default();
    identity != 0 && [born.as_nanos() as u64, 0].iter().any(|&born| log::file_identity(log.ino(), born) == identity)
}

/// Clears the identity in a killed keeper's log, so that it reads like a copy and no longer counts as a loss.
pub fn disown(log: &Path) -> Result<(), StoreError> {
    let header = log::header(0, xxh64).map(u64::to_le_bytes);
    match File::options().write(true).open(log).and_then(|file| file.write_all_at(header.as_flattened(), 0)) {
        Err(cause) if cause.kind() != ErrorKind::NotFound => Err(StoreError::unwritable(log)(cause)),
        _ => Ok(()),
    }
}
