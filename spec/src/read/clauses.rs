//! Cuts an annotation into clauses. This needs no macros or types, so it is the same for every build.

use crate::diagnostics::Message;
use crate::syntax::tokens::{Kind, Token};

/// The words that open a clause.
const KEYWORDS: &str = "assert check admit assume block ghost for requires ensures assigns assumes behavior complete \
    disjoint loop invariant global type weak strong predicate logic inductive axiomatic module import model lemma axiom \
    terminates decreases allocates frees exits breaks continues returns volatile reads slice impact calls pragma";
/// Keywords that are not likely to be a variable's name as well.
const UNMISTAKABLE: &str = "assert requires ensures assigns assumes";

pub fn among(words: &str, word: &str) -> bool {
    words.split(' ').any(|each| each == word)
}

pub fn is_keyword(word: &str) -> bool {
    among(KEYWORDS, word)
}

/// Each clause with the token that ends it. Of an axiomatic, that is its `{`, and its content follows as clauses.
pub fn clauses<'a>(mut tokens: &'a [Token], source: &str) -> Vec<&'a [Token]> {
    let mut clauses = Vec::new();
    while let Some(first) = tokens.first() {
        let length = if first.is("ghost") { ghost_length(tokens, source) } else { length(tokens) };
        let (clause, rest) = tokens.split_at(length);
        clauses.push(clause);
        tokens = rest;
    }
    clauses
}

pub fn not_a_clause(first: &Token) -> Message {
    let message = Message::new(first.span.clone(), format!("expected a clause, found `{}`", first.text));
    message.help("an assertion is written `assert CONDITION;`").suggest(&first.text, KEYWORDS.split(' '))
}

/// Whether the clause ends as it must.
pub fn check_end(clause: &[Token]) -> Result<(), Message> {
    match &clause[clause.len() - 1] {
        last if last.is(";") => Ok(()),
        last if last.kind == Kind::Invalid && last.text.contains(['"', '\'']) => {
            Err(Message::new(last.span.clone(), "this quote is not closed"))
        }
        last => Err(Message::new(last.span.end..last.span.end, "expected `;` at the end of this clause")),
    }
}

/// The labels that open `tokens`, and the rest.
pub fn labels(mut tokens: &[Token]) -> (Vec<&Token>, &[Token]) {
    let mut labels = Vec::new();
    while let [label, colon, rest @ ..] = tokens
        && matches!(label.kind, Kind::Word | Kind::String)
        && colon.is(":")
    {
        labels.push(label);
        tokens = rest;
    }
    (labels, tokens)
}

pub fn ends_operand(token: &Token) -> bool {
    token.kind != Kind::Symbol || token.nesting() < 0
}

/// How many tokens the first clause has; at least 1.
fn length(tokens: &[Token]) -> usize {
    let first = tokens[0].text.as_str();
    if first == "}" {
        return 1;
    }
    let is_label = tokens.get(1).is_some_and(|second| second.is(":"));
    let ends_with_brace = among("inductive module model", first) && !is_label;
    let (mut depth, mut binders) = (0, 0);
    for (index, token) in tokens.iter().enumerate() {
        depth += token.nesting();
        match token.text.as_str() {
            _ if index > 1 && !ends_with_brace && is_stray_keyword(tokens, index) => return index,
            "\\forall" | "\\exists" | "\\let" | "\\lambda" if depth <= 0 => binders += 1,
            ";" if depth <= 0 && binders > 0 => binders -= 1,
            ";" if depth <= 0 => return index + 1,
            "}" if depth <= 0 && ends_with_brace && tokens.get(index + 1).is_none_or(|next| next.nesting() <= 0) => {
                return index + 1;
            }
            "{" if first == "axiomatic" && !is_label => return index + 1,
            ":" if first == "behavior" && !is_label => return index + 1,
            _ => {}
        }
    }
    tokens.len()
}

/// Whether a clause starts here though the last has not ended: its `;` is missing, or a bracket is not closed.
fn is_stray_keyword(tokens: &[Token], index: usize) -> bool {
    let (before, token) = (&tokens[index - 1], &tokens[index]);
    let starts_operand = |next: &Token| next.kind != Kind::Symbol || among("( ! * -", &next.text);
    match tokens.get(index + 1) {
        Some(next) if among(UNMISTAKABLE, &token.text) && starts_operand(next) => {
            before.is(";") || (ends_operand(before) && !among("loop check admit", &before.text))
        }
        Some(next) => before.is(";") && is_keyword(&token.text) && next.kind == Kind::Word,
        None => false,
    }
}

/// Ghost code goes on over whole statements, until something that only a clause starts with.
fn ghost_length(tokens: &[Token], source: &str) -> usize {
    let mut depth = 0;
    for (index, pair) in tokens.windows(2).enumerate() {
        let (before, token, next) = (&pair[0], &pair[1], tokens.get(index + 2));
        depth += before.nesting();
        if depth > 0 || !among("; } :", &before.text) || token.kind != Kind::Word {
            continue;
        }
        let starts_line = || source[before.span.end..token.span.start].contains("//@");
        let is_condition = next.is_some_and(|next| next.is(":")) && starts_line();
        let is_followed = next.is_some_and(|next| next.kind != Kind::Symbol);
        let is_clause = is_keyword(&token.text) && (is_followed || among(UNMISTAKABLE, &token.text));
        if is_condition || is_clause || token.is("ghost") {
            return index + 1;
        }
    }
    tokens.len()
}
