//! Loads, stores and copies that touch one existing page and need no bookkeeping. Each gives `None` for any other.

use super::Memory;
use super::page::{MAX_CLIP_BYTES, PAGE_BYTES, Page};
use crate::value::Value;

/// Calls a page's method for a size that it has a fast form for.
macro_rules! sized {
    ($page:expr, $method:ident($($argument:expr),*), $bytes:expr) => {
        match $bytes {
            1 => $page.$method::<1>($($argument),*),
            2 => $page.$method::<2>($($argument),*),
            4 => $page.$method::<4>($($argument),*),
            8 => $page.$method::<8>($($argument),*),
            _ => None,
        }
    };
}

impl Page {
    #[inline(always)]
    pub(crate) fn exact_value(&self, at: usize, bytes: u8) -> Option<Value> {
        let (number, object) = sized!(self, exact(at), bytes)?;
        Some(object.map_or(Value::known(number), |object| Value::pointer(object, number)))
    }
}

impl Memory<'_> {
    /// Loads a known number, or a pointer with a known offset, from an existing page.
    #[inline(always)]
    pub(crate) fn fast_load(&self, pointer: Value, displacement: u64, bytes: u8) -> Option<Value> {
        let (id, offset) = pointer.as_exact()?;
        let offset = offset.wrapping_add(displacement);
        (!self.is_contended(id, offset, bytes.into())).then_some(())?;
        let page: &Page = self.object(id).pages.get(offset / PAGE_BYTES)?;
        page.exact_value((offset % PAGE_BYTES) as usize, bytes)
    }

    /// The same through a known address.
    #[inline(never)]
    pub(crate) fn fast_load_by_address(&self, address: Value, displacement: u64, bytes: u8) -> Option<Value> {
        let (id, offset) = self.pointer_at(address.as_known()?.wrapping_add(displacement)).as_exact()?;
        (!self.is_contended(id, offset, bytes.into())).then_some(())?;
        self.object(id).page(offset / PAGE_BYTES)?.exact_value((offset % PAGE_BYTES) as usize, bytes)
    }

    /// Whether a load is certainly allowed and can only give an unknown. Once the run is out of terms, it needs no more
    /// work.
    #[inline]
    pub(crate) fn holds_nothing_known(&self, pointer: Value, displacement: u64, bytes: u8) -> bool {
        let Some(object) = pointer.object().map(|id| self.object(id)) else { return false };
        let Some((_, offset)) = pointer.as_exact() else {
            // A pointer that is read from there would have to escape.
            let is_plainly_alive = !object.maybe_freed && !object.freed_unless_null && !object.pages.is_empty();
            return pointer.is_any() && is_plainly_alive && !object.holds_pointers && object.contains(0, bytes.into());
        };
        let offset = offset.wrapping_add(displacement);
        let page = object.pages.get(offset / PAGE_BYTES);
        page.is_some_and(|page| page.is_unknown((offset % PAGE_BYTES) as usize, bytes.into()))
    }

    #[inline(always)]
    pub(crate) fn fast_store(&mut self, pointer: Value, displacement: u64, bytes: u8, value: Value) -> Option<()> {
        let (id, offset) = pointer.as_exact()?;
        let may_escape = value.object().is_some_and(|pointee| !self.object(pointee).escaped);
        let (offset, object) = (offset.wrapping_add(displacement), self.object_mut(id));
        if !object.allows_fast_store || may_escape && object.may_be_aliased() {
            return None;
        }
        object.holds_pointers |= value.object().is_some();
        let page = object.pages.get_mut(offset / PAGE_BYTES)?;
        let at = (offset % PAGE_BYTES) as usize;
        match value.offset().as_known() {
            Some(number) => sized!(page, set_exact(at, number, value.object()), bytes),
            None if value == Value::ANY => sized!(page, set_anonymous(at), bytes),
            None => None,
        }
    }

    /// A short copy between existing pages.
    pub(crate) fn fast_copy(&mut self, to: Value, from: Value, length: Value) -> Option<()> {
        let length = length.as_known().filter(|&length| length <= MAX_CLIP_BYTES as u64)? as usize;
        let ((target, at), (source, offset)) = (to.as_exact()?, from.as_exact()?);
        let page = self.object(source).pages.get(offset / PAGE_BYTES)?;
        let clip = page.clip((offset % PAGE_BYTES) as usize, length)?;
        (!clip.splits_pointer() && !self.is_contended(source, offset, length as u64)).then_some(())?;
        let is_unescaped = |cell| self.pointee(cell).is_some_and(|pointee| !self.object(pointee).escaped);
        let escapes = clip.holds_pointers && self.may_be_aliased(target) && clip.pointer_cells().any(is_unescaped);
        let object = Some(self.object_mut(target)).filter(|it| it.allows_fast_store && !escapes)?;
        object.holds_pointers |= clip.holds_pointers;
        object.pages.get_mut(at / PAGE_BYTES)?.paste((at % PAGE_BYTES) as usize, &clip)
    }
}
