//! Lowering one function, block by block.

use retrocheck_program::archive::{UnitFunction, UnitLocal, UnitOp};
use rustc_hash::{FxHashMap, FxHashSet};

use super::UnitContext;
use super::constants::Constants;
use super::registers::Registers;
use super::restrictions::Restrictions;
use crate::llvm::{Block, Value};
use crate::plan::{FunctionPlan, PlanStep, VariableAddress, named_global};
use crate::uses::{base_of, intrinsic};

/// The state of lowering one function. `None` from any of its methods means that replay has no model for the
/// instruction.
pub struct Lowering<'a, 'm> {
    pub unit: &'a UnitContext<'m>,
    pub constants: &'a mut Constants<'m>,
    pub source: Value<'m>,
    pub out: UnitFunction,
    pub registers: Registers<'m>,
    pub restrictions: Restrictions<'m>,
    /// Blocks have the first labels, in their order.
    pub block_labels: FxHashMap<Block<'m>, u32>,
    label_count: u32,
    /// Those that were made for the instruction at hand, and are not in the code yet.
    unplaced_labels: Vec<u32>,
    /// The instructions whose choice the trace holds.
    pub decisions: FxHashSet<Value<'m>>,
    /// For the globals that have been asked about, whether the function's text names a part of each.
    pub named_parts: FxHashMap<String, bool>,
    /// The plan's steps for the instruction at hand.
    pub steps: Vec<&'a PlanStep>,
}

pub fn lower_function<'m>(
    unit: &UnitContext<'m>,
    constants: &mut Constants<'m>,
    source: Value<'m>,
    plan: &FunctionPlan,
) -> UnitFunction {
    let instructions = source.instructions();
    let blocks = source.blocks();
    let (restrictions, writable_locals) = Restrictions::of(unit, source, plan, &instructions);
    let out = UnitFunction {
        symbol: constants.symbols.ids[&source],
        open: plan.open,
        parameters: Vec::new(),
        variadic: source.value_type().is_variadic(),
        results: Vec::new(),
        callback_logs: plan.callback_logs.clone(),
        run_logs: plan.run_logs.clone(),
        register_count: 0,
        code: Vec::new(),
        locals: Vec::new(),
        writable_locals,
    };
    let mut lowering = Lowering {
        unit,
        constants,
        source,
        out,
        registers: Registers::new(&instructions, &restrictions.assigned_constants),
        restrictions,
        label_count: blocks.len() as u32,
        unplaced_labels: Vec::new(),
        block_labels: blocks.iter().copied().zip(0..).collect(),
        decisions: (plan.steps.iter().filter(|(_, step)| matches!(step, PlanStep::Decide(_))))
            .filter_map(|&(position, _)| instructions.get(position as usize).copied())
            .collect(),
        named_parts: FxHashMap::default(),
        steps: Vec::new(),
    };
    if lowering.declare_signature().is_none() {
        lowering.give_up(format!("the parameters or result of {}()", source.symbol()));
    }
    lowering.lower_body(&instructions, plan);
    lowering.out.locals = plan.locals.iter().map(|storage| lowering.local(storage, &instructions)).collect();
    UnitFunction { register_count: lowering.registers.count(), ..lowering.out }
}

impl<'a, 'm> Lowering<'a, 'm> {
    fn lower_body(&mut self, instructions: &[Value<'m>], plan: &'a FunctionPlan) {
        let (mut steps, mut lines) = (plan.steps.iter().peekable(), plan.lines.iter().peekable());
        let mut block = None;
        for (position, &instruction) in (0..).zip(instructions) {
            if block.replace(instruction.block()) != block {
                self.place_label(self.block_labels[&instruction.block()]);
                self.registers.start_block();
            }
            if let Some(line) = lines.next_if(|line| line.from == position) {
                self.emit(UnitOp::Line { file: line.file, line: line.line });
            }
            self.steps =
                std::iter::from_fn(|| steps.next_if(|(at, _)| *at == position)).map(|(_, step)| step).collect();
            if self.lower_with_steps(instruction, instructions).is_none() {
                let name = intrinsic(instruction).or(instruction.opcode().map(|opcode| format!("{opcode:?}")));
                let name = name.unwrap_or_default().trim_start_matches("LLVM").to_lowercase();
                self.give_up(format!("this use of LLVM's `{name}`"));
            }
            self.registers.note_uses_by(instruction);
        }
    }

    fn lower_with_steps(&mut self, instruction: Value<'m>, instructions: &[Value<'m>]) -> Option<()> {
        for step in self.steps.clone() {
            match *step {
                PlanStep::Cut { writes, .. } => self.emit(UnitOp::Cut { writes }),
                PlanStep::Commit => self.emit(UnitOp::Commit),
                PlanStep::Iteration => self.emit(UnitOp::Iterate),
                PlanStep::LogOperand(operand) => self.learn(instruction.operand(operand))?,
                PlanStep::LogVariable { position, slot } => {
                    let value = self.own_scalar(*instructions.get(position as usize)?)?;
                    self.emit(UnitOp::LearnAddress { value, slot });
                }
                PlanStep::Locate(operand) => {
                    let start = named_global(instruction.operand(operand))?;
                    let at = self.constants.scalar(self.unit.module, base_of(start));
                    let at = self.constants.operand(at);
                    self.emit(UnitOp::Observe { at });
                }
                PlanStep::BeginObserving => self.emit(UnitOp::BeginObserving),
                PlanStep::Tickets { before: true, .. } => self.emit(UnitOp::Ticket),
                _ => {}
            }
        }
        self.restricted_instruction(instruction)?;
        if self.steps.iter().any(|step| matches!(step, PlanStep::Tickets { after: true, .. })) {
            self.emit(UnitOp::Ticket);
        }
        Some(())
    }

    pub fn has_step(&self, step: &PlanStep) -> bool {
        self.steps.contains(&step)
    }

    pub fn learn(&mut self, value: Value<'m>) -> Option<()> {
        for (register, scalar) in self.read_all(value)?.into_iter().zip(self.scalars(value.ty())?) {
            self.emit(UnitOp::Learn { value: register, width: scalar.width });
        }
        Some(())
    }

    pub fn emit(&mut self, op: UnitOp) {
        self.out.code.push(op);
    }

    pub fn give_up(&mut self, why: String) {
        self.out.code.extend(self.unplaced_labels.drain(..).map(UnitOp::Label));
        self.emit(UnitOp::Unsupported(why));
    }

    pub fn new_label(&mut self) -> u32 {
        self.unplaced_labels.push(self.label_count);
        self.label_count += 1;
        self.label_count - 1
    }

    pub fn place_label(&mut self, label: u32) {
        self.unplaced_labels.retain(|&other| other != label);
        self.emit(UnitOp::Label(label));
    }

    fn local(&mut self, storage: &VariableAddress, instructions: &[Value<'m>]) -> UnitLocal {
        let found = match storage {
            VariableAddress::NotFound => None,
            VariableAddress::Constant(storage) | VariableAddress::PartlyConstant(storage) => {
                return self.local(storage, instructions);
            }
            VariableAddress::Instruction(position) => {
                instructions.get(*position as usize).and_then(|&it| self.storage(it))
            }
            VariableAddress::Indirect(position) => {
                match instructions.get(*position as usize).and_then(|&it| self.storage(it)) {
                    Some(UnitLocal::Register(register, _)) => Some(UnitLocal::Address(register)),
                    _ => None,
                }
            }
            VariableAddress::Parameter(index) => {
                self.source.parameters().get(*index as usize).and_then(|&it| self.storage(it))
            }
            VariableAddress::Global(name) => {
                self.unit.module.variable(name).map(|it| UnitLocal::Static(self.constants.symbols.ids[&it]))
            }
        };
        found.unwrap_or(UnitLocal::NotFound)
    }
}
