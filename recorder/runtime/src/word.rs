//! Variables that a signal handler, or the reader of a killed process's buffer, sees change in program order.

use core::sync::atomic::{AtomicPtr, AtomicUsize, Ordering, compiler_fence};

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

    /// Unlike `set`, this is safe against another thread doing the same.
    pub fn add_bits(&self, bits: u8) {
        self.0.fetch_or(bits.into(), Ordering::SeqCst);
    }

    pub fn set(&self, value: usize) {
        self.0.store(value, Ordering::Release);
        compiler_fence(Ordering::SeqCst);
    }
}

/// As [`Word`], for a reference. All zeros is `None`.
#[repr(transparent)]
pub struct Link<T>(AtomicPtr<T>);

impl<T> Link<T> {
    pub const fn none() -> Self {
        Self(AtomicPtr::new(core::ptr::null_mut()))
    }

    pub fn get(&self) -> Option<&'static T> {
        // SAFETY: only `set` and `set_once` store here, and they take references.
        unsafe { self.0.load(Ordering::Acquire).as_ref() }
    }

    pub fn set(&self, target: Option<&'static T>) {
        self.0.store(target.map_or(core::ptr::null(), core::ptr::from_ref).cast_mut(), Ordering::Release);
        compiler_fence(Ordering::SeqCst);
    }

    /// Sets it unless another thread was first, and gives the target that won.
    pub fn set_once(&self, target: &'static T) -> &'static T {
        let pointer = core::ptr::from_ref(target).cast_mut();
        let _ = self.0.compare_exchange(core::ptr::null_mut(), pointer, Ordering::AcqRel, Ordering::Acquire);
        self.get().unwrap_or(target)
    }
}
