//! A thread's state, and writing to its stream.

use core::mem::offset_of;
use core::sync::atomic::{AtomicU8, AtomicU32, Ordering};

use crate::arena::{Buffer, Inheritance, Lifeline, flags};
use crate::calls::{self, Call};
use crate::format;
use crate::format::missing::Cause;
use crate::observation::{self, ThreadObservation};
use crate::privacy::{Privacy, ProcessPrivacy, ThreadPrivacy};
use crate::process::Process;
use crate::protocol::site::KEEPS_FLOAT_MODE;
use crate::protocol::{self, ADDRESS_SLOTS, CALLEE_NONE, CALLEE_RECORDED, EVENT_CALLBACK};
use crate::stream::{self, Stream};
use crate::system::{floats, tcb};
use crate::word::{Flag, Link, Word};

/// Handlers that are nested deeper are not recorded.
const MAX_HANDLERS: usize = 3;

/// It lies in the thread's control block, which glibc does not clear when it gives a stack to another thread.
#[repr(C)]
pub struct Thread {
    pub cursor: Word,
    pub callee: Word,
    pub process_privacy: Link<ProcessPrivacy>,
    pub current_addresses: Link<[Word; ADDRESS_SLOTS]>,
    pub call_stack: Word,
    pub is_observing: Flag,
    pub is_sharing: Flag,
    pub is_ordered: Flag,
    /// Its stream or call has the address of `errno`.
    pub has_told_errno: Flag,
    pub observation: ThreadObservation,
    pub last_ticket: Word,
    /// Of the process that it has joined, or 0.
    pub process_number: Word,
    pub process: Link<Process>,
    pub lifeline: Link<Lifeline>,
    scratch: Link<Buffer>,
    /// How many handlers that interrupted recorded code are running.
    pub depth: Word,
    /// How many bytes of the outermost stream come before its buffer.
    pub position: Word,
    pub stream_number: AtomicU32,
    /// What glibc's block had as its id when it joined, and what its lifeline has.
    id: AtomicU32,
    lifeline_id: AtomicU32,
    /// Its id in the last child that it is known to have forked.
    forked_id: AtomicU32,
    /// Its id while it is joining, and otherwise 0.
    joining: AtomicU32,
    pub stream_kind: AtomicU8,
    pub has_entered: Flag,
    /// A handler ran recorded code while the thread was joining.
    pub missed_a_handler: Flag,
    /// It has told the keeper that its process is about to end.
    pub is_leaving: Flag,
    /// The child of its `vfork` runs in its place.
    pub is_in_vfork: Flag,
    /// It has called `fork`, and its stream does not say so yet.
    pub has_forked: Flag,
    pub has_told_of_threads: Flag,
    /// First that of code which is in no handler, or with `--record-fn` that of calls. Then one for each depth.
    streams: [Stream; 1 + MAX_HANDLERS],
    pub call: Call,
    pub privacy: ThreadPrivacy,
    /// The outermost stream's. A forked child needs them as they were at the fork, so no shared buffer can hold them.
    addresses: [Word; ADDRESS_SLOTS],
}

const _: () = assert!(size_of::<Thread>() <= tcb::UNUSED_SIZE);
const _: () = assert!(offset_of!(Thread, cursor) as u64 == protocol::CURSOR_FIELD);
const _: () = assert!(offset_of!(Thread, callee) as u64 == protocol::CALLEE_FIELD);
const _: () = assert!(offset_of!(Thread, process_privacy) as u64 == protocol::PRIVACY_FIELD);
const _: () = assert!(offset_of!(Thread, current_addresses) as u64 == protocol::ADDRESSES_FIELD);
const _: () = assert!(offset_of!(Thread, call_stack) as u64 == protocol::CALL_STACK_FIELD);
const _: () = assert!(offset_of!(Thread, is_observing) as u64 == protocol::OBSERVING_FIELD);
const _: () = assert!(offset_of!(Thread, is_sharing) as u64 == protocol::SHARING_FIELD);
const _: () = assert!(offset_of!(Thread, is_ordered) as u64 == protocol::ORDERED_FIELD);
const _: () = assert!(tcb::UNUSED as u64 == protocol::STATE_OFFSET);

impl Thread {
    #[inline]
    pub fn current() -> &'static Self {
        // SAFETY: that part of the block is ours, and holds zeros or what we left there.
        unsafe { &*((tcb::address() + tcb::UNUSED) as *const Self) }
    }

    #[inline]
    pub fn belongs_to(&self, process: &Process) -> bool {
        let is_same_process = self.process.get().is_some_and(|own| core::ptr::eq(own, process));
        is_same_process && self.process_number.get() == process.page.number.get() && self.is_alive()
    }

    /// False if this is what an earlier thread left, even one that had the same id.
    #[inline]
    pub fn is_alive(&self) -> bool {
        let is_ours = |lifeline: &Lifeline| lifeline.thread_id() == self.lifeline_id.load(Ordering::Relaxed);
        self.has_same_id() && self.lifeline.get().is_none_or(is_ours)
    }

    #[inline]
    pub fn has_same_id(&self) -> bool {
        self.id.load(Ordering::Relaxed) == tcb::thread_id()
    }

    pub fn note_fork(&self) {
        self.forked_id.store(tcb::thread_id(), Ordering::Relaxed);
    }

    pub fn has_come_through_fork(&self) -> bool {
        self.forked_id.load(Ordering::Relaxed) == tcb::thread_id()
    }

    /// While it is, handlers leave its state alone.
    #[inline]
    pub fn is_joining(&self) -> bool {
        self.joining.load(Ordering::Relaxed) == tcb::thread_id()
    }

    pub fn set_joining(&self, is_joining: bool) {
        self.joining.store(if is_joining { tcb::thread_id() } else { 0 }, Ordering::SeqCst);
    }

    /// As a thread that has run no recorded code.
    pub fn reset(&self, process: &Process) {
        self.scratch.set(Some(process.next_scratch()));
        self.forget_streams();
        self.callee.set(CALLEE_NONE as usize);
        self.depth.set(0);
        Privacy::of(process, self).begin_thread();
        [&self.has_entered, &self.is_in_vfork, &self.has_told_of_threads].into_iter().for_each(|flag| flag.set(false));
        self.outermost().setjmps.store(0, Ordering::Relaxed);
        self.call.reset();
        [&self.is_observing, &self.is_sharing, &self.is_ordered].into_iter().for_each(|flag| flag.set(false));
        self.last_ticket.set(0);
        self.observation.reset(&process.observation.tables);
        observation::begin_afresh(self);
        self.forget_addresses();
    }

    pub fn forget_streams(&self) {
        self.streams.iter().for_each(Stream::forget);
        self.cursor.set(self.scratch().start());
        self.use_addresses_of(None);
    }

    pub fn attach(&self, process: &'static Process, number: usize, lifeline: Option<&'static Lifeline>) {
        self.process.set(Some(process));
        self.lifeline.set(lifeline);
        self.is_leaving.set(false);
        [&self.id, &self.lifeline_id].into_iter().for_each(|id| id.store(tcb::thread_id(), Ordering::Relaxed));
        self.watch_lifeline();
        self.process_number.set(number);
    }

    /// It has ended, as far as we know.
    pub fn detach(&self) {
        self.callee.set(CALLEE_NONE as usize);
        self.process_number.set(0);
        self.id.store(0, Ordering::Relaxed);
        let lifeline = self.lifeline.get();
        self.lifeline.set(None);
        tcb::robust_list().watch(None);
        lifeline.inspect(|lifeline| lifeline.raise(flags::RETIRED));
    }

    pub fn change_id(&self, id: u32) {
        self.lifeline_id.store(id, Ordering::Relaxed);
        self.lifeline.get().inspect(|lifeline| lifeline.owner.store(id, Ordering::Release));
    }

    pub fn watch_lifeline(&self) {
        if let Some(lifeline) = self.lifeline.get() {
            tcb::robust_list().watch(Some(&lifeline.owner));
        }
    }

    /// Notes that recorded code ran without a stream. This cannot fail.
    pub fn mark_lost(&self, process: &Process) {
        process.has_lost.set(true);
        match (self.lifeline.get(), process.control()) {
            (Some(lifeline), _) => lifeline.raise(flags::LOST),
            (None, Some(control)) => control.has_stray_activity.set(true),
            (None, None) => {}
        }
    }

    pub fn lose(&self, process: &Process, cause: Cause) {
        self.mark_lost(process);
        process.control().inspect(|control| control.count_loss(cause, 0));
    }

    /// If so, the cursor may be in a register, and only its stream is known.
    pub fn in_recorded_code(&self) -> bool {
        self.callee.get() == CALLEE_RECORDED as usize
    }

    /// Claims the cursor, and gives what the callee was.
    pub fn resume_recorded_code(&self) -> usize {
        let callee = self.callee.get();
        self.callee.set(CALLEE_RECORDED as usize);
        callee
    }

    /// From the outermost inwards.
    pub fn streams(&self) -> &[Stream] {
        &self.streams
    }

    pub fn outermost(&self) -> &Stream {
        &self.streams[0]
    }

    /// `None` for a cursor into scratch.
    pub fn stream_at(&self, cursor: usize) -> Option<&Stream> {
        self.streams.iter().find(|stream| stream.holds(cursor))
    }

    /// Where code writes that is not part of any run.
    pub fn scratch(&self) -> &'static Buffer {
        self.scratch.get().unwrap_or_else(|| Process::current().next_scratch())
    }

    /// With no buffer, it uses its own.
    pub fn use_addresses_of(&self, buffer: Option<&'static Buffer>) {
        self.current_addresses.set(Some(buffer.map_or(&Self::current().addresses, |buffer| &buffer.addresses)));
    }

    pub fn uses_addresses_of(&self, buffer: &Buffer) -> bool {
        self.current_addresses.get().is_some_and(|addresses| core::ptr::eq(addresses, &buffer.addresses))
    }

    /// Puts an address into one of the current stream's slots, and gives the one that was there.
    #[inline]
    pub fn swap_address(&self, slot: usize, address: usize) -> usize {
        let slot = &self.current_addresses.get().unwrap_or(&Self::current().addresses)[slot];
        let last = slot.get();
        slot.set(address);
        last
    }

    pub fn forget_addresses(&self) {
        self.addresses.iter().for_each(|slot| slot.set(0));
    }

    /// Writes at most [`Buffer::MAX_WRITE_BYTES`] bytes.
    #[inline]
    pub fn put(&self, bytes: &[u8]) {
        self.cursor.set(stream::make_room(stream::write(self.cursor.get(), bytes)));
    }

    pub fn put_number(&self, mut number: u64) {
        let mut cursor = self.cursor.get();
        while number >= 0x80 {
            cursor = stream::write(cursor, &[number as u8 | 0x80]);
            number >>= 7;
        }
        self.cursor.set(stream::make_room(stream::write(cursor, &[number as u8])));
    }

    #[inline]
    pub fn put_input(&self, number: u64, is_withheld: bool) {
        if is_withheld { self.put(&protocol::WITHHELD) } else { self.put_number(number) }
    }

    pub fn put_bytes(&self, mut bytes: &[u8]) {
        self.put_number(bytes.len() as u64);
        while !bytes.is_empty() {
            let room = Buffer::ROOM.saturating_sub(Buffer::length_at(self.cursor.get()));
            let (part, rest) = bytes.split_at(bytes.len().min(room.max(1)));
            self.put(part);
            bytes = rest;
        }
    }

    /// Comes before each event by which unrecorded code hands over, since that may have changed the modes.
    #[inline(always)]
    pub fn put_modes(&self, process: &Process, site: u32) {
        observation::put_event(self);
        if site & KEEPS_FLOAT_MODE == 0 || process.has_float_modes.get() {
            self.put_float_mode(process);
        }
    }

    fn put_float_mode(&self, process: &Process) {
        if let mode @ 1.. = floats::mode() {
            process.has_float_modes.set(true);
            self.put(&[protocol::float_mode::EVENT | mode]);
            if mode & protocol::float_mode::ROUNDS != 0 {
                self.put(&[floats::direction()]);
            }
        }
    }

    pub fn put_callback(&self, process: &Process, function: u32) {
        self.observation.count.set(0);
        self.put_modes(process, 0);
        self.put(&(function << 2 | u32::from(EVENT_CALLBACK)).to_le_bytes());
        stream::commit_running(self.cursor.get());
    }

    /// Points the cursor at the new stream, or at scratch if there can be none.
    pub fn open_outermost(&self, process: &Process, kind: u64, inheritance: Option<Inheritance>) {
        self.stream_kind.store(kind as u8, Ordering::Relaxed);
        self.position.set(0);
        match self.outermost().open(process, self, kind, inheritance) {
            Ok(number) => self.stream_number.store(number, Ordering::Relaxed),
            Err(cause) => self.lose(process, cause),
        }
        self.cursor.set(self.outermost().buffer().unwrap_or_else(|| self.scratch()).start());
    }

    #[cold]
    pub fn enter_first(&self, process: &Process) {
        self.has_entered.set(true);
        process.has_entered.set(true);
        if process.records_calls.get() {
            process.calls.add_thread();
        } else {
            let is_main = process.main_thread.replace(tcb::thread_id() as usize, 0);
            if !is_main {
                process.observation.has_started_threads.set(true);
            }
            self.open_outermost(process, if is_main { format::STREAM_MAIN } else { format::STREAM_THREAD }, None);
        }
    }

    /// Where a handler writes that has interrupted recorded code. `None` for scratch.
    pub fn handler_buffer(&self, process: &Process) -> Option<&'static Buffer> {
        if self.is_joining() {
            self.missed_a_handler.set(!process.records_calls.get());
            return None;
        }
        if process.records_calls.get() {
            calls::disturb(self);
            return None;
        }
        let Some(stream) = self.streams.get(self.depth.get()) else {
            self.lose(process, Cause::NoMemory);
            return None;
        };
        if !stream.was_opened.get() {
            stream.setjmps.store(0, Ordering::Relaxed);
            _ = stream.open(process, self, format::STREAM_HANDLER, None).map_err(|cause| self.lose(process, cause));
        }
        stream.buffer()
    }
}
