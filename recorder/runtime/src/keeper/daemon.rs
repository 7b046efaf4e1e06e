//! Turns the keeper into a daemon, which is put off until the run has lasted.
//!
//! Copying the program's address space is a third of what a short run would pay. So the keeper begins on the program's
//! own memory where that is safe, and forks away from it when it detaches.

use core::ops::Range;
use core::sync::atomic::Ordering;

use crate::arena::Control;
use crate::module::Module;
use crate::process::Process;
use crate::system::futex::RobustList;
use crate::system::memory::{self, ADDRESS_SPACE, PAGE};
use crate::system::task::{self, Resource};
use crate::system::{elf, glibc, heap};

/// Before Linux 5.16, a crash that dumps core kills every process that shares the memory.
const MIN_KERNEL_TO_SHARE: u32 = 5 << 16 | 16 << 8;

static ROBUST_LIST: RobustList = RobustList::new();

/// Whether the keeper may begin on the program's memory. It may not if the program can give up a right, which it could
/// take back through the keeper, or can go on by `exec`, and so would never reap it.
pub fn can_share_memory_with(first: &'static Module) -> bool {
    let (mut kernel, mut has_other_libraries, mut is_executable) = (0, false, true);
    elf::for_each_object(|object| {
        let is_first = core::mem::take(&mut is_executable);
        // glibc gives up no right unless it is told to.
        has_other_libraries |= !is_first && !glibc::owns(object);
        if object.extent().contains(&glibc::vdso()) {
            kernel = object.note(b"Linux\0", 0).and_then(<[u8]>::first_chunk).map_or(0, |it| u32::from_le_bytes(*it));
        }
    });
    let is_plain = !(first.has_company() || first.needs_keeper_apart() || first.reads_mappings());
    is_plain
        && glibc::is_dynamic()
        && !has_other_libraries
        && kernel >= MIN_KERNEL_TO_SHARE
        && glibc::is_single_threaded()
}

pub struct Daemon {
    /// The process whose memory it shares, and whose child it is.
    pub host: Option<&'static Process>,
    /// Where this process's memory has a mapping of the tether, which only the family's may.
    pub tether_page: Option<usize>,
    /// The keeper's code, the arena, and its stack and heap, if it needs nothing else.
    pub needed: Option<[Range<usize>; 3]>,
    /// With the environment, and up to the program's path, which is last on the first stack.
    pub command_line: Range<usize>,
}

impl Daemon {
    /// In a process that has just become the keeper.
    pub fn take_over(&mut self, control: &'static Control) {
        control.keeper.store(task::id(), Ordering::SeqCst);
        ROBUST_LIST.register();
        ROBUST_LIST.watch(Some(&control.keeper));
        task::set_name(c"retrocheck");
        self.release_tether(control);
    }

    /// Unmaps the tether, as soon as no process of the family shares the keeper's memory.
    pub fn release_tether(&mut self, control: &Control) {
        let is_alone = self.host.is_none() || control.lifelines().first().is_some_and(|first| first.has_died());
        if let Some(page) = self.tether_page.take_if(|_| is_alone) {
            // SAFETY: nothing ever touches that page.
            unsafe { memory::release(page, PAGE) };
        }
    }

    /// Leaves the program's memory and session. With `keeps_modules`, their archives stay within reach.
    pub fn detach(mut self, control: &'static Control, keeps_modules: bool) {
        if let Some(host) = self.host.take() {
            // SAFETY: the keeper has one thread, and holds no lock.
            match unsafe { task::fork() } {
                Ok(0) => self.take_over(control),
                forked => {
                    // If that failed, the keeper's end is to show.
                    ROBUST_LIST.watch(forked.is_err().then_some(&control.keeper));
                    host.child_to_reap.set(task::id() as usize);
                    task::exit()
                }
            }
        }
        task::leave_session();
        task::hide_memory();
        [Resource::ProcessorTime, Resource::Descriptors].into_iter().for_each(Resource::raise_limit);
        // The rest is a copy of the program, which may be large. And nothing that looks for the program by its command
        // line should find the keeper.
        // SAFETY: the keeper has copied all that it needs to its heap, and runs on a stack of its own.
        unsafe {
            if let Some(needed) = self.needed.filter(|_| heap::is_within_start() && !keeps_modules) {
                release_all_but(needed);
            } else {
                let start = self.command_line.start & !(PAGE - 1);
                memory::release(start, self.command_line.end.saturating_sub(start));
            }
        }
    }
}

/// # Safety
/// Nothing else may be used again.
unsafe fn release_all_but(mut kept: [Range<usize>; 3]) {
    kept.sort_unstable_by_key(|range| range.start);
    let mut start = 0;
    for range in kept.into_iter().chain(core::iter::once(ADDRESS_SPACE..ADDRESS_SPACE)) {
        // SAFETY: the caller gives it up.
        unsafe { memory::release(start, (range.start & !(PAGE - 1)).saturating_sub(start)) };
        start = range.end.next_multiple_of(PAGE);
    }
}
