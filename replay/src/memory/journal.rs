//! Where each unknown came from, so that an open verdict can name its cause.
//!
//! Only a replay that is to explain a verdict keeps a journal. Terms, symbolic arrays and the times that memory was
//! forgotten are all numbered in order, so after each step the journal sees what is new, and blames that step for it.
//! But forgotten or unwritten bytes get their term only when they are read, and that step is not to blame. For those,
//! memory names a [`Source`].

use std::cell::RefCell;
use std::rc::Rc;

use retrocheck_solver::{Solver, Term};
use retrocheck_traces::RunKind;
use rustc_hash::FxHashMap;

use super::object::Background;
use super::{Kind, Memory, SymbolicArray};
use crate::stop::Loss;
use crate::value::ObjectId;

/// Why a value is unknown.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Cause {
    /// The file and line. `None` if only an annotation has come across the value.
    pub at: Option<String>,
    pub loss: Loss,
}

/// A handle, which replay and its observer share.
#[derive(Clone, Default)]
pub struct Journal(Rc<RefCell<Entries>>);

#[derive(Default)]
struct Entries {
    /// Whether the run is a call, so that memory from outside is most likely its callers'.
    is_of_call: bool,
    terms: FxHashMap<Term, Rc<Cause>>,
    /// How many terms there were after the last step.
    term_count: usize,
    /// By the numbers of this memory's arrays.
    arrays: Vec<Rc<Cause>>,
    /// By `Object::forgotten_at`, less one.
    forgettings: Vec<Rc<Cause>>,
    /// What the step under way has made and is not to blame for.
    new_arrays: Vec<(SymbolicArray, Source)>,
    new_terms: Vec<(Term, Source)>,
}

enum Source {
    Array(SymbolicArray),
    /// The time that an object was last forgotten.
    Forgetting(u32),
    /// This loss, at the line of that time or else of the step.
    Other(Loss, Option<u32>),
}

impl Journal {
    pub fn new(kind: RunKind) -> Self {
        Self(Rc::new(RefCell::new(Entries { is_of_call: kind == RunKind::Call, ..Entries::default() })))
    }

    /// Has a memory that no step has run on yet write to this journal.
    pub fn attach(&self, memory: &mut Memory<'_>, solver: &Solver) {
        let entries = &mut *self.0.borrow_mut();
        // The solver may have been reset for another replay.
        if solver.term_count() < entries.term_count {
            entries.terms.clear();
        }
        let old = std::mem::take(entries);
        *entries = Entries {
            is_of_call: old.is_of_call,
            terms: old.terms,
            term_count: solver.term_count(),
            ..Entries::default()
        };
        memory.journal = Some(self.clone());
    }

    /// Why an unknown of the solver's is one.
    pub fn cause(&self, unknown: Term) -> Option<Cause> {
        self.0.borrow().terms.get(&unknown).map(|cause| Cause::clone(cause))
    }

    /// Gives an unknown another cause, unless it never had a value.
    pub(crate) fn blame(&self, unknown: Term, cause: Cause) {
        let mut entries = self.0.borrow_mut();
        if let Some(old) = entries.terms.get_mut(&unknown).filter(|old| old.loss != Loss::Uninitialised) {
            *old = Rc::new(cause);
        }
    }

    /// Takes in what a step did. `blame` gives the cause of the unknowns that it made, and that of what it forgot.
    pub(crate) fn end_step(&self, memory: &Memory<'_>, solver: &Solver, blame: impl FnOnce() -> [Cause; 2]) {
        let entries = &mut *self.0.borrow_mut();
        let mut unknowns = solver.unknowns_after(entries.term_count).peekable();
        entries.term_count = solver.term_count();
        let counts = (memory.arrays.count(), memory.forgettings as usize);
        if unknowns.peek().is_none() && counts == (entries.arrays.len(), entries.forgettings.len()) {
            return entries.new_terms.clear();
        }
        let [made, forgot] = blame().map(Rc::new);
        entries.forgettings.resize(counts.1, forgot);
        entries.arrays.resize(counts.0, made.clone());
        for (array, source) in std::mem::take(&mut entries.new_arrays) {
            entries.arrays[array.index()] = entries.cause_of(source, &made);
        }
        let mut sources: FxHashMap<_, _> = entries.new_terms.drain(..).collect();
        for term in unknowns {
            let cause = sources.remove(&term).map_or_else(|| made.clone(), |source| entries.cause_of(source, &made));
            entries.terms.insert(term, cause);
        }
    }
}

impl Entries {
    fn cause_of(&self, source: Source, step: &Cause) -> Rc<Cause> {
        let forgetting = |time: u32| &self.forgettings[time as usize - 1];
        match source {
            Source::Array(array) => self.arrays[array.index()].clone(),
            Source::Forgetting(time) => forgetting(time).clone(),
            Source::Other(loss, time) => Rc::new(Cause { at: time.map_or(step, |it| forgetting(it)).at.clone(), loss }),
        }
    }

    /// Why replay does not know an object's bytes.
    fn source_in(&self, memory: &Memory<'_>, id: ObjectId) -> Source {
        let object = memory.object(id);
        let time = Some(object.forgotten_at).filter(|&time| time > 0);
        match (time, object.kind) {
            _ if object.unstable => Source::Other(Loss::Unstable, time),
            (Some(time), _) => Source::Forgetting(time),
            (None, Kind::Stack | Kind::Heap) => Source::Other(Loss::Untracked, None),
            (None, _) if matches!(object.background, Background::Initial(_)) => Source::Other(Loss::Untracked, None),
            (None, Kind::Static) => Source::Other(Loss::Past, None),
            (None, Kind::Wildcard) if self.is_of_call => Source::Other(Loss::Past, None),
            (None, _) => Source::Other(Loss::Foreign, None),
        }
    }
}

/// What memory tells the journal, if it has one.
impl Memory<'_> {
    /// Replay has forgotten some of the object's bytes.
    #[inline]
    pub(crate) fn note_forgetting(&mut self, id: ObjectId) {
        self.forgettings = self.forgettings.saturating_add(1);
        self.object_mut(id).forgotten_at = self.forgettings;
    }

    /// A new array stands for the object's forgotten bytes.
    #[inline]
    pub(crate) fn journal_array(&self, id: ObjectId, array: SymbolicArray) {
        if let Some(journal) = self.journal.as_ref().filter(|_| array.is_tracked()) {
            let entries = &mut *journal.0.borrow_mut();
            entries.new_arrays.push((array, entries.source_in(self, id)));
        }
    }

    /// A term stands for bytes of the object, which came from that array.
    #[inline]
    pub(crate) fn journal_read(&self, id: ObjectId, array: SymbolicArray, term: Option<Term>) {
        if let (Some(journal), Some(term)) = (&self.journal, term) {
            let entries = &mut *journal.0.borrow_mut();
            let source = match array {
                SymbolicArray::UNINITIALISED => Source::Other(Loss::Uninitialised, None),
                SymbolicArray::ANONYMOUS => entries.source_in(self, id),
                SymbolicArray::CONTENDED => Source::Other(Loss::Race, None),
                _ => Source::Array(self.arrays.origin(array).0),
            };
            entries.new_terms.push((term, source));
        }
    }

    /// A term stands for a doubt of the object's life or extent.
    pub fn journal_doubt(&self, id: ObjectId, term: Option<Term>) {
        if self.object(id).forgotten_at > 0 || matches!(self.kind(id), Kind::Wildcard | Kind::Library) {
            self.journal_read(id, SymbolicArray::ANONYMOUS, term);
        }
    }

    /// A term stands for an object's address.
    pub(crate) fn journal_address(&self, solver: &Solver, term: Term) {
        if let Some(journal) = &self.journal {
            let unknowns = solver.open_unknowns(&[term]).into_iter();
            journal.0.borrow_mut().new_terms.extend(unknowns.map(|it| (it, Source::Other(Loss::Address, None))));
        }
    }
}
