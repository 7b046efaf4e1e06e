//! The one model of libc's string functions: how each walks its arguments, and with what outcome.
//!
//! A walk is a *scan*. It looks at one position after another, and at each there are conditions under which it ends.
//! What to do when such a condition is open is left to the [`Scanner`]. Replay builds a term, `explore` forks, and a
//! call from an annotation goes on under a guard.
//!
//! Where a trace gives the outcome, replay needs no walk, and adds what the outcome shows of the bytes to the path.

mod searches;

use retrocheck_program::ir::{Comparison, IntOperator};
use retrocheck_program::library::{Effect, Quantity};
use smallvec::{SmallVec, smallvec};

use super::Call;
use super::ranges::{MAX_LENGTH, Range};
use super::text::{is_nul, lower_case};
use crate::state::State;
use crate::value::Value;

// The codes of [`Quantity::sign`].
const LESS: Value = Value::known(0);
const EQUAL: Value = Value::known(1);
const GREATER: Value = Value::known(2);

/// One way in which a scan may end at a position. Of several, the first whose condition is true counts.
#[derive(Clone, Copy)]
pub struct Exit {
    pub condition: Value,
    /// The scan's outcome if it ends this way, as a number of 64 bits.
    pub outcome: Value,
}

pub type Exits = SmallVec<[Exit; 3]>;

/// The bounds of one walk along a string or an array.
#[derive(Clone, Copy)]
pub struct Scan {
    /// It looks at no more positions than this.
    pub limit: u64,
    /// Its outcome if none of them ends it.
    pub at_limit: u64,
    /// Every outcome is in this range.
    pub(super) outcomes: Range,
    /// Whether the outcome is the position at which it ends.
    pub(super) counts_positions: bool,
}

/// Reads the bytes at a position, and gives the ways in which the scan may end there.
pub type ExitsAt<'l, S> = dyn FnMut(&mut S, u64) -> Result<Exits, <S as Scanner>::Halt> + 'l;

/// A machine, as far as the string functions need it.
pub trait Scanner {
    /// A number of 64 bits, in the machine's own form.
    type Outcome: From<Value>;
    type Halt;

    /// Lends the state, for arithmetic.
    fn compute<T>(&mut self, work: impl FnOnce(&mut State) -> T) -> T;

    /// Reads the byte that is so far behind the pointer in that argument of the call.
    fn byte(&mut self, argument: u8, index: u64) -> Result<Value, Self::Halt>;

    fn scan(&mut self, scan: Scan, exits_at: &mut ExitsAt<'_, Self>) -> Result<Self::Outcome, Self::Halt>;

    /// An outcome as one value.
    fn value(&mut self, outcome: Self::Outcome) -> Value;

    /// Says that the outcome depends on what the machine cannot know, such as the locale.
    fn note_approximation(&mut self) {}
}

/// The quantity that an effect measures, with its value.
pub type Measured<S> = Option<(Quantity, <S as Scanner>::Outcome)>;

/// Whether the effect is a walk along an argument.
pub fn is_scan(effect: &Effect) -> bool {
    matches!(effect, Effect::Measures { .. } | Effect::Compares { .. } | Effect::Matches { .. } | Effect::Searches(_))
}

impl Call<'_> {
    /// Runs an effect's scan. `None` if it has none, or if a limit or the length of a pattern is not known.
    pub(super) fn measure<S: Scanner>(
        &self,
        scanner: &mut S,
        effect: &Effect,
        is_in_c_locale: bool,
    ) -> Result<Measured<S>, S::Halt> {
        let known = |limit: &Option<Quantity>| limit.as_ref().map_or(Some(u64::MAX), |it| self.number(it).ok());
        Ok(Some(match effect {
            Effect::Measures { at: Quantity::Argument(text), length, limit } if let Some(limit) = known(limit) => {
                (length.clone(), length_until(scanner, *text, limit, is_nul)?)
            }
            Effect::Compares { limit, text, ignores_case } if let Some(limit) = known(limit) => {
                let sign = match *ignores_case && !is_in_c_locale {
                    true => sign_in_any_locale(scanner, limit)?,
                    false => sign(scanner, limit, *text, *ignores_case)?,
                };
                (Quantity::Result.sign(), sign)
            }
            Effect::Matches { length } if let Ok(length) = self.number(length) => {
                (Quantity::Result.is_zero(), are_equal(scanner, length)?)
            }
            Effect::Searches(search) => return self.search(scanner, *search),
            _ => return Ok(None),
        }))
    }
}

fn exit(condition: Value, outcome: u64) -> Exit {
    Exit { condition, outcome: Value::known(outcome) }
}

/// How many bytes of an argument come before the first that `ends` the scan, up to `limit`.
pub(super) fn length_until<S: Scanner>(
    scanner: &mut S,
    argument: u8,
    limit: u64,
    ends: impl Fn(&mut State, Value) -> Value,
) -> Result<S::Outcome, S::Halt> {
    let outcomes = Range { least: 0, most: limit.min(MAX_LENGTH as u64) as i64 };
    scanner.scan(Scan { limit, at_limit: limit, outcomes, counts_positions: true }, &mut |scanner, index| {
        let byte = scanner.byte(argument, index)?;
        Ok(smallvec![exit(scanner.compute(|state| ends(state, byte)), index)])
    })
}

/// As `strnlen`.
pub fn length<S: Scanner>(scanner: &mut S, argument: u8, limit: u64) -> Result<S::Outcome, S::Halt> {
    length_until(scanner, argument, limit, is_nul)
}

pub(super) fn not(state: &mut State, truth: Value) -> Value {
    state.binary(IntOperator::Xor, truth, Value::known(1), 1)
}

/// The order of the first two arguments' bytes.
fn sign<S: Scanner>(scanner: &mut S, limit: u64, is_text: bool, ignores_case: bool) -> Result<S::Outcome, S::Halt> {
    let scan = Scan { limit, at_limit: EQUAL.bits, outcomes: Range { least: 0, most: 2 }, counts_positions: false };
    scanner.scan(scan, &mut |scanner, index| {
        let pair = [scanner.byte(0, index)?, scanner.byte(1, index)?];
        Ok(scanner.compute(|state| {
            let [a, b] = pair.map(|byte| if ignores_case { lower_case(state, byte) } else { byte });
            // Where they are equal, either shows the end, and a known one needs no solver.
            let ended = if is_text { is_nul(state, if b.as_known().is_some() { b } else { a }) } else { Value::NULL };
            smallvec![
                Exit { condition: state.compare(Comparison::Ult, a, b, 8), outcome: LESS },
                Exit { condition: state.compare(Comparison::Ne, a, b, 8), outcome: GREATER },
                Exit { condition: ended, outcome: EQUAL },
            ]
        }))
    })
}

/// Which letters are alike is not known, so the comparison may read both strings whole and give any sign.
fn sign_in_any_locale<S: Scanner>(scanner: &mut S, limit: u64) -> Result<S::Outcome, S::Halt> {
    length(scanner, 0, limit)?;
    length(scanner, 1, limit)?;
    scanner.note_approximation();
    Ok(scanner.compute(|state| Range { least: 0, most: 2 }.member(state)).into())
}

/// 1 if so many bytes of the first two arguments are equal, and else 0.
fn are_equal<S: Scanner>(scanner: &mut S, length: u64) -> Result<S::Outcome, S::Halt> {
    scanner.scan(Scan::all(length), &mut |scanner, index| {
        let (a, b) = (scanner.byte(0, index)?, scanner.byte(1, index)?);
        Ok(smallvec![exit(scanner.compute(|state| state.compare(Comparison::Ne, a, b, 8)), 0)])
    })
}

impl Scan {
    /// A scan that tests `limit` positions. Its outcome is 1 if none ends it, and its exits must give 0.
    fn all(limit: u64) -> Self {
        Self { limit, at_limit: 1, outcomes: Range { least: 0, most: 1 }, counts_positions: false }
    }
}
