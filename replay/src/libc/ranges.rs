//! Interval arithmetic on the quantities of a row.

use retrocheck_program::ir::IntOperator;
use retrocheck_program::library::Quantity;

use crate::libc::Call;
use crate::state::State;
use crate::value::{Value, sign_extend};

/// No string or array is longer.
pub const MAX_LENGTH: i64 = 1 << 45;

/// Signed numbers from `least` to `most`, inclusive.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Range {
    pub least: i64,
    pub most: i64,
}

impl Range {
    const ALL: Self = Self { least: i64::MIN, most: i64::MAX };
    const TRUTH: Self = Self { least: 0, most: 1 };
    pub const LENGTH: Self = Self { least: 0, most: MAX_LENGTH };

    pub fn point(number: i64) -> Self {
        Self { least: number, most: number }
    }

    /// The range of a value of that width, read as signed.
    pub fn of(state: &State, value: Value, width: u8) -> Self {
        match (value.as_known(), value.symbol()) {
            _ if value.object().is_some() || width > 64 => Self::ALL,
            (Some(bits), _) => Self::point(sign_extend(bits, width)),
            (_, Some(term)) => Self::spanning(<[i128; 2]>::from(state.solver.signed_range(term))),
            _ => Self::ALL,
        }
    }

    /// The least range that has all these numbers, or [`Self::ALL`] if one does not fit in 64 bits.
    fn spanning<const N: usize>(numbers: [i128; N]) -> Self {
        let narrow = |number: Option<&i128>| i64::try_from(*number?).ok();
        let ends = narrow(numbers.iter().min()).zip(narrow(numbers.iter().max()));
        ends.map_or(Self::ALL, |(least, most)| Self { least, most })
    }

    /// Applies an operation whose extremes are at the ends of its operands' ranges.
    fn combine(self, other: Self, operation: fn(i128, i128) -> i128) -> Self {
        let corners =
            [(self.least, other.least), (self.least, other.most), (self.most, other.least), (self.most, other.most)];
        Self::spanning(corners.map(|(left, right)| operation(left.into(), right.into())))
    }

    /// Its member, if it has just one.
    pub fn only(self) -> Option<u64> {
        (self.least == self.most).then_some(self.least as u64)
    }

    /// The least and greatest member as unsigned numbers.
    pub fn unsigned(self) -> (u64, u64) {
        if self.least < 0 && self.most >= 0 { (0, u64::MAX) } else { (self.least as u64, self.most as u64) }
    }

    /// The part of it that can be a distance within an object.
    pub fn as_offset(self) -> Self {
        Self { least: self.least.clamp(0, MAX_LENGTH), most: self.most.clamp(0, MAX_LENGTH) }
    }

    /// Narrows it to lie between two bounds, as [`retrocheck_program::library::Effect::Bounds`] says.
    pub fn within(self, least: Self, most: Self) -> Self {
        let most = self.most.min(most.unsigned().1.try_into().unwrap_or(i64::MAX));
        let least = self.least.max(least.least);
        if least <= most { Self { least, most } } else { self }
    }

    /// An unknown of 64 bits that can be any member.
    pub fn member(self, state: &mut State) -> Value {
        match self.only() {
            Some(number) => Value::known(number),
            None if self == Self::ALL || state.is_out_of_terms() => state.unknown(64),
            None if self.least >= 0 => {
                Value::of(state.solver.unknown_between(64, self.least as u128, self.most as u128))
            }
            None => {
                let above = state.solver.unknown_between(64, 0, self.most.abs_diff(self.least).into());
                state.binary(IntOperator::Add, Value::of(above), Value::known(self.least as u64), 64)
            }
        }
    }
}

impl Call<'_> {
    /// A range that the quantity's real value is certainly in.
    pub(super) fn range(&self, quantity: &Quantity) -> Range {
        if let Ok(number) = self.number(quantity) {
            return Range::point(number as i64);
        }
        if let Some(range) = self.deduced.range(quantity) {
            return range;
        }
        let of = |part| self.range(part);
        match quantity {
            Quantity::Result if let [part] = self.results => {
                let most = i64::MAX >> 64u8.saturating_sub(part.width);
                Range { least: !most, most }
            }
            Quantity::Length(_) => Range::LENGTH,
            Quantity::BoundedLength(_, limit) | Quantity::WideLength(_, limit) => {
                Range::LENGTH.within(Range::LENGTH, of(limit))
            }
            Quantity::Sum(left, right) => of(left).combine(of(right), |left, right| left + right),
            Quantity::Difference(left, right) => of(left).combine(of(right), |left, right| left - right),
            Quantity::Product(left, right) => of(left).combine(of(right), |left, right| left * right),
            Quantity::Least(left, right) => {
                let [left, right] = [of(left), of(right)].map(Range::unsigned);
                Range::spanning([left.0.min(right.0), left.1.min(right.1)].map(i128::from))
            }
            Quantity::Less(left, right) => of(left).combine(of(right), |left, right| (left < right).into()),
            Quantity::Equal(left, right) if of(left).most < of(right).least || of(right).most < of(left).least => {
                Range::point(0)
            }
            Quantity::Equal(..) | Quantity::Ascending(..) => Range::TRUTH,
            Quantity::When(_, value) if *quantity == value.clone().if_positive() => {
                of(value).combine(Range::point(0), i128::max)
            }
            Quantity::When(condition, value) => match self.range(&condition.clone().is_zero()).only() {
                Some(0) => of(value),
                Some(_) => Range::point(0),
                None => Range::spanning([of(value).least, of(value).most, 0].map(i128::from)),
            },
            _ => Range::ALL,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A formula over the first two arguments.
    fn random_quantity(random: &mut fastrand::Rng, depth: u32) -> Quantity {
        if depth == 0 {
            return if random.bool() { Quantity::Argument(random.u8(..2)) } else { random.i64(-2..4).into() };
        }
        let [left, right] = [(); 2].map(|()| random_quantity(random, depth - 1));
        match random.u8(..9) {
            0 => left.plus(right),
            1 => left.minus(right),
            2 => left.times(right),
            3 => left.at_most(right),
            4 => left.less_than(right),
            5 => left.equals(right),
            6 => left.then(right),
            7 => left.if_positive(),
            _ => left,
        }
    }

    #[test]
    fn a_range_holds_every_value_of_its_quantity() {
        for seed in 0..20_000 {
            let random = &mut fastrand::Rng::with_seed(seed);
            let quantity = random_quantity(random, 3);
            let scale = [1, 1, 1 << 59][random.usize(..3)];
            let ranges = [(); 2].map(|()| Range::spanning([(); 2].map(|()| i128::from(random.i64(-4..6) * scale))));
            let arguments = ranges.map(|it| (Value::known(random.i64(it.least..=it.most) as u64), 64));
            let Ok(real) = Call::new(arguments.into_iter().collect(), &[], Vec::new()).number(&quantity) else {
                panic!("known arguments give a number");
            };
            let mut call = Call::new([(Value::ANY, 64); 2].into_iter().collect(), &[], Vec::new());
            call.deduced.ranges.extend((0..).map(Quantity::Argument).zip(ranges));
            let range = call.range(&quantity);
            assert!((range.least..=range.most).contains(&(real as i64)), "seed {seed}: {quantity:?}");
        }
    }
}
