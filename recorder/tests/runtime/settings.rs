//! `RETROCHECK_OFF`, `RETROCHECK_SAMPLE` and `RETROCHECK_MAX_BYTES`.

use retrocheck_traces::Ending::{Ended, Lost};

use crate::bench::{Bench, bytes, callback, content, pattern, succeed};

#[test]
fn off_writes_nothing() {
    for (program, case) in [("process", "threads"), ("fork", "plain"), ("calls", "100")] {
        let bench = Bench::new(program);
        succeed(bench.command(&[case]).env("RETROCHECK_OFF", "1"));
        assert!(!bench.path(".retrocheck").exists(), "{program}");
        succeed(bench.command(&[case]).env("RETROCHECK_OFF", "0"));
        assert!(!bench.runs().is_empty());
    }
}

#[test]
fn a_sample_of_processes_keeps_families_whole() {
    let bench = Bench::new("fork");
    (0..100).for_each(|_| _ = succeed(bench.command(&["plain"]).env("RETROCHECK_SAMPLE", "4")));
    let runs = bench.runs();
    // Chance alone fails this less than once in a billion times.
    assert!(runs.len().is_multiple_of(3) && (3..=54).contains(&(runs.len() / 3)), "{}", runs.len());
    assert!(runs.iter().all(|(run, _)| run.complete));
}

#[test]
fn a_sample_of_calls_keeps_their_numbers() {
    let bench = Bench::new("calls");
    succeed(bench.command(&["5000", "nested", "label", "jump", "timeout", "exit"]).env("RETROCHECK_SAMPLE", "10"));
    let runs = bench.runs();
    assert!((350..650).contains(&runs.len()), "{}", runs.len());
    for (run, trace) in runs.iter().filter(|(run, _)| run.seq < 5000) {
        let length = if run.seq == 7 { 600_000 } else { run.seq as usize % 97 };
        assert!(run.complete && content(&trace.streams[0]) == bytes![callback(1), pattern(length)], "{}", run.seq);
    }
}

#[test]
fn a_cap_keeps_exactly_the_start_of_a_run() {
    let bench = Bench::new("process");
    let whole = bytes![callback(0), pattern(3_000_000)];
    for (cap, kept) in
        [("100", 100), ("300k", 300 << 10), ("3000003", 3_000_003), ("3000004", whole.len()), ("many", whole.len())]
    {
        succeed(bench.command(&["long"]).env("RETROCHECK_MAX_BYTES", cap));
        let (run, streams) = bench.only_run_read();
        assert!(streams == [&whole[..kept]] && run.complete == (kept == whole.len()), "{cap}");
        assert_eq!(bench.files().len(), 1);
        bench.clear();
    }
    succeed(bench.command(&["threads"]).env("RETROCHECK_MAX_BYTES", "1M"));
    let (run, streams) = bench.only_run_read();
    assert_eq!((run.complete, streams.concat().len()), (false, 1 << 20));
}

#[test]
fn a_cap_cuts_only_the_calls_that_pass_it() {
    let bench = Bench::new("calls");
    succeed(bench.command(&["200"]).env("RETROCHECK_MAX_BYTES", "90"));
    let runs = bench.runs();
    assert_eq!(runs.len(), 200);
    for (run, trace) in runs {
        let whole = bytes![callback(1), pattern(if run.seq == 7 { 600_000 } else { run.seq as usize % 97 })];
        assert_eq!(content(&trace.streams[0]), whole[..whole.len().min(90)]);
        assert_eq!(trace.streams[0].ending, if whole.len() > 90 { Lost } else { Ended });
    }
}

#[test]
fn a_child_whose_past_is_over_the_cap_is_cut_short_too() {
    let bench = Bench::new("fork");
    succeed(bench.command(&["plain"]).env("RETROCHECK_MAX_BYTES", "290000"));
    let runs = bench.runs();
    assert!(runs.len() > 1);
    for (run, trace) in runs {
        assert!(!run.complete && trace.streams[0].ending == Lost);
        assert!(bytes![callback(0), pattern(290_000 - 4)].starts_with(&content(&trace.streams[0])));
    }
}
