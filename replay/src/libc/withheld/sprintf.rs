//! What `sprintf` makes of known values. Any conversion that is not listed here leaves the text unknown.

use retrocheck_program::library::{
    Conversion, Count, FormatPiece, Modifiers, Quantity, Row, format_pieces, integer_bits,
};

use crate::libc::text::known_text;
use crate::libc::va_list::VaList;
use crate::libc::{Call, LibcState};
use crate::state::State;
use crate::value::{Value, mask, sign_extend};

/// A wider field is left unknown.
const MAX_WIDTH: u32 = 4096;

/// A conversion whose width and precision are in the format.
struct Field<'f> {
    flags: &'f [u8],
    width: usize,
    precision: Option<usize>,
    size: &'f [u8],
    letter: u8,
}

impl<'f> Field<'f> {
    fn of(conversion: &Conversion<'f>) -> Option<Self> {
        let Modifiers { flags, width, precision, size } = conversion.modifiers()?;
        let given = |count| match count {
            Count::Given(count @ ..=MAX_WIDTH) => Some(count as usize),
            _ => None,
        };
        let precision = precision.map_or(Some(None), |count| given(count).map(Some))?;
        (!flags.contains(&b'#')).then_some(Self {
            flags,
            width: given(width)?,
            precision,
            size,
            letter: conversion.letter,
        })
    }

    fn integer(&self, bits: u64, width: u8) -> Option<Vec<u8>> {
        let used = integer_bits(self.size).filter(|&used| used <= width)?;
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
        let mut text = Vec::new();
        for piece in format_pieces(&format) {
            let conversion = match piece {
                FormatPiece::Conversion(conversion) => Field::of(&conversion)?,
                FormatPiece::Literal(bytes) => {
                    text.extend(bytes);
                    continue;
                }
            };
            let (value, width) = match (&mut list, conversion.letter) {
                (None, _) => *values.next()?,
                (Some(list), b'f') => list.next_double(state)?,
                (Some(list), b's') => list.next_integer(state, 64)?,
                (Some(list), _) => list.next_integer(state, integer_bits(conversion.size)?.max(32))?,
            };
            text.extend(match (conversion.letter, conversion.size) {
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
