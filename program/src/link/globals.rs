//! A unit's variables and constants in the linked program's terms. `globals` has the global of each of its symbols.

use crate::archive::{InitialValue, Symbol, SymbolKind, UnitConstant};
use crate::ir::{Constant, Contents, FunctionId, GlobalId, GlobalKind, Patch, Variable};

/// What a symbol alone shows of its global. `body` is its code, if it is a recorded function.
pub fn kind_of(symbol: &Symbol, body: Option<FunctionId>) -> GlobalKind {
    let is_declaration = !symbol.is_defined();
    match &symbol.kind {
        SymbolKind::Label => GlobalKind::Label,
        SymbolKind::Variable(variable) => GlobalKind::Variable(Variable {
            alignment: if is_declaration { 1 } else { variable.alignment },
            // What is declared `extern const` may be defined without it.
            read_only: variable.is_constant && !is_declaration,
            partly_constant: variable.has_constant_member || variable.is_constant && is_declaration,
            thread_local: variable.is_thread_local,
            in_section: variable.has_section,
            exposed: is_declaration || variable.has_section,
            ..Variable::default()
        }),
        _ if symbol.is_function() => GlobalKind::Function(body),
        _ => GlobalKind::Variable(Variable { alignment: 1, contested: true, ..Variable::default() }),
    }
}

pub fn constant(constant: UnitConstant, globals: &[GlobalId]) -> Option<Constant> {
    Some(match constant {
        UnitConstant::Number(number) => Constant::Number(number),
        UnitConstant::Address(symbol, offset) => Constant::Address(*globals.get(symbol.0 as usize)?, offset),
        UnitConstant::Unknown => Constant::Unknown,
        UnitConstant::Unset => Constant::Unset,
    })
}

pub fn contents(initialiser: &InitialValue, globals: &[GlobalId]) -> Option<Contents> {
    let patch = |&(offset, bytes, value)| Some(Patch { offset, bytes, value: constant(value, globals)? });
    let patches = initialiser.patches.iter().map(patch).collect::<Option<_>>()?;
    Some(Contents { size: initialiser.size, bytes: initialiser.bytes.clone(), patches })
}
