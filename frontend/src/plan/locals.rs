//! Finding each source variable's storage, and each instruction's line, while the debug metadata is there.

use rustc_hash::FxHashMap;

use super::{Line, Storage};
use crate::llvm::{Module, Value};
use retrocheck_program::source::{SourceFunction, SourceModel};

/// The storage of the variables with one name on one line, in source order.
type Candidates = FxHashMap<(String, u32), Vec<Storage>>;

pub struct Locals<'a> {
    functions: FxHashMap<&'a str, &'a SourceFunction>,
    /// By the name of their function, which clang puts before a dot in theirs.
    statics: FxHashMap<String, Candidates>,
}

impl<'a> Locals<'a> {
    pub fn new(module: &Module, source: &'a SourceModel) -> Self {
        let mut statics = FxHashMap::<String, Candidates>::default();
        for variable in module.variables() {
            if let (Some((function, _)), Some(debug)) = (variable.symbol().split_once('.'), variable.debug_variable()) {
                let candidates = statics.entry(function.to_owned()).or_default();
                candidates.entry((debug.name, debug.line)).or_default().push(Storage::Global(variable.name()));
            }
        }
        Self { functions: source.functions.iter().map(|function| (&*function.symbol, function)).collect(), statics }
    }

    pub fn storage(&self, function: Value, instructions: &[Value]) -> Vec<Storage> {
        let Some(source) = self.functions.get(&*function.symbol()) else { return Vec::new() };
        let addresses: FxHashMap<Value, Storage> = (instructions.iter().copied().zip((0..).map(Storage::Instruction)))
            .chain(function.parameters().into_iter().zip((0..).map(Storage::Parameter)))
            .collect();
        let mut automatic = Candidates::default();
        for variable in instructions.iter().flat_map(|instruction| instruction.declared_variables()) {
            let storage = match (addresses.get(&variable.storage), variable.indirect) {
                (Some(storage), false) => storage.clone(),
                (Some(&Storage::Instruction(position)), true) => Storage::Indirect(position),
                _ => Storage::NotFound,
            };
            let storage = match () {
                () if variable.is_constant => Storage::Constant(Box::new(storage)),
                () if variable.has_constant_part => Storage::PartlyConstant(Box::new(storage)),
                () => storage,
            };
            automatic.entry((variable.name, variable.line)).or_default().push(storage);
        }

        let mut namesakes = FxHashMap::<_, Vec<usize>>::default();
        for (index, local) in source.locals.iter().enumerate() {
            namesakes.entry((local.is_static, &local.name, local.line)).or_default().push(index);
        }
        let mut storage = vec![Storage::NotFound; source.locals.len()];
        for ((is_static, name, line), indices) in namesakes {
            let candidates = if is_static { self.statics.get(&source.symbol) } else { Some(&automatic) };
            // Clang leaves out the variables of dead code. Then nothing says which namesake is which.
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

pub fn lines(instructions: &[Value], files: &mut Vec<String>) -> Vec<Line> {
    let mut lines: Vec<Line> = Vec::new();
    for (from, instruction) in (0..).zip(instructions) {
        let line = instruction.line();
        if line != 0 && lines.last().is_none_or(|last| last.line != line) {
            let name = instruction.file();
            let file = files.iter().rposition(|known| *known == name).unwrap_or_else(|| {
                files.push(name);
                files.len() - 1
            });
            lines.push(Line { from, file: file as u32, line });
        }
    }
    lines
}
