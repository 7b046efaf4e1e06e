//! The modes of the thread's floating-point units.

use core::arch::asm;
use core::mem::MaybeUninit;

use crate::protocol::float_mode::{FLUSHES, MIXED, NARROWS, ROUNDS};

const SSE_ROUNDING: u32 = 3 << 13;
const SSE_FLUSH_TO_ZERO: u32 = 1 << 15;
const SSE_DENORMALS_ARE_ZERO: u32 = 1 << 6;
const X87_ROUNDING: u16 = 3 << 10;
const X87_FULL_PRECISION: u16 = 3 << 8;
const X87_EXCEPTION_PENDING: u16 = 1 << 7;
/// The bits of the status in which `fxam` gives a register's class, and what it gives for an empty one.
const X87_CLASS: u16 = 0x4500;
const X87_EMPTY: u16 = 0x4100;

/// Those of the SSE and the x87 unit.
#[inline]
fn control_words() -> (u32, u16) {
    let (mut sse, mut x87) = (MaybeUninit::<u32>::uninit(), MaybeUninit::<u16>::uninit());
    // SAFETY: each instruction fills its variable, and changes nothing else.
    unsafe {
        asm!("stmxcsr [{}]", "fnstcw [{}]", in(reg) sse.as_mut_ptr(), in(reg) x87.as_mut_ptr(), options(nostack));
        (sse.assume_init(), x87.assume_init())
    }
}

/// How results are rounded. `protocol::float_mode` numbers the directions as both units do.
#[cold]
pub fn direction() -> u8 {
    let (sse, x87) = control_words();
    let sse = ((sse & SSE_ROUNDING) >> SSE_ROUNDING.trailing_zeros()) as u8;
    let x87 = ((x87 & X87_ROUNDING) >> X87_ROUNDING.trailing_zeros()) as u8;
    if sse == x87 { sse } else { MIXED }
}

/// How they differ from those that a process starts with, as flags of `protocol::float_mode`.
#[inline]
pub fn mode() -> u8 {
    let (sse, x87) = control_words();
    let flag = |is_set, flag| if is_set { flag } else { 0 };
    flag(sse & SSE_ROUNDING != 0 || x87 & X87_ROUNDING != 0, ROUNDS)
        | flag(sse & (SSE_FLUSH_TO_ZERO | SSE_DENORMALS_ARE_ZERO) != 0, FLUSHES)
        | flag(x87 & X87_FULL_PRECISION != X87_FULL_PRECISION, NARROWS)
}

/// Whether the x87 stack holds anything, which no call may leave it doing. Once it is full, each load gives a NaN.
#[inline]
pub fn is_x87_in_use() -> bool {
    let mut status: u16;
    // SAFETY: it only reads the status.
    unsafe { asm!("fnstsw ax", out("ax") status, options(nomem, nostack)) };
    if status & X87_EXCEPTION_PENDING != 0 {
        return true;
    }
    // SAFETY: with no exception to raise, it changes only condition codes, which no call preserves.
    unsafe { asm!("fxam", "fnstsw ax", out("ax") status, options(nomem, nostack)) };
    status & X87_CLASS != X87_EMPTY
}
