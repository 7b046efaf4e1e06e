//! `retrocheck cc` and `retrocheck c++`: stand-ins for the C and C++ compilers.
//!
//! Each C source is compiled with the recorder, a link gets the runtime, and all else is left to clang.

mod arguments;
mod commit;
mod compile;
mod header;
mod labels;
mod link;
mod link_inputs;
mod notices;
mod options;
mod precompiled;
mod redirections;
mod response;
mod symbols;

use std::ffi::OsString;
use std::io::Write;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{ExitCode, ExitStatus, Stdio};

use retrocheck_program::source::SourceModel;

use crate::clang::{self, Clang, DryRun};
use crate::error::{IoContext, RecorderError};
use crate::scratch::Scratch;
pub use arguments::Language;
use arguments::{Arguments, Goal, Input, InputKind};
use options::Role;

const HELP: &str = "\
Compile and link C so that each run of the program leaves a trace

Usage: retrocheck cc [OPTIONS] <clang arguments>
       retrocheck c++ [OPTIONS] <clang++ arguments>
       make CC=\"retrocheck cc\" CXX=\"retrocheck c++\"

Options:
      --record=path        Record decisions and shapes, but no input values (the default)
      --record=inputs      Also record the values that come from outside
      --record-fn=NAME     Make each outermost call of this function a run; may be repeated
      --record-label=EXPR  Label each such call with this C expression: text, `TEXT, LENGTH` or an integer
      --private=NAME       Never store input that arrives while this function runs; may be repeated
      --store=DIR          Where the program puts its runs if RETROCHECK_STORE is not set [default: .retrocheck]
      --help               Print this help

C++ sources are compiled and linked, but not recorded.
Every other argument is clang's: see `clang-22 --help`. RETROCHECK_CLANG names another clang 22.
";

struct Driver<'a> {
    arguments: &'a Arguments,
    scratch: &'a Scratch,
    header_flags: Vec<OsString>,
}

/// Runs `retrocheck cc` or `c++` with these arguments. The exit code is clang's, and clang has printed any errors.
pub fn cc(language: Language, arguments: Vec<OsString>) -> Result<ExitCode, RecorderError> {
    let arguments = Arguments::parse(response::expand(arguments)?, language)?;
    if arguments.wants_help {
        print(HELP.as_bytes())?;
        return Ok(ExitCode::SUCCESS);
    }
    let scratch = Scratch::new()?;
    let status = Driver { arguments: &arguments, scratch: &scratch, header_flags: header::flags(&scratch)? }.run();
    header::clean_dependency_files(&arguments)?;
    let status = status?;
    Ok(ExitCode::from(status.code().or(status.signal().map(|signal| 128 + signal)).unwrap_or(1) as u8))
}

/// The model of a C file as `cc` would see it. `words` may be a whole command line: only its flags count.
pub fn index_source_as_built(file: &Path, words: Vec<OsString>) -> Result<SourceModel, RecorderError> {
    let (arguments, scratch) = (Arguments::parse(response::expand(words)?, Language::C)?, Scratch::new()?);
    crate::index_source(file, &[arguments.flags(&[Role::Compile]), header::flags(&scratch)?].concat())
}

fn print(bytes: &[u8]) -> Result<(), RecorderError> {
    let mut stdout = std::io::stdout().lock();
    stdout.write_all(bytes).and_then(|()| stdout.flush()).doing(|| "write to the standard output".into())
}

impl Driver<'_> {
    /// Clang as the compiler that is stood in for.
    fn clang(&self) -> Clang<'_> {
        Clang::new(self.scratch).args((self.arguments.language == Language::Cxx).then_some("--driver-mode=g++"))
    }

    fn run(&self) -> Result<ExitStatus, RecorderError> {
        let arguments = self.arguments;
        let has_work = match arguments.goal {
            Goal::NoCode => false,
            Goal::Assembly | Goal::Object => arguments.inputs().any(Input::is_recorded),
            Goal::Link if arguments.inputs().next().is_none() => !arguments.flags(&[Role::Link]).is_empty(),
            Goal::Link => arguments.inputs().any(|input| input.kind != InputKind::Header),
        };
        if !has_work {
            return self.pass_through();
        }

        let dry_run = self.clang().args(arguments.for_clang()).dry_run()?;
        if !dry_run.accepted {
            dry_run.diagnostics.iter().for_each(|line| eprintln!("{line}"));
            return Ok(ExitStatus::from_raw(1 << 8));
        }
        if !is_supported(&dry_run.target) {
            return Err(RecorderError::UnsupportedTarget(dry_run.target));
        }
        // No one step uses every argument, so only the dry run knows which go unused.
        if arguments.inputs().any(|input| input.kind != InputKind::ForLinker) {
            let unused = dry_run.diagnostics.iter().filter(|line| line.ends_with("unused-command-line-argument]"));
            unused.for_each(|line| eprintln!("{line}"));
        }

        let (status, objects) = self.compile_all(&dry_run)?;
        if status.success() && arguments.goal == Goal::Link { self.link(&objects) } else { Ok(status) }
    }

    fn pass_through(&self) -> Result<ExitStatus, RecorderError> {
        let has_inputs = self.arguments.inputs().next().is_some();
        let mut clang = self.clang().args(self.arguments.for_clang());
        if self.arguments.goal != Goal::NoCode && self.arguments.inputs().any(|input| input.kind == InputKind::Header) {
            clang = clang.args(self.precompiling_flags()?);
        }
        let clang = clang.args(self.header_flags.iter().filter(|_| has_inputs));
        if !header::dependency_files(self.arguments).contains(&"-".into()) {
            return clang.status();
        }
        let output = clang::wait(clang.spawn(Stdio::piped(), Stdio::inherit())?)?;
        print(&header::without_header(&output.stdout))?;
        Ok(output.status)
    }

    /// Like clang, goes on after a source that fails, and gives the first failure. Also gives the objects.
    fn compile_all(&self, dry_run: &DryRun) -> Result<(ExitStatus, Vec<PathBuf>), RecorderError> {
        let (mut first_failure, mut objects) = (None, Vec::new());
        let can_record = self.arguments.goal != Goal::Link || !link::lacks_libc(self.arguments)?;
        for input in self.arguments.inputs().filter(|input| input.kind != InputKind::ForLinker) {
            let (goal, extension) = if self.arguments.goal == Goal::Assembly { ("-S", "s") } else { ("-c", "o") };
            let output = match self.arguments.goal {
                Goal::Link => self.scratch.named(&input.default_output(extension))?,
                _ => self.arguments.output().unwrap_or_else(|| input.default_output(extension)),
            };
            let status = if input.is_recorded() && can_record {
                let compiled = self.compile(input, dry_run, &output);
                if !compiled.as_ref().is_ok_and(ExitStatus::success) {
                    remove_stale(&output);
                }
                compiled?
            } else {
                let flags = self.arguments.flags(&[Role::Compile, Role::Dependencies, Role::Verbose]);
                let clang = self.clang().args(flags).args(&self.header_flags).args(input.words());
                let clang = clang.args(["-Qunused-arguments", goal]);
                if input.kind == InputKind::Header { clang } else { clang.arg("-o").arg(&output) }.status()?
            };
            objects.extend((input.kind != InputKind::Header).then_some(output));
            first_failure = first_failure.or((!status.success()).then_some(status));
        }
        Ok((first_failure.unwrap_or_default(), objects))
    }
}

/// Removes the output of a failed compilation, as clang does, so that an old object cannot pass for the new one.
fn remove_stale(output: &Path) {
    if output != Path::new("-") && output.symlink_metadata().is_ok_and(|file| file.is_file()) {
        // The failure to compile is the one to report.
        let _ = std::fs::remove_file(output);
    }
}

fn is_supported(target: &str) -> bool {
    let parts: Vec<_> = target.split('-').collect();
    matches!(parts[..], ["x86_64" | "amd64", _, "linux", ..]) && !target.ends_with("x32")
}
