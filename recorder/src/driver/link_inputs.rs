//! Finds the files that a link may read.

use std::collections::BTreeSet;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use super::arguments::Arguments;
use super::options::Role;
use super::{redirections, response};
use crate::error::RecorderError;

/// Linker options whose value may name a file that is not an input.
#[rustfmt::skip]
const NOT_INPUTS: &[&str] = &[
    "-o", "-h", "-e", "-u", "-z", "-T", "-soname", "-Map", "-version-script", "-dynamic-list", "-dynamic-linker",
    "-script", "-retain-symbols-file", "-dependency-file", "-plugin", "-wrap", "-undefined", "-entry",
];

#[rustfmt::skip]
const SYSTEM_FOLDERS: &[&str] = &[
    "usr/lib/x86_64-linux-gnu", "usr/lib64", "usr/lib", "lib/x86_64-linux-gnu", "lib64", "lib",
];
#[rustfmt::skip]
const LOCAL_FOLDERS: &[&str] = &[
    "usr/local/lib/x86_64-linux-gnu", "usr/local/lib64", "usr/local/lib", "usr/x86_64-linux-gnu/lib64",
    "usr/x86_64-linux-gnu/lib",
];

/// The archives that are glibc's or the compiler's own.
const LIBC: &[&str] = &["c", "c_nonshared", "m", "mvec", "pthread", "dl", "rt", "util", "resolv", "gcc", "clang_rt"];

pub struct LinkInputs {
    /// The objects, archives and libraries outside the system's folders.
    pub own: Vec<PathBuf>,
    /// The system's objects and archives, but for libc's.
    pub of_system: Vec<PathBuf>,
    /// The text of each linker script.
    pub scripts: Vec<String>,
}

impl LinkInputs {
    /// `files` are those that the command gives as inputs, and `words` are from [`linker_words`].
    pub fn find(mut files: Vec<PathBuf>, words: &[OsString], is_static: bool) -> Self {
        files.extend(named_files(words));
        let roots = roots(words);
        let scripts = follow_scripts(words, &mut files);
        files.extend(system_archives(words, is_static));
        files.sort();
        files.dedup();
        let (mut of_system, own): (Vec<_>, _) = files.into_iter().partition(|file| is_system_library(file, &roots));
        of_system.retain(|file| may_override(file));
        Self { own, of_system, scripts }
    }
}

/// The linker's own arguments, with `-L` and `-l` joined to their values.
pub fn linker_words(arguments: &Arguments) -> Result<Vec<OsString>, RecorderError> {
    let mut words = Vec::new();
    // Clang passes this on, and has the linker search below it.
    let roots = arguments.options().filter(|(_, option)| option[0].as_bytes().starts_with(b"--sysroot"));
    roots.for_each(|(_, option)| words.extend_from_slice(option));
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

/// Adds the files that linker scripts bring in, and gives the scripts.
fn follow_scripts(words: &[OsString], files: &mut Vec<PathBuf>) -> Vec<String> {
    let given = ["T", "script"].into_iter().flat_map(|option| redirections::values_of(option, words));
    let mut pending: Vec<PathBuf> = given.map(PathBuf::from).chain(files.iter().cloned()).collect();
    let (mut seen, mut scripts, roots) = (BTreeSet::new(), Vec::new(), roots(words));
    while let Some(path) = pending.pop() {
        let is_new = !is_system_library(&path, &roots) && seen.insert(path.clone());
        let Some(script) = is_new.then(|| redirections::script(&path)).flatten() else { continue };
        let searched = redirections::search_folders(&script).map(|folder| OsString::from(format!("-L{folder}")));
        // The command's own libraries are looked for in the script's folders too.
        let libraries = words.iter().cloned();
        // The linker looks for a script's files where it looks for libraries, too.
        let own =
            redirections::words_of(&script).flat_map(|word| [OsString::from_iter(["-l:".as_ref(), &*word]), word]);
        let named = named_files(&Vec::from_iter(libraries.chain(searched).chain(own)));
        pending.extend(named.iter().cloned());
        files.extend(named);
        scripts.push(script);
    }
    scripts
}

/// The archives in the system's folders that `-l` may stand for.
fn system_archives(words: &[OsString], is_static: bool) -> impl Iterator<Item = PathBuf> {
    let prefers_archives = is_static || ["-Bstatic", "-static", "-dn"].iter().any(|it| words.contains(&it.into()));
    let libraries = words.iter().filter(|word| word.as_bytes().starts_with(b"-l")).cloned();
    let roots = roots(words);
    let folders = below(&roots, SYSTEM_FOLDERS).map(|folder| OsString::from_iter(["-L".as_ref(), folder.as_os_str()]));
    let files = named_files(&Vec::from_iter(folders.chain(libraries)));
    let is_named_exactly = |file: &Path| words.contains(&OsString::from_iter(["-l:".as_ref(), file_name(file)]));
    let is_chosen =
        move |file: &PathBuf| prefers_archives || !file.with_extension("so").exists() || is_named_exactly(file);
    files.into_iter().filter(move |file| is_system_library(file, &roots)).filter(is_chosen)
}

/// `/`, and those of `--sysroot`.
fn roots(words: &[OsString]) -> Vec<PathBuf> {
    let given =
        redirections::values_of("sysroot", words).into_iter().filter_map(|it| Path::new(&it).canonicalize().ok());
    given.chain(["/".into()]).collect()
}

fn below(roots: &[PathBuf], folders: &[&str]) -> impl Iterator<Item = PathBuf> {
    roots.iter().flat_map(move |root| folders.iter().map(move |folder| root.join(folder)))
}

fn is_system_library(path: &Path, roots: &[PathBuf]) -> bool {
    path.canonicalize().is_ok_and(|path| below(roots, SYSTEM_FOLDERS).any(|folder| path.starts_with(folder)))
}

fn file_name(path: &Path) -> &OsStr {
    path.file_name().unwrap_or_default()
}

/// Whether one of the system's files is linked in, and is no part of libc. Shared ones are seen when the program
/// starts.
fn may_override(file: &Path) -> bool {
    let name = file_name(file).to_string_lossy();
    let library = name.strip_prefix("lib").and_then(|rest| rest.split(['.', '-']).next());
    (name.ends_with(".a") || name.ends_with(".o")) && !library.is_some_and(|library| LIBC.contains(&library))
}

/// Every file that the linker's arguments may bring in. One too many only costs precision.
fn named_files(words: &[OsString]) -> Vec<PathBuf> {
    let values = |prefix: &'static [u8]| words.iter().filter_map(move |word| word.as_bytes().strip_prefix(prefix));
    let (roots, mut folders) = (roots(words), Vec::new());
    for folder in values(b"-L") {
        match folder.strip_prefix(b"=").or(folder.strip_prefix(b"$SYSROOT")) {
            Some(rest) => {
                folders.extend(roots.iter().map(|root| root.join(OsStr::from_bytes(&[b"./", rest].concat()))))
            }
            None => folders.push(OsStr::from_bytes(folder).into()),
        }
    }
    folders.extend(std::env::var_os("LIBRARY_PATH").iter().flat_map(std::env::split_paths));
    // The option of Solaris, which GNU ld has too.
    folders.extend(redirections::values_of("Y", words).iter().flat_map(std::env::split_paths));
    folders.extend(below(&roots, LOCAL_FOLDERS));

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
