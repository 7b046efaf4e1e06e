//! Compiler-style messages.

use std::collections::BTreeSet;
use std::fmt;
use std::ops::Range;
use std::path::{Path, PathBuf};

use codespan_reporting::diagnostic::{self, Label, Severity};
use codespan_reporting::files::{Files, SimpleFile};
use codespan_reporting::term::{self, Chars, Config, DisplayStyle};

/// A longer line of source is not quoted.
const MAX_QUOTED_LINE_BYTES: usize = 500;

/// Byte offsets into one of today's files.
pub(crate) type Span = Range<usize>;

/// Mistakes or warnings, in the order of their places, each once.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Diagnostics {
    messages: BTreeSet<Diagnostic>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Diagnostic {
    pub file: PathBuf,
    pub offset: usize,
    /// As a terminal shows it, with the source quoted.
    pub rendered: String,
    /// `None` if it is about a whole file or folder.
    pub line: Option<u32>,
    /// On one line, without its place.
    pub summary: String,
}

impl FromIterator<Diagnostic> for Diagnostics {
    fn from_iter<I: IntoIterator<Item = Diagnostic>>(messages: I) -> Self {
        let harmless = |it: Diagnostic| Diagnostic { rendered: printable(&it.rendered), ..it };
        Self { messages: messages.into_iter().map(harmless).collect() }
    }
}

impl Diagnostics {
    pub fn is_empty(&self) -> bool {
        self.messages.is_empty()
    }

    pub fn len(&self) -> usize {
        self.messages.len()
    }

    pub fn iter(&self) -> impl Iterator<Item = &Diagnostic> {
        self.messages.iter()
    }

    /// The file of each, and its offset there.
    pub fn places(&self) -> impl Iterator<Item = (&Path, usize)> {
        self.iter().map(|it| (it.file.as_path(), it.offset))
    }

    /// Adds the messages of `other` that are not here yet.
    pub fn merge(&mut self, other: &Diagnostics) {
        self.messages.extend(other.messages.iter().cloned());
    }

    pub(crate) fn error(&mut self, text: &Text, message: &Message) {
        self.add(Severity::Error, text, message);
    }

    pub(crate) fn warning(&mut self, text: &Text, message: &Message) {
        self.add(Severity::Warning, text, message);
    }

    pub(crate) fn unreadable(&mut self, path: &Path, why: impl fmt::Display) {
        self.add_of_file("error", path, format!("cannot read {}: {why}", path.display()));
    }

    fn add_of_file(&mut self, severity: &str, path: &Path, summary: String) {
        let rendered = printable(&format!("{severity}: {summary}"));
        self.messages.insert(Diagnostic { file: path.to_owned(), offset: 0, rendered, line: None, summary });
    }

    pub(crate) fn skipped(&mut self, path: &Path, why: &str) {
        self.add_of_file("warning", path, format!("did not look for annotations in {}: {why}", path.display()));
    }

    fn add(&mut self, severity: Severity, text: &Text, message: &Message) {
        let quoted = text
            .file
            .line_range((), text.line(message.span.start) as usize - 1)
            .is_ok_and(|line| line.len() <= MAX_QUOTED_LINE_BYTES && message.span.len() <= MAX_QUOTED_LINE_BYTES);
        let display_style = if quoted { DisplayStyle::Rich } else { DisplayStyle::Medium };
        let config = Config { display_style, chars: Chars::ascii(), ..Config::default() };
        let diagnostic = diagnostic::Diagnostic::new(severity)
            .with_message(&message.text)
            .with_label(Label::primary((), message.span.clone()))
            .with_notes(message.help.iter().cloned().collect());
        let rendered = term::emit_into_string(&config, &text.file, &diagnostic).unwrap_or(message.text.clone());
        self.messages.insert(Diagnostic {
            file: text.path.clone(),
            offset: message.span.start,
            rendered: printable(rendered.trim_end()),
            line: Some(text.line(message.span.start)),
            summary: message.on_one_line(),
        });
    }
}

impl fmt::Display for Diagnostics {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, Diagnostic { rendered, .. }) in self.messages.iter().enumerate() {
            let separator = if index == 0 { "" } else { "\n" };
            writeln!(formatter, "{separator}{rendered}")?;
        }
        Ok(())
    }
}

impl std::error::Error for Diagnostics {}

/// Keeps a file's escape sequences away from the terminal.
fn printable(text: &str) -> String {
    text.replace(|character: char| character.is_control() && character != '\n', "\u{fffd}")
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Message {
    pub span: Span,
    pub text: String,
    pub help: Option<String>,
}

impl Message {
    pub fn on_one_line(&self) -> String {
        self.help.as_ref().map_or_else(|| self.text.clone(), |help| format!("{}; {help}", self.text))
    }

    pub fn new(span: Span, text: impl Into<String>) -> Self {
        Self { span, text: text.into(), help: None }
    }

    pub fn help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }

    /// Offers the candidate nearest to `name`, if one is near. The earliest wins a tie.
    pub fn suggest<'a>(self, name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Self {
        let tolerance = name.len().div_ceil(3).min(4);
        let lowered = name.to_lowercase();
        let nearest = candidates
            .into_iter()
            .filter(|candidate| *candidate != name && candidate.len().abs_diff(name.len()) <= tolerance)
            .map(|candidate| (strsim::osa_distance(&lowered, &candidate.to_lowercase()), candidate))
            .filter(|(distance, _)| *distance <= tolerance)
            .min_by_key(|(distance, _)| *distance);
        match nearest {
            Some((_, candidate)) => self.help(format!("did you mean `{candidate}`?")),
            None => self,
        }
    }
}

/// Why an assertion has no type-checked tree.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Problem {
    Syntax(Message),
    Type(Message),
    /// A variable, type or member that is not there.
    Missing {
        name: String,
        message: Message,
    },
    /// Valid, but beyond what is checked.
    Unsupported(Message),
}

impl Problem {
    pub fn unsupported(span: Span, what: impl fmt::Display) -> Self {
        Self::Unsupported(Message::new(span, format!("{what} is not supported")))
    }

    pub fn message(&self) -> &Message {
        let (Self::Syntax(message) | Self::Type(message) | Self::Missing { message, .. } | Self::Unsupported(message)) =
            self;
        message
    }
}

/// One of today's files, as messages quote it.
#[derive(Debug)]
pub(crate) struct Text {
    pub path: PathBuf,
    file: SimpleFile<String, String>,
}

impl Text {
    pub fn new(path: PathBuf, content: String) -> Self {
        Self { file: SimpleFile::new(path.display().to_string(), content), path }
    }

    pub fn content(&self) -> &str {
        self.file.source()
    }

    /// Counted from 1.
    pub fn line(&self, offset: usize) -> u32 {
        self.file.line_index((), offset).map_or(1, |index| index as u32 + 1)
    }
}
