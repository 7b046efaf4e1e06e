//! Linking: from a build's units to the program that replay runs.
//!
//! [`symbols`] works out which global each name stands for, as the real linker and loader did, and where that is not
//! certain. [`function`] then assembles each function, and settles what its unit left open: which places are watched,
//! whether pointers are marked, which routines were replaced, and which row each call of the library has.

mod assembly;
mod calls;
mod function;
mod globals;
mod rivals;
mod scope;
mod symbols;

use rustc_hash::FxHashMap;

use self::function::assemble;
use self::scope::{ConstantPool, UnitScope};
use self::symbols::ResolvedSymbols;
use crate::archive::{LibcUsage, SymbolKind, Unit, UnitCode};
use crate::ir::{GlobalKind, Program};
use crate::source::{PlaceId, SourceFunctionId};
use crate::{Build, ProgramError, UnitId};

/// Where in a unit replay is to tell of each visit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Watch {
    Place(PlaceId),
    /// Just before each return, once the result is known.
    Return(SourceFunctionId),
}

/// Whether a pointer that is made from a member or a row of an object gets an [`crate::ir::Op::Confine`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PartMarks {
    Without,
    With,
}

/// Only what is in `watches` leaves an op, which carries its position there.
pub fn link(build: &Build, watches: &[(UnitId, Watch)], part_marks: PartMarks) -> Result<Program, ProgramError> {
    if let Some(unit) = build.units.iter().find(|unit| !has_sound_symbols(&unit.code)) {
        return Err(malformed(unit));
    }
    let symbols = ResolvedSymbols::link(build);
    let libc_usage = build.units.iter().map(|unit| unit.code.libc_usage).fold(LibcUsage::default(), LibcUsage::union);
    let (mut program, mut pool) = (Program::default(), ConstantPool::default());
    for (id, unit) in (0..).map(UnitId).zip(&build.units) {
        let globals = &symbols.ids[id.0 as usize];
        let constants = unit.code.constants.iter().map(|&it| Some(pool.register(globals::constant(it, globals)?)));
        let scope = UnitScope {
            id,
            code: &unit.code,
            symbols: &symbols,
            constants: constants.collect::<Option<_>>().ok_or_else(|| malformed(unit))?,
            first_function: program.functions.len() as u32,
            first_file: program.files.len() as u32,
            watches: watches_in(id, unit, watches),
            part_marks,
            uses_long_double: libc_usage.uses_long_double,
        };
        for function in &unit.code.functions {
            program.functions.push(assemble(&scope, &mut pool, function).ok_or_else(|| malformed(unit))?);
        }
        program.files.extend_from_slice(&unit.code.files);
        program.blind_watches.extend(scope.blind_watches());
    }

    let ResolvedSymbols { mut globals, ids, initialised, by_unit, public, replaced, shares_variables, .. } = symbols;
    for (id, unit, initialiser) in initialised {
        let contents = globals::contents(initialiser, &ids[unit]).ok_or_else(|| malformed(&build.units[unit]))?;
        if let GlobalKind::Variable(variable) = &mut globals[id.0 as usize].kind {
            variable.contents = Some(contents);
        }
    }
    Ok(Program {
        globals,
        constants: pool.into_constants(),
        symbols: by_unit,
        public_symbols: public,
        replaced,
        shares_variables,
        libc_usage,
        ..program
    })
}

/// The position of each of a unit's watches, by its function's symbol and its marker. A return has no marker.
fn watches_in<'a>(id: UnitId, unit: &'a Unit, watches: &[(UnitId, Watch)]) -> FxHashMap<(&'a str, Option<u32>), u32> {
    let own = watches.iter().zip(0..).filter(|((unit, _), _)| *unit == id);
    let keyed = own.map(|(&(_, watch), position)| {
        let (function, marker) = match watch {
            Watch::Place(place) => (unit.source.place(place).function, Some(unit.source.place(place).marker)),
            Watch::Return(function) => (function, None),
        };
        ((&*unit.source.functions[function.0 as usize].symbol, marker), position)
    });
    keyed.collect()
}

/// Whether the symbols refer only to symbols and functions that the unit has.
fn has_sound_symbols(code: &UnitCode) -> bool {
    code.symbols.iter().all(|symbol| match symbol.kind {
        SymbolKind::Function(Some(position)) => (position as usize) < code.functions.len(),
        SymbolKind::Alias { target, .. } => (target.0 as usize) < code.symbols.len(),
        _ => true,
    })
}

fn malformed(unit: &Unit) -> ProgramError {
    ProgramError::Malformed(unit.source.files.first().map_or_else(|| "a unit".into(), |file| file.path.clone()))
}
