//! Reading memory as an annotation does: it assumes nothing, and is told whether the read is faulty.

use retrocheck_program::ir::IntOperator;
use retrocheck_solver::Comparison;

use super::State;
use crate::memory::Snapshot;
use crate::memory::versions::Version;
use crate::memory::write_log::Changes;
use crate::value::{ObjectId, Value};

impl State<'_> {
    /// Whether an access is null, dangling or out of bounds. It assumes nothing.
    pub fn is_faulty(&mut self, version: Version, offset: Value, length: u64) -> Value {
        if !self.lazy_pointers.locations.is_empty() && self.needs_lazy_pointer(version.id, offset, length) {
            return Value::known(1);
        }
        let object = self.memory.object(version.holder);
        let may_be_another = object.maybe_replaced || object.maybe_freed && self.memory.object(version.id).is_indexed;
        let may_reach_past = || !object.contains(self.bounds(offset).1, length);
        if self.memory.may_end_beside(version.holder) || object.alive && may_be_another && may_reach_past() {
            return self.unknown(1);
        }
        if !object.alive || object.freed_unless_null || !object.contains(self.bounds(offset).0, length) {
            return Value::known(1);
        }
        let fails = match object.size {
            Some(size) => self.relate(Comparison::Ugt, offset, Value::known(size - length), 64),
            None => self.is_null(version.id),
        };
        if !self.memory.may_be_gone(version) && !self.memory.object(version.holder).maybe_out_of_scope {
            return fails;
        }
        let freed = self.unknown(1);
        self.memory.journal_doubt(version.holder, freed.symbol());
        self.binary(IntOperator::Or, fails, freed, 1)
    }

    /// A pointer's object and offset. If it has no object, `Err` holds the condition that it is null.
    pub fn split_pointer(&mut self, pointer: Value) -> Result<(ObjectId, Value), Value> {
        let pointer = self.with_provenance(pointer);
        match pointer.object() {
            Some(id) => Ok((id, pointer.offset())),
            None => Err(if pointer.is_any() { self.unknown(1) } else { Value::known(1) }),
        }
    }

    /// A read that assumes nothing: the value, and whether the read is faulty.
    pub fn inspect(&mut self, pointer: Value, bytes: u8) -> (Value, Value) {
        match self.split_pointer(pointer) {
            Ok((id, offset)) => self.inspect_version(Version { id, holder: id }, offset, bytes),
            Err(is_null) => (Value::ANY, is_null),
        }
    }

    pub fn inspect_version(&mut self, version: Version, offset: Value, bytes: u8) -> (Value, Value) {
        let fails = self.is_faulty(version, offset, bytes.into());
        let value = match fails.as_known() {
            Some(1) => Value::ANY,
            // Reading would make a page, which the fast path would take as proof that the object is alive.
            _ if self.memory.may_be_gone(version) => self.unknown_in(version.holder, u32::from(bytes) * 8),
            _ if !self.memory.object(version.holder).contains(self.bounds(offset).0, bytes.into())
                || self.memory.straddles(version.id, self.bounds(offset), bytes.into()) =>
            {
                self.unknown(u32::from(bytes) * 8)
            }
            _ => self.read(version.holder, offset, bytes),
        };
        if self.memory.races.is_observer_running && version.holder == version.id {
            self.note_early_read(version.id, offset, value);
        }
        (value, fails)
    }

    /// What has been written since a snapshot that was saved with a write log.
    pub fn changes_since(&self, snapshot: Snapshot) -> Changes {
        let mut changes = self.memory.changes_since(snapshot);
        changes.written.iter_mut().for_each(|(start, _)| *start = self.simplify(*start));
        changes
    }
}
