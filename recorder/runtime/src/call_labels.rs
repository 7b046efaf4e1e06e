//! `--record-label`: what the code of a label's expression calls.
//!
//! That code runs at the top of the function, whatever its pointers hold. So it reads only memory that the kernel has
//! just found readable. If any is not, the label is given up, and the code runs to its end on zeros.

use crate::format::MAX_TEXT_BYTES;
use crate::privacy::Privacy;
use crate::process::Process;
use crate::protocol::label;
use crate::system::memory::PAGE;
use crate::thread::Thread;
use crate::{calls, readable};

#[repr(align(16))]
struct Zeros([u8; label::MAX_LOAD_BYTES]);

static ZEROS: Zeros = Zeros([0; _]);

/// At the top of an outermost call.
pub fn begin() {
    let call = &Thread::current().call;
    call.is_being_labelled.set(call.is_recorded());
}

/// Where to load `length` bytes from in place of `address`.
pub fn source(address: usize, length: usize) -> usize {
    let thread = Thread::current();
    if calls::is_being_labelled(thread) {
        let last = address.wrapping_add(length - 1);
        if is_readable(address) && (last / PAGE == address / PAGE || is_readable(last)) {
            return address;
        }
        thread.call.is_being_labelled.set(false);
    }
    ZEROS.0.as_ptr() as usize
}

/// Labels the call with the expression's value, which is of one of the kinds in [`label`].
pub fn end(kind: u32, value: usize, max_length: usize) {
    let (process, thread) = (Process::current(), Thread::current());
    if !calls::is_being_labelled(thread) {
        return;
    }
    let mut room = [0; 20];
    let text = match kind {
        label::TEXT => readable_text(value, max_length.min(MAX_TEXT_BYTES)),
        label::SIGNED => decimal(value.cast_signed().unsigned_abs(), value.cast_signed() < 0, &mut room),
        _ => decimal(value, false, &mut room),
    };
    thread.call.is_being_labelled.set(false);
    // Once there are secrets, any value in memory may be one.
    if !text.is_empty() && !Privacy::of(process, thread).holds_secrets() {
        calls::set_label(process, thread, text);
    }
}

fn is_readable(address: usize) -> bool {
    readable::is_readable(address) == Some(true)
}

/// It ends at a NUL, after `max_length` bytes, or where readable memory does.
fn readable_text(start: usize, max_length: usize) -> &'static [u8] {
    let goes_on = |&offset: &usize| {
        let address = start.wrapping_add(offset);
        let is_on_known_page = offset > 0 && !address.is_multiple_of(PAGE);
        // SAFETY: its page is readable.
        (is_on_known_page || is_readable(address)) && unsafe { (address as *const u8).read_volatile() } != 0
    };
    match (0..max_length).take_while(goes_on).count() {
        0 => &[],
        // SAFETY: those bytes were just read, and the caller uses them at once.
        length => unsafe { core::slice::from_raw_parts(start as *const u8, length) },
    }
}

fn decimal(mut magnitude: usize, is_negative: bool, room: &mut [u8; 20]) -> &[u8] {
    let digits = magnitude.checked_ilog10().unwrap_or(0) as usize + 1;
    let text = &mut room[..digits + usize::from(is_negative)];
    text.fill(b'-');
    for digit in text.iter_mut().rev().take(digits) {
        *digit = b'0' + (magnitude % 10) as u8;
        magnitude /= 10;
    }
    text
}
