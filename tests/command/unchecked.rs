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
