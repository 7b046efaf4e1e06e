//! What one library function does, and what must be logged to follow it.

use super::{Probe, Quantity};
use crate::Level;

#[derive(Clone, Debug)]
pub struct Row {
    /// As [`super::signature`] writes it. A final `.` stands for any further arguments.
    pub signature: &'static str,
    pub manner: Manner,
    pub returns: Returns,
    /// In the order in which replay applies them, after it has the result.
    pub effects: Vec<Effect>,
}

/// How far a function's reach goes beyond its effects, from least to most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Manner {
    /// It logs nothing and is not even marked as a call.
    Quiet,
    /// It leaves `errno` alone.
    Pure,
    /// It may set `errno`.
    Local,
    /// It may also wait for another thread, as input and output can.
    System,
    /// It exists to order threads.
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
    /// An input from 0 to 255, or `EOF`. Which of the two is a shape.
    ByteOrEof,
    /// An input whose sign is a shape.
    Sign,
    Argument(u8),
    ArgumentOrNull(u8),
    /// Null, or a pointer into what that argument points to.
    Inside(u8),
    /// Null, or a pointer to memory that the library owns and replay does not follow, such as a `FILE`.
    Handle,
    /// Null, or memory of the library's that effects fill. It lasts until the next call that names the same `pool`.
    Borrowed {
        pool: Option<&'static str>,
    },
    /// Null, or a new block that `free` takes.
    Heap {
        size: Quantity,
        zeroed: bool,
    },
    /// `realloc` of the first argument.
    Resized {
        size: Quantity,
    },
    ErrnoLocation,
    Table(CharacterTable),
}

/// The tables behind `<ctype.h>`'s macros.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum CharacterTable {
    Classes,
    Lower,
    Upper,
}

/// An address is [`Quantity::Result`], an argument, or one of those plus a number. Nothing happens at a null address.
#[derive(Clone, Debug)]
pub enum Effect {
    /// Writes bytes from outside, logged at `inputs`.
    Fills {
        at: Quantity,
        length: Quantity,
    },
    /// As `Fills`, but the bytes are a string of `length - 1` and its NUL.
    FillsText {
        at: Quantity,
        length: Quantity,
    },
    /// Writes a count or status, logged at both levels.
    FillsShape {
        at: Quantity,
        length: Quantity,
    },
    /// May write anything into that many bytes.
    Clobbers {
        at: Quantity,
        length: Quantity,
    },
    Copies {
        to: Quantity,
        from: Quantity,
        length: Quantity,
    },
    Sets {
        at: Quantity,
        byte: Quantity,
        length: Quantity,
    },
    /// Stores, where the first argument points, a pointer into what the second points to.
    Points {
        at: u8,
        into: u8,
    },
    /// Shows that `length` bytes are not NUL, and that the next one is.
    Measures {
        at: Quantity,
        length: Quantity,
    },
    /// The result's sign orders the first two arguments' bytes, up to a limit or, for `text`, a NUL.
    Compares {
        limit: Option<Quantity>,
        text: bool,
    },
    Frees(u8),
    /// Keeps the pointer, so that other code may use it.
    Keeps(u8),
    /// That argument is a `printf` format, which may write through later arguments with `%n`.
    Prints(u8),
    /// That argument is a `scanf` format. It becomes other effects where the format is a literal.
    Scans(u8),
    /// May run any code, as a function without a row may.
    RunsAnything,
    /// May go on at a `setjmp`.
    Jumps,
    /// Replay cannot follow what comes after it.
    Stops,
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

    pub fn sets_errno(&self) -> bool {
        self.manner >= Manner::Local
    }

    /// What a call site logs at that level.
    pub fn probes(&self, level: Level) -> Vec<Probe> {
        let mut probes = Probes { level, list: Vec::new() };
        probes.result(&self.returns);
        self.effects.iter().for_each(|effect| probes.effect(effect));
        probes.list
    }
}

struct Probes {
    level: Level,
    list: Vec<Probe>,
}

impl Probes {
    fn add(&mut self, probe: Probe) {
        if !self.list.contains(&probe) {
            self.list.push(probe);
        }
    }

    fn number(&mut self, quantity: &Quantity) {
        let is_logged_result = *quantity == Quantity::Result && self.list.contains(&Probe::Result);
        if !is_logged_result && !matches!(quantity, Quantity::Constant(_)) {
            self.add(Probe::Number(quantity.clone()));
        }
    }

    fn address(&mut self, address: &Quantity) {
        if let Quantity::Sum(base, offset) = address {
            self.address(base);
            self.number(offset);
        }
    }

    fn input(&mut self, shape: Option<Quantity>) {
        match (self.level, shape) {
            (Level::Inputs, _) => self.add(Probe::Result),
            (Level::Path, Some(shape)) => self.number(&shape),
            (Level::Path, None) => {}
        }
    }

    fn result(&mut self, returns: &Returns) {
        match returns {
            Returns::Nothing | Returns::Argument(_) | Returns::ErrnoLocation | Returns::Table(_) => {}
            Returns::Shape => self.add(Probe::Result),
            Returns::Input | Returns::InputBetween(..) => self.input(None),
            Returns::ByteOrEof => self.input(Some(Quantity::Result.equals(-1))),
            Returns::Sign => self.input(Some(Quantity::Result.sign())),
            Returns::ArgumentOrNull(_) | Returns::Handle | Returns::Borrowed { .. } => {
                self.number(&Quantity::Result.is_zero());
            }
            Returns::Inside(argument) => self.number(&Quantity::Result.position_in(Quantity::Argument(*argument))),
            Returns::Heap { size, .. } | Returns::Resized { size } => {
                self.number(&Quantity::Result.is_zero());
                self.number(size);
            }
        }
    }

    fn effect(&mut self, effect: &Effect) {
        match effect {
            Effect::Fills { at, length } | Effect::FillsText { at, length } if self.level == Level::Path => {
                self.address(at);
                self.number(length);
            }
            Effect::Fills { at, length } | Effect::FillsText { at, length } | Effect::FillsShape { at, length } => {
                self.address(at);
                self.add(Probe::Bytes { at: at.clone(), length: length.clone() });
            }
            Effect::Clobbers { at, length } | Effect::Sets { at, length, .. } | Effect::Measures { at, length } => {
                self.address(at);
                self.number(length);
            }
            Effect::Copies { to, from, length } => {
                self.address(to);
                self.address(from);
                self.number(length);
            }
            Effect::Points { at, into } => {
                self.number(&Quantity::Argument(*at).load(8).position_in(Quantity::Argument(*into)));
            }
            Effect::Compares { limit, .. } => limit.iter().for_each(|limit| self.number(limit)),
            Effect::Frees(_) | Effect::Keeps(_) | Effect::Prints(_) | Effect::Scans(_) => {}
            Effect::RunsAnything | Effect::Jumps | Effect::Stops => {}
        }
    }
}
