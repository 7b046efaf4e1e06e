//! Which library calls could put a secret into the trace, and the little that they log instead.
//!
//! Nothing tracks where a secret is copied. So once a `--private` function has run, whatever a call makes of its
//! arguments or of memory may be secret. Only what comes from outside the process is known to be new.

use super::{Effect, EffectClass, Probe, Quantity, Returns, Row};

/// Where the values that a call logs come from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    /// Its arguments, the program's memory, or state of libc's that those may have set.
    Program,
    Outside,
    /// Outside, unless the program has put data of its own into that channel.
    Channel(Channel),
    /// Outside, but they may repeat that argument.
    Echo(u8),
}

/// A source of input inside libc that the program can also write to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Channel {
    Streams,
    Environment,
}

impl Origin {
    /// What a row has unless it says otherwise.
    pub(super) fn usual(effect_class: EffectClass, effects: &[Effect]) -> Self {
        // The result of output counts the bytes that it was given.
        let uses_the_program = |it: &Effect| {
            matches!(it, Effect::Sends(_) | Effect::Prints(_) | Effect::PrintsWide(_) | Effect::RunsAnything)
        };
        if effect_class >= EffectClass::System && !effects.iter().any(uses_the_program) {
            Self::Outside
        } else {
            Self::Program
        }
    }
}

impl Row {
    /// A result with which a call from outside has certainly set `errno`, so that no older value is left there.
    pub fn failure(&self) -> Option<Quantity> {
        match self.returns {
            _ if self.effect_class != EffectClass::System || self.origin == Origin::Channel(Channel::Streams) => None,
            Returns::Shape => Some(Quantity::Result.equals(-1)),
            Returns::Handle => Some(Quantity::Result.is_zero()),
            _ => None,
        }
    }

    pub fn may_run_other_code(&self) -> bool {
        self.effects.iter().any(|effect| matches!(effect, Effect::Calls(_) | Effect::RunsAnything))
    }

    /// What a call site logs where the rest may be secret: at most whether the call failed.
    pub fn private_probes(&self) -> Vec<Probe> {
        let result = || Quantity::Result;
        let mut failures = match &self.returns {
            Returns::EchoOrEof | Returns::Mapping | Returns::SharedMemory => vec![result().equals(-1)],
            Returns::ArgumentOrNull(_)
            | Returns::Handle
            | Returns::Borrowed { .. }
            | Returns::Environment
            | Returns::Heap { .. }
            | Returns::Resized { .. } => vec![result().is_zero()],
            Returns::ArgumentOrHeap(index) => vec![result().is_zero(), Quantity::Argument(*index).is_zero()],
            _ => Vec::new(),
        };
        failures.extend(self.effects.iter().filter_map(|effect| match effect {
            Effect::Allocates { size, .. } => Some(size.clone().is_zero()),
            Effect::GrowsLine => Some(Quantity::Argument(0).load(8).is_zero()),
            Effect::Unmaps => Some(result()),
            _ => None,
        }));
        failures.into_iter().map(Probe::Number).collect()
    }
}
