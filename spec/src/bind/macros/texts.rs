//! The fragments that one unit needs, with its macros expanded.

use retrocheck_program::UnitId;
use retrocheck_program::source::SourceModel;
use rustc_hash::FxHashMap;

use super::directives::MacroHistory;
use super::expansions::Expansions;
use super::preprocessor::{self, ExpansionRequest};
use crate::bind::locate::targets::{Locator, Target};
use crate::check::Checked;
use crate::diagnostics::{Diagnostics, Message, Problem};
use crate::read::written::{Anchor, FragmentId};
use crate::syntax::tokens::{Token, span_of};
use crate::{Spec, read};

/// A fragment, and how many macro directives come before it if that is certain.
type Key = (FragmentId, Option<usize>);

pub struct Texts<'a> {
    spec: &'a Spec,
    model: &'a SourceModel,
    macros: MacroHistory<'a>,
    expanded: FxHashMap<Key, Checked<Vec<Token>>>,
}

impl<'a> Texts<'a> {
    /// `Err` names a fragment that needed clang, and says why clang failed.
    pub fn new<'t>(
        locator: &Locator<'a>,
        unit: UnitId,
        wanted: impl Iterator<Item = (FragmentId, Option<&'t Target<'t>>)>,
        expansions: &Expansions,
        warnings: &mut Diagnostics,
    ) -> Result<Self, (FragmentId, String)> {
        let (spec, model) = (locator.spec, locator.model(unit));
        let mut texts = Self { spec, model, macros: MacroHistory::new(&model.macros), expanded: FxHashMap::default() };
        let (mut requests, mut requesters) = (Vec::new(), Vec::new());
        for (id, target) in wanted {
            let (key, fragment) = (texts.key(id, target), &spec.fragments[id]);
            let (tokens, file) = (&fragment.tokens, &spec.files[fragment.file]);
            if texts.expanded.contains_key(&key) {
                continue;
            }
            let mut text = Ok(tokens.clone());
            match key.1.filter(|&count| !texts.macros.may_be_popped(tokens, count)) {
                Some(count) if texts.macros.are_used(tokens, count) && read::is_expandable(tokens) => {
                    if fragment.own_text.is_none() {
                        let is_redefined = |name: &str| locator.is_redefined(fragment.file, unit, name);
                        let changes = texts.macros.changes(&spec.today, file, fragment, count, is_redefined);
                        changes.iter().for_each(|message| warnings.warning(&file.text, message));
                    }
                    requests.push(ExpansionRequest { tokens, macros: count });
                    requesters.push(key);
                }
                None if texts.macros.are_named(tokens) => {
                    let message =
                        Message::new(span_of(tokens), "which macros are defined at this place is not certain");
                    text = Err(Problem::Unsupported(message));
                }
                _ => {}
            }
            texts.expanded.insert(key, text);
        }
        if let Some(&(first, _)) = requesters.first() {
            let expanded = preprocessor::expand(&texts.macros, &requests, expansions).map_err(|why| (first, why))?;
            texts.expanded.extend(requesters.into_iter().zip(expanded));
        }
        Ok(texts)
    }

    /// The expanded tokens of a fragment at a target. The pair must have been among `wanted`.
    pub fn get(&self, id: FragmentId, target: Option<&Target>) -> &Checked<Vec<Token>> {
        &self.expanded[&self.key(id, target)]
    }

    fn key(&self, id: FragmentId, target: Option<&Target>) -> Key {
        let fragment = &self.spec.fragments[id];
        let code = &self.spec.files[fragment.file].code;
        let is_next_to_body = |function: usize| {
            let between = fragment.gap..code.functions[function].body.start;
            !code.tokens.get(between).unwrap_or_default().iter().any(|token| token.is_directive())
        };
        let count = match (fragment.anchor, target.and_then(|target| target.function)) {
            (Anchor::Statement { .. }, _) => target.and_then(|target| target.macros),
            (Anchor::Definition { function }, Some(id)) if is_next_to_body(function) => {
                Some(self.model.functions[id.0 as usize].macros as usize)
                    .filter(|count| *count <= self.model.macros.len())
            }
            _ => self.macros.at_file_level(&self.spec.today, code, fragment),
        };
        (id, count)
    }
}
