//! Library calls under a guard. Each is predicted from its row, for each case of its pointers and lengths.

use retrocheck_program::ir::{Comparison, Part};
use retrocheck_program::library::{Effect, EffectClass, Quantity, Returns, Row};
use retrocheck_replay::Value;
use retrocheck_replay::interpreter::Storage;
use retrocheck_replay::libc::{self, Address, Call, KnownCall, Prediction, Stored, Write};
use retrocheck_replay::memory::{Kind, Version};
use smallvec::{SmallVec, smallvec};

use super::flow::Results;
use super::scans::GuardedScanner;
use super::{Executed, GuardedValue, Halt, Merger, UNFOLLOWED};
use crate::limits::{Limit, MAX_FORKS};

/// The scalars of all arguments in a row, each with its width.
pub(super) type Arguments = SmallVec<[(GuardedValue, u8); 6]>;

/// The same, in one case of the objects that they point to.
type PlainArguments = SmallVec<[(Value, u8); 6]>;

/// A larger allocation may well fail.
const MAX_BLOCK_BYTES: u64 = 1 << 32;

impl Merger<'_, '_, '_> {
    pub(super) fn call_by_row(&mut self, row: &Row, arguments: &Arguments, results: &[Part]) -> Executed<Results> {
        if !libc::is_predictable(row) {
            self.guard_arguments(row, arguments)?;
            if libc::converts_text(row)
                && let Some(result) = self.convert_known_text(row, arguments, results)?
            {
                return Ok(smallvec![result.into()]);
            }
            return self.approximate(row, arguments, results);
        }
        let result = self.by_argument_cases(arguments, SmallVec::new(), &mut |this, arguments| {
            this.measure(&Prediction::new(row, arguments, results), &row.effects)
        })?;
        Ok(smallvec![result])
    }

    /// Does something for each combination of the objects that the arguments may point to.
    fn by_argument_cases(
        &mut self,
        rest: &[(GuardedValue, u8)],
        chosen: PlainArguments,
        action: &mut dyn FnMut(&mut Self, PlainArguments) -> Executed<GuardedValue>,
    ) -> Executed<GuardedValue> {
        let Some(((argument, width), rest)) = rest.split_first() else { return action(self, chosen) };
        let argument = self.simplified(argument, *width);
        self.by_cases(&argument, &mut |this, value| {
            let mut chosen = chosen.clone();
            chosen.push((this.view.state.simplify(value), *width));
            this.by_argument_cases(rest, chosen, action)
        })
    }

    /// Runs the scans among `effects`, and finishes the call for each of their outcomes.
    fn measure(&mut self, call: &Prediction, effects: &[Effect]) -> Executed<GuardedValue> {
        let Some((effect, rest)) = effects.split_first() else { return self.finish(call.clone()) };
        if !libc::is_scan(effect) {
            return self.measure(call, rest);
        }
        let is_in_c_locale = self.view.libc.is_in_c_locale();
        let measured = call.measure(&mut GuardedScanner { merger: self, call }, effect, is_in_c_locale)?;
        let (quantity, outcome) = measured.ok_or(UNFOLLOWED)?;
        // Such a call, like `strlen`, does nothing else, so its cases need not be told apart.
        if quantity == Quantity::Result {
            return Ok(self.collapse(&outcome, 64).into());
        }
        self.by_sides(&outcome, &mut |this, outcome| {
            this.by_values(outcome, &mut |this, number| {
                let mut call = call.clone();
                call.add(quantity.clone(), number);
                this.measure(&call, rest)
            })
        })
    }

    /// Does something for each value in the range of a number.
    fn by_values(
        &mut self,
        number: Value,
        action: &mut dyn FnMut(&mut Self, u64) -> Executed<GuardedValue>,
    ) -> Executed<GuardedValue> {
        let (least, most) = self.view.state.bounds(number);
        if most - least > MAX_FORKS.into() {
            return Err(Halt::Abandon(Limit::Forks));
        }
        let cases = (least..most).rev().fold(Value::known(most).into(), |later, candidate| {
            let is_this = self.view.state.compare(Comparison::Eq, number, Value::known(candidate), 64);
            let is_this = self.view.truth(is_this);
            self.choose(is_this, Value::known(candidate).into(), later)
        });
        self.by_sides(&cases, &mut |this, candidate| action(this, candidate.bits))
    }

    /// Makes the result and the writes of a call whose quantities are all known.
    fn finish(&mut self, mut call: Prediction) -> Executed<GuardedValue> {
        call.complete();
        let writes = call.writes(self.view.state).filter(|_| !call.may_overlap(self.view.state)).ok_or(UNFOLLOWED)?;
        let result = match &call.row().returns {
            Returns::Heap { size, zeroed } => {
                let bytes = call.block_size(size).filter(|&bytes| bytes < MAX_BLOCK_BYTES).ok_or(UNFOLLOWED)?;
                let block = self.make_object(Kind::Heap, bytes, 16)?;
                block.object().filter(|_| *zeroed).into_iter().for_each(|id| self.view.state.memory.zero(id));
                block
            }
            _ => call.result(self.view.state, self.view.libc).ok_or(UNFOLLOWED)?,
        };
        let pointer = |this: &mut Self, Address { argument, offset }| {
            GuardedValue::from(this.view.state.displace(argument.map_or(result, |it| call.argument(it)), offset))
        };
        for write in writes {
            match write {
                Write::Copy { to, from, length } => {
                    let (to, from) = (pointer(self, to), pointer(self, from));
                    self.copy(&to, &from, Value::known(length), true)?;
                }
                Write::Fill { at, byte, length } => {
                    let at = pointer(self, at);
                    self.fill(&at, byte, Value::known(length))?;
                }
            }
        }
        for effect in &call.row().effects {
            if let Effect::Frees(block) = effect {
                self.free(call.argument(*block))?;
            }
        }
        Ok(result.into())
    }

    /// Calls a function that has no prediction, if it changes none of the program's memory. Its result is unknown
    /// unless a formula gives it.
    fn approximate(&mut self, row: &Row, arguments: &Arguments, results: &[Part]) -> Executed<Results> {
        if !row.effects.iter().all(only_reads) {
            return Err(UNFOLLOWED);
        }
        // A formula on text would read the run's memory, and not what the call sees.
        let by_formula = (!libc::converts_text(row)).then(|| {
            let arguments = arguments.iter().map(|(it, width)| (self.number(it, *width), *width)).collect();
            Call::new(arguments, results, Vec::new()).result_from_arguments(self.view.state, self.view.libc, row)
        });
        let values = match (by_formula.flatten(), &row.returns) {
            (Some(values), _) => values.into_iter().take(results.len()).map(GuardedValue::from).collect(),
            // Such a result is mostly ignored, as that of `printf` is, and then nothing rests on it.
            (_, Returns::Nothing | Returns::Shape | Returns::EchoOrEof) if row.effect_class == EffectClass::System => {
                results.iter().map(|part| self.view.state.unknown(part.width.into()).into()).collect()
            }
            (
                _,
                Returns::Nothing
                | Returns::Shape
                | Returns::Input
                | Returns::InputBetween(..)
                | Returns::Computed(_)
                | Returns::Sign,
            ) => results.iter().map(|part| self.unknown(part.width).into()).collect(),
            _ => return Err(UNFOLLOWED),
        };
        self.havoc_errno(row).map(|()| values)
    }

    /// Makes the stores of a call such as `sprintf` or `strtol`, and gives its result, if all follows from known values.
    fn convert_known_text(&mut self, row: &Row, arguments: &Arguments, results: &[Part]) -> Executed<Option<Value>> {
        let given: SmallVec<[Value; 6]> = arguments.iter().map(|(it, width)| self.number(it, *width)).collect();
        let (objects, memory) = (given.iter().filter_map(|it| it.object()), &self.view.state.memory);
        let is_writable = |id| !memory.block(Version { id, holder: id }).read_only;
        // The private copies of two objects would hide that they overlap.
        if objects.clone().any(|a| is_writable(a) && objects.clone().any(|b| a != b && memory.may_overlap(a, b))) {
            return Ok(None);
        }
        let seen = given.iter().zip(arguments).map(|(&value, &(_, width))| {
            Some((if value.object().is_some() { self.as_the_call_sees(value)? } else { value }, width))
        });
        let call = seen.collect::<Option<_>>().map(|seen| Call::new(seen, results, Vec::new()));
        let Some(KnownCall { result, stores }) =
            call.and_then(|it| it.deduce_whole(self.view.state, self.view.libc, row))
        else {
            return Ok(None);
        };
        for (target, stored) in stores {
            let target = given[usize::from(target)];
            match stored {
                Stored::Bytes(bytes) => {
                    self.spend(bytes.len() as u64)?;
                    (0..)
                        .zip(bytes)
                        .try_for_each(|(at, byte)| self.store_private(target, at, 1, Value::known(byte.into())))?;
                }
                Stored::Pointer { argument, offset } => {
                    let pointer = self.view.state.displace(given[usize::from(argument)], offset);
                    self.store_private(target, 0, 8, pointer)?;
                }
            }
        }
        self.havoc_errno(row).map(|()| Some(result))
    }

    fn havoc_errno(&mut self, row: &Row) -> Executed<()> {
        if !row.sets_errno() {
            return Ok(());
        }
        let (errno, unknown) = (self.view.state.memory.errno(), self.view.state.unknown(32));
        self.store_private(errno, 0, 4, unknown)
    }
}

fn only_reads(effect: &Effect) -> bool {
    use Effect::{Bounds, Notes, Reads, Sends, StirsGenerator};
    libc::is_scan(effect) || matches!(effect, Notes(_) | Bounds { .. } | Reads { .. } | Sends(_) | StirsGenerator)
}
