//! An array with what seems to give its length.

use std::cmp::Reverse;

use retrocheck_explain::story::{Interval, MOST_ELEMENTS, Sort};

use crate::evidence::{SampledCalls, ValueColumn};
use crate::rule::{ClauseKind, spell};

pub struct ArraySlice<'a> {
    pub evidence: &'a SampledCalls<'a>,
    pub array: usize,
    /// A name for an index that hides no other.
    pub index: String,
    length: Length,
}

#[derive(Clone, Copy)]
enum Length {
    Variable(usize),
    Fixed(u64),
}

impl<'a> ArraySlice<'a> {
    pub fn of(evidence: &'a SampledCalls<'a>, array: usize) -> Option<Self> {
        let length = match (counter(evidence, array), evidence.variables[array].gauge.sort) {
            (Some(counter), _) => Length::Variable(counter),
            (None, Sort::Array { length: Some(length @ 2..) }) => Length::Fixed(length),
            _ => return None,
        };
        let words = Vec::from_iter(evidence.variables.iter().flat_map(|it| it.gauge.text.split(['*', '-', '.'])));
        let index = (1..).map(|count| "i".repeat(count)).find(|name| !words.contains(&name.as_str()))?;
        Some(Self { evidence, array, index, length })
    }

    pub fn variable(&self) -> &'a ValueColumn<'a> {
        &self.evidence.variables[self.array]
    }

    /// The variable that holds the length, unless that is fixed.
    pub fn counter(&self) -> Option<usize> {
        if let Length::Variable(counter) = self.length { Some(counter) } else { None }
    }

    fn count(&self, call: usize) -> Option<Interval> {
        match self.length {
            Length::Variable(counter) => self.evidence.variables[counter].at(call),
            Length::Fixed(length) => Some([length as f64; 2]),
        }
    }

    /// The elements that could be read in a call, up to the array's length.
    pub fn elements(&self, call: usize) -> Option<&'a [Interval]> {
        let read = self.variable().readings[call];
        Some(&read[..read.len().min(self.count(call)?[0] as usize)])
    }

    /// The elements in a call, if all of them could be read.
    pub fn whole(&self, call: usize) -> Option<&'a [Interval]> {
        self.elements(call).filter(|elements| self.count(call) == Some([elements.len() as f64; 2]))
    }

    pub fn length(&self, clause: ClauseKind) -> String {
        match self.length {
            Length::Variable(counter) => spell(self.evidence, counter, "", clause),
            Length::Fixed(length) => length.to_string(),
        }
    }

    pub fn element(&self, index: &str, clause: ClauseKind) -> String {
        spell(self.evidence, self.array, &format!("[{index}]"), clause)
    }

    /// The array as an `assigns` clause names it.
    pub fn locations(&self) -> String {
        match (self.variable().gauge.sort, &self.variable().gauge.text) {
            (Sort::Array { length: Some(length) }, text) => format!("{text}[0 .. {}]", length.saturating_sub(1)),
            (_, text) => format!("{text}[0 .. {} - 1]", self.length(ClauseKind::Assigns)),
        }
    }
}

/// Guesses the variable that holds an array's length. Of the integers beside it that seldom exceed its object's size,
/// it takes one that mostly equals that size, or else the nearest.
fn counter(evidence: &SampledCalls, array: usize) -> Option<usize> {
    let (elements, calls) = (&evidence.variables[array], evidence.calls());
    let owner = |it: &ValueColumn| it.gauge.text.rfind(['>', '.']).map(|end| it.gauge.text[..end].to_owned());
    let position = |index: usize| evidence.indices(|it| it.gauge == evidence.variables[index].gauge)[0];
    let integers = evidence.indices(|it| {
        let is_current = if it.is_after { elements.is_after } else { !(elements.is_after && it.is_changed) };
        let may_count = matches!(it.gauge.sort, Sort::Integer { .. }) && it.names.is_empty() && it.range[1] > 1.0;
        is_current && may_count && !it.gauge.is_of_result() && owner(it) == owner(elements)
    });
    let scored = integers.into_iter().filter_map(|index| {
        let sizes = calls.clone().filter(|&call| elements.readings[call].len() < MOST_ELEMENTS);
        let sizes = sizes
            .filter_map(|call| Some((evidence.variables[index].at(call)?[0], elements.readings[call].len() as f64)));
        let fills = sizes.clone().filter(|(count, room)| count == room).count();
        let overruns = sizes.filter(|(count, room)| count > room).count();
        let distance = (2 * position(index)).abs_diff(2 * position(array) + 1);
        (overruns * 10 <= calls.len()).then_some((fills * 2 > calls.len(), Reverse(distance), index))
    });
    scored.max().map(|(.., index)| index)
}

/// Whether the variable is `*p`, for a `p` that points to an array.
pub fn is_first_element(evidence: &SampledCalls, variable: usize) -> bool {
    let Some(pointer) = evidence.variables[variable].gauge.text.strip_prefix('*') else { return false };
    let arrays = evidence.indices(|it| !it.is_scalar() && it.gauge.text == pointer);
    arrays.into_iter().any(|array| counter(evidence, array).is_some())
}
