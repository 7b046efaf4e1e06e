//! Taking decisions from the trace, and adding what they show to the path.

use retrocheck_program::ir::{Chosen, Comparison, IntOperator, Reg, Switch};

use super::Machine;
use crate::memory::Memory;
use crate::reason::Stop;
use crate::values::Value;

impl Machine<'_> {
    fn path_id(&mut self) -> Result<u64, Stop> {
        self.path.take().map_or_else(|| self.reader.path_id(), Ok)
    }

    /// By the end of a stretch, its decisions have used up the id.
    pub(super) fn end_stretch(&mut self) -> Result<(), Stop> {
        if self.path_id()? == 0 { Ok(()) } else { Err(Stop::Contradiction) }
    }

    pub(super) fn go_to(&mut self, target: u32) {
        self.frames.last_mut().expect("an op runs in a frame").next = target as usize;
    }

    pub(super) fn decide(
        &mut self,
        condition: Option<Reg>,
        threshold: u8,
        below: bool,
        if_true: u32,
        if_false: u32,
    ) -> Result<(), Stop> {
        let id = self.path_id()?;
        let is_true = (id < threshold.into()) == below;
        self.path = Some(id.checked_sub(threshold.into()).unwrap_or(id));
        if let Some(condition) = condition.map(|register| self.get(register))
            && self.heeds(condition)
        {
            self.memory.assume(condition, is_true)?;
        }
        self.go_to(if is_true { if_true } else { if_false });
        Ok(())
    }

    pub(super) fn switch(&mut self, switch: &Switch) -> Result<(), Stop> {
        let subject = switch.subject.map(|(register, width)| (self.memory.settle(self.get(register)), width));
        let known = subject.and_then(|(value, _)| self.memory.known_bits(value)).filter(|_| switch.labels.is_empty());
        let by_value = known.map(|bits| switch.cases.binary_search_by_key(&bits, |&(value, _)| value));
        let by_value = by_value.map(|found| found.map_or(0, |case| switch.cases[case].1 as usize));
        let choice = match &switch.how {
            Chosen::ByPath(choices) => {
                let id = self.path_id()?;
                let (start, choice) = choices[choices.partition_point(|&(start, _)| u64::from(start) <= id) - 1];
                self.path = Some(id - u64::from(start));
                choice.into()
            }
            Chosen::ByLog => self.reader.number()? as usize,
            Chosen::ByValue => {
                by_value.ok_or_else(|| Stop::unsupported("a switch on a variable that has no value yet"))?
            }
        };
        let target = *switch.targets.get(choice).ok_or(Stop::Contradiction)?;
        match (by_value, subject) {
            (Some(expected), _) if expected != choice => return Err(Stop::Contradiction),
            (None, Some((value, width))) if self.heeds(value) => self.assume_choice(switch, choice, value, width)?,
            _ => {}
        }
        self.go_to(target);
        Ok(())
    }

    /// Whether a decision on this value is to be added to the path.
    fn heeds(&mut self, subject: Value) -> bool {
        self.memory.open_decisions += u64::from(subject.symbol().is_some());
        self.memory.heeds_decisions || subject.symbol().is_none()
    }

    fn assume_choice(&mut self, switch: &Switch, choice: usize, subject: Value, width: u8) -> Result<(), Stop> {
        let memory = &mut self.memory;
        if let Some(&label) = switch.labels.get(choice) {
            let is_label = memory.compare(Comparison::Eq, subject, Value::pointer(Memory::global(label), 0), 64);
            return memory.assume(is_label, true);
        }
        let mut is_a_case = Value::known(0);
        // The default is taken when the subject is none of the values that lead elsewhere.
        for &(value, _) in switch.cases.iter().filter(|&&(_, leads_to)| (leads_to as usize == choice) != (choice == 0))
        {
            let value = memory.bits(value, width.into());
            let equal = memory.compare(Comparison::Eq, subject, value, width);
            if choice == 0 {
                memory.assume(equal, false)?;
            } else {
                is_a_case = memory.binary(IntOperator::Or, is_a_case, equal, 1);
            }
        }
        memory.assume(is_a_case, choice != 0)
    }
}
