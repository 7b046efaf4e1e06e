//! The table of the bytes that a thread has logged in its epoch.
//!
//! It only saves work: replay learns from each record, and nothing from the lack of one. So threads may share a table, and
//! race on it.

use core::arch::global_asm;
use core::mem::offset_of;

use crate::protocol::STATE_OFFSET;
use crate::thread::Thread;
use crate::word::{Flag, Word};

const LINE_BYTES: usize = 64;
/// How many tables a process has, and how many entries each has: with ample address space, and with little.
const AMPLE: (usize, usize) = (8, 1 << 17);
const CRAMPED: (usize, usize) = (1, 1 << 12);
/// For more, a new epoch is cheaper.
const MAX_UNMARKED_BYTES: usize = 256 << 10;
/// Odd numbers with no pattern, so that the salts of two epochs or threads hardly ever meet.
const EPOCH_STEP: usize = 0x9e37_79b9_7f4a_7c15;
const THREAD_STEP: usize = 0xd1b5_4a32_d192_ed03;

/// The bytes of one line of memory that were logged in one epoch.
#[repr(C)]
struct Entry {
    /// The *tag*, which is the line's number plus the epoch's salt, XOR `bytes`. So halves that two threads wrote fit no tag.
    check: Word,
    bytes: Word,
}

impl Entry {
    #[inline]
    fn marked(&self, tag: usize) -> usize {
        let bytes = self.bytes.get();
        if self.check.get() ^ bytes == tag { bytes } else { 0 }
    }

    #[inline]
    fn set(&self, tag: usize, bytes: usize) {
        self.bytes.set(bytes);
        self.check.set(tag ^ bytes);
    }
}

/// All of a process's, which its threads take in turn.
#[repr(C)]
pub struct Tables {
    start: Word,
    threads: Word,
    is_cramped: Flag,
}

#[repr(C)]
pub struct ThreadObservation {
    /// How many loads it has observed since its last record or callback.
    pub count: Word,
    salt: Word,
    /// The salt for the addresses of variables, which replay never forgets within a stream or call.
    lasting_salt: Word,
    /// The process's `forgettings` when it last looked.
    pub(super) forgettings: Word,
    table: Word,
    index_mask: Word,
}

impl Tables {
    pub fn bytes(is_cramped: bool) -> usize {
        let (tables, entries) = if is_cramped { CRAMPED } else { AMPLE };
        tables * entries * size_of::<Entry>()
    }

    /// # Safety
    /// [`Self::bytes`] bytes must be mapped there for ever, aligned as a word is.
    pub unsafe fn place(&self, address: usize, is_cramped: bool) {
        self.start.set(address);
        self.is_cramped.set(is_cramped);
    }
}

impl ThreadObservation {
    pub fn reset(&self, process: &Tables) {
        let (tables, entries) = if process.is_cramped.get() { CRAMPED } else { AMPLE };
        let turn = process.threads.add(1);
        self.table.set(process.start.get() + turn % tables * entries * size_of::<Entry>());
        self.index_mask.set(entries - 1);
        self.salt.set(turn.wrapping_mul(THREAD_STEP));
    }

    #[inline]
    pub fn begin_epoch(&self) {
        self.salt.set(self.salt.get().wrapping_add(EPOCH_STEP));
    }

    /// Has these bytes logged again when they are next loaded.
    pub fn unmark(&self, start: usize, length: usize) {
        match length {
            0 => {}
            1..MAX_UNMARKED_BYTES => {
                (start / LINE_BYTES..=start.saturating_add(length - 1) / LINE_BYTES).for_each(|line| {
                    let (entry, tag) = (self.entry(line), line.wrapping_add(self.salt.get()));
                    if entry.marked(tag) != 0 {
                        entry.set(tag, 0);
                    }
                })
            }
            _ => self.begin_epoch(),
        }
    }

    /// As a new epoch, but the addresses of variables are logged again too.
    pub(super) fn forget_all(&self) {
        self.begin_epoch();
        self.lasting_salt.set(self.salt.get());
        self.begin_epoch();
    }

    /// Notes that a variable's address is logged, and tells whether it was not yet.
    #[inline]
    pub(super) fn mark_variable(&self, address: usize) -> bool {
        // The line's own entry stays free for its bytes.
        self.mark(!(address / LINE_BYTES), self.lasting_salt.get(), 1 << (address % LINE_BYTES))
    }

    #[inline]
    fn entry(&self, line: usize) -> &Entry {
        // SAFETY: the mask keeps the index within the table that `reset` chose, and any bytes are a valid entry.
        unsafe { &*(self.table.get() as *const Entry).add(line & self.index_mask.get()) }
    }

    /// Notes that these bytes of a line are logged, and tells whether any was not yet.
    #[inline]
    fn mark(&self, line: usize, salt: usize, bytes: usize) -> bool {
        let (entry, tag) = (self.entry(line), line.wrapping_add(salt));
        let marked = entry.marked(tag);
        entry.set(tag, marked | bytes);
        bytes & !marked != 0
    }

    /// The same for a run of bytes that is not empty.
    #[inline]
    pub(super) fn mark_run(&self, address: usize, length: usize) -> bool {
        let last = address.wrapping_add(length - 1);
        let (first_line, last_line) = (address / LINE_BYTES, last / LINE_BYTES);
        (first_line..last_line + 1).fold(false, |is_new, line| {
            let from = if line == first_line { usize::MAX << (address % LINE_BYTES) } else { usize::MAX };
            let to = if line == last_line { usize::MAX >> (LINE_BYTES - 1 - last % LINE_BYTES) } else { usize::MAX };
            self.mark(line, self.salt.get(), from & to) | is_new
        })
    }
}

// `__retrocheck_observe(cursor, address, value, size - 1) -> cursor`, in LLVM's `preserve_most` convention. It is
// `ThreadObservation::mark` for the usual case that the load's bytes lie in one line, and are all marked.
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
    xor rax, [r11]
    cmp rax, [r11 + 8]
    jne __retrocheck_log_load
    // How many bytes from the address on are marked, up to eight.
    mov r11, rcx
    mov ecx, esi
    shr rax, cl
    mov rcx, r11
    not eax
    or eax, 256
    rep bsf eax, eax
    cmp eax, ecx
    jbe __retrocheck_log_load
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
