//! Tells a mistake in an annotation from a difference between builds, which takes seeing all of them.

use std::cell::OnceCell;

use retrocheck_program::source::Type;
use rustc_hash::FxHashSet;

use crate::bind::archive::LexedBuild;
use crate::bind::attempt::{Attempt, BuildAttempts, Failure};
use crate::bind::link;
use crate::diagnostics::{Diagnostics, Message, Problem};
use crate::read::written::{Anchor, Clause, Fragment, Grammar, Written};
use crate::syntax::{Dialect, Word};
use crate::{Spec, c, check, limits, syntax};

pub struct Diagnoser<'a> {
    spec: &'a Spec,
    lexed_builds: &'a [LexedBuild<'a>],
    /// Whether the only build is of today's files, so that no failure can be due to an old version.
    is_lint: bool,
    stored_names: OnceCell<FxHashSet<&'a str>>,
    stored_macros: OnceCell<FxHashSet<&'a str>>,
}

impl<'a> Diagnoser<'a> {
    pub fn new(spec: &'a Spec, lexed_builds: &'a [LexedBuild<'a>], is_lint: bool) -> Self {
        Self { spec, lexed_builds, is_lint, stored_names: OnceCell::new(), stored_macros: OnceCell::new() }
    }

    pub fn report(&self, all_attempts: &[BuildAttempts], mistakes: &mut Diagnostics) {
        let (mut reported, needed) = (FxHashSet::default(), self.spec.needed());
        for (clause, written) in self.spec.written.iter().enumerate().filter(|(clause, _)| needed[*clause]) {
            let attempts: Vec<&Attempt> = all_attempts.iter().map(|of_build| &of_build.attempts[clause]).collect();
            // C's own `assert` may use what only a debugging build declares.
            let is_of_c = written.fragments().any(|id| self.spec.fragments[id].grammar == Grammar::C);
            let is_excused = is_of_c || self.spec.files[written.file].is_only_included;
            let is_checked = attempts.iter().any(|attempt| attempt.is_checked);
            if is_excused || attempts.is_empty() || is_checked || self.spec.files[written.file].is_cxx() {
                continue;
            }
            // The type checker stops at its first problem and never sees a clause with no target, so look for unknown
            // names here too.
            let own =
                written.fragments().map(|id| &self.spec.fragments[id]).filter(|fragment| fragment.file == written.file);
            let may_suggest = reported.len() < limits::MAX_SUGGESTIONS;
            let unknown = own.flat_map(|fragment| self.unknown_names(fragment, may_suggest));
            for message in self.first_mistake(written, &attempts).into_iter().chain(unknown) {
                if reported.insert((written.file, message.span.clone())) {
                    mistakes.error(&self.spec.files[written.file].text, &message);
                }
            }
        }
    }

    /// A warning for each clause that today's sources leave unknown or unchecked.
    pub fn unchecked(&self, of_build: &BuildAttempts) -> Diagnostics {
        let mut warnings = Diagnostics::default();
        for (written, attempt) in self.spec.written.iter().zip(&of_build.attempts) {
            let file = &self.spec.files[written.file];
            let is_shared = written.anchor == Anchor::File && attempt.is_checked;
            let is_misread = written.texts.is_empty() && !self.spec.mistakes.is_empty();
            let (span, why) = match attempt.failures.first().map(|failure| &failure.problem) {
                _ if file.is_only_included || is_shared || is_misread || written.is_hidden_assert() => continue,
                Some(Problem::Unsupported(message)) => (message.span.clone(), message.on_one_line()),
                Some(_) if !attempt.is_checked => continue,
                _ => match link::why_unresolved(written, attempt) {
                    Some(why) => (written.keyword.clone(), why),
                    None if attempt.is_checked => continue,
                    None => {
                        let text = "these flags do not compile this clause, so its types are not checked";
                        warnings.warning(&file.text, &Message::new(written.keyword.clone(), text));
                        continue;
                    }
                },
            };
            let help = match written.clause {
                Clause::Definition | Clause::Ghost | Clause::Condition | Clause::Block => {
                    "what depends on it will be `unknown`"
                }
                _ => "its verdict will be `unknown`",
            };
            warnings.warning(&file.text, &Message::new(span, why).help(help));
        }
        warnings
    }

    fn first_mistake(&self, written: &Written, attempts: &[&Attempt]) -> Option<Message> {
        let failures: Vec<&Failure> = attempts.iter().flat_map(|attempt| &attempt.failures).collect();
        let is_unchanged = failures.iter().all(|failure| failure.is_same_file)
            && attempts.iter().all(|attempt| attempt.unresolved.is_none());
        let is_valid_somewhere = failures.iter().any(|failure| matches!(failure.problem, Problem::Unsupported(_)));
        let is_mistake = |failure: &&&Failure| match &failure.problem {
            Problem::Unsupported(_) => false,
            _ if self.is_lint => !is_valid_somewhere,
            Problem::Missing { name, .. } => {
                self.is_nowhere(name) || (is_unchanged && !is_valid_somewhere && !self.may_be_declared(name, written))
            }
            Problem::Syntax(_) | Problem::Type(_) => failure.is_same_file && !is_valid_somewhere,
        };
        // Of the units that a header's clause was tried in, report the one in which checking got furthest.
        let mistakes = failures.iter().filter(is_mistake).map(|failure| failure.problem.message());
        mistakes.rev().max_by_key(|message| message.span.start).cloned()
    }

    fn unknown_names(&self, fragment: &Fragment, may_suggest: bool) -> Vec<Message> {
        let file = &self.spec.files[fragment.file];
        let mut seen = FxHashSet::default();
        let unknown = self
            .free_names(fragment)
            .into_iter()
            .filter(|name| self.is_nowhere(&name.text) && seen.insert(name.text.clone()));
        let message = |name: Word| {
            let text = format!("`{}` is declared neither in today's sources nor in a stored build", name.text);
            let text = if self.is_lint { format!("`{}` is not declared here", name.text) } else { text };
            let message = Message::new(fragment.tokens[name.token].span.clone(), text);
            if !may_suggest {
                return message;
            }
            let around = fragment.anchor.function().map_or(0..0, |function| file.code.functions[function].tokens());
            let words = file.code.tokens[around].iter().filter(|token| token.kind == c::Kind::Word);
            let nearby: Vec<String> = words.map(|token| file.word(token)).collect();
            let declared = self.spec.today.definitions.keys().chain(self.spec.today.ghosts.keys()).map(String::as_str);
            let mut others = Vec::from_iter(self.stored_names().iter().copied().chain(declared));
            others.sort_unstable();
            message.suggest(&name.text, nearby.iter().map(String::as_str).chain(others))
        };
        unknown.take(MAX_REPORTED_NAMES).map(message).collect()
    }

    fn free_names(&self, fragment: &Fragment) -> Vec<Word> {
        let macros = self.stored_macros.get_or_init(|| {
            self.lexed_builds
                .iter()
                .flat_map(LexedBuild::models)
                .flat_map(|model| &model.macros)
                .map(|each| each.name.as_str())
                .collect()
        });
        let is_macro = |name: &str| macros.contains(name) || self.spec.today.macro_names.contains(name);
        let names = match fragment.grammar {
            Grammar::Expression => {
                syntax::parse(&fragment.tokens, Dialect::Acsl, None).map(|node| node.free_names(&is_macro))
            }
            Grammar::Locations => syntax::parse_list(&fragment.tokens, None)
                .map(|nodes| nodes.iter().flat_map(|node| node.free_names(&is_macro)).collect()),
            Grammar::Predicate | Grammar::LogicFunction => syntax::definitions::parse(
                &fragment.tokens,
                fragment.grammar == Grammar::LogicFunction,
                None,
            )
            .and_then(|definition| {
                let mut names = definition.body?.free_names(&is_macro);
                names.retain(|name| definition.parameters.iter().all(|(_, parameter)| parameter.text != name.text));
                Ok(names)
            }),
            Grammar::Ghost | Grammar::C => Ok(Vec::new()),
        };
        names.unwrap_or_default()
    }

    fn is_nowhere(&self, name: &str) -> bool {
        let today = &self.spec.today;
        !(today.words.contains(&c::hash(name))
            || today.is_logic_name(name)
            || check::is_built_in(name)
            || self.stored_names().contains(name))
    }

    /// Whether a name that an unchanged file does not have at the place could be there under other flags or headers.
    fn may_be_declared(&self, name: &str, written: &Written) -> bool {
        let (today, hash) = (&self.spec.today, c::hash(name));
        let code = &self.spec.files[written.file].code;
        let copies = self
            .lexed_builds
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
        today.unchecked_words.contains(name)
            || is_in_skipped_text
            || (today.header_words.contains(&hash) && !code.tokens.iter().any(|token| token.hash == hash))
    }

    fn stored_names(&self) -> &FxHashSet<&str> {
        self.stored_names.get_or_init(|| {
            let mut names = FxHashSet::default();
            for model in self.lexed_builds.iter().flat_map(LexedBuild::models) {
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

/// How many unknown names are reported for one clause.
const MAX_REPORTED_NAMES: usize = 20;
