//! Runs that could not be stored, in every report, and exit status 3.

use insta::assert_snapshot;
use serde_json::json;

use crate::fixture::objects;
use crate::support::Sandbox;

/// 2020-01-01 00:00:00 UTC, and a year of 366 days later.
const IN_2020: u32 = 1_577_836_800;
const IN_2021: u32 = IN_2020 + 366 * 86_400;

impl Sandbox {
    /// Leaves a count as a recorded program does. 0 stands for an unknown number.
    fn lose(&self, family: char, since: u32, cause: &str, count: u64) {
        let family = family.to_string().repeat(32);
        self.write(&format!(".retrocheck/runs/{family}.{since}.{cause}.{count}.missing"), "");
    }

    fn status(&self, arguments: &str) -> i32 {
        self.retrocheck(arguments).status.code().unwrap()
    }

    fn transcripts(&self, lines: &[&str]) -> String {
        Vec::from_iter(lines.iter().map(|line| self.transcript(line))).join("\n\n")
    }
}

/// Two runs that break nothing, and 1,205 that are missing.
fn lossy() -> Sandbox {
    let sandbox = Sandbox::with_fares("--record=inputs");
    sandbox.record("toddler", "fares 3");
    sandbox.record("adult", "fares 40");
    // An earlier reading of the next count, as a copy of the store leaves it.
    sandbox.lose('a', IN_2020, "disk-full", 900);
    sandbox.lose('a', IN_2020, "disk-full", 1200);
    sandbox.lose('b', IN_2021, "size-limit", 5);
    sandbox
}

#[test]
fn every_report_has_the_count_and_its_causes() {
    let sandbox = lossy();
    assert_snapshot!(sandbox.transcripts(&[
        "check",
        "check --only capped --format jsonl",
        "check --only capped --format csv",
        "check --only capped --format junit",
        "check --only capped --format sarif",
        "check --output report.txt",
        "runs",
        "runs --format jsonl",
        "verify",
        "verify --format jsonl",
    ]));
    for command in ["check --format html", "review", "suggest"] {
        let output = sandbox.retrocheck(command);
        assert!(String::from_utf8_lossy(&output.stdout).contains("1,205 runs are missing"), "{command}: {output:?}");
    }
    sandbox.record("six", "fares 6");
    assert_eq!(["check", "show adult"].map(|line| sandbox.status(line)), [1, 0]);
}

#[test]
fn a_store_that_lost_every_run_says_why() {
    let sandbox = Sandbox::with_fares("");
    sandbox.record("", "fares 3");
    sandbox.shell("rm .retrocheck/runs/*");
    sandbox.lose('a', IN_2020, "keeper-killed", 0);
    let uncounted = sandbox.transcripts(&["check", "check --format jsonl"]);
    sandbox.lose('b', IN_2021, "disk-full", 1);
    assert_snapshot!([uncounted, sandbox.transcripts(&["runs", "verify", "review", "suggest"])].join("\n\n"));
    for format in ["html", "sarif", "junit", "csv"] {
        assert_eq!(sandbox.status(&format!("check --format {format}")), 3, "{format}");
    }
}

#[test]
fn a_choice_of_runs_leaves_out_only_what_cannot_concern_it() {
    let sandbox = lossy();
    let missing = |options: &str| {
        let output = sandbox.retrocheck(&format!("check {options}"));
        let first_word = String::from_utf8_lossy(&output.stdout).split(' ').next().unwrap().to_owned();
        (output.status.code().unwrap(), first_word)
    };
    let run = &sandbox.runs("")[0];
    let [id, build] = ["run", "build"].map(|field| run[field].as_str().unwrap());
    for options in ["--since 1d", "--label adult", &format!("--build {build}"), "--since 2999-01-01"] {
        assert_eq!(missing(options), (3, "1,205".into()), "{options}");
    }
    assert_eq!(missing("--until 2020-12-31"), (3, "1,200".into()));
    assert_eq!(missing("--until 2019-12-31"), (2, "".into()));
    assert_eq!(missing(&format!("--run {id}")), (0, "never_negative".into()));
}

#[test]
fn shards_bring_each_count_once() {
    let sandbox = lossy();
    for shard in 1..=3 {
        assert_eq!(sandbox.status(&format!("check --shard {shard}/3 --output {shard}.jsonl")), 3);
        // The count goes on rising after the first shard has read it.
        sandbox.lose('b', IN_2021, "size-limit", 6);
    }
    for format in ["text", "jsonl", "csv", "junit", "sarif", "html"] {
        let [whole, merged] = ["check", "merge 2.jsonl 3.jsonl 1.jsonl"]
            .map(|command| sandbox.retrocheck(&format!("{command} --format {format}")));
        assert_eq!((merged.status.code(), merged), (Some(3), whole), "{format}");
    }
    let rows = objects(&sandbox.retrocheck("merge 1.jsonl 2.jsonl 3.jsonl --format jsonl").stdout);
    assert_eq!(rows[0]["missing"], json!({ "runs": 1206, "uncounted": false, "causes": ["disk-full", "size-limit"] }));
}

#[test]
fn a_sampled_shard_gives_reports_of_a_sample_and_no_hole() {
    let sandbox = lossy();
    sandbox.succeed("prune --missing");
    sandbox.succeed("check --shard 1/1 --output 1.jsonl");
    sandbox.shell(r#"sed -i 's/"label":"adult"/&,"one_in":50/' 1.jsonl"#);
    let sample = "kept one run in 50, which gave 1 of the 2 runs here";
    let in_rows = [("jsonl", r#""one_in":50"#), ("csv", ",50,0,false,")];
    for (format, mark) in ["text", "html", "sarif", "junit"].map(|format| (format, sample)).into_iter().chain(in_rows) {
        let output = sandbox.succeed(&format!("merge 1.jsonl --format {format}"));
        assert!(String::from_utf8_lossy(&output.stdout).contains(mark), "{format}: {output:?}");
        assert_eq!(String::from_utf8_lossy(&output.stderr).contains(sample), format != "text", "{format}");
    }
}

#[test]
fn prune_forgets_counts_by_age_or_when_asked() {
    let sandbox = lossy();
    sandbox.succeed("pack");
    assert_snapshot!(sandbox.transcripts(&[
        "prune --missing --dry-run",
        "prune --missing --max-size 1B",
        "prune --label toddler --older-than 2021-01-01",
        "prune --older-than 2021-01-01",
        "check --only capped",
        "prune --missing",
        "check --only capped",
        "prune --missing",
    ]));
}

#[test]
fn an_assertion_that_no_run_answers_is_a_hole() {
    let sandbox = Sandbox::with_fares("--record=inputs");
    sandbox.shell("RETROCHECK_LABEL=capped RETROCHECK_MAX_BYTES=64 ./fares $(seq 10 500)");
    sandbox.record("idle", "fares");
    assert_eq!(sandbox.verdicts("capped"), ["capped=unknown", "idle=unreached"]);
    let statuses = ["check", "check --label idle", "check --label idle --fail-on unreached", "show capped"];
    assert_eq!(statuses.map(|line| sandbox.status(line)), [3, 0, 1, 3]);

    sandbox.record("adult", "fares 40");
    let statuses = |options: &str| {
        for shard in 1..=2 {
            sandbox.retrocheck(&format!("check {options} --shard {shard}/2 --output {shard}.jsonl"));
        }
        [sandbox.status(&format!("check {options}")), sandbox.status("merge 1.jsonl 2.jsonl")]
    };
    assert_eq!([statuses("--only capped"), statuses("--only capped,never_negative")], [[0, 0], [3, 3]]);
    assert_eq!(sandbox.status("merge 1.jsonl 2.jsonl --fail-on unreached"), 1);
    sandbox.shell("sed -i 's/never_negative:/& warning:/' fares.c");
    assert_eq!(sandbox.status("check"), 0);
}
