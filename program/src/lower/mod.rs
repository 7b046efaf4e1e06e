//! From archived bitcode to the flat IR.

mod calls;
mod constants;
mod control;
mod float_intrinsics;
mod function;
mod instruction;
mod intrinsics;
mod layout;
mod memory;
mod registers;
mod symbols;
mod vector_intrinsics;

use rustc_hash::FxHashMap;

use self::constants::Constants;
use self::function::lower_function;
use self::symbols::Symbols;
use crate::ir::{FunctionId, Program};
use crate::llvm::{Module, Value};
use crate::source::PlaceId;
use crate::{Build, ProgramError, UnitId};

/// What lowering a function needs to know of its unit.
struct UnitContext<'a> {
    id: UnitId,
    module: &'a Module,
    /// Where the unit's files start in [`Program::files`].
    first_file: u32,
    /// By function symbol and marker.
    watches: FxHashMap<(String, u32), u32>,
    functions: &'a FxHashMap<Value, FunctionId>,
}

/// Links and lowers a build. Only the places in `watches` leave an op, which carries their position in it.
pub fn lower(build: &Build, watches: &[(UnitId, PlaceId)]) -> Result<Program, ProgramError> {
    let modules = build.units.iter().map(|unit| Module::parse(&unit.bitcode)).collect::<Result<Vec<_>, _>>()?;
    let mut recorded = Vec::new();
    for (unit, module) in build.units.iter().zip(&modules) {
        for plan in &unit.plan.functions {
            let function = module.function(&plan.name).filter(|function| !function.is_declaration());
            recorded.push(function.ok_or_else(|| ProgramError::PlanMismatch(plan.name.clone()))?);
        }
    }
    let functions = recorded.iter().copied().zip((0..).map(FunctionId)).collect();

    let mut constants = Constants::new(Symbols::link(build, &modules, &functions));
    constants.initialise_variables(&modules);
    let looks_into_streams = modules.iter().any(|module| module.has_struct("_IO_FILE"));
    let mut program = Program { looks_into_streams, ..Program::default() };
    for (index, (unit, module)) in (0..).zip(build.units.iter().zip(&modules)) {
        let id = UnitId(index);
        let watches = (watches.iter().zip(0..))
            .filter(|((unit, _), _)| *unit == id)
            .map(|((_, place), watch)| {
                let place = &unit.source.places[place.0 as usize];
                ((unit.source.functions[place.function.0 as usize].symbol.clone(), place.marker), watch)
            })
            .collect();
        let context =
            UnitContext { id, module, first_file: program.files.len() as u32, watches, functions: &functions };
        let is_blind = |symbol: &str| {
            module.function(symbol).is_some_and(|it| !it.is_declaration() && !functions.contains_key(&it))
        };
        let blind = context.watches.iter().filter(|((symbol, _), _)| is_blind(symbol));
        program.blind_watches.extend(blind.map(|((symbol, _), &watch)| (watch, symbol.clone())));
        program.files.extend(unit.plan.files.iter().cloned());
        for plan in &unit.plan.functions {
            let function = recorded[program.functions.len()];
            program.functions.push(lower_function(&context, &mut constants, function, plan));
        }
    }
    constants.finish(&mut program);
    Ok(program)
}
