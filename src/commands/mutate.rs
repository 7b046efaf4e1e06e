//! `retrocheck mutate`: how many small changes to the code the assertions catch.

use std::num::NonZeroUsize;
use std::time::Duration;

use anyhow::{Result, ensure};
use retrocheck_batch::wording::counted;
use retrocheck_mutate::{MutantRunner, MutationSetup, ProjectCommands, mutants, score, try_all};
use retrocheck_spec::{ReadOptions, Spec};
use retrocheck_util::paths::within;

use crate::args::{AnnotationArgs, BatchArgs, parse_time};
use crate::report::mutation::MutationReport;
use crate::report::output::destination::ReportDestination;
use crate::status::Status;
use crate::terminal::{self, Terminal};

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    annotations: AnnotationArgs,

    /// A shell command that builds the program with `retrocheck cc`, which is also in $CC
    #[arg(long, value_name = "COMMAND")]
    build: String,

    /// A shell command that runs it. What it prints tells whether a mutant behaves differently
    #[arg(long, value_name = "COMMAND")]
    run: String,

    /// Change only these functions
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    function: Vec<String>,

    /// Try only this many mutants, the same ones each time
    #[arg(long, value_name = "N")]
    sample: Option<NonZeroUsize>,

    /// Stop a mutant's --run after this long [default: 10 times the original's, and 2 seconds]
    #[arg(long, value_name = "TIME", value_parser = parse_time)]
    time_limit: Option<Duration>,

    /// Exit with status 1 if a smaller share is caught, of the mutants that run to their end
    #[arg(long, value_name = "PERCENT", value_parser = clap::value_parser!(u8).range(..=100))]
    fail_under: Option<u8>,

    #[command(flatten)]
    destination: ReportDestination,

    #[command(flatten)]
    batch: BatchArgs,
}

pub fn run(options: &Options) -> Result<Status> {
    options.destination.check_output()?;
    let annotations = options.annotations.get();
    let spec = annotations.read(ReadOptions::default(), &Terminal)?;
    ensure!(spec.mistakes().is_empty(), spec.mistakes().clone());
    let commands =
        ProjectCommands { build: options.build.clone(), run: options.run.clone(), time_limit: options.time_limit };
    let setup = MutationSetup::new(commands, &annotations, &spec, options.batch.options())?;
    let runner = MutantRunner::new(&setup)?;
    warn_of_the_original(&spec, &runner);

    let given = Vec::from_iter(spec.paths().iter().filter_map(|path| within(&setup.project, path)));
    let mutants = mutants::of(&runner.builds()?, &setup.project, runner.copy(), &given);
    let mutants = mutants::choose(mutants, &options.function, options.sample)?;
    let results = try_all(&setup, &runner, &mutants)?;
    let mutation = MutationReport {
        assertions: spec.assertions(),
        mutants: &mutants,
        results: &results,
        runs: runner.run_count(),
    };
    mutation.write(&options.destination)?;
    let (caught, ended) = score(results.iter());
    let falls_short = options.fail_under.is_some_and(|percent| caught * 100 < usize::from(percent) * ended.max(1));
    Ok(if falls_short { Status::Failure } else { Status::Success })
}

fn warn_of_the_original(spec: &Spec, runner: &MutantRunner) {
    for (index, assertion) in spec.assertions().iter().enumerate() {
        let ((violated, unresolved), name) = (runner.verdicts.violated_and_unresolved(index), &assertion.name);
        if violated > 0 {
            let runs = counted(violated, "run");
            terminal::message("warning", format!("{name} is violated in {runs} before any change; only more count"));
        } else if unresolved > 0 {
            let (runs, help) = (counted(unresolved, "run"), "`retrocheck check` says why");
            terminal::message("warning", format!("{name} is possible or unknown in {runs} before any change; {help}"));
        }
    }
    if !runner.is_deterministic {
        terminal::message("warning", "--run prints something else each time, so the mutants' output is not compared");
    }
}
