//! `--record-fn`.

use std::collections::HashSet;

use retrocheck_traces::Ending::{Died, Ended, Lost};
use retrocheck_traces::RunKind;

use crate::bench::{Bench, RETURNED, bytes, callback, content, pattern, succeed};

#[test]
fn each_call_is_a_run() {
    let bench = Bench::after("calls", &["20000"]);
    let runs = bench.runs();
    assert_eq!(runs.iter().map(|(run, _)| &run.id).collect::<HashSet<_>>().len(), 20_000);
    for (run, trace) in &runs {
        let length = if run.seq % 5000 == 7 { 600_000 } else { run.seq as usize % 97 };
        assert!(run.complete && trace.kind == RunKind::Call && !trace.unrecorded_activity);
        assert!(content(&trace.streams[0]) == bytes![callback(1), pattern(length)], "call {}", run.seq);
    }
    assert!(runs.iter().map(|(run, _)| run.seq).eq(0..20_000));
    // Each of the four long calls has a log of its own.
    assert_eq!(bench.files().len(), 5);
}

#[test]
fn without_a_call_there_is_no_run() {
    assert!(Bench::after("calls", &[]).runs().is_empty());
}

#[test]
fn what_happens_in_one_call_marks_only_that_call() {
    let bench = Bench::new("calls");
    let calls = [
        ("nested", bytes!["nested", "inner"], "job", Ended, false),
        ("label", bytes!["label", RETURNED], "ticket", Ended, false),
        ("signal", bytes!["signal"], "job", Ended, true),
        ("jump", bytes!["jump"], "job", Ended, false),
        ("timeout", Vec::new(), "job", Lost, true),
        ("plain", bytes!["plain"], "job", Ended, false),
        ("exit", bytes!["exit"], "job", Ended, false),
    ];
    succeed(bench.command(&calls.each_ref().map(|call| call.0)).env("RETROCHECK_LABEL", "job"));
    let runs = bench.runs();
    assert_eq!(runs.len(), calls.len());
    for ((run, trace), (name, body, label, ending, disturbed)) in runs.iter().zip(calls) {
        assert_eq!(content(&trace.streams[0]), bytes![callback(1), body], "{name}");
        let found = (&*run.label, trace.streams[0].ending, run.complete, trace.unrecorded_activity);
        assert_eq!(found, (label, ending, ending == Ended, disturbed), "{name}");
    }
}

#[test]
fn calls_that_overlap_another_thread_are_marked() {
    let bench = Bench::after("calls", &["before", "thread", "after"]);
    let marks: Vec<_> = bench.runs().iter().map(|(run, trace)| (run.seq, trace.unrecorded_activity)).collect();
    assert_eq!(marks, [(0, false), (1, true), (2, true), (3, false)]);
}

#[test]
fn a_kill_cuts_short_only_the_call_under_way() {
    let bench = Bench::new("calls");
    assert!(!bench.command(&["100", "kill"]).status().unwrap().success());
    let runs = bench.runs();
    let ((run, trace), earlier) = runs.split_last().unwrap();
    assert!(earlier.len() == 100 && earlier.iter().all(|(run, _)| run.complete));
    assert_eq!((run.complete, trace.streams[0].ending, trace.unrecorded_activity), (false, Died, false));
    assert_eq!(content(&trace.streams[0]), bytes![callback(1), "kill"]);
}

#[test]
fn a_call_that_forks_goes_on_in_both_processes() {
    let bench = Bench::after("calls", &["first", "fork", "last"]);
    let runs = bench.runs();
    let past = bytes![callback(1), "fork", RETURNED];
    let found: Vec<_> = runs.iter().map(|(run, trace)| (run.seq, &*run.label, content(&trace.streams[0]))).collect();
    let expected = [
        (0, "", bytes![callback(1), "first"]),
        (1, "forking", bytes![past, RETURNED, "parent"]),
        (0, "forking", bytes![past, RETURNED, "child"]),
        (1, "", bytes![callback(1), "last"]),
        (2, "", bytes![callback(1), "last"]),
    ];
    assert_eq!(found, expected);
    assert_eq!(runs[2].1.streams[0].inherited, past.len() as u64);
}
