//! Predicates and logic functions.
//!
//! A recursion ends by itself where known values lead it, as through a heap that replay saw built. Where only unknown
//! values could end it, it is *open*, and is followed a stated number of times.

use retrocheck_replay::Value;
use retrocheck_solver::Term;
use retrocheck_spec::typed::{DefinitionId, Expr, StateLabel};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::effects::{Abort, Effects, Evaluated};
use super::memory::Pointer;
use super::past::When;
use super::{Evaluator, Operand};
use crate::limits::{Limit, MAX_OPEN_APPLICATIONS, MAX_OPEN_NESTING};
use crate::numbers::Integer;

/// The most results that are memoised. Only those that took at least `MIN_STEPS_REMEMBERED` steps are.
const MAX_REMEMBERED: usize = 1 << 20;
const MIN_STEPS_REMEMBERED: u64 = 64;

/// The stack of predicate and logic function applications in one visit, and their memoised results.
#[derive(Default)]
pub struct Applications {
    /// Where the variables of the innermost application start.
    pub base: usize,
    pub states: SmallVec<[When; 2]>,
    /// How many undecided guards are around the current node.
    pub guards: u32,
    /// For each definition in progress, its innermost application.
    under_way: FxHashMap<DefinitionId, OpenApplication>,
    open_count: u32,
    remembered: FxHashMap<ApplicationKey, (Option<Operand>, Effects)>,
    /// With `fails_cycles`: the applications in progress. `cycles` counts how often one has recurred inside itself.
    keys_under_way: FxHashSet<ApplicationKey>,
    cycles: u32,
}

impl Applications {
    /// Drops the memoised results. Call it when memory changes.
    pub fn forget_results(&mut self) {
        self.remembered.clear();
    }
}

#[derive(Clone, Copy)]
struct OpenApplication {
    base: usize,
    guards: u32,
    open_depth: u32,
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct ApplicationKey {
    definition: DefinitionId,
    /// The state that the body reads, then the states that are passed to it.
    states: SmallVec<[When; 2]>,
    arguments: SmallVec<[ArgumentKey; 3]>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
enum ArgumentKey {
    Known(i128),
    Term(Term, bool),
    Address(Value),
}

impl ArgumentKey {
    fn of((operand, arbitrary): &(Operand, Term)) -> Option<Self> {
        match operand {
            _ if *arbitrary != Term::FALSE => None,
            Operand::Truth(truth) => Some(Self::Term(*truth, false)),
            Operand::Integer(Integer::Small(value)) => Some(Self::Known(*value)),
            Operand::Integer(Integer::Symbolic(it)) => Some(Self::Term(it.term, it.layout.signed)),
            Operand::Pointer(Pointer::At { address, moved: Integer::Small(moved) }) if moved.abs() < 1 << 48 => {
                (!address.is_any()).then_some(Self::Address(*address))
            }
            _ => None,
        }
    }
}

impl<'a> Evaluator<'a, '_, '_, '_> {
    pub(super) fn apply(
        &mut self,
        expr: &'a Expr,
        definition: DefinitionId,
        states: &[StateLabel],
        arguments: &'a [Expr],
    ) -> Evaluated<Operand> {
        let mut values = SmallVec::<[(Operand, Term); 3]>::new();
        for argument in arguments {
            let (operand, effects) = self.operand(|this| this.evaluate(argument))?;
            values.push((operand, effects.spoiled(self.solver())));
        }
        let states: SmallVec<[When; 2]> = states.iter().map(|&state| self.when(state)).collect();
        let key = values.iter().map(ArgumentKey::of).collect::<Option<_>>().map(|arguments| {
            let states = [self.when(StateLabel::Ambient)].into_iter().chain(states.iter().copied()).collect();
            ApplicationKey { definition, states, arguments }
        });
        let (result, effects) = match key.as_ref().and_then(|key| self.applications.remembered.get(key)) {
            Some(outcome) => outcome.clone(),
            None => {
                let Some(open_depth) = self.open_depth(definition, &values) else {
                    return Ok(self.skip(expr, Limit::OpenRecursion));
                };
                let watched = key.as_ref().filter(|_| self.context.fails_cycles);
                if watched.is_some_and(|key| !self.applications.keys_under_way.insert(key.clone())) {
                    self.applications.cycles += 1;
                    return Err(Abort::Undefined);
                }
                let (steps_before, cycles_before) = (self.budget.steps_left(), self.applications.cycles);
                let outcome = self.unfold(definition, states, values, open_depth)?;
                watched.inspect(|key| _ = self.applications.keys_under_way.remove(key));
                // A result that hit a cycle depends on the applications around it, so it is not memoised.
                let is_worth_it = steps_before - self.budget.steps_left() >= MIN_STEPS_REMEMBERED
                    && self.applications.cycles == cycles_before;
                if let Some(key) = key.filter(|_| is_worth_it && self.applications.remembered.len() < MAX_REMEMBERED) {
                    self.applications.remembered.insert(key, outcome.clone());
                }
                outcome
            }
        };
        self.merge(Term::TRUE, effects);
        result.ok_or(Abort::Undefined)
    }

    /// The depth of open recursion that this application would reach. `None` if that is past the limits.
    fn open_depth(&mut self, definition: DefinitionId, arguments: &[(Operand, Term)]) -> Option<u32> {
        let Some(&outer) = self.applications.under_way.get(&definition) else { return Some(0) };
        let state = &*self.view.state;
        let is_placed =
            |address: &Value| address.object().map_or(*address == Value::NULL, |id| state.memory.is_placed(id));
        let is_known = |(operand, arbitrary): &(Operand, Term)| match operand {
            _ if *arbitrary != Term::FALSE => false,
            Operand::Truth(truth) => [Term::TRUE, Term::FALSE].contains(truth),
            Operand::Integer(integer) => !matches!(integer, Integer::Symbolic(_)),
            Operand::Real(real) => real.weight() > 0,
            Operand::Pointer(Pointer::At { address, .. }) => is_placed(address) && address.symbol().is_none(),
            Operand::Pointer(_) => false,
        };
        let has_moved = |(new, old): (&(Operand, Term), &(Operand, Term))| match (&new.0, &old.0) {
            (Operand::Pointer(Pointer::At { address, .. }), Operand::Pointer(Pointer::At { address: old, .. })) => {
                is_known(new) && address.object() != old.object()
            }
            _ => false,
        };
        if self.applications.guards == outer.guards
            || arguments.iter().all(is_known)
            || arguments.iter().zip(&self.context.variables[outer.base..]).any(has_moved)
        {
            return Some(outer.open_depth);
        }
        self.applications.open_count += 1;
        (outer.open_depth < MAX_OPEN_NESTING && self.applications.open_count <= MAX_OPEN_APPLICATIONS)
            .then_some(outer.open_depth + 1)
    }

    fn unfold(
        &mut self,
        definition: DefinitionId,
        states: SmallVec<[When; 2]>,
        arguments: SmallVec<[(Operand, Term); 3]>,
        open_depth: u32,
    ) -> Evaluated<(Option<Operand>, Effects)> {
        self.budget.descend().map_err(Abort::OverBudget)?;
        let (base, applications) = (self.context.variables.len(), &mut self.applications);
        self.context.variables.extend(arguments);
        let level = applications
            .under_way
            .insert(definition, OpenApplication { base, guards: applications.guards, open_depth });
        let outer =
            (std::mem::replace(&mut applications.base, base), std::mem::replace(&mut applications.states, states));

        let body = &self.context.history.plan.definitions[definition.0 as usize].body;
        let outcome = self.without_notes(|this| this.scoped(|this| this.evaluate(body)));

        (self.applications.base, self.applications.states) = outer;
        match level {
            Some(level) => self.applications.under_way.insert(definition, level),
            None => self.applications.under_way.remove(&definition),
        };
        self.context.variables.truncate(base);
        self.budget.ascend();
        outcome
    }
}
