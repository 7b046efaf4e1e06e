//! Memory that the workers share with their parent: which job is next, and which tasks each worker is at.
//!
//! Workers take jobs from it themselves, since asking the parent would cost as much as a short run does.

use std::num::NonZeroUsize;
use std::ops::Range;
use std::ptr::NonNull;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicI32, AtomicU64};

use nix::sys::mman::{MapFlags, ProtFlags, mmap_anonymous, munmap};
use nix::unistd::Pid;

/// What one worker is doing. It has a cache line of its own, and all zeros are a valid value.
#[repr(align(64))]
pub struct WorkerSlot {
    /// The tasks that the work under way is for: the first in the high half, and their end in the low one.
    tasks: AtomicU64,
    /// The id of the worker's fork that is doing that work, or 0.
    copy: AtomicI32,
    is_preparing: AtomicBool,
}

pub struct TaskQueue {
    /// In place of tasks, slot 0 holds the number of the next job that nobody has claimed. The others are the workers'.
    slots: NonNull<[WorkerSlot]>,
    /// The tasks of each job, in order.
    jobs: Vec<Range<usize>>,
}

// SAFETY: the mapping belongs to no thread.
unsafe impl Send for TaskQueue {}
// SAFETY: the mapping holds only atomics.
unsafe impl Sync for TaskQueue {}

impl TaskQueue {
    pub fn new(workers: usize, jobs: Vec<Range<usize>>) -> nix::Result<Self> {
        let bytes = NonZeroUsize::new((workers + 1) * size_of::<WorkerSlot>()).expect("there is a first slot");
        let access = ProtFlags::PROT_READ | ProtFlags::PROT_WRITE;
        // SAFETY: a new mapping at an address of the kernel's choice disturbs no other memory.
        let start = unsafe { mmap_anonymous(None, bytes, access, MapFlags::MAP_SHARED) }?;
        Ok(Self { slots: NonNull::slice_from_raw_parts(start.cast(), workers + 1), jobs })
    }

    pub fn slot(&self, worker: usize) -> &WorkerSlot {
        &self.slots()[worker + 1]
    }

    /// Takes the next job. It is written to the slot first, so that a worker's death cannot lose it.
    pub fn claim(&self, slot: &WorkerSlot) -> Option<Range<usize>> {
        let next = &self.slots()[0].tasks;
        loop {
            let number = next.load(SeqCst);
            let job = self.jobs.get(number as usize).cloned();
            slot.assign(job.clone().unwrap_or_default());
            if job.is_none() || next.compare_exchange(number, number + 1, SeqCst, SeqCst).is_ok() {
                return job;
            }
        }
    }

    /// A task, and those that follow it in its job.
    pub fn rest_of_job(&self, task: usize) -> Range<usize> {
        task..self.jobs[self.jobs.partition_point(|job| job.end <= task)].end
    }

    fn slots(&self) -> &[WorkerSlot] {
        // SAFETY: the mapping lives as long as `self`, is aligned to a page, and started as zeros.
        unsafe { self.slots.as_ref() }
    }
}

impl Drop for TaskQueue {
    fn drop(&mut self) {
        // SAFETY: this is the whole mapping, and no slot outlives the borrow that it came from.
        let _ = unsafe { munmap(self.slots.cast(), self.slots.len() * size_of::<WorkerSlot>()) };
    }
}

impl WorkerSlot {
    pub fn assign(&self, tasks: Range<usize>) {
        self.tasks.store((tasks.start as u64) << 32 | tasks.end as u64, SeqCst);
        self.is_preparing.store(false, SeqCst);
    }

    pub fn tasks(&self) -> Option<Range<usize>> {
        let both = self.tasks.load(SeqCst);
        Some((both >> 32) as usize..both as u32 as usize).filter(|tasks| !tasks.is_empty())
    }

    pub fn set_copy(&self, id: Option<Pid>) {
        self.copy.store(id.map_or(0, Pid::as_raw), SeqCst);
    }

    pub fn copy(&self) -> Option<Pid> {
        Some(self.copy.load(SeqCst)).filter(|&id| id != 0).map(Pid::from_raw)
    }

    /// Runs `work` with the task's clock stopped. It is for work that serves many tasks, such as loading a build.
    pub fn prepare<T>(&self, work: impl FnOnce() -> T) -> T {
        self.is_preparing.store(true, SeqCst);
        let prepared = work();
        self.is_preparing.store(false, SeqCst);
        prepared
    }

    pub fn is_preparing(&self) -> bool {
        self.is_preparing.load(SeqCst)
    }
}
