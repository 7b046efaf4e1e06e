//! Makes a test of each C file under `tests/cases` and of each program in the language reference, at each level.

mod case;
#[path = "../support/compiled.rs"]
mod compiled;
#[path = "../support/matrix.rs"]
mod matrix;
#[path = "../support/mod.rs"]
mod support;
mod trial;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use libtest_mimic::{Arguments, Trial};
use walkdir::WalkDir;

use crate::case::{Case, Level};

const REFERENCE: &str = "docs/annotations.md";

fn main() -> ExitCode {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cases");
    let mut trials = Vec::new();
    for path in case_files(&folder) {
        for level in [Level::Path, Level::Inputs] {
            let name = format!("{}::{}", path.strip_prefix(&folder).unwrap_or(&path).display(), level.name());
            let path = path.clone();
            trials.push(Trial::test(name.clone(), move || {
                let outcome = Case::read(&path, level).and_then(|case| trial::run(&name, &case, level));
                outcome.map_err(|error| format!("{error:#}").into())
            }));
        }
    }
    for (line, source) in reference_programs() {
        for level in [Level::Path, Level::Inputs] {
            let source = source.clone().into_bytes();
            let name = format!("{REFERENCE}:{line}::{}", level.name());
            trials.push(Trial::test(name.clone(), move || {
                let outcome =
                    Case::parse(source, Path::new(REFERENCE), level).and_then(|case| trial::run(&name, &case, level));
                outcome.map_err(|error| format!("{error:#}").into())
            }));
        }
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}

/// Every C file but those that are only the older source of another case.
fn case_files(folder: &Path) -> Vec<PathBuf> {
    let entries = WalkDir::new(folder).sort_by_file_name().into_iter();
    let mut files: Vec<PathBuf> = entries.map(|entry| entry.expect("a readable tests/cases").into_path()).collect();
    files.retain(|file| file.extension().is_some_and(|extension| extension == "c"));

    let older: Vec<PathBuf> = files.iter().filter_map(|file| Case::read(file, Level::Path).ok()?.built_from).collect();
    files.retain(|file| !older.contains(file));
    files
}

/// Each block of C, with the line of its fence.
fn reference_programs() -> Vec<(usize, String)> {
    let page = std::fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join(REFERENCE)).expect("the reference");
    let lines: Vec<&str> = page.lines().collect();
    let program = |fence: usize| {
        let block = lines[fence + 1..].iter().take_while(|&&line| line != "```");
        let headers = ["#include <stdio.h>", "#include <stdlib.h>", "#include <string.h>"];
        (fence + 1, headers.iter().chain(block).flat_map(|&line| [line, "\n"]).collect())
    };
    (0..lines.len()).filter(|&index| lines[index] == "```c").map(program).collect()
}
