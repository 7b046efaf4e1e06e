//! Pointers and reads.

use std::ops::RangeInclusive;
use std::rc::Rc;

use num_traits::ToPrimitive;
use retrocheck_replay::Value;
use retrocheck_solver::{Operator as Bits, Term};
use retrocheck_spec::typed::{Expr, Kind, Operator, Scalar};

use super::effects::Evaluated;
use super::{Evaluator, Operand};
use crate::facts::Note;
use crate::limits::{Limit, MAX_POINTER_CHOICES, MAX_POINTER_SLOTS};
use crate::logic;
use crate::numbers::{Integer, Layout, Real, Relation};
use crate::sample::{Sample, integer_of};

#[derive(Clone)]
pub(super) enum Pointer {
    /// `moved` is the exact number of bytes that the assertion added. The machine's `address` has it modulo 2^64, and
    /// by that alone `a[1 << 62]` would pass for `a[0]`.
    At { address: Value, moved: Integer },
    /// A machine pointer has a single provenance, so a choice between two is kept symbolic until it is used.
    Either { choice: Rc<(Term, Pointer, Pointer)>, depth: u32 },
}

impl From<Value> for Pointer {
    fn from(address: Value) -> Self {
        Self::At { address, moved: Integer::ZERO }
    }
}

impl Pointer {
    pub fn either(condition: Term, then: Self, otherwise: Self) -> Result<Self, Limit> {
        let depth = |side: &Self| if let Self::Either { depth, .. } = side { *depth } else { 0 };
        match depth(&then).max(depth(&otherwise)) + 1 {
            depth @ ..=MAX_POINTER_CHOICES => Ok(Self::Either { choice: Rc::new((condition, then, otherwise)), depth }),
            _ => Err(Limit::PointerChoices),
        }
    }
}

impl<'a> Evaluator<'a, '_, '_, '_> {
    pub(super) fn storage(&mut self, address: Option<Value>) -> Operand {
        Operand::Pointer(self.or_give_up(address.ok_or(Limit::Storage), || Value::known(0)).into())
    }

    /// The low 64 bits, as the machine holds them.
    pub(super) fn word(&mut self, integer: &Integer) -> Value {
        match integer {
            Integer::Small(value) => Value::known(*value as u64),
            _ => Value::of(integer.bits(self.solver(), 64)),
        }
    }

    #[inline]
    pub(super) fn number(&mut self, value: Value, layout: Layout) -> Integer {
        // The number may be cast back to a pointer.
        self.view.state.memory.escape_pointer(value);
        integer_of(self.view, value, layout)
    }

    /// Applies `action` to each address that the pointer may be, with the bytes that it was moved by.
    pub(super) fn by_case(
        &mut self,
        pointer: &Pointer,
        action: &mut dyn FnMut(&mut Self, Value, &Integer) -> Evaluated<Operand>,
    ) -> Evaluated<Operand> {
        match pointer {
            Pointer::At { address, moved } => action(self, *address, moved),
            Pointer::Either { choice, .. } => {
                self.spend(1)?;
                let (condition, then, otherwise) = &**choice;
                self.branch(*condition, &mut |this, taken| this.by_case(if taken { then } else { otherwise }, action))
            }
        }
    }

    /// Applies `action` to each pair of addresses that two pointers may be.
    fn by_pair(
        &mut self,
        [left, right]: [&'a Expr; 2],
        action: &mut dyn FnMut(&mut Self, Value, Value) -> Operand,
    ) -> Evaluated<Operand> {
        let (left, right) = (self.pointer(left)?, self.pointer(right)?);
        self.by_cases([&left, &right], action)
    }

    pub(super) fn by_cases(
        &mut self,
        [left, right]: [&Pointer; 2],
        action: &mut dyn FnMut(&mut Self, Value, Value) -> Operand,
    ) -> Evaluated<Operand> {
        self.by_case(left, &mut |this, a, a_moved| {
            this.by_case(right, &mut |this, b, b_moved| {
                for moved in [a_moved, b_moved] {
                    let wraps = this.wraps(moved);
                    this.give_up_if(wraps, Limit::PointerOffset);
                }
                Ok(action(this, a, b))
            })
        })
    }

    #[inline]
    pub(super) fn wraps(&mut self, moved: &Integer) -> Term {
        self.outside(moved, i64::MIN.into(), i64::MAX.into())
    }

    #[inline]
    pub(super) fn outside(&mut self, integer: &Integer, low: i128, high: i128) -> Term {
        let below = self.test(integer, Relation::LT, &Integer::Small(low));
        let above = self.test(integer, Relation::GT, &Integer::Small(high));
        logic::or(self.solver(), below, above)
    }

    pub(super) fn advance(&mut self, pointer: &'a Expr, index: &'a Expr, stride: u64) -> Evaluated<Operand> {
        let (pointer, index) = (self.pointer(pointer)?, self.integer(index)?);
        self.moved(&pointer, &index, stride)
    }

    /// Evaluates the address from which a pointer will be loaded. No one value can point into several objects, so a
    /// symbolic index with few values is split into cases.
    fn slot(&mut self, address: &'a Expr) -> Evaluated<Pointer> {
        let Kind::Advance { pointer, index, stride } = &address.kind else { return self.pointer(address) };
        let (pointer, index) = (self.slot(pointer)?, self.integer(index)?);
        let moved = if let Integer::Symbolic(symbolic) = &index
            && let (Some(low), Some(high)) = (symbolic.bounds.low.to_i64(), symbolic.bounds.high.to_i64())
            && i128::from(high) - i128::from(low) < MAX_POINTER_SLOTS
        {
            self.each_slot(&pointer, &index, low.into()..=high.into(), *stride)?
        } else {
            self.moved(&pointer, &index, *stride)?
        };
        let Operand::Pointer(slot) = moved else { unreachable!("a choice between pointers is a pointer") };
        Ok(slot)
    }

    fn each_slot(
        &mut self,
        pointer: &Pointer,
        index: &Integer,
        values: RangeInclusive<i128>,
        stride: u64,
    ) -> Evaluated<Operand> {
        let (low, high) = values.into_inner();
        if low == high {
            return self.moved(pointer, &Integer::Small(low), stride);
        }
        let middle = low + (high - low) / 2;
        let is_low = self.test(index, Relation::LE, &Integer::Small(middle));
        self.branch(is_low, &mut |this, is_low| {
            this.each_slot(pointer, index, if is_low { low..=middle } else { middle + 1..=high }, stride)
        })
    }

    #[inline]
    fn moved(&mut self, pointer: &Pointer, index: &Integer, stride: u64) -> Evaluated<Operand> {
        let exact = self.calculate(index, Operator::Multiply, &Integer::Small(stride.into()));
        let bytes = if matches!(exact, Integer::Symbolic(_)) {
            // Multiply in 64 bits, as the program does, so that the same element gets the same address term.
            let (index, stride) = (index.bits(self.solver(), 64), self.solver().constant(64, stride.into()));
            Value::of(self.solver().binary(Bits::Mul, index, stride))
        } else {
            self.word(&exact)
        };
        self.by_case(pointer, &mut |this, address, moved| {
            let moved = this.calculate(moved, Operator::Add, &exact);
            Ok(Operand::Pointer(Pointer::At { address: this.view.advance(address, bytes), moved }))
        })
    }

    pub(super) fn distance(&mut self, left: &'a Expr, right: &'a Expr, stride: u64) -> Evaluated<Operand> {
        self.by_pair([left, right], &mut |this, a, b| {
            let bytes = this.view.distance(a, b);
            let bytes = this.number(bytes, Layout { width: 64, signed: true });
            Operand::Integer(this.calculate(&bytes, Operator::Divide, &Integer::Small(stride.into())))
        })
    }

    pub(super) fn compare_pointers(&mut self, relation: Relation, left: &'a Expr, right: &'a Expr) -> Evaluated<Term> {
        let result = self.by_pair([left, right], &mut |this, a, b| {
            Operand::Truth(relation.on_bits(false).map_or_else(logic::constant, |test| this.view.compare(test, a, b)))
        })?;
        let Operand::Truth(truth) = result else { unreachable!("a choice between booleans is a boolean") };
        Ok(truth)
    }

    pub(super) fn freeze(&mut self, pointer: &'a Expr) -> Evaluated<Operand> {
        let pointer = self.pointer(pointer)?;
        self.by_case(&pointer, &mut |this, address, moved| {
            let address = this.view.locate(address).map_or(address, |(version, offset)| offset.within(version.holder));
            Ok(Operand::Pointer(Pointer::At { address, moved: moved.clone() }))
        })
    }

    pub(super) fn pointer_to_integer(&mut self, pointer: &'a Expr) -> Evaluated<Operand> {
        let pointer = self.pointer(pointer)?;
        self.by_case(&pointer, &mut |this, address, _| {
            Ok(Operand::Integer(this.number(address, Layout { width: 64, signed: false })))
        })
    }

    pub(super) fn load(&mut self, address: &'a Expr, scalar: Scalar, text: &'a str) -> Evaluated<Operand> {
        let held = match address.kind {
            Kind::Local(local) => self.view.register(local, scalar.bytes()),
            Kind::Result => self.view.scalar_result(scalar.bytes()),
            _ => None,
        };
        if let Some(value) = held {
            let operand = self.decode(value, scalar);
            if let Some(name) = self.name(text) {
                let sample = self.sample(value, scalar, &operand);
                self.context.notes.push(Note::Value { name, sample, spoiled: Term::FALSE, unreadable: Term::FALSE });
            }
            return Ok(operand);
        }
        let (pointer, of_address) = self.operand(|this| match scalar {
            Scalar::Pointer => this.slot(address),
            _ => this.pointer(address),
        })?;
        let name = self.name(text).filter(|_| matches!(pointer, Pointer::At { .. }));
        let predicate = std::ptr::from_ref(address).addr();
        self.by_case(&pointer, &mut |this, address, moved| {
            this.view.state.required.note_read(predicate, address, scalar.bytes().into(), None);
            let (wraps, of_test) = this.operand(|this| Ok(this.wraps(moved)))?;
            let arbitrary = logic::or(this.solver(), of_address.arbitrary, of_test.arbitrary);
            this.has_side_effect |= this.has_set_errno && address == this.view.state.memory.errno();
            let reading = this.view.read(address, scalar.bytes());
            let unreadable = logic::or(this.solver(), reading.fails, wraps);
            let operand = this.decode(reading.value, scalar);
            if let Some(name) = name {
                let sample = this.sample(reading.value, scalar, &operand);
                let spoiled = logic::or(this.solver(), of_address.undefined, arbitrary);
                let spoiled = if this.is_undone(address) { Term::TRUE } else { spoiled };
                this.context.notes.push(Note::Value { name, sample, spoiled, unreadable });
            }
            this.fail_if(unreadable, arbitrary)?;
            this.doubt_if_undone(address);
            Ok(operand)
        })
    }

    #[inline]
    pub(super) fn decode(&mut self, value: Value, scalar: Scalar) -> Operand {
        match (scalar, value.as_known()) {
            (Scalar::Pointer, _) => Operand::Pointer(value.into()),
            (Scalar::Integer { bytes, signed }, _) => {
                Operand::Integer(self.number(value, Layout { width: bytes * 8, signed }))
            }
            (Scalar::BitField { shift, bits, signed, .. }, Some(known)) => {
                Operand::Integer(Integer::from_bits(u128::from(known) >> shift, Layout { width: bits, signed }))
            }
            (Scalar::BitField { bytes, shift, bits, signed }, None) => {
                let whole = self.view.term(value, bytes * 8);
                let field = self.solver().extract(whole, shift, bits);
                Operand::Integer(Integer::from_term(self.solver(), field, signed))
            }
            (Scalar::Float(format), known) => {
                let real = match known {
                    Some(known) => Real::from_bits(format, known.into()),
                    None => {
                        let bits = self.view.term(value, format.bits());
                        Real::from_term(self.solver(), format, bits)
                    }
                };
                self.has_lost_bits |= known != Some(0) && real.is_zero_or_nan();
                Operand::Real(real)
            }
        }
    }

    pub(super) fn sample(&mut self, value: Value, scalar: Scalar, decoded: &Operand) -> Sample {
        match (scalar, decoded) {
            (Scalar::Integer { bytes, signed }, Operand::Integer(integer)) => {
                Sample::Integer(integer.clone(), Some(Layout { width: bytes * 8, signed }))
            }
            (Scalar::BitField { bits, signed, .. }, Operand::Integer(integer)) => {
                Sample::Integer(integer.clone(), Some(Layout { width: bits, signed }))
            }
            (Scalar::Float(format), _) => {
                Sample::Float(self.number(value, Layout { width: format.bits(), signed: false }), format)
            }
            _ => Sample::Pointer {
                is_null: self.view.compare(retrocheck_solver::Comparison::Eq, value, Value::known(0)),
            },
        }
    }
}
