//! `\valid` and the other memory predicates. Each goes by the pointer's provenance, even if it is out of bounds.

use retrocheck_program::ir::IntOperator;
use retrocheck_replay::Value;
use retrocheck_replay::memory::{Access, Block, Kind, Version};
use retrocheck_replay::state::RequiredRange;
use retrocheck_solver::{Comparison, Term};
use retrocheck_spec::typed::{Expr, Extent, Operator, PointerFact, Requirement};

use super::effects::{Effects, Evaluated};
use super::memory::Pointer;
use super::{Evaluator, Operand};
use crate::limits::{Limit, MAX_UNCERTAIN_BYTES};
use crate::logic;
use crate::numbers::{Integer, Layout, Relation};

const OFFSET: Layout = Layout { width: 64, signed: true };

impl<'a> Evaluator<'a, '_, '_, '_> {
    pub(super) fn extent(&mut self, extent: &'a Extent) -> Evaluated<(Pointer, Integer)> {
        Ok((self.pointer(&extent.start)?, self.integer(&extent.bytes)?))
    }

    /// Evaluates a predicate, whose result is unknown where an operand is arbitrary.
    fn decide(&mut self, part: impl FnOnce(&mut Self) -> Evaluated<Operand>) -> Evaluated<Term> {
        let (Operand::Truth(truth), effects) = self.operand(part)? else { unreachable!("a predicate is a boolean") };
        Ok(self.havoc(effects.arbitrary, truth))
    }

    fn truth_of(&mut self, known: Option<bool>) -> Term {
        known.map_or_else(|| self.solver().unknown(1), logic::constant)
    }

    pub(super) fn meets(&mut self, requirement: Requirement, extent: &'a Extent) -> Evaluated<Term> {
        self.decide(|this| {
            let (pointer, bytes) = this.extent(extent)?;
            let is_empty = this.test(&bytes, Relation::LE, &Integer::ZERO);
            this.branch(is_empty, &mut |this, is_empty| match is_empty {
                true => Ok(Operand::Truth(Term::TRUE)),
                false => this.by_case(&pointer, &mut |this, address, moved| {
                    this.note_required_range(extent, address, &bytes);
                    let (wraps, meets) = (this.wraps(moved), this.meets_at(requirement, address, &bytes)?);
                    Ok(Operand::Truth(logic::and_not(this.solver(), meets, wraps)))
                }),
            })
        })
    }

    fn note_required_range(&mut self, extent: &Extent, address: Value, bytes: &Integer) {
        let required = &mut self.view.state.required;
        let Some(object) = address.object().filter(|_| required.is_in_precondition) else { return };
        let start = address.offset().as_known().map_or(0, |offset| i128::from(offset as i64));
        let bytes =
            if let Integer::Small(bytes) = bytes { u64::try_from(bytes.saturating_add(start)).ok() } else { None };
        let (predicate, guard) = (std::ptr::from_ref(extent).addr(), Term::TRUE);
        required.ranges.push(RequiredRange { predicate, object, bytes, guard, is_read: false, is_fixed: false });
        self.view.state.aliasing.require_size(object, bytes.unwrap_or(u64::MAX));
    }

    fn meets_at(&mut self, requirement: Requirement, address: Value, bytes: &Integer) -> Evaluated<Term> {
        let (version, offset) = match self.view.locate(address) {
            Ok(found) => found,
            Err(is_null) => {
                let is_null = self.view.truth(is_null);
                return Ok(logic::not(self.solver(), is_null));
            }
        };
        let block = self.view.state.memory.block(version);
        if block.alive == Some(false) || (block.read_only && requirement == Requirement::Writable) {
            return Ok(Term::FALSE);
        }
        let start = self.number(offset, OFFSET);
        let is_inside = match block.size {
            Some(size) => {
                let last_start = self.calculate(&Integer::Small(size.into()), Operator::Subtract, bytes);
                let before = self.margins(version.id).map_or(Integer::ZERO, |[it, _]| self.number(it, OFFSET));
                let first_start = self.calculate(&Integer::ZERO, Operator::Subtract, &before);
                self.is_between(&first_start, &start, &last_start)
            }
            None => self.unknown_unless_null(version, offset),
        };
        let alive = self.truth_of(block.alive);
        self.view.state.memory.journal_doubt(version.holder, Some(alive));
        let is_there = logic::and(self.solver(), alive, is_inside);
        let access = if requirement == Requirement::Writable { Access::Write } else { Access::Read };
        let is_allowed = self.is_allowed(version, access, &start, bytes)?;
        let is_valid = logic::and(self.solver(), is_there, is_allowed);
        if requirement != Requirement::Initialised {
            let is_writable = self.ask_writable(version.id);
            return Ok(if access == Access::Write {
                logic::and(self.solver(), is_valid, is_writable)
            } else {
                is_valid
            });
        }
        if is_valid == Term::FALSE {
            return Ok(is_valid);
        }
        self.doubt_if_undone(address);
        // Where the extent is unknown so is the answer, unless a byte was never written.
        let is_written = self.is_written(version, &start, bytes, block.size.unwrap_or(MAX_UNCERTAIN_BYTES))?;
        Ok(logic::and(self.solver(), is_valid, is_written))
    }

    /// Whether page protection and `const` allow the access to these bytes.
    fn is_allowed(&mut self, version: Version, access: Access, start: &Integer, bytes: &Integer) -> Evaluated<Term> {
        let mut all = Term::TRUE;
        for (from, to, is_forbidden) in self.view.state.memory.restricted_runs(version, access) {
            self.spend(1)?;
            let first_start = self.calculate(&Integer::Small(i128::from(from) + 1), Operator::Subtract, bytes);
            let touches = self.is_between(&first_start, start, &Integer::Small(i128::from(to) - 1));
            let is_forbidden = self.truth_of(is_forbidden.then_some(true));
            let fails = logic::and(self.solver(), touches, is_forbidden);
            all = logic::and_not(self.solver(), all, fails);
        }
        Ok(all)
    }

    fn unknown_unless_null(&mut self, version: Version, offset: Value) -> Term {
        let is_null = self.view.state.is_faulty(version, offset, 0);
        let (is_null, unknown) = (self.view.truth(is_null), self.solver().unknown(1));
        self.view.state.memory.journal_doubt(version.holder, Some(unknown));
        logic::and_not(self.solver(), unknown, is_null)
    }

    /// Whether the bytes are initialised. Those at or past `size` are ignored.
    fn is_written(&mut self, version: Version, start: &Integer, bytes: &Integer, size: u64) -> Evaluated<Term> {
        let end = self.calculate(start, Operator::Add, bytes);
        let clamped = |bound: num_bigint::BigInt| u64::try_from(bound.clamp(0.into(), size.into())).unwrap_or(size);
        let (first, last) = (clamped(start.bounds().low), clamped(end.bounds().high));
        let length = last.saturating_sub(first);
        self.spend(length / 16)?;
        let all = self.view.state.are_initialised(version, first, length);
        if all == Term::TRUE || matches!((start, &end), (Integer::Small(_), Integer::Small(_))) {
            return Ok(all);
        }
        if length > MAX_UNCERTAIN_BYTES {
            return Ok(self.unknown_truth(Limit::Bytes));
        }
        let (mut all, last_byte) = (Term::TRUE, self.calculate(&end, Operator::Subtract, &Integer::ONE));
        for at in first..last {
            let is_written = self.view.state.are_initialised(version, at, 1);
            if is_written != Term::TRUE {
                let is_asked = self.is_between(start, &Integer::Small(at.into()), &last_byte);
                let is_missing = logic::and_not(self.solver(), is_asked, is_written);
                all = logic::and_not(self.solver(), all, is_missing);
            }
        }
        Ok(all)
    }

    /// How many bytes `to` is past `from`. `None` if they are in objects that cannot overlap.
    pub(super) fn displacement(&mut self, from: Value, to: Value) -> Option<Integer> {
        let [from, to] = [from, to].map(|pointer| self.view.state.with_provenance(pointer));
        let is_apart = match (from.object(), to.object()) {
            (Some(a), Some(b)) => a != b && !self.view.state.memory.may_overlap(a, b),
            (Some(id), None) | (None, Some(id)) => {
                self.view.state.memory.is_placed(id) && !from.is_any() && !to.is_any()
            }
            (None, None) => false,
        };
        let distance = (!is_apart).then(|| self.view.distance(to, from))?;
        Some(self.number(distance, OFFSET))
    }

    pub(super) fn separated(&mut self, a: &'a Extent, b: &'a Extent) -> Evaluated<Term> {
        self.decide(|this| {
            let ((a, a_bytes), (b, b_bytes)) = (this.extent(a)?, this.extent(b)?);
            this.by_cases([&a, &b], &mut |this, a, b| {
                let Some(distance) = this.displacement(a, b) else {
                    return Operand::Truth(this.note_apart([(a, &a_bytes), (b, &b_bytes)]));
                };
                let b_end = this.calculate(&distance, Operator::Add, &b_bytes);
                let ways = [
                    (&a_bytes, &Integer::ZERO),
                    (&b_bytes, &Integer::ZERO),
                    (&a_bytes, &distance),
                    (&b_end, &Integer::ZERO),
                ];
                Operand::Truth(ways.into_iter().fold(Term::FALSE, |any, (less, more)| {
                    let way = this.test(less, Relation::LE, more);
                    logic::or(this.solver(), any, way)
                }))
            })
        })
    }

    /// Whether extents in two distinct objects are separated. Symbolic execution also notes this, for its inputs.
    fn note_apart(&mut self, extents: [(Value, &Integer); 2]) -> Term {
        if !self.view.state.aliasing.is_tracked() {
            return Term::TRUE;
        }
        let [a, b] = extents.map(|(start, bytes)| {
            let bytes = bytes.bits(self.solver(), 64);
            (start, self.view.state.value(bytes))
        });
        self.view.state.note_apart(a, b)
    }

    pub(super) fn pointer_fact(&mut self, fact: PointerFact, pointer: &'a Expr) -> Evaluated<Operand> {
        let (pointer, effects) = self.operand(|this| this.pointer(pointer))?;
        let of_pointer = |this: &mut Self| {
            this.merge(Term::TRUE, Effects { arbitrary: effects.arbitrary, ..Effects::NONE });
            this.by_case(&pointer, &mut |this, address, moved| {
                let wraps = this.wraps(moved);
                this.give_up_if(wraps, Limit::PointerOffset);
                let found = this
                    .view
                    .locate(address)
                    .map(|(version, offset)| (version, offset, this.view.state.memory.block(version)));
                let margins = found.as_ref().ok().and_then(|(version, ..)| {
                    this.note_measured(version.id, fact);
                    this.margins(version.id)
                });
                let [before, after] = margins.unwrap_or([Value::known(0); 2]);
                match fact {
                    PointerFact::Freeable => Ok(Operand::Truth(this.is_freeable(found))),
                    PointerFact::BlockLength => {
                        let margin = this.view.state.binary(IntOperator::Add, before, after, 64);
                        this.block_length(found, margin, effects.arbitrary)
                    }
                    PointerFact::Base | PointerFact::Offset => {
                        let (base, offset) = match found {
                            Ok((version, offset, block)) if block.has_known_start => {
                                let state = &mut *this.view.state;
                                let start = state.binary(IntOperator::Sub, Value::known(0), before, 64);
                                (start.within(version.id), state.binary(IntOperator::Add, offset, before, 64))
                            }
                            Err(_) if !address.is_any() => (Value::NULL, address),
                            _ => [(); 2].map(|()| Value::of(this.solver().unknown(64))).into(),
                        };
                        let offset = Operand::Integer(this.number(offset, OFFSET));
                        Ok(if fact == PointerFact::Base { Operand::Pointer(base.into()) } else { offset })
                    }
                }
            })
        };
        if fact == PointerFact::Freeable { self.decide(of_pointer).map(Operand::Truth) } else { of_pointer(self) }
    }

    fn is_freeable(&mut self, found: Result<(Version, Value, Block), Value>) -> Term {
        match found {
            Err(is_null) => self.truth_of(is_null.as_known().map(|_| false)),
            Ok((version, offset, Block { kind: Kind::Heap, alive, .. })) => {
                let (alive, is_start) = (self.truth_of(alive), self.view.compare(Comparison::Eq, offset, Value::NULL));
                let (is_start, is_block) = (logic::and(self.solver(), alive, is_start), self.ask_freeable(version.id));
                logic::and(self.solver(), is_start, is_block)
            }
            Ok((version, offset, Block { alive: None, .. })) => self.unknown_unless_null(version, offset),
            Ok(_) => Term::FALSE,
        }
    }

    fn block_length(
        &mut self,
        found: Result<(Version, Value, Block), Value>,
        margin: Value,
        arbitrary: Term,
    ) -> Evaluated<Operand> {
        let (is_gone, size) = match found {
            Err(is_null) => (self.view.truth(is_null), None),
            Ok((version, _, block)) => {
                let is_gone = self.view.state.is_faulty(version, Value::NULL, 0);
                (self.view.truth(is_gone), block.size)
            }
        };
        self.fail_if(is_gone, arbitrary)?;
        let size = size.map_or_else(|| Value::of(self.solver().unknown_between(64, 0, i64::MAX as u128)), Value::known);
        let size = self.view.state.binary(IntOperator::Add, size, margin, 64);
        Ok(Operand::Integer(self.number(size, Layout { width: 64, signed: false })))
    }
}
