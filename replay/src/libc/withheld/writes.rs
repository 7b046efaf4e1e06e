//! Effects whose place or length is only known to lie in a range.

use retrocheck_program::library::{Effect, Quantity, Tokeniser};

use crate::libc::fills::{may_be_null, store_unless_null};
use crate::libc::ranges::Range;
use crate::libc::{Call, Failure, heap};
use crate::state::State;
use crate::value::Value;

impl Call<'_> {
    /// Applies an effect to every place and length that the ranges allow. Returns false, and does nothing, if they are
    /// known exactly.
    pub(in crate::libc) fn apply_over_range(&self, state: &mut State, effect: &Effect) -> Result<bool, Failure> {
        let is_open = |quantity: &Quantity| self.number(quantity).is_err();
        let is_rough = |at: &Quantity, length| is_open(length) || matches!(at, Quantity::Sum(_, by) if is_open(by));
        match effect {
            Effect::Fills { at, length, .. } if self.written_bytes(at, length).is_some() => return Ok(false),
            Effect::Fills { at, length, .. } | Effect::Havocs { at, length } | Effect::Sets { at, length, .. }
                if is_rough(at, length) =>
            {
                self.forget(state, at, 0, length)?
            }
            Effect::Copies { to, from, length } if is_rough(to, length) => {
                let Some(source) = self.address(state, from)? else { return Ok(true) };
                let (least, most) = self.range(length).unsigned();
                state.escape_bytes(source, most);
                let mut copied = 0;
                if let Ok(Some(target)) = self.address(state, to) {
                    state.copy(target, source, Value::known(least))?;
                    copied = least;
                }
                self.forget(state, to, copied, length)?;
            }
            // The token's own model has stored it.
            Effect::Points { into: Quantity::Result, .. } if is_open(&Tokeniser::Separating.position()) => {}
            Effect::Points { at, into, position } if is_open(position) => {
                if let Some(slot) = self.address(state, at)? {
                    let base = self.address(state, into)?.ok_or(Failure::NotLogged)?;
                    let pointer = self.pointer_at(state, base, position)?;
                    store_unless_null(state, slot, pointer)?;
                }
            }
            Effect::Allocates { at, size } if is_open(size) => {
                if self.number(&size.clone().is_zero())? == 0 {
                    let block = heap::block(state, None);
                    state.store(self.argument(*at), 8, Value::pointer(block, 0))?;
                }
            }
            Effect::Extends if is_open(&Quantity::Result) => {
                state.heap_block(self.argument(0))?.into_iter().for_each(|block| state.forget_extent(block));
            }
            Effect::GrowsLine if is_open(&Quantity::Argument(1).load(8)) => self.begin_line(state)?,
            _ => return Ok(false),
        }
        Ok(true)
    }

    /// Forgets every byte that a write may have hit, but for its first `skipped` ones.
    fn forget(&self, state: &mut State, at: &Quantity, skipped: u64, length: &Quantity) -> Result<(), Failure> {
        let (base, offsets) = match at {
            Quantity::Sum(base, offset) => (&**base, self.range(offset).as_offset()),
            _ => (at, Range::point(0)),
        };
        let most = self.range(length).unsigned().1;
        if most > skipped
            && let Some(base) = self.address(state, base)?
        {
            let first = state.displace(base, (offsets.least as u64).wrapping_add(skipped));
            state.havoc_at_most(first, (most - skipped).saturating_add(offsets.most.abs_diff(offsets.least)));
        }
        Ok(())
    }

    /// `getdelim` with its capacity withheld. Only a null buffer is followed, since replay cannot tell whether another
    /// was kept.
    fn begin_line(&self, state: &mut State) -> Result<(), Failure> {
        let (line, capacity) = (self.argument(0), self.argument(1));
        if [line, capacity].into_iter().any(|it| it == Value::NULL || may_be_null(state, it))
            || state.load(line, 8)? != Value::NULL
        {
            return Err(Failure::NotLogged);
        }
        if self.number(&Quantity::Argument(0).load(8).is_zero())? == 0 {
            let block = heap::block(state, None);
            state.store(line, 8, Value::pointer(block, 0))?;
        }
        Ok(state.havoc(capacity, 8)?)
    }
}
