//! A review in the terminal. It reads lines, so a file of answers does as well as a person.

use std::io::{self, BufRead, IsTerminal};
use std::ops::ControlFlow::{self, Break, Continue};

use anyhow::{Context, Result, ensure};
use retrocheck_replay::Verdict;
use retrocheck_replay::story::{Atlas, Focus};

use super::clause::is_name;
use super::lines::ShownLines;
use super::progress::Progress;
use super::steps::Trial;
use super::{Place, Review, RunName, Step};
use crate::batch::{end_on_interrupt, narrate, was_interrupted};
use crate::report::passage;
use crate::report::table::Table;
use crate::sources::Listing;
use crate::terminal::{self, counted, escape, number};

/// How many calls of a run are shown unasked.
const FIRST_CALLS: u64 = 4;

pub struct Dialog<'a> {
    review: Review<'a>,
    /// The function whose first call is shown, in place of the run's first calls.
    function: Option<&'a str>,
    /// The runs that have been offered.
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

    pub fn hold(&mut self) -> Result<()> {
        let mut flow = Continue(());
        while !was_interrupted() {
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
                "n" | "no" => return self.object(run),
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
        let (build, (overview, passages)) =
            narrate((&stored.store, &stored.runs[run]), self.review.options, |narrator, worker, trace| {
                let overview = narrator.overview(worker, trace);
                let wanted = overview.functions.iter().filter(|it| Some(&*it.name) == function);
                let only = call.or(wanted.filter_map(|it| it.first_call).min());
                let calls = only.map_or(1..=FIRST_CALLS.min(overview.calls), |call| call..=call);
                let passage = |call| narrator.passage(worker, trace, &Focus { call, ..Focus::default() });
                (overview, Vec::from_iter(calls.filter_map(passage)))
            })?;
        let RunName { id, label, started } = RunName::from(&stored.runs[run]);
        say(&format!("run {id}  {started}  {label}  ({})", counted(overview.calls as usize, "call")))?;
        ensure!(!passages.is_empty(), "the run has no such call");
        let (atlas, spec) = (Atlas::new(&build), self.review.spec());
        (self.shown, self.call) = (ShownLines::default(), call);
        for each in &passages {
            let function = &overview.functions[each.function];
            let listing = Listing::new(&atlas.files[function.file], spec.paths());
            terminal::to_stdout(|out| passage::write(out, &overview, each, &listing))?;
            self.shown.show(&listing, function.lines);
        }
        overview.stops.iter().try_for_each(|stop| say(&format!("The run is not shown to its end: {stop}")))
    }

    fn object(&mut self, run: usize) -> Result<Flow> {
        loop {
            let Some(answer) = ask("What is wrong? Give a line and a note, like `12: the fee is charged twice`.")?
            else {
                return Ok(Break(()));
            };
            if answer.is_empty() || self.attempt(run, &answer, |place, text| Step::Wrong { place, text }).is_some() {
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
            } else if let Some(Some(trial)) = self.attempt(run, &answer, |place, text| Step::Assert { place, text }) {
                say(&format!("{} is written as a draft. With no condition: {}", trial.name, trial.summary))?;
                break trial.name;
            }
        };
        loop {
            let Some(answer) = ask("Why? Give a line and a condition, or `always`, or nothing to go on.")? else {
                return Ok(Break(()));
            };
            let assertion = assertion.clone();
            let trial = match &*answer {
                "" => return Ok(Continue(())),
                "always" => self.take(run, &Step::Always { assertion }, None),
                _ => self.attempt(run, &answer, |place, text| Step::Because { assertion, place, text }),
            };
            if let Some(Some(trial)) = trial {
                tell_trial(&trial)?;
                if answer == "always" {
                    return Ok(Continue(()));
                }
            }
        }
    }

    /// `None` if the step was refused, which the person has been told.
    fn attempt(&mut self, run: usize, answer: &str, step: impl FnOnce(Place, String) -> Step) -> Option<Option<Trial>> {
        let (line, text) = self.shown.read(answer).inspect_err(terminal::error).ok()?;
        self.take(run, &step(self.shown.place(&line), text.to_owned()), Some(line))
    }

    /// The same, for a step that may add a line before one of the listing's.
    fn take(&mut self, run: usize, step: &Step, added: Option<(String, u32)>) -> Option<Option<Trial>> {
        if let Some(file) = self.shown.changed() {
            terminal::message("error", format_args!("{file} has changed since it was shown, so nothing was written"));
            self.show(run, self.call).unwrap_or_else(|error| terminal::error(&error));
            return None;
        }
        let trial = self.review.take(run, step).inspect_err(terminal::error).ok()?;
        self.shown.note_writing(added);
        Some(trial)
    }
}

fn tell_progress(Progress { runs, covered, violated, findings, drafts, advice, next }: &Progress) -> Result<()> {
    let (all, share, violated) = (counted(*runs, "run"), covered * 100 / runs, number(*violated));
    say(&format!("Covered: {} of {all} ({share}%), of which {violated} violate an assertion.", number(*covered)))?;
    let mut table = Table::default();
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

fn tell_trial(trial: &Trial) -> Result<()> {
    say(&format!("{}  {}", trial.name, trial.summary))?;
    let mut table = Table::default();
    for (run, values) in &trial.violations {
        table.push([run.started.clone(), format!("run {}", run.id), run.label.clone(), values.join(", ")]);
    }
    if trial.verdict != Verdict::Holds {
        let reason = trial.reason.as_deref().unwrap_or_default().to_owned();
        table.push([format!("{} in this run", trial.verdict), String::new(), String::new(), reason]);
    }
    terminal::to_stdout(|out| table.write(out, "  "))
}

fn say(text: &str) -> Result<()> {
    terminal::to_stdout(|out| writeln!(out, "\n{}", escape(text).trim_end()))
}

/// `None` at the end of the input, or for `quit`.
fn ask(question: &str) -> Result<Option<String>> {
    terminal::to_stdout(|out| write!(out, "\n{question}\n> "))?;
    end_on_interrupt();
    let mut line = Vec::new();
    let is_over = was_interrupted() || io::stdin().lock().read_until(b'\n', &mut line)? == 0;
    let answer = crate::sources::text_of(&line).trim().to_owned();
    if is_over || !io::stdin().is_terminal() {
        terminal::to_stdout(|out| writeln!(out, "{}", escape(&answer)))?;
    }
    Ok((!is_over && !["q", "quit"].contains(&&*answer.to_lowercase())).then_some(answer))
}
