//! Variables that a signal handler, or the keeper of a killed process, sees change in program order.

use core::sync::atomic::{AtomicBool, AtomicPtr, AtomicUsize, Ordering, compiler_fence};

/// Reading and writing it are plain moves.
#[repr(transparent)]
pub struct Word(AtomicUsize);

impl Word {
    pub const fn new(value: usize) -> Self {
        Self(AtomicUsize::new(value))
    }

    pub fn get(&self) -> usize {
        self.0.load(Ordering::Acquire)
    }

    pub fn set(&self, value: usize) {
        self.0.store(value, Ordering::Release);
        compiler_fence(Ordering::SeqCst);
    }

    /// Gives what it was. Unlike `set`, this is safe against another thread doing the same.
    pub fn add(&self, amount: isize) -> usize {
        self.0.fetch_add(amount as usize, Ordering::SeqCst)
    }

    /// Tells whether it was still `expected`.
    pub fn replace(&self, expected: usize, value: usize) -> bool {
        self.0.compare_exchange(expected, value, Ordering::SeqCst, Ordering::Acquire).is_ok()
    }
}

/// As [`Word`], for a truth.
#[repr(transparent)]
pub struct Flag(AtomicBool);

impl Flag {
    pub fn get(&self) -> bool {
        self.0.load(Ordering::Acquire)
    }

    pub fn set(&self, value: bool) {
        self.0.store(value, Ordering::Release);
        compiler_fence(Ordering::SeqCst);
    }

    /// Gives what it was. Unlike `set`, this is safe against another thread doing the same.
    pub fn swap(&self, value: bool) -> bool {
        self.0.swap(value, Ordering::SeqCst)
    }
}

/// As [`Word`], for a reference. All zeros is `None`.
#[repr(transparent)]
pub struct Link<T>(AtomicPtr<T>);

impl<T> Link<T> {
    pub fn get(&self) -> Option<&'static T> {
        // SAFETY: only `set` stores here, and it takes a reference.
        unsafe { self.0.load(Ordering::Acquire).as_ref() }
    }

    pub fn set(&self, target: Option<&'static T>) {
        self.0.store(target.map_or(core::ptr::null(), core::ptr::from_ref).cast_mut(), Ordering::Release);
        compiler_fence(Ordering::SeqCst);
    }
}
