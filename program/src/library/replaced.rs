//! The functions of libc that a process has replaced with others, and what follows for the rest.

use rustc_hash::FxHashMap;

use super::{Effect, Returns, Row, TABLE};
use crate::archive::Routine;

/// glibc calls these through their symbols.
pub const ALLOCATOR: [&str; 4] = ["malloc", "calloc", "realloc", "free"];
/// The code generator calls these where the source has no call.
const BULK_OPERATIONS: [&str; 5] = ["memcpy", "memmove", "memset", "memcmp", "bcmp"];

/// glibc writes these variables through their symbols, and so writes a program's own of the same name.
#[rustfmt::skip]
const WRITTEN_VARIABLES: &[&str] = &[
    "__curbrk", "__daylight", "__environ", "__libc_single_threaded", "__progname", "__progname_full", "__rcmd_errstr",
    "__signgam", "__timezone", "__tzname", "_nl_msg_cat_cntr", "error_message_count", "getdate_err", "re_syntax_options",
];
/// It exports these too, but writes them by another name, or as rows say.
#[rustfmt::skip]
const OTHER_VARIABLES: &[&str] = &[
    "_environ", "argp_err_exit_status", "daylight", "environ", "obstack_alloc_failed_handler", "obstack_exit_failure",
    "optarg", "opterr", "optind", "optopt", "program_invocation_name", "program_invocation_short_name", "re_max_failures",
    "signgam", "stderr", "stdin", "stdout", "timezone", "tzname",
];

/// Whether a public variable that a program defines may be glibc's in effect. A common or weak one can lose to it.
pub fn may_be_variable_of_libc(name: &str, is_strong: bool) -> bool {
    WRITTEN_VARIABLES.contains(&name) || !is_strong && OTHER_VARIABLES.contains(&name)
}

/// Whose code runs in place of a function of libc's. Replay knows less of the later variant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Replacement {
    Recorded,
    Unrecorded,
}

#[derive(Debug, Default)]
pub struct Replaced {
    functions: FxHashMap<&'static str, Replacement>,
    has_own_allocator: bool,
    /// Whether `printf` may have conversions that run any code.
    pub has_own_conversions: bool,
    /// Whether one of libgcc's routines for 128-bit integers, `__float128` or `_Float16` is replaced.
    has_own_arithmetic: bool,
    /// The kind of replacement that libc itself may call, as it does an allocator. Any call of libc may then run that
    /// code.
    pub inside_libc: Option<Replacement>,
    /// Whether unrecorded code may run where the source has no call.
    pub runs_unseen: bool,
}

impl Replaced {
    /// In a static program, libc's own calls go to the replacements too.
    pub fn new(is_static: bool, replacement: impl Fn(&str) -> Option<Replacement>) -> Self {
        let functions: FxHashMap<_, _> = TABLE.keys().filter_map(|&name| Some((name, replacement(name)?))).collect();
        let allocator = ALLOCATOR.iter().filter_map(|name| functions.get(name).copied()).max();
        let mut unrecorded = functions.iter().filter(|(_, it)| **it == Replacement::Unrecorded).map(|(name, _)| *name);
        let has_unrecorded = is_static && unrecorded.clone().next().is_some();
        let arithmetic = arithmetic_routines().filter_map(|name| replacement(&name)).max();
        Self {
            has_own_allocator: allocator.is_some(),
            has_own_conversions: false,
            has_own_arithmetic: arithmetic.is_some(),
            inside_libc: allocator.max(has_unrecorded.then_some(Replacement::Unrecorded)),
            runs_unseen: arithmetic == Some(Replacement::Unrecorded)
                || unrecorded.any(|name| BULK_OPERATIONS.contains(&name) || is_float_function(name)),
            functions,
        }
    }

    pub fn by(&self, name: &str) -> Option<Replacement> {
        self.functions.get(name).copied()
    }

    pub fn has_unrecorded(&self) -> bool {
        self.functions.values().any(|it| *it == Replacement::Unrecorded)
    }

    /// Whether the row of that name still says what a call does.
    pub fn keeps(&self, name: &str, row: &Row) -> bool {
        // The code generator calls the plain function for a fortified one that has nothing to check.
        let plain = name.strip_prefix("__").and_then(|it| it.strip_suffix("_chk")).unwrap_or(name);
        let prints = |row: &Row| row.effects.iter().any(|it| matches!(it, Effect::Prints(_) | Effect::PrintsWide(_)));
        let is_extended = self.has_own_conversions && TABLE.get(name).is_some_and(prints);
        self.by(name).or(self.by(plain)).is_none() && !is_extended && !(self.has_own_allocator && uses_allocator(row))
    }

    /// The row for a call, as [`super::row`] gives it, unless the process has replaced what the row describes.
    pub fn row(&self, name: &str, signature: &str) -> Option<&'static Row> {
        super::row(name, signature).filter(|row| self.keeps(name, row))
    }

    /// Whether a call that the code generator makes of a routine may lead to a replacement.
    pub(crate) fn has_own(&self, routine: &Routine) -> bool {
        let is_replaced = |function: &str| self.by(function).is_some();
        match routine {
            Routine::Memcpy => is_replaced("memcpy"),
            Routine::Memmove => is_replaced("memmove") || is_replaced("memcpy"),
            Routine::Memset => is_replaced("memset"),
            Routine::Arithmetic => self.has_own_arithmetic,
            Routine::Math(function) => {
                !self.functions.is_empty()
                    && ["", "f", "l"].iter().any(|suffix| is_replaced(&format!("{function}{suffix}")))
            }
        }
    }
}

/// What the code generator calls for arithmetic that the processor lacks. libgcc names each type by two letters.
fn arithmetic_routines() -> impl Iterator<Item = String> {
    const FLOATS: [&str; 5] = ["hf", "sf", "df", "xf", "tf"];
    let of_one_type = ["div", "udiv", "mod", "umod"].map(|it| format!("__{it}ti3")).into_iter();
    let of_one_type = of_one_type.chain(["add", "sub", "mul", "div"].map(|it| format!("__{it}tf3")));
    let comparisons = ["eq", "ne", "lt", "le", "gt", "ge", "unord"].map(|it| format!("__{it}tf2"));
    let conversions = FLOATS.into_iter().flat_map(|float| {
        let to_floats = FLOATS.map(|to| [format!("__extend{float}{to}2"), format!("__trunc{float}{to}2")]);
        let signed = ["si", "di", "ti"].map(|int| [format!("__fix{float}{int}"), format!("__float{int}{float}")]);
        let unsigned =
            ["si", "di", "ti"].map(|int| [format!("__fixuns{float}{int}"), format!("__floatun{int}{float}")]);
        to_floats.into_iter().chain(signed).chain(unsigned).flatten()
    });
    of_one_type.chain(comparisons).chain(conversions)
}

/// Whether it has a row and takes a float first. The code generator may call many such where the source does not.
pub fn is_float_function(name: &str) -> bool {
    let arguments = TABLE.get(name).and_then(|row| row.signature.split_once(':')).map(|(_, arguments)| arguments);
    arguments.is_some_and(|letters| letters.starts_with(['f', 'd', 'e']))
}

/// Whether the row takes a block from `malloc` to be apart from all the program's objects.
fn uses_allocator(row: &Row) -> bool {
    use Returns::{ArgumentOrHeap, Borrowed, Environment, Handle, Heap, Resized};
    matches!(row.returns, Heap { .. } | Resized { .. } | ArgumentOrHeap(_) | Handle | Borrowed { .. } | Environment)
        || (row.effects.iter())
            .any(|it| matches!(it, Effect::Allocates { .. } | Effect::Frees(_) | Effect::Extends | Effect::GrowsLine))
}
