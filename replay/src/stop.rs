//! Why replay stops or forgets.

/// Why replay did not see all of a run. Each `at` is a file and line.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Interruption {
    #[error("the run was cut short after {at}, and may have gone on to this assertion")]
    CutShort { at: String },
    #[error("the recording stops after {at}, though the run may have gone on")]
    RecordingLost { at: String },
    #[error("the run has a memory error at {at}: {error}")]
    MemoryError { at: String, error: MemoryError },
    #[error("replay cannot follow {what} at {at}")]
    Unsupported { at: String, what: String },
    #[error("{0}() is not recorded, since it is naked or helps to resolve an ifunc")]
    NotRecorded(String),
    #[error("the trace contradicts the program at {at}")]
    Contradiction { at: String },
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

/// Where replay went on, but knew less than before.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, thiserror::Error)]
pub enum Loss {
    #[error("{0} has no model, so all that it can reach is forgotten")]
    NoModel(String),
    #[error("a write at an unknown offset forgets a large part of an object")]
    LargeWrite,
    #[error("a write through an unknown pointer forgets all that it may point to")]
    UnknownPointer,
    #[error("the run has used up its terms, so later unknown values are not related to each other")]
    TermsSpent,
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
