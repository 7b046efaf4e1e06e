//! Ghost code: C's declarations and structured statements.

use super::parser::{Dialect, Parsed, Parser, Typedefs};
use super::tokens::{Kind, Token};
use super::{Node, TypeName, Word};
use crate::diagnostics::Problem;

#[derive(Debug)]
pub enum Statement {
    Declare { ty: TypeName, name: Word, value: Option<Initialiser> },
    Evaluate(Node),
    If { condition: Node, then: Vec<Statement>, otherwise: Vec<Statement> },
    While { condition: Option<Node>, body: Vec<Statement> },
    Block(Vec<Statement>),
    Label(Word),
}

#[derive(Debug)]
pub enum Initialiser {
    Value(Node),
    List(Vec<Initialiser>),
}

const UNCHECKED: &str = "do switch break continue goto return typedef extern else case default asm __asm__";

/// `tokens` starts after `ghost`, and ends with one token that is not the code's.
pub fn parse(tokens: &[Token], at_file_level: bool, typedefs: Typedefs) -> Parsed<Vec<Statement>> {
    Parser::whole(tokens, Dialect::C, typedefs, |parser| {
        let mut statements = Vec::new();
        while !parser.at_end() {
            if at_file_level && (parser.eat("static") || parser.eat(";")) {
                continue;
            }
            // What it declares is defined elsewhere.
            if at_file_level && parser.eat("extern") {
                parser.simple_statement()?;
                continue;
            }
            if at_file_level && !parser.at_declaration() {
                return Err(Problem::unsupported(parser.span(), "ghost code of this kind outside a function"));
            }
            statements.extend(parser.statement()?);
        }
        Ok(statements)
    })
}

impl Parser<'_> {
    fn at_declaration(&self) -> bool {
        let first = self.peek();
        let stars = (1..).take_while(|&distance| self.ahead(distance).is("*") && distance < self.tokens.len()).count();
        let (name, after) = (self.ahead(stars + 1), self.ahead(stars + 2));
        let declares = name.kind == Kind::Word && (stars == 0 || ["=", ";", ",", "["].contains(&after.text.as_str()));
        self.at_type_keyword(0) || (first.kind == Kind::Word && declares && !is_unchecked(first))
    }

    /// Parses one statement. A declaration yields one for each name, and `;` yields none.
    fn statement(&mut self) -> Parsed<Vec<Statement>> {
        self.nested(|parser| {
            let first = parser.peek();
            if is_unchecked(first) || first.is("static") {
                return Err(Problem::unsupported(parser.span(), format_args!("`{}` in ghost code", first.text)));
            }
            Ok(vec![if parser.eat("{") {
                let mut statements = Vec::new();
                while !parser.eat("}") {
                    statements.extend(parser.statement()?);
                }
                Statement::Block(statements)
            } else if parser.eat("if") {
                let (condition, then) = (parser.in_brackets(Self::sequence)?, parser.statement()?);
                let otherwise = if parser.eat("else") { parser.statement()? } else { Vec::new() };
                Statement::If { condition, then, otherwise }
            } else if parser.eat("while") {
                Statement::While { condition: Some(parser.in_brackets(Self::sequence)?), body: parser.statement()? }
            } else if parser.eat("for") {
                parser.for_loop()?
            } else if first.kind == Kind::Word && parser.ahead(1).is(":") {
                let label = parser.word("a label")?;
                parser.expect(":")?;
                Statement::Label(label)
            } else {
                return parser.simple_statement();
            }])
        })
    }

    fn simple_statement(&mut self) -> Parsed<Vec<Statement>> {
        let mut statements = Vec::new();
        if self.at_declaration() {
            let base = self.base_type()?;
            while statements.is_empty() || self.eat(",") {
                if self.peek().is("{") {
                    return Err(Problem::unsupported(self.span(), "a ghost type"));
                }
                let (ty, name) = self.declarator(&base)?;
                if self.peek().is("(") {
                    return Err(Problem::unsupported(self.span(), "a ghost function"));
                }
                let value = if self.eat("=") { Some(self.initialiser()?) } else { None };
                statements.push(Statement::Declare { ty, name, value });
            }
        } else if !self.peek().is(";") || self.at_end() {
            statements.push(Statement::Evaluate(self.sequence()?));
        }
        self.expect(";")?;
        Ok(statements)
    }

    fn initialiser(&mut self) -> Parsed<Initialiser> {
        if self.peek().is(".") || self.peek().is("[") {
            return Err(Problem::unsupported(self.span(), "a designator in ghost code"));
        }
        if !self.eat("{") {
            return self.expression().map(Initialiser::Value);
        }
        let mut elements = Vec::new();
        while !self.eat("}") {
            elements.push(self.nested(Self::initialiser)?);
            if !self.peek().is("}") {
                self.expect(",")?;
            }
        }
        Ok(Initialiser::List(elements))
    }

    /// With no `continue`, the step is simply the end of the body.
    fn for_loop(&mut self) -> Parsed<Statement> {
        self.expect("(")?;
        let mut statements = self.simple_statement()?;
        let condition = if self.peek().is(";") { None } else { Some(self.sequence()?) };
        self.expect(";")?;
        let step = if self.peek().is(")") { None } else { Some(Statement::Evaluate(self.sequence()?)) };
        self.expect(")")?;
        let body = [Statement::Block(self.statement()?)].into_iter().chain(step).collect();
        statements.push(Statement::While { condition, body });
        Ok(Statement::Block(statements))
    }
}

fn is_unchecked(token: &Token) -> bool {
    UNCHECKED.split(' ').any(|word| token.is(word))
}
