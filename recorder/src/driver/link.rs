//! Links objects with the runtime.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::ExitStatus;

use retrocheck_traces::LinkRecord;

use super::arguments::{Arguments, InputKind, Item};
use super::commit::commit;
use super::options::Role;
use super::symbols::{Symbols, is_system_library};
use super::{Driver, notices, response};
use crate::error::{Doing, RecorderError};

/// Linker options whose value may name a file that is not an input.
#[rustfmt::skip]
const NOT_INPUTS: &[&str] = &[
    "-o", "-h", "-e", "-u", "-z", "-T", "-soname", "-Map", "-version-script", "-dynamic-list", "-dynamic-linker",
    "-script", "-retain-symbols-file", "-dependency-file", "-plugin", "-wrap", "-undefined", "-entry",
];

const WITHOUT_LIBC: &[&str] = &["-nostdlib", "-nodefaultlibs", "-nolibc"];

impl Driver<'_> {
    /// `objects` are what the command's sources became, in order.
    pub fn link(&self, objects: &[PathBuf]) -> Result<ExitStatus, RecorderError> {
        let arguments = self.arguments;
        let mut made = objects.iter();
        let (mut words, mut files, mut lto) = (Vec::new(), Vec::new(), Vec::new());
        for item in &arguments.items {
            match item {
                Item::Option(Role::Compile | Role::Link | Role::Verbose | Role::Output, option) => {
                    words.extend_from_slice(option);
                }
                Item::Option(Role::Dropped, option) if option[0].as_bytes().starts_with(b"-flto") => lto.extend(option),
                Item::Option(..) => {}
                Item::Input(input) if input.kind == InputKind::Header => {}
                Item::Input(input) => {
                    let file = if input.kind == InputKind::ForLinker { Some(&input.path) } else { made.next() };
                    words.extend(file.map(OsString::from));
                    files.extend(file.cloned());
                }
            }
        }
        let has_inputs = !files.is_empty();

        let linker_words = linker_words(arguments)?;
        files.extend(named_files(&linker_words));
        files.sort();
        files.dedup();
        let mut symbols = Symbols::default();
        files.iter().filter(|file| !is_system_library(file)).for_each(|file| symbols.read(file));
        // A library that is loaded later can name whatever the program exports.
        let exports = |word: &OsString| ["-E", "-export-dynamic", "--export-dynamic"].iter().any(|name| word == *name);
        symbols.is_open |=
            symbols.can_load_libraries() && (arguments.has(&["-rdynamic"]) || linker_words.iter().any(exports));

        // Our objects are native code, but another compiler's may be bitcode.
        words.extend(lto.into_iter().filter(|_| symbols.has_bitcode).cloned());

        let (shared, is_partial) = (is_shared(arguments, &linker_words), is_partial(arguments, &linker_words));
        let lacks_libc = lacks_libc(arguments)?;
        if symbols.has_outdated_object {
            let problem = "an object of this link was compiled by an earlier retrocheck: build all objects again";
            return Err(RecorderError::Usage(problem.into()));
        }
        if lacks_libc && symbols.recorded_objects > 0 {
            return Err(RecorderError::WithoutLibc);
        }
        let has_libc = !arguments.has(WITHOUT_LIBC);
        if !is_partial && (symbols.recorded_objects > 0 || (has_inputs && has_libc)) {
            let source = arguments.inputs().find(|input| input.is_recorded());
            let commit = commit(source.and_then(|source| source.path.parent()).unwrap_or(Path::new(".")));
            let record = LinkRecord { shared, exposed: symbols.exposed(), store: arguments.store.clone(), commit };
            let inputs = crate::runtime::link_inputs(&record, self.scratch.folder());
            words.extend(inputs.doing(|| "write the runtime".into())?);
        }
        // What clang has to say about the flags, it has said while compiling.
        let quiet = if objects.is_empty() { &[][..] } else { &["-w", "-Qunused-arguments"] };
        let status = self.clang().args(words).args(quiet).status()?;
        if status.success() && !is_partial {
            notices::after_link(arguments, &symbols, shared, lacks_libc);
        }
        Ok(status)
    }
}

fn is_shared(arguments: &Arguments, linker_words: &[OsString]) -> bool {
    arguments.has(&["-shared", "--shared"]) || linker_words.iter().any(|word| word == "-shared")
}

fn is_partial(arguments: &Arguments, linker_words: &[OsString]) -> bool {
    linker_words.iter().any(|word| word == "-r" || word == "--relocatable") || arguments.has(&["-r"])
}

/// Whether the link makes an executable with no C library, and so with no thread storage for the recorder.
pub fn lacks_libc(arguments: &Arguments) -> Result<bool, RecorderError> {
    if !arguments.has(WITHOUT_LIBC) {
        return Ok(false);
    }
    let words = linker_words(arguments)?;
    let is_libc = |path: &Path| {
        let name = path.file_name().unwrap_or_default().as_bytes();
        name == b"-lc" || name.starts_with(b"libc.") || name.starts_with(b"-l:libc.")
    };
    let names_libc = words.iter().map(Path::new).chain(arguments.inputs().map(|input| &*input.path)).any(is_libc);
    Ok(!names_libc && !is_shared(arguments, &words) && !is_partial(arguments, &words))
}

/// The linker's own arguments, with `-L` and `-l` joined to their values.
fn linker_words(arguments: &Arguments) -> Result<Vec<OsString>, RecorderError> {
    let mut words = Vec::new();
    for (_, option) in arguments.options().filter(|(role, _)| *role == Role::Link) {
        match option[0].as_bytes() {
            b"-Xlinker" | b"--for-linker" => words.extend_from_slice(&option[1..]),
            [b'-', b'W', b'l', b',', list @ ..] => {
                words.extend(list.split(|&byte| byte == b',').map(|word| OsStr::from_bytes(word).to_owned()));
            }
            _ => words.extend_from_slice(option),
        }
    }
    let mut joined = Vec::new();
    let mut words = response::expand(words)?.into_iter();
    while let Some(word) = words.next() {
        let long = [("-L", "--library-path"), ("-L", "--library-directory"), ("-l", "--library")];
        let spelled = long.iter().find_map(|&(short, long)| {
            let value = match word.as_bytes().strip_prefix(long.as_bytes()) {
                Some([b'=', value @ ..]) => OsStr::from_bytes(value).to_owned(),
                _ if word == short || word == long => words.next()?,
                _ => return None,
            };
            Some(OsString::from_iter([short.into(), value]))
        });
        joined.push(spelled.unwrap_or(word));
    }
    Ok(joined)
}

/// Every file that the linker's arguments may bring in. One too many only costs precision.
fn named_files(words: &[OsString]) -> Vec<PathBuf> {
    let values = |prefix: &'static [u8]| words.iter().filter_map(move |word| word.as_bytes().strip_prefix(prefix));
    let mut folders: Vec<PathBuf> = values(b"-L").map(|folder| OsStr::from_bytes(folder).into()).collect();
    folders.extend(std::env::var_os("LIBRARY_PATH").iter().flat_map(std::env::split_paths));
    folders.push("/usr/local/lib".into());

    let mut files = Vec::new();
    for library in values(b"-l") {
        let names = match library.strip_prefix(b":") {
            Some(exact) => vec![exact.to_vec()],
            None => vec![[b"lib", library, b".so"].concat(), [b"lib", library, b".a"].concat()],
        };
        files.extend(folders.iter().flat_map(|folder| names.iter().map(|name| folder.join(OsStr::from_bytes(name)))));
    }
    let takes_other_file = |option: &OsString| {
        option.to_str().is_some_and(|option| {
            NOT_INPUTS.contains(&option) || NOT_INPUTS.contains(&option.replacen("--", "-", 1).as_str())
        })
    };
    let inputs = words.iter().enumerate().filter(|&(index, _)| index == 0 || !takes_other_file(&words[index - 1]));
    files.extend(inputs.map(|(_, word)| Path::new(word).to_owned()));
    files.retain(|file| file.is_file());
    files
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn libraries_are_found_however_they_are_named() {
        let folder = tempfile::tempdir().unwrap();
        let names = ["liba.so", "libb.a", "c.so.1", "d.a", "exports.map", "libunused.a"];
        let paths = names.map(|name| folder.path().join(name));
        paths.iter().for_each(|path| std::fs::write(path, "").unwrap());
        let at = folder.path().display();
        let words = [
            "-la".into(),
            "-L".into(),
            at.to_string(),
            "-Wl,-l,b,--library=:c.so.1".into(),
            format!("-Wl,--whole-archive,{at}/d.a,--version-script,{at}/exports.map"),
        ];
        let arguments = Arguments::parse(words.map(OsString::from).into(), Default::default()).unwrap();
        assert_eq!(named_files(&linker_words(&arguments).unwrap()), paths[..4]);
    }
}
