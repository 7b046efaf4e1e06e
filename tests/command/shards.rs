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

#[test]
fn a_premise_that_no_run_made_true_is_named_from_the_cache_and_by_merge() {
    let source = r"int main(int argc, char **argv) {
    //@ assert never: argc > 5 ==> argc > 0;
    //@ assert once: argc == 2 ==> argc > 0;
    //@ assert each_once: (argc == 1 ==> argc > 0) && (argc == 3 ==> argc > 0);
    //@ assert second: (argc == 1 ==> argc > 0) && (argc == 2 ==> argc == 3 ==> \false);
    //@ assert no_value: \forall integer i; 3 <= i < argc ==> argv[i] != \null;
    //@ assert no_arrow: \valid_read(argv[3 .. argc - 1]);
    if (argc == 1) return 0;
    if (argc == 2) return 0;
    return argc != 3;
}
";
    let sandbox = Sandbox::new();
    sandbox.compile("idle", source, "");
    ["idle", "idle a", "idle a b"].iter().for_each(|line| sandbox.record("any", line));
    let named = |line: &str| {
        let report = String::from_utf8(sandbox.succeed(line).stdout).unwrap();
        let lines = Vec::from_iter(report.lines());
        let noted = lines.windows(2).filter(|pair| pair[1].contains("never true"));
        Vec::from_iter(noted.map(|pair| pair[0].split(' ').next().unwrap().to_owned()))
    };
    (1..=4).for_each(|shard| _ = sandbox.succeed(&format!("check --no-cache --shard {shard}/4 -o {shard}.jsonl")));
    for line in ["check", "check", "merge 1.jsonl 2.jsonl 3.jsonl 4.jsonl"] {
        assert_eq!(named(line), ["never", "second", "no_value"], "{line}");
    }
    let warnings = String::from_utf8(sandbox.succeed("check --format jsonl").stderr).unwrap();
    assert!(warnings.starts_with("warning: idle.c:2: in `never`, the premise"), "{warnings}");
}

#[test]
fn every_report_names_what_checks_nothing_and_so_does_merge() {
    let source = "int main(int argc, char **argv) {
    //@ assert vacuous: argc > 5 ==> argc > 0;
    //@ forgotten: argc == 2;
    // @ assert spaced: argc == 2;
    return argc > 5 ? argv[5][0] : 0;
}
";
    let sandbox = Sandbox::new();
    sandbox.compile("idle", source, "");
    ["idle", "idle a"].iter().for_each(|line| sandbox.record("any", line));
    (1..=3).for_each(|shard| _ = sandbox.succeed(&format!("check --shard {shard}/3 -o {shard}.jsonl")));
    for format in ["text", "jsonl", "csv", "junit", "sarif", "html"] {
        let [whole, merged] = ["check", "merge 3.jsonl 1.jsonl 2.jsonl"].map(|command| {
            let warnings = sandbox.succeed(&format!("{command} --format {format} -o report")).stderr;
            [std::fs::read_to_string(sandbox.path("report")).unwrap(), String::from_utf8(warnings).unwrap()]
        });
        assert_eq!(whole, merged, "{format}");
        for words in ["was never true", "nothing uses the condition `forgotten`", "is not an annotation"] {
            assert!(whole.iter().all(|text| text.contains(words)), "{format} lacks `{words}`: {whole:?}");
        }
    }
}
