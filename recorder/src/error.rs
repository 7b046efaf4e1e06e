//! Why `cc` could not do its work. Mistakes in the user's C are not here: clang reports those itself.

use std::io;
use std::path::PathBuf;

#[derive(Debug, thiserror::Error)]
pub enum RecorderError {
    #[error(
        "cannot run {program:?}: {cause}\nInstall clang 22 (on Debian: apt install clang-22), or name its binary in \
         RETROCHECK_CLANG."
    )]
    MissingClang { program: PathBuf, cause: io::Error },
    #[error(
        "{program:?} is not clang 22: it says {found:?}\nInstall clang 22 (on Debian: apt install clang-22), or name \
         its binary in RETROCHECK_CLANG."
    )]
    WrongClang { program: PathBuf, found: String },
    #[error("cannot load libclang 22: {0}\nInstall it (on Debian: apt install libclang1-22).")]
    MissingLibclang(String),
    #[error("cannot record for the target {0:?}: only x86-64 Linux is supported")]
    UnsupportedTarget(String),
    #[error(
        "a program without the C library cannot be recorded\nCompile its objects with plain clang, or link with -lc."
    )]
    WithoutLibc,
    #[error("{0}")]
    Usage(String),
    #[error("--record-label='{expression}' cannot label {function}(): {problem}")]
    Label { expression: String, function: String, problem: String },
    #[error("cannot read the declarations of {file:?}: {detail}")]
    Index { file: PathBuf, detail: String },
    #[error("cannot instrument {file:?}: {detail}")]
    Instrument { file: PathBuf, detail: String },
    #[error("clang failed to {step}:\n{detail}")]
    Step { step: String, detail: String },
    #[error("cannot {action}: {cause}")]
    Io { action: String, cause: io::Error },
}

/// Says what an input or output operation was for.
pub(crate) trait IoContext<T> {
    fn doing(self, action: impl FnOnce() -> String) -> Result<T, RecorderError>;
}

impl<T> IoContext<T> for io::Result<T> {
    fn doing(self, action: impl FnOnce() -> String) -> Result<T, RecorderError> {
        self.map_err(|cause| RecorderError::Io { action: action(), cause })
    }
}
