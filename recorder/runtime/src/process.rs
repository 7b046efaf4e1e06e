//! What all threads and modules share, and the lock that guards it and the store.

use core::cell::UnsafeCell;
use core::ops::{Deref, DerefMut};

use crate::compress::Packed;
use crate::format::{self, MOST_MODULES, log};
use crate::log::{Appender, Label, Log, Preamble};
use crate::module::Module;
use crate::store::Store;
use crate::stream::Stream;
use crate::system::glibc::{self, ThreadKey};
use crate::system::{SignalsBlocked, clock};
use crate::thread::{self, Thread};
use crate::word::{Link, Word};
use crate::{fork, settings};

/// An event has 30 bits for a function's number.
const MOST_FUNCTIONS: u64 = 1 << 30;

pub struct Process {
    /// Whether new streams may be opened.
    pub recording: bool,
    /// Whether any thread has entered recorded code. From then on, [`records_calls`] is settled.
    pub entered: bool,
    pub main_stream_taken: bool,
    pub parent_had_company: bool,
    pub streams_opened: u32,
    /// Every thread's streams. It changes by single stores, since a fork may copy it at any moment.
    pub streams: Link<Stream>,
    pub thread_key: Option<ThreadKey>,
    pub log: Log,
    pub store: Store,
    label: Label,
    function_count: u64,
    module_count: usize,
    modules: [[u64; 2]; MOST_MODULES],
}

struct Shared(UnsafeCell<Process>);

// SAFETY: it is only reached through `lock`.
unsafe impl Sync for Shared {}

static PROCESS: Shared = Shared(UnsafeCell::new(Process {
    recording: false,
    entered: false,
    main_stream_taken: false,
    parent_had_company: false,
    streams_opened: 0,
    streams: Link::none(),
    thread_key: None,
    log: Log::UNWRITTEN,
    store: Store::NOWHERE,
    label: Label::EMPTY,
    function_count: 0,
    module_count: 0,
    modules: [[0; 2]; MOST_MODULES],
}));

static RECORDS_CALLS: Word = Word::new(0);

/// Whether runs are `--record-fn` calls, and not the whole process.
pub fn records_calls() -> bool {
    RECORDS_CALLS.get() != 0
}

/// Signals must be blocked, or a handler could wait for the lock that its own thread holds.
pub fn lock(blocked: &SignalsBlocked) -> Guard<'_> {
    fork::page().lock.acquire();
    Guard { _blocked: blocked }
}

pub struct Guard<'a> {
    _blocked: &'a SignalsBlocked,
}

impl Deref for Guard<'_> {
    type Target = Process;

    fn deref(&self) -> &Process {
        // SAFETY: we hold the lock.
        unsafe { &*PROCESS.0.get() }
    }
}

impl DerefMut for Guard<'_> {
    fn deref_mut(&mut self) -> &mut Process {
        // SAFETY: we hold the lock.
        unsafe { &mut *PROCESS.0.get() }
    }
}

impl Drop for Guard<'_> {
    fn drop(&mut self) {
        fork::page().lock.release();
    }
}

impl Process {
    fn start(&mut self, first_to_register: &Module) {
        if glibc::is_privileged() || !settings::read() {
            return;
        }
        let store = glibc::variable(b"RETROCHECK_STORE=")
            .or_else(|| Module::own().built_in_store())
            .or_else(|| first_to_register.built_in_store());
        self.recording = self.store.locate(store.unwrap_or(format::DEFAULT_STORE.as_bytes())).is_some();
        self.label.set(glibc::variable(b"RETROCHECK_LABEL=").unwrap_or_default());
        self.thread_key = ThreadKey::create(thread::at_end);
        glibc::at_fork(fork::in_child);
    }

    fn add_module(&mut self, module: &Module) {
        if module.thread_offset.get() != 0 {
            return;
        }
        self.function_count = module.number_functions(self.function_count);
        if module.records_calls() && !self.entered {
            clock::use_vdso();
            RECORDS_CALLS.set(1);
        }
        if self.recording && self.keep_module(module).is_none() {
            // Streams that are open will name functions that the store does not have.
            self.recording = false;
            self.log.mark_lost_activity();
        }
        module.thread_offset.set(Thread::offset());
    }

    fn keep_module(&mut self, module: &Module) -> Option<()> {
        (self.function_count <= MOST_FUNCTIONS).then_some(())?;
        let id = module.id();
        *self.modules.get_mut(self.module_count)? = id;
        if !module.is_stripped() {
            self.store.keep_module(module, id)?;
        }
        if self.log.exists() {
            self.open_log()?.append_words(log::MODULES, 0, &id)?;
        }
        self.module_count += 1;
        Some(())
    }

    /// The log is created for the first stream, so a process that records nothing leaves no run.
    pub fn create_log(&mut self) -> Option<()> {
        if self.log.exists() {
            return Some(());
        }
        let flags = if self.parent_had_company { log::PARENT_HAD_COMPANY } else { 0 };
        let preamble = Preamble { flags, modules: self.modules.get(..self.module_count)?, label: self.label.get() };
        self.log.create(&mut self.store, &preamble)
    }

    pub fn open_log(&mut self) -> Option<Appender<'_>> {
        self.log.open(&mut self.store)
    }

    pub fn streams(&self) -> impl Iterator<Item = &'static Stream> + use<> {
        core::iter::successors(self.streams.get(), |stream| stream.next.get())
    }
}

/// The host's own module comes first, even if a library's constructor runs before its own.
pub extern "C" fn register(module: &Module) {
    fork::notice();
    let blocked = SignalsBlocked::new();
    let mut process = lock(&blocked);
    if Module::own().thread_offset.get() == 0 {
        process.start(module);
        process.add_module(Module::own());
    }
    process.add_module(module);
}

pub fn label(text: &[u8]) {
    let blocked = SignalsBlocked::new();
    let mut process = lock(&blocked);
    if process.label.get() != text {
        process.label.set(text);
        if let Some(mut log) = process.open_log() {
            log.append(log::LABEL, 0, &Packed::plain(text));
        }
    }
}

/// At a normal exit, or when a library that is its own host is unloaded. Other threads may still be writing, so their
/// buffers stay. Recorded code that runs later opens a new stream, which is never closed.
pub extern "C" fn finish(_: usize) {
    let blocked = SignalsBlocked::new();
    // A child that never came back to recorded code has no run, and its streams are still its parent's.
    if !fork::is_unnoticed() {
        Thread::current().finish(&blocked);
    }
    let mut process = lock(&blocked);
    if !fork::is_unnoticed() {
        let Process { log, store, .. } = &mut *process;
        log.end(store);
    }
    // The key's destructor is about to be unloaded.
    if let Some(key) = process.thread_key.take() {
        key.delete();
    }
}
