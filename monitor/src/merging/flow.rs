//! The guarded states of one call: splitting, waiting for one another, and merging.

use std::collections::BTreeMap;

use retrocheck_program::ir::{Function, Op};
use retrocheck_replay::interpreter::{self, VariableArguments};
use retrocheck_solver::Term;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{Executed, GuardedValue, Halt, Merger};
use crate::limits::{Limit, MAX_FORKS};
use crate::logic;

pub type Results = SmallVec<[GuardedValue; 2]>;

/// The ops that a state may go on at after a branch, each with the further condition under which it does.
pub type Successors = SmallVec<[(u32, Term); 2]>;

/// The call that is running, in the state that is running.
#[derive(Default)]
pub struct GuardedFrame {
    pub registers: Vec<GuardedValue>,
    /// The index of the next op.
    pub next: u32,
    pub variable_arguments: Option<VariableArguments>,
    /// Set by an op after which the state does not simply go on.
    pub transfer: Option<Transfer>,
}

pub enum Transfer {
    Return(Results),
    Branch(Successors),
}

#[derive(Clone)]
struct GuardedState {
    guard: Term,
    registers: Vec<GuardedValue>,
}

/// The key that orders waiting states: the op at which one waits, whether it jumps backwards, and the op where it goes
/// on. States run in the order of the code, so each waits where others may still arrive and merge with it. One that
/// goes back to the head of a loop waits as if at the loop's end.
type Turn = (u32, bool, u32);

impl<'m> Merger<'_, '_, 'm> {
    /// Runs a function whose parameters are in the frame's registers.
    pub(super) fn run(&mut self, function: &'m Function) -> Executed<Results> {
        let first = GuardedState { guard: self.guard, registers: std::mem::take(&mut self.frame.registers) };
        let mut waiting = BTreeMap::<Turn, GuardedState>::from([((0, false, 0), first)]);
        let mut returned = None::<Results>;
        while let Some(((.., next), GuardedState { guard, registers })) = waiting.pop_first() {
            // Every other state has been dropped, and results mean nothing under their guards, so the call's guard will
            // do.
            let guard = if waiting.is_empty() && returned.is_none() { self.guard } else { guard };
            let stop = waiting.first_key_value().map(|(&(at, goes_back, _), _)| at + u32::from(goes_back));
            (self.frame.registers, self.frame.next) = (registers, next);
            match self.under(guard, |this| this.advance(function, stop)).map_err(Halt::Spent)? {
                None => {}
                Some((_, Transfer::Return(results))) => {
                    let earlier = returned.take().unwrap_or_else(|| results.clone());
                    returned =
                        Some(results.into_iter().zip(earlier).map(|(new, old)| self.choose(guard, new, old)).collect());
                }
                Some((from, Transfer::Branch(successors))) => {
                    let state = GuardedState { guard, registers: std::mem::take(&mut self.frame.registers) };
                    self.split(function, state, from, &successors, &mut waiting)?;
                }
            }
        }
        returned.ok_or(Halt::Gone)
    }

    /// Runs a state until it returns, splits or must wait: at `stop`, or at any jump if there are others. Also gives
    /// the index of its last op.
    fn advance(&mut self, function: &'m Function, stop: Option<u32>) -> Executed<(u32, Transfer)> {
        loop {
            self.spend(1)?;
            let at = self.frame.next;
            self.frame.next += 1;
            let op = &function.code[at as usize];
            self.op_address = std::ptr::from_ref(op).addr();
            self.guard_op(*op)?;
            interpreter::step(self, function, *op)?;
            match self.frame.transfer.take() {
                None if stop.is_none_or(|stop| self.frame.next < stop) => {}
                None => return Ok((at, Transfer::Branch(Successors::from_slice(&[(at + 1, Term::TRUE)])))),
                Some(Transfer::Branch(successors)) => match successors[..] {
                    [(target, _)] if stop.is_none() => self.frame.next = target,
                    [_] => return Ok((at, Transfer::Branch(successors))),
                    _ => return self.count_fork().map(|()| (at, Transfer::Branch(successors))),
                },
                Some(transfer) => return Ok((at, transfer)),
            }
        }
    }

    fn count_fork(&mut self) -> Executed<()> {
        if self.forks == MAX_FORKS {
            return Err(Halt::Abandon(Limit::Forks));
        }
        self.forks += 1;
        Ok(())
    }

    /// Puts a state for each successor of the op at `from` among those that wait.
    fn split(
        &mut self,
        function: &Function,
        state: GuardedState,
        from: u32,
        successors: &Successors,
        waiting: &mut BTreeMap<Turn, GuardedState>,
    ) -> Executed<()> {
        let parent = state.guard;
        for (&(target, condition), mut state) in successors.iter().zip(std::iter::repeat_n(state, successors.len())) {
            if successors.len() > 1 {
                self.spend(state.registers.len() as u64)?;
                state.guard = logic::and(self.solver(), parent, condition);
                self.origins.insert(state.guard, (parent, condition));
            }
            let turn =
                if target > from { (target, false, target) } else { (self.loop_end(function, target), true, target) };
            if state.guard != Term::FALSE {
                let state = waiting.remove(&turn).into_iter().fold(state, |state, other| self.merge(state, other));
                waiting.insert(turn, state);
            }
        }
        Ok(())
    }

    fn merge(&mut self, a: GuardedState, b: GuardedState) -> GuardedState {
        let origins = self.origins.get(&a.guard).copied().zip(self.origins.get(&b.guard).copied());
        let (guard, is_a) = match origins {
            // The two sides of one branch add up to the guard before it.
            Some(((parent, side), other)) if other == (parent, logic::not(self.solver(), side)) => (parent, side),
            _ => (logic::or(self.solver(), a.guard, b.guard), a.guard),
        };
        let registers = a.registers.into_iter().zip(b.registers).map(|(a, b)| self.choose(is_a, a, b)).collect();
        GuardedState { guard, registers }
    }

    /// The last op that jumps back to `head`.
    fn loop_end(&mut self, function: &Function, head: u32) -> u32 {
        self.loop_ends.entry(function).or_insert_with(|| {
            let mut ends = FxHashMap::default();
            for (at, mut op) in (0..).zip(function.code.iter().copied()) {
                let cases =
                    if let Op::Switch { table } = op { &function.switches[table as usize].targets[..] } else { &[] };
                let targets = op.targets().map(|target| *target).chain(cases.iter().copied());
                ends.extend(targets.filter(|&target| target <= at).map(|target| (target, at)));
            }
            ends
        })[&head]
    }
}
