//! Library calls with no trace to say what they returned.

use retrocheck_program::ir::{Comparison, Part};
use retrocheck_program::library::{Effect, Formula, Manner, Returns, Row};
use retrocheck_solver::Term;

use super::flow::Results;
use super::{Aside, Halt, Held, Ran};
use crate::machine::Value;
use crate::memory::Kind;
use crate::models::Call;
use crate::monitors::limits::{FORKS, Limit};
use crate::monitors::logic;

const UNFOLLOWED: Halt = Halt::Abandon(Limit::Call);

/// What a search makes of one position: where it ends there, and with what result.
type Finding = (Term, Held);

impl Aside<'_, '_, '_> {
    pub(super) fn library_call(
        &mut self,
        name: &str,
        row: &Row,
        given: &[(Held, u8)],
        results: &[Part],
        guard: Term,
    ) -> Ran<Results> {
        let held = |index: usize| &given[index].0;
        let size = |this: &mut Self, index: usize| {
            let value = given.get(index).map_or(Value::known(u64::MAX), |(held, _)| this.number(held, 64));
            this.scene.memory.settle(value).as_known().ok_or(UNFOLLOWED)
        };
        let result = match name {
            "strlen" | "strnlen" => {
                let limit = size(self, 1)?;
                self.search(limit, Value::known(limit), guard, &mut |this, at, guard| {
                    let byte = this.byte(held(0), at, guard)?;
                    Ok((this.is(Comparison::Eq, byte, Value::NULL), Value::known(at).into()))
                })?
            }
            "strcmp" | "strncmp" | "memcmp" | "bcmp" => {
                let limit = size(self, 2)?;
                self.compare([held(0), held(1)], limit, name.starts_with("str"), guard)?
            }
            "strchr" | "memchr" => {
                let (wanted, limit) = (self.number(held(1), 32), size(self, 2)?);
                self.find(held(0), wanted, limit, name == "strchr", guard)?
            }
            "malloc" | "calloc" => {
                let count = if name == "calloc" { size(self, 1)? } else { 1 };
                let bytes = size(self, 0)?.checked_mul(count).filter(|&bytes| bytes < 1 << 32).ok_or(UNFOLLOWED)?;
                let block = self.make(Kind::Heap, bytes, 16, guard)?;
                block.object().filter(|_| name == "calloc").into_iter().for_each(|id| self.scene.memory.zero(id));
                block.into()
            }
            "free" if matches!(held(0), Held::One(Value::NULL)) || self.end(held(0), Kind::Heap, guard) => {
                Value::ANY.into()
            }
            "memcpy" | "memmove" => {
                let length = size(self, 2)?;
                self.copy(held(0), held(1), length, guard)?;
                held(0).clone()
            }
            _ => return self.by_row(row, given, results, guard),
        };
        Ok(std::iter::once(result).collect())
    }

    /// A function that changes none of the program's memory.
    fn by_row(&mut self, row: &Row, given: &[(Held, u8)], results: &[Part], guard: Term) -> Ran<Results> {
        use Effect::{Bounds, Compares, Measures, Notes, Reads, Searches, Sends, StirsGenerator};
        if !row.effects.iter().all(|it| {
            matches!(
                it,
                Notes(_) | Bounds { .. } | Reads { .. } | Measures { .. } | Compares { .. } | Searches(_) | Sends(_)
            ) || matches!(it, StirsGenerator)
        }) {
            return Err(UNFOLLOWED);
        }
        let reads_memory = matches!(row.returns, Returns::Computed(Formula::ParseInteger { .. } | Formula::ParseFloat));
        let foreseen = (!reads_memory || self.sees_the_present()).then(|| {
            let arguments = given.iter().map(|(held, width)| (self.number(held, *width), *width)).collect();
            Call::new(arguments, results, Vec::new()).foresee(self.scene.memory, self.scene.library, row)
        });
        let values = match (foreseen.flatten(), &row.returns) {
            (Some(values), _) => values.into_iter().take(results.len()).map(Held::from).collect(),
            // Such a result is mostly ignored, as that of `printf` is, and then nothing rests on it.
            (_, Returns::Nothing | Returns::Shape | Returns::EchoOrEof) if row.manner == Manner::System => {
                results.iter().map(|part| self.scene.memory.unknown(part.width.into()).into()).collect()
            }
            (
                _,
                Returns::Nothing
                | Returns::Shape
                | Returns::Input
                | Returns::InputBetween(..)
                | Returns::Computed(_)
                | Returns::Sign,
            ) => results.iter().map(|part| self.guess(part.width, guard).into()).collect(),
            _ => return Err(UNFOLLOWED),
        };
        if row.sets_errno() {
            let (errno, unknown) = (self.scene.memory.errno(), self.scene.memory.unknown(32));
            self.store(&errno.into(), 0, 4, &unknown.into(), guard)?;
        }
        Ok(values)
    }

    fn byte(&mut self, start: &Held, at: u64, guard: Term) -> Ran<Value> {
        let byte = self.load(start, at as i64, 1, guard)?;
        Ok(self.number(&byte, 8))
    }

    fn is(&mut self, comparison: Comparison, a: Value, b: Value) -> Term {
        let truth = self.scene.memory.compare(comparison, a, b, 8);
        self.scene.truth(truth)
    }

    /// Looks at one position after another, each under the condition that the search has got there.
    fn search(
        &mut self,
        limit: u64,
        otherwise: Value,
        mut guard: Term,
        look: &mut dyn FnMut(&mut Self, u64, Term) -> Ran<Finding>,
    ) -> Ran<Held> {
        let (mut undecided, mut last) = (Vec::new(), Some(otherwise.into()));
        for at in 0..limit {
            self.spend(1)?;
            let found =
                if undecided.len() < FORKS as usize { look(self, at, guard) } else { Err(Halt::Abandon(Limit::Forks)) };
            match self.settle(found, guard).map_err(Halt::Spent)? {
                Some((ends, _)) if logic::known(self.solver(), ends) == Some(false) => {}
                Some((ends, result)) if logic::known(self.solver(), ends).is_none() => {
                    guard = logic::and_not(self.solver(), guard, ends);
                    undecided.push((ends, result));
                }
                end => {
                    last = end.map(|(_, result)| result);
                    break;
                }
            }
        }
        let last = last.or_else(|| undecided.pop().map(|(_, result)| result)).ok_or(Halt::Gone)?;
        Ok(undecided.into_iter().rev().fold(last, |later, (ends, result)| self.choose(ends, result, later)))
    }

    fn compare(&mut self, starts: [&Held; 2], limit: u64, is_text: bool, guard: Term) -> Ran<Held> {
        // C promises only the sign.
        let (mut less, mut more) = (None, None);
        self.search(limit, Value::known(0), guard, &mut |this, at, guard| {
            let (a, b) = (this.byte(starts[0], at, guard)?, this.byte(starts[1], at, guard)?);
            let is_nul = if is_text {
                this.is(Comparison::Eq, if b.as_known().is_some() { b } else { a }, Value::NULL)
            } else {
                Term::FALSE
            };
            let (differs, is_less) = (this.is(Comparison::Ne, a, b), this.is(Comparison::Ult, a, b));
            let less =
                *less.get_or_insert_with(|| Value::of(this.solver().unknown_between(32, 1 << 31, u32::MAX.into())));
            let more = *more.get_or_insert_with(|| Value::of(this.solver().unknown_between(32, 1, i32::MAX as u128)));
            let sign = this.choose(is_less, less.into(), more.into());
            Ok((logic::or(this.solver(), differs, is_nul), this.choose(differs, sign, Value::known(0).into())))
        })
    }

    fn find(&mut self, start: &Held, wanted: Value, limit: u64, is_text: bool, guard: Term) -> Ran<Held> {
        let wanted = self.scene.memory.resize(wanted, 32, 8, false);
        self.search(limit, Value::NULL, guard, &mut |this, at, guard| {
            let byte = this.byte(start, at, guard)?;
            let is_found = this.is(Comparison::Eq, byte, wanted);
            let is_nul = if is_text { this.is(Comparison::Eq, byte, Value::NULL) } else { Term::FALSE };
            let here =
                this.by_cases(start, guard, &mut |this, start, _| Ok(this.scene.memory.displace(start, at).into()))?;
            Ok((logic::or(this.solver(), is_found, is_nul), this.choose(is_found, here, Value::NULL.into())))
        })
    }
}
