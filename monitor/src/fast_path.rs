//! The fast path for a visit at which every value is known and fits a machine number, as at most visits.
//!
//! It can only show that a visit passes. Whatever is unknown, undefined, large or false is left to [`super::evaluate`],
//! so each function here may return `None` for any reason.

use num_traits::ToPrimitive;
use retrocheck_program::UnitId;
use retrocheck_replay::{StateView, Value};
use retrocheck_solver::Term;
use retrocheck_spec::Site;
use retrocheck_spec::typed::{Connective, Conversion, Expr, Kind, Quantifier, Scalar, Sort, StateLabel, VariableId};

use super::history::{History, Latest};
use super::limits::MAX_STEPS_PER_VISIT;
use super::logic;
use super::numbers::{Enclosure, Layout, Relation, apply_small};

/// The largest pointer offset taken here. No tree is deep enough for such offsets to add up and wrap.
const MAX_MOVE_BYTES: u128 = 1 << 48;

/// The value of a `\let` or quantified variable.
#[derive(Clone, Copy)]
pub(super) enum FastValue {
    Truth(bool),
    Integer(i128),
    Real(Enclosure),
    Pointer(Value),
}

/// `Some` if the visit certainly passes, with whether its guard is true. `variables` is scratch space.
pub(super) fn try_pass(
    site: &Site,
    view: &mut StateView<'_, '_>,
    history: &mut History<'_>,
    variables: &mut Vec<FastValue>,
) -> Option<bool> {
    let mut fast_path = FastPath { unit: site.unit, view, history, variables, steps_left: MAX_STEPS_PER_VISIT };
    let is_required = site.guard.as_ref().map_or(Some(true), |guard| fast_path.truth(guard))?;
    (!is_required || fast_path.truth(&site.condition)?).then_some(is_required)
}

struct FastPath<'visit, 'view, 'run, 'plan> {
    unit: UnitId,
    view: &'visit mut StateView<'view, 'run>,
    history: &'visit mut History<'plan>,
    variables: &'visit mut Vec<FastValue>,
    steps_left: u64,
}

impl FastPath<'_, '_, '_, '_> {
    #[inline]
    fn step<'e>(&mut self, expr: &'e Expr) -> Option<&'e Kind> {
        self.steps_left = self.steps_left.checked_sub(1)?;
        Some(&expr.kind)
    }

    fn truth(&mut self, expr: &Expr) -> Option<bool> {
        Some(match self.step(expr)? {
            Kind::Bool(truth) => *truth,
            Kind::Not(operand) => !self.truth(operand)?,
            Kind::Succeeds(operand) => self.truth(operand)?,
            Kind::WithoutEffects(operand) if !self.history.has_lost_effect => self.truth(operand)?,
            Kind::Logic(Connective::And, left, right) => self.truth(left)? && self.truth(right)?,
            Kind::Logic(Connective::Or, left, right) => self.truth(left)? || self.truth(right)?,
            Kind::Logic(Connective::Implies, left, right) => !self.truth(left)? || self.truth(right)?,
            Kind::Logic(Connective::Equivalent, left, right) => self.truth(left)? == self.truth(right)?,
            Kind::Logic(Connective::Xor, left, right) => self.truth(left)? != self.truth(right)?,
            Kind::Compare(relation, left, right) => self.compare((*relation).into(), left, right)?,
            Kind::Quantified { quantifier, variable, low, high, body } => {
                let decisive = *quantifier == Quantifier::Exists;
                for value in self.integer(low)?..=self.integer(high)? {
                    self.bind(variable.id, FastValue::Integer(value));
                    if self.truth(body)? == decisive {
                        return Some(decisive);
                    }
                }
                !decisive
            }
            Kind::Inside(functions) => self.history.is_inside(functions).ok()??,
            Kind::Condition(condition) => match self.history.latest(*condition, self.view.solver()) {
                Latest::Seen { truth, limit: None, .. } => logic::known(self.view.solver(), truth)?,
                _ => return None,
            },
            other => match self.of_any_sort(other)? {
                FastValue::Truth(truth) => truth,
                _ => return None,
            },
        })
    }

    fn compare(&mut self, relation: Relation, left: &Expr, right: &Expr) -> Option<bool> {
        match left.sort {
            Sort::Integer | Sort::Bool => Some(relation.accepts(Some(self.integer(left)?.cmp(&self.integer(right)?)))),
            Sort::Real => Some(relation.accepts(Some(self.real(left)?.order(self.real(right)?)?))),
            Sort::Pointer => {
                let (a, b) = (self.pointer(left)?, self.pointer(right)?);
                let truth = self.view.compare(relation.on_bits(false).ok()?, a, b);
                logic::known(self.view.solver(), truth)
            }
        }
    }

    fn integer(&mut self, expr: &Expr) -> Option<i128> {
        match self.step(expr)? {
            Kind::Integer(value) => value.to_i128(),
            Kind::Load { address, scalar, .. } => {
                let bits = u128::from(self.load(address, *scalar)?.as_known()?);
                match *scalar {
                    Scalar::Integer { bytes, signed } => Layout { width: bytes * 8, signed }.small(bits),
                    Scalar::BitField { shift, bits: width, signed, .. } => {
                        Layout { width, signed }.small(bits >> shift)
                    }
                    Scalar::Float(_) | Scalar::Pointer => None,
                }
            }
            Kind::Element { elements, index } => {
                elements.get(usize::try_from(self.integer(index)?).ok()?).map(|&element| element.into())
            }
            Kind::Negate(operand) => self.integer(operand)?.checked_neg(),
            Kind::Arithmetic(operator, left, right) => {
                apply_small(*operator, self.integer(left)?, self.integer(right)?)
            }
            Kind::Distance { left, right, stride } => {
                let (a, b) = (self.pointer(left)?, self.pointer(right)?);
                Some(i128::from(self.view.distance(a, b).as_known()? as i64) / i128::from(*stride))
            }
            Kind::Convert(Conversion::BoolToInteger, operand) => self.truth(operand).map(i128::from),
            &Kind::Convert(Conversion::Wrap { bits, signed }, ref operand) => {
                Layout { width: bits, signed }.small(self.integer(operand)? as u128)
            }
            Kind::Convert(Conversion::Truncate, operand) => self.real(operand)?.truncate(),
            other => match self.of_any_sort(other)? {
                FastValue::Integer(value) => Some(value),
                _ => None,
            },
        }
    }

    fn real(&mut self, expr: &Expr) -> Option<Enclosure> {
        match self.step(expr)? {
            Kind::Real(value) => Enclosure::of_ratio(value.numer().to_i128()?, value.denom().to_i128()?),
            &Kind::Load { ref address, scalar: scalar @ Scalar::Float(format), .. } => {
                Enclosure::of_bits(format, self.load(address, scalar)?.as_known()?)
            }
            Kind::Negate(operand) => Some(self.real(operand)?.negate()),
            Kind::Arithmetic(operator, left, right) => self.real(left)?.apply(*operator, self.real(right)?),
            Kind::Convert(Conversion::IntegerToReal, operand) => Enclosure::of_integer(self.integer(operand)?),
            Kind::Convert(Conversion::Round(format), operand) => self.real(operand)?.round(*format),
            other => match self.of_any_sort(other)? {
                FastValue::Real(value) => Some(value),
                _ => None,
            },
        }
    }

    fn pointer(&mut self, expr: &Expr) -> Option<Value> {
        match self.step(expr)? {
            Kind::Null => Some(Value::NULL),
            Kind::Local(local) => self.view.local(*local),
            Kind::Global(symbol) => self.view.global(self.unit, symbol),
            Kind::Ghost(ghost) => self.history.ghost(*ghost, self.view).ok(),
            Kind::Load { address, scalar, .. } => self.load(address, *scalar),
            Kind::Convert(Conversion::Freeze, pointer) => {
                let pointer = self.pointer(pointer)?;
                self.view.locate(pointer).ok().map(|(version, offset)| offset.within(version.holder))
            }
            Kind::Advance { pointer, index, stride } => {
                let (pointer, index) = (self.pointer(pointer)?, i64::try_from(self.integer(index)?).ok()?);
                let bytes = i128::from(index) * i128::from(*stride);
                (bytes.unsigned_abs() < MAX_MOVE_BYTES).then(|| self.view.advance(pointer, Value::known(bytes as u64)))
            }
            other => match self.of_any_sort(other)? {
                FastValue::Pointer(value) => Some(value),
                _ => None,
            },
        }
    }

    #[inline]
    fn load(&mut self, address: &Expr, scalar: Scalar) -> Option<Value> {
        let held = match address.kind {
            Kind::Local(local) => self.view.register(local, scalar.bytes()),
            Kind::Result => self.view.scalar_result(scalar.bytes()),
            _ => None,
        };
        held.or_else(|| {
            let address = self.pointer(address)?;
            let reading = self.view.read(address, scalar.bytes());
            (reading.fails == Term::FALSE).then_some(reading.value)
        })
    }

    fn of_any_sort(&mut self, kind: &Kind) -> Option<FastValue> {
        match kind {
            Kind::Variable(variable) => self.variables.get(variable.0 as usize).copied(),
            Kind::Choose { condition, then, otherwise } => {
                let taken = if self.truth(condition)? { then } else { otherwise };
                self.evaluate(taken)
            }
            Kind::Let { variable, value, body } => {
                let value = self.evaluate(value)?;
                self.bind(*variable, value);
                self.evaluate(body)
            }
            Kind::At { state: StateLabel::Point(point), value } => {
                let snapshot = self.history.saved(*point, self.view)?;
                let outer = self.view.snapshot.replace(snapshot);
                let value = self.evaluate(value);
                self.view.snapshot = outer;
                value
            }
            _ => None,
        }
    }

    fn evaluate(&mut self, expr: &Expr) -> Option<FastValue> {
        match expr.sort {
            Sort::Bool => self.truth(expr).map(FastValue::Truth),
            Sort::Integer => self.integer(expr).map(FastValue::Integer),
            Sort::Real => self.real(expr).map(FastValue::Real),
            Sort::Pointer => self.pointer(expr).map(FastValue::Pointer),
        }
    }

    fn bind(&mut self, variable: VariableId, value: FastValue) {
        let index = variable.0 as usize;
        if self.variables.len() <= index {
            self.variables.resize(index + 1, value);
        }
        self.variables[index] = value;
    }
}
