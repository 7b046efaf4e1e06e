//! Values, instructions, globals and blocks.

use llvm_sys::core::*;
use llvm_sys::prelude::*;
use llvm_sys::{LLVMTailCallKind, LLVMUnnamedAddr, LLVMValueKind, LLVMVisibility};

use super::{AtomicOperation, IntPredicate, Linkage, Opcode, Type, UNNAMED, c_string, lent_text, list};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Value(pub(super) LLVMValueRef);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Block(pub(super) LLVMBasicBlockRef);

/// Defines predicates from `LLVMIsA*` functions, which accept any value.
macro_rules! kinds {
    ($($name:ident = $test:ident,)*) => {
        $(pub fn $name(self) -> bool { !llvm!($test(self.0)).is_null() })*
    };
}

impl Value {
    pub(super) fn new(raw: LLVMValueRef) -> Option<Self> {
        (!raw.is_null()).then_some(Self(raw))
    }

    kinds! {
        is_function = LLVMIsAFunction,
        is_variable = LLVMIsAGlobalVariable,
        is_alias = LLVMIsAGlobalAlias,
        is_global = LLVMIsAGlobalValue,
        is_constant = LLVMIsAConstant,
        is_assembly = LLVMIsAInlineAsm,
    }

    pub(super) fn kind(self) -> LLVMValueKind {
        llvm!(LLVMGetValueKind(self.0))
    }

    pub fn ty(self) -> Type {
        Type(llvm!(LLVMTypeOf(self.0)))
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
    pub fn users(self) -> impl Iterator<Item = Value> {
        list(llvm!(LLVMGetFirstUse(self.0)), LLVMGetNextUse).map(|used| Value(llvm!(LLVMGetUser(used))))
    }

    pub fn replace_with(self, other: Value) {
        llvm!(LLVMReplaceAllUsesWith(self.0, other.0));
    }

    pub fn operand_count(self) -> u32 {
        llvm!(LLVMGetNumOperands(self.0)) as u32
    }

    pub fn operand(self, index: u32) -> Value {
        assert!(index < self.operand_count());
        Value(llvm!(LLVMGetOperand(self.0, index)))
    }

    pub fn operands(self) -> impl Iterator<Item = Value> {
        (0..self.operand_count()).map(move |index| self.operand(index))
    }

    pub fn set_operand(self, index: u32, value: Value) {
        llvm!(LLVMSetOperand(self.0, index, value.0));
    }
}

/// Instructions.
impl Value {
    /// `None` for a value that is no instruction.
    pub fn opcode(self) -> Option<Opcode> {
        (self.kind() == LLVMValueKind::LLVMInstructionValueKind).then(|| llvm!(LLVMGetInstructionOpcode(self.0)))
    }

    pub fn is(self, opcode: Opcode) -> bool {
        self.opcode() == Some(opcode)
    }

    pub fn block(self) -> Block {
        Block(llvm!(LLVMGetInstructionParent(self.0)))
    }

    pub fn next(self) -> Option<Value> {
        Value::new(llvm!(LLVMGetNextInstruction(self.0)))
    }

    pub fn erase(self) {
        llvm!(LLVMInstructionEraseFromParent(self.0));
    }

    pub fn is_call(self) -> bool {
        matches!(self.opcode(), Some(Opcode::LLVMCall | Opcode::LLVMInvoke | Opcode::LLVMCallBr))
    }

    pub fn callee(self) -> Value {
        Value(llvm!(LLVMGetCalledValue(self.0)))
    }

    pub fn set_callee(self, callee: Value) {
        self.set_operand(self.operand_count() - 1, callee);
    }

    pub fn call_type(self) -> Type {
        Type(llvm!(LLVMGetCalledFunctionType(self.0)))
    }

    pub fn arguments(self) -> Vec<Value> {
        self.operands().take(llvm!(LLVMGetNumArgOperands(self.0)) as usize).collect()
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
            lent_text(|length| llvm!(LLVMGetInlineAsmAsmString(self.0, length))),
            lent_text(|length| llvm!(LLVMGetInlineAsmConstraintString(self.0, length))),
        )
    }

    pub fn successors(self) -> Vec<Block> {
        (0..llvm!(LLVMGetNumSuccessors(self.0))).map(|index| Block(llvm!(LLVMGetSuccessor(self.0, index)))).collect()
    }

    pub fn set_successor(self, index: u32, block: Block) {
        llvm!(LLVMSetSuccessor(self.0, index, block.0));
    }

    /// The value that leads a switch to each successor after the default.
    pub fn case_values(self) -> Vec<Value> {
        let successors = llvm!(LLVMGetNumSuccessors(self.0));
        (1..successors).map(|index| Value(llvm!(LLVMGetSwitchCaseValue(self.0, index)))).collect()
    }

    /// What a phi takes from that predecessor.
    pub fn incoming(self, from: Block) -> Option<Value> {
        (0..llvm!(LLVMCountIncoming(self.0)))
            .find(|&index| llvm!(LLVMGetIncomingBlock(self.0, index)) == from.0)
            .map(|index| Value(llvm!(LLVMGetIncomingValue(self.0, index))))
    }

    pub fn add_incoming(self, mut value: Value, mut from: Block) {
        llvm!(LLVMAddIncoming(self.0, &mut value.0, &mut from.0, 1));
    }

    pub fn add_case(self, value: Value, target: Block) {
        llvm!(LLVMAddCase(self.0, value.0, target.0));
    }

    pub fn int_predicate(self) -> IntPredicate {
        llvm!(LLVMGetICmpPredicate(self.0))
    }

    /// A mask of the outcomes that make it true: 1 equal, 2 greater, 4 less, 8 unordered.
    pub fn float_predicate(self) -> u8 {
        llvm!(LLVMGetFCmpPredicate(self.0)) as u8
    }

    pub fn allocated_type(self) -> Type {
        Type(llvm!(LLVMGetAllocatedType(self.0)))
    }

    /// The type that a `getelementptr` steps through.
    pub fn indexed_type(self) -> Type {
        Type(llvm!(LLVMGetGEPSourceElementType(self.0)))
    }

    pub fn alignment(self) -> u32 {
        llvm!(LLVMGetAlignment(self.0)).max(1)
    }

    pub fn set_alignment(self, bytes: u32) {
        llvm!(LLVMSetAlignment(self.0, bytes));
    }

    pub fn is_volatile(self) -> bool {
        llvm!(LLVMGetVolatile(self.0)) != 0
    }

    pub fn make_volatile(self) {
        llvm!(LLVMSetVolatile(self.0, 1));
    }

    pub fn is_atomic(self) -> bool {
        llvm!(LLVMIsAtomic(self.0)) != 0
    }

    pub fn atomic_operation(self) -> AtomicOperation {
        llvm!(LLVMGetAtomicRMWBinOp(self.0))
    }

    /// The path of an `extractvalue` or `insertvalue`.
    pub fn indices(self) -> Vec<u32> {
        llvm!(std::slice::from_raw_parts(LLVMGetIndices(self.0), LLVMGetNumIndices(self.0) as usize)).to_vec()
    }

    /// The lane that a shuffle takes for each of its own; `None` is poison.
    pub fn shuffle_mask(self) -> Vec<Option<usize>> {
        let lanes = llvm!(LLVMGetNumMaskElements(self.0));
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
impl Value {
    pub fn is_declaration(self) -> bool {
        llvm!(LLVMIsDeclaration(self.0)) != 0
    }

    pub fn linkage(self) -> Linkage {
        llvm!(LLVMGetLinkage(self.0))
    }

    pub fn set_linkage(self, linkage: Linkage) {
        llvm!(LLVMSetLinkage(self.0, linkage));
    }

    pub fn is_local_to_unit(self) -> bool {
        matches!(self.linkage(), Linkage::LLVMInternalLinkage | Linkage::LLVMPrivateLinkage)
    }

    /// Whether this definition is the one that the linker keeps.
    pub fn is_firm_definition(self) -> bool {
        !self.is_declaration() && (self.is_local_to_unit() || self.linkage() == Linkage::LLVMExternalLinkage)
    }

    pub fn is_hidden(self) -> bool {
        llvm!(LLVMGetVisibility(self.0)) == LLVMVisibility::LLVMHiddenVisibility
    }

    pub fn has_default_visibility(self) -> bool {
        llvm!(LLVMGetVisibility(self.0)) == LLVMVisibility::LLVMDefaultVisibility
    }

    /// Whether it may share its address with an equal constant.
    pub fn is_mergeable(self) -> bool {
        llvm!(LLVMGetUnnamedAddress(self.0)) != LLVMUnnamedAddr::LLVMNoUnnamedAddr
    }

    /// The type of a function, or of a variable's contents.
    pub fn value_type(self) -> Type {
        Type(llvm!(LLVMGlobalGetValueType(self.0)))
    }

    pub fn initialiser(self) -> Option<Value> {
        Value::new(llvm!(LLVMGetInitializer(self.0)))
    }

    pub fn set_initialiser(self, contents: Value) {
        llvm!(LLVMSetInitializer(self.0, contents.0));
    }

    pub fn is_read_only(self) -> bool {
        llvm!(LLVMIsGlobalConstant(self.0)) != 0
    }

    pub fn set_read_only(self, is_read_only: bool) {
        llvm!(LLVMSetGlobalConstant(self.0, is_read_only.into()));
    }

    pub fn is_thread_local(self) -> bool {
        llvm!(LLVMIsThreadLocal(self.0)) != 0
    }

    pub fn has_section(self) -> bool {
        let section = llvm!(LLVMGetSection(self.0));
        !section.is_null() && llvm!(*section) != 0
    }

    pub fn set_section(self, section: &str) {
        llvm!(LLVMSetSection(self.0, c_string(section).as_ptr()));
    }

    /// Makes a constant's bytes the first machine code of a function.
    pub fn set_prologue(self, code: Value) {
        llvm!(LLVMSetPrologueData(self.0, code.0));
    }

    pub fn parameters(self) -> Vec<Value> {
        list(llvm!(LLVMGetFirstParam(self.0)), LLVMGetNextParam).map(Value).collect()
    }

    pub fn blocks(self) -> Vec<Block> {
        list(llvm!(LLVMGetFirstBasicBlock(self.0)), LLVMGetNextBasicBlock).map(Block).collect()
    }

    /// A function's instructions in order. Plans name an instruction by its position here.
    pub fn instructions(self) -> Vec<Value> {
        self.blocks().into_iter().flat_map(Block::instructions).collect()
    }

    pub fn append_block(self) -> Block {
        Block(llvm!(LLVMAppendBasicBlockInContext(self.context(), self.0, UNNAMED)))
    }

    pub fn delete_function(self) {
        llvm!(LLVMDeleteFunction(self.0));
    }

    /// Gives this function the other's name and all that the linker and callers see of it, and makes the other internal.
    pub fn take_place_of(self, other: Value, new_name: &str) {
        let name = other.name();
        other.replace_with(self);
        other.set_name(new_name);
        self.set_name(&name);
        self.set_linkage(other.linkage());
        self.copy_attributes(other);
        llvm!(LLVMSetVisibility(self.0, LLVMGetVisibility(other.0)));
        llvm!(LLVMSetFunctionCallConv(self.0, LLVMGetFunctionCallConv(other.0)));
        llvm!(LLVMSetAlignment(self.0, LLVMGetAlignment(other.0)));
        if other.has_section() {
            llvm!(LLVMSetSection(self.0, LLVMGetSection(other.0)));
        }
        other.set_linkage(Linkage::LLVMInternalLinkage);
    }
}

impl Block {
    pub fn instructions(self) -> impl Iterator<Item = Value> {
        list(llvm!(LLVMGetFirstInstruction(self.0)), LLVMGetNextInstruction).map(Value)
    }

    pub fn terminator(self) -> Value {
        Value(llvm!(LLVMGetLastInstruction(self.0)))
    }

    pub fn is_entry(self) -> bool {
        llvm!(LLVMGetPreviousBasicBlock(self.0)).is_null()
    }

    /// The terminators that lead here, one for each edge.
    pub fn jumps_here(self) -> impl Iterator<Item = Value> {
        Value(llvm!(LLVMBasicBlockAsValue(self.0))).users().filter(|user| user.opcode().is_some())
    }

    /// The first instruction before which another may stand.
    pub fn first_insertion_point(self) -> Value {
        let leads = |instruction: &Value| instruction.is(Opcode::LLVMPHI) || instruction.is(Opcode::LLVMLandingPad);
        self.instructions().find(|instruction| !leads(instruction)).unwrap_or(self.terminator())
    }

    pub fn function(self) -> Value {
        Value(llvm!(LLVMGetBasicBlockParent(self.0)))
    }

    pub fn address(self) -> Value {
        Value(llvm!(LLVMBlockAddress(self.function().0, self.0)))
    }
}
