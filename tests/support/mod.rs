//! A temporary folder in which tests compile, run and check programs as a user would.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::Duration;

use assert_cmd::Command;
use regex::bytes::Regex;
use tempfile::TempDir;

pub const RETROCHECK: &str = env!("CARGO_BIN_EXE_retrocheck");
pub const CLANG: &str = "clang-22";

/// Only there so that a hang fails one test and not the whole suite.
const PATIENCE: Duration = Duration::from_secs(300);

pub struct Sandbox(TempDir);

impl Sandbox {
    pub fn new() -> Self {
        Self(TempDir::new().expect("a temporary folder"))
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        let path = self.path(name);
        fs::create_dir_all(path.parent().expect("a folder above")).expect("a writable sandbox");
        fs::write(path, contents).expect("a writable sandbox");
    }

    /// A command that runs in this folder, free of the developer's own settings.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.0.path()).timeout(PATIENCE).env("TZ", "UTC");
        for variable in ["RETROCHECK_STORE", "RETROCHECK_LABEL", "RETROCHECK_LOG", "RETROCHECK_COMMIT"] {
            command.env_remove(variable);
        }
        command
    }
}

/// The source as it was before anyone wrote annotations. One that has its lines to itself takes them along.
pub fn without_annotations(source: &[u8]) -> Vec<u8> {
    static ANNOTATION: LazyLock<Regex> = LazyLock::new(|| {
        let annotation = r"(?://@[^\n]*|/\*@(?:[^*]|\*+[^*/])*\*+/)";
        Regex::new(&format!(r"(?m-u)^[ \t]*{annotation}[ \t]*\n|{annotation}")).expect("a valid pattern")
    });
    ANNOTATION.replace_all(source, b"").into_owned()
}

/// One line of `check --format jsonl`.
#[derive(Debug, serde::Deserialize)]
pub struct Row {
    pub assertion: String,
    pub label: String,
    pub seq: u64,
    pub verdict: String,
    pub reason: Option<String>,
}

pub fn parse_rows(output: &[u8]) -> serde_json::Result<Vec<Row>> {
    serde_json::Deserializer::from_slice(output).into_iter().collect()
}
