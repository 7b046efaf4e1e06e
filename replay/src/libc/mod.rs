//! Models of libc. Each function has a *row* in `retrocheck_program::library`, which gives its result and its effects
//! in terms of *quantities*, such as the length of a string. A recorded call logs the *probes* that determine those,
//! and [`Call`] applies the row with them. `withheld` covers a log that leaves some out, and `prediction` a call with
//! no log.

mod callbacks;
mod contexts;
mod ctype;
mod direct_io;
mod effects;
mod fills;
mod formulas;
mod heap;
mod hidden_state;
mod mappings;
mod memory_streams;
mod numerals;
mod observed;
mod options;
mod prediction;
mod printing;
mod ranges;
mod results;
mod scatter;
mod search_outcomes;
mod strings;
mod text;
mod tokens;
mod va_list;
mod withheld;

use std::borrow::Cow;

use retrocheck_program::ir::Part;
use retrocheck_program::library::{Probe, Quantity, Returns, Row};
use smallvec::SmallVec;

use self::withheld::Deductions;
pub use self::withheld::{KnownCall, Stored, converts_text};
use crate::state::State;
use crate::stop::Stop;
use crate::value::{ObjectId, Value, sign_extend};

pub(crate) use self::contexts::{StackMemory, UserContext};
pub use self::ctype::is_outside_tables;
pub use self::hidden_state::{LibcProfile, LibcState};
pub use self::prediction::{Address, Prediction, Write, is_predictable, size_arguments};
pub use self::strings::{Exit, ExitsAt, Scan, Scanner, is_scan, length};

/// What the trace holds for one probe.
pub enum Logged {
    Result(SmallVec<[u128; 1]>),
    Number(u64),
    Bytes(Vec<u8>),
    /// The bytes of one buffer after another.
    Pieces(Vec<Vec<u8>>),
    Observed(crate::reader::Observation),
}

/// A call that has come back from unrecorded code.
pub struct Call<'a> {
    /// The first scalar of each argument, with its width.
    arguments: SmallVec<[(Value, u8); 6]>,
    results: &'a [Part],
    logged: Vec<(&'a Probe, Logged)>,
    result: Value,
    second_result: Value,
    /// The memory of libc's that the result points to, if this call made it.
    new_block: Option<ObjectId>,
    /// Whether the result points to a string that existed already, so that the logged bytes are facts about it and no
    /// write.
    returns_old_text: bool,
    /// Whether the trace withholds what may be secret about this call, so that replay must deduce it.
    pub is_withheld: bool,
    deduced: Deductions,
}

/// Why a row could not be applied.
enum Failure {
    Stop(Stop),
    /// The site logged too little: it is an indirect call, or is older than the row.
    NotLogged,
}

impl<T: Into<Stop>> From<T> for Failure {
    fn from(stop: T) -> Self {
        Self::Stop(stop.into())
    }
}

impl<'a> Call<'a> {
    pub fn new(arguments: SmallVec<[(Value, u8); 6]>, results: &'a [Part], logged: Vec<(&'a Probe, Logged)>) -> Self {
        Self {
            arguments,
            results,
            logged,
            result: Value::ANY,
            second_result: Value::ANY,
            new_block: None,
            returns_old_text: false,
            is_withheld: false,
            deduced: Deductions::default(),
        }
    }

    /// One for each part of the result.
    pub fn values(&self) -> [Value; 2] {
        [self.result, self.second_result]
    }

    /// Applies the row's result and effects. Returns false if the log is too short for that, and the caller must then
    /// treat the function as unknown.
    pub fn apply(&mut self, state: &mut State, libc: &mut LibcState, row: &Row) -> Result<bool, Stop> {
        self.learn_arguments(state)?;
        libc.note_call(state, row);
        self.bound_arguments(state);
        if self.is_withheld {
            self.deduce(state, libc, row);
        }
        self.note_copies(state, row, true);
        let applied = self.modelled_result(state, libc, row).and_then(|result| {
            self.result = result;
            self.locate_result(state, row)?;
            self.observe_reads(state, row, false)?;
            self.effects(state, libc, row)?;
            Ok(self.observe_reads(state, row, true)?)
        });
        if let (Returns::Borrowed { pool, owner }, Some(block)) = (&row.returns, self.new_block) {
            let owner = self.owner(state, *owner);
            libc.lend(state, pool, owner, block);
        }
        match applied {
            Ok(()) => Ok(true),
            Err(Failure::Stop(stop)) => Err(stop),
            Err(Failure::NotLogged) => {
                self.note_copies(state, row, false);
                state.memory.escape_pointer(self.result);
                self.result = self.unmodelled_result(state)?;
                Ok(false)
            }
        }
    }

    /// Adds to the path that each logged size or count equals the arguments that it was computed from.
    fn learn_arguments(&mut self, state: &mut State) -> Result<(), Stop> {
        for (probe, logged) in &self.logged {
            if let (Probe::Number(quantity), Logged::Number(number)) = (probe, logged)
                && let Some(value) = self.computed(state, quantity)
            {
                state.assume_equal(value, (*number).into(), 64)?;
            }
        }
        self.arguments.iter_mut().for_each(|(value, _)| *value = state.simplify(*value));
        Ok(())
    }

    /// A quantity as a symbolic value, if it is an integer argument or a product of such.
    fn computed(&self, state: &mut State, quantity: &Quantity) -> Option<Value> {
        match quantity {
            Quantity::Argument(index) => {
                let (value, width) = self.arguments[usize::from(*index)];
                value.object().is_none().then(|| state.resize(value, width, 64, true))
            }
            Quantity::Product(left, right) => {
                let (left, right) = (self.computed(state, left)?, self.computed(state, right)?);
                Some(state.binary(retrocheck_program::ir::IntOperator::Mul, left, right, 64))
            }
            _ => None,
        }
    }

    fn argument(&self, index: u8) -> Value {
        self.arguments[usize::from(index)].0
    }

    /// The object of a handle that is passed as that argument, if replay saw it made.
    fn owner(&self, state: &State, argument: Option<u8>) -> Option<ObjectId> {
        self.argument(argument?).object().filter(|&handle| state.memory.is_placed(handle))
    }

    fn logged_result(&self) -> Option<&[u128]> {
        self.logged
            .iter()
            .find_map(|(_, logged)| if let Logged::Result(scalars) = logged { Some(&scalars[..]) } else { None })
    }

    fn logged_bytes(&self, wanted_at: &Quantity, wanted_length: &Quantity) -> Option<&[u8]> {
        self.logged.iter().find_map(|entry| match entry {
            (Probe::Bytes { at, length }, Logged::Bytes(bytes)) if at == wanted_at && length == wanted_length => {
                Some(&bytes[..])
            }
            _ => None,
        })
    }

    /// The bytes that the call wrote there, from the trace or as deduced.
    fn written_bytes(&self, at: &Quantity, length: &Quantity) -> Option<Cow<'_, [u8]>> {
        self.logged_bytes(at, length).map(Cow::from).or_else(|| {
            let whole = self.deduced.written(at)?;
            match self.number(length).map(|length| length as usize) {
                // `snprintf` cuts its text short.
                Ok(length @ 1..) if length < whole.len() => Some([&whole[..length - 1], &[0]].concat().into()),
                Ok(0) => None,
                Err(_) if matches!(length, Quantity::Least(..)) => None,
                _ => Some(whole.into()),
            }
        })
    }

    /// A quantity's value, from the trace or from known arguments and bytes.
    fn number(&self, quantity: &Quantity) -> Result<u64, Failure> {
        let logged = self.logged.iter().find_map(|entry| match entry {
            (Probe::Number(probed), Logged::Number(number)) if probed == quantity => Some(*number),
            _ => None,
        });
        let widened =
            |bits: Option<u64>, width| bits.map(|bits| sign_extend(bits, width) as u64).ok_or(Failure::NotLogged);
        let of = |part| self.number(part);
        Ok(match quantity {
            _ if let Some(number) = logged => number,
            _ if let Some(number) = self.deduced.number(quantity) => number,
            Quantity::Constant(number) => *number as u64,
            Quantity::Result => {
                let width = self.results.first().ok_or(Failure::NotLogged)?.width;
                widened(self.logged_result().map(|scalars| scalars[0] as u64), width)?
            }
            Quantity::Argument(index) => {
                widened(self.argument(*index).as_known(), self.arguments[usize::from(*index)].1)?
            }
            Quantity::Sum(left, right) => of(left)?.wrapping_add(of(right)?),
            Quantity::Difference(left, right) => of(left)?.wrapping_sub(of(right)?),
            Quantity::Product(left, right) => of(left)?.wrapping_mul(of(right)?),
            Quantity::Least(left, right) => of(left)?.min(of(right)?),
            Quantity::Less(left, right) => ((of(left)? as i64) < of(right)? as i64).into(),
            Quantity::Equal(left, right) => (of(left)? == of(right)?).into(),
            Quantity::When(condition, value) => {
                if of(condition)? == 0 {
                    0
                } else {
                    of(value)?
                }
            }
            Quantity::BitsOf(left, right) => of(left)? & of(right)?,
            Quantity::Quotient(dividend, divisor) => of(dividend)? / u64::from(*divisor),
            _ => return Err(Failure::NotLogged),
        })
    }

    /// A quantity as a pointer. `None` for null, where the effect does not happen.
    fn address(&self, state: &mut State, address: &Quantity) -> Result<Option<Value>, Failure> {
        let pointer = match address {
            Quantity::Result => self.result,
            Quantity::Argument(index) => self.argument(*index),
            Quantity::Sum(base, offset) => {
                let offset = self.number(offset)?;
                return Ok(self.address(state, base)?.map(|base| state.displace(base, offset)));
            }
            Quantity::When(condition, address) => {
                let holds = self.range(condition).only().ok_or(Failure::NotLogged)? != 0;
                return if holds { self.address(state, address) } else { Ok(None) };
            }
            Quantity::Before(address) => return self.address(state, address),
            Quantity::Variable(name) => {
                state.memory.variable_named(name).map_or(Value::NULL, |id| Value::pointer(id, 0))
            }
            Quantity::Load(slot, 8) => match self.address(state, slot)? {
                Some(slot) => state.load(slot, 8)?,
                None => Value::NULL,
            },
            _ => return Err(Failure::NotLogged),
        };
        Ok((state.simplify(pointer) != Value::NULL).then_some(pointer))
    }
}
