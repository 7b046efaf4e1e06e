//! Labels, which the process keeps in its own memory so that a forked child can repeat them.

use core::cell::UnsafeCell;

use crate::arena::Notice;
use crate::format::MAX_TEXT_BYTES;
use crate::process::{Guard, Process};
use crate::thread::Thread;
use crate::word::{Flag, Word};
use crate::{calls, joining, waiting};

/// A call that finds none free is labelled all the same, but a child that it forks has the process's label.
const CALL_LABELS: usize = 256;

#[repr(C)]
pub struct Labels {
    own: Label,
    of_calls: [Label; CALL_LABELS],
}

#[repr(C)]
pub struct Label {
    is_taken: Flag,
    length: Word,
    bytes: UnsafeCell<[u8; MAX_TEXT_BYTES]>,
}

impl Label {
    /// # Safety
    /// Nothing may set it while the result is in use.
    pub unsafe fn get(&self) -> &[u8] {
        // SAFETY: the caller vouches for it.
        unsafe { &*self.bytes.get() }.get(..self.length.get()).unwrap_or_default()
    }

    /// # Safety
    /// Nothing else may use it meanwhile.
    pub unsafe fn set(&self, text: &[u8]) {
        let text = shortened(text);
        // SAFETY: the caller vouches for it.
        (unsafe { &mut *self.bytes.get() })[..text.len()].copy_from_slice(text);
        self.length.set(text.len());
    }

    pub fn give_back(&self) {
        self.is_taken.set(false);
    }
}

impl Labels {
    pub fn own<'a>(&'a self, _: &'a Guard) -> &'a [u8] {
        // SAFETY: it is only set under the lock.
        unsafe { self.own.get() }
    }

    pub fn set_own(&self, text: &[u8], _: &Guard) {
        // SAFETY: it is only used under the lock.
        unsafe { self.own.set(text) }
    }

    /// It is the caller's alone until it is given back.
    pub fn take_for_call(&self) -> Option<&Label> {
        self.of_calls.iter().find(|label| !label.is_taken.get() && !label.is_taken.swap(true))
    }
}

pub fn shortened(text: &[u8]) -> &[u8] {
    &text[..text.len().min(MAX_TEXT_BYTES)]
}

/// Labels the current run.
pub fn label(process: &'static Process, text: &[u8]) {
    let (thread, text) = (Thread::current(), shortened(text));
    joining::ensure(process, thread);
    if process.records_calls.get() {
        return calls::label(process, thread, text);
    }
    if let Some(guard) = process.lock().filter(|guard| process.labels.own(guard) != text) {
        process.labels.set_own(text, &guard);
        _ = waiting::post(process, thread, Notice::Label, text).map_err(|cause| thread.lose(process, cause));
    }
}
