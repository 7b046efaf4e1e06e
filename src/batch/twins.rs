//! Runs of one build that have the same trace are replayed once.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use retrocheck_traces::Trace;

/// The index of a build, and the fingerprint of a trace.
type Key = (usize, u128);

pub struct Twins<T>(Mutex<HashMap<Key, Arc<OnceLock<T>>>>);

impl<T: Clone> Twins<T> {
    pub fn new() -> Self {
        Self(Mutex::default())
    }

    /// The first run to need a result works it out while its twins wait.
    pub fn share(&self, build: usize, trace: Trace, replay: impl FnOnce(Trace) -> T) -> T {
        let Ok(fingerprint) = trace.fingerprint() else { return replay(trace) };
        let key = (build, fingerprint);
        let result = Arc::clone(self.0.lock().unwrap_or_else(PoisonError::into_inner).entry(key).or_default());
        result.get_or_init(|| replay(trace)).clone()
    }
}
