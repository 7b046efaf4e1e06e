//! A unit's symbol table: the functions, variables and labels that it defines or refers to.

use serde::{Deserialize, Serialize};

/// An index into [`super::UnitCode::symbols`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct SymbolId(pub u32);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Symbol {
    /// As in the object file.
    pub name: String,
    pub kind: SymbolKind,
    pub binding: SymbolBinding,
    /// Whether its visibility keeps it within its executable or shared library.
    pub is_hidden: bool,
    /// Whether it may share its address with an equal constant.
    pub is_mergeable: bool,
    pub uses: SymbolUses,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum SymbolKind {
    /// With its position in [`super::UnitCode::functions`], if the unit defines and records it.
    Function(Option<u32>),
    Variable(UnitVariable),
    /// A second name for the whole of another symbol, which is no such alias itself.
    Alias {
        target: SymbolId,
        is_function: bool,
    },
    /// An `ifunc` or an alias of a part of something, whose address is that of an unknown other symbol.
    Indirect {
        is_function: bool,
    },
    /// The target of a computed goto. It is not in the object file, and its name is only for messages.
    Label,
}

/// Who can refer to a symbol, and which of several definitions the linker keeps.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum SymbolBinding {
    Local,
    Strong,
    /// A tentative definition of so many bytes, as with `-fcommon`.
    Common(u64),
    Weak,
    /// A weak definition whose rivals are promised to mean the same, as those of an inline function of C++ are.
    Equivalent,
    Undefined,
    /// A reference that is null if nothing defines the name.
    UndefinedWeak,
}

/// What the unit's code and data do with a symbol.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct SymbolUses {
    /// Its address can reach something other than a load, a store or a copy.
    pub address_taken: bool,
    /// Some code stores to it by its name.
    pub assigned: bool,
    /// It can be reached in a way that replay does not see: by assembly, by an unrecorded function, through an alias
    /// of a part, or through a constant that replay cannot work out.
    pub exposed: bool,
    /// It is a function whose address is taken by code that is not position-independent. If another module defines
    /// it, that gives the address of a stub, while a library that binds to itself sees the real one.
    pub may_be_stub: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct UnitVariable {
    /// `None` for a declaration.
    pub initialiser: Option<InitialValue>,
    pub alignment: u32,
    pub is_constant: bool,
    pub has_constant_member: bool,
    pub is_thread_local: bool,
    /// Whether the source names its section.
    pub has_section: bool,
}

/// A variable's initial value.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct InitialValue {
    pub size: u64,
    /// All bytes after these are zero.
    #[serde(with = "serde_bytes")]
    pub bytes: Vec<u8>,
    /// The offset, the length and the value of each address or unknown value among them, in order of offset.
    pub patches: Vec<(u64, u64, UnitConstant)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum UnitConstant {
    Number(u64),
    /// So many bytes past a symbol.
    Address(SymbolId, u64),
    Unknown,
    /// The unknown value of a variable that was never assigned.
    Unset,
}

impl Symbol {
    pub fn is_defined(&self) -> bool {
        !matches!(self.binding, SymbolBinding::Undefined | SymbolBinding::UndefinedWeak)
    }

    /// Whether it is a definition that the linker keeps, whatever other definitions there are.
    pub fn is_strong(&self) -> bool {
        matches!(self.binding, SymbolBinding::Local | SymbolBinding::Strong)
    }

    pub fn is_function(&self) -> bool {
        match self.kind {
            SymbolKind::Function(_) => true,
            SymbolKind::Alias { is_function, .. } | SymbolKind::Indirect { is_function } => is_function,
            SymbolKind::Variable(_) | SymbolKind::Label => false,
        }
    }
}
