//! The markers and helpers that instrumented code calls, which are written in LLVM's own language.

use retrocheck_frontend::llvm::{Builder, Module, Value};
use retrocheck_traces::protocol::*;

/// Marks a function that takes the cursor from the thread's state and leaves it there when it returns.
pub const TAKES_CURSOR: &str = "retrocheck-takes-cursor";

pub fn takes_cursor(function: Value) -> bool {
    function.is_function() && function.string_attribute(TAKES_CURSOR).is_some()
}

/// The markers, each of which has a definition in one of the `*lowered.ll` under its name with `.lowered` added.
pub const MARKERS: &[&str] = &[
    "rc.id",
    "rc.long_id",
    "rc.number",
    "rc.input",
    "rc.address",
    "rc.holds_secrets",
    "rc.out",
    "rc.back",
    "rc.enter",
    "rc.leave",
    "rc.setjmp",
    "rc.landed",
    "rc.unwound",
    "rc.commit",
    "rc.pin",
    "rc.barrier",
    "rc.is_observing",
    "rc.observe",
    "rc.locate",
    "rc.logs_volatile",
    "rc.handshake",
    "rc.observe_bytes",
    "rc.relaxed",
    "rc.open",
    "rc.depart",
    "rc.back_in_order",
];

pub fn before_optimising() -> String {
    let sized =
        |text: &str, bytes: u32| text.replace("$BYTES", &bytes.to_string()).replace("$BITS", &(bytes * 8).to_string());
    [include_str!("markers.ll"), include_str!("observation.ll")].concat().replace("$TAKES_CURSOR", TAKES_CURSOR)
        + include_str!("hooks.ll")
        + include_str!("probes.ll")
        + include_str!("privacy.ll")
        + &[1, 2, 4, 8].map(|bytes| sized(include_str!("load.ll"), bytes)).concat()
        + &[1, 4].map(|bytes| sized(include_str!("length.ll"), bytes)).concat()
}

pub fn after_optimising() -> String {
    let values = [
        ("$CURSOR_FIELD", CURSOR_FIELD),
        ("$CALLEE_FIELD", CALLEE_FIELD),
        ("$PRIVACY_FIELD", PRIVACY_FIELD),
        ("$HOLDS_SECRETS", privacy::HOLDS_SECRETS.into()),
        ("$BACK_RECORDED", privacy::BACK_RECORDED.into()),
        ("$WITHHELD", u16::from_le_bytes(WITHHELD).into()),
        ("$ADDRESSES_FIELD", ADDRESSES_FIELD),
        ("$CALL_STACK_FIELD", CALL_STACK_FIELD),
        ("$OBSERVING_FIELD", OBSERVING_FIELD),
        ("$ORDERED_FIELD", ORDERED_FIELD),
        ("$STATE_OFFSET", STATE_OFFSET),
        ("$CALLEE_NONE", CALLEE_NONE),
        ("$CALLEE_RECORDED", CALLEE_RECORDED),
        ("$ROOM_BITS", ROOM_BITS),
        ("$LONG_ID", LONG_ID.into()),
        ("$BUFFER_SIZE", BUFFER_SIZE),
        ("$BUFFER_OFFSET", BUFFER_OFFSET),
        ("$EVENT_DIRECT", EVENT_DIRECT.into()),
    ];
    values.iter().fold(
        [include_str!("lowered.ll"), include_str!("observation_lowered.ll")].concat(),
        |text: String, (name, value)| text.replace(name, &value.to_string()),
    )
}

/// The number that stands for a library function's address as the target of a call. Its top bit keeps it apart from
/// real addresses.
pub fn tag(name: &str) -> u64 {
    // FNV-1a: objects from different releases must agree on it.
    name.bytes().fold(0xcbf2_9ce4_8422_2325, |hash: u64, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3))
        | CALLEE_LIBRARY_BIT
}

/// Inserts calls of the helpers into a module that has them.
pub struct Emitter<'a> {
    pub module: &'a Module,
    pub builder: Builder<'a>,
    /// Whether the unit is at `inputs`.
    pub logs_inputs: bool,
    /// Whether it loads only from memory that it has found readable.
    pub doubts_pointers: bool,
}

impl<'a> Emitter<'a> {
    pub fn new(module: &'a Module) -> Self {
        Self { module, builder: Builder::new(module), logs_inputs: false, doubts_pointers: false }
    }

    pub fn before(&self, instruction: Value<'a>) -> &Self {
        self.builder.before(instruction);
        self
    }

    pub fn after(&self, instruction: Value<'a>) -> &Self {
        self.builder.after(instruction);
        self
    }

    pub fn call(&self, helper: &str, arguments: &[Value<'a>]) -> Value<'a> {
        self.builder.call(self.module.function(helper).expect("the helpers are linked in"), arguments)
    }

    /// New room on a function's stack.
    pub fn words(&self, function: Value<'a>, count: u32) -> Value<'a> {
        self.builder.before(function.blocks()[0].first_insertion_point());
        self.builder.allocate(self.module.integer_type(64).array(count.into()))
    }

    /// Room for the runtime to note what it must restore.
    pub fn frame(&self, function: Value<'a>) -> Value<'a> {
        self.words(function, FRAME_WORDS)
    }

    /// Makes the helpers the unit's own, so that the unused ones can go. They cannot start out so: linking would skip
    /// them.
    pub fn hide_helpers(&self) {
        for helper in
            self.module.functions().into_iter().filter(|it| !it.is_declaration() && it.name().starts_with("rc."))
        {
            helper.set_linkage(retrocheck_frontend::llvm::Linkage::LLVMInternalLinkage);
        }
    }
}
