//! Going on after a signal handler has jumped out of the recorded code that it interrupted.
//!
//! What that code had written to the stream since its last commit is lost, and the stream has a *gap* there. The lost
//! part made no call out of its unit. Replay forgets all that it may have written, and doubts the watches that it may
//! have visited. That includes what replay has run since that commit: the optimiser may have put off those stores.

use retrocheck_program::ir::{Function, LocalStorage, Op, Reg, Target};
use rustc_hash::FxHashSet;

use super::{ReplayReport, Replayer};
use crate::interpreter::Storage;
use crate::stop::{Interruption, Loss, Stop};
use crate::value::{ObjectId, Value};

/// What some ops may write.
#[derive(Default)]
struct Writes {
    /// By their function.
    registers: FxHashSet<(*const Function, Reg)>,
    /// The registers that hold the addresses of the globals and locals that they store to.
    variables: FxHashSet<(*const Function, Reg)>,
    /// Whether they store through any other pointer.
    anywhere: bool,
    functions: FxHashSet<*const Function>,
    /// The constants from which those functions make pointers, as they do to the elements of a global array.
    bases: FxHashSet<Reg>,
}

impl Writes {
    fn add(&mut self, function: &Function, op: Op) {
        let key = |register| (std::ptr::from_ref(function), register);
        self.registers.extend(op.result().map(key));
        if self.functions.insert(function) {
            let bases = function.code.iter().filter_map(|&op| match op {
                Op::Offset { base, .. } | Op::Move { from: base, .. } => Some(base),
                _ => None,
            });
            self.bases.extend(bases.filter(|base| base.is_constant()));
        }
        match op {
            Op::Store { at, .. } | Op::Copy { to: at, .. } | Op::Set { at, .. } | Op::VaStart { list: at } => {
                let is_local = function.locals.iter().any(|it| matches!(*it, LocalStorage::Address(it) if it == at));
                self.anywhere |= !is_local && !at.is_constant();
                self.variables.insert(key(at));
            }
            Op::Call { site } => {
                let site = &function.calls[site as usize];
                self.registers.extend(site.results.iter().map(|part| key(part.register)));
                self.anywhere |= matches!(&site.target, Target::Quiet(row) if row.may_write());
            }
            Op::RunUnknown { .. } | Op::Unsupported { .. } => self.anywhere = true,
            _ => {}
        }
    }
}

impl<'a> Replayer<'a, '_> {
    /// Comes after each event, and wherever else the optimiser can have put off no store.
    #[inline]
    pub(super) fn note_commit(&mut self) {
        if self.at.reader.has_gap() {
            self.last_commit = self.thread.frames.iter().map(|frame| (frame.function, frame.next)).collect();
        }
    }

    /// If replay has stopped only because it is at a gap, gets ready for the landing that follows and returns true.
    pub(super) fn cross_gap(&mut self, stop: &Stop, report: &mut ReplayReport) -> bool {
        // A fault that nothing in the stream comes after may be what raised the signal.
        let is_at_gap = match stop {
            Stop::End => self.at.reader.is_exhausted() && !self.observer.has_seen_enough(),
            Stop::Memory(_) | Stop::Unsupported(_) => self.is_past_end_of_trace(),
            Stop::Contradiction | Stop::Damaged(_) => false,
        };
        let Some(jump) = self.at.jumps.last().filter(|_| is_at_gap && self.at.reader.has_gap()) else { return false };
        let (depth, next) = (jump.depth, jump.next);

        let mut lost = self.lost_tail();
        if !self.at.is_external {
            lost.follow(self.last_commit.iter().rev().copied());
        }
        let (reason, mut writes) = (Interruption::JumpedOut { at: self.thread.position() }, Writes::default());
        report.doubt(&reason, Some(&lost.watches));
        report.has_gaps = true;
        lost.ops.into_iter().for_each(|(function, op)| writes.add(function, op));

        // The last call may have come back, but the stream does not say how.
        let site = self.thread.frames.last().filter(|_| self.at.is_external).map(|frame| frame.pending_call());
        let arguments = site.map(|site| self.thread.argument_values(site)).unwrap_or_default();
        self.thread.run_unknown(&arguments, "a handler");
        self.abandon_calls(depth);
        self.forget(&writes);
        self.thread.state.memory.loss = Some(Loss::JumpedOut);
        self.note_loss();

        // The landing is at this `setjmp` or at an earlier one.
        self.thread.unwind_to(depth);
        self.thread.go_to(next as u32);
        (self.at.path, self.at.is_external) = (None, true);
        self.at.reader.cross_gap();
        true
    }

    fn forget(&mut self, writes: &Writes) {
        let thread = &mut self.thread;
        // What is forgotten may hold any address.
        thread.state.memory.escape_addressable();
        let constants = writes.variables.iter().filter(|(_, register)| register.is_constant());
        let mut variables = Vec::from_iter(constants.map(|(_, register)| thread.registers[register.position(0)]));
        for frame in &thread.frames {
            let own = |&(function, register): &(*const Function, Reg)| {
                (std::ptr::eq(function, frame.function) && !register.is_constant()).then_some(register)
            };
            variables
                .extend(writes.variables.iter().filter_map(own).map(|it| thread.registers[it.position(frame.base)]));
            for register in writes.registers.iter().filter_map(own) {
                let width = frame.function.locals.iter().find_map(|local| match *local {
                    LocalStorage::Register(holder, width) if holder == register => Some(width),
                    _ => None,
                });
                thread.registers[register.position(frame.base)] =
                    width.map_or(Value::ANY, |it| thread.state.unknown(it.into()));
            }
        }
        variables.extend(writes.bases.iter().filter(|_| writes.anywhere).map(|it| thread.registers[it.position(0)]));
        let memory = &thread.state.memory;
        let others = writes.anywhere.then(|| memory.escaped_objects()).into_iter().flatten();
        let named = variables.into_iter().filter_map(Value::object).filter(|&id| !memory.is_never_written(id));
        let objects: Vec<ObjectId> = named.chain(others).collect();
        objects.into_iter().for_each(|object| thread.state.havoc_at_most(Value::pointer(object, 0), u64::MAX));
        thread.state.havoc_at_most(thread.state.memory.errno(), 4);
    }
}
