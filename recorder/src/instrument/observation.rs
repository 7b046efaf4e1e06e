//! The code by which a unit at `inputs` observes its loads and takes tickets.

use retrocheck_frontend::library_calls::row_of_call;
use retrocheck_frontend::llvm::{Opcode, Shape, Value};
use retrocheck_frontend::plan::{PlanStep, named_global};
use retrocheck_frontend::uses::{base_of, fits_word};
use retrocheck_program::library::Quantity;
use retrocheck_traces::protocol::site::{FORGETS, FORGETS_IF_POROUS, MAKES_POROUS, OPENS, ORDERS};

use super::helpers::Emitter;

impl<'a> Emitter<'a> {
    /// Adds one of the steps that are about observation or order. `instructions` are all of the function's.
    pub fn observation_step(&self, instruction: Value<'a>, step: &PlanStep, instructions: &[Value<'a>]) {
        self.before(instruction);
        match *step {
            PlanStep::Observe if instruction.is(Opcode::LLVMLoad) => self.observe_load(instruction),
            PlanStep::Observe => {
                let [to, from, length] = [0, 1, 2].map(|index| instruction.operand(index));
                let length = self.after(instruction).widen(length, false);
                self.call("rc.observe_bytes_if", &[self.module.integer(1, 1), from, to, length]);
            }
            PlanStep::Locate(operand) => {
                named_global(instruction.operand(operand)).inspect(|&start| _ = self.call("rc.locate", &[start]));
            }
            PlanStep::LogVariable { position, slot } => {
                let address = self.widen(instructions[position as usize], false);
                self.call("rc.address", &[address, self.module.integer(64, slot.into())]);
            }
            PlanStep::Volatile if instruction.is(Opcode::LLVMLoad) => self.log_volatile(instruction),
            PlanStep::BeginObserving => {
                let is_assembly = instruction.is_call();
                self.call("rc.open", &[self.module.integer(32, if is_assembly { MAKES_POROUS.into() } else { 0 })]);
            }
            PlanStep::Tickets { before: false, after: false } => _ = self.call("rc.relaxed", &[]),
            PlanStep::Tickets { before, after } => {
                if before {
                    self.call("__retrocheck_synchronise", &[]);
                }
                if after {
                    self.after(instruction).call("__retrocheck_synchronise", &[]);
                }
            }
            _ => {}
        }
    }

    fn observe_load(&self, load: Value<'a>) {
        let (build, at) = (&self.after(load).builder, load.operand(0));
        let number = |value: u64| self.module.integer(64, value);
        let bits = load.ty().scalar_bits().map_or(self.module.size_of(load.ty()) * 8, u64::from);
        if !fits_word(load) {
            self.call("rc.observe_bytes_if", &[self.module.integer(1, 1), at, at, number(bits.div_ceil(8))]);
            return;
        }
        let opcode = if load.ty().shape() == Shape::Pointer { Opcode::LLVMPtrToInt } else { Opcode::LLVMBitCast };
        let value = self.widen(build.cast(opcode, load, self.module.integer_type(bits as u32)), false);
        self.call("rc.observe", &[at, build.freeze(value), number(bits / 8 - 1)]);
    }

    fn log_volatile(&self, load: Value<'a>) {
        let (at, base) = (load.operand(0), base_of(load.operand(0)));
        self.log_input(self.after(load).call("rc.logs_volatile", &[]), load);
        let is_variable = base.is_variable() || base.is(Opcode::LLVMAlloca);
        let null = self.builder.cast(Opcode::LLVMIntToPtr, self.module.integer(64, 0), at.ty());
        self.call("rc.handshake", &[if is_variable { null } else { at }]);
    }

    /// Whether a call that leaves the unit takes tickets.
    pub fn orders(&self, call: Value<'a>) -> bool {
        self.logs_inputs && row_of_call(call).is_none_or(|row| row.orders())
    }

    /// Just after such a call: tells the runtime of any new mapping or forgotten buffer, and gives the flags of `protocol::site`.
    pub fn observation_flags(&self, call: Value<'a>) -> Value<'a> {
        let flags = |flags: u32| self.module.integer(32, flags.into());
        let Some(row) = row_of_call(call).filter(|_| self.logs_inputs) else {
            return flags(if self.logs_inputs { ORDERS | OPENS | MAKES_POROUS } else { 0 });
        };
        let of = |quantity: &Quantity| self.quantity(self.module.integer(1, 1), call, quantity);
        if let Some(bytes) = row.volatile_bytes() {
            self.call("__retrocheck_mapped", &[of(&Quantity::Result), of(&bytes)]);
        }
        if let Some((at, length)) = row.forgotten_buffer() {
            self.call("rc.unmark", &[of(&at), of(&length)]);
        }
        let holds = |quantity| self.builder.resize(of(&quantity), self.module.integer_type(1), false);
        let flag = |is_set, flag| if is_set { flag } else { 0 };
        let fixed = flag(row.orders(), ORDERS)
            | flag(row.forgets(), FORGETS)
            | flag(row.forgets_if_porous(), FORGETS_IF_POROUS);
        let opened = fixed | OPENS | FORGETS | flag(row.makes_porous(), MAKES_POROUS);
        self.builder.select(holds(row.opens()), flags(opened), flags(fixed))
    }
}
