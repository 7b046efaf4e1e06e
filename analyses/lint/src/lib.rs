//! Checks today's annotations against today's code, with no runs.
//!
//! The files are compiled as far as their `declarations`, with the flags of the project's `compile_commands`. The
//! annotations are then bound to those as they would be to a recorded build.
//!
//! Invariant: a name is called a mistake only if every annotated file compiled.

mod compile_commands;
mod declarations;

use std::ffi::OsString;
use std::path::Path;

use anyhow::Result;
use retrocheck_spec::{Diagnostics, Spec};

pub use self::compile_commands::DATABASE_NAME;
use self::declarations::DeclarationReader;

pub struct Lints {
    pub mistakes: Diagnostics,
    pub warnings: Diagnostics,
    /// For each file that had to compile and did not, why.
    pub compile_errors: Vec<String>,
}

/// `database` is a `compile_commands.json` or its folder, and `flags` are added to its commands. With neither, each
/// file uses the nearest database above it.
pub fn lint(spec: &Spec, database: Option<&Path>, flags: &[OsString]) -> Result<Lints> {
    let mut reader = DeclarationReader::new(database, flags)?;
    let compile_errors = reader.read_all(spec)?;
    let (mistakes, mut warnings) = match reader.build.units.is_empty() || !compile_errors.is_empty() {
        // Without all the declarations, good names would pass for mistakes.
        true => (spec.mistakes().clone(), Diagnostics::default()),
        false => spec.lint(&reader.build),
    };
    warnings.merge(spec.warnings());
    Ok(Lints { mistakes, warnings, compile_errors })
}
