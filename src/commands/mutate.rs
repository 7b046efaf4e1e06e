//! `retrocheck mutate`: how many small changes to the code the assertions catch.

use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::path::Path;
use std::time::Duration;

use anyhow::{Result, ensure};
use retrocheck_spec::{Reading, Spec};
use tempfile::TempDir;
use xxhash_rust::xxh3::xxh3_64;

use crate::Status;
use crate::annotations::AnnotationOptions;
use crate::batch::{self, BatchOptions, parse_time};
use crate::mutate::mutants::{self, within};
use crate::mutate::{self, Bench, Mutant, Recipe};
use crate::report::Destination;
use crate::report::mutation::Mutation;
use crate::terminal::{self, Advice, counted};

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    annotations: AnnotationOptions,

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
    destination: Destination,

    #[command(flatten)]
    batch: BatchOptions,
}

pub fn run(options: &Options) -> Result<Status> {
    options.destination.check_output()?;
    let spec = options.annotations.read(Reading::default())?;
    ensure!(spec.mistakes().is_empty(), spec.mistakes().clone());
    // So that the scratch folder is deleted.
    batch::catch_interrupts();
    let scratch = TempDir::with_prefix("retrocheck-mutate-")?;
    let recipe = options.recipe(&spec, scratch.path())?;
    let bench = Bench::new(&recipe)?;
    warn_of_the_original(&spec, &bench);

    let given = Vec::from_iter(spec.paths().iter().filter_map(|path| within(&recipe.project, path)));
    let mutants = options.choose(mutants::of(&bench.builds()?, &recipe.project, bench.copy(), &given))?;
    let trials = mutate::try_all(&recipe, &bench, &mutants, options.batch.jobs().get())?;
    let mutation =
        Mutation { assertions: spec.assertions(), mutants: &mutants, trials: &trials, runs: bench.run_count() };
    mutation.write(&options.destination)?;
    let (caught, ended) = mutate::score(trials.iter());
    let falls_short = options.fail_under.is_some_and(|percent| caught * 100 < usize::from(percent) * ended.max(1));
    Ok(if falls_short { Status::Failure } else { Status::Success })
}

impl Options {
    fn recipe(&self, spec: &Spec, scratch: &Path) -> Result<Recipe> {
        let project = Path::new(".").canonicalize()?;
        for (option, command) in [("--build", &self.build), ("--run", &self.run)] {
            let words = shlex::split(command).unwrap_or_default();
            let paths =
                words.iter().filter_map(|word| Some(&word[word.find('/')?..]).filter(|path| is_whole(word, path)));
            let is_ours =
                |path: &&str| Path::new(path).starts_with(&project) && !Path::new(path).ends_with("retrocheck");
            if let Some(path) = paths.into_iter().find(is_ours) {
                let problem = format!("{option} names {path}, which is your own file and not the scratch copy's");
                return Err(Advice::new(problem, "give the path relative to the current folder").into());
            }
            let problem = format!("{option} sets RETROCHECK_STORE");
            ensure!(
                !command.contains("RETROCHECK_STORE="),
                Advice::new(problem, "leave it out: each mutant gets a store of its own")
            );
        }
        let mut check = Vec::from_iter(self.annotations.arguments().chain(self.batch.arguments()).map(OsString::from));
        for path in &self.annotations.paths {
            check.push(within(&project, path).map_or(path.canonicalize()?, |path| Path::new(".").join(path)).into());
        }
        Ok(Recipe {
            project,
            build: self.build.clone(),
            run: self.run.clone(),
            check,
            assertions: spec.assertions().len(),
            time_limit: self.time_limit,
            max_memory: self.batch.max_memory(),
            scratch: scratch.canonicalize()?,
        })
    }

    fn choose(&self, mut mutants: Vec<Mutant>) -> Result<Vec<Mutant>> {
        for name in &self.function {
            let is_known = mutants.iter().any(|mutant| mutant.change.function.as_ref() == Some(name));
            ensure!(
                is_known,
                "--function {name}: the files that are changed have no such function, or nothing to change in it"
            );
        }
        if !self.function.is_empty() {
            mutants.retain(|mutant| mutant.change.function.as_ref().is_some_and(|name| self.function.contains(name)));
        }
        let remedy = "only files in the current folder that the recorded runs were built from are changed";
        ensure!(!mutants.is_empty(), Advice::new("found no code to change", remedy));
        // By number, so that a sample stays the same when annotations are added.
        let mut numbered = Vec::from_iter(mutants.into_iter().enumerate());
        numbered.sort_by_key(|(number, _)| xxh3_64(&number.to_le_bytes()));
        numbered.truncate(self.sample.map_or(usize::MAX, NonZeroUsize::get));
        numbered.sort_by_key(|&(number, _)| number);
        Ok(numbered.into_iter().map(|(_, mutant)| mutant).collect())
    }
}

/// Whether the end of a word is an absolute path, as in `/src`, `-I/src` and `>/out`, and not the rest of `lib/src`.
fn is_whole(word: &str, path: &str) -> bool {
    let start = &word[..word.len() - path.len()];
    start.is_empty() || start.ends_with(['=', '<', '>']) || (start.len() == 2 && start.starts_with('-'))
}

fn warn_of_the_original(spec: &Spec, bench: &Bench) {
    for (index, assertion) in spec.assertions().iter().enumerate() {
        let ((violated, open), name) = (bench.verdicts.doubts(index), &assertion.name);
        if violated > 0 {
            let runs = counted(violated, "run");
            terminal::message("warning", format!("{name} is violated in {runs} before any change; only more count"));
        } else if open > 0 {
            let (runs, help) = (counted(open, "run"), "build with --record=inputs");
            terminal::message("warning", format!("{name} is possible or unknown in {runs} before any change; {help}"));
        }
    }
    if !bench.is_steady {
        terminal::message("warning", "--run prints something else each time, so the mutants' output is not compared");
    }
}
