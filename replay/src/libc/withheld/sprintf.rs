//! What `sprintf` makes of known values. Any conversion that is not listed here leaves the text unknown.

use retrocheck_program::library::{Quantity, Row};

use crate::libc::text::known_text;
use crate::libc::va_list::VaList;
use crate::libc::{Call, LibcState};
use crate::state::State;
use crate::value::{Value, mask, sign_extend};

/// A wider field is left unknown.
const MAX_WIDTH: usize = 4096;

/// Takes from the front of a format the bytes that are among `allowed`.
pub fn take<'f>(format: &mut &'f [u8], allowed: &[u8]) -> &'f [u8] {
    let taken;
    (taken, *format) = format.split_at(format.iter().take_while(|byte| allowed.contains(byte)).count());
    taken
}

/// 0 where there are no digits.
pub fn take_number(format: &mut &[u8]) -> Option<usize> {
    let add = |high: usize, digit: &u8| Some(high * 10 + usize::from(digit - b'0')).filter(|&it| it <= MAX_WIDTH);
    take(format, b"0123456789").iter().try_fold(0, add)
}

/// The width in bits of an integer with that length modifier.
pub fn integer_bits(modifier: &[u8]) -> Option<u8> {
    match modifier {
        b"hh" => Some(8),
        b"h" => Some(16),
        b"" => Some(32),
        b"l" | b"ll" | b"j" | b"z" | b"t" => Some(64),
        _ => None,
    }
}

/// One conversion, after its `%`.
struct Conversion<'f> {
    flags: &'f [u8],
    width: usize,
    precision: Option<usize>,
    modifier: &'f [u8],
    letter: u8,
}

impl<'f> Conversion<'f> {
    fn take(format: &mut &'f [u8]) -> Option<Self> {
        let (flags, width) = (take(format, b"-+ 0"), take_number(format)?);
        let precision = match take(format, b".") {
            b"" => None,
            b"." => Some(take_number(format)?),
            _ => return None,
        };
        Some(Self { flags, width, precision, modifier: take(format, b"hljzt"), letter: *format.split_off_first()? })
    }

    fn integer(&self, bits: u64, width: u8) -> Option<Vec<u8>> {
        let used = integer_bits(self.modifier).filter(|&used| used <= width)?;
        let (signed, unsigned) = (sign_extend(bits & mask(used), used), bits & mask(used));
        let (sign, digits) = match self.letter {
            b'd' | b'i' => (self.sign(signed < 0), signed.unsigned_abs().to_string()),
            b'u' => ("", unsigned.to_string()),
            b'o' => ("", format!("{unsigned:o}")),
            b'x' => ("", format!("{unsigned:x}")),
            _ => ("", format!("{unsigned:X}")),
        };
        let digits = format!("{:0>1$}", digits.trim_start_matches('0'), self.precision.unwrap_or(1));
        Some(self.pad(sign, digits.as_bytes(), self.precision.is_none()))
    }

    /// glibc and Rust both round the exact value, with ties to even.
    fn float(&self, value: f64) -> Option<Vec<u8>> {
        let digits = value.is_finite().then(|| format!("{:.*}", self.precision.unwrap_or(6), value.abs()))?;
        Some(self.pad(self.sign(value.is_sign_negative()), digits.as_bytes(), true))
    }

    fn sign(&self, is_negative: bool) -> &'static str {
        let asked = ["+", " "].into_iter().find(|flag| self.flags.contains(&flag.as_bytes()[0]));
        if is_negative { "-" } else { asked.unwrap_or("") }
    }

    fn pad(&self, sign: &str, body: &[u8], may_use_zeros: bool) -> Vec<u8> {
        let (sign, missing) = (sign.as_bytes(), self.width.saturating_sub(sign.len() + body.len()));
        if self.flags.contains(&b'-') {
            [sign, body, &b" ".repeat(missing)].concat()
        } else if self.flags.contains(&b'0') && may_use_zeros {
            [sign, &b"0".repeat(missing), body].concat()
        } else {
            [&b" ".repeat(missing), sign, body].concat()
        }
    }
}

impl Call<'_> {
    pub(super) fn deduce_sprintf(&mut self, state: &mut State, libc: &LibcState, row: &Row, format: u8) -> Option<()> {
        let mut values = self.arguments[usize::from(format) + 1..].iter();
        let mut list = if row.signature.ends_with('.') { None } else { Some(VaList::read(state, values.next()?.0)?) };
        let format = known_text(state, self.argument(format))?;
        let (mut rest, mut text) = (&format[..], Vec::new());
        while let Some(&byte) = rest.split_off_first() {
            if byte != b'%' || rest.first() == Some(&b'%') {
                rest = &rest[usize::from(byte == b'%')..];
                text.push(byte);
                continue;
            }
            let conversion = Conversion::take(&mut rest)?;
            let (value, width) = match (&mut list, conversion.letter) {
                (None, _) => *values.next()?,
                (Some(list), b'f') => list.next_double(state)?,
                (Some(list), b's') => list.next_integer(state, 64)?,
                (Some(list), _) => list.next_integer(state, integer_bits(conversion.modifier)?.max(32))?,
            };
            text.extend(match (conversion.letter, conversion.modifier) {
                (b'd' | b'i' | b'u' | b'o' | b'x' | b'X', _) => conversion.integer(value.as_known()?, width)?,
                (b'f', b"" | b"l") if width == 64 && libc.is_in_c_locale() && state.float_mode.is_standard() => {
                    conversion.float(f64::from_bits(value.as_known()?))?
                }
                (b'c', b"") => conversion.pad("", &[value.as_known()? as u8], false),
                (b's', b"") => {
                    let mut string = known_text(state, value).filter(|it| self.is_clear_of(state, value, it.len()))?;
                    string.truncate(conversion.precision.unwrap_or(usize::MAX));
                    conversion.pad("", &string, false)
                }
                _ => return None,
            });
        }
        self.deduced.set(Quantity::Result, text.len() as i64);
        text.push(0);
        self.deduced.written.push((0, text));
        Some(())
    }

    /// Whether the call cannot have overwritten a string before it read it.
    fn is_clear_of(&self, state: &State, string: Value, length: usize) -> bool {
        match (self.argument(0).as_exact(), string.as_exact()) {
            (Some((target, at)), Some((source, from))) if target == source => from.saturating_add(length as u64) < at,
            (Some((target, _)), Some((source, _))) => state.memory.are_apart(target, source),
            _ => self.argument(0) == Value::NULL,
        }
    }
}
