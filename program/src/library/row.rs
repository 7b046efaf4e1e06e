//! What one library function returns, and how far it reaches.

use super::{Effect, Origin, Quantity, flushed_length};
use crate::archive::FloatUnary;

#[derive(Clone, Debug)]
pub struct Row {
    /// As [`crate::archive::UnitTarget`] writes it. A final `.` stands for any further arguments.
    pub signature: &'static str,
    pub effect_class: EffectClass,
    pub returns: Returns,
    /// In the order in which replay applies them, after it has the result.
    pub effects: Vec<Effect>,
    pub origin: Origin,
    pub intake: Vec<Intake>,
}

/// Bytes that a call reads as data, where no effect says what becomes of them.
#[derive(Clone, Debug, PartialEq)]
pub enum Intake {
    /// The string that this argument points to.
    Text(u8),
    Record {
        argument: u8,
        length: Quantity,
    },
}

/// What a function may do besides its listed effects, from least to most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum EffectClass {
    /// It logs nothing and is not even marked as a call.
    Quiet,
    /// It leaves `errno` alone.
    Pure,
    /// It may set `errno`.
    Local,
    /// It may also wait for another thread, as input and output can.
    System,
    /// It exists to order threads, or to let a signal's handler run.
    Synchronising,
}

#[derive(Clone, Debug)]
pub enum Returns {
    Nothing,
    /// A length, count, descriptor or status, logged at both levels.
    Shape,
    /// A value from outside, logged at `inputs`.
    Input,
    /// An input between two bounds.
    InputBetween(u64, u64),
    /// An input that replay can often work out from the arguments.
    Computed(Formula),
    /// An input from 0 to 255, or `EOF`. Which of the two is a shape.
    ByteOrEof,
    /// The low byte of the first argument, or `EOF`.
    EchoOrEof,
    /// An input. Whether it is -1 is a shape.
    InputOrFailure,
    /// An input whose sign is a shape.
    Sign,
    Argument(u8),
    ArgumentOrNull(u8),
    /// Null, or a pointer into what that argument points to.
    Inside(u8),
    /// A pointer into the string in the first argument, or else to a constant of libc's that effects fill.
    PartOfPath,
    /// Null, or a pointer to memory that the library owns and replay does not follow, such as a `FILE`.
    Handle,
    /// Null, or a pointer to anything that has escaped.
    Foreign,
    /// Null, or memory of the library's that effects fill. It lasts until a call [`Effect::Overwrites`] its pool.
    Borrowed {
        pool: &'static str,
        /// The argument that is the handle which the memory belongs to.
        owner: Option<u8>,
    },
    /// Null, or a string of the environment, which effects describe.
    Environment,
    /// Null, or a new block that `free` takes.
    Heap {
        size: Quantity,
        zeroed: bool,
    },
    /// Null, that argument or, if that is null, a new block.
    ArgumentOrHeap(u8),
    /// `realloc` of the first argument.
    Resized {
        size: Quantity,
    },
    /// What `mmap` returns.
    Mapping,
    /// -1, or memory that may change at any moment.
    SharedMemory,
    /// Null, or the next token, which the call ends with a NUL.
    Token(Tokeniser),
    ErrnoLocation,
    Characters(CharacterTable),
}

/// How a result follows from the arguments.
#[derive(Clone, Copy, Debug)]
pub enum Formula {
    Absolute,
    /// A quotient and a remainder.
    Divide,
    SwapBytes,
    Case(CharacterTable),
    /// Not 0 for the characters that have this bit, as `<ctype.h>` numbers them.
    Class(u8),
    /// The integer at the start of a string, in the base that the third argument gives, or else in 10.
    ParseInteger {
        signed: bool,
    },
    ParseFloat,
    Float(FloatUnary),
    /// The same, converted to an integer.
    Rounded(FloatUnary),
    FloatAbsolute,
    CopySign,
    Remainder,
    /// Times a power of two.
    Scale,
}

/// The position in its string that `strtol` or one of its kin stores, if it is given a place for it.
pub fn end_of_numeral() -> Quantity {
    Quantity::Argument(1).load(8).position_in(Quantity::Argument(0))
}

/// The position of a [`Returns::PartOfPath`] in the path, or 0 if it is outside.
pub fn position_in_path() -> Quantity {
    let distance = || Quantity::Result.minus(Quantity::Argument(0));
    distance().at_most(Quantity::Argument(0).length().before()).equals(distance()).then(distance().plus(1))
}

/// Where a function that splits a string keeps its place.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tokeniser {
    /// `strtok`: in libc.
    Hidden,
    /// `strtok_r`: where the third argument points.
    Reentrant,
    /// `strsep`: where the first argument points. A token may be empty.
    Separating,
}

impl Tokeniser {
    /// The token's position in the string that the call began with.
    pub fn position(self) -> Quantity {
        match self {
            Self::Hidden => Quantity::TokenPosition,
            Self::Reentrant => Quantity::Result.position_in(Self::start()),
            Self::Separating => Quantity::Result.is_not_zero(),
        }
    }

    /// The position in that string at which `strtok_r` will go on.
    pub fn next_place() -> Quantity {
        Quantity::Argument(2).load(8).position_in(Self::start())
    }

    fn start() -> Quantity {
        let [text, place] = [0, 2].map(Quantity::Argument);
        text.clone().is_zero().then(place.load(8)).before().plus(text)
    }
}

/// The tables behind `<ctype.h>`'s macros.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum CharacterTable {
    Classes,
    Lower,
    Upper,
}

impl Row {
    pub(super) fn accepts(&self, signature: &str) -> bool {
        let (Some((result, parameters)), Some((given_result, arguments))) =
            (self.signature.split_once(':'), signature.split_once(':'))
        else {
            return false;
        };
        // A function that old code never declared is called as if it returned an int.
        (result == given_result || result == "v")
            && parameters.strip_suffix('.').map_or(parameters == arguments, |fixed| arguments.starts_with(fixed))
    }

    /// Has a row that [`Effect::Flushes`] log the [`flushed_length`].
    pub fn with_flushed_length(mut self) -> Self {
        if let [Effect::Flushes { closes }] = self.effects[..] {
            self.effects.push(Effect::Notes(flushed_length(closes)));
            self.origin = Origin::Program;
        }
        self
    }

    pub fn sets_errno(&self) -> bool {
        self.effect_class >= EffectClass::Local
    }

    /// Whether it may write to a stream, if only a message to `stderr` as `getopt` does.
    pub fn may_use_streams(&self) -> bool {
        let only_allocates = matches!(self.returns, Returns::Heap { .. } | Returns::Resized { .. })
            || matches!(self.effects[..], [Effect::Frees(_)]);
        self.effect_class >= EffectClass::System || (self.sets_errno() && !only_allocates)
    }

    /// Whether a call that is broken off may have changed any of the program's memory.
    pub fn may_write(&self) -> bool {
        self.effects
            .iter()
            .any(|effect| !matches!(effect, Effect::Sends(_) | Effect::Opens(_) | Effect::Flushes { .. }))
            || matches!(self.returns, Returns::Token(_) | Returns::Resized { .. })
    }

    /// The argument that is a function for libc to call.
    pub fn callback(&self) -> Option<u8> {
        self.effects.iter().find_map(|effect| if let Effect::Calls(index) = effect { Some(*index) } else { None })
    }
}
