//! `explore`.

use insta::assert_snapshot;

use crate::fixture::{MAXIMUM, objects};
use crate::support::Sandbox;

fn with(source: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("it.c", source);
    sandbox
}

fn maximum() -> String {
    let contract = "/*@ requires len >= 1 && \\valid_read(a + (0 .. len - 1));
    ensures is_max: \\forall integer i; 0 <= i < len ==> \\result >= a[i];\n*/\nstatic int max";
    MAXIMUM.replace("static int max", contract)
}

fn verdict(sandbox: &Sandbox, arguments: &str, assertion: &str) -> String {
    let rows = objects(&sandbox.retrocheck(&format!("explore it.c --format jsonl {arguments}")).stdout);
    rows.iter().find(|row| row["assertion"] == assertion).unwrap()["verdict"].as_str().unwrap().to_owned()
}

#[test]
fn the_buggy_maximum_fails_at_three_and_its_test_shows_that() {
    let sandbox = with(&maximum());
    assert_snapshot!(
        [2, 3].map(|bound| sandbox.transcript(&format!("explore it.c --function max --bound {bound}"))).join("\n\n")
    );
    sandbox.succeed("cc --record=inputs retrocheck-tests/test_is_max.c -iquote . -o test");
    sandbox.record("test", "test");
    assert_eq!(sandbox.verdicts("is_max"), ["test=violated"]);
}

#[test]
fn the_mended_maximum_is_clear_up_to_eight() {
    let text = with(&maximum().replace("a[k++]", "a[k]")).transcript("explore it.c --function max --bound 8");
    assert!(text.contains("the bound was exhausted") && text.contains("holds on 502 paths"), "{text}");
    assert!(text.ends_with("[exit status: 0]"), "{text}");
}

#[test]
fn every_avl_tree_of_five_nodes_takes_an_insertion_and_a_deletion() {
    let (sandbox, folder) = (Sandbox::new(), concat!(env!("CARGO_MANIFEST_DIR"), "/examples/avl"));
    sandbox.command("cp").args(["-r", &format!("{folder}/."), "."]).assert().success();
    for function in ["insert", "delete"] {
        let line = format!("explore avl.c --function {function} --bound 5 --fail-on possible,unknown");
        let text = String::from_utf8(sandbox.succeed(&line).stdout).unwrap();
        assert!(text.contains("1,214 paths covered, and the bound was exhausted"), "{text}");
    }
    sandbox.shell("sed -i '/lean(node->right) < 0/d' avl.c");
    let status = |bound| sandbox.retrocheck(&format!("explore avl.c --function insert --bound {bound}")).status.code();
    assert_eq!([1, 2].map(status), [Some(0), Some(1)]);
}

#[test]
fn one_scalar_in_four_billion_and_a_crash_are_found() {
    let sandbox =
        with("//@ ensures small: \\result < 10;\nint f(int x, int y) { return x == 123456789 ? 10 : 5 / y; }\n");
    let text = sandbox.transcript("explore it.c --function f --bound 0");
    assert!(text.contains("f(123456789, ") && text.contains("f(0, 0);") && text.contains("f.no_crash"), "{text}");
    assert!(text.ends_with("[exit status: 1]"), "{text}");
}

#[test]
fn what_was_not_covered_or_confirmed_never_holds() {
    let sandbox = with(
        "#include <stdio.h>
//@ ensures short_enough: \\result < 100000;
int count(int n) { int steps = 0; while (n-- > 0) steps++; return steps; }
//@ ensures not_q: \\result != 'q';
int key(void) { return getchar(); }\n",
    );
    assert_eq!(verdict(&sandbox, "--function count --bound 1", "short_enough"), "unknown");
    assert_eq!(verdict(&sandbox, "--function key --bound 1", "not_q"), "possible");
}

#[test]
fn a_pointer_to_void_leads_to_bytes() {
    let sandbox = with(
        "/*@ requires p != \\null;
    ensures small: \\result < 500; */
int sum(const void *p) { const unsigned char *bytes = p; return bytes[0] + bytes[1]; }\n",
    );
    assert_eq!(verdict(&sandbox, "--function sum --bound 2", "small"), "violated");
}

#[test]
fn only_the_outermost_requires_is_assumed() {
    let sandbox = with(
        "//@ requires positive: x > 0;\nint g(int x) { return x; }\n//@ requires x >= 0;\nint f(int x) { return g(x); }\n",
    );
    assert_eq!(verdict(&sandbox, "--function f --bound 0", "positive"), "violated");
}

#[test]
fn mistakes() {
    let sandbox = with("//@ requires x > 0 && x < 0;\nint f(int x) { return x; }\n");
    let lines = ["it.c --function f", "it.c --function g", "absent.c --function f"];
    assert_snapshot!(lines.map(|line| sandbox.transcript(&format!("explore {line} --bound 2"))).join("\n\n"));
}

#[test]
fn an_example_avoids_the_values_that_a_switch_has_ruled_out() {
    let sandbox = with(
        "//@ ensures known: \\result;\nint f(char c) { switch (c) { case 0: case 1: case 3: case 2: case 9: return 1; } return 0; }\n",
    );
    let text = sandbox.transcript("explore it.c --function f --bound 0");
    assert!(text.contains("    f(4);"), "{text}");
}
