//! Rules about the elements of an array: their order and bounds, and what the result is to them.

use retrocheck_replay::story::{Interval, MOST_ELEMENTS, Sort};

use super::evidence::{Evidence, Standing};
use super::rule::Relation::{Eq, Ge, Gt, Le, Lt};
use super::rule::{Atom, Clause, Kind, Rule, spell};
use super::scalars::unchanged;

/// An array with what gives its length.
struct Slice<'a> {
    evidence: &'a Evidence<'a>,
    array: usize,
    length: Length,
}

#[derive(Clone, Copy)]
enum Length {
    Variable(usize),
    Fixed(u64),
}

pub fn rules(evidence: &Evidence) -> Vec<Rule> {
    let slices = evidence.indices(|it| !it.is_scalar()).into_iter().filter_map(|array| Slice::of(evidence, array));
    slices.flat_map(|slice| slice.rules()).collect()
}

/// Whether `*p` is only the first of several.
pub fn is_first_element(evidence: &Evidence, variable: usize) -> bool {
    let Some(pointer) = evidence.variables[variable].gauge.text.strip_prefix('*') else { return false };
    let arrays = evidence.indices(|it| !it.is_scalar() && it.gauge.text == pointer);
    arrays.into_iter().any(|array| Slice::of(evidence, array).is_some())
}

impl<'a> Slice<'a> {
    /// The length is the integer that always fits the object and most often fills it, or else the nearest that fits.
    fn of(evidence: &'a Evidence<'a>, array: usize) -> Option<Self> {
        let elements = &evidence.variables[array];
        let owner = |text: &'a str| text.rfind(['>', '.']).map(|end| &text[..end]);
        let position = |index: usize| evidence.indices(|it| it.gauge == evidence.variables[index].gauge)[0];
        let lengths = evidence.indices(|it| {
            let is_current = if it.is_after { elements.is_after } else { !(elements.is_after && it.is_changed) };
            matches!(it.gauge.sort, Sort::Integer { .. }) && is_current && it.names.is_empty() && it.range[1] > 1.0
        });
        let scored = lengths.into_iter().filter_map(|index| {
            let length = &evidence.variables[index];
            (owner(&length.gauge.text) == owner(&elements.gauge.text) && !length.gauge.is_of_result()).then_some(())?;
            let (mut fills, mut overruns) = (0, 0);
            for call in evidence.calls() {
                let (Some([least, _]), read) = (length.at(call), elements.readings[call].len()) else { continue };
                fills += usize::from(least == read as f64 && read < MOST_ELEMENTS);
                overruns += usize::from(least > read as f64 && read < MOST_ELEMENTS);
            }
            let distance = (2 * position(index)).abs_diff(2 * position(array) + 1);
            let score = (fills * 2 > evidence.calls().len(), std::cmp::Reverse(distance));
            (overruns * 10 <= evidence.calls().len()).then_some((score, index))
        });
        let length = match (scored.max(), elements.gauge.sort) {
            (Some((_, index)), _) => Length::Variable(index),
            (None, Sort::Array { length: Some(length @ 2..) }) => Length::Fixed(length),
            _ => return None,
        };
        Some(Self { evidence, array, length })
    }

    /// Those that were read, and whether they are all.
    fn elements(&self, call: usize) -> Option<(&'a [Interval], bool)> {
        let [least, most] = match self.length {
            Length::Variable(length) => self.evidence.variables[length].at(call)?,
            Length::Fixed(length) => [length as f64; 2],
        };
        let read = self.evidence.variables[self.array].readings[call];
        Some((&read[..read.len().min(least as usize)], least == most && least <= read.len() as f64))
    }

    fn length(&self, clause: Clause) -> String {
        match self.length {
            Length::Variable(length) => spell(self.evidence, length, "", clause),
            Length::Fixed(length) => length.to_string(),
        }
    }

    /// A name for the index that hides no other.
    fn index(&self) -> String {
        let is_taken = |name: &str| {
            self.evidence.variables.iter().any(|it| it.gauge.text.split(['*', '-', '.']).any(|word| word == name))
        };
        (1..).map(|count| "i".repeat(count)).find(|name| !is_taken(name)).unwrap_or_default()
    }

    fn rules(&self) -> Vec<Rule> {
        let (evidence, array, mut rules) = (self.evidence, self.array, Vec::new());
        let (variable, i) = (&evidence.variables[array], self.index());
        let element = |index: &str, clause| spell(evidence, array, &format!("[{index}]"), clause);
        let all =
            |clause, claim: String| format!("\\forall integer {i}; 0 <= {i} < {} ==> {claim}", self.length(clause));
        let length = if let Length::Variable(length) = self.length { Some(length) } else { None };
        // `claims` are the numbers of this claim and of those that it implies.
        let mut offer = |claims: &[usize],
                         other: Option<usize>,
                         is_broken: &dyn Fn(usize) -> Option<bool>,
                         text: &dyn Fn(Clause) -> String| {
            let Some(standing) = evidence.standing(is_broken) else { return };
            let variables = Vec::from_iter([array].into_iter().chain(length).chain(other));
            let parts = claims.iter().map(|claim| format!("(claim {claim} {array} {} 0)", other.unwrap_or(array)));
            let formula = format!("(and true {})", String::from_iter(parts));
            let needs_an_element =
                claims[0] == 10 && evidence.calls().any(|call| self.elements(call).is_some_and(|it| it.0.is_empty()));
            let premises = Vec::from_iter(length.filter(|_| needs_an_element).map(|it| Atom::with(it, Gt, 0.0)));
            rules.push(Rule::about(evidence, Kind::Array, &variables, &premises, standing, |clause| {
                (text(clause), formula.clone())
            }));
        };

        let longer = evidence.calls().filter_map(|call| self.elements(call)).map(|it| it.0.len().saturating_sub(1));
        if longer.sum::<usize>() >= 4 || !variable.is_exact {
            for (claims, relation) in [(&[2][..], Le), (&[3, 2], Lt), (&[4], Ge), (&[5, 4], Gt)] {
                let is_out_of_order = |pair: &[Interval]| relation.decide(pair[0], pair[1]) == Some(false);
                offer(claims, None, &|call| Some(self.elements(call)?.0.windows(2).any(is_out_of_order)), &|clause| {
                    let (left, right) = (element(&format!("{i} - 1"), clause), element(&i, clause));
                    format!(
                        "\\forall integer {i}; 0 < {i} < {} ==> {left} {} {right}",
                        self.length(clause),
                        relation.symbol()
                    )
                });
            }
        }
        let breaks = |call, relation: super::rule::Relation, limit| {
            Some(self.elements(call)?.0.iter().any(|&it| relation.decide(it, limit) == Some(false)))
        };
        let is_unsigned = matches!(
            evidence.source.ty(variable.gauge.ty),
            retrocheck_program::source::Type::Integer { signed: false, .. }
        );
        for (claims, relation) in [(&[7, 6][..], Gt), (&[6], Ge)].into_iter().take(if is_unsigned { 1 } else { 2 }) {
            offer(claims, None, &|call| breaks(call, relation, [0.0; 2]), &|clause| {
                all(clause, format!("{} {} 0", element(&i, clause), relation.symbol()))
            });
        }
        for result in evidence.indices(|it| it.is_after && it.is_quantity()) {
            let (value, name) = (|call| evidence.variables[result].at(call), &evidence.variables[result].gauge.text);
            let whole = |call| self.elements(call).filter(|it| it.1).map(|it| it.0);
            for (claim, relation) in [(8, Le), (9, Ge)] {
                // A bound that no element reaches is a matter of sizes, and no rule.
                let touches = |call| {
                    Some(
                        self.elements(call)?
                            .0
                            .iter()
                            .any(|&it| Eq.decide(it, value(call).unwrap_or([f64::NAN; 2])) != Some(false)),
                    )
                };
                if evidence.calls().filter(|&call| touches(call) == Some(true)).count() * 2 > evidence.calls().len() {
                    offer(&[claim], Some(result), &|call| breaks(call, relation, value(call)?), &|clause| {
                        all(clause, format!("{} {} {name}", element(&i, clause), relation.symbol()))
                    });
                }
            }
            let is_missing = |call| {
                let (elements, value) = (whole(call).filter(|it| !it.is_empty())?, value(call)?);
                Some(elements.iter().all(|&it| Eq.decide(it, value) == Some(false)))
            };
            offer(&[10], Some(result), &is_missing, &|clause| {
                format!("\\exists integer {i}; 0 <= {i} < {} && {} == {name}", self.length(clause), element(&i, clause))
            });
            let sum = |call| Some(whole(call)?.iter().fold([0.0; 2], |sum, it| [sum[0] + it[0], sum[1] + it[1]]));
            offer(&[11], Some(result), &|call| Some(Eq.decide(sum(call)?, value(call)?) == Some(false)), &|clause| {
                format!(
                    "{name} == \\sum(0, {} - 1, \\lambda integer {i}; {})",
                    self.length(clause),
                    element(&i, clause)
                )
            });
        }
        if variable.is_after || !variable.guards.is_empty() {
            return rules;
        }
        let (text, standing) = (&variable.gauge.text, Standing::Unbroken);
        let rule = |kind, clause, conclusion, formula| Rule {
            kind,
            clause,
            premises: Vec::new(),
            conclusion,
            formula,
            standing,
        };
        if variable.gauge.sort == (Sort::Array { length: None }) {
            let valid = format!("\\valid_read({text} + (0 .. {} - 1))", self.length(Clause::Requires));
            rules.push(rule(Kind::NonNull, Clause::Requires, valid, format!("(claim 12 {array} 0 0)")));
        }
        if !variable.is_changed {
            let same = all(Clause::Ensures, format!("{text}[{i}] == \\old({text}[{i}])"));
            rules.push(rule(Kind::Unchanged, Clause::Ensures, same, unchanged(array)));
        }
        rules
    }
}

/// How `assigns` names the elements.
pub fn locations(evidence: &Evidence, array: usize) -> Option<String> {
    let (slice, variable) = (Slice::of(evidence, array)?, &evidence.variables[array]);
    let length = match variable.gauge.sort {
        Sort::Array { length: Some(length) } => length.to_string(),
        _ => slice.length(Clause::Assigns),
    };
    Some(format!("{}[0 .. {length} - 1]", variable.gauge.text))
}
