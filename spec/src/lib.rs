//! The specification language: reads ACSL annotations, binds them to recorded builds, and type-checks them.
//!
//! # Model
//!
//! *Today's* sources are the annotated files, which are lexed but never compiled. A *build* may be of an older version
//! of them. [`read()`] finds the clauses in today's files. [`Spec::bind`] then finds, for each build, the program
//! points that each clause stands at, and type-checks it there against that build's own names, types and macros. Each
//! such point is a [`Site`], with a [`typed`] tree for a runtime monitor to evaluate. A clause that has no certain
//! place or meaning in a build is *unresolved* there, and its verdict is `unknown` unless a site is violated.
//!
//! # Invariants
//!
//! - Binding never guesses. A site is given only where the function, the place and every name are certain. An assertion
//!   with no site is unresolved, unless the build cannot have run it.
//! - Nothing is dropped silently. A clause is an assertion, a warning or a mistake.
//! - A mistake is what no build could make sense of. What only some builds cannot is unresolved in those.
//! - Recursion follows nesting that the parser has already limited.
//!
//! # Layout
//!
//! `c` lexes and outlines C, `syntax` parses annotations, `read` turns files into clauses, `check` is the type checker,
//! and `bind` matches today's code with each build's.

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

use std::path::{Path, PathBuf};

use retrocheck_program::Build;

pub use bind::{Expansion, ExpansionCache};
pub use bound::{Binding, Block, Bound, Condition, Formula, Ghost, GhostCode, Probe, Site};
pub use c::mentions::{Access, Mention, mentions};
pub use c::{definitions, is_bare_head, is_same_code, token_spans};
pub use diagnostics::{Diagnostic, Diagnostics};
use read::written::{Anchor, Fragment, Grammar, Written};

/// The annotations in these files, and in the `.c`, `.h` and `.acsl` files of these folders.
pub fn read(paths: &[PathBuf]) -> Result<Spec, Diagnostics> {
    let spec = read_despite_mistakes(paths, &ReadOptions::default());
    if spec.mistakes.is_empty() { Ok(spec) } else { Err(spec.mistakes) }
}

/// As [`read`], but keeps the mistakes for [`Spec::bind`], which reports them with those that only a build shows.
pub fn read_despite_mistakes(paths: &[PathBuf], options: &ReadOptions) -> Spec {
    read::read(paths, options)
}

/// The files in which [`read`] would look, without reading them.
pub fn files_among(paths: &[PathBuf]) -> impl Iterator<Item = PathBuf> {
    read::files::find(paths, &mut Diagnostics::default()).into_iter().map(|found| found.path)
}

#[derive(Clone, Debug, Default)]
pub struct ReadOptions {
    /// Whether C's own `assert(...)` statements are assertions too.
    pub c_asserts: bool,
    /// Whether each site gets its [`Site::parts`].
    pub parts: bool,
    /// The expressions of [`Site::shown`].
    pub shown: Vec<String>,
    /// Text that stands in for a file's, by the file's canonical path.
    pub drafts: Vec<(PathBuf, Vec<u8>)>,
}

#[derive(Debug, Default)]
pub struct Spec {
    assertions: Vec<Assertion>,
    /// The clause of each assertion.
    asserted: Vec<usize>,
    /// The physical file and line of each assertion that `#line` reports elsewhere, by its name.
    moved: rustc_hash::FxHashMap<String, (PathBuf, u32)>,
    /// All clauses, including those that get no verdict. A `clause: usize` anywhere in this crate indexes this.
    written: Vec<Written>,
    fragments: Vec<Fragment>,
    /// The files that were given, or found in the folders.
    paths: Vec<PathBuf>,
    files: Vec<read::AnnotatedFile>,
    today: read::TodaysSources,
    has_parts: bool,
    has_c_asserts: bool,
    warnings: Diagnostics,
    mistakes: Diagnostics,
}

impl Spec {
    /// In the order of the paths, and of the text within a file.
    pub fn assertions(&self) -> &[Assertion] {
        &self.assertions
    }

    /// Keeps the assertions that `is_chosen` picks. Any that they depend on are still bound, but get no verdict.
    pub fn choose(&mut self, mut is_chosen: impl FnMut(&Assertion) -> bool) {
        let both = std::mem::take(&mut self.assertions).into_iter().zip(std::mem::take(&mut self.asserted));
        (self.assertions, self.asserted) = both.filter(|(assertion, _)| is_chosen(assertion)).unzip();
    }

    /// The files that were read, but for those that only an `#include` led to.
    pub fn paths(&self) -> &[PathBuf] {
        &self.paths
    }

    /// The file that holds an assertion's text, and its line there, whatever `#line` says.
    pub fn written_at<'a>(&'a self, assertion: &'a Assertion) -> (&'a Path, u32) {
        let moved = self.moved.get(&assertion.name);
        moved.map_or((&assertion.file, assertion.line), |(path, line)| (path, *line))
    }

    /// Whether a contract is on a function that neither today's sources nor these builds define.
    pub fn has_undefined_function(&self, builds: &[&Build]) -> bool {
        bind::has_undefined_function(self, builds)
    }

    /// The files that were not given, but whose definitions count since one that was includes them.
    pub fn included_paths(&self) -> impl Iterator<Item = &PathBuf> {
        self.files.iter().filter(|file| file.is_only_included).map(|file| &file.canonical)
    }

    /// Whether an assertion is a `requires`.
    pub fn is_precondition(&self, assertion: usize) -> bool {
        self.written[self.asserted[assertion]].clause == read::written::Clause::Requires
    }

    /// Whether an assertion is a `requires` in the contract of a function of that name.
    pub fn is_precondition_of(&self, assertion: usize, function: &str) -> bool {
        let written = &self.written[self.asserted[assertion]];
        self.is_precondition(assertion)
            && !matches!(written.anchor, Anchor::Statement { .. })
            && self.files[written.file].function_name(written.anchor).as_deref() == Some(function)
    }

    /// Whether a clause has this name or tag.
    pub fn has_label(&self, label: &str) -> bool {
        self.written.iter().any(|written| written.labels.iter().any(|each| each == label))
    }

    /// The first unused label of the form `STEM_N`, with `N` at least `first`, and that `N`.
    pub fn free_label(&self, stem: &str, first: usize) -> (String, usize) {
        let mut labels = (first..).map(|number| (format!("{stem}_{number}"), number));
        labels.find(|(label, _)| !self.has_label(label)).expect("there are fewer labels than numbers")
    }

    /// Whether a file has any clause.
    pub fn is_annotated(&self, path: &Path) -> bool {
        self.written.iter().any(|written| self.files[written.file].text.path == path)
    }

    /// Whether a clause is on a prototype, or in a file with no function, and so needs code that other files have.
    pub fn has_clauses_for_other_files(&self) -> bool {
        self.written.iter().any(|written| {
            let file = &self.files[written.file];
            let is_header = file.canonical.extension().is_some_and(|extension| extension != "c");
            !file.is_only_included
                && (is_header || file.code.functions.is_empty() || matches!(written.anchor, Anchor::Prototype { .. }))
        })
    }

    /// Warnings about annotations that are not checked.
    pub fn warnings(&self) -> &Diagnostics {
        &self.warnings
    }

    /// Empty unless this came from [`read_despite_mistakes`].
    pub fn mistakes(&self) -> &Diagnostics {
        &self.mistakes
    }

    /// One [`Bound`] for each build. Give all builds at once: a name that one of them has is no mistake in another.
    pub fn bind(&self, builds: &[&Build], cache: Option<&dyn ExpansionCache>) -> Result<Vec<Bound>, Diagnostics> {
        bind::bind(self, builds, cache)
    }

    /// The mistakes, and then warnings of what would be `unknown`. The units of `build` are today's files.
    pub fn lint(&self, build: &Build) -> (Diagnostics, Diagnostics) {
        bind::lint(self, build)
    }

    /// For each clause, whether it must be bound. Only unchosen assertions that nothing depends on need not be.
    fn needed(&self) -> Vec<bool> {
        let is_declaration =
            |written: &Written| written.clause.kind().is_none() && !self.files[written.file].is_only_included;
        let mut pending = self.asserted.clone();
        // The side effect of one of C's `assert`s bears on the others.
        let is_of_c = |written: &Written| written.texts.iter().any(|&id| self.fragments[id].grammar == Grammar::C);
        let serves_all = |&clause: &usize| is_declaration(&self.written[clause]) || is_of_c(&self.written[clause]);
        pending.extend((0..self.written.len()).filter(serves_all));
        let mut needed = vec![false; self.written.len()];
        while let Some(clause) = pending.pop() {
            if !std::mem::replace(&mut needed[clause], true) {
                pending.extend(self.written[clause].dependencies());
            }
        }
        needed
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Assertion {
    pub name: String,
    /// The first is its name, less any number that makes that unique. The rest are tags.
    pub labels: Vec<String>,
    /// With `line`, as a compiler would report it: after any `#line`.
    pub file: PathBuf,
    pub line: u32,
    /// The condition as written, on one line.
    pub text: String,
}

impl Assertion {
    pub fn tags(&self) -> &[String] {
        self.labels.get(1..).unwrap_or_default()
    }

    /// Its tag `warning` or `note`, which keeps its verdicts out of the exit status.
    pub fn severity(&self) -> Option<&str> {
        self.tags().iter().map(String::as_str).find(|tag| matches!(*tag, "warning" | "note"))
    }
}
