//! Reading a precompiled header's sources in its place, since its functions have no markers.
//!
//! Clang still checks the real source against the precompiled header, and so rejects one that is out of date.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use super::Driver;
use super::arguments::value;
use super::options::Role;
use crate::clang::{Clang, Job, failure};
use crate::error::{IoContext, RecorderError};

/// Clang does not tell which files a header was precompiled after, so each leaves a macro of this name, with its path
/// in hexadecimal.
const INCLUDED: &str = "__retrocheck_included_";

/// What a precompiled header and those that it was chained to were made from.
#[derive(Default)]
struct PrecompiledFrom {
    /// As `-D` and `-U` options.
    macros: Vec<OsString>,
    /// In the order in which they were read.
    files: Vec<OsString>,
    folders: Vec<OsString>,
}

impl Driver<'_> {
    /// What to add to a command that precompiles a header.
    pub fn precompiling_flags(&self) -> Result<Vec<String>, RecorderError> {
        let dry_run = self.clang().args(self.arguments.for_clang()).dry_run()?;
        let files = dry_run.jobs.first().map(|job| job.values("-include")).unwrap_or_default();
        let hexadecimal = |file| absolute(file).as_bytes().iter().map(|byte| format!("{byte:02x}")).collect::<String>();
        Ok(files.into_iter().map(|file| format!("-D{INCLUDED}{}", hexadecimal(file))).collect())
    }

    /// The flags that compile `job` from text alone.
    pub fn flags_without_precompiled_header(&self, job: &Job) -> Result<Vec<OsString>, RecorderError> {
        let Some(header) = job.values("-include-pch").pop() else { return Ok(self.arguments.flags(&[Role::Compile])) };
        let mut recipe = PrecompiledFrom::default();
        self.read_recipe(header, &mut recipe)?;

        let (mut flags, mut later_macros) = (Vec::new(), Vec::new());
        let mut options = self.arguments.options().filter(|option| option.0 == Role::Compile).map(|option| option.1);
        while let Some(option) = options.next() {
            if option == ["-Xclang", "-include-pch"] || option == ["-Xclang", "-include"] {
                options.next();
            } else if let Some(definition) = value(option, &["-D", "--define-macro"]) {
                if !recipe
                    .macros
                    .iter()
                    .any(|known| known.as_bytes().strip_prefix(b"-D") == Some(definition.as_bytes()))
                {
                    later_macros.extend(directive(definition.as_bytes()));
                }
            } else if let Some(name) = value(option, &["-U", "--undefine-macro"]) {
                later_macros.extend([b"#undef ", name.as_bytes(), b"\n"].concat());
            } else if !is_inclusion(&option[0]) {
                flags.extend_from_slice(option);
            }
        }
        flags.extend(recipe.macros);
        flags.extend(recipe.folders.into_iter().flat_map(|folder| ["-idirafter".into(), folder]));

        // The header's text must not see the macros and files that only this command adds.
        let later_macros = (!later_macros.is_empty()).then(|| self.scratch.write("h", &later_macros)).transpose()?;
        let later_files = job.values("-include").into_iter().filter(|file| !recipe.files.contains(&absolute(file)));
        let later: Vec<OsString> = later_macros.map(OsString::from).into_iter().chain(later_files.cloned()).collect();
        // Clang's driver would look for a precompiled header beside the first file again.
        let inclusion = |file| ["-Xclang".into(), "-include".into(), "-Xclang".into(), file];
        flags.extend(recipe.files.into_iter().chain(later).flat_map(inclusion));
        Ok(flags)
    }

    fn read_recipe(&self, header: &OsStr, recipe: &mut PrecompiledFrom) -> Result<(), RecorderError> {
        // GCC's way is a folder of them, one for each set of flags.
        let variants = std::fs::read_dir(header).into_iter().flatten().flatten().map(|entry| entry.path());
        let header: PathBuf = variants.min().unwrap_or_else(|| header.into());
        // Clang knows the kind of file only by this extension.
        let link = self.scratch.path("pch");
        std::path::absolute(&header)
            .and_then(|target| symlink(target, &link))
            .doing(|| format!("link to {header:?}"))?;
        // It lists everything, and then fails for want of the overlay that supplied `retrocheck.h` at the time.
        let listing = Clang::new(self.scratch).arg("-module-file-info").arg(link).output()?;

        let (mut section, mut main_file) = (&b""[..], None);
        for line in listing.stdout.split(|&byte| byte == b'\n') {
            let text = |bytes: &[u8]| OsString::from_vec(bytes.to_vec());
            match (line.strip_prefix(b"      "), section) {
                (Some(option), b"Predefined macros:") => match included_file(option) {
                    Some(file) if recipe.files.contains(&file) => {}
                    Some(file) => recipe.files.push(file),
                    None => recipe.macros.push(text(option)),
                },
                (Some(folder), b"User entries:") => recipe.folders.push(text(folder)),
                (Some(_), _) => {}
                (None, _) => section = line.trim_ascii_start(),
            }
            if let Some(earlier) = line.strip_prefix(b"  Imports module '': ") {
                self.read_recipe(OsStr::from_bytes(earlier), recipe)?;
            } else if let Some(file) = line.strip_prefix(b"  Input file: ") {
                main_file.get_or_insert_with(|| text(without_remarks(file)));
            }
        }
        recipe.files.push(main_file.ok_or_else(|| failure(format!("list what {header:?} was made from"), &listing))?);
        Ok(())
    }
}

fn is_inclusion(option: &OsStr) -> bool {
    let option = option.as_bytes();
    option.starts_with(b"-include") || option == b"--include" || option.starts_with(b"--include=")
}

/// The `#define` that a `-D` stands for.
fn directive(definition: &[u8]) -> Vec<u8> {
    let mut parts = definition.splitn(2, |&byte| byte == b'=');
    [b"#define ", parts.next().unwrap_or_default(), b" ", parts.next().unwrap_or(b"1"), b"\n"].concat()
}

/// A name that is not a file here is one that clang finds through `-I`.
fn absolute(file: &OsString) -> OsString {
    Path::new(file).canonicalize().map_or_else(|_| file.clone(), OsString::from)
}

fn included_file(option: &[u8]) -> Option<OsString> {
    let digits = option.strip_prefix(b"-D")?.strip_prefix(INCLUDED.as_bytes())?;
    let bytes = digits.chunks(2).map(|pair| u8::from_str_radix(str::from_utf8(pair).ok()?, 16).ok());
    bytes.collect::<Option<_>>().map(OsString::from_vec)
}

fn without_remarks(file: &[u8]) -> &[u8] {
    file.strip_suffix(b" [System]").unwrap_or(file)
}
