//! `cc` in the place of a compiler.

use std::fs;

use crate::support::{CLANG, Sandbox, without_annotations};

const MAIN: &str = "#include <stdlib.h>
int twice(int n);
int main(int argc, char **argv) {
    int result = twice(atoi(argv[1]));
    //@ assert small: result < 10;
    return 0;
}
";

const TWICE: &str = "int twice(int n) {
    //@ assert positive: n > 0;
    return 2 * n;
}
";

const LABELS: &str = r#"#include <retrocheck.h>
#include <stdio.h>
static void serve(const char *customer) {
    if (customer[0] != '-') retrocheck_label(customer);
    puts(customer);
}
int main(int argc, char **argv) {
    for (int i = 1; i < argc; i++) serve(argv[i]);
    return 0;
}
"#;

fn labels(sandbox: &Sandbox) -> Vec<String> {
    sandbox.runs("").iter().map(|run| run["label"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn units_are_compiled_and_linked_apart_and_the_store_outlives_them() {
    let sandbox = Sandbox::new();
    sandbox.write("old/main.c", without_annotations(MAIN.as_bytes()));
    sandbox.write("old/twice.c", without_annotations(TWICE.as_bytes()));
    sandbox.succeed("cc --record=inputs -O2 -c old/main.c -o old/main.o");
    sandbox.succeed("cc --record=inputs -O0 -c old/twice.c -o old/twice.o");
    sandbox.succeed("cc old/main.o old/twice.o -o old/program");
    sandbox.record("zero", "old/program 0");
    sandbox.record("seven", "old/program 7");
    fs::remove_dir_all(sandbox.path("old")).unwrap();

    sandbox.write("new/main.c", MAIN);
    sandbox.write("new/twice.c", TWICE);
    assert_eq!(sandbox.verdicts("positive"), ["zero=violated", "seven=holds"]);
    assert_eq!(sandbox.verdicts("small"), ["zero=holds", "seven=violated"]);
}

#[test]
fn a_compile_error_is_clangs_own() {
    let sandbox = Sandbox::new();
    sandbox.write("broken.c", "int main(void) { return missing; }\n");
    let plain = sandbox.command(CLANG).args(["-c", "broken.c"]).output().unwrap();
    assert!(!plain.status.success());
    assert_eq!(sandbox.retrocheck("cc -c broken.c"), plain);
}

#[test]
fn a_program_labels_its_own_calls() {
    let sandbox = Sandbox::new();
    sandbox.compile("shop", LABELS, "--record-fn=serve");
    sandbox.record("monday", "shop ada - grace");
    assert_eq!(labels(&sandbox), ["ada", "monday", "grace"]);
}

#[test]
fn a_program_labels_its_own_process() {
    let sandbox = Sandbox::new();
    sandbox.compile("shop", LABELS, "");
    sandbox.record("monday", "shop ada grace");
    assert_eq!(labels(&sandbox), ["grace"]);
}

#[test]
fn the_header_does_nothing_in_a_plain_build() {
    let sandbox = Sandbox::new();
    sandbox.write("shop.c", LABELS);
    sandbox.write("retrocheck.h", sandbox.succeed("header").stdout);
    sandbox.command("gcc").args(["-Wall", "-Wextra", "-Werror", "-I.", "shop.c", "-o", "shop"]).assert().success();
    sandbox.command(sandbox.path("shop")).arg("ada").assert().success().stdout("ada\n");
    assert!(!sandbox.path(".retrocheck").exists());
}
