//! Constants: the pool that ops refer to, and the initial contents of variables.

use rustc_hash::FxHashMap;

use super::layout::offsets;
use super::symbols::Symbols;
use crate::ir::{Constant, Contents, GlobalId, GlobalKind, Patch, Program, Reg};
use crate::llvm::{self, Block, Module, Opcode, Shape, Value};

pub struct Constants {
    pub symbols: Symbols,
    pool: Vec<Constant>,
    registers: FxHashMap<Constant, Reg>,
    labels: FxHashMap<Block, GlobalId>,
}

impl Constants {
    pub fn new(symbols: Symbols) -> Self {
        Self { symbols, pool: Vec::new(), registers: FxHashMap::default(), labels: FxHashMap::default() }
    }

    pub fn finish(self, program: &mut Program) {
        program.constants = self.pool;
        program.globals = self.symbols.globals;
        program.symbols = self.symbols.by_unit;
        program.public_symbols = self.symbols.public;
        program.replaced = self.symbols.replaced;
        program.shares_variables = self.symbols.shares_variables;
    }

    pub fn register(&mut self, constant: Constant) -> Reg {
        *self.registers.entry(constant).or_insert_with(|| {
            self.pool.push(constant);
            Reg::constant(self.pool.len() as u32 - 1)
        })
    }

    pub fn label(&mut self, block: Block) -> GlobalId {
        *self.labels.entry(block).or_insert_with(|| {
            let id = self.symbols.add(format!("a label in {}", block.function().symbol()), GlobalKind::Label);
            self.symbols.globals[id.0 as usize].mergeable = true;
            id
        })
    }

    /// A scalar constant of up to 64 bits.
    pub fn scalar(&mut self, module: &Module, value: Value) -> Constant {
        match value.constant() {
            llvm::Constant::Bits(bits) => Constant::Number(bits as u64),
            llvm::Constant::Zero => Constant::Number(0),
            llvm::Constant::Global => {
                self.symbols.ids.get(&value).map_or(Constant::Unknown, |&id| Constant::Address(id, 0))
            }
            llvm::Constant::BlockAddress(block) => Constant::Address(self.label(block), 0),
            llvm::Constant::Expression(opcode) => self.expression(module, value, opcode).unwrap_or_else(|| {
                self.expose_all(value);
                Constant::Unknown
            }),
            _ => Constant::Unknown,
        }
    }

    /// Each 64 bits of a constant of an inert type, from the lowest.
    pub fn pieces(&mut self, value: Value) -> Vec<Constant> {
        value.words().map(|words| words.into_iter().map(Constant::Number).collect()).unwrap_or_else(|| {
            self.expose_all(value);
            vec![Constant::Unknown; value.ty().inert_bits().unwrap_or(0).div_ceil(64) as usize]
        })
    }

    fn expression(&mut self, module: &Module, value: Value, opcode: Opcode) -> Option<Constant> {
        if value.ty().scalar_bits()? != 64 || value.operand(0).ty().scalar_bits()? > 64 {
            return None;
        }
        let first = self.scalar(module, value.operand(0));
        let amount = match opcode {
            Opcode::LLVMPtrToInt | Opcode::LLVMIntToPtr | Opcode::LLVMBitCast => 0,
            Opcode::LLVMGetElementPtr => offsets(module, value).filter(|(_, scaled)| scaled.is_empty())?.0,
            Opcode::LLVMAdd => value.operand(1).integer()? as u64,
            Opcode::LLVMSub => match (first, self.scalar(module, value.operand(1))) {
                (_, Constant::Number(amount)) => amount.wrapping_neg(),
                (Constant::Address(left, from), Constant::Address(right, to)) if left == right => {
                    return Some(Constant::Number(from.wrapping_sub(to)));
                }
                _ => return None,
            },
            _ => return None,
        };
        match first {
            Constant::Number(number) => Some(Constant::Number(number.wrapping_add(amount))),
            Constant::Address(global, offset) => Some(Constant::Address(global, offset.wrapping_add(amount))),
            Constant::Unknown | Constant::Unset => None,
        }
    }

    /// An unknown value may point to any variable that it was made from.
    fn expose_all(&mut self, value: Value) {
        match value.constant() {
            llvm::Constant::Global => self.symbols.expose(value),
            llvm::Constant::Expression(_) => value.operands().for_each(|operand| self.expose_all(operand)),
            _ => {}
        }
    }

    pub fn initialise_variables(&mut self, modules: &[Module]) {
        for (id, variable, unit) in std::mem::take(&mut self.symbols.variables) {
            let Some(initialiser) = variable.initialiser() else { continue };
            let mut contents = Contents { size: modules[unit].size_of(initialiser.ty()), ..Contents::default() };
            self.write(&modules[unit], initialiser, 0, &mut contents);
            if let GlobalKind::Variable(variable) = &mut self.symbols.globals[id.0 as usize].kind {
                variable.contents = Some(contents);
            }
        }
    }

    fn write(&mut self, module: &Module, value: Value, offset: u64, contents: &mut Contents) {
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
                    Constant::Number(number) => put(&number.to_le_bytes()),
                    value => contents.patches.push(Patch { offset, bytes, value }),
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
