//! Tells annotations from other tools' comments, and joins runs of `//@` lines.

use super::clauses::is_keyword;
use crate::c::Comment;
use crate::syntax::tokens::{Token, lex};

pub struct Annotation {
    pub tokens: Vec<Token>,
    /// The index of the C token that follows.
    pub gap: usize,
    pub in_directive: bool,
    open_brackets: i32,
}

pub fn annotations(source: &str, comments: &[Comment]) -> Vec<Annotation> {
    let mut annotations: Vec<Annotation> = Vec::new();
    let mut last_line: Option<&Comment> = None;
    for comment in comments {
        let content = &source[comment.content.clone()];
        let tokens = lex(source, comment.content.clone());
        let run = annotations
            .last_mut()
            .filter(|_| last_line.is_some_and(|last| comment.is_line && !last.in_directive && last.gap == comment.gap));
        let is_unfinished = |run: &Annotation| run.tokens.last().is_some_and(|last| !last.is(";") && !last.is("}"));
        let is_closing = |run: &Annotation| run.open_brackets > 0 && tokens.first().is_some_and(|first| first.is("}"));
        let open_brackets = tokens.iter().map(Token::nesting).sum();
        match run {
            Some(run) if is_unfinished(run) || !is_foreign(content, &tokens) || is_closing(run) => {
                run.tokens.extend(tokens);
                run.open_brackets += open_brackets;
            }
            _ if is_foreign(content, &tokens) => continue,
            _ => annotations.push(Annotation {
                tokens,
                gap: comment.gap,
                in_directive: comment.in_directive,
                open_brackets,
            }),
        }
        last_line = Some(comment).filter(|comment| comment.is_line);
    }
    annotations
}

/// Doxygen's `//@{` and `//@todo`, splint's `/*@null@*/`, a row of `@`.
fn is_foreign(content: &str, tokens: &[Token]) -> bool {
    let (Some(first), Some(last)) = (tokens.first(), tokens.last()) else { return true };
    let is_tight = !content.starts_with(char::is_whitespace);
    if is_tight && content.ends_with('@') && !content.contains('\n') {
        return !(first.is("assert") || (is_keyword(&first.text) && last.is(";")));
    }
    if is_keyword(&first.text) {
        return false;
    }
    first.is("{") || first.is("}") || (!last.is(";") && (is_tight || content.ends_with('@')))
}
