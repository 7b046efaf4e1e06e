//! Values, instructions, globals and blocks.

use std::marker::PhantomData;

use llvm_sys::core::*;
use llvm_sys::prelude::*;
use llvm_sys::{LLVMTailCallKind, LLVMUnnamedAddr, LLVMValueKind, LLVMVisibility};

use super::{
    AtomicOperation, AtomicOrdering, InModule, IntPredicate, Linkage, Opcode, Shape, Type, UNNAMED, c_string,
    lent_text, list,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Value<'m>(pub(super) LLVMValueRef, InModule<'m>);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Block<'m>(pub(super) LLVMBasicBlockRef, InModule<'m>);

/// Defines predicates from `LLVMIsA*` functions, which accept any value.
macro_rules! kinds {
    ($($name:ident = $test:ident,)*) => {
        $(pub fn $name(self) -> bool { !llvm!($test(self.0)).is_null() })*
    };
}

impl<'m> Value<'m> {
    pub(super) fn of(raw: LLVMValueRef) -> Self {
        assert!(!raw.is_null(), "LLVM has no value there");
        Self(raw, PhantomData)
    }

    pub(super) fn new(raw: LLVMValueRef) -> Option<Self> {
        (!raw.is_null()).then(|| Self::of(raw))
    }

    kinds! {
        is_function = LLVMIsAFunction,
        is_variable = LLVMIsAGlobalVariable,
        is_alias = LLVMIsAGlobalAlias,
        is_global = LLVMIsAGlobalValue,
        is_constant = LLVMIsAConstant,
        is_assembly = LLVMIsAInlineAsm,
        is_user = LLVMIsAUser,
        is_terminator = LLVMIsATerminatorInst,
    }

    pub(super) fn kind(self) -> LLVMValueKind {
        llvm!(LLVMGetValueKind(self.0))
    }

    pub fn ty(self) -> Type<'m> {
        Type::of(llvm!(LLVMTypeOf(self.0)))
    }

    pub fn name(self) -> String {
        lent_text(|length| llvm!(LLVMGetValueName2(self.0, length)))
    }

    /// The name in the object file. A leading 1 is how an `asm` label says "as written".
    pub fn symbol(self) -> String {
        let name = self.name();
        name.strip_prefix('\u{1}').map(str::to_owned).unwrap_or(name)
    }

    pub fn set_name(self, name: &str) {
        llvm!(LLVMSetValueName2(self.0, name.as_ptr().cast(), name.len()));
    }

    /// One for each use.
    pub fn users(self) -> impl Iterator<Item = Value<'m>> {
        list(llvm!(LLVMGetFirstUse(self.0)), LLVMGetNextUse).map(|used| Value::of(llvm!(LLVMGetUser(used))))
    }

    pub fn replace_with(self, other: Value<'m>) {
        llvm!(LLVMReplaceAllUsesWith(self.0, other.0));
    }

    pub fn operand_count(self) -> u32 {
        if self.is_user() { llvm!(LLVMGetNumOperands(self.0)) as u32 } else { 0 }
    }

    pub fn operand(self, index: u32) -> Value<'m> {
        assert!(index < self.operand_count());
        Value::of(llvm!(LLVMGetOperand(self.0, index)))
    }

    pub fn operands(self) -> impl Iterator<Item = Value<'m>> {
        (0..self.operand_count()).map(move |index| self.operand(index))
    }

    pub fn set_operand(self, index: u32, value: Value<'m>) {
        assert!(index < self.operand_count());
        llvm!(LLVMSetOperand(self.0, index, value.0));
    }
}

/// Instructions.
impl<'m> Value<'m> {
    /// `None` for a value that is no instruction.
    pub fn opcode(self) -> Option<Opcode> {
        (self.kind() == LLVMValueKind::LLVMInstructionValueKind).then(|| llvm!(LLVMGetInstructionOpcode(self.0)))
    }

    pub fn is(self, opcode: Opcode) -> bool {
        self.opcode() == Some(opcode)
    }

    pub fn block(self) -> Block<'m> {
        Block::of(llvm!(LLVMGetInstructionParent(self.as_instruction())))
    }

    pub fn next(self) -> Option<Value<'m>> {
        Value::new(llvm!(LLVMGetNextInstruction(self.as_instruction())))
    }

    /// Takes an instruction out of its function. It is never freed, so that a handle to it stays valid: asking for its
    /// block or its operands then panics.
    pub fn erase(self) {
        // Nothing of the module may lead here any more, not even its debug information.
        if self.ty().shape() != Shape::Void {
            self.replace_with(self.ty().poison());
        }
        self.retain_metadata(&[]);
        llvm!(LLVMInstructionRemoveFromParent(self.as_instruction()));
        (0..self.operand_count()).for_each(|index| llvm!(LLVMSetOperand(self.0, index, std::ptr::null_mut())));
    }

    pub fn is_call(self) -> bool {
        matches!(self.opcode(), Some(Opcode::LLVMCall | Opcode::LLVMInvoke | Opcode::LLVMCallBr))
    }

    pub fn callee(self) -> Value<'m> {
        Value::of(llvm!(LLVMGetCalledValue(self.as_call())))
    }

    pub fn set_callee(self, callee: Value<'m>) {
        self.set_operand(self.operand_count() - 1, callee);
    }

    pub fn call_type(self) -> Type<'m> {
        Type::of(llvm!(LLVMGetCalledFunctionType(self.as_call())))
    }

    pub fn arguments(self) -> Vec<Value<'m>> {
        self.operands().take(llvm!(LLVMGetNumArgOperands(self.as_call())) as usize).collect()
    }

    pub fn is_forced_tail_call(self) -> bool {
        self.is(Opcode::LLVMCall) && llvm!(LLVMGetTailCallKind(self.0)) == LLVMTailCallKind::LLVMTailCallKindMustTail
    }

    /// Whether it is a call that is marked as needing nothing of its caller's frame.
    pub fn may_be_tail_call(self) -> bool {
        self.is(Opcode::LLVMCall) && llvm!(LLVMGetTailCallKind(self.0)) == LLVMTailCallKind::LLVMTailCallKindTail
    }

    /// Lets code stand between a `musttail` call and its return.
    pub fn drop_forced_tail_call(self) {
        if self.is_forced_tail_call() {
            llvm!(LLVMSetTailCallKind(self.0, LLVMTailCallKind::LLVMTailCallKindNone));
        }
    }

    /// The template and constraints of inline assembly.
    pub fn assembly(self) -> (String, String) {
        (
            lent_text(|length| llvm!(LLVMGetInlineAsmAsmString(self.cast(self.is_assembly()), length))),
            lent_text(|length| llvm!(LLVMGetInlineAsmConstraintString(self.cast(self.is_assembly()), length))),
        )
    }

    pub fn successors(self) -> Vec<Block<'m>> {
        (0..llvm!(LLVMGetNumSuccessors(self.cast(self.is_terminator()))))
            .map(|index| Block::of(llvm!(LLVMGetSuccessor(self.0, index))))
            .collect()
    }

    pub fn set_successor(self, index: u32, block: Block<'m>) {
        assert!((index as usize) < self.successors().len());
        llvm!(LLVMSetSuccessor(self.cast(self.is_terminator()), index, block.0));
    }

    /// The value that leads a switch to each successor after the default.
    pub fn case_values(self) -> Vec<Value<'m>> {
        let successors = llvm!(LLVMGetNumSuccessors(self.cast(self.is_terminator())));
        (1..successors)
            .map(|index| Value::of(llvm!(LLVMGetSwitchCaseValue(self.cast(self.is(Opcode::LLVMSwitch)), index))))
            .collect()
    }

    /// What a phi takes from that predecessor.
    pub fn incoming(self, from: Block<'m>) -> Option<Value<'m>> {
        (0..llvm!(LLVMCountIncoming(self.cast(self.is(Opcode::LLVMPHI)))))
            .find(|&index| llvm!(LLVMGetIncomingBlock(self.0, index)) == from.0)
            .map(|index| Value::of(llvm!(LLVMGetIncomingValue(self.0, index))))
    }

    pub fn add_incoming(self, mut value: Value<'m>, mut from: Block<'m>) {
        llvm!(LLVMAddIncoming(self.cast(self.is(Opcode::LLVMPHI)), &mut value.0, &mut from.0, 1));
    }

    pub fn add_case(self, value: Value<'m>, target: Block<'m>) {
        llvm!(LLVMAddCase(self.cast(self.is(Opcode::LLVMSwitch)), value.0, target.0));
    }

    pub fn int_predicate(self) -> IntPredicate {
        llvm!(LLVMGetICmpPredicate(self.cast(self.is(Opcode::LLVMICmp))))
    }

    /// A mask of the outcomes that make it true: 1 equal, 2 greater, 4 less, 8 unordered.
    pub fn float_predicate(self) -> u8 {
        llvm!(LLVMGetFCmpPredicate(self.cast(self.is(Opcode::LLVMFCmp)))) as u8
    }

    pub fn allocated_type(self) -> Type<'m> {
        Type::of(llvm!(LLVMGetAllocatedType(self.cast(self.is(Opcode::LLVMAlloca)))))
    }

    /// The type that a `getelementptr` steps through.
    pub fn indexed_type(self) -> Type<'m> {
        Type::of(llvm!(LLVMGetGEPSourceElementType(self.cast(self.is_offset()))))
    }

    pub fn alignment(self) -> u32 {
        llvm!(LLVMGetAlignment(self.as_aligned())).max(1)
    }

    pub fn set_alignment(self, bytes: u32) {
        llvm!(LLVMSetAlignment(self.as_aligned(), bytes));
    }

    pub fn is_volatile(self) -> bool {
        llvm!(LLVMGetVolatile(self.as_access())) != 0
    }

    pub fn make_volatile(self) {
        llvm!(LLVMSetVolatile(self.as_access(), 1));
    }

    pub fn is_atomic(self) -> bool {
        llvm!(LLVMIsAtomic(self.as_instruction())) != 0
    }

    /// Of any instruction. For a comparing exchange, it is the ordering on success.
    pub fn atomic_ordering(self) -> AtomicOrdering {
        match self.opcode() {
            Some(Opcode::LLVMLoad | Opcode::LLVMStore | Opcode::LLVMAtomicRMW | Opcode::LLVMFence) => {
                llvm!(LLVMGetOrdering(self.0))
            }
            Some(Opcode::LLVMAtomicCmpXchg) => llvm!(LLVMGetCmpXchgSuccessOrdering(self.0)),
            _ => AtomicOrdering::LLVMAtomicOrderingNotAtomic,
        }
    }

    pub fn atomic_operation(self) -> AtomicOperation {
        llvm!(LLVMGetAtomicRMWBinOp(self.cast(self.is(Opcode::LLVMAtomicRMW))))
    }

    /// The path of an `extractvalue` or `insertvalue`.
    pub fn indices(self) -> Vec<u32> {
        llvm!(std::slice::from_raw_parts(
            LLVMGetIndices(self.cast(self.is(Opcode::LLVMExtractValue) || self.is(Opcode::LLVMInsertValue))),
            LLVMGetNumIndices(self.0) as usize
        ))
        .to_vec()
    }

    /// The lane that a shuffle takes for each of its own; `None` is poison.
    pub fn shuffle_mask(self) -> Vec<Option<usize>> {
        let lanes = llvm!(LLVMGetNumMaskElements(self.cast(self.is(Opcode::LLVMShuffleVector))));
        (0..lanes).map(|lane| usize::try_from(llvm!(LLVMGetMaskValue(self.0, lane))).ok()).collect()
    }

    /// Clears the flags that turn a wrapped or inexact result into poison.
    pub fn drop_poison_flags(self) {
        use Opcode::*;
        match self.opcode() {
            Some(LLVMAdd | LLVMSub | LLVMMul | LLVMShl | LLVMTrunc) => {
                llvm!(LLVMSetNSW(self.0, 0));
                llvm!(LLVMSetNUW(self.0, 0));
            }
            Some(LLVMUDiv | LLVMSDiv | LLVMLShr | LLVMAShr) => llvm!(LLVMSetExact(self.0, 0)),
            Some(LLVMZExt | LLVMUIToFP) => llvm!(LLVMSetNNeg(self.0, 0)),
            Some(LLVMOr) => llvm!(LLVMSetIsDisjoint(self.0, 0)),
            Some(LLVMGetElementPtr) => llvm!(LLVMGEPSetNoWrapFlags(self.0, 0)),
            _ => {}
        }
    }

    pub(super) fn context(self) -> LLVMContextRef {
        llvm!(LLVMGetValueContext(self.0))
    }
}

/// Functions, variables and aliases.
impl<'m> Value<'m> {
    /// Whether the module of this global has a function of that name.
    pub fn is_beside_function(self, name: &std::ffi::CStr) -> bool {
        !llvm!(LLVMGetNamedFunction(LLVMGetGlobalParent(self.as_global()), name.as_ptr())).is_null()
    }

    pub fn is_declaration(self) -> bool {
        llvm!(LLVMIsDeclaration(self.as_global())) != 0
    }

    pub fn linkage(self) -> Linkage {
        llvm!(LLVMGetLinkage(self.as_global()))
    }

    pub fn set_linkage(self, linkage: Linkage) {
        llvm!(LLVMSetLinkage(self.as_global(), linkage));
    }

    pub fn is_local_to_unit(self) -> bool {
        matches!(self.linkage(), Linkage::LLVMInternalLinkage | Linkage::LLVMPrivateLinkage)
    }

    /// Whether it is a definition that no other can replace at the link: one that is neither weak nor common.
    pub fn is_strong_definition(self) -> bool {
        !self.is_declaration() && (self.is_local_to_unit() || self.linkage() == Linkage::LLVMExternalLinkage)
    }

    pub fn is_hidden(self) -> bool {
        llvm!(LLVMGetVisibility(self.as_global())) == LLVMVisibility::LLVMHiddenVisibility
    }

    pub fn has_default_visibility(self) -> bool {
        llvm!(LLVMGetVisibility(self.as_global())) == LLVMVisibility::LLVMDefaultVisibility
    }

    /// Whether it may share its address with an equal constant.
    pub fn is_mergeable(self) -> bool {
        llvm!(LLVMGetUnnamedAddress(self.as_global())) != LLVMUnnamedAddr::LLVMNoUnnamedAddr
    }

    /// The type of a function, or of a variable's contents.
    pub fn value_type(self) -> Type<'m> {
        Type::of(llvm!(LLVMGlobalGetValueType(self.as_global())))
    }

    pub fn initialiser(self) -> Option<Value<'m>> {
        Value::new(llvm!(LLVMGetInitializer(self.as_variable())))
    }

    pub fn set_initialiser(self, contents: Value<'m>) {
        llvm!(LLVMSetInitializer(self.as_variable(), contents.0));
    }

    pub fn is_read_only(self) -> bool {
        llvm!(LLVMIsGlobalConstant(self.as_variable())) != 0
    }

    pub fn set_read_only(self, is_read_only: bool) {
        llvm!(LLVMSetGlobalConstant(self.as_variable(), is_read_only.into()));
    }

    pub fn is_thread_local(self) -> bool {
        llvm!(LLVMIsThreadLocal(self.as_variable())) != 0
    }

    pub fn has_section(self) -> bool {
        let section = llvm!(LLVMGetSection(self.as_global()));
        !section.is_null() && llvm!(*section) != 0
    }

    pub fn set_section(self, section: &str) {
        llvm!(LLVMSetSection(self.as_global(), c_string(section).as_ptr()));
    }

    /// Makes a constant's bytes the first machine code of a function.
    pub fn set_prologue(self, code: Value<'m>) {
        llvm!(LLVMSetPrologueData(self.as_function(), code.0));
    }

    pub fn parameters(self) -> Vec<Value<'m>> {
        list(llvm!(LLVMGetFirstParam(self.as_function())), LLVMGetNextParam).map(Value::of).collect()
    }

    pub fn blocks(self) -> Vec<Block<'m>> {
        list(llvm!(LLVMGetFirstBasicBlock(self.as_function())), LLVMGetNextBasicBlock).map(Block::of).collect()
    }

    /// A function's instructions in order. Plans name an instruction by its position here.
    pub fn instructions(self) -> Vec<Value<'m>> {
        self.blocks().into_iter().flat_map(Block::instructions).collect()
    }

    pub fn append_block(self) -> Block<'m> {
        Block::of(llvm!(LLVMAppendBasicBlockInContext(self.context(), self.0, UNNAMED)))
    }

    /// # Safety
    /// No handle to the function or to anything in it may be used afterwards.
    pub unsafe fn delete_function(self) {
        llvm!(LLVMDeleteFunction(self.as_function()));
    }

    /// Gives this function the other's name and all that the linker and callers see of it, and makes the other
    /// internal.
    pub fn take_place_of(self, other: Value<'m>, new_name: &str) {
        let name = other.name();
        other.replace_with(self);
        other.set_name(new_name);
        self.set_name(&name);
        self.set_linkage(other.linkage());
        self.copy_attributes(other);
        llvm!(LLVMSetVisibility(self.0, LLVMGetVisibility(other.0)));
        llvm!(LLVMSetFunctionCallConv(self.0, LLVMGetFunctionCallConv(other.0)));
        llvm!(LLVMSetAlignment(self.as_aligned(), LLVMGetAlignment(other.0)));
        if other.has_section() {
            llvm!(LLVMSetSection(self.as_global(), LLVMGetSection(other.0)));
        }
        other.set_linkage(Linkage::LLVMInternalLinkage);
    }
}

impl<'m> Block<'m> {
    pub(super) fn of(raw: LLVMBasicBlockRef) -> Self {
        assert!(!raw.is_null(), "LLVM has no block there");
        Self(raw, PhantomData)
    }

    pub fn instructions(self) -> impl Iterator<Item = Value<'m>> {
        list(llvm!(LLVMGetFirstInstruction(self.0)), LLVMGetNextInstruction).map(Value::of)
    }

    pub fn terminator(self) -> Value<'m> {
        Value::of(llvm!(LLVMGetLastInstruction(self.0)))
    }

    pub fn is_entry(self) -> bool {
        llvm!(LLVMGetPreviousBasicBlock(self.0)).is_null()
    }

    /// The terminators that lead here, one for each edge.
    pub fn jumps_here(self) -> impl Iterator<Item = Value<'m>> {
        Value::of(llvm!(LLVMBasicBlockAsValue(self.0))).users().filter(|user| user.opcode().is_some())
    }

    /// The first instruction before which another may stand.
    pub fn first_insertion_point(self) -> Value<'m> {
        let leads = |instruction: &Value| instruction.is(Opcode::LLVMPHI) || instruction.is(Opcode::LLVMLandingPad);
        self.instructions().find(|instruction| !leads(instruction)).unwrap_or(self.terminator())
    }

    pub fn function(self) -> Value<'m> {
        Value::of(llvm!(LLVMGetBasicBlockParent(self.0)))
    }

    pub fn address(self) -> Value<'m> {
        Value::of(llvm!(LLVMBlockAddress(self.function().0, self.0)))
    }
}
