//! What `printf` and its kin read, and how long their text is. A path forks on the digits of each number.

use retrocheck_program::ir::{CallSite, Comparison, IntOperator};
use retrocheck_replay::{Stop, Value, mask, sign_extend};

use crate::executor::{Executor, Halt};

/// One `%` of a format.
struct ConversionSpecification<'f> {
    flags: &'f [u8],
    width: u64,
    precision: Option<u64>,
    /// Such as `hh` or `l`.
    size: &'f [u8],
    letter: u8,
}

/// The part of a format that is still to be read.
struct FormatReader<'f> {
    rest: &'f [u8],
    next_argument: u8,
}

fn unfollowed() -> Halt {
    Stop::unsupported("this format").into()
}

impl<'f> FormatReader<'f> {
    fn take(&mut self, allowed: &[u8]) -> &'f [u8] {
        let taken;
        (taken, self.rest) = self.rest.split_at(self.rest.iter().take_while(|byte| allowed.contains(byte)).count());
        taken
    }

    fn eat(&mut self, byte: u8) -> bool {
        self.rest.strip_prefix(&[byte]).map(|rest| self.rest = rest).is_some()
    }

    /// The position of the next argument, which must be a scalar of that width.
    fn argument(&mut self, site: &CallSite, width: u8) -> Result<u8, Halt> {
        let index = self.next_argument;
        self.next_argument = index.checked_add(1).ok_or_else(unfollowed)?;
        match site.arguments.get(usize::from(index)).map(|argument| &argument.parts[..]) {
            Some([part]) if part.width == width => Ok(index),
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

    /// Guards the reads. Gives the length only if it `is_wanted`, and not of floats and pointers.
    pub(super) fn printed_length(&mut self, site: &CallSite, format: u8, is_wanted: bool) -> Result<Option<u64>, Halt> {
        let mut text = Vec::new();
        while let byte @ 1.. = self.byte(site, format, text.len() as u64)?.as_known().ok_or_else(unfollowed)? {
            text.push(byte as u8);
        }
        let (mut format, mut total) = (FormatReader { rest: &text, next_argument: format + 1 }, is_wanted.then_some(0));
        while let Some((&first, rest)) = format.rest.split_first() {
            format.rest = rest;
            let length = match first == b'%' && !format.eat(b'%') {
                true => self.converted_length(site, &mut format, total.is_some())?,
                false => Some(1),
            };
            total = total.zip(length).map(|(total, length)| total + length).filter(|&it| i32::try_from(it).is_ok());
        }
        Ok(total)
    }

    fn conversion<'f>(
        &mut self,
        site: &CallSite,
        format: &mut FormatReader<'f>,
    ) -> Result<ConversionSpecification<'f>, Halt> {
        let mut number = |format: &mut FormatReader| match format.eat(b'*') {
            true => Ok(sign_extend(self.count(site, format.argument(site, 32)?)?, 32)),
            false => match format.take(b"0123456789") {
                [] => Ok(0),
                digits => String::from_utf8_lossy(digits).parse::<i32>().map(i64::from).map_err(|_| unfollowed()),
            },
        };
        let (flags, width) = (format.take(b"-+ #0"), number(format)?.unsigned_abs());
        let precision = if format.eat(b'.') { u64::try_from(number(format)?).ok() } else { None };
        let size = format.take(b"hlLjzt");
        let (&letter, rest) = format.rest.split_first().ok_or_else(unfollowed)?;
        format.rest = rest;
        Ok(ConversionSpecification { flags, width, precision, size, letter })
    }

    fn converted_length(
        &mut self,
        site: &CallSite,
        format: &mut FormatReader,
        is_wanted: bool,
    ) -> Result<Option<u64>, Halt> {
        let conversion = self.conversion(site, format)?;
        let length = match (conversion.letter, conversion.size) {
            (b's', b"") => {
                Some(self.length(site, format.argument(site, 64)?, conversion.precision.unwrap_or(u64::MAX))?)
            }
            (b'c', b"") => format.argument(site, 32).map(|_| Some(1))?,
            (b'd' | b'i' | b'u' | b'o' | b'x' | b'X', size) => {
                let (passed, width) = match size {
                    b"hh" => (32, 8),
                    b"h" => (32, 16),
                    b"" => (32, 32),
                    _ => (64, 64),
                };
                let argument = self.argument(site, format.argument(site, passed)?);
                let value =
                    if width < passed { self.thread.state.resize(argument, passed, width, false) } else { argument };
                let is_plain = is_wanted && !conversion.flags.contains(&b'#');
                if is_plain { Some(self.numeral_length(&conversion, value, width)?) } else { None }
            }
            (b'p' | b'a' | b'A' | b'e' | b'E' | b'f' | b'F' | b'g' | b'G', size) => {
                format.argument(site, if size == b"L" { 80 } else { 64 }).map(|_| None)?
            }
            _ => return Err(unfollowed()),
        };
        Ok(length.map(|length| length.max(conversion.width)))
    }

    fn numeral_length(&mut self, conversion: &ConversionSpecification, value: Value, width: u8) -> Result<u64, Halt> {
        let (zero, is_signed) = (Value::known(0), matches!(conversion.letter, b'd' | b'i'));
        let is_negative = self.thread.state.compare(Comparison::Slt, value, zero, width);
        let is_negative = is_signed && self.decide(is_negative)?;
        let magnitude =
            if is_negative { self.thread.state.binary(IntOperator::Sub, zero, value, width) } else { value };
        let radix = match conversion.letter {
            b'o' => 8,
            b'x' | b'X' => 16,
            _ => 10,
        };
        let mut digits = conversion.precision.unwrap_or(1);
        // The least number with more digits than that.
        while let Some(next) = u64::checked_pow(radix, digits as u32).filter(|&next| next <= mask(width)) {
            let fits = self.thread.state.compare(Comparison::Ult, magnitude, Value::known(next), width);
            if self.decide(fits)? {
                break;
            }
            digits += 1;
        }
        let has_sign = is_negative || (is_signed && conversion.flags.iter().any(|flag| b"+ ".contains(flag)));
        Ok(digits + u64::from(has_sign))
    }
}
