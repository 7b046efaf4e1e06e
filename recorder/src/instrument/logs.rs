//! Code that logs values. Each takes a condition, `when`, under which it runs.

use retrocheck_frontend::library_calls::row_of_call;
use retrocheck_frontend::llvm::{IntPredicate, Opcode, Shape, Value};
use retrocheck_frontend::uses::base_of;
use retrocheck_program::archive::ParameterLog;
use retrocheck_program::library::{Probe, Quantity};
use retrocheck_traces::protocol::privacy::{BACK_OPENLY, BACK_PRIVATELY, BACK_RECORDED};

use super::helpers::Emitter;

impl<'a> Emitter<'a> {
    /// A pointer, or an integer of up to 64 bits, as 64 bits.
    pub fn widen(&self, value: Value<'a>, signed: bool) -> Value<'a> {
        let word = self.module.integer_type(64);
        match value.ty().shape() {
            Shape::Integer(_) => self.builder.resize(value, word, signed),
            _ => self.builder.cast(Opcode::LLVMPtrToInt, value, word),
        }
    }

    pub fn log_value(&self, when: Value<'a>, value: Value<'a>) {
        self.log_numbers("rc.number_if", when, value);
    }

    /// It is withheld once a `--private` function has begun.
    pub fn log_input(&self, when: Value<'a>, value: Value<'a>) {
        self.log_numbers("rc.input_if", when, value);
    }

    /// Uses a value as a log would, but logs nothing.
    pub fn hold(&self, value: Value<'a>) {
        self.log_numbers("rc.hold", self.module.integer(1, 1), value);
    }

    /// Logs each 64 bits of each scalar. A type that replay cannot hold is left out, since replay stops at it.
    fn log_numbers(&self, helper: &str, when: Value<'a>, value: Value<'a>) {
        let (build, ty) = (&self.builder, value.ty());
        for index in 0..ty.member_count() {
            let is_vector = ty.lane() != ty;
            let member = if is_vector {
                build.lane(value, self.module.integer(32, index.into()))
            } else {
                build.member(value, index)
            };
            self.log_numbers(helper, when, member);
        }
        let Some(bits) = ty.scalar_bits().or(ty.inert_bits()) else { return };
        let opcode = if ty.shape() == Shape::Pointer { Opcode::LLVMPtrToInt } else { Opcode::LLVMBitCast };
        let integer = build.freeze(build.cast(opcode, value, self.module.integer_type(bits)));
        self.call(helper, &[when, self.widen(integer, false)]);
        for low_bit in (64..bits).step_by(64) {
            let high = build.binary(Opcode::LLVMLShr, integer, self.module.integer(bits, low_bit.into()));
            self.call(helper, &[when, self.widen(high, false)]);
        }
    }

    pub fn log_parameters(&self, when: Value<'a>, function: Value<'a>, logs: &[ParameterLog]) {
        for (parameter, log) in function.parameters().into_iter().zip(logs) {
            match log {
                ParameterLog::Nothing => {}
                // `argc` comes from outside the process, so no secret can be in it.
                ParameterLog::Value if function.symbol() == "main" => self.log_value(when, parameter),
                ParameterLog::Value => self.log_input(when, parameter),
                ParameterLog::Lengths | ParameterLog::Strings => {
                    let with_bytes = self.module.integer(32, (*log == ParameterLog::Strings).into());
                    self.call("rc.strings_if", &[when, parameter, with_bytes]);
                }
            }
        }
    }

    /// After a call. `outcome` says whether `probes` are logged, or `private_probes` in their place, or neither.
    pub fn log_late_probes(
        &self,
        outcome: Value<'a>,
        call: Value<'a>,
        probes: &[Probe],
        private_probes: Option<&[Probe]>,
    ) {
        let log = |predicate, code: u32, probes: &[Probe]| {
            let when = self.builder.compare(predicate, outcome, self.module.integer(32, code.into()));
            probes.iter().filter(|probe| !probe.is_early()).for_each(|probe| self.log_probe(when, call, probe));
        };
        let Some(private_probes) = private_probes else { return log(IntPredicate::LLVMIntNE, BACK_RECORDED, probes) };
        log(IntPredicate::LLVMIntEQ, BACK_OPENLY, probes);
        log(IntPredicate::LLVMIntEQ, BACK_PRIVATELY, private_probes);
    }

    pub fn log_probe(&self, when: Value<'a>, call: Value<'a>, probe: &Probe) {
        match probe {
            Probe::Result => self.log_value(when, call),
            Probe::Number(quantity) => self.log_value(when, self.quantity(when, call, quantity)),
            Probe::Bytes { at, length } => {
                let (mut start, length) = (self.pointer(when, call, at), self.quantity(when, call, length));
                // Scattered input may have overwritten the header that the address is loaded from.
                if is_loaded(at) && row_of_call(call).is_some_and(|row| row.scatters()) {
                    start = self.call("rc.readable_if", &[when, start, length]);
                }
                self.call("rc.bytes_if", &[when, start, length]);
            }
            Probe::Scattered { vectors, count, length } => {
                let [count, length] = [count, length].map(|it| self.quantity(when, call, it));
                self.call("rc.scattered_if", &[when, self.pointer(when, call, vectors), count, length]);
            }
            Probe::Observed { at, copy, length } => {
                let when = self.builder.binary(Opcode::LLVMAnd, when, self.call("rc.is_observing", &[]));
                let [at, copy] = [at, copy].map(|&index| call.operand(index.into()));
                self.call("rc.observe_bytes_if", &[when, at, copy, self.quantity(when, call, length)]);
            }
            &Probe::ObservedText(at) => {
                let (text, string) = (Quantity::Argument(at), Quantity::Argument(at).length().plus(1));
                self.log_probe(when, call, &Probe::Observed { at, copy: at, length: text.then(string) });
            }
            Probe::Address(index) => self.log_input(when, call.operand((*index).into())),
            Probe::Addresses { at, length } => {
                self.call("rc.input_bytes_if", &[when, call.operand((*at).into()), self.quantity(when, call, length)]);
            }
        }
    }

    fn pointer(&self, when: Value<'a>, call: Value<'a>, address: &Quantity) -> Value<'a> {
        match address {
            Quantity::Result => call,
            Quantity::Argument(index) => call.operand((*index).into()),
            Quantity::Variable(name) => self.module.import_variable(name),
            _ => {
                self.builder.cast(Opcode::LLVMIntToPtr, self.quantity(when, call, address), self.module.pointer_type())
            }
        }
    }

    pub fn quantity(&self, when: Value<'a>, call: Value<'a>, quantity: &Quantity) -> Value<'a> {
        let (build, zero) = (&self.builder, self.module.integer(64, 0));
        let of = |part| self.quantity(when, call, part);
        let truth = |predicate, left, right| self.widen(build.compare(predicate, of(left), of(right)), false);
        match quantity {
            Quantity::Result => self.widen(call, true),
            Quantity::Argument(index) => self.widen(call.operand((*index).into()), true),
            Quantity::Constant(value) => self.module.integer(64, *value as u64),
            Quantity::Length(text) => self.call("rc.length_if", &[when, self.pointer(when, call, text)]),
            Quantity::Load(at, bytes) => {
                let mut start = self.pointer(when, call, at);
                if self.doubts_pointers && !is_into_variable(call, at) {
                    start = self.call("rc.readable_if", &[when, start, self.module.integer(64, (*bytes).into())]);
                }
                self.call(&format!("rc.load{bytes}_if"), &[when, start])
            }
            Quantity::BoundedLength(text, limit) => {
                self.call("rc.length1_if", &[when, self.pointer(when, call, text), of(limit)])
            }
            Quantity::WideLength(text, limit) => {
                self.call("rc.length4_if", &[when, self.pointer(when, call, text), of(limit)])
            }
            Quantity::Ascending(list, count) => {
                self.call("rc.ascending_if", &[when, self.pointer(when, call, list), of(count)])
            }
            Quantity::TokenPosition => self.call("rc.token_position", &[call, call.operand(0)]),
            Quantity::Variable(_) => self.widen(self.pointer(when, call, quantity), false),
            Quantity::Before(earlier) => {
                // A pure function would itself crash on a wild pointer, where a system call only fails.
                let doubts_pointers = row_of_call(call).is_some_and(|row| row.sets_errno());
                let emitter = Emitter { doubts_pointers, ..Emitter::new(self.module) };
                emitter.before(call).quantity(self.module.integer(1, 1), call, earlier)
            }
            Quantity::BitsOf(left, right) => build.binary(Opcode::LLVMAnd, of(left), of(right)),
            Quantity::Quotient(dividend, divisor) => {
                build.binary(Opcode::LLVMUDiv, of(dividend), self.module.integer(64, (*divisor).into()))
            }
            Quantity::Sum(left, right) => build.binary(Opcode::LLVMAdd, of(left), of(right)),
            Quantity::Difference(left, right) => build.binary(Opcode::LLVMSub, of(left), of(right)),
            Quantity::Product(left, right) => build.binary(Opcode::LLVMMul, of(left), of(right)),
            Quantity::Least(left, right) => {
                let (left, right) = (of(left), of(right));
                build.select(build.compare(IntPredicate::LLVMIntULT, left, right), left, right)
            }
            Quantity::Less(left, right) => truth(IntPredicate::LLVMIntSLT, left, right),
            Quantity::Equal(left, right) => truth(IntPredicate::LLVMIntEQ, left, right),
            Quantity::When(condition, value) => {
                let holds = build.compare(IntPredicate::LLVMIntNE, of(condition), zero);
                build.select(holds, self.quantity(build.binary(Opcode::LLVMAnd, when, holds), call, value), zero)
            }
        }
    }
}

fn is_loaded(address: &Quantity) -> bool {
    match address {
        Quantity::When(_, value) => is_loaded(value),
        _ => matches!(address, Quantity::Load(..)),
    }
}

/// Whether an address is one that the call takes of a local or a global, or lies within that.
fn is_into_variable(call: Value, address: &Quantity) -> bool {
    match address {
        Quantity::Argument(index) => {
            let base = base_of(call.operand((*index).into()));
            base.is(Opcode::LLVMAlloca) || base.is_variable()
        }
        Quantity::Sum(base, _) => is_into_variable(call, base),
        _ => matches!(address, Quantity::Variable(_)),
    }
}
