//! A build, made ready for replay.

use retrocheck_program::ir::{FunctionId, GlobalKind, Program};
use retrocheck_program::{Build, ProgramError, UnitId, Watch, library, lower};

use crate::memory::Memory;
use crate::models::Habits;
use crate::values::Value;

/// Threads share one.
pub struct Image {
    pub(super) program: Program,
    pub(super) constants: Vec<Value>,
    pub(super) watch_count: usize,
    /// Whether code that was built without the recorder can run unasked, as the system's libraries do not.
    pub(super) has_unrecorded_code: bool,
    pub(super) may_handle_signals: bool,
    /// Whether a stream may begin in another floating-point mode without saying so, as in version 1.
    pub(super) hides_float_mode: bool,
    pub(super) habits: Habits,
}

impl Image {
    /// Replay tells its observer of each visit of one of the `watches`, by its position there.
    pub fn load(build: &Build, watches: &[(UnitId, Watch)]) -> Result<Self, ProgramError> {
        Ok(Self::of(build, lower(build, watches, false)?, watches.len()))
    }

    pub fn load_for_roaming(build: &Build, watches: &[(UnitId, Watch)]) -> Result<Self, ProgramError> {
        Ok(Self::of(build, lower(build, watches, true)?, watches.len()))
    }

    fn of(build: &Build, program: Program, watch_count: usize) -> Self {
        let imports =
            || program.globals.iter().filter(|it| matches!(it.kind, GlobalKind::Function(None))).map(|it| &*it.name);
        let has_unrecorded_code = build.modules.iter().any(|it| !it.link.exposed.is_empty())
            || build.modules.iter().all(|it| it.link.shared)
            || program.shares_variables
            || program.replaced.has_unrecorded();
        let calls_unknown_code =
            has_unrecorded_code || imports().any(|name| library::may_run_anything(name) && !name.contains("setjmp"));
        Self {
            constants: program.constants.iter().map(|&constant| Memory::constant(constant)).collect(),
            watch_count,
            has_unrecorded_code,
            may_handle_signals: calls_unknown_code || imports().any(library::installs_handlers),
            hides_float_mode: build.modules.iter().any(|it| it.link.overrides.is_none())
                && imports().any(library::sets_float_mode),
            habits: Habits::of(build, &program, has_unrecorded_code, calls_unknown_code),
            program,
        }
    }

    pub fn function_named(&self, name: &str) -> Option<FunctionId> {
        self.program.functions.iter().position(|it| it.name == name).map(|index| FunctionId(index as u32))
    }

    /// The watches in functions that run unrecorded.
    pub fn blind_watches(&self) -> impl Iterator<Item = usize> {
        self.program.blind_watches.iter().map(|&(watch, _)| watch as usize)
    }
}
