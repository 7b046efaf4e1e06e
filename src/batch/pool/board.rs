//! Memory that the workers share with their parent: which task is next, and which one each worker has.
//!
//! Workers take tasks from it themselves, since asking the parent would cost as much as a short run does.

use std::num::NonZeroUsize;
use std::ptr::NonNull;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicUsize};

use nix::sys::mman::{MapFlags, ProtFlags, mmap_anonymous, munmap};

const NO_TASK: usize = usize::MAX;

/// On a cache line of its own. All zeros are a valid one.
#[repr(align(64))]
pub struct Seat {
    task: AtomicUsize,
    is_preparing: AtomicBool,
}

pub struct Board {
    /// The first one's task is the next that nobody has. The others are the workers'.
    seats: NonNull<[Seat]>,
    tasks: usize,
}

// SAFETY: the mapping holds only atomics.
unsafe impl Sync for Board {}

impl Board {
    pub fn new(workers: usize, tasks: usize) -> nix::Result<Self> {
        let bytes = NonZeroUsize::new((workers + 1) * size_of::<Seat>()).expect("there is a first seat");
        let access = ProtFlags::PROT_READ | ProtFlags::PROT_WRITE;
        // SAFETY: a new mapping at an address of the kernel's choice disturbs no other memory.
        let start = unsafe { mmap_anonymous(None, bytes, access, MapFlags::MAP_SHARED) }?;
        Ok(Self { seats: NonNull::slice_from_raw_parts(start.cast(), workers + 1), tasks })
    }

    pub fn seat(&self, worker: usize) -> &Seat {
        &self.seats()[worker + 1]
    }

    /// Takes the next task. It is on the seat before it is taken, so no death can lose it.
    pub fn claim(&self, seat: &Seat) -> Option<usize> {
        let next = &self.seats()[0].task;
        loop {
            let task = next.load(SeqCst);
            if task >= self.tasks {
                seat.assign(NO_TASK);
                return None;
            }
            seat.assign(task);
            if next.compare_exchange(task, task + 1, SeqCst, SeqCst).is_ok() {
                return Some(task);
            }
        }
    }

    fn seats(&self) -> &[Seat] {
        // SAFETY: the mapping lives as long as `self`, is aligned to a page, and started as zeros.
        unsafe { self.seats.as_ref() }
    }
}

impl Drop for Board {
    fn drop(&mut self) {
        // SAFETY: this is the whole mapping, and no seat outlives the borrow that it came from.
        let _ = unsafe { munmap(self.seats.cast(), self.seats.len() * size_of::<Seat>()) };
    }
}

impl Seat {
    pub fn assign(&self, task: usize) {
        self.task.store(task, SeqCst);
        self.is_preparing.store(false, SeqCst);
    }

    pub fn task(&self) -> Option<usize> {
        Some(self.task.load(SeqCst)).filter(|&task| task != NO_TASK)
    }

    /// Work that serves many tasks does not count toward the time of the one that happens to come first.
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
