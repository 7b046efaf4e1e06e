//! Runs of many builds: when a bug came and went, and choosing among them.

use insta::assert_snapshot;

use crate::fixture::{FARES, objects};
use crate::support::{RETROCHECK, Sandbox, without_annotations};

const GIT: &str = "git -c user.name=test -c user.email=test@example.invalid -c commit.gpgsign=false";

/// Three commits, of which the second has a bug, each with two runs. Gives their hashes.
fn three_builds() -> (Sandbox, Vec<String>) {
    let sandbox = Sandbox::new();
    sandbox.shell("git init -q .");
    let versions = [("march", "age < 7"), ("april", "age < 6"), ("may", "age <= 6")];
    let commits = versions.map(|(month, test)| {
        sandbox.write("fares.c", without_annotations(FARES.replace("age < 6", test).as_bytes()));
        sandbox.shell(&format!("git add fares.c; {GIT} commit -qm {month}"));
        sandbox.succeed("cc --record=inputs -O2 fares.c -o fares");
        ["6", "6 40"].iter().for_each(|ages| sandbox.record(&format!("{month} [{ages}]"), &format!("fares {ages}")));
        sandbox.shell("git rev-parse HEAD")
    });
    // Today's checkout is elsewhere, with the file renamed, reformatted and reordered.
    let today = FARES.replace("age < 6", "age <= 6").replace("    ", "\t").replace(") {\n", ")\n{\n");
    let (fare, main) = today.split_at(today.find("int main").unwrap());
    sandbox.write("today/tickets.c", format!("static int fare(int age);\n{main}\n{fare}"));
    sandbox.shell("rm fares fares.c");
    (sandbox, commits.into())
}

#[test]
fn the_report_shows_when_a_bug_came_and_went() {
    let (sandbox, commits) = three_builds();
    assert_snapshot!(sandbox.transcript("check today"));
    let rows = objects(&sandbox.retrocheck("check today --format jsonl --only children_free").stdout);
    let found = rows.iter().map(|row| (row["commit"].as_str().unwrap(), row["verdict"].as_str().unwrap()));
    let expected =
        commits.iter().zip(["holds", "violated", "holds"]).flat_map(|(commit, verdict)| [(&**commit, verdict); 2]);
    assert!(found.eq(expected), "{rows:?}");
}

#[test]
fn builds_that_agree_share_a_line() {
    let sandbox = Sandbox::with_fares("--record=inputs -c");
    for (version, age) in (1..).zip([6, 6, 6, 6, 6, 3]) {
        sandbox.shell(&format!("RETROCHECK_COMMIT=v{version} {RETROCHECK} cc -x none fares -o linked; ./linked {age}"));
    }
    let [short, long] = ["", "--all"].map(|all| sandbox.transcript(&format!("check --only children_free {all}")));
    assert_eq!([&short, &long].map(|report| report.matches("  since ").count()), [4, 6], "{short}");
    assert!(short.contains("3 more builds") && short.contains("violated in 3 of 3 runs"), "{short}");
}

#[test]
fn runs_are_chosen_by_time_label_build_and_id() {
    let (sandbox, commits) = three_builds();
    let (runs, all) = (sandbox.runs(""), sandbox.labels(""));
    let field = |run: usize, name: &str| runs[run][name].as_str().unwrap();
    for (options, chosen) in [
        (format!("--since {}", field(4, "started")), 4..6),
        (format!("--since {} --until {}", field(1, "started"), field(2, "started")), 1..3),
        (format!("--since 1h --until {}", &field(5, "started")[..10]), 0..6),
        ("--label 'april [6]'".to_owned(), 2..3),
        ("--label 'march*' --label 'april *'".to_owned(), 0..4),
        (format!("--build {}", field(0, "build")), 0..2),
        (format!("--build {},{}", &commits[1][..9], commits[2].to_uppercase()), 2..6),
        (format!("--build {} --label '*40*'", commits[1]), 3..4),
        (format!("--run {}", &field(5, "run")[..12]), 5..6),
    ] {
        assert_eq!(sandbox.labels(&options), all[chosen.clone()], "{options}");
        for command in ["check today --only capped", "verify"] {
            let rows = objects(&sandbox.succeed(&format!("{command} --format jsonl {options}")).stdout);
            assert!(rows.iter().map(|row| &row["label"]).eq(&all[chosen.clone()]), "{command} {options}");
        }
    }
    let mistakes = ["check today --label aprill", "runs --since 6m", "verify --until 2001-01-01", "runs --run ''"];
    assert_snapshot!(mistakes.map(|line| sandbox.transcript(line)).join("\n\n"));
}

#[test]
fn a_changed_checkout_is_marked_and_a_variable_overrides_git() {
    let sandbox = Sandbox::with_fares("");
    sandbox.record("", "fares");
    sandbox.shell(&format!("git init -q .; git add fares.c; {GIT} commit -qm first; echo >> fares.c"));
    sandbox.succeed("cc fares.c -o fares");
    sandbox.record("", "fares");
    sandbox.shell(&format!("RETROCHECK_COMMIT=v2.1 {RETROCHECK} cc fares.c -o fares"));
    sandbox.record("", "fares");
    let commits = Vec::from_iter(sandbox.runs("").iter().map(|run| run["commit"].as_str().map(str::to_owned)));
    assert_eq!(commits, [None, Some(sandbox.shell("git rev-parse HEAD") + "-dirty"), Some("v2.1".into())]);
}

#[test]
fn a_name_of_a_build_that_was_not_chosen_is_no_mistake() {
    let sandbox = Sandbox::with_fares("");
    sandbox.record("without", "fares 1");
    sandbox.compile("fares", FARES, "-DCEILING=250");
    sandbox.record("with", "fares 1");
    sandbox.write("fares.c", FARES.replace("<= 250", "<= CEILING"));
    let output = sandbox.retrocheck("check --only capped --label without --format jsonl");
    let rows = objects(&output.stdout);
    assert_eq!(output.status.code(), Some(3));
    assert_eq!(Vec::from_iter(rows.iter().map(|row| &row["verdict"])), ["unknown"]);
}
