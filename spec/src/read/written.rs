//! Annotations as they were read: what each clause is, where it stands, and its text as tokens.

use super::position::Position;
use crate::diagnostics::Span;
use crate::syntax::tokens::Token;

/// An index into the fragments.
pub type FragmentId = usize;

/// Tokens that are parsed in one piece once a build's macros are expanded in them.
#[derive(Debug)]
pub struct Fragment {
    /// An index into the annotated files.
    pub file: usize,
    /// The index of the C token that follows the annotation.
    pub gap: usize,
    pub anchor: Anchor,
    pub grammar: Grammar,
    /// The tokens, including the one that ends the fragment.
    pub tokens: Vec<Token>,
    /// What the tokens' spans point into, if that is not the file.
    pub own_text: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Grammar {
    Expression,
    Locations,
    Predicate,
    LogicFunction,
    Ghost,
    /// The argument of C's `assert`.
    C,
}

/// What an annotation belongs to. A `function` is an index into its file's functions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Anchor {
    Statement {
        function: usize,
        position: Position,
    },
    Definition {
        function: usize,
    },
    /// By the index of the name among the file's tokens.
    Prototype {
        name: usize,
    },
    File,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Clause {
    Assert,
    Requires,
    Ensures,
    Assigns,
    Complete,
    Disjoint,
    LoopInvariant,
    LoopVariant,
    LoopAssigns,
    GlobalInvariant,
    TypeInvariant,
    /// A named condition.
    Condition,
    Block,
    Ghost,
    /// A predicate or a logic function.
    Definition,
}

#[derive(Debug)]
pub struct Written {
    pub clause: Clause,
    /// An index into the annotated files.
    pub file: usize,
    /// The index of the C token that follows.
    pub gap: usize,
    pub anchor: Anchor,
    pub keyword: Span,
    /// Its name, then its tags.
    pub labels: Vec<String>,
    /// Its fragments: usually one. `assigns` has all the lists of its behavior, `complete` and `disjoint` have their
    /// contract's `requires`, and a clause with no expression has none.
    pub texts: Vec<FragmentId>,
    /// The expressions to show beside its failures.
    pub shown: Vec<FragmentId>,
    /// What `complete` or `disjoint` speaks of. Any other clause is required only under one of these, if it has any.
    pub behaviors: Vec<Behavior>,
    /// The alternatives of `assuming`, as indexes of clauses.
    pub premises: Option<Vec<Vec<usize>>>,
    pub formula: Option<Formula<usize, Block>>,
    /// Why no build can check it.
    pub unsupported: Option<String>,
}

/// The `assumes` of a behavior.
pub type Behavior = Vec<FragmentId>;

/// What follows `with`.
#[derive(Clone, Debug)]
pub enum Formula<Name, Block> {
    Constant(bool),
    Name(Name),
    Not(Box<Self>),
    And(Box<Self>, Box<Self>),
    Or(Box<Self>, Box<Self>),
    Implies(Box<Self>, Box<Self>),
    Every(Block, Box<Self>),
    Some(Block, Box<Self>),
}

#[derive(Clone, Debug)]
pub enum Block {
    /// The index of its clause.
    Named(usize),
    Function(Token),
}

impl Clause {
    /// The `KIND` of `FUNCTION.KIND`, if it gets a verdict.
    pub fn kind(self) -> Option<&'static str> {
        Some(match self {
            Self::Assert => "assert",
            Self::Requires => "requires",
            Self::Ensures => "ensures",
            Self::Assigns => "assigns",
            Self::Complete => "complete",
            Self::Disjoint => "disjoint",
            Self::LoopInvariant => "loop_invariant",
            Self::LoopVariant => "loop_variant",
            Self::LoopAssigns => "loop_assigns",
            Self::GlobalInvariant | Self::TypeInvariant => "invariant",
            Self::Condition | Self::Block | Self::Ghost | Self::Definition => return None,
        })
    }

    pub fn is_of_loop(self) -> bool {
        matches!(self, Self::LoopInvariant | Self::LoopVariant | Self::LoopAssigns)
    }

    pub fn is_of_contract(self) -> bool {
        matches!(self, Self::Requires | Self::Ensures | Self::Assigns | Self::Complete | Self::Disjoint)
    }
}

impl Anchor {
    /// The function whose definition holds it or follows it.
    pub fn function(self) -> Option<usize> {
        match self {
            Self::Statement { function, .. } | Self::Definition { function } => Some(function),
            Self::Prototype { .. } | Self::File => None,
        }
    }
}

impl Written {
    pub fn name(&self) -> &str {
        self.labels.first().map_or("", String::as_str)
    }

    /// Whether it stands for an `assert` inside a macro or an expression.
    pub fn is_hidden_assert(&self) -> bool {
        self.clause == Clause::Condition && self.labels.is_empty()
    }

    /// The clauses that it names after `assuming` or `with`.
    pub fn dependencies(&self) -> impl Iterator<Item = usize> {
        let named = self.formula.iter().flat_map(Formula::parts).filter_map(|part| match part {
            Formula::Name(clause)
            | Formula::Every(Block::Named(clause), _)
            | Formula::Some(Block::Named(clause), _) => Some(*clause),
            _ => None,
        });
        self.premises.iter().flatten().flatten().copied().chain(named)
    }

    /// Its own fragments, then those of its behaviors.
    pub fn fragments(&self) -> impl Iterator<Item = FragmentId> {
        self.texts.iter().chain(self.behaviors.iter().flatten()).copied()
    }
}

impl<Name, Block> Formula<Name, Block> {
    /// Itself and all that is inside it.
    pub fn parts(&self) -> Vec<&Self> {
        let mut parts = vec![self];
        let mut next = 0;
        while let Some(&part) = parts.get(next) {
            match part {
                Self::Constant(_) | Self::Name(_) => {}
                Self::Not(only) | Self::Every(_, only) | Self::Some(_, only) => parts.push(only),
                Self::And(left, right) | Self::Or(left, right) | Self::Implies(left, right) => {
                    parts.extend([&**left, &**right]);
                }
            }
            next += 1;
        }
        parts
    }
}
