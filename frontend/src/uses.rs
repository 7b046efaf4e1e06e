//! How the bitcode uses a value: what the recorder and lowering both need to know.

use crate::llvm::{Opcode, Shape, Value};

/// The name of the intrinsic that an instruction calls, without `llvm.`.
pub fn intrinsic(instruction: Value) -> Option<String> {
    let callee = instruction.is_call().then(|| instruction.callee()).filter(|callee| callee.is_function())?;
    callee.name().strip_prefix("llvm.").map(str::to_owned)
}

pub fn is_lifetime_marker(instruction: Value) -> bool {
    intrinsic(instruction).is_some_and(|name| name.starts_with("lifetime."))
}

/// The number of the place that an instruction marks.
pub fn place_marker(instruction: Value) -> Option<u32> {
    let assembly = instruction.is_call().then(|| instruction.callee()).filter(|callee| callee.is_assembly())?;
    assembly.assembly().0.strip_prefix("#rc ")?.parse().ok()
}

/// Whether a call is `setjmp` or one of its kin. To its thread, the second return of `vfork` is a jump out of the
/// child.
pub fn is_setjmp(call: Value) -> bool {
    matches!(call.ty().shape(), Shape::Integer(_)) && call.callee().is_function() && returns_twice(call.callee())
        || saves_context(call)
}

pub fn returns_twice(function: Value) -> bool {
    matches!(&*function.symbol(), "setjmp" | "_setjmp" | "sigsetjmp" | "__sigsetjmp" | "vfork")
}

/// Whether a call is `getcontext` or `swapcontext`, to which control can come back as it does to `setjmp`.
pub fn saves_context(call: Value) -> bool {
    let symbol = if call.callee().is_function() { call.callee().symbol() } else { Default::default() };
    let arity = match &*symbol {
        "getcontext" => 1,
        "swapcontext" => 2,
        _ => return false,
    };
    let arguments = call.arguments();
    let takes_pointers = arguments.len() == arity && arguments.iter().all(|it| it.ty().shape() == Shape::Pointer);
    takes_pointers && call.ty().shape() == Shape::Integer(32)
}

/// Whether a value is a scalar variable on the stack that is only ever loaded and stored whole, as `mem2reg` requires.
pub fn is_promotable(value: Value) -> bool {
    if !value.is(Opcode::LLVMAlloca) || value.operand(0).integer() != Some(1) {
        return false;
    }
    let ty = value.allocated_type();
    ty.scalar_bits().is_some()
        && value.users().all(|user| match user.opcode() {
            Some(Opcode::LLVMLoad) => user.ty() == ty,
            Some(Opcode::LLVMStore) => user.operand(0) != value && user.operand(0).ty() == ty,
            _ => is_lifetime_marker(user),
        })
}

fn is_offset(value: Value) -> bool {
    value.is_offset() || intrinsic(value).is_some_and(|name| name.starts_with("threadlocal.address"))
}

/// What a pointer is an offset from.
pub fn base_of(mut pointer: Value) -> Value {
    while is_offset(pointer) {
        pointer = pointer.operand(0);
    }
    pointer
}

/// The instructions that use a pointer or an offset from it, each with the pointer that it uses.
pub fn final_users(pointer: Value) -> Vec<(Value, Value)> {
    let (mut found, mut pending) = (Vec::new(), vec![pointer]);
    while let Some(pointer) = pending.pop() {
        for user in pointer.users() {
            if is_offset(user) && user.operand(0) == pointer { pending.push(user) } else { found.push((user, pointer)) }
        }
    }
    found
}

/// Whether a variable's address can reach anything but a load, a store or a copy.
pub fn is_address_taken(variable: Value) -> bool {
    final_users(variable).into_iter().any(|(user, pointer)| match user.opcode() {
        Some(Opcode::LLVMLoad) => false,
        Some(Opcode::LLVMStore) => user.operand(0) == pointer,
        _ => !is_plain_intrinsic(user),
    })
}

/// Whether an instruction only copies or fills memory, or marks a variable's life.
pub fn is_plain_intrinsic(instruction: Value) -> bool {
    intrinsic(instruction).is_some_and(|name| name.starts_with("lifetime.") || name.starts_with("mem"))
}

/// Whether a store, a copy or a fill has a variable as its target.
pub fn is_assigned(variable: Value) -> bool {
    final_users(variable)
        .into_iter()
        .any(|(user, pointer)| user.is(Opcode::LLVMStore) || (intrinsic(user).is_some() && user.operand(0) == pointer))
}

/// Whether a function's address is used for anything but calling it.
pub fn is_called_indirectly(function: Value) -> bool {
    function.users().any(|user| !user.is_call() || user.arguments().contains(&function))
}

/// Whether a load or store is volatile or atomic, and not of a local that nothing else can reach.
pub fn is_shared_access(access: Value) -> bool {
    let base = || base_of(access.operand(access.operand_count() - 1));
    (access.is_volatile() || access.is_atomic()) && (!base().is(Opcode::LLVMAlloca) || is_address_taken(base()))
}

/// Whether an instruction takes or gives values of a type that replay does not compute with.
pub fn touches_inert_type(instruction: Value) -> bool {
    instruction.operands().chain([instruction]).any(|value| value.ty().lane().inert_bits().is_some())
}

/// Whether a value is one scalar of up to eight whole bytes.
pub fn fits_word(value: Value) -> bool {
    value.ty().scalar_bits().is_some_and(|bits| bits <= 64 && bits.is_multiple_of(8))
}
