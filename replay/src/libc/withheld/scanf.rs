//! What `sscanf` makes of known text. Any field on which libraries or locales may differ leaves all unknown.

use retrocheck_program::library::{Quantity, integer_bits, take_among};

use crate::libc::text::known_text;
use crate::libc::{Call, LibcState, numerals};
use crate::state::State;

const SPACES: &[u8] = b" \t\n\x0b\x0c\r";
const FIRST_TARGET: u8 = 2;
/// A wider field is left unknown.
const MAX_WIDTH: usize = 4096;

impl Call<'_> {
    pub(super) fn deduce_sscanf(&mut self, state: &mut State, libc: &LibcState) -> Option<()> {
        let [text, format] = [0, 1].map(|index| known_text(state, self.argument(index)).filter(|it| it.is_ascii()));
        let source = self.argument(0).object()?;
        // A field that is stored into the text could change those after it.
        let mut targets = self.arguments[FIRST_TARGET.into()..].iter().map(|(target, _)| target.object());
        targets.all(|target| target.is_some_and(|it| it != source && state.memory.is_placed(it))).then_some(())?;
        let (result, fields) = scan(&text?, &format?, libc.is_in_c_locale() && state.float_mode.is_standard())?;
        self.deduced.set(Quantity::Result, result);
        self.deduced.written.extend((FIRST_TARGET..=u8::MAX).zip(fields));
        Some(())
    }
}

/// The result, and the bytes that are stored through each target in turn.
fn scan(whole: &[u8], mut format: &[u8], is_c_locale: bool) -> Option<(i64, Vec<Vec<u8>>)> {
    let (mut text, mut fields, mut assigned) = (whole, Vec::new(), 0);
    let at_end = |assigned, fields| Some((if assigned == 0 { -1 } else { assigned }, fields));
    while let Some(&byte) = format.split_off_first() {
        if SPACES.contains(&byte) {
            take_among(&mut text, SPACES);
            continue;
        }
        if byte != b'%' {
            match text.split_off_first() {
                None => return at_end(assigned, fields),
                Some(&next) if next != byte => break,
                Some(_) => continue,
            }
        }
        let (is_stored, width) = (take_among(&mut format, b"*").is_empty(), take_width(&mut format)?);
        let (modifier, letter) = (take_among(&mut format, b"hljzt"), *format.split_off_first()?);
        if !b"c[n".contains(&letter) {
            take_among(&mut text, SPACES);
        }
        if text.is_empty() && letter != b'n' {
            return at_end(assigned, fields);
        }
        let field = &text[..if width == 0 { text.len() } else { width.min(text.len()) }];
        let low_bytes = |bits: u64, width: u8| bits.to_le_bytes()[..usize::from(width / 8)].to_vec();
        let word = |is_member: &dyn Fn(&u8) -> bool| {
            let length = field.iter().take_while(|byte| is_member(byte)).count();
            (length, [&field[..length], &[0]].concat())
        };
        let (length, stored) = match (letter, modifier) {
            (b'n', _) => (0, low_bytes((whole.len() - text.len()) as u64, integer_bits(modifier)?)),
            (b'c', b"") if width <= 1 => (1, field[..1].to_vec()),
            (b's', b"") => word(&|byte| !SPACES.contains(byte)),
            (b'[', b"") => {
                let (members, is_negated) = take_set(&mut format)?;
                word(&|byte| members.contains(byte) != is_negated)
            }
            (b'f' | b'e' | b'g', b"" | b"l") if is_c_locale => {
                let bits = if modifier.is_empty() { 32 } else { 64 };
                let numeral = numerals::float(&[field, &[0]].concat(), bits)?;
                (numeral.length?, low_bytes(numeral.bits, bits))
            }
            _ => {
                let (_, base) = [(b'd', 10), (b'u', 10), (b'i', 0), (b'o', 8), (b'x', 16), (b'X', 16)]
                    .into_iter()
                    .find(|&(it, _)| it == letter)?;
                let numeral = numerals::integer(&[field, &[0]].concat(), base, b"di".contains(&letter))?;
                (numeral.length?, low_bytes(numeral.bits, integer_bits(modifier)?))
            }
        };
        if length == 0 && letter != b'n' {
            break;
        }
        text = &text[length..];
        if is_stored {
            fields.push(stored);
            assigned += i64::from(letter != b'n');
        }
    }
    Some((assigned, fields))
}

/// 0 where there are no digits.
fn take_width(format: &mut &[u8]) -> Option<usize> {
    let add = |high: usize, digit: &u8| Some(high * 10 + usize::from(digit - b'0')).filter(|&it| it <= MAX_WIDTH);
    take_among(format, b"0123456789").iter().try_fold(0, add)
}

/// The members of a set after its `[`, and whether it began with `^`.
fn take_set(format: &mut &[u8]) -> Option<(Vec<u8>, bool)> {
    let is_negated = format.first() == Some(&b'^');
    let start = &format[usize::from(is_negated)..];
    // A `]` that comes first is a member.
    let (mut listed, rest) = start.split_at(start.iter().skip(1).position(|&byte| byte == b']')? + 1);
    *format = &rest[1..];
    let mut members = Vec::new();
    loop {
        listed = match *listed {
            [] => return Some((members, is_negated)),
            [low, b'-', high, ref rest @ ..] => {
                (low.is_ascii_alphanumeric() && low <= high && !matches!(rest, [b'-', _, ..])).then_some(())?;
                members.extend(low..=high);
                rest
            }
            [member, ref rest @ ..] => {
                members.push(member);
                rest
            }
        };
    }
}
