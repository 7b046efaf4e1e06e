//! `retrocheck explore`: a function on every input up to a size.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use retrocheck_batch::results::{CheckResults, CheckedRun};
use retrocheck_batch::store::Problems;
use retrocheck_explain::{Coverage, Violation};
use retrocheck_explore::{BuildFolder, Counterexample, Exploration, explore};
use retrocheck_spec::ReadOptions;
use retrocheck_util::paths::{folder_of, has_extension};

use crate::args::{BatchArgs, parse_time};
use crate::report::check::ReportArgs;
use crate::report::exploration;
use crate::report::output::destination::ReportFormat;
use crate::status::Status;
use crate::terminal;

#[derive(clap::Args)]
pub struct Options {
    /// The C file that defines the function
    #[arg(value_name = "FILE")]
    file: PathBuf,

    /// The function to test. Its `requires` says which inputs are valid
    #[arg(long, value_name = "NAME")]
    function: String,

    /// The most elements of an array, and the most nodes of linked structures
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(..=1000))]
    bound: u16,

    /// More files and folders with annotations [default: the .h and .acsl files beside FILE]
    #[arg(long, value_name = "PATH")]
    annotations: Vec<PathBuf>,

    /// Where the tests of failures go
    #[arg(long, value_name = "DIR", default_value = "retrocheck-tests")]
    tests: PathBuf,

    /// Follow no more paths after this long: seconds, or like 10m
    #[arg(long, value_name = "TIME", default_value = "2m", value_parser = parse_time)]
    time_limit: Duration,

    #[command(flatten)]
    report: ReportArgs,

    #[command(flatten)]
    batch: BatchArgs,

    /// Flags, and the other files and libraries that FILE needs
    #[arg(last = true, value_name = "CLANG ARGUMENTS")]
    arguments: Vec<OsString>,
}

pub fn run(options: &Options) -> Result<Status> {
    options.report.destination.check_output()?;
    ensure!(options.file.is_file(), "there is no file {}", options.file.display());
    let spec = retrocheck_spec::read_despite_mistakes(&annotated_paths(options)?, &ReadOptions::default());
    terminal::diagnostics(spec.warnings());
    let build_folder = BuildFolder::new(&options.file, &options.arguments, options.batch.options())?;
    let deadline = Instant::now() + options.time_limit;
    let explored = explore(&build_folder, &spec, &options.function, options.bound.into(), deadline)?;
    let tests = write_tests(&options.tests, &explored)?;

    let title = format!("{}() up to size {}", options.function, options.bound);
    let answers = explored.outcomes.iter().map(|outcome| outcome.answer.clone()).collect();
    let run = CheckedRun { complete: explored.gaps.is_empty(), ..CheckedRun::synthetic(&title, answers) };
    let results = CheckResults::of_one_build(&explored.assertions, explored.build.clone(), vec![run]);
    let results = CheckResults { warnings: spec.warnings().clone(), ..results };
    if options.report.destination.format() == ReportFormat::Text {
        options.report.destination.send(|out| exploration::write(out, &title, &explored, &tests))?;
    } else {
        let violation =
            |it: &Counterexample| Violation { run: 0, values: vec![it.statements.join(" ")], visits: vec![] };
        let listed =
            Vec::from_iter(explored.outcomes.iter().map(|it| Vec::from_iter(it.failure.iter().map(violation))));
        options.report.write(&results, &listed, &[], &Coverage::default(), &Problems::default())?;
    }
    Ok(match options.report.status(&results) {
        Status::Success if !explored.is_conclusive() => Status::Hole,
        status => status,
    })
}

fn annotated_paths(options: &Options) -> Result<Vec<PathBuf>> {
    let mut paths = vec![options.file.clone()];
    paths.extend(
        options.arguments.iter().map(PathBuf::from).filter(|path| has_extension(path, &["c"]) && path.is_file()),
    );
    let mut others = options.annotations.clone();
    if others.is_empty() {
        for entry in std::fs::read_dir(folder_of(&options.file))? {
            others.push(options.file.with_file_name(entry?.file_name()));
        }
        others.retain(|path| has_extension(path, &["h", "acsl"]) && path.is_file());
        others.sort();
    }
    Ok([paths, others].concat())
}

fn write_tests(folder: &Path, explored: &Exploration) -> Result<Vec<Option<PathBuf>>> {
    let mut tests: Vec<Option<PathBuf>> = Vec::new();
    for (assertion, outcome) in explored.assertions.iter().zip(&explored.outcomes) {
        let stem: String =
            assertion.name.replace(|c: char| !c.is_ascii_alphanumeric(), "_").chars().take(100).collect();
        let paths = (1..).map(|number| {
            folder.join(if number == 1 { format!("test_{stem}.c") } else { format!("test_{stem}_{number}.c") })
        });
        let path = paths.into_iter().find(|path| !tests.iter().flatten().any(|taken| taken == path));
        let test = outcome.failure.as_ref().zip(path);
        if let Some((failure, path)) = &test {
            let written = std::fs::create_dir_all(folder).and_then(|()| std::fs::write(path, &failure.test));
            written.with_context(|| format!("cannot write {}", path.display()))?;
        }
        tests.push(test.map(|(_, path)| path));
    }
    Ok(tests)
}
