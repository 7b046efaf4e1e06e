//! Constants: the pool that ops refer to, and the initial contents of variables.

use retrocheck_program::archive::{InitialValue, Operand, Symbol, SymbolKind, UnitConstant};
use rustc_hash::FxHashMap;

use super::layout::fixed_offset;
use super::symbols::SymbolTable;
use crate::llvm::{self, Module, Opcode, Shape, Value};

pub struct Constants<'m> {
    pub symbols: SymbolTable<'m>,
    pool: Vec<UnitConstant>,
    operands: FxHashMap<UnitConstant, Operand>,
}

impl<'m> Constants<'m> {
    pub fn new(symbols: SymbolTable<'m>) -> Self {
        Self { symbols, pool: Vec::new(), operands: FxHashMap::default() }
    }

    pub fn finish(self) -> (Vec<Symbol>, Vec<UnitConstant>) {
        (self.symbols.symbols, self.pool)
    }

    pub fn operand(&mut self, constant: UnitConstant) -> Operand {
        *self.operands.entry(constant).or_insert_with(|| {
            self.pool.push(constant);
            Operand::Constant(self.pool.len() as u32 - 1)
        })
    }

    /// A scalar constant of up to 64 bits.
    pub fn scalar(&mut self, module: &'m Module, value: Value<'m>) -> UnitConstant {
        match value.constant() {
            llvm::Constant::Bits(bits) => UnitConstant::Number(bits as u64),
            llvm::Constant::Zero => UnitConstant::Number(0),
            llvm::Constant::Global => {
                self.symbols.ids.get(&value).map_or(UnitConstant::Unknown, |&id| UnitConstant::Address(id, 0))
            }
            llvm::Constant::BlockAddress(block) => UnitConstant::Address(self.symbols.label(block), 0),
            llvm::Constant::Expression(opcode) => self.expression(module, value, opcode).unwrap_or_else(|| {
                self.expose_all(value);
                UnitConstant::Unknown
            }),
            _ => UnitConstant::Unknown,
        }
    }

    /// Each 64 bits of a constant of an inert type, from the lowest.
    pub fn pieces(&mut self, value: Value<'m>) -> Vec<UnitConstant> {
        value.words().map(|words| words.into_iter().map(UnitConstant::Number).collect()).unwrap_or_else(|| {
            self.expose_all(value);
            vec![UnitConstant::Unknown; value.ty().inert_bits().unwrap_or(0).div_ceil(64) as usize]
        })
    }

    fn expression(&mut self, module: &'m Module, value: Value<'m>, opcode: Opcode) -> Option<UnitConstant> {
        if value.ty().scalar_bits()? != 64 || value.operand(0).ty().scalar_bits()? > 64 {
            return None;
        }
        let first = self.scalar(module, value.operand(0));
        let amount = match opcode {
            Opcode::LLVMPtrToInt | Opcode::LLVMIntToPtr | Opcode::LLVMBitCast => 0,
            Opcode::LLVMGetElementPtr => fixed_offset(module, value)?,
            Opcode::LLVMAdd => value.operand(1).integer()? as u64,
            Opcode::LLVMSub => match (first, self.scalar(module, value.operand(1))) {
                (_, UnitConstant::Number(amount)) => amount.wrapping_neg(),
                (UnitConstant::Address(left, from), UnitConstant::Address(right, to)) if left == right => {
                    return Some(UnitConstant::Number(from.wrapping_sub(to)));
                }
                _ => return None,
            },
            _ => return None,
        };
        match first {
            UnitConstant::Number(number) => Some(UnitConstant::Number(number.wrapping_add(amount))),
            UnitConstant::Address(global, offset) => Some(UnitConstant::Address(global, offset.wrapping_add(amount))),
            UnitConstant::Unknown | UnitConstant::Unset => None,
        }
    }

    /// An unknown value may point to any variable that it was made from.
    fn expose_all(&mut self, value: Value<'m>) {
        match value.constant() {
            llvm::Constant::Global => self.symbols.expose(value),
            llvm::Constant::Expression(_) => value.operands().for_each(|operand| self.expose_all(operand)),
            _ => {}
        }
    }

    pub fn initialise_variables(&mut self, module: &'m Module) {
        for variable in module.variables() {
            let Some((&id, value)) = self.symbols.ids.get(&variable).zip(variable.initialiser()) else { continue };
            let mut contents = InitialValue { size: module.size_of(value.ty()), ..InitialValue::default() };
            self.write(module, value, 0, &mut contents);
            if let SymbolKind::Variable(variable) = &mut self.symbols.symbols[id.0 as usize].kind {
                variable.initialiser = Some(contents);
            }
        }
    }

    fn write(&mut self, module: &'m Module, value: Value<'m>, offset: u64, contents: &mut InitialValue) {
        let ty = value.ty();
        let bytes = ty.scalar_bits().map_or_else(|| module.size_of(ty), |bits| bits.div_ceil(8).into());
        let mut put = |data: &[u8]| {
            contents.bytes.resize(offset as usize, 0);
            contents.bytes.extend_from_slice(data);
        };
        if let Some(data) = value.bytes() {
            return put(&data);
        }
        if let Some(words) = value.words() {
            let data: Vec<u8> = words.into_iter().flat_map(u64::to_le_bytes).take(bytes as usize).collect();
            return put(&data);
        }
        let has_whole_bytes = ty.lane().scalar_bits().is_none_or(|bits| bits % 8 == 0);
        let members: Vec<u64> = match (value.constant(), ty.shape()) {
            // The padding of a static variable is zero in the object file.
            (llvm::Constant::Zero | llvm::Constant::Undefined, _) => return,
            (llvm::Constant::Bits(bits), _) => return put(&bits.to_le_bytes()[..bytes as usize]),
            (llvm::Constant::Aggregate, Shape::Struct(fields)) => {
                (0..fields).map(|it| module.field_offset(ty, it)).collect()
            }
            (llvm::Constant::Aggregate, Shape::Array(element, count) | Shape::Vector(element, count))
                if has_whole_bytes =>
            {
                let step = module.size_of(element);
                (0..count).map(|index| index * step).collect()
            }
            _ => {
                return match self.scalar(module, value) {
                    UnitConstant::Number(number) => put(&number.to_le_bytes()),
                    value => contents.patches.push((offset, bytes, value)),
                };
            }
        };
        for (index, at) in (0..).zip(members) {
            if let Some(member) = value.element(index) {
                self.write(module, member, offset + at, contents);
            }
        }
    }
}
