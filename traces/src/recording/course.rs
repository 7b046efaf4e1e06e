//! The bytes of one stream or one call, with how they begin and end.

use super::Piece;
use crate::id::ProcessId;
use crate::{Ending, RunId};

/// Which of a process's courses.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Strand {
    Stream(u32),
    /// By its `seq`.
    Call(u64),
}

impl Strand {
    /// The run that it is part of.
    pub fn run_in(self, process: ProcessId) -> RunId {
        if let Self::Call(seq) = self { process.call(seq) } else { process.run() }
    }
}

/// Where a forked child takes up its parent's course.
#[derive(Clone, Copy, Debug)]
pub struct Inheritance {
    pub process: ProcessId,
    pub strand: Strand,
    pub length: u64,
}

#[derive(Clone)]
pub struct Course {
    pub inheritance: Option<Box<Inheritance>>,
    pub pieces: Vec<Piece>,
    pub ending: Ending,
    /// For a call: the bits that say whether another thread or a handler ran recorded code meanwhile.
    pub disturbed: u8,
}

/// One of which nothing is known.
impl Default for Course {
    fn default() -> Self {
        Self { inheritance: None, pieces: Vec::new(), ending: Ending::Lost, disturbed: 0 }
    }
}

impl Course {
    /// Without what it inherits.
    pub fn length(&self) -> u64 {
        self.pieces.iter().map(Piece::length).sum()
    }

    pub fn shorten_to(&mut self, mut length: u64) {
        self.pieces.retain_mut(|piece| {
            piece.range.end = piece.range.start + piece.length().min(length) as usize;
            length -= piece.length();
            piece.length() > 0
        });
        self.ending = Ending::Lost;
    }
}
