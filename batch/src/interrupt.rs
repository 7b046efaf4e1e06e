//! Ctrl-C and SIGTERM ask the batch to stop and to report what it has. Asked again, the process just ends.

use std::ffi::c_int;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use nix::sys::signal::{SaFlags, SigAction, SigHandler, SigSet, Signal, raise, sigaction};
use nix::time::ClockId;

const SIGNALS: [Signal; 2] = [Signal::SIGINT, Signal::SIGTERM];
/// A signal this soon after the first is the same request: `timeout` sends one to the process and one to its group.
const REPEAT_MILLISECONDS: u64 = 500;

/// When the first signal came, in milliseconds of the monotonic clock, or 0.
static REQUESTED_AT: AtomicU64 = AtomicU64::new(0);

/// From now on, the first signal only sets [`is_requested`].
pub fn catch() {
    SIGNALS.into_iter().for_each(|signal| set_handler(signal, SigHandler::Handler(note)));
}

/// Lets the first signal end the process again, for when there is nothing to report, as at a prompt.
pub fn release() {
    SIGNALS.into_iter().for_each(|signal| set_handler(signal, SigHandler::SigDfl));
}

pub fn is_requested() -> bool {
    REQUESTED_AT.load(Ordering::Relaxed) != 0
}

/// Shields a worker from the terminal's signals. Ignoring them would not do, since Z3 sets a handler of its own.
pub(crate) fn block() -> nix::Result<()> {
    SigSet::from_iter(SIGNALS).thread_block()
}

fn set_handler(signal: Signal, handler: SigHandler) {
    // SAFETY: `note` uses only an atomic, `clock_gettime`, `sigaction` and `raise`, which a handler may.
    // The call fails only for a signal that cannot be caught.
    let _ = unsafe { sigaction(signal, &SigAction::new(handler, SaFlags::SA_RESTART, SigSet::empty())) };
}

extern "C" fn note(number: c_int) {
    let now = ClockId::CLOCK_MONOTONIC.now().map_or(0, |now| Duration::from(now).as_millis() as u64) + 1;
    if let Err(first) = REQUESTED_AT.compare_exchange(0, now, Ordering::Relaxed, Ordering::Relaxed)
        && now.saturating_sub(first) > REPEAT_MILLISECONDS
        && let Ok(signal) = Signal::try_from(number)
    {
        set_handler(signal, SigHandler::SigDfl);
        let _ = raise(signal);
    }
}
