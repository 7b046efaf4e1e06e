//! Errors that do not stop a command, but still make its exit status an error.

use std::collections::BTreeSet;
use std::fmt::Display;
use std::sync::{Arc, Mutex, PoisonError};

use crate::feedback::{Feedback, Severity};
use crate::wording::counted;

/// What kept some runs from being listed or checked. Many runs may share one problem.
#[derive(Clone, Default)]
pub struct Problems(Arc<Mutex<BTreeSet<String>>>);

impl Problems {
    pub fn add(&self, problem: impl Display) {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).insert(problem.to_string());
    }

    pub fn texts(&self) -> Vec<String> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).iter().cloned().collect()
    }

    /// Names each problem to the user, and tells whether there was any.
    #[must_use = "a problem must show in the exit status"]
    pub fn report(&self, feedback: &dyn Feedback) -> bool {
        let problems = self.texts();
        for problem in &problems {
            feedback.message(Severity::Error, problem);
        }
        if !problems.is_empty() {
            let count = counted(problems.len(), "error");
            feedback.message(Severity::Note, &format!("after {count}, some runs may be left out or `unknown`"));
        }
        !problems.is_empty()
    }
}
