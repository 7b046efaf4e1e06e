//! Forked children.

use std::fs;

use retrocheck_traces::{StoreError, StreamKind};

use crate::bench::{Bench, RETURNED, bytes, callback, content, pattern};

#[test]
fn descendants_have_their_ancestors_past() {
    let bench = Bench::new("fork");
    let past = bytes![callback(0), pattern(300_000)];
    let childs_past = bytes![past, RETURNED, "child"];
    let expected = [
        (0, bytes![past, RETURNED, "parent"]),
        (past.len(), bytes![childs_past, RETURNED]),
        (childs_past.len(), bytes![childs_past, RETURNED, "grandchild"]),
    ];
    for case in ["plain", "killed", "company"] {
        bench.command(&[case]).env("RETROCHECK_LABEL", "family").status().unwrap();
        let runs = bench.runs();
        assert_eq!(runs.len(), 3);
        for ((run, trace), (inherited, whole)) in runs.iter().zip(&expected) {
            let (stream, is_child) = (&trace.streams[0], *inherited > 0);
            assert_eq!((stream.kind, stream.inherited), (StreamKind::Main, *inherited as u64));
            assert!(content(stream) == *whole, "{case}");
            assert_eq!((&*run.label, &run.modules), ("family", &runs[0].0.modules));
            assert_eq!(run.complete, is_child || case != "killed");
            assert_eq!(trace.unrecorded_activity, is_child && case == "company");
        }
        bench.clear();
    }
}

#[test]
fn a_child_that_runs_no_recorded_code_leaves_its_parent_alone() {
    let (run, streams) = Bench::after("fork", &["unnoticed"]).only_run_read();
    assert!(run.complete && streams == [bytes![callback(0), pattern(300_000), RETURNED, "parent"]]);
}

#[test]
fn a_missing_parent_is_named() {
    let bench = Bench::after("fork", &["plain"]);
    let id = bench.runs()[0].0.id.to_string();
    let log = bench.files().into_iter().find(|file| file.to_string_lossy().contains(&id)).unwrap();
    fs::remove_file(&log).unwrap();
    let store = bench.store();
    let runs = store.runs().unwrap().runs;
    assert_eq!(runs.len(), 2);
    for run in runs {
        assert!(matches!(store.trace(&run), Err(StoreError::MissingParent { parent, .. }) if parent == log));
    }
}
