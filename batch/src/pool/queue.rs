//! Memory that the workers share with their parent: which task is next, and which one each worker has.
//!
//! Workers take tasks from it themselves, since asking the parent would cost as much as a short run does.

use std::num::NonZeroUsize;
use std::ptr::NonNull;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicUsize};

use nix::sys::mman::{MapFlags, ProtFlags, mmap_anonymous, munmap};

const NO_TASK: usize = usize::MAX;

/// What one worker is doing. It has a cache line of its own, and all zeros are a valid value.
#[repr(align(64))]
pub struct WorkerSlot {
    task: AtomicUsize,
    is_preparing: AtomicBool,
}

pub struct TaskQueue {
    /// Slot 0 holds the next task that nobody has claimed. The others are the workers'.
    slots: NonNull<[WorkerSlot]>,
    tasks: usize,
}

// SAFETY: the mapping holds only atomics.
unsafe impl Sync for TaskQueue {}

impl TaskQueue {
    pub fn new(workers: usize, tasks: usize) -> nix::Result<Self> {
        let bytes = NonZeroUsize::new((workers + 1) * size_of::<WorkerSlot>()).expect("there is a first slot");
        let access = ProtFlags::PROT_READ | ProtFlags::PROT_WRITE;
        // SAFETY: a new mapping at an address of the kernel's choice disturbs no other memory.
        let start = unsafe { mmap_anonymous(None, bytes, access, MapFlags::MAP_SHARED) }?;
        Ok(Self { slots: NonNull::slice_from_raw_parts(start.cast(), workers + 1), tasks })
    }

    pub fn slot(&self, worker: usize) -> &WorkerSlot {
        &self.slots()[worker + 1]
    }

    /// Takes the next task. It is written to the slot first, so that a worker's death cannot lose it.
    pub fn claim(&self, slot: &WorkerSlot) -> Option<usize> {
        let next = &self.slots()[0].task;
        loop {
            let task = next.load(SeqCst);
            if task >= self.tasks {
                slot.assign(NO_TASK);
                return None;
            }
            slot.assign(task);
            if next.compare_exchange(task, task + 1, SeqCst, SeqCst).is_ok() {
                return Some(task);
            }
        }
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
    pub fn assign(&self, task: usize) {
        self.task.store(task, SeqCst);
        self.is_preparing.store(false, SeqCst);
    }

    pub fn task(&self) -> Option<usize> {
        Some(self.task.load(SeqCst)).filter(|&task| task != NO_TASK)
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
