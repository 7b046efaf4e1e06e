//! What C forbids of a variable though its bitcode allows it: a write to a `const` one, and a use after its block.

use retrocheck_program::archive::{Restriction, UnitOp};
use retrocheck_program::source::{Local, LocalId, Place, SourceFile, SourceFunctionId, SourceModel};
use rustc_hash::FxHashMap;

use super::UnitContext;
use super::function::Lowering;
use super::scopes::{Crossings, crossings, is_in_sight};
use crate::llvm::{Opcode, Value};
use crate::plan::{FunctionPlan, VariableAddress};
use crate::uses::{is_address_taken, is_lifetime_marker, place_marker};

#[derive(Default)]
pub struct Restrictions<'m> {
    /// The variables that may be `const`, each as in [`Restriction::Writable`].
    constants: FxHashMap<Value<'m>, Option<bool>>,
    /// The parameters that point to a variable which may be `const`, in memory that the caller gave.
    borrowed_constants: Vec<Value<'m>>,
    crossings: Crossings<'m>,
    /// The `const` variables that a cast assigns to. They get objects, so that `explore` sees the write.
    pub assigned_constants: Vec<Value<'m>>,
}

impl<'m> Restrictions<'m> {
    /// Also says of each of the function's locals whether it is writable.
    pub fn of(
        unit: &UnitContext<'m>,
        function: Value<'m>,
        plan: &FunctionPlan,
        instructions: &[Value<'m>],
    ) -> (Self, Vec<Option<bool>>) {
        let Some(&id) = unit.source_functions.get(&*function.symbol()) else { return Default::default() };
        let source = &unit.source.functions[id.0 as usize];
        let text = &unit.source.files[source.file.0 as usize].text;
        let text = text.get(source.span.start as usize..source.span.end as usize).unwrap_or_default();
        let text = String::from_utf8_lossy(text);
        let seem_constant = names_after_const(&text);
        let is_writable = |(storage, local): (&VariableAddress, &Local)| match storage {
            VariableAddress::Constant(_) => Some(false),
            VariableAddress::PartlyConstant(_) => None,
            // Archives of the first format do not mark constants.
            _ => (!seem_constant.contains(&local.name)).then_some(true),
        };
        let writable: Vec<Option<bool>> = plan.locals.iter().zip(&source.locals).map(is_writable).collect();
        let variables: Vec<Option<Value>> = plan.locals.iter().map(|it| variable(it, instructions)).collect();
        let constants = variables.iter().zip(&writable).filter(|(_, writable)| **writable != Some(true));
        let mut constants: FxHashMap<Value, Option<bool>> =
            constants.filter_map(|(&variable, &writable)| Some((variable?, writable))).collect();
        for (variable, writable) in &mut constants {
            // While a callee builds it, it is a variable of the callee's, which need not be `const`.
            let is_built = |it: Value| it.is_call() && it.builds_result_in_place() && it.operand(0) == *variable;
            *writable = writable.filter(|_| !variable.users().any(is_built));
        }
        let doubtful = plan.locals.iter().zip(&writable).filter(|(_, writable)| **writable != Some(true));
        let borrowed_constants = doubtful.filter_map(|(storage, _)| parameter(storage, function)).collect();
        let is_nameless = |it: &&Value| it.is(Opcode::LLVMAlloca) && !variables.contains(&Some(**it));
        let mut literals = instructions.iter().filter(is_nameless).filter(|&&it| is_address_taken(it)).peekable();
        let hides_const = || *unit.hides_const.get_or_init(|| unit.source.files.iter().any(hides_const));
        if literals.peek().is_some() && (has_constant_literal(&text) || hides_const()) {
            // Nothing says which of the nameless objects it is.
            constants.extend(literals.map(|&it| (it, None)));
        }
        let assigned_constants = assigned_constants(unit.source, id, (&variables, &writable), instructions);
        let crossings = crossings(unit.source, id, &variables, instructions);
        (Self { constants, borrowed_constants, crossings, assigned_constants }, writable)
    }
}

/// A store is no initialiser if its variable is already in sight at the place before it.
fn assigned_constants<'m>(
    source: &SourceModel,
    function: SourceFunctionId,
    (variables, writable): (&[Option<Value<'m>>], &[Option<bool>]),
    instructions: &[Value<'m>],
) -> Vec<Value<'m>> {
    let locals = variables.iter().zip(writable).zip(0..).filter(|((_, writable), _)| **writable == Some(false));
    let constants: FxHashMap<Value, LocalId> =
        locals.filter_map(|((&it, _), index)| Some((it?, LocalId(index)))).collect();
    if constants.is_empty() {
        return Vec::new();
    }
    let places: FxHashMap<u32, &Place> = source.places_of(function).map(|(_, it)| (it.marker, it)).collect();
    let (mut latest, mut declarations, mut assigned) = (None::<&Place>, FxHashMap::default(), Vec::new());
    for &instruction in instructions {
        if let Some(marker) = place_marker(instruction) {
            latest = places.get(&marker).copied();
        } else if is_lifetime_marker(instruction) {
            let statement = latest.and_then(|place| Some(place.next.as_ref()?.span));
            declarations.extend(instruction.operands().map(|variable| (variable, statement)));
        } else if instruction.is(Opcode::LLVMStore)
            && let (Some(&local), Some(place)) = (constants.get(&instruction.operand(1)), latest)
        {
            // A statement expression in the initialiser has places of its own.
            let is_in_declaration =
                declarations.remove(&instruction.operand(1)).flatten().is_some_and(|span| place.is_within(span));
            assigned.extend((is_in_sight(source, place, local) && !is_in_declaration).then(|| instruction.operand(1)));
        }
    }
    assigned
}

fn variable<'m>(storage: &VariableAddress, instructions: &[Value<'m>]) -> Option<Value<'m>> {
    match storage {
        VariableAddress::Instruction(position) => instructions.get(*position as usize).copied(),
        VariableAddress::Constant(storage) | VariableAddress::PartlyConstant(storage) => {
            variable(storage, instructions)
        }
        _ => None,
    }
}

/// The parameter that points to a variable: a struct that is passed by value, or built where it will be returned.
fn parameter<'m>(storage: &VariableAddress, function: Value<'m>) -> Option<Value<'m>> {
    match storage {
        VariableAddress::Parameter(index) => function.parameters().get(*index as usize).copied(),
        VariableAddress::Indirect(_) => {
            function.parameters().first().copied().filter(|_| function.builds_result_in_place())
        }
        VariableAddress::Constant(storage) | VariableAddress::PartlyConstant(storage) => parameter(storage, function),
        _ => None,
    }
}

/// The last word of each declarator that has a `const` after its last `*`.
fn names_after_const(text: &str) -> Vec<String> {
    let declarators = text.split_inclusive([';', '{', '(', ')', ',', '=', '[', '*']).filter(|it| !it.ends_with('*'));
    let names = declarators.filter_map(|declarator| {
        let mut words = declarator.split(|it: char| !it.is_alphanumeric() && it != '_').filter(|it| !it.is_empty());
        words.find(|&word| word == "const").and_then(|_| words.next_back())
    });
    names.map(str::to_owned).collect()
}

/// Whether a function's body has something like `(const int[]){`.
fn has_constant_literal(text: &str) -> bool {
    let heads = text.split('{').skip(1).filter_map(|before| before.trim_end().strip_suffix(')'));
    let mut types = heads.filter_map(|head| head.rsplit(['(', '*']).next());
    types.any(|it| it.split(|it: char| !it.is_alphanumeric() && it != '_').any(|word| word == "const"))
}

/// Whether a file has a typedef or a macro that can make a literal `const` where the word is not written.
fn hides_const(file: &SourceFile) -> bool {
    let text = String::from_utf8_lossy(&file.text).replace("\\\n", "");
    let mut types = text.split("typedef").skip(1).filter_map(|rest| rest.split([';', '{', '(']).next());
    let mut directives = text.lines().filter(|line| line.trim_start().starts_with('#'));
    types.any(|it| !names_after_const(it).is_empty()) || directives.any(has_constant_literal)
}

impl<'m> Lowering<'_, 'm> {
    /// Says whether a variable that has just got its object may be written, unless it certainly may.
    pub fn restrict_writes(&mut self, variable: Value<'m>) -> Option<()> {
        match self.restrictions.constants.get(&variable) {
            Some(&writable) => self.restrict(variable, Restriction::Writable(writable)),
            None => Some(()),
        }
    }

    /// Lowers an instruction, with the scopes that end and begin there.
    pub fn restricted_instruction(&mut self, instruction: Value<'m>) -> Option<()> {
        for parameter in std::mem::take(&mut self.restrictions.borrowed_constants) {
            self.restrict(parameter, Restriction::Writable(None))?;
        }
        let Some(crossing) = self.restrictions.crossings.remove(&instruction) else {
            return self.instruction(instruction);
        };
        crossing.before.into_iter().try_for_each(|(it, is_out)| self.restrict(it, Restriction::OutOfScope(is_out)))?;
        self.instruction(instruction)?;
        crossing.begun_after.into_iter().try_for_each(|it| self.restrict(it, Restriction::OutOfScope(false)))
    }

    fn restrict(&mut self, variable: Value<'m>, restriction: Restriction) -> Option<()> {
        let variable = self.own_scalar(variable)?;
        self.emit(UnitOp::Restrict { variable, restriction });
        Some(())
    }
}
