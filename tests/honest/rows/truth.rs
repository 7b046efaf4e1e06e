//! Annotations that say what a trial reported of its memory.

use super::trial::BUFFERS;

/// As in `bench.h`.
pub const ROOM: usize = 512;
/// Of a run of bytes that were never written, so many are asked about.
const MOST_UNWRITTEN: usize = 40;

/// The first index, the last index and the value of each run of equal items.
fn runs<T: PartialEq + Copy>(items: &[T]) -> impl Iterator<Item = (usize, usize, T)> {
    items.chunk_by(T::eq).scan(0, |start, run| {
        *start += run.len();
        Some((*start - run.len(), *start - 1, run[0]))
    })
}

/// Each word of the buffers and of `seen` has the value that the report gives.
pub fn values(report: &[u8]) -> String {
    let (buffers, seen) = report.split_at(BUFFERS.len() * ROOM);
    let mut facts = Vec::new();
    for (name, bytes) in BUFFERS.into_iter().zip(buffers.chunks(ROOM)).chain([("&seen", seen)]) {
        let words: Vec<u64> = bytes.as_chunks().0.iter().copied().map(u64::from_le_bytes).collect();
        facts.extend(runs(&words).map(|(first, last, word)| match last - first {
            0 => format!("((unsigned long *){name})[{first}] == {word:#x}"),
            _ => format!("(\\forall integer i; {first} <= i <= {last} ==> ((unsigned long *){name})[i] == {word:#x})"),
        }));
    }
    facts.join(" && ")
}

/// Which bytes of the buffers are initialised, in the first of several runs. Each comes with the byte that `malloc`
/// filled its buffers with: a call may write that byte by chance, but hardly in all of them.
pub fn initialisation(reports: &[(u8, Vec<u8>)]) -> String {
    let was_written = |at: usize| match reports.iter().position(|(filler, report)| report[at] != *filler) {
        None => Some(false),
        Some(0) => Some(true),
        Some(_) => None,
    };
    let mut facts = vec!["\\true".to_owned()];
    for (name, start) in BUFFERS.into_iter().zip((0..).step_by(ROOM)) {
        let written: Vec<Option<bool>> = (start..start + ROOM).map(was_written).collect();
        facts.extend(runs(&written).filter_map(|(first, last, is_written)| {
            let asked = last.min(first + MOST_UNWRITTEN);
            Some(match is_written? {
                true => format!("\\initialized({name} + ({first} .. {last}))"),
                false => format!("(\\forall integer i; {first} <= i <= {asked} ==> !\\initialized({name} + i))"),
            })
        }));
    }
    facts.join(" && ")
}
