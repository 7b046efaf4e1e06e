//! The objects that each thread has for itself: its `errno`, and its instances of thread-local variables.

use rustc_hash::FxHashMap;

use super::initial::static_object;
use super::object::{Background, Object};
use super::write_log::WriteLog;
use super::{Kind, Memory, Past};
use crate::value::{ObjectId, Value};

pub struct ThreadLocals {
    pub(super) errno: ObjectId,
    /// By the global that stands for the main thread's instance.
    instances: FxHashMap<ObjectId, ObjectId>,
}

impl ThreadLocals {
    pub(super) fn of_main_thread(errno: ObjectId) -> Self {
        Self { errno, instances: FxHashMap::default() }
    }
}

/// What memory sets aside of a thread that is not running.
pub(super) struct ParkedThread {
    locals: ThreadLocals,
    /// `assigns` is about a call's own writes.
    pub(super) write_logs: Vec<WriteLog>,
}

impl Memory<'_> {
    /// A pointer into a global as the running thread means it.
    #[inline]
    pub fn for_this_thread(&self, pointer: Value) -> Value {
        let instance = pointer.object().and_then(|global| self.thread_locals.instances.get(&global));
        instance.map_or(pointer, |&instance| pointer.within(instance))
    }

    /// Makes `next` the running thread in the place of `running`.
    pub(crate) fn switch_thread(&mut self, running: usize, next: usize) {
        let resumed = self.parked_threads.remove(&next).unwrap_or_else(|| {
            let errno =
                self.instance_like(self.errno_object(), Object::new(Kind::Static, Some(4), 4, Background::Forgotten));
            ParkedThread { locals: ThreadLocals::of_main_thread(errno), write_logs: Vec::new() }
        });
        let locals = std::mem::replace(&mut self.thread_locals, resumed.locals);
        let write_logs = std::mem::replace(&mut self.history.write_logs, resumed.write_logs);
        self.parked_threads.insert(running, ParkedThread { locals, write_logs });
        self.history.note_unseen_write();
        self.disable_fast_stores();
    }

    /// Gives a thread that has just begun its variables. Unless it is `is_new`, code may have changed them already.
    pub(crate) fn make_thread_locals(&mut self, is_new: bool) {
        for (global, variable) in self.variables().filter(|(_, variable)| variable.thread_local) {
            let Some(id) = self.global_at(Value::pointer(global, 0)) else { continue };
            let object = static_object(id, self.program.global(id), if is_new { Past::None } else { Past::Unknown });
            let instance = self.instance_like(global, object);
            if variable.exported || variable.exposed || !is_new {
                self.escape(instance);
            }
            self.thread_locals.instances.insert(global, instance);
        }
    }

    /// A thread other than the main one has no more to run here. It may be gone, and its room another's. Or it may be
    /// waiting, or about to run the destructors of its keys as another stream.
    pub(crate) fn end_thread(&mut self, locals: &[ObjectId]) {
        let instances = Vec::from_iter(self.thread_locals.instances.values().copied());
        for &id in instances.iter().chain(locals).chain(&[self.errno_object()]) {
            self.preserve(id);
            self.unindex(id);
            self.object_mut(id).maybe_out_of_scope = true;
        }
        for instance in instances {
            if self.object(instance).escaped {
                self.escape_as_unstable(instance);
            }
        }
    }

    /// A new object that others can reach and change if they can do so with `model`.
    fn instance_like(&mut self, model: ObjectId, contents: Object) -> ObjectId {
        let id = self.allocate(Kind::Static, contents.size, contents.alignment);
        let Object { name, escaped, .. } = *self.object(id);
        let Object { escaped: model_has_escaped, unstable, .. } = *self.object(model);
        *self.object_mut(id) = Object { name, allows_fast_store: false, ..contents };
        if escaped || model_has_escaped {
            self.escape(id);
        }
        if unstable {
            self.make_unstable(id);
        }
        id
    }
}
