//! What a recorded object tells its link.

use retrocheck_program::llvm::{LlvmError, Module};

/// Holds a string for each function that `--private` or `--record-fn` applied to. It is not loaded, so it outlasts
/// `strip`, version scripts and `--gc-sections`, and it is there for a static function that has left no symbol.
pub const NAMED_FUNCTIONS_SECTION: &str = ".retrocheck.named";

/// Each recorded object needs this symbol, so that a linker that was not given the runtime says what to do.
pub const RUNTIME_SYMBOL: &str = "__retrocheck_runtime__link_this_with_retrocheck_cc_or_retrocheck_cxx";

/// The string in [`NAMED_FUNCTIONS_SECTION`].
pub fn named_function(option: &str, function: &str) -> String {
    format!("{option}={function}")
}

pub fn note_named_function(module: &Module, option: &str, function: &str) {
    let bytes: String = named_function(option, function).bytes().map(|byte| format!("{byte},")).collect();
    module.append_assembly(&format!(
        ".pushsection {NAMED_FUNCTIONS_SECTION},\"\",@progbits\n.byte {bytes}0\n.popsection"
    ));
}

pub fn require_runtime(module: &Module) -> Result<(), LlvmError> {
    module.link_text(&format!(
        "@{RUNTIME_SYMBOL} = external hidden global i8\n\
         @rc.runtime = internal constant ptr @{RUNTIME_SYMBOL}\n\
         @llvm.used = appending global [1 x ptr] [ptr @rc.runtime], section \"llvm.metadata\"\n"
    ))
}
