//! The little that is read from debug metadata: lines, and which storage belongs to which variable.

use llvm_sys::LLVMDbgRecordKind;
use llvm_sys::core::*;
use llvm_sys::debuginfo::*;
use llvm_sys::prelude::*;
use rustc_hash::FxHashSet;

use super::{Value, lent_text, list, owned_text};

/// Where a variable's node keeps its name.
const NAME_OPERAND: u32 = 1;
/// Where it keeps its type.
const TYPE_OPERAND: u32 = 3;
/// Where a type's node keeps the type that it is made from.
const BASE_TYPE_OPERAND: u32 = 5;
/// Where a struct's or a union's keeps its members.
const MEMBERS_OPERAND: u32 = 6;

// DWARF's tags.
const ARRAY: u16 = 0x01;
const MEMBER: u16 = 0x0d;
const STRUCT: u16 = 0x13;
const TYPEDEF: u16 = 0x16;
const UNION: u16 = 0x17;
const CONST: u16 = 0x26;
const VOLATILE: u16 = 0x35;
const RESTRICT: u16 = 0x37;
const ATOMIC: u16 = 0x47;

#[derive(Debug)]
pub struct DebugVariable<'m> {
    pub name: String,
    pub line: u32,
    pub storage: Value<'m>,
    /// Whether the storage holds the variable's address, as for a struct that is built where it will be returned.
    pub indirect: bool,
    pub is_constant: bool,
    /// Whether it or any member of it is `const`.
    pub has_constant_part: bool,
}

fn counted(get: impl FnOnce(&mut u32) -> *const std::ffi::c_char) -> String {
    lent_text(|length| {
        let mut bytes = 0;
        let text = get(&mut bytes);
        *length = bytes as usize;
        text
    })
}

fn describe(variable: LLVMMetadataRef, storage: Value, indirect: bool) -> Option<DebugVariable> {
    let node = llvm!(LLVMMetadataAsValue(storage.context(), variable));
    let name = Value::new(llvm!(LLVMGetOperand(node, NAME_OPERAND)))?;
    let name = counted(|length| llvm!(LLVMGetMDString(name.0, length)));
    Some(DebugVariable {
        name,
        line: llvm!(LLVMDIVariableGetLine(variable)),
        storage,
        indirect,
        is_constant: reaches_const(node, false),
        has_constant_part: reaches_const(node, true),
    })
}

fn reaches_const(variable: LLVMValueRef, through_members: bool) -> bool {
    let operand = |node: LLVMValueRef, index| Value::new(llvm!(LLVMGetOperand(node, index)));
    let (mut pending, mut seen) = (Vec::from_iter(operand(variable, TYPE_OPERAND)), FxHashSet::default());
    while let Some(ty) = pending.pop() {
        match llvm!(LLVMGetDINodeTag(LLVMValueAsMetadata(ty.0))) {
            CONST => return true,
            ARRAY | MEMBER | TYPEDEF | VOLATILE | RESTRICT | ATOMIC => pending.extend(operand(ty.0, BASE_TYPE_OPERAND)),
            STRUCT | UNION if through_members && seen.insert(ty) => {
                let Some(members) = operand(ty.0, MEMBERS_OPERAND) else { continue };
                pending.extend((0..llvm!(LLVMGetMDNodeNumOperands(members.0))).filter_map(|it| operand(members.0, it)));
            }
            _ => {}
        }
    }
    false
}

impl<'m> Value<'m> {
    /// An instruction's line; 0 where it has none.
    pub fn line(self) -> u32 {
        llvm!(LLVMGetDebugLocLine(self.0))
    }

    pub fn file(self) -> String {
        counted(|length| llvm!(LLVMGetDebugLocFilename(self.0, length)))
    }

    /// The variables that are declared just before an instruction.
    pub fn declared_variables(self) -> Vec<DebugVariable<'m>> {
        list(llvm!(LLVMGetFirstDbgRecord(self.as_instruction())), LLVMGetNextDbgRecord)
            .filter(|&record| matches!(llvm!(LLVMDbgRecordGetKind(record)), LLVMDbgRecordKind::LLVMDbgRecordDeclare))
            .filter_map(|record| {
                let storage = Value::new(llvm!(LLVMDbgVariableRecordGetValue(record, 0)))?;
                let expression = llvm!(LLVMMetadataAsValue(self.context(), LLVMDbgVariableRecordGetExpression(record)));
                let indirect = match &*owned_text(llvm!(LLVMPrintValueToString(expression))) {
                    "!DIExpression()" => false,
                    "!DIExpression(DW_OP_deref)" => true,
                    _ => return None,
                };
                describe(llvm!(LLVMDbgVariableRecordGetVariable(record)), storage, indirect)
            })
            .collect()
    }

    /// How the source declares a global variable.
    pub fn debug_variable(self) -> Option<DebugVariable<'m>> {
        let debug = llvm!(LLVMGetMDKindIDInContext(self.context(), c"dbg".as_ptr(), 3));
        let mut count = 0;
        let entries = llvm!(LLVMGlobalCopyAllMetadata(self.as_global(), &mut count));
        let expression = (0..count as u32)
            .find(|&index| llvm!(LLVMValueMetadataEntriesGetKind(entries, index)) == debug)
            .map(|index| llvm!(LLVMValueMetadataEntriesGetMetadata(entries, index)));
        llvm!(LLVMDisposeValueMetadataEntries(entries));
        describe(llvm!(LLVMDIGlobalVariableExpressionGetVariable(expression?)), self, false)
    }
}
