//! The grammar of `printf` formats, and what a format does with its arguments.

/// All that may stand between a `%` and the letter of its conversion.
const MODIFIERS: &[u8] = b"0123456789$#-+ '.*IhlqLjzZtw";

/// How a conversion takes an argument, and what it shows of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Printed {
    /// An integer or a pointer.
    Word,
    /// The string that it points to.
    Text,
    Double,
}

/// A part of a format.
pub enum FormatPiece<'f> {
    /// Bytes that are printed as they are.
    Literal(&'f [u8]),
    Conversion(Conversion<'f>),
}

/// One `%` of a format.
pub struct Conversion<'f> {
    /// All that stands before its letter.
    modifiers: &'f [u8],
    /// 0 if the format ends before it.
    pub letter: u8,
}

/// A conversion whose width and precision have their values.
pub struct Field<'f> {
    flags: &'f [u8],
    is_left_aligned: bool,
    pub width: usize,
    pub precision: Option<usize>,
    /// Such as `hh` or `l`.
    pub size: &'f [u8],
    pub letter: u8,
}

pub fn format_pieces(mut format: &[u8]) -> impl Iterator<Item = FormatPiece<'_>> {
    std::iter::from_fn(move || {
        if *format.first()? != b'%' {
            return format.split_off(..format.iter().take_while(|&&it| it != b'%').count()).map(FormatPiece::Literal);
        }
        format = &format[1..];
        let (modifiers, letter) = (take_among(&mut format, MODIFIERS), format.split_off_first().map_or(0, |&it| it));
        let is_escape = letter == b'%' && modifiers.is_empty();
        Some(if is_escape {
            FormatPiece::Literal(b"%")
        } else {
            FormatPiece::Conversion(Conversion { modifiers, letter })
        })
    })
}

/// Takes from the front of a text the bytes that are among `allowed`.
pub fn take_among<'t>(text: &mut &'t [u8], allowed: &[u8]) -> &'t [u8] {
    let taken;
    (taken, *text) = text.split_at(text.iter().take_while(|byte| allowed.contains(byte)).count());
    taken
}

/// The width in bits of an integer with that size modifier.
pub fn integer_bits(size: &[u8]) -> Option<u8> {
    match size {
        b"hh" => Some(8),
        b"h" => Some(16),
        b"" => Some(32),
        b"l" | b"ll" | b"j" | b"z" | b"t" => Some(64),
        _ => None,
    }
}

impl<'f> Conversion<'f> {
    /// `next_argument` gives the value of each `*`. `None` for modifiers beyond C's own, such as a numbered argument,
    /// and for a number that no `int` holds.
    pub fn field<E>(&self, mut next_argument: impl FnMut() -> Result<i32, E>) -> Result<Option<Field<'f>>, E> {
        let mut count = |rest: &mut &[u8]| match rest.split_first() {
            Some((b'*', after)) => {
                *rest = after;
                next_argument().map(Some)
            }
            _ => {
                let add = |high: i32, digit: &u8| high.checked_mul(10)?.checked_add((digit - b'0').into());
                Ok(take_among(rest, b"0123456789").iter().try_fold(0, add))
            }
        };
        let mut rest = self.modifiers;
        let flags = take_among(&mut rest, b"-+ #0");
        let Some(width) = count(&mut rest)? else { return Ok(None) };
        let precision = match take_among(&mut rest, b".") {
            b"" => None,
            // A negative one counts as none.
            b"." if let Some(precision) = count(&mut rest)? => usize::try_from(precision).ok(),
            _ => return Ok(None),
        };
        let size = take_among(&mut rest, b"hlLjzt");
        let (is_left_aligned, width) = (width < 0 || flags.contains(&b'-'), width.unsigned_abs() as usize);
        Ok(rest.is_empty().then_some(Field { flags, is_left_aligned, width, precision, size, letter: self.letter }))
    }
}

impl Field<'_> {
    /// Whether it has the flag `#`, which the methods that make text ignore.
    pub fn is_alternative_form(&self) -> bool {
        self.flags.contains(&b'#')
    }

    /// The text of an integer argument of `width` bits. `None` if the conversion takes more.
    pub fn integer(&self, bits: u64, width: u8) -> Option<Vec<u8>> {
        let unused = 64 - integer_bits(self.size).filter(|&used| used <= width)?;
        let (signed, unsigned) = ((bits << unused).cast_signed() >> unused, bits << unused >> unused);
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

    /// The text of `%f`. glibc and Rust both round the exact value, with ties to even.
    pub fn float(&self, value: f64) -> Option<Vec<u8>> {
        let digits = value.is_finite().then(|| format!("{:.*}", self.precision.unwrap_or(6), value.abs()))?;
        Some(self.pad(self.sign(value.is_sign_negative()), digits.as_bytes(), true))
    }

    /// The text of `%c`, or of a `%s` that has been cut to its precision.
    pub fn text(&self, bytes: &[u8]) -> Vec<u8> {
        self.pad("", bytes, false)
    }

    /// What stands before the digits of a signed number.
    pub fn sign(&self, is_negative: bool) -> &'static str {
        let asked = ["+", " "].into_iter().find(|flag| self.flags.contains(&flag.as_bytes()[0]));
        if is_negative { "-" } else { asked.unwrap_or("") }
    }

    fn pad(&self, sign: &str, body: &[u8], may_use_zeros: bool) -> Vec<u8> {
        let (sign, missing) = (sign.as_bytes(), self.width.saturating_sub(sign.len() + body.len()));
        if self.is_left_aligned {
            [sign, body, &b" ".repeat(missing)].concat()
        } else if self.flags.contains(&b'0') && may_use_zeros {
            [sign, &b"0".repeat(missing), body].concat()
        } else {
            [&b" ".repeat(missing), sign, body].concat()
        }
    }
}

/// The modifiers and the letter of each whole conversion.
fn conversions(format: &[u8]) -> impl Iterator<Item = (&[u8], u8)> {
    format_pieces(format).filter_map(|piece| match piece {
        FormatPiece::Conversion(Conversion { modifiers, letter: letter @ 1.. }) => Some((modifiers, letter)),
        _ => None,
    })
}

/// Whether it has a `%n`.
pub fn prints_into_memory(format: &[u8]) -> bool {
    conversions(format).any(|(_, letter)| letter == b'n')
}

/// Whether it has a conversion that glibc lacks, unless a library has added it.
pub fn has_added_conversion(format: &[u8]) -> bool {
    conversions(format).any(|(_, letter)| !b"%mnsScCpdiouxXbBaefgAEFG".contains(&letter))
}

pub(super) fn may_print_nul(format: &[u8]) -> bool {
    conversions(format).any(|(_, letter)| letter == b'c' || letter == b'C')
}

/// One for each argument, in order. `None` for numbered arguments, a `long double` or an unknown conversion.
pub fn printed_arguments(format: &[u8]) -> Option<Vec<Printed>> {
    let mut arguments = Vec::new();
    for (modifiers, letter) in conversions(format) {
        let is_long = modifiers.contains(&b'L') || modifiers.contains(&b'q') || modifiers.ends_with(b"ll");
        arguments.extend(modifiers.iter().filter(|&&byte| byte == b'*').map(|_| Printed::Word));
        match letter {
            _ if modifiers.contains(&b'$') => return None,
            b'%' | b'm' => {}
            b's' | b'S' => arguments.push(Printed::Text),
            b'd' | b'i' | b'o' | b'u' | b'x' | b'X' | b'c' | b'C' | b'p' => arguments.push(Printed::Word),
            b'a' | b'e' | b'f' | b'g' | b'A' | b'E' | b'F' | b'G' if !is_long => arguments.push(Printed::Double),
            _ => return None,
        }
    }
    Some(arguments)
}

#[cfg(test)]
mod tests {
    use super::Printed::*;
    use super::*;

    #[test]
    fn only_a_percent_n_writes() {
        assert!(prints_into_memory(b"%d%hhn"));
        assert!(prints_into_memory(b"%2$n"));
        assert!(!prints_into_memory(b"100%%n and %5.2fn\n"));
    }

    #[test]
    fn modifiers_are_told_apart() {
        let first = |format: &'static [u8]| match format_pieces(format).next() {
            Some(FormatPiece::Conversion(it)) => {
                it.field(|| Ok::<_, ()>(-3)).unwrap().map(|it| (it.is_left_aligned, it.width, it.precision, it.size))
            }
            _ => panic!("it begins with a conversion"),
        };
        assert_eq!(first(b"%-012.*lld"), Some((true, 12, None, &b"ll"[..])));
        assert_eq!(first(b"%*.4hx"), Some((true, 3, Some(4), &b"h"[..])));
        assert_eq!(first(b"%.f"), Some((false, 0, Some(0), &b""[..])));
        assert_eq!(first(b"%1$d"), None);
        assert_eq!(first(b"%2147483648d"), None);
    }

    #[test]
    fn arguments_line_up_with_conversions() {
        assert_eq!(printed_arguments(b"%%s %m %-*.*s %lx %g"), Some(vec![Word, Word, Text, Word, Double]));
        assert_eq!(printed_arguments(b"%2$s %1$p"), None);
        assert_eq!(printed_arguments(b"%Lf %s"), None);
    }
}
