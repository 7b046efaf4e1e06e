//! The scalars of a C type, and how C spells that type.

use anyhow::{Result, bail, ensure};
use retrocheck_program::source::{Field, FloatFormat, SourceModel, Type, TypeId};

const MAX_LEAVES: usize = 1 << 14;

/// A scalar within a type.
#[derive(Clone)]
pub struct Leaf {
    /// As in an initialiser: `.items[2].key`.
    pub designator: String,
    pub bit_offset: u64,
    pub bits: u32,
    pub ty: TypeId,
}

impl Leaf {
    /// The name of its innermost member, if it is in a struct.
    pub fn name(&self) -> Option<&str> {
        self.designator.rsplit_once('.')?.1.split('[').next()
    }
}

/// `count` values of one type side by side, to which a pointer may lead: an array, or a single member.
#[derive(Clone, Copy)]
pub struct ElementRow {
    pub offset: u64,
    pub count: u64,
    pub ty: TypeId,
}

#[derive(Default)]
pub struct TypeLayout {
    pub leaves: Vec<Leaf>,
    pub rows: Vec<ElementRow>,
    /// The values of the type that its leaves cannot express, such as the other members of a union.
    pub gaps: Vec<String>,
}

/// The size of a type in bytes, with `void` counted as one.
pub fn size(model: &SourceModel, ty: TypeId) -> Option<u64> {
    if *model.ty(ty) == Type::Void { Some(1) } else { model.size(ty) }
}

pub fn is_plain_char(name: &str) -> bool {
    name.rsplit(' ').next() == Some("char") && !name.contains("signed")
}

/// Whether two types differ in their qualifiers at most.
pub fn is_same(model: &SourceModel, a: TypeId, b: TypeId) -> bool {
    match (model.ty(a), model.ty(b)) {
        (Type::Pointer(a), Type::Pointer(b)) => is_same(model, *a, *b),
        (a, b) => a == b,
    }
}

/// The type as C text. `void` becomes `unsigned char`, since what a `void *` points to is taken as bytes.
pub fn spell(model: &SourceModel, ty: TypeId) -> String {
    let is_plain = |name: &str| name.chars().all(|c| c.is_alphanumeric() || matches!(c, '_' | ' '));
    match model.ty(ty) {
        Type::Void => "unsigned char".to_owned(),
        Type::Bool => "_Bool".to_owned(),
        Type::Integer { name, .. } if is_plain(name) => name.clone(),
        Type::Integer { bytes, signed, .. } => format!("__{}INT{}_TYPE__", if *signed { "" } else { "U" }, bytes * 8),
        Type::Float(FloatFormat::Half) => "_Float16".to_owned(),
        Type::Float(FloatFormat::Single) => "float".to_owned(),
        Type::Float(FloatFormat::Double) => "double".to_owned(),
        Type::Float(FloatFormat::Extended) => "long double".to_owned(),
        Type::Float(FloatFormat::Quad) => "__float128".to_owned(),
        Type::Pointer(_) | Type::Function { .. } => "void *".to_owned(),
        Type::Array { element, length } => format!("__typeof__({}[{}])", spell(model, *element), length.unwrap_or(0)),
        Type::Record(record) => record.name.clone(),
        Type::Other { name, .. } => name.clone(),
    }
}

impl TypeLayout {
    pub fn of(model: &SourceModel, ty: TypeId) -> Result<Self> {
        let mut layout = Self::default();
        layout.add(model, Leaf { designator: String::new(), bit_offset: 0, bits: 0, ty })?;
        Ok(layout)
    }

    /// Adds the scalars of a part of the type. `part.bits` is 0 unless it is a bit-field.
    fn add(&mut self, model: &SourceModel, part: Leaf) -> Result<()> {
        ensure!(self.leaves.len() < MAX_LEAVES, "an object of the input has more than {MAX_LEAVES} scalars");
        let inner = |designator: String, bit_offset: u64, bits, ty| Leaf {
            designator: part.designator.clone() + &designator,
            bit_offset: part.bit_offset + bit_offset,
            bits,
            ty,
        };
        match model.ty(part.ty) {
            Type::Array { length: None, .. } => {
                self.gaps.push(format!("the array `{}` was left empty", part.designator))
            }
            Type::Array { element, length: Some(length) } => {
                let stride = size(model, *element).unwrap_or(0) * 8;
                self.rows.extend((*length > 0).then_some(ElementRow {
                    offset: part.bit_offset / 8,
                    count: *length,
                    ty: *element,
                }));
                for index in (0..*length).take_while(|_| stride > 0) {
                    self.add(model, inner(format!("[{index}]"), index * stride, 0, *element))?;
                }
            }
            Type::Record(record) => {
                let mut fields =
                    Vec::from_iter(record.fields.iter().filter(|it| !it.name.is_empty() || it.bits.is_none()));
                let members = fields.iter().filter(|field| field.bits.is_none());
                let offset = |field: &Field| (part.bit_offset + field.bit_offset) / 8;
                self.rows.extend(members.map(|field| ElementRow { offset: offset(field), count: 1, ty: field.ty }));
                if fields.len() > 1 && fields.iter().all(|field| field.bit_offset == 0) {
                    let has_pointer = |ty| Self::of(model, ty).is_ok_and(|it| it.pointers(model).next().is_some());
                    fields.sort_by_key(|field| std::cmp::Reverse(size(model, field.ty)));
                    // A `_Bool` is only ever 0 or 1, whatever else shares its byte.
                    let has_bool = Self::of(model, fields[0].ty)
                        .is_ok_and(|it| it.leaves.iter().any(|leaf| *model.ty(leaf.ty) == Type::Bool));
                    if has_bool || fields.iter().any(|field| has_pointer(field.ty)) {
                        self.gaps.push(format!("`{}` was only taken as its member `{}`", record.name, fields[0].name));
                    }
                    fields.truncate(1);
                }
                // Before C99 gave it `[]`, a flexible array was written with one element or none.
                if let [_, .., last] = fields[..]
                    && let Type::Array { length: Some(length @ ..=1), .. } = model.ty(last.ty)
                {
                    self.gaps.push(format!("the array `{}` was never longer than {length}", last.name));
                }
                for field in fields {
                    let designator = if field.name.is_empty() { String::new() } else { format!(".{}", field.name) };
                    self.add(model, inner(designator, field.bit_offset, field.bits.unwrap_or(0), field.ty))?;
                }
            }
            Type::Void
            | Type::Bool
            | Type::Integer { .. }
            | Type::Pointer(_)
            | Type::Float(FloatFormat::Single | FloatFormat::Double) => {
                let bits = if part.bits > 0 { part.bits } else { size(model, part.ty).unwrap_or(1) as u32 * 8 };
                self.leaves.push(Leaf { bits, ..part });
            }
            _ => bail!("inputs of the type `{}` cannot be explored", spell(model, part.ty)),
        }
        Ok(())
    }

    /// The leaves that are pointers, each with the type that it points to.
    pub fn pointers<'a>(&'a self, model: &'a SourceModel) -> impl Iterator<Item = (&'a Leaf, TypeId)> {
        self.leaves.iter().filter_map(|leaf| match model.ty(leaf.ty) {
            Type::Pointer(target) => Some((leaf, *target)),
            _ => None,
        })
    }
}
