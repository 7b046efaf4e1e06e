//! The recording plan: how a unit's paths are numbered and what each site logs.
//!
//! A function is cut into *acyclic regions* at returns, at calls that record, at sites that log, and at the heads of
//! loops with several ways round. The paths through a region are numbered from 0, as in Ball and Larus's path
//! profiling, and the *cut* that ends the region writes that id to the trace. A loop with only one way round needs no
//! cut: each of its iterations adds to the id, which is otherwise one byte. Replay reads the id at the region's first
//! decision, and subtracts each decision's share in turn.
//!
//! Version 1 archived the plan beside its bitcode, so these types must go on decoding those: new variants go at the
//! end.

mod blocks;
mod captures;
mod commits;
mod fit;
mod known_values;
mod locals;
mod loops;
mod numbering;
mod observation;
mod planner;
mod reaching_stores;
mod rounding;
mod sites;
mod table_indices;

use retrocheck_program::archive::{ParameterLog, Probe};
use serde::{Deserialize, Serialize};

pub use blocks::choices;
pub(crate) use captures::Captures;
pub(crate) use fit::fits;
pub use locals::{PARTLY_CONSTANT, mark_partly_constant};
pub use observation::named_global;
pub use planner::{RecordingOptions, plan_recording, unrecorded_functions};
pub use rounding::minds_float_mode;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct RecordingPlan {
    /// The recorded functions. A function's position is its number in traces.
    pub functions: Vec<FunctionPlan>,
    /// The names of files that [`LineStart`]s refer to.
    pub files: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct FunctionPlan {
    /// Its name in the bitcode.
    pub name: String,
    /// Whether code outside the unit can enter it.
    pub open: bool,
    /// Whether its body writes nothing to the trace but observed loads, so that a call of it need not end a region.
    pub silent: bool,
    /// Whether control never comes back into a call of it from another unit or from libc. Its thread then observes
    /// either all of the call's loads or none.
    #[serde(skip)]
    pub closed: bool,
    /// What is logged of each parameter when unrecorded code calls it.
    pub callback_logs: Vec<ParameterLog>,
    /// The same for a call that begins a run, if this is a `--record-fn` function.
    pub run_logs: Option<Vec<ParameterLog>>,
    /// What happens at each instruction that needs anything, by its position in the function and in that order.
    pub steps: Vec<(u32, PlanStep)>,
    /// One for each of the source function's locals.
    pub locals: Vec<VariableAddress>,
    pub lines: Vec<LineStart>,
}

/// What the recorded program does at an instruction. Values are logged as LEB128 numbers, one for each 64 bits of
/// each scalar. Any value but that of `LogChoice` may be withheld.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum PlanStep {
    /// An acyclic region ends just before the instruction. It writes no id if only one path can have led here.
    Cut {
        writes: bool,
        /// Whether the id may take more than a byte.
        long: bool,
    },
    /// Each iteration of a loop that has no cut and no decision passes here, so that replay can notice an endless one.
    Iteration,
    /// A decision: what each of its [`choices`] adds to the id. A branch without a step follows from constants.
    Decide(Vec<u8>),
    /// A decision with too many choices for an id: the choice's position is logged.
    LogChoice,
    /// The operand at this position, which is a size or an index, is logged before the instruction.
    LogOperand(u32),
    /// The result of a load is logged at both levels, since it will be used as an index into a table of pointers.
    LogShape,
    /// The result is logged, and replay cannot work it out.
    LogResult,
    /// The result is logged, and replay may know some of it already.
    LogRead,
    /// As `LogRead`, for a `ptrtoint` to 64 bits. It is stored as its XOR with the last address in the slot with this
    /// number.
    LogAddress(u8),
    /// The result is logged, and is the optimiser's choice.
    LogOptimiserChoice,
    /// The bytes that a `memcpy` is about to copy are logged. Only version 1 has this.
    LogSource,
    /// A call that leaves the unit.
    CallOut {
        errno: bool,
        probes: Vec<Probe>,
        /// What is logged after it instead where those may be secret, if that differs.
        private_probes: Option<Vec<Probe>>,
    },
    Setjmp,
    /// A landing pad, where a thread that is being unwound enters a cleanup. It logs this number, which tells it from
    /// others.
    Cleanup(u32),
    /// The end of a cleanup, from which unwinding goes on.
    Resume,
    /// The stream is committed before the instruction, and no access to memory moves across that.
    Commit,
    /// The value of a store is computed by now, and not after a later call. Nothing is logged.
    Hold,
    /// The bytes that a load or a copy reads may be logged, if the thread observes.
    Observe,
    /// The same for the address of the global that the operand at this position points into.
    Locate(u32),
    /// The address of the variable that the instruction at that position makes is logged through that slot.
    LogVariable {
        position: u32,
        slot: u8,
    },
    /// The thread observes its loads from here on.
    BeginObserving,
    /// It logs a ticket before the instruction, after it, or both. With neither, the instruction is a relaxed atomic.
    Tickets {
        before: bool,
        after: bool,
    },
    /// A volatile access of one word. A load is logged if another thread, a handler or outside code may write meanwhile.
    Volatile,
}

/// Where a variable of the source lives.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum VariableAddress {
    NotFound,
    /// At the address that the instruction at this position gives.
    Instruction(u32),
    /// At the address that is stored in the variable which the instruction at this position makes.
    Indirect(u32),
    /// At the address in this parameter.
    Parameter(u32),
    Global(String),
    /// The address of an automatic variable whose type is `const`.
    Constant(Box<VariableAddress>),
    /// The address of an automatic variable that has a `const` member.
    PartlyConstant(Box<VariableAddress>),
}

/// The instructions from this position on come from that line.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct LineStart {
    pub from: u32,
    pub file: u32,
    pub line: u32,
}
