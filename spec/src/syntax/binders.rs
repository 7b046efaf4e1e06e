//! What binds variables: `\let`, quantifiers, `\lambda`, and sets in braces.

use super::parser::{Dialect, Parsed, Parser};
use super::tokens::Kind;
use super::{Form, Node, TypeName, Word};
use crate::diagnostics::Problem;
use crate::limits;
use crate::typed::Quantifier;

impl Parser<'_> {
    pub(super) fn let_binding(&mut self) -> Parsed<Form> {
        self.at += 1;
        let name = self.word("a variable's name")?;
        self.expect("=")?;
        let value = self.expression()?.into();
        let body = self.binder_body([&name])?.into();
        Ok(Form::Let { name, value, body })
    }

    /// `\forall a; \forall b; P` is read as `\forall a, b; P`, so that the guard in `P` bounds both.
    pub(super) fn quantified(&mut self, quantifier: Quantifier) -> Parsed<Form> {
        let (mut variables, body) = self.binder()?;
        Ok(match body.form {
            Form::Quantified { quantifier: inner, variables: more, body } if inner == quantifier => {
                variables.extend(more);
                Form::Quantified { quantifier, variables, body }
            }
            _ => Form::Quantified { quantifier, variables, body: body.into() },
        })
    }

    pub(super) fn lambda(&mut self) -> Parsed<Form> {
        let (variables, body) = self.binder()?;
        Ok(Form::Lambda { variables, body: body.into() })
    }

    /// `{a, b}`, or `{ a[i] | integer i; 0 <= i < n }`.
    pub(super) fn braced(&mut self) -> Parsed<Form> {
        // A macro is written in C, where braces are never a set.
        if self.dialect == Dialect::C || self.peek().is_expanded || self.ahead(1).is(".") || self.ahead(1).is("[") {
            return Err(Problem::unsupported(self.span(), "an expression in braces"));
        }
        self.at += 1;
        let Some(bar) = self.bar_before_binder() else {
            return self.list("}", Self::expression).map(Form::Union);
        };
        let outer = self.bar.replace(bar);
        let element = self.expression();
        self.bar = outer;
        let element = element?.into();
        if self.at != bar {
            return Err(self.unexpected("`|`"));
        }
        let (variables, guard) = self.binder()?;
        self.expect("}")?;
        Ok(Form::Comprehension { element, variables, guard: guard.into() })
    }

    /// The last `|` before the `;` of these braces.
    fn bar_before_binder(&self) -> Option<usize> {
        let (mut depth, mut bar) = (0, None);
        for (index, token) in self.tokens.iter().enumerate().skip(self.at) {
            depth += token.nesting();
            match token.text.as_str() {
                _ if depth < 0 => break,
                "|" if depth == 0 => bar = Some(index),
                ";" if depth == 0 => return bar,
                _ => {}
            }
        }
        None
    }

    /// Passes the binder's own token, then reads its variables and its body.
    fn binder(&mut self) -> Parsed<(Vec<(TypeName, Word)>, Node)> {
        self.at += 1;
        let mut variables = Vec::new();
        let mut base = self.base_type()?;
        loop {
            variables.push(self.declarator(&base)?);
            self.quantified += 1;
            if self.quantified > limits::MAX_QUANTIFIED_VARIABLES {
                let limit = limits::MAX_QUANTIFIED_VARIABLES;
                return Err(self.mistake(format!("this annotation has more than {limit} quantified variables")));
            }
            if !self.eat(",") {
                break;
            }
            if self.peek().kind == Kind::Word && (self.ahead(1).kind == Kind::Word || self.ahead(1).is("*")) {
                base = self.base_type()?;
            }
        }
        let body = self.binder_body(variables.iter().map(|(_, name)| name))?;
        Ok((variables, body))
    }

    fn binder_body<'w>(&mut self, names: impl IntoIterator<Item = &'w Word>) -> Parsed<Node> {
        if self.at_end() {
            return Err(self.mistake("expected `;` and then an expression"));
        }
        self.expect(";")?;
        let outer = self.bound.len();
        self.bound.extend(names.into_iter().map(|name| name.text.clone()));
        let body = self.expression();
        self.bound.truncate(outer);
        body
    }
}
