//! A review in the terminal. It reads lines, so a file of answers does as well as a person.

mod lines;

use std::io::{self, BufRead, IsTerminal};
use std::ops::ControlFlow::{self, Break, Continue};

use anyhow::{Context, Result, ensure};
use retrocheck_batch::interrupt;
use retrocheck_batch::sources::AlignedFile;
use retrocheck_batch::wording::{counted, escape, number};
use retrocheck_explain::{CallFocus, SourceMap, trace_run};
use retrocheck_monitor::Verdict;
use retrocheck_review::{CheckedAssertion, InsertionPoint, Review, ReviewProgress, ReviewStep, RunName, is_name};
use retrocheck_util::text::decode_line;

use self::lines::ShownLines;
use crate::report::call_trace;
use crate::report::output::table::TextTable;
use crate::terminal;

/// How many calls of a run are shown unasked.
const FIRST_CALLS: u64 = 4;

pub struct Dialog<'a> {
    review: Review<'a>,
    /// The function whose first call is shown, in place of the run's first calls.
    function: Option<&'a str>,
    /// The ids of the runs that were already offered.
    skipped: Vec<String>,
    shown: ShownLines,
    /// The call that was asked for last.
    call: Option<u64>,
}

/// `Break` when the person has had enough.
type Flow = ControlFlow<()>;

impl<'a> Dialog<'a> {
    pub fn new(review: Review<'a>, function: Option<&'a str>) -> Self {
        Self { review, function, skipped: Vec::new(), shown: ShownLines::default(), call: None }
    }

    pub fn run(&mut self) -> Result<()> {
        let mut flow = Continue(());
        while !interrupt::is_requested() {
            let progress = self.review.progress(&self.skipped)?;
            tell_progress(&progress)?;
            let Some(next) = progress.next.filter(|_| flow.is_continue()) else { break };
            let [alike, compared] = next.alike.map(number);
            say(&format!("The commonest path among those left is taken by {alike} of {compared}."))?;
            flow = self.judge(next.index)?;
        }
        Ok(())
    }

    fn judge(&mut self, mut run: usize) -> Result<Flow> {
        self.show(run, None).unwrap_or_else(|error| terminal::error(&error));
        loop {
            let Some(answer) = ask("Is this run right? [yes, no, skip, call N, run ID, quit]")? else {
                return Ok(Break(()));
            };
            let (word, rest) = answer.split_once(' ').unwrap_or((&answer, ""));
            let done = match &*word.to_lowercase() {
                "y" | "yes" => {
                    // What is right in it may stay `possible`, which does not cover it.
                    self.skipped.push(self.review.stored.runs[run].id.to_string());
                    return self.justify(run);
                }
                "n" | "no" => return self.note_wrong_run(run),
                "s" | "skip" => {
                    self.skipped.push(self.review.stored.runs[run].id.to_string());
                    return Ok(Continue(()));
                }
                "call" => rest.trim().parse().context("give a call's number").and_then(|it| self.show(run, Some(it))),
                "run" => self.review.stored.find(rest).and_then(|other| {
                    run = other;
                    self.show(run, None)
                }),
                _ => Ok(()),
            };
            done.unwrap_or_else(|error| terminal::error(&error));
        }
    }

    fn show(&mut self, run: usize, call: Option<u64>) -> Result<()> {
        let (stored, function) = (self.review.stored, self.function);
        let (build, (overview, call_traces)) =
            trace_run((&stored.store, &stored.runs[run]), self.review.options, |tracer, worker, trace| {
                let overview = tracer.overview(worker, trace);
                let wanted = overview.functions.iter().filter(|it| Some(&*it.name) == function);
                let only = call.or(wanted.filter_map(|it| it.first_call).min());
                let calls = only.map_or(1..=FIRST_CALLS.min(overview.calls), |call| call..=call);
                let call_trace = |call| tracer.call_trace(worker, trace, &CallFocus { call, ..CallFocus::default() });
                (overview, Vec::from_iter(calls.filter_map(call_trace)))
            })?;
        let RunName { id, label, started } = RunName::from(&stored.runs[run]);
        say(&format!("run {id}  {started}  {label}  ({})", counted(overview.calls as usize, "call")))?;
        ensure!(!call_traces.is_empty(), "the run has no such call");
        let (map, spec) = (SourceMap::new(&build), self.review.spec());
        (self.shown, self.call) = (ShownLines::default(), call);
        for each in &call_traces {
            let function = &overview.functions[each.function];
            let listing = AlignedFile::new(map.files[function.file].path, map.files[function.file].text, spec.paths());
            terminal::to_stdout(|out| call_trace::write(out, &overview, each, &listing))?;
            self.shown.show(&listing, function.lines);
        }
        overview.stops.iter().try_for_each(|stop| say(&format!("The run is not shown to its end: {stop}")))
    }

    fn note_wrong_run(&mut self, run: usize) -> Result<Flow> {
        loop {
            let Some(answer) = ask("What is wrong? Give a line and a note, like `12: the fee is charged twice`.")?
            else {
                return Ok(Break(()));
            };
            if answer.is_empty()
                || self.attempt(run, &answer, |place, text| ReviewStep::Wrong { place, text }).is_some()
            {
                return Ok(Continue(()));
            }
        }
    }

    fn justify(&mut self, run: usize) -> Result<Flow> {
        let assertion = loop {
            let question = "What is right? Give a line and an assertion to go before it, like `12: total == 30`.";
            let Some(answer) = ask(question)? else { return Ok(Break(())) };
            if answer.is_empty() {
                return Ok(Continue(()));
            } else if is_name(&answer) && self.review.spec().has_label(&answer) {
                break answer;
            } else if let Some(Some(checked)) =
                self.attempt(run, &answer, |place, text| ReviewStep::Assert { place, text })
            {
                say(&format!("{} is written as a draft. With no condition: {}", checked.name, checked.summary))?;
                break checked.name;
            }
        };
        loop {
            let Some(answer) = ask("Why? Give a line and a condition, or `always`, or nothing to go on.")? else {
                return Ok(Break(()));
            };
            let assertion = assertion.clone();
            let checked = match &*answer {
                "" => return Ok(Continue(())),
                "always" => self.take(run, &ReviewStep::Always { assertion }, None),
                _ => self.attempt(run, &answer, |place, text| ReviewStep::Because { assertion, place, text }),
            };
            if let Some(Some(checked)) = checked {
                tell_verdicts(&checked)?;
                if answer == "always" {
                    return Ok(Continue(()));
                }
            }
        }
    }

    /// Takes the step that an answer of the form `LINE: TEXT` gives. `None` if it was refused, which the person is
    /// told.
    fn attempt(
        &mut self,
        run: usize,
        answer: &str,
        step: impl FnOnce(InsertionPoint, String) -> ReviewStep,
    ) -> Option<Option<CheckedAssertion>> {
        let (line, text) = self.shown.read(answer).inspect_err(terminal::error).ok()?;
        self.take(run, &step(self.shown.place(&line), text.to_owned()), Some(line))
    }

    /// As [`Self::attempt`], for a step that is ready. `added` is the listed line before which it inserts one.
    fn take(
        &mut self,
        run: usize,
        step: &ReviewStep,
        added: Option<(String, u32)>,
    ) -> Option<Option<CheckedAssertion>> {
        if let Some(file) = self.shown.changed() {
            terminal::message("error", format_args!("{file} has changed since it was shown, so nothing was written"));
            self.show(run, self.call).unwrap_or_else(|error| terminal::error(&error));
            return None;
        }
        let checked = self.review.take(run, step).inspect_err(terminal::error).ok()?;
        self.shown.note_writing(added);
        Some(checked)
    }
}

fn tell_progress(
    ReviewProgress { runs, covered, violated, findings, drafts, advice, next }: &ReviewProgress,
) -> Result<()> {
    let (all, share, violated) = (counted(*runs, "run"), covered * 100 / runs, number(*violated));
    say(&format!("Covered: {} of {all} ({share}%), of which {violated} violate an assertion.", number(*covered)))?;
    let mut table = TextTable::default();
    for finding in findings {
        table.push([format!("wrong: run {}", finding.run), finding.place.clone(), finding.note.clone()]);
    }
    for name in drafts {
        table.push([format!("draft: {name}"), "give this name as what is right, to go on".to_owned(), String::new()]);
    }
    terminal::to_stdout(|out| table.write(out, "  "))?;
    advice.iter().try_for_each(|advice| say(advice))?;
    if next.is_none() { say("No run is left to review.") } else { Ok(()) }
}

fn tell_verdicts(checked: &CheckedAssertion) -> Result<()> {
    say(&format!("{}  {}", checked.name, checked.summary))?;
    let mut table = TextTable::default();
    for (run, values) in &checked.violations {
        table.push([run.started.clone(), format!("run {}", run.id), run.label.clone(), values.join(", ")]);
    }
    if checked.verdict != Verdict::Holds {
        let reason = checked.reason.as_deref().unwrap_or_default().to_owned();
        table.push([format!("{} in this run", checked.verdict), String::new(), String::new(), reason]);
    }
    terminal::to_stdout(|out| table.write(out, "  "))
}

fn say(text: &str) -> Result<()> {
    terminal::to_stdout(|out| writeln!(out, "\n{}", escape(text).trim_end()))
}

/// `None` at the end of the input, or for `quit`.
fn ask(question: &str) -> Result<Option<String>> {
    terminal::to_stdout(|out| write!(out, "\n{question}\n> "))?;
    interrupt::release();
    let mut line = Vec::new();
    let is_over = interrupt::is_requested() || io::stdin().lock().read_until(b'\n', &mut line)? == 0;
    let answer = decode_line(&line).trim().to_owned();
    if is_over || !io::stdin().is_terminal() {
        terminal::to_stdout(|out| writeln!(out, "{}", escape(&answer)))?;
    }
    Ok((!is_over && !["q", "quit"].contains(&&*answer.to_lowercase())).then_some(answer))
}
