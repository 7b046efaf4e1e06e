//! `retrocheck prune`: drops runs for good.

mod max_size;

use anyhow::{Result, bail, ensure};
use retrocheck_traces::{RunId, Upkeep};
use rustc_hash::FxHashSet;

use self::max_size::{doom_oldest, shrink};
use crate::missing::MissingRuns;
use crate::report::{self, Format};
use crate::selection::{Moment, Selection};
use crate::store::{self, StoreOptions};
use crate::terminal::{self, Advice, counted};
use crate::{Status, size};

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    store: StoreOptions,

    /// Runs that started before this: an age such as 90d or 6mo, or a date
    #[arg(long, value_name = "TIME", value_parser = Moment::parse, conflicts_with = "until")]
    older_than: Option<Moment>,

    #[command(flatten)]
    selection: Selection,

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
    format: Format,
}

/// A bare number would be bytes to some and megabytes to others.
fn parse_size(text: &str) -> Result<u64, &'static str> {
    size::parse(text, None).ok_or("give a size with its unit, such as 500M or 20G")
}

pub fn run(mut options: Options) -> Result<Status> {
    if let Some(moment) = options.older_than.take() {
        options.selection.until = Some(Moment { end: moment.start, ..moment });
    }
    let drops_runs = options.selection.is_given() || options.max_size.is_some() || options.damaged;
    ensure!(
        drops_runs || options.missing,
        Advice::new(
            "nothing says which runs to drop",
            "give --older-than, --label, --run or --max-size; --dry-run shows the effect"
        )
    );
    let store = options.store.open()?;
    let mut upkeep = store::begin_upkeep(&store)?;
    let damaged_files = if options.damaged { upkeep.abandon_damaged() } else { Vec::new() };

    // Runs that are chosen by name are to leave nothing behind, not even as the past of a child.
    let (all, erases) = (upkeep.runs(), options.selection.names_runs());
    let fixed = if erases { upkeep.indelible_runs() } else { upkeep.fixed_runs() };
    let mut chosen = if options.selection.is_given() { all.clone() } else { Vec::new() };
    let listed: FxHashSet<RunId> = chosen.iter().map(|run| run.id).collect();
    chosen.extend(upkeep.pasts().into_iter().filter(|past| erases && !listed.contains(&past.id)));
    options.selection.apply(&store, &mut chosen)?;
    let spared = chosen.iter().filter(|run| fixed.contains(&run.id)).count();
    let removable = || chosen.iter().map(|run| run.id).filter(|id| !fixed.contains(id));
    let erased: FxHashSet<RunId> = removable().filter(|_| erases).collect();
    let mut doomed: FxHashSet<RunId> = removable().filter(|id| listed.contains(id)).collect();
    if let Some(limit) = options.max_size
        && let Err(floor) = doom_oldest(&upkeep, limit, &mut doomed)?
    {
        store::report_upkeep(&upkeep);
        let problem = format!("dropped nothing, since --max-size cannot be reached: {floor}");
        bail!(Advice::new(problem, "give at least that size, or leave --max-size out"));
    }

    for file in damaged_files {
        let verb = if options.dry_run { "would delete" } else { "deleting" };
        terminal::message("note", format_args!("{verb} {}, which is damaged", file.display()));
    }
    let orphans = upkeep.orphans_of(&erased);
    let orphans = all.iter().filter(|run| orphans.contains(&run.id) && !doomed.contains(&run.id)).count();
    if orphans > 0 {
        let (verb, runs) = (if options.dry_run { "would erase" } else { "erasing" }, counted(orphans, "forked run"));
        terminal::message("note", format_args!("{verb} the past of {runs}, which will stay listed but be `unknown`"));
    }
    let mut outgrown = None;
    if options.dry_run && drops_runs {
        let listed = Vec::from_iter(all.iter().copied().filter(|run| doomed.contains(&run.id)));
        terminal::to_stdout(|out| report::runs::write(out, &store, &listed, None, options.format))?;
        terminal::message(
            "note",
            format_args!("would drop {} of {}", terminal::number(doomed.len()), counted(all.len(), "run")),
        );
    } else if drops_runs {
        upkeep.erase(&doomed, &erased)?;
        let mut dropped = doomed.len();
        if let Some(limit) = options.max_size {
            outgrown = shrink(&store, limit, &mut dropped)?.err();
        }
        terminal::to_stdout(|out| {
            writeln!(out, "dropped {} of {}", terminal::number(dropped), counted(all.len(), "run"))
        })?;
    }
    forget_missing(&upkeep, &options)?;

    let status = store::report_upkeep(&upkeep);
    if let Some(floor) = outgrown {
        bail!("stopped, since --max-size can no longer be reached: {floor}");
    }
    if spared > 0 {
        let problem = format!(
            "kept {} whose process{} is still running or has a damaged file",
            counted(spared, "run"),
            if erases { ", or a child of it," } else { "" }
        );
        // A request to erase must not pass for met.
        ensure!(!erases, Advice::new(problem, "prune again once the process has ended, or with --damaged"));
        terminal::message("note", problem);
    }
    Ok(status)
}

/// Removes the counts of missing runs that the options choose, and says what they were.
fn forget_missing(upkeep: &Upkeep, options: &Options) -> Result<()> {
    let mut counts = upkeep.missing();
    counts.retain(|count| options.missing || options.selection.outdates(count));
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
