//! What git says of whether a file of a build and one of today's are one file in two checkouts.

use std::path::Path;
use std::process::{Command, Stdio};

use retrocheck_program::Build;

/// `None` unless today's repository has a commit of the build, and had today's file in it.
pub fn is_same_file(build: &Build, old: &Path, today: &Path) -> Option<bool> {
    let root = today.ancestors().find(|folder| folder.join(".git").exists())?;
    let inside = today.strip_prefix(root).ok()?;
    let commits = build.modules.iter().filter_map(|module| module.link.commit.as_deref());
    let hashes = commits.map(|commit| commit.trim_end_matches("-dirty"));
    // `RETROCHECK_COMMIT` may have put any text there.
    let mut hashes = hashes.filter(|hash| hash.len() >= 40 && hash.bytes().all(|digit| digit.is_ascii_hexdigit()));
    let has_file = |hash: &str| {
        let mut object = std::ffi::OsString::from(format!("{hash}:"));
        object.push(inside);
        let mut git = Command::new("git");
        git.arg("-C").arg(root).args(["cat-file", "-e"]).arg(object).env("GIT_NO_LAZY_FETCH", "1");
        git.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).status().is_ok_and(|it| it.success())
    };
    // `client/main.c` ends as a `main.c` at the root does, so the folder above must be a checkout or be gone.
    let old_root = old.ancestors().nth(inside.components().count()).filter(|_| old.ends_with(inside));
    hashes.any(has_file).then(|| {
        old_root.is_some_and(|folder| folder.join(".git").exists() || !(folder.exists() || folder.starts_with(root)))
    })
}
