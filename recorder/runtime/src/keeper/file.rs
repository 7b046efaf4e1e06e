//! The file of a log, which only grows, and which gets its bytes back if someone copies an older version over it.

use super::store::{Folders, Name, cause_of};
use crate::format::log::{self, FIRST_RECORD};
use crate::format::missing::Cause;
use crate::format::{LOG_EXTENSION, OPEN_LOG_EXTENSION, PART_EXTENSION};
use crate::system::checksum::checksum;
use crate::system::clock::MILLISECOND;
use crate::system::file::File;
use crate::system::{Errno, bytes_of};

/// A log gets its mirror at this age. Nobody copies a younger file away and back again.
const MIRROR_AGE: u64 = 20 * MILLISECOND;
/// A mirror doubles what its log takes on disk until that is closed.
const MAX_MIRROR_BYTES: u64 = 64 << 20;

pub struct LogFile {
    id: [u64; 2],
    file: File,
    inode: u64,
    size: u64,
    created: u64,
    /// Whether it has the name of a log with an end.
    is_ended: bool,
    mirror: Mirror,
}

/// A second copy, with no name that anything could be copied over.
enum Mirror {
    NotYet,
    Kept(File),
    GivenUp,
}

/// Gives a new file its lock and its header, with `records` after that, and tells its inode.
fn begin(file: &File, records: &[u8]) -> Result<u64, Errno> {
    // The lock tells readers that the log has a keeper. It comes first, since they leave an empty file alone.
    file.lock();
    let inode = file.status(c"")?.inode;
    let header = log::header(log::file_identity(inode, file.birth().unwrap_or(0)), checksum);
    file.write(&[bytes_of(&header), records].concat()).map(|()| inode)
}

impl LogFile {
    pub fn create(folders: &Folders, id: [u64; 2], records: &[u8], now: u64) -> Result<Self, Cause> {
        let name = Name::of(id, OPEN_LOG_EXTENSION);
        let file = folders.create(&folders.runs, &name).map_err(cause_of)?;
        let inode = begin(&file, records).inspect_err(|_| folders.runs.remove(name.as_c_str())).map_err(cause_of)?;
        file.set_appending(true);
        let size = FIRST_RECORD + records.len() as u64;
        Ok(Self { id, file, inode, size, created: now, is_ended: false, mirror: Mirror::NotYet })
    }

    pub fn size(&self) -> u64 {
        self.size
    }

    pub fn awaits_mirror(&self) -> bool {
        matches!(self.mirror, Mirror::NotYet) && !self.is_ended
    }

    fn name(&self) -> Name {
        Name::of(self.id, if self.is_ended { LOG_EXTENSION } else { OPEN_LOG_EXTENSION })
    }

    /// After a failure, the file has none of them.
    pub fn append(&mut self, folders: &Folders, records: &[u8]) -> Result<(), Cause> {
        let end = self.size + records.len() as u64;
        let written = self.file.write(records).and_then(|()| self.file.position());
        if written != Ok(end) {
            // What lies past the end of an older version is out of place.
            let before = written.map_or(self.size, |position| position.saturating_sub(records.len() as u64));
            _ = self.file.set_size(before.min(self.size));
            written.map_err(cause_of)?;
            self.restore(folders, records)?;
        }
        if matches!(&self.mirror, Mirror::Kept(mirror) if end > MAX_MIRROR_BYTES || mirror.write(records).is_err()) {
            self.mirror = Mirror::GivenUp;
        }
        self.size = end;
        Ok(())
    }

    /// Makes its mirror once it is old enough, and mends it if it was overwritten or replaced.
    pub fn guard(&mut self, folders: &Folders, now: u64) -> Result<(), Cause> {
        if now - self.created < MIRROR_AGE {
            return Ok(());
        }
        // One that was moved or removed by itself stays so.
        let status = folders.runs.status(self.name().as_c_str());
        if status.is_ok_and(|status| (status.inode, status.size) != (self.inode, self.size)) {
            return self.restore(folders, &[]);
        }
        if self.awaits_mirror() {
            let mirror = folders
                .runs
                .create_unnamed()
                .ok()
                .and_then(File::unless_scarce)
                .filter(|_| self.size <= MAX_MIRROR_BYTES);
            let mirror = mirror.filter(|mirror| mirror.copy_from(&self.file, 0..self.size).is_ok());
            self.mirror = mirror.map_or(Mirror::GivenUp, Mirror::Kept);
        }
        Ok(())
    }

    /// Puts a new file in its place, since the old one may still be being written to.
    fn restore(&mut self, folders: &Folders, more: &[u8]) -> Result<(), Cause> {
        let Mirror::Kept(mirror) = &self.mirror else { return Err(Cause::Overwritten) };
        (self.file, self.inode) = self.copy_into(folders, mirror, more)?;
        Ok(())
    }

    /// Goes on in a store that has taken the place of its own.
    pub fn move_to(&mut self, folders: &Folders) -> Result<(), Cause> {
        let source = if let Mirror::Kept(mirror) = &self.mirror { mirror } else { &self.file };
        let copy = self.copy_into(folders, source, &[])?;
        self.abandon();
        (self.file, self.inode) = copy;
        Ok(())
    }

    /// Gives a new file under its name, with the records of `source` and then `more`, and that file's inode.
    fn copy_into(&self, folders: &Folders, source: &File, more: &[u8]) -> Result<(File, u64), Cause> {
        let name = Name::new(".").and(Name::of(self.id, PART_EXTENSION).as_c_str().to_bytes());
        folders.runs.remove(name.as_c_str());
        let file = folders.create(&folders.runs, &name).map_err(cause_of)?;
        let restored = begin(&file, &[]).and_then(|inode| {
            file.copy_from(source, FIRST_RECORD..self.size)?;
            file.write(more)?;
            folders.runs.rename(name.as_c_str(), self.name().as_c_str()).map(|()| inode)
        });
        let inode = restored.inspect_err(|_| folders.runs.remove(name.as_c_str())).map_err(cause_of)?;
        file.set_appending(true);
        Ok((file, inode))
    }

    /// Renames the log for whether it has an end. A failure is harmless, since it reads the same under either name.
    pub fn set_ended(&mut self, folders: &Folders, is_ended: bool) {
        let old_name = self.name();
        if core::mem::replace(&mut self.is_ended, is_ended) != is_ended
            && folders.runs.rename(old_name.as_c_str(), self.name().as_c_str()).is_err()
        {
            self.is_ended = !is_ended;
        }
    }

    /// Leaves the log without an end. Its identity is cleared, so that readers do not take that for the death of its
    /// keeper.
    pub fn abandon(&self) {
        self.file.set_appending(false);
        self.file.overwrite_start(bytes_of(&log::header(0, checksum)));
    }

    pub fn remove(self, folders: &Folders) {
        folders.runs.remove(self.name().as_c_str());
    }
}
