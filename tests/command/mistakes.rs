//! Bad input gets a message that says what to do, no report, and exit status 2.

use std::fs;

use insta::assert_snapshot;

use crate::fixture::FARES;
use crate::support::{RETROCHECK, Sandbox};

fn refusal(sandbox: &Sandbox, arguments: &str) -> String {
    let output = sandbox.retrocheck(arguments);
    let transcript = sandbox.transcribe(arguments, &output);
    assert!(output.status.code() == Some(2) && output.stdout.is_empty(), "{transcript}");
    transcript
}

fn one_run() -> Sandbox {
    let sandbox = Sandbox::with_fares("");
    sandbox.record("", "fares 3");
    sandbox
}

#[test]
fn misspelt_name() {
    let sandbox = one_run();
    sandbox.write("fares.c", FARES.replace("capped: cents", "capped: cnets"));
    assert_snapshot!(refusal(&sandbox, "check"));
}

#[test]
fn broken_syntax() {
    let sandbox = one_run();
    sandbox.write("fares.c", FARES.replace("cents <= 250;", "cents <= ;"));
    assert_snapshot!(refusal(&sandbox, "check"));
}

#[test]
fn no_annotations() {
    let sandbox = one_run();
    sandbox.write("fares.c", FARES.replace("//@", "//"));
    assert_snapshot!(refusal(&sandbox, "check"));
}

#[test]
fn missing_source() {
    assert_snapshot!(refusal(&one_run(), "check fares.c fairs.c"));
}

#[test]
fn missing_store() {
    let sandbox = Sandbox::new();
    sandbox.write("fares.c", FARES);
    assert_snapshot!([refusal(&sandbox, "check"), refusal(&sandbox, "runs --store elsewhere")].join("\n\n"));
}

#[test]
fn empty_store() {
    let sandbox = Sandbox::new();
    sandbox.write("fares.c", FARES);
    fs::create_dir(sandbox.path(".retrocheck")).unwrap();
    assert_snapshot!(refusal(&sandbox, "check"));
}

#[test]
fn store_that_is_something_else() {
    let sandbox = Sandbox::new();
    sandbox.write("src/fares.c", FARES);
    let refusals = ["check --store src", "check --store src/fares.c"].map(|arguments| refusal(&sandbox, arguments));
    assert_snapshot!(refusals.join("\n\n"));
}

#[test]
fn missing_clang() {
    let sandbox = Sandbox::new();
    sandbox.write("fares.c", FARES);
    let output = sandbox.command(RETROCHECK).args(["cc", "fares.c"]).env("PATH", sandbox.path("")).output().unwrap();
    assert_eq!(output.status.code(), Some(2));
    assert_snapshot!(sandbox.transcribe("cc fares.c", &output));
}

#[test]
fn unknown_level() {
    assert_snapshot!(refusal(&Sandbox::new(), "cc --record=everything fares.c"));
}

#[test]
fn bad_options() {
    let sandbox = Sandbox::new();
    assert!(refusal(&sandbox, "check --format yaml").contains("text, jsonl"));
    assert!(refusal(&sandbox, "check --jobs 0").contains("--jobs"));
    assert!(refusal(&sandbox, "chekc").contains("'check'"));
}

#[test]
fn what_looks_like_an_assertion_and_checks_nothing_is_named() {
    let source = "/** @param argc the count;
 *  @invariant none
 */
// @ todo: tidy up
int main(int argc, char **argv) {
    //@ used: argc > 0;
    //@ assert fine: argc > 0 assuming <used>;
    //@ forgotten: argc == 9;
    // @ assert spaced: argc == 9;
    /*
     * @ loop invariant argc == 9;
     */
    /**@assert starred: argc == 9; */
    return 0;
}
";
    let sandbox = Sandbox::new();
    sandbox.compile("quiet", source, "");
    sandbox.record("one", "quiet");
    let warnings = String::from_utf8(sandbox.succeed("check").stderr).unwrap();
    let places = warnings.lines().filter_map(|line| line.split_once("--> quiet.c:")).map(|(_, place)| place);
    assert_eq!(Vec::from_iter(places), ["8:9", "9:8", "11:8", "13:8"], "{warnings}");
}
