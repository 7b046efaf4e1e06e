//! `mutate`.

use insta::assert_snapshot;
use serde_json::Value;

use crate::fixture::objects;
use crate::support::Sandbox;

const COMMANDS: &str = "--build '$CC --record=inputs fee.c main.c -o fee' --run 'for n in 0 5 10 11; do RETROCHECK_LABEL=$n ./fee $n; done'";

fn with(fee: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("fee.c", fee);
    let main = "#include <stdio.h>\n#include <stdlib.h>\nint fee(int);\n\
                int main(int argc, char **argv) { printf(\"%d\\n\", fee(atoi(argv[1]))); }\n";
    sandbox.write("main.c", main);
    sandbox
}

fn fates(sandbox: &Sandbox, arguments: &str) -> Vec<(String, String)> {
    let rows = objects(&sandbox.succeed(&format!("mutate fee.c --format jsonl {arguments}")).stdout);
    let text = |row: &Value, field: &str| row[field].as_str().unwrap().to_owned();
    rows.iter().map(|row| (text(row, "change"), text(row, "fate"))).collect()
}

fn fate<'a>(fates: &'a [(String, String)], change: &str) -> &'a str {
    &fates.iter().find(|(text, _)| text == change).unwrap_or_else(|| panic!("no {change} in {fates:?}")).1
}

const FEE: &str = "/*@ ensures free_if_small: n <= 10 ==> \\result == 0;
    ensures charged: n > 10 ==> \\result > 0;
    ensures never_negative: \\result >= 0;
*/
int fee(int n) {
    if (n > 10) return 3;
    return 0;
}
";

#[test]
fn survivors_come_as_diffs_and_nothing_of_the_users_changes() {
    let sandbox = with(FEE);
    sandbox.succeed("cc fee.c main.c -o fee");
    sandbox.record("mine", "fee 1");
    sandbox.shell("mkdir lib; mv main.c lib; ln -s \"$PWD/lib/main.c\" main.c; mv fee lib; ln -s \"$PWD/lib/fee\" fee");
    let state = || sandbox.shell("find . -printf '%p %s %T@\\n' | sort");
    let before = state();
    assert_snapshot!(sandbox.transcript(&format!("mutate fee.c --fail-under 90 {COMMANDS}")));
    assert_eq!(state(), before);
}

#[test]
fn crashes_time_outs_and_failed_builds_are_not_catches() {
    let sandbox = with(
        "//@ ensures same: \\result == n;
int fee(int n) {
    static const int *none;
    volatile int done = 0;
    char room[1];
    _Static_assert(sizeof room == 1, \"\");
    while (!done) done = 7;
    return none ? *none : n;
}
int unused(int *p) { return p ? *p : 0; }
",
    );
    let found = fates(&sandbox, &format!("--time-limit 1 --function fee {COMMANDS}"));
    assert_eq!(fate(&found, "`done = 7;` is left out"), "timed_out");
    assert_eq!(fate(&found, "`1` becomes `2`"), "not_built");
    assert_eq!(fate(&found, "`none ? *none : n` becomes `0`"), "caught");
    assert_eq!(fate(&found, "`7` becomes `8`"), "survived");

    sandbox.write(
        "fee.c",
        "//@ ensures \\result == 1;\nint fee(int n) { int one = 1; if (!one) __builtin_abort(); return one; }\n",
    );
    assert_eq!(fate(&fates(&sandbox, COMMANDS), "`1` becomes `0`"), "crashed");
}

#[test]
fn a_violation_that_the_original_has_catches_nothing() {
    let sandbox = with("//@ ensures wrong: \\result == 0;\nint fee(int n) { return n == 5 ? 7 : 0; }\n");
    let found = fates(&sandbox, COMMANDS);
    assert_eq!(fate(&found, "`7` becomes `8`"), "survived");
    assert_eq!(fate(&found, "`==` becomes `>=`"), "caught");
}

#[test]
fn a_makefile_rebuilds_for_a_change_in_a_header() {
    let sandbox = with("#include \"fee.h\"\r\n//@ ensures flat: \\result == 3;\r\nint fee(int n) { return FEE; }\r\n");
    sandbox.write("fee.h", "#define FEE 3\r\n");
    sandbox.write("Makefile", "fee: fee.o main.o\n");
    sandbox.shell("make CC=clang-22");
    let found = fates(&sandbox, "fee.h --build make --run './fee 1'");
    assert_eq!(Vec::from_iter(found.iter().map(|(_, fate)| fate)), ["caught"; 3]);
}

#[test]
fn each_format_tells_of_a_survivor_and_its_code_stays_text() {
    let sandbox = with("//@ ensures \\result >= 0;\nint fee(int n) { return n; } // <b>\x1b\n");
    for format in ["html", "sarif", "junit", "csv"] {
        let report =
            String::from_utf8(sandbox.succeed(&format!("mutate fee.c --format {format} {COMMANDS}")).stdout).unwrap();
        let change = if format == "html" { "<code>n</code> becomes <code>0</code>" } else { "`n` becomes `0`" };
        assert!(report.contains(change) && report.contains("survived"), "{report}");
        assert!(!report.contains('\x1b') && (format == "sarif" || !report.contains("<b>")), "{report}");
    }
}

#[test]
fn mistakes() {
    let sandbox = with(FEE);
    let lines = [
        "--build 'echo no >&2; false' --run true".to_owned(),
        "--build true --run true".to_owned(),
        "--build true --run 'RETROCHECK_STORE=x ./fee'".to_owned(),
        format!("--function absent {COMMANDS}"),
    ];
    assert_snapshot!(lines.map(|line| sandbox.transcript(&format!("mutate {line}"))).join("\n\n"));
    let output = sandbox.retrocheck(&format!("mutate --build 'make -C {}' --run true", sandbox.shell("pwd -P")));
    assert!(String::from_utf8_lossy(&output.stderr).contains("is your own file"));
}

#[test]
fn only_what_computes_is_changed() {
    let sandbox = with(
        "#include <assert.h>
#define TWICE(x) ((x) * 2)
typedef long money;
static const money rates[2] = {7};
static money round_up(money m) { return m; }
//@ ensures \\result + 1 > 0;
int fee(int n) {
    money a, *p = &a; /* n + 1 */
    assert(n > -1);
    if (p) *p = (money)-n;
#if 0
    n++;
#endif
    *p += sizeof(int[3])+-round_up(TWICE(n)) * 1e-5;
    return!\"a<b\"[*rates&n];
}
",
    );
    // No mutant is built, which keeps this quick.
    let commands = "--build 'cmp fee.c same && $CC -w fee.c main.c -o fee' --run './fee 0'";
    sandbox.shell("cp fee.c same");
    let rows = objects(&sandbox.succeed(&format!("mutate fee.c --format jsonl {commands}")).stdout);
    let added = rows.iter().filter_map(|row| row["diff"].as_str()?.lines().rfind(|line| line.starts_with('+')));
    assert_snapshot!(Vec::from_iter(added).join("\n"));
}
