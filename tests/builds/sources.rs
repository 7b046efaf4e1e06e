//! Sources as people save them.

use crate::project::{FEE, MAIN};
use crate::support::{Sandbox, without_annotations};

/// Builds the project before it had its annotations, with each file saved that way.
fn assert_records_when(folder: &str, save: impl Fn(&str) -> Vec<u8>) {
    let sandbox = Sandbox::new();
    let files = [("main.c", MAIN), ("fee.c", FEE), ("fee.h", "int fee(int weight);\n")];
    for (name, text) in files {
        let bare = String::from_utf8(without_annotations(text.as_bytes())).expect("ASCII");
        sandbox.write(&format!("{folder}/{name}"), save(&bare));
    }
    sandbox.shell("retrocheck cc -O2 -g -MD */*.c -o program");
    files.iter().for_each(|(name, text)| sandbox.write(&format!("{folder}/{name}"), save(text)));
    sandbox.assert_records("program");
}

#[test]
fn crlf_with_a_byte_order_mark_and_tabs() {
    assert_records_when("src", |text| format!("\u{feff}{}", text.replace('\n', "\r\n").replace("    ", "\t")).into());
}

#[test]
fn latin_1_in_comments_and_no_last_newline() {
    let lines = |text: &str| text.trim_end().split(";\n").map(|line| line.as_bytes().to_vec()).collect::<Vec<_>>();
    assert_records_when("src", |text| lines(text).join(&b";\n/* d\xe9j\xe0 vu */\n"[..]));
}

#[test]
fn spaces_accents_and_punctuation_in_paths() {
    assert_records_when("Zoë's \"old\" données; $1, #2", |text| text.into());
}

#[test]
fn a_path_that_is_not_utf8() {
    let sandbox = Sandbox::with_project();
    sandbox.shell(r"mkdir $'caf\xe9'; mv *.[ch] caf*; retrocheck cc -g */*.c -o program");
    sandbox.assert_records("program");
}
