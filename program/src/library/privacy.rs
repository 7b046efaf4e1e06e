//! Which library calls could put a secret into the trace, and the little that they log instead.
//!
//! Nothing tracks where a secret is copied. So once a `--private` function has run, whatever a call makes of its
//! arguments or of memory may be secret. Only what comes from outside the process is known to be new.

use super::{Content, Effect, Manner, Probe, Quantity, Returns, Row, row_of_call};
use crate::llvm::{Constant, Opcode, Value};
use crate::usage::is_plain_variable;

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

/// The origin of what a call that leaves its unit logs. It is never [`Origin::Echo`].
pub fn origin_of_call(call: Value) -> Origin {
    let Some(row) = row_of_call(call) else { return Origin::Program };
    // The bytes that such a call leaves alone are logged with the rest.
    let is_null = |index: u8| matches!(call.operand(index.into()).constant(), Constant::Zero);
    let is_given = |at: &Quantity| !matches!(*at, Quantity::Argument(index) if is_null(index));
    if row.effects.iter().any(|it| matches!(it, Effect::Fills { at, content: Content::Update, .. } if is_given(at))) {
        return Origin::Program;
    }
    match row.origin {
        Origin::Echo(index) if call.operand(index.into()).is_constant() => Origin::Outside,
        Origin::Echo(_) => Origin::Program,
        origin => origin,
    }
}

/// The channel into which a call may put data that did not come from it.
pub fn channel_fed_by(call: Value) -> Option<Channel> {
    let callee = call.callee();
    let is_open = |index: usize| call.arguments().get(index).is_some_and(|it| it.literal_text().is_none());
    match &*callee.is_function().then(|| callee.symbol())? {
        "ungetc" if !call.arguments().first().is_some_and(|&byte| is_from_a_stream(byte)) => Some(Channel::Streams),
        "fmemopen" | "fopencookie" => Some(Channel::Streams),
        "setenv" if is_open(1) => Some(Channel::Environment),
        "putenv" if is_open(0) => Some(Channel::Environment),
        _ => None,
    }
}

/// The routine and argument, if a call starts a thread.
pub fn thread_routine(call: Value) -> Option<[Value; 2]> {
    let routine = row_of_call(call)?.callback()?;
    let starts_thread = matches!(&*call.callee().symbol(), "pthread_create" | "thrd_create");
    starts_thread.then(|| [routine, routine + 1].map(|index| call.operand(index.into())))
}

/// Whether a value is a constant or what `getc` gave, directly or through a variable that holds nothing else.
fn is_from_a_stream(byte: Value) -> bool {
    let is_read = |it: Value| {
        it.is_constant()
            || (it.is_call() && row_of_call(it).is_some_and(|row| matches!(row.returns, Returns::ByteOrEof)))
    };
    let holds_only_those = |variable: Value| {
        let mut stores = variable.users().filter(|user| user.is(Opcode::LLVMStore));
        is_plain_variable(variable) && stores.all(|store| is_read(store.operand(0)))
    };
    is_read(byte) || (byte.is(Opcode::LLVMLoad) && holds_only_those(byte.operand(0)))
}

impl Origin {
    /// What a row has unless it says otherwise.
    pub(super) fn usual(manner: Manner, effects: &[Effect]) -> Self {
        // The result of output counts the bytes that it was given.
        let uses_the_program = |it: &Effect| matches!(it, Effect::Sends(_) | Effect::Prints(_) | Effect::RunsAnything);
        if manner >= Manner::System && !effects.iter().any(uses_the_program) { Self::Outside } else { Self::Program }
    }
}

impl Row {
    /// A result with which a call from outside has certainly set `errno`, so that no older value is left there.
    pub fn failure(&self) -> Option<Quantity> {
        match self.returns {
            _ if self.manner != Manner::System || self.origin == Origin::Channel(Channel::Streams) => None,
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
