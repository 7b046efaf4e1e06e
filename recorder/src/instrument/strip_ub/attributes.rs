//! The attributes and metadata that reach the optimiser. None of them says anything of a value or of what a call does.

use retrocheck_frontend::assembly::may_write_memory;
use retrocheck_frontend::library_calls::row_of_call;
use retrocheck_frontend::llvm::{Position, Value};
use retrocheck_program::library::EffectClass;

/// Of a function or a call.
#[rustfmt::skip]
const OF_CODE: &[&str] = &[
    // How hard to optimise, and what not to do.
    "alwaysinline", "cold", "convergent", "hot", "inlinehint", "minsize", "nobuiltin", "noduplicate", "noinline",
    "nomerge", "null_pointer_is_valid", "optdebug", "optforfuzzing", "optnone", "optsize", "returns_twice", "strictfp",
    // How machine code is made. `nounwind` only says that C has no landing pad here, and replay has none either.
    "alignstack", "fn_ret_thunk_extern", "naked", "nocf_check", "noimplicitfloat", "nonlazybind", "noredzone",
    "nounwind", "uwtable",
    // Hardening, sanitisers and profiles.
    "disable_sanitizer_instrumentation", "noprofile", "nosanitize_bounds", "nosanitize_coverage", "safestack",
    "sanitize_address", "sanitize_alloc_token", "sanitize_hwaddress", "sanitize_memory", "sanitize_numerical_stability",
    "sanitize_realtime", "sanitize_realtime_blocking", "sanitize_thread", "sanitize_type", "shadowcallstack",
    "skipprofile", "speculative_load_hardening", "ssp", "sspreq", "sspstrong",
    // `_FORTIFY_SOURCE` needs it. Without `noalias` it decides only `__builtin_object_size`, which is logged.
    "allocsize",
];

/// How the keys of attributes that are text may begin. No `*-fp-math` is here: replay computes as IEEE 754 says.
#[rustfmt::skip]
const SETTINGS: &[&str] = &[
    // The target, and how machine code is made.
    "disable-tail-calls", "frame-pointer", "implicit-section-name", "indirect-tls-seg-refs", "inline-max-stacksize",
    "min-legal-vector-width", "no-builtin", "no-jump-tables", "no-trapping-math", "no_calle", "prefer-vector-width",
    "reciprocal-estimates", "split-stack", "stackrealign", "target-", "trap-func-name", "tune-cpu", "use-soft-float",
    // Hardening, sanitisers, profiles and patching.
    "cfi-", "fentry-call", "function-instrument", "instrument-function-", "kcfi-", "no-stack-arg-probe",
    "patchable-function", "probe-stack", "profile-sample-", "sample-profile-", "sanitize_", "stack-probe-",
    "stack-protector-", "use-sample-profile", "xray-", "zero-call-used-regs",
    // Diagnostics and debuggers.
    "dontcall-", "no-inline-line-tables", "warn-stack-size",
    "retrocheck-",
];

/// Of a parameter or a result: how it is passed.
#[rustfmt::skip]
const OF_VALUES: &[&str] = &[
    "alignstack", "byval", "elementtype", "immarg", "inreg", "nest", "noext", "signext", "sret", "swiftasync",
    "swifterror", "swiftself", "zeroext",
];

/// Hints for layout, and notes for debuggers, diagnostics and sanitisers.
#[rustfmt::skip]
const METADATA: &[&str] = &[
    "DIAssignID", "alloc_token", "annotation", "callee_type", "dbg", "func_sanitize", "kcfi_type", "nontemporal",
    "nosanitize", "pcsections", "prof", "srcloc", "type", "unpredictable",
];

pub fn filter_function(function: Value) {
    // These give the address of `errno` or of a table, and are called for each use of one.
    let is_quiet = function.is_declaration() && function.users().any(is_quiet_call);
    if !is_quiet {
        filter(function, function.parameters().len(), &[]);
    }
    function.retain_metadata(METADATA);
}

pub fn filter_instruction(instruction: Value) {
    instruction.retain_metadata(METADATA);
    if !instruction.is_call() {
        return;
    }
    let arguments = instruction.arguments();
    let only_computes = instruction.callee().is_assembly()
        && !may_write_memory(instruction)
        && !arguments.iter().any(|it| it.ty().holds_pointer());
    // Clang has put an `unreachable` after a call that says `noreturn`, so replay stops there too.
    let also: &[&str] = if only_computes { &["noreturn", "memory"] } else { &["noreturn"] };
    filter(instruction, arguments.len(), also);
}

fn is_quiet_call(user: Value) -> bool {
    user.is_call() && row_of_call(user).is_some_and(|row| row.effect_class == EffectClass::Quiet)
}

fn filter(callable: Value, parameters: usize, also: &[&str]) {
    callable.retain_attributes(Position::Function, &[OF_CODE, also]);
    callable.retain_string_attributes(|key| SETTINGS.iter().any(|start| key.starts_with(start)));
    callable.retain_attributes(Position::Result, &[OF_VALUES]);
    for parameter in 0..parameters as u32 {
        // There it places the copy on the stack.
        let alignment: &[&str] = if callable.passed_by_value(parameter).is_some() { &["align"] } else { &[] };
        callable.retain_attributes(Position::Parameter(parameter), &[OF_VALUES, alignment]);
    }
}
