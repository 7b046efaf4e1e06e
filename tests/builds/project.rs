//! A project of two units, and the way to tell that a build of it records.

use std::path::Path;

use crate::support::{RETROCHECK, Sandbox, parse_rows};

pub const MAIN: &str = r#"#include <stdio.h>
#include <stdlib.h>
#include "fee.h"
int main(int argc, char **argv) {
    char text[16];
    int due = fee(atoi(argv[1]));
    //@ assert cheap: due < 10;
    snprintf(text, sizeof text, "%d", due);
    puts(text);
    return 0;
}
"#;

pub const FEE: &str = r#"#include "fee.h"
int fees_worked_out;
int fee(int weight) {
    int heavy = weight > 20;
    fees_worked_out++;
    //@ assert light: weight <= 20;
    if (heavy) return 15;
    return 5;
}
"#;

impl Sandbox {
    pub fn with_project() -> Self {
        let sandbox = Self::new();
        sandbox.write("main.c", MAIN);
        sandbox.write("fee.c", FEE);
        sandbox.write("fee.h", "__attribute__((visibility(\"default\"))) int fee(int weight);\n");
        sandbox
    }

    /// Runs a script that must succeed, with `retrocheck` on the path, and gives its standard output.
    #[track_caller]
    pub fn shell(&self, script: &str) -> String {
        let inherited = std::env::var_os("PATH").unwrap_or_default();
        let folders = Path::new(RETROCHECK).parent().map(Path::to_owned).into_iter();
        let path = std::env::join_paths(folders.chain(std::env::split_paths(&inherited))).expect("a valid PATH");
        let output = self.command("bash").args(["-euc", script]).env("PATH", path).output().expect("bash starts");
        let [out, errors] = [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        assert!(output.status.success(), "{script}\n{out}{errors}");
        out
    }

    /// Like [`Self::verdicts`], but every run must pass `verify`, and the store is then removed.
    #[track_caller]
    pub fn take_verdicts(&self) -> String {
        self.shell("retrocheck verify >&2");
        let verdicts = self.verdicts();
        self.shell("rm -r .retrocheck");
        verdicts
    }

    /// `assertion=verdict` for each assertion and run.
    #[track_caller]
    pub fn verdicts(&self) -> String {
        let rows = self.shell("retrocheck check --format jsonl || [ $? != 2 ]");
        let rows = parse_rows(rows.as_bytes()).expect("JSON Lines");
        rows.iter().map(|row| format!("{}={}", row.assertion, row.verdict)).collect::<Vec<_>>().join(" ")
    }

    /// Requires that `./program` works, and that both of its units are recorded.
    #[track_caller]
    pub fn assert_records(&self, program: &str) {
        assert_eq!(self.shell(&format!("rm -rf .retrocheck; ./{program} 3; ./{program} 30")), "5\n15\n");
        assert_eq!(self.take_verdicts(), "light=holds light=violated cheap=holds cheap=violated");
    }
}

/// Builds the project's `program` by that script.
#[track_caller]
pub fn assert_builds(script: &str) -> Sandbox {
    let sandbox = Sandbox::with_project();
    sandbox.shell(script);
    sandbox.assert_records("program");
    sandbox
}
