//! What the numbers in one unit's code stand for in the linked program.

use rustc_hash::{FxHashMap, FxHashSet};

use super::PartMarks;
use super::symbols::ResolvedSymbols;
use crate::UnitId;
use crate::archive::{SymbolId, SymbolKind, UnitCode};
use crate::ir::{Constant, GlobalId, Reg};

pub struct UnitScope<'a> {
    pub id: UnitId,
    pub code: &'a UnitCode,
    pub symbols: &'a ResolvedSymbols<'a>,
    /// The register of each of the unit's constants.
    pub constants: Vec<Reg>,
    /// Where the unit's functions start among the program's.
    pub first_function: u32,
    /// The same for the names of its files.
    pub first_file: u32,
    /// The position of each watch, by its function's symbol and its marker. A return has no marker.
    pub watches: FxHashMap<(&'a str, Option<u32>), u32>,
    pub part_marks: PartMarks,
    /// Whether any unit of the program does.
    pub uses_long_double: bool,
}

impl<'a> UnitScope<'a> {
    pub fn name(&self, symbol: SymbolId) -> Option<&'a str> {
        Some(&self.code.symbols.get(symbol.0 as usize)?.name)
    }

    /// The global that the unit's uses of a symbol lead to.
    pub fn global(&self, symbol: SymbolId) -> Option<GlobalId> {
        self.symbols.ids[self.id.0 as usize].get(symbol.0 as usize).copied()
    }

    /// The watches in functions that the unit defines but does not record, each with its function's name.
    pub fn blind_watches(&self) -> impl Iterator<Item = (u32, String)> {
        let symbols = self.code.symbols.iter();
        let unrecorded = symbols.filter(|it| matches!(it.kind, SymbolKind::Function(None)) && it.is_defined());
        let names = FxHashSet::from_iter(unrecorded.map(|it| &*it.name));
        let blind = self.watches.iter().filter(move |((name, _), _)| names.contains(name));
        blind.map(|(&(name, _), &watch)| (watch, name.to_owned()))
    }
}

/// The program's constants, each once.
#[derive(Default)]
pub struct ConstantPool {
    constants: Vec<Constant>,
    registers: FxHashMap<Constant, Reg>,
}

impl ConstantPool {
    pub fn register(&mut self, constant: Constant) -> Reg {
        *self.registers.entry(constant).or_insert_with(|| {
            self.constants.push(constant);
            Reg::constant(self.constants.len() as u32 - 1)
        })
    }

    pub fn into_constants(self) -> Vec<Constant> {
        self.constants
    }
}
