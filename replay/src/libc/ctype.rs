//! The tables behind `<ctype.h>`'s macros, as glibc lays them out.

use retrocheck_program::ir::{Comparison, IntOperator};
use retrocheck_program::library::CharacterTable;
use retrocheck_solver::Operator;

use super::LibcState;
use crate::memory::Kind;
use crate::state::State;
use crate::stop::Stop;
use crate::value::{ObjectId, Value};

/// The tables can be indexed by any `char`, signed or not, and by `EOF`.
const FIRST: i32 = -128;
const ENTRIES: u64 = 384;

/// The bits of `_ISupper` to `_ISalnum`, in the order in which `<ctype.h>` numbers them.
fn classes(byte: u8) -> u16 {
    let classes = [
        byte.is_ascii_uppercase(),
        byte.is_ascii_lowercase(),
        byte.is_ascii_alphabetic(),
        byte.is_ascii_digit(),
        byte.is_ascii_hexdigit(),
        matches!(byte, b' ' | b'\t'..=b'\r'),
        matches!(byte, b' '..=b'~'),
        byte.is_ascii_graphic(),
        matches!(byte, b' ' | b'\t'),
        byte.is_ascii_control(),
        byte.is_ascii_punctuation(),
        byte.is_ascii_alphanumeric(),
    ];
    (0..).zip(classes).map(|(bit, is_member)| u16::from(is_member) << bit).sum::<u16>().swap_bytes()
}

/// The entry for a character in the C locale.
pub fn entry(table: CharacterTable, character: i32) -> u64 {
    let byte = character as u8;
    match table {
        CharacterTable::Classes => classes(byte).into(),
        _ if character == -1 => u32::MAX.into(),
        CharacterTable::Lower => byte.to_ascii_lowercase().into(),
        CharacterTable::Upper => byte.to_ascii_uppercase().into(),
    }
}

/// Whether an `int` is no index into the tables.
pub fn is_outside_tables(state: &mut State, character: Value) -> Value {
    let index = state.binary(IntOperator::Add, character, Value::known(FIRST.unsigned_abs().into()), 32);
    state.compare(Comparison::Uge, index, Value::known(ENTRIES), 32)
}

/// Locales agree on ASCII, except that Turkish has other cases for `i` and `I`.
fn is_the_same_everywhere(table: CharacterTable, character: i32) -> bool {
    (-1..128).contains(&character) && (table == CharacterTable::Classes || !b"iI".contains(&(character as u8)))
}

impl LibcState {
    /// What a table has for a character, as a function gives it. Outside the table, anything.
    fn look_up(&self, state: &mut State, table: CharacterTable, character: Value, bits: u64) -> Value {
        let locale_is_open = self.profile.locale_is_open;
        let characters = if locale_is_open { -1..128 } else { FIRST..256 };
        if let Some(known) = character.as_known().map(|known| known as i32) {
            let is_certain = characters.contains(&known) && (!locale_is_open || is_the_same_everywhere(table, known));
            return if is_certain { Value::known(entry(table, known) & bits) } else { state.unknown(32) };
        }
        let entries: Vec<u64> = characters.clone().map(|character| entry(table, character) & bits).collect();
        let mut found = state.derive([(character, 32)], |solver, [character]| {
            let (first, entries) = (solver.constant(32, (characters.start as u32).into()), solver.table(32, &entries));
            let index = solver.binary(Operator::Sub, character, first);
            solver.lookup(entries, index)
        });
        if locale_is_open {
            // Another call may find another locale, so it must not get the same unknown.
            let index = state.binary(IntOperator::Add, character, Value::known(1), 32);
            let (is_ascii, other) = (state.compare(Comparison::Ule, index, Value::known(128), 32), state.unknown(32));
            found = state.select(is_ascii, found, other, 32);
        }
        for letter in [b'i', b'I'].into_iter().filter(|_| locale_is_open && table != CharacterTable::Classes) {
            let is_letter = state.compare(Comparison::Eq, character, Value::known(letter.into()), 32);
            let other = state.unknown(32);
            found = state.select(is_letter, other, found, 32);
        }
        found
    }

    /// `tolower` or `toupper`.
    pub(super) fn change_case(&self, state: &mut State, table: CharacterTable, character: Value) -> Value {
        self.look_up(state, table, character, u32::MAX.into())
    }

    /// `isalpha` or one of its kin. For a member, glibc gives the class's bit and the optimiser may give 1.
    pub(super) fn classify(&self, state: &mut State, class: u8, character: Value) -> Value {
        let bit = u64::from((1u16 << class).swap_bytes());
        let found = self.look_up(state, CharacterTable::Classes, character, bit);
        let (is_member, is_folded) = (state.compare(Comparison::Eq, found, Value::known(bit), 32), state.unknown(1));
        let truth = state.select(is_folded, Value::known(1), Value::known(bit), 32);
        state.select(is_member, truth, found, 32)
    }

    /// What `__ctype_b_loc` and its kin return: the address of a pointer to the entry for 0.
    pub(super) fn character_table(&mut self, state: &mut State, table: CharacterTable) -> Result<Value, Stop> {
        if let Some(&location) = self.tables.get(&table) {
            return Ok(location);
        }
        // An annotation may be the first to ask, and the program's objects must get the same names either way.
        let was_apart = std::mem::replace(&mut state.memory.races.is_observer_running, true);
        let location = self.make_character_table(state, table);
        state.memory.races.is_observer_running = was_apart;
        location
    }

    fn make_character_table(&mut self, state: &mut State, table: CharacterTable) -> Result<Value, Stop> {
        let size: u8 = if table == CharacterTable::Classes { 2 } else { 4 };
        let entries = match (self.profile.locale_is_open, self.common_entries.get(&table)) {
            (false, _) => known_entries(state, table, size, |_| true)?,
            (true, Some(&common)) => state.memory.table_like(common),
            (true, None) => {
                let common = known_entries(state, table, size, |it| is_the_same_everywhere(table, it))?;
                state.memory.table_like(*self.common_entries.entry(table).or_insert(common))
            }
        };
        let location = state.memory.allocate(Kind::Static, Some(8), 8);
        let zero = Value::pointer(entries, u64::from(FIRST.unsigned_abs()) * u64::from(size));
        state.store(Value::pointer(location, 0), 8, zero)?;
        // Each stands in for libc's own object until the locale changes.
        [entries, location].into_iter().for_each(|object| state.memory.make_literal(object));
        Ok(*self.tables.entry(table).or_insert(Value::pointer(location, 0)))
    }

    /// After a possible change of locale, later calls get new tables. The entries that the program points to stay as
    /// they are.
    pub(super) fn change_locale(&mut self, state: &mut State) {
        self.profile.locale_is_open = true;
        self.tables.drain().filter_map(|(_, location)| location.object()).for_each(|it| state.memory.make_unstable(it));
    }
}

/// A table that has the C locale's entries for the chosen characters.
fn known_entries(
    state: &mut State,
    table: CharacterTable,
    size: u8,
    is_chosen: impl Fn(i32) -> bool,
) -> Result<ObjectId, Stop> {
    let entries = state.memory.allocate(Kind::Static, Some(ENTRIES * u64::from(size)), size.into());
    for character in (FIRST..256).filter(|&it| is_chosen(it)) {
        let at = Value::pointer(entries, (character - FIRST) as u64 * u64::from(size));
        state.store(at, size, Value::known(entry(table, character)))?;
    }
    Ok(entries)
}
