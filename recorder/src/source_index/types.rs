//! Clang's types in the archive's terms.

use retrocheck_program::source::{Field, Record, Type, TypeId};
use rustc_hash::FxHashMap;

use super::libclang::{CType, Cursor, Shape};

#[derive(Default)]
pub struct Types {
    pub all: Vec<Type>,
    by_identity: FxHashMap<usize, TypeId>,
    pointers: FxHashMap<TypeId, TypeId>,
}

impl Types {
    pub fn of(&mut self, ty: CType<'_>) -> TypeId {
        if let Some(&id) = self.by_identity.get(&ty.identity()) {
            return id;
        }
        let id = match ty.shape() {
            Shape::Pointer(target) => {
                let target = self.of(target);
                self.pointer_to(target)
            }
            Shape::Atomic(value) if value.bytes() == ty.bytes() => self.of(value),
            shape => {
                // A record may lead back to itself, so it has its number before it has its fields.
                let id = self.add(Type::Void);
                self.by_identity.insert(ty.identity(), id);
                self.all[id.0 as usize] = self.describe(ty, shape);
                id
            }
        };
        self.by_identity.insert(ty.identity(), id);
        id
    }

    /// The type that a parameter has if it is written as `ty`.
    pub fn decayed(&mut self, ty: CType<'_>) -> TypeId {
        let target = match ty.shape() {
            Shape::Array { element, .. } => self.of(element),
            Shape::Function { .. } => self.of(ty),
            _ => return self.of(ty),
        };
        self.pointer_to(target)
    }

    fn add(&mut self, ty: Type) -> TypeId {
        self.all.push(ty);
        TypeId(self.all.len() as u32 - 1)
    }

    fn pointer_to(&mut self, target: TypeId) -> TypeId {
        if let Some(&id) = self.pointers.get(&target) {
            return id;
        }
        let id = self.add(Type::Pointer(target));
        self.pointers.insert(target, id);
        id
    }

    fn describe(&mut self, ty: CType<'_>, shape: Shape<'_>) -> Type {
        let other = || Type::Other { name: ty.name(), bytes: ty.bytes() };
        let integer = |signed| Type::Integer { name: ty.name(), bytes: ty.bytes().unwrap_or(0) as u32, signed };
        match shape {
            Shape::Void => Type::Void,
            Shape::Bool => Type::Bool,
            Shape::Integer { signed } => integer(signed),
            Shape::Enum { underlying } => match underlying.shape() {
                Shape::Integer { signed } => integer(signed),
                Shape::Bool => Type::Bool,
                _ => other(),
            },
            Shape::Float(format) => Type::Float(format),
            Shape::Array { element, length } => Type::Array { element: self.of(element), length },
            Shape::Record => {
                let fields = ty.fields().into_iter().filter_map(|field| self.field(field)).collect();
                Type::Record(Record { name: ty.name(), bytes: ty.bytes(), fields })
            }
            Shape::Function { result, parameters, variadic } => Type::Function {
                result: self.of(result),
                parameters: parameters.into_iter().map(|parameter| self.decayed(parameter)).collect(),
                variadic,
            },
            Shape::Pointer(_) | Shape::Atomic(_) | Shape::Other => other(),
        }
    }

    fn field(&mut self, field: Cursor<'_>) -> Option<Field> {
        let (name, bits) = (field.name(), field.bit_width());
        if name.is_empty() && bits.is_some() {
            return None;
        }
        Some(Field { name, ty: self.of(field.ty()), bit_offset: field.bit_offset()?, bits })
    }
}
