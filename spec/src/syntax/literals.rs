//! The values of numbers, characters and strings, with their types on x86-64.

use num_traits::ToPrimitive;

use crate::limits;
use crate::typed::{BigInt, BigRational, FloatFormat};

#[derive(Clone, Debug, PartialEq)]
pub enum Literal {
    /// The type is C's, which only `sizeof` sees.
    Integer { value: BigInt, bytes: u32, signed: bool },
    /// A suffix rounds the value to its format.
    Real { value: BigRational, format: Option<FloatFormat> },
    /// Without the final 0.
    String { elements: Vec<i64>, bytes: u32, signed: bool },
}

pub fn number(text: &str) -> Result<Literal, String> {
    if text.len() > limits::NUMBER_LENGTH {
        return Err(format!("this number has more than {} characters", limits::NUMBER_LENGTH));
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
    let size = size.to_u32().filter(|size| *size <= limits::EXPONENT);
    let size = size.ok_or_else(|| format!("this exponent is beyond {}", limits::EXPONENT))?;
    let scale = BigInt::from(if radix == 16 { 2 } else { 10 }).pow(size);
    let fraction = BigInt::from(radix).pow(after.len() as u32);
    let value = match exponent.starts_with('-') {
        true => BigRational::new(digits, fraction * scale),
        false => BigRational::new(digits * scale, fraction),
    };
    Ok(Some(Literal::Real { value, format }))
}

pub fn character(text: &str) -> Result<Literal, String> {
    let (mut elements, ..) = quoted(text)?;
    if text.starts_with("u8") {
        elements.iter_mut().for_each(|element| *element &= 0xff);
    }
    let value = match elements[..] {
        [only] => only,
        [_, _, ..] if elements.len() <= 4 && text.starts_with('\'') && text.is_ascii() => {
            elements.iter().fold(0i32, |value, element| value << 8 | (element & 0xff) as i32).into()
        }
        _ => return Err(format!("{text} is not one character")),
    };
    Ok(Literal::Integer { value: value.into(), bytes: 4, signed: true })
}

/// Adjacent string literals, which make one.
pub fn string<'a>(parts: impl IntoIterator<Item = &'a str>) -> Result<Literal, String> {
    let (mut elements, mut element_type) = (Vec::new(), None);
    for part in parts {
        let (more, bytes, signed) = quoted(part)?;
        if *element_type.get_or_insert((bytes, signed)) != (bytes, signed) {
            return Err("these strings have different prefixes".to_owned());
        }
        elements.extend(more);
    }
    let (bytes, signed) = element_type.unwrap_or((1, true));
    Ok(Literal::String { elements, bytes, signed })
}

/// The elements between the quotes, and the size and signedness of each.
fn quoted(text: &str) -> Result<(Vec<i64>, u32, bool), String> {
    let (prefix, rest) = text.split_at(text.find(['"', '\'']).unwrap_or(0));
    let (bytes, signed) = match prefix {
        "L" => (4, true),
        "U" => (4, false),
        "u" => (2, false),
        _ => (1, true),
    };
    let mut units: Vec<u32> = Vec::new();
    let mut rest = &rest[1..rest.len() - 1];
    while let Some(first) = rest.chars().next() {
        let (unit, length) = if first == '\\' { escape(rest)? } else { (Unit::Character(first), first.len_utf8()) };
        match (unit, bytes) {
            (Unit::Character(char::REPLACEMENT_CHARACTER), _) if first != '\\' => {
                return Err("this literal is not UTF-8; write its bytes as `\\x..`".to_owned());
            }
            (Unit::Code(code), _) if u64::from(code) >> (bytes * 8) != 0 => {
                return Err(format!("`{}` is out of range", &rest[..length]));
            }
            (Unit::Code(code), _) => units.push(code),
            (Unit::Character(character), 1) => units.extend(character.to_string().bytes().map(u32::from)),
            (Unit::Character(character), 2) => units.extend(character.to_string().encode_utf16().map(u32::from)),
            (Unit::Character(character), _) => units.push(character.into()),
        }
        rest = &rest[length..];
    }
    let unused = if signed { 64 - bytes * 8 } else { 0 };
    Ok((units.into_iter().map(|unit| i64::from(unit) << unused >> unused).collect(), bytes, signed))
}

enum Unit {
    Character(char),
    Code(u32),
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
