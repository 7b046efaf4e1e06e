//! The small changes that can be made to a file. None moves a line, or touches an annotation.

use std::ops::Range;

use retrocheck_program::source::{FileId, Meaning, SourceModel, Span, Type};
use rustc_hash::FxHashSet;

use crate::tokens::{SourceTokens, is_among, is_number};

/// The arguments of these are never changed, since they do not affect what the program computes.
const LEFT_ALONE: &str = "assert static_assert _Static_assert retrocheck_label sizeof asm __asm__ __attribute__";

pub struct SourceChange {
    pub span: Range<usize>,
    pub replacement: String,
    /// The function that the change is in, if any.
    pub function: Option<String>,
}

impl SourceChange {
    /// The changed text. The line ends of what is replaced are kept, so that no later line moves.
    pub fn apply(&self, text: &[u8]) -> Vec<u8> {
        let line_ends = Vec::from_iter(text[self.span.clone()].iter().copied().filter(|byte| b"\r\n".contains(byte)));
        [&text[..self.span.start], self.replacement.as_bytes(), &line_ends, &text[self.span.end..]].concat()
    }
}

/// All changes to one file. `file` is its id in the unit, or `None` for a header in which the unit has no code.
pub fn find(text: &[u8], model: &SourceModel, file: Option<FileId>) -> Vec<SourceChange> {
    let typedefs = model.declarations.iter().filter(|it| matches!(it.meaning, Meaning::Typedef(_)));
    let typedefs = FxHashSet::from_iter(typedefs.map(|it| it.name.as_str()));
    let code = SourceTokens::new(text, 0..text.len(), &typedefs);
    let functions = Vec::from_iter(model.functions.iter().filter(|function| Some(function.file) == file));
    let places = model.places.iter().filter(|place| Some(place.file) == file);
    let statements = FxHashSet::from_iter(places.filter_map(|place| Some(place.next.as_ref()?.span.start as usize)));
    let skipped = file.map_or(&[][..], |file| &model.files[file.0 as usize].skipped);

    let (mut changes, mut is_initializer, mut next) = (Vec::new(), false, 0);
    while let Some(token) = code.tokens.get(next) {
        let (index, has) = (next, |span: &Span| (span.start..span.end).contains(&(token.start as u32)));
        next += 1;
        let function = functions.iter().find(|function| has(&function.body)).map(|function| &function.name);
        let mut found = ChangeFinder { code: &code, function, changes: &mut changes };
        if skipped.iter().any(has) {
            continue;
        } else if code.is_directive(index) {
            found.in_definition(index, model);
        } else if let Some(end) = code.end_of_brackets(index).filter(|_| is_among(code.at(index), LEFT_ALONE)) {
            next = end + 1;
        } else if function.is_some() {
            found.at_token(index);
            found.at_condition(index);
            found.at_call(index, model);
            if statements.contains(&token.start) {
                found.at_statement(index);
            }
        } else if is_among(code.at(index), "= ;") {
            is_initializer = code.at(index) == "=";
        } else if is_initializer {
            found.at_token(index);
        }
    }
    changes
}

struct ChangeFinder<'a> {
    code: &'a SourceTokens<'a>,
    function: Option<&'a String>,
    changes: &'a mut Vec<SourceChange>,
}

impl ChangeFinder<'_> {
    fn replace(&mut self, tokens: Range<usize>, replacement: &str) {
        if tokens.is_empty() || tokens.clone().any(|index| self.code.is_directive(index)) {
            return;
        }
        let span = self.code.tokens[tokens.start].start..self.code.tokens[tokens.end - 1].end;
        let old = &self.code.text[span.clone()];
        if old == replacement.as_bytes() || old.windows(3).any(|bytes| bytes == b"/*@" || bytes == b"//@") {
            return;
        }
        // `a+-b` must not become `a--b`, nor `return!x` become `returnx`.
        let (before, after) = (self.code.text[..span.start].last(), self.code.text.get(span.end));
        let is_word = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_';
        let gap = |left: Option<&u8>, right: Option<&u8>| match left.zip(right) {
            Some((a, b)) if is_word(a) && is_word(b) || [a, b].iter().all(|it| b"+-*/&|<>=".contains(it)) => " ",
            _ => "",
        };
        let replacement = match replacement.as_bytes() {
            [] => gap(before, after).to_owned(),
            bytes => format!("{}{replacement}{}", gap(before, bytes.first()), gap(bytes.last(), after)),
        };
        self.changes.push(SourceChange { span, replacement, function: self.function.cloned() });
    }

    fn at_token(&mut self, index: usize) {
        let word = self.code.at(index);
        let operators = other_operators(word, self.code.is_infix(index));
        let others = operators.iter().map(ToString::to_string).chain(other_constants(word));
        others.for_each(|other| self.replace(index..index + 1, &other));
    }

    fn at_condition(&mut self, index: usize) {
        let Some(end) = self.code.end_of_brackets(index) else { return };
        let constants: &[&str] = match self.code.at(index) {
            "if" => &["0", "1"],
            "while" => &["0"],
            _ => &[],
        };
        constants.iter().for_each(|constant| self.replace(index + 2..end, constant));
    }

    /// Drops a call of a function that returns its only parameter's type: `round(x)` becomes `(x)`.
    fn at_call(&mut self, index: usize, model: &SourceModel) {
        if self.code.end_of_brackets(index).is_none() {
            return;
        }
        let callee = model.functions.iter().find(|function| function.name == self.code.at(index));
        if let Some(Type::Function { result, parameters, .. }) = callee.map(|callee| model.ty(callee.ty))
            && matches!(parameters[..], [only] if model.ty(only) == model.ty(*result))
        {
            self.replace(index..index + 1, "");
        }
    }

    /// Deletes a simple statement, or replaces the value that it assigns or returns with 0.
    fn at_statement(&mut self, start: usize) {
        let first = self.code.at(start);
        if self.code.is_type(start) || is_among(first, "if for while do switch case default ;") {
            return;
        }
        let outer = self.code.outer_tokens(start).unwrap_or_default();
        let Some(end) = outer.last() else { return };
        let assigns = outer.iter().find(|&&index| self.code.at(index) == "=");
        let value = if first == "return" { Some(start + 1..*end) } else { assigns.map(|index| index + 1..*end) };
        if first != "return" || value.as_ref().is_some_and(Range::is_empty) {
            self.replace(start..end + 1, ";");
        }
        if let Some(value) = value.filter(|it| it.len() > 1 || !is_among(self.code.at(it.start), "NULL false true")) {
            self.replace(value, "0");
        }
    }

    /// Changes the operators and constants in the body of a `#define`.
    fn in_definition(&mut self, directive: usize, model: &SourceModel) {
        let code = &self.code.inside(directive);
        if code.at(0) != "define" || !model.macros.iter().any(|known| known.name == code.at(1)) {
            return;
        }
        let parameters = code.end_of_brackets(1).filter(|_| code.tokens[1].end == code.tokens[2].start);
        let body = parameters.map_or(2, |end| end + 1);
        let mut found = ChangeFinder { code, function: self.function, changes: self.changes };
        // The body's first token would seem to have the macro's name as its left operand, so only a number is changed
        // there.
        let is_safe = |&index: &usize| index > body || is_number(code.at(index));
        (body..code.tokens.len()).filter(is_safe).for_each(|index| found.at_token(index));
    }
}

fn other_operators(operator: &str, is_infix: bool) -> &'static [&'static str] {
    match (operator, is_infix) {
        ("<", _) => &["<=", ">=", "!="],
        ("<=", _) => &["<", ">", "=="],
        (">", _) => &[">=", "<=", "!="],
        (">=", _) => &[">", "<", "=="],
        ("==", _) => &["!=", "<=", ">="],
        ("!=", _) => &["==", "<", ">"],
        ("+", true) => &["-", "*"],
        ("-", true) => &["+", "*"],
        ("*", true) => &["/", "+"],
        ("/", _) => &["*", "-"],
        ("%", _) => &["/"],
        ("&", true) | ("^", _) => &["|"],
        ("|", _) => &["&"],
        ("<<", _) => &[">>"],
        (">>", _) => &["<<"],
        ("&&", true) => &["||"],
        ("||", _) => &["&&"],
        ("++", _) => &["--"],
        ("--", _) => &["++"],
        ("+=", _) => &["-=", "="],
        ("-=", _) => &["+=", "="],
        ("*=" | "%=", _) => &["/="],
        ("/=", _) => &["*="],
        ("&=" | "^=", _) => &["|="],
        ("|=", _) => &["&=", "="],
        ("<<=", _) => &[">>="],
        (">>=", _) => &["<<="],
        ("!" | "~" | "-", _) => &[""],
        ("true", _) => &["false"],
        ("false", _) => &["true"],
        _ => &[],
    }
}

/// For a numeric or character constant, the constants that are one more and one less.
fn other_constants(word: &str) -> Vec<String> {
    let digits = word.trim_end_matches(['u', 'U', 'l', 'L']);
    let suffix = &word[digits.len()..];
    match digits.parse::<u64>() {
        Ok(0) => vec![format!("1{suffix}"), format!("(-1{suffix})")],
        Ok(value) if !digits.starts_with('0') => {
            vec![format!("{}{suffix}", u128::from(value) + 1), format!("{}{suffix}", value - 1)]
        }
        _ if is_number(word) || word.starts_with('\'') => vec![format!("({word} + 1)"), format!("({word} - 1)")],
        _ => Vec::new(),
    }
}
