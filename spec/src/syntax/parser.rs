//! Operators, with ACSL's precedence.

use super::tokens::{Kind, Token, span_of};
use super::{Form, Node, Unary, Word};
use crate::diagnostics::{Message, Problem, Span};
use crate::limits;
use crate::typed::{Connective, Operator, Relation};

pub(super) type Parsed<T> = Result<T, Problem>;

/// Parses one expression. `tokens` ends with the token that follows it, such as the clause's `;`.
pub fn parse(tokens: &[Token], is_typedef: &dyn Fn(&str) -> bool) -> Parsed<Node> {
    if tokens.len() > limits::TOKENS {
        let text = format!("this assertion has more than {} tokens", limits::TOKENS);
        return Err(Problem::Syntax(Message::new(span_of(tokens), text)));
    }
    let mut parser = Parser { tokens, is_typedef, at: 0, depth: 0, bound: Vec::new(), quantified: 0 };
    let node = parser.expression()?;
    if parser.at_end() { Ok(node) } else { Err(parser.unexpected("an operator or `;`")) }
}

pub(super) struct Parser<'a> {
    pub tokens: &'a [Token],
    pub is_typedef: &'a dyn Fn(&str) -> bool,
    pub at: usize,
    depth: usize,
    /// The variables of the binders around `at`, which hide typedefs.
    pub bound: Vec<String>,
    pub quantified: usize,
}

#[derive(Clone, Copy, PartialEq)]
enum Infix {
    Choose,
    Logic(Connective),
    BitImplies { both_ways: bool },
    Compare(Relation),
    Arithmetic(Operator),
}

/// An operator and how tightly it binds.
fn infix(symbol: &str) -> Option<(Infix, u8)> {
    Some(match symbol {
        "?" => (Infix::Choose, 0),
        "<==>" => (Infix::Logic(Connective::Equivalent), 1),
        "==>" => (Infix::Logic(Connective::Implies), 2),
        "||" => (Infix::Logic(Connective::Or), 3),
        "^^" => (Infix::Logic(Connective::Xor), 4),
        "&&" => (Infix::Logic(Connective::And), 5),
        "<-->" => (Infix::BitImplies { both_ways: true }, 6),
        "-->" => (Infix::BitImplies { both_ways: false }, 7),
        "|" => (Infix::Arithmetic(Operator::BitOr), 8),
        "^" => (Infix::Arithmetic(Operator::BitXor), 9),
        "&" => (Infix::Arithmetic(Operator::BitAnd), 10),
        "==" => (Infix::Compare(Relation::Equal), 11),
        "!=" => (Infix::Compare(Relation::NotEqual), 11),
        "<" => (Infix::Compare(Relation::Less), 11),
        "<=" => (Infix::Compare(Relation::LessOrEqual), 11),
        ">" => (Infix::Compare(Relation::Greater), 11),
        ">=" => (Infix::Compare(Relation::GreaterOrEqual), 11),
        "<<" => (Infix::Arithmetic(Operator::ShiftLeft), 12),
        ">>" => (Infix::Arithmetic(Operator::ShiftRight), 12),
        "+" => (Infix::Arithmetic(Operator::Add), 13),
        "-" => (Infix::Arithmetic(Operator::Subtract), 13),
        "*" => (Infix::Arithmetic(Operator::Multiply), 14),
        "/" => (Infix::Arithmetic(Operator::Divide), 14),
        "%" => (Infix::Arithmetic(Operator::Remainder), 14),
        _ => return None,
    })
}

const PREFIX: u8 = 15;

impl<'a> Parser<'a> {
    pub fn ahead(&self, distance: usize) -> &'a Token {
        &self.tokens[(self.at + distance).min(self.tokens.len() - 1)]
    }

    pub fn peek(&self) -> &'a Token {
        self.ahead(0)
    }

    pub fn at_end(&self) -> bool {
        self.at + 1 >= self.tokens.len()
    }

    pub fn span(&self) -> Span {
        self.peek().span.clone()
    }

    pub fn eat(&mut self, text: &str) -> bool {
        let found = self.peek().is(text) && !self.at_end();
        self.at += usize::from(found);
        found
    }

    pub fn expect(&mut self, text: &str) -> Parsed<()> {
        if self.eat(text) { Ok(()) } else { Err(self.unexpected(&format!("`{text}`"))) }
    }

    pub fn word(&mut self, what: &str) -> Parsed<Word> {
        if self.peek().kind != Kind::Word || self.at_end() {
            return Err(self.unexpected(what));
        }
        self.at += 1;
        Ok(Word { text: self.tokens[self.at - 1].text.clone(), token: self.at - 1 })
    }

    pub fn mistake(&self, text: impl Into<String>) -> Problem {
        Problem::Syntax(Message::new(self.span(), text))
    }

    pub fn unexpected(&self, expected: &str) -> Problem {
        let found = self.peek().text.as_str();
        let changes = || Message::new(self.span(), format!("an annotation cannot change anything, but `{found}` does"));
        match found {
            ".." => Problem::unsupported(self.span(), "a range (`..`)"),
            "\\in" => Problem::unsupported(self.span(), "`\\in`"),
            "=" => Problem::Syntax(changes().help("did you mean `==`?")),
            "++" | "--" | "+=" | "-=" | "*=" | "/=" | "%=" | "&=" | "|=" | "^=" | "<<=" | ">>=" => {
                Problem::Syntax(changes())
            }
            _ if self.peek().kind == Kind::Invalid && found.contains(['"', '\'']) => {
                self.mistake("this quote is not closed")
            }
            _ => self.mistake(format!("expected {expected}, found `{found}`")),
        }
    }

    fn too_deep(&self) -> Problem {
        self.mistake(format!("this assertion nests more than {} levels deep", limits::NESTING))
    }

    /// A node of the tokens from `start` to here.
    pub fn node(&self, start: usize, form: Form) -> Parsed<Node> {
        let height = form.operands().iter().map(|operand| operand.height + 1).max().unwrap_or(0);
        if height > limits::NESTING { Err(self.too_deep()) } else { Ok(Node { form, tokens: start..self.at, height }) }
    }

    /// Runs `parse` one level deeper. Every recursion goes through here.
    pub fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        if self.depth > limits::NESTING {
            return Err(self.too_deep());
        }
        self.depth += 1;
        let parsed = parse(self);
        self.depth -= 1;
        parsed
    }

    /// An expression, after any of ACSL's names for it: `low: x < 3`.
    pub fn expression(&mut self) -> Parsed<Node> {
        while matches!(self.peek().kind, Kind::Word | Kind::String) && self.ahead(1).is(":") {
            self.at += 2;
        }
        self.operators(0)
    }

    /// An expression whose operators bind at least as tightly as `level`.
    fn operators(&mut self, level: u8) -> Parsed<Node> {
        self.nested(|parser| {
            let start = parser.at;
            let mut left = parser.prefixed()?;
            while let Some((operator, binding)) = parser.infix().filter(|(_, binding)| *binding >= level) {
                let form = parser.infixed(left, operator, binding)?;
                left = parser.node(start, form)?;
            }
            Ok(left)
        })
    }

    fn infix(&self) -> Option<(Infix, u8)> {
        infix(&self.peek().text).filter(|_| !self.at_end())
    }

    fn infixed(&mut self, left: Node, operator: Infix, level: u8) -> Parsed<Form> {
        if let Infix::Compare(_) = operator {
            return self.chain(left, level);
        }
        self.at += 1;
        let groups_right = matches!(
            operator,
            Infix::Choose | Infix::Logic(Connective::Implies) | Infix::BitImplies { both_ways: false }
        );
        let right = self.operators(level + u8::from(!groups_right))?;
        Ok(match operator {
            Infix::Arithmetic(operator) => Form::Arithmetic(operator, left.into(), right.into()),
            Infix::BitImplies { both_ways } => Form::BitImplies { both_ways, left: left.into(), right: right.into() },
            Infix::Logic(connective) => {
                let mut operands = vec![left, right];
                while matches!(connective, Connective::And | Connective::Or) && self.infix() == Some((operator, level))
                {
                    self.at += 1;
                    operands.push(self.operators(level + 1)?);
                }
                Form::Logic(connective, operands)
            }
            Infix::Choose | Infix::Compare(_) => {
                self.expect(":")?;
                Form::Choose(Box::new([left, right, self.operators(0)?]))
            }
        })
    }

    fn chain(&mut self, first: Node, level: u8) -> Parsed<Form> {
        let (mut relations, mut operands) = (Vec::new(), vec![first]);
        let (mut rises, mut falls, mut differs) = (false, false, false);
        while let Some((Infix::Compare(relation), _)) = self.infix() {
            rises |= matches!(relation, Relation::Less | Relation::LessOrEqual);
            falls |= matches!(relation, Relation::Greater | Relation::GreaterOrEqual);
            differs |= relation == Relation::NotEqual;
            if (rises && falls) || (differs && !relations.is_empty()) {
                let message = Message::new(self.span(), "chained comparisons must point one way, and cannot use `!=`");
                return Err(Problem::Syntax(message.help("use `&&`, or put a comparison in brackets")));
            }
            self.at += 1;
            relations.push(relation);
            operands.push(self.operators(level + 1)?);
        }
        Ok(Form::Chain(relations, operands))
    }

    fn prefixed(&mut self) -> Parsed<Node> {
        while self.eat("__extension__") {}
        let start = self.at;
        if self.at_end() {
            return Err(self.unexpected("an expression"));
        }
        let operator = match self.peek().text.as_str() {
            "+" => Unary::Plus,
            "-" => Unary::Minus,
            "!" => Unary::Not,
            "~" => Unary::Complement,
            "*" => Unary::Dereference,
            "&" => Unary::AddressOf,
            "sizeof" => Unary::SizeOf,
            "(" if self.opens_type(true) => {
                let target = self.bracketed_type()?;
                let operand = self.operators(PREFIX)?;
                return self.node(start, Form::Cast(target, operand.into()));
            }
            _ => return self.postfixed(),
        };
        self.at += 1;
        let form = if operator == Unary::SizeOf && self.opens_type(false) {
            Form::SizeOfType(self.bracketed_type()?)
        } else {
            Form::Unary(operator, self.operators(PREFIX)?.into())
        };
        self.node(start, form)
    }
}
