//! What git says of whether a file of a build and one of today's are one file in two checkouts.

use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};

use retrocheck_program::Build;
use retrocheck_util::paths::{git_root, is_git_root};

/// Whether git shows `old` and `today` to be one file. `None` unless today's repository has a commit of the build, and
/// had today's file in it.
pub fn is_same_file(build: &Build, old: &Path, today: &Path) -> Option<bool> {
    let root = git_root(today)?;
    let inside = today.strip_prefix(root).ok()?;
    let has_file = |hash: &str| {
        let mut object = std::ffi::OsString::from(format!("{hash}:"));
        object.push(inside);
        git(root).args(["cat-file", "-e"]).arg(object).status().is_ok_and(|it| it.success())
    };
    // `client/main.c` ends as a `main.c` at the root does, so the folder above must be a checkout or be gone.
    let old_root = old.ancestors().nth(inside.components().count()).filter(|_| old.ends_with(inside));
    commits(build)
        .any(has_file)
        .then(|| old_root.is_some_and(|folder| is_git_root(folder) || !(folder.exists() || folder.starts_with(root))))
}

/// Whether the repository that holds `today` has a commit of the build.
pub fn has_commit(build: &Build, today: &Path) -> bool {
    let Some(root) = git_root(today) else { return false };
    commits(build).any(|hash| git(root).args(["cat-file", "-e", hash]).status().is_ok_and(|it| it.success()))
}

fn commits(build: &Build) -> impl Iterator<Item = &str> {
    let commits = build.modules.iter().filter_map(|module| module.link.commit.as_deref());
    let hashes = commits.map(|commit| commit.trim_end_matches("-dirty"));
    // `RETROCHECK_COMMIT` may have put any text there.
    hashes.filter(|hash| hash.len() >= 40 && hash.bytes().all(|digit| digit.is_ascii_hexdigit()))
}

/// Whether `old` was a copy of today's file: that once had this very text, and the repository never had `old` itself.
pub fn is_copy(old: &Path, text: &[u8], today: &Path) -> bool {
    let Some(root) = git_root(today) else { return false };
    let has_commit = |path: &Path, filter: Option<String>| {
        let mut log = git(root);
        log.args(["log", "-1", "--no-show-signature", "--format=%H"]).args(filter).arg("--").arg(path);
        log.stdout(Stdio::piped()).output().is_ok_and(|it| it.status.success() && !it.stdout.is_empty())
    };
    // The build may have been made in another checkout, so any end of its path may be the tracked one.
    let is_tracked = || {
        let ends = old.ancestors().skip(1).filter_map(|folder| old.strip_prefix(folder).ok());
        let ends = Vec::from_iter(ends.map(|end| root.join(end)));
        ends.iter().rev().take_while(|path| *path != today).any(|path| has_commit(path, None))
    };
    blob_id(root, text).is_some_and(|id| has_commit(today, Some(format!("--find-object={id}")))) && !is_tracked()
}

fn blob_id(root: &Path, text: &[u8]) -> Option<String> {
    let mut child =
        git(root).args(["hash-object", "--stdin"]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().ok()?;
    let is_written = child.stdin.take().is_some_and(|mut input| input.write_all(text).is_ok());
    let output = child.wait_with_output().ok().filter(|it| is_written && it.status.success())?;
    Some(String::from_utf8_lossy(&output.stdout).trim().to_owned())
}

fn git(root: &Path) -> Command {
    let mut git = Command::new("git");
    git.arg("-C").arg(root).env("GIT_NO_LAZY_FETCH", "1").env("GIT_LITERAL_PATHSPECS", "1");
    git.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    git
}
