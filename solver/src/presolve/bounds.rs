//! Difference logic: solves and/or formulas over bounds `a + gap <= b` between integers that lie in intervals.
//!
//! Each variable is kept at the least value that the bounds so far allow. A new bound raises values until all hold
//! again; it cannot hold if that passes a variable's top, or comes back round to where it started. The search splits
//! only on a disjunction that the least values leave false.

use std::collections::VecDeque;

/// How many disjunctions may be split, one inside another.
const MAX_DEPTH: u32 = 400;
/// The step budget is this, plus `MAX_STEPS_PER_FORMULA` for each formula.
const MAX_STEPS: i64 = 200_000;
const MAX_STEPS_PER_FORMULA: i64 = 100;

pub(crate) type Variable = usize;
pub(crate) type FormulaId = usize;

/// The variable that is always 0.
pub(crate) const ZERO: Variable = 0;

#[derive(Clone, Copy)]
pub(crate) enum Formula {
    /// `small + gap <= large`
    Bound {
        small: Variable,
        gap: i128,
        large: Variable,
    },
    Both(FormulaId, FormulaId),
    Either(FormulaId, FormulaId),
}

/// The search took too many steps.
pub(crate) struct GaveUp;

/// An entry of the undo trail.
enum Change {
    Value(Variable, i128),
    Edge(Variable),
    Required(FormulaId),
    Disjunction,
}

struct Edge {
    gap: i128,
    large: Variable,
    next: Option<usize>,
}

#[derive(Default)]
pub(crate) struct System {
    values: Vec<i128>,
    tops: Vec<i128>,
    /// Parts come before the formulas made of them.
    formulas: Vec<Formula>,
    first_edges: Vec<Option<usize>>,
    edges: Vec<Edge>,
    required: Vec<bool>,
    disjunctions: Vec<FormulaId>,
    trail: Vec<Change>,
    raised: VecDeque<Variable>,
    steps: i64,
}

impl System {
    pub fn new(expected_formulas: usize) -> Self {
        let mut system = Self { formulas: Vec::with_capacity(expected_formulas), ..Self::default() };
        system.variable(0, 0);
        system
    }

    /// Ends and gaps must be far enough inside `i128` that their sums are too.
    pub fn variable(&mut self, low: i128, high: i128) -> Variable {
        self.values.push(low);
        self.tops.push(high);
        self.values.len() - 1
    }

    pub fn formula(&mut self, formula: Formula) -> FormulaId {
        self.formulas.push(formula);
        self.formulas.len() - 1
    }

    /// Meaningful once `solve` has found values.
    pub fn value(&self, variable: Variable) -> i128 {
        self.values[variable]
    }

    /// Whether all of `demands` can hold. Call it once.
    pub fn solve(&mut self, demands: Vec<FormulaId>) -> Result<bool, GaveUp> {
        self.first_edges = vec![None; self.values.len()];
        self.required = vec![false; self.formulas.len()];
        self.steps = MAX_STEPS + MAX_STEPS_PER_FORMULA * self.formulas.len() as i64;
        Ok(self.require(demands)? && self.split(0)?)
    }

    fn spend(&mut self, steps: usize) -> Result<(), GaveUp> {
        self.steps -= steps as i64;
        if self.steps < 0 { Err(GaveUp) } else { Ok(()) }
    }

    fn require(&mut self, mut pending: Vec<FormulaId>) -> Result<bool, GaveUp> {
        while let Some(id) = pending.pop() {
            self.spend(1)?;
            if std::mem::replace(&mut self.required[id], true) {
                continue;
            }
            self.trail.push(Change::Required(id));
            match self.formulas[id] {
                Formula::Both(a, b) => pending.extend([a, b]),
                Formula::Either(..) => {
                    self.disjunctions.push(id);
                    self.trail.push(Change::Disjunction);
                }
                Formula::Bound { small, gap, large } => {
                    if !self.bound(small, gap, large)? {
                        return Ok(false);
                    }
                }
            }
        }
        Ok(true)
    }

    fn bound(&mut self, small: Variable, gap: i128, large: Variable) -> Result<bool, GaveUp> {
        let next = self.first_edges[small].replace(self.edges.len());
        self.edges.push(Edge { gap, large, next });
        self.trail.push(Change::Edge(small));
        self.raised.clear();
        if !self.raise(large, self.values[small] + gap, small) {
            return Ok(false);
        }
        while let Some(variable) = self.raised.pop_front() {
            let mut edge = self.first_edges[variable];
            while let Some(&Edge { gap, large, next }) = edge.map(|at| &self.edges[at]) {
                self.spend(1)?;
                if !self.raise(large, self.values[variable] + gap, small) {
                    return Ok(false);
                }
                edge = next;
            }
        }
        Ok(true)
    }

    fn raise(&mut self, variable: Variable, least: i128, origin: Variable) -> bool {
        if least <= self.values[variable] {
            return true;
        }
        self.trail.push(Change::Value(variable, std::mem::replace(&mut self.values[variable], least)));
        self.raised.push_back(variable);
        variable != origin && least <= self.tops[variable]
    }

    fn split(&mut self, depth: u32) -> Result<bool, GaveUp> {
        let Some(unmet) = self.unmet_disjunction()? else { return Ok(true) };
        if depth == MAX_DEPTH {
            return Err(GaveUp);
        }
        let mark = self.trail.len();
        let mut options = vec![unmet];
        while let Some(option) = options.pop() {
            self.spend(1)?;
            if let Formula::Either(a, b) = self.formulas[option] {
                options.extend([a, b]);
            } else if self.require(vec![option])? && self.split(depth + 1)? {
                return Ok(true);
            } else {
                self.undo(mark);
            }
        }
        Ok(false)
    }

    /// The newest disjunction that the current values leave false, so that one split is finished before the next.
    fn unmet_disjunction(&mut self) -> Result<Option<FormulaId>, GaveUp> {
        if self.disjunctions.is_empty() {
            return Ok(None);
        }
        self.spend(self.formulas.len())?;
        let mut met: Vec<bool> = Vec::with_capacity(self.formulas.len());
        for formula in &self.formulas {
            met.push(match *formula {
                Formula::Bound { small, gap, large } => self.values[small] + gap <= self.values[large],
                Formula::Both(a, b) => met[a] && met[b],
                Formula::Either(a, b) => met[a] || met[b],
            });
        }
        Ok(self.disjunctions.iter().rev().copied().find(|&id| !met[id]))
    }

    fn undo(&mut self, mark: usize) {
        for change in self.trail.drain(mark..).rev() {
            match change {
                Change::Value(variable, value) => self.values[variable] = value,
                Change::Edge(small) => self.first_edges[small] = self.edges.pop().and_then(|edge| edge.next),
                Change::Required(id) => self.required[id] = false,
                Change::Disjunction => drop(self.disjunctions.pop()),
            }
        }
    }
}
