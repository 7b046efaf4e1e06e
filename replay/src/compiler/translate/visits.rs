//! Passing over a visit where its [shortcut](crate::shortcut) holds. Any other is a step.

use std::mem::offset_of;

use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::types::{F64, I8, I64, I128};
use cranelift_codegen::ir::{self, Block, InstBuilder};
use retrocheck_program::ir::{Comparison, IntOperator, LocalStorage, Op, Reg};
use retrocheck_program::source::FloatFormat;

use super::Translator;
use super::integers::relation;
use super::registers::Held;
use crate::compiler::Context;
use crate::memory::Memory;
use crate::memory::object::Object;
use crate::shortcut::{Condition, Integer, Pointer, Real};
use crate::value::Value;

/// The bytes by which an index may move a pointer. No condition is deep enough for such offsets to add up and wrap.
const MAX_MOVE_BYTES: u64 = 1 << 47;

impl Translator<'_, '_> {
    /// Returns false if the watch has no shortcut.
    pub(super) fn skip_visit(&mut self, watch: usize) -> bool {
        let Some(Some(condition)) = self.source.image.shortcuts.conditions.get(watch) else { return false };
        self.require_more_trace();
        let (failure, passed) = (self.failure(), self.builder.create_block());
        self.test(condition, passed, failure);
        self.builder.switch_to_block(passed);
        true
    }

    /// Ends the block with a branch on a condition. What it loads is forgotten, since not every way out has loaded it.
    fn test(&mut self, condition: &Condition, if_true: Block, if_false: Block) {
        let known = self.known.clone();
        let truth = match condition {
            Condition::Not(operand) => return self.test(operand, if_false, if_true),
            Condition::All(parts) | Condition::Any(parts) => {
                let is_all = matches!(condition, Condition::All(_));
                for part in parts {
                    let next = self.builder.create_block();
                    if is_all {
                        self.test(part, next, if_false)
                    } else {
                        self.test(part, if_true, next)
                    }
                    self.builder.switch_to_block(next);
                }
                self.ins().jump(if is_all { if_true } else { if_false }, &[]);
                return;
            }
            &Condition::Flag(flag) => {
                assert!(flag < self.source.image.shortcuts.flag_count, "a shortcut has more flags than it says");
                let flags = self.field(offset_of!(Context, flags));
                self.load(I8, flags, flag)
            }
            Condition::Integers(comparison, left, right) => {
                let [a, b] = [left, right].map(|it| self.integer_in(it, left.bits().max(right.bits())));
                self.ins().icmp(relation(*comparison), a, b)
            }
            Condition::Reals(comparison, left, right) => {
                let [a, b] = [left, right].map(|it| self.real(it));
                self.ins().fcmp(real_relation(*comparison), a, b)
            }
            Condition::Pointers(comparison, left, right) => {
                let (left, right) =
                    (self.pointer(left), (!matches!(right, Pointer::Null)).then(|| self.pointer(right)));
                self.compare_pointers(*comparison, left, right)
            }
        };
        self.ins().brif(truth, if_true, &[], if_false, &[]);
        self.known = known;
    }

    /// An integer in a word, or in two if the result that it goes into needs more bits.
    fn integer_in(&mut self, integer: &Integer, bits: u32) -> ir::Value {
        let value = self.integer(integer);
        match (integer.bits() > 64, bits > 64) {
            (false, true) => self.ins().sextend(I128, value),
            (true, false) => self.ins().ireduce(I64, value),
            _ => value,
        }
    }

    /// An integer in a word, behind a guard that it fits.
    fn small_integer(&mut self, integer: &Integer) -> ir::Value {
        let value = self.integer(integer);
        if integer.bits() <= 64 {
            return value;
        }
        let low = self.ins().ireduce(I64, value);
        let extended = self.ins().sextend(I128, low);
        self.require_that(extended, IntCC::Equal, value);
        low
    }

    /// In one word if its bits fit, and otherwise in two.
    fn integer(&mut self, integer: &Integer) -> ir::Value {
        let is_wide = integer.bits() > 64;
        let unsigned = match integer {
            &Integer::Constant(value) => return self.word(value as u64),
            Integer::Load(address, bytes) => self.load_number(address, *bytes),
            &Integer::Wrap { ref value, width, signed } => {
                let low = self.integer_in(value, 64);
                if signed {
                    return self.sign_extend(low, width);
                }
                self.truncate(low, width)
            }
            Integer::Arithmetic(operator, operands) => return self.arithmetic(*operator, operands, integer.bits()),
        };
        if is_wide { self.ins().uextend(I128, unsigned) } else { unsigned }
    }

    fn arithmetic(&mut self, operator: IntOperator, operands: &[Integer; 2], bits: u32) -> ir::Value {
        if !matches!(operator, IntOperator::SDiv | IntOperator::SRem) {
            let [a, b] = operands.each_ref().map(|it| self.integer_in(it, bits));
            return self.apply(operator, a, b);
        }
        // Cranelift divides only words, so an unsigned long is divided as one.
        if let [dividend @ (Integer::Load(..) | Integer::Wrap { signed: false, .. }), Integer::Constant(by @ 1..)] =
            operands
        {
            let (a, b) = (self.integer_in(dividend, 64), self.word(*by as u64));
            let result = if operator == IntOperator::SDiv { self.ins().udiv(a, b) } else { self.ins().urem(a, b) };
            return if bits > 64 { self.ins().uextend(I128, result) } else { result };
        }
        let [a, b] = operands.each_ref().map(|it| self.small_integer(it));
        self.require(b);
        self.require_constant(a, IntCC::NotEqual, i64::MIN as u64);
        let result = self.apply(operator, a, b);
        if bits > 64 { self.ins().sextend(I128, result) } else { result }
    }

    fn real(&mut self, real: &Real) -> ir::Value {
        match real {
            &Real::Constant(value) => self.ins().f64const(value),
            &Real::Load(ref address, format) => {
                let bits = self.load_number(address, format.bits() as u8 / 8);
                let float = self.ordinary_float(bits, format);
                if format == FloatFormat::Single { self.ins().fpromote(F64, float) } else { float }
            }
            Real::Integer(integer) => {
                let number = self.small_integer(integer);
                self.ins().fcvt_from_sint(F64, number)
            }
        }
    }

    /// One that has no term.
    fn pointer(&mut self, pointer: &Pointer) -> Held {
        match pointer {
            Pointer::Null => self.immediate(Value::NULL),
            Pointer::Local(local) => match self.function.locals.get(local.0 as usize) {
                Some(&LocalStorage::Address(register)) => {
                    // It is null if a jump has passed over the declaration.
                    let address = self.exact(register);
                    let origin = self.origin(address);
                    self.require(origin);
                    address
                }
                Some(&LocalStorage::Global(global)) => self.pointer(&Pointer::Global(global)),
                _ => self.give_up(),
            },
            &Pointer::Global(global) => {
                let address = Value::pointer(Memory::global(global), 0);
                if self.is_thread_local(address) { self.give_up() } else { self.immediate(address) }
            }
            Pointer::Result => self.give_up(),
            Pointer::Load(address) => self.load_scalar(address, 8),
            Pointer::Advance(operands, stride) => {
                let (base, index) = (self.pointer(&operands.0), self.small_integer(&operands.1));
                let most = MAX_MOVE_BYTES / u64::from(*stride).max(1);
                let shifted = self.ins().iadd_imm_u(index, most as i64);
                self.require_constant(shifted, IntCC::UnsignedLessThanOrEqual, 2 * most);
                let step = self.ins().imul_imm_u(index, i64::from(*stride));
                Held { bits: self.ins().iadd(base.bits, step), ..base }
            }
        }
    }

    fn load_number(&mut self, address: &Pointer, bytes: u8) -> ir::Value {
        let held = self.load_scalar(address, bytes);
        self.require_number(held)
    }

    /// As `Memory::fast_inspect`. The value has no term.
    fn load_scalar(&mut self, address: &Pointer, bytes: u8) -> Held {
        if let Some((register, width)) = self.register_at(address) {
            return if width == bytes * 8 { self.exact(register) } else { self.give_up() };
        }
        let pointer = self.pointer(address);
        let origin = self.origin(pointer);
        self.require_placed(origin);
        let object = self.object(origin);
        self.require_clear(object, offset_of!(Object, maybe_out_of_scope));
        self.read(pointer, 0, bytes)
    }

    /// The register and the width of a variable, or of the result, if it is in one.
    fn register_at(&self, address: &Pointer) -> Option<(Reg, u8)> {
        let function = self.function;
        match (address, function.code.get(self.at + 1)) {
            (Pointer::Local(local), _) => match *function.locals.get(local.0 as usize)? {
                LocalStorage::Register(register, width) => Some((register, width)),
                _ => None,
            },
            (Pointer::Result, Some(&Op::Return { list })) => {
                let (&[register], [part]) = (&function.lists[list as usize][..], &function.results[..]) else {
                    return None;
                };
                Some((register, part.width))
            }
            _ => None,
        }
    }

    /// Has the visit made. The code after this is never run, and gets a null to work on.
    fn give_up(&mut self) -> Held {
        let null = self.immediate(Value::NULL);
        self.require(null.bits);
        null
    }
}

fn real_relation(comparison: Comparison) -> FloatCC {
    match comparison {
        Comparison::Eq => FloatCC::Equal,
        Comparison::Ne => FloatCC::NotEqual,
        Comparison::Slt | Comparison::Ult => FloatCC::LessThan,
        Comparison::Sle | Comparison::Ule => FloatCC::LessThanOrEqual,
        Comparison::Sgt | Comparison::Ugt => FloatCC::GreaterThan,
        Comparison::Sge | Comparison::Uge => FloatCC::GreaterThanOrEqual,
    }
}
