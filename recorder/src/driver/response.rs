//! Response files: `@file` stands for the arguments in it.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;

use retrocheck_util::text;

use crate::clang::split_words;
use crate::error::RecorderError;

const MAX_NESTING: u32 = 32;

/// As in clang, `@name` stays as it is if there is no such file.
pub fn expand(words: Vec<OsString>) -> Result<Vec<OsString>, RecorderError> {
    let mut expanded = Vec::new();
    expand_into(&mut expanded, words, 0)?;
    Ok(expanded)
}

fn expand_into(expanded: &mut Vec<OsString>, words: Vec<OsString>, depth: u32) -> Result<(), RecorderError> {
    for word in words {
        match word.as_bytes().strip_prefix(b"@").and_then(|name| text::read(OsStr::from_bytes(name).as_ref()).ok()) {
            None => expanded.push(word),
            Some(_) if depth == MAX_NESTING => {
                return Err(RecorderError::Usage(format!("response files nest more than {depth} deep at {word:?}")));
            }
            Some(text) => expand_into(expanded, split_words(&text), depth + 1)?,
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn files_nest_but_not_for_ever() {
        let folder = tempfile::tempdir().unwrap();
        let [outer, inner] = ["outer", "inner"].map(|name| format!("@{}", folder.path().join(name).display()));
        std::fs::write(&outer[1..], format!("\u{feff}-c '{inner}'\r\n@absent")).unwrap();
        std::fs::write(&inner[1..], "\"a b.c\"").unwrap();
        assert_eq!(expand(vec![(&outer).into(), "-O2".into()]).unwrap(), ["-c", "a b.c", "@absent", "-O2"]);

        std::fs::write(&inner[1..], format!("'{outer}'")).unwrap();
        assert!(expand(vec![outer.into()]).unwrap_err().to_string().contains("nest more than 32"));
    }
}
