//! Each store under `tests/released` reads as it did when it was made, but that an open verdict may be settled and
//! a wrong one corrected.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};

use crate::fixture::objects;
use crate::support::Sandbox;

/// A settled verdict that was wrong.
struct Correction {
    run: &'static str,
    assertion: &'static str,
    verdict: &'static str,
}

/// Each entry needs a comment that says why the verdict that was kept is wrong.
const CORRECTIONS: &[Correction] = &[];

fn is_settled(verdict: &Value) -> bool {
    verdict == "holds" || verdict == "violated" || verdict == "unreached"
}

/// Whether `row` may follow the one that was `kept`. Later releases may add fields.
fn follows(row: &Value, kept: &Value, corrections: &[Correction]) -> bool {
    let (new, old) = (&row["verdict"], &kept["verdict"]);
    let is_right = match corrections.iter().find(|it| kept["run"] == it.run && kept["assertion"] == it.assertion) {
        Some(correction) => is_settled(old) && new != old && new == correction.verdict,
        None => new == old || (!is_settled(old) && is_settled(new)),
    };
    is_right && kept.as_object().unwrap().iter().all(|(name, value)| name == "verdict" || row[name] == *value)
}

#[test]
fn a_verdict_may_only_be_settled_or_corrected() {
    let row = |verdict| json!({"run": "1", "assertion": "paid", "verdict": verdict});
    let verdicts = ["holds", "violated", "unreached", "possible", "unknown"];
    let successors = |old, corrections| {
        Vec::from_iter(verdicts.into_iter().filter(|&new| follows(&row(new), &row(old), corrections))).join(" ")
    };
    assert_eq!(
        verdicts.map(|old| successors(old, &[])),
        ["holds", "violated", "unreached", "holds violated unreached possible", "holds violated unreached unknown"]
    );
    let corrections = &[Correction { run: "1", assertion: "paid", verdict: "unknown" }];
    assert_eq!(verdicts.map(|old| successors(old, corrections)), ["unknown", "unknown", "unknown", "", ""]);
    assert!(!follows(&json!({"run": "2", "assertion": "paid", "verdict": "holds"}), &row("possible"), &[]));
}

#[test]
fn every_released_store_gives_the_same_runs_and_verdicts() {
    let folders = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/released")).unwrap();
    let folders = Vec::from_iter(folders.map(|entry| entry.unwrap().path()).filter(|path| path.is_dir()));
    assert!(!folders.is_empty());
    for folder in folders {
        let sandbox = Sandbox::new();
        sandbox.command("cp").arg("-r").arg(folder.join(".")).arg(".").assert().success();
        let kept = objects(&fs::read(sandbox.path("verdicts.jsonl")).unwrap());
        for stage in ["as stored", "packed"] {
            let output = sandbox.retrocheck("check --store store --format jsonl --no-cache");
            assert_eq!(output.status.code(), Some(1), "{output:?}");
            let (rows, what) = (objects(&output.stdout), format!("{} {stage}", folder.display()));
            assert_eq!(rows.len(), kept.len(), "{what}");
            for (row, kept) in rows.iter().zip(&kept) {
                assert!(follows(row, kept, CORRECTIONS), "{what}: {row} was {kept}");
            }
            sandbox.succeed("pack --store store");
        }
    }
}
