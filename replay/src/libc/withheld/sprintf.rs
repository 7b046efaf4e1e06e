//! What `sprintf` makes of known values. Any conversion that is not listed here leaves the text unknown.

use retrocheck_program::library::{Conversion, Field, FormatPiece, Quantity, Row, format_pieces, integer_bits};

use crate::libc::text::known_text;
use crate::libc::va_list::VaList;
use crate::libc::{Call, LibcState};
use crate::state::State;
use crate::value::Value;

/// A wider field is left unknown.
const MAX_WIDTH: usize = 4096;

/// `None` unless its width and precision are in the format, and its text can be made.
fn plain_field<'f>(conversion: &Conversion<'f>) -> Option<Field<'f>> {
    let field = conversion.field(|| Err(())).ok()??;
    (field.width.max(field.precision.unwrap_or(0)) <= MAX_WIDTH && !field.is_alternative_form()).then_some(field)
}

impl Call<'_> {
    pub(super) fn deduce_sprintf(&mut self, state: &mut State, libc: &LibcState, row: &Row, format: u8) -> Option<()> {
        let mut values = self.arguments[usize::from(format) + 1..].iter();
        let mut list = if row.signature.ends_with('.') { None } else { Some(VaList::read(state, values.next()?.0)?) };
        let format = known_text(state, self.argument(format))?;
        let mut text = Vec::new();
        for piece in format_pieces(&format) {
            let conversion = match piece {
                FormatPiece::Conversion(conversion) => plain_field(&conversion)?,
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
                (b'c', b"") => conversion.text(&[value.as_known()? as u8]),
                (b's', b"") => {
                    let mut string = known_text(state, value).filter(|it| self.is_clear_of(state, value, it.len()))?;
                    string.truncate(conversion.precision.unwrap_or(usize::MAX));
                    conversion.text(&string)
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
