//! Reading numbers from known text, as `strtol` and `strtod` do. Whatever is in doubt gives `None`.

/// Longer numerals are left unknown.
pub const MAX_BYTES: usize = 512;

pub struct Numeral {
    pub bits: u64,
    /// How many bytes it takes up, with the space before it, unless that is in doubt. 0 if there are no digits.
    pub length: Option<usize>,
}

/// Skips white space and a sign, and says whether that was a minus.
fn sign(text: &[u8]) -> (bool, &[u8]) {
    let text = &text[text.iter().take_while(|byte| matches!(byte, b' ' | b'\t'..=b'\r')).count()..];
    match text {
        [sign @ (b'+' | b'-'), rest @ ..] => (*sign == b'-', rest),
        _ => (false, text),
    }
}

/// Parses as `strtol` or `strtoul` does. `whole` is as much of the string as is known, with its NUL if that is.
pub fn integer(whole: &[u8], base: u64, signed: bool) -> Option<Numeral> {
    let (negative, text) = sign(whole);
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
    let length = match digits.iter().map_while(digit).count() {
        // `strtol` takes the 0 of a lone `0x`, and `scanf` more or nothing.
        0 => (digits.len() == text.len()).then_some(0),
        count => Some(whole.len() - digits.len() + count),
    };
    let bits = match signed {
        true => value.clamp(i64::MIN.into(), i64::MAX.into()) as u64,
        false if magnitude == 1 << 64 => u64::MAX,
        false => value as u64,
    };
    Some(Numeral { bits, length })
}

/// A plain decimal in the C locale, as a float of that width. glibc and Rust both round it correctly.
pub fn float(whole: &[u8], width: u8) -> Option<Numeral> {
    let (negative, text) = sign(whole);
    let length = text.iter().position(|byte| !b"0123456789.eE+-".contains(byte))?;
    let numeral = str::from_utf8(&text[..length]).ok().filter(|it| !it.starts_with(['+', '-']))?;
    let magnitude = match width {
        _ if matches!(text[length], b'x' | b'X') => return None,
        32 => numeral.parse::<f32>().ok()?.to_bits().into(),
        64 => numeral.parse::<f64>().ok()?.to_bits(),
        _ => return None,
    };
    let bits = magnitude | u64::from(negative) << (width - 1);
    Some(Numeral { bits, length: Some(whole.len() - text.len() + length) })
}
