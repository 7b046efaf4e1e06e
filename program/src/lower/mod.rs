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
mod parts;
mod registers;
mod restrictions;
mod scopes;
mod symbols;
mod vector_intrinsics;

use std::cell::OnceCell;

use rustc_hash::FxHashMap;

use self::constants::Constants;
use self::function::lower_function;
use self::symbols::Symbols;
use crate::ir::{FunctionId, Program};
use crate::library::Usage;
use crate::llvm::{Module, Value};
use crate::source::{PlaceId, SourceFunctionId, SourceModel};
use crate::{Build, ProgramError, UnitId};

/// What lowering a function needs to know of its unit.
struct UnitContext<'a> {
    id: UnitId,
    module: &'a Module,
    source_functions: FxHashMap<&'a str, SourceFunctionId>,
    source: &'a SourceModel,
    /// Where the unit's files start in [`Program::files`].
    first_file: u32,
    /// By function symbol and marker. Returns have none.
    watches: FxHashMap<(String, Option<u32>), u32>,
    functions: &'a FxHashMap<Value, FunctionId>,
    /// Whether a typedef or a macro may make a compound literal `const`. Few units need the answer.
    hides_const: OnceCell<bool>,
    marks_parts: bool,
}

/// Where in a unit replay is to tell of each visit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Watch {
    Place(PlaceId),
    /// Just before each return, once the result is known.
    Return(SourceFunctionId),
}

/// Links and lowers a build. Only what is in `watches` leaves an op, which carries its position there.
/// `marks_parts` asks for [`crate::ir::Op::Confine`].
pub fn lower(build: &Build, watches: &[(UnitId, Watch)], marks_parts: bool) -> Result<Program, ProgramError> {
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
    let mut program = Program { looks_into_streams, libc_usage: Usage::of(&modules), ..Program::default() };
    for (index, (unit, module)) in (0..).zip(build.units.iter().zip(&modules)) {
        let id = UnitId(index);
        let watches = (watches.iter().zip(0..))
            .filter(|((unit, _), _)| *unit == id)
            .map(|(&(_, watch), position)| {
                let (function, marker) = match watch {
                    Watch::Place(place) => (unit.source.place(place).function, Some(unit.source.place(place).marker)),
                    Watch::Return(function) => (function, None),
                };
                ((unit.source.functions[function.0 as usize].symbol.clone(), marker), position)
            })
            .collect();
        let context = UnitContext {
            id,
            module,
            source: &unit.source,
            source_functions: (unit.source.functions.iter().zip(0..))
                .map(|(it, id)| (&*it.symbol, SourceFunctionId(id)))
                .collect(),
            first_file: program.files.len() as u32,
            watches,
            functions: &functions,
            hides_const: OnceCell::new(),
            marks_parts,
        };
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
