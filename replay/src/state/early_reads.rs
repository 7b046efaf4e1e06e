//! Reads by an annotation through a pointer whose value the program loads only later.
//!
//! Such a read is of a wildcard object, which the next write makes replay forget. So it is kept here, with a list of
//! the addresses written since. Once the pointer's value is known, and none of those is the one that was read, the
//! value that was read is the one in memory.

use std::ops::Range;

use retrocheck_solver::{Comparison, Term};

use super::State;
use crate::memory::Kind;
use crate::memory::page::Cell;
use crate::stop::Stop;
use crate::value::{ObjectId, Value};

/// Past either, all reads so far are given up.
const MAX_READS: usize = 256;
const MAX_WRITES: usize = 4096;

struct EarlyRead {
    pointer: Term,
    offset: u64,
    value: Term,
    /// How many writes had been listed before it.
    writes_before: usize,
}

#[derive(Default)]
pub struct EarlyReads {
    reads: Vec<EarlyRead>,
    writes: Vec<Range<u64>>,
    /// `Memory::absolute_havocs` at the time of the reads.
    havocs: u64,
}

impl EarlyReads {
    /// Whether writes must be listed.
    pub(super) fn are_waiting(&self) -> bool {
        !self.reads.is_empty()
    }
}

impl State<'_> {
    pub(super) fn note_early_read(&mut self, id: ObjectId, offset: Value, value: Value) {
        let object = self.memory.object(id);
        let pointer = object.address.filter(|_| object.kind == Kind::Wildcard && !object.unstable);
        let Some(((pointer, offset), value)) = pointer.zip(offset.as_known()).zip(value.symbol()) else { return };
        if self.early_reads.havocs != self.memory.absolute_havocs || self.early_reads.reads.len() == MAX_READS {
            self.early_reads = EarlyReads { havocs: self.memory.absolute_havocs, ..EarlyReads::default() };
        }
        let EarlyReads { reads, writes, .. } = &mut self.early_reads;
        if !self.memory.is_touched(id) && reads.iter().all(|read| read.value != value) {
            reads.push(EarlyRead { pointer, offset, value, writes_before: writes.len() });
            self.memory.disable_aliased_fast_stores();
        }
    }

    /// Comes before a write to an object that a wildcard pointer may lead to.
    #[inline]
    pub(super) fn note_write_after_early_reads(&mut self, id: ObjectId, (low, high): (u64, u64), length: u64) {
        let EarlyReads { reads, writes, .. } = &mut self.early_reads;
        match self.memory.known_address(id) {
            _ if reads.is_empty() => {}
            Some(start) if writes.len() < MAX_WRITES => {
                writes.push(start.saturating_add(low)..start.saturating_add(high).saturating_add(length));
            }
            _ => self.early_reads = EarlyReads::default(),
        }
    }

    /// Ties each read whose pointer is known by now to the memory there.
    pub(super) fn tie_early_reads(&mut self) -> Result<(), Stop> {
        if self.early_reads.havocs != self.memory.absolute_havocs {
            self.early_reads.reads.clear();
        }
        while let Some(index) = self.early_reads.reads.iter().position(|read| self.solver.value(read.pointer).is_some())
        {
            let EarlyRead { pointer, offset, value, writes_before } = self.early_reads.reads.swap_remove(index);
            let (address, bytes) = (self.value(pointer).bits.wrapping_add(offset), self.solver.width(value) / 8);
            let is_hit = |write: &Range<u64>| write.start < address.saturating_add(bytes.into()) && address < write.end;
            if !self.early_reads.writes[writes_before..].iter().any(is_hit) {
                self.tie(address, value, bytes as u8)?;
            }
        }
        Ok(())
    }

    fn tie(&mut self, address: u64, value: Term, bytes: u8) -> Result<(), Stop> {
        let Some((id, offset)) = self.with_provenance(Value::known(address)).as_exact() else { return Ok(()) };
        let object = self.memory.object(id);
        // A block or a local may be younger than the read.
        let is_lasting = id == self.memory.absolute_memory() || object.kind == Kind::Static && object.escaped;
        // libc's writes to `errno` are not listed.
        if !is_lasting
            || id == self.memory.errno_object()
            || object.unstable
            || !object.contains(offset, bytes.into())
            || self.memory.is_touched(id)
            || self.memory.straddles(id, (offset, offset), bytes.into())
        {
            return Ok(());
        }
        let mut is_unread = self.memory.origins.is_none();
        self.memory.read_cells(id, offset, bytes.into(), |cell| is_unread &= matches!(cell, Cell::Unknown(_)));
        if is_unread {
            self.write_at(id, offset, bytes, Value::of(value));
            return Ok(());
        }
        let held = self.read_at(id, offset, bytes);
        let is_same = self.relate(Comparison::Eq, held, Value::of(value), u32::from(bytes) * 8);
        self.assume(is_same, true)
    }
}
