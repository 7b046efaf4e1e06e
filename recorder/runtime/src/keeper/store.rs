//! The store's folders, and the names of its files.

use alloc::ffi::CString;
use core::ffi::CStr;

use super::losses::Count;
use crate::format::missing::Cause;
use crate::format::{self, Modes, locks};
use crate::system::Errno;
use crate::system::file::{self, File};
use crate::system::task::Resource;

const PATH_MAX: usize = 4096;
/// Nearly every store's path fits, so that the launcher touches little of its stack.
const SHORT_PATH: usize = 256;

/// A C string that needs no allocator.
pub struct Text<const N: usize> {
    bytes: [u8; N],
    length: usize,
}

/// Of a file in one of the store's folders.
pub type Name = Text<112>;

impl<const N: usize> Text<N> {
    pub fn new(text: impl AsRef<[u8]>) -> Self {
        Self { bytes: [0; N], length: 0 }.and(text)
    }

    /// What does not fit is left out.
    pub fn and(mut self, text: impl AsRef<[u8]>) -> Self {
        let length = text.as_ref().len().min(N - 1 - self.length);
        self.bytes[self.length..][..length].copy_from_slice(&text.as_ref()[..length]);
        self.length += length;
        self
    }

    pub fn and_number(self, number: u64) -> Self {
        let before = if number >= 10 { self.and_number(number / 10) } else { self };
        before.and([b'0' + (number % 10) as u8])
    }

    pub fn as_c_str(&self) -> &CStr {
        CStr::from_bytes_until_nul(&self.bytes).unwrap_or_default()
    }
}

impl Name {
    pub fn of(id: [u64; 2], extension: &str) -> Self {
        let digit = |index: usize| b"0123456789abcdef"[(id[index / 16] >> (60 - index % 16 * 4) & 15) as usize];
        Self::new(core::array::from_fn::<u8, 32, _>(digit)).and(".").and(extension)
    }

    pub fn missing(family: [u64; 2], cause: Cause, Count { since, runs }: Count) -> Self {
        let name = Self::of(family, "").and_number(since).and(".").and(cause.name());
        name.and(".").and_number(runs).and(".").and(format::MISSING_EXTENSION)
    }
}

pub fn cause_of(errno: Errno) -> Cause {
    match errno {
        Errno::NO_SPACE | Errno::QUOTA => Cause::DiskFull,
        Errno::TOO_LARGE => Cause::SizeLimit,
        _ => Cause::Unwritable,
    }
}

pub struct Folders {
    pub root: File,
    pub runs: File,
    pub modes: Modes,
    /// The keeper's bytes of `runs`, as `format::locks` describes them.
    lock: core::ops::Range<u64>,
}

impl Folders {
    /// Makes what is not there, and takes the keeper's lock.
    pub fn open(path: &[u8], family: [u64; 2]) -> Result<Self, Errno> {
        let root = match path.len() {
            ..SHORT_PATH => open_root::<SHORT_PATH>(path),
            SHORT_PATH..PATH_MAX => open_root::<PATH_MAX>(path),
            _ => Err(Errno::NAME_TOO_LONG),
        }?;
        let modes = Modes::within(root.status(c"")?.mode);
        let runs = open_folder(&root, format::RUNS_FOLDER, modes)?;
        let start = (family[0] % locks::END).max(locks::SPACING) & !(locks::SPACING - 1);
        runs.lock_bytes(start..start + 1);
        Ok(Self { root, runs, modes, lock: start..start + 1 })
    }

    pub fn modules(&self) -> Result<File, Errno> {
        open_folder(&self.root, format::MODULES_FOLDER, self.modes)
    }

    /// Whether a reader is waiting for that one of `format::locks`, or for one after it.
    pub fn is_asked(&self, request: u64) -> bool {
        self.runs.are_bytes_locked(request..locks::ROTATE + 1)
    }

    /// Tells the readers that their requests are met.
    pub fn answer(&mut self) {
        self.lock.end = (self.lock.end + 1).min(self.lock.start + locks::SPACING - 1);
        self.runs.lock_bytes(self.lock.clone());
    }

    /// In `folder`, which is one of the store's.
    pub fn create(&self, folder: &File, name: &Name) -> Result<File, Errno> {
        folder.create(name.as_c_str(), self.modes.file).or_else(|errno| {
            (errno == Errno::TOO_MANY_FILES).then(|| Resource::Descriptors.raise_limit()).ok_or(errno)?;
            folder.create(name.as_c_str(), self.modes.file)
        })
    }
}

#[inline(never)]
fn open_root<const N: usize>(path: &[u8]) -> Result<File, Errno> {
    let open = || File::HERE.open_folder(Text::<N>::new(path).as_c_str());
    open().or_else(|_| {
        for end in (1..=path.len()).filter(|&end| path.get(end).is_none_or(|&byte| byte == b'/')) {
            _ = File::HERE.make_folder(Text::<N>::new(&path[..end]).as_c_str(), Modes::PRIVATE.folder);
        }
        open()
    })
}

fn open_folder(root: &File, name: &str, modes: Modes) -> Result<File, Errno> {
    let name = Name::new(name);
    root.open_folder(name.as_c_str()).or_else(|_| {
        root.make_folder(name.as_c_str(), modes.folder)?;
        root.open_folder(name.as_c_str())
    })
}

/// Where the store is, in case that folder is moved or removed while the family lives.
pub struct Address(Option<CString>);

impl Address {
    pub fn new(path: &[u8]) -> Self {
        Self(CString::new(path).ok())
    }

    /// So that its file system can be unmounted. The path no longer depends on it.
    pub fn leave_working_folder(&mut self) {
        if let Some(path) = self.0.take_if(|path| !path.to_bytes().starts_with(b"/")) {
            let mut folder = alloc::vec![0; PATH_MAX];
            let length = file::working_folder(&mut folder);
            self.0 = length.and_then(|length| CString::new([&folder[..length], b"/", path.to_bytes()].concat()).ok());
        }
        file::change_working_folder(c"/");
    }

    /// The folders that are there now, if they are not `current`.
    pub fn reopen(&self, current: &Folders, family: [u64; 2]) -> Option<Folders> {
        let path = self.0.as_deref()?;
        let inode = |folder: &File, name: &CStr| folder.status(name).map(|status| status.inode);
        let there =
            File::HERE.open_folder(path).and_then(|root| inode(&root, Name::new(format::RUNS_FOLDER).as_c_str()));
        let has_moved = there.map_or_else(|errno| errno == Errno::NOT_FOUND, |it| Ok(it) != inode(&current.runs, c""));
        has_moved.then(|| Folders::open(path.to_bytes(), family).ok())?
    }
}
