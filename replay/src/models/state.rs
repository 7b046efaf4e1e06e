//! What libc keeps from one call to the next.

use retrocheck_program::Build;
use retrocheck_program::ir::{GlobalKind, Program};
use retrocheck_program::library::{self, CharacterTable, Manner, Row};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::memory::{Memory, ObjectId, Past};
use crate::values::Value;

/// What any input or output may change, beyond what its row says.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Reach {
    Nothing,
    /// What pointers of unknown origin point to, since that may be a stream's buffer or a mapped file.
    Foreign,
    /// Also all that has escaped, since replay cannot tell which object such a buffer is.
    Escaped,
}

/// What a build may do with libc, going by the names that it uses.
#[derive(Clone, Copy)]
pub struct Habits {
    /// Whether the locale may be another than C.
    pub(super) locale_is_open: bool,
    /// Whether `getenv` may return the program's own memory.
    pub(super) shares_environment: bool,
    pub(super) is_one_module: bool,
    looks_into_streams: bool,
    calls_unknown_code: bool,
    /// What may have been set up before a stream that does not begin with its process.
    reach_from_the_past: Reach,
}

impl Habits {
    pub fn of(build: &Build, program: &Program, has_unrecorded_code: bool, calls_unknown_code: bool) -> Self {
        let names = |test: fn(&str) -> bool| {
            program.globals.iter().any(|it| !matches!(it.kind, GlobalKind::Function(Some(_))) && test(&it.name))
        };
        Self {
            locale_is_open: has_unrecorded_code || names(library::changes_locale),
            shares_environment: has_unrecorded_code || names(library::shares_environment),
            is_one_module: build.modules.len() == 1,
            looks_into_streams: program.looks_into_streams,
            calls_unknown_code,
            reach_from_the_past: match () {
                () if names(library::makes_memory_streams) => Reach::Escaped,
                () if names(library::maps_memory) => Reach::Foreign,
                () => Reach::Nothing,
            },
        }
    }
}

pub struct Library {
    pub(super) habits: Habits,
    reach: Reach,
    pub(super) tables: FxHashMap<CharacterTable, Value>,
    /// What each pool last lent to the program, by the handle that it belongs to.
    lent: FxHashMap<&'static str, FxHashMap<Option<ObjectId>, ObjectId>>,
    /// What `strtok` last returned, if no code that replay did not see can have called it since.
    pub(super) last_token: Option<Value>,
    /// Where `strtok` goes on after that token, if replay knows.
    pub(super) after_token: Option<Value>,
    /// The private, anonymous mappings that are whole.
    pub(super) mappings: FxHashSet<ObjectId>,
}

impl Library {
    pub fn new(mut habits: Habits, past: Past) -> Self {
        habits.locale_is_open |= past == Past::Unknown && habits.calls_unknown_code;
        Self {
            habits,
            reach: if past == Past::Unknown { habits.reach_from_the_past } else { Reach::Nothing },
            tables: FxHashMap::default(),
            lent: FxHashMap::default(),
            last_token: None,
            after_token: None,
            mappings: FxHashSet::default(),
        }
    }

    pub fn doubt_locale(&mut self) {
        if !std::mem::replace(&mut self.habits.locale_is_open, true) {
            self.tables.clear();
        }
    }

    /// Another thread, or code without a row, may have called libc.
    pub fn note_other_callers(&mut self) {
        self.last_token = None;
    }

    pub(super) fn widen_reach(&mut self, reach: Reach) {
        self.reach = self.reach.max(reach);
    }

    pub(super) fn note_call(&self, memory: &mut Memory, row: &Row) {
        match if row.manner >= Manner::System { self.reach } else { Reach::Nothing } {
            Reach::Escaped => memory.note_unrecorded_writes(),
            Reach::Foreign => memory.forget_library_internals(),
            Reach::Nothing if self.habits.looks_into_streams && row.sets_errno() => memory.forget_library_internals(),
            Reach::Nothing => {}
        }
    }

    pub(super) fn lend(&mut self, pool: &'static str, owner: Option<ObjectId>, block: ObjectId) {
        self.lent.entry(pool).or_default().insert(owner, block);
    }

    /// A handle that replay cannot place, which `None` stands for, may be any other.
    pub(super) fn take_back(&mut self, memory: &mut Memory, pool: &'static str, owner: Option<ObjectId>) {
        memory.forget_library_internals();
        let Some(lent) = self.lent.get_mut(pool) else { return };
        match owner {
            None => lent.drain().for_each(|(_, block)| memory.destabilise(block)),
            Some(_) => {
                [owner, None].iter().filter_map(|it| lent.remove(it)).for_each(|block| memory.destabilise(block))
            }
        }
    }

    pub(super) fn change_environment(&self, memory: &mut Memory) {
        memory.forget_library_internals();
        // The list that it changes in place may be the program's own.
        if self.habits.shares_environment {
            memory.note_unrecorded_writes();
        }
    }
}
