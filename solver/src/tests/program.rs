//! Random terms, each with the values that plain evaluation gives it in a number of worlds.

use fastrand::Rng;

use crate::operator::{mask, signed};
use crate::{Comparison, Operator, Solver, Term};

pub const OPERATORS: [Operator; 13] = {
    use Operator::*;
    [Add, Sub, Mul, UDiv, SDiv, URem, SRem, And, Or, Xor, Shl, LShr, AShr]
};
pub const COMPARISONS: [Comparison; 10] = {
    use Comparison::*;
    [Eq, Ne, Ult, Ule, Ugt, Uge, Slt, Sle, Sgt, Sge]
};

#[derive(Clone)]
pub struct Value {
    pub term: Term,
    pub width: u32,
    /// By world.
    pub plain: Vec<u128>,
}

pub struct Program<'a> {
    pub solver: &'a mut Solver,
    pub rng: Rng,
    pub values: Vec<Value>,
    /// The worlds that fit the path. World 0 always does.
    pub alive: Vec<usize>,
    worlds: usize,
    widths: &'a [u32],
}

/// A number of the kind at which rules and ranges have their edges.
pub fn edgy(rng: &mut Rng, width: u32) -> u128 {
    let bit = 1u128 << rng.u32(..width);
    let near = |centre: u128, rng: &mut Rng| centre.wrapping_add(rng.u128(..5)).wrapping_sub(2);
    let value = match rng.u8(..8) {
        0 | 1 => near(0, rng),
        2 => near(1 << (width - 1), rng),
        3 => bit,
        4 => bit - 1,
        5 => bit.wrapping_neg(),
        6 => rng.u128(..=u128::from(width)),
        _ => rng.u128(..),
    };
    value & mask(width)
}

impl<'a> Program<'a> {
    fn new(solver: &'a mut Solver, seed: u64, worlds: usize, widths: &'a [u32]) -> Self {
        solver.reset();
        Self { solver, rng: Rng::with_seed(seed), values: Vec::new(), alive: (0..worlds).collect(), worlds, widths }
    }

    /// Has a world for every value of the unknowns.
    pub fn exhaustive(solver: &'a mut Solver, seed: u64, unknowns: &[u32], widths: &'a [u32]) -> Self {
        let mut program = Self::new(solver, seed, 1 << unknowns.iter().sum::<u32>(), widths);
        let (mut shift, first) = (0, program.rng.u128(..));
        for &width in unknowns {
            let term = program.solver.unknown(width);
            program.keep(term, width, |world| (world as u128 ^ first) >> shift);
            shift += width;
        }
        program
    }

    /// Has a few worlds, so that the unknowns can be wide.
    pub fn sampled(solver: &'a mut Solver, seed: u64, widths: &'a [u32]) -> Self {
        let mut program = Self::new(solver, seed, 32, widths);
        for _ in 0..3 {
            let width = program.any_width();
            let term = program.solver.unknown(width);
            let plain: Vec<u128> = (0..program.worlds).map(|_| edgy(&mut program.rng, width)).collect();
            program.keep(term, width, |world| plain[world]);
        }
        program
    }

    fn keep(&mut self, term: Term, width: u32, plain: impl Fn(usize) -> u128) -> Value {
        assert_eq!(self.solver.width(term), width);
        let value = Value { term, width, plain: (0..self.worlds).map(|world| plain(world) & mask(width)).collect() };
        self.values.push(value.clone());
        value
    }

    fn any_width(&mut self) -> u32 {
        self.widths[self.rng.usize(..self.widths.len())]
    }

    /// Prefers the newest values, so that terms nest, and those that are not constant.
    pub fn pick(&mut self) -> Value {
        let count = self.values.len();
        let mut draw =
            || if self.rng.bool() { self.rng.usize(count.saturating_sub(3)..count) } else { self.rng.usize(..count) };
        let draws = [draw(), draw(), draw()];
        let open = draws.into_iter().find(|&at| self.solver.value(self.values[at].term).is_none());
        self.values[open.unwrap_or(draws[0])].clone()
    }

    pub fn constant(&mut self, width: u32, value: u128) -> Value {
        Value { term: self.solver.constant(width, value), width, plain: vec![value & mask(width); self.worlds] }
    }

    fn operand(&mut self, width: u32) -> Value {
        if self.rng.bool() {
            let value = edgy(&mut self.rng, width);
            return self.constant(width, value);
        }
        let value = self.pick();
        self.resize(&value, width)
    }

    pub fn resize(&mut self, a: &Value, width: u32) -> Value {
        if width <= a.width {
            let low = if self.rng.bool() { 0 } else { self.rng.u32(..=a.width - width) };
            self.extract(a, low, width)
        } else if self.rng.bool() {
            let term = self.solver.zero_extend(a.term, width);
            self.keep(term, width, |world| a.plain[world])
        } else {
            let term = self.solver.sign_extend(a.term, width);
            self.keep(term, width, |world| signed(a.width, a.plain[world]) as u128)
        }
    }

    fn extract(&mut self, a: &Value, low: u32, width: u32) -> Value {
        let term = self.solver.extract(a.term, low, width);
        self.keep(term, width, |world| a.plain[world] >> low)
    }

    fn concat(&mut self, high: &Value, low: &Value) -> Value {
        let term = self.solver.concat(high.term, low.term);
        self.keep(term, high.width + low.width, |world| high.plain[world] << low.width | low.plain[world])
    }

    pub fn binary(&mut self, operator: Operator, a: &Value, b: &Value) -> Value {
        let term = self.solver.binary(operator, a.term, b.term);
        self.keep(term, a.width, |world| operator.apply(a.width, a.plain[world], b.plain[world]))
    }

    pub fn compare(&mut self, comparison: Comparison, a: &Value, b: &Value) -> Value {
        let term = self.solver.compare(comparison, a.term, b.term);
        self.keep(term, 1, |world| comparison.holds(a.width, a.plain[world], b.plain[world]).into())
    }

    pub fn not(&mut self, a: &Value) -> Value {
        let term = self.solver.not(a.term);
        self.keep(term, a.width, |world| !a.plain[world])
    }

    pub fn condition(&mut self) -> Value {
        if self.rng.u8(..5) == 0 {
            let (a, b) = (self.condition(), self.condition());
            let operator = [Operator::And, Operator::Or, Operator::Xor][self.rng.usize(..3)];
            return self.binary(operator, &a, &b);
        }
        let a = self.pick();
        let world = self.rng.usize(..self.worlds);
        let b = if self.rng.u8(..3) == 0 { self.constant(a.width, a.plain[world]) } else { self.operand(a.width) };
        let comparison = COMPARISONS[self.rng.usize(..COMPARISONS.len())];
        if self.rng.bool() { self.compare(comparison, &a, &b) } else { self.compare(comparison, &b, &a) }
    }

    /// Makes a few more terms.
    pub fn grow(&mut self) {
        let (a, width) = (self.pick(), self.any_width());
        match self.rng.u8(..16) {
            0 => self.not(&a),
            1 | 2 => self.resize(&a, width),
            3 => self.condition(),
            4 => {
                let (condition, a, b) = (self.condition(), self.operand(width), self.operand(width));
                let term = self.solver.choose(condition.term, a.term, b.term);
                self.keep(
                    term,
                    width,
                    |world| if condition.plain[world] == 1 { a.plain[world] } else { b.plain[world] },
                )
            }
            5 if width > a.width => {
                let b = self.operand(width - a.width);
                if self.rng.bool() { self.concat(&a, &b) } else { self.concat(&b, &a) }
            }
            6 if a.width > 1 => {
                let split = self.rng.u32(1..a.width);
                let (start, end) = (self.rng.u32(..split), self.rng.u32(split + 1..=a.width));
                let (high, low) = (self.extract(&a, split, end - split), self.extract(&a, start, split - start));
                self.concat(&high, &low)
            }
            7 => {
                let index = self.extract(&a, 0, a.width.min(5));
                let entries: Vec<u64> = (0..32).map(|_| edgy(&mut self.rng, width) as u64).collect();
                let table = self.solver.table(width, &entries);
                let term = self.solver.lookup(table, index.term);
                self.keep(term, width, |world| entries[index.plain[world] as usize].into())
            }
            kind => {
                let choices = if kind < 11 { 3 } else { OPERATORS.len() };
                let (operator, b) = (OPERATORS[self.rng.usize(..choices)], self.operand(a.width));
                if self.rng.u8(..4) > 0 { self.binary(operator, &a, &b) } else { self.binary(operator, &b, &a) }
            }
        };
    }

    /// Goes the way that world 0 goes.
    pub fn branch(&mut self, condition: &Value) {
        let taken = if condition.plain[0] == 1 { condition.clone() } else { self.not(condition) };
        self.solver.assume(taken.term).expect("world 0 fits the path");
        self.alive.retain(|&world| taken.plain[world] == 1);
    }

    /// Makes terms, and now and then branches on one.
    pub fn run(&mut self, steps: u32) {
        for _ in 0..steps {
            self.grow();
            if self.rng.u8(..4) == 0 {
                let condition = self.condition();
                self.branch(&condition);
            }
        }
    }
}
