//! What a clause belongs to: a statement, a function, a prototype or the file.

use super::position::{Position, position};
use super::written::{Anchor, Clause};
use super::{AnnotatedFile, generated};
use crate::c::{self, Directive, Kind};
use crate::diagnostics::{Message, Span};
use crate::syntax::tokens::Token;

pub fn in_statement(keyword: Span) -> Message {
    Message::new(keyword, "this annotation is in the middle of a statement")
        .help("put it where a statement could stand")
}

pub fn no_loop(keyword: Span) -> Message {
    Message::new(keyword, "no loop follows this clause").help("put it just before `for`, `while` or `do`")
}

pub fn anchor(file: &AnnotatedFile, gap: usize, clause: Clause, keyword: &Token) -> Result<Anchor, Message> {
    let mistake = |text: &str, help: &str| Message::new(keyword.span.clone(), text).help(help);
    if generated::is_in_rules(file, keyword.span.start) {
        return Err(mistake(
            "the rules of a grammar are checked in the C that is made from them",
            generated::GRAMMAR_HELP,
        ));
    }
    let is_global = matches!(clause, Clause::GlobalInvariant | Clause::TypeInvariant | Clause::Definition);
    let Some(function) = file.code.function_at(gap) else {
        return match clause {
            _ if is_global || clause == Clause::Ghost => Ok(Anchor::File),
            _ if clause.is_of_contract() || clause == Clause::Condition => declaration(file, gap).ok_or_else(|| {
                mistake("no function follows this clause", "put it just before a definition or a prototype")
            }),
            _ => Err(mistake("this clause is outside any function", "put it where a statement could stand")),
        };
    };
    if is_global {
        return Err(mistake("this declaration is inside a function", "put it between functions"));
    }
    let position = position(&file.code.tokens, &file.code.functions[function], gap);
    let next = file.code.tokens[gap..].iter().find(|token| !token.is_directive());
    // Any other word may be a macro that makes a loop.
    let is_no_loop = |next: &c::Token| next.kind != Kind::Word || next.is_word(&["if", "return", "switch", "int"]);
    match next {
        _ if position == Position::InStatement => Err(in_statement(keyword.span.clone())),
        Some(next) if clause.is_of_loop() && is_no_loop(next) => Err(no_loop(keyword.span.clone())),
        Some(next) if (clause.is_of_contract() || clause == Clause::Block) && next.is(b'}') => {
            Err(mistake("no statement follows this clause", "put it just before the statement that it is about"))
        }
        _ => Ok(Anchor::Statement { function, position }),
    }
}

/// The name of the function that an annotation is in or before.
pub fn owner(file: &AnnotatedFile, gap: usize) -> Option<String> {
    let inside = file.code.function_at(gap).map(|function| Anchor::Definition { function });
    file.function_name(inside.or_else(|| declaration(file, gap))?)
}

/// The function that is defined or declared after a gap outside all functions.
fn declaration(file: &AnnotatedFile, gap: usize) -> Option<Anchor> {
    let (tokens, functions) = (&file.code.tokens, &file.code.functions);
    let end = gap + tokens[gap..].iter().position(|token| token.is(b';') || token.is(b'{') || token.is(b'}'))?;
    let function = functions.partition_point(|function| function.body.start < gap);
    let Some(head) = functions.get(function).map(|function| &function.head).filter(|head| head.start < end) else {
        let is_prototype = tokens[end].is(b';') && !tokens[gap..end].iter().any(|token| token.is_word(&["typedef"]));
        let name = c::function_name(file.text.content().as_bytes(), &tokens[..end], gap).filter(|_| is_prototype)?;
        return Some(Anchor::Prototype { name });
    };
    // Before an `#if`, it is for whichever definition is compiled.
    let is_condition = |token: &c::Token| matches!(token.kind, Kind::Directive(Directive::If | Directive::IfZero));
    match tokens[gap..head.start.max(gap)].iter().any(is_condition) {
        true => Some(Anchor::Prototype { name: head.start }),
        false => Some(Anchor::Definition { function }),
    }
}
