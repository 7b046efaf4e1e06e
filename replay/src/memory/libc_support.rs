//! What only the models of library functions do to memory.

use retrocheck_program::ir::GlobalKind;
use retrocheck_program::library;

use super::cells::spans;
use super::object::Background;
use super::page::{Cell, PAGE_BYTES, Page};
use super::{Kind, Memory, SymbolicArray};
use crate::value::{ObjectId, Value};

impl Memory<'_> {
    /// The public variable of that name, if the program has one or uses libc's.
    pub(crate) fn variable_named(&self, name: &str) -> Option<ObjectId> {
        let id = *self.program.public_symbols.get(name)?;
        matches!(self.program.global(id).kind, GlobalKind::Variable(_)).then(|| Self::global(id))
    }

    pub(crate) fn is_recorded_function(&self, pointer: Value) -> bool {
        self.global_at(pointer).is_some_and(|id| matches!(self.program.global(id).kind, GlobalKind::Function(Some(_))))
    }

    /// The name of the function that a pointer leads to, if that is libc's own and has a row.
    pub(crate) fn name_in_libc(&self, pointer: Value) -> Option<&str> {
        let global = self.program.global(self.global_at(pointer)?);
        let is_import = matches!(global.kind, GlobalKind::Function(None)) && !global.may_be_absent;
        (is_import && library::has_row(&global.name) && self.program.replaced.by(&global.name).is_none())
            .then_some(&global.name)
    }

    pub(crate) fn is_constant(&self, pointer: Value) -> bool {
        pointer.object().is_some_and(|id| self.object(id).read_only)
    }

    /// For a block that a call has just made.
    pub(crate) fn raise_alignment(&mut self, id: ObjectId, alignment: u32) {
        let block = self.object_mut(id);
        if block.kind == Kind::Heap {
            block.alignment = block.alignment.max(alignment);
        }
    }

    /// Forgets one of libc's variables. A namesake that the program defines is another.
    pub(crate) fn forget_import(&mut self, name: &str) {
        let Some(&global) = self.program.public_symbols.get(name) else { return };
        if matches!(&self.program.global(global).kind, GlobalKind::Variable(it) if it.contents.is_none()) {
            self.object_mut(Self::global(global)).written = true;
            self.history.note_unseen_write();
            self.forget_bytes(Self::global(global));
            self.forget_library_internals();
        }
    }

    /// A new constant with the same known bytes as `model`. The rest depend on the locale, and are unknown.
    pub(crate) fn table_like(&mut self, model: ObjectId) -> ObjectId {
        let (alignment, size) = self.layout(model);
        let (id, pages) = (self.allocate(Kind::Static, size, alignment as u32), self.object(model).pages.clone());
        self.make_literal(id);
        let table = self.object_mut(id);
        (table.pages, table.maybe_uninitialised) = (pages, true);
        id
    }

    /// libc has changed memory of its own, which any wildcard pointer may point to.
    pub(crate) fn forget_library_internals(&mut self) {
        self.forget_wildcards(None);
    }

    /// Whether the bytes are all certainly 0. It makes no page, so it is quick for a large buffer that was never used.
    pub(crate) fn holds_only_zeros(&mut self, pointer: Value, length: u64) -> bool {
        let place = pointer
            .as_exact()
            .filter(|&(id, start)| self.object(id).size.is_some() && self.object(id).contains(start, length));
        let Some((id, start)) = place.filter(|&(id, _)| !self.is_touched(id)) else { return false };
        let is_blank = match self.object(id).background {
            Background::Initial(global) => self
                .initial_contents(global)
                .is_some_and(|it| it.patches.is_empty() && it.bytes.iter().all(|&byte| byte == 0)),
            background => background == Background::Zero,
        };
        spans(start, length).all(|(number, mut range)| {
            self.object_mut(id).page_mut(number).map_or(is_blank, |page| range.all(|at| page.get(at) == Cell::Known(0)))
        })
    }

    /// For a mapping that may be partly unmapped, so that some of its addresses may now be another object's.
    pub(crate) fn forget_contents_and_extent(&mut self, id: ObjectId) {
        self.escape_as_unstable(id);
        self.forget_wildcards(None);
        self.object_mut(id).size = None;
        self.unindex(id);
    }

    /// Grows a heap block that has turned out to be larger than was asked for. The new bytes are uninitialised.
    pub fn extend(&mut self, id: ObjectId, size: u64) {
        let Some(old_size) = self.object(id).size.filter(|&old_size| old_size < size) else { return };
        self.preserve(id);
        let (last, used) = (old_size / PAGE_BYTES, old_size % PAGE_BYTES);
        if self.object(id).unstable {
            self.object_mut(id).size = Some(size);
            return;
        }
        let mut cells = Vec::new();
        self.read_cells(id, old_size - used, used, |cell| cells.push(cell));
        self.materialise(id);
        self.object_mut(id).size = Some(size);
        for number in last..size.div_ceil(PAGE_BYTES) {
            let length = (size - number * PAGE_BYTES).min(PAGE_BYTES) as usize;
            self.object_mut(id).set_page(number, Page::filled(length, Cell::Unknown(SymbolicArray::UNINITIALISED)));
        }
        self.write_cells(id, old_size - used, &cells);
    }
}
