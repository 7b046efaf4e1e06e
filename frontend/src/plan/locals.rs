//! Finding each source variable's storage, and each instruction's line, while the debug metadata is there.

use retrocheck_program::source::{SourceFunction, SourceModel};
use rustc_hash::FxHashMap;

use super::{LineStart, VariableAddress};
use crate::llvm::{Module, Value};

/// The storage of the variables with one name on one line, in source order.
type AddressesByName = FxHashMap<(String, u32), Vec<VariableAddress>>;

pub struct VariableFinder<'a> {
    functions: FxHashMap<&'a str, &'a SourceFunction>,
    /// The static locals, by the name of their function. Clang calls each `FUNCTION.NAME`.
    statics: FxHashMap<String, AddressesByName>,
}

impl<'a> VariableFinder<'a> {
    pub fn new(module: &Module, source: &'a SourceModel) -> Self {
        let mut statics = FxHashMap::<String, AddressesByName>::default();
        for variable in module.variables() {
            if let (Some((function, _)), Some(debug)) = (variable.symbol().split_once('.'), variable.debug_variable()) {
                let candidates = statics.entry(function.to_owned()).or_default();
                candidates.entry((debug.name, debug.line)).or_default().push(VariableAddress::Global(variable.name()));
            }
        }
        Self { functions: source.functions.iter().map(|function| (&*function.symbol, function)).collect(), statics }
    }

    pub fn storage(&self, function: Value, instructions: &[Value]) -> Vec<VariableAddress> {
        let Some(source) = self.functions.get(&*function.symbol()) else { return Vec::new() };
        let addresses: FxHashMap<Value, VariableAddress> =
            (instructions.iter().copied().zip((0..).map(VariableAddress::Instruction)))
                .chain(function.parameters().into_iter().zip((0..).map(VariableAddress::Parameter)))
                .collect();
        let mut automatic = AddressesByName::default();
        for variable in instructions.iter().flat_map(|instruction| instruction.declared_variables()) {
            let storage = match (addresses.get(&variable.storage), variable.indirect) {
                (Some(storage), false) => storage.clone(),
                (Some(&VariableAddress::Instruction(position)), true) => VariableAddress::Indirect(position),
                _ => VariableAddress::NotFound,
            };
            let storage = match () {
                () if variable.is_constant => VariableAddress::Constant(Box::new(storage)),
                () if variable.has_constant_part => VariableAddress::PartlyConstant(Box::new(storage)),
                () => storage,
            };
            automatic.entry((variable.name, variable.line)).or_default().push(storage);
        }

        let mut namesakes = FxHashMap::<_, Vec<usize>>::default();
        for (index, local) in source.locals.iter().enumerate() {
            namesakes.entry((local.is_static, &local.name, local.line)).or_default().push(index);
        }
        let mut storage = vec![VariableAddress::NotFound; source.locals.len()];
        for ((is_static, name, line), indices) in namesakes {
            let candidates = if is_static { self.statics.get(&source.symbol) } else { Some(&automatic) };
            // Clang leaves out the variables of dead code. If some of those with one name and line are missing, nothing
            // says which.
            let found = candidates.and_then(|candidates| candidates.get(&(name.clone(), line)));
            for (&index, found) in
                indices.iter().zip(found.filter(|found| found.len() == indices.len()).into_iter().flatten())
            {
                storage[index] = found.clone();
            }
        }
        storage
    }
}

/// The mark of a global variable with a `const` member, which outlasts the debug metadata.
pub const PARTLY_CONSTANT: &str = "retrocheck.partly_constant";

pub fn mark_partly_constant(module: &Module) {
    let has_constant_part = |it: &Value| it.debug_variable().is_some_and(|it| it.has_constant_part && !it.is_constant);
    module.variables().into_iter().filter(has_constant_part).for_each(|it| it.mark_global(PARTLY_CONSTANT));
}

pub fn lines(instructions: &[Value], files: &mut Vec<String>) -> Vec<LineStart> {
    let mut lines: Vec<LineStart> = Vec::new();
    for (from, instruction) in (0..).zip(instructions) {
        let line = instruction.line();
        if line != 0 && lines.last().is_none_or(|last| last.line != line) {
            let name = instruction.file();
            let file = files.iter().rposition(|known| *known == name).unwrap_or_else(|| {
                files.push(name);
                files.len() - 1
            });
            lines.push(LineStart { from, file: file as u32, line });
        }
    }
    lines
}
