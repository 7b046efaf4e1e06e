//! Evaluates an assertion symbolically at one visit.
//!
//! A node yields an [`Operand`], and adds to the [`Effects`] of the scope that it is evaluated in. A guarded operand,
//! such as the right side of `&&`, has a scope of its own, whose effects count only where the guard is true.
//!
//! "Where" always means "in which of the executions that fit the path", and is a boolean term.

mod arithmetic;
mod assigns;
mod c_asserts;
mod calls;
mod choices;
mod definitions;
mod effects;
mod folds;
mod ghosts;
mod literals;
mod memory;
mod origins;
mod past;
mod predicates;
mod probes;
mod quantifier;
mod search;

use num_traits::ToPrimitive;
use retrocheck_program::UnitId;
use retrocheck_replay::{ObjectId, StateView, Value};
use retrocheck_solver::{Solver, Term};
use retrocheck_spec::Site;
use retrocheck_spec::typed::{Expr, Kind, Unchecked, VariableId};

use self::definitions::Applications;
use self::effects::{Abort, Effects, Evaluated};
use self::memory::Pointer;
use super::facts::{Note, ReadName, StateSyntax};
use super::fast_path::{self, FastValue};
use super::history::History;
use super::limits::{Limit, VisitBudget};
use super::logic;
use super::numbers::{Integer, Layout, Real};
use super::visit::{Overrun, Visit};

pub(super) use self::ghosts::run_ghost;
pub use self::probes::{Probed, probe};

/// What outlives a visit: the history, and buffers that spare the fast path any allocation.
pub struct Context<'a> {
    pub(crate) history: History<'a>,
    /// Whether a predicate that recurs on the same arguments fails the visit, instead of exhausting a budget.
    pub(crate) fails_cycles: bool,
    /// The variables of each application in progress, by [`VariableId`]: the value, and where it is arbitrary.
    variables: Vec<(Operand, Term)>,
    /// The variables of the [fast path](fast_path).
    known: Vec<FastValue>,
    wants_facts: bool,
    notes: Vec<Note<'a>>,
}

impl<'a> Context<'a> {
    pub(crate) fn new(history: History<'a>, wants_facts: bool) -> Self {
        Self { history, fails_cycles: false, variables: Vec::new(), known: Vec::new(), wants_facts, notes: Vec::new() }
    }

    /// Takes the notes of the values that the last visit read.
    pub fn take_notes(&mut self) -> Vec<Note<'a>> {
        std::mem::take(&mut self.notes)
    }
}

/// Evaluates a site. A quantifier tries `unroll_bound` values past those that are certainly in its range. `Err` names a
/// budget that ran out, and nothing is then known of the visit.
#[inline]
pub(super) fn visit<'a>(
    site: &'a Site,
    unroll_bound: u32,
    view: &mut StateView<'_, '_>,
    context: &mut Context<'a>,
) -> Result<Visit, Limit> {
    view.state.memory.set_in_assertion(true);
    let visit = match fast_path::try_pass(site, view, &mut context.history, &mut context.known).map(logic::constant) {
        Some(required) => {
            Ok(Visit { required, fails: Term::FALSE, inexact: Term::FALSE, limit: None, overruns: Vec::new() })
        }
        None => Evaluator::new(site.unit, unroll_bound, view, context).visit(site),
    };
    view.state.memory.set_in_assertion(false);
    visit
}

/// A value of one of the four sorts.
#[derive(Clone)]
enum Operand {
    Truth(Term),
    Integer(Integer),
    Real(Real),
    Pointer(Pointer),
}

struct Evaluator<'a, 'visit, 'view, 'run> {
    /// The unit in which the expression's global symbols are looked up.
    unit: UnitId,
    view: &'visit mut StateView<'view, 'run>,
    context: &'visit mut Context<'a>,
    effects: Effects,
    limit: Option<Limit>,
    unroll_bound: u32,
    overruns: Vec<Overrun>,
    budget: VisitBudget,
    applications: Applications,
    /// How a report writes reads in the current state, such as `\old(...)`. `None` while no notes are taken.
    state_syntax: Option<StateSyntax>,
    /// The object made for each string literal so far.
    texts: Vec<(&'a [u8], Value)>,
    /// Whether something that was evaluated would, in C, have changed the run's memory.
    has_side_effect: bool,
    /// Whether a call has set `errno`, which counts as a side effect only once `errno` is read.
    has_set_errno: bool,
    /// Whether it has read a -0.0 or a NaN, whose bits the real number does not keep.
    has_lost_bits: bool,
    /// The objects that a call wrote and that its result may lead to, such as a static buffer. The writes are undone,
    /// so what is read there is not what the function meant to return.
    undone: Vec<ObjectId>,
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

impl<'a, 'visit, 'view, 'run> Evaluator<'a, 'visit, 'view, 'run> {
    fn new(
        unit: UnitId,
        unroll_bound: u32,
        view: &'visit mut StateView<'view, 'run>,
        context: &'visit mut Context<'a>,
    ) -> Self {
        context.notes.clear();
        let (limit, overruns, applications, texts) = Default::default();
        let (budget, state_syntax) =
            (VisitBudget::new(view.solver()), context.wants_facts.then_some(StateSyntax::NONE));
        Self {
            unit,
            view,
            context,
            effects: Effects::NONE,
            limit,
            unroll_bound,
            overruns,
            budget,
            applications,
            state_syntax,
            texts,
            has_side_effect: false,
            has_set_errno: false,
            has_lost_bits: false,
            undone: Vec::new(),
        }
    }

    fn visit(mut self, site: &'a Site) -> Result<Visit, Limit> {
        let mut required = Term::TRUE;
        let (truth, effects) = match self.scoped(|this| {
            let Some(guard) = &site.guard else { return this.truth(&site.condition) };
            let applies = this.truth(guard)?;
            required = logic::or(this.view.solver(), applies, this.effects.undefined);
            this.unless(applies, true, &site.condition)
        }) {
            Err(Abort::OverBudget(limit)) => return Err(limit),
            Err(Abort::Undefined) => unreachable!("a scope catches this"),
            Ok(outcome) => outcome,
        };
        let is_false = logic::not(self.solver(), truth.unwrap_or(Term::FALSE));
        let fails = logic::or(self.solver(), effects.undefined, is_false);
        Ok(Visit { required, fails, inexact: effects.inexact, limit: self.limit, overruns: self.overruns })
    }

    operand_of_sort!(truth, Truth, Term);
    operand_of_sort!(integer, Integer, Integer);
    operand_of_sort!(real, Real, Real);
    operand_of_sort!(pointer, Pointer, Pointer);

    fn solver(&mut self) -> &mut Solver {
        self.view.solver()
    }

    #[inline]
    fn spend(&mut self, steps: u64) -> Evaluated<()> {
        self.budget.spend(steps, self.view.solver()).map_err(Abort::OverBudget)
    }

    /// The name under which a read is noted, if notes are being taken.
    fn name(&self, text: &'a str) -> Option<ReadName<'a>> {
        self.state_syntax.map(|state_syntax| ReadName { state_syntax, text })
    }

    /// Evaluates `part` without notes, for expressions that read many places under one name.
    fn without_notes<T>(&mut self, part: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.state_syntax.take();
        let result = part(self);
        self.state_syntax = outer;
        result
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
                let address = self.view.local(*local);
                Ok(self.storage(address))
            }
            Kind::Global(symbol) => {
                let address = self.view.global(self.unit, symbol);
                Ok(self.storage(address))
            }
            Kind::Result => {
                let address = self.view.result();
                Ok(self.storage(address))
            }
            Kind::Ghost(ghost) => Ok(self.ghost(*ghost)),
            Kind::Text(bytes) => Ok(self.text(bytes)),
            Kind::Variable(variable) => {
                let (operand, arbitrary) = self.context.variables[self.applications.base + variable.0 as usize].clone();
                self.effects.arbitrary = logic::or(self.view.solver(), self.effects.arbitrary, arbitrary);
                Ok(operand)
            }
            Kind::Load { address, scalar, text } => self.load(address, *scalar, text),
            Kind::Element { elements, index } => self.element(elements, index).map(Operand::Integer),
            Kind::Not(operand) => {
                let truth = self.truth(operand)?;
                Ok(Operand::Truth(logic::not(self.solver(), truth)))
            }
            Kind::Succeeds(operand) => self.succeeds(operand).map(Operand::Truth),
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
            Kind::Fold { fold, variable, low, high, body } => {
                self.without_notes(|this| this.fold(*fold, variable, [low, high], body))
            }
            Kind::Search { variable, found } => self.without_notes(|this| this.search(*variable, found)),
            Kind::AnyPositive => {
                let term = self.solver().unknown_between(32, 1, i32::MAX as u128);
                Ok(Operand::Integer(self.number(Value::of(term), Layout { width: 32, signed: true })))
            }
            Kind::Unchecked(what) => {
                self.has_side_effect |= *what == Unchecked::SideEffect;
                Ok(self.skip(expr, Limit::Unchecked(*what)))
            }
            Kind::WithoutEffects(condition) => self.without_effects(condition).map(Operand::Truth),
            Kind::DryRun(condition) => Ok(Operand::Truth(self.dry_run(condition))),
            Kind::Apply { definition, states, arguments } => self.apply(expr, *definition, states, arguments),
            Kind::Call { function, arguments, result, text } => self.call(expr, function, arguments, *result, text),
            Kind::Meets(requirement, extent) => self.meets(*requirement, extent).map(Operand::Truth),
            Kind::Separated(a, b) => self.separated(a, b).map(Operand::Truth),
            Kind::Pointer(fact, pointer) => self.pointer_fact(*fact, pointer),
            Kind::Unchanged { since, except } => self.without_notes(|this| this.unchanged(expr, *since, except)),
            Kind::At { state, value } => self.at(*state, value),
            Kind::Condition(condition) => Ok(Operand::Truth(self.condition(*condition))),
            Kind::Inside(functions) => Ok(Operand::Truth(self.inside(functions))),
        }
    }

    fn bind(&mut self, variable: VariableId, operand: Operand, arbitrary: Term) {
        let (variables, index) = (&mut self.context.variables, self.applications.base + variable.0 as usize);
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
}
