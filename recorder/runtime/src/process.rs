//! What all threads and modules of a process share.

use core::cell::UnsafeCell;
use core::sync::atomic::{AtomicU64, Ordering};

use crate::arena::{Arena, Buffer, Control, LARGE_EXTENT, STRIDE};
use crate::bindings::Bindings;
use crate::calls::Calls;
use crate::extents::Extents;
use crate::filters::Filters;
use crate::format::MAX_MODULES;
use crate::format::log::{PARENT_HAD_COMPANY, PARENT_HAD_NO_HANDLER};
use crate::labels::Labels;
use crate::module::Module;
use crate::observation::{ProcessObservation, Tables};
use crate::order::Tickets;
use crate::privacy::ProcessPrivacy;
use crate::protocol::{BUFFER_OFFSET, CALLEE_LIBRARY_BIT, CALLEE_RECORDED};
use crate::settings::Settings;
use crate::system::clock::Clock;
use crate::system::memory::{self, PAGE};
use crate::system::{task, tcb};
use crate::word::{Flag, Link, Word};

/// Threads take these in turn, since those that shared one would fight over its cache lines.
const SCRATCH_BUFFERS: usize = 32;
/// A call's time is stored in microseconds.
const MIN_STEP: u64 = 1000;

/// All zeros in a new child, however it was forked. So the lock is free there, even if another thread held it.
#[repr(C, align(4096))]
pub struct WipedPage {
    /// The process's number in its family, once the keeper has been told of it.
    pub number: Word,
    /// The thread that told it.
    pub founder: Word,
    /// The control block of the thread that holds the lock, or 0.
    lock: Word,
}

/// It starts as zeros, and most of it is never touched.
#[repr(C)]
pub struct Process {
    pub page: WipedPage,
    pub arena: Arena,
    /// Without it, all code writes to scratch and the arena is not used.
    pub is_recording: Flag,
    /// Code has run that may have filtered the process's system calls.
    pub may_be_filtered: Flag,
    pub uses_long_double: Flag,
    /// A thread may be in another floating-point mode than the first, after any call.
    pub has_float_modes: Flag,
    /// Whether runs are `--record-fn` calls, and not the whole process.
    pub records_calls: Flag,
    /// Whether any thread has entered recorded code. From then on, `records_calls` is settled.
    pub has_entered: Flag,
    /// Recorded code has run without a stream, here or in an ancestor.
    pub has_lost: Flag,
    pub parent_had_company: Flag,
    /// A handler has interrupted recorded code, here or in an ancestor.
    pub was_interrupted: Flag,
    pub has_executable: Flag,
    /// All its first modules were unloaded, and it began another run.
    pub began_anew: Flag,
    settings: UnsafeCell<Settings>,
    /// The first number that it had. Those of its ancestors are lower.
    pub first_number: Word,
    /// The id of the thread that is to get the main stream, or 0 once that is taken.
    pub main_thread: Word,
    pub streams_opened: Word,
    /// From all its ancestors together.
    pub inherited_bytes: Word,
    /// One more than the key whose destructor tells of a thread's end, or 0.
    pub thread_key: Word,
    pub thread_key_owner: Link<Module>,
    /// One more than the keeper's heartbeat when it last kept us waiting too long, or 0.
    pub stalled_at: Word,
    /// The keeper's first process, once it has forked away from this one's memory, or 0.
    pub child_to_reap: Word,
    pub calls: Calls,
    pub filters: Filters,
    pub privacy: ProcessPrivacy,
    pub observation: ProcessObservation,
    pub tickets: Tickets,
    clock: Clock,
    latest_time: AtomicU64,
    scratch_turn: Word,
    pub function_count: Word,
    pub module_count: Word,
    pub loaded_modules: Word,
    late_module_count: Word,
    pub labels: Labels,
    pub extents: Extents,
    late_modules: [[AtomicU64; 2]; MAX_MODULES],
    /// The keeper may read these at any time, so modules that come later have room of their own.
    pub first_bindings: Bindings,
    pub late_bindings: Bindings,
}

/// Holds the process's lock.
pub struct Guard(&'static Process);

impl Drop for Guard {
    fn drop(&mut self) {
        self.0.page.lock.set(0);
    }
}

impl Process {
    /// It comes with room for its scratch buffers, for an arena of that size and for its tables of observed bytes.
    pub fn allocate(settings: Option<Settings>, arena: usize) -> Option<&'static Self> {
        let (tables, is_cramped) = (size_of::<Self>() + (SCRATCH_BUFFERS + 2) * STRIDE + arena, arena < LARGE_EXTENT);
        let address = memory::allocate_apart(tables + Tables::bytes(is_cramped)).ok()?;
        // SAFETY: the memory is ours and is never released, nobody else has seen it, and zeros are a valid process.
        unsafe {
            memory::wipe_on_fork(address, PAGE);
            let process = &*(address as *const Self);
            settings.into_iter().for_each(|settings| process.settings.get().write(settings));
            process.observation.tables.place(address + tables, is_cramped);
            Some(process)
        }
    }

    /// Only for code of a module that is registered.
    #[inline]
    pub fn current() -> &'static Self {
        // SAFETY: registering sets it, and instrumented code registers its module before it calls anything else.
        unsafe { Module::own().process.get().unwrap_unchecked() }
    }

    fn scratch_start(&self) -> usize {
        (core::ptr::from_ref(self) as usize + size_of::<Self>()).next_multiple_of(STRIDE)
    }

    /// Where the arena is to be mapped.
    pub fn arena_room(&self) -> usize {
        self.scratch_start() + (SCRATCH_BUFFERS + 1) * STRIDE
    }

    /// A buffer that nobody reads.
    pub fn next_scratch(&self) -> &'static Buffer {
        let turn = self.scratch_turn.add(1) % SCRATCH_BUFFERS;
        // SAFETY: `allocate` made room for it.
        unsafe { Buffer::at(self.scratch_start() + turn * STRIDE + BUFFER_OFFSET as usize) }
    }

    pub fn settings(&self) -> &Settings {
        // SAFETY: only `allocate` writes them.
        unsafe { &*self.settings.get() }
    }

    /// The flags of `log::ANCESTRY` for a process that has just been forked.
    pub fn ancestry(&self) -> u64 {
        let no_handler = if self.was_interrupted.get() { 0 } else { PARENT_HAD_NO_HANDLER };
        if self.parent_had_company.get() { PARENT_HAD_COMPANY | no_handler } else { 0 }
    }

    pub fn control(&self) -> Option<&'static Control> {
        self.is_recording.get().then(|| self.arena.control())
    }

    /// `None` in a handler that has interrupted the holder. It spins, so hold it briefly.
    pub fn lock(&'static self) -> Option<Guard> {
        while !self.page.lock.replace(0, tcb::address()) {
            if self.page.lock.get() == tcb::address() {
                return None;
            }
            core::hint::spin_loop();
        }
        Some(Guard(self))
    }

    /// Where the kernel does not do that in a child.
    pub fn wipe_page(&self) {
        self.page.number.set(0);
        self.page.lock.set(0);
    }

    /// Control has come to us from inside a call of `callee`, which can have done anything unless it is one of libc's.
    #[inline]
    pub fn note_callee(&self, callee: usize) {
        let is_unknown = callee > CALLEE_RECORDED as usize && callee & CALLEE_LIBRARY_BIT as usize == 0;
        if is_unknown && !self.may_be_filtered.get() {
            self.may_be_filtered.set(true);
        }
        if is_unknown {
            self.observation.note_unknown_code();
            self.filters.note_callee(callee);
        }
    }

    /// Only a process that cannot have filtered its system calls has one.
    #[inline]
    pub fn reap_child(&self) {
        let child = self.child_to_reap.get();
        if child != 0 && self.child_to_reap.replace(child, 0) {
            task::reap(child);
        }
    }

    /// Nanoseconds since 1970, as of the kernel's last tick.
    pub fn rough_time(&self) -> u64 {
        self.clock.coarse()
    }

    /// Nanoseconds since 1970. Even by the coarse clock, it is no less than at an earlier call, and is after the start
    /// of the family's latest process.
    pub fn time(&self) -> u64 {
        let now = if self.may_be_filtered.get() { self.clock.coarse() } else { self.clock.precise() };
        let last_start = self.control().map_or(0, |control| control.last_start.load(Ordering::Relaxed));
        self.advance_time(now.max(last_start.saturating_add(MIN_STEP)))
    }

    /// Gives the time at which it starts.
    pub fn note_start(&self, now: u64) -> u64 {
        let started = self.advance_time(now);
        self.control().inspect(|control| _ = control.last_start.fetch_max(started, Ordering::Relaxed));
        started
    }

    fn advance_time(&self, time: u64) -> u64 {
        match self.latest_time.load(Ordering::Relaxed) {
            latest if latest >= time => latest,
            _ => self.latest_time.fetch_max(time, Ordering::Relaxed).max(time),
        }
    }

    /// The modules that the keeper did not find by itself, which a child must tell it of again.
    pub fn late_modules(&self) -> impl Iterator<Item = [u64; 2]> {
        let ids = self.late_modules.iter().take(self.late_module_count.get());
        ids.map(|id| id.each_ref().map(|word| word.load(Ordering::Relaxed)))
    }

    pub fn add_late_module(&self, id: [u64; 2], _: &Guard) {
        if let Some(slot) = self.late_modules.get(self.late_module_count.get()) {
            slot.iter().zip(id).for_each(|(slot, word)| slot.store(word, Ordering::Relaxed));
            self.late_module_count.add(1);
        }
    }

    pub fn forget_modules(&self, _: &Guard) {
        [&self.function_count, &self.module_count, &self.late_module_count].into_iter().for_each(|count| count.set(0));
    }
}
