//! What a link tells the user about code that is not recorded as they may expect.

use super::arguments::{Arguments, Language};
use super::symbols::LinkSymbols;
use crate::instrument::notes::named_function;

pub fn after_link(arguments: &Arguments, symbols: &LinkSymbols, is_library: bool, lacks_libc: bool) {
    if is_probe(arguments) {
        return;
    }
    if arguments.language == Language::Cxx && symbols.has_cxx {
        eprintln!("retrocheck: note: C++ code is not recorded; only the C code of this link is");
    }
    if lacks_libc {
        eprintln!("retrocheck: note: a program without the C library is not recorded");
    }
    let recording = &arguments.recording;
    for (option, names) in [("--record-fn", &recording.record_functions), ("--private", &recording.private_functions)] {
        for name in names.iter().filter(|name| !symbols.named_functions.contains(&named_function(option, name))) {
            let place = match is_library {
                true => "library, which is right only if another part of the program defines it",
                false => "program",
            };
            eprintln!("retrocheck: warning: no function named {name:?} was compiled with {option} in this {place}");
        }
    }
}

/// Whether a build system is trying the compiler out. Autoconf can take any message for a failure.
fn is_probe(arguments: &Arguments) -> bool {
    arguments.output().is_some_and(|output| {
        let name = output.file_stem().unwrap_or_default().to_string_lossy();
        output.as_os_str() == "/dev/null" || name.ends_with("conftest") || name.starts_with("cmTC_")
    })
}
