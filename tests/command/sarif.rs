//! SARIF as code scanning needs it. `web/tests` checks it against its schema.

use serde_json::{Value, json};

use crate::fixture::{FARES, objects};
use crate::support::{RETROCHECK, Sandbox};

fn check(sandbox: &Sandbox, options: &str) -> Value {
    objects(&sandbox.retrocheck(&format!("check --format sarif {options}")).stdout)[0]["runs"][0].clone()
}

fn children_free(sandbox: &Sandbox) -> Value {
    check(sandbox, "--only children_free")["results"][0].clone()
}

#[test]
fn more_violating_runs_than_github_takes_results_make_one_result() {
    let sandbox = Sandbox::new();
    let source = "static int half(int n) {\n//@ assert even: n % 2 == 0;\nreturn n / 2; }\n\
                  int main(int argc, char **argv) { for (int i = 0; i < 30000; i++) half(argc); }\n";
    sandbox.compile("halves", source, "--record=inputs --record-fn=half");
    sandbox.record(&"a long label ".repeat(10), "halves");
    let output = sandbox.retrocheck("check --format sarif");
    assert!(output.stdout.len() < 10_000_000, "{} bytes", output.stdout.len());

    let log = &objects(&output.stdout)[0];
    let [result] = &log["runs"][0]["results"].as_array().unwrap()[..] else { panic!("not one result") };
    let (message, listed) = (result["message"]["text"].as_str().unwrap(), &result["properties"]["listed"]);
    assert!(message.starts_with("even: violated in 30,000 of 30,000 runs.\nRun "), "{message}");
    assert!(message.ends_with("\nAnd 29,995 more runs."), "{message}");
    assert_eq!(result["properties"]["runs"], 30_000);
    assert_eq!((&listed[19]["values"], &listed[20]["values"]), (&json!(["n == 1"]), &Value::Null));
    assert_eq!(listed[10_000]["verdict"], "violated");
}

#[test]
fn a_fingerprint_outlasts_new_lines_and_runs_but_not_a_first_violation() {
    let sandbox = Sandbox::with_fares("--record=path");
    sandbox.record("adult", "fares 40");
    let open = children_free(&sandbox);
    assert_eq!([&open["kind"], &open["level"], &open["properties"]["listed"][0]["label"]], ["open", "none", "adult"]);

    sandbox.compile("fares", FARES, "--record=inputs");
    sandbox.record("six", "fares 6");
    let failing = children_free(&sandbox);
    assert_eq!([&failing["kind"], &failing["level"]], ["fail", "error"]);
    assert_eq!(failing["properties"]["counts"]["possible"], 1);
    assert_ne!(failing["partialFingerprints"], open["partialFingerprints"]);

    sandbox.record("twins", "fares 6 6");
    sandbox.write("fares.c", format!("\n\n{FARES}"));
    let later = children_free(&sandbox);
    assert_ne!(later["locations"], failing["locations"]);
    assert_eq!(later["partialFingerprints"], failing["partialFingerprints"]);
}

#[test]
fn a_uri_starts_at_the_top_of_the_checkout_or_is_absolute() {
    let sandbox = Sandbox::with_fares("--record=inputs");
    sandbox.record("six", "fares 6");
    sandbox.shell("mkdir -p project/.git project/build 'project/my #1' && cp fares.c 'project/my #1'");
    let top = format!("file://{}", sandbox.path("").canonicalize().unwrap().display());
    let place = |file: &str| {
        let mut command = sandbox.command(RETROCHECK);
        command.current_dir(sandbox.path("project/build"));
        let output = command.args(["check", file, "--format=sarif", "--store=../../.retrocheck"]).output().unwrap();
        let run = &objects(&output.stdout)[0]["runs"][0];
        assert_eq!(run["originalUriBaseIds"]["%SRCROOT%"]["uri"], format!("{top}/project/"));
        run["results"][0]["locations"][0]["physicalLocation"]["artifactLocation"].clone()
    };
    let inside = json!({ "uri": "my%20%231/fares.c", "uriBaseId": "%SRCROOT%" });
    assert_eq!(place("../my #1"), inside);
    assert_eq!(place(sandbox.path("project/my #1").to_str().unwrap()), inside);
    assert_eq!(place("../../fares.c"), json!({ "uri": format!("{top}/fares.c") }));
}
