//! Lowering one function, block by block.

use rustc_hash::{FxHashMap, FxHashSet};

use super::UnitContext;
use super::constants::Constants;
use super::registers::Registers;
use super::restrictions::Restrictions;
use crate::ir::{Function, LocalStorage, Op};
use crate::llvm::{Block, Value};
use crate::plan::{FunctionPlan, Step, Storage};
use crate::usage::intrinsic;

/// `None` from any step of lowering means that replay has no model for the instruction.
pub struct Lowering<'a> {
    pub unit: &'a UnitContext<'a>,
    pub constants: &'a mut Constants,
    pub source: Value,
    pub out: Function,
    pub registers: Registers,
    pub restrictions: Restrictions,
    /// The op that each label stands for. Until the end, targets are indices into this.
    pub labels: Vec<u32>,
    pub block_labels: FxHashMap<Block, u32>,
    /// The instructions whose choice the trace holds.
    pub decisions: FxHashSet<Value>,
    /// The position in the code of the latest label.
    last_label: Option<usize>,
    /// The plan's steps for the instruction at hand.
    pub steps: Vec<&'a Step>,
}

pub fn lower_function<'a>(
    unit: &'a UnitContext<'a>,
    constants: &'a mut Constants,
    source: Value,
    plan: &'a FunctionPlan,
) -> Function {
    let instructions = source.instructions();
    let blocks = source.blocks();
    let (restrictions, writable_locals) = Restrictions::of(unit, source, plan, &instructions);
    let out = Function {
        name: source.symbol(),
        unit: unit.id,
        address: constants.symbols.define(source, unit.id.0 as usize, unit.functions),
        open: plan.open,
        parameters: Vec::new(),
        variadic: source.value_type().is_variadic(),
        results: Vec::new(),
        callback_logs: plan.callback_logs.clone(),
        run_logs: plan.run_logs.clone(),
        register_count: 0,
        code: Vec::new(),
        calls: Vec::new(),
        switches: Vec::new(),
        lists: Vec::new(),
        unsupported: Vec::new(),
        locals: Vec::new(),
        writable_locals,
        lines: Vec::new(),
    };
    let mut lowering = Lowering {
        unit,
        constants,
        source,
        out,
        registers: Registers::new(&instructions),
        restrictions,
        labels: vec![0; blocks.len()],
        block_labels: blocks.iter().copied().zip(0..).collect(),
        decisions: (plan.steps.iter().filter(|(_, step)| matches!(step, Step::Decide(_))))
            .filter_map(|&(position, _)| instructions.get(position as usize).copied())
            .collect(),
        last_label: None,
        steps: Vec::new(),
    };
    if lowering.declare_signature().is_none() {
        lowering.give_up(format!("the parameters or result of {}()", source.symbol()));
    }
    lowering.lower_body(&instructions, plan);
    lowering.out.locals = plan.locals.iter().map(|storage| lowering.local(storage, &instructions)).collect();
    lowering.finish()
}

impl<'a> Lowering<'a> {
    fn lower_body(&mut self, instructions: &[Value], plan: &'a FunctionPlan) {
        let (mut steps, mut lines) = (plan.steps.iter().peekable(), plan.lines.iter().peekable());
        let mut block = None;
        for (position, &instruction) in (0..).zip(instructions) {
            if block.replace(instruction.block()) != block {
                self.place_label(self.block_labels[&instruction.block()]);
                self.registers.start_block();
            }
            if let Some(line) = lines.next_if(|line| line.from == position) {
                self.out.lines.push((self.out.code.len() as u32, self.unit.first_file + line.file, line.line));
            }
            self.steps =
                std::iter::from_fn(|| steps.next_if(|(at, _)| *at == position)).map(|(_, step)| step).collect();
            if self.steps_before(instruction).and_then(|()| self.restricted_instruction(instruction)).is_none() {
                let name = intrinsic(instruction).or(instruction.opcode().map(|opcode| format!("{opcode:?}")));
                let name = name.unwrap_or_default().trim_start_matches("LLVM").to_lowercase();
                self.give_up(format!("this use of LLVM's `{name}`"));
            }
            self.registers.note_uses_by(instruction);
        }
    }

    fn steps_before(&mut self, instruction: Value) -> Option<()> {
        for step in self.steps.clone() {
            match *step {
                // One that writes nothing matters only at a loop head, where it lets replay leave an endless loop.
                Step::Cut { writes, .. } if writes || self.is_at_label() => self.emit(Op::Cut { writes }),
                Step::Lap => self.emit(Op::Cut { writes: false }),
                Step::LogOperand(operand) => self.learn(instruction.operand(operand))?,
                _ => {}
            }
        }
        Some(())
    }

    pub fn is_at_label(&self) -> bool {
        self.last_label == Some(self.out.code.len())
    }

    pub fn has_step(&self, step: &Step) -> bool {
        self.steps.contains(&step)
    }

    pub fn learn(&mut self, value: Value) -> Option<()> {
        for (register, scalar) in self.read_all(value)?.into_iter().zip(self.scalars(value.ty())?) {
            self.emit(Op::Learn { value: register, width: scalar.width });
        }
        Some(())
    }

    pub fn emit(&mut self, op: Op) {
        self.out.code.push(op);
    }

    pub fn give_up(&mut self, why: String) {
        self.emit(Op::Unsupported { why: self.out.unsupported.len() as u32 });
        self.out.unsupported.push(why);
    }

    pub fn new_label(&mut self) -> u32 {
        self.labels.push(0);
        self.labels.len() as u32 - 1
    }

    pub fn place_label(&mut self, label: u32) {
        if !self.is_at_label() && matches!(self.out.code.last(), Some(&Op::Jump { target }) if target == label) {
            self.out.code.pop();
        }
        self.labels[label as usize] = self.out.code.len() as u32;
        self.last_label = Some(self.out.code.len());
    }

    fn local(&mut self, storage: &Storage, instructions: &[Value]) -> LocalStorage {
        let found = match storage {
            Storage::NotFound => None,
            Storage::Constant(storage) | Storage::PartlyConstant(storage) => return self.local(storage, instructions),
            Storage::Instruction(position) => instructions.get(*position as usize).and_then(|&it| self.storage(it)),
            Storage::Indirect(position) => {
                match instructions.get(*position as usize).and_then(|&it| self.storage(it)) {
                    Some(LocalStorage::Register(register, _)) => Some(LocalStorage::Address(register)),
                    _ => None,
                }
            }
            Storage::Parameter(index) => self.source.parameters().get(*index as usize).and_then(|&it| self.storage(it)),
            Storage::Global(name) => {
                self.unit.module.variable(name).map(|it| LocalStorage::Global(self.constants.symbols.ids[&it]))
            }
        };
        found.unwrap_or(LocalStorage::NotFound)
    }

    fn finish(mut self) -> Function {
        let past_jump = |label: u32| match self.out.code.get(self.labels[label as usize] as usize) {
            Some(&Op::Jump { target }) => target,
            _ => label,
        };
        // Going straight to where a jump leads skips the empty blocks of unoptimised code.
        let ops: Vec<u32> =
            (0..self.labels.len() as u32).map(|label| self.labels[past_jump(past_jump(label)) as usize]).collect();
        let switch_targets = self.out.switches.iter_mut().flat_map(|switch| &mut switch.targets);
        for target in self.out.code.iter_mut().flat_map(Op::targets).chain(switch_targets) {
            *target = ops[*target as usize];
        }
        self.out.register_count = self.registers.count();
        self.out
    }
}
