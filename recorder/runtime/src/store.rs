//! The names of the store's files, and copying a module's archive there.

use core::ffi::CStr;

use crate::format::{self, Modes};
use crate::module::Module;
use crate::system::file::{self, File};
use crate::system::unique_id;

const PATH_MAX: usize = 4096;
/// Room for the longest name below the store.
const LONGEST_NAME: usize = 64;

#[derive(Clone, Copy)]
pub enum Name {
    Log([u64; 2]),
    WholeLog([u64; 2]),
    Buffer([u64; 2], u32),
    Module([u64; 2]),
    /// A module that is being written.
    Temporary([u64; 2]),
}

/// The store's absolute path, after which a name is written for each use.
struct Path {
    bytes: [u8; PATH_MAX],
    root_length: usize,
    length: usize,
}

impl Path {
    const EMPTY: Self = Self { bytes: [0; PATH_MAX], root_length: 0, length: 0 };

    fn push(&mut self, text: impl AsRef<[u8]>) -> &mut Self {
        for (slot, byte) in self.bytes.iter_mut().skip(self.length).zip(text.as_ref()) {
            *slot = *byte;
        }
        self.length += text.as_ref().len();
        self
    }

    fn push_hex(&mut self, number: u64, digits: u32) -> &mut Self {
        for digit in (0..digits).rev() {
            self.push([b"0123456789abcdef"[(number >> (digit * 4) & 15) as usize]]);
        }
        self
    }

    fn finish(&mut self) -> &CStr {
        CStr::from_bytes_until_nul(&self.push("\0").bytes).unwrap_or_default()
    }

    fn of(&mut self, name: Name) -> &CStr {
        let (folder, id, extension) = match name {
            Name::Log(id) => (format::RUNS_FOLDER, id, format::OPEN_LOG_EXTENSION),
            Name::WholeLog(id) => (format::RUNS_FOLDER, id, format::LOG_EXTENSION),
            Name::Buffer(id, _) => (format::RUNS_FOLDER, id, format::BUFFER_EXTENSION),
            Name::Module(id) => (format::MODULES_FOLDER, id, format::MODULE_EXTENSION),
            Name::Temporary(id) => (format::MODULES_FOLDER, id, format::PART_EXTENSION),
        };
        self.length = self.root_length;
        self.push(folder).push("/").push_hex(id[0], 16).push_hex(id[1], 16).push(".");
        if let Name::Buffer(_, stream) = name {
            self.push_hex(stream.into(), 8).push(".");
        }
        self.push(extension).finish()
    }

    /// Makes each folder on the way to the latest name.
    fn make_folders(&mut self, mode: u32) {
        for index in 1..self.length.min(PATH_MAX) {
            if self.bytes[index] == b'/' {
                self.bytes[index] = 0;
                file::make_folder(CStr::from_bytes_until_nul(&self.bytes).unwrap_or_default(), mode);
                self.bytes[index] = b'/';
            }
        }
    }
}

pub struct Store {
    path: Path,
    /// Renaming needs two names at once.
    other_path: Path,
    modes: Modes,
}

impl Store {
    pub const NOWHERE: Self = Self { path: Path::EMPTY, other_path: Path::EMPTY, modes: Modes { folder: 0, file: 0 } };

    /// Fixes where the store is, whichever folder the program changes to later.
    pub fn locate(&mut self, root: &[u8]) -> Option<()> {
        let path = &mut self.path;
        if !root.starts_with(b"/") {
            path.length = file::working_folder(&mut path.bytes)?;
            path.push("/");
        }
        path.root_length = path.push(root).push("/").length;
        (path.root_length + LONGEST_NAME <= PATH_MAX).then_some(())?;
        self.other_path.root_length = self.other_path.push(path.bytes.get(..path.root_length)?).length;
        self.modes = file::status(path.finish()).map_or(Modes::PRIVATE, |status| Modes::within(status.mode));
        Some(())
    }

    pub fn create(&mut self, name: Name) -> Option<File> {
        File::create(self.path.of(name), self.modes.file).or_else(|| {
            self.path.make_folders(self.modes.folder);
            File::create(self.path.of(name), self.modes.file)
        })
    }

    pub fn rename(&mut self, from: Name, to: Name) -> Option<()> {
        file::rename(self.path.of(from), self.other_path.of(to))
    }

    pub fn open(&mut self, name: Name) -> Option<File> {
        File::open(self.path.of(name))
    }

    pub fn remove(&mut self, name: Name) {
        file::remove(self.path.of(name));
    }

    /// Makes sure that the module's archive is in the store. Others see all of the file or none of it.
    pub fn keep_module(&mut self, module: &Module, id: [u64; 2]) -> Option<()> {
        let header = [format::MODULE_MAGIC, format::VERSION].map(u64::to_le_bytes);
        let size = size_of_val(&header) + module.parts().map(|part| 8 + part.bytes.len()).sum::<usize>();
        // A power cut can leave a renamed file without its contents.
        if file::status(self.path.of(Name::Module(id))).is_some_and(|status| status.size == size as u64) {
            return Some(());
        }

        let temporary = Name::Temporary(unique_id());
        let written = self.create(temporary).and_then(|file| {
            module.parts().try_fold(file.write_at(0, [header.as_flattened()])?, |offset, part| {
                file.write_at(offset, [&(part.bytes.len() as u64).to_le_bytes(), part.bytes])
            })
        });
        let kept = written.and_then(|_| self.rename(temporary, Name::Module(id)));
        if kept.is_none() {
            self.remove(temporary);
        }
        kept
    }
}
