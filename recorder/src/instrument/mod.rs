//! Making a unit's code record itself, in two steps around the optimiser.
//!
//! The first step plans the unoptimised bitcode and lowers it for the archive, then adds calls of *markers*. A marker
//! touches only memory that the program cannot see, so the optimiser keeps markers in order and is otherwise free.
//! The second step turns the markers into stores through a cursor that lives in a register.

mod cleanups;
mod entries;
mod finish;
mod helpers;
mod hooks;
pub mod interposition;
pub mod labels;
mod library_pointers;
mod logs;
pub mod notes;
mod observation;
mod paths;
mod prepare;
mod privacy;
mod room;
mod strip_ub;
mod tails;
mod twins;
mod unobserved;

use std::path::PathBuf;

use retrocheck_frontend::llvm::{LlvmError, Module};
use retrocheck_frontend::plan::RecordingOptions;
use retrocheck_frontend::{PlanMismatch, lower, plan};
use retrocheck_program::archive::{HeaderCounts, UnitOp};
use retrocheck_program::source::SourceModel;
use retrocheck_program::{Level, Unit};
use retrocheck_traces::SealedUnit;
use retrocheck_traces::protocol::{
    UNIT_IS_POROUS, UNIT_LOGS_INPUTS, UNIT_RECORDS_CALLS, UNIT_SETS_FLOAT_MODE, UNIT_USES_LONG_DOUBLE,
};

use self::helpers::Emitter;
use self::interposition::Interposable;
use self::labels::Label;
use self::strip_ub::dead_ends::DeadEnds;
use self::tails::chains::{self, Chains};

pub struct Settings {
    pub recording: RecordingOptions,
    pub store: Option<PathBuf>,
    pub keep_debug_info: bool,
    pub optimises: bool,
    pub interposable: Interposable,
    pub labels: Vec<Label>,
}

#[derive(Debug, thiserror::Error)]
pub enum InstrumentError {
    #[error(transparent)]
    Llvm(#[from] LlvmError),
    #[error(transparent)]
    RecordingPlan(#[from] PlanMismatch),
}

pub struct Instrumented {
    /// What the optimiser is to work on.
    pub bitcode: Vec<u8>,
    /// Whether it may round floats in another mode than the one that constants are folded in.
    pub minds_float_mode: bool,
    optimises: bool,
    descriptor: Descriptor,
}

/// What the unit tells the runtime about itself.
struct Descriptor {
    archive: SealedUnit,
    function_count: usize,
    flags: u64,
    store: Option<PathBuf>,
}

pub fn instrument(
    marked_bitcode: &[u8],
    source: SourceModel,
    header_counts: HeaderCounts,
    settings: &Settings,
) -> Result<Instrumented, InstrumentError> {
    let mut module = Module::parse(marked_bitcode)?;
    prepare::settle_definitions(&mut module);
    strip_ub::fast_math::drop_from_calls(&module);
    cleanups::thread_jumps(&module);
    settings.interposable.call_through_symbols(&module);
    library_pointers::call_directly(&module);
    let chains = if settings.optimises { chains::find(&module) } else { Chains::default() };
    let plan = plan::plan_recording(&module, &source, &settings.recording, &chains.joins);
    let minds_float_mode = plan::minds_float_mode(&module, &source);
    plan::mark_partly_constant(&module);
    let code = lower(&Module::parse(&module.bitcode_without_debug_info())?, &source, &plan)?;
    let uses_long_double = code.libc_usage.uses_long_double;
    let is_porous = settings.recording.level == Level::Path || code.libc_usage.looks_into_streams;
    let sets_float_mode = code.functions.iter().flat_map(|it| &it.code).any(|op| matches!(op, UnitOp::SetFloatMode));
    let unit = Unit { level: settings.recording.level, source, code }.encode(header_counts);
    if !settings.keep_debug_info {
        module.strip_debug_info();
    }

    for label in &settings.labels {
        // SAFETY: the only handles that are held are to instructions.
        unsafe { label.link_into(&module) }?;
    }
    strip_ub::strip_globals(&module);
    // SAFETY: the only handles that are held are to instructions.
    unsafe { module.link_text(&helpers::before_optimising()) }?;
    let logs_inputs = settings.recording.level == Level::Inputs;
    let emitter = Emitter { logs_inputs, ..Emitter::new(&module) };
    chains.calls.iter().for_each(|call| call.add_string_attribute(tails::CHAINED));
    let mut functions: Vec<_> = plan.functions.iter().filter_map(|it| Some((module.function(&it.name)?, it))).collect();
    let (mut calls_within, mut tail_calls) = (Vec::new(), Vec::new());
    for (function, plan) in &mut functions {
        let instructions = function.instructions();
        let own_calls = paths::calls_within(&instructions, plan);
        let is_private = settings.recording.is_private(*function);
        // Privacy ends when its function returns.
        tail_calls.push(if is_private { Vec::new() } else { tails::forced::chained_calls(&instructions, plan) });
        let dead_ends = DeadEnds::find(&instructions, plan);
        paths::record(&emitter, &instructions, plan);
        dead_ends.guard(&emitter);
        strip_ub::strip_function(&emitter, *function, &instructions);
        if is_private || plan.run_logs.is_some() {
            *function = entries::outside_recursion(&emitter, *function, &own_calls, settings.keep_debug_info);
        }
        if is_private {
            entries::make_private(&emitter, *function);
        }
        calls_within.extend(own_calls);
    }
    if settings.optimises {
        unobserved::add_copies(&emitter, &functions);
    }
    entries::announce(&emitter, &functions, &calls_within, &tail_calls, settings.keep_debug_info);
    emitter.hide_helpers();
    drop(emitter);
    // Even at -O0, functions that only annotations may call must not be linked.
    module.run_passes(c"globaldce")?;
    module.verify()?;

    let descriptor = Descriptor {
        archive: SealedUnit::new(&unit.own, &unit.shared),
        function_count: plan.functions.len(),
        flags: hooks::unit_flags(&module)
            | if logs_inputs { UNIT_LOGS_INPUTS } else { 0 }
            | if is_porous { UNIT_IS_POROUS } else { 0 }
            | if sets_float_mode { UNIT_SETS_FLOAT_MODE } else { 0 }
            | if uses_long_double { UNIT_USES_LONG_DOUBLE } else { 0 }
            | if settings.recording.record_functions.is_empty() { 0 } else { UNIT_RECORDS_CALLS },
        store: settings.store.clone(),
    };
    Ok(Instrumented { bitcode: module.bitcode(), minds_float_mode, optimises: settings.optimises, descriptor })
}

impl Instrumented {
    /// Gives bitcode that is ready for code generation, and must not be optimised again. Tidying it moves variables
    /// to registers, where a debugger may lose them.
    pub fn finish(
        &self,
        optimised_bitcode: &[u8],
        may_tidy: bool,
        keep_debug_info: bool,
    ) -> Result<Vec<u8>, LlvmError> {
        let mut module = Module::parse(optimised_bitcode)?;
        if !keep_debug_info {
            module.strip_debug_info();
        }
        finish::lower_markers(&module, &self.descriptor, self.optimises)?;
        module.run_passes(c"always-inline,globaldce")?;
        notes::require_runtime(&mut module)?;
        if may_tidy {
            module.run_passes(c"function(sroa,early-cse)")?;
        }
        strip_ub::reveal(&mut module);
        strip_ub::settle_copies(&module);
        strip_ub::distrust_upper_bits(&module);
        strip_ub::keep_float_choices(&module);
        notes::note_imports(&module);
        notes::note_variables(&module);
        module.verify()?;
        Ok(module.bitcode())
    }
}
