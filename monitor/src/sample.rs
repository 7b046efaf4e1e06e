//! A value as replay held it at some moment, and what can be said of it once the whole path is known.

use num_bigint::BigInt;
use num_traits::ToPrimitive;
use retrocheck_program::source::FloatFormat;
use retrocheck_replay::{StateView, Value};
use retrocheck_solver::{Answer, Solver, Term};
use rustc_hash::FxHashMap;

use super::numbers::{Bounds, Exact, Integer, Layout, describe_float};
use super::{Knowledge, logic};

/// How much of a string is read.
const MAX_TEXT_BYTES: u64 = 80;
const BYTE: Layout = Layout { width: 8, signed: false };

#[derive(Clone)]
pub enum Sample {
    /// With its C type, if it has one.
    Integer(Integer, Option<Layout>),
    /// The bit pattern, as an unsigned integer.
    Float(Integer, FloatFormat),
    Real(Exact),
    Truth(Term),
    Pointer {
        is_null: Term,
    },
    /// The first bytes of a string. It `fills_array` if no byte can follow them.
    Text {
        bytes: Vec<Integer>,
        fills_array: bool,
    },
    Opaque,
}

/// How much solver effort goes into finding a sample's value.
pub enum Precision<'a> {
    /// Uses only the terms' ranges, at no cost.
    Ranges(&'a mut Solver),
    /// Z3 may be asked whether a value is the only one.
    Thorough(&'a mut Solver),
    /// Takes the values of one model of the path condition.
    Example(&'a mut Solver, &'a FxHashMap<Term, u128>),
}

impl Precision<'_> {
    /// Narrows an integer by the complete path condition.
    fn settle(&mut self, integer: &Integer) -> Integer {
        let Integer::Symbolic(symbolic) = integer else { return integer.clone() };
        let (solver, bits) = match self {
            _ if symbolic.layout.width > 128 => return integer.clone(),
            Self::Ranges(solver) => (solver, None),
            Self::Thorough(solver) => {
                let bits = solver.forced(symbolic.term);
                (solver, bits)
            }
            Self::Example(solver, values) => (solver, values.get(&symbolic.term).copied()),
        };
        match bits {
            Some(bits) => Integer::from_bits(bits, symbolic.layout),
            None => Integer::from_term(solver, symbolic.term, symbolic.layout.signed),
        }
    }

    pub fn truth(&mut self, condition: Term) -> Option<bool> {
        match self {
            Self::Ranges(solver) => logic::known(solver, condition),
            Self::Example(solver, values) => {
                logic::known(solver, condition).or_else(|| values.get(&condition).map(|&bit| bit != 0))
            }
            Self::Thorough(solver) => logic::known(solver, condition).or_else(|| match solver.any(&[condition]) {
                Answer::Always => Some(true),
                Answer::Never => Some(false),
                _ => None,
            }),
        }
    }
}

impl Sample {
    /// The string at an address, within an array of that `length`. `None` unless its first byte is surely there.
    pub fn text(view: &mut StateView<'_, '_>, address: Value, length: Option<u64>) -> Option<Self> {
        let address = view.state.with_provenance(address);
        address.as_exact()?;
        let mut bytes = Vec::new();
        for offset in 0..length.unwrap_or(MAX_TEXT_BYTES).min(MAX_TEXT_BYTES) {
            let at = view.advance(address, Value::known(offset));
            let reading = view.read(at, 1);
            if logic::known(view.solver(), reading.fails) != Some(false) {
                break;
            }
            bytes.push(integer_of(view, reading.value, BYTE));
            if reading.value == Value::known(0) {
                break;
            }
        }
        (!bytes.is_empty()).then_some(Self::Text { fills_array: length == Some(bytes.len() as u64), bytes })
    }

    /// The terms that its value depends on.
    pub fn terms(&self) -> Vec<Term> {
        let of = |integer: &Integer| if let Integer::Symbolic(symbolic) = integer { Some(symbolic.term) } else { None };
        match self {
            Self::Integer(integer, _) | Self::Float(integer, _) => Vec::from_iter(of(integer)),
            Self::Truth(term) | Self::Pointer { is_null: term } => vec![*term],
            Self::Text { bytes, .. } => bytes.iter().filter_map(of).collect(),
            Self::Real(_) | Self::Opaque => Vec::new(),
        }
    }

    /// The least and the greatest that a number may be, roughly. A pointer is 0 if null and 1 if not.
    pub fn interval(&self, precision: &mut Precision) -> Option<[f64; 2]> {
        Some(match self {
            Self::Integer(integer, _) => {
                let Bounds { low, high } = precision.settle(integer).bounds();
                [low.to_f64()?, high.to_f64()?]
            }
            Self::Float(bits, format) => {
                match (precision.settle(bits).known().and_then(|bits| bits.to_u64()), format) {
                    (Some(bits), FloatFormat::Single) => [f32::from_bits(bits as u32).into(); 2],
                    (Some(bits), FloatFormat::Double) => [f64::from_bits(bits); 2],
                    _ => [f64::MIN, f64::MAX],
                }
            }
            Self::Pointer { is_null } => {
                precision.truth(*is_null).map_or([0.0, 1.0], |is_null| [f64::from(!is_null); 2])
            }
            _ => return None,
        })
    }

    pub fn knowledge(&self, precision: &mut Precision) -> Knowledge {
        let known = match self {
            Self::Integer(integer, layout) => of_integer(precision.settle(integer).bounds(), *layout),
            Self::Float(bits, format) => (precision.settle(bits).known().and_then(|bits| bits.to_u128()))
                .map(|bits| Knowledge::Exactly(describe_float(*format, bits))),
            Self::Real(value) => Some(Knowledge::Exactly(spell_real(value))),
            Self::Truth(truth) => precision.truth(*truth).map(|truth| Knowledge::Exactly(truth.to_string())),
            Self::Pointer { is_null } => precision
                .truth(*is_null)
                .map(|is_null| if is_null { Knowledge::Exactly("NULL".to_owned()) } else { Knowledge::NotNull }),
            Self::Text { bytes, fills_array } => {
                let known = Vec::from_iter(bytes.iter().map_while(|byte| precision.settle(byte).known()?.to_u8()));
                let quoted = |bytes: &[u8]| format!("{:?}", String::from_utf8_lossy(bytes));
                match known.iter().position(|&byte| byte == 0) {
                    Some(end) => Some(Knowledge::Exactly(quoted(&known[..end]))),
                    None if *fills_array && known.len() == bytes.len() => Some(Knowledge::Exactly(quoted(&known))),
                    None => (!known.is_empty()).then(|| Knowledge::StartsWith(quoted(&known))),
                }
            }
            Self::Opaque => None,
        };
        known.unwrap_or(Knowledge::Nothing)
    }
}

#[inline]
pub fn integer_of(view: &mut StateView<'_, '_>, value: Value, layout: Layout) -> Integer {
    match value.as_known() {
        Some(bits) => Integer::from_bits(bits.into(), layout),
        None => {
            let term = view.term(value, layout.width);
            Integer::from_term(view.solver(), term, layout.signed)
        }
    }
}

fn of_integer(Bounds { low, high }: Bounds, layout: Option<Layout>) -> Option<Knowledge> {
    if low == high {
        return Some(Knowledge::Exactly(spell(&low, layout)));
    }
    let of_type = Bounds::of(layout?);
    // That `a < b` keeps `a` from being the greatest `int` is true, and only clutter.
    let slack = if layout?.width >= 32 { 1 << 16 } else { 0 };
    let has_low = if layout?.signed { low > &of_type.low + slack } else { low > of_type.low };
    let has_high = high < &of_type.high - slack;
    let is_narrow = &high - &low <= slack.into();
    match (has_low || (is_narrow && low > of_type.low), has_high || (is_narrow && high < of_type.high)) {
        (true, true) => Some(Knowledge::Between(low.to_string(), high.to_string())),
        (true, false) => Some(Knowledge::AtLeast(low.to_string())),
        (false, true) => Some(Knowledge::AtMost(high.to_string())),
        (false, false) => None,
    }
}

/// A `char` is shown both ways, since it may be a small number.
fn spell(value: &BigInt, layout: Option<Layout>) -> String {
    let is_char = layout == Some(Layout { width: 8, signed: true });
    match value.to_u8().filter(|byte| is_char && (byte.is_ascii_graphic() || *byte == b' ')) {
        Some(byte) => format!("{value} ({:?})", char::from(byte)),
        None => value.to_string(),
    }
}

/// A fraction with long parts is rounded, and says so.
fn spell_real(value: &Exact) -> String {
    match value {
        Exact::Finite(value) if value.is_integer() || value.denom().bits() <= 20 => value.to_string(),
        Exact::Finite(value) => format!("about {:?}", value.to_f64().unwrap_or(f64::NAN)),
        Exact::Infinite { negative } => if *negative { "-inf" } else { "inf" }.to_owned(),
        Exact::Nan => "NaN".to_owned(),
    }
}
