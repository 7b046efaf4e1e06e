//! `completions` and `manual`.

use std::fs;

use crate::support::Sandbox;

#[test]
fn bash_completes_subcommands_options_and_their_values() {
    let sandbox = Sandbox::new();
    sandbox.write("script", sandbox.succeed("completions bash").stdout);
    let complete = |line: &str| {
        let ask = r#". ./script; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
                     _retrocheck "$1" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"; echo "${COMPREPLY[*]}""#;
        sandbox.shell(&format!("bash -c '{ask}' bash retrocheck {line}"))
    };
    assert_eq!(complete("ch"), "check");
    assert_eq!(complete("check --fo"), "--format");
    assert_eq!(complete("check --format s"), "sarif");
    assert_eq!(complete("cc --record i"), "inputs");
    assert_eq!(complete("c++ --pr"), "--private");
}

#[test]
fn each_subcommand_that_the_manual_names_has_a_page() {
    let sandbox = Sandbox::new();
    sandbox.succeed("manual man/man1");
    let page = |name: &str| fs::read_to_string(sandbox.path(format!("man/man1/{name}.1"))).unwrap().replace("\\-", "-");
    let top = page("retrocheck");
    let named = Vec::from_iter(top.lines().filter_map(|line| line.strip_suffix("(1)")));
    assert!(named.contains(&"retrocheck-check"), "{top}");
    named.iter().for_each(|name| assert!(page(name).contains(&format!("\n{name} - ")), "{name}"));
    assert!(page("retrocheck-cc").contains("--record-fn") && page("retrocheck-check").contains("Exit status"));
    assert!(page("retrocheck-check").contains("RETROCHECK_LOG") && !page("retrocheck-cc").contains("RETROCHECK_LOG"));
}

#[test]
fn mistakes() {
    let sandbox = Sandbox::new();
    sandbox.write("file", "");
    for (line, error) in [("completions csh", "possible values: bash"), ("manual file", "cannot write to file")] {
        let text = sandbox.transcript(line);
        assert!(text.contains(error) && text.ends_with("[exit status: 2]"), "{text}");
    }
}
