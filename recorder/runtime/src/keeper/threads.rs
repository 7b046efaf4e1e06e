//! What the keeper learns of the family's threads, from their lifelines and from the kernel.

use alloc::vec::Vec;
use core::sync::atomic::Ordering;

use super::exit_cause::ExitCause;
use super::store::Name;
use crate::arena::{Control, flags};
use crate::system::file::File;
use crate::system::task;

/// A namespace of process ids hands out those below this only once.
const RESERVED_IDS: u32 = 300;

/// One lifeline at the start of a pass. All that its thread did before that is in the arena.
#[derive(Clone, Copy, Default)]
pub struct ThreadSnapshot {
    /// 0 if it is free, or only just claimed.
    pub process: u64,
    /// 0 once it has died.
    pub id: u32,
    pub flags: u32,
    pub has_ended: bool,
}

pub fn snapshot_all(control: &Control, is_family_over: bool, snapshots: &mut Vec<ThreadSnapshot>) {
    snapshots.clear();
    snapshots.extend(control.lifelines().iter().map(|lifeline| {
        let has_died = lifeline.has_died() || is_family_over;
        let flags = lifeline.flags();
        let has_ended = has_died || flags & flags::RETIRED != 0;
        ThreadSnapshot { process: lifeline.process.load(Ordering::Acquire), id: lifeline.thread_id(), flags, has_ended }
    }));
}

/// What the snapshots have shown of a process.
#[derive(Default)]
pub struct Life {
    // At this pass.
    seen_threads: usize,
    pub living_threads: usize,
    is_leaving: bool,
    // At any pass.
    has_exited: bool,
    pub had_company: bool,
    pub has_lost: bool,
    /// It is gone, or a thread that would have said so first has ended without that.
    has_casualty: bool,
    /// The id of the thread that was seen first. In a forked child that is the process's own.
    first_id: Option<u32>,
    pub exit_cause: Option<ExitCause>,
}

impl Life {
    pub fn begin_pass(&mut self, is_family_over: bool) {
        (self.seen_threads, self.living_threads, self.is_leaving) = (0, 0, false);
        self.has_casualty |= is_family_over;
    }

    pub fn see(&mut self, ThreadSnapshot { id, flags, has_ended, .. }: ThreadSnapshot) {
        self.first_id.get_or_insert(id);
        let has = |flag| flags & flag != 0;
        self.seen_threads += 1;
        self.living_threads += usize::from(!has_ended);
        self.is_leaving |= has(flags::LEAVING);
        self.has_exited |= has(flags::EXITED) || (has(flags::LEAVING) && has_ended);
        self.had_company |= self.seen_threads > 1;
        self.has_lost |= has(flags::LOST);
        self.has_casualty |= has_ended && !has(flags::RETIRED | flags::MAY_END_SILENTLY);
    }

    /// After all its threads have been seen. `wants_exit_cause` once that is worth a descriptor.
    pub fn end_snapshots(&mut self, wants_exit_cause: bool, first_thread: u32) {
        if self.living_threads == 0 && !self.is_over() {
            self.has_casualty = self.exit_cause.as_ref().is_some_and(ExitCause::is_gone);
        }
        if self.is_over() {
            self.has_exited =
                self.has_exited || self.exit_cause.take().is_some_and(|exit_cause| exit_cause.saw_it_leave());
        } else if wants_exit_cause && self.exit_cause.is_none() && !self.is_exiting() {
            let id = self.first_id.as_mut().map(core::mem::take).filter(|&id| id != 0 && is_ours(id, first_thread));
            self.exit_cause = id.and_then(ExitCause::of);
        }
    }

    pub fn is_exiting(&self) -> bool {
        self.has_exited || self.is_leaving
    }

    /// A process whose recorded threads have all retired may yet start another.
    pub fn is_over(&self) -> bool {
        self.living_threads == 0 && (self.has_casualty || self.has_exited)
    }
}

/// Tells each thread that asks whether it has a seccomp filter that the keeper lacks. Where `/proc` cannot say, it has.
pub fn answer_questions(control: &Control, first_thread: u32) {
    if !control.has_questions.get() || !control.has_questions.swap(false) {
        return;
    }
    let own = filters(Name::new("/proc/self"));
    for lifeline in control.lifelines().iter().filter(|lifeline| lifeline.flags() & flags::ASKING != 0) {
        let id = lifeline.thread_id();
        if !is_ours(id, first_thread) || own.is_none() || filters(Name::new("/proc/").and_number(id.into())) != own {
            lifeline.raise(flags::FILTERED);
        }
        lifeline.lower(flags::ASKING);
    }
}

/// An id that is lower than the keeper's and was never reused is from another namespace, and means nothing here.
fn is_ours(id: u32, first_thread: u32) -> bool {
    id == first_thread || id >= RESERVED_IDS || id > task::id()
}

/// The lines of a thread's status that give its seccomp mode and its number of filters.
fn filters(folder: Name) -> Option<Vec<u8>> {
    let mut room = [0; 4096];
    let status = File::open(folder.and("/status").as_c_str()).ok()?.read(&mut room).ok()?;
    let lines = Vec::from_iter(status.split(|&byte| byte == b'\n').filter(|line| line.starts_with(b"Seccomp")));
    // Before Linux 5.9 there is no count, so only the lack of any filter is certain.
    (lines.len() == 2 || lines == [b"Seccomp:\t0"]).then(|| lines.concat())
}
