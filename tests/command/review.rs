//! `review` in the terminal. `web/tests` has the same in the page.

use std::fs;

use crate::fixture::MAXIMUM;
use crate::support::{RETROCHECK, Sandbox};

fn maximum(source: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.compile("max", source, "--record=inputs");
    for numbers in ["35 38 36 55", "79 89", "56 56 69 91", "11 30", "60 10", "4 78", "43 60 59 61"] {
        sandbox.record(numbers, &format!("max {numbers}"));
    }
    sandbox
}

impl Sandbox {
    fn review(&self, answers: &[&str]) -> String {
        let mut command = self.command(RETROCHECK);
        let output = command.args(["review", "--function=max"]).write_stdin(answers.join("\r\n")).output().unwrap();
        assert!(output.status.success());
        self.transcribe("review", &output)
    }

    fn source(&self) -> String {
        fs::read_to_string(self.path("max.c")).unwrap()
    }
}

#[test]
fn two_justified_runs_expose_a_third() {
    let sandbox = maximum(MAXIMUM);
    let first = sandbox.review(&["yes", "9: max1res: m == a[1]", "5: max1of2: len == 2 && a[0] <= a[1]"]);
    let why = "6: max3of4: len == 4 && a[0] <= a[3] && a[1] <= a[3] && a[2] <= a[3]";
    let second = sandbox.review(&["yes", "11: max3res: m == a[3]", why, "", "quit"]);
    insta::assert_snapshot!([first, second, sandbox.source()].join("\n\n"));
    assert!(sandbox.verdicts("max3res").contains(&"56 56 69 91=violated".to_owned()));
}

#[test]
fn findings_and_drafts_outlast_a_review() {
    let sandbox = maximum(MAXIMUM);
    sandbox.review(&["no", "7: skips one */ \\ here", "run 60 10", "yes", "10: m >= a[0]"]);
    let text = sandbox.review(&["yes", "reviewed_1", "always"]);
    assert!(
        text.contains("max.c:7") && text.contains("skips one */ \\ here") && text.contains("draft: reviewed_1"),
        "{text}"
    );
    assert!(text.contains("Covered: 7 of 7 runs (100%)") && text.contains("No run is left"), "{text}");
    assert!(sandbox.source().contains("    //@ assert reviewed_1: m >= a[0];\n    return m;"));
}

#[test]
fn a_step_that_is_refused_writes_nothing() {
    let sandbox = maximum(MAXIMUM);
    let text =
        sandbox.review(&["yes", "9: m == a[0]", "9: mm == 1", "9: m ==", "m == 89", "99: m", "max.h:1: m", "8: "]);
    let errors =
        ["violates that", "`mm` is not declared", "start with a line", "not among those shown", "given sources"];
    assert!(errors.iter().all(|error| text.contains(error)), "{text}");
    assert_eq!(sandbox.source(), MAXIMUM);
}

#[test]
fn a_file_keeps_its_mark_and_line_ends() {
    let as_saved = |source: &str| format!("\u{feff}{}", source.replace('\n', "\r\n").replace("    ", "\t"));
    let sandbox = maximum(&as_saved(MAXIMUM));
    sandbox.review(&["yes", "9: //@ assert top: m >= a[0];", "always"]);
    assert_eq!(
        sandbox.source(),
        as_saved(&MAXIMUM.replace("    return m", "    //@ assert top: m >= a[0];\n    return m"))
    );
}

#[test]
fn a_file_that_is_edited_meanwhile_is_shown_again() {
    let sandbox = maximum(MAXIMUM);
    let script = "mkfifo answers; $RETROCHECK review --function=max < answers > said 2>&1 & exec 3> answers
        until grep -q 'Is this run right' said; do sleep 0.1; done
        sed -i '1i // The largest\\n// of some numbers' max.c
        printf 'yes\\n9: m >= a[0]\\n11: top: m >= a[0]\\nalways\\n' >&3; exec 3>&-; wait; cat said";
    let said = sandbox.shell(&script.replace("$RETROCHECK", RETROCHECK));
    assert!(said.contains("max.c has changed since it was shown"), "{said}");
    let written = MAXIMUM.replace("    return m", "    //@ assert top: m >= a[0];\n    return m");
    assert_eq!(sandbox.source(), format!("// The largest\n// of some numbers\n{written}"));
}

#[test]
fn a_run_without_inputs_is_offered_once() {
    let sandbox = Sandbox::new();
    sandbox.compile("max", MAXIMUM, "--record=path");
    sandbox.record("pair", "max 79 89");
    let text = sandbox.review(&["yes", "9: m == 89", "always"]);
    assert!(text.contains("--record=inputs") && text.contains("No run is left"), "{text}");
}
