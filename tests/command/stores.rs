//! Where runs go, and where they are read from.

use crate::fixture::{FARES, objects, verdicts_in};
use crate::support::{RETROCHECK, Sandbox};

#[test]
fn the_variable_overrides_the_built_in_store() {
    let sandbox = Sandbox::with_fares("--store=built-in");
    sandbox.record("first", "fares 1");
    sandbox.command(sandbox.path("fares")).env("RETROCHECK_STORE", "chosen").assert().success();

    assert_eq!(sandbox.runs("--store built-in").len(), 1);
    assert_eq!(sandbox.runs("--store chosen").len(), 1);
    assert!(!sandbox.path(".retrocheck").exists());
}

#[test]
fn the_option_overrides_the_variable_which_overrides_the_default() {
    let sandbox = Sandbox::with_fares("");
    for store in [".retrocheck", "variable", "option"] {
        let variables = [("RETROCHECK_STORE", store), ("RETROCHECK_LABEL", store)];
        sandbox.command(sandbox.path("fares")).arg("1").envs(variables).assert().success();
    }
    let check = |variable: &str, arguments: &[&str]| {
        let mut command = sandbox.command(RETROCHECK);
        command.args(["check", "--format", "jsonl"]).args(arguments).env("RETROCHECK_STORE", variable);
        verdicts_in(&command.output().unwrap(), "capped")
    };
    assert_eq!(check("", &[]), [".retrocheck=holds"]);
    assert_eq!(check("variable", &[]), ["variable=holds"]);
    assert_eq!(check("variable", &["--store", "option"]), ["option=holds"]);
}

#[test]
fn each_run_is_checked_against_its_own_build() {
    let sandbox = Sandbox::with_fares("--record=inputs");
    sandbox.record("before", "fares 6");
    sandbox.compile("fares", &FARES.replace("cents = 250", "cents = 300"), "--record=inputs");
    sandbox.record("after", "fares 6");

    assert_eq!(sandbox.verdicts("capped"), ["before=holds", "after=violated"]);
    let runs = sandbox.runs("");
    assert_ne!(runs[0]["build"], runs[1]["build"]);
}

#[test]
fn a_run_keeps_its_id_as_the_store_grows() {
    let sandbox = Sandbox::with_fares("");
    sandbox.record("", "fares 1");
    let id = sandbox.runs("")[0]["run"].clone();
    sandbox.record("", "fares 1");

    let rows = objects(&sandbox.succeed("check --format jsonl").stdout);
    assert_eq!(rows[0]["run"], id);
    assert_ne!(rows[1]["run"], id);
}
