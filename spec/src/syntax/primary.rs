//! Operands: literals, names, brackets, and what follows them.

use super::parser::{Parsed, Parser};
use super::tokens::Kind;
use super::{Form, Node, Word, literals};
use crate::diagnostics::Problem;
use crate::typed::Quantifier;

/// C that the checker has no use for. These mostly come out of macros.
const OTHER_KEYWORDS: &str = "_Generic _Alignof alignof __alignof __alignof__ __real__ __imag__ _Pragma __func__ \
    __FUNCTION__ __PRETTY_FUNCTION__ __LINE__ __FILE__ __COUNTER__ __DATE__ __TIME__";

impl Parser<'_> {
    pub(super) fn postfixed(&mut self) -> Parsed<Node> {
        let start = self.at;
        let operand = self.primary()?;
        self.suffixes(start, operand)
    }

    fn suffixes(&mut self, start: usize, mut node: Node) -> Parsed<Node> {
        loop {
            let through_pointer = self.peek().is("->");
            let form = if self.eat("[") {
                let index = self.expression()?;
                self.expect("]")?;
                Form::Index(node.into(), index.into())
            } else if self.eat(".") || self.eat("->") {
                Form::Member { record: node.into(), member: self.word("a member's name")?, through_pointer }
            } else if self.peek().is("(") || (self.peek().is("{") && matches!(node.form, Form::Name(_))) {
                let labels = self.labels()?;
                Form::Call { labels, arguments: self.arguments(&node)?, callee: node.into() }
            } else if let Some(operator) = self.step() {
                Form::Step(operator, node.into())
            } else {
                return Ok(node);
            };
            node = self.node(start, form)?;
        }
    }

    /// `{L1, L2}`, if it is next.
    pub(super) fn labels(&mut self) -> Parsed<Vec<Word>> {
        if self.eat("{") { self.list("}", |parser| parser.word("a label")) } else { Ok(Vec::new()) }
    }

    fn arguments(&mut self, callee: &Node) -> Parsed<Vec<Node>> {
        let open = self.at;
        if !self.eat("(") {
            return Ok(Vec::new());
        }
        // A macro takes any tokens, and so do the compiler's own functions.
        let is_lenient =
            matches!(&callee.form, Form::Name(name) if self.typedefs.is_none() || name.starts_with("__builtin_"));
        match self.list(")", Self::expression) {
            Err(_) if is_lenient => {
                self.at = open;
                self.skip_brackets().map(|()| Vec::new())
            }
            arguments => arguments,
        }
    }

    pub(super) fn skip_brackets(&mut self) -> Parsed<()> {
        let mut depth = 0;
        while !self.at_end() && self.peek().kind != Kind::Invalid {
            depth += self.peek().nesting();
            self.at += 1;
            if depth == 0 {
                return Ok(());
            }
        }
        Err(self.unexpected("`)`"))
    }

    fn primary(&mut self) -> Parsed<Node> {
        let (start, token) = (self.at, self.peek());
        let form = match (token.kind, token.text.as_str()) {
            (Kind::Number | Kind::Character | Kind::String, _) => self.literal()?,
            (_, "(") => return self.bracketed(),
            (_, "\\forall") => self.quantified(Quantifier::ForAll)?,
            (_, "\\exists") => self.quantified(Quantifier::Exists)?,
            (_, "\\let") => self.let_binding()?,
            (_, "__builtin_offsetof") => self.offset_of()?,
            (_, "\\lambda") => self.lambda()?,
            (_, "{") => self.braced()?,
            (_, "[") if self.ahead(1).text.starts_with('|') => return Err(Problem::unsupported(self.span(), "a list")),
            (Kind::Builtin, _) => self.builtin()?,
            (Kind::Word, word) if OTHER_KEYWORDS.split(' ').any(|keyword| keyword == word) => {
                return Err(Problem::unsupported(self.span(), format_args!("`{word}`")));
            }
            _ if self.at_type_keyword(0) => return Err(self.unexpected("an expression")),
            _ => Form::Name(self.word("an expression")?.text),
        };
        self.node(start, form)
    }

    fn literal(&mut self) -> Parsed<Form> {
        let token = self.peek();
        let strings = self.tokens[self.at..self.tokens.len() - 1].iter().take_while(|token| token.kind == Kind::String);
        let (literal, length) = match token.kind {
            Kind::Number => (literals::number(&token.text), 1),
            Kind::Character => (literals::character(&token.text), 1),
            _ => (literals::string(strings.clone().map(|token| token.text.as_str())), strings.count()),
        };
        let literal = literal.map_err(|text| self.mistake(text))?;
        self.at += length;
        Ok(Form::Literal(literal))
    }

    fn bracketed(&mut self) -> Parsed<Node> {
        self.expect("(")?;
        let node = self.sequence()?;
        self.expect(")")?;
        Ok(node)
    }

    /// Expressions joined by C's comma operator.
    pub(super) fn sequence(&mut self) -> Parsed<Node> {
        let start = self.at;
        let mut node = self.expression()?;
        while self.eat(",") {
            let right = self.expression()?;
            node = self.node(start, Form::Comma(node.into(), right.into()))?;
        }
        Ok(node)
    }

    fn offset_of(&mut self) -> Parsed<Form> {
        self.at += 1;
        self.expect("(")?;
        let record = self.type_name()?;
        self.expect(",")?;
        let start = self.at;
        let member = self.word("a member's name")?;
        let origin = self.node(start, Form::Null)?.into();
        let first = self.node(start, Form::Member { record: origin, member, through_pointer: false })?;
        let designator = self.suffixes(start, first)?;
        self.expect(")")?;
        Ok(Form::OffsetOf(record, designator.into()))
    }
}
