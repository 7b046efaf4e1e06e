//! From today's files to a [`Spec`]: everything that needs no build.

mod clauses;
mod comments;
pub(crate) mod files;
mod position;

use std::path::PathBuf;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::c::{self, CFile, Definition};
use crate::diagnostics::{Diagnostics, Message, Problem, Span, Text};
use crate::syntax::tokens::{Kind, Token, spell};
use crate::{Assertion, Spec, syntax};
use clauses::{Assert, Clause};
use comments::Annotation;
pub(crate) use position::Position;

/// What binding needs to know of all the files that were read, annotated or not.
#[derive(Debug, Default)]
pub(crate) struct Today {
    /// The hash of every word of code.
    pub words: FxHashSet<u64>,
    pub header_words: FxHashSet<u64>,
    /// The words of ghost code and logic declarations.
    pub logic_words: FxHashSet<String>,
    pub macro_names: FxHashSet<String>,
    pub header_macros: FxHashMap<String, Vec<Definition>>,
    /// The canonical paths of the files that define each function, by its key.
    pub definers: FxHashMap<u64, Vec<PathBuf>>,
}

#[derive(Debug)]
pub(crate) struct AnnotatedFile {
    pub text: Text,
    pub canonical: PathBuf,
    pub code: CFile,
}

/// The part of an assertion that only this crate sees.
#[derive(Debug)]
pub(crate) struct Written {
    /// An index into the annotated files.
    pub file: usize,
    /// An index into that file's functions.
    pub function: usize,
    /// The index of the C token that follows.
    pub gap: usize,
    pub position: Position,
    pub keyword: Span,
    /// With the token that ends it.
    pub condition: Vec<Token>,
    /// Why no build can check it.
    pub unsupported: Option<String>,
}

pub(crate) fn read(paths: &[PathBuf]) -> Spec {
    let mut reader = Reader::default();
    for found in files::find(paths, &mut reader.spec.mistakes) {
        match files::load(&found.path) {
            Ok(content) => reader.survey(found, content),
            Err(error) => reader.spec.mistakes.unreadable(&found.path, error),
        }
    }
    let files = std::mem::take(&mut reader.spec.files);
    for (index, file) in files.iter().enumerate() {
        for annotation in comments::annotations(file.text.content(), &file.code.comments) {
            reader.annotation(index, file, &annotation);
        }
    }
    Spec { files, ..reader.spec }
}

pub(crate) fn in_statement(keyword: Span) -> Message {
    Message::new(keyword, "this assertion is in the middle of a statement").help("put it where a statement could stand")
}

#[derive(Default)]
struct Reader {
    spec: Spec,
    /// Where each name was first given.
    names: FxHashMap<String, String>,
    /// How many assertions without a label each function's name has had.
    unlabelled: FxHashMap<String, usize>,
}

impl Reader {
    fn survey(&mut self, found: files::Found, content: String) {
        let code = CFile::new(content.as_bytes());
        let today = &mut self.spec.today;
        let words = code.tokens.iter().filter(|token| token.kind == c::Kind::Word).map(|token| token.hash);
        let words = words.chain(code.directive_words.iter().copied());
        today.words.extend(words.clone());
        today.macro_names.extend(code.definitions.iter().map(|definition| definition.name.clone()));
        if found.path.extension().is_some_and(|extension| extension == "h") {
            today.header_words.extend(words);
            for definition in &code.definitions {
                today.header_macros.entry(definition.name.clone()).or_default().push(definition.clone());
            }
        }
        for function in &code.functions {
            today.definers.entry(function.key).or_default().push(found.canonical.clone());
        }
        if !code.comments.is_empty() {
            let text = Text::new(found.path, content);
            self.spec.files.push(AnnotatedFile { text, canonical: found.canonical, code });
        }
    }

    fn annotation(&mut self, index: usize, file: &AnnotatedFile, annotation: &Annotation) {
        for clause in clauses::clauses(&annotation.tokens) {
            match clause {
                Clause::Assert(assert) if annotation.in_directive => {
                    let message = Message::new(assert.keyword.span.clone(), "this assertion is inside a directive");
                    self.spec.mistakes.error(&file.text, &message.help("put it on a line of its own, in a function"));
                }
                Clause::Assert(assert) => self.assertion(index, file, annotation.gap, &assert),
                Clause::Mistake(message) => self.spec.mistakes.error(&file.text, &message),
                Clause::Unchecked { what, tokens, declares } => {
                    let words = tokens.iter().filter(|token| declares && token.kind == Kind::Word);
                    self.spec.today.logic_words.extend(words.map(|token| token.text.clone()));
                    let text = format!("{what} is not supported, so this clause is not checked");
                    self.spec.warnings.warning(&file.text, &Message::new(tokens[0].span.clone(), text));
                }
            }
        }
    }

    fn assertion(&mut self, index: usize, file: &AnnotatedFile, gap: usize, assert: &Assert) {
        let keyword = assert.keyword.span.clone();
        let mut mistakes = Diagnostics::default();
        // A macro can make sense of what does not parse as written; binding parses it again.
        let is_macro = |token: &Token| self.spec.today.macro_names.contains(&token.text);
        if let Err(Problem::Syntax(message)) = syntax::parse(assert.condition, &|_| false)
            && !(assert.condition.iter().any(is_macro) && is_expandable(assert.condition))
        {
            mistakes.error(&file.text, &message);
        }
        let Some(function) = file.code.function_at(gap) else {
            let message = Message::new(keyword, "this assertion is outside any function");
            self.spec.mistakes.error(&file.text, &message.help("put it where a statement could stand"));
            return self.spec.mistakes.merge(&mistakes);
        };
        let position = position::position(&file.code.tokens, &file.code.functions[function], gap);
        if position == Position::InStatement {
            mistakes.error(&file.text, &in_statement(keyword.clone()));
        }
        let name = self.name(file, function, assert);
        if !mistakes.is_empty() {
            return self.spec.mistakes.merge(&mistakes);
        }
        let condition = &assert.condition[..assert.condition.len() - 1];
        self.spec.assertions.push(Assertion {
            name,
            file: file.text.path.clone(),
            line: file.text.line(keyword.start),
            text: spell(condition, file.text.content()),
        });
        let unsupported = assert.qualifier.map(|qualifier| format!("`{}` is not supported", qualifier.text));
        let condition = assert.condition.to_vec();
        self.spec.written.push(Written { file: index, function, gap, position, keyword, condition, unsupported });
    }

    fn name(&mut self, file: &AnnotatedFile, function: usize, assert: &Assert) -> String {
        let label = assert.labels.first();
        let name = label.map(|label| label.text.trim_matches('"').to_owned()).unwrap_or_else(|| {
            let function = &file.code.functions[function].name;
            let count = self.unlabelled.entry(function.clone()).or_default();
            *count += 1;
            if *count == 1 { format!("{function}.assert") } else { format!("{function}.assert#{count}") }
        });
        let span = label.unwrap_or(&assert.keyword).span.clone();
        if let Some(first) = self.names.get(&name) {
            let message = Message::new(span, format!("two assertions are named `{name}`"));
            self.spec.mistakes.error(&file.text, &message.help(format!("the first is at {first}")));
        } else {
            self.names.insert(name.clone(), format!("{}:{}", file.text.path.display(), file.text.line(span.start)));
        }
        name
    }
}

/// Whether the tokens can go to the preprocessor as one line that affects no other.
pub(crate) fn is_expandable(tokens: &[Token]) -> bool {
    let mut depth = 0;
    let is_sound = |token: &Token| {
        depth += i32::from(token.is("(")) - i32::from(token.is(")"));
        token.kind != Kind::Invalid && (0..=crate::limits::NESTING as i32).contains(&depth)
    };
    tokens.len() <= crate::limits::TOKENS && tokens.iter().all(is_sound) && depth == 0
}
