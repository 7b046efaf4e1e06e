//! Tests a function on every input up to a size.
//!
//! `inputs` gives the ways to size and link the objects of an input. The values in them stay unknown, and replay forks on
//! them. A failure that it finds is only a candidate: it counts once its `program` has been compiled, run and checked.

mod inputs;
mod layout;
mod program;
mod ranges;
mod shapes;
mod tally;
mod workshop;

use std::path::Path;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use retrocheck_program::source::{Meaning, SourceFunction, SourceFunctionId, SourceModel, Type, TypeId};
use retrocheck_replay::Verdict;
use retrocheck_spec::typed::Point;
use retrocheck_spec::{Assertion, Site, Spec};

pub use self::inputs::Inputs;
use self::program::{ENTRY, Program};
use self::ranges::Ranges;
pub use self::shapes::Shape;
pub use self::tally::{Candidate, Tally};
pub use self::workshop::Workshop;
use crate::batch::{self, Batch, Expedition, read_build};
use crate::results::{Answer, CheckedBuild};
use crate::sources::line_finder;
use crate::terminal::Advice;

pub struct Exploration {
    /// The last is the claim that the function does not crash, if it may.
    pub assertions: Vec<Assertion>,
    pub outcomes: Vec<Outcome>,
    pub build: CheckedBuild,
    /// What each pointer was taken to be.
    pub inputs: Vec<String>,
    pub paths: u64,
    /// Why some inputs within the bound were not covered.
    pub gaps: Vec<String>,
}

impl Exploration {
    /// Whether all inputs were covered, and nothing that may fail on one was left unconfirmed.
    pub fn is_conclusive(&self) -> bool {
        let is_open = |(assertion, outcome): (&Assertion, &Outcome)| {
            assertion.severity().is_none() && matches!(outcome.answer.verdict, Verdict::Possible | Verdict::Unknown)
        };
        self.gaps.is_empty() && !self.assertions.iter().zip(&self.outcomes).any(is_open)
    }
}

pub struct Outcome {
    pub answer: Answer,
    /// Those on which it was visited.
    pub paths: u64,
    pub failure: Option<Failure>,
}

pub struct Failure {
    /// The statements of the test.
    pub statements: Vec<String>,
    pub test: String,
    /// What is certain at the failing visit, or how the function crashes.
    pub values: Vec<String>,
}

struct Subject<'a> {
    model: &'a SourceModel,
    function: &'a SourceFunction,
    parameters: Vec<(&'a str, TypeId)>,
}

impl<'a> Subject<'a> {
    fn find(model: &'a SourceModel, name: &str, file: &Path) -> Result<Self> {
        let function = model.functions.iter().find(|function| function.name == name);
        let function = function.with_context(|| format!("{} does not define a function `{name}`", file.display()))?;
        let parameters =
            function.locals[..function.parameter_count as usize].iter().zip(0..).map(|(parameter, number)| {
                let ty = model.visible(function.scope).find_map(|declaration| match declaration.meaning {
                    Meaning::Local { local, ty } if local.0 == number => Some(ty),
                    _ => None,
                });
                Ok((&*parameter.name, ty.with_context(|| format!("each parameter of `{name}` needs a name"))?))
            });
        Ok(Self { model, function, parameters: parameters.collect::<Result<_>>()? })
    }

    fn is(&self, id: SourceFunctionId) -> bool {
        self.model.functions.get(id.0 as usize).is_some_and(|function| function.name == self.function.name)
    }

    fn is_variadic(&self) -> bool {
        matches!(self.model.ty(self.function.ty), Type::Function { parameters, variadic: true, .. } if !parameters.is_empty())
    }
}

pub fn explore(workshop: &Workshop, spec: &Spec, name: &str, bound: usize, deadline: Instant) -> Result<Exploration> {
    ensure!(name != "main", "`main` cannot be explored, since a test needs its own; name a function that it calls");
    let survey = workshop.record(&Program::empty(workshop.file)?, "path")?;
    let build = read_build(&survey.store, &survey.runs[0])?;
    let model = build.units.iter().map(|unit| &unit.source).find(|model| workshop.has_made(model));
    let subject = Subject::find(model.context("the test was not recorded")?, name, workshop.file)?;
    let program = Program { subject: &subject, file: workshop.file };

    let stored = workshop.record(&program.with_entry()?, "path")?;
    let batch = Batch::prepare(spec, &stored, &workshop.options)?;
    let is_precondition = Vec::from_iter((0..spec.assertions().len()).map(|index| spec.is_precondition(index)));
    let bound_spec = batch.first_bound().context("the test's build cannot be read")?;
    let is_own = |site: &Site| matches!(site.point, Point::Entry(id) | Point::Return(id) if subject.is(id));
    let contract = (0..is_precondition.len()).filter(|&index| bound_spec.bindings[index].sites.iter().any(is_own));
    let inputs = Inputs::of(&subject, Ranges::of(spec, bound_spec, contract), bound)?;
    let expedition = Expedition { batch: &batch, entry: ENTRY, is_precondition, inputs: &inputs };
    let mut tally = expedition.explore(deadline, None);
    tally.gaps.extend(inputs.gaps());
    tally.gaps.extend(subject.is_variadic().then(|| "no argument was passed for `...`".to_owned()));
    if tally.paths > 0 && (tally.uses_ghosts || !tally.globals.is_empty()) {
        cover_globals(&mut tally, &expedition, deadline);
    }
    ensure!(!batch::was_interrupted(), "interrupted");
    if tally.paths == 0 && !tally.is_unfinished {
        let problem = format!("no input of size up to {bound} meets the `requires` of `{name}`");
        let notes = tally.descriptions.iter().chain(&tally.gaps).fold(problem, |text, note| format!("{text}; {note}"));
        anyhow::bail!(Advice::new(notes, "raise --bound, or loosen the `requires`"));
    }

    let mut assertions = spec.assertions().to_vec();
    assertions.extend(tally.may_crash().then(|| no_crash(&subject, workshop.file)));
    let mut outcomes = Vec::new();
    for (index, assertion) in assertions.iter().enumerate() {
        let failing = (index < spec.assertions().len()).then_some(index);
        let mut failure = None;
        for candidate in tally.candidates(failing) {
            let Some(values) = expedition.example(candidate, failing) else { continue };
            let statements = program.statements(&inputs, &candidate.shape, &values);
            let test = program.test(assertion, &statements, &workshop.flags)?;
            if let Some(mut values) = workshop.confirm(&test, spec, failing)? {
                values.extend(candidate.crash.clone().filter(|_| failing.is_none()));
                failure = Some(Failure { statements, test, values });
                break;
            }
        }
        let answer = if failure.is_some() { Answer::of(Verdict::Violated) } else { tally.answer(failing) };
        outcomes.push(Outcome { answer, paths: tally.visits(failing), failure });
    }
    let (build, gaps) = (batch.builds().remove(0), Vec::from_iter(tally.gaps));
    let inputs = Vec::from_iter(tally.descriptions);
    Ok(Exploration { assertions, outcomes, build, inputs, paths: tally.paths, gaps })
}

/// A test finds the globals with their first values, so failures are sought with those. What is to hold must do so with any.
fn cover_globals(tally: &mut Tally, expedition: &Expedition, deadline: Instant) {
    let ghosts = tally.uses_ghosts.then(|| "the ghost variables".to_owned());
    let names = Vec::from_iter(tally.globals.iter().map(|name| format!("`{name}`")).chain(ghosts)).join(", ");
    let wider = tally.may_clear().then(|| expedition.explore(deadline, Some(tally)));
    match wider.filter(|wider| wider.bears_out(tally)) {
        Some(wider) => {
            tally.widen(wider);
            tally.descriptions.insert(format!("{names}: any value"));
        }
        None => _ = tally.gaps.insert(format!("other values of {names} than at the start of the program")),
    }
}

fn no_crash(Subject { model, function, .. }: &Subject, file: &Path) -> Assertion {
    let line_of = line_finder(&model.files[function.file.0 as usize].text);
    Assertion {
        name: format!("{}.no_crash", function.name),
        labels: Vec::new(),
        file: file.to_owned(),
        line: line_of(function.span.start as usize),
        text: "no memory error, division that traps, or abort".to_owned(),
    }
}
