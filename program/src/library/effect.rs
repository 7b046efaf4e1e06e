//! What a library function does to the program's memory, and what its result shows of it.

use super::rows::sizes;
use super::{Quantity, Request};

/// An address is [`Quantity::Result`], an argument, a variable, a pointer loaded from an address, or one of those
/// plus a number or under a condition. One from [`Quantity::Before`] the call must be used before any effect changes
/// it. Nothing happens at a null address. A `u8` is the position of an argument.
#[derive(Clone, Debug)]
pub enum Effect {
    /// Does nothing, but is logged, so that the quantities which follow from it need not be.
    Notes(Quantity),
    /// Does nothing, but limits a quantity that the trace withholds. `least` is signed, and `most` unsigned.
    Bounds {
        quantity: Quantity,
        least: Quantity,
        most: Quantity,
    },
    /// Reads these bytes. They are logged while the thread observes its loads.
    Reads {
        at: u8,
        length: Quantity,
    },
    /// As `Reads`, for a source that the call may have overwritten: its copy is logged in its place.
    Copied {
        to: u8,
        from: u8,
        length: Quantity,
    },
    /// Writes bytes from outside.
    Fills {
        at: Quantity,
        length: Quantity,
        content: Content,
    },
    Scatters(Box<Scatter>),
    /// Certainly writes these bytes, whose values a later effect gives. Nothing is logged for it.
    Initialises {
        at: Quantity,
        length: Quantity,
    },
    /// May write anything into that many bytes, or into as many as the object has. They are never logged.
    ///
    /// The address must be null or valid. Replay may report any other as a memory error, even if the call refused it.
    Havocs {
        at: Quantity,
        length: Quantity,
    },
    Copies {
        to: Quantity,
        from: Quantity,
        length: Quantity,
    },
    /// The other effects hold only if that many bytes at the first and at the second argument do not overlap.
    /// Otherwise the first ones become unknown.
    Separates {
        written: Quantity,
        read: Quantity,
    },
    /// Is given that much room for input. With `O_DIRECT`, the kernel may change more of it than the result says.
    Transfers {
        /// `None` for a stream.
        descriptor: Option<u8>,
        at: u8,
        stored: Quantity,
        room: Quantity,
    },
    /// That argument holds the flags of a descriptor.
    Opens(u8),
    Sets {
        at: Quantity,
        byte: Quantity,
        length: Quantity,
    },
    /// Stores null if `position` is 0, or else the pointer that is one less than that past `into`.
    Points {
        at: Quantity,
        into: Quantity,
        position: Quantity,
    },
    /// Stores a pointer to a new block, unless `size` is 0.
    Allocates {
        at: u8,
        size: Quantity,
    },
    /// The new block at that address begins at a multiple of `boundary`, if that is a power of two.
    Aligns {
        block: Quantity,
        boundary: Quantity,
    },
    /// Reorders an array, in steps that a callback may see. A `Fills` gives the outcome.
    Permutes {
        at: u8,
        length: Quantity,
    },
    /// Shows that `length` bytes are not NUL and, if they are fewer than `limit`, that the next one is.
    Measures {
        at: Quantity,
        length: Quantity,
        limit: Option<Quantity>,
    },
    /// The result's sign orders the first two arguments' bytes, up to a limit or, for `text`, a NUL.
    Compares {
        limit: Option<Quantity>,
        text: bool,
        ignores_case: bool,
    },
    /// The result is 0 just if so many bytes of the first two arguments are equal. Its sign says nothing.
    Matches {
        length: Quantity,
    },
    /// The result is how far a search of the first argument for the second got.
    Searches(Search),
    /// Stores the result, of eight bytes, where that argument points.
    Echoes(u8),
    Frees(u8),
    /// The result is how large the first argument's block really is.
    Extends,
    /// Unmaps the pages that the first two arguments give.
    Unmaps,
    /// Gives them the protection that the third argument says.
    Protects,
    /// Does to them what the third argument of `madvise` says.
    Advises,
    /// Keeps the pointer, so that other code may use it.
    Keeps(u8),
    /// Keeps the pointer, and later calls write through it.
    Shares(u8),
    /// The result is a stream on the buffer that the arguments of `fmemopen` give.
    OpensBuffer,
    /// The result is a stream that reports its own buffer and length where the first two arguments point.
    OpensGrowing {
        is_wide: bool,
    },
    /// Flushes the stream in the first argument, which matters if that is in memory.
    Flushes {
        closes: bool,
    },
    /// Turns something into output, from where any address in it may come back.
    Sends(Sent),
    /// Calls that function, now or later. If it was not recorded, that is [`Effect::RunsAnything`].
    Calls(u8),
    /// Hands the pointer to a callback, which replay can follow at `inputs`.
    Passes(u8),
    /// Reuses or frees the memory that libc has lent from a pool, or only that of one handle.
    Overwrites {
        pool: &'static str,
        owner: Option<u8>,
    },
    /// May change these variables of libc's, which spaces separate.
    Changes(&'static str),
    /// Changes the state of `random`, which `initstate` may have put into the program's memory.
    StirsGenerator,
    ChangesEnvironment,
    ChangesLocale,
    /// That argument is a `printf` format, which sends later arguments, and may write through them with `%n`.
    Prints(u8),
    /// The same for a format of wide characters.
    PrintsWide(u8),
    /// That argument is a `scanf` format. It becomes other effects where the format is a literal.
    Scans {
        format: u8,
        from_stream: bool,
    },
    /// Does nothing, but shows that the first argument gets the text that this format gives, as with `sprintf`.
    PrintsText(u8),
    /// Does nothing, but shows that the effects after it are those of `sscanf`.
    ScansText,
    /// Makes, grows or keeps the buffer of `getdelim`.
    GrowsLine,
    /// If the result is 0, sets the flag of one of `getopt_long`'s options. `word` is the last one that it used.
    SetsFlag {
        word: Quantity,
    },
    /// Does what the second argument of `fcntl` says.
    Controls,
    /// Stands first in a row that gives way to that of a request, where a call shows which it makes.
    Selects(Vec<Request>),
    /// May run any code, as a function without a row may.
    RunsAnything,
    /// May go on at a `setjmp`.
    Jumps,
    /// Replay cannot follow what comes after it.
    Stops,
}

/// Bytes from outside go into the buffers that an array of `struct iovec` describes, one after the other.
#[derive(Clone, Debug)]
pub struct Scatter {
    pub vectors: Quantity,
    pub count: Quantity,
    /// The size of the struct at the second argument that those two are loaded from, or 0.
    pub header_bytes: i64,
    /// So many bytes are certainly written, as far as there is room. They are logged at `inputs`.
    pub stored: Quantity,
    /// No more than so many are.
    pub touched: Quantity,
    /// Whether each buffer is also one that [`Effect::Transfers`] to, from the descriptor in the first argument.
    pub may_be_direct: bool,
}

/// One more than the length that an [`Effect::Flushes`] has a stream of `open_memstream` report, or 0 if that is open.
///
/// glibc takes it from the members of `FILE` that its headers show.
pub fn flushed_length(closes: bool) -> Quantity {
    let member = |offset| Quantity::Argument(0).plus(offset).load(8);
    let [start, next, end] = [sizes::STREAM_WRITE_START, sizes::STREAM_WRITE_NEXT, sizes::STREAM_WRITE_END].map(member);
    let with_nul = next.clone().minus(start).plus(1);
    match closes {
        // A full buffer must grow for its NUL, which may fail.
        true => Quantity::Argument(0).then(next.less_than(end).then(with_nul)).before(),
        false => Quantity::Argument(0).then(with_nul),
    }
}

/// Whether the two sides of [`Effect::Separates`] share a byte without starting at the same one.
pub fn sides_overlap(written: &Quantity, read: &Quantity) -> Quantity {
    let starts_inside = |inner, outer, length: &Quantity| {
        let distance = Quantity::Argument(inner).minus(Quantity::Argument(outer));
        distance.clone().more_than(0).then(distance.less_than(length.clone()))
    };
    starts_inside(0, 1, read).plus(starts_inside(1, 0, written))
}

/// What of an argument [`Effect::Sends`] puts out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sent {
    /// Any part of the object that it points to.
    Bytes(u8),
    /// The string that it points to.
    Text(u8),
    /// The argument itself, as a number.
    Value(u8),
}

/// What a [`Effect::Fills`] writes. It is logged at `inputs`, unless it says otherwise here.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Content {
    Bytes,
    /// Any bytes, of which the last is NUL.
    Terminated,
    /// A string and its NUL.
    Text,
    /// Bytes of which some may have been left as they were, initialised or not.
    Update,
    /// An array of `struct pollfd`, of which only each `revents` changes.
    Events,
    /// A count or status, logged at both levels.
    Shape,
    /// An update of what only libc looks into, such as a mutex. It is never logged.
    Opaque,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Search {
    /// `strchr`
    First,
    /// `strchrnul`
    FirstOrEnd,
    /// `strrchr`
    Last,
    /// `memchr`
    FirstByte,
    /// `memrchr`
    LastByte,
    /// `strspn`
    Span,
    /// `strcspn`
    Gap,
    /// `strpbrk`
    Member,
    /// `strstr`
    Text,
}
