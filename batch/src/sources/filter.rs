//! `--only` and `--skip`: which assertions get a verdict.

use anyhow::{Result, ensure};
use glob::Pattern;
use retrocheck_spec::{Assertion, Spec};

use crate::feedback::{Feedback, Severity};
use crate::wording::Advice;

#[derive(Default)]
pub struct AssertionFilter {
    /// Empty if all are wanted. A pattern matches an assertion's name or one of its tags.
    pub only: Vec<Pattern>,
    pub skip: Vec<Pattern>,
}

fn matches(pattern: &Pattern, assertion: &Assertion) -> bool {
    assertion.labels.iter().chain([&assertion.name]).any(|name| pattern.matches(name))
}

impl AssertionFilter {
    pub fn has(&self, assertion: &Assertion) -> bool {
        let any = |patterns: &[Pattern]| patterns.iter().any(|pattern| matches(pattern, assertion));
        (self.only.is_empty() || any(&self.only)) && !any(&self.skip)
    }

    pub fn arguments(&self) -> impl Iterator<Item = String> {
        let only = self.only.iter().map(|pattern| format!("--only={pattern}"));
        only.chain(self.skip.iter().map(|pattern| format!("--skip={pattern}")))
    }

    /// Fails if nothing is left, so that a misspelt name cannot pass for a clean result.
    pub fn apply(&self, spec: &mut Spec, feedback: &dyn Feedback) -> Result<()> {
        for (option, patterns) in [("--only", &self.only), ("--skip", &self.skip)] {
            for unused in patterns.iter().filter(|pattern| !spec.assertions().iter().any(|each| matches(pattern, each)))
            {
                feedback.message(Severity::Warning, &format!("{option} {unused} matches no assertion's name or tag"));
            }
        }
        spec.choose(|assertion| self.has(assertion));
        ensure!(
            !spec.assertions().is_empty(),
            Advice::new("--only and --skip leave no assertion to check", "a check without them lists every name")
        );
        Ok(())
    }
}
