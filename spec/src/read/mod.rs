//! From today's files to a [`Spec`]: everything that needs no build.

pub(crate) mod anchors;
mod annotation;
mod c_asserts;
mod clauses;
mod comments;
mod cxx;
mod declarations;
mod dependencies;
pub(crate) mod files;
pub(crate) mod generated;
pub mod hidden_asserts;
mod names;
mod oversights;
mod position;
mod shown;
mod skipped;
mod today;
pub(crate) mod written;

use std::collections::BTreeSet;
use std::path::PathBuf;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::c::{self, CFile};
use crate::diagnostics::{Message, Problem, Text};
use crate::syntax::tokens::{Kind, Token};
use crate::syntax::{self, Dialect};
use crate::{ReadOptions, Spec};
use dependencies::Dependencies;
use files::Found;
pub(crate) use position::Position;
pub(crate) use today::{Source, TodaysSources};
use written::{Anchor, Behavior, Clause, Fragment, FragmentId, Grammar, Written};

#[derive(Debug)]
pub(crate) struct AnnotatedFile {
    pub text: Text,
    pub canonical: PathBuf,
    pub code: CFile,
    /// It was not given, but one that was includes it. Only its definitions count.
    pub is_only_included: bool,
}

impl AnnotatedFile {
    pub fn word(&self, token: &c::Token) -> String {
        token.word(self.text.content().as_bytes())
    }

    pub fn function_name(&self, anchor: Anchor) -> Option<String> {
        match anchor {
            Anchor::Prototype { name } => Some(self.word(&self.code.tokens[name])),
            _ => anchor.function().map(|function| self.code.functions[function].name.clone()),
        }
    }
}

pub(crate) fn read(paths: &[PathBuf], options: &ReadOptions) -> Spec {
    let mut reader = Reader::default();
    let mut files = reader.load(paths, options);
    for (index, file) in files.iter().enumerate() {
        for annotation in comments::annotations(file.text.content(), &file.code.comments) {
            annotation::read(&mut reader, index, file, &annotation);
        }
    }
    if options.c_asserts {
        let given = files.iter().enumerate().filter(|(_, file)| !file.is_only_included);
        let definitions = files.iter().flat_map(|file| &file.code.definitions);
        let wrappers = hidden_asserts::wrappers(&Vec::from_iter(definitions.map(|it| (&*it.name, &*it.text))));
        given.for_each(|(index, file)| reader.c_asserts(index, file, &wrappers));
    }
    reader.resolve(&files);
    reader.mark_cxx_unsupported(&files);
    reader.load_definers(&mut files, options);
    reader.spec.files = files;
    skipped::warn(&mut reader.spec, paths);
    names::name(&mut reader.spec);
    oversights::unused_conditions(&mut reader.spec);
    shown::attach(&mut reader.spec, &options.shown);
    reader.spec.has_c_asserts = options.c_asserts;
    reader.spec.has_parts = options.parts;
    reader.spec
}

#[derive(Default)]
struct Reader {
    spec: Spec,
    /// The clauses with `assuming` or `with`.
    dependent: Vec<(usize, Dependencies)>,
    /// The clauses with `for`, and the names after it.
    restricted: Vec<(usize, Vec<Token>)>,
    /// For each function's name, its behaviors with their names and files.
    behaviors: FxHashMap<String, Vec<(String, usize, Behavior)>>,
    /// The `assigns` of each file, gap, kind and behavior.
    frames: FxHashMap<(usize, usize, Clause, Vec<String>), usize>,
    /// What would be mistakes in C, each with the path of its file.
    cxx_mistakes: Vec<(PathBuf, Message)>,
}

impl Reader {
    /// The files that may hold annotations: of those given, and of those that they include from beside them.
    fn load(&mut self, paths: &[PathBuf], options: &ReadOptions) -> Vec<AnnotatedFile> {
        let mut pending = files::find(paths, &mut self.spec.mistakes);
        let mut seen: FxHashSet<PathBuf> = pending.iter().map(|found| found.canonical.clone()).collect();
        self.spec.paths = pending.iter().map(|found| found.path.clone()).collect();
        let (mut files, mut next) = (Vec::new(), 0);
        while let Some(found) = pending.get(next).cloned() {
            next += 1;
            let file = match open(found.clone(), next > self.spec.paths.len(), options) {
                Ok(file) => file,
                Err(error) => {
                    self.spec.mistakes.unreadable(&found.path, error);
                    continue;
                }
            };
            let included = file.code.includes.iter().filter_map(|name| files::beside(&found, name));
            pending.extend(included.filter(|header| seen.insert(header.canonical.clone())));
            self.spec.today.note_code(&file.canonical, file.text.content(), &file.code);
            oversights::loose_comments(&file, &mut self.spec.warnings);
            if !file.code.comments.is_empty() || options.c_asserts {
                files.push(file);
            }
        }
        files
    }

    /// Adds the files that define a function whose contract is on a prototype.
    fn load_definers(&self, files: &mut Vec<AnnotatedFile>, options: &ReadOptions) {
        let prototypes = self.spec.written.iter().filter_map(|written| match written.anchor {
            Anchor::Prototype { name } => self.spec.today.definers.get(&files[written.file].code.tokens[name].hash),
            _ => None,
        });
        let mut missing: BTreeSet<&PathBuf> = prototypes.flatten().collect();
        files.iter().for_each(|file| _ = missing.remove(&file.canonical));
        let found = missing.into_iter().map(|path| Found { path: path.clone(), canonical: path.clone() });
        files.extend(found.filter_map(|found| open(found, true, options).ok()));
    }

    fn mistake(&mut self, file: &AnnotatedFile, message: &Message) {
        match file.is_only_included {
            true => {}
            false if file.is_cxx() => self.cxx_mistakes.push((file.canonical.clone(), message.clone())),
            false => self.spec.mistakes.error(&file.text, message),
        }
    }

    fn add(
        &mut self,
        clause: Clause,
        (file, gap): (usize, usize),
        anchor: Anchor,
        keyword: &Token,
        labels: &[&Token],
    ) -> usize {
        let index = self.spec.written.len();
        let labels: Vec<String> = labels.iter().map(|label| label.text.trim_matches('"').to_owned()).collect();
        let today = &mut self.spec.today;
        if let Some(declared) = match clause {
            Clause::Definition => Some(&mut today.definitions),
            Clause::Ghost => Some(&mut today.ghosts),
            _ => None,
        } {
            labels.iter().for_each(|name| declared.entry(name.clone()).or_default().push(index));
        }
        self.spec.written.push(Written {
            clause,
            file,
            gap,
            anchor,
            keyword: keyword.span.clone(),
            labels,
            texts: Vec::new(),
            shown: Vec::new(),
            behaviors: Vec::new(),
            premises: None,
            formula: None,
            unsupported: None,
        });
        index
    }

    /// A macro can make sense of what does not parse as written; binding parses it again.
    fn uses_macro(&self, tokens: &[Token]) -> bool {
        tokens.iter().any(|token| self.spec.today.macro_names.contains(&token.text)) && is_expandable(tokens)
    }

    fn fragment(
        &mut self,
        (file, gap): (usize, usize),
        anchor: Anchor,
        grammar: Grammar,
        tokens: &[Token],
    ) -> Result<FragmentId, Message> {
        let parsed = match grammar {
            Grammar::Expression => syntax::parse(tokens, Dialect::Acsl, None).map(drop),
            Grammar::Locations => syntax::parse_list(tokens, None).map(drop),
            Grammar::Predicate | Grammar::LogicFunction => {
                let definition = syntax::definitions::parse(tokens, grammar == Grammar::LogicFunction, None);
                definition.and_then(|definition| definition.body).map(drop)
            }
            Grammar::Ghost | Grammar::C => Ok(()),
        };
        match parsed {
            Err(Problem::Syntax(message)) if !self.uses_macro(tokens) => Err(message),
            _ => {
                self.spec.fragments.push(Fragment {
                    file,
                    gap,
                    anchor,
                    grammar,
                    tokens: tokens.to_vec(),
                    own_text: None,
                });
                Ok(self.spec.fragments.len() - 1)
            }
        }
    }

    /// Looks up the names that refer to other clauses, which may be in any file.
    fn resolve(&mut self, files: &[AnnotatedFile]) {
        let mut mistakes = dependencies::resolve(&mut self.spec.written, std::mem::take(&mut self.dependent));
        for (index, names) in std::mem::take(&mut self.restricted) {
            let written = &mut self.spec.written[index];
            let function = files[written.file].function_name(written.anchor).unwrap_or_default();
            let known = self.behaviors.get(&function).map_or(&[][..], Vec::as_slice);
            for name in names {
                let mut named: Vec<_> = known.iter().filter(|(behavior, ..)| *behavior == name.text).collect();
                if named.iter().any(|(_, file, _)| *file == written.file) {
                    named.retain(|(_, file, _)| *file == written.file);
                }
                let is_of_statement =
                    |&id: &FragmentId| matches!(self.spec.fragments[id].anchor, Anchor::Statement { .. });
                match named[..] {
                    [] => {
                        let text = format!("`{function}` has no behavior `{}`", name.text);
                        let names = known.iter().map(|(behavior, ..)| behavior.as_str());
                        mistakes.push((index, Message::new(name.span, text).suggest(&name.text, names)));
                    }
                    [(_, _, assumes)] if !assumes.iter().any(is_of_statement) => {
                        written.behaviors.push(assumes.clone())
                    }
                    [_] => written.unsupported = Some("`for` with a statement's behavior is not supported".to_owned()),
                    _ => written.unsupported = Some(format!("`{function}` has several behaviors `{}`", name.text)),
                }
            }
        }
        for (index, message) in mistakes {
            self.mistake(&files[self.spec.written[index].file], &message);
        }
    }
}

fn open(found: Found, is_only_included: bool, options: &ReadOptions) -> std::io::Result<AnnotatedFile> {
    let content = match options.drafts.iter().find(|(path, _)| *path == found.canonical) {
        Some((_, draft)) => String::from_utf8_lossy(draft).into_owned(),
        None => files::load(&found.path)?,
    };
    let code = CFile::new(content.as_bytes());
    Ok(AnnotatedFile { text: Text::new(found.path, content), canonical: found.canonical, code, is_only_included })
}

/// Whether the tokens can go to the preprocessor as one line that affects no other.
pub(crate) fn is_expandable(tokens: &[Token]) -> bool {
    let mut depth = 0;
    let is_sound = |token: &Token| {
        depth += i32::from(token.is("(")) - i32::from(token.is(")"));
        token.kind != Kind::Invalid && (0..=crate::limits::MAX_NESTING as i32).contains(&depth)
    };
    tokens.len() <= crate::limits::MAX_TOKENS && tokens.iter().all(is_sound) && depth == 0
}
