//! A translation unit as its author sees it: files, types, names, and the places where a statement could stand.
//!
//! This is part of the archive, so it is a durable format. It is kept in our own terms because a later LLVM may
//! drop old debug metadata.

mod statements;
mod types;

use serde::{Deserialize, Serialize};

pub use statements::{LoopPlaces, LoopTest, Statement, StatementKind};
pub use types::{Field, FloatFormat, Record, Type, TypeId};

macro_rules! index {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
        pub struct $name(pub u32);
    };
}

index!(/** An index into [`SourceModel::files`]. */ FileId);
index!(/** An index into [`SourceModel::declarations`]. */ DeclarationId);
index!(/** An index into [`SourceModel::functions`]. */ SourceFunctionId);
index!(/** An index into [`SourceModel::places`]. */ PlaceId);
index!(/** An index into [`SourceFunction::locals`]. */ LocalId);

/// The latest declaration in sight. Following [`Declaration::previous`] gives the rest, innermost first.
pub type Scope = Option<DeclarationId>;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct SourceModel {
    /// The main file first, then each header that defines a function, then the project's other headers that define a
    /// type, a variable or a macro.
    pub files: Vec<SourceFile>,
    pub types: Vec<Type>,
    pub declarations: Vec<Declaration>,
    /// What is in sight at the end of the unit.
    pub file_scope: Scope,
    pub functions: Vec<SourceFunction>,
    pub places: Vec<Place>,
    /// Every `#define` and `#undef` in the order met, built-in ones first. A `#pragma pop_macro` counts as one.
    pub macros: Vec<MacroDirective>,
}

/// Byte offsets into [`SourceFile::text`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SourceFile {
    /// Absolute, as it was on the machine that compiled it.
    pub path: String,
    #[serde(with = "serde_bytes")]
    pub text: Vec<u8>,
    /// What `#if` left out of every inclusion.
    pub skipped: Vec<Span>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Declaration {
    pub name: String,
    pub meaning: Meaning,
    pub previous: Scope,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Meaning {
    /// A parameter or a variable of the enclosing function, static or not.
    Local {
        local: LocalId,
        ty: TypeId,
    },
    /// A variable or function with linkage, by its name in the object file.
    Global {
        symbol: String,
        ty: TypeId,
    },
    Enumerator {
        value: i128,
        ty: TypeId,
    },
    Typedef(TypeId),
    /// The name after `struct`, `union` or `enum`, which hides no other kind of name.
    Tag(TypeId),
}

/// A function that the unit defines.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SourceFunction {
    pub name: String,
    pub symbol: String,
    pub is_static: bool,
    /// Whether a system header defines it.
    pub is_system: bool,
    pub ty: TypeId,
    pub file: FileId,
    /// The whole definition.
    pub span: Span,
    /// From `{` to just past `}`.
    pub body: Span,
    /// What is in sight on entry, parameters included.
    pub scope: Scope,
    /// How many of [`SourceModel::macros`] come before the body.
    pub macros: u32,
    /// The parameters, then every variable of the body in source order.
    pub locals: Vec<Local>,
    pub parameter_count: u32,
}

/// What it takes to find a variable's storage in the debug records of the bitcode.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Local {
    pub name: String,
    /// The line as the compiler reports it, after `#line`.
    pub line: u32,
    pub is_static: bool,
}

/// A point where a statement could stand.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Place {
    pub function: SourceFunctionId,
    /// The number in the marker that stands for it. A header that is included twice repeats its numbers, so only
    /// the function and the marker together name a place.
    pub marker: u32,
    pub file: FileId,
    /// From just past the last token before the place to the first token after it.
    pub gap: Span,
    pub role: Role,
    pub scope: Scope,
    /// How many of [`SourceModel::macros`] come before the end of the gap.
    pub macros: u32,
    /// The statement that follows, unless the place ends a block.
    pub next: Option<Statement>,
}

/// Tells apart the places of one gap. After `if (x) a();` it also holds those that braces or an `else` would show.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Role {
    /// Where a statement written in the gap would stand.
    Written,
    /// The end of the body without braces that starts at this offset.
    EndOfBody(u32),
    /// The `else` that the `if` at this offset does not have.
    AbsentElse(u32),
    /// Before the condition of the loop whose body starts at this offset. No statement can stand here.
    Test(u32),
    /// Before the third clause of a `for`, which is where an iteration is over.
    Step,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct MacroDirective {
    pub name: String,
    /// All that follows the name in a `#define`, parameters included. `None` is an `#undef`.
    pub definition: Option<String>,
}

impl SourceModel {
    pub fn ty(&self, id: TypeId) -> &Type {
        &self.types[id.0 as usize]
    }

    /// Whether it is the main file, or defines a function.
    pub fn has_code(&self, file: FileId) -> bool {
        file.0 == 0 || self.functions.iter().any(|function| function.file == file)
    }

    /// In bytes. `None` for `void`, a function, and what is incomplete.
    pub fn size(&self, ty: TypeId) -> Option<u64> {
        match self.ty(ty) {
            Type::Bool => Some(1),
            Type::Integer { bytes, .. } => Some((*bytes).into()),
            Type::Float(format) => Some(format.bytes()),
            Type::Pointer(_) => Some(8),
            Type::Array { element, length } => self.size(*element)?.checked_mul((*length)?),
            Type::Record(record) => record.bytes,
            Type::Other { bytes, .. } => *bytes,
            Type::Void | Type::Function { .. } => None,
        }
    }

    /// The declarations in sight, innermost first.
    pub fn visible(&self, scope: Scope) -> impl Iterator<Item = &Declaration> {
        let declaration = |id: DeclarationId| &self.declarations[id.0 as usize];
        std::iter::successors(scope.map(declaration), move |inner| inner.previous.map(declaration))
    }
}
