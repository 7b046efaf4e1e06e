//! Marks the pointers that are made from a member or a row of an object, so that `explore` can see them leave it.
//!
//! A mark changes no value and takes no register, so the ops around it are just those that would be there without.

use retrocheck_program::archive::{MarkKind, Operand, UnitOp};
use retrocheck_program::source::{Meaning, SourceModel, Type, TypeId};
use rustc_hash::FxHashMap;

use super::function::Lowering;
use super::instruction::lane_width;
use super::layout::{Distance, IndexStep, fixed_offset, index_steps};
use crate::llvm::{Constant, Opcode, Shape, Value};

/// An operand, and a number of bytes that is still to be added to it.
type Pointer = (Operand, i64);

/// The C types of a unit's variables. The bitcode gives an initialised global the type of its initialiser instead.
#[derive(Default)]
pub struct DeclaredTypes<'a> {
    by_symbol: FxHashMap<&'a str, Vec<TypeId>>,
    locals_by_name: FxHashMap<&'a str, Vec<TypeId>>,
}

impl<'a> DeclaredTypes<'a> {
    pub fn of(source: &'a SourceModel) -> Self {
        let mut types = Self::default();
        for declaration in &source.declarations {
            match &declaration.meaning {
                Meaning::Global { symbol, ty } => types.by_symbol.entry(symbol).or_default().push(*ty),
                Meaning::Local { ty, .. } => types.locals_by_name.entry(&declaration.name).or_default().push(*ty),
                _ => {}
            }
        }
        types
    }
}

impl<'m> Lowering<'_, 'm> {
    /// Lowers a `getelementptr` from `at`, one index at a time.
    pub fn marked_offset(&mut self, address: Value<'m>, mut at: Pointer) -> Option<Pointer> {
        let module = self.unit.module;
        for (position, step) in index_steps(module, address)?.into_iter().enumerate() {
            let IndexStep { outer, inner, index, distance } = step;
            // Most addresses begin with an index of 0, after which the next step marks the same whole.
            if position == 0 && matches!(distance, Distance::Fixed(0)) && address.operand_count() > 2 {
                continue;
            }
            if matches!(outer.shape(), Shape::Struct(_) | Shape::Array(..)) {
                at = self.marked(at, module.size_of(outer), MarkKind::Whole);
            }
            if position > 0 && matches!(outer.shape(), Shape::Array(_, 2..)) {
                at = self.marked(at, module.size_of(outer), MarkKind::Array);
            }
            match distance {
                Distance::Fixed(bytes) => at.1 = at.1.wrapping_add_unsigned(bytes),
                Distance::Scaled(scale) => {
                    let (base, narrow, scale) = (at.0, self.read(index)?, scale.try_into().ok()?);
                    let index = self.resize(narrow, lane_width(index)?, 64, true);
                    at.0 = self.compute(|to| UnitOp::Offset { to, base, index, scale });
                }
            }
            if let (1.., Shape::Struct(fields)) = (position, outer.shape()) {
                at = match inner.shape() {
                    // Before C99 gave it `[]`, a flexible array was written with one element.
                    Shape::Array(_, 1) if index.integer()? + 1 == fields.into() => at,
                    Shape::Array(..) => self.marked(at, module.size_of(inner), MarkKind::Array),
                    _ => self.marked(at, module.size_of(inner), MarkKind::Member),
                };
            }
        }
        Some(at)
    }

    /// Clang folds the address of a global's member into a constant, and that of its first into the global's own. `at`
    /// is the constant's value, and so is the result, with the same displacement.
    pub fn marked_constant(&mut self, constant: Value<'m>, at: Pointer) -> Pointer {
        let marked = match constant.constant() {
            Constant::Expression(Opcode::LLVMGetElementPtr) => {
                fixed_offset(self.unit.module, constant).and_then(|offset| {
                    let start = self.marked_constant(constant.operand(0), (at.0, at.1.wrapping_sub_unsigned(offset)));
                    self.marked_offset(constant, start)
                })
            }
            Constant::Global if constant.is_variable() => self.marked_global(constant, at),
            _ => None,
        };
        marked.unwrap_or(at)
    }

    /// Marks a global's address as that of the smallest member or element which starts there. Code that goes on to name
    /// any other part marks the whole again.
    fn marked_global(&mut self, global: Value<'m>, mut at: Pointer) -> Option<Pointer> {
        matches!(global.value_type().shape(), Shape::Struct(_) | Shape::Array(..)).then_some(())?;
        let (source, symbol) = (self.unit.source, global.symbol());
        // A static local is `FUNCTION.NAME`.
        let local_name = symbol.split('.').nth(1);
        let DeclaredTypes { by_symbol, locals_by_name } = &self.unit.declared_types;
        let candidates = by_symbol.get(&*symbol).into_iter().chain(local_name.and_then(|it| locals_by_name.get(it)));
        let size = self.unit.module.size_of(global.value_type());
        let mut ty = candidates.flatten().copied().find(|&ty| source.size(ty) == Some(size))?;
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
            at = self.marked(at, source.size(ty)?, MarkKind::Whole);
            at = match source.ty(first) {
                Type::Array { .. } if self.may_name_a_part_of(local_name.unwrap_or(&symbol)) => {
                    self.marked(at, source.size(first)?, MarkKind::Array)
                }
                Type::Array { .. } => self.marked(at, source.size(first)?, MarkKind::Member),
                _ if is_member => self.marked(at, source.size(first)?, MarkKind::Member),
                _ => at,
            };
            ty = first;
        }
    }

    /// Whether this function's text has `NAME.` or `NAME[`. If not, a copy of the whole variable means just that.
    fn may_name_a_part_of(&mut self, name: &str) -> bool {
        let is_named = self.named_parts.get(name).copied().unwrap_or_else(|| self.search_for_part_of(name));
        self.named_parts.insert(name.to_owned(), is_named);
        is_named
    }

    fn search_for_part_of(&self, name: &str) -> bool {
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

    /// Emits a mark. A part without bytes is a flexible array, which ends only with its object, and gets none.
    fn marked(&mut self, (base, displacement): Pointer, bytes: u64, kind: MarkKind) -> Pointer {
        let Ok(bytes @ 1..) = u32::try_from(bytes) else { return (base, displacement) };
        let number = self.registers.add_mark(base);
        self.emit(UnitOp::Mark { number, base, displacement, bytes, kind });
        (Operand::Marked(number), displacement)
    }
}
