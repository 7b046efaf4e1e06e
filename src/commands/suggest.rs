//! `retrocheck suggest`: annotations that the stored runs keep, and rules that a few of them break.

use anyhow::{Result, ensure};
use retrocheck_spec::{Reading, Spec};
use rustc_hash::FxHashMap;

use crate::Status;
use crate::annotations::AnnotationOptions;
use crate::batch::{self, Batch, BatchOptions, CheckOptions};
use crate::report::suggestions::Suggestions;
use crate::report::{Destination, ReportOptions};
use crate::selection::Selection;
use crate::sources::Draft;
use crate::store::StoreOptions;
use crate::suggest::homes::Homes;
use crate::suggest::{self, Court, Kind, Suggestion};
use crate::terminal::{self, Advice, counted};

#[derive(clap::Args)]
pub struct Options {
    /// Source files and folders whose functions get suggestions
    #[arg(value_name = "PATH", default_value = ".")]
    paths: Vec<std::path::PathBuf>,

    /// Suggest only for these functions
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    function: Vec<String>,

    /// Insert the annotations that hold before their functions
    #[arg(long)]
    write: bool,

    /// For each function, the most rules with `==>` to offer, and the most to list that a few runs break
    #[arg(long, value_name = "N", default_value = "12")]
    top: std::num::NonZeroUsize,

    #[command(flatten)]
    store: StoreOptions,

    #[command(flatten)]
    selection: Selection,

    #[command(flatten)]
    destination: Destination,

    #[command(flatten)]
    batch: BatchOptions,
}

pub fn run(options: &Options) -> Result<Status> {
    let report = ReportOptions::from(options.destination.clone());
    report.destination.check_output()?;
    // Hundreds of rules are tried once, and would only fill the cache.
    let (annotations, check) = (AnnotationOptions::of(&options.paths), CheckOptions::from(options.batch.clone()));
    let spec = annotations.read_any(Reading::default())?;
    ensure!(spec.mistakes().is_empty(), spec.mistakes().clone());
    let homes = Homes::find(&spec)?;
    for name in &options.function {
        ensure!(
            homes.has(name),
            "--function {name}: the given files do not define it, once and at the start of a line"
        );
    }
    let stored = options.store.read(&options.selection, |store| batch::list(store, &check))?;

    let nothing = Spec::default();
    let batch = Batch::prepare(&nothing, &stored, &check)?;
    let is_asked_for = |name: &String| options.function.is_empty() || options.function.contains(name);
    let observed = batch.measure(|panel| is_asked_for(&panel.function.name) && homes.of(panel).is_some());
    if observed.is_empty() && !stored.problems.report() {
        let problem = "no run has a call of those functions that returns";
        return Err(Advice::new(problem, "give the sources that the recorded program was built from").into());
    }
    let court = Court { annotations: &annotations, homes: &homes, options: &options.batch.hasty().into() };
    let (suggestions, left_out) = choose(suggest::suggest(&court, &stored, &observed)?, &spec, options.top.get());
    let drafts = |is_wanted: fn(&&Suggestion) -> bool| {
        let mut wanted = Vec::from_iter(suggestions.iter().filter(is_wanted));
        wanted.sort_by_key(|suggestion| suggestion.rule.clause);
        homes.with(wanted.into_iter().map(|suggestion| (suggestion.home, suggestion.clause())))
    };

    let spec = court.spec(&drafts(|_| true)?, |name| suggestions.iter().any(|it| it.name == name));
    Suggestions { suggestions: &suggestions, left_out }.write(&report, spec, &stored, &check)?;
    if options.write {
        let drafts = drafts(|suggestion| !suggestion.is_rare())?;
        drafts.iter().try_for_each(Draft::save)?;
        let written = counted(suggestions.iter().filter(|suggestion| !suggestion.is_rare()).count(), "annotation");
        terminal::message("note", format!("wrote {written} into {}", counted(drafts.len(), "file")));
    }
    Ok(if stored.problems.report() { Status::Error } else { Status::Success })
}

/// Keeps the best of each function, and names them. Tells how many are left out.
fn choose<'a>(mut suggestions: Vec<Suggestion<'a>>, spec: &Spec, most: usize) -> (Vec<Suggestion<'a>>, usize) {
    let (mut counts, mut numbers, found) = (FxHashMap::default(), FxHashMap::default(), suggestions.len());
    suggestions.retain(|suggestion| {
        let count = counts.entry((suggestion.home, suggestion.is_rare())).or_insert(0);
        let is_limited = suggestion.is_rare() || suggestion.rule.kind == Kind::Conditional;
        *count += usize::from(is_limited);
        !is_limited || *count <= most
    });
    for suggestion in &mut suggestions {
        let stem = format!("{}{}", suggestion.home.function, if suggestion.is_rare() { "_rare" } else { "" });
        let latest = numbers.entry(stem.clone()).or_insert(0);
        (suggestion.name, *latest) = spec.free_label(&stem, *latest + 1);
    }
    let left_out = found - suggestions.len();
    (suggestions, left_out)
}
