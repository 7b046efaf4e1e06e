//! What a build's code does with libc's state, other than by calls that have a row.

use crate::llvm::{Constant, Module, Opcode, Shape, Value};
use crate::source::FloatFormat;
use crate::usage::is_address_taken;

/// The intrinsics that the code generator turns into calls of libm's functions which may set `errno`.
const CALLING_LIBM: &str = "sin cos tan asin acos atan atan2 sinh cosh tanh sincos sincospi pow exp exp2 exp10 \
                            log log2 log10 ldexp frem";

#[derive(Clone, Copy, Debug, Default)]
pub struct Usage {
    /// Whether a pointer to `errno` is used for anything but reading and writing it on the spot.
    pub takes_errno_address: bool,
    /// Whether `errno` may change at any moment: with `-fno-math-errno`, the optimiser moves calls of libm freely.
    pub sets_errno_unseen: bool,
    /// Whether `main` takes the environment as its third parameter.
    pub takes_environment: bool,
    /// Whether a constructor takes the parameters of `main`, which glibc gives it too.
    pub constructor_takes_arguments: bool,
    /// Whether a stream may be given a buffer of the program's.
    pub gives_buffers: bool,
    /// Whether it has fast arithmetic. A link with the same flags makes the process take subnormal numbers for 0.
    pub may_flush_subnormals: bool,
}

impl Usage {
    pub fn of(modules: &[Module]) -> Self {
        let any = |test: fn(&Module) -> bool| modules.iter().any(test);
        Self {
            takes_errno_address: any(takes_errno_address),
            sets_errno_unseen: any(|module| module.functions().into_iter().any(calls_libm_unseen)),
            takes_environment: any(|module| module.function("main").is_some_and(|main| main.parameters().len() > 2)),
            constructor_takes_arguments: any(constructor_takes_arguments),
            gives_buffers: any(gives_buffers),
            may_flush_subnormals: any(|module| module.functions().into_iter().any(ignores_signs_of_zero)),
        }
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
    function.setting("no-signed-zeros-fp-math").is_some_and(|it| it == "true")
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
