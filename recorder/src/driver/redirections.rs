//! The linker's options and scripts that send the uses of a symbol elsewhere.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::Path;

/// With fewer letters, none of the options that matter here is told from others.
const MIN_ABBREVIATION: usize = 2;

/// The values of an option of the linker's, which takes one dash or two, and its value after `=` or as the next word.
/// A long one may be cut short.
pub fn values_of(option: &str, words: &[OsString]) -> Vec<String> {
    let mut words = words.iter().map(|word| word.to_string_lossy());
    let mut values = Vec::new();
    while let Some(word) = words.next() {
        let Some(spelling) = word.strip_prefix("--").or(word.strip_prefix('-')) else { continue };
        let name = spelling.split('=').next().unwrap_or_default();
        let option = if name.len() >= MIN_ABBREVIATION && option.starts_with(name) { name } else { option };
        match spelling.strip_prefix(option) {
            Some("") => values.extend(words.next().map(String::from)),
            Some(joined) if option.len() == 1 => values.push(joined.into()),
            Some(joined) => values.extend(joined.strip_prefix('=').map(String::from)),
            None => {}
        }
    }
    values
}

/// The text of a file that is no object, archive or bitcode.
pub fn script(path: &Path) -> Option<String> {
    let mut start = [0; 4];
    std::io::Read::read_exact(&mut std::fs::File::open(path).ok()?, &mut start).ok()?;
    let is_binary = [b"\x7fELF", b"!<ar", b"!<th", b"BC\xc0\xde"].contains(&&start);
    if is_binary { None } else { std::fs::read(path).ok().map(|bytes| String::from_utf8_lossy(&bytes).into_owned()) }
}

/// Every word of a linker script, which includes the files and libraries of `INPUT` and `GROUP`.
pub fn words_of(script: &str) -> impl Iterator<Item = OsString> {
    script.split(|it: char| it.is_whitespace() || "(),\"".contains(it)).filter(|it| !it.is_empty()).map(OsString::from)
}

/// The folders that a linker script names with `SEARCH_DIR`.
pub fn search_folders(script: &str) -> impl Iterator<Item = &str> {
    let arguments = script.split("SEARCH_DIR").skip(1).filter_map(|rest| rest.split_once(')'));
    arguments.map(|(folder, _)| folder.trim_matches(|it: char| it.is_whitespace() || "(\"".contains(it)))
}

pub fn redirected(words: &[OsString], scripts: &[String]) -> BTreeSet<String> {
    let wrapped = values_of("wrap", words).into_iter();
    let mut names: BTreeSet<String> =
        wrapped.flat_map(|name| ["", "__wrap_", "__real_"].map(|prefix| format!("{prefix}{name}"))).collect();
    let definitions = values_of("defsym", words);
    let statements = scripts.iter().flat_map(|script| script.split([';', '{', '}']));
    // Either side of an assignment is now another name for the other.
    for (left, right) in definitions.iter().map(String::as_str).chain(statements).filter_map(|it| it.split_once('=')) {
        names.extend(identifiers(left).next_back().into_iter().chain(identifiers(right)).map(String::from));
    }
    names
}

fn identifiers(text: &str) -> impl DoubleEndedIterator<Item = &str> {
    text.split(|it: char| !it.is_alphanumeric() && !"_$".contains(it)).filter(|it| !it.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_spelling_is_seen() {
        let words = ["--wrap=a", "-wra", "b", "--wrapper", "--defs", "c=d+4", "x=y"].map(OsString::from);
        let found = redirected(&words, &["SECTIONS { .text : { *(.text) PROVIDE(e = f); } }".into()]);
        let expected = ["4", "__real_a", "__real_b", "__wrap_a", "__wrap_b", "a", "b", "c", "d", "e", "f"];
        assert_eq!(Vec::from_iter(found), expected);
    }
}
