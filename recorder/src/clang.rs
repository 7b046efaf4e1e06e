//! Running the clang binary.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Output, Stdio};

use retrocheck_util::clang::program;

use crate::error::{IoContext, RecorderError};
use crate::scratch::Scratch;

/// A command line longer than this goes through a response file, as Linux may allow as little as 128 KiB.
const MAX_COMMAND_BYTES: usize = 100_000;

/// One run of clang.
pub struct Clang<'a> {
    scratch: &'a Scratch,
    arguments: Vec<OsString>,
    stdin: Option<PathBuf>,
}

/// What clang would do for a command line, from `-###`.
pub struct DryRun {
    pub accepted: bool,
    /// The warnings and errors about the command line itself.
    pub diagnostics: Vec<String>,
    pub target: String,
    pub jobs: Vec<Job>,
    pub installation: Installation,
}

/// The words of one command that clang's driver would run.
#[derive(Clone, Default)]
pub struct Job(Vec<OsString>);

impl DryRun {
    /// The command that would read a source. It is empty if there is none.
    pub fn job_for(&self, source: &Path) -> Job {
        self.jobs.iter().find(|job| job.0.last().is_some_and(|input| input == source)).cloned().unwrap_or_default()
    }
}

impl Job {
    /// What follows each use of an option.
    pub fn values(&self, option: &str) -> Vec<&OsString> {
        self.0.windows(2).filter(|pair| pair[0] == option).map(|pair| &pair[1]).collect()
    }

    fn starting_with(&self, prefix: &str) -> impl Iterator<Item = &OsString> {
        self.0.iter().filter(move |word| word.as_bytes().starts_with(prefix.as_bytes()))
    }

    pub fn wants_debug_info(&self) -> bool {
        self.starting_with("-debug-info-kind=").next().is_some()
    }

    /// Whether the code is for a shared library, in which another definition can take the place of an exported one.
    pub fn allows_interposition(&self) -> bool {
        self.0.iter().any(|word| word == "-fsemantic-interposition" || word == "-fhalf-no-semantic-interposition")
    }

    /// The options that name `gcov`'s files.
    pub fn coverage_files(&self) -> Vec<OsString> {
        self.starting_with("-coverage-notes-file=").chain(self.starting_with("-coverage-data-file=")).cloned().collect()
    }

    /// The options that name the file of `-gsplit-dwarf`.
    pub fn split_debug_file(&self) -> Vec<OsString> {
        let named = |option: &str| self.values(option).pop().map(|file| [option.into(), file.clone()]);
        ["-split-dwarf-file", "-split-dwarf-output"].into_iter().filter_map(named).flatten().collect()
    }
}

pub struct Installation {
    pub binaries: PathBuf,
    /// Where clang's own headers are. Known if the command line compiles something.
    pub resources: Option<PathBuf>,
}

impl<'a> Clang<'a> {
    pub fn new(scratch: &'a Scratch) -> Self {
        Self { scratch, arguments: Vec::new(), stdin: None }
    }

    pub fn arg(mut self, argument: impl AsRef<OsStr>) -> Self {
        self.arguments.push(argument.as_ref().to_owned());
        self
    }

    pub fn args(self, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        arguments.into_iter().fold(self, Self::arg)
    }

    /// Arguments for the compiler proper, past clang's driver.
    pub fn frontend_args(self, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        arguments.into_iter().fold(self, |clang, argument| clang.arg("-Xclang").arg(argument))
    }

    /// Compiles the contents of `file` as standard input.
    pub fn piped_input(mut self, file: &Path) -> Self {
        self.stdin = Some(file.to_owned());
        self.arg("-")
    }

    pub fn spawn(self, stdout: Stdio, stderr: Stdio) -> Result<Child, RecorderError> {
        tracing::debug!(arguments = ?self.arguments, "running clang");
        let mut command = Command::new(program());
        if self.arguments.iter().map(|argument| argument.len() + 9).sum::<usize>() > MAX_COMMAND_BYTES {
            let mut argument = OsString::from("@");
            argument.push(self.scratch.write("rsp", &quoted(&self.arguments))?);
            command.arg(argument);
        } else {
            command.args(&self.arguments);
        }
        if let Some(file) = &self.stdin {
            command.stdin(File::open(file).doing(|| format!("read {file:?}"))?);
        }
        let child = command.stdout(stdout).stderr(stderr).spawn();
        child.map_err(|cause| RecorderError::MissingClang { program: program(), cause })
    }

    /// Runs with the user's own output and error streams.
    pub fn status(self) -> Result<ExitStatus, RecorderError> {
        wait(self.spawn(Stdio::inherit(), Stdio::inherit())?).map(|output| output.status)
    }

    pub fn output(self) -> Result<Output, RecorderError> {
        wait(self.spawn(Stdio::piped(), Stdio::piped())?)
    }

    /// The standard output of a step that has no reason to fail.
    pub fn product(self, step: impl FnOnce() -> String) -> Result<Vec<u8>, RecorderError> {
        let output = self.output()?;
        if output.status.success() { Ok(output.stdout) } else { Err(failure(step(), &output)) }
    }

    pub fn dry_run(mut self) -> Result<DryRun, RecorderError> {
        self.arguments.insert(0, "-###".into());
        let output = self.arg("-fno-color-diagnostics").output()?;
        let text = String::from_utf8_lossy(&output.stderr);
        if !text.contains("clang version 22.") {
            let found = text.lines().next().unwrap_or_default().to_owned();
            return Err(RecorderError::WrongClang { program: program(), found });
        }
        let field = |name| text.lines().find_map(|line| line.strip_prefix(name)).unwrap_or_default();
        let (jobs, remarks): (Vec<_>, Vec<_>) = text.lines().partition(|line| line.starts_with(" \""));
        let jobs: Vec<_> = jobs.iter().map(|job| Job(split_words(job.as_bytes()))).collect();
        let is_diagnostic = |line: &&str| ["error: ", "warning: ", "note: "].iter().any(|kind| line.contains(kind));
        Ok(DryRun {
            accepted: output.status.success(),
            diagnostics: remarks.into_iter().filter(is_diagnostic).map(str::to_owned).collect(),
            target: field("Target: ").to_owned(),
            installation: Installation {
                binaries: field("InstalledDir: ").into(),
                resources: jobs.iter().find_map(|job| job.values("-resource-dir").pop()).map(PathBuf::from),
            },
            jobs,
        })
    }
}

pub fn wait(child: Child) -> Result<Output, RecorderError> {
    child.wait_with_output().doing(|| "wait for clang".into())
}

pub fn failure(step: String, output: &Output) -> RecorderError {
    RecorderError::Step { step, detail: format!("{}({})", String::from_utf8_lossy(&output.stderr), output.status) }
}

fn quoted(arguments: &[OsString]) -> Vec<u8> {
    let mut text = Vec::new();
    for argument in arguments {
        text.push(b'"');
        for &byte in argument.as_bytes() {
            if matches!(byte, b'"' | b'\\') {
                text.push(b'\\');
            }
            text.push(byte);
        }
        text.extend(b"\"\n");
    }
    text
}

/// Splits as clang does a response file. Unlike in a shell, a backslash escapes inside single quotes too.
pub fn split_words(text: &[u8]) -> Vec<OsString> {
    let mut words = Vec::new();
    let mut word: Option<Vec<u8>> = None;
    let mut quote = None;
    let mut bytes = text.iter().copied();
    while let Some(byte) = bytes.next() {
        match byte {
            b'\\' => word.get_or_insert_default().push(bytes.next().unwrap_or(byte)),
            _ if quote == Some(byte) => quote = None,
            b'"' | b'\'' if quote.is_none() => {
                quote = Some(byte);
                word.get_or_insert_default();
            }
            b' ' | b'\t' | b'\r' | b'\n' if quote.is_none() => words.extend(word.take().map(OsString::from_vec)),
            _ => word.get_or_insert_default().push(byte),
        }
    }
    words.extend(word.map(OsString::from_vec));
    words
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_follow_quotes_and_backslashes() {
        let words = split_words(b"-c  'a b.c'\r\n-DX=\\\"y\\\" \"it's\"z a\\ b");
        assert_eq!(words, ["-c", "a b.c", "-DX=\"y\"", "it'sz", "a b"]);
    }

    #[test]
    fn quoting_survives_splitting() {
        let arguments = ["a b", "\"", "back\\slash", "new\nline", "é'"].map(OsString::from);
        assert_eq!(split_words(&quoted(&arguments)), arguments);
    }
}
