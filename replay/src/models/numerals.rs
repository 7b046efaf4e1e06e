//! Reading numbers from known text, as `strtol` and `strtod` do. Whatever is in doubt gives `None`.

use retrocheck_program::source::FloatFormat;

/// Longer numerals are left unknown.
pub const LONGEST: usize = 512;

/// Skips white space and a sign, and says whether that was a minus.
fn sign(text: &[u8]) -> (bool, &[u8]) {
    let text = &text[text.iter().take_while(|byte| matches!(byte, b' ' | b'\t'..=b'\r')).count()..];
    match text {
        [sign @ (b'+' | b'-'), rest @ ..] => (*sign == b'-', rest),
        _ => (false, text),
    }
}

/// `text` is as much of the string as is known, with its NUL if that is.
pub fn integer(text: &[u8], base: u64, signed: bool) -> Option<u64> {
    let (negative, text) = sign(text);
    let (base, digits) = match (base, text) {
        (0 | 16, [b'0', b'x' | b'X', rest @ ..]) => (16, rest),
        // Whether this is a prefix depends on the edition of C.
        (0 | 2, [b'0', b'b' | b'B', ..]) => return None,
        (0, [b'0', ..]) => (8, text),
        (0, _) => (10, text),
        // Past that, the digits include `i`, whose case depends on the locale.
        (2..=18, _) => (base as u32, text),
        _ => return None,
    };
    let digit = |byte: &u8| char::from(*byte).to_digit(base);
    // The byte that ends the numeral must be known, and be neither a space nor a letter in any locale.
    digits.iter().find(|byte| digit(byte).is_none()).filter(|byte| byte.is_ascii())?;
    let magnitude = (digits.iter().map_while(digit))
        .fold(0i128, |high, digit| (high * i128::from(base) + i128::from(digit)).min(1 << 64));
    let value = if negative { -magnitude } else { magnitude };
    Some(match signed {
        true => value.clamp(i64::MIN.into(), i64::MAX.into()) as u64,
        false if magnitude == 1 << 64 => u64::MAX,
        false => value as u64,
    })
}

/// A plain decimal in the C locale. glibc and Rust both round it correctly.
pub fn float(text: &[u8], format: FloatFormat) -> Option<u64> {
    let (negative, text) = sign(text);
    let length = text.iter().position(|byte| !b"0123456789.eE+-".contains(byte))?;
    let numeral = str::from_utf8(&text[..length]).ok().filter(|it| !it.starts_with(['+', '-']))?;
    match format {
        _ if matches!(text[length], b'x' | b'X') => None,
        FloatFormat::Single => Some(u64::from(numeral.parse::<f32>().ok()?.to_bits()) | u64::from(negative) << 31),
        FloatFormat::Double => Some(numeral.parse::<f64>().ok()?.to_bits() | u64::from(negative) << 63),
        _ => None,
    }
}
