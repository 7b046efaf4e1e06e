//! Follows a replay from location to location: which calls are under way, and in which round of which loops.

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use crate::source_map::{LocationKind, SourceMap};

/// Names one step of a run, the same in every replay of it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Moment {
    /// Counted from 1, in the order in which calls begin.
    pub call: u64,
    /// How many locations that call had passed before.
    pub step: u64,
}

pub struct CallStack<'a> {
    pub map: &'a SourceMap<'a>,
    /// Outermost first.
    pub frames: Vec<CallFrame>,
    /// How many calls have begun so far.
    pub calls: u64,
    /// Which is running of the threads that replay together and their coroutines.
    pub thread: usize,
    /// The frames of the others.
    parked: FxHashMap<usize, Vec<CallFrame>>,
}

pub struct CallFrame {
    /// The depth of replay's own stack, which also has calls of functions that are not in the source map.
    depth: usize,
    pub moment: Moment,
    pub location: usize,
    /// The current round of each loop that the call is in, outermost first.
    pub rounds: SmallVec<[Round; 2]>,
}

#[derive(Clone, Copy)]
pub struct Round {
    /// The loop's index in the source map.
    pub of: usize,
    /// Counted from 1. It is 0 after a `goto` into the loop, until its head is passed.
    pub number: u64,
    pub iterations: u64,
}

impl<'a> CallStack<'a> {
    pub(crate) fn new(map: &'a SourceMap<'a>) -> Self {
        Self { map, frames: Vec::new(), calls: 0, thread: 0, parked: FxHashMap::default() }
    }

    pub(crate) fn begin_stream(&mut self) {
        (self.frames, self.thread, self.parked) = Default::default();
    }

    pub(crate) fn switch_thread(&mut self, next: usize) {
        if next != self.thread {
            let resumed = self.parked.remove(&next).unwrap_or_default();
            self.parked.insert(std::mem::replace(&mut self.thread, next), std::mem::replace(&mut self.frames, resumed));
        }
    }

    /// Moves to a location, popping the calls that have ended. `depth` is that of replay's stack. Gives the location
    /// that the same call was at before, or `None` for a new call.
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

    /// The innermost call, which is the one at the latest location.
    pub fn top(&self) -> &CallFrame {
        self.frames.last().expect("a location has been passed")
    }

    /// The call whose code runs next. At a return, that is the caller.
    pub fn running(&self) -> Option<&CallFrame> {
        self.frames.iter().rfind(|frame| self.map.locations[frame.location].kind != LocationKind::Return)
    }
}

/// Makes `within` the innermost loop: drops the rounds of the loops that were left, and adds those that were entered.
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
