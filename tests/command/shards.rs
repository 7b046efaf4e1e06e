//! `check --shard` and `merge`.

use insta::assert_snapshot;

use crate::fixture::{FARES, objects};
use crate::support::Sandbox;

/// Two builds, with more violations than a report lists.
fn fleet() -> Sandbox {
    let sandbox = Sandbox::with_fares("--record-fn=fare");
    sandbox.record("at path", "fares 3 6 40 6");
    sandbox.compile("fares", FARES, "--record=inputs --record-fn=fare");
    sandbox.record("at inputs", &format!("fares {}", "6 7 ".repeat(30)));
    sandbox
}

/// Writes `NAME1`, `NAME2` and so on.
fn check_in_shards(sandbox: &Sandbox, name: &str, count: u32, options: &str) {
    for number in 1..=count {
        let output = sandbox.retrocheck(&format!("check --shard {number}/{count} --format jsonl {options}"));
        sandbox.write(&format!("{name}{number}"), output.stdout);
    }
}

#[test]
fn merged_shards_give_the_reports_of_one_check() {
    let sandbox = fleet();
    // The second leaves some shards without a run.
    for (count, options) in [(3, ""), (7, "--label 'at path'"), (2, "--all")] {
        check_in_shards(&sandbox, "s", count, options);
        let files = Vec::from_iter((1..=count).rev().map(|number| format!("s{number}"))).join(" ");
        let all = if options == "--all" { options } else { "" };
        for report in ["--format text", "--format jsonl", "--fail-on possible"] {
            let merged = sandbox.retrocheck(&format!("merge {files} {report} {all}"));
            assert_eq!(merged, sandbox.retrocheck(&format!("check {report} {options}")), "{report} {options}");
        }
    }
}

#[test]
fn a_run_stays_in_its_shard_as_the_store_changes() {
    let sandbox = fleet();
    let shard = || {
        let rows = objects(&sandbox.retrocheck("check --shard 2/3 --format jsonl --only capped --label 'at *'").stdout);
        Vec::from_iter(rows.iter().map(|row| row["run"].clone()))
    };
    let before = shard();
    sandbox.record("later", "fares 1 2 3");
    sandbox.succeed("pack");
    assert!(shard() == before && (2..50).contains(&before.len()));
}

#[test]
fn shards_are_read_as_people_save_and_pipe_them() {
    let sandbox = fleet();
    check_in_shards(&sandbox, "s", 2, "");
    sandbox.shell(r"{ printf '\357\273\277'; cat s1; echo; cat s2; } | sed 's/$/\r/' > both");
    let piped =
        sandbox.command(crate::support::RETROCHECK).arg("merge").pipe_stdin(sandbox.path("both")).unwrap().output();
    assert_eq!(piped.unwrap(), sandbox.retrocheck("check"));
}

#[test]
fn any_set_but_each_shard_once_and_whole_is_refused() {
    let sandbox = fleet();
    check_in_shards(&sandbox, "s", 3, "");
    check_in_shards(&sandbox, "half", 2, "");
    check_in_shards(&sandbox, "chosen", 3, "--label 'at inputs'");
    sandbox.write("plain", sandbox.retrocheck("check --format jsonl").stdout);
    sandbox.write("fares.c", FARES.replace("<= 250", "<= 200"));
    check_in_shards(&sandbox, "other", 3, "");
    sandbox.shell("head -n 1 s2 > cut; sed 1d s2 > gap; : > empty; echo hello > text");
    let sets = [
        "s1 s3",
        "s2",
        "s1 s2 s3 s2",
        "s1 half2",
        "s1 other2 s3",
        "s1 chosen2 s3",
        "s1 cut s3",
        "s1 gap s3",
        "s1 empty s3",
        "plain",
        "text",
        "absent",
    ];
    let transcripts = sets.map(|files| sandbox.transcript(&format!("merge {files}"))).join("\n\n");
    let line_numbers = regex::Regex::new(r"(\w):\d+:").unwrap();
    assert_snapshot!(line_numbers.replace_all(&transcripts, "$1:LINE:"));
    for shard in ["0/3", "4/3", "3", "1/0"] {
        assert!(sandbox.transcript(&format!("check --shard {shard}")).contains("K from 1 to N"));
    }
}

#[test]
fn an_error_in_a_shard_is_one_of_the_merge() {
    let sandbox = fleet();
    sandbox.write(&format!(".retrocheck/runs/{}.run", "7".repeat(32)), "something else altogether, and long enough");
    check_in_shards(&sandbox, "s", 2, "");
    let merged = sandbox.retrocheck("merge s1 s2");
    assert_eq!((merged.status.code(), merged), (Some(2), sandbox.retrocheck("check")));
}
