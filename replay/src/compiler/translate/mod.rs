//! Translates a function's ops to Cranelift's IR. This file has the way through the code, with guards, exits and steps.

mod calls;
mod copies;
mod decisions;
mod floats;
mod integers;
mod memory;
mod registers;
mod trace;
mod visits;

use std::mem::offset_of;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I32, I64};
use cranelift_codegen::ir::{self, AbiParam, Block, InstBuilder, JumpTableData, MemFlagsData, SigRef, Signature, Type};
use cranelift_codegen::isa::CallConv;
use cranelift_frontend::{FuncInstBuilder, FunctionBuilder};
use retrocheck_program::ir::{Function, FunctionId, Op, Reg};

use self::registers::{Held, Registers};
use super::callees::Callees;
use super::context::{Context, Outcome};
use super::{Profile, flow};
use crate::image::Image;

/// Every access is within bounds by then, but need not be aligned.
const CHECKED: MemFlagsData = MemFlagsData::new().with_notrap();
/// More would make offsets too long for an instruction.
const MAX_REGISTERS: u32 = 1 << 24;
/// The rest of a function is left to the interpreter, so that compiling takes a bounded time and memory.
const MAX_OPS: usize = 8_000;
/// No value is kept for more ops than this. Many long-lived ones would make register allocation quadratic.
const MAX_AGE: usize = 100;

/// A function that is to be compiled.
pub(super) struct Source<'s> {
    pub image: &'s Image,
    pub callees: &'s Callees,
    pub id: FunctionId,
    pub profile: &'s Profile,
    pub is_observing: bool,
}

impl Source<'_> {
    /// Linking has checked the registers' numbers, but a forged archive could still give a constant a value.
    pub fn is_well_formed(&self) -> bool {
        let function = self.image.program.function(self.id);
        let of_calls = function.calls.iter().flat_map(|call| &call.results).map(|part| part.register);
        let mut results = function.code.iter().filter_map(|op| op.result()).chain(of_calls);
        let is_small = function.register_count < MAX_REGISTERS && self.image.constants.len() < MAX_REGISTERS as usize;
        is_small && !function.code.is_empty() && !results.any(Reg::is_constant)
    }
}

/// Gives the op of each entry.
pub(super) fn translate(source: &Source<'_>, builder: &mut FunctionBuilder<'_>) -> Vec<u32> {
    let function = source.image.program.function(source.id);
    let entries = flow::entries(function, source.profile);
    builder.func.signature = signature(&[I64, I64, I32]);
    let (start, leave) = (builder.create_block(), builder.create_block());
    builder.append_block_params_for_function_params(start);
    let &[context, frame, entry] = builder.block_params(start) else { unreachable!("it has three parameters") };
    let outcome = builder.append_block_param(leave, I32);
    let blocks: Vec<Block> = entries.iter().map(|_| builder.create_block()).collect();

    builder.switch_to_block(start);
    let resume = builder.create_block();
    builder.ins().brif(entry, resume, &[], blocks[0], &[]);
    builder.switch_to_block(resume);
    let table = Vec::from_iter(blocks.iter().map(|&block| builder.func.dfg.block_call(block, &[])));
    let table = builder.create_jump_table(JumpTableData::new(table[0], &table));
    builder.ins().br_table(entry, table);

    let entry_blocks = Vec::from_iter(entries.iter().map(|&op| op as usize).zip(blocks));
    let mut translator = Translator {
        source,
        function,
        last_reads: flow::last_reads(function),
        pending: entry_blocks.iter().rev().map(|&(op, block)| (op, block, Known::default())).collect(),
        entry_blocks,
        signatures: [&[I64][..], &[I64, I32], &[I64, I64, I32]].map(|it| builder.import_signature(signature(it))),
        builder,
        context,
        frame,
        leave,
        at: 0,
        known: Known::default(),
        failure: None,
        exits: Vec::new(),
        op_count: 0,
    };
    translator.translate_all();
    builder.switch_to_block(leave);
    builder.ins().return_(&[outcome]);
    entries
}

/// That of a function which returns an [`Outcome`].
fn signature(parameters: &[Type]) -> Signature {
    let params = parameters.iter().map(|&it| AbiParam::new(it)).collect();
    Signature { params, returns: vec![AbiParam::new(I32)], call_conv: CallConv::SystemV }
}

/// What the code has loaded and tested on its way from an entry.
#[derive(Clone, Default)]
struct Known {
    registers: Registers,
    path: trace::Path,
    memory: memory::Accesses,
    /// The bits of floats that are neither tiny nor NaN.
    ordinary_floats: Vec<ir::Value>,
    relies_on_rounding: bool,
    /// How many ops ago it began to gather all this.
    age: usize,
}

/// A block that stores the temporaries which are still needed, and leaves an op to the interpreter.
struct Exit {
    block: Block,
    op: usize,
    unsaved: Vec<(Reg, Held)>,
}

struct Translator<'t, 'b> {
    source: &'t Source<'t>,
    function: &'t Function,
    last_reads: Vec<Option<u32>>,
    builder: &'t mut FunctionBuilder<'b>,
    /// Those of the functions that it can call, by their number of parameters.
    signatures: [SigRef; 3],
    context: ir::Value,
    /// The address of the call's registers.
    frame: ir::Value,
    /// Returns its parameter.
    leave: Block,
    /// In the order of their ops.
    entry_blocks: Vec<(usize, Block)>,
    /// The blocks that are yet to be filled, each with its first op.
    pending: Vec<(usize, Block, Known)>,
    exits: Vec<Exit>,
    /// How many ops have been translated.
    op_count: usize,

    /// The op that is being translated.
    at: usize,
    known: Known,
    /// Where its guards lead if they fail.
    failure: Option<Block>,
}

impl<'b> Translator<'_, 'b> {
    fn translate_all(&mut self) {
        while let Some((first, block, known)) = self.pending.pop() {
            self.builder.switch_to_block(block);
            (self.at, self.known) = (first, known);
            while self.translate_op() {
                self.at += 1;
                if let Some(entry) = self.entry_block(self.at) {
                    self.ins().jump(entry, &[]);
                    break;
                }
            }
        }
        for Exit { block, op, unsaved } in std::mem::take(&mut self.exits) {
            self.builder.switch_to_block(block);
            unsaved.into_iter().for_each(|(register, held)| self.store_register(register, held));
            let (leave, outcome) = (self.leave, self.ins().iconst(I32, op as i64));
            self.ins().jump(leave, &[outcome.into()]);
        }
    }

    /// Returns false if control does not go on to the next op.
    fn translate_op(&mut self) -> bool {
        (self.failure, self.op_count, self.known.age) = (None, self.op_count + 1, self.known.age + 1);
        if self.known.age > MAX_AGE {
            self.save_temporaries();
            self.known = Known::default();
        }
        match self.function.code.get(self.at).copied().unwrap_or(Op::Unreachable) {
            _ if self.op_count > MAX_OPS => self.exit(),
            Op::Jump { target } => self.jump(target),
            Op::Branch { condition, if_true, if_false } => self.branch(condition, if_true, if_false),
            Op::Decide { condition, threshold, below, if_true, if_false } => {
                self.decide(condition, threshold, below, [if_false, if_true]);
            }
            Op::Switch { table } => self.switch(&self.function.switches[table as usize]),
            Op::Call { site } => self.call(&self.function.calls[site as usize]),
            Op::Return { list } => self.leave_call(&self.function.lists[list as usize]),
            Op::Unreachable | Op::Unsupported { .. } => self.exit(),
            Op::Follow { .. } => self.exit(),
            op if flow::hands_over(op) => self.step_out(),
            op => {
                self.plain_op(op);
                return true;
            }
        }
        false
    }

    fn plain_op(&mut self, op: Op) {
        match op {
            Op::Move { to, from } => {
                let held = self.get(from);
                self.set(to, held);
            }
            Op::Cut { writes } => self.cut(writes),
            // Only a stream with gaps needs it, and compiled code does not run on those.
            Op::Commit => {}
            Op::Observe { .. } | Op::ObserveCopy { .. } if !self.source.is_observing => {}
            Op::Visit { .. } => self.usual_case_or_step(op),
            _ if self.source.profile.is_irregular(self.at) => self.usual_case_or_step(op),
            _ if self.usual_case(op) => {}
            _ => self.step(op),
        }
    }

    /// Emits an op with its guards. Returns false, having emitted nothing, if it has no compiled form.
    fn usual_case(&mut self, op: Op) -> bool {
        match op {
            Op::Learn { value, width: ..=64 } => self.learn(value),
            Op::Visit { watch } => return self.skip_visit(watch as usize),
            _ => return self.integer_op(op) || self.float_op(op) || self.memory_op(op),
        }
        true
    }

    fn usual_case_or_step(&mut self, op: Op) {
        self.save_temporaries();
        let (before, [failure, after]) = (self.known.clone(), [(); 2].map(|()| self.builder.create_block()));
        self.failure = Some(failure);
        if !self.usual_case(op) {
            return self.step(op);
        }
        self.save_temporaries();
        self.ins().jump(after, &[]);
        self.builder.set_cold_block(failure);
        self.builder.switch_to_block(failure);
        self.known = before.clone();
        if let Op::Load { to, at, displacement, bytes, observed } = op
            && self.source.profile.loads_by_address(self.at)
        {
            let failure = *self.failure.insert(self.builder.create_block());
            let loaded = self.read_by_address(at, displacement, bytes);
            self.finish_load(to, loaded, observed);
            self.save_temporaries();
            self.ins().jump(after, &[]);
            self.builder.set_cold_block(failure);
            self.builder.switch_to_block(failure);
            self.known = before;
        }
        self.step(op);
        self.ins().jump(after, &[]);
        self.builder.switch_to_block(after);
    }

    /// Has the interpreter run the op.
    fn step(&mut self, op: Op) {
        self.save_temporaries();
        let (step, index) = (self.field(offset_of!(Context, step)), self.index(self.at));
        self.call_native(step, &[self.context, index]);
        let registers = self.known.registers.after_step(op);
        self.known = Known { registers, ..Known::default() };
    }

    /// The same for an op at which other code may run. If control comes straight back, it goes on at the next entry.
    fn step_out(&mut self) {
        self.save_temporaries();
        let (step_out, index) = (self.field(offset_of!(Context, step_out)), self.index(self.at));
        self.call_native(step_out, &[self.context, index]);
        self.known = Known::default();
        self.jump(self.at as u32 + 1);
    }

    /// Calls a function that gives an [`Outcome`], and passes on any but [`Outcome::DONE`].
    fn call_native(&mut self, function: ir::Value, arguments: &[ir::Value]) {
        let signature = self.signatures[arguments.len() - 1];
        let call = self.ins().call_indirect(signature, function, arguments);
        let (outcome, leave, next) = (self.builder.inst_results(call)[0], self.leave, self.builder.create_block());
        let is_done = self.ins().icmp_imm_u(IntCC::Equal, outcome, i64::from(Outcome::DONE.0));
        self.ins().brif(is_done, next, &[], leave, &[outcome.into()]);
        self.builder.switch_to_block(next);
    }

    /// Under a condition, calls the function at that offset of the [`Context`], which takes nothing else.
    fn call_if(&mut self, condition: ir::Value, function_offset: usize) {
        let [call, after] = [(); 2].map(|()| self.builder.create_block());
        self.ins().brif(condition, call, &[], after, &[]);
        self.builder.switch_to_block(call);
        let function = self.field(function_offset);
        self.call_native(function, &[self.context]);
        self.ins().jump(after, &[]);
        self.builder.switch_to_block(after);
    }

    fn entry_block(&self, op: usize) -> Option<Block> {
        let found = self.entry_blocks.binary_search_by_key(&op, |&(op, _)| op);
        found.ok().map(|index| self.entry_blocks[index].1)
    }

    /// The block for one way from the current op to another.
    fn way_to(&mut self, target: u32) -> Block {
        let target = target as usize;
        match self.entry_block(target) {
            Some(entry) => entry,
            None if !self.source.profile.is_reached(target) => self.add_exit(target, Vec::new()),
            None => {
                let (block, mut known) = (self.builder.create_block(), self.known.clone());
                known.registers.drop_temporaries();
                self.pending.push((target, block, known));
                block
            }
        }
    }

    fn jump(&mut self, target: u32) {
        let block = self.way_to(target);
        self.ins().jump(block, &[]);
    }

    fn add_exit(&mut self, op: usize, unsaved: Vec<(Reg, Held)>) -> Block {
        let block = self.builder.create_block();
        self.builder.set_cold_block(block);
        self.exits.push(Exit { block, op, unsaved });
        block
    }

    fn failure(&mut self) -> Block {
        let block = self.failure.unwrap_or_else(|| self.add_exit(self.at, self.known.registers.unsaved(self.at)));
        *self.failure.insert(block)
    }

    /// Leaves the op to the interpreter.
    fn exit(&mut self) {
        let failure = self.failure();
        self.ins().jump(failure, &[]);
    }

    /// A guard. The op must have had no effect yet.
    fn require(&mut self, condition: ir::Value) {
        let (failure, next) = (self.failure(), self.builder.create_block());
        self.ins().brif(condition, next, &[], failure, &[]);
        self.builder.switch_to_block(next);
    }

    fn require_that(&mut self, left: ir::Value, relation: IntCC, right: ir::Value) {
        let holds = self.ins().icmp(relation, left, right);
        self.require(holds);
    }

    fn require_constant(&mut self, left: ir::Value, relation: IntCC, right: u64) {
        let holds = self.ins().icmp_imm_u(relation, left, right as i64);
        self.require(holds);
    }

    fn ins(&mut self) -> FuncInstBuilder<'_, 'b> {
        self.builder.ins()
    }

    fn word(&mut self, bits: u64) -> ir::Value {
        self.ins().iconst(I64, bits as i64)
    }

    fn index(&mut self, index: usize) -> ir::Value {
        self.ins().iconst(I32, index as i64)
    }

    fn load(&mut self, ty: Type, base: ir::Value, offset: usize) -> ir::Value {
        self.ins().load(ty, CHECKED, base, offset as i32)
    }

    fn store(&mut self, value: ir::Value, base: ir::Value, offset: usize) {
        self.ins().store(CHECKED, value, base, offset as i32);
    }

    /// The word at that offset of the [`Context`].
    fn field(&mut self, offset: usize) -> ir::Value {
        self.load(I64, self.context, offset)
    }

    fn set_field(&mut self, offset: usize, value: ir::Value) {
        self.store(value, self.context, offset);
    }

    /// The address of an element of an array of `T`.
    fn element<T>(&mut self, start: ir::Value, index: ir::Value) -> ir::Value {
        let offset = self.scaled(index, size_of::<T>() as i64);
        self.ins().iadd(start, offset)
    }

    /// A product. Cranelift's optimiser is off, so nothing else would make a shift of it.
    fn scaled(&mut self, number: ir::Value, factor: i64) -> ir::Value {
        match factor {
            1 => number,
            2.. if factor.count_ones() == 1 => self.ins().ishl_imm_u(number, i64::from(factor.ilog2())),
            _ => self.ins().imul_imm_s(number, factor),
        }
    }
}
