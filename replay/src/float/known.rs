//! Floating-point operations on known bit patterns.

use std::cmp::Ordering;

use retrocheck_program::ir::{FloatOperator, FloatUnary, Numeric};
use retrocheck_program::source::FloatFormat;
use rustc_apfloat::{Float, FloatConvert, Round, Status, ieee};

use super::{EQUAL, GREATER, LESS, UNORDERED};

/// Evaluates an expression with `$soft` as the software type for a format.
macro_rules! in_software {
    ($format:expr, $soft:ident => $body:expr) => {
        in_software!($format, $soft => $body; Half Half, Single Single, Double Double, Extended X87DoubleExtended, Quad Quad)
    };
    ($format:expr, $soft:ident => $body:expr; $($variant:ident $ty:ident),*) => {
        match $format { $(FloatFormat::$variant => { type $soft = ieee::$ty; $body })* }
    };
}
pub(super) use in_software;

fn single(bits: u128) -> f32 {
    f32::from_bits(bits as u32)
}

fn double(bits: u128) -> f64 {
    f64::from_bits(bits as u64)
}

#[inline]
pub fn binary(operator: FloatOperator, a: u128, b: u128, format: FloatFormat) -> u128 {
    macro_rules! apply {
        ($a:expr, $b:expr) => {
            match operator {
                FloatOperator::Add => $a + $b,
                FloatOperator::Sub => $a - $b,
                FloatOperator::Mul => $a * $b,
                FloatOperator::Div => $a / $b,
                FloatOperator::Rem => $a % $b,
            }
        };
    }
    match format {
        FloatFormat::Single => apply!(single(a), single(b)).to_bits().into(),
        FloatFormat::Double => apply!(double(a), double(b)).to_bits().into(),
        _ => in_software!(format, Soft => apply!(Soft::from_bits(a), Soft::from_bits(b)).value.to_bits()),
    }
}

pub fn is_exact(operator: FloatOperator, a: u128, b: u128, format: FloatFormat) -> bool {
    let status = in_software!(format, Soft => {
        let (a, b) = (Soft::from_bits(a), Soft::from_bits(b));
        match operator {
            FloatOperator::Add => (a + b).status,
            FloatOperator::Sub => (a - b).status,
            FloatOperator::Mul => (a * b).status,
            FloatOperator::Div => (a / b).status,
            FloatOperator::Rem => Status::OK,
        }
    });
    !status.contains(Status::INEXACT)
}

/// `None` for a square root in a format that Rust lacks.
pub fn unary(operator: FloatUnary, bits: u128, format: FloatFormat) -> Option<u128> {
    let round = match (operator, format) {
        (FloatUnary::SquareRoot, FloatFormat::Single) => return Some(single(bits).sqrt().to_bits().into()),
        (FloatUnary::SquareRoot, FloatFormat::Double) => return Some(double(bits).sqrt().to_bits().into()),
        (FloatUnary::SquareRoot, _) => return None,
        (FloatUnary::Floor, _) => Round::TowardNegative,
        (FloatUnary::Ceiling, _) => Round::TowardPositive,
        (FloatUnary::Truncate, _) => Round::TowardZero,
        (FloatUnary::RoundHalfAway, _) => Round::NearestTiesToAway,
        (FloatUnary::RoundHalfEven, _) => Round::NearestTiesToEven,
    };
    Some(in_software!(format, Soft => Soft::from_bits(bits).round_to_integral(round).value.to_bits()))
}

/// How `a` compares with `b`: `EQUAL`, `GREATER`, `LESS` or `UNORDERED`.
pub fn outcome(a: u128, b: u128, format: FloatFormat) -> u8 {
    let order = match format {
        FloatFormat::Single => single(a).partial_cmp(&single(b)),
        FloatFormat::Double => double(a).partial_cmp(&double(b)),
        _ => in_software!(format, Soft => Soft::from_bits(a).partial_cmp(&Soft::from_bits(b))),
    };
    match order {
        Some(Ordering::Equal) => EQUAL,
        Some(Ordering::Greater) => GREATER,
        Some(Ordering::Less) => LESS,
        None => UNORDERED,
    }
}

/// `None` where the value does not fit the integer type.
pub fn convert(bits: u128, old: Numeric, new: Numeric) -> Option<u128> {
    use FloatFormat::{Double, Single};
    let signed = |width: u8| (bits << (128 - width)) as i128 >> (128 - width);
    let fitting = |status: Status| !status.contains(Status::INVALID_OP);
    Some(match (old, new) {
        (Numeric::Signed(width @ ..=64), Numeric::Float(Single)) => (signed(width) as i64 as f32).to_bits().into(),
        (Numeric::Signed(width @ ..=64), Numeric::Float(Double)) => (signed(width) as i64 as f64).to_bits().into(),
        (Numeric::Float(Single), Numeric::Float(Double)) => f64::from(single(bits)).to_bits().into(),
        (Numeric::Float(Double), Numeric::Float(Single)) => (double(bits) as f32).to_bits().into(),
        (Numeric::Signed(width), Numeric::Float(format)) => {
            in_software!(format, Soft => Soft::from_i128(signed(width)).value.to_bits())
        }
        (Numeric::Unsigned(_), Numeric::Float(format)) => {
            in_software!(format, Soft => Soft::from_u128(bits).value.to_bits())
        }
        (Numeric::Float(old), Numeric::Float(new)) => in_software!(old, Old => in_software!(new, New => {
            FloatConvert::<New>::convert(Old::from_bits(bits), &mut false).value.to_bits()
        })),
        (Numeric::Float(format), Numeric::Signed(width)) => {
            let whole = in_software!(format, Soft => Soft::from_bits(bits).to_i128(width.into()));
            fitting(whole.status).then_some(whole.value as u128 & (u128::MAX >> (128 - width)))?
        }
        (Numeric::Float(format), Numeric::Unsigned(width)) => {
            let whole = in_software!(format, Soft => Soft::from_bits(bits).to_u128(width.into()));
            fitting(whole.status).then_some(whole.value)?
        }
        _ => return None,
    })
}
