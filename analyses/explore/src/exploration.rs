//! Explores one function from start to end: builds a harness, follows its paths, and confirms the failures.

use std::path::Path;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use retrocheck_batch::results::{CheckedBuild, RunAnswer};
use retrocheck_batch::wording::Advice;
use retrocheck_batch::{Batch, interrupt, read_build};
use retrocheck_monitor::Verdict;
use retrocheck_spec::typed::Point;
use retrocheck_spec::{Assertion, Site, Spec};
use retrocheck_util::text::line_finder;

use crate::executor::UNENDED_ARRAYS;
use crate::harness::{BuildFolder, ENTRY, Harness};
use crate::inputs::{ArrayUsage, InputSpace};
use crate::search::{PathSummary, Scheduler};
use crate::target::TargetFunction;

pub struct Exploration {
    /// The user's assertions and then, if some path crashes, an added one that says that none does.
    pub assertions: Vec<Assertion>,
    /// One for each assertion.
    pub outcomes: Vec<AssertionResult>,
    pub build: CheckedBuild,
    /// In words, which values each pointer and global was given.
    pub inputs: Vec<String>,
    /// How many paths were followed to their end.
    pub paths: u64,
    /// Why some inputs within the bound were not covered.
    pub gaps: Vec<String>,
}

impl Exploration {
    /// Whether all inputs were covered, and nothing that may fail on one was left unconfirmed.
    pub fn is_conclusive(&self) -> bool {
        let is_open = |(assertion, outcome): (&Assertion, &AssertionResult)| {
            assertion.severity().is_none() && matches!(outcome.answer.verdict, Verdict::Possible | Verdict::Unknown)
        };
        self.gaps.is_empty() && !self.assertions.iter().zip(&self.outcomes).any(is_open)
    }
}

pub struct AssertionResult {
    pub answer: RunAnswer,
    /// How many paths visit the assertion.
    pub paths: u64,
    pub failure: Option<Counterexample>,
}

/// An input on which an assertion fails, as confirmed by running it.
pub struct Counterexample {
    /// The C statements that build the input and call the function.
    pub statements: Vec<String>,
    /// A whole C file with those statements.
    pub test: String,
    /// What is certain at the failing visit, or how the function crashes.
    pub values: Vec<String>,
}

/// Explores the function `name` on inputs up to size `bound`. No path is begun after the `deadline`.
pub fn explore(folder: &BuildFolder, spec: &Spec, name: &str, bound: usize, deadline: Instant) -> Result<Exploration> {
    ensure!(name != "main", "`main` cannot be explored, since a test needs its own; name a function that it calls");
    let declarations = folder.record(&Harness::empty(folder.file)?, "path")?;
    let build = read_build(&declarations.store, &declarations.runs[0])?;
    let model = build.units.iter().map(|unit| &unit.source).find(|model| folder.has_made(model));
    let target = TargetFunction::find(model.context("the test was not recorded")?, name, folder.file)?;
    let harness = Harness { target: &target, file: folder.file };

    let stored = folder.record(&harness.with_entry()?, "path")?;
    let batch = Batch::prepare(spec, &stored, &folder.options)?;
    let first_build = batch.builds().iter().flatten().next().context("the test's build cannot be read")?;
    let is_precondition = Vec::from_iter((0..spec.assertions().len()).map(|index| spec.is_precondition(index)));
    let bound_spec = &first_build.bound;
    let is_own = |site: &Site| matches!(site.point, Point::Entry(id) | Point::Return(id) if target.is(id));
    let is_contract = |&index: &usize| bound_spec.bindings[index].sites.iter().any(is_own);
    let contract = Vec::from_iter((0..is_precondition.len()).filter(is_contract));
    let is_unbound =
        |&index: &usize| spec.is_precondition_of(index, name) && bound_spec.bindings[index].unresolved.is_some();
    let unbound = Vec::from_iter((0..is_precondition.len()).filter(is_unbound));
    let usage = || ArrayUsage::of(spec, bound_spec, contract.iter().copied());
    let (strings, buffers) =
        (InputSpace::of(&target, usage(), bound)?, InputSpace::of(&target, usage().with_buffers(), bound)?);
    let mut scheduler =
        Scheduler { build: first_build, options: batch.options(), entry: ENTRY, is_precondition, inputs: &strings };
    let mut summary = scheduler.explore(deadline, None);
    if summary.gaps.contains(UNENDED_ARRAYS) {
        scheduler.inputs = &buffers;
        summary = scheduler.explore(deadline, None);
    }
    let inputs = scheduler.inputs;
    summary.gaps.extend(inputs.gaps());
    summary.gaps.extend(target.is_variadic().then(|| "no argument was passed for `...`".to_owned()));
    if summary.paths > 0 && (summary.uses_ghosts || !summary.globals.is_empty()) {
        cover_globals(&mut summary, &scheduler, deadline);
    }
    ensure!(!interrupt::is_requested(), "interrupted");
    if summary.paths == 0 && !summary.is_unfinished {
        let problem = format!("no input of size up to {bound} meets the `requires` of `{name}`");
        let notes =
            summary.descriptions.iter().chain(&summary.gaps).fold(problem, |text, note| format!("{text}; {note}"));
        anyhow::bail!(Advice::new(notes, "raise --bound, or loosen the `requires`"));
    }

    let mut assertions = spec.assertions().to_vec();
    assertions.extend(summary.may_crash().then(|| no_crash(&target, folder.file)));
    let mut outcomes = Vec::new();
    for (index, assertion) in assertions.iter().enumerate() {
        let failing = (index < spec.assertions().len()).then_some(index);
        let mut failure = None;
        for candidate in summary.candidates(failing) {
            let Some(values) = scheduler.example(candidate, failing) else { continue };
            let statements = harness.statements(inputs, &candidate.shape, &values);
            let test = harness.test(assertion, &statements, &folder.flags)?;
            let unmet = [&unbound[..], &candidate.open_preconditions].concat();
            if let Some(mut values) = folder.confirm(&test, spec, failing, &unmet)? {
                values.extend(candidate.crash.clone().filter(|_| failing.is_none()));
                failure = Some(Counterexample { statements, test, values });
                break;
            }
        }
        let answer = if failure.is_some() { RunAnswer::of(Verdict::Violated) } else { summary.answer(failing) };
        outcomes.push(AssertionResult { answer, paths: summary.visits(failing), failure });
    }
    let (build, gaps) = (batch.checked_builds().remove(0), Vec::from_iter(summary.gaps));
    let inputs = Vec::from_iter(summary.descriptions);
    Ok(Exploration { assertions, outcomes, build, inputs, paths: summary.paths, gaps })
}

/// Explores again with arbitrary values in the globals, since an assertion holds only if it does for all of them.
///
/// The first pass gave them their initial values, since those are what a test can reproduce.
fn cover_globals(summary: &mut PathSummary, scheduler: &Scheduler, deadline: Instant) {
    let ghosts = summary.uses_ghosts.then(|| "the ghost variables".to_owned());
    let names = Vec::from_iter(summary.globals.iter().map(|name| format!("`{name}`")).chain(ghosts)).join(", ");
    let wider = summary.is_exhaustive().then(|| scheduler.explore(deadline, Some(summary)));
    match wider.filter(|wider| wider.confirms(summary)) {
        Some(wider) => {
            summary.widen(wider);
            summary.descriptions.insert(format!("{names}: any value"));
        }
        None => _ = summary.gaps.insert(format!("other values of {names} than at the start of the program")),
    }
}

/// The assertion under which crashes are reported.
fn no_crash(TargetFunction { model, function, .. }: &TargetFunction, file: &Path) -> Assertion {
    let line_of = line_finder(&model.files[function.file.0 as usize].text);
    Assertion {
        name: format!("{}.no_crash", function.name),
        labels: Vec::new(),
        file: file.to_owned(),
        line: line_of(function.span.start as usize),
        text: "no memory error, division that traps, or abort".to_owned(),
    }
}
