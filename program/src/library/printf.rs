//! What a `printf` format does with its arguments.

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

/// The modifiers and the letter of each conversion.
fn conversions(mut format: &[u8]) -> impl Iterator<Item = (&[u8], u8)> {
    std::iter::from_fn(move || {
        format = &format[format.iter().position(|&byte| byte == b'%')? + 1..];
        let modifiers;
        (modifiers, format) = format.split_at(format.iter().position(|byte| !MODIFIERS.contains(byte))?);
        Some((modifiers, *format.split_off_first()?))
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
    fn arguments_line_up_with_conversions() {
        assert_eq!(printed_arguments(b"%%s %m %-*.*s %lx %g"), Some(vec![Word, Word, Text, Word, Double]));
        assert_eq!(printed_arguments(b"%2$s %1$p"), None);
        assert_eq!(printed_arguments(b"%Lf %s"), None);
    }
}
