//! Calls in a shared library that the executable or `LD_PRELOAD` can take over.
//!
//! In code for a shared library, a call of one of the unit's own exported functions goes through the function's symbol,
//! unless the optimiser inlines it. Recording changes what is inlined, so the plain code is optimised first to see
//! which calls remain. Those become calls that leave the unit, and the rest go straight to the body.

use retrocheck_frontend::library_calls::DEFINED_IN_UNIT;
use retrocheck_frontend::llvm::{Linkage, LlvmError, Module, Value};
use retrocheck_frontend::plan::unrecorded_functions;
use rustc_hash::{FxHashMap, FxHashSet};

/// The attribute that holds a call's number while the plain code is optimised.
const CALL_NUMBER: &str = "retrocheck-call";

/// The names of a caller and of its callee.
type Pair = (String, String);

/// The calls of the plain code, each with its number.
pub struct NumberedCalls(FxHashMap<Pair, Vec<usize>>);

/// For each call in order, whether the plain build makes it through the symbol.
#[derive(Default)]
pub struct Interposable(FxHashMap<Pair, Vec<bool>>);

pub fn calls_own_exports(bitcode: &[u8]) -> Result<bool, LlvmError> {
    Ok(!calls_of_exports(&Module::parse(bitcode)?).is_empty())
}

/// Also gives the bitcode in which the calls carry their numbers.
pub fn number_calls(plain_bitcode: &[u8]) -> Result<(NumberedCalls, Vec<u8>), LlvmError> {
    let module = Module::parse(plain_bitcode)?;
    let mut numbers = FxHashMap::<Pair, Vec<usize>>::default();
    for (number, call) in calls_of_exports(&module).into_iter().enumerate() {
        call.set_string_attribute(CALL_NUMBER, &number.to_string());
        numbers.entry(pair(call)).or_default().push(number);
    }
    Ok((NumberedCalls(numbers), module.bitcode()))
}

impl NumberedCalls {
    pub fn left_in(self, optimised_bitcode: &[u8]) -> Result<Interposable, LlvmError> {
        let module = Module::parse(optimised_bitcode)?;
        let calls = module.functions().into_iter().flat_map(Value::instructions).filter(|it| it.is_call());
        let left: FxHashSet<usize> =
            calls.filter_map(|call| call.string_attribute(CALL_NUMBER)?.parse().ok()).collect();
        let fates = |numbers: Vec<usize>| numbers.iter().map(|number| left.contains(number)).collect();
        Ok(Interposable(self.0.into_iter().map(|(pair, numbers)| (pair, fates(numbers))).collect()))
    }
}

impl Interposable {
    /// Makes these calls go to a declaration of the same symbol, of whose code neither the optimiser nor the plan
    /// assumes anything.
    pub fn call_through_symbols(&self, module: &Module) {
        if self.0.is_empty() {
            return;
        }
        let (calls, unrecorded) = (calls_of_exports(module), unrecorded_functions(module));
        let mut by_pair = FxHashMap::<Pair, Vec<Value>>::default();
        let recorded = calls.into_iter().filter(|call| !unrecorded.contains(&call.block().function()));
        recorded.for_each(|call| by_pair.entry(pair(call)).or_default().push(call));
        for (pair, siblings) in by_pair {
            let Some(fates) = self.0.get(&pair) else { continue };
            // A marker can keep dead code that the plain source loses at once, and then the calls do not line up.
            let fate_of_all = (fates.len() != siblings.len()).then(|| fates.contains(&true));
            let is_left = |position: usize| fate_of_all.unwrap_or_else(|| fates[position]);
            for call in (0..siblings.len()).filter(|&it| is_left(it)).map(|it| siblings[it]) {
                let symbol = module.declare_again(call.callee());
                symbol.add_string_attribute(DEFINED_IN_UNIT);
                call.set_callee(symbol);
                call.add_attribute("nobuiltin");
            }
        }
    }
}

fn calls_of_exports<'m>(module: &'m Module) -> Vec<Value<'m>> {
    let is_export = |callee: Value| {
        callee.is_function()
            && !callee.is_declaration()
            && callee.linkage() == Linkage::LLVMExternalLinkage
            && callee.has_default_visibility()
    };
    let instructions = module.functions().into_iter().flat_map(Value::instructions);
    instructions.filter(|it| it.is_call() && is_export(it.callee())).collect()
}

fn pair(call: Value) -> Pair {
    (call.block().function().name(), call.callee().name())
}
