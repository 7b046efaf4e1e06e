//! Files as URIs.

use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::{Component, Path, PathBuf};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, PercentEncode, percent_encode};
use retrocheck_util::paths::git_root;
use serde_json::{Value, json};

const NOT_IN_A_PATH: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_').remove(b'~');
const BASE_ID: &str = "%SRCROOT%";

/// Where relative references start. GitHub takes them to start at the top of the repository.
pub struct SourceRoot {
    root: PathBuf,
    working_folder: PathBuf,
}

impl SourceRoot {
    /// The top of the git checkout that the working folder is in, or else that folder.
    pub fn find() -> io::Result<Self> {
        let working_folder = std::env::current_dir()?;
        Ok(Self { root: git_root(&working_folder).unwrap_or(&working_folder).to_owned(), working_folder })
    }

    /// For a run's `originalUriBaseIds`. A base must end with a slash.
    pub fn base_ids(&self) -> Value {
        json!({ BASE_ID: { "uri": format!("file://{}", encode(&self.root.join(""))) } })
    }

    /// An `artifactLocation`, which is absolute only for a file outside the root.
    pub fn locate(&self, file: &Path) -> Value {
        let file = resolve(&self.working_folder.join(file));
        match file.strip_prefix(&self.root) {
            Ok(inside) => json!({ "uri": encode(inside).to_string(), "uriBaseId": BASE_ID }),
            Err(_) => json!({ "uri": format!("file://{}", encode(&file)) }),
        }
    }
}

fn encode(path: &Path) -> PercentEncode<'_> {
    percent_encode(path.as_os_str().as_bytes(), NOT_IN_A_PATH)
}

/// SARIF forbids `.` and `..`. The file need not exist, since `merge` has no sources.
fn resolve(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| {
        let mut resolved = PathBuf::new();
        for part in path.components() {
            if part == Component::ParentDir { _ = resolved.pop() } else { resolved.push(part) }
        }
        resolved
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_that_is_not_here_is_placed_by_its_name() {
        let root = SourceRoot { root: "/no such".into(), working_folder: "/no such/src".into() };
        let locate = |file: &str| root.locate(Path::new(file));
        assert_eq!(root.base_ids(), json!({ BASE_ID: { "uri": "file:///no%20such/" } }));
        assert_eq!(locate("./a//../b.c"), json!({ "uri": "src/b.c", "uriBaseId": BASE_ID }));
        assert_eq!(locate("../é:#?%.c"), json!({ "uri": "%C3%A9%3A%23%3F%25.c", "uriBaseId": BASE_ID }));
        assert_eq!(locate("../../no such thing/a.c"), json!({ "uri": "file:///no%20such%20thing/a.c" }));
    }
}
