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

/// The modifiers of a conversion, one by one.
pub struct Modifiers<'f> {
    pub flags: &'f [u8],
    pub width: Count,
    pub precision: Option<Count>,
    /// Such as `hh` or `l`.
    pub size: &'f [u8],
}

/// A width or a precision.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Count {
    /// 0 where there are no digits.
    Given(u32),
    /// `*`, which takes the next argument.
    Argument,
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
    /// `None` for any beyond C's own, such as a numbered argument, and for a number that no `int` holds.
    pub fn modifiers(&self) -> Option<Modifiers<'f>> {
        let count = |rest: &mut &[u8]| match rest.split_first() {
            Some((b'*', after)) => {
                *rest = after;
                Some(Count::Argument)
            }
            _ => {
                let add = |high: i32, digit: &u8| high.checked_mul(10)?.checked_add((digit - b'0').into());
                Some(Count::Given(take_among(rest, b"0123456789").iter().try_fold(0, add)?.unsigned_abs()))
            }
        };
        let mut rest = self.modifiers;
        let (flags, width) = (take_among(&mut rest, b"-+ #0"), count(&mut rest)?);
        let precision = match take_among(&mut rest, b".") {
            b"" => None,
            b"." => Some(count(&mut rest)?),
            _ => return None,
        };
        let size = take_among(&mut rest, b"hlLjzt");
        rest.is_empty().then_some(Modifiers { flags, width, precision, size })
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
            Some(FormatPiece::Conversion(it)) => it.modifiers().map(|it| (it.flags, it.width, it.precision, it.size)),
            _ => panic!("it begins with a conversion"),
        };
        assert_eq!(first(b"%-012.*lld"), Some((&b"-0"[..], Count::Given(12), Some(Count::Argument), &b"ll"[..])));
        assert_eq!(first(b"%.f"), Some((&b""[..], Count::Given(0), Some(Count::Given(0)), &b""[..])));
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
