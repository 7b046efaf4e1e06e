//! Logging the loads whose values replay could not know. `protocol::observation` gives the format.
//!
//! An *epoch* lasts until replay may next forget memory. A table notes the bytes that a thread has logged in its epoch,
//! and those are not logged again. The table only saves work: replay learns from each record, and nothing from the
//! lack of one. So threads may share a table, and race on it.

use core::arch::global_asm;
use core::mem::offset_of;
use core::ops::Range;

use crate::privacy::Privacy;
use crate::process::Process;
use crate::protocol::STATE_OFFSET;
use crate::protocol::observation::{
    EVENT, EVENT_MAPPED, EVENT_SHARING, IS_RECORD, IS_VOLATILE, LENGTH, MARK, SLOT, WITH_ERRNO,
};
use crate::protocol::site::{FORGETS, FORGETS_BUFFER, MAKES_POROUS};
use crate::system::glibc;
use crate::thread::Thread;
use crate::word::{Flag, Word};

const LINE_BYTES: usize = 64;
/// How many tables a process has, and how many entries each has: with ample address space, and with little.
const AMPLE: (usize, usize) = (8, 1 << 17);
const CRAMPED: (usize, usize) = (1, 1 << 12);
const MAX_MAPPINGS: usize = 32;
/// Odd numbers with no pattern, so that the salts of two epochs or threads hardly ever meet.
const EPOCH_STEP: usize = 0x9e37_79b9_7f4a_7c15;
const THREAD_STEP: usize = 0xd1b5_4a32_d192_ed03;

/// The bytes of one line of memory that were logged in one epoch.
#[repr(C)]
struct Entry {
    /// The line's number plus the epoch's salt.
    tag: Word,
    bytes: Word,
}

#[repr(C)]
pub struct ProcessObservation {
    /// Whether any unit is at `inputs`. Otherwise nothing is observed.
    pub logs_inputs: Flag,
    /// Code without a row has run, or can run at any time.
    is_open: Flag,
    /// Such code is not libc's, and so may have mapped memory that another process shares.
    has_unknown_code: Flag,
    /// As `protocol::site` defines it.
    is_porous: Flag,
    /// The allocator is not glibc's. Any function of libc's may call it, and write to its blocks without a log.
    pub has_own_allocator: Flag,
    pub has_handlers: Flag,
    /// How often a thread has made a call at which replay forgets.
    forgettings: Word,
    is_cramped: Flag,
    heap_start: Word,
    tables: Word,
    threads: Word,
    mapping_count: Word,
    /// The start and end of each mapping that a file or another process may change.
    mappings: [[Word; 2]; MAX_MAPPINGS],
}

#[repr(C)]
pub struct ThreadObservation {
    /// How many loads it has observed since its last record or callback.
    pub count: Word,
    salt: Word,
    /// The salt for the addresses of variables, which replay never forgets within a stream or call.
    lasting_salt: Word,
    /// The process's `forgettings` when it last looked.
    forgettings: Word,
    table: Word,
    index_mask: Word,
}

impl ProcessObservation {
    pub fn table_bytes(is_cramped: bool) -> usize {
        let (tables, entries) = if is_cramped { CRAMPED } else { AMPLE };
        tables * entries * size_of::<Entry>()
    }

    /// # Safety
    /// [`Self::table_bytes`] bytes must be mapped there for ever, aligned as a word is.
    pub unsafe fn place_tables(&self, address: usize, is_cramped: bool) {
        self.tables.set(address);
        self.is_cramped.set(is_cramped);
    }

    #[inline]
    pub fn open(&self) {
        if !self.is_open.get() {
            self.is_open.set(true);
        }
    }

    #[inline]
    pub fn note_unknown_code(&self) {
        if !self.has_unknown_code.get() {
            self.has_unknown_code.set(true);
            self.make_porous();
        }
    }

    #[inline]
    pub fn make_porous(&self) {
        if !self.is_porous.get() {
            self.is_porous.set(true);
        }
    }

    pub fn note_allocator(&self) {
        [&self.has_own_allocator, &self.is_open, &self.is_porous].into_iter().for_each(|flag| flag.set(true));
    }

    /// At the start of the process.
    pub fn note_heap(&self) {
        self.heap_start.set(glibc::find_break());
    }

    /// Once the list is full, its last entry grows to cover the later ones.
    pub fn add_mapping(&self, start: usize, length: usize) {
        self.open();
        self.make_porous();
        let end = start.saturating_add(length);
        if self.is_volatile(start) && self.is_volatile(end - 1) {
            return;
        }
        let [low, high] = &self.mappings[self.mapping_count.add(1).min(MAX_MAPPINGS - 1)];
        low.set(if high.get() == 0 { start } else { start.min(low.get()) });
        high.set(end.max(high.get()));
    }

    fn mappings(&self) -> impl Iterator<Item = Range<usize>> {
        self.mappings.iter().take(self.mapping_count.get()).map(|[low, high]| low.get()..high.get())
    }

    fn is_volatile(&self, address: usize) -> bool {
        self.mappings().any(|mapping| mapping.contains(&address))
    }

    /// Whether an address may lie in a mapping that unrecorded code has made.
    fn may_be_mapped_unseen(&self, address: usize) -> bool {
        let is_in_heap = (self.heap_start.get()..glibc::known_break()).contains(&address);
        self.has_unknown_code.get() && address != 0 && !is_in_heap && !self.is_volatile(address)
    }
}

impl ThreadObservation {
    pub fn reset(&self, process: &ProcessObservation) {
        let (tables, entries) = if process.is_cramped.get() { CRAMPED } else { AMPLE };
        let turn = process.threads.add(1);
        self.table.set(process.tables.get() + turn % tables * entries * size_of::<Entry>());
        self.index_mask.set(entries - 1);
        self.salt.set(turn.wrapping_mul(THREAD_STEP));
    }

    #[inline]
    pub fn begin_epoch(&self) {
        self.salt.set(self.salt.get().wrapping_add(EPOCH_STEP));
    }

    /// Notes that these bytes of a line are logged, and tells whether any was not yet.
    #[inline]
    fn mark(&self, line: usize, salt: usize, bytes: usize) -> bool {
        // SAFETY: the mask keeps the index within the table that `reset` chose, and any bytes are a valid entry.
        let entry = unsafe { &*(self.table.get() as *const Entry).add(line & self.index_mask.get()) };
        let tag = line.wrapping_add(salt);
        let marked = if entry.tag.get() == tag { entry.bytes.get() } else { 0 };
        entry.bytes.set(marked | bytes);
        entry.tag.set(tag);
        bytes & !marked != 0
    }

    /// The same for a run of bytes that is not empty.
    #[inline]
    fn mark_run(&self, address: usize, length: usize) -> bool {
        let last = address.wrapping_add(length - 1);
        let (first_line, last_line) = (address / LINE_BYTES, last / LINE_BYTES);
        (first_line..last_line + 1).fold(false, |is_new, line| {
            let from = if line == first_line { usize::MAX << (address % LINE_BYTES) } else { usize::MAX };
            let to = if line == last_line { usize::MAX >> (LINE_BYTES - 1 - last % LINE_BYTES) } else { usize::MAX };
            self.mark(line, self.salt.get(), from & to) | is_new
        })
    }
}

/// The thread goes on in a stream or call of which replay knows nothing yet.
pub fn begin_afresh(thread: &Thread) {
    thread.observation.begin_epoch();
    thread.observation.lasting_salt.set(thread.observation.salt.get());
    thread.observation.begin_epoch();
    thread.has_told_errno.set(false);
}

/// Makes the thread observe if its run needs that, or if it `lacks_memory` for the code that it is about to run.
#[inline]
pub fn adopt(process: &Process, thread: &Thread, lacks_memory: bool) {
    let is_needed = match process.records_calls.get() {
        true => thread.call.is_recorded(),
        false => lacks_memory || process.observation.is_open.get(),
    };
    let is_wanted = is_needed && process.observation.logs_inputs.get() && process.is_recording.get();
    // Until it has joined, it may have no table.
    thread.is_observing.set(is_wanted && !thread.is_joining());
}

/// Recorded code is about to read or run what replay cannot follow. Replay counts its loads from here on.
pub fn open(process: &Process, thread: &Thread, site: u32) {
    if site & MAKES_POROUS != 0 {
        process.observation.make_porous();
    }
    process.observation.open();
    thread.is_observing.set(!thread.is_joining());
}

/// After an atomic operation, or a call with these flags of `protocol::site`: begins an epoch if replay may have forgotten anything.
#[inline]
pub fn renew(process: &Process, thread: &Thread, site: u32) {
    let shared = &process.observation;
    if site & MAKES_POROUS != 0 {
        shared.make_porous();
    }
    // Replay takes the threads of such a child one by one.
    let is_porous = shared.is_porous.get() || process.parent_had_company.get() || thread.depth.get() > 0;
    if is_porous || site & (FORGETS | FORGETS_BUFFER) != 0 {
        thread.observation.begin_epoch();
    }
    if site & FORGETS != 0 && shared.is_open.get() && !glibc::is_single_threaded() {
        shared.forgettings.add(1);
    }
}

/// After a ticket: does the same for the calls of other threads that replay has passed by then.
#[inline]
pub fn catch_up(process: &Process, thread: &Thread) {
    let (forgettings, own) = (process.observation.forgettings.get(), &thread.observation);
    if own.forgettings.get() != forgettings {
        own.forgettings.set(forgettings);
        own.begin_epoch();
    }
}

/// Has the thread log its volatile loads from here on, if another thread or a handler may write what they read.
#[inline]
pub fn begin_sharing_if_due(process: &Process, thread: &Thread) {
    let has_company = || process.observation.has_handlers.get() || !glibc::is_single_threaded();
    // Handlers and `--record-fn` calls observe, and so log them anyway.
    let is_told = || thread.depth.get() == 0 && !process.records_calls.get() && !thread.is_joining();
    if !thread.is_sharing.get() && has_company() && process.observation.logs_inputs.get() && is_told() {
        thread.is_sharing.set(true);
        thread.put(&[EVENT_SHARING]);
    }
}

/// At the start of a `--record-fn` call. Two mappings may show the same bytes, which replay must not take to be apart.
pub fn put_mappings(process: &Process, thread: &Thread) {
    let put = |mapping: Range<usize>| {
        thread.put(&[EVENT_MAPPED]);
        [mapping.start, mapping.len()].into_iter().for_each(|number| thread.put_number(number as u64));
    };
    match process.observation.mapping_count.get() {
        0 | 1 => {}
        // Their sizes may be secret.
        _ if Privacy::current().holds_secrets() => [0..usize::MAX, 0..usize::MAX].into_iter().for_each(put),
        _ => process.observation.mappings().for_each(put),
    }
}

/// Comes before each event by which unrecorded code hands over.
#[inline]
pub fn put_event(thread: &Thread) {
    if !thread.is_observing.get() {
    } else if thread.has_told_errno.get() || Privacy::current().holds_secrets() {
        // A new thread's address shows the sizes of earlier mappings, which may be secret.
        thread.put(&[EVENT]);
    } else {
        thread.has_told_errno.set(true);
        thread.put(&[EVENT | WITH_ERRNO]);
        thread.put_number(glibc::errno_address() as u64);
    }
}

// `__retrocheck_observe(cursor, address, value, size - 1) -> cursor`, in LLVM's `preserve_most` convention. It is
// `ThreadObservation::mark` for the usual case that the load's first and last byte are marked.
global_asm!(
    r#"
    .pushsection .text.__retrocheck_observe, "ax", @progbits
    .globl __retrocheck_observe
    .type __retrocheck_observe, @function
    .balign 64
__retrocheck_observe:
    .cfi_startproc
    cmp byte ptr fs:[{is_observing}], 0
    je 2f
    inc qword ptr fs:[{state} + {count}]
    mov rax, rsi
    shr rax, 6
    mov r11, rax
    add rax, qword ptr fs:[{state} + {salt}]
    and r11, qword ptr fs:[{state} + {index_mask}]
    shl r11, 4
    add r11, qword ptr fs:[{state} + {table}]
    cmp rax, [r11]
    jne __retrocheck_log_load
    mov r11, [r11 + 8]
    lea rax, [rsi + rcx]
    bt r11, rsi
    jnc __retrocheck_log_load
    bt r11, rax
    jnc __retrocheck_log_load
2:
    mov rax, rdi
    ret
    .cfi_endproc
    .size __retrocheck_observe, . - __retrocheck_observe
    .popsection
    "#,
    state = const STATE_OFFSET as usize + offset_of!(Thread, observation),
    is_observing = const STATE_OFFSET as usize + offset_of!(Thread, is_observing),
    count = const offset_of!(ThreadObservation, count),
    salt = const offset_of!(ThreadObservation, salt),
    index_mask = const offset_of!(ThreadObservation, index_mask),
    table = const offset_of!(ThreadObservation, table),
);

/// A load that has been counted. The value is the one that the program got, which memory may no longer hold.
pub extern "C" fn log_load(cursor: usize, address: usize, value: u64, last: usize) -> usize {
    let thread = Thread::current();
    thread.cursor.set(cursor);
    log(thread, address, &value.to_le_bytes()[..=last % size_of::<u64>()]);
    thread.cursor.get()
}

/// The program has read these bytes at `address`. They may lie elsewhere, as a copy does.
pub fn observe_bytes(address: usize, bytes: &[u8]) {
    let thread = Thread::current();
    thread.observation.count.set(thread.observation.count.get() + 1);
    if !bytes.is_empty() {
        log(thread, address, bytes);
    }
}

/// The program uses a global at that address. It is logged as a load of no bytes.
pub extern "C" fn locate(cursor: usize, address: usize) -> usize {
    let thread = Thread::current();
    let observation = &thread.observation;
    observation.count.set(observation.count.get() + 1);
    // The line's own entry stays free for its bytes.
    let line = !(address / LINE_BYTES);
    if !observation.mark(line, observation.lasting_salt.get(), 1 << (address % LINE_BYTES)) {
        return cursor;
    }
    thread.cursor.set(cursor);
    put_record(thread, address, &[], 0);
    thread.cursor.get()
}

/// After a volatile load, which counts as observed. Its address is 0 if it is a variable's. Replay forgets at the record,
/// so this one is written even where there are secrets.
pub extern "C" fn handshake(cursor: usize, address: usize) -> usize {
    let (process, thread) = (Process::current(), Thread::current());
    thread.observation.count.set(thread.observation.count.get() + 1);
    let has_unseen_threads = !glibc::is_single_threaded() && !thread.is_ordered.get();
    if !has_unseen_threads && !process.observation.may_be_mapped_unseen(address) {
        return cursor;
    }
    thread.observation.begin_epoch();
    thread.cursor.set(cursor);
    put_header(thread, IS_VOLATILE, 0);
    thread.cursor.get()
}

#[inline]
fn log(thread: &Thread, address: usize, bytes: &[u8]) {
    if Process::current().observation.is_volatile(address) {
        put_record(thread, address, bytes, IS_VOLATILE);
    } else if thread.observation.mark_run(address, bytes.len()) {
        put_record(thread, address, bytes, 0);
    }
}

#[inline]
fn put_record(thread: &Thread, address: usize, bytes: &[u8], flags: u8) {
    if Privacy::current().holds_secrets() {
        return;
    }
    let length = bytes.len().min(LENGTH.into()) as u8;
    put_header(thread, flags | length, thread.swap_address(SLOT.into(), address) ^ address);
    if length == LENGTH { thread.put_bytes(bytes) } else { thread.put(bytes) }
}

#[inline]
fn put_header(thread: &Thread, flags: u8, change_of_address: usize) {
    thread.put(&[MARK[0], MARK[1], MARK[2], IS_RECORD | flags]);
    thread.put_number(thread.observation.count.get() as u64);
    thread.put_number(change_of_address as u64);
    thread.observation.count.set(0);
}
