//! Memory as an annotation reads it: in the present or a saved state, with objects that last for one visit.

use retrocheck_program::ir::IntOperator;
use retrocheck_solver::Comparison;
use rustc_hash::FxHashMap;

use super::history::Moment;
use super::object::{Background, Object};
use super::page::PAGE_BYTES;
use super::{Kind, Memory, ObjectId};
use crate::values::Value;

/// The birth of a temporary, which belongs to no state and so is the same in all.
const TIMELESS: u64 = u64::MAX;

#[derive(Default)]
pub struct Temporaries {
    all: Vec<ObjectId>,
    past: FxHashMap<(Moment, ObjectId), ObjectId>,
    /// Whether an assertion is being evaluated. It lets nothing escape, since that would change other verdicts.
    pub(super) is_asking: bool,
    /// Whether it would have. Until it ends, a pointer of unknown origin may then lead to any object.
    pub(super) has_lost_pointer: bool,
}

/// An object, and the one that holds its extent, life and bytes in some state. That may be itself.
#[derive(Clone, Copy)]
pub struct View {
    pub id: ObjectId,
    pub holder: ObjectId,
}

impl Memory<'_> {
    /// A new object that lasts until [`Self::end_visit`].
    pub fn temporary(&mut self, kind: Kind, size: Option<u64>, alignment: u32) -> ObjectId {
        let id = self.make_object(kind, size, alignment);
        let object = self.object_mut(id);
        (object.born, object.kept) = (TIMELESS, TIMELESS);
        self.temporaries.all.push(id);
        id
    }

    /// Around the evaluation of one assertion.
    #[inline]
    pub fn set_asking(&mut self, is_asking: bool) {
        (self.temporaries.is_asking, self.temporaries.has_lost_pointer) = (is_asking, false);
    }

    pub fn is_temporary(&self, id: ObjectId) -> bool {
        self.object(id).born == TIMELESS
    }

    /// Ends a temporary early. Nothing may point to it.
    pub fn drop_temporary(&mut self, id: ObjectId) {
        if let Some(position) = self.temporaries.all.iter().rposition(|&it| it == id) {
            self.temporaries.all.swap_remove(position);
            self.recycle(id);
        }
    }

    #[inline]
    pub fn end_visit(&mut self) {
        while let Some(id) = self.temporaries.all.pop() {
            if self.object(id).read_only {
                self.constant_tables.retain(|(owner, ..), _| *owner != id);
            }
            self.recycle(id);
        }
        self.temporaries.past.clear();
    }

    /// `None` is the present.
    pub fn view(&mut self, id: ObjectId, moment: Option<Moment>) -> View {
        let Some(moment) = moment.filter(|&moment| self.has_changed(id, moment)) else {
            return View { id, holder: id };
        };
        if let Some(&holder) = self.temporaries.past.get(&(moment, id)) {
            return View { id, holder };
        }
        let old = self.object_at(id, moment);
        let holder = self.hold(old);
        self.temporaries.past.insert((moment, id), holder);
        View { id, holder }
    }

    /// A view whose bytes may be written without changing any other's.
    pub fn private_copy(&mut self, view: View) -> View {
        if self.object(view.holder).alive && !self.object(view.holder).maybe_freed {
            self.touch(view.holder);
        }
        let copy = self.object(view.holder).clone();
        View { id: view.id, holder: self.hold(copy) }
    }

    fn hold(&mut self, contents: Object) -> ObjectId {
        let id = self.temporary(Kind::Static, None, 1);
        // It has no address, so nothing can overlap it.
        *self.object_mut(id) = Object {
            kind: Kind::Static,
            address: None,
            known_address: None,
            may_be_absent: false,
            plain: false,
            escaped: false,
            known_elsewhere: false,
            listed: false,
            holds_pointers: true,
            born: TIMELESS,
            kept: TIMELESS,
            ..contents
        };
        id
    }

    fn has_changed(&mut self, id: ObjectId, moment: Moment) -> bool {
        if self.object(id).is_out_of_sight() {
            self.keep_forgotten(id);
        }
        match self.object(id).born {
            TIMELESS => false,
            // Replay makes libc's tables only when they are first used. A vague one depends on the locale.
            born if born >= moment.0 && self.object(id).read_only => self.object(id).vague,
            born => born >= moment.0 || self.history.since(moment).iter().any(|layer| layer.kept.contains_key(&id)),
        }
    }

    fn object_at(&self, id: ObjectId, moment: Moment) -> Object {
        let present = self.object(id);
        if present.born >= moment.0 && present.read_only {
            return present.with_only_known_bytes();
        } else if present.born >= moment.0 {
            // libc had its memory before it lent it.
            let alive = present.kind == Kind::Library;
            return Object { alive, ..Object::new(present.kind, None, 1, Background::Forgotten) };
        }
        let mut entries: Vec<_> = self.history.since(moment).iter().filter_map(|layer| layer.kept.get(&id)).collect();
        entries.truncate(entries.iter().position(|kept| kept.whole.is_some()).map_or(entries.len(), |last| last + 1));
        let mut object = entries.last().and_then(|kept| kept.whole.as_ref()).unwrap_or(present).clone();
        for (&number, page) in entries.iter().rev().flat_map(|kept| &kept.pages) {
            object.set_page(number, page.clone());
            object.recent.clear();
        }
        object
    }

    /// A known number or pointer that is certainly there to be read.
    #[inline]
    pub fn quick_inspect(&self, pointer: Value, bytes: u8, moment: Option<Moment>) -> Option<Value> {
        let (id, offset) = pointer.as_exact().filter(|_| self.is_certainly_there(pointer))?;
        (!self.object(id).maybe_out_of_scope).then_some(())?;
        let Some(moment) = moment else { return self.quick_load(pointer, 0, bytes) };
        (self.object(id).born < moment.0).then_some(())?;
        let number = offset / PAGE_BYTES;
        for kept in self.history.since(moment).iter().filter_map(|layer| layer.kept.get(&id)) {
            let page = match (kept.pages.get(&number), &kept.whole) {
                (_, Some(whole)) if whole.maybe_out_of_scope => return None,
                (Some(page), _) => page,
                (None, Some(whole)) => whole.pages.get(number as usize)?.as_ref()?,
                (None, None) => continue,
            };
            return page.exact_value((offset % PAGE_BYTES) as usize, bytes);
        }
        self.quick_load(pointer, 0, bytes)
    }

    /// Whether unrecorded code could have freed it.
    pub(super) fn may_be_gone(&self, view: View) -> bool {
        let holder = self.object(view.holder);
        holder.maybe_freed || (holder.unstable && self.object(view.id).kind == Kind::Heap)
    }

    /// Whether an access is null, dangling or out of bounds. It assumes nothing.
    pub fn is_faulty(&mut self, view: View, offset: Value, length: u64) -> Value {
        if !self.undecided.pointers.is_empty() && self.needs_decision(view.id, offset, length) {
            return Value::known(1);
        }
        let object = self.object(view.holder);
        if !object.alive || object.freed_unless_null || !object.contains(self.bounds(offset).0, length) {
            return Value::known(1);
        }
        let fails = match object.size {
            Some(size) => self.relate(Comparison::Ugt, offset, Value::known(size - length), 64),
            None => self.is_null(view.id),
        };
        if !self.may_be_gone(view) && !self.object(view.holder).maybe_out_of_scope {
            return fails;
        }
        let freed = self.unknown(1);
        self.binary(IntOperator::Or, fails, freed, 1)
    }

    /// A pointer's object and offset. `Err` says whether a pointer without an object is null.
    pub fn split(&mut self, pointer: Value) -> Result<(ObjectId, Value), Value> {
        let pointer = self.anchor(pointer);
        match pointer.object() {
            Some(id) => Ok((id, pointer.offset())),
            None => Err(if pointer.is_any() { self.unknown(1) } else { Value::known(1) }),
        }
    }

    /// A read that assumes nothing: the value, and whether the read is faulty.
    pub fn inspect(&mut self, pointer: Value, bytes: u8) -> (Value, Value) {
        match self.split(pointer) {
            Ok((id, offset)) => self.inspect_view(View { id, holder: id }, offset, bytes),
            Err(is_null) => (Value::ANY, is_null),
        }
    }

    pub fn inspect_view(&mut self, view: View, offset: Value, bytes: u8) -> (Value, Value) {
        let fails = self.is_faulty(view, offset, bytes.into());
        let value = match fails.as_known() {
            Some(1) => Value::ANY,
            // A page would vouch for the object, so none may be made.
            _ if self.may_be_gone(view) => self.unknown(u32::from(bytes) * 8),
            _ => self.read(view.holder, offset, bytes),
        };
        (value, fails)
    }
}
