//! The clauses that declare names: predicates, logic functions, type invariants and ghost code.

use super::annotation::{Annotation, Read};
use super::written::{Clause, Grammar};
use crate::diagnostics::{Message, Problem};
use crate::syntax::ghost::{self, Statement};
use crate::syntax::tokens::{Kind, Token};

impl Annotation<'_> {
    pub(super) fn definition(&mut self, keyword: &Token, tokens: &[Token]) -> Read<()> {
        let index = self.add(Clause::Definition, keyword, &[defined_name(keyword, tokens)?])?;
        if keyword.is("inductive") {
            self.warn(keyword, "`inductive` is not checked".to_owned());
        }
        self.text(index, if keyword.is("logic") { Grammar::LogicFunction } else { Grammar::Predicate }, tokens)
    }

    pub(super) fn type_invariant(&mut self, keyword: &Token, tokens: &[Token]) -> Read<()> {
        let index = self.add(Clause::TypeInvariant, keyword, &[defined_name(keyword, tokens)?])?;
        self.text(index, Grammar::Predicate, tokens)
    }

    /// The labels of a ghost clause are the variables that it declares for what follows.
    pub(super) fn ghost(&mut self, keyword: &Token, code: &[Token]) -> Read<()> {
        let last = code.last().unwrap_or(keyword);
        let end = Token::new(Kind::Symbol, "*/", last.span.end..last.span.end);
        let tokens = [code, &[end]].concat();
        let function = self.file.code.function_at(self.gap);
        let is_parameter_list = code.first().is_some_and(|first| first.is("(")) && last.is(")");
        let parsed = match is_parameter_list {
            true => Err(Problem::unsupported(keyword.span.clone(), "a ghost parameter")),
            false => ghost::parse(&tokens, function.is_none(), None),
        };
        let why = match parsed {
            Ok(_) if self.file.is_only_included => "its file is not among those given".to_owned(),
            Ok(statements) => {
                let declared = statements.iter().filter_map(|statement| match statement {
                    Statement::Declare { name, .. } => Some(&tokens[name.token]),
                    _ => None,
                });
                let index = self.add(Clause::Ghost, keyword, &Vec::from_iter(declared))?;
                for statement in &statements {
                    if let Statement::Label(label) = statement {
                        self.reader.spec.today.ghost_labels.entry(label.text.clone()).or_default().push(index);
                    }
                }
                return self.text(index, Grammar::Ghost, &tokens);
            }
            Err(Problem::Syntax(message)) if !self.reader.uses_macro(&tokens) => return Err(message),
            Err(problem) => problem.message().text.clone(),
        };
        self.warn(keyword, format!("this ghost code is not run: {why}"));
        self.reader.spec.today.note_unchecked(code);
        self.reader.spec.today.note_unrun_ghost(code, function.map(|function| (self.index, function)), why);
        Ok(())
    }
}

/// The word before the labels, the parameters or the `=`.
fn defined_name<'a>(keyword: &Token, tokens: &'a [Token]) -> Read<&'a Token> {
    let end = tokens.iter().position(|token| ["{", "(", "=", ";", "reads"].contains(&token.text.as_str()));
    let head = &tokens[..end.unwrap_or(0)];
    // `name<A>` is polymorphic.
    let parameters = head.iter().rposition(|token| token.is("<")).filter(|_| head[head.len() - 1].is(">"));
    let name = head[..parameters.unwrap_or(head.len())].last().filter(|name| name.kind == Kind::Word);
    name.ok_or_else(|| Message::new(keyword.span.clone(), format!("expected a name after `{}`", keyword.text)))
}
