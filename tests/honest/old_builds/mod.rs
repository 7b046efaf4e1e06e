//! Records a random program, edits it in ways that keep its meaning, and demands the old verdicts or `unknown`.

mod edits;
mod program;
mod source;

use std::collections::BTreeMap;

use fastrand::Rng;

use crate::campaign::{Tally, campaign, tested_retrocheck};
use crate::support::{CLANG, Sandbox, parse_rows, without_annotations};
use edits::{Edit, HARMLESS, NEW_CLAIM, OTHERS};
use program::Program;

const INPUTS: [[&str; 2]; 4] = [["4", "7"], ["3", "10"], ["5", "9"], ["2", "6"]];
const VERSIONS_A_PROGRAM: usize = 8;
/// The label of the run of another program, which is much like the one that is asked about.
const OTHER: &str = "other";

/// By assertion and run.
type Verdicts = BTreeMap<(String, String), String>;

#[test]
fn edits_that_keep_the_meaning_keep_the_verdicts() {
    let tally = campaign("old-builds", 4, round);
    assert!(tally.count("kept") > tally.count("unknown"), "most verdicts must stay settled");
}

fn round(seed: u64, sandbox: &Sandbox, tally: &mut Tally) -> Result<(), String> {
    let rng = &mut Rng::with_seed(seed);
    let original = Program::random(rng);
    record(sandbox, &original, "built", &INPUTS);
    let mut other = original.clone();
    other.globals.iter_mut().for_each(|(_, value)| *value += 1);
    other.functions.iter_mut().for_each(|it| it.result = program::Expr::Number(9));
    record(sandbox, &other, OTHER, &INPUTS[..1]);
    write(sandbox, &original, "built", true);
    let expected = check(sandbox, &["built"])?;

    for version in 0..VERSIONS_A_PROGRAM {
        let is_harmless = version == 0;
        let (mut program, mut history) = (original.clone(), Vec::new());
        for _ in 0..rng.usize(1..=4) {
            let edits = if is_harmless || rng.u8(..8) == 0 { HARMLESS } else { OTHERS };
            history
                .extend(rng.choice(edits).filter(|(_, edit)| apply(&mut program, *edit, rng)).map(|(name, _)| *name));
        }
        // Today's sources are in the folder that was built, or that has gone, or it was a staged copy and is still there.
        let moved = if is_harmless { "moved" } else { "moved/built" };
        let (folder, is_staged) =
            [("built", false), (moved, false), ("src", true)][rng.usize(..if is_harmless { 2 } else { 3 })];
        if version == VERSIONS_A_PROGRAM / 2 {
            _ = std::fs::remove_dir_all(sandbox.path(OTHER));
        }
        ["built", "moved", "src"].iter().for_each(|it| _ = std::fs::remove_dir_all(sandbox.path(it)));
        if is_staged {
            write(sandbox, &original, "built", false);
        }
        write(sandbox, &program, folder, true);
        let given = if rng.bool() { "." } else { folder };
        let found = check(sandbox, &[given])?;
        let fault = |what: String| {
            format!(
                "{what}, in `check {given}` after {history:?} in {folder}/ ({})",
                compare_outputs(sandbox, &program, folder)
            )
        };
        for (key @ (assertion, run), verdict) in &found {
            let is_right = match () {
                () if run.starts_with(OTHER) => verdict == "unreached" || verdict == "unknown",
                () if assertion.starts_with(NEW_CLAIM) => verdict != "violated",
                () => expected.get(key) == Some(verdict) || (verdict == "unknown" && !is_harmless),
            };
            if !is_right {
                return Err(fault(format!("{assertion} is {verdict} in {run}, and was {:?}", expected.get(key))));
            }
            if !run.starts_with(OTHER) && !is_staged {
                tally.add(if verdict == "unknown" { "unknown" } else { "kept" });
            }
        }
        if let Some((assertion, _)) = expected.keys().find(|key| !found.contains_key(key)) {
            return Err(fault(format!("{assertion} has no verdict")));
        }
        if version % 4 == 1 {
            let label = ["built0", "other0"][rng.usize(..2)];
            if check(sandbox, &[given, "--label", label])?.iter().any(|(key, verdict)| found[key] != *verdict) {
                return Err(fault(format!("a verdict changes with `--label {label}`")));
            }
        }
        history.into_iter().for_each(|name| tally.add(name));
    }
    Ok(())
}

/// An edit may not fit where it is tried, or may make a name mean something else. It then gets more tries.
fn apply(program: &mut Program, edit: Edit, rng: &mut Rng) -> bool {
    let attempt = |_| {
        let mut edited = program.clone();
        edit(&mut edited, rng).and_then(|()| source::files(&edited)).map(|_| edited)
    };
    (0..20).find_map(attempt).map(|edited| *program = edited).is_some()
}

/// Gives the C files.
fn write(sandbox: &Sandbox, program: &Program, folder: &str, is_annotated: bool) -> Vec<String> {
    let mut paths = Vec::new();
    for (name, text) in source::files(program).expect("a program whose names are in sight") {
        let path = format!("{folder}/{name}");
        sandbox.write(&path, if is_annotated { text.into_bytes() } else { without_annotations(text.as_bytes()) });
        paths.extend(name.ends_with(".c").then_some(path));
    }
    paths
}

fn record(sandbox: &Sandbox, program: &Program, folder: &str, inputs: &[[&str; 2]]) {
    let (files, binary) = (write(sandbox, program, folder, false), sandbox.path(format!("{folder}.out")));
    sandbox
        .command(tested_retrocheck())
        .args(["cc", "--record=inputs", "-w", "-o"])
        .arg(&binary)
        .args(files)
        .assert()
        .success();
    for (index, arguments) in inputs.iter().enumerate() {
        sandbox.command(&binary).args(arguments).env("RETROCHECK_LABEL", format!("{folder}{index}")).assert().success();
    }
}

fn check(sandbox: &Sandbox, arguments: &[&str]) -> Result<Verdicts, String> {
    let output = sandbox.command(tested_retrocheck()).args(["check", "--format", "jsonl"]).args(arguments).output();
    let output = output.expect("a retrocheck to run");
    if !matches!(output.status.code(), Some(0 | 1 | 3)) {
        return Err(format!("`check {}` failed: {}", arguments.join(" "), String::from_utf8_lossy(&output.stderr)));
    }
    let rows = parse_rows(&output.stdout).map_err(|error| error.to_string())?;
    Ok(rows.into_iter().map(|row| ((row.assertion, row.label), row.verdict)).collect())
}

/// Tells a fault of the edits from one of retrocheck.
fn compare_outputs(sandbox: &Sandbox, program: &Program, folder: &str) -> &'static str {
    let files = write(sandbox, program, folder, true);
    sandbox.command(CLANG).args(["-w", "-o", "edited.out"]).args(files).assert().success();
    let run = |binary: &str, arguments| {
        let output = sandbox.command(sandbox.path(binary)).args(arguments).env("RETROCHECK_STORE", "spare").output();
        output.expect("a program to run").stdout
    };
    let is_same = INPUTS.iter().all(|arguments| run("built.out", arguments) == run("edited.out", arguments));
    if is_same { "it prints what it did" } else { "THE EDITS CHANGED ITS OUTPUT" }
}
