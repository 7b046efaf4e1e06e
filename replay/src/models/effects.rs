//! The effects that rows are made of.

use retrocheck_program::library::{Effect, Quantity, Row, sides_overlap};

use super::fills::{clobber_unless_null, store_unless_null};
use super::{Call, Failure, Library, text};
use crate::memory::Memory;
use crate::reason::Stop;
use crate::values::Value;

const FLOCK_BYTES: u64 = 32;

impl Call<'_> {
    pub(super) fn effects(&self, memory: &mut Memory, library: &mut Library, row: &Row) -> Result<(), Failure> {
        self.send_numbers(memory, row);
        self.send_intake(memory, row);
        if let Some(written) = row.effects.iter().find_map(|effect| self.garbled_length(memory, effect)) {
            self.note_copies(memory, row, false);
            memory.escape_pointees(self.argument(1));
            memory.clobber_at_most(self.argument(0), written);
            return Ok(());
        }
        row.effects.iter().try_for_each(|effect| match effect {
            Effect::Prints(format) => self.print(memory, library, row, *format),
            Effect::ScansText => {
                self.forget_overlaid_words(memory, row);
                Ok(())
            }
            _ => self.effect(memory, library, effect),
        })
    }

    /// Tells memory of the row's copies, which may carry bytes that were never written. A string has none.
    pub(super) fn note_copies(&self, memory: &mut Memory, row: &Row, are_applied: bool) {
        for effect in &row.effects {
            let Effect::Copies { to, from, length } = effect else { continue };
            if row.effects.iter().any(|it| matches!(it, Effect::Measures { .. })) {
                return;
            }
            let [to, from] = [to, from].map(|side| self.address(memory, side).unwrap_or(Some(Value::ANY)));
            match (to.zip(from), self.number(length)) {
                (None, _) => {}
                (Some((to, from)), Ok(length)) if are_applied => memory.note_copy(to, from, Value::known(length)),
                (Some((to, from)), _) => memory.note_rough_copy(to, from, self.range(length).unsigned().1),
            }
        }
    }

    /// How many bytes a copy writes, if it may overlap its source.
    fn garbled_length(&self, memory: &mut Memory, effect: &Effect) -> Option<u64> {
        let Effect::Separates { written, read } = effect else { return None };
        let did_overlap = matches!(self.number(&sides_overlap(written, read)), Ok(1..));
        let ([written, read], [to, from]) =
            ([written, read].map(|it| self.range(it).unsigned().1), [0, 1].map(|it| self.argument(it)));
        // A copy onto itself changes nothing, but a string that is appended to itself has no end.
        let is_same = to == from && written != read;
        (did_overlap || is_same || memory.may_overlap_partly((to, written), (from, read))).then_some(written)
    }

    fn effect(&self, memory: &mut Memory, library: &mut Library, effect: &Effect) -> Result<(), Failure> {
        match effect {
            // Where it is open whether the pointer is stored, the slot has either that or what it had.
            Effect::Points { at: Quantity::When(condition, slot), into, .. }
                if self.range(condition).only().is_none() =>
            {
                self.address(memory, into)?.into_iter().for_each(|base| memory.escape_pointer(base));
                self.address(memory, slot)?.map_or(Ok(()), |slot| Ok(clobber_unless_null(memory, slot, 8)?))
            }
            Effect::Fills { at: Quantity::Variable(name), .. }
            | Effect::Clobbers { at: Quantity::Variable(name), .. }
            | Effect::Points { at: Quantity::Variable(name), .. } => match memory.variable_named(name) {
                Some(variable) => memory.writing_apart(variable, |memory| self.apply_effect(memory, library, effect)),
                None => Ok(()),
            },
            _ => self.apply_effect(memory, library, effect),
        }
    }

    fn apply_effect(&self, memory: &mut Memory, library: &mut Library, effect: &Effect) -> Result<(), Failure> {
        match effect {
            _ if self.is_withheld && self.apply_roughly(memory, effect)? => {}
            Effect::Reads { at, length } | Effect::Copied { to: at, length, .. } => {
                if let Some(bytes) = self.logged_bytes(&Quantity::Argument(*at), length) {
                    memory.learn_bytes(self.argument(*at), bytes)?;
                }
            }
            Effect::Fills { at, length, content } => self.fill(memory, at, length, *content)?,
            Effect::Initialises { at, length } => {
                if let (Ok(length), Ok(Some(at))) = (self.number(length), self.address(memory, at))
                    && memory.tracked_run(at, length).is_some()
                {
                    memory.escape_bytes(at, length);
                    memory.write_unknown(at, length, false)?;
                }
            }
            Effect::Transfers { descriptor, at, stored, room } => {
                self.transfer(memory, library, *at, room);
                if self.may_hide_flags(library, *descriptor, room) {
                    self.pad_with_zeros(memory, *at, stored, room);
                }
            }
            Effect::Opens(flags) => self.note_flags(memory, library, *flags),
            Effect::Clobbers { at, length } => {
                let length = self.number(length).unwrap_or(u64::MAX);
                if length > 0
                    && let Some(at) = self.address(memory, at)?
                {
                    clobber_unless_null(memory, at, length)?;
                }
            }
            Effect::Copies { to, from, length } => {
                if let (Some(to), Some(from)) = (self.address(memory, to)?, self.address(memory, from)?) {
                    memory.copy(to, from, Value::known(self.number(length)?))?;
                }
            }
            Effect::Sets { at, byte, length } => {
                let byte = match byte {
                    Quantity::Argument(index) => self.low_byte(memory, *index),
                    _ => Value::known(self.number(byte)? & 0xff),
                };
                if let (length @ 1.., Some(at)) = (self.number(length)?, self.address(memory, at)?) {
                    memory.set(at, byte, Value::known(length))?;
                }
            }
            Effect::Points { at, into, position } => {
                let Some(slot) = self.address(memory, at)? else { return Ok(()) };
                match self.number(position)?.checked_sub(1) {
                    // Either the slot or what it now holds is null.
                    None => store_unless_null(memory, slot, Value::NULL)?,
                    Some(offset) => {
                        let base = self.address(memory, into)?.ok_or(Failure::NotLogged)?;
                        let pointer = memory.displace(base, offset);
                        memory.store(slot, 8, pointer)?;
                    }
                }
            }
            Effect::Echoes(index) => store_unless_null(memory, self.argument(*index), self.result)?,
            Effect::Measures { at, length, limit } => {
                let limit = limit.as_ref().map_or(Ok(u64::MAX), |limit| self.number(limit));
                match (self.address(memory, at)?, self.number(length), limit) {
                    (Some(at), Ok(length), Ok(limit)) if length < limit => text::assume_length(memory, at, length)?,
                    (Some(at), Ok(length), _) => text::assume_none(memory, at, Some(length), text::is_nul)?,
                    _ => {}
                }
            }
            Effect::Compares { ignores_case: true, .. } if library.habits.locale_is_open => {}
            Effect::Compares { limit, text, ignores_case } => {
                let limit = limit.as_ref().map_or(Ok(u64::MAX), |limit| self.number(limit));
                if let (Ok(sign), Ok(limit)) = (self.number(&Quantity::Result.sign()), limit) {
                    let starts = [self.argument(0), self.argument(1)];
                    text::assume_order(memory, starts, limit, *text, *ignores_case, sign.cmp(&1))?;
                }
            }
            Effect::Searches(search) => self.searched(memory, *search)?,

            Effect::Allocates { at, size } => self.allocate_into(memory, *at, size)?,
            Effect::Frees(index) => memory.free(self.argument(*index))?,
            Effect::Extends => self.extend(memory)?,
            Effect::GrowsLine => self.grow_line(memory)?,
            Effect::Unmaps => self.unmap(memory, library)?,
            Effect::Protects => self.protect(memory),
            Effect::Advises => self.advise(memory, library)?,

            Effect::Keeps(index) => memory.escape_pointer(self.argument(*index)),
            Effect::Shares(index) => library.share(memory, self.argument(*index)),
            Effect::Sends(sent) => self.send(memory, *sent),
            Effect::Overwrites { pool, owner } => library.take_back(memory, pool, self.owner(memory, *owner)),
            Effect::Changes(names) => names.split(' ').for_each(|name| memory.forget_import(name)),
            Effect::StirsGenerator if library.habits.places_generator => memory.forget_escaped(),
            Effect::StirsGenerator => {}
            Effect::ChangesEnvironment => library.change_environment(memory),
            Effect::ChangesLocale => library.change_locale(memory),

            Effect::Scans { .. } => return Err(Failure::NotLogged),
            Effect::SetsFlag { word } => self.set_flag(memory, word)?,
            Effect::Controls => self.control(memory, library)?,
            Effect::Notes(_) | Effect::Permutes { .. } | Effect::Calls(_) | Effect::Passes(_) => {}
            Effect::Bounds { .. }
            | Effect::Separates { .. }
            | Effect::Prints(_)
            | Effect::PrintsText(_)
            | Effect::ScansText => {}
            Effect::RunsAnything | Effect::Jumps => {}
            Effect::Stops => return Err(Stop::unsupported("a change of context or of how floats are rounded").into()),
        }
        Ok(())
    }

    pub(super) fn low_byte(&self, memory: &mut Memory, index: u8) -> Value {
        let (value, width) = self.arguments[usize::from(index)];
        memory.resize(value, width, 8, false)
    }

    /// The commands are numbered as in Linux's `asm-generic/fcntl.h` and `linux/fcntl.h`.
    fn control(&self, memory: &mut Memory, library: &mut Library) -> Result<(), Failure> {
        match (self.number(&Quantity::Argument(1))?, self.arguments.get(2)) {
            // F_GETLK and F_OFD_GETLK.
            (5 | 36, Some(&(lock, 64))) => Ok(memory.clobber(lock, FLOCK_BYTES)?),
            // F_SETFL.
            (4, _) => {
                self.note_flags(memory, library, 2);
                Ok(())
            }
            // Descriptors, flags, setting locks, owners, signals, leases, pipe sizes and seals.
            (0..=3 | 6..=11 | 37 | 38 | 1024..=1026 | 1030..=1034, _) => Ok(()),
            _ => Err(Failure::NotLogged),
        }
    }
}
