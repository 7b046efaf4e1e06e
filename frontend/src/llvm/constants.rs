//! Reading and making constants.

use llvm_sys::LLVMValueKind::*;
use llvm_sys::core::*;
use num_bigint::BigInt;

use super::{Block, Module, Opcode, Shape, Type, Value, owned_text};

pub enum Constant<'m> {
    /// An integer, or a float's bit pattern.
    Bits(u128),
    Zero,
    Undefined,
    Global,
    /// A struct, array or vector; see [`Value::element`].
    Aggregate,
    Expression(Opcode),
    BlockAddress(Block<'m>),
    Other,
}

impl<'m> Value<'m> {
    pub fn constant(self) -> Constant<'m> {
        match self.kind() {
            LLVMConstantIntValueKind | LLVMConstantFPValueKind if self.ty().lane() != self.ty() => Constant::Aggregate,
            LLVMConstantIntValueKind => self.integer().map_or(Constant::Other, Constant::Bits),
            LLVMConstantFPValueKind => self.float_bits().map_or(Constant::Other, Constant::Bits),
            LLVMConstantAggregateZeroValueKind | LLVMConstantPointerNullValueKind => Constant::Zero,
            LLVMUndefValueValueKind | LLVMPoisonValueKind => Constant::Undefined,
            LLVMFunctionValueKind | LLVMGlobalVariableValueKind => Constant::Global,
            LLVMGlobalAliasValueKind | LLVMGlobalIFuncValueKind => Constant::Global,
            LLVMConstantArrayValueKind | LLVMConstantStructValueKind | LLVMConstantVectorValueKind => {
                Constant::Aggregate
            }
            LLVMConstantDataArrayValueKind | LLVMConstantDataVectorValueKind => Constant::Aggregate,
            LLVMConstantExprValueKind => Constant::Expression(llvm!(LLVMGetConstOpcode(self.0))),
            LLVMBlockAddressValueKind => {
                Constant::BlockAddress(Block::of(llvm!(LLVMGetBlockAddressBasicBlock(self.0))))
            }
            _ => Constant::Other,
        }
    }

    /// The bits of an integer constant, zero-extended.
    pub fn integer(self) -> Option<u128> {
        match (self.kind(), self.ty().shape()) {
            (LLVMConstantIntValueKind, Shape::Integer(..=64)) => Some(llvm!(LLVMConstIntGetZExtValue(self.0)).into()),
            // The getter truncates, so a wide value comes from its text, such as `i128 -5`.
            (LLVMConstantIntValueKind, Shape::Integer(bits @ ..=128)) => {
                let signed: i128 =
                    owned_text(llvm!(LLVMPrintValueToString(self.0))).rsplit(' ').next()?.parse().ok()?;
                Some(signed as u128 & (u128::MAX >> (128 - bits)))
            }
            _ => None,
        }
    }

    /// Each 64 bits, from the lowest, of a number of a type that has [`Type::inert_bits`].
    pub fn words(self) -> Option<Vec<u64>> {
        let bits = self.ty().inert_bits()?;
        let integer = Value::of(llvm!(LLVMConstBitCast(
            self.cast(self.is_constant()),
            LLVMIntTypeInContext(self.context(), bits)
        )));
        (integer.kind() == LLVMConstantIntValueKind).then_some(())?;
        let signed: BigInt = owned_text(llvm!(LLVMPrintValueToString(integer.0))).rsplit(' ').next()?.parse().ok()?;
        let mut words = (signed & ((BigInt::from(1) << bits) - 1u8)).to_u64_digits().1;
        words.resize(bits.div_ceil(64) as usize, 0);
        Some(words)
    }

    fn float_bits(self) -> Option<u128> {
        let integer = llvm!(LLVMIntTypeInContext(self.context(), self.ty().scalar_bits()?));
        Value::of(llvm!(LLVMConstBitCast(self.cast(self.is_constant()), integer))).integer()
    }

    pub fn element(self, index: u32) -> Option<Value<'m>> {
        Value::new(llvm!(LLVMGetAggregateElement(self.cast(self.is_constant()), index)))
    }

    /// The contents of a constant array of bytes.
    pub fn bytes(self) -> Option<Vec<u8>> {
        if self.kind() != LLVMConstantDataArrayValueKind || llvm!(LLVMIsConstantString(self.0)) == 0 {
            return None;
        }
        let mut length = 0;
        let start = llvm!(LLVMGetAsString(self.0, &mut length));
        Some(llvm!(std::slice::from_raw_parts(start.cast(), length)).to_vec())
    }

    /// The text that a pointer to a string literal points to, up to its first NUL.
    pub fn literal_text(self) -> Option<Vec<u8>> {
        let is_fixed = self.is_variable() && self.is_read_only() && self.is_strong_definition();
        let contents = is_fixed.then(|| self.initialiser())??;
        let mut bytes = if matches!(contents.constant(), Constant::Zero) { vec![0] } else { contents.bytes()? };
        bytes.truncate(bytes.iter().position(|&byte| byte == 0)?);
        Some(bytes)
    }
}

impl<'m> Type<'m> {
    pub fn poison(self) -> Value<'m> {
        Value::of(llvm!(LLVMGetPoison(self.0)))
    }
}

impl Module {
    pub fn integer(&self, bits: u32, value: u64) -> Value<'_> {
        self.integer_type(bits).constant(value)
    }
}
