//! Taking away the optimiser's licence to compute anything other than what replay will.
//!
//! Replay follows the archived instructions, whatever the program has promised of them. So a promise reaches the
//! optimiser only if a list here lets it through.

mod attributes;
mod choices;
mod conceal;
mod copies;
pub mod dead_ends;
pub mod fast_math;
mod instructions;
mod library_calls;
mod upper_bits;
mod variables;

use retrocheck_frontend::llvm::{Module, Value};

pub use self::choices::keep_float_choices;
pub use self::conceal::reveal;
pub use self::copies::settle_copies;
pub use self::library_calls::may_be_rewritten;
pub use self::upper_bits::distrust_upper_bits;
pub use self::variables::{is_fixed_variable, is_initialisation};
use super::helpers::Emitter;

/// Strips the promises that functions and variables make. It must come before the recorder's helpers are added, since
/// those keep their attributes.
pub fn strip_globals(module: &Module) {
    for function in module.functions().into_iter().filter(|it| !it.name().starts_with("llvm.")) {
        attributes::filter_function(function);
    }
    library_calls::forbid_rewriting(module);
    for variable in module.variables().into_iter().filter(|it| it.is_declaration()) {
        variable.set_read_only(false);
        variable.set_alignment(1);
    }
}

/// Strips the promises in a function's body. `own` are its instructions, without those that recording added.
pub fn strip_function(emitter: &Emitter, function: Value, own: &[Value]) {
    function.add_attribute("null_pointer_is_valid");
    let mut own = own.to_vec();
    variables::define(emitter, function, &mut own);
    own.into_iter().for_each(|instruction| instructions::strip(emitter, instruction));
}
