//! A stream: its buffer, and what is needed to move that into the log.
//!
//! The stream's own state lies just after the buffer, so a cursor is enough to find it. While the stream is open, the
//! buffer is a mapped file. Otherwise it is private memory, and flushing throws its contents away.

use core::cell::UnsafeCell;
use core::mem::offset_of;
use core::sync::atomic::{AtomicUsize, Ordering};

use crate::calls::CallState;
use crate::compress::Compressor;
use crate::format::buffer::{self, PAGE};
use crate::format::{self, log};
use crate::process::{self, Process};
use crate::protocol::{ADDRESS_SLOTS, ADDRESS_SLOTS_OFFSET, BUFFER_ALIGNMENT, FULL_BIT};
use crate::store::Name;
use crate::system::file::File;
use crate::system::{SignalsBlocked, memory};
use crate::word::{Link, Word};
use crate::{fork, settings};

const ALIGNMENT: usize = BUFFER_ALIGNMENT as usize;
const FULL: usize = FULL_BIT as usize;
/// Disk space is reserved in steps of this size.
const STEP: usize = 4 * PAGE;
/// Until it is first full, only the last step of a buffer is used. Short runs then reserve and touch little.
const SMALL_START: usize = buffer::SIZE - STEP;
const MAPPING_SIZE: usize = size_of::<Region>() + ALIGNMENT;
const _: () = assert!((SMALL_START - PAGE).is_multiple_of(STEP));
const _: () = assert!(offset_of!(Region, stream.addresses) as u64 == ADDRESS_SLOTS_OFFSET);

#[repr(C)]
struct Region {
    buffer: [u8; buffer::SIZE],
    stream: Stream,
    compressor: Compressor,
}

/// Holds a region without a compressor, at any alignment.
struct SharedScratch(UnsafeCell<[u8; ALIGNMENT + offset_of!(Region, compressor)]>);

// SAFETY: nothing reads what threads write to its buffer, and its stream is never opened.
unsafe impl Sync for SharedScratch {}

static SHARED_SCRATCH: SharedScratch = SharedScratch(UnsafeCell::new([0; _]));

/// How many bytes the process's streams have offered to its log, with those that it inherited.
pub static OFFERED_BYTES: AtomicUsize = AtomicUsize::new(0);

/// All zeros is a stream that is not open. Only its thread changes it, except after a fork.
#[repr(C)]
pub struct Stream {
    addresses: [Word; ADDRESS_SLOTS],
    is_open: Word,
    /// Set once it has been tried, so that a store that fails is not tried again at each signal.
    was_opened: Word,
    is_grown: Word,
    kind: Word,
    number: Word,
    /// How many bytes are in the log.
    position: Word,
    /// The mapping that the region was aligned in.
    mapping: Word,
    pub setjmps: Word,
    /// In the process's list.
    pub next: Link<Stream>,
    /// The thread's stream for handlers that interrupt this one, or for its `--record-fn` calls.
    pub inner: Link<Stream>,
    pub call: CallState,
}

impl Stream {
    /// The stream that `cursor` points into.
    pub fn of(cursor: usize) -> &'static Self {
        // SAFETY: cursors come from `start`, and a region outlives its thread's use of them.
        unsafe { &*(((cursor & !(ALIGNMENT - 1)) + offset_of!(Region, stream)) as *const Self) }
    }

    /// For threads that cannot have a stream of their own.
    pub fn shared_scratch() -> &'static Self {
        Self::of((SHARED_SCRATCH.0.get() as usize).next_multiple_of(ALIGNMENT))
    }

    pub fn is_shared_scratch(&self) -> bool {
        self.mapping.get() == 0
    }

    pub fn allocate(process: &mut Process) -> Option<&'static Self> {
        let Some(mapping) = process.recording.then(|| memory::allocate(MAPPING_SIZE)).flatten() else {
            process.log.mark_lost_activity();
            return None;
        };
        let stream = Self::of(mapping.next_multiple_of(ALIGNMENT));
        stream.mapping.set(mapping);
        stream.next.set(process.streams.get());
        process.streams.set(Some(stream));
        Some(stream)
    }

    /// # Safety
    /// No cursor into the stream may be used again.
    pub unsafe fn release(&'static self, process: &mut Process) {
        let mut links = [&process.streams].into_iter().chain(process.streams().map(|stream| &stream.next));
        if let Some(link) = links.find(|link| link.get().is_some_and(|stream| core::ptr::eq(stream, self))) {
            link.set(self.next.get());
            // SAFETY: the caller is done with it, and the list no longer has it.
            unsafe { memory::release(self.mapping.get(), MAPPING_SIZE) };
        }
    }

    pub fn is_open(&self) -> bool {
        self.is_open.get() != 0
    }

    pub fn was_opened(&self) -> bool {
        self.was_opened.get() != 0
    }

    pub fn kind(&self) -> u64 {
        self.kind.get() as u64
    }

    pub fn number(&self) -> u32 {
        self.number.get() as u32
    }

    /// The cursor of an empty buffer.
    pub fn start(&self) -> usize {
        self.address() + if self.is_grown.get() != 0 { PAGE } else { SMALL_START }
    }

    /// Where to go on from, if all was committed.
    pub fn resume(&self) -> usize {
        if self.is_open() { self.header(buffer::COMMIT).get() } else { self.start() }
    }

    pub fn length(&self, cursor: usize) -> usize {
        self.position.get() + (cursor - self.start())
    }

    pub fn header(&self, index: usize) -> &Word {
        // SAFETY: the buffer starts with these words.
        unsafe { &(*(self.address() as *const [Word; buffer::HEADER_WORDS]))[index] }
    }

    pub fn forget_addresses(&self) {
        self.addresses.iter().for_each(|slot| slot.set(0));
    }

    fn address(&self) -> usize {
        core::ptr::from_ref(self) as usize & !(ALIGNMENT - 1)
    }

    fn name(&self, process: &Process) -> Name {
        Name::Buffer(process.log.id, self.number())
    }

    /// Gives the first cursor, whether or not the stream could be opened.
    pub fn open(&self, process: &mut Process, kind: u64, inheritance: Option<[u64; 5]>) -> usize {
        self.kind.set(kind as usize);
        self.number.set(process.streams_opened as usize);
        self.position.set(0);
        self.is_grown.set(0);
        if inheritance.is_none() {
            self.forget_addresses();
        }
        process.streams_opened = process.streams_opened.saturating_add(1);
        if process.recording && process.create_log().is_some() && self.create_buffer(process, inheritance).is_some() {
            self.is_open.set(1);
        } else {
            self.detach();
            if process.log.exists() {
                process.store.remove(self.name(process));
            }
            process.log.mark_lost_activity();
        }
        self.was_opened.set(1);
        self.start()
    }

    /// The log names the stream last, so a reader never meets half a buffer.
    fn create_buffer(&self, process: &mut Process, inheritance: Option<[u64; 5]>) -> Option<()> {
        let mut header = [0; buffer::HEADER_WORDS];
        header[buffer::COMMIT] = self.start() as u64;
        header[buffer::MAGIC] = format::BUFFER_MAGIC;
        header[buffer::VERSION] = format::VERSION;
        header[buffer::ADDRESS] = self.address() as u64;
        header[buffer::START] = SMALL_START as u64;
        let header = header.map(u64::to_le_bytes);

        let file = process.store.create(self.name(process))?;
        file.write_at(0, [header.as_flattened(), &zeros()[size_of_val(&header)..]])?;
        reserve_step(&file, SMALL_START)?;
        // SAFETY: the buffer is ours, and our caller detaches it after a failure.
        unsafe { memory::replace_with_file(self.address(), buffer::SIZE, &file) }?;
        drop(file);

        let mut log = process.open_log()?;
        match inheritance {
            Some([high, low, stream, seq, length]) => {
                log.append_words(log::OPEN, self.number(), &[self.kind(), high, low, stream, seq, length])
            }
            None => log.append_words(log::OPEN, self.number(), &[self.kind()]),
        }
    }

    /// Lets go of the file, and leaves the stream as if it had never been opened.
    pub fn detach(&self) {
        self.is_open.set(0);
        self.was_opened.set(0);
        // SAFETY: the buffer is ours, and stays writable.
        unsafe { memory::replace_with_zeros(self.address(), buffer::SIZE) };
    }

    /// Moves all that is committed into the log, and removes the buffer. If that fails, the buffer stays.
    pub fn close(&self, ending: u64, blocked: &SignalsBlocked) {
        if self.is_open() {
            self.log_committed(blocked, Some(ending));
        }
    }

    fn stop(&self) {
        self.detach();
        self.was_opened.set(1);
    }

    /// How many of the buffer's `committed` bytes the run has room for.
    fn allowance(&self, committed: usize) -> usize {
        let room = match self.kind() {
            format::STREAM_CALLS => self.call.room_from(self.start()),
            _ => settings::max_bytes().saturating_sub(OFFERED_BYTES.fetch_add(committed, Ordering::Relaxed)),
        };
        committed.min(room)
    }

    /// Moves all that is committed into the log. Then the stream is closed if it has an ending, or else emptied.
    fn log_committed(&self, blocked: &SignalsBlocked, mut ending: Option<u64>) {
        let committed = self.resume().saturating_sub(self.start()).min(self.address() + buffer::SIZE - self.start());
        let length = self.allowance(committed);
        if length < committed {
            // First, or a kill could leave the shortened block as all that the stream had.
            self.header(buffer::ENDING).set(*ending.insert(format::ENDING_LOST) as usize);
        }
        // SAFETY: the bytes are within the buffer. An open stream has a whole region, which only this thread uses.
        let (bytes, compressor) = unsafe {
            let compressor = &mut *((self.address() + offset_of!(Region, compressor)) as *mut Compressor);
            (core::slice::from_raw_parts(self.start() as *const u8, length), compressor)
        };
        let block = compressor.pack(bytes, blocked);
        let process = &mut *process::lock(blocked);
        let is_logged = process.open_log().and_then(|mut log| {
            if length > 0 {
                log.append(log::BLOCK, self.number(), &block)?;
            }
            ending.map_or(Some(()), |ending| log.append_words(log::CLOSE, self.number(), &[ending]))
        });
        match (is_logged, ending) {
            (Some(()), None) => self.empty(process, self.position.get() + length),
            (Some(()), Some(_)) => {
                self.stop();
                process.store.remove(self.name(process));
            }
            (None, _) => {
                self.header(buffer::ENDING).set(ending.unwrap_or(format::ENDING_LOST) as usize);
                self.stop();
            }
        }
    }

    fn empty(&self, process: &mut Process, position: usize) {
        if self.is_grown.get() == 0 && self.grow(process).is_some() {
            self.is_grown.set(1);
        }
        // SAFETY: it is a word of the buffer that no cursor reaches.
        unsafe { &*((self.address() + buffer::LAST_POSITION_OFFSET) as *const Word) }.set(position);
        // The position comes last. Until then, a reader sees that the log is ahead and ignores the buffer.
        self.header(buffer::START).set(self.start() - self.address());
        commit(self.start());
        self.header(buffer::POSITION).set(position);
        self.position.set(position);
    }

    fn grow(&self, process: &mut Process) -> Option<()> {
        let file = process.store.open(self.name(process))?;
        (PAGE..SMALL_START).step_by(STEP).try_for_each(|offset| reserve_step(&file, offset))
    }
}

/// Writing takes the disk space now. A store into a hole of the file would raise SIGBUS on a full disk.
fn reserve_step(file: &File, offset: usize) -> Option<()> {
    file.write_at(offset as u64, [zeros(); STEP / PAGE]).map(drop)
}

fn zeros() -> &'static [u8] {
    static ZEROS: [u8; PAGE] = [0; PAGE];
    &ZEROS
}

pub fn commit(cursor: usize) {
    Stream::of(cursor).header(buffer::COMMIT).set(cursor);
}

/// Copies `bytes` to the cursor and gives the one after them. A page less a word fits, if the buffer was not full.
#[inline]
pub fn write(cursor: usize, bytes: &[u8]) -> usize {
    // SAFETY: a page follows the point where a buffer is full, and callers make room after each write.
    unsafe { core::ptr::copy_nonoverlapping(bytes.as_ptr(), cursor as *mut u8, bytes.len()) };
    cursor + bytes.len()
}

#[inline]
pub fn make_room(cursor: usize) -> usize {
    if cursor & FULL == 0 { cursor } else { flush(cursor) }
}

#[inline(never)]
pub extern "C" fn flush(cursor: usize) -> usize {
    fork::notice();
    let stream = Stream::of(cursor);
    if stream.is_open() {
        commit(cursor);
        stream.log_committed(&SignalsBlocked::new(), None);
    }
    stream.call.continue_after_flush(cursor, stream.start())
}
