//! Chooses the target of a lazy pointer: null, a new object, a part of an older object, or a new one around older ones.

use std::collections::BTreeSet;

use retrocheck_program::source::{Type, TypeId};

use super::layout::ElementRow;
use super::shapes::{InputShape, ShapeAddress, ShapeObject};
use super::{ElementType, InputScalar, InputSpace};
use crate::executor::CellContent;

/// The most shapes that deciding one pointer may give. Beyond that, the exploration reports a gap.
const MAX_TARGETS: usize = 50_000;

/// The shapes that take the place of one, once a pointer of it is needed.
#[derive(Default)]
pub struct Refinement {
    /// Each with whether an older object has moved or grown, in which case the path's prefix no longer applies.
    pub shapes: Vec<(InputShape, bool)>,
    /// In words, which targets the pointer was given.
    pub description: Option<String>,
    /// The kinds of target that were left out.
    pub gaps: BTreeSet<String>,
}

impl InputSpace<'_> {
    /// Gives a shape for each target of one pointer. `number` is its index among the shape's lazy pointers.
    pub fn refine(&self, shape: &InputShape, number: usize) -> Refinement {
        let scalars =
            shape.objects.iter().enumerate().flat_map(|(index, it)| self.scalars(it).map(move |it| (index, it)));
        let mut lazy = scalars.filter(|(_, scalar)| scalar.content == CellContent::Lazy);
        let (object, InputScalar { leaf, bit_offset, .. }) = lazy.nth(number).expect("the executor counts them alike");
        let (pointer, name) =
            (ShapeAddress { object, offset: bit_offset / 8 }, leaf.name().unwrap_or(&shape.objects[object].name));
        let &Type::Pointer(ty) = self.model.ty(leaf.ty) else { unreachable!("only a pointer is lazy") };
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

    /// Adds the shapes in which a new array partly overlaps an older one, so that together they exceed the bound.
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

    fn describe(&self, ty: TypeId, element: &ElementType) -> String {
        match (self.model.ty(ty), self.lengths(ty).into_inner()) {
            _ if self.is_string(ty) => format!("a string of up to {} characters", self.bound),
            (_, (1, _)) if element.is_node => format!("a node, of up to {} in all", self.bound),
            (Type::Record(_), (1, _)) => "one struct".to_owned(),
            (_, (1, _)) => "one pointer".to_owned(),
            (_, (_, longest)) => format!("up to {longest} elements"),
        }
    }
}
