//! Which of a unit's macros an assertion uses, and whether today's sources define them otherwise.

use retrocheck_program::source::MacroDirective;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::c::{CFile, Definition, words};
use crate::diagnostics::Message;
use crate::read::written::Fragment;
use crate::read::{AnnotatedFile, TodaysSources};
use crate::syntax::tokens::{Kind, Token};

/// A unit's `#define`s and `#undef`s in order. A position among them is a count of the directives before it.
pub struct MacroHistory<'a> {
    directives: &'a [MacroDirective],
    /// The indexes of the directives for each name.
    by_name: FxHashMap<&'a str, Vec<usize>>,
    /// The first macro that may itself push or pop others, which the directives do not show.
    first_pushing_macro: Option<usize>,
}

impl<'a> MacroHistory<'a> {
    pub fn new(directives: &'a [MacroDirective]) -> Self {
        let mut by_name = FxHashMap::<_, Vec<_>>::default();
        for (index, directive) in directives.iter().enumerate() {
            by_name.entry(directive.name.as_str()).or_default().push(index);
        }
        let pushes_or_pops = |text: &String| text.contains("push_macro") || text.contains("pop_macro");
        let first_pushing_macro =
            directives.iter().position(|directive| directive.definition.as_ref().is_some_and(pushes_or_pops));
        Self { directives, by_name, first_pushing_macro }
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

    /// The directives that may matter to a text with these words, in order, each with its position.
    pub fn needed_for<'w>(&self, mut pending: Vec<&'w str>) -> Vec<(usize, &'a MacroDirective)>
    where
        'a: 'w,
    {
        let (mut positions, mut seen) = (Vec::new(), FxHashSet::default());
        while let Some(name) = pending.pop() {
            for &position in self.by_name.get(name).filter(|_| seen.insert(name)).into_iter().flatten() {
                let text = self.directives[position].definition.as_deref().unwrap_or_default();
                // Pasting can make any name, and `words` does not know all the letters that one may have.
                if !text.is_ascii() || ["##", "%:", "$", "\\u", "\\U"].iter().any(|sign| text.contains(sign)) {
                    return self.directives.iter().enumerate().collect();
                }
                pending.extend(words(text));
                positions.push(position);
            }
        }
        positions.sort_unstable();
        positions.into_iter().map(|position| (position, &self.directives[position])).collect()
    }

    /// Whether the assertion may use a macro, directly or not, that a `pop_macro` inside another has changed.
    pub fn may_be_popped(&self, tokens: &[Token], count: usize) -> bool {
        let Some(pushing_macro) = self.first_pushing_macro.filter(|&index| index < count) else { return false };
        let mut pending: Vec<&str> = tokens.iter().map(|token| token.text.as_str()).collect();
        let mut seen = FxHashSet::default();
        while let Some(name) = pending.pop() {
            let Some(indexes) = self.by_name.get(name).filter(|_| seen.insert(name)) else { continue };
            match indexes[..indexes.partition_point(|&index| index < count)] {
                [] => {}
                [only] if only < pushing_macro => {
                    let definition = self.directives[only].definition.as_deref().unwrap_or_default();
                    pending.extend(words(definition));
                }
                _ => return true,
            }
        }
        false
    }

    /// A build does not say which directives come before a comment outside functions. This is a count of them that
    /// gives each macro of the fragment the meaning that it must have there, if there is such a count.
    pub fn at_file_level(&self, today: &TodaysSources, code: &CFile, fragment: &Fragment) -> Option<usize> {
        let (mut least, mut most) = (0, self.directives.len());
        let mut pending: Vec<&str> = fragment.tokens.iter().map(|token| token.text.as_str()).collect();
        let mut seen = FxHashSet::default();
        while let Some(name) = pending.pop() {
            let Some(indexes) = self.by_name.get(name).filter(|_| seen.insert(name)) else { continue };
            let in_force = self.in_force(today, code, fragment.gap, name, indexes)?;
            if let Some(at) = in_force {
                least = least.max(indexes[at] + 1);
                pending.extend(self.directives[indexes[at]].definition.iter().flat_map(|text| words(text)));
            }
            most = most.min(indexes.get(in_force.map_or(0, |at| at + 1)).copied().unwrap_or(most));
        }
        (least <= most).then_some(most)
    }

    /// Which of the directives for `name` is the last before a gap of today's file, if that is certain.
    fn in_force(
        &self,
        today: &TodaysSources,
        code: &CFile,
        gap: usize,
        name: &str,
        indexes: &[usize],
    ) -> Option<Option<usize>> {
        let text = |at: usize| self.directives[indexes[at]].definition.as_deref();
        let last = indexes.len() - 1;
        // The system's headers redefine their macros as they go, and are over by then.
        if !today.macro_names.contains(name) {
            return Some(Some(last));
        }
        let own = code.definitions.iter().filter(|each| each.name == name);
        let (before, after): (Vec<&Definition>, Vec<_>) = own.partition(|each| each.token < gap);
        if before.len() + after.len() == indexes.len() && (indexes.len() > 1 || !today.header_macros.contains_key(name))
        {
            return Some(before.len().checked_sub(1));
        }
        let is_steady = (0..last).all(|at| text(at).is_none() || text(at) == text(last));
        (is_steady && text(last).is_some()).then_some(Some(last))
    }

    /// A warning for each macro that the assertion uses, directly or not, and that has changed since.
    pub fn changes(
        &self,
        today: &TodaysSources,
        file: &AnnotatedFile,
        fragment: &Fragment,
        count: usize,
        is_redefined: impl Fn(&str) -> bool,
    ) -> Vec<Message> {
        let mut messages = Vec::new();
        let mut seen = FxHashSet::default();
        for token in fragment.tokens.iter().filter(|token| token.kind == Kind::Word) {
            let mut pending = vec![token.text.clone()];
            while let Some(name) = pending.pop() {
                let Some(text) = self.definition(&name, count).filter(|_| seen.insert(name.clone())) else { continue };
                let directive = format!("#define {name}{text}");
                let Some(old) = CFile::new(directive.as_bytes()).definitions.pop() else { continue };
                let current = current_definitions(today, file, &name, fragment.gap);
                let is_gone = !current.is_empty() && current.iter().all(|it| it.fingerprint != old.fingerprint);
                let last = file.code.definitions.iter().rfind(|it| it.name == name && it.token < fragment.gap);
                let is_plainly_kept = last.is_some_and(|it| {
                    it.fingerprint == old.fingerprint && file.code.open_conditions(0..it.token).is_empty()
                });
                if is_gone || (!is_plainly_kept && is_redefined(&name)) {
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

/// Today's definitions of `name` that may be in force at `gap`, since which branch of an `#if` counts is not known.
fn current_definitions<'a>(
    today: &'a TodaysSources,
    file: &'a AnnotatedFile,
    name: &str,
    gap: usize,
) -> Vec<&'a Definition> {
    let is_definition = |each: &&Definition| each.name == name && each.fingerprint.is_some();
    let own: Vec<_> = file.code.definitions.iter().take_while(|each| each.token < gap).filter(is_definition).collect();
    if own.is_empty() {
        today.header_macros.get(name).into_iter().flatten().filter(is_definition).collect()
    } else {
        own
    }
}
