//! The one module that calls LLVM's C API.
//!
//! [`Value`], [`Block`] and [`Type`] are handles that borrow their [`Module`], and none is ever null or dangling:
//! passes need the module exclusively, an erased instruction is not freed, and the two other ways to free a value are
//! `unsafe`.
//!
//! The C API casts without checking, so an accessor for one kind of value panics on any other. Building is not checked
//! call by call: operands must be of one module and of the types that LLVM asks for, which [`Module::verify`] tests.

/// Calls the C API on handles.
macro_rules! llvm {
    ($call:expr) => {
        // SAFETY: the handles are live and of the kind that the function expects, as the module's header explains.
        unsafe { $call }
    };
}

mod attributes;
mod builder;
mod casts;
mod clone;
mod constants;
mod debug;
mod edges;
mod fast_math;
mod metadata;
mod module;
mod types;
mod value;

use std::ffi::{CStr, CString, c_char};

pub use attributes::Position;
pub use builder::Builder;
pub use constants::Constant;
pub use debug::DebugVariable;
pub use llvm_sys::{
    LLVMAtomicOrdering as AtomicOrdering, LLVMAtomicRMWBinOp as AtomicOperation, LLVMIntPredicate as IntPredicate,
    LLVMLinkage as Linkage, LLVMOpcode as Opcode,
};
pub use module::{LlvmError, Module};
pub use types::{Shape, Type};
pub use value::{Block, Value};

/// What ties a handle to the life of its module.
type InModule<'m> = std::marker::PhantomData<&'m Module>;

/// The name of a value that needs none.
const UNNAMED: *const c_char = c"".as_ptr();

fn c_string(text: &str) -> CString {
    CString::new(text.replace('\0', "")).unwrap_or_default()
}

/// Copies a string that LLVM lends by pointer and length.
fn lent_text(get: impl FnOnce(&mut usize) -> *const c_char) -> String {
    let mut length = 0;
    let start = get(&mut length);
    if start.is_null() {
        return String::new();
    }
    // SAFETY: LLVM has just reported `length` readable bytes at `start`.
    String::from_utf8_lossy(unsafe { std::slice::from_raw_parts(start.cast(), length) }).into_owned()
}

/// Copies and frees a message that LLVM allocated.
fn owned_text(message: *mut c_char) -> String {
    if message.is_null() {
        return String::new();
    }
    // SAFETY: LLVM's messages end in a NUL and belong to the caller, who frees each once.
    unsafe {
        let text = CStr::from_ptr(message).to_string_lossy().into_owned();
        llvm_sys::core::LLVMDisposeMessage(message);
        text
    }
}

/// Walks one of LLVM's null-ended lists.
fn list<T>(first: *mut T, next: unsafe extern "C" fn(*mut T) -> *mut T) -> impl Iterator<Item = *mut T> {
    let some = |item: *mut T| (!item.is_null()).then_some(item);
    std::iter::successors(some(first), move |&item| some(llvm!(next(item))))
}
