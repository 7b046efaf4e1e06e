//! Operands: literals, names, binders, brackets, and what follows them.

use super::parser::{Parsed, Parser};
use super::tokens::Kind;
use super::{Derivation, Form, Node, TypeName, Word, literals};
use crate::diagnostics::{Message, Problem};
use crate::limits;
use crate::typed::Quantifier;

const CHECKED_BUILTINS: &str = "\\true \\false \\null \\let \\forall \\exists";

/// The rest of ACSL's, and `\inside`.
const OTHER_BUILTINS: &str = "\\result \\old \\at \\exit_status \\nothing \\from \\with \\lambda \\inside \\valid \
    \\valid_read \\valid_function \\valid_index \\valid_range \\object_pointer \\initialized \\dangling \\separated \
    \\freeable \\allocable \\allocation \\fresh \\base_addr \\offset \\block_length \\aligned \\automatic \\dynamic \
    \\static \\register \\unallocated \\sum \\product \\numof \\min \\max \\abs \\sqrt \\pow \\exp \\log \\log10 \\ceil \
    \\floor \\truncate \\sin \\cos \\tan \\asin \\acos \\atan \\atan2 \\sinh \\cosh \\tanh \\hypot \\fmod \\pi \\e \\sign \
    \\is_finite \\is_infinite \\is_NaN \\is_plus_infinity \\is_minus_infinity \\plus_infinity \\minus_infinity \\NaN \
    \\round_float \\round_double \\round_error \\total_error \\relative_error \\exact \\model \\eq_float \\ne_float \
    \\lt_float \\le_float \\gt_float \\ge_float \\eq_double \\ne_double \\lt_double \\le_double \\gt_double \\ge_double \
    \\empty \\union \\inter \\subset \\in \\Nil \\Cons \\nth \\length \\concat \\repeat \\list \\match \\typeof \\type \\ghost";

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
            } else if self.peek().is("(") {
                self.skip_brackets()?;
                Form::Call(node.into())
            } else if self.peek().is("{") && matches!(node.form, Form::Name(_)) {
                return Err(Problem::unsupported(self.span(), "a predicate with labels"));
            } else {
                return Ok(node);
            };
            node = self.node(start, form)?;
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
            (_, "{") => return Err(Problem::unsupported(self.span(), "an expression in braces")),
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

    fn builtin(&mut self) -> Parsed<Form> {
        let form = match self.peek().text.as_str() {
            "\\true" => Form::Bool(true),
            "\\false" => Form::Bool(false),
            "\\null" => Form::Null,
            name if OTHER_BUILTINS.split(' ').any(|builtin| builtin == name) => {
                return Err(Problem::unsupported(self.span(), format_args!("`{name}`")));
            }
            name => {
                let message = Message::new(self.span(), format!("ACSL has no `{name}`"));
                let known = CHECKED_BUILTINS.split(' ').chain(OTHER_BUILTINS.split(' '));
                return Err(Problem::Syntax(message.suggest(name, known)));
            }
        };
        self.at += 1;
        Ok(form)
    }

    fn bracketed(&mut self) -> Parsed<Node> {
        self.expect("(")?;
        let start = self.at;
        let mut node = self.expression()?;
        while self.eat(",") {
            let right = self.expression()?;
            node = self.node(start, Form::Comma(node.into(), right.into()))?;
        }
        self.expect(")")?;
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

    fn let_binding(&mut self) -> Parsed<Form> {
        self.at += 1;
        let name = self.word("a variable's name")?;
        self.expect("=")?;
        let value = self.expression()?.into();
        let body = self.binder_body([&name])?.into();
        Ok(Form::Let { name, value, body })
    }

    /// `\forall a; \forall b; P` is read as `\forall a, b; P`, so that the guard in `P` bounds both.
    fn quantified(&mut self, quantifier: Quantifier) -> Parsed<Form> {
        self.at += 1;
        let mut variables = Vec::new();
        let mut base = self.base_type()?;
        loop {
            let mut derivations = self.pointers()?;
            let name = self.word("a variable's name")?;
            if self.peek().is("[") {
                self.skip_brackets()?;
                derivations.push(Derivation::Array(None));
            }
            variables.push((TypeName { base: base.clone(), derivations }, name));
            self.quantified += 1;
            if self.quantified > limits::QUANTIFIED_VARIABLES {
                let limit = limits::QUANTIFIED_VARIABLES;
                return Err(self.mistake(format!("this assertion has more than {limit} quantified variables")));
            }
            if !self.eat(",") {
                break;
            }
            if self.peek().kind == Kind::Word && (self.ahead(1).kind == Kind::Word || self.ahead(1).is("*")) {
                base = self.base_type()?;
            }
        }
        let body = self.binder_body(variables.iter().map(|(_, name)| name))?;
        Ok(match body.form {
            Form::Quantified { quantifier: inner, variables: more, body } if inner == quantifier => {
                variables.extend(more);
                Form::Quantified { quantifier, variables, body }
            }
            _ => Form::Quantified { quantifier, variables, body: body.into() },
        })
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
