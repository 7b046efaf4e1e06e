//! The values that library calls return.

use retrocheck_program::ir::Comparison;
use retrocheck_program::library::{Quantity, Returns, Row};
use smallvec::SmallVec;

use super::{Call, Failure, Library};
use crate::memory::{Kind, Memory};
use crate::reason::Stop;
use crate::values::{Value, mask};

impl Call<'_> {
    /// The results as far as the trace has them, with no row to go by.
    pub fn unmodelled_results(&self, memory: &mut Memory) -> Result<SmallVec<[Value; 1]>, Stop> {
        if let Some(scalars) = self.logged_result() {
            return Ok(self
                .results
                .iter()
                .zip(scalars)
                .map(|(part, &bits)| memory.bits(bits, part.width.into()))
                .collect());
        }
        let results: SmallVec<[Value; 1]> = self.results.iter().map(|part| memory.unknown(part.width.into())).collect();
        if let (Ok(is_null), [part]) = (self.is_null(), self.results) {
            if is_null {
                return Ok([Value::NULL].into());
            }
            let is_null = memory.compare(Comparison::Eq, results[0], Value::NULL, part.width);
            memory.assume(is_null, false)?;
        }
        Ok(results)
    }

    pub(super) fn unmodelled_result(&mut self, memory: &mut Memory) -> Result<Value, Stop> {
        let mut results = self.unmodelled_results(memory)?.into_iter();
        let first = results.next().unwrap_or(Value::ANY);
        self.second_result = results.next().unwrap_or(Value::ANY);
        Ok(first)
    }

    /// The result, where it follows from the arguments alone. The call's effects are not applied.
    pub fn foresee(mut self, memory: &mut Memory, library: &mut Library, row: &Row) -> Option<[Value; 2]> {
        self.arguments.iter_mut().for_each(|(value, _)| *value = memory.settle(*value));
        self.result = match row.returns {
            Returns::Computed(formula) => self.worked_out(memory, library, formula)?,
            Returns::ErrnoLocation | Returns::Characters(_) => self.modelled_result(memory, library, row).ok()?,
            _ => return None,
        };
        Some(self.values())
    }

    /// Whether the result is -1.
    pub(super) fn has_failed(&self) -> Result<bool, Failure> {
        Ok(self.number(&Quantity::Result.equals(-1))? != 0)
    }

    pub(super) fn is_null(&self) -> Result<bool, Failure> {
        Ok(self.number(&Quantity::Result.is_zero())? != 0)
    }

    /// An input of which only its unsigned bounds are known, unless it was logged.
    fn input_between(&self, memory: &mut Memory, low: u64, high: u64) -> Value {
        let width = self.results[0].width.into();
        match self.logged_result() {
            Some(scalars) => memory.bits(scalars[0], width),
            None if low == high => Value::known(low),
            None if memory.is_spent() => Value::ANY,
            None => Value::of(memory.solver.unknown_between(width, low.into(), high.into())),
        }
    }

    pub(super) fn modelled_result(
        &mut self,
        memory: &mut Memory,
        library: &mut Library,
        row: &Row,
    ) -> Result<Value, Failure> {
        let minus_one = self.results.first().map_or(0, |part| mask(part.width.min(64)));
        Ok(match &row.returns {
            Returns::Nothing => Value::ANY,
            returns
                if self.is_withheld
                    && let Some(result) = self.withheld_result(memory, library, returns)? =>
            {
                result
            }
            Returns::Computed(formula)
                if self.logged_result().is_none()
                    && let Some(result) = self.worked_out(memory, library, *formula) =>
            {
                result
            }
            Returns::Shape | Returns::Input | Returns::Computed(_) => self.unmodelled_result(memory)?,
            Returns::InputBetween(low, high) => self.input_between(memory, *low, *high),
            Returns::ByteOrEof | Returns::EchoOrEof | Returns::InputOrFailure if self.has_failed().is_err() => {
                self.unmodelled_result(memory)?
            }
            Returns::ByteOrEof
            | Returns::EchoOrEof
            | Returns::InputOrFailure
            | Returns::Mapping
            | Returns::SharedMemory
                if self.has_failed()? =>
            {
                Value::known(minus_one)
            }
            Returns::ByteOrEof => self.input_between(memory, 0, 255),
            Returns::EchoOrEof => {
                let byte = memory.resize(self.argument(0), 32, 8, false);
                memory.resize(byte, 8, 32, false)
            }
            Returns::InputOrFailure => self.input_between(memory, 0, minus_one - 1),
            Returns::Sign => match self.number(&Quantity::Result.sign()) {
                Ok(0) => self.input_between(memory, minus_one / 2 + 1, minus_one),
                Ok(1) => Value::known(0),
                Ok(_) => self.input_between(memory, 1, minus_one / 2),
                Err(_) => self.unmodelled_result(memory)?,
            },
            Returns::Argument(index) => self.argument(*index),
            Returns::Inside(index) => match self.number(&Quantity::Result.position_in(Quantity::Argument(*index)))? {
                0 => Value::NULL,
                position => memory.displace(self.argument(*index), position.wrapping_sub(1)),
            },
            Returns::ErrnoLocation => memory.errno(),
            Returns::Characters(table) => library.character_table(memory, *table)?,
            Returns::Resized { size } => self.resized(memory, size)?,
            Returns::Mapping => self.mapping(memory, library)?,
            Returns::SharedMemory => library.shared_memory(memory),
            Returns::Token(tokeniser) => self.token(memory, library, *tokeniser)?,

            _ if self.is_null()? => Value::NULL,
            Returns::ArgumentOrNull(index) => self.argument(*index),
            Returns::ArgumentOrHeap(index) => match self.number(&Quantity::Argument(*index).is_zero())? {
                0 => self.argument(*index),
                _ => Value::pointer(super::heap::block(memory, None), 0),
            },
            Returns::Foreign => self.unmodelled_result(memory)?,
            Returns::Environment if library.habits.shares_environment => {
                self.returns_old_text = true;
                self.unmodelled_result(memory)?
            }
            Returns::Borrowed { .. } | Returns::Environment => {
                Value::pointer(*self.new_block.insert(memory.allocate(Kind::Library, None, 1)), 0)
            }
            Returns::Handle => {
                let handle = memory.allocate(Kind::Library, None, 1);
                memory.destabilise(handle);
                Value::pointer(handle, 0)
            }
            Returns::Heap { size, zeroed } => {
                let block = super::heap::block(memory, self.number(size).ok());
                if *zeroed {
                    memory.zero(block);
                }
                Value::pointer(block, 0)
            }
        })
    }
}
