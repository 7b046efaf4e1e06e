//! Branches and switches on known values. A guard leaves it to the interpreter if the trace says otherwise.

use cranelift_codegen::ir::InstBuilder;
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I8, I16};
use retrocheck_program::ir::{Chosen, Reg, Switch};

use super::Translator;
use crate::memory::Memory;

/// The trace has a choice below this in one or two bytes.
const MAX_LOGGED_CHOICES: usize = 1 << 14;

impl Translator<'_, '_> {
    pub(super) fn branch(&mut self, condition: Reg, if_true: u32, if_false: u32) {
        let (condition, if_true, if_false) = (self.number(condition), self.way_to(if_true), self.way_to(if_false));
        self.ins().brif(condition, if_true, &[], if_false, &[]);
    }

    /// It branches on the path id, which the processor has long before the condition. `targets` are by the truth.
    pub(super) fn decide(&mut self, condition: Reg, threshold: u8, below: bool, targets: [u32; 2]) {
        let (condition, id) = (self.number(condition), self.path_id());
        let (is_below, sides) = (
            self.ins().icmp_imm_u(IntCC::UnsignedLessThan, id, i64::from(threshold)),
            [(); 2].map(|()| self.builder.create_block()),
        );
        self.ins().brif(is_below, sides[0], &[], sides[1], &[]);
        let path = self.known.path;
        for (side, is_true, share) in [(sides[0], below, 0), (sides[1], !below, threshold)] {
            self.builder.switch_to_block(side);
            self.known.path = path;
            self.require_constant(condition, if is_true { IntCC::NotEqual } else { IntCC::Equal }, 0);
            self.reduce_path_id(id, share);
            self.jump(targets[usize::from(is_true)]);
        }
    }

    pub(super) fn switch(&mut self, switch: &Switch) {
        let is_usual = |&(_, width): &(Reg, u8)| width <= 64 && (1..MAX_LOGGED_CHOICES).contains(&switch.targets.len());
        let Some((subject, _)) = switch.subject.filter(is_usual) else { return self.exit() };
        let is_goto = !switch.labels.is_empty();
        // A computed goto goes by the object that its label is.
        let (value, mut cases) = if is_goto {
            let label = self.get(subject);
            self.require_constant(label.bits, IntCC::Equal, 0);
            let cases = (0..).zip(&switch.labels).map(|(choice, &label)| (Memory::global(label).0.into(), choice));
            (self.origin(label), cases.collect())
        } else {
            (self.number(subject), switch.cases.clone())
        };
        cases.sort_unstable();
        cases.dedup_by_key(|&mut (value, _)| value);
        if matches!(switch.how, Chosen::ByPath(_)) {
            self.path_id();
        }

        let (failure, profile) = (self.failure(), self.source.profile);
        let is_reached = |target: &u32| profile.is_reached(*target as usize);
        let arms = Vec::from_iter(switch.targets.iter().map(|it| is_reached(it).then(|| self.builder.create_block())));
        let arm = |choice: u32| arms.get(choice as usize).copied().flatten().unwrap_or(failure);
        let mut table = cranelift_frontend::Switch::new();
        cases.retain(|&(value, _)| u64::try_from(value).is_ok());
        cases.into_iter().for_each(|(value, choice)| table.set_entry(value, arm(choice)));
        table.emit(self.builder, value, if is_goto { failure } else { arm(0) });

        let path = self.known.path;
        for (choice, arm) in arms.into_iter().enumerate().filter_map(|(choice, arm)| Some((choice, arm?))) {
            self.builder.switch_to_block(arm);
            self.known.path = path;
            self.take_choice(&switch.how, choice);
            self.jump(switch.targets[choice]);
        }
    }

    /// Takes a choice from the trace, behind a guard that it is this one.
    fn take_choice(&mut self, how: &Chosen, choice: usize) {
        match how {
            Chosen::ByValue => {}
            Chosen::ByLog => {
                let (low, high) = (choice as u64 % 0x80, choice as u64 / 0x80);
                let (ty, bytes) = if high == 0 { (I8, low) } else { (I16, high << 8 | 0x80 | low) };
                let item = self.peek(ty);
                self.require_constant(item.bits, IntCC::Equal, bytes);
                self.take(item);
            }
            Chosen::ByPath(choices) => {
                let id = self.path_id();
                let Some(position) = choices.iter().position(|&(_, it)| usize::from(it) == choice) else {
                    return self.require_that(id, IntCC::NotEqual, id);
                };
                let start = choices[position].0;
                self.require_constant(id, IntCC::UnsignedGreaterThanOrEqual, start.into());
                if let Some(&(end, _)) = choices.get(position + 1) {
                    self.require_constant(id, IntCC::UnsignedLessThan, end.into());
                }
                self.reduce_path_id(id, start);
            }
        }
    }
}
