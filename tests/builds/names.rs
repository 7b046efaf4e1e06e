//! A link warns of a `--private` or `--record-fn` that named no function.

use crate::support::Sandbox;

/// The warnings of the library's link, and of the program's.
fn warnings(option: &str) -> [String; 2] {
    let sandbox = Sandbox::with_project();
    [
        "-fPIC -shared -fvisibility=hidden -Wl,--gc-sections fee.c -o libfee.so 2>&1; strip libfee.so",
        "main.c -L. -lfee -o program 2>&1",
    ]
    .map(|rest| sandbox.shell(&format!("retrocheck cc {option} {rest}")))
}

#[test]
fn a_misspelt_name_is_reported_at_each_link() {
    for warning in warnings("--private=fe --record-fn=feee") {
        assert!(warning.contains(r#""fe" was compiled with --private"#), "{warning}");
        assert!(warning.contains(r#""feee" was compiled with --record-fn"#), "{warning}");
    }
}

#[test]
fn a_function_of_a_recorded_library_is_found() {
    assert_eq!(warnings("--private=fee --record-fn=fee"), ["", ""]);
}
