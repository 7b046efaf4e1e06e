//! `show`, `--show`, and what violating runs have in common.

use insta::assert_snapshot;

use crate::fixture::{MAXIMUM, objects};
use crate::support::Sandbox;

fn maximum_by_path(numbers: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    let claim = "    //@ assert is_max: \\forall integer i; 0 <= i < len ==> m >= a[i];\n    return m;";
    sandbox.compile("max", &MAXIMUM.replace("    return m;", claim), "");
    sandbox.record("it", &format!("max {numbers}"));
    sandbox
}

#[test]
fn a_violation_with_its_parts_and_every_failing_visit() {
    let sandbox = Sandbox::with_fares("--record=inputs");
    sandbox.record("family", "fares 40 6 3 6");
    let lines =
        ["show family --show 'age * 12'", "show family --visit 4 --only children_free", "show family --visit 1"];
    assert_snapshot!(lines.map(|line| sandbox.transcript(line)).join("\n\n"));
}

#[test]
fn the_decisions_that_force_a_violation_may_come_after_it() {
    assert_snapshot!(maximum_by_path("56 56 69 91").transcript("show it"));
}

#[test]
fn possible_has_an_example_on_each_side_and_a_remedy() {
    let sandbox = Sandbox::with_fares("");
    sandbox.record("adult", "fares 40");
    let text = sandbox.transcript("show adult");
    assert!(text.contains("6 or more") && text.contains("--record=inputs"), "{text}");
    assert!(text.contains("fails if   age = 6\n") && text.contains("passes if  age = "), "{text}");
    assert!(!text.contains("passes if  age = 6\n") && !text.contains("40"), "{text}");
}

#[test]
fn check_adds_a_value_to_each_failing_visit() {
    let sandbox = Sandbox::with_fares("--record=inputs");
    sandbox.record("family", "fares 40 6 3 6");
    // The second comes from the cache, which must not serve the first one's values.
    for (shown, value) in [("age+1", "age+1 == 7"), ("cents/50", "cents/50 == 5")] {
        let rows =
            objects(&sandbox.retrocheck(&format!("check --only children_free --format jsonl --show {shown}")).stdout);
        let visits = rows[0]["visits"].as_array().unwrap();
        let seen =
            Vec::from_iter(visits.iter().map(|it| (it["visit"].as_u64().unwrap(), it["shown"][0].as_str().unwrap())));
        assert_eq!(seen, [(2, value), (4, value)]);
    }
}

#[test]
fn mistakes_in_what_to_show() {
    let sandbox = Sandbox::with_fares("");
    sandbox.record("twin", "fares 4");
    sandbox.record("twin", "fares 4");
    let lines = ["show twin", "show nobody", "check --show agee", "check --show 'age +'"];
    assert_snapshot!(lines.map(|line| sandbox.transcript(line)).join("\n\n"));
}

#[test]
fn violating_runs_share_a_branch_and_a_label() {
    let sandbox = Sandbox::with_fares("--record=inputs");
    for (label, age) in [("east-1", 3), ("west-1", 6), ("east-2", 4), ("west-2", 6), ("east-3", 30)] {
        sandbox.record(label, &format!("fares {age}"));
    }
    let text = sandbox.transcript("check");
    assert!(text.contains("in 2 of 2 violating runs and 0 of 3 that hold: the label starts with `west-`"), "{text}");
    assert!(text.contains("and 1 of 3 that hold: fares.c:9 is false: if (age < 6) cents = 0;"), "{text}");
}
