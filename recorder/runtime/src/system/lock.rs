//! A mutex that is unlocked when it is all zeros.

use core::sync::atomic::{AtomicU32, Ordering};

use super::syscall;

const SYS_FUTEX: usize = 202;
const FUTEX_WAIT_PRIVATE: usize = 128;
const FUTEX_WAKE_PRIVATE: usize = 129;

const FREE: u32 = 0;
const HELD: u32 = 1;
const AWAITED: u32 = 2;

pub struct Lock(AtomicU32);

impl Lock {
    pub const fn new() -> Self {
        Self(AtomicU32::new(FREE))
    }

    pub fn acquire(&self) {
        if self.0.compare_exchange(FREE, HELD, Ordering::Acquire, Ordering::Relaxed).is_ok() {
            return;
        }
        while self.0.swap(AWAITED, Ordering::Acquire) != FREE {
            // SAFETY: the kernel only reads the word.
            unsafe { syscall(SYS_FUTEX, [self.0.as_ptr() as usize, FUTEX_WAIT_PRIVATE, AWAITED as usize]) };
        }
    }

    pub fn release(&self) {
        if self.0.swap(FREE, Ordering::Release) == AWAITED {
            // SAFETY: the kernel only uses the word's address.
            unsafe { syscall(SYS_FUTEX, [self.0.as_ptr() as usize, FUTEX_WAKE_PRIVATE, 1]) };
        }
    }
}
