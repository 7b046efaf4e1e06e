//! Inserting instructions.

use std::marker::PhantomData;

use llvm_sys::LLVMTailCallKind;
use llvm_sys::core::*;
use llvm_sys::debuginfo::LLVMInstructionGetDebugLoc;
use llvm_sys::prelude::*;

use super::{Block, InModule, IntPredicate, Module, Opcode, Type, UNNAMED, Value};

pub struct Builder<'m>(pub(super) LLVMBuilderRef, InModule<'m>);

impl<'m> Builder<'m> {
    pub fn new(module: &'m Module) -> Self {
        Self(llvm!(LLVMCreateBuilderInContext(module.context)), PhantomData)
    }

    /// New instructions go before this one, and take its line.
    pub fn before(&self, instruction: Value<'m>) -> &Self {
        llvm!(LLVMPositionBuilderBefore(self.0, instruction.0));
        self.on_line_of(instruction)
    }

    pub fn on_line_of(&self, instruction: Value<'m>) -> &Self {
        llvm!(LLVMSetCurrentDebugLocation2(self.0, LLVMInstructionGetDebugLoc(instruction.0)));
        self
    }

    /// Adds a phi at the very top of a block: above its debug records too, since none may come before a phi.
    pub fn phi(&self, block: Block<'m>, ty: Type<'m>) -> Value<'m> {
        llvm!(LLVMPositionBuilderBeforeInstrAndDbgRecords(self.0, LLVMGetFirstInstruction(block.0)));
        llvm!(LLVMSetCurrentDebugLocation2(self.0, std::ptr::null_mut()));
        Value::of(llvm!(LLVMBuildPhi(self.0, ty.0, UNNAMED)))
    }

    /// For an `invoke`, that is the start of the block where it goes on.
    pub fn after(&self, instruction: Value<'m>) -> &Self {
        self.before(instruction.next().unwrap_or_else(|| instruction.successors()[0].first_insertion_point()))
    }

    pub fn at_end(&self, block: Block<'m>) -> &Self {
        llvm!(LLVMPositionBuilderAtEnd(self.0, block.0));
        llvm!(LLVMSetCurrentDebugLocation2(self.0, std::ptr::null_mut()));
        self
    }

    pub fn call(&self, function: Value<'m>, arguments: &[Value<'m>]) -> Value<'m> {
        let mut raw: Vec<_> = arguments.iter().map(|argument| argument.0).collect();
        let ty = function.value_type().0;
        Value::of(llvm!(LLVMBuildCall2(self.0, ty, function.0, raw.as_mut_ptr(), raw.len() as u32, UNNAMED)))
    }

    /// A call that passes its arguments just as the function declares them.
    pub fn forward(&self, function: Value<'m>, arguments: &[Value<'m>]) -> Value<'m> {
        let call = self.call(function, arguments);
        call.copy_attributes(function);
        llvm!(LLVMSetInstructionCallConv(call.0, LLVMGetFunctionCallConv(function.0)));
        call
    }

    pub fn forced_tail_call_like(&self, call: Value<'m>) -> Value<'m> {
        let copy = llvm!(LLVMInstructionClone(call.0));
        llvm!(LLVMSetTailCallKind(copy, LLVMTailCallKind::LLVMTailCallKindMustTail));
        llvm!(LLVMInsertIntoBuilder(self.0, copy));
        Value::of(copy)
    }

    /// Moves an instruction here.
    pub fn take(&self, instruction: Value<'m>) {
        llvm!(LLVMInstructionRemoveFromParent(instruction.0));
        llvm!(LLVMInsertIntoBuilder(self.0, instruction.0));
    }

    pub fn copy(&self, instruction: Value<'m>) -> Value<'m> {
        let copy = llvm!(LLVMInstructionClone(instruction.0));
        llvm!(LLVMInsertIntoBuilder(self.0, copy));
        Value::of(copy)
    }

    pub fn binary(&self, opcode: Opcode, left: Value<'m>, right: Value<'m>) -> Value<'m> {
        Value::of(llvm!(LLVMBuildBinOp(self.0, opcode, left.0, right.0, UNNAMED)))
    }

    pub fn compare(&self, predicate: IntPredicate, left: Value<'m>, right: Value<'m>) -> Value<'m> {
        Value::of(llvm!(LLVMBuildICmp(self.0, predicate, left.0, right.0, UNNAMED)))
    }

    pub fn select(&self, condition: Value<'m>, if_true: Value<'m>, if_false: Value<'m>) -> Value<'m> {
        Value::of(llvm!(LLVMBuildSelect(self.0, condition.0, if_true.0, if_false.0, UNNAMED)))
    }

    pub fn cast(&self, opcode: Opcode, value: Value<'m>, ty: Type<'m>) -> Value<'m> {
        Value::of(llvm!(LLVMBuildCast(self.0, opcode, value.0, ty.0, UNNAMED)))
    }

    pub fn resize(&self, value: Value<'m>, ty: Type<'m>, signed: bool) -> Value<'m> {
        Value::of(llvm!(LLVMBuildIntCast2(self.0, value.0, ty.0, signed.into(), UNNAMED)))
    }

    pub fn freeze(&self, value: Value<'m>) -> Value<'m> {
        Value::of(llvm!(LLVMBuildFreeze(self.0, value.0, UNNAMED)))
    }

    pub fn member(&self, aggregate: Value<'m>, index: u32) -> Value<'m> {
        Value::of(llvm!(LLVMBuildExtractValue(self.0, aggregate.0, index, UNNAMED)))
    }

    pub fn lane(&self, vector: Value<'m>, index: Value<'m>) -> Value<'m> {
        Value::of(llvm!(LLVMBuildExtractElement(self.0, vector.0, index.0, UNNAMED)))
    }

    pub fn allocate(&self, ty: Type<'m>) -> Value<'m> {
        Value::of(llvm!(LLVMBuildAlloca(self.0, ty.0, UNNAMED)))
    }

    /// The pointer that is that many bytes further on.
    pub fn displace(&self, pointer: Value<'m>, mut bytes: Value<'m>) -> Value<'m> {
        let byte = llvm!(LLVMInt8TypeInContext(pointer.context()));
        Value::of(llvm!(LLVMBuildGEP2(self.0, byte, pointer.0, &mut bytes.0, 1, UNNAMED)))
    }

    pub fn load(&self, ty: Type<'m>, pointer: Value<'m>) -> Value<'m> {
        Value::of(llvm!(LLVMBuildLoad2(self.0, ty.0, pointer.0, UNNAMED)))
    }

    pub fn store(&self, value: Value<'m>, pointer: Value<'m>) -> Value<'m> {
        Value::of(llvm!(LLVMBuildStore(self.0, value.0, pointer.0)))
    }

    /// Sets that many bytes to zero.
    pub fn clear(&self, pointer: Value<'m>, bytes: Value<'m>) {
        let zero = llvm!(LLVMConstNull(LLVMInt8TypeInContext(pointer.context())));
        llvm!(LLVMBuildMemSet(self.0, pointer.0, zero, bytes.0, 1));
    }

    /// Gives a pointer or an integer back through assembly that has no instruction.
    pub fn through_assembly(&self, mut value: Value<'m>) -> Value<'m> {
        let (ty, constraints) = (Self::function_type(value.ty(), value.ty()).0, "=r,0");
        let (text, length) = (constraints.as_ptr().cast(), constraints.len());
        let dialect = llvm_sys::LLVMInlineAsmDialect::LLVMInlineAsmDialectATT;
        let assembly = llvm!(LLVMGetInlineAsm(ty, UNNAMED, 0, text, length, 0, 0, dialect, 0));
        Value::of(llvm!(LLVMBuildCall2(self.0, ty, assembly, &mut value.0, 1, UNNAMED)))
    }

    pub fn switch(&self, value: Value<'m>, default: Block<'m>) -> Value<'m> {
        Value::of(llvm!(LLVMBuildSwitch(self.0, value.0, default.0, 0)))
    }

    pub fn branch(&self, condition: Value<'m>, if_true: Block<'m>, if_false: Block<'m>) {
        llvm!(LLVMBuildCondBr(self.0, condition.0, if_true.0, if_false.0));
    }

    pub fn jump(&self, target: Block<'m>) -> Value<'m> {
        Value::of(llvm!(LLVMBuildBr(self.0, target.0)))
    }

    pub fn leave(&self, result: Option<Value<'m>>) {
        llvm!(LLVMBuildRet(self.0, result.map_or(std::ptr::null_mut(), |value| value.0)));
    }

    /// A function of the module with one parameter.
    pub fn function_type(result: Type<'m>, mut parameter: Type<'m>) -> Type<'m> {
        Type::of(llvm!(LLVMFunctionType(result.0, &mut parameter.0, 1, 0)))
    }
}

impl Drop for Builder<'_> {
    fn drop(&mut self) {
        llvm!(LLVMDisposeBuilder(self.0));
    }
}
