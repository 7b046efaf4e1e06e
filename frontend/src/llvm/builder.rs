//! Inserting instructions.

use llvm_sys::LLVMTailCallKind;
use llvm_sys::core::*;
use llvm_sys::debuginfo::LLVMInstructionGetDebugLoc;
use llvm_sys::prelude::*;

use super::{Block, IntPredicate, Module, Opcode, Type, UNNAMED, Value};

pub struct Builder(pub(super) LLVMBuilderRef);

impl Builder {
    pub fn new(module: &Module) -> Self {
        Self(llvm!(LLVMCreateBuilderInContext(module.context)))
    }

    /// New instructions go before this one, and take its line.
    pub fn before(&self, instruction: Value) -> &Self {
        llvm!(LLVMPositionBuilderBefore(self.0, instruction.0));
        self.on_line_of(instruction)
    }

    pub fn on_line_of(&self, instruction: Value) -> &Self {
        llvm!(LLVMSetCurrentDebugLocation2(self.0, LLVMInstructionGetDebugLoc(instruction.0)));
        self
    }

    /// Adds a phi at the very top of a block: above its debug records too, since none may come before a phi.
    pub fn phi(&self, block: Block, ty: Type) -> Value {
        llvm!(LLVMPositionBuilderBeforeInstrAndDbgRecords(self.0, LLVMGetFirstInstruction(block.0)));
        llvm!(LLVMSetCurrentDebugLocation2(self.0, std::ptr::null_mut()));
        Value(llvm!(LLVMBuildPhi(self.0, ty.0, UNNAMED)))
    }

    /// For an `invoke`, that is the start of the block where it goes on.
    pub fn after(&self, instruction: Value) -> &Self {
        self.before(instruction.next().unwrap_or_else(|| instruction.successors()[0].first_insertion_point()))
    }

    pub fn at_end(&self, block: Block) -> &Self {
        llvm!(LLVMPositionBuilderAtEnd(self.0, block.0));
        llvm!(LLVMSetCurrentDebugLocation2(self.0, std::ptr::null_mut()));
        self
    }

    pub fn call(&self, function: Value, arguments: &[Value]) -> Value {
        let mut raw: Vec<_> = arguments.iter().map(|argument| argument.0).collect();
        let ty = function.value_type().0;
        Value(llvm!(LLVMBuildCall2(self.0, ty, function.0, raw.as_mut_ptr(), raw.len() as u32, UNNAMED)))
    }

    /// A call that passes its arguments just as the function declares them.
    pub fn forward(&self, function: Value, arguments: &[Value]) -> Value {
        let call = self.call(function, arguments);
        call.copy_attributes(function);
        llvm!(LLVMSetInstructionCallConv(call.0, LLVMGetFunctionCallConv(function.0)));
        call
    }

    pub fn forced_tail_call_like(&self, call: Value) -> Value {
        let copy = llvm!(LLVMInstructionClone(call.0));
        llvm!(LLVMSetTailCallKind(copy, LLVMTailCallKind::LLVMTailCallKindMustTail));
        llvm!(LLVMInsertIntoBuilder(self.0, copy));
        Value(copy)
    }

    /// Moves an instruction here.
    pub fn take(&self, instruction: Value) {
        llvm!(LLVMInstructionRemoveFromParent(instruction.0));
        llvm!(LLVMInsertIntoBuilder(self.0, instruction.0));
    }

    pub fn copy(&self, instruction: Value) -> Value {
        let copy = llvm!(LLVMInstructionClone(instruction.0));
        llvm!(LLVMInsertIntoBuilder(self.0, copy));
        Value(copy)
    }

    pub fn binary(&self, opcode: Opcode, left: Value, right: Value) -> Value {
        Value(llvm!(LLVMBuildBinOp(self.0, opcode, left.0, right.0, UNNAMED)))
    }

    pub fn compare(&self, predicate: IntPredicate, left: Value, right: Value) -> Value {
        Value(llvm!(LLVMBuildICmp(self.0, predicate, left.0, right.0, UNNAMED)))
    }

    pub fn select(&self, condition: Value, if_true: Value, if_false: Value) -> Value {
        Value(llvm!(LLVMBuildSelect(self.0, condition.0, if_true.0, if_false.0, UNNAMED)))
    }

    pub fn cast(&self, opcode: Opcode, value: Value, ty: Type) -> Value {
        Value(llvm!(LLVMBuildCast(self.0, opcode, value.0, ty.0, UNNAMED)))
    }

    pub fn resize(&self, value: Value, ty: Type, signed: bool) -> Value {
        Value(llvm!(LLVMBuildIntCast2(self.0, value.0, ty.0, signed.into(), UNNAMED)))
    }

    pub fn freeze(&self, value: Value) -> Value {
        Value(llvm!(LLVMBuildFreeze(self.0, value.0, UNNAMED)))
    }

    pub fn member(&self, aggregate: Value, index: u32) -> Value {
        Value(llvm!(LLVMBuildExtractValue(self.0, aggregate.0, index, UNNAMED)))
    }

    pub fn lane(&self, vector: Value, index: Value) -> Value {
        Value(llvm!(LLVMBuildExtractElement(self.0, vector.0, index.0, UNNAMED)))
    }

    pub fn allocate(&self, ty: Type) -> Value {
        Value(llvm!(LLVMBuildAlloca(self.0, ty.0, UNNAMED)))
    }

    /// The pointer that is that many bytes further on.
    pub fn displace(&self, pointer: Value, mut bytes: Value) -> Value {
        let byte = llvm!(LLVMInt8TypeInContext(pointer.context()));
        Value(llvm!(LLVMBuildGEP2(self.0, byte, pointer.0, &mut bytes.0, 1, UNNAMED)))
    }

    pub fn load(&self, ty: Type, pointer: Value) -> Value {
        Value(llvm!(LLVMBuildLoad2(self.0, ty.0, pointer.0, UNNAMED)))
    }

    pub fn store(&self, value: Value, pointer: Value) -> Value {
        Value(llvm!(LLVMBuildStore(self.0, value.0, pointer.0)))
    }

    /// Sets that many bytes to zero.
    pub fn clear(&self, pointer: Value, bytes: Value) {
        let zero = llvm!(LLVMConstNull(LLVMInt8TypeInContext(pointer.context())));
        llvm!(LLVMBuildMemSet(self.0, pointer.0, zero, bytes.0, 1));
    }

    /// Gives a pointer or an integer back through assembly that has no instruction.
    pub fn through_assembly(&self, mut value: Value) -> Value {
        let (ty, constraints) = (Self::function_type(value.ty(), value.ty()).0, "=r,0");
        let (text, length) = (constraints.as_ptr().cast(), constraints.len());
        let dialect = llvm_sys::LLVMInlineAsmDialect::LLVMInlineAsmDialectATT;
        let assembly = llvm!(LLVMGetInlineAsm(ty, UNNAMED, 0, text, length, 0, 0, dialect, 0));
        Value(llvm!(LLVMBuildCall2(self.0, ty, assembly, &mut value.0, 1, UNNAMED)))
    }

    pub fn switch(&self, value: Value, default: Block) -> Value {
        Value(llvm!(LLVMBuildSwitch(self.0, value.0, default.0, 0)))
    }

    pub fn jump(&self, target: Block) -> Value {
        Value(llvm!(LLVMBuildBr(self.0, target.0)))
    }

    pub fn leave(&self, result: Option<Value>) {
        llvm!(LLVMBuildRet(self.0, result.map_or(std::ptr::null_mut(), |value| value.0)));
    }

    /// A function of the module with one parameter.
    pub fn function_type(result: Type, mut parameter: Type) -> Type {
        Type(llvm!(LLVMFunctionType(result.0, &mut parameter.0, 1, 0)))
    }
}

impl Drop for Builder {
    fn drop(&mut self) {
        llvm!(LLVMDisposeBuilder(self.0));
    }
}
