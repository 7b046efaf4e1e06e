//! Expressions as written: tokens, the tree, and its parser.

pub mod literals;
mod parser;
mod primary;
pub mod tokens;
mod type_names;

use std::ops::Range;

pub use parser::parse;
pub use type_names::is_type_keyword;

use crate::typed::{Connective, FloatFormat, Operator, Quantifier, Relation};
use literals::Literal;

#[derive(Debug)]
pub struct Node {
    pub form: Form,
    /// Indexes into the tokens that were parsed.
    pub tokens: Range<usize>,
    height: usize,
}

#[derive(Debug)]
pub enum Form {
    Literal(Literal),
    Bool(bool),
    Null,
    Name(String),
    Unary(Unary, Box<Node>),
    Arithmetic(Operator, Box<Node>, Box<Node>),
    /// `a --> b`, or with `both_ways`, `a <--> b`.
    BitImplies {
        both_ways: bool,
        left: Box<Node>,
        right: Box<Node>,
    },
    /// Two operands, or more for `&&` and `||`.
    Logic(Connective, Vec<Node>),
    /// One more operand than relations.
    Chain(Vec<Relation>, Vec<Node>),
    Choose(Box<[Node; 3]>),
    Comma(Box<Node>, Box<Node>),
    Index(Box<Node>, Box<Node>),
    Member {
        record: Box<Node>,
        member: Word,
        through_pointer: bool,
    },
    /// The arguments are not parsed: before expansion the callee may be a macro, which takes any tokens.
    Call(Box<Node>),
    Cast(TypeName, Box<Node>),
    SizeOfType(TypeName),
    /// The node is the designator, as members and indexes of a [`Form::Null`].
    OffsetOf(TypeName, Box<Node>),
    Let {
        name: Word,
        value: Box<Node>,
        body: Box<Node>,
    },
    Quantified {
        quantifier: Quantifier,
        variables: Vec<(TypeName, Word)>,
        body: Box<Node>,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unary {
    Plus,
    Minus,
    Not,
    Complement,
    Dereference,
    AddressOf,
    SizeOf,
}

#[derive(Clone, Debug)]
pub struct Word {
    pub text: String,
    pub token: usize,
}

#[derive(Clone, Debug)]
pub struct TypeName {
    pub base: BaseType,
    /// Applied to the base in order.
    pub derivations: Vec<Derivation>,
}

#[derive(Clone, Debug)]
pub enum BaseType {
    Void,
    Bool,
    Integer {
        bytes: u32,
        signed: bool,
    },
    Float(FloatFormat),
    /// A typedef, or ACSL's `integer`, `real` or `boolean`.
    Named(Word),
    Tagged {
        keyword: String,
        tag: Word,
    },
}

#[derive(Clone, Copy, Debug)]
pub enum Derivation {
    Pointer,
    Array(Option<u64>),
    Function,
}

impl Form {
    pub fn operands(&self) -> Vec<&Node> {
        match self {
            Self::Literal(_) | Self::Bool(_) | Self::Null | Self::Name(_) | Self::SizeOfType(_) => vec![],
            Self::Unary(_, only) | Self::Call(only) | Self::Cast(_, only) | Self::OffsetOf(_, only) => vec![only],
            Self::Member { record: only, .. } | Self::Quantified { body: only, .. } => vec![only],
            Self::Arithmetic(_, left, right)
            | Self::BitImplies { left, right, .. }
            | Self::Comma(left, right)
            | Self::Index(left, right)
            | Self::Let { value: left, body: right, .. } => vec![left, right],
            Self::Logic(_, operands) | Self::Chain(_, operands) => operands.iter().collect(),
            Self::Choose(operands) => operands.iter().collect(),
        }
    }
}

impl Node {
    /// The variables, functions and members that it names and does not bind itself.
    pub fn free_names(&self) -> Vec<Word> {
        let bound = match &self.form {
            Form::Name(name) => return vec![Word { text: name.clone(), token: self.tokens.start }],
            Form::Member { record, member, .. } => return [record.free_names(), vec![member.clone()]].concat(),
            Form::Let { name, .. } => vec![&name.text],
            Form::Quantified { variables, .. } => variables.iter().map(|(_, name)| &name.text).collect(),
            _ => vec![],
        };
        self.form
            .operands()
            .into_iter()
            .flat_map(Node::free_names)
            .filter(|name| !bound.contains(&&name.text))
            .collect()
    }
}
