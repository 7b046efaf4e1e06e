//! Follows a replay from spot to spot: which calls are under way, and in which round of which loops.

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use crate::source_map::{LocationKind, SourceMap};

/// A step of a run. It is the same in every replay.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Moment {
    /// Counted from 1, in the order in which calls begin.
    pub call: u64,
    /// How many spots that call had passed before.
    pub step: u64,
}

pub struct CallStack<'a> {
    pub map: &'a SourceMap<'a>,
    /// Outermost first.
    pub frames: Vec<CallFrame>,
    pub calls: u64,
}

pub struct CallFrame {
    /// The machine also counts calls of functions that the atlas lacks.
    depth: usize,
    pub moment: Moment,
    pub location: usize,
    /// Outermost first.
    pub rounds: SmallVec<[Round; 2]>,
}

#[derive(Clone, Copy)]
pub struct Round {
    pub of: usize,
    /// Counted from 1, and 0 after a jump into the loop.
    pub number: u64,
    pub iterations: u64,
}

impl<'a> CallStack<'a> {
    pub(crate) fn new(map: &'a SourceMap<'a>) -> Self {
        Self { map, frames: Vec::new(), calls: 0 }
    }

    pub(crate) fn begin_stream(&mut self) {
        self.frames.clear();
    }

    /// Gives the spot that the same call was at before, or `None` for a new call.
    #[inline]
    pub(crate) fn advance(&mut self, location: usize, depth: usize) -> Option<usize> {
        let (map, at) = (self.map, &self.map.locations[location]);
        let is_over = |frame: &mut CallFrame| {
            let last = &map.locations[frame.location];
            frame.depth > depth
                || last.kind == LocationKind::Return
                || (frame.depth == depth && (at.is_entry || last.function != at.function))
        };
        while self.frames.pop_if(is_over).is_some() {}
        let previous = match self.frames.last_mut().filter(|frame| frame.depth == depth) {
            Some(frame) => {
                frame.moment.step += 1;
                Some(std::mem::replace(&mut frame.location, location))
            }
            None => {
                self.calls += 1;
                let moment = Moment { call: self.calls, step: 0 };
                self.frames.push(CallFrame { depth, moment, location, rounds: SmallVec::new() });
                None
            }
        };
        let rounds = &mut self.frames.last_mut().expect("there is one now").rounds;
        if rounds.last().map(|round| round.of) != at.within {
            change_loop(map, rounds, at.within);
        }
        if let Some(round) = rounds.last_mut() {
            round.number += u64::from(map.loops[round.of].head == location);
            round.iterations += u64::from(map.loops[round.of].body == location);
        }
        previous
    }

    /// The call that was advanced last.
    pub fn top(&self) -> &CallFrame {
        self.frames.last().expect("a spot has been passed")
    }

    /// The one whose code runs next, which after a return is the caller.
    pub fn running(&self) -> Option<&CallFrame> {
        self.frames.iter().rfind(|frame| self.map.locations[frame.location].kind != LocationKind::Return)
    }
}

/// Keeps the rounds of the loops that are still around.
fn change_loop(map: &SourceMap, rounds: &mut SmallVec<[Round; 2]>, within: Option<usize>) {
    let mut entered = SmallVec::<[usize; 4]>::new();
    let mut around = within;
    while let Some(of) = around.filter(|&of| rounds.get(map.loops[of].depth).is_none_or(|round| round.of != of)) {
        entered.push(of);
        around = map.loops[of].parent;
    }
    rounds.truncate(around.map_or(0, |of| map.loops[of].depth + 1));
    rounds.extend(entered.into_iter().rev().map(|of| Round { of, number: 0, iterations: 0 }));
}
