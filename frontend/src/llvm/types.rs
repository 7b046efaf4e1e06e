//! IR types and their layout.

use std::marker::PhantomData;

use llvm_sys::LLVMTypeKind::*;
use llvm_sys::core::*;
use llvm_sys::prelude::*;
use llvm_sys::target::*;
use retrocheck_program::source::FloatFormat;

use super::{InModule, Module};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Type<'m>(pub(super) LLVMTypeRef, InModule<'m>);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Shape<'m> {
    Void,
    Integer(u32),
    Float(FloatFormat),
    Pointer,
    Array(Type<'m>, u64),
    Vector(Type<'m>, u64),
    Struct(u32),
    Other,
}

impl<'m> Type<'m> {
    pub(super) fn of(raw: LLVMTypeRef) -> Self {
        assert!(!raw.is_null(), "LLVM has no type there");
        Self(raw, PhantomData)
    }

    /// A constant of this integer type.
    pub fn constant(self, value: u64) -> super::Value<'m> {
        super::Value::of(llvm!(LLVMConstInt(self.0, value, 0)))
    }

    /// As LLVM writes it, such as `<4 x i32>`.
    pub fn text(self) -> String {
        super::owned_text(llvm!(LLVMPrintTypeToString(self.0)))
    }

    pub fn shape(self) -> Shape<'m> {
        match llvm!(LLVMGetTypeKind(self.0)) {
            LLVMVoidTypeKind => Shape::Void,
            LLVMIntegerTypeKind => Shape::Integer(llvm!(LLVMGetIntTypeWidth(self.0))),
            LLVMHalfTypeKind => Shape::Float(FloatFormat::Half),
            LLVMFloatTypeKind => Shape::Float(FloatFormat::Single),
            LLVMDoubleTypeKind => Shape::Float(FloatFormat::Double),
            LLVMX86_FP80TypeKind => Shape::Float(FloatFormat::Extended),
            LLVMFP128TypeKind => Shape::Float(FloatFormat::Quad),
            // Other address spaces are relative to a segment or narrower than 64 bits.
            LLVMPointerTypeKind if llvm!(LLVMGetPointerAddressSpace(self.0)) == 0 => Shape::Pointer,
            LLVMArrayTypeKind => Shape::Array(self.element(), llvm!(LLVMGetArrayLength2(self.0))),
            LLVMVectorTypeKind => Shape::Vector(self.element(), llvm!(LLVMGetVectorSize(self.0)).into()),
            LLVMStructTypeKind => Shape::Struct(llvm!(LLVMCountStructElementTypes(self.0))),
            _ => Shape::Other,
        }
    }

    fn element(self) -> Type<'m> {
        Type::of(llvm!(LLVMGetElementType(self.0)))
    }

    /// The type of a vector's lanes, or the type itself.
    pub fn lane(self) -> Type<'m> {
        if let Shape::Vector(lane, _) = self.shape() { lane } else { self }
    }

    /// The width of a scalar of up to 128 bits.
    pub fn scalar_bits(self) -> Option<u32> {
        match self.shape() {
            Shape::Integer(bits) => (bits <= 128).then_some(bits),
            Shape::Float(format) => Some(format.bits()),
            Shape::Pointer => Some(64),
            _ => None,
        }
    }

    /// The width of a scalar that replay only moves about and does not compute with: a wider integer, or `__bf16`.
    pub fn inert_bits(self) -> Option<u32> {
        match self.shape() {
            Shape::Integer(bits) => (bits > 128).then_some(bits),
            _ => (llvm!(LLVMGetTypeKind(self.0)) == LLVMBFloatTypeKind).then_some(16),
        }
    }

    pub fn field(self, index: u32) -> Type<'m> {
        assert!(matches!(self.shape(), Shape::Struct(fields) if index < fields));
        Type::of(llvm!(LLVMStructGetTypeAtIndex(self.0, index)))
    }

    /// How many fields, elements or lanes it has.
    pub fn member_count(self) -> u32 {
        match self.shape() {
            Shape::Array(_, count) | Shape::Vector(_, count) => count as u32,
            Shape::Struct(fields) => fields,
            _ => 0,
        }
    }

    pub fn is_function(self) -> bool {
        llvm!(LLVMGetTypeKind(self.0)) == LLVMFunctionTypeKind
    }

    /// Whether it is a pointer into the ordinary address space, and not one such as `__seg_fs` gives.
    pub fn is_plain_pointer(self) -> bool {
        llvm!(LLVMGetTypeKind(self.0)) == llvm_sys::LLVMTypeKind::LLVMPointerTypeKind
            && llvm!(LLVMGetPointerAddressSpace(self.0)) == 0
    }

    pub fn holds_pointer(self) -> bool {
        match self.shape() {
            Shape::Pointer => true,
            Shape::Array(element, _) | Shape::Vector(element, _) => element.holds_pointer(),
            Shape::Struct(fields) => (0..fields).any(|index| self.field(index).holds_pointer()),
            _ => false,
        }
    }

    pub fn result(self) -> Type<'m> {
        assert!(self.is_function());
        Type::of(llvm!(LLVMGetReturnType(self.0)))
    }

    pub fn is_variadic(self) -> bool {
        self.is_function() && llvm!(LLVMIsFunctionVarArg(self.0)) != 0
    }

    pub fn array(self, length: u64) -> Type<'m> {
        Type::of(llvm!(LLVMArrayType2(self.0, length)))
    }

    pub fn vector(self, lanes: u32) -> Type<'m> {
        Type::of(llvm!(LLVMVectorType(self.0, lanes)))
    }
}

impl Module {
    pub fn integer_type(&self, bits: u32) -> Type<'_> {
        Type::of(llvm!(LLVMIntTypeInContext(self.context, bits)))
    }

    pub fn pointer_type(&self) -> Type<'_> {
        Type::of(llvm!(LLVMPointerTypeInContext(self.context, 0)))
    }

    /// The distance between two of them in an array; 0 for a type without a size.
    pub fn size_of(&self, ty: Type) -> u64 {
        if llvm!(LLVMTypeIsSized(ty.0)) == 0 { 0 } else { llvm!(LLVMABISizeOfType(self.layout(), ty.0)) }
    }

    pub fn field_offset(&self, ty: Type, index: u32) -> u64 {
        assert!(matches!(ty.shape(), Shape::Struct(fields) if index < fields));
        llvm!(LLVMOffsetOfElement(self.layout(), ty.0, index))
    }

    fn layout(&self) -> LLVMTargetDataRef {
        llvm!(LLVMGetModuleDataLayout(self.raw))
    }
}
