//! One failing visit in detail: how the run got there, the value of each subexpression and, if it may also pass,
//! examples.

use retrocheck_monitor::inspect::{Context, Note, Precision, Probed, is_certain, open_values, probe};
use retrocheck_monitor::{Knowledge, OpenValue, logic};
use retrocheck_replay::StateView;
use retrocheck_replay::memory::Journal;
use retrocheck_solver::{Solver, Term};
use retrocheck_spec::{Probe, Site};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::call_stack::CallStack;
use crate::source_map::{Direction, SourceLine, SourceMap};
use crate::value_tree::{ValueReader, ValueTree};

/// How many of the innermost calls are listed.
const MAX_CALLS: usize = 24;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct FailureDetail {
    /// The number of the visit.
    pub number: u64,
    /// The line at which each call is, innermost first.
    pub stack: Vec<SourceLine>,
    /// How many more calls are around those.
    pub outer_calls: usize,
    pub parts: Vec<Subexpression>,
    /// Decisions that make it fail whatever the others were. `None` if none do, or if no small set was found in
    /// time.
    pub minimal_core: Option<Vec<Decision>>,
    /// The last branches that its call took.
    pub latest: Vec<Decision>,
    /// `None` if it fails for certain.
    pub examples: Option<Examples>,
    /// Why it is not settled. Empty if it fails for certain.
    pub open: Vec<OpenValue>,
}

/// A part of the assertion, with what the trace says of its value.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Subexpression {
    pub text: String,
    /// How many other subexpressions it lies inside.
    pub depth: u32,
    pub knowledge: Knowledge,
}

/// One execution of a statement or a loop's test.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Decision {
    pub line: SourceLine,
    /// Which way it went, and the number of the line that this led to. `None` for a `?:` or `&&` outside a condition.
    pub direction: Option<(Direction, u32)>,
    /// The round of the loop around it. Only given in a minimal core.
    pub round: Option<u64>,
}

/// Values of variables and reads with which the visit fails, and with which it passes. Both fit the trace, but need not
/// be those of the real run.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Examples {
    pub failing: Option<Vec<(String, String)>>,
    pub passing: Option<Vec<(String, String)>>,
    /// Whether the assertion's other visits are known to be able to pass with `passing` too.
    pub passes_all: bool,
}

impl Decision {
    pub(super) fn new(map: &SourceMap, from: usize, to: Option<usize>) -> Self {
        let direction =
            to.and_then(|to| map.direction(from, to).map(|(_, direction)| (direction, map.locations[to].line)));
        Self { line: map.line(from), direction, round: None }
    }
}

/// What is captured at the visit itself. It becomes a [`FailureDetail`] once the rest of the path is known.
pub(super) struct PendingDetail<'a> {
    detail: FailureDetail,
    fails: Term,
    notes: Vec<Note<'a>>,
    parts: Vec<(&'a Probe, Probed)>,
    /// What examples give values for: the visible variables, and then whatever else the assertion read.
    subjects: Vec<(String, ValueTree)>,
}

impl<'a> PendingDetail<'a> {
    /// `is_tracked` says whether the visit is in the stack's innermost call. If not, no calls or variables are shown.
    pub fn new(
        site: &'a Site,
        (number, fails): (u64, Term),
        latest: Vec<Decision>,
        stack: &CallStack<'a>,
        is_tracked: bool,
        view: &mut StateView<'_, '_>,
        context: &mut Context<'a>,
    ) -> Self {
        let (map, notes) = (stack.map, context.take_notes());
        let frames = if is_tracked { &stack.frames[..] } else { &[] };
        let mut subjects = Vec::new();
        if let Some(location) = frames.last().map(|frame| &map.locations[frame.location]) {
            let variables = ValueReader::new(&map.functions[location.function], view).variables(location.scopes[0]);
            subjects.extend(variables.into_iter().map(|(name, tree)| (name.to_owned(), tree)));
        }
        for note in &notes {
            if let Note::Value { name, sample, spoiled: Term::FALSE, unreadable } = note
                && logic::known(view.solver(), *unreadable) == Some(false)
                && subjects.iter().all(|(known, _)| *known != name.spelt())
            {
                subjects.push((name.spelt(), ValueTree::Leaf(sample.clone())));
            }
        }
        let detail = FailureDetail {
            number,
            stack: frames.iter().rev().take(MAX_CALLS).map(|frame| map.line(frame.location)).collect(),
            outer_calls: frames.len().saturating_sub(MAX_CALLS),
            parts: Vec::new(),
            minimal_core: None,
            latest,
            examples: None,
            open: Vec::new(),
        };
        let parts = site.parts.iter().map(|part| (part, probe(site, part, view, context))).collect();
        Self { detail, fails, notes, parts, subjects }
    }

    /// `all` has the condition under which each of the assertion's visits fails.
    pub fn finish(self, all: &[Term], journal: &Journal, solver: &mut Solver) -> FailureDetail {
        let part = |(probe, value): &(&Probe, Probed)| Subexpression {
            text: probe.text.clone(),
            depth: probe.depth,
            knowledge: value.knowledge(solver),
        };
        let parts = self.parts.iter().map(part).collect();
        let examples = (!is_certain(solver, self.fails)).then(|| {
            let any_fails = all.iter().fold(Term::FALSE, |any, &fails| logic::or(solver, any, fails));
            let [all_pass, passes] = [any_fails, self.fails].map(|fails| logic::not(solver, fails));
            let passing_all = self.example(all_pass, solver);
            Examples {
                failing: self.example(self.fails, solver),
                passes_all: passing_all.is_some(),
                passing: passing_all.or_else(|| self.example(passes, solver)),
            }
        });
        let open = examples.as_ref().map_or_else(Vec::new, |_| open_values(solver, journal, self.fails, &self.notes));
        FailureDetail { parts, examples, open, ..self.detail }
    }

    /// Values with which the condition is true. Leaves out the subjects that it does not depend on.
    fn example(&self, condition: Term, solver: &mut Solver) -> Option<Vec<(String, String)>> {
        let terms = Vec::from_iter(self.subjects.iter().flat_map(|(_, tree)| tree.terms()));
        let values = solver.example(condition, &terms)?;
        let values: FxHashMap<Term, u128> =
            terms.into_iter().zip(values).filter_map(|(term, value)| Some((term, value?))).collect();
        let fixed = self.subjects.iter().filter(|(_, it)| it.terms().iter().any(|term| values.contains_key(term)));
        let mut precision = Precision::Example(solver, &values);
        Some(fixed.filter_map(|(name, tree)| Some((name.clone(), tree.describe(&mut precision)?))).collect())
    }
}
