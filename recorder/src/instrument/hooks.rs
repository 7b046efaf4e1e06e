//! Telling the runtime of calls whose meaning its keeper cannot see from outside: those that are meant to end the
//! process, and those after which a system call of the runtime's might.

use retrocheck_program::llvm::{Module, Shape, Value};

use super::helpers::Emitter;

/// The parent of `daemon` leaves by `_exit`. Plain `exit` runs a handler of the runtime's.
#[rustfmt::skip]
const LEAVING: &[&str] = &[
    "_exit", "_Exit", "quick_exit", "daemon",
    "execl", "execle", "execlp", "execv", "execve", "execveat", "execvp", "execvpe", "fexecve",
];
const ABORTING: &[&str] = &["abort", "__assert", "__assert_fail", "__assert_perror_fail"];
/// The runtime suspects any function without a row, and these even if they have one.
const FILTERING: &[&str] = &["prctl", "dlopen", "dlmopen"];

/// Right before a call that leaves the unit, when all is committed.
pub fn before_call(emitter: &Emitter, call: Value) {
    let name = if call.callee().is_function() { call.callee().symbol() } else { return };
    let is_among = |names: &[&str]| names.contains(&name.as_str());
    let number = call.arguments().first().copied().filter(|it| matches!(it.ty().shape(), Shape::Integer(..=64)));
    match number {
        Some(number) if name == "syscall" => emitter.call("__retrocheck_system_call", &[emitter.widen(number, true)]),
        _ if is_among(LEAVING) => emitter.call("__retrocheck_leaving", &[]),
        _ if is_among(ABORTING) => emitter.call("__retrocheck_aborting", &[]),
        _ if is_among(FILTERING) => emitter.call("__retrocheck_may_filter", &[]),
        _ => return,
    };
}

/// Right before a call that returns twice, whose `frame` the runtime has filled.
pub fn before_setjmp(emitter: &Emitter, call: Value, frame: Value) {
    if call.callee().symbol() == "vfork" {
        emitter.call("__retrocheck_vfork", &[frame]);
    }
}

/// Assembly can make any system call, and does not count as leaving the unit.
pub fn before_assembly(emitter: &Emitter, instructions: &[Value]) {
    for &call in instructions.iter().filter(|it| it.is_call() && it.callee().is_assembly()) {
        let text = call.callee().assembly().0.to_ascii_lowercase();
        if ["syscall", "sysenter", "0x80"].iter().any(|instruction| text.contains(instruction)) {
            emitter.before(call).call("__retrocheck_may_filter", &[]);
        }
    }
}

/// Only `/proc` tells a program where all its memory is, which it must know to test or search it.
pub fn may_read_mappings(module: &Module) -> bool {
    let mut texts = module.variables().into_iter().filter_map(|variable| variable.initialiser()?.bytes());
    texts.any(|text| memchr::memmem::find(&text, b"maps").is_some())
}
