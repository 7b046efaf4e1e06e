//! The escaped objects of which something is known. A havoc visits only these, so it costs nothing for objects that
//! are unknown already.

use crate::value::ObjectId;

/// The escaped objects, sorted by what they may overlap.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum HavocList {
    /// Wildcard objects at unknown addresses, which may overlap any other.
    Wildcards,
    Absolute,
    /// They may overlap only `Wildcards`.
    Indexed,
    /// The rest. An object that is indexed later stays here until the list is next gone through.
    Others,
}

#[derive(Default)]
pub(crate) struct HavocLists {
    lists: [Vec<ObjectId>; 4],
    /// The objects that allow fast stores though a wildcard object may overlap them, and perhaps others.
    pub aliased_fast_stores: Vec<ObjectId>,
}

impl HavocLists {
    pub fn of(&mut self, list: HavocList) -> &mut Vec<ObjectId> {
        &mut self.lists[list as usize]
    }

    /// Whether any of the program's own objects is listed.
    pub fn has_own_objects(&self) -> bool {
        [HavocList::Indexed, HavocList::Others].iter().any(|&list| !self.lists[list as usize].is_empty())
    }

    /// To be on two lists only makes an object be forgotten twice.
    pub fn note_unindexed(&mut self, id: ObjectId) {
        self.of(HavocList::Others).push(id);
    }

    pub fn retain(&mut self, is_kept: impl Fn(ObjectId) -> bool) {
        self.lists.iter_mut().for_each(|list| list.retain(|&id| is_kept(id)));
    }
}
