//! Cuts an annotation into clauses. This needs no macros or types, so it is the same for every build.

use crate::diagnostics::Message;
use crate::syntax::tokens::{Kind, Token};

const ASSERTIONS: &str = "assert check";
/// Clauses whose names an assertion may use.
const DECLARATIONS: &str = "ghost predicate logic inductive axiomatic type model module import";
const OTHERS: &str = "requires ensures assigns assumes behavior complete disjoint terminates decreases allocates frees \
    exits breaks continues returns loop invariant global lemma axiom volatile admit assume block for reads weak strong";

fn among(words: &str, word: &str) -> bool {
    words.split(' ').any(|each| each == word)
}

pub fn is_keyword(word: &str) -> bool {
    [ASSERTIONS, DECLARATIONS, OTHERS].iter().any(|words| among(words, word))
}

pub enum Clause<'a> {
    Assert(Assert<'a>),
    /// Valid ACSL that is not checked.
    Unchecked {
        what: String,
        tokens: &'a [Token],
        declares: bool,
    },
    Mistake(Message),
}

pub struct Assert<'a> {
    pub keyword: &'a Token,
    pub labels: Vec<&'a Token>,
    /// With the token that ends it.
    pub condition: &'a [Token],
    /// An `assuming`, a `with` or a `for`, which changes what the verdict means.
    pub qualifier: Option<&'a Token>,
}

pub fn clauses(mut tokens: &[Token]) -> Vec<Clause<'_>> {
    let mut clauses = Vec::new();
    let mut in_ghost_code = false;
    while let Some(first) = tokens.first() {
        let (text, rest) = tokens.split_at(length(tokens));
        tokens = rest;
        let second = text.get(1).map_or("", |token| token.text.as_str());
        let unchecked = |what: String, declares| Clause::Unchecked { what, tokens: text, declares };
        let qualifies_another = first.is("check") && among("requires ensures loop lemma invariant", second);
        let after_behaviors = text.iter().position(|token| token.is(":")).map_or(&[][..], |colon| &text[colon + 1..]);
        clauses.push(match first.text.as_str() {
            ";" => continue,
            "for" if after_behaviors.first().is_some_and(|token| among(ASSERTIONS, &token.text)) => {
                assert(after_behaviors, Some(first))
            }
            word if among(ASSERTIONS, word) && !qualifies_another => assert(text, None),
            "else" if in_ghost_code => continue,
            word if in_ghost_code && !is_keyword(word) => unchecked("`ghost`".to_owned(), true),
            "loop" | "global" | "complete" | "disjoint" | "check" => {
                unchecked(format!("`{} {second}`", first.text), false)
            }
            word if is_keyword(word) => unchecked(format!("`{word}`"), among(DECLARATIONS, word)),
            _ if first.kind == Kind::Word && second == ":" => {
                unchecked(format!("the named condition `{}`", first.text), false)
            }
            word => {
                let message = Message::new(first.span.clone(), format!("expected a clause, found `{word}`"));
                let keywords = [ASSERTIONS, DECLARATIONS, OTHERS].into_iter().flat_map(|words| words.split(' '));
                Clause::Mistake(message.help("an assertion is written `assert CONDITION;`").suggest(word, keywords))
            }
        });
        in_ghost_code |= first.is("ghost");
    }
    clauses
}

/// How many tokens the first clause has; at least 1.
fn length(tokens: &[Token]) -> usize {
    let first = tokens[0].text.as_str();
    let ends_with_brace = among("ghost axiomatic inductive module", first);
    let (mut depth, mut binders) = (0, 0);
    for (index, token) in tokens.iter().enumerate() {
        depth += token.nesting();
        let follows_operand = index > 1 && (ends_operand(&tokens[index - 1]) || tokens[index - 1].is(";"));
        match token.text.as_str() {
            // The `;` before it is missing, or a bracket is not closed.
            "assert" if follows_operand && !ends_with_brace => return index,
            "\\forall" | "\\exists" | "\\let" | "\\lambda" if depth <= 0 => binders += 1,
            ";" if depth <= 0 && binders > 0 => binders -= 1,
            ";" if depth <= 0 => return index + 1,
            "}" if depth <= 0 && ends_with_brace => return index + 1,
            ":" if first == "behavior" => return index + 1,
            _ => {}
        }
    }
    tokens.len()
}

fn ends_operand(token: &Token) -> bool {
    token.kind != Kind::Symbol || token.nesting() < 0
}

fn assert<'a>(tokens: &'a [Token], mut qualifier: Option<&'a Token>) -> Clause<'a> {
    let (keyword, mut condition) = (&tokens[0], &tokens[1..]);
    let last = &tokens[tokens.len() - 1];
    if last.kind == Kind::Invalid && last.text.contains(['"', '\'']) {
        return Clause::Mistake(Message::new(last.span.clone(), "this quote is not closed"));
    }
    if !last.is(";") {
        return Clause::Mistake(Message::new(
            last.span.end..last.span.end,
            "expected `;` at the end of this assertion",
        ));
    }
    let mut labels = Vec::new();
    while let [label, colon, rest @ ..] = condition
        && matches!(label.kind, Kind::Word | Kind::String)
        && colon.is(":")
    {
        labels.push(label);
        condition = rest;
    }
    // Either word may also be a variable: `\forall integer with;`, `(long) with > 0`.
    let qualifies = |three: &[Token]| {
        let next = &three[2];
        let opens_formula = next.kind == Kind::Word || among("[ < ( !", &next.text);
        ends_operand(&three[0])
            && ((three[1].is("with") && opens_formula) || (three[1].is("assuming") && among("< ;", &next.text)))
    };
    if let Some(before) = condition.windows(3).position(qualifies) {
        qualifier = Some(&condition[before + 1]);
        condition = &condition[..before + 2];
    }
    Clause::Assert(Assert { keyword, labels, condition, qualifier })
}
