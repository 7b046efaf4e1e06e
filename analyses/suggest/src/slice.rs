//! An array, together with the variable or constant that seems to be its length.

use std::cmp::Reverse;

use crate::evidence::{Evidence, ValueColumn};
use crate::observe::{Interval, MAX_ELEMENTS, VariableSort};
use crate::rule::{ClauseKind, spell};

pub struct ArraySlice<'a> {
    pub evidence: &'a Evidence<'a>,
    pub array: usize,
    /// A name for a quantifier's index that hides no variable.
    pub index: String,
    length: Length,
}

#[derive(Clone, Copy)]
enum Length {
    Variable(usize),
    Fixed(u64),
}

impl<'a> ArraySlice<'a> {
    pub fn of(evidence: &'a Evidence<'a>, array: usize) -> Option<Self> {
        let length = match (counter(evidence, array), evidence.variables[array].info.sort) {
            (Some(counter), _) => Length::Variable(counter),
            (None, VariableSort::Array { length: Some(length @ 2..) }) => Length::Fixed(length),
            _ => return None,
        };
        let words = Vec::from_iter(evidence.variables.iter().flat_map(|it| it.info.text.split(['*', '-', '.'])));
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
        match (self.variable().info.sort, &self.variable().info.text) {
            (VariableSort::Array { length: Some(length) }, text) => {
                format!("{text}[0 .. {}]", length.saturating_sub(1))
            }
            (_, text) => format!("{text}[0 .. {} - 1]", self.length(ClauseKind::Assigns)),
        }
    }
}

/// Guesses the variable that holds an array's length. Of the integers beside it that seldom exceed its object's size,
/// it takes one that mostly equals that size, or else the nearest.
fn counter(evidence: &Evidence, array: usize) -> Option<usize> {
    let (elements, calls) = (&evidence.variables[array], evidence.calls());
    let owner = |it: &ValueColumn| it.info.text.rfind(['>', '.']).map(|end| it.info.text[..end].to_owned());
    let position = |index: usize| evidence.indices(|it| it.info == evidence.variables[index].info)[0];
    let integers = evidence.indices(|it| {
        let is_current = if it.is_after { elements.is_after } else { !(elements.is_after && it.is_changed) };
        let may_count =
            matches!(it.info.sort, VariableSort::Integer { .. }) && it.names.is_empty() && it.range[1] > 1.0;
        is_current && may_count && !it.info.is_of_result() && owner(it) == owner(elements)
    });
    let scored = integers.into_iter().filter_map(|index| {
        let sizes = calls.clone().filter(|&call| elements.readings[call].len() < MAX_ELEMENTS);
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
pub fn is_first_element(evidence: &Evidence, variable: usize) -> bool {
    let Some(pointer) = evidence.variables[variable].info.text.strip_prefix('*') else { return false };
    let arrays = evidence.indices(|it| !it.is_scalar() && it.info.text == pointer);
    arrays.into_iter().any(|array| counter(evidence, array).is_some())
}
