//! What the page may ask. No answer grows with the length of a run.

use anyhow::{Context, Result};
use retrocheck_batch::sources::AlignedFile;
use retrocheck_batch::{Batch, read_build};
use retrocheck_explain::{CallFocus, ExplanationDepth, ShownVisit, SourceMap, explain_run, trace_run};
use retrocheck_review::{Review, ReviewStep, RunName};
use retrocheck_traces::Run;
use serde::Deserialize;
use serde_json::{Value, json};

const LISTED_RUNS: usize = 50;
const LISTED_VISITS: usize = 100;

#[derive(Deserialize)]
#[serde(tag = "ask", rename_all = "lowercase")]
pub enum PageQuestion {
    /// The latest runs that have the text in their label or at the start of their id, the best matches first.
    Runs {
        text: String,
    },
    /// Whether more of the run may come.
    Open {
        run: String,
    },
    Overview {
        run: String,
    },
    Source {
        run: String,
        file: usize,
    },
    #[serde(rename = "passage")]
    CallTrace {
        run: String,
        focus: CallFocus,
    },
    Verdicts {
        run: String,
    },
    Progress {
        skipped: Vec<String>,
    },
    Step {
        run: String,
        step: ReviewStep,
    },
}

impl PageQuestion {
    pub fn writes(&self) -> bool {
        matches!(self, Self::Step { step, .. } if !matches!(step, ReviewStep::Try { .. }))
    }
}

pub fn answer(review: Review, question: PageQuestion) -> Result<Value> {
    let Review { stored, options, .. } = review;
    let find =
        |id: &str| stored.runs.iter().position(|run| run.id.to_string() == id).map_or_else(|| stored.find(id), Ok);
    let open = |id: &str| find(id).map(|run| (&*stored.store, &stored.runs[run]));
    Ok(match question {
        PageQuestion::Runs { text } => {
            let (text, small) = (text.trim(), text.trim().to_lowercase());
            let ranked = stored.runs.iter().rev().filter_map(|run| Some((rank(run, text, &small)?, run)));
            let mut found = Vec::from_iter(ranked);
            found.sort_by_key(|(rank, _)| *rank);
            let listed = found.iter().take(LISTED_RUNS).map(|&(_, run)| RunName::from(run));
            json!({ "count": found.len(), "runs": Vec::from_iter(listed) })
        }
        PageQuestion::Open { run } => json!(open(&run)?.1.is_open()),
        PageQuestion::Overview { run } => {
            let (store, run) = open(&run)?;
            let (_, overview) =
                trace_run((store, run), options, |tracer, worker, trace| tracer.overview(worker, trace))?;
            json!({ "run": RunName::from(run), "complete": run.complete, "is_open": run.is_open(), "overview": overview })
        }
        PageQuestion::Source { run, file } => {
            let (store, run) = open(&run)?;
            let build = read_build(store, run)?;
            let map = SourceMap::new(&build);
            let file = map.files.get(file).context("the build has no such file")?;
            json!(AlignedFile::new(file.path, file.text, review.spec().paths()))
        }
        PageQuestion::CallTrace { run, focus } => {
            let (_, call_trace) =
                trace_run(open(&run)?, options, |tracer, worker, trace| tracer.call_trace(worker, trace, &focus))?;
            json!(call_trace.with_context(|| format!("the run has no call {}", focus.call))?)
        }
        PageQuestion::Verdicts { run } => verdicts(&review, find(&run)?)?,
        PageQuestion::Progress { skipped } => json!(review.progress(&skipped)?),
        PageQuestion::Step { run, step } => json!(review.take(find(&run)?, &step)?),
    })
}

/// How well a run matches what was typed, from 0 for the best. `small` is that in lower case.
fn rank(run: &Run, text: &str, small: &str) -> Option<usize> {
    let label = run.label.to_lowercase();
    let is_whole = [*run.label == *text, label == small].map(|is_equal| is_equal && !text.is_empty());
    let is_part = [label.starts_with(small), label.contains(small), run.id.to_string().starts_with(small)];
    is_whole.into_iter().chain(is_part).position(|matches| matches)
}

fn verdicts(review: &Review, run: usize) -> Result<Value> {
    let (mut spec, stored) = (review.spec(), review.stored.only(&[run]));
    spec.choose(|assertion| review.annotations.filter.has(assertion));
    let explained = explain_run(&Batch::prepare(&spec, &stored, review.options)?, 0, ExplanationDepth::Visits)?;
    let verdicts = spec.assertions().iter().zip(explained).map(|(assertion, explained)| {
        let listed = explained.failures.iter().take(LISTED_VISITS);
        let listed = listed.map(|failure| json!({ "moment": failure.moment, "shown": ShownVisit::from(failure) }));
        let (file, line) = spec.written_at(assertion);
        json!({
            "name": assertion.name,
            "text": assertion.text,
            "file": assertion.file.to_string_lossy(),
            "line": assertion.line,
            "written": { "file": file.to_string_lossy(), "line": line },
            "answer": explained.answer,
            "failure_count": explained.failures.len(),
            "failures": Vec::from_iter(listed),
        })
    });
    Ok(verdicts.collect())
}
