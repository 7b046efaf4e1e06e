//! The types in casts, `sizeof` and binders.

use num_traits::ToPrimitive;

use super::literals::Literal;
use super::parser::{Parsed, Parser};
use super::tokens::{Kind, span_of};
use super::{BaseType, Derivation, Form, Node, TypeName, Word};
use crate::diagnostics::{Message, Problem};
use crate::limits;
use crate::typed::{FloatFormat, Operator};

const QUALIFIERS: &[&str] = &["const", "volatile", "restrict", "__restrict", "__restrict__", "__const", "\\ghost"];
const SPECIFIERS: &[&str] = &[
    "void",
    "_Bool",
    "char",
    "short",
    "int",
    "long",
    "signed",
    "unsigned",
    "float",
    "double",
    "__int128",
    "_Float16",
    "__float128",
];
const TAGS: &[&str] = &["struct", "union", "enum"];
const UNSUPPORTED: &[&str] = &["typeof", "__typeof", "__typeof__", "_Complex", "_Atomic", "_BitInt"];

pub fn is_type_keyword(word: &str) -> bool {
    [QUALIFIERS, SPECIFIERS, TAGS, UNSUPPORTED].iter().any(|words| words.contains(&word))
}

impl Parser<'_> {
    pub(super) fn at_type_keyword(&self, distance: usize) -> bool {
        is_type_keyword(&self.ahead(distance).text)
    }

    /// Whether a type in brackets starts here. A name that is not known as a type counts where nothing else would
    /// parse, so that an assertion can be read without a build, and a misspelt type is reported as one.
    pub(super) fn opens_type(&self, is_cast: bool) -> bool {
        let name = self.ahead(1);
        if !self.peek().is("(") || name.kind != Kind::Word || self.bound.contains(&name.text) {
            return false;
        }
        if self.at_type_keyword(1) || self.is_typedef(&name.text) {
            return true;
        }
        let is_modifier = |text: &str| text == "*" || QUALIFIERS.contains(&text);
        let close = (2..limits::MAX_NESTING).find(|&distance| !is_modifier(&self.ahead(distance).text)).unwrap_or(2);
        let next = self.ahead(close + 1);
        let operand_follows = self.at + close + 2 < self.tokens.len()
            && !next.is("\\in")
            && (next.kind != Kind::Symbol || ["(", "!", "~"].contains(&next.text.as_str()));
        let points_to_declarator = self.ahead(2).is("(") && self.ahead(3).is("*") && self.ahead(4).is(")");
        points_to_declarator || (self.ahead(close).is(")") && (close > 2 || (is_cast && operand_follows)))
    }

    pub(super) fn bracketed_type(&mut self) -> Parsed<TypeName> {
        self.expect("(")?;
        let name = self.type_name()?;
        self.expect(")")?;
        Ok(name)
    }

    pub(super) fn type_name(&mut self) -> Parsed<TypeName> {
        Ok(TypeName { base: self.base_type()?, derivations: self.abstract_declarator()? })
    }

    fn skip_qualifiers(&mut self) {
        while QUALIFIERS.iter().any(|qualifier| self.eat(qualifier)) {}
    }

    pub(super) fn base_type(&mut self) -> Parsed<BaseType> {
        self.skip_qualifiers();
        let start = self.at;
        let mut words = Vec::new();
        while let Some(word) = SPECIFIERS.iter().find(|word| self.eat(word)) {
            words.push(*word);
            self.skip_qualifiers();
        }
        let next = &self.peek().text;
        if UNSUPPORTED.contains(&next.as_str()) || (["set", "\\list"].contains(&next.as_str()) && self.ahead(1).is("<"))
        {
            return Err(Problem::unsupported(self.span(), format_args!("`{next}`")));
        }
        let base = if !words.is_empty() {
            let message = || Message::new(span_of(&self.tokens[start..self.at]), "this is not a type");
            specified(words).ok_or_else(|| Problem::Syntax(message()))?
        } else if TAGS.iter().any(|tag| self.eat(tag)) {
            BaseType::Tagged { keyword: next.clone(), tag: self.word("a name")? }
        } else {
            BaseType::Named(self.word("a type")?)
        };
        self.skip_qualifiers();
        Ok(base)
    }

    pub(super) fn pointers(&mut self) -> Parsed<Vec<Derivation>> {
        let mut derivations = Vec::new();
        while self.eat("*") {
            derivations.push(Derivation::Pointer);
            self.skip_qualifiers();
        }
        self.within_limit(derivations)
    }

    fn within_limit(&self, derivations: Vec<Derivation>) -> Parsed<Vec<Derivation>> {
        match derivations.len() > limits::MAX_NESTING {
            true => Err(self.mistake(format!("this type nests more than {} levels deep", limits::MAX_NESTING))),
            false => Ok(derivations),
        }
    }

    fn abstract_declarator(&mut self) -> Parsed<Vec<Derivation>> {
        let mut derivations = self.pointers()?;
        let mut inner = Vec::new();
        if self.ahead(1).is("*") && self.eat("(") {
            inner = self.nested(Self::abstract_declarator)?;
            self.expect(")")?;
        }
        let mut suffixes = Vec::new();
        loop {
            if self.peek().is("(") {
                self.skip_brackets()?;
                suffixes.push(Derivation::Function);
            } else if self.eat("[") {
                suffixes.push(Derivation::Array(if self.peek().is("]") { None } else { Some(self.array_length()?) }));
                self.expect("]")?;
            } else {
                break;
            }
        }
        derivations.extend(suffixes.into_iter().rev().chain(inner));
        self.within_limit(derivations)
    }

    /// The rest of `int *name[3]`.
    pub(super) fn declarator(&mut self, base: &BaseType) -> Parsed<(TypeName, Word)> {
        let mut derivations = self.pointers()?;
        if self.peek().is("(") {
            return Err(Problem::unsupported(self.span(), "a declarator in brackets"));
        }
        let name = self.word("a variable's name")?;
        let mut lengths = Vec::new();
        while self.eat("[") {
            lengths.push(Derivation::Array(if self.peek().is("]") { None } else { Some(self.array_length()?) }));
            self.expect("]")?;
        }
        derivations.extend(lengths.into_iter().rev());
        Ok((TypeName { base: base.clone(), derivations: self.within_limit(derivations)? }, name))
    }

    fn array_length(&mut self) -> Parsed<u64> {
        let length = self.expression()?;
        // With no build, the length may be a macro, and its value does not matter yet.
        constant(&length)
            .or(self.typedefs.is_none().then_some(1))
            .ok_or_else(|| Problem::unsupported(span_of(&self.tokens[length.tokens]), "a computed length in a type"))
    }
}

fn constant(node: &Node) -> Option<u64> {
    match &node.form {
        Form::Literal(Literal::Integer { value, .. }) => value.to_u64(),
        Form::Arithmetic(Operator::Add, left, right) => constant(left)?.checked_add(constant(right)?),
        Form::Arithmetic(Operator::Subtract, left, right) => constant(left)?.checked_sub(constant(right)?),
        Form::Arithmetic(Operator::Multiply, left, right) => constant(left)?.checked_mul(constant(right)?),
        _ => None,
    }
    // Any larger value may have wrapped in C.
    .filter(|value| i32::try_from(*value).is_ok() || matches!(node.form, Form::Literal(_)))
}

fn specified(mut words: Vec<&str>) -> Option<BaseType> {
    let signed = !words.contains(&"unsigned");
    let count = words.len();
    words.retain(|word| !matches!(*word, "signed" | "unsigned"));
    words.sort_unstable();
    let integer = |bytes| Some(BaseType::Integer { bytes, signed });
    match (count - words.len(), words.as_slice()) {
        (2.., _) => None,
        (0, ["char"]) => Some(BaseType::Char),
        (_, ["char"]) => integer(1),
        (_, ["short"] | ["int", "short"]) => integer(2),
        (_, [] | ["int"]) => integer(4),
        (_, ["long"] | ["int", "long"] | ["long", "long"] | ["int", "long", "long"]) => integer(8),
        (_, ["__int128"]) => integer(16),
        (0, ["void"]) => Some(BaseType::Void),
        (0, ["_Bool"]) => Some(BaseType::Bool),
        (0, ["_Float16"]) => Some(BaseType::Float(FloatFormat::Half)),
        (0, ["float"]) => Some(BaseType::Float(FloatFormat::Single)),
        (0, ["double"]) => Some(BaseType::Float(FloatFormat::Double)),
        (0, ["double", "long"]) => Some(BaseType::LongDouble),
        (0, ["__float128"]) => Some(BaseType::Float(FloatFormat::Quad)),
        _ => None,
    }
}
