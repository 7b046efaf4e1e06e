//! Terms as Z3 integers, which is much faster for order and for arithmetic that seldom wraps.
//!
//! A term is an integer that is congruent to its value, with known bounds. It is brought into the signed or unsigned
//! interval of its width only where that matters, which costs nothing if the bounds show that it is there already.

use rustc_hash::FxHashMap;
use z3::ast::{Bool, Int};

use super::products::Product;
use super::{Encoding, Namer, select};
use crate::graph::{Graph, Node, Term};
use crate::operator::{Operator, Relation, mask, signed};
use crate::range::Range;

/// How to encode a product of two unknowns.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Products {
    /// As a fresh unknown with linear lemmas. This over-approximates, so only `Search::Impossible` counts.
    Linear,
    /// Z3 is [not to be trusted](super::products) with a proof, so only `Search::Found` counts.
    Exact,
}

pub(super) fn is_product(graph: &Graph, term: Term) -> bool {
    let is_unknown = |term| graph.node(term) != Node::Constant;
    matches!(graph.node(term), Node::Binary(Operator::Mul, a, b) if is_unknown(a) && is_unknown(b))
}

#[derive(Clone)]
struct Number {
    formula: Int,
    low: i128,
    high: i128,
}

fn power_of_two(exponent: u32) -> Option<i128> {
    (exponent < 127).then(|| 1 << exponent)
}

impl Number {
    fn constant(value: i128) -> Self {
        Self { formula: Int::from_i128(value), low: value, high: value }
    }

    fn add(&self, other: &Self) -> Option<Self> {
        let (low, high) = (self.low.checked_add(other.low)?, self.high.checked_add(other.high)?);
        Some(Self { formula: Int::add(&[&self.formula, &other.formula]), low, high })
    }

    fn subtract(&self, other: &Self) -> Option<Self> {
        let (low, high) = (self.low.checked_sub(other.high)?, self.high.checked_sub(other.low)?);
        Some(Self { formula: Int::sub(&[&self.formula, &other.formula]), low, high })
    }

    fn multiply(&self, other: &Self) -> Option<Self> {
        let (p, q) = (self.low.checked_mul(other.low)?, self.low.checked_mul(other.high)?);
        let (r, s) = (self.high.checked_mul(other.low)?, self.high.checked_mul(other.high)?);
        let formula = Int::mul(&[&self.formula, &other.formula]);
        Some(Self { formula, low: p.min(q).min(r).min(s), high: p.max(q).max(r).max(s) })
    }

    fn scale(&self, factor: i128) -> Option<Self> {
        self.multiply(&Self::constant(factor))
    }

    /// Rounds down. The divisor is positive.
    fn floor(&self, divisor: i128) -> Self {
        let formula = if divisor == 1 { self.formula.clone() } else { self.formula.div(Int::from_i128(divisor)) };
        Self { formula, low: self.low.div_euclid(divisor), high: self.high.div_euclid(divisor) }
    }

    /// Rounds toward zero. The divisor is positive.
    fn truncate(&self, divisor: i128) -> Option<Self> {
        if self.low >= 0 {
            return Some(self.floor(divisor));
        }
        let raised = self.add(&Self::constant(divisor - 1))?;
        let quotient = Self::choose(&self.formula.ge(Int::from_i64(0)), self, &raised).floor(divisor);
        Some(Self { low: self.low / divisor, high: self.high / divisor, ..quotient })
    }

    fn choose(condition: &Bool, a: &Self, b: &Self) -> Self {
        Self { formula: condition.ite(&a.formula, &b.formula), low: a.low.min(b.low), high: a.high.max(b.high) }
    }

    /// The congruent number among the `size` numbers from `start` on.
    fn reduce(&self, start: i128, size: i128) -> Option<Self> {
        let period = |end: i128| Some(end.checked_sub(start)?.div_euclid(size));
        let (first, last) = (period(self.low)?, period(self.high)?);
        let back = |periods: i128| {
            if periods == 0 { Some(self.clone()) } else { self.add(&Self::constant(periods.checked_mul(-size)?)) }
        };
        let formula = match last.checked_sub(first)? {
            0 => return back(first),
            1 => {
                let (lower, upper) = (back(last)?.formula, back(first)?.formula);
                lower.ge(Int::from_i128(start)).ite(&lower, &upper)
            }
            _ => {
                let start = Int::from_i128(start);
                Int::add(&[&Int::sub(&[&self.formula, &start]).modulo(Int::from_i128(size)), &start])
            }
        };
        Some(Self { formula, low: start, high: start + (size - 1) })
    }
}

pub(super) struct Integers<'a> {
    graph: &'a Graph,
    numbers: FxHashMap<Term, Number>,
    truths: FxHashMap<Term, Bool>,
    product_mode: Products,
    products: Vec<Product>,
}

impl<'a> Integers<'a> {
    pub fn new(graph: &'a Graph, product_mode: Products) -> Self {
        Self { graph, numbers: FxHashMap::default(), truths: FxHashMap::default(), product_mode, products: Vec::new() }
    }

    /// The value of `term`, read as signed or unsigned.
    fn exact(&self, term: Term, as_signed: bool) -> Option<Number> {
        let number = &self.numbers[&term];
        match power_of_two(self.graph.width(term)) {
            Some(size) => number.reduce(if as_signed { -size / 2 } else { 0 }, size),
            None if as_signed => (self.graph.width(term) >= 128).then(|| number.clone()),
            None => (number.low >= 0).then(|| number.clone()),
        }
    }

    /// Like `exact`, with the bounds tightened by the term's range. That range is among the demands or follows from
    /// them.
    fn operand(&self, term: Term, as_signed: bool) -> Option<Number> {
        let (mut number, range) = (self.exact(term, as_signed)?, self.graph.range(term));
        let (low, high) = if as_signed { (range.smin, range.smax) } else { (range.umin as i128, range.umax as i128) };
        if range.width < 127 && low.max(number.low) <= high.min(number.high) {
            (number.low, number.high) = (low.max(number.low), high.min(number.high));
        }
        Some(number)
    }

    fn logic(&self, term: Term) -> Option<Bool> {
        let truth = |term| self.truths.get(&term);
        Some(match self.graph.node(term) {
            Node::Not(a) => truth(a)?.not(),
            Node::Binary(Operator::And, a, b) => Bool::and(&[truth(a)?, truth(b)?]),
            Node::Binary(Operator::Or, a, b) => Bool::or(&[truth(a)?, truth(b)?]),
            Node::Binary(Operator::Xor, a, b) => truth(a)?.xor(truth(b)?),
            Node::Choose(condition, a, b) => truth(condition)?.ite(truth(a)?, truth(b)?),
            Node::Compare(Relation::Equal, a, b) => {
                let as_signed = self.numbers[&a].low < 0 || self.numbers[&b].low < 0;
                self.exact(a, as_signed)?.formula.eq(self.exact(b, as_signed)?.formula)
            }
            Node::Compare(relation, a, b) => {
                let as_signed = relation == Relation::Less;
                self.exact(a, as_signed)?.formula.lt(self.exact(b, as_signed)?.formula)
            }
            _ => return None,
        })
    }

    fn arithmetic(&self, term: Term) -> Option<Number> {
        let (graph, width, range) = (self.graph, self.graph.width(term), self.graph.range(term));
        let of = |term| &self.numbers[&term];
        match graph.node(term) {
            Node::Constant if graph.is_wide(term) => range.umin.try_into().ok().map(Number::constant),
            Node::Constant => Some(Number::constant(range.smin)),
            Node::Unknown if graph.is_wide(term) => None,
            Node::Unknown => {
                let as_signed = width > 1 && range.smax.abs_diff(range.smin) <= range.umax - range.umin;
                let (low, high) = if as_signed {
                    (range.smin, range.smax)
                } else {
                    (range.umin.try_into().ok()?, range.umax.try_into().ok()?)
                };
                Some(Number { formula: Int::new_const(term.raw()), low, high })
            }
            Node::Not(a) => Number::constant(-1).subtract(of(a)),
            Node::Binary(operator, a, b) => self.binary(operator, a, b),
            Node::Compare(..) => None,
            Node::ZeroExtend(a) => self.operand(a, false),
            Node::SignExtend(a) => self.operand(a, true),
            Node::Extract(a, low) => Some(of(a).floor(power_of_two(low)?)),
            Node::Concat(high, low) => of(high).scale(power_of_two(graph.width(low))?)?.add(&self.operand(low, false)?),
            Node::Choose(condition, a, b) => Some(Number::choose(&self.truths[&condition], of(a), of(b))),
            Node::Lookup(table, index) => {
                let (position, entries) = (self.exact(index, false)?.formula, graph.tables.get(table).range);
                let formula =
                    select(graph, table, index, &|bound| position.lt(Int::from_u64(bound as u64)), &Int::from_u64);
                Some(Number { formula, low: entries.umin as i128, high: entries.umax as i128 })
            }
        }
    }

    fn binary(&self, operator: Operator, a: Term, b: Term) -> Option<Number> {
        let (left, right) = (&self.numbers[&a], &self.numbers[&b]);
        match operator {
            Operator::Add => left.add(right),
            Operator::Sub => left.subtract(right),
            Operator::Mul => left.multiply(right),
            Operator::UDiv | Operator::URem | Operator::SDiv | Operator::SRem => self.divide(operator, a, b),
            Operator::And => {
                // A mask of one run of ones.
                let bits = self.graph.value(b).filter(|&bits| bits != 0)?;
                let (low, count) = (bits.trailing_zeros(), bits.count_ones());
                let unit = power_of_two(low).filter(|_| bits >> low == mask(count))?;
                left.floor(unit).reduce(0, power_of_two(count)?)?.scale(unit)
            }
            Operator::Or | Operator::Xor | Operator::Shl | Operator::LShr | Operator::AShr => None,
        }
    }

    /// An unknown that stands for the product `term`.
    fn linear_product(&mut self, term: Term, namer: &mut Namer<'_>) -> Option<Int> {
        let Node::Binary(_, a, b) = self.graph.node(term) else { return None };
        let (left, right, value) = (&self.numbers[&a], &self.numbers[&b], Int::fresh_const("product"));
        let product = Product { left: left.formula.clone(), right: right.formula.clone(), value: value.clone() };
        namer.definitions.extend(product.lemmas([[left.low, left.high], [right.low, right.high]], &self.products));
        self.products.push(product);
        Some(value)
    }

    fn divide(&self, operator: Operator, a: Term, b: Term) -> Option<Number> {
        let as_signed = matches!(operator, Operator::SDiv | Operator::SRem);
        let (dividend, divisor) = (self.operand(a, as_signed)?, self.graph.value(b).filter(|&value| value != 0)?);
        let divisor = if as_signed && !self.graph.is_wide(b) {
            signed(self.graph.width(b), divisor)
        } else {
            divisor.try_into().ok()?
        };
        let size = divisor.checked_abs()?;
        let quotient = dividend.truncate(size)?;
        if matches!(operator, Operator::UDiv | Operator::SDiv) {
            return quotient.scale(divisor.signum());
        }
        let formula = dividend.subtract(&quotient.scale(size)?)?.formula;
        Some(Number { formula, low: dividend.low.clamp(1 - size, 0), high: dividend.high.clamp(0, size - 1) })
    }
}

fn between(formula: &Int, low: Int, high: Int) -> Bool {
    Bool::and(&[formula.ge(low), formula.le(high)])
}

impl Encoding for Integers<'_> {
    fn add(&mut self, term: Term, namer: &mut Namer<'_>) -> Option<()> {
        if let Some(truth) = self.logic(term) {
            let truth = namer.shorten(term, truth, || Bool::new_const(term.raw()));
            self.numbers.insert(term, Number::choose(&truth, &Number::constant(1), &Number::constant(0)));
            self.truths.insert(term, truth);
            return Some(());
        }
        let Number { mut formula, low, high } = self.arithmetic(term)?;
        let is_named = self.product_mode == Products::Linear && is_product(self.graph, term);
        if is_named {
            formula = self.linear_product(term, namer)?;
        }
        if is_named || self.graph.node(term) == Node::Unknown {
            namer.definitions.push(between(&formula, Int::from_i128(low), Int::from_i128(high)));
        }
        let formula = namer.shorten(term, formula, || Int::new_const(term.raw()));
        self.numbers.insert(term, Number { formula, low, high });
        if self.graph.width(term) == 1 {
            self.truths.insert(term, self.exact(term, false)?.formula.eq(Int::from_i64(1)));
        }
        Some(())
    }

    fn within(&self, term: Term, range: &Range) -> Option<Bool> {
        if let (1, Some(value)) = (range.width, range.value()) {
            return Some(if value == 1 { self.truths[&term].clone() } else { self.truths[&term].not() });
        }
        let as_signed = self.numbers[&term].low < 0;
        let formula = self.exact(term, as_signed)?.formula;
        let end = |value| if as_signed { Int::from_i128(signed(range.width, value)) } else { Int::from_u128(value) };
        let pieces: Vec<Bool> = range.pieces().map(|(low, high)| between(&formula, end(low), end(high))).collect();
        Some(Bool::or(&pieces))
    }

    fn read(&self, term: Term, model: &z3::Model) -> Option<u128> {
        let value = model.eval(&self.numbers[&term].formula, true)?.as_i128()?;
        Some(value as u128 & mask(self.graph.width(term)))
    }
}
