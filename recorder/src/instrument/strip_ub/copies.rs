//! Making every `memcpy` and assignment act as `memmove`, since replay cannot always see that their sides overlap.
//!
//! The optimiser is given a `memmove`. Afterwards a short copy loads all before it stores any, and each other one calls
//! `memcpy`, which in glibc is the same code. None calls `memmove`: a program's own may be written with `memcpy`.

use retrocheck_frontend::library_calls::signature;
use retrocheck_frontend::llvm::{Builder, Module, Opcode, Value};
use retrocheck_frontend::uses::{base_of, is_address_taken};

const MEMCPY: &str = "llvm.memcpy.p0.p0.i64";
const MEMCPY_INLINE: &str = "llvm.memcpy.inline.p0.p0.i64";
const MEMMOVE: &str = "llvm.memmove.p0.p0.i64";
/// Marks a `memmove` that was a `memcpy`.
const WAS_MEMCPY: &str = "retrocheck-was-memcpy";

/// The code generator's own limit, without AVX.
const MAX_EXPANDED_BYTES: u128 = 128;
const MAX_ACCESS_BYTES: u64 = 16;

/// Comes before the optimiser.
pub fn allow_overlap(module: &Module, copy: Value) {
    let (to, from) = (base_of(copy.operand(0)), base_of(copy.operand(1)));
    let is_out_of_reach = |side: Value| side.is(Opcode::LLVMAlloca) && !is_address_taken(side);
    // AddressSanitizer is there to report an overlap.
    let is_watched = copy.block().function().has_attribute("sanitize_address");
    if is_watched || is_out_of_reach(to) || is_out_of_reach(from) || (from.is_variable() && from.is_read_only()) {
        return;
    }
    match (&*copy.callee().name(), copy.operand(2).integer()) {
        (MEMCPY, _) => {
            redirect(module, copy, MEMMOVE);
            copy.add_string_attribute(WAS_MEMCPY);
        }
        (MEMCPY_INLINE, Some(length)) => expand(module, copy, length as u64, is_volatile(copy)),
        _ => {}
    }
}

/// Comes after the last pass, and leaves the code generator no copy to expand in its own order.
pub fn settle_copies(module: &Module) {
    let short_length = |copy: Value| copy.operand(2).integer().filter(|&bytes| bytes <= MAX_EXPANDED_BYTES);
    let hide_length =
        |copy: Value| copy.set_operand(2, Builder::new(module).before(copy).through_assembly(copy.operand(2)));
    for copy in calls_of(module, MEMMOVE).into_iter().filter(|it| it.string_attribute(WAS_MEMCPY).is_some()) {
        if let Some(length) = short_length(copy) {
            expand(module, copy, length as u64, is_volatile(copy));
        } else {
            redirect(module, copy, MEMCPY);
            hide_length(copy);
        }
    }
    // The code generator takes `_FORTIFY_SOURCE`'s copy for a plain one if the room is unknown, despite `nobuiltin`.
    for name in ["__memcpy_chk", "__mempcpy_chk"] {
        let is_unchecked = |it: &Value| signature(*it) == "p:ppll" && it.operand(3).integer() == Some(u64::MAX.into());
        for copy in calls_of(module, name).into_iter().filter(is_unchecked) {
            if let Some(length) = short_length(copy).filter(|_| name == "__memcpy_chk") {
                copy.replace_with(copy.operand(0));
                expand(module, copy, length as u64, false);
            } else {
                hide_length(copy);
            }
        }
    }
}

fn calls_of<'m>(module: &'m Module, name: &str) -> Vec<Value<'m>> {
    let Some(function) = module.function(name).filter(|it| it.is_declaration()) else { return Vec::new() };
    let is_call = |user: &Value| user.is(Opcode::LLVMCall) && !user.arguments().contains(&function);
    function.users().filter(is_call).collect()
}

fn redirect(module: &Module, copy: Value, intrinsic: &str) {
    copy.set_callee(module.function(intrinsic).unwrap_or_else(|| module.add_function(intrinsic, copy.call_type())));
}

fn is_volatile(copy: Value) -> bool {
    copy.operand(3).integer() == Some(1)
}

/// Replaces a copy by pieces of one size, of which the last may reach back into the one before it.
fn expand(module: &Module, copy: Value, length: u64, is_volatile: bool) {
    let (build, size) = (Builder::new(module), 1 << length.clamp(1, MAX_ACCESS_BYTES).ilog2());
    let ty =
        if size == MAX_ACCESS_BYTES { module.integer_type(64).vector(2) } else { module.integer_type(size as u32 * 8) };
    let offsets = || (0..length.div_ceil(size)).map(|index| module.integer(64, (index * size).min(length - size)));
    build.before(copy);
    let loads = Vec::from_iter(offsets().map(|at| build.load(ty, build.displace(copy.operand(1), at))));
    for (at, load) in offsets().zip(loads) {
        for access in [load, build.store(load, build.displace(copy.operand(0), at))] {
            access.set_alignment(1);
            if is_volatile {
                access.make_volatile();
            }
        }
    }
    copy.erase();
}
