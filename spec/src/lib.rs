//! Annotations: parse, bind to a build, type-check.
//!
//! [`read`] finds the assertions in today's files, which are lexed but never compiled. [`Spec::bind`] then finds,
//! for each stored build, the places that each assertion stands at, and type-checks it there against that build's
//! own names, types and macros. The result is a [`typed`] tree for each place.
//!
//! Invariants:
//! - Binding never guesses. A site is given only where the function, the place and every name are certain; an
//!   assertion is left with neither a site nor a doubt only where the build cannot have run it.
//! - Nothing is dropped silently. A clause is an assertion, a warning or a mistake.
//! - A mistake is what no build could make sense of. What only some builds cannot is a doubt in those.
//! - Recursion follows nesting that the parser has already limited.

mod bind;
mod bound;
mod c;
mod check;
mod diagnostics;
mod digest;
mod limits;
mod read;
mod syntax;
pub mod typed;

use std::path::PathBuf;

use retrocheck_program::Build;

pub use bound::{Binding, Block, Bound, Condition, Formula, Ghost, GhostCode, Site};
pub use diagnostics::Diagnostics;

/// The annotations in these files, and in the `.c` and `.h` files of these folders.
pub fn read(paths: &[PathBuf]) -> Result<Spec, Diagnostics> {
    let spec = read_despite_mistakes(paths);
    if spec.mistakes.is_empty() { Ok(spec) } else { Err(spec.mistakes) }
}

/// As [`read`], but keeps the mistakes for [`Spec::bind`], which reports them with those that only a build shows.
pub fn read_despite_mistakes(paths: &[PathBuf]) -> Spec {
    read::read(paths)
}

#[derive(Debug, Default)]
pub struct Spec {
    assertions: Vec<Assertion>,
    /// One for each assertion.
    written: Vec<read::Written>,
    files: Vec<read::AnnotatedFile>,
    today: read::Today,
    warnings: Diagnostics,
    mistakes: Diagnostics,
}

impl Spec {
    /// In the order of the paths, and of the text within a file.
    pub fn assertions(&self) -> &[Assertion] {
        &self.assertions
    }

    /// The clauses that are not checked.
    pub fn warnings(&self) -> &Diagnostics {
        &self.warnings
    }

    /// Empty unless this came from [`read_despite_mistakes`].
    pub fn mistakes(&self) -> &Diagnostics {
        &self.mistakes
    }

    /// One [`Bound`] for each build. Give all builds at once: a name that one of them has is no mistake in another.
    pub fn bind(&self, builds: &[&Build]) -> Result<Vec<Bound>, Diagnostics> {
        bind::bind(self, builds)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Assertion {
    pub name: String,
    pub file: PathBuf,
    pub line: u32,
    /// The condition as written, on one line.
    pub text: String,
}
