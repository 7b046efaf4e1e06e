//! The inputs of a function up to a bound. `docs/explore.md` lists them.
//!
//! Pointers are initialised lazily, as in Korat and Java PathFinder: a shape leaves each one undecided until a path or
//! an annotation reads it, and `refinement` then replaces it by one shape for each target. So the `requires` prunes the
//! links as it reads them, and no shape need be guessed.

mod aliasing;
mod array_usage;
pub mod layout;
mod refinement;
mod shapes;

use std::ops::RangeInclusive;

use anyhow::{Result, anyhow};
use retrocheck_program::source::{SourceModel, Type, TypeId};
use rustc_hash::{FxHashMap, FxHashSet};

pub use self::array_usage::ArrayUsage;
use self::layout::{ElementRow, Leaf, TypeLayout, is_same};
pub use self::shapes::{InputShape, ShapeObject};
use crate::executor::{CellContent, InputCell, InputObject, SymbolicInput};
use crate::target::TargetFunction;

/// All the inputs of one function up to a bound.
pub struct InputSpace<'a> {
    model: &'a SourceModel,
    /// The layout of each type that an input may hold, or why no value of that type can be made.
    elements: FxHashMap<TypeId, Result<ElementType, String>>,
    arrays: ArrayUsage,
    bound: u64,
    /// The shape that has only the parameters, with every pointer still lazy.
    pub start: InputShape,
}

/// A type that objects are arrays of.
struct ElementType {
    layout: TypeLayout,
    bytes: u64,
    /// Whether its pointers can lead to another of its type, as in a list or a tree.
    is_node: bool,
}

impl ElementType {
    /// The alignment of its widest scalar, or less if its size shows that it is packed.
    fn alignment(&self) -> u32 {
        let widest = self.layout.leaves.iter().map(|leaf| leaf.bits.div_ceil(8).next_power_of_two()).max().unwrap_or(1);
        1 << widest.trailing_zeros().min(self.bytes.trailing_zeros())
    }
}

/// One scalar of an object.
pub struct InputScalar<'a> {
    pub element: u64,
    pub leaf: &'a Leaf,
    pub bit_offset: u64,
    pub content: CellContent,
}

impl<'a> InputSpace<'a> {
    pub fn of(function: &TargetFunction<'a>, arrays: ArrayUsage, bound: usize) -> Result<Self> {
        let (model, mut elements) = (function.model, FxHashMap::default());
        let mut pending = Vec::from_iter(function.parameters.iter().map(|&(_, ty)| ty));
        while let Some(ty) = pending.pop() {
            elements.entry(ty).or_insert_with(|| {
                let bytes = layout::size(model, ty).ok_or("nothing can be made for it to point to")?;
                let layout = TypeLayout::of(model, ty).map_err(|error| error.to_string())?;
                pending.extend(layout.pointers(model).map(|(_, target)| target));
                Ok(ElementType { layout, bytes, is_node: false })
            });
        }
        let objects = Vec::from_iter(function.parameters.iter().map(|&(name, ty)| ShapeObject::new(name, ty, 1)));
        let start = InputShape { parameters: objects.len(), objects };
        let mut inputs = Self { model, elements, arrays, bound: bound as u64, start };
        for ty in Vec::from_iter(inputs.elements.keys().copied().filter(|&ty| inputs.leads_to_itself(ty))) {
            inputs.elements.get_mut(&ty).into_iter().flatten().for_each(|element| element.is_node = true);
        }
        for (name, ty) in &function.parameters {
            inputs.elements[ty].as_ref().map_err(|why| anyhow!("for `{name}`, {why}"))?;
        }
        Ok(inputs)
    }

    fn leads_to_itself(&self, start: TypeId) -> bool {
        let (mut pending, mut seen) = (vec![start], FxHashSet::default());
        while let Some(ty) = pending.pop() {
            let pointers = self.elements[&ty].iter().flat_map(|element| element.layout.pointers(self.model));
            pending.extend(pointers.map(|(_, target)| target).filter(|&target| seen.insert(target)));
        }
        matches!(self.model.ty(start), Type::Record(_)) && seen.iter().any(|&ty| is_same(self.model, ty, start))
    }

    fn element(&self, object: &ShapeObject) -> &ElementType {
        self.elements[&object.element()].as_ref().expect("no object is made of such a type")
    }

    /// What is left out from the start: values that the parameters never take, and memory before a pointer.
    pub fn gaps(&self) -> Vec<String> {
        let mut gaps = Vec::from_iter(self.start.objects.iter().flat_map(|it| &self.element(it).layout.gaps).cloned());
        if self.arrays.reaches_back {
            gaps.push("memory before a pointer, of which a `requires` speaks".to_owned());
        }
        gaps
    }

    /// The scalars of an object, in order. In a pointer's content, the target is an index into the shape's objects.
    pub fn scalars<'s>(&'s self, object: &'s ShapeObject) -> impl Iterator<Item = InputScalar<'s>> {
        let ElementType { layout, bytes, .. } = self.element(object);
        let all = (0..object.length).flat_map(|element| layout.leaves.iter().map(move |leaf| (element, leaf)));
        all.map(move |(element, leaf)| {
            let bit_offset = element * bytes * 8 + leaf.bit_offset;
            let content = match self.model.ty(leaf.ty) {
                Type::Pointer(_) => match object.links.iter().find(|(offset, _)| offset * 8 == bit_offset) {
                    Some((_, Some(target))) => CellContent::Pointer(target.object, target.offset),
                    Some((_, None)) => CellContent::Zero,
                    None => CellContent::Lazy,
                },
                Type::Bool if leaf.bits == 8 => CellContent::Truth,
                _ if leaf.bits == 8 && object.ends.contains(&(bit_offset / 8)) => CellContent::Zero,
                _ => CellContent::Free,
            };
            InputScalar { element, leaf, bit_offset, content }
        })
    }

    /// The shape as the executor takes it. An added first object holds a pointer to each parameter, for the harness.
    pub fn input(&self, shape: &InputShape) -> SymbolicInput {
        let pointer = |index: usize| InputCell {
            bit_offset: index as u64 * 64,
            bits: 64,
            content: CellContent::Pointer(index + 1, 0),
        };
        let list = InputObject {
            bytes: shape.parameters as u64 * 8,
            max_bytes: u64::MAX,
            alignment: 8,
            is_initialised: true,
            alias_class: None,
            is_node: false,
            is_string: false,
            cells: (0..shape.parameters).map(pointer).collect(),
        };
        let objects = shape.objects.iter().enumerate().map(|(index, object)| {
            let cells = self.scalars(object).map(|InputScalar { leaf, bit_offset, content, .. }| {
                let content = match content {
                    CellContent::Pointer(target, offset) => CellContent::Pointer(target + 1, offset),
                    other => other,
                };
                InputCell { bit_offset, bits: leaf.bits, content }
            });
            InputObject {
                bytes: self.bytes(object),
                max_bytes: self.max_bytes(shape, index),
                alignment: self.element(object).alignment(),
                is_initialised: index < shape.parameters,
                alias_class: (shape.parameters..=index)
                    .find(|&it| self.is_alike(shape.objects[it].element(), object.element())),
                is_node: self.element(object).is_node,
                is_string: self.is_string(object.element()),
                cells: cells.collect(),
            }
        });
        SymbolicInput {
            objects: [list].into_iter().chain(objects).collect(),
            has_cycle: shape.has_cycle(),
            has_any_globals: false,
        }
    }

    fn bytes(&self, object: &ShapeObject) -> u64 {
        self.element(object).bytes * object.length
    }

    /// The largest size that this object has in any shape. `u64::MAX` if several pointers lead into it, since other
    /// shapes give each of them an object of its own.
    fn max_bytes(&self, shape: &InputShape, index: usize) -> u64 {
        let targets = shape.objects.iter().flat_map(|object| &object.links).filter_map(|(_, target)| *target);
        let object = &shape.objects[index];
        match targets.filter(|target| target.object == index).count() {
            1 => self.element(object).bytes.saturating_mul(*self.lengths(object.element()).end()),
            _ => u64::MAX,
        }
    }

    /// Where an object holds elements of type `ty`, to which a pointer to that type may lead.
    fn rows(&self, object: &ShapeObject, ty: TypeId) -> Vec<ElementRow> {
        let ElementType { layout, bytes, .. } = self.element(object);
        if self.is_alike(object.element(), ty) {
            vec![ElementRow { offset: 0, count: object.length, ty }]
        } else if self.is_raw_byte(ty) {
            vec![ElementRow { offset: 0, count: self.bytes(object), ty }]
        } else {
            let members = layout.rows.iter().filter(|run| self.is_alike(run.ty, ty));
            let in_each = |run: &ElementRow| {
                Vec::from_iter((0..object.length).map(|it| ElementRow { offset: it * bytes + run.offset, ..*run }))
            };
            members.flat_map(in_each).collect()
        }
    }

    /// Whether C lets a value of one type be read as the other.
    fn is_alike(&self, a: TypeId, b: TypeId) -> bool {
        let integer_bytes = |ty| match self.model.ty(ty) {
            Type::Integer { bytes, .. } => Some(*bytes),
            Type::Void => Some(1),
            _ => None,
        };
        is_same(self.model, a, b) || integer_bytes(a).is_some_and(|bytes| integer_bytes(b) == Some(bytes))
    }

    /// Whether a pointer to `ty` may lead into an object of any type.
    fn is_raw_byte(&self, ty: TypeId) -> bool {
        matches!(self.model.ty(ty), Type::Void | Type::Integer { bytes: 1, .. }) && !self.is_string(ty)
    }

    fn is_string(&self, ty: TypeId) -> bool {
        matches!(self.model.ty(ty), Type::Integer { name, .. } if layout::is_plain_char(name))
            && !self.arrays.has_buffers
    }

    /// The lengths to try for a new array of `ty`. A struct or pointer that the contract never indexes gets just one
    /// element, so code that reaches for a neighbour has a fault.
    fn lengths(&self, ty: TypeId) -> RangeInclusive<u64> {
        match self.model.ty(ty) {
            Type::Integer { name, .. } if layout::is_plain_char(name) => u64::from(self.is_string(ty))..=self.bound + 1,
            Type::Record(_) | Type::Pointer(_) if !self.arrays.indexes(layout::size(self.model, ty).unwrap_or(0)) => {
                1..=1
            }
            _ => 0..=self.bound,
        }
    }
}
