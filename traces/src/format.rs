//! The layout of a store's files, which the runtime writes and this crate reads. It is compiled into the runtime too,
//! so it uses nothing of `std`. A *word* is a little-endian `u64`, and a *checksum* is XXH64.

/// The word that follows each magic. Raise it with any change that an older reader would misread.
pub const VERSION: u64 = 2;

pub const LOG_MAGIC: u64 = u64::from_le_bytes(*b"RETROLOG");
pub const PACK_MAGIC: u64 = u64::from_le_bytes(*b"RETROPAK");
pub const MODULE_MAGIC: u64 = u64::from_le_bytes(*b"RETROMOD");
pub const UNIT_MAGIC: u64 = u64::from_le_bytes(*b"RETROUNI");
pub const SHARED_MAGIC: u64 = u64::from_le_bytes(*b"RETROSHA");

pub const DEFAULT_STORE: &str = ".retrocheck";
pub const RUNS_FOLDER: &str = "runs";
/// Holds nothing that cannot be worked out again. Any version may delete it.
pub const CACHE_FOLDER: &str = "cache";
pub const MODULES_FOLDER: &str = "modules";
pub const PACKS_FOLDER: &str = "packs";
/// A log that has its end.
pub const LOG_EXTENSION: &str = "run";
/// A log that is being written, or that never got its end.
pub const OPEN_LOG_EXTENSION: &str = "open";
pub const PACK_EXTENSION: &str = "pack";
/// A module or a pack that is being written.
pub const PART_EXTENSION: &str = "part";
/// What a process of version 1 left of a stream that it did not close.
pub const BUFFER_EXTENSION: &str = "buffer";
pub const MODULE_EXTENSION: &str = "module";
/// An empty file whose name counts runs that could not be stored.
pub const MISSING_EXTENSION: &str = "missing";

/// Longer labels and program names are cut to this many bytes.
pub const MAX_TEXT_BYTES: usize = 4000;
/// In one process. Each `dlopen` of a recorded library counts.
pub const MAX_MODULES: usize = 4096;

/// The permissions of what is made in a store.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Modes {
    pub folder: u32,
    pub file: u32,
}

impl Modes {
    pub const PRIVATE: Self = Self { folder: 0o700, file: 0o600 };

    /// For a store whose own folder has that mode. What `mkdir` gives everyone by default shares nothing.
    pub const fn within(store: u32) -> Self {
        let group = if store & 0o2777 == 0o755 { 0 } else { store & 0o2070 };
        let others = if store & 0o002 == 0 { 0 } else { store & 0o1007 };
        let folder = Self::PRIVATE.folder | group | others;
        let is_sticky = folder & 0o1000 != 0;
        Self { folder, file: if is_sticky { Self::PRIVATE.file } else { folder & 0o666 } }
    }
}

pub const STREAM_MAIN: u64 = 0;
pub const STREAM_THREAD: u64 = 1;
pub const STREAM_HANDLER: u64 = 2;
/// A thread's `--record-fn` calls, as a chain of [`chunk`]s.
pub const STREAM_CALLS: u64 = 3;

pub const ENDING_DIED: u64 = 0;
pub const ENDING_ENDED: u64 = 3;
pub const ENDING_LOST: u64 = 5;

/// Folds the hash of a sealed part into a module's id, which starts as zeros.
pub fn extend_module_id(id: [u64; 2], part: [u64; 2], checksum: impl Fn(&[u8], u64) -> u64) -> [u64; 2] {
    let words = [id[0], id[1], part[0], part[1]].map(u64::to_le_bytes);
    [checksum(words.as_flattened(), 0), checksum(words.as_flattened(), 1)]
}

/// What stands in a list of modules for the symbols that they share with unrecorded libraries of the process. Its one
/// part is a magic, the version, and a word for each symbol: a kind, and the [`bindings::symbol_hash`] of its name.
pub mod bindings {
    pub const MAGIC: u64 = u64::from_le_bytes(*b"RETROSYM");

    /// A library other than glibc defines it, or one that comes before the module which does.
    pub const DEFINED: u64 = 1 << 32;
    /// It is a module's variable, and a library other than glibc names it.
    pub const NAMED: u64 = 2 << 32;
    /// A word of its own: a library other than glibc may add conversions to `printf`.
    pub const OWN_CONVERSIONS: u64 = 3 << 32;
    /// A word of its own: the process began with `O_DIRECT` on one of its first [`CHECKED_DESCRIPTORS`].
    pub const DIRECT_INPUT: u64 = 4 << 32;
    /// It is a variable in the executable's dynamic symbol table. Names that begin with `_` are left out.
    pub const EXPORTED: u64 = 5 << 32;
    /// A word of its own: the executable exports too many variables to list.
    pub const EXPORTS_MANY: u64 = 6 << 32;
    /// Those that any shell can redirect.
    pub const CHECKED_DESCRIPTORS: u64 = 10;
    /// The functions of glibc's that add a conversion.
    pub const CONVERSION_MAKERS: [&str; 2] = ["register_printf_specifier", "register_printf_function"];
    /// There were too many to list.
    pub const EVERYTHING: u64 = u64::MAX;

    /// That of ELF's `DT_GNU_HASH`.
    pub fn symbol_hash(name: &[u8]) -> u32 {
        name.iter().fold(5381, |hash: u32, &byte| hash.wrapping_mul(33).wrapping_add(byte.into()))
    }

    /// Of the part, for the module's id.
    pub fn hash(part: &[u8], checksum: impl Fn(&[u8], u64) -> u64) -> [u64; 2] {
        [checksum(part, 0), checksum(part, 1)]
    }
}

/// A log: magic, version, two words that the version defines, and then records.
pub mod log {
    pub const FIRST_RECORD: u64 = 32;
    /// The most that a record unpacks to.
    pub const MAX_BODY_BYTES: usize = 260 << 10;

    /// The log's id (two words), nanoseconds since 1970, and flags. From version 2, also N for a sample of one in N
    /// runs, and the id of the log's process. That is the log's own id unless it holds calls.
    pub const START: u32 = 1;
    /// Two words for each module that joined the process.
    pub const MODULES: u32 = 2;
    /// The label, which replaces any earlier one.
    pub const LABEL: u32 = 3;
    /// A stream begins: its kind. If it continues a parent's, then also that process's id (two words), its stream,
    /// its call's `seq`, and how many bytes are inherited.
    pub const OPEN: u32 = 4;
    /// The stream's next bytes.
    pub const BLOCK: u32 = 5;
    /// The stream is over: its ending.
    pub const CLOSE: u32 = 6;
    /// Version 1: the process ended normally.
    pub const EXIT: u32 = 7;
    /// The path that the program was started by.
    pub const PROGRAM: u32 = 8;
    /// The log is over: flags, and then an [`end_of_stream`] for each stream that is still open.
    pub const END: u32 = 9;
    /// Takes back the [`END`] before it, since the process went on after all.
    pub const RESUME: u32 = 10;
    /// Recorded code ran without a stream to write to.
    pub const LOST: u32 = 11;
    /// Bytes are missing before the stream's next block: a handler jumped out of the code that it interrupted.
    pub const GAP: u32 = 12;

    /// In [`START`]'s flags: before the fork, an ancestor had streams besides the one inherited.
    pub const PARENT_HAD_COMPANY: u64 = 1;
    /// In [`START`]'s flags: the process's run was pruned, and its streams are only the past of its children.
    pub const ONLY_A_PAST: u64 = 2;
    /// In [`START`]'s flags: those other streams were all threads', and none a handler's.
    pub const PARENT_HAD_NO_HANDLER: u64 = 4;
    /// Those of the flags that speak of the ancestors.
    pub const ANCESTRY: u64 = PARENT_HAD_COMPANY | PARENT_HAD_NO_HANDLER;

    /// In [`END`]'s flags: the process ended by `exit` or `_exit`, or went on by `exec`.
    pub const EXITED: u64 = 1;
    /// In [`END`]'s flags: the log was packed without an end, so nothing saw what its process did last.
    pub const UNSEEN: u64 = 2;

    /// `disturbed` is for a call that is left under way, as in its `chunk::END`.
    pub const fn end_of_stream(stream: u32, ending: u64, disturbed: u8) -> u64 {
        stream as u64 | ending << 32 | (disturbed as u64) << 40
    }

    /// The first words of a log. `identity` is the [`file_identity`] of the file that its keeper writes to, which no
    /// copy has, or 0 if no keeper is to give it an end.
    pub fn header(identity: u64, checksum: impl Fn(&[u8], u64) -> u64) -> [u64; 4] {
        [super::LOG_MAGIC, super::VERSION, identity, checksum(&identity.to_le_bytes(), super::VERSION)]
    }

    /// `born` is in nanoseconds since 1970, or 0 if the file system does not say.
    pub const fn file_identity(inode: u64, born: u64) -> u64 {
        inode ^ born
    }

    #[derive(Clone, Copy, Debug)]
    pub struct RecordHeader {
        pub kind: u32,
        pub stream: u32,
        /// Less than `length` if the body is a zstd frame, perhaps after `nibbles::MAGIC`.
        pub stored_length: u32,
        pub length: u32,
        /// Of the body as it is stored.
        pub checksum: u64,
    }

    pub type HeaderWords = [[u8; 8]; 4];

    impl RecordHeader {
        pub const SIZE: u64 = size_of::<HeaderWords>() as u64;

        /// The header's own checksum is seeded with its offset in the file, so a record cannot be dropped or moved.
        pub fn to_words(self, offset: u64, checksum: impl Fn(&[u8], u64) -> u64) -> HeaderWords {
            let pair = |low: u32, high: u32| (u64::from(low) | u64::from(high) << 32).to_le_bytes();
            let words =
                [pair(self.kind, self.stream), pair(self.stored_length, self.length), self.checksum.to_le_bytes()];
            [words[0], words[1], words[2], checksum(words.as_flattened(), offset).to_le_bytes()]
        }

        pub fn from_words(words: HeaderWords, offset: u64, checksum: impl Fn(&[u8], u64) -> u64) -> Option<Self> {
            let [what, lengths, body, _] = words.map(u64::from_le_bytes);
            let header = Self {
                kind: what as u32,
                stream: (what >> 32) as u32,
                stored_length: lengths as u32,
                length: (lengths >> 32) as u32,
                checksum: body,
            };
            (header.to_words(offset, checksum) == words).then_some(header)
        }
    }
}

/// How readers have the running keepers of a store write what they hold, through locks on bytes of its folder of runs.
///
/// A reader locks the byte of its request. Each keeper has a lock of its own at a multiple of [`locks::SPACING`], which
/// it makes one byte longer whenever it has met the requests that it saw.
pub mod locks {
    pub const FLUSH: u64 = 0;
    /// Flush, and also end the logs of finished calls.
    pub const ROTATE: u64 = 1;
    pub const SPACING: u64 = 1 << 28;
    pub const END: u64 = 1 << 62;
}

/// A chunk is a `u32`, with its kind in the low byte and its length above, and then that many bytes.
/// Each block starts with one, and none crosses the end of a block.
pub mod chunk {
    pub const HEADER_SIZE: usize = 4;

    /// A call begins: `seq`, and microseconds since 1970.
    pub const BEGIN: u8 = 1;
    /// The call's next bytes.
    pub const DATA: u8 = 2;
    pub const LABEL: u8 = 3;
    /// The call is over: a byte with the bits that say what disturbed it, and one with its ending unless it ended.
    pub const END: u8 = 4;
    /// The call was pruned, and its bytes are only the past of its children.
    pub const ONLY_A_PAST: u8 = 5;

    /// In [`END`]'s first byte: another thread that runs recorded code was alive.
    pub const BY_THREAD: u8 = 1;
    /// In [`END`]'s first byte: a handler interrupted the call.
    pub const BY_HANDLER: u8 = 2;

    /// The length of a [`DATA`] chunk that is still being written, and so reaches as far as the commit.
    pub const UNCLOSED: usize = 0xff_ffff;

    pub fn header(kind: u8, length: usize) -> [u8; HEADER_SIZE] {
        (u32::from(kind) | (length as u32) << 8).to_le_bytes()
    }
}

pub mod missing {
    /// Why runs could not be stored.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
    pub enum Cause {
        DiskFull,
        SizeLimit,
        Unwritable,
        NoMemory,
        NoKeeper,
        Stalled,
        KeeperKilled,
        Overwritten,
        TooManyModules,
        ForkedByHandler,
    }

    impl Cause {
        pub const ALL: [Self; 10] = [
            Self::DiskFull,
            Self::SizeLimit,
            Self::Unwritable,
            Self::NoMemory,
            Self::NoKeeper,
            Self::Stalled,
            Self::KeeperKilled,
            Self::Overwritten,
            Self::TooManyModules,
            Self::ForkedByHandler,
        ];

        /// As it stands in a file's name and in reports.
        pub fn name(self) -> &'static str {
            match self {
                Self::DiskFull => "disk-full",
                Self::SizeLimit => "size-limit",
                Self::Unwritable => "unwritable",
                Self::NoMemory => "no-memory",
                Self::NoKeeper => "no-keeper",
                Self::Stalled => "stalled",
                Self::KeeperKilled => "keeper-killed",
                Self::Overwritten => "overwritten",
                Self::TooManyModules => "too-many-modules",
                Self::ForkedByHandler => "forked-by-handler",
            }
        }

        pub fn named(name: &str) -> Option<Self> {
            Self::ALL.into_iter().find(|cause| cause.name() == name)
        }
    }
}
