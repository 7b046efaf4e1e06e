//! What annotations may ask about an object as a whole.

use super::versions::Version;
use super::{Kind, Memory};

/// An object's extent and life, in the present or in a snapshot.
pub struct Block {
    pub kind: Kind,
    /// `None` where replay does not know how far it goes.
    pub size: Option<u64>,
    /// `None` where unrecorded code, or the end of its block, may have ended its life.
    pub alive: Option<bool>,
    pub read_only: bool,
    /// Whether it certainly begins at offset 0, and not at the address null.
    pub has_known_start: bool,
}

impl Memory<'_> {
    pub fn block(&self, version: Version) -> Block {
        let (object, holder) = (self.object(version.id), self.object(version.holder));
        let is_own = !matches!(object.kind, Kind::Wildcard | Kind::Library);
        let is_variable = version.id.0 < self.absolute_memory().0;
        Block {
            kind: object.kind,
            size: holder.size.filter(|_| !(holder.maybe_replaced || holder.maybe_freed && object.is_indexed)),
            alive: match holder.alive && !holder.freed_unless_null {
                true => ((is_own || is_variable)
                    && self.is_placed(version.id)
                    && !self.may_be_gone(version)
                    && !holder.maybe_replaced
                    && !holder.maybe_out_of_scope)
                    .then_some(true),
                false => (!self.may_end_beside(version.holder)).then_some(false),
            },
            read_only: holder.read_only,
            has_known_start: self.is_placed(version.id)
                && (is_variable
                    || (is_own
                        && holder.size.is_some()
                        && !holder.maybe_replaced
                        && !(holder.maybe_freed && object.is_indexed))),
        }
    }
}
