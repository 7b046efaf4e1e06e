//! Reports the overlaps that no shape covers: of an input with a global, and of two inputs by way of a cast.

use retrocheck_program::source::{Type, TypeId};
use rustc_hash::FxHashMap;

use super::InputSpace;
use super::shapes::{InputShape, ShapeObject};
use crate::executor::{AliasSide, AliasedObject, PossibleAlias};

/// An object of the shape, with how a path accessed it.
type AccessedObject<'a> = (&'a ShapeObject, &'a AliasSide);

impl InputSpace<'_> {
    /// The inputs that were left out by assuming that two objects which a path accessed do not overlap, if any were.
    pub fn aliasing_gap(&self, shape: &InputShape, [a, b]: &PossibleAlias) -> Option<String> {
        // An input's first object is not one of the shape's.
        let object = |index: usize| &shape.objects[index - 1];
        let inputs = match (&a.object, &b.object) {
            (&AliasedObject::Input(first), &AliasedObject::Input(second)) => {
                let (a, b) = ((object(first), a), (object(second), b));
                let names = (&a.0.name, &b.0.name);
                let (first, second) = if names.0 < names.1 { names } else { (names.1, names.0) };
                self.is_left_out(a, b).then(|| format!("in which `{first}` and `{second}` overlap by a cast"))?
            }
            (AliasedObject::Global { name, bytes }, _) => {
                (b.min_size <= *bytes).then(|| format!("that point to `{name}`"))?
            }
            (_, AliasedObject::Global { name, bytes }) => {
                (a.min_size <= *bytes).then(|| format!("that point to `{name}`"))?
            }
        };
        Some(format!("inputs {inputs}, unless a `requires` says `\\separated`"))
    }

    /// Whether the two objects could overlap in a way that no shape has.
    fn is_left_out(&self, a: AccessedObject, b: AccessedObject) -> bool {
        let is_byte = |(it, _): AccessedObject| {
            matches!(self.model.ty(it.element()), Type::Void | Type::Integer { bytes: 1, .. })
        };
        if self.is_member(a, b.0, b.1.bytes.clone()) || self.is_member(b, a.0, a.1.bytes.clone()) {
            return false;
        }
        // A node is taken to overlap only objects with its layout. Otherwise nothing could be proved of a function that
        // changes both a list and the struct that holds its head.
        let needs_same_layout = [a, b].iter().any(|(it, _)| self.element(it).is_node) && !is_byte(a) && !is_byte(b);
        !needs_same_layout || self.is_laid_out_in(a, b.0) || self.is_laid_out_in(b, a.0)
    }

    /// Whether other shapes put `inner` on each of those bytes of `outer`, as a member or an element of its own type.
    fn is_member(&self, (inner, side): AccessedObject, outer: &ShapeObject, mut bytes: std::ops::Range<u64>) -> bool {
        let stride = self.element(inner).bytes;
        let mut rows = self.rows(outer, inner.element());
        rows.sort_by_key(|row| row.offset);
        for row in rows {
            if row.offset <= bytes.start {
                bytes.start = bytes.start.max(row.offset + row.count * stride);
            }
        }
        side.min_size <= stride && bytes.is_empty()
    }

    /// Whether `outer` has scalars like those of `inner` somewhere, other than in a member of that type.
    fn is_laid_out_in(&self, inner: AccessedObject, outer: &ShapeObject) -> bool {
        let places = FxHashMap::from_iter(self.scalars(outer).map(|it| (it.bit_offset, it.leaf.ty)));
        let is_pointer = |ty: TypeId| matches!(self.model.ty(ty), Type::Pointer(_));
        let is_like = |a, b| self.is_alike(a, b) || (is_pointer(a) && is_pointer(b));
        places.keys().any(|&start| {
            let mut used = self.scalars(inner.0).take_while(|it| it.bit_offset < inner.1.min_size.max(1) * 8);
            used.all(|it| places.get(&(start + it.bit_offset)).is_some_and(|&ty| is_like(ty, it.leaf.ty)))
                && !self.is_member(inner, outer, start / 8..start / 8 + 1)
        })
    }
}
