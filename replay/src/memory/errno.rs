//! `errno`, which libc changes all the time. Once it has escaped, a wildcard pointer may point to it.

use super::havoc_lists::HavocList;
use super::{Kind, Memory};
use crate::value::{ObjectId, Value};

const BYTES: u8 = 4;

impl Memory<'_> {
    pub(crate) fn errno_object(&self) -> ObjectId {
        self.thread_locals.errno
    }

    pub fn errno(&self) -> Value {
        Value::pointer(self.errno_object(), 0)
    }

    /// A library call has set `errno`. That is no write of the program's.
    pub(crate) fn set_errno(&mut self, errno: u32) {
        let id = self.errno_object();
        if self.object(id).escaped && self.fast_load(self.errno(), 0, BYTES) != Some(Value::known(errno.into())) {
            self.forget_aliases_of_errno();
        }
        self.object_mut(id).written = true;
        self.initialise(id, 0, BYTES.into(), Some(&errno.to_le_bytes()), false);
    }

    pub(crate) fn forget_aliases_of_errno(&mut self) {
        self.havoc_listed(HavocList::Wildcards, |_, object| !object.is_wide);
        if !self.object(self.errno_object()).is_indexed {
            self.havoc_listed(HavocList::Absolute, |_, _| true);
        }
    }

    /// Notes that the run survived an access to a wildcard object. One that would not fit in `errno` shows that the
    /// object is not `errno`, so library calls stop making replay forget it.
    pub(crate) fn note_width(&mut self, id: ObjectId, offset: Value, length: u64) {
        if self.object(id).kind == Kind::Wildcard && id != self.absolute_memory() {
            // The pointer may be to the end of `errno`, as well as to its start.
            let is_beyond = |offset: u64| (offset as i64).saturating_add_unsigned(length) > BYTES.into();
            self.object_mut(id).is_wide |= length > 0 && offset.as_known().is_some_and(is_beyond);
        }
    }
}
