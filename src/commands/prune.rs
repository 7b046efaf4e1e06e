//! `retrocheck prune`: drops runs for good.

use anyhow::{Result, bail, ensure};
use retrocheck_batch::selection::{Period, Selection};
use retrocheck_batch::store::max_size::{choose_oldest, shrink};
use retrocheck_batch::store::{self, MissingRuns};
use retrocheck_batch::wording::{Advice, counted, number};
use retrocheck_traces::{RunId, Upkeep};
use retrocheck_util::size;
use rustc_hash::FxHashSet;

use super::upkeep::report_upkeep;
use crate::args::{SelectionArgs, StoreArgs};
use crate::report;
use crate::report::output::destination::ListFormat;
use crate::status::Status;
use crate::terminal::{self, Terminal};

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    store: StoreArgs,

    /// Runs that started before this: an age such as 90d or 6mo, or a date
    #[arg(long, value_name = "TIME", value_parser = Period::parse, conflicts_with = "until")]
    older_than: Option<Period>,

    #[command(flatten)]
    selection: SelectionArgs,

    /// Also drop the oldest runs until the store fits, such as 500M or 20G. If it never would, drop nothing
    #[arg(long, value_name = "SIZE", value_parser = parse_size)]
    max_size: Option<u64>,

    /// Also delete damaged files, keeping the runs that can still be read in them
    #[arg(long)]
    damaged: bool,

    /// Also forget that runs are missing from the store, so that `check` no longer exits with 3 for them
    #[arg(long)]
    missing: bool,

    /// List what would be dropped, and change nothing
    #[arg(short = 'n', long)]
    dry_run: bool,

    /// How --dry-run prints its list
    #[arg(long, value_enum, default_value_t, requires = "dry_run")]
    format: ListFormat,
}

/// A bare number is refused, since it would mean bytes to some and megabytes to others.
fn parse_size(text: &str) -> Result<u64, &'static str> {
    size::parse(text, None).ok_or("give a size with its unit, such as 500M or 20G")
}

pub fn run(options: &Options) -> Result<Status> {
    let mut selection = options.selection.get();
    if let Some(period) = options.older_than.clone() {
        selection.until = Some(Period { end: period.start, ..period });
    }
    let drops_runs = selection.is_given() || options.max_size.is_some() || options.damaged;
    ensure!(
        drops_runs || options.missing,
        Advice::new(
            "nothing says which runs to drop",
            "give --older-than, --label, --run or --max-size; --dry-run shows the effect"
        )
    );
    let store = store::open(&options.store.path())?;
    let mut upkeep = store::begin_upkeep(&store, &Terminal)?;
    let damaged_files = if options.damaged { upkeep.abandon_damaged() } else { Vec::new() };

    // A run that is chosen by label, build or id is erased whole, even the part that a forked child shares with it.
    let (all, erases) = (upkeep.runs(), selection.names_runs());
    let fixed = if erases { upkeep.indelible_runs() } else { upkeep.fixed_runs() };
    let mut chosen = if selection.is_given() { all.clone() } else { Vec::new() };
    let listed: FxHashSet<RunId> = chosen.iter().map(|run| run.id).collect();
    chosen.extend(upkeep.pasts().into_iter().filter(|past| erases && !listed.contains(&past.id)));
    selection.apply(&store, &mut chosen, &Terminal)?;
    let spared = chosen.iter().filter(|run| fixed.contains(&run.id)).count();
    let removable = || chosen.iter().map(|run| run.id).filter(|id| !fixed.contains(id));
    let erased: FxHashSet<RunId> = removable().filter(|_| erases).collect();
    let mut to_drop: FxHashSet<RunId> = removable().filter(|id| listed.contains(id)).collect();
    if let Some(limit) = options.max_size
        && let Err(min_size) = choose_oldest(&upkeep, limit, &mut to_drop)?
    {
        report_upkeep(&upkeep);
        let problem = format!("dropped nothing, since --max-size cannot be reached: {min_size}");
        bail!(Advice::new(problem, "give at least that size, or leave --max-size out"));
    }

    for file in damaged_files {
        let verb = if options.dry_run { "would delete" } else { "deleting" };
        terminal::message("note", format_args!("{verb} {}, which is damaged", file.display()));
    }
    let orphans = upkeep.orphans_of(&erased);
    let orphans = all.iter().filter(|run| orphans.contains(&run.id) && !to_drop.contains(&run.id)).count();
    if orphans > 0 {
        let (verb, runs) = (if options.dry_run { "would erase" } else { "erasing" }, counted(orphans, "forked run"));
        terminal::message("note", format_args!("{verb} the past of {runs}, which will stay listed but be `unknown`"));
    }
    let mut outgrown = None;
    if options.dry_run && drops_runs {
        let listed = Vec::from_iter(all.iter().copied().filter(|run| to_drop.contains(&run.id)));
        terminal::to_stdout(|out| report::runs::write(out, &store, &listed, None, options.format))?;
        terminal::message(
            "note",
            format_args!("would drop {} of {}", number(to_drop.len()), counted(all.len(), "run")),
        );
    } else if drops_runs {
        upkeep.erase(&to_drop, &erased)?;
        let mut dropped = to_drop.len();
        if let Some(limit) = options.max_size {
            outgrown = shrink(&store, limit, &mut dropped, &Terminal)?.err();
        }
        terminal::to_stdout(|out| writeln!(out, "dropped {} of {}", number(dropped), counted(all.len(), "run")))?;
    }
    forget_missing(&upkeep, options, &selection)?;

    let status = report_upkeep(&upkeep);
    if let Some(min_size) = outgrown {
        bail!("stopped, since --max-size can no longer be reached: {min_size}");
    }
    if spared > 0 {
        let problem = format!(
            "kept {} whose process{} is still running or has a damaged file",
            counted(spared, "run"),
            if erases { ", or a child of it," } else { "" }
        );
        // If a run that was to be erased is still there, the command must fail.
        ensure!(!erases, Advice::new(problem, "prune again once the process has ended, or with --damaged"));
        terminal::message("note", problem);
    }
    Ok(status)
}

/// Removes the counts of missing runs that the options choose, and says what they were.
fn forget_missing(upkeep: &Upkeep, options: &Options, selection: &Selection) -> Result<()> {
    let mut counts = upkeep.missing();
    counts.retain(|count| options.missing || selection.outdates(count));
    if !options.dry_run {
        counts.iter().try_for_each(|count| upkeep.forget(count))?;
    }
    let verb = if options.dry_run { "would forget" } else { "forgot" };
    let outcome = match MissingRuns::from(counts).describe() {
        Some(missing) => format!("{verb} that {missing}"),
        None if options.missing => "no run is missing from the store".to_owned(),
        None => return Ok(()),
    };
    if options.dry_run {
        terminal::message("note", outcome);
        return Ok(());
    }
    terminal::to_stdout(|out| writeln!(out, "{outcome}"))
}
