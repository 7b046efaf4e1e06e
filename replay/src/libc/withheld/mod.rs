//! Library calls whose lengths, positions and results the trace withholds, because they may be secret.
//!
//! Before the row is applied, replay works out what it can of them from the bytes in memory. What stays open gets a
//! range that the real number is always in, and the row's effects are applied to all that the range allows.

mod known_text;
mod scanf;
mod scans;
mod sprintf;
mod tokens;
mod writes;

use retrocheck_program::ir::{Comparison, IntOperator};
use retrocheck_program::library::{Effect, Formula, Quantity, Returns, Row, end_of_numeral};
use smallvec::SmallVec;

pub use self::known_text::{KnownCall, Stored, converts_text};
use self::scans::TermScanner;
use super::formulas::known_prefix;
use super::ranges::Range;
use super::{Call, Failure, LibcState, numerals};
use crate::state::State;
use crate::stop::Stop;
use crate::value::Value;

/// What replay has worked out in place of a call's log.
#[derive(Default)]
pub struct Deductions {
    /// The bounds of quantities. The last entry for a quantity is its narrowest.
    pub(super) ranges: Vec<(Quantity, Range)>,
    /// Quantities as 64-bit terms over the unknown bytes that they depend on.
    values: Vec<(Quantity, Value)>,
    /// What the call wrote where the argument at that position points.
    written: Vec<(u8, Vec<u8>)>,
}

impl Deductions {
    pub fn range(&self, quantity: &Quantity) -> Option<Range> {
        self.ranges.iter().rev().find(|(it, _)| it == quantity).map(|&(_, range)| range)
    }

    fn value(&self, quantity: &Quantity) -> Option<Value> {
        self.values.iter().find(|(it, _)| it == quantity).map(|&(_, value)| value)
    }

    pub fn number(&self, quantity: &Quantity) -> Option<u64> {
        self.range(quantity)?.only()
    }

    pub fn written(&self, at: &Quantity) -> Option<&[u8]> {
        self.written.iter().find(|(index, _)| *at == Quantity::Argument(*index)).map(|(_, bytes)| &bytes[..])
    }

    fn set(&mut self, quantity: Quantity, number: i64) {
        self.ranges.push((quantity, Range::point(number)));
    }
}

impl Call<'_> {
    /// Notes the ranges of the arguments that are unknown numbers.
    pub(super) fn bound_arguments(&mut self, state: &State) {
        let arguments = (0..=u8::MAX).zip(&self.arguments);
        for (index, &(value, width)) in arguments.filter(|(_, (it, _))| it.object().is_none() && it.symbol().is_some())
        {
            self.deduced.ranges.push((Quantity::Argument(index), Range::of(state, value, width)));
        }
    }

    /// Works out what it can of the withheld quantities. It must run before the effects, while memory is as the call
    /// found it.
    pub(super) fn deduce(&mut self, state: &mut State, libc: &LibcState, row: &Row) {
        for effect in &row.effects {
            match effect {
                Effect::PrintsText(format) => _ = self.deduce_sprintf(state, libc, row, *format),
                Effect::ScansText => _ = self.deduce_sscanf(state, libc),
                _ if let Some((quantity, value)) = self.scanned(state, libc, effect) => {
                    self.deduced.ranges.push((quantity.clone(), Range::of(state, value, 64)));
                    self.deduced.values.push((quantity, value));
                }
                _ => {}
            }
        }
        for effect in &row.effects {
            if let Effect::Bounds { quantity, least, most } = effect {
                let range = self.range(quantity).within(self.range(least), self.range(most));
                self.deduced.ranges.push((quantity.clone(), range));
            }
        }
        if let Some(length) = self.numeral_length(state, libc, &row.returns) {
            self.deduced.set(end_of_numeral(), length as i64 + 1);
        }
    }

    /// The quantity that an effect measures, with its value.
    fn scanned(&self, state: &mut State, libc: &LibcState, effect: &Effect) -> Option<(Quantity, Value)> {
        let pointers: SmallVec<[Value; 6]> = self.arguments.iter().map(|&(value, _)| value).collect();
        self.measure(&mut TermScanner { state, pointers: &pointers }, effect, libc.is_in_c_locale()).ok()?
    }

    fn numeral_length(&self, state: &mut State, libc: &LibcState, returns: &Returns) -> Option<usize> {
        match *returns {
            Returns::Computed(Formula::ParseInteger { signed }) => {
                let base = self.arguments.get(2)?.0.as_known()?;
                numerals::integer(&known_prefix(state, self.argument(0)), base, signed)?.length
            }
            Returns::Computed(Formula::ParseFloat) if libc.is_in_c_locale() => {
                numerals::float(&known_prefix(state, self.argument(0)), self.results[0].width)?.length
            }
            _ => None,
        }
    }

    /// A quantity as 64 bits, which are unknown unless its range has one member.
    fn deduced_value(&self, state: &mut State, quantity: &Quantity) -> Value {
        self.deduced.value(quantity).unwrap_or_else(|| self.range(quantity).member(state))
    }

    /// Null if `position` is 0, or else the pointer that is one less than that past `base`.
    fn pointer_at(&self, state: &mut State, base: Value, position: &Quantity) -> Result<Value, Stop> {
        let range = self.range(position).as_offset();
        if let Some(position) = range.only() {
            return Ok(position.checked_sub(1).map_or(Value::NULL, |offset| state.displace(base, offset)));
        }
        let position = self.deduced.value(position).unwrap_or_else(|| range.member(state));
        // An unknown of its own has bounds, which `position - 1` would lose by wrapping around.
        let offset = Range { least: range.least.max(1) - 1, most: range.most - 1 }.member(state);
        let (pointer, next) =
            (state.offset(base, offset, 1), state.binary(IntOperator::Add, offset, Value::known(1), 64));
        let [is_null, is_there] = [Value::known(0), next].map(|it| state.compare(Comparison::Eq, position, it, 64));
        let is_either = state.binary(IntOperator::Or, is_null, is_there, 1);
        state.assume(is_either, true)?;
        Ok(if range.least > 0 { pointer } else { state.unless_null(is_null, pointer) })
    }

    /// The result, from what was deduced. `None` if the ordinary model has all that it needs.
    pub(super) fn withheld_result(
        &self,
        state: &mut State,
        libc: &mut LibcState,
        returns: &Returns,
    ) -> Result<Option<Value>, Failure> {
        let is_open = |quantity: Quantity| self.number(&quantity).is_err();
        let narrowed = |state: &mut State, value| state.resize(value, 64, self.results[0].width, false);
        Ok(Some(match *returns {
            _ if self.logged_result().is_some() => return Ok(None),
            Returns::Shape => {
                let value = self.deduced_value(state, &Quantity::Result);
                narrowed(state, value)
            }
            Returns::ByteOrEof if self.has_failed().is_err() => {
                let value = Range { least: -1, most: 255 }.member(state);
                narrowed(state, value)
            }
            Returns::Sign if is_open(Quantity::Result.sign()) => {
                let sign = self.deduced_value(state, &Quantity::Result.sign());
                let result = state.unknown(self.results[0].width.into());
                for (comparison, code) in [(Comparison::Slt, 0), (Comparison::Eq, 1)] {
                    let of_result = state.compare(comparison, result, Value::known(0), self.results[0].width);
                    let of_sign = state.compare(Comparison::Eq, sign, Value::known(code), 64);
                    let agree = state.compare(Comparison::Eq, of_result, of_sign, 1);
                    state.assume(agree, true)?;
                }
                result
            }
            Returns::Inside(index) => {
                self.pointer_at(state, self.argument(index), &Quantity::Result.position_in(Quantity::Argument(index)))?
            }
            Returns::Foreign if self.is_null().is_err() => state.unknown(64),
            Returns::Token(tokeniser) if is_open(tokeniser.position()) => {
                self.withheld_token(state, libc, tokeniser)?
            }
            _ => return Ok(None),
        }))
    }
}
