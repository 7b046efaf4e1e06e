//! Which assertions are checked, and which of their verdicts fail a check.

use crate::fixture::{objects, verdicts_in};
use crate::support::Sandbox;

const BILL: &str = r#"#include <stdlib.h>
int main(int argc, char **argv) {
    int amount = atoi(argv[1]), fee = 120;
    //@ assert fee_ok: warning: billing: fee < 100;
    //@ assert fee_paid: billing: fee > 0;
    //@ assert small: amount < 100;
    //@ assert endless: \forall integer n; n * n >= 0;
    //@ assert free: fee == 0;
    return 0;
}
"#;

fn billed() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.compile("bill", BILL, "");
    sandbox.record("one", "bill 5");
    sandbox
}

#[test]
fn names_tags_and_globs_choose() {
    let sandbox = billed();
    let chosen = |options: &str| {
        let rows = objects(&sandbox.retrocheck(&format!("check --format jsonl {options}")).stdout);
        Vec::from_iter(rows.iter().map(|row| row["assertion"].as_str().unwrap())).join(" ")
    };
    assert_eq!(chosen("--only billing"), "fee_ok fee_paid");
    assert_eq!(chosen("--only 'f*' --skip warning"), "fee_paid free");
    assert_eq!(chosen("--only small,free"), "small free");
    assert_eq!(chosen("--skip billing --skip 'end????'"), "small free");
    insta::assert_snapshot!(sandbox.transcript("check --only biling"));
}

#[test]
fn severity_and_fail_on_set_the_exit_status() {
    let sandbox = billed();
    let status = |options: &str| sandbox.retrocheck(&format!("check {options}")).status.code().unwrap();
    assert_eq!(status(""), 1);
    assert_eq!(status("--skip free"), 3);
    assert_eq!(status("--skip free,endless"), 0);
    assert_eq!(status("--only small --fail-on possible"), 1);
    assert_eq!(status("--only small --fail-on unknown"), 0);
    assert_eq!(status("--only endless --fail-on unknown"), 1);
    insta::assert_snapshot!(sandbox.transcript("check --only billing"));
}

#[test]
fn c_asserts_that_the_build_removed_have_cs_arithmetic() {
    let source = r#"#include <assert.h>
#include <string.h>
int main(int argc, char **argv) {
    unsigned none = 0;
    assert(none - 1 > 0);
    assert(3 > 2 > 1);
    if (argc > 1) assert(strlen("abc") == 3 && "a note");
    assert(-1 < none);
    return 0;
}
"#;
    let sandbox = Sandbox::new();
    sandbox.compile("quiet", source, "-DNDEBUG -w");
    sandbox.record("one", "quiet");
    sandbox.record("two", "quiet x");
    assert_eq!(sandbox.retrocheck("check").status.code(), Some(2));
    let output = sandbox.retrocheck("check --c-asserts --format jsonl");
    assert_eq!(verdicts_in(&output, "main.assert"), ["one=holds", "two=holds"]);
    assert_eq!(verdicts_in(&output, "main.assert#2"), ["one=violated", "two=violated"]);
    assert_eq!(verdicts_in(&output, "main.assert#3"), ["one=unreached", "two=holds"]);
    assert_eq!(verdicts_in(&output, "main.assert#4"), ["one=violated", "two=violated"]);
}

#[test]
fn a_side_effect_of_a_c_assert_leaves_unknown_what_depends_on_it() {
    let source = r#"#include <assert.h>
static int count;
int next(void) { return ++count; }
int peek(void) { return count; }
int main(void) {
    assert(peek() == 0 && peek() == count);
    assert(next() == 1);
    assert(count == 1);
    assert(next() == 2 && next() == 3);
    assert(count++ == 3);
    return 0;
}
"#;
    let sandbox = Sandbox::new();
    for (label, flags) in [("kept", "-w"), ("removed", "-DNDEBUG -w")] {
        sandbox.compile("effects", source, flags);
        sandbox.record(label, "effects");
    }
    let output = sandbox.retrocheck("check --c-asserts --format jsonl");
    assert_eq!(verdicts_in(&output, "main.assert"), ["kept=holds", "removed=holds"]);
    assert_eq!(verdicts_in(&output, "main.assert#2"), ["kept=holds", "removed=unknown"]);
    assert_eq!(verdicts_in(&output, "main.assert#4"), ["kept=unknown", "removed=unknown"]);
    assert_eq!(verdicts_in(&output, "main.assert#5"), ["kept=unknown", "removed=unknown"]);
    let alone = sandbox.retrocheck("check --c-asserts --format jsonl --no-cache --only main.assert#3");
    assert_eq!(verdicts_in(&alone, "main.assert#3"), ["kept=holds", "removed=unknown"]);
}

#[test]
fn a_side_effect_of_a_c_assert_that_is_not_checked_counts_too() {
    let sandbox = Sandbox::new();
    sandbox
        .write("verify.h", "#include <assert.h>\n#define MUST(x) assert(x)\n#define VERIFY(x) do MUST(x); while (0)\n");
    let source = r#"#include "verify.h"
static int count;
int next(void) { return ++count; }
int peek(void) { return count; }
int main(int argc, char **argv) {
    VERIFY(peek() == 0);
    assert(_Generic(count, int: 1));
    if (argc == 2) VERIFY(next());
    if (argc == 3) MUST(++count);
    if (argc == 4) assert(({ count += 1; }));
    if (argc == 5) argv = (assert(count = 1), argv);
    assert(count == (argc > 1));
}
"#;
    sandbox.compile("hidden", source, "-DNDEBUG -w");
    for (count, label) in ["a", "b", "c", "d", "e"].into_iter().enumerate() {
        sandbox.record(label, &format!("hidden{}", " x".repeat(count)));
    }
    let verdicts = verdicts_in(&sandbox.retrocheck("check --c-asserts --format jsonl"), "main.assert#3");
    assert_eq!(verdicts, ["a=holds", "b=unknown", "c=unknown", "d=unknown", "e=unknown"]);
}

#[test]
fn a_c_assert_in_a_macro_of_a_header_that_was_not_given_counts_too() {
    let sandbox = Sandbox::new();
    sandbox.write("include/verify.h", "#include <assert.h>\n#define VERIFY(x) assert(x)\n");
    let source = r#"#include "verify.h"
static int count;
static void step(void) { VERIFY(++count); }
int main(int argc, char **argv) {
    VERIFY(argc > 0);
    if (argc == 2) step();
    assert(count == (argc > 1));
}
"#;
    sandbox.compile("hidden", source, "-DNDEBUG -Iinclude");
    sandbox.record("a", "hidden");
    sandbox.record("b", "hidden x");
    let output = sandbox.retrocheck("check hidden.c --c-asserts --format jsonl");
    assert_eq!(verdicts_in(&output, "main.assert"), ["a=holds", "b=unknown"]);
    assert!(String::from_utf8_lossy(&output.stderr).contains("inside the macro `VERIFY` is not checked"));
}

#[test]
fn a_c_assert_does_not_read_the_errno_from_before_its_own_call() {
    let source = "#include <assert.h>
#include <errno.h>
int fail(void) { errno = EDOM; return -1; }
int main(void) {
    errno = 0;
    assert(fail() == -1 && errno == EDOM);
}
";
    let sandbox = Sandbox::new();
    sandbox.compile("errors", source, "-w");
    sandbox.record("kept", "errors");
    assert_eq!(verdicts_in(&sandbox.retrocheck("check --c-asserts --format jsonl"), "main.assert"), ["kept=unknown"]);
}
