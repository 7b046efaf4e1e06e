//! The symbols that a module's instrumented code uses. `protocol` describes the words and events named here.

use core::arch::{global_asm, naked_asm};

use crate::module::Module;
use crate::observation::records;
use crate::privacy::Privacy;
use crate::process::Process;
use crate::protocol::UnitDescriptor;
use crate::system::c_string;
use crate::thread::Thread;
use crate::{call_labels, calls, ending, handover, jumps, labels, loading, observation, order, readable, stream};

// Each module binds to its own copy, and exports none of it.
global_asm!(
    r#"
    .irp name, flush, enter, leave, begin_call, end_call, returned, number, bytes, length, strings, readable
    .hidden __retrocheck_\name
    .endr
    .irp name, setjmp, vfork, context, landed, unwound, switching, label, leaving, aborting, system_call, may_filter, is_in_module
    .hidden __retrocheck_\name
    .endr
    .irp name, enter_private, leave_private, raise_privacy, issue_ticket, redeem_ticket, begin_label, label_source, end_label
    .hidden __retrocheck_\name
    .endr
    .irp name, observe, log_load, observe_bytes, locate, handshake, open, mapped, unmark, depart, synchronise, relaxed
    .hidden __retrocheck_\name
    .endr
    "#
);

/// The lowest priority runs first among constructors, and last among destructors.
#[used]
#[unsafe(link_section = ".init_array.00000")]
static CONSTRUCTOR: extern "C" fn() = loading::at_load;
#[used]
#[unsafe(link_section = ".fini_array.00000")]
static DESTRUCTOR: extern "C" fn() = loading::at_unload;

// These functions, in LLVM's `preserve_most` convention.
global_asm!(
    r#"
    .macro retrocheck_preserving symbol, function
    .pushsection .text.\symbol, "ax", @progbits
    .globl \symbol
    .type \symbol, @function
\symbol:
    .cfi_startproc
    push rbp
    .cfi_def_cfa_offset 16
    .cfi_offset rbp, -16
    mov rbp, rsp
    .cfi_def_cfa_register rbp
    .irp register, rcx, rdx, rsi, rdi, r8, r9, r10
    push \register
    .endr
    and rsp, -16
    call \function
    lea rsp, [rbp - 56]
    .irp register, r10, r9, r8, rdi, rsi, rdx, rcx, rbp
    pop \register
    .endr
    .cfi_def_cfa rsp, 8
    ret
    .cfi_endproc
    .size \symbol, . - \symbol
    .popsection
    .endm
    retrocheck_preserving __retrocheck_flush, {flush}
    retrocheck_preserving __retrocheck_is_in_module, {is_in_module}
    retrocheck_preserving __retrocheck_log_load, {log_load}
    retrocheck_preserving __retrocheck_locate, {locate}
    retrocheck_preserving __retrocheck_handshake, {handshake}
    "#,
    log_load = sym records::log_load,
    locate = sym records::locate,
    handshake = sym records::handshake,
    flush = sym stream::flush,
    is_in_module = sym is_in_module,
);

/// Before a tail call of an address outside this module.
extern "C" fn is_in_module(address: usize) -> u32 {
    Module::own().process.get().is_some_and(|process| process.extents.contains(address)).into()
}

/// At the top of a function that was not the target of the call under way.
#[unsafe(no_mangle)]
unsafe extern "C" fn __retrocheck_enter(frame: &mut handover::EntryFrame, unit: *const UnitDescriptor, function: u32) {
    let process = loading::register();
    // SAFETY: instrumented code passes its own descriptor.
    handover::enter(process, frame, unsafe { (*unit).first_function }.wrapping_add(function));
}

#[unsafe(no_mangle)]
extern "C" fn __retrocheck_leave(frame: &handover::EntryFrame) {
    handover::leave(frame);
}

/// At the top of a `--record-fn` function: 1 if this call starts a run, in the sample or not. Only the frame's address
/// is used.
// SAFETY: it adds the stack pointer as the next argument of a function with the same convention.
#[unsafe(naked)]
#[unsafe(no_mangle)]
extern "C" fn __retrocheck_begin_call(frame: usize, unit: &UnitDescriptor, function: u32) -> u32 {
    naked_asm!(".cfi_startproc", "mov rcx, rsp", "jmp {}", ".cfi_endproc", sym begin_call)
}

extern "C" fn begin_call(frame: usize, unit: &UnitDescriptor, function: u32, stack: usize) -> u32 {
    calls::begin(frame, unit.first_function.wrapping_add(function), stack).into()
}

#[unsafe(no_mangle)]
extern "C" fn __retrocheck_end_call(frame: usize) {
    calls::end(frame);
}

/// After a call whose target was not recorded. Its flags and its result are those of `protocol::privacy`.
// SAFETY: as for `__retrocheck_begin_call`.
#[unsafe(naked)]
#[unsafe(no_mangle)]
extern "C" fn __retrocheck_returned(site: u32) -> u32 {
    naked_asm!(".cfi_startproc", "mov rsi, rsp", "jmp {}", ".cfi_endproc", sym handover::returned)
}

/// Writes a number to the trace, as unsigned LEB128.
#[unsafe(no_mangle)]
extern "C" fn __retrocheck_number(number: u64) {
    Thread::current().put_number(number);
}

/// Writes the length as a number, and then the bytes. Null has length 0.
#[unsafe(no_mangle)]
unsafe extern "C" fn __retrocheck_bytes(pointer: *const u8, length: usize) {
    // SAFETY: instrumented code passes memory that the program may read.
    let bytes = if pointer.is_null() { &[] } else { unsafe { core::slice::from_raw_parts(pointer, length) } };
    Thread::current().put_bytes(bytes);
}

/// While the thread observes: the program has read that many bytes at `address`, which are now at `copy`.
#[unsafe(no_mangle)]
unsafe extern "C" fn __retrocheck_observe_bytes(address: usize, copy: *const u8, length: usize) {
    // SAFETY: instrumented code passes memory that the program may read.
    let bytes = if copy.is_null() { &[] } else { unsafe { core::slice::from_raw_parts(copy, length) } };
    records::observe_bytes(address, bytes);
}

/// Before recorded code reads what libc keeps, or runs assembly that may write memory.
#[unsafe(no_mangle)]
extern "C" fn __retrocheck_open(site: u32) {
    observation::open(Process::current(), Thread::current(), site);
}

/// After a call that has mapped that many bytes, if any, which a file or another process may change.
#[unsafe(no_mangle)]
extern "C" fn __retrocheck_mapped(start: usize, length: usize) {
    if length > 0 {
        Process::current().observation.add_mapping(start, length);
    }
}

/// While the thread observes: replay may have forgotten that many bytes.
#[unsafe(no_mangle)]
extern "C" fn __retrocheck_unmark(start: usize, length: usize) {
    Thread::current().observation.unmark(start, length);
}

/// Before a call of a thread that takes tickets, if the call may synchronise.
#[unsafe(no_mangle)]
extern "C" fn __retrocheck_depart(target: usize) {
    order::depart(Process::current(), Thread::current(), target);
}

/// Before an operation that releases, and after one that acquires.
#[unsafe(no_mangle)]
extern "C" fn __retrocheck_synchronise() {
    order::synchronise(Process::current(), Thread::current());
}

/// At a relaxed atomic operation of a thread that observes. Replay may forget there, unless it has the threads' order.
#[unsafe(no_mangle)]
extern "C" fn __retrocheck_relaxed() {
    let thread = Thread::current();
    if !thread.is_ordered.get() {
        observation::renew(Process::current(), thread, 0);
    }
}

/// The address if so many bytes can be read there, and otherwise null.
#[unsafe(no_mangle)]
extern "C" fn __retrocheck_readable(address: usize, length: usize) -> usize {
    readable::or_null(address, length)
}

/// `strlen`, or 0 for null.
#[unsafe(no_mangle)]
unsafe extern "C" fn __retrocheck_length(text: *const u8) -> usize {
    // SAFETY: instrumented code passes a C string or null.
    unsafe { c_string(text) }.len()
}

/// Writes the count of a null-ended list such as `argv`, and then each string's length, with or without its bytes.
#[unsafe(no_mangle)]
unsafe extern "C" fn __retrocheck_strings(list: *const *const u8, with_bytes: u32) {
    // SAFETY: instrumented code passes such a list or null.
    unsafe {
        let count = if list.is_null() { 0 } else { (0..).take_while(|&index| !(*list.add(index)).is_null()).count() };
        __retrocheck_number(count as u64);
        for text in (0..count).map(|index| c_string(*list.add(index))) {
            if with_bytes != 0 {
                __retrocheck_bytes(text.as_ptr(), text.len());
            } else {
                __retrocheck_number(text.len() as u64);
            }
        }
    }
}

#[unsafe(no_mangle)]
extern "C" fn __retrocheck_setjmp(frame: &mut jumps::JumpFrame) {
    jumps::setjmp(frame);
}

#[unsafe(no_mangle)]
extern "C" fn __retrocheck_landed(frame: &jumps::JumpFrame, result: u32) {
    jumps::landed(frame, result);
}

/// After `__retrocheck_setjmp`, if the call is of `vfork`.
#[unsafe(no_mangle)]
extern "C" fn __retrocheck_vfork(frame: &mut jumps::JumpFrame) {
    jumps::vfork(frame);
}

/// The same for `getcontext` or `swapcontext`.
#[unsafe(no_mangle)]
extern "C" fn __retrocheck_context(frame: &mut jumps::JumpFrame) {
    jumps::context(frame);
}

#[unsafe(no_mangle)]
extern "C" fn __retrocheck_unwound() {
    jumps::unwound();
}

/// Before `swapcontext` or `setcontext`.
#[unsafe(no_mangle)]
extern "C" fn __retrocheck_switching() {
    jumps::switch_context();
}

/// What `retrocheck_label` calls, as it would a function of libc.
#[unsafe(no_mangle)]
unsafe extern "C" fn __retrocheck_label(text: *const u8) {
    // SAFETY: the program passes a C string or null.
    labels::label(loading::register(), unsafe { c_string(text) });
}

/// Before the code of a `--record-label` expression.
#[unsafe(no_mangle)]
extern "C" fn __retrocheck_begin_label(is_outermost: usize) {
    if is_outermost != 0 {
        call_labels::begin();
    }
}

/// Before each load in that code. Gives the address to load from.
#[unsafe(no_mangle)]
extern "C" fn __retrocheck_label_source(address: usize, length: usize) -> usize {
    call_labels::source(address, length)
}

/// At the end of that code.
#[unsafe(no_mangle)]
extern "C" fn __retrocheck_end_label(kind: u32, value: usize, max_length: usize) {
    call_labels::end(kind, value, max_length);
}

/// Before a call that is meant to end the process or replace its program, once all is committed.
#[unsafe(no_mangle)]
extern "C" fn __retrocheck_leaving() {
    ending::leave();
}

/// The same for a call that is meant to crash it.
#[unsafe(no_mangle)]
extern "C" fn __retrocheck_aborting() {
    ending::abort();
}

/// The same for a call of `syscall`.
#[unsafe(no_mangle)]
extern "C" fn __retrocheck_system_call(number: usize) {
    ending::system_call(number);
}

/// Before anything else that could install a seccomp filter, and is not a call of unknown code.
#[unsafe(no_mangle)]
extern "C" fn __retrocheck_may_filter() {
    Process::current().may_be_filtered.set(true);
    Process::current().filters.note_chance();
}

/// At the top of a `--private` function.
#[unsafe(no_mangle)]
extern "C" fn __retrocheck_enter_private() {
    let privacy = Privacy::current();
    privacy.set_depth(privacy.depth().saturating_add(1));
}

/// Before a `--private` function returns.
#[unsafe(no_mangle)]
extern "C" fn __retrocheck_leave_private() {
    let privacy = Privacy::current();
    privacy.set_depth(privacy.depth().saturating_sub(1));
}

/// Before a call that may put the program's own data where it will look like new input.
#[unsafe(no_mangle)]
extern "C" fn __retrocheck_raise_privacy(flags: u32) {
    Privacy::current().raise(flags);
}

/// Before a call that starts a thread.
#[unsafe(no_mangle)]
extern "C" fn __retrocheck_issue_ticket(routine: usize, argument: usize) {
    Process::current().observation.has_started_threads.set(true);
    Privacy::current().issue_ticket(routine, argument);
}

/// After `__retrocheck_enter`, in a function that could be a thread's routine.
#[unsafe(no_mangle)]
extern "C" fn __retrocheck_redeem_ticket(routine: usize, argument: usize) {
    Privacy::current().redeem_ticket(routine, argument);
}
