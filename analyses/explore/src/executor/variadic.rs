//! Notices a `va_arg` past the last argument. It reads garbage and need not crash, so no test can confirm it.

use retrocheck_replay::Value;
use retrocheck_replay::interpreter::VariableArguments;

/// The calls of variadic functions that are under way, each with its depth.
#[derive(Default)]
pub(super) struct VariadicCalls(Vec<(usize, VariableArguments)>);

impl VariadicCalls {
    pub fn enter(&mut self, depth: usize, arguments: Option<VariableArguments>) {
        self.0.extend(arguments.map(|arguments| (depth, arguments)));
    }

    pub fn leave(&mut self, depth: usize) {
        self.0.pop_if(|(own, _)| *own == depth);
    }

    /// Whether an access is to an area of variable arguments, and may go outside those that were passed.
    pub fn is_past_arguments(&self, pointer: Value, bytes: u64) -> bool {
        let parts = self.0.iter().flat_map(|(_, arguments)| arguments.filled());
        let mut parts = parts.filter(|(area, ..)| area.object() == pointer.object()).peekable();
        let is_within = |(_, start, end): (Value, u32, u32)| {
            let offset = pointer.offset().as_known();
            offset.is_some_and(|offset| u64::from(start) <= offset && offset.saturating_add(bytes) <= u64::from(end))
        };
        parts.peek().is_some() && !parts.any(is_within)
    }
}
