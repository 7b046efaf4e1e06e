//! What the environment says of how much to record. A value that makes no sense is ignored.

use crate::compress::checksum;
use crate::system::glibc;
use crate::word::Word;

/// Each is 0 if it is not set.
static SAMPLE: Word = Word::new(0);
static MAX_BYTES: Word = Word::new(0);

/// Tells whether anything is to be recorded.
pub fn read() -> bool {
    SAMPLE.set(glibc::variable(b"RETROCHECK_SAMPLE=").and_then(number).unwrap_or(0));
    MAX_BYTES.set(glibc::variable(b"RETROCHECK_MAX_BYTES=").and_then(size).map_or(0, |bytes| bytes.max(1)));
    matches!(glibc::variable(b"RETROCHECK_OFF="), None | Some(b"0" | b"false" | b"no"))
}

/// Whether a run is one of those that are kept. `noise` must differ from run to run.
pub fn is_sampled(noise: impl FnOnce() -> [u64; 2]) -> bool {
    let one_in = SAMPLE.get() as u64;
    one_in <= 1 || checksum(noise().map(u64::to_le_bytes).as_flattened(), 0).is_multiple_of(one_in)
}

/// The most that one run's trace may hold.
pub fn max_bytes() -> usize {
    Some(MAX_BYTES.get()).filter(|&bytes| bytes != 0).unwrap_or(usize::MAX)
}

fn number(text: &[u8]) -> Option<usize> {
    str::from_utf8(text.trim_ascii()).ok()?.parse().ok()
}

fn size(text: &[u8]) -> Option<usize> {
    let text = text.trim_ascii();
    let (digits, unit) = text.split_at(text.iter().position(u8::is_ascii_alphabetic).unwrap_or(text.len()));
    let shift = match unit.first().map(u8::to_ascii_uppercase) {
        None | Some(b'B') => 0,
        Some(b'K') => 10,
        Some(b'M') => 20,
        Some(b'G') => 30,
        Some(_) => return None,
    };
    number(digits)?.checked_mul(1 << shift)
}
