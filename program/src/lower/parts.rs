//! Marks the pointers that are made from a member or a row of an object, so that `explore` can see them leave it.

use super::function::Lowering;
use super::instruction::lane_width;
use crate::ir::{Op, Reg, Region};
use crate::llvm::{Constant, Opcode, Shape, Value};
use crate::source::{Meaning, Type, TypeId};

impl Lowering<'_> {
    /// A `getelementptr`, one index at a time.
    pub fn marked_offset(&mut self, address: Value) -> Option<Reg> {
        let (module, mut ty) = (self.unit.module, address.indexed_type());
        let mut at = self.read(address.operand(0))?;
        for (position, index) in address.operands().skip(1).enumerate() {
            if matches!(ty.shape(), Shape::Struct(_) | Shape::Array(..)) {
                at = self.confined(at, module.size_of(ty), Region::Whole);
            }
            match ty.shape() {
                _ if position == 0 => {}
                Shape::Struct(fields) => {
                    let field = index.integer()? as u32;
                    let (base, index) = (at, self.number(module.field_offset(ty, field)));
                    (at, ty) = (self.compute(|to| Op::Offset { to, base, index, scale: 1 }), ty.field(field));
                    at = match ty.shape() {
                        // Before C99 gave it `[]`, a flexible array was written with one element.
                        Shape::Array(_, 1) if field + 1 == fields => at,
                        Shape::Array(..) => self.confined(at, module.size_of(ty), Region::Array),
                        _ => self.confined(at, module.size_of(ty), Region::Member),
                    };
                    continue;
                }
                Shape::Array(element, 2..) => {
                    (at, ty) = (self.confined(at, module.size_of(ty), Region::Array), element)
                }
                Shape::Array(element, _) | Shape::Vector(element, _) => ty = element,
                _ => return None,
            }
            let (base, narrow, scale) = (at, self.read(index)?, module.size_of(ty).try_into().ok()?);
            let index = self.resize(narrow, lane_width(index)?, 64, true);
            at = self.compute(|to| Op::Offset { to, base, index, scale });
        }
        Some(at)
    }

    /// Clang folds the address of a global's member into a constant, and that of its first into the global's own.
    pub fn marked_constant(&mut self, constant: Value, register: Reg) -> Reg {
        let marked = match constant.constant() {
            Constant::Expression(Opcode::LLVMGetElementPtr) => self.marked_offset(constant),
            Constant::Global if constant.is_variable() => self.marked_global(constant, register),
            _ => None,
        };
        marked.unwrap_or(register)
    }

    /// Takes the address for that of the smallest part which starts there. Naming any other part widens it again.
    fn marked_global(&mut self, global: Value, mut at: Reg) -> Option<Reg> {
        let (source, symbol) = (self.unit.source, global.symbol());
        // A static local is `FUNCTION.NAME`.
        let name = symbol.split('.').nth(1).unwrap_or(&symbol);
        let mut ty = self.declared_type(global, name)?;
        let array = if self.may_name_a_part_of(name) { Region::Array } else { Region::Member };
        loop {
            let (first, is_member) = match source.ty(ty) {
                Type::Array { element, .. } => (*element, false),
                Type::Record(record) => match &record.fields[..] {
                    [first, second, ..] if first.bits.is_none() && second.bit_offset > 0 => (first.ty, true),
                    [only] if only.bits.is_none() => (only.ty, false),
                    _ => return Some(at),
                },
                _ => return Some(at),
            };
            at = self.confined(at, source.size(ty)?, Region::Whole);
            at = match source.ty(first) {
                Type::Array { .. } => self.confined(at, source.size(first)?, array),
                _ if is_member => self.confined(at, source.size(first)?, Region::Member),
                _ => at,
            };
            ty = first;
        }
    }

    /// The bitcode gives an initialised global the type of its initialiser.
    fn declared_type(&self, global: Value, name: &str) -> Option<TypeId> {
        let (source, symbol) = (self.unit.source, global.symbol());
        matches!(global.value_type().shape(), Shape::Struct(_) | Shape::Array(..)).then_some(())?;
        let mut types = source.declarations.iter().filter_map(|declaration| match &declaration.meaning {
            Meaning::Global { symbol: declared, ty } if *declared == symbol => Some(*ty),
            Meaning::Local { ty, .. } if declaration.name == name && name != symbol => Some(*ty),
            _ => None,
        });
        types.find(|&ty| source.size(ty) == Some(self.unit.module.size_of(global.value_type())))
    }

    /// Whether this function's text has `NAME.` or `NAME[`. If not, a copy of the whole variable means just that.
    fn may_name_a_part_of(&self, name: &str) -> bool {
        let Some(&id) = self.unit.source_functions.get(&*self.source.symbol()) else { return true };
        let function = &self.unit.source.functions[id.0 as usize];
        let text = &self.unit.source.files[function.file.0 as usize].text;
        let text = text.get(function.span.start as usize..function.span.end as usize).unwrap_or_default();
        let macros = self.unit.source.macros.iter().filter_map(|it| it.definition.as_deref());
        [&*String::from_utf8_lossy(text)].into_iter().chain(macros).any(|text| {
            let is_word_start = |at: usize| !text[..at].ends_with(|it: char| it.is_alphanumeric() || it == '_');
            let mut mentions = text.match_indices(name).filter(|&(at, _)| is_word_start(at));
            mentions.any(|(at, _)| text[at + name.len()..].trim_start().starts_with(['.', '[', '-']))
        })
    }

    /// What has no bytes is a flexible array, which ends only with its object.
    fn confined(&mut self, from: Reg, bytes: u64, region: Region) -> Reg {
        let Ok(bytes @ 1..) = u32::try_from(bytes) else { return from };
        let start = self.compute(|to| Op::Move { to, from });
        self.emit(Op::Confine { start, bytes, region });
        start
    }
}
