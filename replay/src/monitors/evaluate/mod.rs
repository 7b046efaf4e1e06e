//! Evaluates an assertion at one visit.
//!
//! A node gives an [`Operand`], and adds to the [`Effects`] of the scope that it is evaluated in. An operand that is
//! guarded has a scope of its own, whose effects count only where the guard is true.

mod arithmetic;
mod effects;
mod memory;
mod quantifier;

use num_traits::ToPrimitive;
use retrocheck_solver::{Operator, Solver, Term};
use retrocheck_spec::typed::{Connective, Expr, Kind, VariableId};

use self::effects::{Effects, Evaluated, Stop};
use self::memory::Pointer;
pub(super) use self::quantifier::Overrun;
use super::concrete::Known;
use super::explain::Note;
use super::limits::{Limit, STEPS_PER_VISIT, TERMS_PER_VISIT};
use super::logic;
use super::numbers::{Integer, Real};
use crate::machine::{Scene, Value};

pub(super) struct Visit {
    /// Where the assertion is false or undefined.
    pub fails: Term,
    /// Where `fails` rests on a fresh unknown that stands in for something past a limit.
    pub inexact: Term,
    /// The first such limit.
    pub limit: Option<Limit>,
    pub overruns: Vec<Overrun>,
}

/// Buffers that outlive a visit, so that a concrete one allocates nothing.
pub(super) struct Scratch<'a> {
    /// By [`VariableId`]: the value, and where it is arbitrary.
    variables: Vec<(Operand, Term)>,
    /// The same for a [concrete](super::concrete) visit.
    pub known: Vec<Known>,
    explain: bool,
    notes: Vec<Note<'a>>,
}

impl<'a> Scratch<'a> {
    pub fn new(explain: bool) -> Self {
        Self { variables: Vec::new(), known: Vec::new(), explain, notes: Vec::new() }
    }

    /// What the last visit read.
    pub fn take_notes(&mut self) -> Vec<Note<'a>> {
        std::mem::take(&mut self.notes)
    }
}

/// `reach` is how many values a quantifier tries past those that are certainly in its range. An error is a budget
/// that ran out, which leaves nothing known of the visit.
pub(super) fn visit<'a>(
    condition: &'a Expr,
    reach: u32,
    scene: &mut Scene<'_, '_>,
    scratch: &mut Scratch<'a>,
) -> Result<Visit, Limit> {
    scratch.notes.clear();
    let last_term = scene.solver().term_count() + TERMS_PER_VISIT;
    let (effects, overruns) = (Effects::NONE, Vec::new());
    let mut evaluator = Evaluator { scene, scratch, effects, limit: None, reach, overruns, steps: 0, last_term };
    let fails = match evaluator.truth(condition) {
        Ok(truth) => {
            let is_false = logic::not(evaluator.solver(), truth);
            logic::or(evaluator.scene.solver(), evaluator.effects.undefined, is_false)
        }
        Err(Stop::Undefined) => Term::TRUE,
        Err(Stop::Spent(limit)) => return Err(limit),
    };
    Ok(Visit { fails, inexact: evaluator.effects.inexact, limit: evaluator.limit, overruns: evaluator.overruns })
}

/// A value of one of the four sorts.
#[derive(Clone)]
enum Operand {
    Truth(Term),
    Integer(Integer),
    Real(Real),
    Pointer(Pointer),
}

struct Evaluator<'a, 'visit, 'scene, 'run> {
    scene: &'visit mut Scene<'scene, 'run>,
    scratch: &'visit mut Scratch<'a>,
    effects: Effects,
    limit: Option<Limit>,
    reach: u32,
    overruns: Vec<Overrun>,
    steps: u64,
    /// The solver's count of terms at which this visit's budget ends.
    last_term: usize,
}

macro_rules! operand_of_sort {
    ($name:ident, $variant:ident, $type:ty) => {
        #[inline]
        fn $name(&mut self, expr: &'a Expr) -> Evaluated<$type> {
            match self.evaluate(expr)? {
                Operand::$variant(value) => Ok(value),
                _ => unreachable!("type checking let a {:?} through", expr.sort),
            }
        }
    };
}

impl<'a> Evaluator<'a, '_, '_, '_> {
    operand_of_sort!(truth, Truth, Term);
    operand_of_sort!(integer, Integer, Integer);
    operand_of_sort!(real, Real, Real);
    operand_of_sort!(pointer, Pointer, Pointer);

    fn solver(&mut self) -> &mut Solver {
        self.scene.solver()
    }

    #[inline]
    fn spend(&mut self, steps: u64) -> Evaluated<()> {
        self.steps += steps;
        if self.steps > STEPS_PER_VISIT {
            Err(Stop::Spent(Limit::Steps))
        } else if self.scene.solver().term_count() > self.last_term {
            Err(Stop::Spent(Limit::VisitTerms))
        } else {
            Ok(())
        }
    }

    fn evaluate(&mut self, expr: &'a Expr) -> Evaluated<Operand> {
        self.spend(1)?;
        match &expr.kind {
            Kind::Bool(truth) => Ok(Operand::Truth(logic::constant(*truth))),
            Kind::Integer(value) => {
                Ok(Operand::Integer(value.to_i128().map_or_else(|| value.clone().into(), Integer::Small)))
            }
            Kind::Real(value) => Ok(Operand::Real(value.clone().into())),
            Kind::Null => Ok(Operand::Pointer(Value::known(0).into())),
            Kind::Local(local) => {
                let address = self.scene.local(*local);
                Ok(self.storage(address))
            }
            Kind::Global(symbol) => {
                let address = self.scene.global(symbol);
                Ok(self.storage(address))
            }
            Kind::Variable(variable) => {
                let (operand, arbitrary) = self.scratch.variables[variable.0 as usize].clone();
                self.effects.arbitrary = logic::or(self.scene.solver(), self.effects.arbitrary, arbitrary);
                Ok(operand)
            }
            Kind::Load { address, scalar, text } => self.load(address, *scalar, text),
            Kind::Element { elements, index } => self.element(elements, index).map(Operand::Integer),
            Kind::Not(operand) => {
                let truth = self.truth(operand)?;
                Ok(Operand::Truth(logic::not(self.solver(), truth)))
            }
            Kind::Logic(connective, left, right) => self.connect(*connective, left, right).map(Operand::Truth),
            Kind::Compare(relation, left, right) => self.compare((*relation).into(), left, right).map(Operand::Truth),
            Kind::Choose { condition, then, otherwise } => {
                let condition = self.truth(condition)?;
                self.branch(condition, &mut |this, taken| this.evaluate(if taken { then } else { otherwise }))
            }
            Kind::Negate(operand) => self.negate(operand),
            Kind::Arithmetic(operator, left, right) => self.arithmetic(*operator, left, right),
            Kind::Advance { pointer, index, stride } => self.advance(pointer, index, *stride),
            Kind::Distance { left, right, stride } => self.distance(left, right, *stride),
            Kind::Convert(conversion, operand) => self.convert(*conversion, operand),
            Kind::Let { variable, value, body } => self.evaluate_let(*variable, value, body),
            Kind::Quantified { quantifier, variable, low, high, body } => {
                self.quantify(*quantifier, variable, [low, high], body).map(Operand::Truth)
            }
            _ => Err(Stop::Spent(Limit::Storage)),
        }
    }

    fn bind(&mut self, variable: VariableId, operand: Operand, arbitrary: Term) {
        let (variables, index) = (&mut self.scratch.variables, variable.0 as usize);
        if variables.len() <= index {
            variables.resize(index + 1, (Operand::Truth(Term::FALSE), Term::FALSE));
        }
        variables[index] = (operand, arbitrary);
    }

    fn evaluate_let(&mut self, variable: VariableId, value: &'a Expr, body: &'a Expr) -> Evaluated<Operand> {
        let (operand, effects) = self.operand(|this| this.evaluate(value))?;
        let arbitrary = effects.spoiled(self.solver());
        self.bind(variable, operand, arbitrary);
        self.evaluate(body)
    }

    fn connect(&mut self, connective: Connective, left: &'a Expr, right: &'a Expr) -> Evaluated<Term> {
        let left = self.truth(left)?;
        // Where the right side is needed, and the result elsewhere.
        let (needed, otherwise) = match connective {
            Connective::And => (left, false),
            Connective::Or => (logic::not(self.solver(), left), true),
            Connective::Implies => (left, true),
            Connective::Equivalent | Connective::Xor => {
                let right = self.truth(right)?;
                let differ = self.solver().binary(Operator::Xor, left, right);
                return Ok(if connective == Connective::Xor { differ } else { logic::not(self.solver(), differ) });
            }
        };
        match logic::known(self.solver(), needed) {
            Some(true) => self.truth(right),
            Some(false) => Ok(logic::constant(otherwise)),
            None => {
                let right = self.guarded(needed, |this| this.truth(right))?.unwrap_or(logic::constant(otherwise));
                let solver = self.solver();
                if !otherwise {
                    return Ok(logic::and(solver, needed, right));
                }
                let settled = logic::not(solver, needed);
                Ok(logic::or(solver, settled, right))
            }
        }
    }

    /// Evaluates each side that the condition may take, under that guard, and joins the results.
    fn branch(
        &mut self,
        condition: Term,
        side: &mut dyn FnMut(&mut Self, bool) -> Evaluated<Operand>,
    ) -> Evaluated<Operand> {
        if let Some(taken) = logic::known(self.solver(), condition) {
            return side(self, taken);
        }
        let opposite = logic::not(self.solver(), condition);
        let then = self.guarded(condition, |this| side(this, true))?;
        let otherwise = self.guarded(opposite, |this| side(this, false))?;
        let solver = self.scene.solver();
        Ok(match (then, otherwise) {
            (None, None) => return Err(Stop::Undefined),
            (Some(only), None) | (None, Some(only)) => only,
            (Some(Operand::Truth(a)), Some(Operand::Truth(b))) => {
                Operand::Truth(logic::choose(solver, condition, a, b))
            }
            (Some(Operand::Integer(a)), Some(Operand::Integer(b))) => {
                let chosen = Integer::choose(solver, condition, &a, &b);
                self.integer_result(chosen)?
            }
            (Some(Operand::Real(a)), Some(Operand::Real(b))) => {
                let chosen = Real::choose(solver, condition, &a, &b);
                self.real_result(chosen)?
            }
            (Some(Operand::Pointer(a)), Some(Operand::Pointer(b))) => {
                Operand::Pointer(Pointer::either(condition, a, b))
            }
            _ => unreachable!("both sides of a choice have one sort"),
        })
    }
}
