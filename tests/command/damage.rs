//! A stored file that cannot be used is named, ends in status 2, and keeps no other run from being checked.

use std::fs;
use std::path::{Path, PathBuf};

use insta::assert_snapshot;
use retrocheck_traces::format::{MODULES_FOLDER, RUNS_FOLDER, VERSION};

use crate::fixture::{FARES, verdicts_in};
use crate::support::{Sandbox, parse_rows};

/// Two runs of two builds, labelled `hurt` and `sound`, and the log and the archive of the first.
fn two_builds() -> (Sandbox, PathBuf, PathBuf) {
    let sandbox = Sandbox::with_fares("--record=inputs");
    sandbox.record("hurt", "fares 1 2 3 4 5 7 8 9");
    let [log, archive] = [RUNS_FOLDER, MODULES_FOLDER].map(|folder| {
        let mut files = fs::read_dir(sandbox.path(".retrocheck").join(folder)).unwrap();
        files.next().unwrap().unwrap().path()
    });
    sandbox.compile("fares", FARES, "--record=path");
    sandbox.record("sound", "fares 3");
    (sandbox, log, archive)
}

fn edit(file: &Path, change: impl FnOnce(&mut Vec<u8>)) {
    let mut bytes = fs::read(file).unwrap();
    change(&mut bytes);
    fs::remove_file(file).unwrap();
    fs::write(file, bytes).unwrap();
}

fn raise_version(file: &Path) {
    edit(file, |bytes| bytes[8..16].copy_from_slice(&(VERSION + 1).to_le_bytes()));
}

/// The verdicts of a check that must fail and name the file.
fn verdicts_despite(sandbox: &Sandbox, file: &Path) -> Vec<String> {
    let output = sandbox.retrocheck("check --format jsonl");
    let errors = String::from_utf8_lossy(&output.stderr);
    assert_eq!(output.status.code(), Some(2), "{errors}");
    assert!(errors.contains(file.file_name().unwrap().to_str().unwrap()), "{errors}");
    for row in parse_rows(&output.stdout).unwrap() {
        assert_eq!(row.reason.is_some(), row.verdict == "unknown", "{row:?}");
    }
    verdicts_in(&output, "capped")
}

#[test]
fn log_of_a_newer_format() {
    let (sandbox, log, _) = two_builds();
    raise_version(&log);
    assert_eq!(verdicts_despite(&sandbox, &log), ["sound=holds"]);
    assert_eq!(sandbox.retrocheck("runs").status.code(), Some(2));
    assert_snapshot!(sandbox.transcript("check"));
}

#[test]
fn archive_of_a_newer_format() {
    let (sandbox, _, archive) = two_builds();
    raise_version(&archive);
    assert_eq!(verdicts_despite(&sandbox, &archive), ["hurt=unknown", "sound=holds"]);
    assert_snapshot!(sandbox.transcript("check"));
}

#[test]
fn missing_archive() {
    let (sandbox, _, archive) = two_builds();
    fs::remove_file(&archive).unwrap();
    assert_eq!(verdicts_despite(&sandbox, &archive), ["hurt=unknown", "sound=holds"]);
}

#[test]
fn truncated_archive() {
    let (sandbox, _, archive) = two_builds();
    edit(&archive, |bytes| bytes.truncate(bytes.len() / 2));
    assert_eq!(verdicts_despite(&sandbox, &archive), ["hurt=unknown", "sound=holds"]);
}

#[test]
fn no_archive_at_all() {
    let (sandbox, _, archive) = two_builds();
    fs::remove_dir_all(archive.parent().unwrap()).unwrap();
    assert_eq!(verdicts_despite(&sandbox, &archive), ["hurt=unknown", "sound=unknown"]);
}

#[test]
fn a_flipped_bit_anywhere_in_a_log() {
    let (sandbox, log, _) = two_builds();
    for offset in (0..fs::read(&log).unwrap().len()).step_by(11) {
        edit(&log, |bytes| bytes[offset] ^= 4);
        let verdicts = verdicts_despite(&sandbox, &log);
        assert_eq!(verdicts.last().unwrap(), "sound=holds", "at byte {offset}");
        assert!(!verdicts.iter().any(|each| each.ends_with("violated") || each.ends_with("unreached")), "{offset}");
        edit(&log, |bytes| bytes[offset] ^= 4);
    }
}
