//! `suggest`.

use insta::assert_snapshot;
use serde_json::Value;

use crate::fixture::objects;
use crate::support::Sandbox;

/// A withdrawal of 77 costs one more.
const BANK: &str = "#include <stdlib.h>
struct account { long balance; int count, limit; };
enum status { PAID, REFUSED };

enum status withdraw(struct account *a, int amount) {
    if (amount > a->balance) return REFUSED;
    a->balance -= amount + (amount == 77);
    a->count++;
    return PAID;
}

static int
net(int gross, int tax, int fee) { return gross - tax - 2 * fee; }

//@ requires n >= 0;
void sort(int *a, int n) {
    for (int i = 1; i < n; i++)
        for (int j = i; j > 0 && a[j - 1] > a[j]; j--) { int t = a[j]; a[j] = a[j - 1]; a[j - 1] = t; }
}

int main(int argc, char **argv) {
    int v[8], n = argc - 1;
    for (int i = 0; i < n; i++) v[i] = atoi(argv[i + 1]);
    struct account a = {2 * v[0], v[2] % 7, 500};
    withdraw(&a, v[1]);
    net(v[0], v[1], v[2]);
    sort(v, n);
}
";

fn bank(flags: &str, runs: usize) -> Sandbox {
    let (sandbox, mut random) = (Sandbox::new(), fastrand::Rng::with_seed(8));
    sandbox.compile("bank", BANK, flags);
    for run in 0..runs {
        let numbers = Vec::from_iter((0..random.usize(3..7)).map(|_| (2 * random.u8(1..100)).to_string()));
        let numbers = if run % 50 == 9 { "90 77 3".to_owned() } else { numbers.join(" ") };
        sandbox.record(&format!("run-{run}"), &format!("bank {numbers}"));
    }
    sandbox
}

fn suggestions(sandbox: &Sandbox, arguments: &str) -> Vec<Value> {
    objects(&sandbox.succeed(&format!("suggest --format jsonl {arguments}")).stdout)
}

fn with_condition<'a>(rows: &'a [Value], condition: &str) -> Option<&'a Value> {
    rows.iter().find(|row| row["annotation"].as_str().unwrap().ends_with(&format!(": {condition};")))
}

fn labels(row: &Value) -> Vec<&str> {
    row["broken_by"].as_array().unwrap().iter().map(|run| run["label"].as_str().unwrap()).collect()
}

#[test]
fn each_kind_of_rule_is_found_and_the_bug_is_among_the_rare() {
    let sandbox = bank("--record=inputs", 100);
    let rows = suggestions(&sandbox, "");
    for condition in [
        "a != \\null",
        "amount > 0",
        "\\result == gross - tax - 2 * fee",
        "a->balance <= \\old(a->balance)",
        "\\result == PAID ==> a->count == \\old(a->count) + 1",
        "a->balance, a->count",
        "\\forall integer i; 0 < i < n ==> a[i - 1] <= a[i]",
    ] {
        assert_eq!(with_condition(&rows, condition).expect(condition)["verdict"], "holds");
    }
    for implied in ["amount >= 0", "a->limit == \\old(a->limit)", "n >= 0"] {
        assert_eq!(with_condition(&rows, implied), None);
    }
    let rare = with_condition(&rows, "\\result == PAID ==> a->balance == \\old(a->balance) - amount");
    assert_eq!(labels(rare.unwrap()), ["run-9", "run-59"]);
    assert_snapshot!(sandbox.transcript("suggest --function withdraw --top 3"));
}

#[test]
fn what_is_written_holds_and_is_not_suggested_again() {
    for level in ["path", "inputs"] {
        let sandbox = bank(&format!("--record={level}"), 12);
        sandbox.write("bank.c", format!("\u{feff}{}", BANK.replace('\n', "\r\n")));
        let offered = suggestions(&sandbox, "--write --top 1000").len();
        let rows = objects(&sandbox.succeed("check --format jsonl").stdout);
        assert!(offered > 5 && rows.len() == 12 * (offered + 1), "{offered}");
        assert!(rows.iter().all(|row| row["verdict"] == "holds"));
        assert_eq!(suggestions(&sandbox, ""), [] as [Value; 0]);
        assert_eq!(sandbox.shell("grep -cv '\r$' bank.c || true"), "0");
    }
}

#[test]
fn the_text_can_be_pasted_as_it_is() {
    let sandbox = bank("--record=inputs", 30);
    let text = String::from_utf8(sandbox.succeed("suggest --function net").stdout).unwrap();
    sandbox.write("bank.c", BANK.replace("static int\n", &format!("{text}static int\n")));
    assert_eq!(sandbox.verdicts("net_1").len(), 30);
    sandbox.succeed("check --fail-on possible,unknown");
}

#[test]
fn a_rule_that_todays_function_cannot_state_is_left_out() {
    let sandbox = bank("--record=inputs", 12);
    sandbox.write("bank.c", BANK.replace("fee", "charge"));
    suggestions(&sandbox, "--function net --write");
    sandbox.succeed("check --fail-on possible,unknown");
    sandbox.succeed("lint");
}

#[test]
fn the_missed_age_group_of_the_screening_job_is_listed() {
    let (sandbox, folder) = (Sandbox::new(), concat!(env!("CARGO_MANIFEST_DIR"), "/examples/screening"));
    sandbox.command("cp").args(["-r", &format!("{folder}/."), "."]).assert().success();
    sandbox.succeed("cc --record=inputs --record-fn=choose_letter letters.c screening.c -o screening");
    sandbox.shell("awk -v count=5000 -f patients.awk >patients.csv; ./screening <patients.csv");
    let rows = suggestions(&sandbox, "--function choose_letter");
    let rule = "age >= 50 && age <= 70 && months_since_screening >= 36 && !opted_out ==> \\result != NO_LETTER";
    let missed = sandbox.shell("awk -F, '$2 == 70 && $3 >= 36 && !$5 { print $1 }' patients.csv");
    assert_eq!(labels(with_condition(&rows, rule).unwrap()), Vec::from_iter(missed.lines()));
    assert_eq!(with_condition(&rows, "opted_out ==> \\result == NO_LETTER").unwrap()["verdict"], "violated");
}

#[test]
fn each_format_has_the_rules() {
    let sandbox = bank("--record=inputs", 12);
    for format in ["html", "sarif", "junit", "csv"] {
        let report = sandbox.succeed(&format!("suggest --function net --format {format}")).stdout;
        assert!(String::from_utf8_lossy(&report).contains("net_1"), "{format}");
    }
    let text = sandbox.transcript("suggest --function absent");
    assert!(text.contains("error: --function absent") && text.ends_with("[exit status: 2]"), "{text}");
}

#[test]
fn unwritten_memory_gets_no_rule_and_a_result_parameter_is_assigned() {
    let sandbox = Sandbox::new();
    let source = "struct pair { int used, spare; };
void twice(struct pair *p, int *out) { *out = 2 * p->used; p->used++; }
int main(int argc, char **argv) { struct pair p; int out; p.used = argc; twice(&p, &out); }\n";
    sandbox.compile("it", source, "--record=inputs");
    (0..6).for_each(|count| sandbox.record("it", &format!("it {}", "x ".repeat(count))));
    let rows = suggestions(&sandbox, "--function twice");
    assert!(with_condition(&rows, "p->used, *out").is_some(), "{rows:?}");
    assert!(!format!("{rows:?}").contains("spare"), "{rows:?}");
}
