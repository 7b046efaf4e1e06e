//! Clocks, in nanoseconds. The program may have a `clock_gettime` of its own, so we look the kernel's up.

use super::{elf, glibc, syscall};
use crate::word::Word;

pub const MILLISECOND: u64 = 1_000_000;
pub const SECOND: u64 = 1000 * MILLISECOND;

const SYS_CLOCK_GETTIME: usize = 228;
const CLOCK_REALTIME: i32 = 0;
const CLOCK_MONOTONIC: i32 = 1;
const CLOCK_REALTIME_COARSE: i32 = 5;

type ClockGettime = extern "C" fn(i32, &mut [u64; 2]) -> i32;

/// Since 1970, by a system call.
pub fn nanoseconds() -> u64 {
    read(0, CLOCK_REALTIME)
}

/// Since some moment, by a system call.
pub fn monotonic() -> u64 {
    read(0, CLOCK_MONOTONIC)
}

/// The time since 1970, from the vDSO. All zeros is one that has not looked that up yet.
#[repr(transparent)]
pub struct Clock(Word);

impl Clock {
    /// This reads the processor's counter, which strict seccomp forbids, and some machines need a system call.
    pub fn precise(&self) -> u64 {
        read(self.function(), CLOCK_REALTIME)
    }

    /// As of the kernel's last tick. The vDSO only reads memory for it.
    pub fn coarse(&self) -> u64 {
        read(self.function(), CLOCK_REALTIME_COARSE)
    }

    fn function(&self) -> usize {
        if self.0.get() == 0 {
            // SAFETY: the kernel mapped a whole ELF image there.
            self.0.set(unsafe { elf::find_symbol(glibc::vdso(), b"__vdso_clock_gettime") }.unwrap_or(0));
        }
        self.0.get()
    }
}

fn read(function: usize, clock: i32) -> u64 {
    let mut time = [0; 2];
    // SAFETY: `time` is a `struct timespec`, and the address is that of the vDSO's function.
    unsafe {
        match function {
            0 => _ = syscall(SYS_CLOCK_GETTIME, [clock as usize, time.as_mut_ptr() as usize]),
            address => _ = core::mem::transmute::<usize, ClockGettime>(address)(clock, &mut time),
        }
    }
    time[0].wrapping_mul(SECOND).wrapping_add(time[1])
}
