//! Reports for other programs. `web/tests` opens the HTML, and checks SARIF against its schema.

use std::fs;

use insta::assert_snapshot;

use crate::support::Sandbox;

fn travellers(label: &str) -> Sandbox {
    let sandbox = Sandbox::with_fares("--record=inputs");
    sandbox.record("toddler", "fares 3");
    sandbox.record(label, "fares 40 6");
    sandbox
}

#[test]
fn users_text_stays_text_in_each() {
    let sandbox = travellers("=1+1,\"<a>&\"\n\u{1}");
    assert_snapshot!(
        ["csv", "junit", "sarif"].map(|it| sandbox.transcript(&format!("check --format {it}"))).join("\n\n")
    );
}

#[test]
fn merge_writes_what_check_does() {
    let sandbox = travellers("six");
    for shard in ["1", "2"] {
        sandbox.retrocheck(&format!("check --show age --shard {shard}/2 --output {shard}.jsonl"));
    }
    for format in ["text", "csv", "junit", "sarif", "html"] {
        let [whole, merged] = ["check --show age", "merge 1.jsonl 2.jsonl"]
            .map(|command| sandbox.retrocheck(&format!("{command} --format {format}")));
        assert_eq!((whole.status.code(), merged.status.code()), (Some(1), Some(1)));
        assert_eq!(String::from_utf8_lossy(&whole.stdout), String::from_utf8_lossy(&merged.stdout));
    }
}

#[test]
fn the_extension_of_the_output_names_its_format() {
    let sandbox = travellers("six");
    assert!(sandbox.retrocheck("check -o report.CSV").stdout.is_empty());
    assert_eq!(fs::read(sandbox.path("report.CSV")).unwrap(), sandbox.retrocheck("check --format csv").stdout);
    assert_snapshot!(
        ["fares.c", "nowhere/report.html", "."].map(|it| sandbox.transcript(&format!("check -o {it}"))).join("\n\n")
    );
}
