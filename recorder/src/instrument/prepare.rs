//! Deciding, before anything is archived, which function bodies belong to the unit.

use retrocheck_frontend::llvm::{Linkage, Module};
use retrocheck_program::library;

/// The function that indexing adds so that clang emits unused statics.
const USER_OF_STATICS: &str = "__retrocheck_keep";

pub fn settle_definitions(module: &mut Module) {
    if let Some(user) = module.function(USER_OF_STATICS) {
        // SAFETY: the module is borrowed exclusively, and this is the only handle into it.
        unsafe { user.delete_function() };
    }
    // Such a body is only an offer to inline, so nothing says whether it or the library's would run.
    for function in module.functions().into_iter().filter(|it| it.linkage() == Linkage::LLVMAvailableExternallyLinkage)
    {
        if library::prefers_row(&function.symbol()) {
            let declaration = module.add_function("", function.value_type());
            declaration.take_place_of(function, "");
            declaration.set_linkage(Linkage::LLVMExternalLinkage);
            // SAFETY: the other handles are to other functions.
            unsafe { function.delete_function() };
        } else {
            function.set_linkage(Linkage::LLVMInternalLinkage);
        }
    }
}
