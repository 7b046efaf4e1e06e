//! The linked program: functions for a register machine, and their globals. It is never stored, and may change freely.
//!
//! A register holds one scalar of 1 to 128 bits; structs and vectors are spread over several. Pointers are 64-bit
//! scalars. Variables whose address the program never takes are registers too.

mod op;

use rustc_hash::FxHashMap;

pub use op::{Op, Reg};

use crate::UnitId;
// Linking leaves these as the archive has them.
pub use crate::archive::{
    AddressUse, Chosen, Class, Comparison, FloatOperator, FloatUnary, IntOperator, IntUnary, LibcUsage, MarkKind,
    Numeric, ParameterLog, Restriction,
};
use crate::library::{Probe, Replaced, Row};

/// An index into [`Program::functions`], and the function's number in traces.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FunctionId(pub u32);

/// An index into [`Program::globals`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct GlobalId(pub u32);

#[derive(Debug, Default)]
pub struct Program {
    pub functions: Vec<Function>,
    pub globals: Vec<Global>,
    /// What the registers for which [`Reg::is_constant`] hold.
    pub constants: Vec<Constant>,
    /// For each unit, what the symbols that it declares or defines refer to.
    pub symbols: Vec<FxHashMap<String, GlobalId>>,
    /// The symbols that other units can link to.
    pub public_symbols: FxHashMap<String, GlobalId>,
    /// The functions of libc whose names stand for others.
    pub replaced: Replaced,
    /// Whether unrecorded libraries of the process name any of its variables.
    pub shares_variables: bool,
    pub files: Vec<String>,
    pub libc_usage: LibcUsage,
    /// The watches in functions that run unrecorded, each with its function's name.
    pub blind_watches: Vec<(u32, String)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Constant {
    Number(u64),
    Address(GlobalId, u64),
    Unknown,
    /// The unknown value of a variable that was never assigned.
    Unset,
}

/// Anything with a fixed address.
#[derive(Debug)]
pub struct Global {
    pub name: String,
    pub kind: GlobalKind,
    /// Whether its address may equal another global's.
    pub mergeable: bool,
    /// Whether it is a weak reference that nothing in the build defines, whose address may be null.
    pub may_be_absent: bool,
}

#[derive(Debug)]
pub enum GlobalKind {
    Variable(Variable),
    /// `None` if it was not recorded.
    Function(Option<FunctionId>),
    /// The target of a computed goto.
    Label,
}

#[derive(Debug, Default)]
pub struct Variable {
    /// `None` where unrecorded code defines it.
    pub contents: Option<Contents>,
    pub alignment: u32,
    pub read_only: bool,
    /// Whether it has a `const` member, or is only declared `const`.
    pub partly_constant: bool,
    pub thread_local: bool,
    /// Whether it has a name that other units can link to.
    pub public: bool,
    /// Whether any unrecorded code, libc included, could look that name up.
    pub exported: bool,
    /// Whether unrecorded code is known to name it.
    pub exposed: bool,
    pub address_taken: bool,
    /// Whether some code stores to it by its name.
    pub assigned: bool,
    /// Whether it is in a named section, which code may walk from one variable into the next.
    pub in_section: bool,
    /// Whether it has several definitions or names, so that only the linker or the loader knew which is used where.
    pub contested: bool,
}

impl Variable {
    /// Whether it keeps its initial value whatever runs: nothing assigns to it, and no pointer or name leads to it.
    pub fn is_never_written(&self) -> bool {
        let is_reachable = self.address_taken || self.exported || self.exposed || self.contested;
        self.contents.is_some() && !self.assigned && !is_reachable
    }
}

/// A variable's initial value.
#[derive(Debug, Default)]
pub struct Contents {
    pub size: u64,
    /// All bytes after these are zero.
    pub bytes: Vec<u8>,
    /// The addresses and unknown values among them, in order of offset.
    pub patches: Vec<Patch>,
}

#[derive(Debug)]
pub struct Patch {
    pub offset: u64,
    pub bytes: u64,
    pub value: Constant,
}

#[derive(Debug)]
pub struct Function {
    pub name: String,
    pub unit: UnitId,
    pub address: GlobalId,
    /// Whether code outside its unit can enter it.
    pub open: bool,
    pub parameters: Vec<Argument>,
    pub variadic: bool,
    /// The scalars of the result. Each return names their registers itself.
    pub results: Vec<Part>,
    pub callback_logs: Vec<ParameterLog>,
    pub run_logs: Option<Vec<ParameterLog>>,
    pub register_count: u32,
    pub code: Vec<Op>,
    pub calls: Vec<CallSite>,
    pub switches: Vec<Switch>,
    /// Lists of registers that ops refer to by position.
    pub lists: Vec<Vec<Reg>>,
    /// Why replay stops at each [`Op::Unsupported`].
    pub unsupported: Vec<String>,
    pub locals: Vec<LocalStorage>,
    /// Whether each local may be written, as in [`Restriction::Writable`].
    pub writable_locals: Vec<Option<bool>>,
    /// The first op, file and line of each run of ops from one line.
    pub lines: Vec<(u32, u32, u32)>,
    /// The first op after each place of the source, in a program that is to be explored.
    pub statements: Vec<u32>,
}

#[derive(Clone, Copy, Debug)]
pub enum LocalStorage {
    NotFound,
    /// Its value is in the register, with that width.
    Register(Reg, u8),
    /// Its address is in the register.
    Address(Reg),
    Global(GlobalId),
}

/// One scalar of a value.
#[derive(Clone, Copy, Debug)]
pub struct Part {
    pub register: Reg,
    pub width: u8,
    pub is_float: bool,
    /// Where it would be if the value were in memory.
    pub offset: u32,
}

/// An argument at a call, or a parameter.
#[derive(Clone, Debug)]
pub struct Argument {
    pub parts: Vec<Part>,
    pub class: Class,
    pub size: u32,
    pub alignment: u32,
}

#[derive(Debug)]
pub struct CallSite {
    pub target: Target,
    pub arguments: Vec<Argument>,
    pub results: Vec<Part>,
    /// The op at which its function goes on if the thread is unwound.
    pub cleanup: Option<u32>,
}

#[derive(Debug)]
pub enum Target {
    Within(FunctionId),
    Out(CallOut),
    /// A library function that leaves no mark in the trace.
    Quiet(Row),
    Setjmp,
    /// `getcontext`, or `swapcontext` if it `switches`. The trace shows its returns as those of `setjmp`.
    Context {
        switches: bool,
    },
    /// The unwinder, at the end of a cleanup.
    Resume,
}

/// A call whose target the trace announces, if it was recorded.
#[derive(Debug)]
pub struct CallOut {
    pub callee: Reg,
    /// The row of a direct call of the library.
    pub row: Option<Row>,
    /// The call's signature, by which the row of an indirect call is found once its target is known.
    pub signature: String,
    /// Whether it is a `musttail` call.
    pub forced_tail: bool,
    /// Whether unrecorded code may take the call and pass it on, in a way that the trace shows as a direct one.
    pub may_be_forwarded: bool,
    pub errno: bool,
    pub probes: Vec<Probe>,
    /// What is logged after the call in place of `probes` where those may be secret, if that differs.
    pub private_probes: Option<Vec<Probe>>,
}

/// A branch with any number of choices.
#[derive(Debug)]
pub struct Switch {
    pub how: Chosen,
    /// Where each choice goes on. For a `switch` statement, the first is the default.
    pub targets: Vec<u32>,
    /// What the choice depends on, and its width. `asm goto` has none.
    pub subject: Option<(Reg, u8)>,
    /// The values that lead to each choice, sorted by value.
    pub cases: Vec<(u128, u32)>,
    /// For a computed goto, the label of each choice.
    pub labels: Vec<GlobalId>,
}

impl Program {
    #[inline]
    pub fn function(&self, id: FunctionId) -> &Function {
        &self.functions[id.0 as usize]
    }

    #[inline]
    pub fn id_of(&self, function: &Function) -> FunctionId {
        FunctionId(self.functions.element_offset(function).expect("the function is one of this program's") as u32)
    }

    pub fn global(&self, id: GlobalId) -> &Global {
        &self.globals[id.0 as usize]
    }

    /// A variable or function, by its symbol as a unit sees it.
    pub fn symbol(&self, unit: UnitId, symbol: &str) -> Option<GlobalId> {
        self.symbols[unit.0 as usize].get(symbol).or_else(|| self.public_symbols.get(symbol)).copied()
    }

    pub fn variables_mut(&mut self) -> impl Iterator<Item = &mut Variable> {
        self.globals
            .iter_mut()
            .filter_map(|it| if let GlobalKind::Variable(it) = &mut it.kind { Some(it) } else { None })
    }

    /// `file:line` of an op.
    pub fn position(&self, function: &Function, op: usize) -> String {
        let after = function.lines.partition_point(|&(first, ..)| first as usize <= op);
        match function.lines.get(after.saturating_sub(1)) {
            Some(&(_, file, line)) => format!("{}:{line}", self.files[file as usize]),
            None => format!("{}()", function.name),
        }
    }
}
