//! Makes sure that the store has the archive of each module. Others see all of such a file or none of it.

use alloc::vec::Vec;

use super::store::{Folders, Name, cause_of};
use crate::archive::Archive;
use crate::format::missing::Cause;
use crate::format::{MODULE_EXTENSION, MODULES_FOLDER, PART_EXTENSION};
use crate::system::file::File;
use crate::system::{Errno, unique_id};

pub type ModuleId = [u64; 2];

/// The archives that the store is known to have.
#[derive(Default)]
pub struct Archives {
    all: Vec<Stored>,
    holds_files: bool,
}

struct Stored {
    id: ModuleId,
    size: u64,
    /// To fill a new store from, if this one is removed. `None` if it was stripped, or only its owner may read it.
    file: Option<File>,
}

/// An archive that is being written. Dropping it unfinished removes it.
pub struct PartialArchive {
    pub id: ModuleId,
    size: u64,
    written: u64,
    folder: File,
    name: Name,
    file: Option<File>,
}

impl PartialArchive {
    pub fn create(folders: &Folders, id: ModuleId, size: u64) -> Result<Self, Errno> {
        let (folder, name) = (folders.modules()?, Name::of(unique_id(), PART_EXTENSION));
        Ok(Self { id, size, written: 0, file: Some(folders.create(&folder, &name)?), folder, name })
    }

    pub fn write(&mut self, bytes: &[u8]) -> Result<(), Errno> {
        self.written += bytes.len() as u64;
        self.file.iter().try_for_each(|file| file.write(bytes))
    }

    pub fn is_whole(&self) -> bool {
        self.written >= self.size
    }

    fn publish(mut self) -> Result<Stored, Errno> {
        self.folder.rename(self.name.as_c_str(), Name::of(self.id, MODULE_EXTENSION).as_c_str())?;
        Ok(Stored { id: self.id, size: self.size, file: self.file.take() })
    }
}

impl Drop for PartialArchive {
    fn drop(&mut self) {
        if self.file.is_some() {
            self.folder.remove(self.name.as_c_str());
        }
    }
}

impl Archives {
    pub fn has(&self, id: ModuleId) -> bool {
        self.all.iter().any(|archive| archive.id == id)
    }

    /// Whether the store needs nothing more for a module whose file has that size, or 0 if it was stripped.
    pub fn find(&mut self, folders: &Folders, id: ModuleId, size: u64) -> bool {
        if !self.has(id) && (size == 0 || is_in_store(folders, id, size)) {
            self.all.push(Stored { id, size, file: None });
            if self.holds_files {
                self.hold_all(folders);
            }
        }
        self.has(id)
    }

    /// From now on, keeps each archive's file open.
    pub fn hold_all(&mut self, folders: &Folders) {
        self.holds_files = true;
        for archive in self.all.iter_mut().filter(|archive| archive.size > 0 && archive.file.is_none()) {
            archive.file = folders.root.open_in(path_of(archive.id).as_c_str()).ok();
        }
    }

    pub fn add(&mut self, draft: PartialArchive) -> Result<(), Errno> {
        draft.publish().map(|archive| self.all.push(archive))
    }

    /// Stores an archive that lies in the keeper's own memory, unless the store has it.
    pub fn keep(&mut self, folders: &Folders, archive: Archive, id: ModuleId) -> Result<(), Cause> {
        let size = archive.size().unwrap_or(0);
        if !self.find(folders, id, size) {
            let mut draft = PartialArchive::create(folders, id, size).map_err(cause_of)?;
            archive.write(|piece| draft.write(piece)).and_then(|()| self.add(draft)).map_err(cause_of)?;
        }
        Ok(())
    }

    /// Copies the archives to a new store. A failure is left for readers to report.
    pub fn copy_to(&self, folders: &Folders) {
        for &Stored { id, size, ref file } in &self.all {
            if let Some(source) = file.as_ref().filter(|_| !is_in_store(folders, id, size))
                && let Ok(draft) = PartialArchive::create(folders, id, size)
                && draft.file.iter().all(|file| file.copy_from(source, 0..size).is_ok())
            {
                _ = draft.publish();
            }
        }
    }
}

/// A power cut can leave a renamed file without its contents, so the size must be right.
fn is_in_store(folders: &Folders, id: ModuleId, size: u64) -> bool {
    folders.root.status(path_of(id).as_c_str()).is_ok_and(|status| status.size == size)
}

fn path_of(id: ModuleId) -> Name {
    Name::new(MODULES_FOLDER).and("/").and(Name::of(id, MODULE_EXTENSION).as_c_str().to_bytes())
}
