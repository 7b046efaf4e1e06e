//! Tells a mistake in an assertion from a difference between builds, which takes seeing all of them.

use std::cell::OnceCell;

use retrocheck_program::source::Type;
use rustc_hash::FxHashSet;

use super::archive::Archive;
use super::{Attempt, Failure};
use crate::diagnostics::{Diagnostics, Message, Problem};
use crate::read::Written;
use crate::{Binding, Bound, Spec, c, check, syntax};

/// `outcomes` has, for each build, an attempt for each assertion and the build's warnings.
pub(super) fn judge(
    spec: &Spec,
    archives: &[Archive],
    mut outcomes: Vec<(Vec<Attempt>, Diagnostics)>,
    mut mistakes: Diagnostics,
) -> Result<Vec<Bound>, Diagnostics> {
    let judge = Judge { spec, archives, stored_names: OnceCell::new() };
    for (index, written) in spec.written.iter().enumerate() {
        let attempts: Vec<&Attempt> = outcomes.iter().map(|(attempts, _)| &attempts[index]).collect();
        for message in judge.mistakes(written, &attempts) {
            mistakes.error(&spec.files[written.file].text, &message);
        }
    }
    if !mistakes.is_empty() {
        return Err(mistakes);
    }
    let bounds = outcomes.drain(..).map(|(attempts, warnings)| {
        let bindings =
            attempts.into_iter().zip(&spec.written).map(|(attempt, written)| judge.binding(attempt, written));
        Bound { bindings: bindings.collect(), warnings, ..Bound::default() }
    });
    Ok(bounds.collect())
}

struct Judge<'a> {
    spec: &'a Spec,
    archives: &'a [Archive<'a>],
    stored_names: OnceCell<FxHashSet<&'a str>>,
}

impl Judge<'_> {
    fn binding(&self, attempt: Attempt, written: &Written) -> Binding {
        if written.unsupported.is_some() {
            return Binding { doubt: written.unsupported.clone(), ..Binding::default() };
        }
        let failed = attempt.failures.first().map(|failure| match &failure.problem {
            Problem::Missing { name, .. } if self.spec.today.logic_words.contains(name) => {
                format!("`{name}` belongs to ghost code or a logic declaration, and those are not supported")
            }
            Problem::Unsupported(message) => message.on_one_line(),
            problem => format!("in this build, {}", problem.message().on_one_line()),
        });
        Binding { sites: attempt.sites, formula: None, doubt: failed.or(attempt.doubt) }
    }

    fn mistakes(&self, written: &Written, attempts: &[&Attempt]) -> Vec<Message> {
        if attempts.is_empty() || attempts.iter().any(|attempt| !attempt.sites.is_empty()) {
            return Vec::new();
        }
        let failures: Vec<&Failure> = attempts.iter().flat_map(|attempt| &attempt.failures).collect();
        let is_unchanged = failures.iter().all(|failure| failure.is_same_file)
            && attempts.iter().all(|attempt| attempt.doubt.is_none());
        let is_valid_somewhere = failures.iter().any(|failure| matches!(failure.problem, Problem::Unsupported(_)));
        let is_mistake = |failure: &&&Failure| match &failure.problem {
            Problem::Missing { name, .. } => {
                self.is_nowhere(name) || (is_unchanged && !is_valid_somewhere && !self.may_be_declared(name, written))
            }
            Problem::Syntax(_) | Problem::Type(_) => failure.is_same_file && !is_valid_somewhere,
            Problem::Unsupported(_) => false,
        };
        let mut messages =
            Vec::from_iter(failures.iter().find(is_mistake).map(|failure| failure.problem.message().clone()));
        // The checker stops at its first problem, and sees nothing of an assertion that has no place.
        let mut seen: FxHashSet<String> = FxHashSet::default();
        for message in self.unknown_names(written) {
            if seen.insert(message.text.clone()) && messages.first().is_none_or(|first| first.span != message.span) {
                messages.push(message);
            }
        }
        messages
    }

    fn unknown_names(&self, written: &Written) -> Vec<Message> {
        let Ok(node) = syntax::parse(&written.condition, &|_| false) else { return Vec::new() };
        let file = &self.spec.files[written.file];
        let unknown = node.free_names().into_iter().filter(|name| self.is_nowhere(&name.text));
        let message = |name: syntax::Word| {
            let tokens = &file.code.tokens[file.code.functions[written.function].tokens()];
            let words = tokens.iter().filter(|token| token.kind == c::Kind::Word);
            let nearby: Vec<String> = words.map(|token| token.word(file.text.content().as_bytes())).collect();
            let mut stored = Vec::from_iter(self.stored_names().iter().copied());
            stored.sort_unstable();
            let text = format!("`{}` is declared neither in today's sources nor in a stored build", name.text);
            let candidates = nearby.iter().map(String::as_str).chain(stored);
            Message::new(written.condition[name.token].span.clone(), text).suggest(&name.text, candidates)
        };
        unknown.take(REPORTED_NAMES).map(message).collect()
    }

    fn is_nowhere(&self, name: &str) -> bool {
        let today = &self.spec.today;
        !(today.words.contains(&c::hash(name))
            || today.logic_words.contains(name)
            || check::is_built_in(name)
            || self.stored_names().contains(name))
    }

    /// Whether a name that an unchanged file does not have at the place could be there under other flags or headers.
    fn may_be_declared(&self, name: &str, written: &Written) -> bool {
        let (today, hash) = (&self.spec.today, c::hash(name));
        let code = &self.spec.files[written.file].code;
        let copies = self
            .archives
            .iter()
            .flat_map(|archive| &archive.files)
            .filter(|old| old.code.fingerprint == code.fingerprint);
        let is_in_skipped_text = copies.into_iter().any(|old| {
            let uses = old.code.tokens.iter().filter(|token| token.hash == hash).map(|token| token.start);
            let definitions = old.code.definitions.iter().filter(|each| each.name == name);
            let mut offsets = uses.chain(definitions.map(|each| old.code.tokens[each.token].start));
            let skipped = old.inclusions.iter().flat_map(|inclusion| &inclusion.file.skipped);
            offsets.any(|offset| skipped.clone().any(|span| (span.start..span.end).contains(&offset)))
        });
        today.logic_words.contains(name)
            || is_in_skipped_text
            || (today.header_words.contains(&hash) && !code.tokens.iter().any(|token| token.hash == hash))
    }

    fn stored_names(&self) -> &FxHashSet<&str> {
        self.stored_names.get_or_init(|| {
            let mut names = FxHashSet::default();
            for model in self.archives.iter().flat_map(Archive::models) {
                names.extend(model.declarations.iter().map(|declaration| declaration.name.as_str()));
                names.extend(model.macros.iter().map(|directive| directive.name.as_str()));
                for ty in &model.types {
                    if let Type::Record(record) = ty {
                        names.extend(record.fields.iter().map(|field| field.name.as_str()));
                    }
                }
            }
            names
        })
    }
}

/// Of one assertion.
const REPORTED_NAMES: usize = 20;
