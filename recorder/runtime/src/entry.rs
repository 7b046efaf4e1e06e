//! The symbols that a module's instrumented code uses. `protocol` describes the words and events named here.

use core::arch::global_asm;

use crate::module::Module;
use crate::protocol::UnitDescriptor;
use crate::system::{c_string, glibc};
use crate::thread::Thread;
use crate::word::Word;
use crate::{calls, jumps, process, stream, thread};

/// What a copy of the runtime offers to the other modules of its process.
#[repr(C)]
pub struct Host {
    register: extern "C" fn(&Module),
    flush: extern "C" fn(usize) -> usize,
    enter: extern "C" fn(&mut thread::EntryFrame, u32),
    leave: extern "C" fn(&thread::EntryFrame),
    begin_call: extern "C" fn(usize, u32) -> bool,
    end_call: extern "C" fn(usize),
    returned: extern "C" fn(bool),
    number: extern "C" fn(u64),
    bytes: unsafe extern "C" fn(*const u8, usize),
    setjmp: extern "C" fn(&mut jumps::JumpFrame),
    landed: extern "C" fn(&jumps::JumpFrame, u32),
    label: unsafe extern "C" fn(*const u8),
}

#[unsafe(export_name = "__retrocheck_own_host")]
static OWN_HOST: Host = Host {
    register: process::register,
    flush: stream::flush,
    enter: thread::enter,
    leave: thread::leave,
    begin_call: calls::begin,
    end_call: calls::end,
    returned: thread::returned,
    number: put_number,
    bytes: put_bytes,
    setjmp: jumps::setjmp,
    landed: jumps::landed,
    label,
};

/// Where the host's [`Thread`] is, from `%fs`. While it is 0, the callee matches no function, so all entries are seen.
#[unsafe(export_name = "__retrocheck_thread_offset")]
static THREAD_OFFSET: Word = Word::new(0);

// Each module binds to its own copy, and exports none of it.
global_asm!(
    r#"
    .irp name, thread_offset, flush, enter, leave, begin_call, end_call, returned, number
    .hidden __retrocheck_\name
    .endr
    .irp name, bytes, length, strings, setjmp, landed, label, own_host
    .hidden __retrocheck_\name
    .endr
    "#
);

/// The lowest priority runs first among constructors, and last among destructors.
#[used]
#[unsafe(link_section = ".init_array.00000")]
static CONSTRUCTOR: extern "C" fn() = register;
#[used]
#[unsafe(link_section = ".fini_array.00000")]
static DESTRUCTOR: extern "C" fn() = unload;

fn host() -> &'static Host {
    Module::own().executables_host().unwrap_or(&OWN_HOST)
}

extern "C" fn register() {
    if THREAD_OFFSET.get() == 0 {
        (host().register)(Module::own());
    }
}

extern "C" fn unload() {
    let module = Module::own();
    if module.is_shared_library() {
        if module.executables_host().is_none() {
            process::finish(0);
        }
    // The destructors of shared libraries are still to come, and a handler that is added now runs after them.
    } else if !glibc::at_exit(process::finish) {
        process::finish(0);
    }
}

// `__retrocheck_flush(cursor) -> cursor`, in LLVM's `preserve_most` convention.
global_asm!(
    r#"
    .pushsection .text.flush, "ax", @progbits
    .globl __retrocheck_flush
    .type __retrocheck_flush, @function
__retrocheck_flush:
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
    call {flush}
    lea rsp, [rbp - 56]
    .irp register, r10, r9, r8, rdi, rsi, rdx, rcx, rbp
    pop \register
    .endr
    .cfi_def_cfa rsp, 8
    ret
    .cfi_endproc
    .size __retrocheck_flush, . - __retrocheck_flush
    .popsection
    "#,
    flush = sym flush,
);

extern "C" fn flush(cursor: usize) -> usize {
    (host().flush)(cursor)
}

/// At the top of a function that was not the target of the call under way.
#[unsafe(no_mangle)]
unsafe extern "C" fn __retrocheck_enter(frame: &mut thread::EntryFrame, unit: *const UnitDescriptor, function: u32) {
    register();
    // SAFETY: instrumented code passes its own descriptor.
    (host().enter)(frame, unsafe { (*unit).first_function }.wrapping_add(function));
}

#[unsafe(no_mangle)]
extern "C" fn __retrocheck_leave(frame: &thread::EntryFrame) {
    (host().leave)(frame);
}

/// At the top of a `--record-fn` function: 1 if this call starts a run, in the sample or not. Only the frame's address is used.
#[unsafe(no_mangle)]
extern "C" fn __retrocheck_begin_call(frame: usize, unit: &UnitDescriptor, function: u32) -> u32 {
    (host().begin_call)(frame, unit.first_function.wrapping_add(function)).into()
}

#[unsafe(no_mangle)]
extern "C" fn __retrocheck_end_call(frame: usize) {
    (host().end_call)(frame);
}

/// After a call whose target was not recorded.
#[unsafe(no_mangle)]
extern "C" fn __retrocheck_returned(with_errno: u32) {
    (host().returned)(with_errno != 0);
}

/// Writes it as unsigned LEB128.
#[unsafe(no_mangle)]
extern "C" fn __retrocheck_number(number: u64) {
    (host().number)(number);
}

/// Writes the length as a number, and then the bytes. Null has length 0.
#[unsafe(no_mangle)]
unsafe extern "C" fn __retrocheck_bytes(pointer: *const u8, length: usize) {
    // SAFETY: instrumented code passes memory that the program may read.
    unsafe { (host().bytes)(pointer, length) }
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
    (host().setjmp)(frame);
}

#[unsafe(no_mangle)]
extern "C" fn __retrocheck_landed(frame: &jumps::JumpFrame, result: u32) {
    (host().landed)(frame, result);
}

/// What `retrocheck_label` calls, as it would a function of libc.
#[unsafe(no_mangle)]
unsafe extern "C" fn __retrocheck_label(text: *const u8) {
    register();
    // SAFETY: the program passes a C string or null.
    unsafe { (host().label)(text) }
}

extern "C" fn put_number(number: u64) {
    Thread::current().put_number(number);
}

unsafe extern "C" fn put_bytes(pointer: *const u8, length: usize) {
    // SAFETY: the caller vouches for it.
    let bytes = if pointer.is_null() { &[] } else { unsafe { core::slice::from_raw_parts(pointer, length) } };
    Thread::current().put_bytes(bytes);
}

unsafe extern "C" fn label(text: *const u8) {
    // SAFETY: the caller vouches for it.
    let text = crate::log::shortened(unsafe { c_string(text) });
    crate::fork::notice();
    if process::records_calls() { calls::label(text) } else { process::label(text) }
}
