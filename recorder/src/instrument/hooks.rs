//! Telling the runtime of calls whose meaning its keeper cannot see from outside: those that are meant to end the
//! process or to switch its stack, and those after which a system call of the runtime's might.

use retrocheck_frontend::library_calls::row_of_call;
use retrocheck_frontend::llvm::{Module, Shape, Value};
use retrocheck_frontend::uses::saves_context;
use retrocheck_program::library::{ALLOCATOR, EffectClass, installs_handlers, sets_float_mode};
use retrocheck_traces::protocol::site::KEEPS_FLOAT_MODE;
use retrocheck_traces::protocol::{
    UNIT_HANDLES_SIGNALS, UNIT_HAS_ALLOCATOR, UNIT_LOCKS_MEMORY, UNIT_NEEDS_KEEPER_APART, UNIT_READS_MAPPINGS,
};

use super::helpers::Emitter;

/// The parent of `daemon` leaves by `_exit`. Plain `exit` runs a handler of the runtime's.
const LEAVING: &[&str] = &["_exit", "_Exit", "quick_exit", "daemon"];
const REPLACING: &[&str] =
    &["execl", "execle", "execlp", "execv", "execve", "execveat", "execvp", "execvpe", "fexecve"];
const ABORTING: &[&str] = &["abort", "__assert", "__assert_fail", "__assert_perror_fail"];
const SWITCHING: &[&str] = &["swapcontext", "setcontext"];
/// The runtime suspects any function without a row, and these even if they have one.
const FILTERING: &[&str] = &["prctl", "dlopen", "dlmopen"];
/// The other ways to give up a right, or to reach one that does.
#[rustfmt::skip]
const CONFINING: &[&str] = &[
    "setuid", "seteuid", "setreuid", "setresuid", "setfsuid", "setgid", "setegid", "setregid", "setresgid", "setfsgid",
    "setgroups", "initgroups", "capset", "chroot", "pivot_root", "unshare", "setns", "clone", "syscall", "dlsym", "dlvsym",
];

/// Right before a call that leaves the unit, when all is committed.
pub fn before_call(emitter: &Emitter, call: Value) {
    let name = if call.callee().is_function() { call.callee().symbol() } else { return };
    let is_among = |names: &[&str]| names.contains(&name.as_str());
    let number = call.arguments().first().copied().filter(|it| matches!(it.ty().shape(), Shape::Integer(..=64)));
    match number {
        Some(number) if name == "syscall" => emitter.call("__retrocheck_system_call", &[emitter.widen(number, true)]),
        _ if is_among(LEAVING) || is_among(REPLACING) => emitter.call("__retrocheck_leaving", &[]),
        _ if is_among(ABORTING) => emitter.call("__retrocheck_aborting", &[]),
        _ if is_among(SWITCHING) => emitter.call("__retrocheck_switching", &[]),
        _ if is_among(FILTERING) => emitter.call("__retrocheck_may_filter", &[]),
        _ => return,
    };
}

/// What the runtime is told as a call comes back, at both levels.
pub fn site_flags(call: Value) -> u32 {
    let Some(row) = row_of_call(call) else { return 0 };
    let name = call.callee().symbol();
    let keeps_modes = row.effect_class <= EffectClass::Local && !row.may_run_other_code() && !sets_float_mode(&name);
    if keeps_modes { KEEPS_FLOAT_MODE } else { 0 }
}

/// Right before a call that returns twice, whose `frame` the runtime has filled.
pub fn before_setjmp(emitter: &Emitter, call: Value, frame: Value) {
    if call.callee().symbol() == "vfork" {
        emitter.call("__retrocheck_vfork", &[frame]);
    } else if saves_context(call) {
        emitter.call("__retrocheck_context", &[frame]);
        before_call(emitter, call);
    }
}

/// Assembly can make any system call, and does not count as leaving the unit.
pub fn before_assembly(emitter: &Emitter, instructions: &[Value]) {
    for &call in instructions.iter().filter(|&&it| enters_kernel(it)) {
        emitter.before(call).call("__retrocheck_may_filter", &[]);
    }
}

fn enters_kernel(instruction: Value) -> bool {
    instruction.is_call() && instruction.callee().is_assembly() && {
        let text = instruction.callee().assembly().0.to_ascii_lowercase();
        ["syscall", "sysenter", "0x80"].iter().any(|name| text.contains(name))
    }
}

/// What the runtime must know of the unit before any of its code runs, as flags of its descriptor.
pub fn unit_flags(module: &Module) -> u64 {
    // Only `/proc` tells a program where all its memory is, which it must know to test or search it.
    let mut texts = module.variables().into_iter().filter_map(|variable| variable.initialiser()?.bytes());
    let reads_mappings = texts.any(|text| memchr::memmem::find(&text, b"maps").is_some());
    let names_any = |names: &[&str]| module.functions().iter().any(|it| names.contains(&it.symbol().as_str()));
    let has_own_calls = || module.functions().into_iter().flat_map(Value::instructions).any(enters_kernel);
    let needs_keeper_apart = [FILTERING, CONFINING, REPLACING].into_iter().any(names_any) || has_own_calls();
    let flag = |is_set, flag| if is_set { flag } else { 0 };
    let is_allocator =
        |it: &Value| !it.is_declaration() && !it.is_local_to_unit() && ALLOCATOR.contains(&&*it.symbol());
    flag(reads_mappings, UNIT_READS_MAPPINGS)
        | flag(module.functions().iter().any(|it| installs_handlers(&it.symbol())), UNIT_HANDLES_SIGNALS)
        | flag(module.functions().iter().chain(&module.aliases()).any(is_allocator), UNIT_HAS_ALLOCATOR)
        | flag(needs_keeper_apart, UNIT_NEEDS_KEEPER_APART)
        | flag(names_any(&["mlockall"]), UNIT_LOCKS_MEMORY)
}
