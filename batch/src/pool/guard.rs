//! Keeps a panic on one run from ending the whole batch.

use std::cell::{Cell, RefCell};
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

use anyhow::{Result, anyhow};

thread_local! {
    static GUARDED: Cell<bool> = const { Cell::new(false) };
    static LAST_PANIC: RefCell<String> = const { RefCell::new(String::new()) };
}

/// Turns a panic in `work` into an error. The caller must not use again what `work` was changing.
pub fn guarded<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    static HOOK: Once = Once::new();
    HOOK.call_once(install_hook);

    let was_guarded = GUARDED.replace(true);
    let outcome = panic::catch_unwind(AssertUnwindSafe(work));
    GUARDED.set(was_guarded);
    outcome.unwrap_or_else(|_| Err(anyhow!("a bug in retrocheck: {}", LAST_PANIC.take())))
}

/// Notes each panic's message. The standard hook would print it for each of thousands of runs, so under a guard that
/// hook runs only if a backtrace was asked for.
fn install_hook() {
    let standard = panic::take_hook();
    let wants_backtrace = std::env::var_os("RUST_BACKTRACE").is_some_and(|setting| setting != "0");
    panic::set_hook(Box::new(move |info| {
        if wants_backtrace || !GUARDED.get() {
            standard(info);
        }
        let place = info.location().map(|place| format!(" ({place})")).unwrap_or_default();
        LAST_PANIC.set(format!("{}{place}", info.payload_as_str().unwrap_or("panic")));
    }));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_becomes_an_error_that_says_where() {
        let error = guarded::<()>(|| panic!("slot {} is empty", 7)).unwrap_err().to_string();
        assert!(error.starts_with("a bug in retrocheck: slot 7 is empty (batch/src/pool/guard.rs:"), "{error}");
        assert_eq!(guarded(|| Ok(3)).unwrap(), 3);
    }
}
