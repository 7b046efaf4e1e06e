//! The layout of a store's files, which the runtime writes and this crate reads. It is compiled into the runtime too,
//! so it uses nothing of `std`. A *word* is a little-endian `u64`, and a *checksum* is XXH64.

/// The word that follows each magic. Raise it with any change that an older reader would misread.
pub const VERSION: u64 = 1;

pub const LOG_MAGIC: u64 = u64::from_le_bytes(*b"RETROLOG");
pub const BUFFER_MAGIC: u64 = u64::from_le_bytes(*b"RETROBUF");
pub const PACK_MAGIC: u64 = u64::from_le_bytes(*b"RETROPAK");
pub const MODULE_MAGIC: u64 = u64::from_le_bytes(*b"RETROMOD");
pub const UNIT_MAGIC: u64 = u64::from_le_bytes(*b"RETROUNI");

pub const DEFAULT_STORE: &str = ".retrocheck";
pub const RUNS_FOLDER: &str = "runs";
/// Holds nothing that cannot be worked out again. Any version may delete it.
pub const CACHE_FOLDER: &str = "cache";
pub const MODULES_FOLDER: &str = "modules";
pub const PACKS_FOLDER: &str = "packs";
/// A log that is whole, and never changes.
pub const LOG_EXTENSION: &str = "run";
/// The log of a process that is running, or that did not get to close every stream and exit.
pub const OPEN_LOG_EXTENSION: &str = "open";
pub const PACK_EXTENSION: &str = "pack";
/// A module or a pack that is being written.
pub const PART_EXTENSION: &str = "part";
pub const BUFFER_EXTENSION: &str = "buffer";
pub const MODULE_EXTENSION: &str = "module";
/// An empty file whose name counts runs that could not be stored.
pub const MISSING_EXTENSION: &str = "missing";

/// Longer labels and program names are cut to this many bytes.
pub const LONGEST_TEXT: usize = 4000;
/// In one process. Each `dlopen` of a recorded library counts.
pub const MOST_MODULES: usize = 4096;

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

// Any two differ in more than one bit, since a buffer's header has no checksum.
pub const ENDING_DIED: u64 = 0;
pub const ENDING_ENDED: u64 = 3;
pub const ENDING_LOST: u64 = 5;

/// Folds the hash of a sealed part into a module's id, which starts as zeros.
pub fn extend_module_id(id: [u64; 2], part: [u64; 2], checksum: impl Fn(&[u8], u64) -> u64) -> [u64; 2] {
    let words = [id[0], id[1], part[0], part[1]].map(u64::to_le_bytes);
    [checksum(words.as_flattened(), 0), checksum(words.as_flattened(), 1)]
}

/// A process's log: magic, version, status and a count of streams, and then records.
pub mod log {
    /// This word and the next change in place. They are mapped, so setting them needs no access to the store.
    pub const STATUS_OFFSET: usize = 16;
    pub const STATUS_INTACT: u64 = 0;
    /// Recorded code ran without a stream to write to.
    pub const STATUS_LOST: u64 = u64::from_le_bytes(*b"LOSTSOME");
    /// How many streams were opened after the first, so that none can be cut off unnoticed.
    pub const FURTHER_STREAMS_OFFSET: usize = 24;
    pub const FIRST_RECORD: u64 = 32;

    /// The process's id (two words), nanoseconds since 1970, and flags.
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
    /// The process ended normally.
    pub const EXIT: u32 = 7;
    /// The path that the program was started by.
    pub const PROGRAM: u32 = 8;

    /// In [`START`]'s flags: before the fork, an ancestor had streams besides the one inherited.
    pub const PARENT_HAD_COMPANY: u64 = 1;
    /// In [`START`]'s flags: the process's run was pruned, and its streams are only the past of its children.
    pub const ONLY_A_PAST: u64 = 2;

    #[derive(Clone, Copy, Debug)]
    pub struct RecordHeader {
        pub kind: u32,
        pub stream: u32,
        /// Less than `length` if the body is a zstd frame.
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

/// A stream's buffer, which the process maps and writes to directly.
pub mod buffer {
    /// The header has a page to itself, and a page follows `protocol::FULL_BIT` for the stores that cross it.
    pub const PAGE: usize = 4096;
    pub const SIZE: usize = super::super::protocol::FULL_BIT as usize + PAGE;

    // The header's words.
    /// The address up to which bytes are committed.
    pub const COMMIT: usize = 0;
    pub const MAGIC: usize = 1;
    pub const VERSION: usize = 2;
    /// Where the process mapped the buffer.
    pub const ADDRESS: usize = 3;
    /// The offset of the first byte.
    pub const START: usize = 4;
    /// How many bytes of the stream come before it. If the log has more, it has this buffer's bytes too.
    pub const POSITION: usize = 5;
    /// Set if the log could not be written to.
    pub const ENDING: usize = 6;
    /// Not zero if another thread or a handler ran during the `--record-fn` call that is under way.
    pub const DISTURBED: usize = 7;
    /// The bits of [`DISTURBED`].
    pub const BY_THREAD: u8 = 1;
    pub const BY_HANDLER: u8 = 2;
    pub const HEADER_WORDS: usize = 8;
    /// The last word repeats [`POSITION`], and changes first. A copy that was made while the buffer was emptied and
    /// filled again has them differ.
    pub const LAST_POSITION_OFFSET: usize = SIZE - 8;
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
    }

    impl Cause {
        pub const ALL: [Self; 9] = [
            Self::DiskFull,
            Self::SizeLimit,
            Self::Unwritable,
            Self::NoMemory,
            Self::NoKeeper,
            Self::Stalled,
            Self::KeeperKilled,
            Self::Overwritten,
            Self::TooManyModules,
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
            }
        }

        pub fn named(name: &str) -> Option<Self> {
            Self::ALL.into_iter().find(|cause| cause.name() == name)
        }
    }
}
