//! Tests a function on every input up to a size.
//!
//! `shapes` lists the ways to size and link the objects of an input. The values in them stay unknown, and replay forks on
//! them. A failure that it finds is only a candidate: it counts once its `program` has been compiled, run and checked.

mod layout;
mod program;
mod shapes;
mod tally;
mod workshop;

use std::path::Path;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use retrocheck_program::source::{Meaning, SourceFunction, SourceModel, Type, TypeId};
use retrocheck_replay::Verdict;
use retrocheck_spec::{Assertion, Spec, token_spans};
use rustc_hash::FxHashSet;

use self::program::{ENTRY, Program};
use self::shapes::{Shape, Shapes};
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

    fn has_globals(&self) -> bool {
        let text = &self.model.files[self.function.file.0 as usize].text;
        let words = FxHashSet::from_iter(token_spans(text).into_iter().map(|token| &text[token]));
        self.model.declarations.iter().any(|it| match it.meaning {
            Meaning::Global { ty, .. } => {
                !matches!(self.model.ty(ty), Type::Function { .. }) && words.contains(it.name.as_bytes())
            }
            _ => false,
        })
    }
}

pub fn explore(workshop: &Workshop, spec: &Spec, name: &str, bound: usize, deadline: Instant) -> Result<Exploration> {
    ensure!(name != "main", "`main` cannot be explored, since a test needs its own; name a function that it calls");
    let survey = workshop.record(&Program::empty(workshop.file)?, "path")?;
    let build = read_build(&survey.store, &survey.runs[0])?;
    let model = build.units.iter().map(|unit| &unit.source).find(|model| workshop.has_made(model));
    let subject = Subject::find(model.context("the test was not recorded")?, name, workshop.file)?;
    let program = Program { subject: &subject, file: workshop.file };
    let shapes = Shapes::of(&subject, spec, bound)?;

    let stored = workshop.record(&program.with_entry()?, "path")?;
    let batch = Batch::prepare(spec, &stored, &workshop.options)?;
    let is_precondition = Vec::from_iter((0..spec.assertions().len()).map(|index| spec.is_precondition(index)));
    let inputs = |shape: usize| shapes.all[shape].input();
    let expedition = Expedition { batch: &batch, entry: ENTRY, is_precondition, inputs: &inputs };
    let mut tally = expedition.explore(Vec::from_iter(shapes.all.iter().map(Shape::size)), deadline);
    tally.gaps.extend(shapes.gaps.iter().cloned());
    ensure!(!batch::was_interrupted(), "interrupted");
    if tally.paths == 0 && !tally.is_unfinished {
        let problem = format!("no input of size up to {bound} meets the `requires` of `{name}`");
        let notes = shapes.descriptions.iter().chain(&tally.gaps).fold(problem, |text, note| format!("{text}; {note}"));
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
            let statements = program.statements(&shapes.all[candidate.shape], &values);
            let test = program.test(assertion, &statements, &workshop.flags)?;
            if let Some(mut values) = workshop.confirm(&test, spec, failing)? {
                values.extend(candidate.crash.clone().filter(|_| failing.is_none()));
                failure = Some(Failure { statements, test, values });
                break;
            }
        }
        let answer =
            if failure.is_some() { Answer::of(Verdict::Violated) } else { tally.answer(failing) };
        outcomes.push(Outcome { answer, paths: tally.visits(failing), failure });
    }
    let (build, gaps) = (batch.builds().remove(0), Vec::from_iter(tally.gaps));
    let mut inputs = shapes.descriptions;
    inputs.extend(subject.has_globals().then(|| "globals: as they are when the program starts".to_owned()));
    Ok(Exploration { assertions, outcomes, build, inputs, paths: tally.paths, gaps })
}

fn no_crash(Subject { model, function, .. }: &Subject, file: &Path) -> Assertion {
    let line_of = line_finder(&model.files[function.file.0 as usize].text);
    Assertion {
        name: format!("{}.no_crash", function.name),
        labels: Vec::new(),
        file: file.to_owned(),
        line: line_of(function.span.start as usize),
        text: "no memory error, division by zero or abort".to_owned(),
    }
}
