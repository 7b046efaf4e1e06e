//! What is known of where objects lie.

use super::object::Object;
use super::{Kind, Memory};
use crate::value::{ObjectId, Value};

impl Memory<'_> {
    /// An object's alignment and size.
    pub fn layout(&self, id: ObjectId) -> (u64, Option<u64>) {
        let object = self.object(id);
        (object.alignment.into(), object.size)
    }

    /// Whether an object is certainly real, at an address that is neither null nor near the top of memory. A wildcard
    /// object or a weak symbol is not.
    #[inline]
    pub fn is_placed(&self, id: ObjectId) -> bool {
        let object = self.object(id);
        object.kind != Kind::Wildcard && !object.may_be_absent
    }

    /// Whether a pointer has the provenance of a real object, so that finding a page there proves a read valid.
    pub(crate) fn is_certainly_there(&self, pointer: Value) -> bool {
        pointer.object().is_some_and(|id| self.is_placed(id) && !self.object(id).freed_unless_null)
    }

    /// Whether the program may have rounded this pointer to that boundary, by arithmetic on its object's address.
    pub(crate) fn is_aligned_by_hand(&self, pointer: Value, boundary: u64) -> bool {
        let Some(object) = pointer.object().map(|id| self.object(id)) else { return true };
        match (object.known_address, pointer.offset().as_known()) {
            (Some(start), Some(offset)) => start.wrapping_add(offset).is_multiple_of(boundary),
            (_, offset) => offset.is_none() || object.address.is_some(),
        }
    }

    /// Whether two objects certainly share no byte.
    pub(crate) fn are_apart(&self, a: ObjectId, b: ObjectId) -> bool {
        // libc gives some of its functions several names, but none to a function of the program's.
        let is_own_and_libcs = |own, other| {
            self.is_recorded_function(Value::pointer(own, 0)) && self.name_in_libc(Value::pointer(other, 0)).is_some()
        };
        if is_own_and_libcs(a, b) || is_own_and_libcs(b, a) {
            return true;
        }
        let (a, b) = (self.object(a), self.object(b));
        let is_own = |it: &Object| {
            it.alive
                && !it.maybe_freed
                && !it.maybe_replaced
                && !it.may_be_absent
                && matches!(it.kind, Kind::Static | Kind::Stack | Kind::Heap)
        };
        // The linker folds equal constants, and the loader picks one of a name's definitions.
        let may_be_merged = match a.read_only && b.read_only {
            true => a.mergeable || b.mergeable,
            false => a.mergeable && b.mergeable,
        };
        is_own(a) && is_own(b) && !may_be_merged
    }

    /// Whether a wildcard pointer may point to the object.
    pub fn may_be_aliased(&self, id: ObjectId) -> bool {
        self.object(id).may_be_aliased()
    }

    /// Whether pointers into two different objects may reach the same byte without leaving them.
    pub fn may_overlap(&self, a: ObjectId, b: ObjectId) -> bool {
        let (a, b) = (self.object(a), self.object(b));
        match (a.kind, b.kind) {
            (Kind::Wildcard, _) | (_, Kind::Wildcard) => {
                (a.may_be_aliased() && b.may_be_aliased()) || self.temporaries.has_lost_pointer
            }
            (Kind::Library, Kind::Library) => true,
            _ if a.read_only && b.read_only => a.mergeable || b.mergeable,
            _ => a.mergeable && b.mergeable,
        }
    }

    pub(crate) fn known_address(&self, id: ObjectId) -> Option<u64> {
        self.object(id).known_address
    }
}
