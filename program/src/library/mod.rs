//! The table of library functions, which the recorder and replay both use.
//!
//! A row says what a function returns and does to the program's memory. What a call site logs follows from its row
//! and the level ([`Row::probes`]). The archive keeps those probes, not the row, so a row may be corrected later:
//! replay applies today's row to what the old site logged, and treats the function as unknown if that is too little.

mod effect;
mod formats;
mod observation;
mod printf;
mod privacy;
mod probes;
mod replaced;
mod requests;
mod row;
mod rows;

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

pub use effect::{Content, Effect, Scatter, Search, Sent, flushed_length, sides_overlap};
pub use observation::printed_strings;
pub use printf::{
    Conversion, Field, FormatPiece, Printed, format_pieces, has_added_conversion, integer_bits, printed_arguments,
    prints_into_memory, take_among,
};
pub use privacy::{Channel, Origin};
pub use replaced::{ALLOCATOR, Replaced, Replacement, is_float_function, may_be_variable_of_libc};
pub use requests::Request;
pub use row::{
    CharacterTable, EffectClass, Formula, Intake, Returns, Row, Tokeniser, end_of_numeral, position_in_path,
};

use crate::archive::ArgumentHint;
// Rows are written in the terms in which the archive says what a site logs.
pub use crate::archive::{Probe, Quantity};

static TABLE: LazyLock<FxHashMap<&'static str, Row>> = LazyLock::new(rows::all);

/// The row for a function, if it has one and is called with that signature, as [`crate::archive::UnitTarget`]
/// writes it.
pub fn row(name: &str, signature: &str) -> Option<&'static Row> {
    TABLE.get(name).filter(|row| row.accepts(signature))
}

/// Every function that has a row, in no order.
pub fn rows() -> impl Iterator<Item = (&'static str, &'static Row)> {
    TABLE.iter().map(|(&name, row)| (name, row))
}

pub fn has_row(name: &str) -> bool {
    TABLE.contains_key(name)
}

/// Whether a program that names this function can thereby run code that has no row.
pub fn may_run_anything(name: &str) -> bool {
    TABLE.get(name).is_none_or(|row| row.effects.iter().any(|effect| matches!(effect, Effect::RunsAnything)))
}

/// Whether replay does better by a function's row than by the body that a header offers for inlining.
pub fn prefers_row(name: &str) -> bool {
    TABLE.get(name).is_some_and(|row| row.callback().is_none())
}

/// The row for one direct call, fitted to its format string or request. `hints` has an entry for each argument.
pub fn fitted_row(name: &str, signature: &str, hints: &[ArgumentHint]) -> Option<Row> {
    let row = row(name, signature)?;
    // For some items the result is a number cast to a pointer, which must not be read through.
    if name == "nl_langinfo" && !matches!(hints, &[ArgumentHint::Integer(item)] if rows::is_text_item(item)) {
        return None;
    }
    match row.effects.first() {
        Some(Effect::Selects(requests)) => requests::select(requests, signature, hints).cloned(),
        _ => formats::fit(row, signature, hints),
    }
}

/// Whether a program that names this function can have a signal handler.
pub fn installs_handlers(name: &str) -> bool {
    matches!(name, "signal" | "__sysv_signal" | "sysv_signal" | "bsd_signal" | "ssignal" | "sigaction" | "sigset")
}

pub fn starts_threads(name: &str) -> bool {
    matches!(name, "pthread_create" | "thrd_create")
}

/// Whether a program that names this function can change how floats are rounded.
pub fn sets_float_mode(name: &str) -> bool {
    matches!(name, "fesetround" | "fesetenv" | "feupdateenv" | "fesetmode")
}

/// Whether this function can leave two processes that run the same code with the same objects.
pub fn forks(name: &str) -> bool {
    matches!(name, "fork" | "__fork" | "_Fork" | "forkpty" | "clone")
}

/// The same for a call of `syscall` with this number: `clone`, `fork` or `clone3`.
pub fn system_call_forks(number: u64) -> bool {
    matches!(number as u32, 56 | 57 | 435)
}

/// Whether this function can write to a process's memory by address, from another process.
pub fn writes_processes(name: &str) -> bool {
    matches!(name, "process_vm_writev" | "ptrace")
}

/// If a text is the path, or a format for the path, of one of a process's files in `/proc`: that file's name.
fn file_of_process(text: &[u8]) -> Option<&[u8]> {
    let path = text.split(|&byte| byte == 0).next()?.strip_prefix(b"/proc/")?;
    path.rsplit(|&byte| byte == b'/').next().filter(|file| file.len() < path.len())
}

/// Whether a text is the path of the file that is a process's memory.
pub fn is_memory_file(text: &[u8]) -> bool {
    file_of_process(text) == Some(b"mem")
}

/// Whether a text is the path of a file that gives addresses in a process.
pub fn tells_addresses(text: &[u8]) -> bool {
    matches!(
        file_of_process(text),
        Some(b"maps" | b"smaps" | b"numa_maps" | b"map_files" | b"stat" | b"syscall" | b"auxv" | b"%s" | b"")
    )
}

/// Whether a program that names this function can leave the C locale.
pub fn changes_locale(name: &str) -> bool {
    matches!(name, "setlocale" | "uselocale")
}

/// Whether a program that names this function or variable can make its own memory part of the environment.
pub fn shares_environment(name: &str) -> bool {
    matches!(name, "putenv" | "environ" | "__environ" | "_environ")
}

/// Whether a program that names this function can have a stream that writes to its own memory.
pub fn makes_memory_streams(name: &str) -> bool {
    matches!(name, "fmemopen" | "open_memstream" | "open_wmemstream" | "fopencookie")
}

/// Whether a program that names this function can have memory that changes with a file or another process.
pub fn maps_memory(name: &str) -> bool {
    matches!(name, "mmap" | "mmap64" | "shmat")
}

/// Whether a program that names this function can have a stream that runs any code.
pub fn customises_streams(name: &str) -> bool {
    name == "fopencookie"
}

/// Whether a program that names this function can have a conversion of `printf` that runs any code.
pub(crate) fn adds_conversions(name: &str) -> bool {
    matches!(name, "register_printf_specifier" | "register_printf_function")
}

/// Whether a program that names this function can have the state of `random` in its own memory.
pub fn places_generator(name: &str) -> bool {
    matches!(name, "initstate" | "setstate")
}

/// Whether a program that names this function can run code that its link did not have.
pub fn loads_code(name: &str) -> bool {
    matches!(name, "dlopen" | "dlmopen" | "dlsym" | "dlvsym")
}

/// Whether this variable or function of libc's gives a pointer into `argv[0]`.
pub fn points_to_program_name(name: &str) -> bool {
    matches!(name, "program_invocation_name" | "program_invocation_short_name" | "__progname" | "__progname_full")
        || matches!(name, "dladdr" | "dladdr1")
}

pub fn protects_pages(name: &str) -> bool {
    matches!(name, "mprotect" | "pkey_mprotect")
}

/// Whether a program that names this function can read from a descriptor whose flags replay has not seen.
pub fn takes_descriptors(name: &str) -> bool {
    matches!(name, "fdopen" | "recvmsg" | "recvmmsg" | "syscall" | "open_by_handle_at" | "pidfd_getfd")
}

/// Whether a program that names this function can have a block of the heap that is aligned for `O_DIRECT`.
pub fn aligns_blocks(name: &str) -> bool {
    matches!(name, "posix_memalign" | "aligned_alloc" | "memalign" | "valloc")
}
