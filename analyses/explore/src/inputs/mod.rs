//! Which inputs there are. `docs/explore.md` lists them.
//!
//! Pointers are initialised lazily, as in Korat and Java PathFinder: a shape leaves each one undecided until a path or
//! an annotation reads it, and then gives way to one shape for each target. So the `requires` prunes the links as it
//! reads them, and no shape need be guessed.

mod overlaps;

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use anyhow::{Result, anyhow};
use retrocheck_program::source::{SourceModel, Type, TypeId};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::arrays::ArrayUsage;
use crate::executor::{Cell, Content, Input, InputObject};
use crate::layout::{self, ElementRow, Leaf, TypeLayout, is_same};
use crate::shapes::{InputShape, ShapeAddress, ShapeObject};
use crate::target::TargetFunction;

/// The most shapes that deciding one pointer may give. Beyond that, the exploration reports a gap.
const MAX_TARGETS: usize = 50_000;

/// All the inputs of one function up to a bound.
pub struct InputSpace<'a> {
    model: &'a SourceModel,
    /// The layout of each type that an input may hold, or why no value of that type can be made.
    elements: FxHashMap<TypeId, Result<Element, String>>,
    arrays: ArrayUsage,
    bound: u64,
    /// The shape that has only the parameters, with every pointer undecided.
    pub start: InputShape,
}

/// A type that objects are arrays of.
struct Element {
    layout: TypeLayout,
    bytes: u64,
    /// Whether its pointers can lead to another of its type.
    is_node: bool,
}

impl Element {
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
    pub content: Content,
}

/// The shapes that take the place of one, once a pointer of it is needed.
#[derive(Default)]
pub struct Refinement {
    /// Each with whether an older object has moved or grown, so that what was chosen on the way here no longer applies.
    pub shapes: Vec<(InputShape, bool)>,
    /// In words, which targets the pointer was given.
    pub description: Option<String>,
    /// The kinds of target that were left out.
    pub gaps: BTreeSet<String>,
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
                Ok(Element { layout, bytes, is_node: false })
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

    fn element(&self, object: &ShapeObject) -> &Element {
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
        let Element { layout, bytes, .. } = self.element(object);
        let all = (0..object.length).flat_map(|element| layout.leaves.iter().map(move |leaf| (element, leaf)));
        all.map(move |(element, leaf)| {
            let bit_offset = element * bytes * 8 + leaf.bit_offset;
            let content = match self.model.ty(leaf.ty) {
                Type::Pointer(_) => match object.links.iter().find(|(offset, _)| offset * 8 == bit_offset) {
                    Some((_, Some(target))) => Content::Pointer(target.object, target.offset),
                    Some((_, None)) => Content::Zero,
                    None => Content::Undecided,
                },
                Type::Bool if leaf.bits == 8 => Content::Truth,
                _ if leaf.bits == 8 && object.ends.contains(&(bit_offset / 8)) => Content::Zero,
                _ => Content::Free,
            };
            InputScalar { element, leaf, bit_offset, content }
        })
    }

    /// The shape as the executor takes it. An added first object holds a pointer to each parameter, for the harness.
    pub fn input(&self, shape: &InputShape) -> Input {
        let pointer =
            |index: usize| Cell { bit_offset: index as u64 * 64, bits: 64, content: Content::Pointer(index + 1, 0) };
        let list = InputObject {
            bytes: shape.parameters as u64 * 8,
            most_bytes: u64::MAX,
            alignment: 8,
            is_initialised: true,
            kind: None,
            cells: (0..shape.parameters).map(pointer).collect(),
        };
        let objects = shape.objects.iter().enumerate().map(|(index, object)| {
            let cells = self.scalars(object).map(|InputScalar { leaf, bit_offset, content, .. }| {
                let content = match content {
                    Content::Pointer(target, offset) => Content::Pointer(target + 1, offset),
                    other => other,
                };
                Cell { bit_offset, bits: leaf.bits, content }
            });
            InputObject {
                bytes: self.bytes(object),
                most_bytes: self.most_bytes(shape, index),
                alignment: self.element(object).alignment(),
                is_initialised: index < shape.parameters,
                kind: (shape.parameters..=index)
                    .find(|&it| self.is_alike(shape.objects[it].element(), object.element())),
                cells: cells.collect(),
            }
        });
        Input {
            objects: [list].into_iter().chain(objects).collect(),
            has_cycle: shape.has_cycle(),
            has_any_globals: false,
        }
    }

    /// Gives a shape for each target of one pointer. `number` counts the shape's undecided pointers in order.
    pub fn refine(&self, shape: &InputShape, number: usize) -> Refinement {
        let scalars =
            shape.objects.iter().enumerate().flat_map(|(index, it)| self.scalars(it).map(move |it| (index, it)));
        let mut undecided = scalars.filter(|(_, scalar)| scalar.content == Content::Undecided);
        let (object, InputScalar { leaf, bit_offset, .. }) = undecided.nth(number).expect("replay counts them alike");
        let (pointer, name) =
            (ShapeAddress { object, offset: bit_offset / 8 }, leaf.name().unwrap_or(&shape.objects[object].name));
        let &Type::Pointer(ty) = self.model.ty(leaf.ty) else { unreachable!("only a pointer is undecided") };
        let linked = |target| {
            let mut shape = shape.clone();
            shape.link(pointer, target);
            shape
        };
        let mut refinement = Refinement { shapes: vec![(linked(None), false)], ..Refinement::default() };
        let element = match (&self.elements[&ty], self.model.ty(ty)) {
            (_, Type::Record(record)) if record.name == "struct _IO_FILE" => Err("no stream can be made"),
            (element, _) => element.as_ref().map_err(String::as_str),
        };
        let Ok(element) =
            element.inspect_err(|why| _ = refinement.gaps.insert(format!("`{name}` was only ever null, since {why}")))
        else {
            return refinement;
        };
        refinement.gaps.extend(element.layout.gaps.iter().cloned());
        refinement.description = Some(format!("{name}: null, or {}", self.describe(ty, element)));

        for length in self.lengths(ty) {
            let mut grown = linked(Some(ShapeAddress { object: shape.objects.len(), offset: 0 }));
            let ends = Vec::from_iter(self.is_string(ty).then(|| length - 1));
            grown.objects.push(ShapeObject { ends, ..ShapeObject::new(name, ty, length) });
            self.add_with_embeddings(grown, shape.objects.len(), &[], &mut refinement.shapes);
        }
        for (index, object) in shape.objects.iter().enumerate().skip(shape.parameters) {
            for ElementRow { offset, count, .. } in self.rows(object, ty) {
                let is_whole = offset == 0 && count * element.bytes == self.bytes(object);
                let may_be_past_the_end = is_whole && *self.lengths(ty).start() == 0;
                for position in (0..count + u64::from(may_be_past_the_end)).take(MAX_TARGETS) {
                    let mut shared =
                        linked(Some(ShapeAddress { object: index, offset: offset + position * element.bytes }));
                    shared.objects[index].ends.extend(self.is_string(ty).then(|| offset + count - 1));
                    shared.objects[index].ends.dedup();
                    refinement.shapes.push((shared, false));
                }
            }
        }
        self.add_long_overlaps(shape, pointer, ShapeObject::new(name, ty, 0), &mut refinement.shapes);
        if refinement.shapes.len() >= MAX_TARGETS {
            refinement.gaps.insert(format!("`{name}` has more than {MAX_TARGETS} targets"));
        }
        refinement
    }

    /// Adds the shapes in which a new array overlaps an older one, each within the bound, and together they are longer.
    fn add_long_overlaps(
        &self,
        shape: &InputShape,
        pointer: ShapeAddress,
        new: ShapeObject,
        all: &mut Vec<(InputShape, bool)>,
    ) {
        let (shortest, longest) = self.lengths(new.element()).into_inner();
        let (stride, newest) = (self.element(&new).bytes, shape.objects.len());
        if shortest > 0 || self.element(&new).is_node {
            return;
        }
        for (index, older) in shape.objects.iter().enumerate().skip(shape.parameters) {
            if !self.is_alike(older.element(), new.element()) || older.length == 0 {
                continue;
            }
            for lead in (1..longest).filter(|lead| lead + older.length > longest) {
                let mut merged = shape.clone();
                merged.link(pointer, Some(ShapeAddress { object: newest, offset: 0 }));
                merged.objects.push(ShapeObject { length: lead + older.length, ..new.clone() });
                merged.embed(index, ShapeAddress { object: newest, offset: lead * stride });
                all.push((merged, true));
            }
            // Growing a shorter one would give the same inputs again.
            let starts = (1..older.length).filter(|_| older.length >= longest);
            let ends = starts.flat_map(|start| (older.length + 1..=start + longest).map(move |end| (start, end)));
            for (start, length) in ends.take(MAX_TARGETS) {
                let mut grown = shape.clone();
                grown.link(pointer, Some(ShapeAddress { object: index, offset: start * stride }));
                grown.objects[index].length = length;
                all.push((grown, true));
            }
        }
    }

    /// Adds the shape, and each variant in which objects with an index below `candidates` turn out to lie inside its
    /// newest object. `taken` has the byte ranges of that object which others already occupy.
    fn add_with_embeddings(
        &self,
        shape: InputShape,
        candidates: usize,
        taken: &[(u64, u64)],
        all: &mut Vec<(InputShape, bool)>,
    ) {
        let (newest, outer) = (shape.objects.len() - 1, &shape.objects[shape.objects.len() - 1]);
        // In falling order, so that the indexes of the candidates that are left stay as they are.
        for index in (shape.parameters..candidates).rev() {
            let inner = &shape.objects[index];
            let (stride, longest) = (self.element(inner).bytes, *self.lengths(inner.element()).end());
            for ElementRow { offset, count, .. } in self.rows(outer, inner.element()) {
                // A shorter object at the same position would give the same input again.
                let positions = (0..count).filter(|position| inner.length == longest.min(count - position));
                for start in positions.map(|position| offset + position * stride) {
                    let (end, at) = (start + self.bytes(inner), ShapeAddress { object: newest, offset: start });
                    let is_same_pointer = start == 0 && self.is_alike(inner.element(), outer.element());
                    if !is_same_pointer
                        && all.len() < MAX_TARGETS
                        && taken.iter().all(|it| end <= it.0 || it.1 <= start)
                    {
                        let mut merged = shape.clone();
                        merged.embed(index, at);
                        self.add_with_embeddings(merged, index, &[taken, &[(start, end)]].concat(), all);
                    }
                }
            }
        }
        let nodes = shape.objects[shape.parameters..].iter().filter(|object| self.element(object).is_node);
        if nodes.map(|object| object.length).sum::<u64>() <= self.bound {
            all.push((shape, !taken.is_empty()));
        }
    }

    fn bytes(&self, object: &ShapeObject) -> u64 {
        self.element(object).bytes * object.length
    }

    /// The largest size that this object has in any shape. `u64::MAX` if several pointers lead into it, since other
    /// shapes give each of them an object of its own.
    fn most_bytes(&self, shape: &InputShape, index: usize) -> u64 {
        let targets = shape.objects.iter().flat_map(|object| &object.links).filter_map(|(_, target)| *target);
        let object = &shape.objects[index];
        match targets.filter(|target| target.object == index).count() {
            1 => self.element(object).bytes.saturating_mul(*self.lengths(object.element()).end()),
            _ => u64::MAX,
        }
    }

    /// Where an object holds elements of type `ty`, to which a pointer to that type may lead.
    fn rows(&self, object: &ShapeObject, ty: TypeId) -> Vec<ElementRow> {
        let Element { layout, bytes, .. } = self.element(object);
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

    fn describe(&self, ty: TypeId, element: &Element) -> String {
        match (self.model.ty(ty), self.lengths(ty).into_inner()) {
            _ if self.is_string(ty) => format!("a string of up to {} characters", self.bound),
            (_, (1, _)) if element.is_node => format!("a node, of up to {} in all", self.bound),
            (Type::Record(_), (1, _)) => "one struct".to_owned(),
            (_, (1, _)) => "one pointer".to_owned(),
            (_, (_, longest)) => format!("up to {longest} elements"),
        }
    }
}
