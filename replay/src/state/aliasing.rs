//! Finds where an explored path relies on two objects not overlapping, though a caller could alias them by a cast.
//!
//! Apart, two objects take every pair of values that they could have together. So an overlap shows only if one is read
//! after the other was written, or if their addresses are compared. Either is a *conflict*.

use std::collections::BTreeMap;
use std::ops::Range;

use retrocheck_program::ir::{Comparison, GlobalId, GlobalKind, IntOperator};
use retrocheck_solver::{Answer, Term};

use super::State;
use crate::memory::Snapshot;
use crate::value::{ObjectId, Value};

/// A start and a number of bytes.
pub type ByteSpan = (Value, Value);

/// Empty in the replay of a run. The keys are object ids.
#[derive(Default)]
pub struct Aliasing {
    /// The alias class of each object that a pointer of the input leads to. Other inputs cover overlaps within a class.
    pub classes: BTreeMap<u32, usize>,
    /// The least size of each of those objects, by what was accessed or required.
    min_sizes: BTreeMap<u32, u64>,
    /// For each object: the latest snapshot before its first write, and the bytes that were written.
    written: BTreeMap<u32, (u64, ByteSet)>,
    /// For a pair of objects, the bytes of the first that conflict with the second. The reverse pair is there too.
    conflicts: BTreeMap<(u32, u32), ByteSet>,
    /// Each `\separated` of a `requires`, with the unknown that stands for it.
    separations: Vec<(Term, [ByteSpan; 2])>,
    /// Whether a pointer that need not be valid was compared with a number such as `(void *)-1`.
    pub has_compared_with_number: bool,
}

/// Some bytes of one object.
#[derive(Clone, Default)]
struct ByteSet {
    /// One range that covers all the bytes at known offsets.
    known: Option<Range<u64>>,
    /// The spans whose offset or length is symbolic.
    others: Vec<ByteSpan>,
}

/// One of two objects in a conflict that no `requires` rules out.
pub struct AliasExtent {
    pub object: ObjectId,
    /// The bytes that are in the conflict.
    pub bytes: Range<u64>,
    /// The least size that the object must have.
    pub min_size: u64,
}

impl ByteSet {
    fn add(&mut self, (start, bytes): ByteSpan) {
        match (start.offset().as_known(), bytes.as_known()) {
            (Some(start), Some(bytes)) => self.cover(start..start.saturating_add(bytes)),
            _ if self.others.contains(&(start, bytes)) => {}
            _ => self.others.push((start, bytes)),
        }
    }

    fn cover(&mut self, new: Range<u64>) {
        let old = self.known.take().unwrap_or(new.clone());
        self.known = Some(old.start.min(new.start)..old.end.max(new.end));
    }

    fn absorb(&mut self, other: &Self) {
        other.known.iter().for_each(|known| self.cover(known.clone()));
        other.others.iter().for_each(|&span| self.add(span));
    }
}

impl Aliasing {
    #[inline]
    pub fn is_tracked(&self) -> bool {
        !self.classes.is_empty()
    }

    pub fn require_size(&mut self, object: ObjectId, bytes: u64) {
        let min_size = self.min_sizes.entry(object.0).or_default();
        *min_size = bytes.max(*min_size);
    }
}

impl State<'_> {
    /// Whether the object belongs to the input, or is a global that a pointer can lead to.
    fn can_be_aliased(&self, object: ObjectId) -> bool {
        let global =
            self.memory.global_at(Value::pointer(object, 0)).map(|id: GlobalId| &self.memory.program.global(id).kind);
        self.aliasing.classes.contains_key(&object.0)
            || object == self.memory.errno_object()
            || matches!(global, Some(GlobalKind::Variable(it)) if it.contents.is_some() && (it.public || it.address_taken))
    }

    /// The objects of two pointers, if they could overlap and no explored input makes them.
    fn assumed_apart(&self, a: Value, b: Value) -> Option<[u32; 2]> {
        let (a, b, classes) = (a.object()?, b.object()?, &self.aliasing.classes);
        (classes.get(&a.0) != classes.get(&b.0) && self.can_be_aliased(a) && self.can_be_aliased(b))
            .then_some([a.0, b.0])
    }

    fn note_accessed_size(&mut self, object: ObjectId, start: Value, bytes: u64) {
        let end = self.bounds(start.offset()).1.saturating_add(bytes);
        self.aliasing.require_size(object, end);
    }

    pub fn note_writing(&mut self, start: Value, bytes: u64) {
        let Some(object) = start.object().filter(|&it| self.can_be_aliased(it)) else { return };
        self.note_accessed_size(object, start, bytes);
        let (_, written) =
            self.aliasing.written.entry(object.0).or_insert((self.memory.history.clock, ByteSet::default()));
        written.add((start, Value::known(bytes)));
    }

    /// Notes a read from a snapshot, or from the present if that is `None`. It conflicts with earlier writes to other
    /// classes.
    pub fn note_reading(&mut self, start: Value, bytes: u64, snapshot: Option<Snapshot>) {
        let Some(object) = start.object().filter(|&it| self.can_be_aliased(it)) else { return };
        // A constant cannot have been changed through an alias.
        let is_global = self.memory.global_at(Value::pointer(object, 0)).is_some();
        if is_global && self.memory.changeable_global(object).is_none() {
            return;
        }
        self.note_accessed_size(object, start, bytes);
        let Aliasing { classes, written, conflicts, .. } = &mut self.aliasing;
        for (&other, (since, changed)) in written.iter() {
            if classes.get(&other) != classes.get(&object.0) && snapshot.is_none_or(|snapshot| *since < snapshot.0) {
                conflicts.entry((object.0, other)).or_default().add((start, Value::known(bytes)));
                conflicts.entry((other, object.0)).or_default().absorb(changed);
            }
        }
    }

    /// The condition that spans of two objects are apart. In a `requires` it is a new unknown, so that the path shows
    /// whether it was demanded. Elsewhere it is true, and counts as a conflict.
    pub fn note_apart(&mut self, first: ByteSpan, second: ByteSpan) -> Term {
        let Some([a, b]) = self.assumed_apart(first.0, second.0) else { return Term::TRUE };
        if self.required.is_in_precondition {
            let is_apart = self.solver.unknown(1);
            self.aliasing.separations.extend([(is_apart, [first, second]), (is_apart, [second, first])]);
            return is_apart;
        }
        self.add_conflict([a, b], [first, second]);
        Term::TRUE
    }

    /// Notes that a comparison took the pointer `first` to differ from `second`.
    pub(crate) fn note_unequal(&mut self, first: Value, second: Value) {
        if let Some(objects) = self.assumed_apart(first, second) {
            self.add_conflict(objects, [first, second].map(|start| (start, Value::known(1))));
        } else if let (Some(object), Some(1..)) = (first.object(), second.as_known()) {
            let Aliasing { classes, min_sizes, has_compared_with_number, .. } = &mut self.aliasing;
            *has_compared_with_number |= classes.contains_key(&object.0) && !min_sizes.contains_key(&object.0);
        }
    }

    fn add_conflict(&mut self, [a, b]: [u32; 2], [first, second]: [ByteSpan; 2]) {
        self.aliasing.conflicts.entry((a, b)).or_default().add(first);
        self.aliasing.conflicts.entry((b, a)).or_default().add(second);
    }

    /// Takes the conflicts that no `\separated` rules out. It is for a path that has ended.
    pub fn possible_aliases(&mut self) -> Vec<[AliasExtent; 2]> {
        let (conflicts, mut found) = (std::mem::take(&mut self.aliasing.conflicts), Vec::new());
        for (&(a, b), first) in conflicts.iter().filter(|((a, b), _)| a < b) {
            let sides = [(ObjectId(a), first), (ObjectId(b), &conflicts[&(b, a)])];
            if !self.are_separated(sides) {
                found.push(sides.map(|(object, bytes)| self.extent(object, bytes)));
            }
        }
        found
    }

    /// Whether the path condition implies some `\separated` of the `requires` that covers the bytes of both sides.
    fn are_separated(&mut self, sides: [(ObjectId, &ByteSet); 2]) -> bool {
        let mut separations = self.aliasing.separations.clone();
        separations.retain(|(_, spans)| spans.map(|(start, _)| start.object()) == sides.map(|(it, _)| Some(it)));
        let mut by_any = Value::known(0);
        for (is_apart, spans) in separations {
            let mut by_this = self.value(is_apart);
            for (outer, (_, ByteSet { known, others })) in spans.into_iter().zip(sides) {
                let known = known.iter().map(|it| (Value::known(it.start), Value::known(it.end - it.start)));
                for inner in known.chain(others.iter().copied()) {
                    let is_within = self.is_within(inner, outer);
                    by_this = self.binary(IntOperator::And, by_this, is_within, 1);
                }
            }
            by_any = self.binary(IntOperator::Or, by_any, by_this, 1);
        }
        let by_any = self.term(by_any, 1);
        matches!(self.solver.any(&[by_any]), Answer::Always | Answer::Contradiction)
    }

    fn is_within(&mut self, inner: ByteSpan, outer: ByteSpan) -> Value {
        let [inner_end, outer_end] =
            [inner, outer].map(|(start, bytes)| self.binary(IntOperator::Add, start.offset(), bytes, 64));
        let starts_within = self.compare(Comparison::Sle, outer.0.offset(), inner.0.offset(), 64);
        let ends_within = self.compare(Comparison::Sle, inner_end, outer_end, 64);
        self.binary(IntOperator::And, starts_within, ends_within, 1)
    }

    fn extent(&self, object: ObjectId, ByteSet { known, others }: &ByteSet) -> AliasExtent {
        let size = self.memory.layout(object).1.unwrap_or(u64::MAX);
        let bytes = known.clone().filter(|_| others.is_empty()).unwrap_or(0..size);
        AliasExtent {
            object,
            bytes,
            min_size: self.aliasing.min_sizes.get(&object.0).map_or(0, |&min_size| min_size.min(size)),
        }
    }
}
