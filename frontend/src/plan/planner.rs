//! Drawing up the plan for a unit.

use petgraph::graph::DiGraph;
use retrocheck_program::Level;
use retrocheck_program::archive::ParameterLog;
use retrocheck_program::source::SourceModel;
use rustc_hash::{FxHashMap, FxHashSet};

use super::blocks::split;
use super::known_values::KnownValues;
use super::locals::{VariableFinder, lines};
use super::numbering::number;
use super::observation::{ObservationPolicy, Reach};
use super::sites::{AddressSlots, LogPolicy};
use super::{FunctionPlan, PlanStep, RecordingPlan, commits, rounding};
use crate::llvm::{Module, Opcode, Shape, Value};
use crate::uses::is_called_indirectly;

/// What the user asks to have recorded.
#[derive(Clone, Debug, Default)]
pub struct RecordingOptions {
    pub level: Level,
    /// Each outermost call of one of these is to be a run.
    pub record_functions: Vec<String>,
    /// No input is logged while one of these runs.
    pub private_functions: Vec<String>,
}

impl RecordingOptions {
    pub fn is_private(&self, function: Value) -> bool {
        self.private_functions.contains(&function.symbol())
    }
}

/// `module` is unoptimised and has its debug metadata. An acyclic region ends before each instruction in `cuts`.
pub fn plan_recording(
    module: &Module,
    source: &SourceModel,
    recording: &RecordingOptions,
    cuts: &FxHashSet<Value>,
) -> RecordingPlan {
    let record_functions = &recording.record_functions;
    let unrecorded = unrecorded_functions(module);
    let functions: Vec<Value> = module
        .functions()
        .into_iter()
        .filter(|function| !function.is_declaration() && !unrecorded.contains(function))
        .collect();
    let called_within: FxHashSet<Value> =
        functions.iter().copied().filter(|&function| is_called_within(function)).collect();
    let begins_runs = |function: Value| record_functions.contains(&function.symbol());
    let known_values =
        KnownValues::of(&functions, &called_within, |function| is_open(function) || begins_runs(function));
    let reach = Reach::of(
        module,
        called_within.iter().copied().filter(|&function| {
            recording.level == Level::Inputs && !begins_runs(function) && !recording.is_private(function)
        }),
    );
    let locals = VariableFinder::new(module, source);
    let has_handlers = commits::has_handlers(module);
    let minds_float_mode = rounding::minds_float_mode(module, source);

    let mut plan = RecordingPlan::default();
    let (mut silent, slots) = (FxHashSet::default(), AddressSlots::default());
    for function in callees_first(&functions) {
        let instructions = function.instructions();
        let level = if recording.is_private(function) { Level::Path } else { recording.level };
        let observation = ObservationPolicy::new(&instructions, &reach);
        let sites = LogPolicy {
            level,
            observation: &observation,
            called_within: &called_within,
            silent: &silent,
            known_values: &known_values,
            slots: &slots,
        };
        let mut sites: Vec<_> = instructions.iter().map(|&instruction| sites.of(instruction)).collect();
        if minds_float_mode {
            rounding::add_steps(&instructions, &mut sites, level);
        }
        // A private function too must say where it synchronises. The runtime withholds what it observes.
        if recording.level == Level::Inputs {
            observation.add_steps(&mut sites, &slots);
        }
        commits::add_steps(&instructions, &mut sites, has_handlers);
        let has_logging_site = sites.iter().any(|site| site.cuts);
        for (site, instruction) in sites.iter_mut().zip(&instructions) {
            site.cuts |= cuts.contains(instruction);
        }
        let steps = number(split(&instructions, &mut sites, &known_values), |block| {
            let own = |position: u32| sites[position as usize].steps.iter().map(move |step| (position, step.clone()));
            (block.first..=block.last).flat_map(own).collect()
        });

        // The record of an observed load may stand anywhere, so it needs no cut.
        let needs_no_cut = |step: &PlanStep| {
            matches!(
                step,
                PlanStep::Cut { writes: false, .. } | PlanStep::Iteration | PlanStep::Observe | PlanStep::Locate(_)
            )
        };
        if !has_logging_site && !begins_runs(function) && steps.iter().all(|(_, step)| needs_no_cut(step)) {
            silent.insert(function);
        }
        let lines = lines(&instructions, &mut plan.files);
        plan.functions.push(FunctionPlan {
            name: function.name(),
            open: is_open(function),
            silent: silent.contains(&function),
            closed: reach.closed.contains(&function),
            callback_logs: callback_logs(function, level, recording.is_private(function)),
            run_logs: begins_runs(function).then(|| parameter_logs(function, level)),
            steps,
            locals: locals.storage(function, &instructions),
            lines,
        });
    }
    plan
}

/// The functions that must stay as they are: naked ones, and those that resolve an `ifunc`, which may run before
/// the thread has its storage.
pub fn unrecorded_functions<'m>(module: &'m Module) -> FxHashSet<Value<'m>> {
    let mut found: FxHashSet<Value> = module.functions().into_iter().filter(|f| f.has_attribute("naked")).collect();
    let mut pending: Vec<Value> = module.ifuncs().into_iter().map(|ifunc| ifunc.operand(0)).collect();
    while let Some(function) = pending.pop() {
        if function.is_function() && found.insert(function) {
            pending.extend(function.instructions().into_iter().filter(|call| call.is_call()).map(Value::callee));
        }
    }
    found
}

fn is_open(function: Value) -> bool {
    !function.is_local_to_unit() || is_called_indirectly(function) || has_forced_tail_call(function)
}

fn has_forced_tail_call(function: Value) -> bool {
    function.instructions().into_iter().any(Value::is_forced_tail_call)
}

/// Whether calls from its own unit can go straight to its body. An open function then gets a wrapper for other
/// callers, which cannot pass on variable arguments or a `musttail` call, and must not come between a label and its
/// address.
fn is_called_within(function: Value) -> bool {
    let has_computed_goto = || function.blocks().iter().any(|block| block.terminator().is(Opcode::LLVMIndirectBr));
    function.is_strong_definition()
        && (!is_open(function)
            || !(function.value_type().is_variadic() || has_computed_goto() || has_forced_tail_call(function)))
}

fn callees_first<'m>(functions: &[Value<'m>]) -> Vec<Value<'m>> {
    let mut graph = DiGraph::<Value, ()>::new();
    let nodes: FxHashMap<Value, _> = functions.iter().map(|&function| (function, graph.add_node(function))).collect();
    for function in functions {
        for call in function.users().filter(|user| user.is_call()) {
            if let Some(&caller) = nodes.get(&call.block().function()) {
                graph.add_edge(caller, nodes[function], ());
            }
        }
    }
    petgraph::algo::kosaraju_scc(&graph).into_iter().flatten().map(|node| graph[node]).collect()
}

fn callback_logs(function: Value, level: Level, is_private: bool) -> Vec<ParameterLog> {
    let mut logs = parameter_logs(function, level);
    if function.name() == "main" && !function.is_local_to_unit() {
        let list = match level {
            _ if is_private => ParameterLog::Nothing,
            Level::Path => ParameterLog::Lengths,
            Level::Inputs => ParameterLog::Strings,
        };
        for ((log, parameter), (shape, wanted)) in logs
            .iter_mut()
            .zip(function.parameters())
            .zip([(Shape::Integer(32), ParameterLog::Value), (Shape::Pointer, list)])
        {
            if parameter.ty().shape() == shape {
                *log = wanted;
            }
        }
    }
    logs
}

fn parameter_logs(function: Value, level: Level) -> Vec<ParameterLog> {
    let log = |_| if level == Level::Inputs { ParameterLog::Value } else { ParameterLog::Nothing };
    function.parameters().into_iter().map(log).collect()
}
