//! Linux on x86-64, without going through functions that the program may define and record itself.

pub mod checksum;
pub mod clock;
pub mod elf;
pub mod file;
pub mod floats;
mod freestanding;
pub mod futex;
pub mod glibc;
pub mod heap;
pub mod memory;
pub mod symbols;
pub mod task;
pub mod tcb;

use core::arch::asm;
use core::ffi::CStr;

const SYS_GETRANDOM: usize = 318;
const GRND_NONBLOCK: usize = 1;
const MAX_ERRNO: usize = 4095;

#[derive(Clone, Copy, PartialEq)]
pub struct Errno(usize);

impl Errno {
    pub const NOT_FOUND: Self = Self(2);
    pub const NO_PROCESS: Self = Self(3);
    pub const EXISTS: Self = Self(17);
    pub const INVALID: Self = Self(22);
    pub const TOO_MANY_FILES: Self = Self(24);
    pub const TOO_LARGE: Self = Self(27);
    pub const NO_SPACE: Self = Self(28);
    pub const NAME_TOO_LONG: Self = Self(36);
    pub const QUOTA: Self = Self(122);

    /// What the kernel's answer to a call means.
    fn check(answer: usize) -> Result<usize, Self> {
        match answer.wrapping_neg() {
            errno @ 1..=MAX_ERRNO => Err(Self(errno)),
            _ => Ok(answer),
        }
    }
}

/// # Safety
/// The arguments must be what the call expects.
unsafe fn syscall<const N: usize>(number: usize, arguments: [usize; N]) -> Result<usize, Errno> {
    let argument = |index| arguments.get(index).copied().unwrap_or(0);
    let answer: usize;
    // SAFETY: this is the kernel's calling convention, and the caller vouches for the arguments.
    unsafe {
        asm!(
            "syscall",
            inlateout("rax") number => answer,
            in("rdi") argument(0), in("rsi") argument(1), in("rdx") argument(2),
            in("r10") argument(3), in("r8") argument(4), in("r9") argument(5),
            lateout("rcx") _, lateout("r11") _,
            options(nostack),
        );
    }
    Errno::check(answer)
}

/// 128 bits that no other process has, here or on another machine.
pub fn unique_id() -> [u64; 2] {
    // These stand in if the kernel has no randomness yet. The address differs from run to run.
    let mut seed = [0, 0, clock::nanoseconds(), task::id().into(), unique_id as *const () as u64];
    // SAFETY: it writes the first two words of `seed`.
    _ = unsafe { syscall(SYS_GETRANDOM, [seed.as_mut_ptr() as usize, 16, GRND_NONBLOCK]) };
    checksum::id_of(&seed)
}

/// The bytes of a C string; none for null.
///
/// # Safety
/// `text` must be null, or a C string that outlives the result.
pub unsafe fn c_string<'a>(text: *const u8) -> &'a [u8] {
    // SAFETY: the caller vouches for it.
    if text.is_null() { &[] } else { unsafe { CStr::from_ptr(text.cast()) }.to_bytes() }
}

/// Words as a store's files hold them.
pub fn bytes_of(words: &[u64]) -> &[u8] {
    // SAFETY: a word is eight bytes, and this machine is little-endian.
    unsafe { core::slice::from_raw_parts(words.as_ptr().cast(), size_of_val(words)) }
}
