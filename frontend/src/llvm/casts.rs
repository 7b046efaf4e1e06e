//! A value's raw handle, for the functions of the C API that would misread any other kind of value.

use llvm_sys::prelude::LLVMValueRef;

use super::{Constant, Opcode, Value};

/// Defines casts, each with its test.
macro_rules! casts {
    ($($name:ident if |$value:ident| $test:expr,)*) => {$(
        #[track_caller]
        pub(super) fn $name(self) -> LLVMValueRef {
            let $value = self;
            self.cast($test)
        }
    )*};
}

impl Value<'_> {
    #[track_caller]
    pub(super) fn cast(self, is_of_the_kind: bool) -> LLVMValueRef {
        assert!(is_of_the_kind, "an LLVM value is of the wrong kind: {:?}, {:?}", self.kind(), self.opcode());
        self.0
    }

    casts! {
        as_instruction if |it| it.opcode().is_some(),
        as_call if |it| it.is_call(),
        as_global if |it| it.is_global(),
        as_variable if |it| it.is_variable(),
        as_function if |it| it.is_function(),
        as_function_or_call if |it| it.is_function() || it.is_call(),
        as_access if |it| it.is_access(),
        as_aligned if |it| it.is_access() || it.is(Opcode::LLVMAlloca) || it.is_variable() || it.is_function(),
    }

    fn is_access(self) -> bool {
        use Opcode::*;
        matches!(self.opcode(), Some(LLVMLoad | LLVMStore | LLVMAtomicRMW | LLVMAtomicCmpXchg))
    }

    /// Whether it is a `getelementptr`, as an instruction or as a constant.
    pub(crate) fn is_offset(self) -> bool {
        self.is(Opcode::LLVMGetElementPtr) || matches!(self.constant(), Constant::Expression(Opcode::LLVMGetElementPtr))
    }
}
