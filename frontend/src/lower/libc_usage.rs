//! What a unit's code does with libc's state, other than by calls that have a row.

use retrocheck_program::archive::LibcUsage;
use retrocheck_program::source::FloatFormat;

use crate::llvm::{Constant, Module, Opcode, Shape, Value};
use crate::uses::is_address_taken;

/// The intrinsics that the code generator turns into calls of libm's functions which may set `errno`.
const CALLING_LIBM: &str = "sin cos tan asin acos atan atan2 sinh cosh tanh sincos sincospi pow exp exp2 exp10 \
                            log log2 log10 ldexp frem";

pub fn libc_usage(module: &Module) -> LibcUsage {
    LibcUsage {
        takes_errno_address: takes_errno_address(module),
        sets_errno_unseen: module.functions().into_iter().any(calls_libm_unseen),
        takes_environment: module.function("main").is_some_and(|main| main.parameters().len() > 2),
        constructor_takes_arguments: constructor_takes_arguments(module),
        gives_buffers: gives_buffers(module),
        looks_into_streams: module.has_struct("_IO_FILE"),
        may_flush_subnormals: module.functions().into_iter().any(ignores_signs_of_zero),
        uses_long_double: module.functions().into_iter().flat_map(Value::instructions).any(has_long_double),
    }
}

fn takes_errno_address(module: &Module) -> bool {
    module.function("__errno_location").is_some_and(|location| {
        location.users().any(|call| !call.is_call() || call.callee() != location || is_address_taken(call))
    })
}

fn gives_buffers(module: &Module) -> bool {
    ["setvbuf", "setbuf", "setbuffer"].into_iter().filter_map(|name| module.function(name)).any(|function| {
        let gives_none = |call: Value| {
            let is_null = |buffer: &Value| matches!(buffer.constant(), Constant::Zero);
            call.is_call() && call.callee() == function && call.arguments().get(1).is_some_and(is_null)
        };
        !function.users().all(gives_none)
    })
}

/// `-ffast-math` and `-funsafe-math-optimizations` both say so.
fn ignores_signs_of_zero(function: Value) -> bool {
    function.string_attribute("no-signed-zeros-fp-math").is_some_and(|it| it == "true")
}

fn has_long_double(instruction: Value) -> bool {
    instruction.operands().chain([instruction]).any(|it| it.ty().lane().shape() == Shape::Float(FloatFormat::Extended))
}

fn calls_libm_unseen(function: Value) -> bool {
    let name = function.name();
    let Some(intrinsic) = name.strip_prefix("llvm.").filter(|it| !it.starts_with("x86.")) else {
        return function.instructions().into_iter().any(|it| it.is(Opcode::LLVMFRem));
    };
    // The processor has a square root for every other format.
    let is_quad = function.value_type().result().lane().shape() == Shape::Float(FloatFormat::Quad);
    intrinsic.split('.').any(|word| CALLING_LIBM.split(' ').any(|it| it == word) || (word == "sqrt" && is_quad))
}

fn constructor_takes_arguments(module: &Module) -> bool {
    let listed = module.variable("llvm.global_ctors").and_then(Value::initialiser).into_iter();
    // Programs also put pointers into `.init_array` themselves.
    let placed = module.variables().into_iter().filter(|it| it.has_section()).filter_map(Value::initialiser);
    let entries = listed.flat_map(Value::operands).chain(placed);
    let mut functions = entries.flat_map(|it| if it.is_global() { vec![it] } else { it.operands().collect() });
    functions.any(|it| {
        it.is_function() && it.parameters().len() > 1 && it.parameters()[0].ty().shape() == Shape::Integer(32)
    })
}
