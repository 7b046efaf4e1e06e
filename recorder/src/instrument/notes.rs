//! What a recorded object tells its link.

use retrocheck_frontend::llvm::{Linkage, LlvmError, Module, Value};
use retrocheck_program::library::has_row;

/// Holds a string for each function that `--private` or `--record-fn` applied to. It is not loaded, so it outlasts
/// `strip`, version scripts and `--gc-sections`, and it is there for a static function that has left no symbol.
pub const NAMED_FUNCTIONS_SECTION: &str = ".retrocheck.named";

/// Holds the name of each function of libc's that the object was compiled to use. No finished link keeps it.
pub const IMPORTS_SECTION: &str = ".retrocheck.imports";

/// Holds the name of each public variable that the object defines or uses, and at its start a relocation that names
/// the variable's symbol. No finished link keeps it.
pub const VARIABLES_SECTION: &str = ".retrocheck.variables";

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

/// `objcopy`, or `--wrap` in a partial link, can rename a symbol. The link then finds a noted name missing.
pub fn note_imports(module: &Module) {
    // Without `nobuiltin`, a call may become instructions.
    let is_imported = |function: &Value| {
        function.is_declaration()
            && function.linkage() == Linkage::LLVMExternalLinkage
            && function.has_attribute("nobuiltin")
            && function.users().next().is_some()
    };
    let names = module.functions().into_iter().filter(is_imported).map(Value::symbol);
    for name in names.filter(|name| has_row(name)) {
        // The symbol stays even if code generation drops its last use.
        module.append_assembly(&format!(
            ".globl {name}\n.pushsection {IMPORTS_SECTION},\"e\",@progbits\n.asciz \"{name}\"\n.popsection"
        ));
    }
}

/// If a variable is renamed in the object, its relocation follows, and the link sees both names.
pub fn note_variables(module: &Module) {
    let is_public = |variable: &Value| {
        !variable.is_local_to_unit() && (!variable.is_declaration() || variable.users().next().is_some())
    };
    let is_plain = |name: &str| name.chars().all(|it| it.is_alphanumeric() || it == '_' || it == '$');
    for variable in module.variables().into_iter().filter(is_public) {
        let name = variable.symbol();
        // The linker refuses a use that is not thread-local of a definition that is.
        let kind = if variable.is_thread_local() { format!(".type \"{name}\",@tls_object\n") } else { String::new() };
        if is_plain(&name) {
            module.append_assembly(&format!(
                "{kind}.pushsection {VARIABLES_SECTION},\"e\",@progbits\n.reloc .,R_X86_64_NONE,\"{name}\"\n.asciz \"{name}\"\n.popsection"
            ));
        }
    }
}

pub fn require_runtime(module: &mut Module) -> Result<(), LlvmError> {
    let text = format!(
        "@{RUNTIME_SYMBOL} = external hidden global i8\n\
         @rc.runtime = internal constant ptr @{RUNTIME_SYMBOL}\n\
         @llvm.used = appending global [1 x ptr] [ptr @rc.runtime], section \"llvm.metadata\"\n"
    );
    // SAFETY: the module is borrowed exclusively, so nobody else has a handle into it.
    unsafe { module.link_text(&text) }
}
