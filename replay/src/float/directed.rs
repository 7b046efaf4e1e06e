//! Operations on known bit patterns that round in a given direction.

use retrocheck_program::ir::{FloatOperator, Numeric};
use retrocheck_program::source::FloatFormat;
use rustc_apfloat::{Float, FloatConvert, Round, ieee};

use super::known::{self, in_software};

pub fn binary(operator: FloatOperator, a: u128, b: u128, format: FloatFormat, round: Round) -> u128 {
    in_software!(format, Soft => {
        let (a, b) = (Soft::from_bits(a), Soft::from_bits(b));
        let result = match operator {
            FloatOperator::Add => a.add_r(b, round),
            FloatOperator::Sub => a.sub_r(b, round),
            FloatOperator::Mul => a.mul_r(b, round),
            FloatOperator::Div => a.div_r(b, round),
            FloatOperator::Rem => a % b,
        };
        result.value.to_bits()
    })
}

/// `None` where the value does not fit the integer type. A conversion to an integer truncates in every mode.
pub fn convert(bits: u128, old: Numeric, new: Numeric, round: Round) -> Option<u128> {
    let Numeric::Float(format) = new else { return known::convert(bits, old, new) };
    Some(in_software!(format, New => {
        let result = match old {
            Numeric::Signed(width) => New::from_i128_r((bits << (128 - width)) as i128 >> (128 - width), round),
            Numeric::Unsigned(_) => New::from_u128_r(bits, round),
            Numeric::Float(old) => {
                in_software!(old, Old => FloatConvert::<New>::convert_r(Old::from_bits(bits), round, &mut false))
            }
        };
        result.value.to_bits()
    }))
}
