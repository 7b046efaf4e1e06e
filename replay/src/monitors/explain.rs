//! What the path forces at a visit that fails.
//!
//! Evaluation leaves notes of what it read. They become facts only at the end of the run, since later decisions say
//! more about the same values.

use num_bigint::BigInt;
use num_traits::ToPrimitive;
use retrocheck_program::source::FloatFormat;
use retrocheck_solver::{Answer, Solver, Term};

use super::evaluate::Visit;
use super::numbers::{Bounds, Integer, Layout, describe_float};
use super::{Fact, Knowledge, logic};

/// How many visits or witnesses are put to the solver in search of one that is certain.
const CANDIDATES: usize = 256;

/// What goes before and after a name to say which state it was read in.
#[derive(Clone, Copy)]
pub(super) struct Wrapper(pub &'static str, pub &'static str);

impl Wrapper {
    pub const NONE: Self = Self("", "");
}

#[derive(Clone, Copy)]
pub(super) struct Name<'a> {
    pub wrapper: Wrapper,
    pub text: &'a str,
}

pub(super) enum Note<'a> {
    /// A variable or a read. `spoiled` is where the address is not exact, and `unreadable` where the read fails.
    Value { name: Name<'a>, sample: Sample, spoiled: Term, unreadable: Term },
    /// The values of a quantified variable that may decide the quantifier, in order.
    Witnesses(Vec<Witness<'a>>),
}

pub(super) struct Witness<'a> {
    pub decides: Term,
    pub notes: Vec<Note<'a>>,
}

pub(super) enum Sample {
    /// With its C type, if it has one.
    Integer(Integer, Option<Layout>),
    /// The bit pattern, as an unsigned integer.
    Float(Integer, FloatFormat),
    Pointer {
        is_null: Term,
    },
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

fn certain(solver: &mut Solver, condition: Term) -> bool {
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
    (start..before.len()).take(CANDIDATES).find(|&index| certain(solver, before[index])).or(plain)
}

fn collect(solver: &mut Solver, notes: &[Note<'_>], facts: &mut Vec<Fact>) {
    for note in notes {
        match note {
            Note::Value { name, sample, spoiled, unreadable } => {
                let fact = knowledge(solver, sample, *spoiled, *unreadable)
                    .map(|knowledge| Fact { name: [name.wrapper.0, name.text, name.wrapper.1].concat(), knowledge });
                facts.extend(fact.filter(|fact| !facts.contains(fact)));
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

fn knowledge(solver: &mut Solver, sample: &Sample, spoiled: Term, unreadable: Term) -> Option<Knowledge> {
    let (exact, readable) = (logic::not(solver, spoiled), logic::not(solver, unreadable));
    if !certain(solver, exact) {
        return None;
    }
    if !certain(solver, readable) {
        return certain(solver, unreadable).then_some(Knowledge::Unreadable);
    }
    match sample {
        Sample::Pointer { is_null } => certain(solver, *is_null).then(|| Knowledge::Exactly("NULL".to_owned())),
        Sample::Float(bits, format) => {
            let bits = settled(solver, bits).known()?.to_u128()?;
            Some(Knowledge::Exactly(describe_float(*format, bits)))
        }
        Sample::Integer(integer, layout) => {
            let Bounds { low, high } = settled(solver, integer).bounds();
            if low == high {
                return Some(Knowledge::Exactly(spell(&low, *layout)));
            }
            let of_type = Bounds::of((*layout)?);
            match (low > of_type.low, high < of_type.high) {
                (true, true) => Some(Knowledge::Between(low.to_string(), high.to_string())),
                (true, false) => Some(Knowledge::AtLeast(low.to_string())),
                (false, true) => Some(Knowledge::AtMost(high.to_string())),
                (false, false) => None,
            }
        }
    }
}

/// A `char` is shown both ways, since it may be a small number.
fn spell(value: &BigInt, layout: Option<Layout>) -> String {
    let is_char = layout == Some(Layout { width: 8, signed: true });
    match value.to_u8().filter(|byte| is_char && (byte.is_ascii_graphic() || *byte == b' ')) {
        Some(byte) => format!("{value} ({:?})", char::from(byte)),
        None => value.to_string(),
    }
}

/// The integer in the light of the whole path.
fn settled(solver: &mut Solver, integer: &Integer) -> Integer {
    match integer {
        Integer::Symbolic(symbolic) if symbolic.layout.width <= 128 => match solver.forced(symbolic.term) {
            Some(bits) => Integer::from_bits(bits, symbolic.layout),
            None => Integer::from_term(solver, symbolic.term, symbolic.layout.signed),
        },
        _ => integer.clone(),
    }
}
