//! Which values of its subject lead to each choice of a `switch` or a computed goto.

use retrocheck_program::ir::{Comparison, IntOperator, Switch};

use crate::state::State;
use crate::value::Value;

/// The choice that a known subject leads to.
pub fn known_choice(state: &State, switch: &Switch, subject: Value) -> Option<usize> {
    if !switch.labels.is_empty() {
        let label = state.memory.global_at(subject)?;
        return switch.labels.iter().position(|&it| it == label);
    }
    let bits = state.known_bits(subject)?;
    let case = switch.cases.binary_search_by_key(&bits, |&(value, _)| value);
    Some(case.map_or(0, |case| switch.cases[case].1 as usize))
}

/// For each case whose choice is `wanted`: that choice, and whether the subject is the case's value.
pub fn case_tests(
    state: &mut State,
    switch: &Switch,
    (subject, width): (Value, u8),
    wanted: impl Fn(usize) -> bool,
) -> Vec<(usize, Value)> {
    let cases = switch.cases.iter().filter(|&&(_, choice)| wanted(choice as usize));
    let tests = cases.map(|&(value, choice)| {
        let value = state.bits(value, width.into());
        (choice as usize, state.compare(Comparison::Eq, subject, value, width))
    });
    tests.collect()
}

/// Whether the subject leads to a choice other than the default, which is choice 0.
pub fn leads_to(state: &mut State, switch: &Switch, subject: (Value, u8), choice: usize) -> Value {
    let tests = case_tests(state, switch, subject, |it| it == choice);
    tests.into_iter().fold(Value::known(0), |earlier, (_, is_case)| state.binary(IntOperator::Or, earlier, is_case, 1))
}
