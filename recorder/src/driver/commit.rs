//! Which git commit a program is linked at.

use std::path::Path;
use std::process::{Command, Stdio};

const MAX_LENGTH: usize = 100;

/// `RETROCHECK_COMMIT` if it is set, or else what is checked out around `folder`.
pub fn commit(folder: &Path) -> Option<String> {
    match std::env::var_os("RETROCHECK_COMMIT") {
        Some(given) => Some(given.to_string_lossy().trim().chars().take(MAX_LENGTH).collect::<String>()),
        None => checked_out(folder),
    }
    .filter(|commit| !commit.is_empty())
}

fn checked_out(folder: &Path) -> Option<String> {
    let mut git = Command::new("git");
    // A build must not write to the index, nor start a monitor that the repository's settings name.
    git.args(["--no-optional-locks", "-c", "core.fsmonitor=false", "-C"]).arg(folder);
    git.args(["status", "--porcelain=v2", "--branch", "--no-ahead-behind", "--untracked-files=no"]);
    let output = git.stdin(Stdio::null()).output().ok().filter(|output| output.status.success())?;
    let status = String::from_utf8_lossy(&output.stdout);
    let commit = status.lines().find_map(|line| line.strip_prefix("# branch.oid ")).filter(|it| *it != "(initial)")?;
    let is_dirty = status.lines().any(|line| !line.starts_with('#'));
    Some(format!("{commit}{}", if is_dirty { "-dirty" } else { "" }))
}
