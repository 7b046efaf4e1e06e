//! What no run answers for is named, and never passes for `unreached`.

use insta::assert_snapshot;

use crate::fixture::{FARES, verdicts_in};
use crate::support::{CLANG, RETROCHECK, Sandbox, without_annotations};

#[test]
fn a_contract_on_a_misspelt_function_is_a_hole() {
    let sandbox = Sandbox::with_fares("--record=inputs");
    sandbox.record("", "fares 30");
    sandbox.write("rules.acsl", "//@ ensures cheap: \\result < 9;\nint faer(int years);\n");
    assert_snapshot!(sandbox.transcript("check --only cheap"));
}

#[test]
fn annotations_that_the_search_passes_over_are_named() {
    let sandbox = Sandbox::with_fares("--record=inputs");
    sandbox.record("", "fares 30");
    let annotated = "//@ ensures \\result;\nint one(void) { return 1; }\n";
    for name in ["a/table.inc", "a/.old/one.c", "b/linked.c", "a/unbuilt.c"] {
        sandbox.write(name, annotated);
    }
    sandbox.write("a/plain.cpp", "//@{ a group of Doxygen's\n");
    sandbox.shell("ln -s ../b a/link");
    assert_snapshot!(sandbox.transcript("check fares.c a"));
}

#[test]
fn code_that_ran_unrecorded_is_unknown() {
    let sandbox = Sandbox::new();
    let helper = "static int twice(int n) {\n//@ assert inner: n < 0;\nreturn 2 * n;\n}\n";
    let main = "int one(void);\nint main(void) { return twice(one()) != 2; }\n";
    sandbox.write("one.c", "int one(void) { return 1; }\n");
    sandbox.write("main.cpp", format!("{helper}extern \"C\" {main}"));
    sandbox.write("plain.c", format!("{helper}{main}"));
    sandbox
        .shell(&format!("{CLANG} -c plain.c; {RETROCHECK} cc one.c main.cpp -o a; {RETROCHECK} cc one.c plain.o -o b"));
    for (file, program) in [("main.cpp", "a"), ("plain.c", "b")] {
        sandbox.record(program, program);
        let output = sandbox.retrocheck(&format!("check {file} --label {program} --format jsonl"));
        assert_eq!(verdicts_in(&output, "inner"), [format!("{program}=unknown")]);
    }
}

#[test]
fn a_staged_copy_is_judged_and_another_program_is_not() {
    let sandbox = Sandbox::new();
    let other = FARES.replace("250", "300");
    for (folder, text) in [("src", FARES), ("stage", FARES), ("other", &other)] {
        sandbox.write(&format!("{folder}/main.c"), without_annotations(text.as_bytes()));
        sandbox.succeed(&format!("cc --record=inputs {folder}/main.c -o {folder}/fares"));
        sandbox.record(folder, &format!("{folder}/fares 30"));
    }
    sandbox.write("src/main.c", FARES);
    for given in [".", "src"] {
        let output = sandbox.retrocheck(&format!("check {given} --format jsonl"));
        assert_eq!(verdicts_in(&output, "capped"), ["src=holds", "stage=holds", "other=unknown"]);
    }
}

#[test]
fn git_tells_another_checkout_from_another_program() {
    let sandbox = Sandbox::new();
    sandbox.write("release/fares.c", without_annotations(FARES.as_bytes()));
    sandbox.shell(
        "cd release; git init -q .; git add .
         git -c user.name=test -c user.email=test@example.invalid -c commit.gpgsign=false commit -qm first
         git clone -q . ../work",
    );
    sandbox.succeed("cc --record=inputs release/fares.c -o fares");
    sandbox.record("old", "fares 6");
    let mended = FARES.replace("age < 6", "age <= 6");
    for (folder, expected) in [("work", "old=violated"), ("copy", "old=unknown")] {
        sandbox.write(&format!("{folder}/fares.c"), &mended);
        let output = sandbox.retrocheck(&format!("check {folder} --format jsonl"));
        assert_eq!(verdicts_in(&output, "children_free"), [expected]);
    }
}

/// The verdict of `positive` after a script that builds and runs `a.c`.
fn positive_after(files: &[(&str, &str)], script: &str) -> String {
    let sandbox = Sandbox::new();
    files.iter().for_each(|(name, text)| sandbox.write(name, text));
    sandbox.shell(script);
    sandbox.verdicts("positive").concat().replace('=', "")
}

const HELPER: &str = "//@ requires positive: n > 0;\nstatic int helper(int n) { return n; }\n";

#[test]
fn a_static_function_is_unknown_where_an_unrecorded_copy_may_call_it() {
    let script = format!("{CLANG} -DPLAIN -c a.c; {RETROCHECK} cc a.c a.o -o a; ./a");
    for (plain, expected) in [
        ("int other(int helper) { return helper; }", "holds"),
        ("struct { int helper; } s; int other(void) { return s.helper; }", "holds"),
        ("#define CALL helper(-1)\nint other(void) { return CALL; }", "unknown"),
        ("static int (*table[])(int) = {helper}; int other(void) { return table[0](-1); }", "unknown"),
        ("int (*hook)(int) = helper;", "unknown"),
        ("__attribute__((constructor)) static void start(void) { helper(-1); }", "unknown"),
    ] {
        let text = format!("{HELPER}#ifdef PLAIN\n{plain}\n#else\nint main(void) {{ return !helper(1); }}\n#endif\n");
        assert_eq!(positive_after(&[("a.c", &text)], &script), expected, "{plain}");
    }
}

#[test]
fn a_file_may_also_run_unrecorded_under_another_name() {
    let main = "int one(int), two(int);\nint main(void) { return one(1) + two(-1); }";
    let template = format!("{HELPER}int NAME(int n) {{ return helper(n); }}\n");
    let script = format!("{CLANG} -DNAME=two -c b.c; {RETROCHECK} cc -DNAME=one a.c b.c b.o -o a; ./a");
    assert_eq!(positive_after(&[("a.c", main), ("b.c", &template)], &script), "unknown");

    let [one, two] = ["one", "two"].map(|name| format!("#include \"b.c\"\nint {name}(int n) {{ return helper(n); }}"));
    let script = format!("{CLANG} -c two.c; {RETROCHECK} cc a.c one.c two.o -o a; ./a");
    assert_eq!(positive_after(&[("a.c", main), ("b.c", HELPER), ("one.c", &one), ("two.c", &two)], &script), "unknown");
}

#[test]
fn a_plain_object_is_not_unreached() {
    let main = "__attribute__((weak)) int f(int n) { return n; }\nint main(void) { return !f(-1); }";
    let script = format!("{CLANG} -c b.c; {RETROCHECK} cc a.c b.o -o a; ./a");
    for plain in [
        "int f(int n) { return n; }\n//@ requires positive: n > 0;\nint f(int n);",
        "static int m;\n//@ global invariant positive: m > 0;\nint g(void) { return m; }",
        &format!("{HELPER}__attribute__((constructor)) static void start(void) {{ helper(-1); }}"),
    ] {
        assert_eq!(positive_after(&[("a.c", main), ("b.c", plain)], &script), "unknown", "{plain}");
    }
}
