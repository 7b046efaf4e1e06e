//! Operators, with ACSL's precedence or C's.

use super::literals::Literal;
use super::parser::{Dialect, Parsed, Parser};
use super::tokens::Kind;
use super::{Form, Node, Unary};
use crate::diagnostics::{Message, Problem};
use crate::typed::{Connective, Operator, Relation};

#[derive(Clone, Copy, PartialEq)]
enum Infix {
    Choose,
    Logic(Connective),
    BitImplies { both_ways: bool },
    Compare(Relation),
    In,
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
        "\\in" => (Infix::In, 11),
        "<<" => (Infix::Arithmetic(Operator::ShiftLeft), 13),
        ">>" => (Infix::Arithmetic(Operator::ShiftRight), 13),
        "+" => (Infix::Arithmetic(Operator::Add), 14),
        "-" => (Infix::Arithmetic(Operator::Subtract), 14),
        "*" => (Infix::Arithmetic(Operator::Multiply), 15),
        "/" => (Infix::Arithmetic(Operator::Divide), 15),
        "%" => (Infix::Arithmetic(Operator::Remainder), 15),
        _ => return None,
    })
}

const PREFIX: u8 = 16;

/// In C, `<` binds tighter than `==`, and ACSL's own operators are none.
fn infix_of_c(symbol: &str) -> Option<(Infix, u8)> {
    let (operator, level) = infix(symbol)?;
    match symbol {
        "<" | "<=" | ">" | ">=" => Some((operator, level + 1)),
        "<==>" | "==>" | "^^" | "<-->" | "-->" | "\\in" => None,
        _ => Some((operator, level)),
    }
}

impl Parser<'_> {
    /// An expression, after any of ACSL's names for it: `low: x < 3`.
    pub fn expression(&mut self) -> Parsed<Node> {
        if self.dialect == Dialect::C {
            return self.assignment();
        }
        while matches!(self.peek().kind, Kind::Word | Kind::String) && self.ahead(1).is(":") {
            self.at += 2;
        }
        let start = self.at;
        let low = if self.peek().is("..") { None } else { Some(self.operators(0)?) };
        match low {
            Some(only) if !self.peek().is("..") => return Ok(only),
            _ => self.expect("..")?,
        }
        let is_open = self.at_end() || self.peek().nesting() < 0;
        let high = if is_open { None } else { Some(self.operators(0)?.into()) };
        self.node(start, Form::Range(low.map(Box::new), high))
    }

    fn assignment(&mut self) -> Parsed<Node> {
        let start = self.at;
        let target = self.operators(0)?;
        let operator =
            match self.peek().text.strip_suffix('=').filter(|_| !self.at_end()).map(|rest| (rest, infix(rest))) {
                Some(("", _)) => None,
                Some((_, Some((Infix::Arithmetic(operator), _)))) => Some(operator),
                _ => return Ok(target),
            };
        self.at += 1;
        let value = self.nested(Self::assignment)?;
        self.node(start, Form::Assign(operator, target.into(), value.into()))
    }

    /// Takes C's `++` or `--`, if it is next.
    pub fn step(&mut self) -> Option<Operator> {
        let steps = [("++", Operator::Add), ("--", Operator::Subtract)];
        steps.into_iter().find(|(text, _)| self.dialect == Dialect::C && self.eat(text)).map(|(_, operator)| operator)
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

    /// Whether the next token is read by C's rules.
    fn is_at_c(&self) -> bool {
        self.dialect == Dialect::C || self.peek().constant.is_some()
    }

    fn infix(&self) -> Option<(Infix, u8)> {
        let table = if self.is_at_c() { infix_of_c } else { infix };
        table(&self.peek().text).filter(|_| !self.at_end() && self.bar != Some(self.at))
    }

    fn infixed(&mut self, left: Node, operator: Infix, level: u8) -> Parsed<Form> {
        if matches!(operator, Infix::Compare(_)) && !self.is_at_c() {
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
            Infix::Compare(relation) => Form::Chain(vec![relation], vec![left, right]),
            Infix::In => Form::In(left.into(), right.into()),
            Infix::Choose => {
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
        if let Some(operator) = self.step() {
            let target = self.operators(PREFIX)?.into();
            let one = self.node(start, Form::Literal(Literal::Integer { value: 1.into(), bytes: 4, signed: true }))?;
            return self.node(start, Form::Assign(Some(operator), target, one.into()));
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
