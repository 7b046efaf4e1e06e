//! Applies the effects in a call's row to memory.

use retrocheck_program::library::{Effect, Quantity, Row, sides_overlap};

use super::fills::{havoc_unless_null, store_unless_null};
use super::{Call, Failure, LibcState, text};
use crate::state::State;
use crate::stop::Stop;
use crate::value::Value;

const FLOCK_BYTES: u64 = 32;

impl Call<'_> {
    pub(super) fn effects(&self, state: &mut State, libc: &mut LibcState, row: &Row) -> Result<(), Failure> {
        self.send_numbers(state, row);
        self.send_intake(state, row);
        if let Some(written) = row.effects.iter().find_map(|effect| self.overlapping_copy_length(state, effect)) {
            self.note_copies(state, row, false);
            state.memory.escape_pointees(self.argument(1));
            state.havoc_at_most(self.argument(0), written);
            return Ok(());
        }
        row.effects.iter().try_for_each(|effect| match effect {
            Effect::Prints(format) => self.print(state, libc, row, *format, text::known_text),
            Effect::PrintsWide(format) => self.print(state, libc, row, *format, text::known_wide_text),
            Effect::ScansText => {
                self.forget_overlaid_words(state, row);
                Ok(())
            }
            _ => self.effect(state, libc, effect),
        })
    }

    /// Tracks the uninitialised bytes that the row's copies carry. Unless they `are_applied`, they are modelled as a
    /// havoc. A copy of a string carries none.
    pub(super) fn note_copies(&self, state: &mut State, row: &Row, are_applied: bool) {
        for effect in &row.effects {
            let Effect::Copies { to, from, length } = effect else { continue };
            if row.effects.iter().any(|it| matches!(it, Effect::Measures { .. })) {
                return;
            }
            let [to, from] = [to, from].map(|side| self.address(state, side).unwrap_or(Some(Value::ANY)));
            match (to.zip(from), self.number(length)) {
                (None, _) => {}
                (Some((to, from)), Ok(length)) if are_applied => state.note_copy(to, from, Value::known(length)),
                (Some((to, from)), _) => state.note_rough_copy(to, from, self.range(length).unsigned().1),
            }
        }
    }

    /// How many bytes a copy writes, if it may overlap its source.
    pub(super) fn overlapping_copy_length(&self, state: &mut State, effect: &Effect) -> Option<u64> {
        let Effect::Separates { written, read } = effect else { return None };
        let did_overlap = matches!(self.number(&sides_overlap(written, read)), Ok(1..));
        let ([written, read], [to, from]) =
            ([written, read].map(|it| self.range(it).unsigned().1), [0, 1].map(|it| self.argument(it)));
        // A copy onto itself changes nothing, but a string that is appended to itself has no end.
        let is_same = to == from && written != read;
        (did_overlap || is_same || state.may_overlap_partly((to, written), (from, read))).then_some(written)
    }

    fn effect(&self, state: &mut State, libc: &mut LibcState, effect: &Effect) -> Result<(), Failure> {
        match effect {
            // Where it is open whether the pointer is stored, the slot has either that or what it had.
            Effect::Points { at: Quantity::When(condition, slot), into, .. }
                if self.range(condition).only().is_none() =>
            {
                self.address(state, into)?.into_iter().for_each(|base| state.memory.escape_pointer(base));
                self.address(state, slot)?.map_or(Ok(()), |slot| Ok(havoc_unless_null(state, slot, 8)?))
            }
            Effect::Fills { at: Quantity::Variable(name), .. }
            | Effect::Havocs { at: Quantity::Variable(name), .. }
            | Effect::Points { at: Quantity::Variable(name), .. } => match state.memory.variable_named(name) {
                Some(variable) => state.write_unaliased(variable, |state| self.apply_effect(state, libc, effect)),
                None => Ok(()),
            },
            _ => self.apply_effect(state, libc, effect),
        }
    }

    fn apply_effect(&self, state: &mut State, libc: &mut LibcState, effect: &Effect) -> Result<(), Failure> {
        match effect {
            _ if self.is_withheld && self.apply_over_range(state, effect)? => {}
            Effect::Reads { at, length } | Effect::Copied { to: at, length, .. } => {
                if let Some(bytes) = self.logged_bytes(&Quantity::Argument(*at), length) {
                    state.learn_bytes(self.argument(*at), bytes)?;
                }
            }
            Effect::Fills { at, length, content } => self.fill(state, at, length, *content)?,
            Effect::Initialises { at, length } => {
                if let (Ok(length), Ok(Some(at))) = (self.number(length), self.address(state, at))
                    && state.tracked_run(at, length).is_some()
                {
                    state.escape_bytes(at, length);
                    state.write_unknown(at, length, false)?;
                }
            }
            Effect::Transfers { descriptor, at, stored, room } => {
                let (buffer, room) = (self.argument(*at), self.range(room));
                self.transfer(state, libc, buffer, room);
                if self.may_hide_flags(libc, *descriptor, room) {
                    self.pad_with_zeros(state, buffer, self.range(stored).unsigned().0, room);
                }
            }
            Effect::Scatters(scatter) => self.scatter(state, libc, scatter)?,
            Effect::Opens(flags) => self.note_flags(state, libc, *flags),
            Effect::Havocs { at, length } => {
                let length = self.number(length).unwrap_or(u64::MAX);
                if length > 0
                    && let Some(at) = self.address(state, at)?
                {
                    havoc_unless_null(state, at, length)?;
                }
            }
            Effect::Copies { to, from, length } => {
                if let (Some(to), Some(from)) = (self.address(state, to)?, self.address(state, from)?) {
                    state.copy(to, from, Value::known(self.number(length)?))?;
                }
            }
            Effect::Sets { at, byte, length } => {
                let byte = self.fill_byte(state, byte)?;
                if let (length @ 1.., Some(at)) = (self.number(length)?, self.address(state, at)?) {
                    state.fill(at, byte, Value::known(length))?;
                }
            }
            Effect::Points { at, into, position } => {
                let Some(slot) = self.address(state, at)? else { return Ok(()) };
                match self.number(position)?.checked_sub(1) {
                    // Either the slot or what it now holds is null.
                    None => store_unless_null(state, slot, Value::NULL)?,
                    Some(offset) => {
                        let base = self.address(state, into)?.ok_or(Failure::NotLogged)?;
                        let pointer = state.displace(base, offset);
                        state.store(slot, 8, pointer)?;
                    }
                }
            }
            Effect::Echoes(index) => store_unless_null(state, self.argument(*index), self.result)?,
            Effect::Measures { at, length, limit } => {
                let limit = limit.as_ref().map_or(Ok(u64::MAX), |limit| self.number(limit));
                match (self.address(state, at)?, self.number(length), limit) {
                    (Some(at), Ok(length), Ok(limit)) if length < limit => text::assume_length(state, at, length)?,
                    (Some(at), Ok(length), _) => text::assume_none(state, at, Some(length), text::is_nul)?,
                    _ => {}
                }
            }
            Effect::Compares { ignores_case: true, .. } if !libc.is_in_c_locale() => {}
            Effect::Compares { limit, text, ignores_case } => {
                let limit = limit.as_ref().map_or(Ok(u64::MAX), |limit| self.number(limit));
                if let (Ok(sign), Ok(limit)) = (self.number(&Quantity::Result.sign()), limit) {
                    let starts = [self.argument(0), self.argument(1)];
                    text::assume_order(state, starts, limit, *text, *ignores_case, sign.cmp(&1))?;
                }
            }
            Effect::Searches(search) => self.assume_search_outcome(state, *search)?,

            Effect::Allocates { at, size } => self.allocate_into(state, *at, size)?,
            Effect::Aligns { block, boundary } => self.align(state, block, boundary)?,
            Effect::Frees(index) => state.free(self.argument(*index))?,
            Effect::Extends => self.extend(state)?,
            Effect::GrowsLine => self.grow_line(state)?,
            Effect::Unmaps => self.unmap(state, libc)?,
            Effect::Protects => self.protect(state),
            Effect::Advises => self.advise(state, libc)?,

            Effect::Keeps(index) => state.memory.escape_pointer(self.argument(*index)),
            Effect::Shares(index) => libc.share(state, self.argument(*index)),
            Effect::OpensBuffer => self.open_buffer(state, libc),
            Effect::OpensGrowing { is_wide } => self.open_growing(state, libc, *is_wide),
            Effect::Flushes { closes } => self.flush(state, libc, *closes)?,
            Effect::Sends(sent) => self.send(state, *sent),
            Effect::Overwrites { pool, owner } => libc.invalidate_lent(state, pool, self.owner(state, *owner)),
            Effect::Changes(names) => names.split(' ').for_each(|name| state.memory.forget_import(name)),
            Effect::StirsGenerator if libc.profile.places_generator => state.memory.forget_escaped(),
            Effect::StirsGenerator => {}
            Effect::ChangesEnvironment => libc.change_environment(state),
            Effect::ChangesLocale => libc.change_locale(state),

            Effect::Scans { .. } | Effect::Selects(_) => return Err(Failure::NotLogged),
            Effect::SetsFlag { word } => self.set_flag(state, word)?,
            Effect::Controls => self.control(state, libc)?,
            Effect::Matches { .. }
            | Effect::Notes(_)
            | Effect::Permutes { .. }
            | Effect::Calls(_)
            | Effect::Passes(_) => {}
            Effect::Bounds { .. }
            | Effect::Separates { .. }
            | Effect::Prints(_)
            | Effect::PrintsWide(_)
            | Effect::PrintsText(_)
            | Effect::ScansText => {}
            Effect::RunsAnything | Effect::Jumps => {}
            Effect::Stops => return Err(Stop::unsupported("a change of context").into()),
        }
        Ok(())
    }

    /// What an [`Effect::Sets`] writes into each byte.
    pub(super) fn fill_byte(&self, state: &mut State, byte: &Quantity) -> Result<Value, Failure> {
        Ok(match byte {
            Quantity::Argument(index) => self.low_byte(state, *index),
            _ => Value::known(self.number(byte)? & 0xff),
        })
    }

    pub(super) fn low_byte(&self, state: &mut State, index: u8) -> Value {
        let (value, width) = self.arguments[usize::from(index)];
        state.resize(value, width, 8, false)
    }

    /// `fcntl`. The commands are numbered as in Linux's `asm-generic/fcntl.h` and `linux/fcntl.h`.
    fn control(&self, state: &mut State, libc: &mut LibcState) -> Result<(), Failure> {
        match (self.number(&Quantity::Argument(1))?, self.arguments.get(2)) {
            // F_GETLK and F_OFD_GETLK.
            (5 | 36, Some(&(lock, 64))) => Ok(state.havoc(lock, FLOCK_BYTES)?),
            // F_SETFL.
            (4, _) => {
                self.note_flags(state, libc, 2);
                Ok(())
            }
            // Descriptors, flags, setting locks, owners, signals, leases, pipe sizes and seals.
            (0..=3 | 6..=11 | 37 | 38 | 1024..=1026 | 1030..=1034, _) => Ok(()),
            _ => Err(Failure::NotLogged),
        }
    }
}
