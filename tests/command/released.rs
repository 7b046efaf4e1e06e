//! Each store under `tests/released` reads as it did when it was made.

use std::fs;
use std::path::Path;

use serde_json::Value;

use crate::fixture::objects;
use crate::support::Sandbox;

/// Later releases may add fields, so only the ones that were kept count.
fn assert_has(rows: &[Value], kept: &[Value], what: &str) {
    assert_eq!(rows.len(), kept.len(), "{what}");
    for (row, kept) in rows.iter().zip(kept) {
        assert!(kept.as_object().unwrap().iter().all(|(name, value)| row[name] == *value), "{what}: {row} was {kept}");
    }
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
            assert_has(&objects(&output.stdout), &kept, &format!("{} {stage}", folder.display()));
            sandbox.succeed("pack --store store");
        }
    }
}
