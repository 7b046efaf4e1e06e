//! Compiles the hot functions of a replay to machine code, with Cranelift.
//!
//! Compiled code is a short cut, as the interpreter's fast path is. It works on the same registers, pages and trace, and
//! does only the usual case of each op: known numbers, pointers into a page that exists, a decision that agrees with the
//! trace. A *guard* tests for that case before the op has any effect. If it fails, the interpreter runs the op, so it is
//! the interpreter that finds each memory error and contradiction. It does so in one of two ways:
//!
//! - By an *exit*. The compiled code returns, and replay goes on in the interpreter until it comes to an *entry*.
//! - By a *step*, which compiled code calls for a single op. That is for the ops that have no compiled form, and for those
//!   that the [`Profile`] shows to be *irregular*.
//!
//! A stored run is not trusted. No number from an archive or a trace becomes an address: registers are checked when the
//! program is linked, and object numbers, page numbers, offsets and callees by guards. The code makes no system call, and
//! calls only other compiled code and the functions in its [`Context`].

mod callees;
mod code;
mod context;
mod flow;
mod profile;
mod translate;

use retrocheck_program::ir::FunctionId;

use self::callees::Callees;
use self::code::{Backend, Code};
use crate::image::Image;

pub(crate) use self::callees::Callee;
pub(crate) use self::code::Entry;
pub(crate) use self::context::{Context, NO_PATH, Outcome};
pub(crate) use self::profile::Profile;

/// Which functions are compiled. `RETROCHECK_COMPILE` names it.
#[derive(Clone, Copy, PartialEq)]
enum Policy {
    Never,
    /// Those that have cost the interpreter about as much time as compiling them will.
    Hot,
    /// Each at its first call, which is for testing the compiler against the interpreter.
    All,
}

/// The profiles and the compiled code of one [`Image`]. It outlasts a replay, so that many short runs make code hot too.
pub(crate) struct Compiler {
    policy: Policy,
    /// By function. Each has one version for threads that observe their loads, and one for those that do not.
    functions: Vec<[Option<Box<Version>>; 2]>,
    /// Made when the first function is compiled.
    tools: Option<(Backend, Callees)>,
}

struct Version {
    profile: Profile,
    code: Option<Code>,
}

impl Compiler {
    pub fn new(image: &Image) -> Self {
        let policy = match std::env::var("RETROCHECK_COMPILE").as_deref() {
            Ok("never") => Policy::Never,
            Ok("all") => Policy::All,
            _ => Policy::Hot,
        };
        Self { policy, functions: image.program.functions.iter().map(|_| [None, None]).collect(), tools: None }
    }

    #[inline]
    fn version(&mut self, image: &Image, function: FunctionId, is_observing: bool) -> &mut Version {
        self.functions[function.0 as usize][usize::from(is_observing)].get_or_insert_with(|| {
            let ops = image.program.function(function).code.len();
            let profile = if self.policy == Policy::All { Profile::made_up(ops) } else { Profile::new(ops) };
            Box::new(Version { profile, code: None })
        })
    }

    #[inline]
    pub fn profile(&mut self, image: &Image, function: FunctionId, is_observing: bool) -> &mut Profile {
        &mut self.version(image, function, is_observing).profile
    }

    /// The way into a function's code at that op, if there is one. It compiles the function first if that is due.
    ///
    /// No compiled code may be running, since this may replace it.
    #[inline]
    pub fn entry(&mut self, image: &Image, function: FunctionId, is_observing: bool, op: usize) -> Option<Entry> {
        if self.profile(image, function, is_observing).is_hot() {
            self.compile(image, function, is_observing);
        }
        let version = self.version(image, function, is_observing);
        version.profile.is_entry(op).then(|| version.code.as_ref()?.entry(op))?
    }

    /// What compiled code knows of each function that it may call.
    #[inline]
    pub fn callees(&self) -> &[Callee] {
        self.tools.as_ref().map_or(&[], |(_, callees)| &callees.table)
    }

    #[cold]
    fn compile(&mut self, image: &Image, id: FunctionId, is_observing: bool) {
        let Some(version) = &mut self.functions[id.0 as usize][usize::from(is_observing)] else { return };
        if !version.profile.cool() || self.policy == Policy::Never {
            return;
        }
        if self.tools.is_none() {
            self.tools = Backend::new().map(|backend| (backend, Callees::of(&image.program)));
        }
        let Some((backend, callees)) = &mut self.tools else { return };
        let source = translate::Source { image, callees, id, profile: &version.profile, is_observing };
        // Without it, as where the system forbids making code, the interpreter does the work.
        let Some(code) = backend.compile(&source) else { return };
        version.profile.set_entries(code.entries());
        callees.set_code(id, is_observing, &code);
        version.code = Some(code);
    }
}
