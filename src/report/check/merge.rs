//! Joins the JSON Lines of a check's shards, and refuses any set that is not each shard once and whole.

use std::collections::BTreeMap;
use std::io::BufRead;
use std::sync::Arc;

use anyhow::{Context, Result, anyhow, bail, ensure};
use retrocheck_batch::results::{CheckedBuild, CheckedRun, RunAnswer};
use retrocheck_batch::selection::Shard;
use retrocheck_batch::store::Problems;
use retrocheck_batch::wording::{Advice, counted, number};
use retrocheck_explain::{Coverage, OpenRun, ShownVisit};
use retrocheck_spec::{Assertion, Diagnostics};
use retrocheck_traces::{Missing, RunId};
use retrocheck_util::text;
use rustc_hash::FxHashMap;

use super::jsonl::VerdictRow;
use super::shards::{EmptyShard, ShardEnd};

const NAMED_SHARDS: usize = 10;
const HOW_TO_SHARD: &str = "each shard is the whole output of `retrocheck check --shard K/N --format jsonl`";

#[derive(Default)]
pub struct Merged {
    pub assertions: Vec<Assertion>,
    pub builds: Vec<CheckedBuild>,
    pub runs: Vec<CheckedRun>,
    /// The values and visits of each listed violation, by assertion and run.
    pub values: FxHashMap<(usize, RunId), (Vec<String>, Vec<ShownVisit>)>,
    /// The counts of missing runs. Every shard has all of them, so the latest reading of each is kept.
    pub missing: Vec<Missing>,
    pub open: Vec<OpenRun>,
    pub coverage: Coverage,
    pub warnings: Diagnostics,
    pub problems: Problems,
}

#[derive(Default)]
pub struct ShardMerger {
    merged: Merged,
    /// Where each whole shard was found.
    sources: BTreeMap<Shard, String>,
    question: String,
    builds: FxHashMap<String, usize>,
    /// Indices into the branch sets of the joined coverage.
    branch_sets: FxHashMap<RunId, u32>,
    answers: Vec<RunAnswer>,
    answer_ids: FxHashMap<RunAnswer, u32>,
    rows_of_answers: FxHashMap<Vec<u32>, Arc<[RunAnswer]>>,
}

/// A shard whose last line has not come yet.
struct PartialShard {
    shard: Shard,
    /// Their answers are still to be filled in.
    runs: Vec<CheckedRun>,
    /// For each run, an index into the branch sets of the shard's own coverage.
    branch_sets: Vec<Option<u32>>,
    assertions: Vec<String>,
    /// The ids of the answers: for each assertion in turn, one for each run.
    cells: Vec<u32>,
}

impl ShardMerger {
    /// A source may hold several shards, one after another.
    pub fn read(&mut self, source: &str, lines: impl BufRead) -> Result<()> {
        let (mut part, shards_before) = (None, self.sources.len());
        for (number, line) in (1..).zip(lines.lines()) {
            let line = line.with_context(|| format!("cannot read {source}"))?;
            let line = line[text::start(line.as_bytes())..].trim();
            if !line.is_empty() {
                self.take_line(source, line, &mut part).with_context(|| format!("{source}:{number}"))?;
            }
        }
        if let Some(PartialShard { shard, .. }) = part {
            bail!(Advice::new(format!("shard {shard} in {source} is cut short"), HOW_TO_SHARD));
        }
        ensure!(self.sources.len() > shards_before, Advice::new(format!("{source} is empty"), HOW_TO_SHARD));
        Ok(())
    }

    fn take_line(&mut self, source: &str, line: &str, part: &mut Option<PartialShard>) -> Result<()> {
        let (shard, row, end) = match serde_json::from_str::<VerdictRow>(line) {
            Ok(mut row) => {
                let shard = row.shard.ok_or_else(|| Advice::new("this row is not from a shard", HOW_TO_SHARD))?;
                let end = row.end.take().map(|end| end.into_owned());
                (shard, Some(row), end)
            }
            Err(error) => match serde_json::from_str(line) {
                Ok(EmptyShard { shard, end }) => (shard, None, Some(end)),
                Err(_) => bail!(Advice::new(format!("this is not a row of verdicts: {error}"), HOW_TO_SHARD)),
            },
        };
        let mut current = part.take().unwrap_or(PartialShard {
            shard,
            runs: vec![],
            branch_sets: vec![],
            assertions: vec![],
            cells: vec![],
        });
        ensure!(current.shard == shard, Advice::new(format!("shard {} is cut short", current.shard), HOW_TO_SHARD));
        let is_in_order = row.is_none_or(|row| self.add_row(&mut current, row));
        let altered =
            || Advice::new(format!("rows of shard {shard} are missing, repeated or out of order"), HOW_TO_SHARD);
        ensure!(is_in_order, altered());
        match end {
            Some(end) => self.add_shard(source, current, end)?.then_some(()).ok_or_else(|| anyhow!(altered())),
            None => {
                *part = Some(current);
                Ok(())
            }
        }
    }

    /// Adds a row to the shard, or gives false if it is not the row that must come next.
    fn add_row(&mut self, part: &mut PartialShard, row: VerdictRow) -> bool {
        if part.assertions.last().is_none_or(|last| *last != row.assertion) {
            if part.cells.len() != part.assertions.len() * part.runs.len() {
                return false;
            }
            part.assertions.push(row.assertion.to_string());
        }
        let assertion = part.assertions.len() - 1;
        if assertion == 0 {
            let build = self.build_of(&row);
            let (label, started, answers) = (row.label.into(), row.started.into(), Default::default());
            part.runs.push(CheckedRun {
                id: row.run,
                label,
                seq: row.seq,
                started,
                complete: row.complete,
                one_in: row.one_in.unwrap_or(1),
                build,
                answers,
            });
            part.branch_sets.push(row.branch_set);
        }
        if part.runs.get(part.cells.len() - assertion * part.runs.len()).is_none_or(|run| run.id != row.run) {
            return false;
        }
        let answer = RunAnswer {
            verdict: row.verdict,
            reason: row.reason.map(Into::into),
            false_premises: row.false_premises.unwrap_or(0),
        };
        part.cells.push(*self.answer_ids.entry(answer).or_insert_with_key(|answer| {
            self.answers.push(answer.clone());
            self.answers.len() as u32 - 1
        }));
        let visits = row.visits.into_owned();
        self.merged.values.extend(row.values.map(|values| ((assertion, row.run), (values.into_owned(), visits))));
        part.shard.has(row.run)
    }

    fn build_of(&mut self, row: &VerdictRow) -> usize {
        *self.builds.entry(row.build.to_string()).or_insert_with_key(|id| {
            let commit = row.commit.as_deref().map(str::to_owned);
            self.merged.builds.push(CheckedBuild { id: id.clone(), commit, has_inputs: row.inputs == Some(true) });
            self.merged.builds.len() - 1
        })
    }

    /// Adds a shard whose last line has come, or gives false if its rows do not match the counts in that line.
    fn add_shard(&mut self, source: &str, part: PartialShard, end: ShardEnd) -> Result<bool> {
        let PartialShard { shard, runs, branch_sets, assertions: names, cells } = part;
        let assertions = Vec::from_iter(end.assertions.into_iter().map(Assertion::from));
        if let Some((other, other_source)) = self.sources.first_key_value() {
            let pair = format!("shard {shard} and shard {other} in {other_source}");
            ensure!(other.count == shard.count, "{pair} split the runs in different ways");
            let is_same = self.question == end.question && self.merged.assertions.len() == assertions.len();
            ensure!(is_same, "{pair} were checked with different annotations, or chose different runs");
        }
        if let Some(other_source) = self.sources.insert(shard, source.to_owned()) {
            bail!("shard {shard} is repeated: {other_source} has it too");
        }
        let has_all_names = runs.is_empty() || names.iter().eq(assertions.iter().map(|assertion| &assertion.name));
        if !has_all_names || runs.len() != end.runs || cells.len() != names.len() * runs.len() {
            return Ok(false);
        }
        let Some(sets) = self.merged.coverage.merge(end.coverage) else { return Ok(false) };
        for (index, run) in runs.into_iter().enumerate() {
            self.branch_sets.extend(branch_sets[index].and_then(|set| Some((run.id, *sets.get(set as usize)?))));
            let ids = cells.iter().copied().skip(index).step_by(end.runs).collect();
            let answers = self
                .rows_of_answers
                .entry(ids)
                .or_insert_with_key(|ids: &Vec<u32>| ids.iter().map(|&id| self.answers[id as usize].clone()).collect());
            self.merged.runs.push(CheckedRun { answers: answers.clone(), ..run });
        }
        self.merged.missing = Missing::latest([&self.merged.missing, end.missing.counts()].concat());
        self.merged.open.extend(end.open);
        end.errors.iter().for_each(|error| self.merged.problems.add(error));
        // Paths may differ between machines, and the first shard's are used.
        if self.sources.keys().next() == Some(&shard) {
            (self.merged.assertions, self.question) = (assertions, end.question);
            self.merged.warnings = end.warnings.into_iter().map(Into::into).collect();
        }
        Ok(true)
    }

    pub fn finish(mut self) -> Result<Merged> {
        let count = self.sources.keys().next().map_or(0, |shard| shard.count);
        let missing = count as usize - self.sources.len();
        if missing > 0 {
            let all = (1..=count).map(|number| Shard { number, count });
            let named = all.filter(|shard| !self.sources.contains_key(shard)).take(NAMED_SHARDS);
            let more = if missing > NAMED_SHARDS {
                format!(" and {} more", number(missing - NAMED_SHARDS))
            } else {
                String::new()
            };
            let (named, verb) =
                (Vec::from_iter(named.map(String::from)).join(", "), if missing == 1 { "is" } else { "are" });
            bail!("{} {verb} missing: {named}{more}", counted(missing, "shard"));
        }
        self.merged.runs.sort_unstable_by_key(|run| (run.started, run.seq, run.id));
        let repeated = self.merged.runs.windows(2).find(|pair| pair[0].id == pair[1].id);
        repeated.map_or(Ok(()), |pair| Err(anyhow!("run {} is repeated in its shard", pair[0].id)))?;
        let sets = self.merged.runs.iter().map(|run| self.branch_sets.get(&run.id).copied());
        self.merged.coverage.set_of_run = sets.collect();
        Ok(self.merged)
    }
}
