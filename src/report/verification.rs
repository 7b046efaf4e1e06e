//! What `verify` prints: how many runs replay, and where replay stopped or forgot something.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Write};

use indicatif::HumanCount;
use retrocheck_batch::results::{ReplayStatus, VerifiedRun};
use retrocheck_batch::store::MissingTotal;
use retrocheck_batch::wording::{counted, escape, number};
use retrocheck_traces::{Run, RunId, StoreError};
use serde::Serialize;

use crate::report::output::jsonl::write_line;
use crate::report::output::omissions::sampling_rate;
use crate::report::output::table::TextTable;

/// `damaged_files` are those whose runs could not even be listed.
pub fn write_text(
    out: &mut dyn Write,
    runs: &[VerifiedRun],
    damaged_files: &[StoreError],
    limit: usize,
) -> io::Result<()> {
    let count = |replay_status| runs.iter().filter(|run| run.replay_status() == replay_status).count();
    let (cut_short, failed) = (count(ReplayStatus::CutShort), count(ReplayStatus::Failed));
    writeln!(out, "{} of {} intact and replayed to the end", number(runs.len() - failed), counted(runs.len(), "run"))?;
    if cut_short > 0 {
        writeln!(out, "{} of those cut short, and replayed as far as recorded", number(cut_short))?;
    }
    if !damaged_files.is_empty() {
        writeln!(out, "\nDamaged, so that its runs cannot be counted:")?;
        damaged_files.iter().try_for_each(|file| writeln!(out, "  {}", escape(&file.to_string())))?;
    }

    let stops = by_frequency(runs, VerifiedRun::stops).into_iter().map(CommonText::row);
    write_section(out, "Replay stopped:", stops, limit)?;
    let cuts = by_frequency(runs, |run| run.cuts().iter().map(|at| format!("after {at}")).collect());
    write_section(out, "Cut short:", cuts.into_iter().map(CommonText::row), limit)?;
    write_section(out, "Replay forgot something:", loss_rows(runs), limit)
}

/// Something that runs have in common, and the oldest of them.
struct CommonText<'a> {
    text: String,
    runs: usize,
    first: &'a Run,
}

impl CommonText<'_> {
    fn row(self) -> [String; 4] {
        [counted(self.runs, "run"), format!("first {}", self.first.id), self.first.label.to_string(), self.text]
    }
}

fn by_frequency<'a>(runs: &[VerifiedRun<'a>], texts: impl Fn(&VerifiedRun<'a>) -> Vec<String>) -> Vec<CommonText<'a>> {
    let mut texts_in_common = BTreeMap::new();
    for run in runs {
        for text in BTreeSet::from_iter(texts(run)) {
            texts_in_common.entry(text).or_insert((0, run.run)).0 += 1;
        }
    }
    let mut texts_in_common: Vec<_> =
        texts_in_common.into_iter().map(|(text, (runs, first))| CommonText { text, runs, first }).collect();
    texts_in_common.sort_by_key(|common| Reverse(common.runs));
    texts_in_common
}

fn loss_rows(runs: &[VerifiedRun]) -> impl ExactSizeIterator<Item = [String; 4]> {
    let mut totals = BTreeMap::<_, (u64, usize)>::new();
    for (loss, times) in runs.iter().flat_map(VerifiedRun::losses) {
        let total = totals.entry(loss).or_default();
        *total = (total.0 + times, total.1 + 1);
    }
    let mut totals = Vec::from_iter(totals);
    totals.sort_by_key(|&(_, total)| Reverse(total));
    totals.into_iter().map(|((at, loss), (times, runs))| {
        let times = format!("{} time{}", HumanCount(times), if times == 1 { "" } else { "s" });
        [times, format!("in {}", counted(runs, "run")), at.clone(), loss.to_string()]
    })
}

fn write_section(
    out: &mut dyn Write,
    heading: &str,
    rows: impl ExactSizeIterator<Item = [String; 4]>,
    limit: usize,
) -> io::Result<()> {
    let total = rows.len();
    if total == 0 {
        return Ok(());
    }
    let mut table = TextTable::default();
    rows.take(limit).for_each(|row| table.push(row));
    writeln!(out, "\n{heading}")?;
    table.write(out, "  ")?;
    if total > limit {
        writeln!(out, "  and {} more; --all lists them", number(total - limit))?;
    }
    Ok(())
}

#[derive(Serialize)]
struct VerifiedRow<'a> {
    /// Null, like the label and `seq`, for a file whose runs cannot be listed.
    run: Option<RunId>,
    label: Option<&'a str>,
    seq: Option<u64>,
    replay: ReplayStatus,
    stops: Vec<String>,
    cuts: &'a [String],
    losses: Vec<LossRow<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    one_in: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    missing: Option<&'a MissingTotal>,
}

#[derive(Serialize)]
struct LossRow<'a> {
    at: &'a str,
    what: String,
    times: u64,
}

pub fn write_jsonl(
    out: &mut dyn Write,
    runs: &[VerifiedRun],
    damaged_files: &[StoreError],
    missing: Option<&MissingTotal>,
) -> io::Result<()> {
    let of_runs = runs.iter().map(|verified| VerifiedRow {
        run: Some(verified.run.id),
        label: Some(&verified.run.label),
        seq: Some(verified.run.seq),
        replay: verified.replay_status(),
        stops: verified.stops(),
        cuts: verified.cuts(),
        losses: verified.losses().map(|((at, loss), times)| LossRow { at, what: loss.to_string(), times }).collect(),
        one_in: sampling_rate(verified.run.one_in),
        missing,
    });
    let of_files = damaged_files.iter().map(|file| VerifiedRow {
        run: None,
        label: None,
        seq: None,
        replay: ReplayStatus::Failed,
        stops: vec![file.to_string()],
        cuts: &[],
        losses: Vec::new(),
        one_in: None,
        missing,
    });
    of_runs.chain(of_files).try_for_each(|row| write_line(out, &row))
}
