//! Taking decisions from the trace, and adding what they show to the path.

use retrocheck_program::ir::{Chosen, Comparison, Reg, Switch};

use super::Replayer;
use crate::interpreter::{self, PathCoding, Storage};
use crate::memory::Memory;
use crate::stop::Stop;
use crate::value::Value;

impl Replayer<'_, '_> {
    /// Takes what is left of the current acyclic region's path id, and reads it if no decision has yet.
    pub(super) fn path_id(&mut self) -> Result<u64, Stop> {
        self.at.path.take().map_or_else(|| self.at.reader.path_id(), Ok)
    }

    /// Whether the run took a two-way branch on its true side.
    pub(super) fn decide(&mut self, condition: Option<Reg>, coding: PathCoding) -> Result<bool, Stop> {
        let (id, threshold) = (self.path_id()?, u64::from(coding.threshold));
        let is_true = (id < threshold) == coding.below;
        self.at.path = Some(id.checked_sub(threshold).unwrap_or(id));
        if let Some(condition) = condition.map(|register| self.thread.get(register))
            && self.heeds(condition)
        {
            self.thread.state.assume(condition, is_true)?;
        }
        Ok(is_true)
    }

    /// The op at which the run went on after a switch.
    pub(super) fn choose(&mut self, switch: &Switch) -> Result<u32, Stop> {
        let (thread, state) = (&self.thread, &self.thread.state);
        let subject = switch.subject.map(|(register, width)| (state.simplify(thread.get(register)), width));
        // Two labels may share an address, so a known one does not show which was taken.
        let by_value = subject
            .filter(|_| switch.labels.is_empty())
            .and_then(|(value, _)| interpreter::known_choice(state, switch, value));
        let choice = match &switch.how {
            Chosen::ByPath(choices) => {
                let id = self.path_id()?;
                let (start, choice) = choices[choices.partition_point(|&(start, _)| u64::from(start) <= id) - 1];
                self.at.path = Some(id - u64::from(start));
                choice.into()
            }
            Chosen::ByLog => self.at.reader.number()? as usize,
            Chosen::ByValue => {
                by_value.ok_or_else(|| Stop::unsupported("a switch on a variable that has no value yet"))?
            }
        };
        let target = *switch.targets.get(choice).ok_or(Stop::Contradiction)?;
        match (by_value, subject) {
            (Some(expected), _) if expected != choice => self.thread.state.tolerate(Stop::Contradiction)?,
            (None, Some(subject)) if self.heeds(subject.0) => self.assume_choice(switch, choice, subject)?,
            _ => {}
        }
        Ok(target)
    }

    /// Counts a decision on this value, and says whether to add it to the path.
    fn heeds(&mut self, subject: Value) -> bool {
        let state = &mut self.thread.state;
        state.open_decisions += u64::from(subject.symbol().is_some());
        state.heeds_decisions || subject.symbol().is_none()
    }

    fn assume_choice(&mut self, switch: &Switch, choice: usize, subject: (Value, u8)) -> Result<(), Stop> {
        let state = &mut self.thread.state;
        let is_chosen = match switch.labels.get(choice) {
            Some(&label) => state.compare(Comparison::Eq, subject.0, Value::pointer(Memory::global(label), 0), 64),
            // The default is taken when the subject is none of the values that lead elsewhere.
            None if choice == 0 => {
                let tests = interpreter::case_tests(state, switch, subject, |choice| choice != 0);
                return tests.into_iter().try_for_each(|(_, is_case)| state.assume(is_case, false));
            }
            None => interpreter::leads_to(state, switch, subject, choice),
        };
        state.assume(is_chosen, true)
    }
}
