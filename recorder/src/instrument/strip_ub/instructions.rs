//! The promises that an instruction makes by its flags, its alignment or its mere presence.

use retrocheck_frontend::intrinsics::fuses_multiply_add;
use retrocheck_frontend::llvm::{Constant, Opcode, Value};
use retrocheck_frontend::uses::{base_of, intrinsic, place_marker};

use super::conceal::{freeze, is_division, is_safe_divisor};
use super::{attributes, copies, fast_math, library_calls};
use crate::instrument::helpers::Emitter;

pub fn strip(emitter: &Emitter, instruction: Value) {
    use Opcode::*;
    instruction.drop_poison_flags();
    attributes::filter_instruction(instruction);
    library_calls::conceal_arithmetic(emitter, instruction);
    let is_in_range = |operand, end: u32| instruction.operand(operand).integer().is_some_and(|it| it < end.into());
    let lanes = || instruction.operand(0).ty().member_count();
    let may_be_poison = match instruction.opcode() {
        Some(LLVMShl | LLVMLShr | LLVMAShr) => !is_in_range(1, instruction.ty().scalar_bits().unwrap_or(0)),
        Some(LLVMExtractElement) => !is_in_range(1, lanes()),
        Some(LLVMInsertElement) => !is_in_range(2, lanes()),
        Some(LLVMFPToSI | LLVMFPToUI) => true,
        _ => false,
    };
    if may_be_poison {
        freeze(&emitter.builder, instruction);
    }
    match instruction.opcode() {
        Some(LLVMLoad | LLVMAtomicRMW | LLVMAtomicCmpXchg) => strip_access(emitter, instruction, 0),
        Some(LLVMStore) => strip_access(emitter, instruction, 1),
        _ if instruction.has_fast_math() && !instruction.is_call() => {
            return fast_math::strip(&emitter.builder, instruction);
        }
        _ if is_division(instruction) && !is_safe_divisor(instruction.operand(1)) => {
            emitter.conceal_operand(instruction, 1)
        }
        _ => {}
    }
    conceal_foreign_addresses(emitter, instruction);
    if instruction.is_call() {
        strip_call(emitter, instruction);
    }
}

/// The alignment of an access tells the optimiser the low bits of its address.
fn strip_access(emitter: &Emitter, access: Value, operand: u32) {
    let pointer = access.operand(operand);
    // The runtime reads errno behind the optimiser's back.
    if access.is(Opcode::LLVMStore) && is_errno(pointer) {
        access.make_volatile();
    }
    if pointer.is(Opcode::LLVMAlloca) || (pointer.is_variable() && pointer.is_strong_definition()) {
        return;
    }
    // Without their alignment, these would become other instructions or calls.
    if access.is_atomic() || access.has_metadata("nontemporal") {
        emitter.conceal_operand(access, operand);
    } else {
        access.set_alignment(1);
    }
}

/// What the unit does not define for certain may be writable, larger or less aligned than it says, or another name of
/// something else.
fn conceal_foreign_addresses(emitter: &Emitter, instruction: Value) {
    let operands = match intrinsic(instruction) {
        Some(name) if name.starts_with("threadlocal.address") && is_foreign(base_of(instruction)) => {
            let concealed = emitter.after(instruction).conceal(instruction);
            instruction.replace_with(concealed);
            return concealed.set_operand(0, instruction);
        }
        // Other intrinsics, and assembly, may need a constant.
        Some(name) if !name.starts_with("mem") => 0,
        _ if instruction.is_call() && instruction.callee().is_assembly() => 0,
        _ if instruction.is_call() => instruction.arguments().len() as u32,
        _ if instruction.is(Opcode::LLVMLandingPad) => 0,
        _ => instruction.operand_count(),
    };
    let mut for_phi: Vec<(Value, Value)> = Vec::new();
    for operand in (0..operands).filter(|&it| is_foreign(instruction.operand(it))) {
        if !instruction.is(Opcode::LLVMPHI) {
            emitter.conceal_operand(instruction, operand);
            continue;
        }
        // A phi must take the same value each time that it names a block.
        let (address, entry) = (instruction.operand(operand), instruction.block().function().blocks()[0]);
        let concealed = for_phi.iter().find(|it| it.0 == address).map(|it| it.1);
        let concealed = concealed.unwrap_or_else(|| emitter.before(entry.terminator()).conceal(address));
        for_phi.push((address, concealed));
        instruction.set_operand(operand, concealed);
    }
}

fn is_foreign(value: Value) -> bool {
    match value.constant() {
        Constant::Global => !value.is_strong_definition(),
        Constant::Expression(_) => value.operands().any(is_foreign),
        _ => false,
    }
}

fn strip_call(emitter: &Emitter, call: Value) {
    match intrinsic(call) {
        _ if place_marker(call).is_some() => call.erase(),
        Some(name) if name == "assume" => call.erase(),
        Some(name) if name.starts_with("memcpy.") => copies::allow_overlap(emitter.module, call),
        Some(name) if name.starts_with("ctlz.") || name.starts_with("cttz.") || name.starts_with("abs.") => {
            call.set_operand(1, emitter.module.integer(1, 0));
        }
        // The optimiser folds constants fused, though the processor would round twice.
        Some(name) if name.starts_with("fmuladd.") && !fuses_multiply_add(call.block().function()) => {
            let build = emitter.builder.before(call);
            let product = build.binary(Opcode::LLVMFMul, call.operand(0), call.operand(1));
            call.replace_with(build.binary(Opcode::LLVMFAdd, product, call.operand(2)));
            call.erase();
        }
        Some(_) if call.has_fast_math() => fast_math::strip(&emitter.builder, call),
        Some(_) => {}
        None if call.callee().is_assembly() => {}
        None => {
            library_calls::strip(emitter, call);
            call.drop_forced_tail_call();
        }
    }
}

fn is_errno(pointer: Value) -> bool {
    pointer.is_call() && pointer.callee().is_function() && pointer.callee().name() == "__errno_location"
}
