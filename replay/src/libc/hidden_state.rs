//! What libc keeps from one call to the next.

use retrocheck_program::Build;
use retrocheck_program::ir::{GlobalKind, LibcUsage, Program};
use retrocheck_program::library::{self, CharacterTable, Effect, EffectClass, Returns, Row, Tokeniser};
use rustc_hash::{FxHashMap, FxHashSet};

use super::memory_streams::MemoryStream;
use crate::memory::Past;
use crate::state::State;
use crate::value::{ObjectId, Value};

/// What any input or output call may change, beyond what its row says. Each variant includes those before it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum IoHavoc {
    Nothing,
    /// All wildcard objects, since one may be a stream's buffer or a mapped file.
    Wildcards,
    /// All that has escaped, since any of it may be the buffer that a stream got before the run.
    Buffers,
    /// The same objects, and the change counts as this thread's own write: a stream is in memory, or runs any code.
    Escaped,
}

/// What a build may do with libc, going by the names that it uses.
#[derive(Clone, Copy)]
pub struct LibcProfile {
    /// Whether the locale may be another than C.
    pub(super) locale_is_open: bool,
    /// Whether `getenv` may return the program's own memory.
    pub(super) shares_environment: bool,
    pub(super) is_one_module: bool,
    pub(super) aligns_blocks: bool,
    pub(super) may_start_threads: bool,
    /// Whether the process began with a descriptor that has `O_DIRECT`.
    inherits_direct_input: bool,
    /// Whether a descriptor may have got `O_DIRECT` without replay seeing it.
    pub(super) hides_descriptors: bool,
    usage: LibcUsage,
    /// Whether code can run that is neither recorded nor one of the system's libraries.
    has_third_party_code: bool,
    /// Whether anything but `argv` may point to the program's name.
    shares_program_name: bool,
    protects_pages: bool,
    has_custom_streams: bool,
    /// Whether the state of `random` may be in the program's own memory.
    pub(super) places_generator: bool,
    looks_into_streams: bool,
    calls_unknown_code: bool,
    /// The [`IoHavoc`] to start with in a stream that does not begin with its process.
    inherited_io_havoc: IoHavoc,
}

impl LibcProfile {
    pub fn of(build: &Build, program: &Program, has_unrecorded_code: bool, calls_unknown_code: bool) -> Self {
        let names = |test: fn(&str) -> bool| {
            program.globals.iter().any(|it| !matches!(it.kind, GlobalKind::Function(Some(_))) && test(&it.name))
        };
        let (usage, has_third_party_code) = (program.libc_usage, has_unrecorded_code || names(library::loads_code));
        let is_given_environment = usage.takes_environment || usage.constructor_takes_arguments;
        Self {
            locale_is_open: has_unrecorded_code || names(library::changes_locale),
            shares_environment: has_third_party_code || is_given_environment || names(library::shares_environment),
            is_one_module: build.modules.len() == 1,
            aligns_blocks: names(library::aligns_blocks),
            may_start_threads: has_third_party_code || names(library::starts_threads),
            inherits_direct_input: build.inherits_direct_input,
            // Version 1 did not look at the descriptors that a process began with.
            hides_descriptors: has_third_party_code
                || names(library::takes_descriptors)
                || build.modules.iter().any(|it| it.link.overrides.is_none()),
            usage,
            has_third_party_code,
            shares_program_name: has_third_party_code || names(library::points_to_program_name),
            protects_pages: names(library::protects_pages),
            has_custom_streams: names(library::customises_streams) || names(library::loads_code),
            places_generator: names(library::places_generator),
            looks_into_streams: usage.looks_into_streams,
            calls_unknown_code,
            inherited_io_havoc: match () {
                () if names(library::makes_memory_streams) => IoHavoc::Escaped,
                // Such code may have made streams too, or threads that input and output wait for.
                () if usage.gives_buffers || has_third_party_code => IoHavoc::Buffers,
                () if names(library::maps_memory) => IoHavoc::Wildcards,
                () => IoHavoc::Nothing,
            },
        }
    }
}

/// What replay knows of libc's hidden state in one stream.
pub struct LibcState {
    pub(super) profile: LibcProfile,
    io_havoc: IoHavoc,
    /// What `__ctype_b_loc` and its kin have returned since the locale last changed.
    pub(super) tables: FxHashMap<CharacterTable, Value>,
    /// For each table, the entries on which all locales agree.
    pub(super) common_entries: FxHashMap<CharacterTable, ObjectId>,
    /// Whether replay has seen a descriptor that may have the flag `O_DIRECT`.
    pub(super) may_read_directly: bool,
    /// The block that libc last lent to the program, by pool and then by owning handle. A pool is the storage that a
    /// family of functions reuses, such as the `struct tm` of `localtime`.
    lent: FxHashMap<&'static str, FxHashMap<Option<ObjectId>, ObjectId>>,
    /// What `strtok` last returned, if no code that replay did not see can have called it since.
    pub(super) last_token: Option<Value>,
    /// Where `strtok` goes on after that token, if replay knows.
    pub(super) after_token: Option<Value>,
    /// The private, anonymous mappings that are whole.
    pub(super) mappings: FxHashSet<ObjectId>,
    /// Those that are open.
    pub(super) memory_streams: Vec<MemoryStream>,
}

impl LibcState {
    /// Also tells memory what libc may have done with it before the stream began.
    pub fn new(mut profile: LibcProfile, past: Past, state: &mut State) -> Self {
        if profile.has_third_party_code || (past == Past::Unknown && profile.usage.takes_errno_address) {
            state.memory.escape_pointer(state.memory.errno());
        }
        if profile.usage.sets_errno_unseen {
            state.memory.errno().object().into_iter().for_each(|errno| state.memory.make_unstable(errno));
        }
        if past == Past::Unknown && profile.protects_pages {
            state.memory.doubt_protection_of_variables();
        }
        profile.locale_is_open |= past == Past::Unknown && profile.calls_unknown_code;
        profile.hides_descriptors |= past == Past::Unknown;
        Self {
            profile,
            io_havoc: if past == Past::Unknown { profile.inherited_io_havoc } else { IoHavoc::Nothing },
            tables: FxHashMap::default(),
            common_entries: FxHashMap::default(),
            may_read_directly: profile.inherits_direct_input,
            lent: FxHashMap::default(),
            last_token: None,
            after_token: None,
            mappings: FxHashSet::default(),
            memory_streams: Vec::new(),
        }
    }

    /// False wherever the program may have chosen another locale.
    pub fn is_in_c_locale(&self) -> bool {
        !self.profile.locale_is_open
    }

    /// Code without a row has run, which may have changed the locale or made a stream.
    pub(crate) fn note_unknown_code(&mut self, state: &mut State) {
        state.memory.used_libc_state = true;
        self.change_locale(state);
        if self.profile.has_custom_streams {
            self.widen_io_havoc(IoHavoc::Escaped);
        }
    }

    /// Lets those parts of `main`'s `argv` escape that libc or a constructor has a pointer to as well.
    pub(crate) fn share_arguments(&self, state: &mut State, list: Value) {
        if self.profile.usage.constructor_takes_arguments {
            state.memory.escape_pointer(list);
        } else if self.profile.shares_program_name {
            state.escape_bytes(list, 8);
        }
    }

    /// Whether input and output can call the program back, with pointers into what they were given.
    pub(super) fn may_hand_on_arguments(&self) -> bool {
        self.profile.has_custom_streams || self.profile.has_third_party_code
    }

    /// Another thread, or code without a row, may have called libc.
    pub(crate) fn note_other_callers(&mut self) {
        self.last_token = None;
    }

    /// Another thread goes on, which may have a locale of its own.
    pub(crate) fn switch_thread(&mut self, state: &mut State) {
        self.note_other_callers();
        if self.profile.locale_is_open {
            self.change_locale(state);
        }
    }

    /// Whether the program may have a mapping, or a stream that writes into its memory.
    pub(crate) fn may_change_memory_unasked(&self) -> bool {
        self.io_havoc != IoHavoc::Nothing
    }

    pub(super) fn widen_io_havoc(&mut self, io_havoc: IoHavoc) {
        self.io_havoc = self.io_havoc.max(io_havoc);
    }

    /// Accounts for what a call changes beyond its row, through libc's hidden state.
    pub(super) fn note_call(&mut self, state: &mut State, row: &Row) {
        state.memory.used_libc_state |= matches!(row.returns, Returns::Token(Tokeniser::Hidden))
            || row.effects.iter().any(|it| matches!(it, Effect::Overwrites { .. } | Effect::ChangesEnvironment));
        row.shared_pools().for_each(|pool| state.memory.note_use_of_pool(pool));
        if state.memory.libc_state_is_unstable || row.shared_pools().any(|pool| state.memory.is_pool_contended(pool)) {
            self.note_other_callers();
        }
        if row.may_use_streams() {
            self.memory_streams.iter().for_each(|stream| stream.forget_targets(state));
        }
        match if row.effect_class >= EffectClass::System { self.io_havoc } else { IoHavoc::Nothing } {
            IoHavoc::Escaped => state.memory.note_unrecorded_writes(),
            IoHavoc::Buffers => state.memory.forget_escaped(),
            IoHavoc::Wildcards => state.memory.forget_library_internals(),
            IoHavoc::Nothing if self.profile.looks_into_streams && row.sets_errno() => {
                state.memory.forget_library_internals()
            }
            IoHavoc::Nothing => {}
        }
    }

    pub(super) fn lend(&mut self, state: &mut State, pool: &'static str, owner: Option<ObjectId>, block: ObjectId) {
        self.lent.entry(pool).or_default().insert(owner, block);
        self.give_up_contended_pools(state);
    }

    /// What libc has lent may change at any moment while another thread uses the same pool.
    pub(crate) fn give_up_contended_pools(&mut self, state: &mut State) {
        for (pool, lent) in &mut self.lent {
            if let Some(block) = state.memory.is_pool_contended(pool).then(|| lent.remove(&None)).flatten() {
                state.memory.escape_as_unstable(block);
            }
        }
    }

    /// libc reuses a pool's storage, so what it lent from there becomes unstable. An `owner` of `None` is a handle that
    /// replay cannot identify, which may be any.
    pub(super) fn invalidate_lent(&mut self, state: &mut State, pool: &'static str, owner: Option<ObjectId>) {
        state.memory.forget_library_internals();
        let Some(lent) = self.lent.get_mut(pool) else { return };
        match owner {
            None => lent.drain().for_each(|(_, block)| state.memory.escape_as_unstable(block)),
            Some(_) => [owner, None]
                .iter()
                .filter_map(|it| lent.remove(it))
                .for_each(|block| state.memory.escape_as_unstable(block)),
        }
    }

    pub(super) fn change_environment(&self, state: &mut State) {
        state.memory.forget_library_internals();
        // The list that it changes in place may be the program's own.
        if self.profile.shares_environment {
            state.memory.note_unrecorded_writes();
        }
    }
}
