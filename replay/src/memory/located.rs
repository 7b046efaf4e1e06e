//! Objects whose addresses the trace has given, and the *absolute memory* between them.
//!
//! Each known address leads to just one cell: in the *indexed* object that lies there, or else in absolute memory. So
//! those never overlap each other, and a write to one forgets nothing of the rest. Only objects that are not indexed,
//! and other wildcard objects, may overlap absolute memory.
//!
//! The stack of a coroutine lies within another object. Its addresses lead to the coroutine's variables, which have an
//! index of their own, and not to that host.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use retrocheck_program::library::may_be_variable_of_libc;

use super::cells::spans;
use super::page::{Cell, PAGE_BYTES};
use super::{Kind, Memory, SymbolicArray};
use crate::value::{ObjectId, Value};

#[derive(Default)]
pub(crate) struct CoroutineStacks {
    /// For each host, the offsets at which its stacks start and end.
    ranges: FxHashMap<ObjectId, BTreeMap<u64, u64>>,
    /// The indexed objects on them, by address.
    variables: BTreeMap<u64, ObjectId>,
}

/// The objects that some addresses led to lately. Each is only a guess, to be checked against the object itself.
pub(crate) struct RecentObjects(Box<[std::cell::Cell<ObjectId>]>);

impl RecentObjects {
    const COUNT: usize = 1 << 12;

    fn slot(&self, address: u64) -> &std::cell::Cell<ObjectId> {
        &self.0[(address >> 4) as usize % Self::COUNT]
    }
}

impl Default for RecentObjects {
    fn default() -> Self {
        Self(vec![std::cell::Cell::new(ObjectId(0)); Self::COUNT].into())
    }
}

impl Memory<'_> {
    /// Notes that so many bytes at a pointer serve as a stack.
    pub(crate) fn note_stack(&mut self, start: Value, size: u64) {
        if let Some((host, offset)) = start.as_exact().filter(|&(host, _)| host != self.absolute_memory()) {
            let end = offset.saturating_add(size).min(self.object(host).size.unwrap_or(0)).max(offset);
            self.coroutine_stacks.ranges.entry(host).or_default().insert(offset, end);
        }
    }

    /// A stack's first address stays its host's, since the program keeps and frees that.
    fn is_on_coroutine_stack(&self, address: u64) -> bool {
        let ranges = &self.coroutine_stacks.ranges;
        !ranges.is_empty()
            && self.by_address.range(..=address).next_back().is_some_and(|(&start, host)| {
                let stack = ranges.get(host).and_then(|stacks| stacks.range(..address - start).next_back());
                stack.is_some_and(|(_, &end)| address - start < end)
            })
    }

    fn index_for(&self, address: u64) -> &BTreeMap<u64, ObjectId> {
        if self.is_on_coroutine_stack(address) { &self.coroutine_stacks.variables } else { &self.by_address }
    }

    /// The pointer that a known address stands for, or [`Value::ANY`] if that depends on how threads interleaved.
    pub(crate) fn pointer_at(&self, address: u64) -> Value {
        if self.is_turned_over(address) {
            return Value::ANY;
        }
        let slot = self.recent_objects.slot(address);
        let within = |id: ObjectId| {
            let object = self.objects.get(id.0 as usize).filter(|object| object.is_indexed)?;
            let offset = address.checked_sub(object.known_address?)?;
            object.contains(offset, 1).then(|| Value::pointer(id, offset))
        };
        if let Some(pointer) = within(slot.get()).filter(|_| self.coroutine_stacks.ranges.is_empty()) {
            return pointer;
        }
        match self.index_for(address).range(..=address).next_back() {
            Some((&start, &id)) if self.object(id).contains(address - start, 1) => {
                slot.set(id);
                Value::pointer(id, address - start)
            }
            _ => Value::pointer(self.absolute_memory(), address),
        }
    }

    /// The indexed objects that have a byte from `start` up to `end`, last first.
    fn objects_between(&self, start: u64, end: u64) -> impl Iterator<Item = ObjectId> {
        let reaches = move |&(&at, &id): &(&u64, &ObjectId)| at >= start || self.object(id).contains(start - at, 1);
        self.index_for(start).range(..end).rev().take_while(reaches).map(|(_, &id)| id)
    }

    /// Whether an access may reach bytes that belong to another object, since it is to absolute memory.
    pub(crate) fn straddles(&self, id: ObjectId, (low, high): (u64, u64), length: u64) -> bool {
        id == self.absolute_memory() && self.objects_between(low, high.saturating_add(length)).next().is_some()
    }

    /// The address of an object that is just another name for part of absolute memory: that itself, or a variable of
    /// an unrecorded library. Rows write to libc's own variables by name, so those keep their bytes to themselves.
    pub(crate) fn absolute_start(&self, id: ObjectId) -> Option<u64> {
        let object = self.object(id);
        let is_of_library = || {
            let name = self.program.globals.get(id.0 as usize - 1).map(|global| &*global.name);
            !object.unstable && name.is_some_and(|name| !may_be_variable_of_libc(name, false))
        };
        object
            .known_address
            .filter(|_| object.kind == Kind::Wildcard || object.kind == Kind::Library && is_of_library())
    }

    /// A value as a number, if that is known. Its object does not escape.
    pub(crate) fn known_number(&self, value: Value) -> Option<u64> {
        let of_pointer = |(id, offset): (ObjectId, u64)| Some(self.known_address(id)?.wrapping_add(offset));
        value.as_known().or_else(|| of_pointer(value.as_exact()?))
    }

    /// Notes where an object is that had no address so far.
    pub(crate) fn locate(&mut self, id: ObjectId, address: u64) {
        let object = self.object_mut(id);
        object.known_address = Some(address);
        let end = object.size.filter(|&size| size > 0 && object.alive).and_then(|size| address.checked_add(size));
        let Some(end) = end else { return };
        if self.object(id).name.segment == self.races.segment.start {
            self.note_turnover(id);
        }
        // The linker may give equal constants, or one and the end of another, the same bytes.
        let rivals: Vec<ObjectId> = self.objects_between(address, end).collect();
        if rivals.iter().any(|&rival| self.object(rival).read_only && self.object(id).read_only) {
            return;
        }
        // Their room was given up out of replay's sight: by a library, a tail call or a thread that is yet to replay.
        for rival in rivals {
            self.unindex(rival);
            if self.object(rival).escaped {
                self.escape_as_unstable(rival);
            }
        }
        if self.object(id).changes_unnoticed() {
            self.materialise(id);
        }
        self.take_over_absolute_memory(id, address, end);
        self.object_mut(id).is_indexed = true;
        match self.is_on_coroutine_stack(address) {
            true => self.coroutine_stacks.variables.insert(address, id),
            false => self.by_address.insert(address, id),
        };
    }

    /// From here on, the object's addresses lead to absolute memory.
    pub(crate) fn unindex(&mut self, id: ObjectId) {
        let object = self.object_mut(id);
        if let Some(address) = object.known_address.filter(|_| std::mem::take(&mut object.is_indexed)) {
            object.allows_fast_store = false;
            let (is_listed, has_escaped) = (object.alive && object.on_havoc_list, object.escaped);
            if is_listed {
                self.havoc_lists.note_unindexed(id);
            }
            self.absolute_havocs += u64::from(has_escaped);
            if self.by_address.get(&address) == Some(&id) {
                self.by_address.remove(&address);
            } else {
                self.coroutine_stacks.variables.remove(&address);
            }
        }
        if !self.coroutine_stacks.ranges.is_empty() {
            self.unindex_stacks_in(id);
        }
    }

    fn unindex_stacks_in(&mut self, host: ObjectId) {
        let (stacks, address) = (self.coroutine_stacks.ranges.remove(&host), self.known_address(host));
        let Some((stacks, address)) = stacks.zip(address) else { return };
        for (start, end) in stacks {
            let variables =
                self.coroutine_stacks.variables.range(address.saturating_add(start)..address.saturating_add(end));
            Vec::from_iter(variables.map(|(_, &id)| id)).into_iter().for_each(|id| self.unindex(id));
        }
    }

    /// Moves what absolute memory has at an object's addresses into the object, or drops it if the object is new.
    fn take_over_absolute_memory(&mut self, id: ObjectId, start: u64, end: u64) {
        let absolute = self.absolute_memory();
        if !self.object(absolute).has_own_pages() {
            return;
        }
        let object = self.object(id);
        let was_aliased = object.escaped && !object.unstable && !object.read_only;
        for (number, range) in spans(start, end - start) {
            let Some(page) = self.object_mut(absolute).page_mut(number) else { continue };
            let cells: Vec<Cell> = range.clone().map(|at| page.get(at)).collect();
            if cells.iter().all(|cell| matches!(cell, Cell::Unknown(_))) {
                continue;
            }
            let at = number * PAGE_BYTES + range.start as u64;
            for (offset, &cell) in (at - start..).zip(&cells).filter(|_| was_aliased) {
                let (page, within) = (self.page(id, offset / PAGE_BYTES), (offset % PAGE_BYTES) as usize);
                if matches!(page.get(within), Cell::Unknown(_)) && !matches!(cell, Cell::Unknown(_)) {
                    page.set(within, [cell]);
                }
            }
            self.preserve_bytes(absolute, at, at + cells.len() as u64);
            self.page(absolute, number).fill(range, Cell::Unknown(SymbolicArray::ANONYMOUS));
        }
    }
}
