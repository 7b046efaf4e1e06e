//! What it means that a stream stopped where it did, and which watches its lost part may have visited.

use retrocheck_program::ir::{Function, GlobalKind, Op, Program, Target};
use retrocheck_program::library::Effect;
use retrocheck_traces::Ending;
use rustc_hash::FxHashMap;

use super::{ReplayReport, Replayer};
use crate::interpreter::Storage;
use crate::stop::{Interruption, Stop};

impl<'a> Replayer<'a, '_> {
    /// Reports why the stream stopped, and marks the watches that the rest of the run may have visited.
    pub(super) fn conclude(&self, stop: Stop, report: &mut ReplayReport) {
        let at = self.thread.position();
        let (reason, reachable) = match (stop, self.at.reader.ending()) {
            (Stop::End, Ending::Ended) if self.at.is_external => return,
            (Stop::Contradiction, _) => {
                report.contradiction = Some(Interruption::Contradiction { at: at.clone() });
                (Interruption::Contradiction { at }, None)
            }
            (Stop::Damaged(why), _) => (Interruption::Damaged(why.into()), None),
            (Stop::End, Ending::Died) => (Interruption::CutShort { at }, Some(self.lost_tail().watches)),
            // The fault may be what killed the process, and nothing in the trace shows that the run got that far.
            (_, Ending::Died) if self.is_past_end_of_trace() => {
                (Interruption::CutShort { at }, Some(self.lost_tail().watches))
            }
            (Stop::End, _) => (Interruption::RecordingLost { at }, None),
            (Stop::Memory(error), _) => (Interruption::MemoryError { at, error }, None),
            (Stop::Unsupported(what), _) => (Interruption::Unsupported { at, what: what.into() }, None),
        };
        report.doubt(&reason, reachable.as_deref());
        report.stops.push(reason);
    }

    /// What may have run after the last commit, in a process that died or before a gap. The recorder commits the
    /// stream before each external call, so the tail makes none.
    pub(super) fn lost_tail(&self) -> LostTail<'a> {
        let mut search = LostTail {
            program: self.thread.program,
            watches: vec![false; self.thread.image.watch_count],
            ops: Vec::new(),
            returns: FxHashMap::default(),
        };
        let Some(top) = self.thread.frames.last() else { return search };
        let mut deepest =
            vec![(self.thread.frames.len(), if self.at.is_external { top.next } else { top.next.saturating_sub(1) })];
        if self.at.is_external
            && let Target::Out(call) = &top.pending_call().target
        {
            // Neither the entry into a recorded target nor a landing is committed.
            let named = self
                .thread
                .state
                .memory
                .global_at(self.thread.get(call.callee))
                .map(|id| self.thread.program.global(id));
            // A name that two modules define may stand for either function.
            let targets: Vec<&'a Function> = match named.map(|global| (&global.kind, global.mergeable)) {
                Some((GlobalKind::Function(Some(id)), false)) => vec![self.thread.program.function(*id)],
                Some(_) if self.thread.row(call).is_some() => Vec::new(),
                _ => self.thread.program.functions.iter().filter(|function| function.open).collect(),
            };
            targets.into_iter().for_each(|function| _ = search.can_return(function, 0));
            if self.thread.row(call).is_none_or(|row| {
                row.effects.iter().any(|it| matches!(it, Effect::Jumps | Effect::RunsAnything | Effect::Calls(_)))
            }) {
                deepest.extend(self.at.jumps.iter().map(|jump| (jump.depth, jump.next)));
            }
        }
        for (depth, start) in deepest {
            let outer = self.thread.frames[..depth - 1].iter().rev().map(|frame| (frame.function, frame.next));
            search.follow([(self.thread.frames[depth - 1].function, start)].into_iter().chain(outer));
        }
        search
    }
}

/// A search of the control-flow graph that stops at external calls.
pub(super) struct LostTail<'a> {
    program: &'a Program,
    /// Whether it reaches each.
    pub watches: Vec<bool>,
    pub ops: Vec<(&'a Function, Op)>,
    returns: FxHashMap<(*const Function, usize), bool>,
}

impl<'a> LostTail<'a> {
    /// Searches from the next op of each frame, innermost first, for as long as they can return.
    pub fn follow(&mut self, mut frames: impl Iterator<Item = (&'a Function, usize)>) {
        while frames.next().is_some_and(|(function, start)| self.can_return(function, start)) {}
    }

    /// Marks the watches that can be reached from an op without a call out, and says whether a return can.
    fn can_return(&mut self, function: &'a Function, start: usize) -> bool {
        let key = (std::ptr::from_ref(function), start);
        if let Some(&known) = self.returns.get(&key) {
            return known;
        }
        // While it is being worked out, a recursive call must count as returning.
        self.returns.insert(key, true);
        let (mut seen, mut pending, mut returns) = (vec![false; function.code.len()], vec![start], false);
        while let Some(position) = pending.pop() {
            if seen.get_mut(position).is_none_or(|seen| std::mem::replace(seen, true)) {
                continue;
            }
            let mut op = function.code[position];
            self.ops.push((function, op));
            let goes_on = match op {
                Op::Visit { watch } => {
                    self.watches[watch as usize] = true;
                    true
                }
                Op::Call { site } => match function.calls[site as usize].target {
                    Target::Within(callee) => self.can_return(self.program.function(callee), 0),
                    Target::Quiet(_) => true,
                    Target::Out(_) | Target::Setjmp | Target::Context { .. } | Target::Resume => false,
                },
                Op::Switch { table } => {
                    pending.extend(function.switches[table as usize].targets.iter().map(|&target| target as usize));
                    false
                }
                // Lowering gave up on it, so where it leads is not known.
                Op::Unsupported { .. } => {
                    self.watches.fill(true);
                    false
                }
                Op::Return { .. } => {
                    returns = true;
                    false
                }
                Op::Unreachable | Op::Commit => false,
                _ => op.targets().map(|target| pending.push(*target as usize)).count() == 0,
            };
            if goes_on {
                pending.push(position + 1);
            }
        }
        self.returns.insert(key, returns);
        returns
    }
}
