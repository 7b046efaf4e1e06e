//! Why replay stops or forgets.

/// Why replay did not see all of a run. Each `at` is a file and line.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Interruption {
    #[error("the run was cut short after {at}, and may have gone on to this assertion")]
    CutShort { at: String },
    #[error("the recording stops after {at}, though the run may have gone on")]
    RecordingLost { at: String },
    #[error("a signal handler jumped out of the code after {at}, which may have gone on to this assertion")]
    JumpedOut { at: String },
    #[error("the run has a memory error at {at}: {error}")]
    MemoryError { at: String, error: MemoryError },
    #[error("replay cannot follow {what} at {at}")]
    Unsupported { at: String, what: String },
    #[error("{0}() is not recorded, since it is naked or helps to resolve an ifunc")]
    NotRecorded(String),
    #[error("the trace contradicts the program at {at}")]
    Contradiction { at: String },
    #[error("replay cannot tell on which bytes the run's threads race")]
    UnsettledRaces,
    #[error("{0}")]
    Damaged(String),
}

/// A fault of the program, after which C promises nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum MemoryError {
    #[error("it uses a null pointer")]
    Null,
    #[error("it uses an object that is gone")]
    Dangling,
    #[error("it goes outside an object")]
    OutOfBounds,
    #[error("it writes to a constant")]
    ReadOnly,
    #[error("it frees what `malloc` did not give it")]
    BadFree,
}

/// Why replay does not know a value.
///
/// Each reads as what happened at some line, and then what would keep the value. None of them advises recording at
/// `inputs`, since only a report knows whether the build did.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, thiserror::Error)]
pub enum Loss {
    // Replay knew more before. `verify` lists these.
    #[error(
        "{0} has no model, so all that it can reach is forgotten; build it with the recorder, or assert where a \
         build at `inputs` has read the value again"
    )]
    NoModel(String),
    #[error("{0} is called through a pointer, so less of what it gives is recorded; call it by its name")]
    ThroughPointer(String),
    #[error(
        "other threads or unrecorded code may run here, so all that they can reach is forgotten; assert on a local \
         copy, or after the program has read it again"
    )]
    OtherThreads,
    #[error("a write at an unknown offset forgets a large part of an object")]
    LargeWrite,
    #[error(
        "threads race on these bytes, so their value is not known; guard them with a lock, or assert on a local copy"
    )]
    Race,
    #[error("a write through an unknown pointer forgets all that it may point to")]
    UnknownPointer,
    #[error("the run has used up its terms, so later unknown values are not related to each other")]
    TermsSpent,
    #[error("a signal handler jumped out of the code that follows, so all that this may have written is forgotten")]
    JumpedOut,

    // These are only ever given as the cause of one value.
    #[error("{0} gave it or may have changed it, and the trace does not hold the value")]
    Outside(String),
    #[error("it came to {0}() from outside the run, and the trace does not hold the value")]
    Argument(String),
    #[error("it was set before this call or thread began; assert where the program has read or written it")]
    Past,
    #[error("it is in memory that replay did not see written; assert where the program has read it")]
    Foreign,
    #[error("another thread or process, a handler or the kernel may change it at any moment; assert on a local copy")]
    Unstable,
    #[error("this write may have changed it, through another pointer to the same memory; assert before the write")]
    Alias,
    #[error("it is read through a pointer or an index that replay does not know")]
    UnknownPlace,
    #[error(
        "the assertion asks what replay did not follow, such as an extent, an element at an open index, or an earlier visit"
    )]
    Unfollowed,
    #[error("it depends on an address that the trace does not hold")]
    Address,
    #[error("replay cannot work out the result of this operation; assert on its operands")]
    Arithmetic,
    #[error("it was never initialised; give it a value first")]
    Uninitialised,
    #[error("it was computed from a variable that had no value yet, or after the run had used up its terms")]
    Untracked,
    #[error("--private withholds it; ask about a value that arrives outside the private functions")]
    Withheld,
}

impl Loss {
    /// Whether recording at `inputs` could help a build that is at `path`.
    pub fn may_be_kept_at_inputs(&self) -> bool {
        !matches!(self, Self::Uninitialised | Self::Withheld)
    }
}

/// Why the machine does not take another step.
#[derive(Debug)]
pub enum Stop {
    /// The stream has no more bytes.
    End,
    Contradiction,
    Memory(MemoryError),
    Unsupported(Box<str>),
    Damaged(Box<str>),
}

impl From<MemoryError> for Stop {
    fn from(error: MemoryError) -> Self {
        Self::Memory(error)
    }
}

impl From<retrocheck_solver::Contradiction> for Stop {
    fn from(_: retrocheck_solver::Contradiction) -> Self {
        Self::Contradiction
    }
}

impl Stop {
    pub(crate) const ASSEMBLY: &str = "inline assembly or a built-in";
    pub(crate) const X87_IN_USE: &'static str = "a call that leaves x87 registers in use";

    pub fn assembly() -> Self {
        Self::unsupported(Self::ASSEMBLY)
    }

    pub fn unsupported(what: &str) -> Self {
        Self::Unsupported(what.into())
    }
}
