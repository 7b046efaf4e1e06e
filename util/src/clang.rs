//! Which clang to run.

use std::path::PathBuf;

/// What `RETROCHECK_CLANG` names, or else the `clang-22` in `PATH`.
pub fn program() -> PathBuf {
    std::env::var_os("RETROCHECK_CLANG").filter(|name| !name.is_empty()).unwrap_or_else(|| "clang-22".into()).into()
}
