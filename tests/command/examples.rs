//! The examples' scripts, which compare their own verdicts with their data.

use std::env;
use std::path::Path;

use crate::support::{RETROCHECK, Sandbox};

fn last_line_of(example: &str, arguments: &[&str]) -> String {
    let script = Path::new(env!("CARGO_MANIFEST_DIR")).join("examples").join(example).join("run");
    let ours = Path::new(RETROCHECK).parent().unwrap().to_owned();
    let path = env::join_paths([ours].into_iter().chain(env::split_paths(&env::var_os("PATH").unwrap()))).unwrap();

    let sandbox = Sandbox::new();
    let outcome = sandbox.command(script).args(arguments).env("PATH", path).assert().success();
    String::from_utf8_lossy(&outcome.get_output().stdout).lines().last().unwrap().to_owned()
}

#[test]
fn screening() {
    let line = last_line_of("screening", &["2000"]);
    assert!(line.ends_with("Of 2000 patients, missed: 10; opted out but invited: 2."), "{line}");
}

#[test]
fn json() {
    let line = last_line_of("json", &[]);
    assert!(line.ends_with("Too large for the token pool: 2; not code lists: 8."), "{line}");
}

#[test]
fn avl() {
    let line = last_line_of("avl", &["20"]);
    assert!(line.ends_with("Of 20 broken runs, out of balance: 17."), "{line}");
}
