//! Makes `retrocheck.h` findable without installing it.
//!
//! Clang sees it at one fixed path through an overlay, so no temporary name gets into what is built. As no such file
//! exists for `make`, that path is taken out of dependency lists.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use super::arguments::Arguments;
use super::options::Role;
use crate::HEADER_FOLDER;
use crate::error::{IoContext, RecorderError};
use crate::scratch::Scratch;

const PATH: &str = "/retrocheck/include/retrocheck.h";

pub fn flags(scratch: &Scratch) -> Result<Vec<OsString>, RecorderError> {
    let header = scratch.write("h", crate::HEADER.as_bytes())?;
    let name = header.file_name().unwrap_or_default().display();
    let overlay = format!(
        r#"{{"version": 0, "use-external-names": false, "overlay-relative": true,
            "roots": [{{"type": "file", "name": "{PATH}", "external-contents": "{name}"}}]}}"#
    );
    let overlay = scratch.write("yaml", overlay.as_bytes())?;
    // It is searched last, so a project's own copy wins, as in its plain build.
    let flags = ["--start-no-unused-arguments", "-D__RETROCHECK__", "-idirafter", HEADER_FOLDER, "-ivfsoverlay"];
    Ok(flags.map(OsString::from).into_iter().chain([overlay.into(), "--end-no-unused-arguments".into()]).collect())
}

/// Where the command writes its dependency lists, as clang chooses. `-` is the standard output.
pub fn dependency_files(arguments: &Arguments) -> Vec<PathBuf> {
    let mut named = arguments.values(Role::Dependencies, &["-MF", "-Wp,-MD,", "-Wp,-MMD,"]);
    let is_only_output = arguments.has(&["-M", "-MM", "--dependencies", "--user-dependencies"]);
    let is_by_product = arguments.has(&["-MD", "-MMD", "-Wp,-MD", "-Wp,-MMD", "--write-dependencies"]);
    match (named.pop(), arguments.output()) {
        (Some(name), _) => {
            let first = name.as_bytes().split(|&byte| byte == b',').next().unwrap_or_default();
            vec![OsStr::from_bytes(first).into(), name.into()]
        }
        (None, Some(output)) if is_by_product => vec![output.with_extension("d")],
        (None, None) if is_by_product => arguments.inputs().map(|input| input.default_output("d")).collect(),
        (None, output) if is_only_output => vec![output.unwrap_or_else(|| "-".into())],
        _ => Vec::new(),
    }
}

pub fn clean_dependency_files(arguments: &Arguments) -> Result<(), RecorderError> {
    for path in dependency_files(arguments).iter().filter(|path| path.is_file()) {
        let list = fs::read(path).doing(|| format!("read {path:?}"))?;
        let cleaned = without_header(&list);
        if cleaned != list {
            fs::write(path, cleaned).doing(|| format!("write {path:?}"))?;
        }
    }
    Ok(())
}

pub fn without_header(list: &[u8]) -> Vec<u8> {
    let mut list = list.to_vec();
    // The rule of `-MP`, a prerequisite that starts a line, and one that does not.
    for mention in [format!("{PATH}:\n"), format!(" \\\n  {PATH}"), format!(" {PATH}")] {
        while let Some(start) = memchr::memmem::find(&list, mention.as_bytes()) {
            list.drain(start..start + mention.len());
        }
    }
    list
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_header_leaves_a_list_that_make_can_read() {
        let list = format!("a.o: a.c {PATH} b.h\nb.h:\n{PATH}:\nc.o: c.c \\\n  {PATH}\n");
        assert_eq!(without_header(list.as_bytes()), b"a.o: a.c b.h\nb.h:\nc.o: c.c\n");
    }

    #[test]
    fn lists_are_where_clang_puts_them() {
        let first = |line: &str| {
            let arguments =
                Arguments::parse(line.split(' ').map(OsString::from).collect(), Default::default()).unwrap();
            dependency_files(&arguments).into_iter().next()
        };
        assert_eq!(first("-MD -c src/a.c"), Some("a.d".into()));
        assert_eq!(first("-MD -c a.c -o out/b.c.o"), Some("out/b.c.d".into()));
        assert_eq!(first("-MD -MF deps -c a.c -o b.o"), Some("deps".into()));
        assert_eq!(first("-Wp,-MD,.a.d -c a.c"), Some(".a.d".into()));
        assert_eq!(first("-M a.c"), Some("-".into()));
        assert_eq!(first("-c a.c"), None);
    }
}
