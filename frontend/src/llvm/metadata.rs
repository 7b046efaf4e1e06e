//! The metadata that is attached to instructions, functions and variables.

use llvm_sys::core::*;

use super::Value;

impl<'m> Value<'m> {
    fn metadata_kind(self, name: &str) -> u32 {
        llvm!(LLVMGetMDKindIDInContext(self.context(), name.as_ptr().cast(), name.len() as u32))
    }

    /// Of an instruction.
    pub fn has_metadata(self, name: &str) -> bool {
        llvm!(
            LLVMHasMetadata(self.as_instruction()) != 0 && !LLVMGetMetadata(self.0, self.metadata_kind(name)).is_null()
        )
    }

    /// The text of an argument that is a string of metadata.
    pub fn metadata_text(self) -> Option<String> {
        let mut length = 0;
        let start = llvm!(LLVMGetMDString(self.0, &mut length));
        // SAFETY: unless it is null, LLVM keeps that many bytes there for as long as the context.
        let bytes = (!start.is_null()).then(|| unsafe { std::slice::from_raw_parts(start.cast(), length as usize) });
        bytes.map(|bytes| String::from_utf8_lossy(bytes).into_owned())
    }

    /// Tells the code generator how often a branch goes each way.
    pub fn set_branch_weights(self, if_true: u64, if_false: u64) {
        let (context, name) = (self.context(), "branch_weights");
        let weight = |it| llvm!(LLVMValueAsMetadata(LLVMConstInt(LLVMInt32TypeInContext(context), it, 0)));
        let name = llvm!(LLVMMDStringInContext2(context, name.as_ptr().cast(), name.len()));
        let mut parts = [name, weight(if_true), weight(if_false)];
        let node = llvm!(LLVMMetadataAsValue(context, LLVMMDNodeInContext2(context, parts.as_mut_ptr(), parts.len())));
        llvm!(LLVMSetMetadata(self.as_instruction(), self.metadata_kind("prof"), node));
    }

    pub fn mark_global(self, name: &str) {
        let empty = llvm!(LLVMMDNodeInContext2(self.context(), std::ptr::null_mut(), 0));
        llvm!(LLVMGlobalSetMetadata(self.as_global(), self.metadata_kind(name), empty));
    }

    pub fn is_marked_global(self, name: &str) -> bool {
        let (kind, mut count) = (self.metadata_kind(name), 0);
        let entries = llvm!(LLVMGlobalCopyAllMetadata(self.as_global(), &mut count));
        let is_marked = (0..count as u32).any(|it| llvm!(LLVMValueMetadataEntriesGetKind(entries, it)) == kind);
        llvm!(LLVMDisposeValueMetadataEntries(entries));
        is_marked
    }

    /// Drops every other kind from a function or an instruction. An instruction keeps its line.
    pub fn retain_metadata(self, names: &[&str]) {
        let is_function = self.is_function();
        let copy = if is_function { LLVMGlobalCopyAllMetadata } else { LLVMInstructionGetAllMetadataOtherThanDebugLoc };
        let mut count = 0;
        let entries = llvm!(copy(self.0, &mut count));
        let kinds = Vec::from_iter((0..count as u32).map(|it| llvm!(LLVMValueMetadataEntriesGetKind(entries, it))));
        llvm!(LLVMDisposeValueMetadataEntries(entries));
        for kind in kinds.into_iter().filter(|&kind| !names.iter().any(|name| self.metadata_kind(name) == kind)) {
            if is_function {
                llvm!(LLVMGlobalEraseMetadata(self.0, kind));
            } else {
                llvm!(LLVMSetMetadata(self.0, kind, std::ptr::null_mut()));
            }
        }
    }
}
