//! The numbers that a function's source names. A bound that appears in the code is more likely to be meant than one
//! that only the data shows.

use retrocheck_program::source::{Declaration, Meaning, SourceModel, Type, TypeId};
use retrocheck_spec::token_spans;
use rustc_hash::FxHashMap;

use crate::observe::ProgramPoint;

/// The constants in the function's file. Those in its own body come first, and their number is given too.
pub fn of(ProgramPoint { source, function, .. }: &ProgramPoint) -> (Vec<f64>, usize) {
    let macros = source.macros.iter().filter_map(|it| Some((it.name.as_str(), number(it.definition.as_ref()?)?)));
    let enumerators = source.declarations.iter().filter_map(enumerator).map(|(value, name)| (name, value));
    let named = FxHashMap::from_iter(macros.chain(enumerators));
    let text = &source.files[function.file.0 as usize].text;
    let mut tokens = token_spans(text);
    let is_own = |start: usize| (function.body.start..function.body.end).contains(&(start as u32));
    tokens.sort_by_key(|token| !is_own(token.start));
    let (mut constants, mut own) = (vec![0.0], 1);
    for token in tokens {
        let word = String::from_utf8_lossy(&text[token.clone()]);
        let sign = if text[..token.start].ends_with(b"-") { -1.0 } else { 1.0 };
        let value = number(&word).or_else(|| named.get(&*word).copied()).map(|value| sign * value);
        constants.extend(value.filter(|value| !constants.contains(value)));
        own = if is_own(token.start) { constants.len() } else { own };
    }
    (constants, own)
}

fn number(text: &str) -> Option<f64> {
    let text = text.trim_matches([' ', '(', ')']).trim_end_matches(['u', 'U', 'l', 'L']);
    match text.as_bytes() {
        [b'\'', character, b'\''] => Some(f64::from(*character)),
        [b'0', b'x' | b'X', ..] => u32::from_str_radix(&text[2..], 16).ok().map(f64::from),
        [b'0'..=b'9' | b'-', ..] => text.trim_end_matches(['f', 'F']).parse().ok().filter(|it: &f64| it.is_finite()),
        _ => None,
    }
}

fn enumerator(declaration: &Declaration) -> Option<(f64, &str)> {
    let Meaning::Enumerator { value, .. } = declaration.meaning else { return None };
    Some((value as f64, &declaration.name))
}

/// The values and names of an enumeration. Its constants have the type `int`, so they are recognised by being declared
/// next to its tag or typedef.
pub fn names(source: &SourceModel, ty: TypeId) -> Vec<(f64, &str)> {
    let position = |meaning: Meaning| source.declarations.iter().position(|it| it.meaning == meaning);
    let Type::Integer { name, .. } = source.ty(ty) else { return Vec::new() };
    if let Some(tag) = position(Meaning::Tag(ty)) {
        return source.declarations[tag + 1..].iter().map_while(enumerator).collect();
    }
    let is_its_own = |&typedef: &usize| name.starts_with("enum") || *name == source.declarations[typedef].name;
    let before = &source.declarations[..position(Meaning::Typedef(ty)).filter(is_its_own).unwrap_or(0)];
    before.iter().rev().map_while(enumerator).collect()
}
