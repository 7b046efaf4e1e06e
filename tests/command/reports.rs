//! What `check` and `runs` print.

use std::fs;
use std::process::Command;

use insta::assert_snapshot;

use crate::fixture::objects;
use crate::support::{RETROCHECK, Sandbox, parse_rows};

fn three_travellers(flags: &str) -> Sandbox {
    let sandbox = Sandbox::with_fares(flags);
    sandbox.record("toddler", "fares 3");
    sandbox.record("six-year-old", "fares 6");
    sandbox.record("adult", "fares 40");
    sandbox
}

#[test]
fn text_at_path() {
    assert_snapshot!(three_travellers("").transcript("check"));
}

#[test]
fn text_at_inputs() {
    assert_snapshot!(three_travellers("--record=inputs").transcript("check"));
}

#[test]
fn json_lines() {
    assert_snapshot!(three_travellers("--record=inputs").transcript("check fares.c --format jsonl"));
}

#[test]
fn list_of_runs() {
    let sandbox = three_travellers("");
    assert_snapshot!([sandbox.transcript("runs"), sandbox.transcript("runs --format jsonl")].join("\n\n"));
}

#[test]
fn a_long_list_is_cut_unless_all_is_asked_for() {
    let sandbox = Sandbox::with_fares("--record=inputs --record-fn=fare");
    sandbox.record("school-trip", &format!("fares {}", "6 7 ".repeat(23)));

    let (short, long) = (sandbox.transcript("check"), sandbox.transcript("check --all"));
    assert!(short.contains("violated in 23 of 46 runs  (23 hold)") && short.contains("and 3 more"), "{short}");
    assert_eq!(short.matches("age == 6").count(), 20, "{short}");
    assert_eq!(long.matches("age == 6").count(), 23, "{long}");
    assert!(!long.contains("more"), "{long}");
}

#[test]
fn calls_keep_their_order_and_verdicts_on_any_number_of_threads() {
    let sandbox = Sandbox::with_fares("--record=inputs --record-fn=fare");
    let ages: Vec<usize> = (0..200).map(|index| index * 7 % 11).collect();
    sandbox.record("", &format!("fares {}", ages.iter().map(usize::to_string).collect::<Vec<_>>().join(" ")));

    let [one, many] = [1, 8].map(|jobs| sandbox.retrocheck(&format!("check --format jsonl --jobs {jobs}")));
    assert_eq!(one, many);
    let mut rows = parse_rows(&one.stdout).unwrap();
    rows.retain(|row| row.assertion == "children_free");
    assert!(rows.is_sorted_by(|a, b| a.seq < b.seq));
    let verdicts: Vec<_> = rows.iter().map(|row| row.verdict.as_str()).collect();
    assert_eq!(verdicts, ages.iter().map(|&age| if age == 6 { "violated" } else { "holds" }).collect::<Vec<_>>());
}

#[test]
fn runs_with_the_same_trace_are_replayed_once() {
    let sandbox = Sandbox::with_fares("--record-fn=fare");
    sandbox.record("", "fares 1 2 3 30 40 50");
    let log = sandbox.succeed("check -v --format jsonl").stderr;
    assert_eq!(String::from_utf8_lossy(&log).matches("replayed explain=").count(), 2);
}

#[test]
fn labels_and_paths_stay_text() {
    let label = "Zoë \"x\"\n\x1b[2Jforged  holds";
    let sandbox = Sandbox::with_fares("--record=inputs");
    sandbox.record(label, "fares 6");
    fs::create_dir(sandbox.path("été \x1b[1m")).unwrap();
    fs::rename(sandbox.path("fares.c"), sandbox.path("été \x1b[1m/fares.c")).unwrap();

    for command in ["check", "runs"] {
        let text = sandbox.transcript(command);
        assert!(text.contains(r#"Zoë "x"\n\u{1b}[2Jforged  holds"#) && !text.contains('\x1b'), "{text}");
        let rows = objects(&sandbox.retrocheck(&format!("{command} --format jsonl")).stdout);
        assert_eq!(rows[0]["label"], label);
    }
}

#[test]
fn a_closed_pipe_changes_nothing_but_the_output() {
    let sandbox = three_travellers("--record=inputs");
    for (subcommand, status) in [("check", 1), ("runs", 0), ("header", 0)] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let mut command = Command::new(RETROCHECK);
        command.arg(subcommand).current_dir(sandbox.path("")).stdout(writer);
        let output = command.env_remove("RETROCHECK_STORE").env_remove("RETROCHECK_LOG").output().unwrap();
        assert_eq!((output.status.code(), &*String::from_utf8_lossy(&output.stderr)), (Some(status), ""));
    }
}
