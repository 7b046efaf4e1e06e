//! What the environment says of how much to record. A value that makes no sense is ignored.

use crate::system::checksum::checksum;
use crate::system::{bytes_of, glibc};

#[derive(Clone, Copy)]
#[repr(C)]
pub struct Settings {
    /// One run in so many is kept.
    pub one_in: u64,
    /// The most that one run's trace may hold.
    pub max_bytes: u64,
}

impl Settings {
    /// `None` if nothing is to be recorded.
    pub fn read() -> Option<Self> {
        let is_on = matches!(glibc::variable(b"RETROCHECK_OFF="), None | Some(b"0" | b"false" | b"no"));
        (is_on && !glibc::is_privileged()).then(|| Self {
            one_in: glibc::variable(b"RETROCHECK_SAMPLE=").and_then(number).unwrap_or(1).max(1),
            max_bytes: glibc::variable(b"RETROCHECK_MAX_BYTES=").and_then(size).unwrap_or(u64::MAX).max(1),
        })
    }

    /// Whether a run is one of those that are kept. `noise` must differ from run to run.
    pub fn is_sampled(&self, noise: impl FnOnce() -> [u64; 2]) -> bool {
        self.one_in <= 1 || checksum(bytes_of(&noise()), 0).is_multiple_of(self.one_in)
    }
}

fn number(text: &[u8]) -> Option<u64> {
    str::from_utf8(text.trim_ascii()).ok()?.parse().ok()
}

fn size(text: &[u8]) -> Option<u64> {
    crate::size::parse(str::from_utf8(text).ok()?, Some("B"))
}
