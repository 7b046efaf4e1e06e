//! The unit's macros, read from what `clang -E -dD` prints for copies with probes in them.
//!
//! A probe is a word that shows how many directives came before it. `-dD` says nothing of `#pragma push_macro` and
//! `pop_macro`, so those get probes too.

use retrocheck_program::source::{FloatFormat, MacroDirective, SourceModel, Type};
use rustc_hash::FxHashMap;

use super::marks::Insertion;
use super::tokens::Lexed;

const PROBE: &str = "__retrocheck_probe_";

pub fn place_probe(marker: u32) -> String {
    format!(" {PROBE}place_{marker} ")
}

/// Ends a gap even if `rest` opens with a macro that expands to nothing, or an `#include` that gives nothing.
pub fn end_probe(rest: &[u8]) -> String {
    format!(" {PROBE}end{}", if matches!(rest, [b'#' | b'%' | b'?', ..]) { '\n' } else { ' ' })
}

pub fn body_probe(file: u32, offset: u32) -> String {
    format!(" {PROBE}body_{file}_{offset} ")
}

pub fn pragma_probes(text: &[u8], lexed: &Lexed) -> Vec<Insertion> {
    let directives = lexed.directives.iter().filter_map(|directive| match directive.words(text) {
        [b"pragma", action, b"(", name] => Some((directive.span.start, [action, b" ", name].concat())),
        _ => None,
    });
    let operators = lexed.pragma_operators(text).map(|(offset, literal)| (offset, literal.to_vec()));
    let probes = directives.chain(operators).filter_map(|(offset, pragma)| {
        let pragma = String::from_utf8_lossy(&pragma);
        let mut words = pragma.split(['"', '\\', '(', ')', ' ', '\t']).filter(|word| !word.is_empty());
        let action = words.next()?.strip_suffix("_macro").filter(|action| ["push", "pop"].contains(action))?;
        Some((offset, format!(" {PROBE}{action}_{}\n", words.next()?)))
    });
    probes.collect()
}

#[derive(Default)]
pub struct Macros {
    directives: Vec<MacroDirective>,
    /// The latest directive for each name.
    current: FxHashMap<String, usize>,
    pushed: FxHashMap<String, Vec<Option<String>>>,
    /// For each marker, the count at the end of its gap, each time that it was met.
    places: FxHashMap<u32, Vec<u32>>,
    /// Markers whose gap has not ended yet.
    open: Vec<u32>,
    /// The file and offset of each body's probe, and the count there, in the order met.
    bodies: Vec<((u32, u32), u32)>,
}

impl Macros {
    pub fn read(preprocessed: &[u8]) -> Self {
        let mut macros = Self::default();
        for line in String::from_utf8_lossy(preprocessed).lines() {
            if let Some(rest) = line.strip_prefix("#define ") {
                let (name, definition) = rest.split_at(rest.find([' ', '(']).unwrap_or(rest.len()));
                macros.add(name, Some(definition.trim_end().to_owned()));
            } else if let Some(name) = line.strip_prefix("#undef ") {
                macros.add(name.trim_end(), None);
            } else if !line.starts_with('#') {
                line.split_ascii_whitespace().for_each(|word| macros.word(word));
            }
        }
        macros.end_gaps();
        macros
    }

    fn add(&mut self, name: &str, definition: Option<String>) {
        self.current.insert(name.to_owned(), self.directives.len());
        self.directives.push(MacroDirective { name: name.to_owned(), definition });
    }

    fn definition(&self, name: &str) -> Option<&str> {
        self.directives[*self.current.get(name)?].definition.as_deref()
    }

    fn word(&mut self, word: &str) {
        match word.strip_prefix(PROBE).and_then(|probe| probe.split_once('_')) {
            Some(("place", marker)) => self.open.extend(marker.parse::<u32>()),
            Some(("body", position)) => {
                let position = position.split_once('_').and_then(|(file, at)| file.parse().ok().zip(at.parse().ok()));
                self.bodies.extend(position.map(|position| (position, self.directives.len() as u32)));
            }
            Some(("push", name)) => {
                let definition = self.definition(name).map(str::to_owned);
                self.pushed.entry(name.to_owned()).or_default().push(definition);
            }
            Some(("pop", name)) => {
                // With nothing pushed it changes nothing, but it still counts as a directive.
                let pushed = self.pushed.get_mut(name).and_then(Vec::pop);
                self.add(name, pushed.unwrap_or_else(|| self.definition(name).map(str::to_owned)));
            }
            _ => self.end_gaps(),
        }
    }

    fn end_gaps(&mut self) {
        for marker in self.open.drain(..) {
            self.places.entry(marker).or_default().push(self.directives.len() as u32);
        }
    }

    /// Fills in the model's macros. A place whose probe was not met is left out.
    pub fn fill(mut self, model: &mut SourceModel) {
        self.places.values_mut().for_each(|counts| counts.reverse());
        model.places.retain_mut(|place| {
            self.places.get_mut(&place.marker).and_then(Vec::pop).map(|count| place.macros = count).is_some()
        });

        // Functions come in the order of their probes. One use of a macro may define several.
        let (mut next, mut count) = (0, 0);
        for function in &mut model.functions {
            let position = (function.file.0, function.body.start);
            if let Some(skipped) = self.bodies[next..].iter().position(|&(probe, _)| probe == position) {
                count = self.bodies[next + skipped].1;
                next += skipped + 1;
            }
            function.macros = count;
        }

        // libclang does not say what `-mlong-double-64` and `-mlong-double-128` made of the type.
        let long_double = match self.definition("__LDBL_MANT_DIG__").map(str::trim) {
            Some("53") => FloatFormat::Double,
            Some("113") => FloatFormat::Quad,
            _ => FloatFormat::Extended,
        };
        for ty in model.types.iter_mut().filter(|ty| **ty == Type::Float(FloatFormat::Extended)) {
            *ty = Type::Float(long_double);
        }
        model.macros = self.directives;
    }
}
