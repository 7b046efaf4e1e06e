//! A build, made ready for replay.

use std::sync::{Mutex, PoisonError};

use retrocheck_program::ir::{FunctionId, GlobalKind, Program};
use retrocheck_program::{Build, PartMarks, ProgramError, UnitId, Watch, library, link};

use crate::compiler::Compiler;
use crate::float::FloatMode;
use crate::libc::LibcProfile;
use crate::memory::Memory;
use crate::shortcut::Shortcuts;
use crate::value::Value;

/// A build's linked program, with what replay assumes of the code around it. Worker threads share one.
pub struct Image {
    pub program: Program,
    pub(crate) constants: Vec<Value>,
    pub(crate) watch_count: usize,
    /// Whether code that was built without the recorder can run unasked, as the system's libraries do not.
    pub(crate) has_unrecorded_code: bool,
    pub(crate) may_handle_signals: bool,
    /// Whether all its code takes tickets, so that its threads can be replayed together.
    pub(crate) takes_tickets: bool,
    /// Whether a stream says if the process has other threads, as it does not in version 1.
    pub(crate) tells_of_threads: bool,
    /// Whether the process may be told the address of any object, with no fork that replay sees.
    pub(crate) may_hear_addresses: bool,
    /// Whether an earlier process of the program had its variables at the same addresses.
    pub(crate) has_fixed_addresses: bool,
    /// Whether a process of the program may write to its own memory or another's through the kernel.
    pub(crate) may_be_written_by_kernel: bool,
    /// The modes that a stream may be in without saying so, as those of version 1 may.
    pub(crate) first_float_mode: FloatMode,
    pub(crate) profile: LibcProfile,
    pub(crate) shortcuts: Shortcuts,
    /// Those that no replay is using.
    compilers: Mutex<Vec<Compiler>>,
}

impl Image {
    /// Replay tells its observer of each visit of one of the `watches`, by its position there.
    pub fn load(build: &Build, watches: &[(UnitId, Watch)]) -> Result<Self, ProgramError> {
        Ok(Self::of(build, link(build, watches, PartMarks::Without)?, watches.len()))
    }

    pub fn load_for_exploring(build: &Build, watches: &[(UnitId, Watch)]) -> Result<Self, ProgramError> {
        let mut program = link(build, watches, PartMarks::With)?;
        // The code that is explored may be linked with any other.
        program.variables_mut().for_each(|variable| variable.exported |= variable.public);
        Ok(Self::of(build, program, watches.len()))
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
        let named_by_unrecorded_code =
            |test: fn(&str) -> bool| build.modules.iter().flat_map(|it| &it.link.exposed).any(|name| test(name));
        let hides_float_mode = build.modules.iter().any(|it| it.link.overrides.is_none());
        let mut first_float_mode = match hides_float_mode {
            true if named_by_unrecorded_code(library::sets_float_mode) => FloatMode::any(),
            true if imports().any(library::sets_float_mode) => FloatMode::any(),
            true if program.libc_usage.may_flush_subnormals => FloatMode::flushing(),
            _ => FloatMode::default(),
        };
        first_float_mode.is_hidden = hides_float_mode;
        let mut image = Self {
            constants: program.constants.iter().map(|&constant| Memory::constant(constant)).collect(),
            watch_count,
            has_unrecorded_code,
            takes_tickets: build.units.iter().all(|unit| unit.level == retrocheck_program::Level::Inputs),
            tells_of_threads: !hides_float_mode,
            may_handle_signals: calls_unknown_code || imports().any(library::installs_handlers),
            has_fixed_addresses: (build.modules.iter().filter_map(|it| it.link.overrides.as_ref()))
                .any(|it| it.has_fixed_addresses),
            may_be_written_by_kernel: has_text(&program, library::is_memory_file)
                || imports().any(library::writes_processes)
                || named_by_unrecorded_code(library::writes_processes),
            may_hear_addresses: has_text(&program, library::tells_addresses)
                || named_by_unrecorded_code(library::forks) && !imports().any(library::forks),
            first_float_mode,
            profile: LibcProfile::of(build, &program, has_unrecorded_code, calls_unknown_code),
            program,
            shortcuts: Shortcuts::default(),
            compilers: Mutex::default(),
        };
        if image.may_be_written_by_kernel {
            image.program.variables_mut().for_each(|variable| variable.assigned = true);
        }
        image
    }

    pub fn with_shortcuts(self, shortcuts: Shortcuts) -> Self {
        Self { shortcuts, compilers: Mutex::default(), ..self }
    }

    /// A compiler for one replay. It has the code of earlier ones, if they have given it back.
    pub(crate) fn borrow_compiler(&self) -> Compiler {
        let idle = self.compilers.lock().unwrap_or_else(PoisonError::into_inner).pop();
        idle.unwrap_or_else(|| Compiler::new(self))
    }

    pub(crate) fn give_back(&self, compiler: Compiler) {
        self.compilers.lock().unwrap_or_else(PoisonError::into_inner).push(compiler);
    }

    /// Whether recorded code names a function that sets the floating-point mode.
    pub fn sets_float_mode(&self) -> bool {
        self.program.public_symbols.keys().any(|name| library::sets_float_mode(name))
    }

    pub fn function_named(&self, name: &str) -> Option<FunctionId> {
        self.program.functions.iter().position(|it| it.name == name).map(|index| FunctionId(index as u32))
    }

    /// The watches in functions that run unrecorded.
    pub fn blind_watches(&self) -> impl Iterator<Item = usize> {
        self.program.blind_watches.iter().map(|&(watch, _)| watch as usize)
    }
}

fn has_text(program: &Program, test: fn(&[u8]) -> bool) -> bool {
    program.globals.iter().any(|global| match &global.kind {
        GlobalKind::Variable(variable) => variable.contents.as_ref().is_some_and(|it| test(&it.bytes)),
        _ => false,
    })
}
