//! The values of numbers, characters and strings, with their types on x86-64.
//!
//! Those that flags can change wait for the checker, which knows the build.

use num_traits::ToPrimitive;

use crate::limits;
use crate::typed::{BigInt, BigRational, FloatFormat};

#[derive(Clone, Debug, PartialEq)]
pub enum Literal {
    /// The type is C's.
    Integer {
        value: BigInt,
        bytes: u32,
        signed: bool,
    },
    /// A suffix rounds the value to its format. `Extended` stands for the build's `long double`.
    Real {
        value: BigRational,
        format: Option<FloatFormat>,
    },
    Character(Quoted),
    String(Quoted),
}

/// What stands between quotes.
#[derive(Clone, Debug, PartialEq)]
pub struct Quoted {
    pub encoding: Encoding,
    units: Vec<Unit>,
}

/// By the prefix: none, `u8`, `u`, `U` or `L`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    Plain,
    Utf8,
    Utf16,
    Utf32,
    Wide,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Unit {
    Character(char),
    Code(u32),
}

impl Quoted {
    /// As elements of that size and sign, without a final 0.
    pub fn elements(&self, bytes: u32, signed: bool) -> Result<Vec<i64>, String> {
        let mut codes: Vec<u32> = Vec::new();
        for &unit in &self.units {
            match (unit, bytes) {
                (Unit::Code(code), _) if u64::from(code) >> (bytes * 8) != 0 => {
                    return Err(format!("`\\x{code:x}` is out of range"));
                }
                (Unit::Code(code), _) => codes.push(code),
                (Unit::Character(character), 1) => codes.extend(character.to_string().bytes().map(u32::from)),
                (Unit::Character(character), 2) => codes.extend(character.to_string().encode_utf16().map(u32::from)),
                (Unit::Character(character), _) => codes.push(character.into()),
            }
        }
        let unused = if signed { 64 - bytes * 8 } else { 0 };
        Ok(codes.into_iter().map(|code| i64::from(code) << unused >> unused).collect())
    }
}

pub fn number(text: &str) -> Result<Literal, String> {
    if text.len() > limits::MAX_NUMBER_LENGTH {
        return Err(format!("this number has more than {} characters", limits::MAX_NUMBER_LENGTH));
    }
    let lowered = text.to_ascii_lowercase();
    let (radix, digits) = match lowered.split_at_checked(2) {
        Some(("0x", digits)) => (16, digits),
        Some(("0b", digits)) => (2, digits),
        _ => (10, lowered.as_str()),
    };
    let literal = if radix != 2 && digits.contains(['.', if radix == 16 { 'p' } else { 'e' }]) {
        real(digits, radix)?
    } else {
        integer(digits, if radix == 10 && digits.starts_with('0') { 8 } else { radix })
    };
    literal.ok_or_else(|| format!("`{text}` is not a number"))
}

fn whole(digits: &str, radix: u32) -> Option<BigInt> {
    BigInt::parse_bytes(digits.as_bytes(), radix).filter(|_| digits.chars().all(|digit| digit.is_digit(radix)))
}

fn integer(text: &str, radix: u32) -> Option<Literal> {
    let digits = text.trim_end_matches(['u', 'l']);
    let suffix = &text[digits.len()..];
    if !["", "u", "l", "ul", "lu", "ll", "ull", "llu"].contains(&suffix) {
        return None;
    }
    let value = whole(digits, radix)?;
    let may_be_unsigned = suffix.contains('u') || radix != 10;
    let bytes = if suffix.contains('l') || value.bits() > 31 + u64::from(may_be_unsigned) { 8 } else { 4 };
    let signed = !suffix.contains('u') && value.bits() < u64::from(bytes * 8);
    Some(Literal::Integer { value, bytes, signed })
}

fn real(text: &str, radix: u32) -> Result<Option<Literal>, String> {
    const SUFFIXES: &[(&str, FloatFormat)] = &[
        ("f16", FloatFormat::Half),
        ("f32", FloatFormat::Single),
        ("f64", FloatFormat::Double),
        ("f128", FloatFormat::Quad),
        ("f", FloatFormat::Single),
        ("d", FloatFormat::Double),
        ("l", FloatFormat::Extended),
        ("q", FloatFormat::Quad),
    ];
    let suffixed = SUFFIXES.iter().find_map(|(suffix, format)| Some((text.strip_suffix(suffix)?, Some(*format))));
    let (text, format) = suffixed.unwrap_or((text, None));
    let (mantissa, exponent) = match text.split_once(if radix == 16 { 'p' } else { 'e' }) {
        Some(parts) => parts,
        None if radix == 16 => return Ok(None),
        None => (text, "0"),
    };
    let (before, after) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let (Some(digits), Some(size)) =
        (whole(&format!("{before}{after}"), radix), whole(exponent.strip_prefix(['+', '-']).unwrap_or(exponent), 10))
    else {
        return Ok(None);
    };
    let size = size.to_u32().filter(|size| *size <= limits::MAX_EXPONENT);
    let size = size.ok_or_else(|| format!("this exponent is beyond {}", limits::MAX_EXPONENT))?;
    let scale = BigInt::from(if radix == 16 { 2 } else { 10 }).pow(size);
    let fraction = BigInt::from(radix).pow(after.len() as u32);
    let value = match exponent.starts_with('-') {
        true => BigRational::new(digits, fraction * scale),
        false => BigRational::new(digits * scale, fraction),
    };
    Ok(Some(Literal::Real { value, format }))
}

pub fn character(text: &str) -> Result<Literal, String> {
    let quoted = quoted(text)?;
    let bytes = match quoted.encoding {
        Encoding::Plain | Encoding::Utf8 => 1,
        Encoding::Utf16 => 2,
        Encoding::Utf32 | Encoding::Wide => 4,
    };
    match quoted.elements(bytes, false)?[..] {
        [_] => Ok(Literal::Character(quoted)),
        [_, _, ..] if quoted.units.len() <= 4 && quoted.encoding == Encoding::Plain && text.is_ascii() => {
            let codes = quoted.elements(1, false)?;
            let value = codes.iter().fold(0i32, |value, code| value << 8 | *code as i32);
            Ok(Literal::Integer { value: value.into(), bytes: 4, signed: true })
        }
        _ => Err(format!("{text} is not one character")),
    }
}

/// Adjacent string literals, which make one.
pub fn string<'a>(parts: impl IntoIterator<Item = &'a str>) -> Result<Literal, String> {
    let mut whole = Quoted { encoding: Encoding::Plain, units: Vec::new() };
    for part in parts {
        let Quoted { encoding, units } = quoted(part)?;
        match whole.encoding {
            Encoding::Plain => whole.encoding = encoding,
            earlier if ![earlier, Encoding::Plain].contains(&encoding) => {
                return Err("these strings have different prefixes".to_owned());
            }
            _ => {}
        }
        whole.units.extend(units);
    }
    if whole.encoding == Encoding::Plain {
        whole.elements(1, false)?;
    }
    Ok(Literal::String(whole))
}

fn quoted(text: &str) -> Result<Quoted, String> {
    let (prefix, rest) = text.split_at(text.find(['"', '\'']).unwrap_or(0));
    let encoding = match prefix {
        "L" => Encoding::Wide,
        "U" => Encoding::Utf32,
        "u" => Encoding::Utf16,
        "u8" => Encoding::Utf8,
        _ => Encoding::Plain,
    };
    let (mut units, mut rest) = (Vec::new(), &rest[1..rest.len() - 1]);
    while let Some(first) = rest.chars().next() {
        let (unit, length) = match first {
            '\\' => escape(rest)?,
            char::REPLACEMENT_CHARACTER => {
                return Err("this literal is not UTF-8; write its bytes as `\\x..`".to_owned());
            }
            _ => (Unit::Character(first), first.len_utf8()),
        };
        units.push(unit);
        rest = &rest[length..];
    }
    Ok(Quoted { encoding, units })
}

/// The escape sequence that opens `text`, and its length.
fn escape(text: &str) -> Result<(Unit, usize), String> {
    let digits = |start: usize, radix: u32, most: usize| {
        let end = start + text[start..].chars().take(most).take_while(|digit| digit.is_digit(radix)).count();
        u32::from_str_radix(&text[start..end], radix).ok().map(|code| (code, end))
    };
    let letter = text[1..].chars().next().unwrap_or(' ');
    let escaped = match letter {
        '0'..='7' => digits(1, 8, 3).map(|(code, end)| (Unit::Code(code), end)),
        'x' => digits(2, 16, usize::MAX).map(|(code, end)| (Unit::Code(code), end)),
        'u' | 'U' => {
            let count = if letter == 'u' { 4 } else { 8 };
            let code = digits(2, 16, count).filter(|(_, end)| *end == count + 2);
            code.and_then(|(code, end)| Some((Unit::Character(char::from_u32(code)?), end)))
        }
        _ => {
            let index = "abtnvfre\\'\"?".find(letter);
            index.map(|index| (Unit::Code(b"\x07\x08\t\n\x0b\x0c\r\x1b\\'\"?"[index].into()), 2))
        }
    };
    escaped.ok_or_else(|| format!("`\\{letter}` does not start a valid escape sequence"))
}
