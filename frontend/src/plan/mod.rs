//! The recording plan: how a unit's paths are numbered and what each site logs.
//!
//! A function is cut into stretches at returns, calls that record, sites that log and the heads of loops with several
//! ways round. The paths through a stretch are numbered from 0 (Ball and Larus), and the cut that ends it writes that
//! id. It is one byte, unless the laps of a loop have added up to more. Replay reads it at the stretch's first decision
//! and peels the decisions off it in order.
//!
//! Version 1 archived the plan beside its bitcode, so these types must go on decoding those: new variants go at the end.

mod certainty;
mod draft;
mod fit;
mod locals;
mod loops;
mod numbering;
mod pieces;
mod reach;
mod sites;
mod slots;

use retrocheck_program::archive::{ParameterLog, Probe};
use serde::{Deserialize, Serialize};

pub use draft::{Request, draft, unrecorded_functions};
pub(crate) use fit::fits;
pub use locals::{PARTLY_CONSTANT, mark_partly_constant};
pub use pieces::choices;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Plan {
    /// The recorded functions. A function's position is its number in traces.
    pub functions: Vec<FunctionPlan>,
    /// The names of files that [`Line`]s refer to.
    pub files: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct FunctionPlan {
    /// Its name in the bitcode.
    pub name: String,
    /// Whether code outside the unit can enter it.
    pub open: bool,
    /// Whether its body writes nothing to the trace, so that a call of it need not end a stretch.
    pub silent: bool,
    /// What is logged of each parameter when unrecorded code calls it.
    pub callback_logs: Vec<ParameterLog>,
    /// The same for a call that begins a run, if this is a `--record-fn` function.
    pub run_logs: Option<Vec<ParameterLog>>,
    /// By the position of an instruction, in order.
    pub steps: Vec<(u32, Step)>,
    /// One for each of the source function's locals.
    pub locals: Vec<Storage>,
    pub lines: Vec<Line>,
}

/// What the recorded program does at an instruction. Values are logged as LEB128 numbers, one for each 64 bits of
/// each scalar. Any value but that of `LogChoice` may be withheld.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Step {
    /// A stretch ends just before the instruction. It writes no id if only one path can have led here.
    Cut {
        writes: bool,
        /// Whether the id may take more than a byte.
        long: bool,
    },
    /// A loop with no cut and no decision goes round here.
    Lap,
    /// A decision: what each of its [`choices`] adds to the id. A branch without a step follows from constants.
    Decide(Vec<u8>),
    /// A decision with too many choices for an id: the choice's position is logged.
    LogChoice,
    /// That operand is logged before the instruction.
    LogOperand(u32),
    /// The same for the result, which says nothing of the run's inputs but their shape.
    LogShape,
    /// The result is logged, and replay cannot work it out.
    LogResult,
    /// The result is logged, and replay may know some of it already.
    LogRead,
    /// The same for a `ptrtoint` to 64 bits, through this one of the stream's slots for addresses.
    LogAddress(u8),
    /// The result is logged, and is the optimiser's choice.
    LogOptimiserChoice,
    /// The bytes that a `memcpy` is about to copy are logged.
    LogSource,
    /// A call that leaves the unit.
    CallOut {
        errno: bool,
        probes: Vec<Probe>,
        /// What is logged after it instead where those may be secret, if that differs.
        private_probes: Option<Vec<Probe>>,
    },
    Setjmp,
}

/// Where a variable of the source lives.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Storage {
    NotFound,
    /// At the address that the instruction at this position gives.
    Instruction(u32),
    /// At the address that is stored there.
    Indirect(u32),
    /// At the address in this parameter.
    Parameter(u32),
    Global(String),
    /// That of an automatic variable whose type is `const`.
    Constant(Box<Storage>),
    /// That of one with a `const` member.
    PartlyConstant(Box<Storage>),
}

/// The instructions from this position on come from that line.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Line {
    pub from: u32,
    pub file: u32,
    pub line: u32,
}
