//! `retrocheck suggest`: annotations that the stored runs keep, and rules that a few of them break.

use anyhow::{Result, ensure};
use retrocheck_batch::results::CheckResults;
use retrocheck_batch::sources::{Annotations, SourceDraft};
use retrocheck_batch::store::StoredRuns;
use retrocheck_batch::wording::{Advice, counted};
use retrocheck_batch::{Batch, BatchOptions};
use retrocheck_explain::{list_violations, measure_coverage};
use retrocheck_spec::{Assertion, ReadOptions, Spec};
use retrocheck_suggest::{ContractSites, RuleChecker, Suggestion, keep_best, observe, suggest};

use crate::args::{BatchArgs, SelectionArgs, StoreArgs};
use crate::report::check::ReportArgs;
use crate::report::output::destination::{ReportDestination, ReportFormat};
use crate::report::output::omissions::Omissions;
use crate::report::suggestions::{LISTED_RUNS, Suggestions};
use crate::status::Status;
use crate::terminal::{self, Terminal};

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
    store: StoreArgs,

    #[command(flatten)]
    selection: SelectionArgs,

    #[command(flatten)]
    destination: ReportDestination,

    #[command(flatten)]
    batch: BatchArgs,
}

pub fn run(options: &Options) -> Result<Status> {
    let report = ReportArgs::from(options.destination.clone());
    report.destination.check_output()?;
    // These options have no cache, which hundreds of rules that are checked once would only fill.
    let batch_options = options.batch.options();
    let annotations = Annotations { paths: options.paths.clone(), ..Annotations::default() };
    let spec = annotations.read_any(ReadOptions::default(), &Terminal)?;
    ensure!(spec.mistakes().is_empty(), spec.mistakes().clone());
    let sites = ContractSites::find(&spec)?;
    for name in &options.function {
        ensure!(
            sites.has(name),
            "--function {name}: the given files do not define it, once and at the start of a line"
        );
    }
    let stored = StoredRuns::read(&options.store.path(), &options.selection.get(), &batch_options)?;

    let nothing = Spec::default();
    let batch = Batch::prepare(&nothing, &stored, &batch_options)?;
    let is_asked_for = |name: &String| options.function.is_empty() || options.function.contains(name);
    let observed = observe(&batch, |panel| is_asked_for(&panel.function.name) && sites.of(panel).is_some());
    if observed.is_empty() && !terminal::problems(&stored.problems) {
        let problem = "no run has a call of those functions that returns";
        return Err(Advice::new(problem, "give the sources that the recorded program was built from").into());
    }
    let checker = RuleChecker {
        annotations: &annotations,
        sites: &sites,
        options: &BatchOptions { is_hasty: true, ..batch_options },
    };
    let (suggestions, left_out) = keep_best(suggest(&checker, &stored, &observed)?, &spec, options.top.get());
    let drafts = |is_wanted: fn(&&Suggestion) -> bool| {
        let mut wanted = Vec::from_iter(suggestions.iter().filter(is_wanted));
        wanted.sort_by_key(|suggestion| suggestion.rule.clause);
        sites.drafts_with(wanted.into_iter().map(|suggestion| (suggestion.site, suggestion.clause())))
    };

    let spec = checker.spec(&drafts(|_| true)?, |name| suggestions.iter().any(|it| it.name == name));
    write_report(&Suggestions { suggestions: &suggestions, left_out }, &report, spec, &stored, &batch_options)?;
    if options.write {
        let drafts = drafts(|suggestion| !suggestion.is_rare())?;
        drafts.iter().try_for_each(SourceDraft::save)?;
        let written = counted(suggestions.iter().filter(|suggestion| !suggestion.is_rare()).count(), "annotation");
        terminal::message("note", format!("wrote {written} into {}", counted(drafts.len(), "file")));
    }
    Ok(if terminal::problems(&stored.problems) { Status::Error } else { Status::Success })
}

/// Checks the suggestions once more, as the assertions of `spec`, to name the runs that break the rare ones.
fn write_report(
    found: &Suggestions,
    report: &ReportArgs,
    mut spec: Spec,
    stored: &StoredRuns,
    options: &BatchOptions,
) -> Result<()> {
    let named = |name: &str| found.suggestions.iter().find(|suggestion| suggestion.name == name);
    let is_own_format =
        matches!(report.destination.format(), ReportFormat::Text | ReportFormat::Jsonl | ReportFormat::Csv);
    spec.choose(|assertion| !is_own_format || named(&assertion.name).is_some_and(Suggestion::is_rare));
    // The suggestions' own lines exist only in drafts, so each is reported at its function's line.
    let at_site = |it: &Assertion| Assertion { line: named(&it.name).map_or(it.line, |it| it.site.line), ..it.clone() };
    let assertions = Vec::from_iter(spec.assertions().iter().map(at_site));
    let batch = Batch::prepare(&spec, stored, options)?;
    let results = CheckResults { assertions: &assertions, warnings: Default::default(), ..batch.check() };
    if is_own_format {
        report.destination.warn_of(&Omissions::of_results(&results));
    }
    match report.destination.format() {
        ReportFormat::Text => report
            .destination
            .send(|out| found.write_text(out, &results, &list_violations(&batch, &results, LISTED_RUNS))),
        ReportFormat::Jsonl => report.destination.send(|out| found.write_jsonl(out, &results)),
        ReportFormat::Csv => report.destination.send(|out| found.write_csv(out, &results)),
        _ => {
            let coverage = measure_coverage(&batch, &results, report.coverage_scope(false));
            report.write(
                &results,
                &list_violations(&batch, &results, report.listed_runs(false, false)),
                &[],
                &coverage,
                &stored.problems,
            )
        }
    }
}
