//! Gives replay a [shortcut](retrocheck_replay::shortcut) for each watch at which only plain assertions are checked, so that
//! they are compiled with the code around them.
//!
//! A visit changes nothing if the assertion's verdict no longer depends on visits, or if it passes after an earlier one
//! was certainly required. It must not be the first to make a premise true, either. Flags say how far each monitor is.

use num_rational::BigRational;
use num_traits::ToPrimitive;
use retrocheck_program::UnitId;
use retrocheck_program::ir::{Comparison, IntOperator, Program};
use retrocheck_replay::shortcut::{Condition, Integer, Pointer, Real, Shortcuts};
use retrocheck_spec::Site;
use retrocheck_spec::typed::{Connective, Conversion, Expr, FloatFormat, Kind, Operator, Relation, Scalar, Sort};

use super::monitor::Monitor;
use super::plan::{Action, MAX_PREMISES, WatchAction, WatchPlan};

/// The flag that nothing but the monitors wants visits, and that the first has been made.
pub(super) const IS_QUIET: usize = 0;
/// Each assertion's flags are these two, and then one for each premise that has been true.
const IS_DONE: usize = 0;
const WAS_REQUIRED: usize = 1;
const FIRST_PREMISE: usize = 2;

fn first_flag(assertion: usize) -> usize {
    IS_QUIET + 1 + assertion * (FIRST_PREMISE + MAX_PREMISES)
}

/// Sets the flags of an assertion. It has no monitor in a replay that does not evaluate it.
#[inline]
pub(super) fn set_flags(flags: &mut [bool], assertion: usize, monitor: Option<&Monitor<'_>>) {
    let flags = &mut flags[first_flag(assertion)..];
    flags[IS_DONE] = monitor.is_none_or(Monitor::is_done);
    if let Some(monitor) = monitor {
        flags[WAS_REQUIRED] = monitor.was_required();
        flags[FIRST_PREMISE..].iter_mut().zip(monitor.true_premises()).for_each(|(flag, was_true)| *flag = was_true);
    }
}

pub(super) fn of(plan: &WatchPlan, program: &Program) -> Shortcuts {
    let of_action = |action: &WatchAction| match *action {
        WatchAction { only: None, action: Action::Check { assertion, site } } => {
            let (first, unit) = (first_flag(assertion), plan.sites[site].unit);
            let is_idle = Lowering { program, unit }.is_idle(&plan.sites[site], &plan.premises[site], first);
            Some(Condition::Any([Condition::Flag(first + IS_DONE)].into_iter().chain(is_idle).collect()))
        }
        _ => None,
    };
    let of_watch = |actions: &Vec<WatchAction>| {
        let parts = [Some(Condition::Flag(IS_QUIET))].into_iter().chain(actions.iter().map(of_action));
        parts.collect::<Option<_>>().map(Condition::All)
    };
    Shortcuts { conditions: plan.actions.iter().map(of_watch).collect(), flag_count: first_flag(plan.assertions.len()) }
}

/// Each method gives `None` for what a shortcut cannot say.
struct Lowering<'a> {
    program: &'a Program,
    unit: UnitId,
}

fn not(condition: Condition) -> Condition {
    Condition::Not(condition.into())
}

impl Lowering<'_> {
    fn is_idle(&self, site: &Site, premises: &[Site], first_flag: usize) -> Option<Condition> {
        let is_exempt =
            |site: &Site| site.guard.as_ref().map_or(Some(Condition::Any(Vec::new())), |it| self.truth(it).map(not));
        let passes = Condition::All(vec![Condition::Flag(first_flag + WAS_REQUIRED), self.truth(&site.condition)?]);
        let mut parts = vec![Condition::Any(vec![is_exempt(site)?, passes])];
        for (flag, premise) in (first_flag + FIRST_PREMISE..).zip(premises) {
            parts.push(Condition::Any(vec![Condition::Flag(flag), is_exempt(premise)?]));
        }
        Some(Condition::All(parts))
    }

    fn truth(&self, expr: &Expr) -> Option<Condition> {
        Some(match &expr.kind {
            Kind::Bool(true) => Condition::All(Vec::new()),
            Kind::Bool(false) => Condition::Any(Vec::new()),
            Kind::Not(operand) => not(self.truth(operand)?),
            Kind::Succeeds(operand) => self.truth(operand)?,
            Kind::Logic(Connective::And, left, right) => Condition::All(vec![self.truth(left)?, self.truth(right)?]),
            Kind::Logic(Connective::Or, left, right) => Condition::Any(vec![self.truth(left)?, self.truth(right)?]),
            Kind::Logic(Connective::Implies, left, right) => {
                Condition::Any(vec![not(self.truth(left)?), self.truth(right)?])
            }
            Kind::Compare(relation, left, right) => match left.sort {
                Sort::Integer => {
                    Condition::Integers(comparison(*relation, true), self.integer(left)?, self.integer(right)?)
                }
                Sort::Real => Condition::Reals(comparison(*relation, true), self.real(left)?, self.real(right)?),
                Sort::Pointer => {
                    Condition::Pointers(comparison(*relation, false), self.pointer(left)?, self.pointer(right)?)
                }
                Sort::Bool => return None,
            },
            _ => return None,
        })
    }

    fn integer(&self, expr: &Expr) -> Option<Integer> {
        let pair = |operator, left, right| Integer::Arithmetic(operator, Box::new([left, right]));
        let wrap = |value: Integer, bits: u32, signed| {
            (1..=64).contains(&bits).then(|| Integer::Wrap { value: value.into(), width: bits as u8, signed })
        };
        let integer = match &expr.kind {
            Kind::Integer(value) => Integer::Constant(value.to_i64()?),
            Kind::Load { address, scalar, .. } => {
                let bytes = Some(scalar.bytes() as u8).filter(|bytes| matches!(bytes, 1 | 2 | 4 | 8))?;
                let bits = Integer::Load(self.pointer(address)?, bytes);
                match *scalar {
                    Scalar::Integer { bytes, signed } => wrap(bits, bytes * 8, signed)?,
                    Scalar::BitField { shift, bits: width, signed, .. } => {
                        wrap(pair(IntOperator::AShr, bits, Integer::Constant(shift.into())), width, signed)?
                    }
                    Scalar::Float(_) | Scalar::Pointer => return None,
                }
            }
            Kind::Negate(operand) => pair(IntOperator::Sub, Integer::Constant(0), self.integer(operand)?),
            Kind::Arithmetic(operator, left, right) => {
                let (left, right) = (self.integer(left)?, self.integer(right)?);
                match (operator, right) {
                    (Operator::Add, right) => pair(IntOperator::Add, left, right),
                    (Operator::Subtract, right) => pair(IntOperator::Sub, left, right),
                    (Operator::Multiply, right) => pair(IntOperator::Mul, left, right),
                    (Operator::Divide, right) => pair(IntOperator::SDiv, left, right),
                    (Operator::Remainder, right) => pair(IntOperator::SRem, left, right),
                    (Operator::BitAnd, right) => pair(IntOperator::And, left, right),
                    (Operator::BitOr, right) => pair(IntOperator::Or, left, right),
                    (Operator::BitXor, right) => pair(IntOperator::Xor, left, right),
                    (Operator::ShiftLeft, Integer::Constant(by @ 0..63)) => {
                        pair(IntOperator::Mul, left, Integer::Constant(1 << by))
                    }
                    (Operator::ShiftRight, by @ Integer::Constant(0..64)) => pair(IntOperator::AShr, left, by),
                    (Operator::ShiftLeft | Operator::ShiftRight, _) => return None,
                }
            }
            &Kind::Convert(Conversion::Wrap { bits, signed }, ref operand) => {
                wrap(self.integer(operand)?, bits, signed)?
            }
            _ => return None,
        };
        (integer.bits() <= i128::BITS).then_some(integer)
    }

    fn real(&self, expr: &Expr) -> Option<Real> {
        match &expr.kind {
            Kind::Real(value) => {
                let is_exact = |near: &f64| near.is_normal() && BigRational::from_float(*near).as_ref() == Some(value);
                value.to_f64().filter(|near| is_exact(near) || value.numer().to_i64() == Some(0)).map(Real::Constant)
            }
            &Kind::Load {
                ref address,
                scalar: Scalar::Float(format @ (FloatFormat::Single | FloatFormat::Double)),
                ..
            } => Some(Real::Load(self.pointer(address)?, format)),
            Kind::Convert(Conversion::IntegerToReal, operand) => {
                self.integer(operand).filter(|it| it.bits() <= f64::MANTISSA_DIGITS).map(Real::Integer)
            }
            _ => None,
        }
    }

    fn pointer(&self, expr: &Expr) -> Option<Pointer> {
        Some(match &expr.kind {
            Kind::Null => Pointer::Null,
            Kind::Local(local) => Pointer::Local(*local),
            Kind::Result => Pointer::Result,
            // Each thread has its own.
            Kind::Global(symbol) if symbol == "__errno" => return None,
            Kind::Global(symbol) => Pointer::Global(self.program.symbol(self.unit, symbol)?),
            Kind::Load { address, scalar: Scalar::Pointer, .. } => Pointer::Load(self.pointer(address)?.into()),
            Kind::Advance { pointer, index, stride } => {
                Pointer::Advance((self.pointer(pointer)?, self.integer(index)?).into(), u32::try_from(*stride).ok()?)
            }
            _ => return None,
        })
    }
}

fn comparison(relation: Relation, is_signed: bool) -> Comparison {
    let (signed, unsigned) = match relation {
        Relation::Equal => (Comparison::Eq, Comparison::Eq),
        Relation::NotEqual => (Comparison::Ne, Comparison::Ne),
        Relation::Less => (Comparison::Slt, Comparison::Ult),
        Relation::LessOrEqual => (Comparison::Sle, Comparison::Ule),
        Relation::Greater => (Comparison::Sgt, Comparison::Ugt),
        Relation::GreaterOrEqual => (Comparison::Sge, Comparison::Uge),
    };
    if is_signed { signed } else { unsigned }
}
