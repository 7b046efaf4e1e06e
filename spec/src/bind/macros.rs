//! Which of a unit's macros an assertion uses, and whether today's sources define them otherwise.

use retrocheck_program::source::MacroDirective;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::c::{CFile, Definition};
use crate::diagnostics::Message;
use crate::read::{AnnotatedFile, Today, Written};
use crate::syntax::tokens::{Kind, Token};

pub struct Macros<'a> {
    directives: &'a [MacroDirective],
    /// The indexes of the directives for each name.
    by_name: FxHashMap<&'a str, Vec<usize>>,
    /// The first macro that may itself push or pop others, which the directives do not show.
    first_juggler: Option<usize>,
}

impl<'a> Macros<'a> {
    pub fn new(directives: &'a [MacroDirective]) -> Self {
        let mut by_name = FxHashMap::<_, Vec<_>>::default();
        for (index, directive) in directives.iter().enumerate() {
            by_name.entry(directive.name.as_str()).or_default().push(index);
        }
        let juggles = |text: &String| text.contains("push_macro") || text.contains("pop_macro");
        let first_juggler = directives.iter().position(|directive| directive.definition.as_ref().is_some_and(juggles));
        Self { directives, by_name, first_juggler }
    }

    /// What `name` stands for after the first `count` directives.
    fn definition(&self, name: &str, count: usize) -> Option<&'a str> {
        let index = self.by_name.get(name)?.iter().rfind(|&&index| index < count)?;
        self.directives[*index].definition.as_deref()
    }

    pub fn are_used(&self, tokens: &[Token], count: usize) -> bool {
        tokens.iter().any(|token| token.kind == Kind::Word && self.definition(&token.text, count).is_some())
    }

    pub fn are_named(&self, tokens: &[Token]) -> bool {
        tokens.iter().any(|token| self.by_name.contains_key(token.text.as_str()))
    }

    /// Whether the assertion may use a macro, directly or not, that a `pop_macro` inside another has changed.
    pub fn may_be_popped(&self, tokens: &[Token], count: usize) -> bool {
        let Some(juggler) = self.first_juggler.filter(|&index| index < count) else { return false };
        let mut pending: Vec<&str> = tokens.iter().map(|token| token.text.as_str()).collect();
        let mut seen = FxHashSet::default();
        while let Some(name) = pending.pop() {
            let Some(indexes) = self.by_name.get(name).filter(|_| seen.insert(name)) else { continue };
            match indexes[..indexes.partition_point(|&index| index < count)] {
                [] => {}
                [only] if only < juggler => {
                    let definition = self.directives[only].definition.as_deref().unwrap_or_default();
                    pending.extend(definition.split(|letter: char| !letter.is_alphanumeric() && letter != '_'));
                }
                _ => return true,
            }
        }
        false
    }

    /// A warning for each macro that the assertion uses, directly or not, and that has changed since.
    pub fn changes(&self, today: &Today, file: &AnnotatedFile, written: &Written, count: usize) -> Vec<Message> {
        let mut messages = Vec::new();
        let mut seen = FxHashSet::default();
        for token in written.condition.iter().filter(|token| token.kind == Kind::Word) {
            let mut pending = vec![token.text.clone()];
            while let Some(name) = pending.pop() {
                let Some(text) = self.definition(&name, count).filter(|_| seen.insert(name.clone())) else { continue };
                let directive = format!("#define {name}{text}");
                let Some(old) = CFile::new(directive.as_bytes()).definitions.pop() else { continue };
                let current = current_definitions(today, file, &name, written.gap);
                if !current.is_empty() && current.iter().all(|definition| definition.fingerprint != old.fingerprint) {
                    let text = format!("`{name}` is defined differently today than in a stored build");
                    messages.push(
                        Message::new(token.span.clone(), text).help(format!("its runs are checked with `{directive}`")),
                    );
                }
                pending.extend(old.words);
            }
        }
        messages
    }
}

/// Those that may be in force at `gap`, since which branch of an `#if` counts is not known.
fn current_definitions<'a>(today: &'a Today, file: &'a AnnotatedFile, name: &str, gap: usize) -> Vec<&'a Definition> {
    let is_definition = |each: &&Definition| each.name == name && each.fingerprint.is_some();
    let own: Vec<_> = file.code.definitions.iter().take_while(|each| each.token < gap).filter(is_definition).collect();
    if own.is_empty() {
        today.header_macros.get(name).into_iter().flatten().filter(is_definition).collect()
    } else {
        own
    }
}
