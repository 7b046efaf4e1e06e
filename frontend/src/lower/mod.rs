//! Lowering: from one unit's bitcode and plan to the code that is archived.

mod address_use;
mod calls;
mod constants;
mod control;
mod float_intrinsics;
mod function;
mod instruction;
mod intrinsics;
mod layout;
mod libc_usage;
mod memory;
mod parts;
mod registers;
mod restrictions;
mod scopes;
mod strict_floats;
mod symbols;
mod vector_intrinsics;

use std::cell::OnceCell;

use retrocheck_program::archive::UnitCode;
use retrocheck_program::source::{SourceFunctionId, SourceModel};
use rustc_hash::FxHashMap;

use self::constants::Constants;
use self::function::lower_function;
use self::libc_usage::libc_usage;
use self::parts::DeclaredTypes;
use self::symbols::SymbolTable;
use crate::llvm::{Module, Value};
use crate::plan::{Captures, RecordingPlan, fits};

/// What lowering a function needs to know of its unit.
struct UnitContext<'a> {
    module: &'a Module,
    source_functions: FxHashMap<&'a str, SourceFunctionId>,
    source: &'a SourceModel,
    /// The position of each recorded function in the plan.
    functions: &'a FxHashMap<Value<'a>, u32>,
    /// Whether a typedef or a macro may make a compound literal `const`. Few units need the answer.
    hides_const: OnceCell<bool>,
    declared_types: DeclaredTypes<'a>,
    captures: Captures<'a>,
}

/// The bitcode is not what the plan was drawn up for.
#[derive(Debug, thiserror::Error)]
#[error("the plan for `{function}` does not fit its code")]
pub struct PlanMismatch {
    pub function: String,
}

/// `module` must be freshly read from bitcode without debug metadata. One that has been edited in memory keeps dead
/// constants and types, which would count as uses.
pub fn lower(module: &Module, source: &SourceModel, plan: &RecordingPlan) -> Result<UnitCode, PlanMismatch> {
    let recorded = plan.functions.iter().map(|plan| {
        let function = module.function(&plan.name).filter(|&it| !it.is_declaration() && fits(it, plan));
        function.ok_or_else(|| PlanMismatch { function: plan.name.clone() })
    });
    let recorded: Vec<Value> = recorded.collect::<Result<_, _>>()?;
    let context = UnitContext {
        module,
        source,
        source_functions: source.functions.iter().map(|it| &*it.symbol).zip((0..).map(SourceFunctionId)).collect(),
        functions: &recorded.iter().copied().zip(0..).collect(),
        hides_const: OnceCell::new(),
        declared_types: DeclaredTypes::of(source),
        captures: address_use::captures(&recorded, plan),
    };
    let mut constants = Constants::new(SymbolTable::of(module, context.functions));
    constants.initialise_variables(module);
    let functions = recorded.iter().zip(&plan.functions);
    let functions =
        functions.map(|(&function, plan)| lower_function(&context, &mut constants, function, plan)).collect();
    let (symbols, constants) = constants.finish();
    let (files, assembly, libc_usage) = (plan.files.clone(), module.assembly(), libc_usage(module));
    Ok(UnitCode { symbols, constants, functions, files, assembly, libc_usage })
}
