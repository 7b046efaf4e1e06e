//! What instrumented code, the runtime and replay agree on. It is compiled into the runtime too, so it uses
//! nothing of `std`.
//!
//! Each thread has a state at [`STATE_OFFSET`] from `%fs`, which the `*_FIELD` constants describe. Instrumented
//! code stores up to [`MAX_STORE_BYTES`] bytes at the cursor, advances it, and asks for another buffer once it has none
//! of [`ROOM_BITS`]. Before each call that leaves its unit, it copies the cursor to the first word of the buffer. That
//! commits all that came before, even if the process is then killed.

/// Where the cursor is in a thread's state.
pub const CURSOR_FIELD: u64 = 0;
/// Where the callee is: [`CALLEE_NONE`], [`CALLEE_RECORDED`], or the target of the call under way.
pub const CALLEE_FIELD: u64 = 8;
/// Where the address is of a word with the process's flags of [`privacy`].
pub const PRIVACY_FIELD: u64 = 16;
/// Where the pointer to the current stream's [`ADDRESS_SLOTS`] is.
pub const ADDRESSES_FIELD: u64 = 24;
/// Where the stack pointer is that the call under way was made with, or 0.
pub const CALL_STACK_FIELD: u64 = 32;
/// Where the byte is that says whether the thread [observes](observation) its loads.
pub const OBSERVING_FIELD: u64 = 40;
/// Where the byte is that says whether it has written [`observation::EVENT_SHARING`].
pub const SHARING_FIELD: u64 = OBSERVING_FIELD + 1;
/// Where the byte is that says whether it takes [tickets](order).
pub const ORDERED_FIELD: u64 = 42;
/// A module that has begun to record has it in `__retrocheck_state_offset`, and any other has 0 there.
pub const STATE_OFFSET: u64 = 0x80;

/// The thread is outside recorded code and was not sent there by it, as when it starts.
pub const CALLEE_NONE: u64 = 0;
/// Recorded code is running, so a function that is entered from outside now is a signal handler.
pub const CALLEE_RECORDED: u64 = 1;
/// Set in a callee that stands for a function of the library table, and in no address.
pub const CALLEE_LIBRARY_BIT: u64 = 1 << 63;

/// Buffers lie end to end, each this long and [`BUFFER_OFFSET`] past a multiple of it.
pub const BUFFER_SIZE: u64 = 16 << 10;
/// So a buffer's last bytes lie past the next multiple. They take the store that fills it.
pub const BUFFER_OFFSET: u64 = 512;
/// The cursor has one of these until it gets to those last bytes.
pub const ROOM_BITS: u64 = BUFFER_SIZE - BUFFER_OFFSET;
/// How many path ids may be stored in a row without a look at [`ROOM_BITS`].
pub const MAX_UNTESTED_IDS: u64 = 16;
/// The most that instrumented code stores between two looks. Any of it that lies past the advanced cursor must be zeros.
pub const MAX_STORE_BYTES: u64 = MAX_UNTESTED_IDS + 16;

/// A path id below this is one byte. Any other is this byte, and then the rest as a number.
pub const LONG_ID: u8 = 255;

/// What stands for each number that may come from a secret. It is a 0 in two bytes, which no true
/// number is.
pub const WITHHELD: [u8; 2] = [0x80, 0];

/// An address that is used as a number is logged as its XOR with the last one in its site's slot. The slots are words,
/// which start as zeros in each stream and in each `--record-fn` call.
pub const ADDRESS_SLOTS: usize = 24;

/// The low two bits of an event's first byte. Events are what a stream holds while its thread is outside a unit.
pub const EVENT_MASK: u8 = 3;
/// One byte: the call came back from unrecorded code. `errno` follows as a number, if the site asks for it.
pub const EVENT_RETURNED: u8 = 0;
/// The same where what the site logs may come from a secret. Its private probes follow instead.
pub const EVENT_RETURNED_PRIVATELY: u8 = 4;
/// One byte: `setjmp`, `vfork`, `getcontext` or `swapcontext` returned. Two numbers follow: which of the stream's calls of it, from 1, and its
/// result.
pub const EVENT_LANDED: u8 = 1;
/// In place of that first number: the call was another stream's.
pub const FOREIGN_SETJMP: u64 = 1 << 32;
/// One byte: a thread that is being unwound has come to the innermost cleanup.
pub const EVENT_UNWOUND: u8 = 33;
/// One byte in a stream of handlers: a jump has left all that were running.
pub const EVENT_JUMPED_OUT: u8 = 49;
/// Four bytes, with a function's number above the low two bits: unrecorded code called that function.
pub const EVENT_CALLBACK: u8 = 2;
/// As [`EVENT_CALLBACK`], but the function was the target of the call, and its return ends the call.
pub const EVENT_DIRECT: u8 = 3;

/// A byte before any event but [`EVENT_DIRECT`], and before [`float_mode`], if unrecorded code has done one of these.
pub mod news {
    /// Its low four bits. The others are flags.
    pub const EVENT: u8 = 12;
    pub const MASK: u8 = 15;
    /// It returns to another call than the latest, after a `longjmp`, an exception or a switch of stacks.
    pub const STRAYED: u8 = 16;
    /// It has called glibc's `fork`.
    pub const FORKED: u8 = 32;
    /// It has left x87 registers in use, as MMX code does before `emms`, and the program has a `long double`.
    pub const X87_IN_USE: u8 = 64;
    /// It has started the process's first other thread.
    pub const THREADS: u8 = 128;
}

/// A byte before any event but [`EVENT_DIRECT`], if the thread's floating-point mode is not the one that C starts with.
pub mod float_mode {
    /// Its low four bits. The others are flags.
    pub const EVENT: u8 = 8;
    pub const MASK: u8 = 15;
    /// Results are not rounded to nearest.
    pub const ROUNDS: u8 = 16;
    /// Subnormal operands or results count as zero.
    pub const FLUSHES: u8 = 32;
    /// The x87 unit keeps fewer bits than a `long double` has.
    pub const NARROWS: u8 = 64;

    /// With [`ROUNDS`], a byte follows that has one of these directions, or [`MIXED`].
    pub const NEAREST: u8 = 0;
    pub const DOWNWARD: u8 = 1;
    pub const UPWARD: u8 = 2;
    pub const TOWARD_ZERO: u8 = 3;
    /// The SSE and x87 units round differently.
    pub const MIXED: u8 = 4;
}

/// At `inputs`, a thread logs what it loads once replay could not know that otherwise: in a `--record-fn` call, in a
/// handler, and after code without a row has run. It leaves out what it has logged since such code last ran.
///
/// A record may stand between any two items of a stream. It is [`observation::MARK`] and a byte of flags; then, as
/// numbers, how many loads were observed since the last record or callback, and the address through
/// [`observation::SLOT`]; then the bytes.
pub mod observation {
    /// A byte after any [`super::news`] and before [`super::float_mode`]: the code that takes over observes its loads.
    pub const EVENT: u8 = 5;
    /// Set in that byte if the address of `errno` follows as a number.
    pub const WITH_ERRNO: u8 = 16;

    /// A byte before any event but a ticket, once in a stream: another thread or a handler may write from here on. A
    /// volatile load is logged only after it, or while the thread observes.
    pub const EVENT_SHARING: u8 = 17;
    /// One byte and two numbers, before a `--record-fn` call of a process with several mappings: where one of them starts,
    /// and its length.
    pub const EVENT_MAPPED: u8 = 25;

    /// No path id or number begins so. An event may, but then has no [`IS_RECORD`] in its fourth byte.
    pub const MARK: [u8; 3] = [0xff, 0x80, 0];
    pub const IS_RECORD: u8 = 128;
    /// The bytes are in a mapping that may change at any moment. A volatile load has a record with this flag and no
    /// bytes if it may be a *handshake*: a signal from a thread or process that replay does not see.
    pub const IS_VOLATILE: u8 = 64;
    /// Threads that do not replay with this one may race on the bytes, so each load of them has a record.
    pub const MAY_RACE: u8 = 32;
    /// These bits of the flags count the bytes. If all are set, a number before the bytes does.
    pub const LENGTH: u8 = 31;
    pub const SLOT: u8 = 0;
}

/// At `inputs`, a process with several threads counts the points at which they may synchronise. A thread takes the next
/// number, its *ticket*, at each, and logs how far that is past its last one.
pub mod order {
    /// One byte and a ticket, before any other event: control comes to recorded code.
    pub const EVENT_ARRIVED: u8 = 9;
    /// One byte and a ticket: control has left recorded code, for code that may wait for another thread.
    pub const EVENT_DEPARTED: u8 = 13;
}

/// The flags of a call site, beside those of [`privacy`]. Only a site at `inputs` has any but the last.
pub mod site {
    /// The call may synchronise with another thread.
    pub const ORDERS: u32 = 128;
    /// It may write what no log shows, so the process observes its loads from here on.
    pub const OPENS: u32 = 256;
    /// Replay may forget memory at it, so what any thread observed before no longer counts.
    pub const FORGETS: u32 = 512;
    /// Replay may do so only in a *porous* process: one whose memory may change in any call, by code or through streams
    /// and mappings that replay does not follow.
    pub const FORGETS_IF_POROUS: u32 = 1024;
    pub const MAKES_POROUS: u32 = 2048;
    /// libc's function of that name leaves the floating-point mode alone, which is slow to read.
    pub const KEEPS_FLOAT_MODE: u32 = 4096;
}

/// How many words instrumented code sets aside for the runtime at an entry or a `setjmp`.
pub const FRAME_WORDS: u32 = 7;

/// The section that holds a [`UnitDescriptor`] for each unit of an executable or shared library.
pub const UNITS_SECTION: &str = "retrocheck_units";
/// The section of the note by which the modules of a process find each other.
pub const NOTE_SECTION: &str = ".note.retrocheck";
/// The section that holds the units' archives.
pub const ARCHIVE_SECTION: &str = ".retrocheck.archive";
/// The section that holds the units' shared parts, each after a word that gives its length. In an object, each is in a
/// COMDAT group that is named by its hash, so the linker keeps one copy.
pub const SHARED_SECTION: &str = "retrocheck_shared";
/// The section that describes the link: five words (flags, the two of the sealed link record's hash, that record's
/// length and the built-in store's), and then the record and the store.
pub const LINK_SECTION: &str = "retrocheck_link";
/// In those flags: the output is a shared library.
pub const LINK_IS_SHARED: u64 = 1;
/// In those flags: some objects or libraries of the link were built without the recorder.
pub const LINK_HAS_UNRECORDED_CODE: u64 = 2;
/// In those flags: those define `malloc` or one of its kin, or the linker redirects it.
pub const LINK_HAS_ALLOCATOR: u64 = 4;

/// Set in [`UnitDescriptor::flags`] if the unit was compiled with `--record-fn`.
pub const UNIT_RECORDS_CALLS: u64 = 1;
/// Set there if the unit has a string that may name `/proc/self/maps` or its kin.
pub const UNIT_READS_MAPPINGS: u64 = 2;
/// Set there if the unit has a way to give up any of its process's rights, or to go on by `exec`.
pub const UNIT_NEEDS_KEEPER_APART: u64 = 4;
/// Set there if the unit names `mlockall`.
pub const UNIT_LOCKS_MEMORY: u64 = 8;
/// Set there if the unit has a value of type `long double`.
pub const UNIT_USES_LONG_DOUBLE: u64 = 16;
/// Set there if the unit was compiled with `--record=inputs`.
pub const UNIT_LOGS_INPUTS: u64 = 32;
/// Set there if the unit sets the floating-point mode without a call, as assembly can.
pub const UNIT_SETS_FLOAT_MODE: u64 = 64;
/// Set there if the unit alone makes its process [porous](site::FORGETS_IF_POROUS): it is at `path`, or uses the members
/// of a `FILE`.
pub const UNIT_IS_POROUS: u64 = 128;
/// Set there if the unit names a function that installs a signal handler.
pub const UNIT_HANDLES_SIGNALS: u64 = 256;
/// Set there if the unit defines `malloc` or one of its kin, which libc then calls too.
pub const UNIT_HAS_ALLOCATOR: u64 = 512;

#[repr(C)]
pub struct UnitDescriptor {
    /// The process-wide number of the unit's first function. The runtime sets it.
    pub first_function: u32,
    pub function_count: u32,
    pub flags: u64,
    pub archive: *const u8,
    pub archive_length: u64,
    /// A hash of the archive.
    pub hash: [u64; 2],
    /// What `cc --store` built in, as a C string, or null.
    pub store: *const u8,
}

/// How instrumented code and the runtime decide what to withhold.
pub mod privacy {
    /// A flag of a call site: `errno` follows the event.
    pub const LOGS_ERRNO: u32 = 1;
    /// The same: the call has failed in a way that sets `errno`.
    pub const HAS_SET_ERRNO: u32 = 2;
    /// A flag of a call site, and of the process once private code has made such a call.
    pub const MAY_START_THREADS: u32 = 4;
    /// A flag of the process: a `--private` function has begun, so its memory may hold secrets.
    pub const HOLDS_SECRETS: u32 = 8;
    /// The same: the program has put data of its own into a stream, or made one that reads its memory.
    pub const FED_STREAMS: u32 = 16;
    /// The same: it has put data of its own into its environment.
    pub const FED_ENVIRONMENT: u32 = 32;
    pub const NEVER_RAISED: u32 = 64;
    /// A call site names one of these. Once the process has both that and secrets, the site withholds its log.
    pub const PROCESS_FLAGS: u32 = HOLDS_SECRETS | FED_STREAMS | FED_ENVIRONMENT | NEVER_RAISED;

    /// How a call came back: from recorded code, so that its site logs nothing.
    pub const BACK_RECORDED: u32 = 0;
    /// With [`super::EVENT_RETURNED`].
    pub const BACK_OPENLY: u32 = 1;
    /// With [`super::EVENT_RETURNED_PRIVATELY`].
    pub const BACK_PRIVATELY: u32 = 2;
}

/// What the code of a `--record-label` expression tells the runtime.
pub mod label {
    /// The kinds of value.
    pub const TEXT: u32 = 0;
    pub const SIGNED: u32 = 1;
    pub const UNSIGNED: u32 = 2;
    /// The most that it reads at once.
    pub const MAX_LOAD_BYTES: usize = 64;
}
