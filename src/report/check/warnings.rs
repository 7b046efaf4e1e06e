//! What looks as if it were checked and is not, or may not mean what it seems to. A warning changes no exit status.

use std::fmt::{self, Display};

use retrocheck_batch::results::CheckResults;
use retrocheck_spec::{Assertion, Diagnostic};
use serde::{Deserialize, Serialize};

pub const VACUOUS: &str = "the premise of an implication was never true in any run, so its conclusion was not checked";

#[derive(Clone, Serialize, Deserialize)]
pub struct Warning {
    pub file: String,
    /// `None` if it is about a whole file or folder.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<u32>,
    pub message: String,
}

impl Warning {
    pub fn all(results: &CheckResults) -> Vec<Self> {
        Self::of_sources(results).chain(Self::of_premises(results)).collect()
    }

    /// The warnings from reading and binding the annotations.
    pub fn of_sources(results: &CheckResults) -> impl Iterator<Item = Self> {
        results.warnings.iter().map(|Diagnostic { file, line, summary, .. }| Self {
            file: file.to_string_lossy().into_owned(),
            line: *line,
            message: summary.clone(),
        })
    }

    /// A warning for each assertion that held only because a premise was never true.
    pub fn of_premises(results: &CheckResults) -> impl Iterator<Item = Self> {
        (0..results.assertions.len()).filter(|&it| results.is_vacuous(it)).map(|assertion| {
            let Assertion { name, file, line, .. } = &results.assertions[assertion];
            let message = format!("in `{name}`, {VACUOUS}");
            Self { file: file.to_string_lossy().into_owned(), line: Some(*line), message }
        })
    }
}

impl Display for Warning {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.line {
            Some(line) => write!(formatter, "{}:{line}: {}", self.file, self.message),
            None => write!(formatter, "{}: {}", self.file, self.message),
        }
    }
}
