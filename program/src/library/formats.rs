//! What `printf` and `scanf` formats write.

use super::printf::may_print_nul;
use super::{Content, Effect, Printed, Quantity, Row, Sent, printed_arguments, prints_into_memory};
use crate::archive::ArgumentHint;

/// A shorter array at the end of a struct may be the old way to write one of any length.
const MIN_TRUSTED_ARRAY: u64 = 9;

/// What a call shows of one argument: its letter in the call's signature, and its hint.
type Shown<'a> = (u8, &'a ArgumentHint);

/// Replaces a row's format effects by what its literal format does. `None` if that cannot be told.
pub(super) fn fit(row: &Row, signature: &str, hints: &[ArgumentHint]) -> Option<Row> {
    let arguments = &Vec::from_iter(signature.split_once(':')?.1.bytes().zip(hints));
    let literal = |index: u8| match hints.get(usize::from(index))? {
        ArgumentHint::Literal(text) => Some(text),
        _ => None,
    };
    let (mut effects, mut prints_no_nul) = (Vec::new(), false);
    for effect in &row.effects {
        match *effect {
            Effect::Prints(format) if let Some(text) = literal(format).filter(|it| !prints_into_memory(it)) => {
                prints_no_nul = !may_print_nul(text);
                match printed_arguments(text).filter(|_| row.signature.ends_with('.')) {
                    Some(printed) => effects.extend(sent(&printed, format + 1, arguments)?),
                    None => effects.push(effect.clone()),
                }
            }
            Effect::Scans { format, from_stream } => {
                effects.extend(scanned(literal(format)?, format + 1, arguments, from_stream)?);
            }
            Effect::Fills { ref at, ref length, content: Content::Terminated } if prints_no_nul => {
                effects.push(Effect::Fills { at: at.clone(), length: length.clone(), content: Content::Text });
            }
            _ => effects.push(effect.clone()),
        }
    }
    Some(Row { effects, ..row.clone() })
}

/// What the conversions of a `printf` format put out that may hold an address.
fn sent(printed: &[Printed], first: u8, arguments: &[Shown]) -> Option<Vec<Effect>> {
    let indices = first..u8::try_from(arguments.len()).ok()?;
    let is_float = |index: u8| *arguments[usize::from(index)].1 == ArgumentHint::Float;
    // Floats have registers of their own, so one that the format does not expect shifts the other arguments.
    let lines_up = indices.clone().zip(printed).all(|(index, &it)| is_float(index) == (it == Printed::Double));
    let is_wide = |index: &u8| b"pld".contains(&arguments[usize::from(*index)].0);
    let sent = indices.filter(is_wide).map(|index| match printed.get(usize::from(index - first)) {
        Some(Printed::Text) if lines_up => Sent::Text(index),
        _ => Sent::Value(index),
    });
    Some(sent.map(Effect::Sends).collect())
}

/// The size of the array of `char` that a pointer was just made from.
fn capacity(pointer: &ArgumentHint) -> Option<i64> {
    match *pointer {
        ArgumentHint::CharArray(count @ MIN_TRUSTED_ARRAY..) => count.try_into().ok(),
        _ => None,
    }
}

fn scanned(mut format: &[u8], first_target: u8, arguments: &[Shown], from_stream: bool) -> Option<Vec<Effect>> {
    let mut effects = Vec::new();
    let (mut target, mut assigned) = (first_target, 0);
    // Whether nothing that can fail has come since the last assignment.
    let mut follows_assignment = false;
    while let Some(percent) = format.iter().position(|&byte| byte == b'%') {
        follows_assignment &= format[..percent].iter().all(u8::is_ascii_whitespace);
        format = &format[percent + 1..];
        let mut take = |allowed: &[u8]| {
            let taken;
            (taken, format) = format.split_at(format.iter().take_while(|byte| allowed.contains(byte)).count());
            taken
        };
        let (flags, width, size) = (take(b"*'"), take(b"0123456789"), take(b"hlqLjzt"));
        let width = String::from_utf8_lossy(width).parse::<i32>().ok().filter(|&it| it > 0).map(i64::from);
        let conversion;
        (conversion, format) = format.split_first()?;
        // Before C99, `%as` allocated its string.
        if *conversion == b'a' && format.first().is_some_and(|next| b"sS[".contains(next)) {
            return None;
        }
        if *conversion == b'[' {
            // A `]` that comes first is a member of the set.
            let members = format.strip_prefix(b"^").unwrap_or(format).get(1..)?;
            format = &members[members.iter().position(|&byte| byte == b']')? + 1..];
        }
        if *conversion == b'%' || flags.contains(&b'*') {
            follows_assignment = false;
            continue;
        }
        let (_, pointer) = arguments.get(usize::from(target)).filter(|(letter, _)| *letter == b'p')?;
        let at = Quantity::Argument(target);
        let matched = || Quantity::Result.more_than(assigned);
        let reached = || Quantity::Result.more_than(assigned - 1);
        let integer_bytes = match size {
            b"hh" => 1,
            b"h" => 2,
            b"" => 4,
            _ => 8,
        };
        let (length, content) = match (conversion, size) {
            (b'n', _) if follows_assignment => (reached().then(integer_bytes), Content::Shape),
            (b'n', _) if assigned == 0 => (integer_bytes.into(), Content::Update),
            (b'n', _) => (reached().then(integer_bytes), Content::Update),
            (b'd' | b'i' | b'o' | b'u' | b'x' | b'X', _) => (matched().then(integer_bytes), Content::Bytes),
            (b'a' | b'e' | b'f' | b'g' | b'A' | b'E' | b'F' | b'G', b"" | b"l" | b"L") => {
                (matched().then(if size == b"L" { 10 } else { integer_bytes }), Content::Bytes)
            }
            (b's' | b'[', b"") => {
                // A word from a stream may hold a NUL, and go on after it.
                if from_stream {
                    let room = width.map(|width| width + 1).or(capacity(pointer)).unwrap_or(-1);
                    effects.insert(0, Effect::Havocs { at: at.clone(), length: matched().then(room) });
                }
                (matched().then(at.clone().length().plus(1)), Content::Text)
            }
            // glibc counts a short field as a match.
            (b'c', b"") => (matched().then(width.unwrap_or(1)), width.map_or(Content::Bytes, |_| Content::Update)),
            _ => return None,
        };
        if (*conversion, content) == (b'n', Content::Update) {
            effects.push(Effect::Initialises { at: at.clone(), length: matched().then(integer_bytes) });
        }
        effects.push(Effect::Fills { at, length, content });
        follows_assignment |= *conversion != b'n';
        assigned += i64::from(*conversion != b'n');
        target = target.checked_add(1)?;
    }
    Some(effects)
}
