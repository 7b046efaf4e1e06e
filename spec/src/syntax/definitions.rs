//! Predicates, logic functions and type invariants.

use super::parser::{Dialect, Parsed, Parser, Typedefs};
use super::tokens::Token;
use super::{Node, TypeName, Word};
use crate::diagnostics::Problem;

#[derive(Debug)]
pub struct Definition {
    /// `None` for a predicate.
    pub result: Option<TypeName>,
    pub name: Word,
    pub labels: Vec<Word>,
    pub parameters: Vec<(TypeName, Word)>,
    /// `Err` says why there is no body to evaluate. The head still counts among the overloads of its name.
    pub body: Parsed<Node>,
}

/// `tokens` starts after `predicate` or `invariant`, or with `has_result` after `logic`.
pub fn parse(tokens: &[Token], has_result: bool, typedefs: Typedefs) -> Parsed<Definition> {
    Parser::whole(tokens, Dialect::Acsl, typedefs, |parser| {
        let result = match has_result {
            true => Some(TypeName { base: parser.base_type()?, derivations: parser.pointers()? }),
            false => None,
        };
        let name = parser.word("a name")?;
        let labels = parser.labels()?;
        if parser.peek().is("<") {
            return Err(Problem::unsupported(parser.span(), "a polymorphic definition"));
        }
        let parameter = |parser: &mut Parser| parser.base_type().and_then(|base| parser.declarator(&base));
        let parameters = if parser.eat("(") { parser.list(")", parameter)? } else { Vec::new() };
        parser.bound.extend(parameters.iter().map(|(_, name)| name.text.clone()));
        let body = parser.definition_body(&name);
        parser.at = tokens.len() - 1;
        Ok(Definition { result, name, labels, parameters, body })
    })
}

impl Parser<'_> {
    fn definition_body(&mut self, name: &Word) -> Parsed<Node> {
        if self.at_end() || self.peek().is("reads") || self.peek().is("{") {
            let what = if self.peek().is("{") { "an inductive definition" } else { "a definition by axioms" };
            return Err(Problem::unsupported(self.tokens[name.token].span.clone(), what));
        }
        self.expect("=")?;
        let body = self.expression()?;
        if self.at_end() { Ok(body) } else { Err(self.unexpected("an operator or `;`")) }
    }
}
