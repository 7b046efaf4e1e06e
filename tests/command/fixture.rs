//! Short ways to record, check and look at the outcome.

use std::process::Output;

use regex::Regex;
use serde_json::Value;

use crate::support::{RETROCHECK, Sandbox, parse_rows, without_annotations};

/// Children under 6 ride free, though the rule says "up to 6". Each argument is a traveller's age.
pub const FARES: &str = r#"#include <stdio.h>
#include <stdlib.h>

static int fare(int age) {
    int cents = 250;
    if (age < 0) {
        //@ assert never_negative: age >= 0;
        return -1;
    }
    if (age < 6) cents = 0;
    //@ assert children_free: age <= 6 ==> cents == 0;
    //@ assert capped: cents <= 250;
    return cents;
}

int main(int argc, char **argv) {
    for (int i = 1; i < argc; i++) printf("%d\n", fare(atoi(argv[i])));
    return 0;
}
"#;

/// After each new maximum it skips an element.
pub const MAXIMUM: &str = r#"#include <stdio.h>
#include <stdlib.h>

static int max(int len, const int *a) {
    int m = a[0];
    for (int k = 0; k < len; k++) {
        if (m < a[k]) m = a[k++];
    }
    return m;
}

int main(int argc, char **argv) {
    int len = argc - 1, a[8];
    for (int i = 0; i < len; i++) a[i] = atoi(argv[i + 1]);
    printf("%d\n", max(len, a));
    for (int i = 1; i < len; i++) {
        if (a[i - 1] < a[i]) puts("up");
    }
    return 0;
}
"#;

impl Sandbox {
    /// `./fares`, built with those flags before `fares.c` had its annotations.
    pub fn with_fares(flags: &str) -> Self {
        let sandbox = Self::new();
        sandbox.compile("fares", FARES, flags);
        sandbox
    }

    /// Builds `./NAME` from the source without its annotations, and leaves `NAME.c` with them.
    pub fn compile(&self, name: &str, source: &str, flags: &str) {
        let file = format!("{name}.c");
        self.write(&file, without_annotations(source.as_bytes()));
        self.succeed(&format!("cc {flags} -O2 {file} -o {name}"));
        self.write(&file, source);
    }

    /// Runs a program of this folder, such as `fares 4`.
    pub fn record(&self, label: &str, line: &str) {
        let words = words(line);
        // `env` starts it by its relative name, which is what reports then show.
        self.command("env")
            .arg(format!("./{}", words[0]))
            .args(&words[1..])
            .env("RETROCHECK_LABEL", label)
            .assert()
            .success();
    }

    pub fn retrocheck(&self, arguments: &str) -> Output {
        self.command(RETROCHECK).args(words(arguments)).output().expect("retrocheck starts")
    }

    pub fn succeed(&self, arguments: &str) -> Output {
        let output = self.retrocheck(arguments);
        assert!(output.status.success(), "retrocheck {arguments}: {}", String::from_utf8_lossy(&output.stderr));
        output
    }

    /// The objects of `runs --format jsonl`.
    pub fn runs(&self, arguments: &str) -> Vec<Value> {
        objects(&self.succeed(&format!("runs --format jsonl {arguments}")).stdout)
    }

    pub fn labels(&self, arguments: &str) -> Vec<String> {
        self.runs(arguments).iter().map(|run| run["label"].as_str().unwrap().to_owned()).collect()
    }

    /// What a line of shell prints. It must succeed.
    pub fn shell(&self, line: &str) -> String {
        let output = self.command("sh").args(["-ec", line]).assert().success().get_output().clone();
        String::from_utf8_lossy(&output.stdout).trim().to_owned()
    }

    /// `label=verdict` for each run of the default store.
    pub fn verdicts(&self, assertion: &str) -> Vec<String> {
        verdicts_in(&self.retrocheck("check --format jsonl"), assertion)
    }

    /// All that the user sees, with what differs from one time to the next replaced.
    pub fn transcript(&self, arguments: &str) -> String {
        self.transcribe(arguments, &self.retrocheck(arguments))
    }

    pub fn transcribe(&self, arguments: &str, output: &Output) -> String {
        let [out, errors] = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
        let errors: String = errors.lines().map(|line| format!("2> {line}").trim_end().to_owned() + "\n").collect();
        let mut text = format!("$ retrocheck {arguments}\n{out}{errors}[{}]", output.status);
        for (pattern, mask) in [
            (r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d", "YYYY-MM-DD hh:mm:ss"),
            (r"\d{4}-\d\d-\d\dT[\d:.]+Z", "TIME"),
            (r"[\d.]+ (Ki|Mi)?B\b", "SIZE"),
            (r#"file:///[^"]*/""#, r#"file:///FOLDER/""#),
            (r#""bytes":\d+"#, r#""bytes":SIZE"#),
        ] {
            text = Regex::new(pattern).expect("a valid pattern").replace_all(&text, mask).into_owned();
        }
        let id = Regex::new(r"\b[0-9a-f]{12,}\b").expect("a valid pattern");
        id.replace_all(&text, |id: &regex::Captures| "#".repeat(id[0].len())).into_owned()
    }
}

pub fn verdicts_in(output: &Output, assertion: &str) -> Vec<String> {
    let rows = parse_rows(&output.stdout).expect("JSON Lines");
    assert!(!rows.is_empty(), "no verdicts: {}", String::from_utf8_lossy(&output.stderr));
    rows.iter().filter(|row| row.assertion == assertion).map(|row| format!("{}={}", row.label, row.verdict)).collect()
}

pub fn objects(lines: &[u8]) -> Vec<Value> {
    serde_json::Deserializer::from_slice(lines).into_iter().collect::<Result<_, _>>().expect("JSON Lines")
}

fn words(line: &str) -> Vec<String> {
    shlex::split(line).expect("closed quotes")
}
