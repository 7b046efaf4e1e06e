//! Fast-math flags. The C API can only add them, so an instruction that is to lose some is made anew.

use llvm_sys::core::*;
use llvm_sys::{LLVMFastMathNoInfs, LLVMFastMathNoNaNs};

use super::{Block, Builder, Opcode, UNNAMED, Value};

impl<'m> Value<'m> {
    pub fn has_fast_math(self) -> bool {
        llvm!(LLVMCanValueUseFastMathFlags(self.0) != 0 && LLVMGetFastMathFlags(self.0) != 0)
    }
}

impl<'m> Builder<'m> {
    /// Of a phi, a select or a call.
    pub fn drop_fast_math(&self, old: Value<'m>) {
        let plain = if old.is(Opcode::LLVMPHI) {
            let phi = self.phi(old.block(), old.ty());
            for (index, value) in (0..).zip(old.operands()) {
                phi.add_incoming(value, Block::of(llvm!(LLVMGetIncomingBlock(old.0, index))));
            }
            phi
        } else if old.is(Opcode::LLVMSelect) {
            self.before(old).select(old.operand(0), old.operand(1), old.operand(2))
        } else {
            self.before(old).call_like(old)
        };
        old.replace_with(plain);
        old.erase();
    }

    /// Drops the flags by which arithmetic on two operands promises to see no NaN and no infinity.
    pub fn drop_finite_math(&self, old: Value<'m>, opcode: Opcode) {
        let flags = llvm!(LLVMGetFastMathFlags(old.0)) & !(LLVMFastMathNoNaNs | LLVMFastMathNoInfs);
        let new = self.before(old).binary(opcode, old.operand(0), old.operand(1));
        if !new.is_constant() {
            llvm!(LLVMSetFastMathFlags(new.0, flags));
        }
        old.replace_with(new);
        old.erase();
    }

    fn call_like(&self, old: Value<'m>) -> Value<'m> {
        let mut arguments = Vec::from_iter(old.arguments().iter().map(|argument| argument.0));
        let bundles = 0..llvm!(LLVMGetNumOperandBundles(old.0));
        let mut bundles = Vec::from_iter(bundles.map(|index| llvm!(LLVMGetOperandBundleAtIndex(old.0, index))));
        let call = Value::of(llvm!(LLVMBuildCallWithOperandBundles(
            self.0,
            LLVMGetCalledFunctionType(old.0),
            LLVMGetCalledValue(old.0),
            arguments.as_mut_ptr(),
            arguments.len() as u32,
            bundles.as_mut_ptr(),
            bundles.len() as u32,
            UNNAMED,
        )));
        bundles.into_iter().for_each(|bundle| llvm!(LLVMDisposeOperandBundle(bundle)));
        llvm!(LLVMSetInstructionCallConv(call.0, LLVMGetInstructionCallConv(old.0)));
        llvm!(LLVMSetTailCallKind(call.0, LLVMGetTailCallKind(old.0)));
        call.copy_call_attributes(old);
        call
    }
}
