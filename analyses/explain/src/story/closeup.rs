//! One failing visit from close by: how the run got there, the value of each part, and examples where it may pass too.

use retrocheck_monitor::inspect::{Context, Lens, Note, Probed, certain_facts, probe};
use retrocheck_monitor::{Knowledge, logic};
use retrocheck_replay::{ReplayReport, StateView};
use retrocheck_solver::{Solver, Term};
use retrocheck_spec::{Probe, Site};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::atlas::{Atlas, Line, Turn};
use super::picture::{Painter, Picture};
use super::tracker::Tracker;

/// How many of the innermost calls are listed.
const MAX_CALLS: usize = 24;
const MAX_LOSSES: usize = 3;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Closeup {
    /// Of the visit.
    pub number: u64,
    /// Innermost first.
    pub stack: Vec<Line>,
    /// How many calls are around those.
    pub outer_calls: usize,
    pub parts: Vec<Part>,
    /// Decisions that make it fail whatever the others were. `None` if they were not found in time, or are many.
    pub forcing: Option<Vec<Decision>>,
    /// The last branches that its call took.
    pub latest: Vec<Decision>,
    /// Unless it fails for certain.
    pub examples: Option<Examples>,
    /// Where replay forgot something, and what.
    pub losses: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Part {
    pub text: String,
    /// How many parts it lies inside.
    pub depth: u32,
    pub knowledge: Knowledge,
}

/// One execution of a statement or a loop's test.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Decision {
    pub line: Line,
    /// With the number of the line that it led to. A `?:` or `&&` outside a condition has none.
    pub turn: Option<(Turn, u32)>,
    /// Of the loop around it, where that was noted.
    pub round: Option<u64>,
}

/// Variables and reads, with values that fit the trace. They need not be those of the real run.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Examples {
    pub failing: Option<Vec<(String, String)>>,
    pub passing: Option<Vec<(String, String)>>,
    /// Whether `passing` is known to leave room for every other visit to pass.
    pub passes_all: bool,
}

impl Decision {
    pub(super) fn new(atlas: &Atlas, from: usize, to: Option<usize>) -> Self {
        let turn = to.and_then(|to| atlas.turn(from, to).map(|(_, turn)| (turn, atlas.spots[to].line)));
        Self { line: atlas.line(from), turn, round: None }
    }
}

/// A close-up before the rest of the path is known.
pub(super) struct Sketch<'a> {
    closeup: Closeup,
    fails: Term,
    parts: Vec<(&'a Probe, Probed)>,
    /// The variables in sight, then what else the assertion read.
    subjects: Vec<(String, Picture)>,
}

impl<'a> Sketch<'a> {
    /// `is_tracked` if the visit is in the tracker's innermost call.
    pub fn new(
        site: &'a Site,
        (number, fails): (u64, Term),
        latest: Vec<Decision>,
        tracker: &Tracker<'a>,
        is_tracked: bool,
        view: &mut StateView<'_, '_>,
        context: &mut Context<'a>,
    ) -> Self {
        let (atlas, notes) = (tracker.atlas, context.take_notes());
        let frames = if is_tracked { &tracker.frames[..] } else { &[] };
        let mut subjects = Vec::new();
        if let Some(spot) = frames.last().map(|frame| &atlas.spots[frame.spot]) {
            let variables = Painter::new(&atlas.functions[spot.function], view).variables(spot.scopes[0]);
            subjects.extend(variables.into_iter().map(|(name, picture)| (name.to_owned(), picture)));
        }
        for note in notes {
            if let Note::Value { name, sample, spoiled: Term::FALSE, unreadable } = note
                && logic::known(view.solver(), unreadable) == Some(false)
                && subjects.iter().all(|(known, _)| *known != name.spelt())
            {
                subjects.push((name.spelt(), Picture::Leaf(sample)));
            }
        }
        let closeup = Closeup {
            number,
            stack: frames.iter().rev().take(MAX_CALLS).map(|frame| atlas.line(frame.spot)).collect(),
            outer_calls: frames.len().saturating_sub(MAX_CALLS),
            parts: Vec::new(),
            forcing: None,
            latest,
            examples: None,
            losses: Vec::new(),
        };
        let parts = site.parts.iter().map(|part| (part, probe(site, part, view, context))).collect();
        Self { closeup, fails, parts, subjects }
    }

    /// `all` says where each of the assertion's visits fails.
    pub fn finish(self, all: &[Term], outcome: &ReplayReport, solver: &mut Solver) -> Closeup {
        let part = |(probe, value): &(&Probe, Probed)| Part {
            text: probe.text.clone(),
            depth: probe.depth,
            knowledge: value.knowledge(solver),
        };
        let parts = self.parts.iter().map(part).collect();
        let examples = (!certain_facts(solver, self.fails)).then(|| {
            let any_fails = all.iter().fold(Term::FALSE, |any, &fails| logic::or(solver, any, fails));
            let [all_pass, passes] = [any_fails, self.fails].map(|fails| logic::not(solver, fails));
            let passing_all = self.example(all_pass, solver);
            Examples {
                failing: self.example(self.fails, solver),
                passes_all: passing_all.is_some(),
                passing: passing_all.or_else(|| self.example(passes, solver)),
            }
        });
        let losses = outcome.losses.keys().take(MAX_LOSSES).map(|(at, loss)| format!("{at}: {loss}")).collect();
        Closeup { parts, examples, losses, ..self.closeup }
    }

    /// Only what has a say in the condition is named.
    fn example(&self, condition: Term, solver: &mut Solver) -> Option<Vec<(String, String)>> {
        let terms = Vec::from_iter(self.subjects.iter().flat_map(|(_, picture)| picture.terms()));
        let values = solver.example(condition, &terms)?;
        let values: FxHashMap<Term, u128> =
            terms.into_iter().zip(values).filter_map(|(term, value)| Some((term, value?))).collect();
        let fixed = self.subjects.iter().filter(|(_, it)| it.terms().iter().any(|term| values.contains_key(term)));
        let mut lens = Lens::Example(solver, &values);
        Some(fixed.filter_map(|(name, picture)| Some((name.clone(), picture.describe(&mut lens)?))).collect())
    }
}
