//! The facts that are reported with a violation: what the path condition forces on the values that it read.
//!
//! Evaluation leaves notes of what it read. They become facts only at the end of the run, since later decisions say
//! more about the same values.

use retrocheck_solver::{Answer, Solver, Term};

use super::sample::{Precision, Sample};
use super::visit::Visit;
use super::{Fact, Knowledge, logic};

/// How many visits or witnesses the solver is asked about, in search of one that certainly fails.
const MAX_CANDIDATES: usize = 256;

/// What goes before and after a name to say which state it was read in.
#[derive(Clone, Copy)]
pub struct StateSyntax(pub &'static str, pub &'static str);

impl StateSyntax {
    pub const NONE: Self = Self("", "");
}

/// The source text of a read, with the state that it was made in.
#[derive(Clone, Copy)]
pub struct ReadName<'a> {
    pub state_syntax: StateSyntax,
    pub text: &'a str,
}

impl ReadName<'_> {
    pub fn spelt(self) -> String {
        [self.state_syntax.0, self.text, self.state_syntax.1].concat()
    }
}

pub enum Note<'a> {
    /// A variable or a read. `spoiled` is where the address is not exact, and `unreadable` where the read fails.
    Value { name: ReadName<'a>, sample: Sample, spoiled: Term, unreadable: Term },
    /// The values of a quantified variable that may decide the quantifier, in order.
    Witnesses(Vec<Witness<'a>>),
}

/// One value of a quantified variable: where it decides the quantifier, and what the body read for it.
pub struct Witness<'a> {
    pub decides: Term,
    pub notes: Vec<Note<'a>>,
}

/// The facts at the first visit that certainly fails. There are none if no single visit does.
pub(super) fn facts(solver: &mut Solver, visits: &[(Visit, Vec<Note<'_>>)]) -> Vec<Fact> {
    let mut facts = Vec::new();
    if visits.iter().any(|(_, notes)| !notes.is_empty()) {
        let failures: Vec<Term> = visits.iter().map(|(visit, _)| visit.fails).collect();
        if let Some(index) = first_certain(solver, &failures) {
            collect(solver, &visits[index].1, &mut facts);
        }
    }
    facts
}

/// Whether `condition` is true in every execution that fits the path.
pub fn is_certain(solver: &mut Solver, condition: Term) -> bool {
    logic::known(solver, condition).unwrap_or_else(|| matches!(solver.any(&[condition]), Answer::Always))
}

fn first_certain(solver: &mut Solver, conditions: &[Term]) -> Option<usize> {
    let plain = conditions.iter().position(|&condition| logic::known(solver, condition) == Some(true));
    let before = &conditions[..plain.unwrap_or(conditions.len())];
    // None is certain before the point where their disjunction becomes so, which bisection finds in a few queries.
    let (mut start, mut end) = (0, before.len());
    while start < end {
        let middle = start.midpoint(end);
        if matches!(solver.any(&before[..=middle]), Answer::Always) { end = middle } else { start = middle + 1 }
    }
    (start..before.len()).take(MAX_CANDIDATES).find(|&index| is_certain(solver, before[index])).or(plain)
}

/// Adds what is certain of each note to `facts`.
pub fn collect(solver: &mut Solver, notes: &[Note<'_>], facts: &mut Vec<Fact>) {
    for note in notes {
        match note {
            Note::Value { name, sample, spoiled, unreadable } => {
                let fact = Fact { name: name.spelt(), knowledge: knowledge(solver, sample, *spoiled, *unreadable) };
                if !matches!(fact.knowledge, Knowledge::Nothing | Knowledge::NotNull) && !facts.contains(&fact) {
                    facts.push(fact);
                }
            }
            Note::Witnesses(witnesses) => {
                let conditions: Vec<Term> = witnesses.iter().map(|witness| witness.decides).collect();
                if let Some(index) = first_certain(solver, &conditions) {
                    collect(solver, &witnesses[index].notes, facts);
                }
            }
        }
    }
}

/// What is certain of a sample. `spoiled` and `unreadable` are as in [`Note::Value`].
pub(super) fn knowledge(solver: &mut Solver, sample: &Sample, spoiled: Term, unreadable: Term) -> Knowledge {
    let (exact, readable) = (logic::not(solver, spoiled), logic::not(solver, unreadable));
    match () {
        () if !is_certain(solver, exact) => Knowledge::Nothing,
        () if is_certain(solver, readable) => sample.knowledge(&mut Precision::Thorough(solver)),
        () if is_certain(solver, unreadable) => Knowledge::Unreadable,
        () => Knowledge::Nothing,
    }
}
