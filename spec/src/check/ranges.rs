//! Infers the bounds of quantified variables from a guard.
//!
//! A bound may be too wide, since the body keeps its guard. It must never be too narrow: each step here is an
//! inequality that follows from the guard's conjuncts.

use num_traits::Signed;

use super::build::{self, arithmetic, integer};
use crate::typed::{Connective, Expr, Kind, Operator, Relation, Sort, VariableId};

/// How many steps the search for one bound may take.
const MAX_STEPS: u32 = 20_000;

/// An operand that must have the value `truth` for the body to matter.
#[derive(Clone, Copy)]
pub struct Conjunct<'a> {
    pub expr: &'a Expr,
    pub truth: bool,
}

/// What follows from `expr` having the value `truth`, in the order of evaluation.
pub fn conjuncts(expr: &Expr, truth: bool) -> Vec<Conjunct<'_>> {
    let both = |left, left_truth, right| [conjuncts(left, left_truth), conjuncts(right, truth)].concat();
    match (&expr.kind, truth) {
        (Kind::Not(operand), _) => conjuncts(operand, !truth),
        (Kind::Logic(Connective::And, left, right), true) => both(left, true, right),
        (Kind::Logic(Connective::Or, left, right), false) => both(left, false, right),
        (Kind::Logic(Connective::Implies, left, right), false) => both(left, true, right),
        _ => vec![Conjunct { expr, truth }],
    }
}

pub fn mentions(expr: &Expr, variables: &[VariableId]) -> bool {
    build::nodes(expr).any(|(node, _)| matches!(&node.kind, Kind::Variable(id) if variables.contains(id)))
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Side {
    Low,
    High,
}

impl Side {
    fn opposite(self) -> Self {
        if self == Self::Low { Self::High } else { Self::Low }
    }
}

impl<'a> Conjunct<'a> {
    /// Each `(smaller, larger, gap)` with `smaller + gap <= larger`.
    fn inequalities(self) -> Vec<(&'a Expr, &'a Expr, u8)> {
        let Kind::Compare(relation, left, right) = &self.expr.kind else { return Vec::new() };
        match (relation, self.truth) {
            _ if left.sort != Sort::Integer => vec![],
            (Relation::Less, true) | (Relation::GreaterOrEqual, false) => vec![(left, right, 1)],
            (Relation::LessOrEqual, true) | (Relation::Greater, false) => vec![(left, right, 0)],
            (Relation::Greater, true) | (Relation::LessOrEqual, false) => vec![(right, left, 1)],
            (Relation::GreaterOrEqual, true) | (Relation::Less, false) => vec![(right, left, 0)],
            (Relation::Equal, true) | (Relation::NotEqual, false) => vec![(left, right, 0), (right, left, 0)],
            (Relation::Equal, false) | (Relation::NotEqual, true) => vec![],
        }
    }
}

pub struct BoundSearch<'a> {
    conjuncts: &'a [Conjunct<'a>],
    /// The variables that a bound must not use.
    open: &'a [VariableId],
    /// The bounds that variables have from their types.
    implicit: &'a dyn Fn(VariableId, Side) -> Option<Expr>,
    visiting: Vec<(VariableId, Side)>,
    steps: u32,
    /// The indexes of the conjuncts behind the bounds found so far.
    pub used: Vec<usize>,
}

impl<'a> BoundSearch<'a> {
    pub fn new(
        conjuncts: &'a [Conjunct<'a>],
        open: &'a [VariableId],
        implicit: &'a dyn Fn(VariableId, Side) -> Option<Expr>,
    ) -> Self {
        Self { conjuncts, open, implicit, visiting: Vec::new(), steps: 0, used: Vec::new() }
    }

    /// A bound on `variable`, from the first conjunct that gives one, or else from its type.
    pub fn bound(&mut self, variable: VariableId, side: Side) -> Option<Expr> {
        if self.visiting.contains(&(variable, side)) {
            return None;
        }
        self.visiting.push((variable, side));
        let conjuncts = self.conjuncts.iter().enumerate();
        let mut inequalities =
            conjuncts.flat_map(|(index, conjunct)| conjunct.inequalities().into_iter().map(move |each| (index, each)));
        let found = inequalities.find_map(|(index, (smaller, larger, gap))| {
            let known = self.used.len();
            let found = [(smaller, larger, Side::High), (larger, smaller, Side::Low)].into_iter().find_map(
                |(near, far, towards)| {
                    self.step(near, variable)?;
                    let shift = if towards == Side::High { Operator::Subtract } else { Operator::Add };
                    let path = path_to(near, variable, towards).filter(|(_, reached)| *reached == side)?.0;
                    let limit = arithmetic(shift, self.extreme(far, towards)?, integer(gap));
                    self.undo(&path, limit, towards)
                },
            );
            match found {
                Some(_) => self.used.push(index),
                None => self.used.truncate(known),
            }
            found
        });
        self.visiting.pop();
        found.or_else(|| (self.implicit)(variable, side))
    }

    fn step(&mut self, expr: &Expr, variable: VariableId) -> Option<()> {
        self.steps += 1;
        (self.steps < MAX_STEPS && mentions(expr, &[variable])).then_some(())
    }

    /// From a bound on an expression to one on the variable at the end of `path`.
    fn undo(&mut self, path: &[Inversion], mut limit: Expr, mut side: Side) -> Option<Expr> {
        for step in path {
            (limit, side) = match *step {
                Inversion::Plus(other) => {
                    (arithmetic(Operator::Subtract, limit, self.extreme(other, side.opposite())?), side)
                }
                Inversion::Minus(other) => (arithmetic(Operator::Add, limit, self.extreme(other, side)?), side),
                Inversion::Negate => (build::negate(limit), side.opposite()),
                // Truncation is never further in than the floor of a high bound, or the ceiling of a low one.
                Inversion::Times(factor) => (arithmetic(Operator::Divide, limit, factor.clone()), side),
                Inversion::Square => (limit, side),
            };
        }
        Some(limit)
    }

    /// A bound on `expr` that uses no open variable.
    fn extreme(&mut self, expr: &Expr, side: Side) -> Option<Expr> {
        if !mentions(expr, self.open) {
            return Some(expr.clone());
        }
        match &expr.kind {
            Kind::Variable(variable) => self.bound(*variable, side),
            Kind::Negate(operand) => Some(build::negate(self.extreme(operand, side.opposite())?)),
            Kind::Arithmetic(operator, left, right) => {
                let right_side = match operator {
                    Operator::Add => side,
                    Operator::Subtract => side.opposite(),
                    Operator::Multiply if is_positive(left) => side,
                    Operator::Multiply | Operator::Divide if is_positive(right) => side,
                    _ => return None,
                };
                Some(arithmetic(*operator, self.extreme(left, side)?, self.extreme(right, right_side)?))
            }
            _ => None,
        }
    }
}

/// An operation to undo, on the way from an expression down to the variable inside it.
#[derive(Clone, Copy)]
enum Inversion<'a> {
    Plus(&'a Expr),
    Minus(&'a Expr),
    Negate,
    /// By a positive constant.
    Times(&'a Expr),
    /// No integer is above its square.
    Square,
}

/// The steps from `expr` down to `variable`, and which of its bounds follows from a bound of `expr` on `side`.
fn path_to(mut expr: &Expr, variable: VariableId, mut side: Side) -> Option<(Vec<Inversion<'_>>, Side)> {
    let mut path = Vec::new();
    while expr.kind != Kind::Variable(variable) {
        let (steps, inner): (&[Inversion], &Expr) = match &expr.kind {
            Kind::Negate(operand) => (&[Inversion::Negate], operand),
            Kind::Arithmetic(operator, left, right) => match (operator, mentions(left, &[variable])) {
                (Operator::Add, true) => (&[Inversion::Plus(right)], left),
                (Operator::Add, false) => (&[Inversion::Plus(left)], right),
                (Operator::Subtract, true) => (&[Inversion::Minus(right)], left),
                (Operator::Subtract, false) => (&[Inversion::Plus(left), Inversion::Negate], right),
                (Operator::Multiply, _) if is_positive(right) => (&[Inversion::Times(right)], left),
                (Operator::Multiply, _) if is_positive(left) => (&[Inversion::Times(left)], right),
                (Operator::Multiply, _) if left == right && side == Side::High => (&[Inversion::Square], left),
                _ => return None,
            },
            _ => return None,
        };
        if matches!(steps.last(), Some(Inversion::Negate)) {
            side = side.opposite();
        }
        path.extend_from_slice(steps);
        expr = inner;
    }
    Some((path, side))
}

fn is_positive(expr: &Expr) -> bool {
    matches!(&expr.kind, Kind::Integer(value) if value.is_positive())
}
