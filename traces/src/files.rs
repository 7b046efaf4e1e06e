//! Opening, listing, writing and removing a store's files.

use std::ffi::OsString;
use std::fs::{self, DirBuilder, File, Metadata, OpenOptions, Permissions};
use std::io::{self, BufWriter, ErrorKind};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};

use nix::fcntl::OFlag;

use crate::StoreError;
use crate::format::{self, Modes};

/// A plain file. Anything else under such a name, like a pipe that would block, is damage.
pub fn open(path: &Path) -> Result<(File, Metadata), StoreError> {
    let unreadable = StoreError::unreadable(path);
    let file = OpenOptions::new().read(true).custom_flags(OFlag::O_NONBLOCK.bits()).open(path).map_err(&unreadable)?;
    let metadata = file.metadata().map_err(&unreadable)?;
    if metadata.is_file() { Ok((file, metadata)) } else { Err(StoreError::damaged(path, "it is not a file")) }
}

/// A log changes its name when it gets an end or goes on after one, but none of the bytes that it had.
pub fn open_log(path: &Path) -> Result<File, StoreError> {
    let names = [format::OPEN_LOG_EXTENSION, format::LOG_EXTENSION];
    let opened =
        open(path).or_else(|error| match names.iter().position(|&name| path.extension() == Some(name.as_ref())) {
            Some(name) if error.is_absence() => open(&path.with_extension(names[1 - name])).map_err(|_| error),
            _ => Err(error),
        });
    opened.map(|(file, _)| file)
}

/// Leaves out hidden files, such as those of an rsync under way. A folder that is not there has none.
pub fn for_each_name(folder: &Path, mut take: impl FnMut(OsString)) -> Result<(), StoreError> {
    let entries = match fs::read_dir(folder) {
        Err(cause) if cause.kind() == ErrorKind::NotFound => return Ok(()),
        entries => entries.map_err(StoreError::unreadable(folder))?,
    };
    for entry in entries {
        let name = entry.map_err(StoreError::unreadable(folder))?.file_name();
        if !name.as_encoded_bytes().starts_with(b".") {
            take(name);
        }
    }
    Ok(())
}

pub fn remove(path: &Path) -> Result<(), StoreError> {
    unless_absent(fs::remove_file(path)).map_err(StoreError::unwritable(path))
}

pub fn remove_folder(path: &Path) -> Result<(), StoreError> {
    unless_absent(fs::remove_dir_all(path)).map_err(StoreError::unwritable(path))
}

fn unless_absent(outcome: io::Result<()>) -> io::Result<()> {
    outcome.or_else(|cause| if cause.kind() == ErrorKind::NotFound { Ok(()) } else { Err(cause) })
}

pub fn random_id() -> io::Result<[u64; 2]> {
    let word = || getrandom::u64().map_err(io::Error::other);
    Ok([word()?, word()?])
}

/// A file that readers see whole or not at all. Dropping it unpublished removes it.
pub struct NewFile {
    pub out: BufWriter<File>,
    pub path: PathBuf,
}

impl NewFile {
    /// In that folder of the store, which is made if need be.
    pub fn create(store: &Path, folder: &str) -> Result<Self, StoreError> {
        let folder = store.join(folder);
        let create = || {
            let modes = Modes::within(fs::metadata(store)?.permissions().mode());
            match DirBuilder::new().mode(modes.folder).create(&folder) {
                Ok(()) => fs::set_permissions(&folder, Permissions::from_mode(modes.folder))?,
                Err(cause) if cause.kind() == ErrorKind::AlreadyExists => {}
                Err(cause) => return Err(cause),
            }
            let [high, low] = random_id()?;
            let path = folder.join(format!("{high:016x}{low:016x}.{}", format::PART_EXTENSION));
            let file = OpenOptions::new().write(true).create_new(true).mode(modes.file).open(&path)?;
            file.set_permissions(Permissions::from_mode(modes.file))?;
            Ok(Self { out: BufWriter::with_capacity(1 << 16, file), path })
        };
        create().map_err(StoreError::unwritable(&folder))
    }

    /// Once this returns, the file survives a power cut, so what it replaces may go.
    pub fn publish(mut self, path: &Path) -> Result<(), StoreError> {
        let mut publish = || {
            io::Write::flush(&mut self.out)?;
            self.out.get_ref().sync_all()?;
            fs::rename(&self.path, path)?;
            // The folder may be new too.
            let folders = path.ancestors().skip(1).take(2).filter(|folder| !folder.as_os_str().is_empty());
            folders.into_iter().try_for_each(|folder| File::open(folder)?.sync_all())
        };
        publish().map_err(StoreError::unwritable(path))
    }
}

impl Drop for NewFile {
    fn drop(&mut self) {
        // If it stays, it is only ignored.
        let _ = fs::remove_file(&self.path);
    }
}
