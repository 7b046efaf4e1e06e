//! What `printf` and `scanf` formats write.

use super::{Effect, Quantity, Row};
use crate::llvm::{Shape, Value};

/// Replaces a row's format effects by what its literal format does. `None` if that cannot be told.
pub(super) fn fit(row: &Row, arguments: &[Value]) -> Option<Row> {
    let literal = |index: u8| arguments[usize::from(index)].literal_text();
    let mut effects = Vec::new();
    for effect in &row.effects {
        match *effect {
            Effect::Prints(format) if literal(format).is_some_and(|text| !prints_into_memory(&text)) => {}
            Effect::Scans(format) => effects.extend(scanned(&literal(format)?, format + 1, arguments)?),
            _ => effects.push(effect.clone()),
        }
    }
    Some(Row { effects, ..row.clone() })
}

/// Whether a `printf` format has a `%n`.
pub fn prints_into_memory(format: &[u8]) -> bool {
    let mut rest = format.iter();
    while rest.any(|&byte| byte == b'%') {
        if rest.find(|byte| !b"0123456789$#-+ '.*IhlqLjzZt".contains(byte)) == Some(&b'n') {
            return true;
        }
    }
    false
}

fn scanned(mut format: &[u8], first_target: u8, arguments: &[Value]) -> Option<Vec<Effect>> {
    let mut effects = Vec::new();
    let (mut target, mut assigned) = (first_target, 0);
    while let Some(percent) = format.iter().position(|&byte| byte == b'%') {
        format = &format[percent + 1..];
        let mut take = |allowed: &[u8]| {
            let taken;
            (taken, format) = format.split_at(format.iter().take_while(|byte| allowed.contains(byte)).count());
            taken
        };
        let (flags, width, size) = (take(b"*'"), take(b"0123456789"), take(b"hlqLjzt"));
        let conversion;
        (conversion, format) = format.split_first()?;
        if *conversion == b'[' {
            // A `]` that comes first is a member of the set.
            let members = format.strip_prefix(b"^").unwrap_or(format).get(1..)?;
            format = &members[members.iter().position(|&byte| byte == b']')? + 1..];
        }
        if *conversion == b'%' || flags.contains(&b'*') {
            continue;
        }
        if arguments.get(usize::from(target))?.ty().shape() != Shape::Pointer {
            return None;
        }
        let at = Quantity::Argument(target);
        let matched = Quantity::Result.more_than(assigned);
        let integer_bytes = match size {
            b"hh" => 1,
            b"h" => 2,
            b"" => 4,
            _ => 8,
        };
        effects.push(match (conversion, size) {
            (b'n', _) => Effect::FillsShape { at, length: integer_bytes.into() },
            (b'd' | b'i' | b'o' | b'u' | b'x' | b'X', _) => Effect::Fills { at, length: matched.then(integer_bytes) },
            (b'a' | b'e' | b'f' | b'g' | b'E' | b'F' | b'G', b"" | b"l" | b"L") => {
                Effect::Fills { at, length: matched.then(if size == b"L" { 16 } else { integer_bytes }) }
            }
            (b's' | b'[', b"") => Effect::FillsText { at: at.clone(), length: matched.then(at.length().plus(1)) },
            (b'c', b"") if width.is_empty() => Effect::Fills { at, length: matched.then(1) },
            _ => return None,
        });
        assigned += i64::from(*conversion != b'n');
        target = target.checked_add(1)?;
    }
    Some(effects)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_percent_n_writes() {
        assert!(prints_into_memory(b"%d%hhn"));
        assert!(prints_into_memory(b"%2$n"));
        assert!(!prints_into_memory(b"100%%n and %5.2fn\n"));
    }
}
