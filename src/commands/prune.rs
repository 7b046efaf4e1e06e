//! `retrocheck prune`: drops runs for good.

use anyhow::{Result, ensure};
use indicatif::BinaryBytes;
use retrocheck_traces::{Run, RunId, Store, Upkeep};
use rustc_hash::FxHashSet;

use crate::report::{self, Format};
use crate::selection::{Moment, Selection};
use crate::store::{self, StoreOptions};
use crate::terminal::{self, Advice, counted};
use crate::{Status, size};

const MOST_ROUNDS: usize = 8;

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    store: StoreOptions,

    /// Runs that started before this: an age such as 90d or 6mo, or a date
    #[arg(long, value_name = "TIME", value_parser = Moment::parse, conflicts_with = "until")]
    older_than: Option<Moment>,

    #[command(flatten)]
    selection: Selection,

    /// Also drop the oldest runs until the store fits, such as 500M or 20G
    #[arg(long, value_name = "SIZE", value_parser = parse_size)]
    max_size: Option<u64>,

    /// Also delete damaged files, keeping the runs that can still be read in them
    #[arg(long)]
    damaged: bool,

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
    ensure!(
        options.selection.is_given() || options.max_size.is_some() || options.damaged,
        Advice::new(
            "nothing says which runs to drop",
            "give --older-than, --label, --run or --max-size; --dry-run shows the effect"
        )
    );
    let store = options.store.open()?;
    let mut upkeep = store::begin_upkeep(&store)?;
    for file in if options.damaged { upkeep.abandon_damaged() } else { Vec::new() } {
        let verb = if options.dry_run { "would delete" } else { "deleting" };
        terminal::message("note", format_args!("{verb} {}, which is damaged", file.display()));
    }

    let (all, fixed) = (upkeep.runs(), upkeep.fixed_runs());
    let mut chosen = if options.selection.is_given() { all.clone() } else { Vec::new() };
    options.selection.apply(&store, &mut chosen)?;
    let spared = chosen.iter().filter(|run| fixed.contains(&run.id)).count();
    let mut doomed: FxHashSet<RunId> = chosen.iter().map(|run| run.id).filter(|id| !fixed.contains(id)).collect();
    let mut size = doom_oldest(&upkeep, options.max_size, &mut doomed)?;

    if options.dry_run {
        let listed = Vec::from_iter(all.iter().copied().filter(|run| doomed.contains(&run.id)));
        terminal::to_stdout(|out| report::runs::write(out, &store, &listed, options.format))?;
        terminal::message(
            "note",
            format_args!("would drop {} of {}", terminal::number(doomed.len()), counted(all.len(), "run")),
        );
    } else {
        upkeep.prune(&doomed)?;
        let mut dropped = doomed.len();
        if let Some(limit) = options.max_size {
            size = shrink(&store, limit, &mut dropped)?;
        }
        terminal::to_stdout(|out| {
            writeln!(out, "dropped {} of {}", terminal::number(dropped), counted(all.len(), "run"))
        })?;
    }

    if options.max_size.is_some_and(|limit| size > limit) {
        let reason = "archives of builds and runs of running processes stay";
        terminal::message("warning", format_args!("the store still takes {}: {reason}", BinaryBytes(size)));
    }
    let status = store::report_upkeep(&upkeep);
    if spared > 0 {
        let problem = format!("kept {} whose process is still running or has a damaged file", counted(spared, "run"));
        // A request to erase must not pass for met.
        ensure!(
            !options.selection.names_runs(),
            Advice::new(problem, "prune again once the process has ended, or with --damaged")
        );
        terminal::message("note", problem);
    }
    Ok(status)
}

/// Adds the oldest runs to `doomed` until the rest fit, and gives what the store will then take.
fn doom_oldest(upkeep: &Upkeep, limit: Option<u64>, doomed: &mut FxHashSet<RunId>) -> Result<u64> {
    let Some(limit) = limit else { return Ok(0) };
    let (mut left, fixed): (Vec<&Run>, _) = (upkeep.runs(), upkeep.fixed_runs());
    left.retain(|run| !doomed.contains(&run.id));
    let mut size = upkeep.archive_bytes()? + left.iter().map(|run| Upkeep::bytes_of(run)).sum::<u64>();
    for run in left.into_iter().filter(|run| !fixed.contains(&run.id)) {
        if size <= limit {
            break;
        }
        size -= Upkeep::bytes_of(run);
        doomed.insert(run.id);
    }
    Ok(size)
}

/// What a call frees is known only once its log is written anew, so this looks again. It gives up after a few rounds,
/// since programs may keep adding runs.
fn shrink(store: &Store, limit: u64, dropped: &mut usize) -> Result<u64> {
    let mut size = 0;
    for _ in 0..MOST_ROUNDS {
        let (upkeep, mut doomed) = (store::begin_upkeep(store)?, FxHashSet::default());
        size = doom_oldest(&upkeep, Some(limit), &mut doomed)?;
        if doomed.is_empty() {
            break;
        }
        upkeep.prune(&doomed)?;
        *dropped += doomed.len();
    }
    Ok(size)
}
