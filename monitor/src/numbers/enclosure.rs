//! Interval arithmetic in doubles, which decides all but the closest comparisons of known reals without big numbers.

use std::cmp::Ordering;

use retrocheck_program::source::FloatFormat;
use retrocheck_spec::typed::Operator;

/// Every integer up to this size is a double.
const MAX_EXACT_INTEGER: u64 = 1 << f64::MANTISSA_DIGITS;

/// Both ends are finite, and included.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Enclosure {
    low: f64,
    high: f64,
}

impl Enclosure {
    fn new(low: f64, high: f64) -> Option<Self> {
        (low.is_finite() && high.is_finite()).then_some(Self { low, high })
    }

    /// Widens by one ulp each way, for ends that were each rounded once.
    fn widened(low: f64, high: f64) -> Option<Self> {
        Self::new(low.next_down(), high.next_up())
    }

    pub fn of_bits(format: FloatFormat, bits: u64) -> Option<Self> {
        let value = match format {
            FloatFormat::Single => f32::from_bits(bits as u32).into(),
            FloatFormat::Double => f64::from_bits(bits),
            _ => return None,
        };
        Self::new(value, value)
    }

    pub fn of_integer(value: i128) -> Option<Self> {
        match i64::try_from(value) {
            Ok(small) if small.unsigned_abs() <= MAX_EXACT_INTEGER => Self::new(small as f64, small as f64),
            _ => Self::widened(value as f64, value as f64),
        }
    }

    /// `denominator` is positive.
    pub fn of_ratio(numerator: i128, denominator: i128) -> Option<Self> {
        let (top, bottom) = (Self::of_integer(numerator)?, Self::of_integer(denominator)?);
        match denominator.count_ones() == 1 && bottom.low == bottom.high {
            true => Self::new(top.low / bottom.low, top.high / bottom.low),
            false => top.apply(Operator::Divide, bottom),
        }
    }

    pub fn negate(self) -> Self {
        Self { low: -self.high, high: -self.low }
    }

    pub fn apply(self, operator: Operator, other: Self) -> Option<Self> {
        let corners = |apply: fn(f64, f64) -> f64| {
            let [a, b, c, d] =
                [(self.low, other.low), (self.low, other.high), (self.high, other.low), (self.high, other.high)]
                    .map(|(left, right)| apply(left, right));
            Self::widened(a.min(b).min(c).min(d), a.max(b).max(c).max(d))
        };
        match operator {
            Operator::Add => Self::widened(self.low + other.low, self.high + other.high),
            Operator::Subtract => self.apply(Operator::Add, other.negate()),
            Operator::Multiply => corners(|left, right| left * right),
            Operator::Divide if other.low > 0.0 || other.high < 0.0 => corners(|left, right| left / right),
            _ => None,
        }
    }

    /// Rounding is monotonic, so it maps the ends to the ends.
    pub fn round(self, format: FloatFormat) -> Option<Self> {
        match format {
            FloatFormat::Half => None,
            FloatFormat::Single => Self::new((self.low as f32).into(), (self.high as f32).into()),
            FloatFormat::Double | FloatFormat::Extended | FloatFormat::Quad => Some(self),
        }
    }

    pub fn truncate(self) -> Option<i128> {
        let (low, high) = (self.low as i64, self.high as i64);
        (low == high && low.unsigned_abs() <= MAX_EXACT_INTEGER).then_some(low.into())
    }

    /// `None` where the two overlap, so that it takes exact values to tell.
    pub fn order(self, other: Self) -> Option<Ordering> {
        let (least, most) = (self.low.partial_cmp(&other.high)?, self.high.partial_cmp(&other.low)?);
        (least == most).then_some(least)
    }
}
