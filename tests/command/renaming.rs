//! A name in today's annotation means the same variable in an old build, or the verdict is `unknown`.

use crate::support::{Sandbox, parse_rows};

/// Records `old`, and requires these verdicts of the assertions in `today`, in order.
#[track_caller]
fn gives(old: &str, today: &str, expected: &str) {
    let sandbox = Sandbox::new();
    sandbox.compile("p", old, "--record=inputs -w");
    sandbox.record("", "p");
    sandbox.write("p.c", today);
    let output = sandbox.retrocheck("check --format jsonl");
    let rows = parse_rows(&output.stdout).unwrap();
    let verdicts = Vec::from_iter(rows.iter().map(|row| row.verdict.as_str())).join(" ");
    assert_eq!(verdicts, expected, "{rows:?}\n{}", String::from_utf8_lossy(&output.stderr));
}

fn main_with(outside: &str, body: &str) -> String {
    format!("#include <stdio.h>\n{outside}\nint main(int argc, char **argv) {{\n{body}\n}}\n")
}

#[test]
fn a_renamed_local_is_followed() {
    let text = |[inner, outer]: [&str; 2], annotation: &str| {
        let body =
            format!("int {inner} = argc * 3;\nint {outer} = {inner} + 4;\n{annotation}\nprintf(\"%d\", {outer});");
        main_with("", &body)
    };
    let old = text(["width", "span"], "");
    gives(&old, &text(["core", "width"], "//@ assert width == 7; assert core == 7;"), "holds violated");
    gives(&old, &text(["span", "width"], "//@ assert width == 7; assert span == 3;"), "holds holds");
}

#[test]
fn a_contract_follows_renamed_parameters() {
    let old = main_with("int less(int a, int b) { return a - b; }", "less(5, 2);");
    let today = main_with("//@ requires b == 5;\nint less(int b, int a) { return b - a; }", "less(5, 2);");
    gives(&old, &today, "holds");
}

#[test]
fn globals_and_members_that_trade_names_are_unknown() {
    let text = |[one, other]: [&str; 2], annotation: &str| {
        let outside = format!("int {one} = 1, {other} = 2, kept;\nstruct {{ int {one}_end, {other}_end; }} s;");
        main_with(
            &outside,
            &format!("s.{one}_end = 3;\ns.{other}_end += {one};\nputs(\"\");\n{annotation}\nputchar(9);"),
        )
    };
    let today = text(["high", "low"], "//@ assert high == 1; assert s.high_end == 3; assert kept == 0;");
    gives(&text(["low", "high"], ""), &today, "unknown unknown holds");
}

#[test]
fn a_new_local_is_not_the_global_that_it_hides() {
    let outside = "#define COUNTER(x) long x##_count = 2\n#define WITH(x) int x = 2;\nint hit_count = 1;";
    let old = main_with(outside, "puts(\"a\");\nputs(\"b\");");
    for declaration in ["COUNTER(hit);", "WITH(hit_count)", "typeof(argc) (hit_count) = 2;", "enum { hit_count = 2 };"]
    {
        let body = format!("{declaration}\nputs(\"a\");\n//@ assert hit_count == 2;\nputs(\"b\");");
        gives(&old, &main_with(outside, &body), "unknown");
    }
}

#[test]
fn a_mend_elsewhere_leaves_names_settled() {
    let outside = "struct range { int low, high; } limits = {1, 9};\nint calls, errors;";
    let old = "int first = 0, second = 0;\nfirst += argc;\nsecond += 2;\ncalls++;\nif (first > limits.high) errors += 2;\n\
               puts(\"\");\n@\nprintf(\"%d %d\", first, second);";
    let claims = "//@ assert first == 1; assert second == 2; assert calls == 1 && errors == 0; assert limits.low == 1;";
    for (from, to) in [
        ("first > limits.high", "first >= limits.high"),
        ("first > limits.high", "second > limits.high"),
        ("calls++;", "calls++;\nint third = 0;\nif (!argv) return third;"),
        ("second += 2;", "second += 2 * first;"),
        ("calls++;\n", ""),
    ] {
        let today = main_with(outside, &old.replace(from, to).replace('@', claims));
        gives(&main_with(outside, &old.replace('@', "")), &today, "holds holds holds holds");
    }
}

#[test]
fn a_function_whose_name_was_left_to_a_wrapper_is_not_unreached() {
    let body = "(int n) { int sum = 0; while (n) sum += n--; return sum; }";
    let wrapped = format!("//@ ensures \\result == 0;\nint add_up{body}\nint total(int n) {{ return add_up(n); }}");
    gives(&main_with(&format!("int total{body}"), "total(3);"), &main_with(&wrapped, "total(3);"), "unknown");
}

#[test]
fn a_macro_that_the_build_left_out_hides_nothing() {
    let outside = "#ifdef SMALL\n#define half 0\n#define note(x) int x\n#endif\nint seen;\nvoid note(int x) {}";
    let half = "int half(int n) {\nnote(seen);\n//@ assert n == 8 && seen == 0;\nreturn n / 2;\n}";
    let text = main_with(&format!("{outside}\n{half}"), "half(8);");
    gives(&text, &text, "holds");
}
