//! From one C source to recorded machine code.

use std::error::Error;
use std::io::Read;
use std::path::Path;
use std::process::{ExitStatus, Stdio};

use retrocheck_program::source::SourceModel;

use super::Driver;
use super::arguments::{Goal, Input, InputKind};
use super::options::Role;
use crate::clang::{self, Clang, DryRun, Job};
use crate::error::{IoContext, RecorderError};
use crate::instrument::interposition::{self, Interposable};
use crate::instrument::{Settings, instrument};
use crate::source_index::{Marking, Source, SourceIndex};

/// The register allocator of `-O0` gives each of the recorder's values a slot, which triples the stack that a deep
/// recursion needs. This is the usual one, with the instructions left in their order for a debugger.
const SMALL_FRAMES: &[&str] = &["-mllvm", "-optimize-regalloc", "-mllvm", "-enable-misched=false"];

/// A loop that writes ids is longer, and at clang's 16 bytes more often spans a further window of the processor's fetch.
const LOOP_ALIGNMENT: &str = "-falign-loops=32";

impl Driver<'_> {
    pub fn compile(&self, input: &Input, dry_run: &DryRun, output: &Path) -> Result<ExitStatus, RecorderError> {
        let (job, mut source) = (dry_run.job_for(&input.path), self.source(input)?);
        let checking = self.diagnose(&source)?.spawn(Stdio::inherit(), Stdio::inherit())?;
        let marked = self.flags_without_precompiled_header(&job).and_then(|flags| {
            source.flags = [flags, self.header_flags.clone()].concat();
            let index = SourceIndex::take(&source, &dry_run.installation)?;
            Ok((index.header_counts, self.labels(&source, &job, &index)?, self.marked_bitcode(&source, &job, index)?))
        });
        // If the source is wrong, clang has said so, and what else went wrong follows from that.
        let status = clang::wait(checking)?.status;
        if !status.success() {
            return Ok(status);
        }
        let (header_counts, labels, (bitcode, model)) = match marked {
            Ok(marked) => marked,
            Err(error) => return self.plain_failure(&source)?.ok_or(error),
        };

        let (optimises, wants_debug_info) = (self.arguments.optimises(), job.wants_debug_info());
        let settings = Settings {
            recording: self.arguments.recording.clone(),
            store: self.arguments.store.clone(),
            // The optimiser adds the counters for `gcov`, and needs their lines.
            keep_debug_info: wants_debug_info || !job.coverage_files().is_empty(),
            optimises,
            interposable: self.interposable_calls(&source, &job, &bitcode)?,
            labels,
        };
        let instrumented = instrument(&bitcode, model, header_counts, &settings).map_err(failure_in(&source))?;
        let optimised = self.optimise(&instrumented.bitcode, &source, &job)?;
        let may_tidy = optimises || !(wants_debug_info || instrumented.minds_float_mode);
        let finished = instrumented.finish(&optimised, may_tidy, wants_debug_info).map_err(failure_in(&source))?;

        let aligns_loops =
            optimises && !source.flags.iter().any(|it| it.as_encoded_bytes().starts_with(b"-falign-loops"));
        // Warnings that only code generation gives still show, but not those that recording itself may cause.
        let generator = self
            .reading_bitcode(&finished)?
            .args(["-Wno-unknown-warning-option", "-Wno-ignored-optimization-argument", "-Wno-frame-larger-than"])
            // Clang would look for their lines in the bitcode.
            .args(["-fno-caret-diagnostics", "-fno-show-source-location"])
            .frontend_args(["-disable-llvm-passes"])
            .frontend_args(job.split_debug_file())
            .args(if optimises { &[][..] } else { SMALL_FRAMES })
            .args(aligns_loops.then_some(LOOP_ALIGNMENT))
            .args([if self.arguments.goal == Goal::Assembly { "-S" } else { "-c" }, "-o"]);
        let generated = clang::wait(generator.arg(output).spawn(Stdio::inherit(), Stdio::piped())?)?;
        if !generated.status.success()
            && let Some(failure) = self.plain_failure(&source)?
        {
            return Ok(failure);
        }
        let is_news = |line: &&str| !dry_run.diagnostics.iter().any(|said| said == line);
        for line in String::from_utf8_lossy(&generated.stderr).lines().filter(is_news) {
            eprintln!("{}: {line}", input.path.display());
        }
        Ok(generated.status)
    }

    fn optimise(&self, bitcode: &[u8], source: &Source, job: &Job) -> Result<Vec<u8>, RecorderError> {
        let optimiser = self.reading_bitcode(bitcode)?.args(["-w", "-c", "-emit-llvm", "-o", "-"]);
        optimiser.frontend_args(job.coverage_files()).product(|| format!("optimise {:?}", source.path))
    }

    /// Optimises the plain code, if that decides which calls another definition can take over.
    fn interposable_calls(&self, source: &Source, job: &Job, marked: &[u8]) -> Result<Interposable, RecorderError> {
        if !job.allows_interposition() || !interposition::calls_own_exports(marked).map_err(failure_in(source))? {
            return Ok(Interposable::default());
        }
        let clang = self.making_bitcode(source, job).args(["-x", source.language()]);
        let plain = source.feed(clang, &[], self.scratch)?.product(|| format!("compile {:?}", source.path))?;
        let (calls, numbered) = interposition::number_calls(&plain).map_err(failure_in(source))?;
        calls.left_in(&self.optimise(&numbered, source, job)?).map_err(failure_in(source))
    }

    /// Some mistakes, such as bad inline assembly, show only when code is made. If a plain build fails too, this
    /// lets clang say why.
    fn plain_failure(&self, source: &Source) -> Result<Option<ExitStatus>, RecorderError> {
        let clang = Clang::new(self.scratch).args(&source.flags).arg("-o").arg(self.scratch.path("o"));
        let clang = clang.args(["-w", "-Qunused-arguments", "-c", "-x", source.language()]);
        let status = source.feed(clang, &[], self.scratch)?.status()?;
        Ok((!status.success()).then_some(status))
    }

    fn source(&self, input: &Input) -> Result<Source, RecorderError> {
        let reading = || format!("read {:?}", input.path);
        let mut piped = None;
        if input.path == Path::new("-") {
            std::io::stdin().read_to_end(piped.insert(Vec::new())).doing(reading)?;
        } else if !input.path.is_file() || input.path == Path::new("/dev/stdin") {
            piped = Some(std::fs::read(&input.path).doing(reading)?);
        }
        Ok(Source {
            path: if piped.is_some() { "./<stdin>".into() } else { input.path.clone() },
            piped,
            is_preprocessed: input.kind == InputKind::PreprocessedC,
            flags: [self.arguments.flags(&[Role::Compile]), self.header_flags.clone()].concat(),
        })
    }

    /// The step that gives the user's warnings, errors and dependency file.
    fn diagnose(&self, source: &Source) -> Result<Clang<'_>, RecorderError> {
        let flags = self.arguments.flags(&[Role::Dependencies, Role::Verbose, Role::Output]);
        let clang = Clang::new(self.scratch).args(&source.flags).args(flags);
        source.feed(clang.args(["-Qunused-arguments", "-fsyntax-only", "-x", source.language()]), &[], self.scratch)
    }

    fn marked_bitcode(
        &self,
        source: &Source,
        job: &Job,
        index: SourceIndex,
    ) -> Result<(Vec<u8>, SourceModel), RecorderError> {
        let (marked, macros) = std::thread::scope(|scope| {
            let macros = scope.spawn(|| index.macros(source, self.scratch));
            let marked = self.most_marked(source, job, &index);
            (marked, macros.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
        });
        let (bitcode, marking) = marked?;
        Ok((bitcode, index.into_model(macros?, &marking)))
    }

    /// Compiles the marked copies, giving up markers until clang accepts them.
    fn most_marked(
        &self,
        source: &Source,
        job: &Job,
        index: &SourceIndex,
    ) -> Result<(Vec<u8>, Marking), RecorderError> {
        // What to give up next. Each is (the unused statics, the markers that prefix a statement, all markers).
        let mut retreats =
            [(true, false, false), (false, true, false), (false, true, true), (true, true, true)].into_iter();
        let mut marking = Marking::default();
        loop {
            let clang = self
                .making_bitcode(source, job)
                .args(["-g", "-fno-strict-aliasing"])
                // A marker in the test of `while (1)` would otherwise let the optimiser assume that the loop ends.
                .arg("-fno-finite-loops")
                // `SourceIndex::blamed` reads errors in this form.
                .args(["-fno-color-diagnostics", "-fno-show-column", "-fdiagnostics-format=clang", "-ferror-limit=0"])
                .frontend_args(["-fno-diagnostics-use-presumed-location", "-disable-O0-optnone"])
                // This alone gives variables their lifetimes at -O0, and turns no sanitiser on.
                .frontend_args(["-fsanitize-address-use-after-scope"])
                .args(["-fno-crash-diagnostics", "-x", source.language()]);
            let output = source.feed(clang, &index.marked_copies(&marking), self.scratch)?.output()?;
            if output.status.success() {
                return Ok((output.stdout, marking));
            }
            let diagnostics = String::from_utf8_lossy(&output.stderr);
            tracing::debug!(%diagnostics, "the marked copies do not compile");
            let given_up = marking.without_functions.len();
            marking.without_functions.extend(index.blamed(&diagnostics));
            if marking.without_functions.len() == given_up {
                let Some(retreat) = retreats.next() else {
                    return Err(clang::failure(format!("compile {:?}", source.path), &output));
                };
                (marking.without_unused_statics, marking.without_prefixes, marking.without_markers) = retreat;
            }
        }
    }

    /// The step from source to unoptimised bitcode, in which the names of the other outputs are noted.
    pub(super) fn making_bitcode(&self, source: &Source, job: &Job) -> Clang<'_> {
        let clang = Clang::new(self.scratch).args(&source.flags);
        let clang = clang.args(["-w", "-Qunused-arguments", "-c", "-emit-llvm", "-o", "-"]);
        clang.frontend_args(["-disable-llvm-passes"]).frontend_args(job.coverage_files())
    }

    fn reading_bitcode(&self, bitcode: &[u8]) -> Result<Clang<'_>, RecorderError> {
        let clang = Clang::new(self.scratch).args(self.arguments.flags(&[Role::Compile]));
        Ok(clang.args(["-Qunused-arguments", "-x", "ir"]).arg(self.scratch.write("bc", bitcode)?))
    }
}

fn failure_in<E: Error>(source: &Source) -> impl Fn(E) -> RecorderError {
    |error| RecorderError::Instrument { file: source.path.clone(), detail: error.to_string() }
}
