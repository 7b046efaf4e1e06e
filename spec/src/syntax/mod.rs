//! Annotations as written: tokens, the tree, and its parser.

mod binders;
pub mod builtins;
pub mod definitions;
pub mod ghost;
pub mod literals;
mod operators;
mod parser;
mod primary;
pub mod tokens;
mod type_names;

use std::ops::Range;

pub use parser::{Dialect, Typedefs, parse, parse_list};
pub use type_names::is_type_keyword;

use crate::typed::{Connective, FloatFormat, Operator, Quantifier, Relation};
use builtins::Builtin;
use literals::Literal;

#[derive(Debug)]
pub struct Node {
    pub form: Form,
    /// Indexes into the tokens that were parsed.
    pub tokens: Range<usize>,
    /// Whether it lies within a macro that expands to an integer constant expression, and so has C's value.
    pub is_constant: bool,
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
    /// `f{L}(x)`. The arguments are left out if they do not parse and the callee may be a macro.
    Call {
        callee: Box<Node>,
        labels: Vec<Word>,
        arguments: Vec<Node>,
    },
    Builtin {
        builtin: Builtin,
        label: Option<Word>,
        arguments: Vec<Node>,
    },
    /// `\at(e, L)`, and `\old(e)` with the label `Old`.
    At(Box<Node>, Word),
    Inside(Word),
    /// `low .. high`.
    Range(Option<Box<Node>>, Option<Box<Node>>),
    /// `{a, b}`, `\union(a, b)` or `\empty`.
    Union(Vec<Node>),
    /// `{ element | variables; guard }`.
    Comprehension {
        element: Box<Node>,
        variables: Vec<(TypeName, Word)>,
        guard: Box<Node>,
    },
    In(Box<Node>, Box<Node>),
    Lambda {
        variables: Vec<(TypeName, Word)>,
        body: Box<Node>,
    },
    /// In C only: `a = b`, `a += b` and `++a`.
    Assign(Option<Operator>, Box<Node>, Box<Node>),
    /// In C only: `a++` and `a--`.
    Step(Operator, Box<Node>),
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
    /// Plain `char`, whose sign is the build's choice.
    Char,
    LongDouble,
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
            Self::Literal(_) | Self::Bool(_) | Self::Null | Self::Name(_) | Self::SizeOfType(_) | Self::Inside(_) => {
                vec![]
            }
            Self::Unary(_, only) | Self::Cast(_, only) | Self::OffsetOf(_, only) | Self::At(only, _) => vec![only],
            Self::Member { record: only, .. } | Self::Step(_, only) => vec![only],
            Self::Quantified { body, .. } | Self::Lambda { body, .. } => vec![body],
            Self::Arithmetic(_, left, right)
            | Self::BitImplies { left, right, .. }
            | Self::Comma(left, right)
            | Self::Index(left, right)
            | Self::In(left, right)
            | Self::Assign(_, left, right)
            | Self::Comprehension { element: left, guard: right, .. }
            | Self::Let { value: left, body: right, .. } => vec![left, right],
            Self::Logic(_, operands) | Self::Chain(_, operands) | Self::Union(operands) => operands.iter().collect(),
            Self::Builtin { arguments, .. } => arguments.iter().collect(),
            Self::Call { callee, arguments, .. } => [&**callee].into_iter().chain(arguments).collect(),
            Self::Range(low, high) => low.iter().chain(high).map(|bound| &**bound).collect(),
            Self::Choose(operands) => operands.iter().collect(),
        }
    }
}

impl Node {
    /// The variables, functions and members that it names and does not bind itself, outside the arguments of macros.
    pub fn free_names(&self, is_macro: &dyn Fn(&str) -> bool) -> Vec<Word> {
        let bound = match &self.form {
            Form::Name(name) => return vec![Word { text: name.clone(), token: self.tokens.start }],
            Form::Inside(function) => return vec![function.clone()],
            Form::Member { record, member, .. } => return [record.free_names(is_macro), vec![member.clone()]].concat(),
            Form::Call { callee, .. } if matches!(&callee.form, Form::Name(name) if is_macro(name)) => return vec![],
            Form::Let { name, .. } => vec![&name.text],
            Form::Quantified { variables, .. }
            | Form::Lambda { variables, .. }
            | Form::Comprehension { variables, .. } => variables.iter().map(|(_, name)| &name.text).collect(),
            _ => vec![],
        };
        let names = self.form.operands().into_iter().flat_map(|operand| operand.free_names(is_macro));
        names.filter(|name| !bound.contains(&&name.text)).collect()
    }
}
