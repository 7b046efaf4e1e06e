//! `assigns`: whether any byte outside the clause's regions has changed since the saved state.

use std::ops::Range;

use retrocheck_replay::memory::Snapshot;
use retrocheck_replay::{ObjectId, Value};
use retrocheck_solver::{Comparison, Operator as Bits, Term};
use retrocheck_spec::typed::{Expr, Operator, Point, Region};

use super::effects::Evaluated;
use super::memory::Pointer;
use super::{Evaluator, Operand};
use crate::limits::{Limit, MAX_UNCERTAIN_BYTES};
use crate::logic;
use crate::numbers::{Integer, Relation};

/// Bytes that may change, where `guard` is true.
#[derive(Clone)]
struct Allowance {
    guard: Term,
    start: Value,
    bytes: Integer,
    bits: Option<Range<u32>>,
}

#[derive(Default)]
struct Allowed {
    /// The unconditional allowances with known bounds: object, start and end. `tidy` sorts and merges them.
    exact: Vec<(ObjectId, u64, u64)>,
    others: Vec<Allowance>,
}

impl Allowed {
    fn add(&mut self, allowance: Allowance) {
        match (allowance.start.as_exact(), &allowance) {
            (_, Allowance { bytes: Integer::Small(..=0), .. }) => {}
            (Some((id, start)), &Allowance { guard: Term::TRUE, bytes: Integer::Small(bytes), bits: None, .. }) => {
                let start = i128::from(start as i64);
                let [start, end] = [start, start.saturating_add(bytes)].map(|it| it.clamp(0, i64::MAX.into()) as u64);
                self.exact.push((id, start, end));
            }
            _ => self.others.push(allowance),
        }
    }

    fn tidy(&mut self) {
        self.exact.sort_unstable_by_key(|&(id, start, _)| (id.0, start));
        self.exact.dedup_by(|next, last| {
            let touches = next.0 == last.0 && next.1 <= last.2;
            last.2 = if touches { last.2.max(next.2) } else { last.2 };
            touches
        });
    }

    /// The parts of a run of bytes that are not certainly allowed.
    fn gaps(&self, start: Value, length: u64) -> Vec<(Value, u64)> {
        let Some((id, mut at)) = start.as_exact() else { return vec![(start, length)] };
        let (end, mut gaps) = (at.saturating_add(length), Vec::new());
        let first = self.exact.partition_point(|&(other, _, to)| (other.0, to) <= (id.0, at));
        let allowed = self.exact[first..].iter().take_while(|&&(other, from, _)| other == id && from < end);
        for (from, to) in allowed.map(|&(_, from, to)| (from, to)).chain([(end, end)]) {
            gaps.extend((at < from).then(|| (Value::pointer(id, at), from - at)));
            at = to;
        }
        gaps
    }
}

impl<'a> Evaluator<'a, '_, '_, '_> {
    pub(super) fn unchanged(&mut self, expr: &Expr, since: Point, except: &'a [Region]) -> Evaluated<Operand> {
        let Some(snapshot) = self.context.history.saved(since, self.view) else {
            return Ok(self.skip(expr, Limit::NoState));
        };
        let (has_changed, effects) = self.operand(|this| {
            let mut allowed = Allowed::default();
            except.iter().try_for_each(|region| this.allow(region, 0, Term::TRUE, &mut allowed))?;
            this.has_changed(since, snapshot, allowed)
        })?;
        let has_changed = self.havoc(effects.arbitrary, has_changed);
        Ok(Operand::Truth(logic::not(self.solver(), has_changed)))
    }

    /// Adds the region's extent for each value of its variables, from the variable at `depth` inwards.
    fn allow(&mut self, region: &'a Region, depth: usize, guard: Term, allowed: &mut Allowed) -> Evaluated<()> {
        let Some((variable, low, high)) = region.each.get(depth) else {
            let (start, bytes) = self.extent(&region.extent)?;
            return self.allow_cases(
                &start,
                Allowance { guard, start: Value::NULL, bytes, bits: region.bits.clone() },
                allowed,
            );
        };
        let inner = &mut |this: &mut Self, in_range| {
            let guard = logic::and(this.solver(), guard, in_range);
            this.allow(region, depth + 1, guard, allowed)
        };
        let skipped = self.for_each_value(variable, [low, high], inner, &mut |_, (), _| Ok(()))?;
        self.may_fail(&region.extent.start, skipped);
        Ok(())
    }

    fn allow_cases(&mut self, start: &Pointer, allowance: Allowance, allowed: &mut Allowed) -> Evaluated<()> {
        self.spend(1)?;
        match start {
            Pointer::At { address, moved } => {
                let wraps = self.wraps(moved);
                self.give_up_if(wraps, Limit::PointerOffset);
                allowed.add(Allowance { start: self.view.state.with_provenance(*address), ..allowance });
                Ok(())
            }
            Pointer::Either { choice, .. } => {
                let (condition, then, otherwise) = &**choice;
                let guard = logic::and(self.solver(), allowance.guard, *condition);
                self.allow_cases(then, Allowance { guard, ..allowance.clone() }, allowed)?;
                let guard = logic::and_not(self.solver(), allowance.guard, *condition);
                self.allow_cases(otherwise, Allowance { guard, ..allowance }, allowed)
            }
        }
    }

    fn has_changed(&mut self, since: Point, snapshot: Snapshot, mut allowed: Allowed) -> Evaluated<Term> {
        let assigns_scope = &self.context.history.plan.assigns_scopes[&(self.unit, since)];
        if let Some((start, bytes)) =
            assigns_scope.result_bytes.and_then(|bytes| Some((self.view.result_slot()?, bytes)))
        {
            let start = self.view.state.with_provenance(start);
            allowed.add(Allowance { guard: Term::TRUE, start, bytes: Integer::Small(bytes.into()), bits: None });
        }
        allowed.tidy();
        let mut changes = self.view.state.changes_since(snapshot);
        // Of the call's stack objects, only those count that its variables are or point to. The rest are temporaries.
        let mut hidden = self.view.own_objects.to_vec();
        for &local in &assigns_scope.locals {
            let (now, outer) = (self.view.in_register(local), self.view.snapshot.replace(snapshot));
            let then = self.view.in_register(local);
            self.view.snapshot = outer;
            let named = now.map(|(value, _)| value).or_else(|| self.view.local(local)).and_then(Value::object);
            hidden.retain(|&object| Some(object) != named);
            if let Some((_, width)) = now.filter(|&(value, _)| now != then || value == Value::ANY) {
                changes.written.extend(self.view.local(local).map(|address| (address, width.div_ceil(8).into())));
            }
        }
        self.spend(changes.written.len() as u64)?;

        let is_partial = changes.is_partial || self.context.history.has_lost_ghosts();
        let mut any = if is_partial { self.solver().unknown(1) } else { Term::FALSE };
        for (start, length) in changes.written {
            let Some(id) = start.object().filter(|id| !hidden.contains(id)) else { continue };
            for (start, length) in allowed.gaps(start, length) {
                let mut differs = self.differs(start, length, snapshot, &allowed)?;
                if differs != Term::FALSE && self.view.state.memory.may_stand_for_newer(id, snapshot, &hidden) {
                    let is_older = self.solver().unknown(1);
                    differs = logic::and(self.solver(), differs, is_older);
                }
                any = logic::or(self.solver(), any, differs);
            }
            if any == Term::TRUE {
                break;
            }
        }
        Ok(any)
    }

    /// The allowances that may overlap the bytes from `start` on, each with the offset of `start` within it.
    fn near(&mut self, start: Value, allowed: &Allowed) -> Evaluated<Vec<(Allowance, Integer)>> {
        self.spend((allowed.exact.len() + allowed.others.len()) as u64)?;
        let is_settled = |id| start.as_exact().is_some_and(|(own, _)| own == id);
        let exact = allowed.exact.iter().filter(|&&(id, ..)| !is_settled(id)).map(|&(id, from, to)| Allowance {
            guard: Term::TRUE,
            start: Value::pointer(id, from),
            bytes: Integer::Small((to - from).into()),
            bits: None,
        });
        let all = exact.chain(allowed.others.iter().cloned());
        Ok(all.filter_map(|it| self.displacement(it.start, start).map(|distance| (it, distance))).collect())
    }

    fn holds_bytes(&mut self, (allowance, distance): &(Allowance, Integer), offset: u64, length: u64) -> Term {
        let first = self.calculate(distance, Operator::Add, &Integer::Small(offset.into()));
        let last_start = self.calculate(&allowance.bytes, Operator::Subtract, &Integer::Small(length.into()));
        let is_inside = self.is_between(&Integer::ZERO, &first, &last_start);
        logic::and(self.solver(), allowance.guard, is_inside)
    }

    fn differs(&mut self, start: Value, length: u64, snapshot: Snapshot, allowed: &Allowed) -> Evaluated<Term> {
        let near = self.near(start, allowed)?;
        let is_allowed = near.iter().filter(|(it, _)| it.bits.is_none()).fold(Term::FALSE, |any, allowance| {
            let holds = self.holds_bytes(allowance, 0, length);
            logic::or(self.solver(), any, holds)
        });
        let (mut any, mut done) = (Term::FALSE, 0);
        while done < length && any != Term::TRUE && is_allowed != Term::TRUE {
            self.spend(1 + near.len() as u64)?;
            if done >= MAX_UNCERTAIN_BYTES && !near.is_empty() {
                let (unknown, is_open) = (self.solver().unknown(1), logic::not(self.solver(), is_allowed));
                self.mark_inexact(Limit::Bytes, is_open);
                any = logic::or(self.solver(), any, unknown);
                break;
            }
            let at = self.view.advance(start, Value::known(done));
            let aligned = at.as_exact().map_or(3, |(_, offset)| offset.trailing_zeros());
            let bytes = 1 << aligned.min(3).min((length - done).ilog2());
            let (new, outer) = (self.view.read(at, bytes).value, self.view.snapshot.replace(snapshot));
            let old = self.view.read(at, bytes).value;
            self.view.snapshot = outer;
            let differs = match near.is_empty() || old == new {
                true => self.view.state.relate(Comparison::Ne, old, new, bytes * 8),
                false => Value::of(self.differs_by_byte([old, new], bytes, done, &near)),
            };
            let differs = self.view.truth(differs);
            (any, done) = (logic::or(self.solver(), any, differs), done + u64::from(bytes));
        }
        Ok(logic::and_not(self.solver(), any, is_allowed))
    }

    fn differs_by_byte(&mut self, values: [Value; 2], bytes: u32, offset: u64, near: &[(Allowance, Integer)]) -> Term {
        let [old, new] = values.map(|value| self.view.term(value, bytes * 8));
        let (flipped, zero) = (self.solver().binary(Bits::Xor, old, new), self.solver().constant(8, 0));
        (0..bytes).fold(Term::FALSE, |any, byte| {
            let (mut forbidden, at) = (self.solver().extract(flipped, byte * 8, 8), offset + u64::from(byte));
            for entry in near {
                for (applies, mask) in self.masks(entry, at) {
                    let others = self.solver().constant(8, (!mask).into());
                    let cleared = self.solver().and(forbidden, others);
                    forbidden = self.solver().choose(applies, cleared, forbidden);
                }
            }
            let differs = self.solver().compare(Comparison::Ne, forbidden, zero);
            logic::or(self.solver(), any, differs)
        })
    }

    /// The bit masks that an allowance covers in the byte at `offset`, each with the condition under which it does.
    fn masks(&mut self, entry: &(Allowance, Integer), offset: u64) -> Vec<(Term, u8)> {
        let (allowance, distance) = entry;
        let Some(bits) = &allowance.bits else { return vec![(self.holds_bytes(entry, offset, 1), u8::MAX)] };
        let masks = (bits.start / 8..bits.end.div_ceil(8)).map(|byte| {
            let is_there = self.test(distance, Relation::EQ, &Integer::Small(i128::from(byte) - i128::from(offset)));
            let mask = (0..8).filter(|bit| bits.contains(&(byte * 8 + bit))).map(|bit| 1 << bit).sum();
            (logic::and(self.solver(), allowance.guard, is_there), mask)
        });
        masks.collect()
    }
}
