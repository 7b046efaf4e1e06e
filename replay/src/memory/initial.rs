//! Memory at the start of a stream, and what its pages hold before anything is written.

use retrocheck_program::ir::{Constant, Contents, Global, GlobalId, GlobalKind, Program, Variable};

use super::object::{Background, Object};
use super::page::{Cell, PAGE_BYTES, Page};
use super::{Kind, Memory, SymbolicArray};
use crate::value::{ObjectId, Value};

/// What the process did before a stream began.
#[derive(Clone, Copy, PartialEq)]
pub enum Past {
    /// The stream begins with the process.
    None,
    /// Other code has run, so writable globals may hold anything.
    Unknown,
}

/// What signal handlers wrote. The trace does not say when, so other streams must take it to change at any moment.
#[derive(Clone, Debug, Default)]
pub struct HandlerWrites {
    /// Whether they may have written to any escaped object.
    pub anywhere: bool,
    pub statics: Vec<ObjectId>,
    /// Whether they used what libc keeps between calls, as `localtime` and `strtok` do.
    pub libc_state: bool,
}

pub(super) fn static_object(id: GlobalId, global: &Global, past: Past) -> Object {
    let mut object = match &global.kind {
        GlobalKind::Variable(variable) => {
            let is_unchanged = variable.read_only || variable.is_never_written() || past == Past::None;
            let is_known = variable.contents.is_some() && !variable.contested && is_unchanged;
            let background = if is_known { Background::Initial(id) } else { Background::Forgotten };
            let size =
                variable.contents.as_ref().filter(|_| !variable.contested && !variable.in_section).map(|it| it.size);
            let kind = match variable.contents {
                Some(_) => Kind::Static,
                // The linker's names for the ends of a section are addresses among other variables.
                None if global.name.starts_with("__start_") || global.name.starts_with("__stop_") => Kind::Wildcard,
                None => Kind::Library,
            };
            let writable_type = (!variable.partly_constant).then_some(true);
            Object {
                read_only: variable.read_only,
                writable_type,
                ..Object::new(kind, size, variable.alignment, background)
            }
        }
        GlobalKind::Function(_) | GlobalKind::Label => {
            Object { read_only: true, ..Object::new(Kind::Static, None, 1, Background::Forgotten) }
        }
    };
    (object.mergeable, object.may_be_absent, object.allows_fast_store) =
        (global.mergeable, global.may_be_absent, !object.read_only);
    object
}

impl<'a> Memory<'a> {
    pub fn new(program: &'a Program, past: Past, handlers: &HandlerWrites) -> Self {
        let nothing = Object { alive: false, ..Object::new(Kind::Static, Some(0), 1, Background::Zero) };
        let globals = (0..).zip(&program.globals).map(|(id, global)| static_object(GlobalId(id), global, past));
        let errno = Object::new(Kind::Static, Some(4), 4, Background::Forgotten);
        let absolute_memory = Object {
            known_address: Some(0),
            maybe_uninitialised: true,
            ..Object::new(Kind::Wildcard, None, 1, Background::Forgotten)
        };
        let mut memory = Self {
            program,
            objects: [nothing].into_iter().chain(globals).chain([errno, absolute_memory]).collect(),
            spare: Vec::new(),
            deaths_since_collection: 0,
            collection_threshold: 0,
            reuse: Default::default(),
            arrays: Default::default(),
            stored_pointers: Vec::new(),
            havoc_lists: Default::default(),
            absolute_havocs: 0,
            races: Default::default(),
            thread_locals: super::thread_locals::ThreadLocals::of_main_thread(ObjectId(
                program.globals.len() as u32 + 1,
            )),
            parked_threads: Default::default(),
            escaped_are_unstable: handlers.anywhere,
            wrote_anywhere: false,
            libc_state_is_unstable: handlers.libc_state,
            arguments_have_escaped: false,
            used_libc_state: false,
            wildcard_rights: None,
            by_address: Default::default(),
            recent_objects: Default::default(),
            coroutine_stacks: Default::default(),
            views: Default::default(),
            leaks: Default::default(),
            history: Default::default(),
            temporaries: Default::default(),
            origins: None,
            copied_doubts_anywhere: false,
            loss: None,
            forgettings: 0,
            journal: None,
        };
        if handlers.anywhere || !handlers.statics.is_empty() {
            memory.history.unseen_write = u64::MAX;
        }
        memory.escape(memory.absolute_memory());
        memory.escape_variables(|it| it.exposed || handlers.anywhere || (past == Past::Unknown && it.address_taken));
        let contested = memory
            .variables()
            .filter(|(_, it)| it.contested || it.exposed && program.replaced.runs_unseen)
            .map(|(id, _)| id);
        for id in contested.chain(handlers.statics.iter().copied()).collect::<Vec<_>>() {
            if id == memory.errno_object() { memory.make_unstable(id) } else { memory.escape_as_unstable(id) }
        }
        if handlers.anywhere {
            memory.escape_pointer(memory.errno());
        }
        memory
    }

    pub(crate) fn variables(&self) -> impl Iterator<Item = (ObjectId, &'a Variable)> + use<'a> {
        (0..).zip(&self.program.globals).filter_map(|(id, global)| match &global.kind {
            GlobalKind::Variable(variable) => Some((Self::global(GlobalId(id)), variable)),
            _ => None,
        })
    }

    pub(crate) fn is_never_written(&self, id: ObjectId) -> bool {
        let global = self.global_at(Value::pointer(id, 0)).map(|id| &self.program.global(id).kind);
        matches!(global, Some(GlobalKind::Variable(variable)) if variable.is_never_written())
    }

    /// Lets the `chosen` globals escape, but for those that nothing can write or point to.
    pub(crate) fn escape_variables(&mut self, chosen: impl Fn(&Variable) -> bool) {
        self.variables().filter(|(_, it)| chosen(it) && !it.is_never_written()).for_each(|(id, _)| self.escape(id));
    }

    /// What this stream has written. It is complete only if the stream began with every variable escaped, as a
    /// handler's does.
    pub(crate) fn handler_writes(&self) -> HandlerWrites {
        let statics = (1..self.absolute_memory().0).map(ObjectId).filter(|&id| self.object(id).written).collect();
        HandlerWrites { anywhere: self.wrote_anywhere, statics, libc_state: self.used_libc_state }
    }

    pub fn constant(constant: Constant) -> Value {
        match constant {
            Constant::Number(number) => Value::known(number),
            Constant::Address(global, offset) => Value::pointer(Self::global(global), offset),
            Constant::Unknown => Value::ANY,
            Constant::Unset => Value::UNSET,
        }
    }

    pub(crate) fn initial_contents(&self, id: GlobalId) -> Option<&'a Contents> {
        match &self.program.global(id).kind {
            GlobalKind::Variable(variable) => variable.contents.as_ref(),
            _ => None,
        }
    }

    /// A page of a live, stable object, made from its background if need be.
    pub(crate) fn page(&mut self, id: ObjectId, number: u64) -> &mut Page {
        if self.object_mut(id).page_mut(number).is_none() {
            self.materialise(id);
            let (object, start) = (self.object(id), number * PAGE_BYTES);
            let length = object.size.map_or(PAGE_BYTES, |size| (size - start).min(PAGE_BYTES)) as usize;
            let filling = match object.background {
                Background::Zero => Some(Cell::Known(0)),
                Background::Symbolic(array) => Some(Cell::Unknown(array)),
                Background::Initial(_) | Background::Forgotten => None,
            };
            let is_first = number == 0 && object.pages.is_empty();
            if let Some(table) = filling.filter(|_| is_first).and_then(|cell| self.reuse.table(length, cell)) {
                self.object_mut(id).pages = table;
            } else {
                let page = match (filling, self.object(id).background) {
                    (_, Background::Initial(global)) if let Some(contents) = self.initial_contents(global) => {
                        initial_page(contents, start, length)
                    }
                    _ => Page::filled(length, filling.unwrap_or(Cell::Unknown(SymbolicArray::ANONYMOUS))),
                };
                self.object_mut(id).set_page(number, page);
            }
        }
        self.object_mut(id).page_mut(number).expect("the page was just made")
    }
}

fn initial_page(contents: &Contents, start: u64, length: usize) -> Page {
    let mut page = Page::filled(length, Cell::Known(0));
    page.set(0, contents.bytes.iter().skip(start as usize).map(|&byte| Cell::Known(byte)));
    // Past the end of a variable in a named section lies its neighbour.
    if let Some(end) = contents.size.checked_sub(start).filter(|&end| end < length as u64) {
        page.fill(end as usize..length, Cell::Unknown(SymbolicArray::ANONYMOUS));
    } else if start > contents.size {
        page.fill(0..length, Cell::Unknown(SymbolicArray::ANONYMOUS));
    }
    let first = contents.patches.partition_point(|patch| patch.offset + patch.bytes <= start);
    for patch in contents.patches[first..].iter().take_while(|patch| patch.offset < start.saturating_add(length as u64))
    {
        for position in (0..patch.bytes).filter(|it| (patch.offset + it).wrapping_sub(start) < length as u64) {
            let cell = match Memory::constant(patch.value).as_exact() {
                Some((object, offset)) => {
                    Cell::Pointer { object, position: position as u8, byte: (offset >> (position * 8)) as u8 }
                }
                None => Cell::Unknown(SymbolicArray::ANONYMOUS),
            };
            page.set((patch.offset + position - start) as usize, [cell]);
        }
    }
    page
}
