//! Links objects with the runtime.

use std::ffi::OsString;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::ExitStatus;

use retrocheck_program::archive::LinkRecord;

use super::arguments::{Arguments, InputKind, Item};
use super::commit::commit;
use super::link_inputs::{LinkInputs, linker_words};
use super::options::Role;
use super::symbols::LinkSymbols;
use super::{Driver, notices, redirections};
use crate::error::{IoContext, RecorderError};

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
        let is_static = arguments.has(&["-static", "--static", "-static-pie"]);
        let LinkInputs { own, of_system, scripts } = LinkInputs::find(files, &linker_words, is_static);
        let mut symbols = LinkSymbols::default();
        own.iter().for_each(|file| symbols.read(file));
        of_system.iter().for_each(|file| symbols.read_definitions(file));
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
            let has_fixed_addresses = !shared
                && (arguments.has(&["-no-pie", "-nopie", "-static", "--static"])
                    || linker_words.iter().any(|word| word == "-no-pie" || word == "--no-pie"));
            let redirected = redirections::redirected(&linker_words, &scripts);
            let overrides = Some(symbols.overrides(redirected, is_static, has_fixed_addresses));
            let store = arguments.store.as_ref().map(|store| store.as_os_str().as_bytes().to_vec());
            let record = LinkRecord { shared, exposed: symbols.exposed(), store, commit, overrides };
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
