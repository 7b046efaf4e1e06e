//! The strands of one call: splitting, waiting for one another, and merging.

use std::collections::BTreeMap;

use retrocheck_program::ir::{Comparison, Function, Op, Reg, Switch};
use retrocheck_solver::Term;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{Aside, Halt, Held, Ran};
use crate::machine::Value;
use crate::memory::Memory;
use crate::monitors::limits::{FORKS, Limit};
use crate::monitors::logic;

#[derive(Clone)]
pub struct Strand {
    pub guard: Term,
    pub registers: Vec<Held>,
}

pub type Results = SmallVec<[Held; 2]>;

/// Strands run in the order of the code, so each waits where others may still arrive. One that goes back to the head of
/// a loop waits as if at its end. This is where it waits, whether it goes back, and where it will go on.
type Turn = (u32, bool, u32);

/// Where the strand goes from a branch, and under what further condition.
type Ways = SmallVec<[(u32, Term); 2]>;

enum Pause {
    Returned(Results),
    /// At this op.
    Branched(u32, Ways),
}

impl<'m> Aside<'_, '_, 'm> {
    #[inline]
    pub(super) fn get(&self, strand: &Strand, register: Reg) -> Held {
        match register.is_constant() {
            true => Memory::constant(self.scene.program.constants[register.position(0)]).into(),
            false => strand.registers[register.position(0)].clone(),
        }
    }

    /// Runs a function whose parameters are in the strand's registers.
    pub(super) fn run(&mut self, function: &'m Function, first: Strand) -> Ran<Results> {
        let (whole, mut returned) = (first.guard, None::<Results>);
        let mut waiting = BTreeMap::<Turn, Strand>::from([((0, false, 0), first)]);
        while let Some(((.., next), mut strand)) = waiting.pop_first() {
            // All other executions that came here have been dropped, so their conditions need not be kept out.
            if waiting.is_empty() && returned.is_none() {
                strand.guard = whole;
            }
            let stop = waiting.first_key_value().map(|(&(at, goes_back, _), _)| at + u32::from(goes_back));
            let pause = self.advance(function, &mut strand, next, stop);
            match self.settle(pause, strand.guard).map_err(Halt::Spent)? {
                None => {}
                Some(Pause::Returned(results)) => {
                    let earlier = returned.take().unwrap_or_else(|| results.clone());
                    returned = Some(
                        results
                            .into_iter()
                            .zip(earlier)
                            .map(|(new, old)| self.choose(strand.guard, new, old))
                            .collect(),
                    );
                }
                Some(Pause::Branched(from, ways)) => self.split(function, strand, from, &ways, &mut waiting)?,
            }
        }
        returned.ok_or(Halt::Gone)
    }

    /// Runs a strand until it must wait: at `stop`, or at any jump if there are others.
    fn advance(&mut self, function: &'m Function, strand: &mut Strand, mut next: u32, stop: Option<u32>) -> Ran<Pause> {
        loop {
            self.spend(1)?;
            let (at, op) = (next, function.code[next as usize]);
            let ways: Ways = match op {
                Op::Return { list } => {
                    return Ok(Pause::Returned(
                        function.lists[list as usize].iter().map(|&it| self.get(strand, it)).collect(),
                    ));
                }
                Op::Jump { target } => Ways::from_slice(&[(target, Term::TRUE)]),
                Op::Branch { condition, if_true, if_false } | Op::Decide { condition, if_true, if_false, .. } => {
                    let condition = self.number(&self.get(strand, condition), 1);
                    let condition = self.scene.truth(condition);
                    let ways = [(if_true, condition), (if_false, logic::not(self.solver(), condition))];
                    ways.into_iter().filter(|&(_, way)| logic::known(self.solver(), way) != Some(false)).collect()
                }
                Op::Switch { table } => self.switch(&function.switches[table as usize], strand)?,
                _ => {
                    self.step(function, op, strand)?;
                    next += 1;
                    if stop.is_some_and(|stop| next >= stop) {
                        return Ok(Pause::Branched(at, Ways::from_slice(&[(next, Term::TRUE)])));
                    }
                    continue;
                }
            };
            match ways[..] {
                [(target, _)] if stop.is_none() => next = target,
                [_] => return Ok(Pause::Branched(at, ways)),
                _ if self.forks == FORKS => return Err(Halt::Abandon(Limit::Forks)),
                _ => {
                    self.forks += 1;
                    return Ok(Pause::Branched(at, ways));
                }
            }
        }
    }

    fn switch(&mut self, switch: &Switch, strand: &Strand) -> Ran<Ways> {
        let (subject, width) = switch.subject.ok_or(Halt::Abandon(Limit::Call))?;
        let subject = self.number(&self.get(strand, subject), width);
        if !switch.labels.is_empty() {
            let label = self.scene.memory.global_at(subject);
            let choice = switch.labels.iter().position(|&it| Some(it) == label).ok_or(Halt::Abandon(Limit::Call))?;
            return Ok(Ways::from_slice(&[(switch.targets[choice], Term::TRUE)]));
        }
        self.spend(switch.cases.len() as u64)?;
        let (mut conditions, mut is_default) = (vec![Term::FALSE; switch.targets.len()], Term::TRUE);
        for &(value, choice) in switch.cases.iter().filter(|&&(_, choice)| choice != 0) {
            let value = self.scene.memory.bits(value, width.into());
            let equal = self.scene.memory.compare(Comparison::Eq, subject, value, width);
            let equal = self.scene.truth(equal);
            conditions[choice as usize] = logic::or(self.solver(), conditions[choice as usize], equal);
            is_default = logic::and_not(self.solver(), is_default, equal);
        }
        conditions[0] = is_default;
        Ok(switch.targets.iter().copied().zip(conditions).filter(|&(_, way)| way != Term::FALSE).collect())
    }

    fn split(
        &mut self,
        function: &Function,
        strand: Strand,
        from: u32,
        ways: &Ways,
        waiting: &mut BTreeMap<Turn, Strand>,
    ) -> Ran<()> {
        let parent = strand.guard;
        for (&(target, way), mut strand) in ways.iter().zip(std::iter::repeat_n(strand, ways.len())) {
            if ways.len() > 1 {
                self.spend(strand.registers.len() as u64)?;
                strand.guard = logic::and(self.solver(), parent, way);
                self.origins.insert(strand.guard, (parent, way));
            }
            let turn =
                if target > from { (target, false, target) } else { (self.loop_end(function, target), true, target) };
            if strand.guard != Term::FALSE {
                let strand = waiting.remove(&turn).into_iter().fold(strand, |strand, other| self.merge(strand, other));
                waiting.insert(turn, strand);
            }
        }
        Ok(())
    }

    fn merge(&mut self, a: Strand, b: Strand) -> Strand {
        let origins = self.origins.get(&a.guard).copied().zip(self.origins.get(&b.guard).copied());
        let (guard, is_a) = match origins {
            Some(((parent, way), other)) if other == (parent, logic::not(self.solver(), way)) => (parent, way),
            _ => (logic::or(self.solver(), a.guard, b.guard), a.guard),
        };
        Strand {
            guard,
            registers: a.registers.into_iter().zip(b.registers).map(|(a, b)| self.choose(is_a, a, b)).collect(),
        }
    }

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

impl Strand {
    pub fn new(function: &Function, guard: Term) -> Self {
        Self { guard, registers: vec![Value::ANY.into(); function.register_count as usize] }
    }

    #[inline]
    pub fn set(&mut self, register: Reg, held: impl Into<Held>) {
        self.registers[register.position(0)] = held.into();
    }
}
