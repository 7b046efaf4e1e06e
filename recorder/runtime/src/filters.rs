//! Whether the program's side may ask the kernel which memory is readable, without a seccomp filter killing the process for it.
//!
//! The keeper can tell, but takes milliseconds, which is too long for each call of a server. So its answer stands until
//! the process next has a *chance* to install a filter: by a call that is made for that, or by the first call of a
//! function that was built without the recorder.

use crate::arena::{Lifeline, flags};
use crate::process::Process;
use crate::thread::Thread;
use crate::waiting;
use crate::word::{Flag, Word};

const CALLEE_BITS: u32 = 11;
/// How many slots a callee may lie from its own.
const MAX_DISTANCE: usize = 16;

#[repr(C)]
pub struct Filters {
    chances: Word,
    /// One more than `chances` was when the keeper last found no filter.
    cleared: Word,
    /// Some thread has one. That is for good, since a filter cannot be removed.
    is_filtered: Flag,
    /// A hash table of the unrecorded functions that have been called.
    callees: [Word; 1 << CALLEE_BITS],
}

impl Filters {
    pub fn note_chance(&self) {
        self.chances.add(1);
    }

    pub fn note_callee(&self, callee: usize) {
        let home = callee.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (usize::BITS - CALLEE_BITS);
        for slot in (home..home + MAX_DISTANCE).map(|index| &self.callees[index % self.callees.len()]) {
            if slot.get() == callee {
                return;
            }
            if slot.get() == 0 && slot.replace(0, callee) {
                return self.note_chance();
            }
        }
    }
}

/// Whether no thread of the process has a filter that the program installed.
pub fn has_none(process: &Process, thread: &Thread) -> bool {
    let (filters, chances) = (&process.filters, process.filters.chances.get());
    if filters.is_filtered.get() {
        return false;
    }
    if !process.may_be_filtered.get() || filters.cleared.get() == chances + 1 {
        return true;
    }
    let Some(control) = process.control() else { return false };
    let is_sibling = |lifeline: &&Lifeline| lifeline.is_alive_in(thread.process_number.get());
    let siblings = || control.lifelines().iter().filter(is_sibling);
    siblings().for_each(|lifeline| lifeline.raise(flags::ASKING));
    control.has_questions.swap(true);
    let any_has = |flag| siblings().any(|lifeline| lifeline.flags() & flag != 0);
    if waiting::until(process, control, false, || !any_has(flags::ASKING)).is_err() {
        return false;
    }
    if any_has(flags::FILTERED) {
        filters.is_filtered.set(true);
        return false;
    }
    filters.cleared.set(chances + 1);
    true
}
