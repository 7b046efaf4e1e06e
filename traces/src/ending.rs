//! How much of a stream was stored.

use crate::format;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Ending {
    /// All is there.
    Ended,
    /// All up to the last commit is there: a crash, a kill, or it is still running.
    Died,
    /// Recording gave up at some point, and anything may have run since.
    Lost,
}

impl Ending {
    pub(crate) fn of_word(word: u64) -> Option<Self> {
        [Self::Ended, Self::Died, Self::Lost].into_iter().find(|ending| ending.word() == word)
    }

    pub(crate) fn word(self) -> u64 {
        match self {
            Self::Ended => format::ENDING_ENDED,
            Self::Died => format::ENDING_DIED,
            Self::Lost => format::ENDING_LOST,
        }
    }
}
