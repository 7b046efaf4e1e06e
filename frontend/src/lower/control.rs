//! Lowering branches, decisions and the moves that phis stand for.

use retrocheck_program::archive::{Chosen, Operand, UnitOp, UnitSwitch};
use rustc_hash::FxHashMap;

use super::function::Lowering;
use super::instruction::lane_width;
use crate::dead_ends::is_promised_away;
use crate::llvm::{Block, Opcode, Value};
use crate::plan::{PlanStep, choices};
use crate::uses::touches_inert_type;

fn phis(block: Block) -> impl Iterator<Item = Value> {
    block.instructions().take_while(|instruction| instruction.is(Opcode::LLVMPHI))
}

fn decision(choices: &[(u8, u8)], condition: Operand, if_true: u32, if_false: u32) -> UnitOp {
    UnitOp::Decide { condition, threshold: choices[1].0, below: choices[0].1 == 0, if_true, if_false }
}

impl<'m> Lowering<'_, 'm> {
    fn chosen(&self) -> Chosen {
        match self.steps.last() {
            Some(PlanStep::Decide(starts)) => {
                let mut choices: Vec<(u8, u8)> = starts.iter().copied().zip(0..=u8::MAX).collect();
                choices.sort_unstable();
                Chosen::ByPath(choices)
            }
            Some(PlanStep::LogChoice) => Chosen::ByLog,
            _ => Chosen::ByValue,
        }
    }

    pub fn terminator(&mut self, instruction: Value<'m>) -> Option<()> {
        if instruction.is(Opcode::LLVMRet) {
            let list = match instruction.operands().next() {
                Some(result) => self.read_all(result)?,
                None => Vec::new(),
            };
            self.emit(UnitOp::Return(list));
            return Some(());
        }
        let blocks = choices(instruction);
        match *blocks {
            [] => self.emit(UnitOp::Unreachable),
            [only] => self.cross(instruction.block(), only)?,
            _ => {
                let label =
                    |&block: &Block| if phis(block).count() > 0 { self.new_label() } else { self.block_labels[&block] };
                let targets: Vec<u32> = blocks.iter().map(label).collect();
                let op = self.branch(instruction, &blocks, &targets)?;
                self.emit(op);
                for (&block, &label) in blocks.iter().zip(&targets).filter(|&(&block, _)| phis(block).count() > 0) {
                    self.place_label(label);
                    self.cross(instruction.block(), block)?;
                }
            }
        }
        Some(())
    }

    fn branch(&mut self, instruction: Value<'m>, blocks: &[Block<'m>], targets: &[u32]) -> Option<UnitOp> {
        let how = self.chosen();
        let is_trusted =
            matches!(how, Chosen::ByValue) || !blocks.iter().any(|&block| is_promised_away(block, &self.decisions));
        if instruction.is(Opcode::LLVMBr) {
            let (condition, if_true, if_false) = (self.read(instruction.operand(0))?, targets[0], targets[1]);
            return Some(match how {
                Chosen::ByPath(choices) if is_trusted => decision(&choices, condition, if_true, if_false),
                Chosen::ByPath(choices) => {
                    let [if_true, if_false] = [0, 1].map(|rank| targets[usize::from(choices[rank].1)]);
                    UnitOp::Follow { threshold: choices[1].0, if_true, if_false }
                }
                _ => UnitOp::Branch { condition, if_true, if_false },
            });
        }
        let mut switch =
            UnitSwitch { how, targets: targets.to_vec(), subject: None, cases: Vec::new(), labels: Vec::new() };
        let has_subject = !instruction.is(Opcode::LLVMCallBr) && !touches_inert_type(instruction);
        if is_trusted && has_subject {
            switch.subject = Some((self.read(instruction.operand(0))?, lane_width(instruction.operand(0))?));
        }
        if instruction.is(Opcode::LLVMSwitch) && has_subject {
            let choice_of: FxHashMap<Block, u32> = blocks.iter().copied().zip(0..).collect();
            for (value, block) in
                instruction.case_values().into_iter().zip(instruction.successors().into_iter().skip(1))
            {
                switch.cases.push((value.integer()?, choice_of[&block]));
            }
            switch.cases.sort_unstable();
        } else if instruction.is(Opcode::LLVMIndirectBr) {
            switch.labels = blocks.iter().map(|&block| self.constants.symbols.label(block)).collect();
        }
        Some(UnitOp::Switch(Box::new(switch)))
    }

    /// Sets the phis of `to`, all at once, and goes there.
    fn cross(&mut self, from: Block<'m>, to: Block<'m>) -> Option<()> {
        let mut moves = Vec::new();
        for phi in phis(to) {
            moves.extend(self.own(phi)?.into_iter().zip(self.read_all(phi.incoming(from)?)?));
        }
        if moves.len() > 1 {
            for (_, source) in &mut moves {
                *source = self.compute(|to| UnitOp::Move { to, from: *source });
            }
        }
        moves.into_iter().for_each(|(to, from)| self.emit(UnitOp::Move { to, from }));
        self.emit(UnitOp::Jump { target: self.block_labels[&to] });
        Some(())
    }

    /// A `?:` that clang made a `select` of.
    pub fn decided_select(&mut self, instruction: Value<'m>) -> Option<()> {
        let Chosen::ByPath(choices) = self.chosen() else { return None };
        let condition = self.read(instruction.operand(0))?;
        let arms = [self.read_all(instruction.operand(1))?, self.read_all(instruction.operand(2))?];
        let result = self.own(instruction)?;
        let (if_true, if_false, end) = (self.new_label(), self.new_label(), self.new_label());
        self.emit(decision(&choices, condition, if_true, if_false));
        for (label, arm) in [if_true, if_false].into_iter().zip(arms) {
            self.place_label(label);
            result.iter().zip(arm).for_each(|(&to, from)| self.emit(UnitOp::Move { to, from }));
            self.emit(UnitOp::Jump { target: end });
        }
        self.place_label(end);
        Some(())
    }
}
