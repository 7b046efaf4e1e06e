//! The sizes and links of an input's objects, as far as they have been chosen.

use petgraph::graph::DiGraph;
use retrocheck_program::source::TypeId;
use serde::{Deserialize, Serialize};

/// The objects of an input. The first `parameters` of them are the function's arguments.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct InputShape {
    pub objects: Vec<ShapeObject>,
    pub parameters: usize,
}

/// An array of `length` elements of one type.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct ShapeObject {
    pub length: u64,
    pub element: u32,
    /// The pointers that have been decided, by their offsets. `None` is null.
    pub links: Vec<(u64, Option<ShapeAddress>)>,
    /// The offsets of the characters that end strings.
    pub ends: Vec<u64>,
    /// The name of the first pointer to it.
    pub name: String,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct ShapeAddress {
    /// An index into [`InputShape::objects`].
    pub object: usize,
    pub offset: u64,
}

impl ShapeObject {
    pub fn new(name: &str, element: TypeId, length: u64) -> Self {
        Self { length, element: element.0, links: Vec::new(), ends: Vec::new(), name: name.to_owned() }
    }

    pub fn element(&self) -> TypeId {
        TypeId(self.element)
    }
}

impl InputShape {
    /// Orders shapes by their number of elements, and then by how many pointers share an object.
    pub fn size(&self) -> (u64, usize) {
        let targets = self.objects.iter().flat_map(|object| &object.links).filter(|(_, target)| target.is_some());
        let pointed_to = &self.objects[self.parameters..];
        (pointed_to.iter().map(|object| object.length).sum(), targets.count() - pointed_to.len())
    }

    pub fn link(&mut self, pointer: ShapeAddress, target: Option<ShapeAddress>) {
        let links = &mut self.objects[pointer.object].links;
        links.insert(links.partition_point(|(offset, _)| *offset < pointer.offset), (pointer.offset, target));
    }

    /// Moves the object `inner` into a later object, whose index then drops by one. Pointers into it are adjusted.
    pub fn embed(&mut self, inner: usize, at: ShapeAddress) {
        let ShapeObject { links, ends, .. } = self.objects[inner].clone();
        links
            .into_iter()
            .for_each(|(offset, target)| self.link(ShapeAddress { offset: at.offset + offset, ..at }, target));
        self.objects[at.object].ends.extend(ends.into_iter().map(|end| at.offset + end));
        self.objects.remove(inner);
        for target in self.objects.iter_mut().flat_map(|it| &mut it.links).filter_map(|(_, target)| target.as_mut()) {
            if target.object == inner {
                *target = ShapeAddress { offset: at.offset + target.offset, ..at };
            }
            target.object -= usize::from(target.object > inner);
        }
    }

    pub fn has_cycle(&self) -> bool {
        let links = self.objects.iter().enumerate().flat_map(|(holder, object)| {
            object.links.iter().filter_map(move |(_, target)| Some((holder, target.as_ref()?.object)))
        });
        petgraph::algo::is_cyclic_directed(&DiGraph::<(), (), usize>::from_edges(links))
    }
}
