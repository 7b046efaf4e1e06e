//! What the `printf` family reads, and how long its text is. A path forks on the count of digits of each number.

use retrocheck_program::ir::{CallSite, Comparison, IntOperator};
use retrocheck_program::library::{Field, FormatPiece, format_pieces};
use retrocheck_replay::{Stop, Value, mask};

use crate::executor::{Executor, Halt};

/// The position of the next argument that a format takes.
struct NextArgument(u8);

fn unfollowed() -> Halt {
    Stop::unsupported("this format").into()
}

impl NextArgument {
    /// Gives its position. It must be an integer or a pointer of that width.
    fn take(&mut self, site: &CallSite, width: u8) -> Result<u8, Halt> {
        self.take_scalar(site, width, false)
    }

    /// Floats travel in other registers, so an argument of the wrong kind would shift those that follow.
    fn take_scalar(&mut self, site: &CallSite, width: u8, is_float: bool) -> Result<u8, Halt> {
        let index = self.0;
        self.0 = index.checked_add(1).ok_or_else(unfollowed)?;
        match site.arguments.get(usize::from(index)).map(|argument| &argument.parts[..]) {
            Some([part]) if (part.width, part.is_float) == (width, is_float) => Ok(index),
            _ => Err(unfollowed()),
        }
    }
}

impl Executor<'_, '_> {
    /// Guards the writes of `sprintf` or `snprintf`, and gives the result if it is known.
    pub(super) fn print_into(&mut self, site: &CallSite, is_limited: bool) -> Result<Option<u64>, Halt> {
        let target = self.argument(site, 0).object();
        let is_also_read = |index| target.is_some() && self.argument(site, index).object() == target;
        if (1..site.arguments.len().min(u8::MAX.into()) as u8).any(is_also_read) {
            return Err(Stop::unsupported("printing an object into itself").into());
        }
        let limit = if is_limited { self.count(site, 1)? } else { u64::MAX };
        let length = self.printed_length(site, 1 + u8::from(is_limited), true)?;
        let written = length.map(|length| limit.min(length + 1)).or(is_limited.then_some(limit));
        self.guard_target(site, 0, written.ok_or_else(unfollowed)?)?;
        Ok(length)
    }

    /// Guards the reads of the format in argument `format`, and of the strings that it prints. Gives the text's length
    /// if it `is_wanted` and can be known, which it cannot with a float or a pointer.
    pub(super) fn printed_length(&mut self, site: &CallSite, format: u8, is_wanted: bool) -> Result<Option<u64>, Halt> {
        let mut text = Vec::new();
        while let byte @ 1.. = self.byte(site, format, text.len() as u64)?.as_known().ok_or_else(unfollowed)? {
            text.push(byte as u8);
        }
        let (mut next, mut total) = (NextArgument(format + 1), is_wanted.then_some(0));
        for piece in format_pieces(&text) {
            let length = match piece {
                FormatPiece::Literal(bytes) => Some(bytes.len() as u64),
                FormatPiece::Conversion(conversion) => {
                    let star = || self.count(site, next.take(site, 32)?).map(|bits| bits as i32);
                    let field = conversion.field(star)?.ok_or_else(unfollowed)?;
                    self.field_length(site, &field, &mut next, total.is_some())?
                }
            };
            total = total.zip(length).map(|(total, length)| total + length).filter(|&it| i32::try_from(it).is_ok());
        }
        Ok(total)
    }

    fn field_length(
        &mut self,
        site: &CallSite,
        field: &Field,
        next: &mut NextArgument,
        is_wanted: bool,
    ) -> Result<Option<u64>, Halt> {
        let length = match (field.letter, field.size) {
            (b's', b"") => {
                Some(self.length(site, next.take(site, 64)?, field.precision.unwrap_or(usize::MAX) as u64)?)
            }
            (b'c', b"") => next.take(site, 32).map(|_| Some(1))?,
            (b'd' | b'i' | b'u' | b'o' | b'x' | b'X', size) => {
                let (passed, width) = match size {
                    b"hh" => (32, 8),
                    b"h" => (32, 16),
                    b"" => (32, 32),
                    _ => (64, 64),
                };
                let argument = self.argument(site, next.take(site, passed)?);
                let value =
                    if width < passed { self.thread.state.resize(argument, passed, width, false) } else { argument };
                let is_plain = is_wanted && !field.is_alternative_form();
                if is_plain { Some(self.numeral_length(field, value, width)?) } else { None }
            }
            (b'p', _) => next.take(site, 64).map(|_| None)?,
            (b'a' | b'A' | b'e' | b'E' | b'f' | b'F' | b'g' | b'G', size) => {
                next.take_scalar(site, if size == b"L" { 80 } else { 64 }, true).map(|_| None)?
            }
            _ => return Err(unfollowed()),
        };
        Ok(length.map(|length| length.max(field.width as u64)))
    }

    /// Forks on an integer's sign and count of digits, and gives its length without padding.
    fn numeral_length(&mut self, field: &Field, value: Value, width: u8) -> Result<u64, Halt> {
        let (zero, is_signed) = (Value::known(0), matches!(field.letter, b'd' | b'i'));
        let is_negative = self.thread.state.compare(Comparison::Slt, value, zero, width);
        let is_negative = is_signed && self.decide(is_negative)?;
        let magnitude =
            if is_negative { self.thread.state.binary(IntOperator::Sub, zero, value, width) } else { value };
        let radix = match field.letter {
            b'o' => 8,
            b'x' | b'X' => 16,
            _ => 10,
        };
        let mut digits = field.precision.unwrap_or(1) as u64;
        // `next` is the least number that has more than `digits` digits.
        while let Some(next) = u64::checked_pow(radix, digits as u32).filter(|&next| next <= mask(width)) {
            let fits = self.thread.state.compare(Comparison::Ult, magnitude, Value::known(next), width);
            if self.decide(fits)? {
                break;
            }
            digits += 1;
        }
        Ok(digits + if is_signed { field.sign(is_negative).len() as u64 } else { 0 })
    }
}
