//! Linux on x86-64, without going through functions that the program may define and record itself.

pub mod clock;
pub mod file;
mod freestanding;
pub mod glibc;
pub mod lock;
pub mod memory;

use core::arch::asm;
use core::ffi::CStr;

const SYS_RT_SIGPROCMASK: usize = 14;
const SYS_GETPID: usize = 39;
const SYS_GETTID: usize = 186;
const SYS_GETRANDOM: usize = 318;

const SIG_SETMASK: usize = 2;
const GRND_NONBLOCK: usize = 1;
const EINTR: usize = 4;
const HIGHEST_ERROR: usize = 4095;

/// `None` on an error.
///
/// # Safety
/// The arguments must be what the call expects.
unsafe fn syscall<const N: usize>(number: usize, arguments: [usize; N]) -> Option<usize> {
    let argument = |index| arguments.get(index).copied().unwrap_or(0);
    loop {
        let result: usize;
        // SAFETY: this is the kernel's calling convention, and the caller vouches for the arguments.
        unsafe {
            asm!(
                "syscall",
                inlateout("rax") number => result,
                in("rdi") argument(0), in("rsi") argument(1), in("rdx") argument(2),
                in("r10") argument(3), in("r8") argument(4), in("r9") argument(5),
                lateout("rcx") _, lateout("r11") _,
                options(nostack),
            );
        }
        match result.wrapping_neg() {
            EINTR if number != file::SYS_CLOSE => {}
            1..=HIGHEST_ERROR => return None,
            _ => return Some(result),
        }
    }
}

pub fn process_id() -> usize {
    // SAFETY: it takes no arguments.
    unsafe { syscall(SYS_GETPID, []) }.unwrap_or(1)
}

pub fn is_main_thread() -> bool {
    // SAFETY: it takes no arguments.
    unsafe { syscall(SYS_GETTID, []) == Some(process_id()) }
}

/// 128 bits that no other process has, here or on another machine.
pub fn unique_id() -> [u64; 2] {
    // These stand in if the kernel has no randomness yet. The address differs from run to run.
    let mut seed = [0, 0, clock::nanoseconds(), process_id() as u64, glibc::vdso() as u64];
    // SAFETY: it writes the first two words of `seed`.
    unsafe { syscall(SYS_GETRANDOM, [seed.as_mut_ptr() as usize, 16, GRND_NONBLOCK]) };
    [0, 1].map(|salt| crate::compress::checksum(seed.map(u64::to_le_bytes).as_flattened(), salt))
}

/// The bytes of a C string; none for null.
///
/// # Safety
/// `text` must be null, or a C string that outlives the result.
pub unsafe fn c_string<'a>(text: *const u8) -> &'a [u8] {
    // SAFETY: the caller vouches for it.
    if text.is_null() { &[] } else { unsafe { CStr::from_ptr(text.cast()) }.to_bytes() }
}

/// While it lives, no signal handler runs on this thread.
pub struct SignalsBlocked {
    previous: u64,
}

impl SignalsBlocked {
    pub fn new() -> Self {
        Self { previous: swap_signal_mask(u64::MAX) }
    }
}

impl Drop for SignalsBlocked {
    fn drop(&mut self) {
        swap_signal_mask(self.previous);
    }
}

fn swap_signal_mask(mask: u64) -> u64 {
    let mut previous = 0_u64;
    // SAFETY: both masks have the eight bytes that it is told of.
    unsafe { syscall(SYS_RT_SIGPROCMASK, [SIG_SETMASK, &raw const mask as usize, &raw mut previous as usize, 8]) };
    previous
}
