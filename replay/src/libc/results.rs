//! The values that library calls return.

use retrocheck_program::ir::Comparison;
use retrocheck_program::library::{Quantity, Returns, Row, position_in_path};
use smallvec::SmallVec;

use super::{Call, Failure, LibcState};
use crate::memory::Kind;
use crate::state::State;
use crate::stop::Stop;
use crate::value::{Value, mask};

impl Call<'_> {
    /// The results as far as the trace has them, with no row to go by.
    pub(crate) fn unmodelled_results(&self, state: &mut State) -> Result<SmallVec<[Value; 1]>, Stop> {
        if let Some(scalars) = self.logged_result() {
            return Ok(self
                .results
                .iter()
                .zip(scalars)
                .map(|(part, &bits)| state.bits(bits, part.width.into()))
                .collect());
        }
        let results: SmallVec<[Value; 1]> = self.results.iter().map(|part| state.unknown(part.width.into())).collect();
        if let (Ok(is_null), [part]) = (self.is_null(), self.results) {
            if is_null {
                return Ok([Value::NULL].into());
            }
            let is_null = state.compare(Comparison::Eq, results[0], Value::NULL, part.width);
            state.assume(is_null, false)?;
        }
        Ok(results)
    }

    pub(super) fn unmodelled_result(&mut self, state: &mut State) -> Result<Value, Stop> {
        let mut results = self.unmodelled_results(state)?.into_iter();
        let first = results.next().unwrap_or(Value::ANY);
        self.second_result = results.next().unwrap_or(Value::ANY);
        Ok(first)
    }

    /// The result, where it follows from the arguments alone. The call's effects are not applied.
    pub fn result_from_arguments(mut self, state: &mut State, libc: &mut LibcState, row: &Row) -> Option<[Value; 2]> {
        self.arguments.iter_mut().for_each(|(value, _)| *value = state.simplify(*value));
        self.result = match row.returns {
            Returns::Computed(formula) => self.evaluate_formula(state, libc, formula)?,
            Returns::ErrnoLocation | Returns::Characters(_) => self.modelled_result(state, libc, row).ok()?,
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
    fn input_between(&self, state: &mut State, low: u64, high: u64) -> Value {
        let width = self.results[0].width.into();
        match self.logged_result() {
            Some(scalars) => state.bits(scalars[0], width),
            None if low == high => Value::known(low),
            None if state.is_out_of_terms() => Value::ANY,
            None => Value::of(state.solver.unknown_between(width, low.into(), high.into())),
        }
    }

    pub(super) fn modelled_result(
        &mut self,
        state: &mut State,
        libc: &mut LibcState,
        row: &Row,
    ) -> Result<Value, Failure> {
        let minus_one = self.results.first().map_or(0, |part| mask(part.width.min(64)));
        Ok(match &row.returns {
            Returns::Nothing => Value::ANY,
            returns
                if self.is_withheld
                    && let Some(result) = self.withheld_result(state, libc, returns)? =>
            {
                result
            }
            Returns::Computed(formula)
                if self.logged_result().is_none()
                    && let Some(result) = self.evaluate_formula(state, libc, *formula) =>
            {
                result
            }
            Returns::Shape | Returns::Input | Returns::Computed(_) => self.unmodelled_result(state)?,
            Returns::InputBetween(low, high) => self.input_between(state, *low, *high),
            Returns::ByteOrEof | Returns::EchoOrEof | Returns::InputOrFailure if self.has_failed().is_err() => {
                self.unmodelled_result(state)?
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
            Returns::ByteOrEof => self.input_between(state, 0, 255),
            Returns::EchoOrEof => {
                let byte = state.resize(self.argument(0), 32, 8, false);
                state.resize(byte, 8, 32, false)
            }
            Returns::InputOrFailure => self.input_between(state, 0, minus_one - 1),
            Returns::Sign => match self.number(&Quantity::Result.sign()) {
                Ok(0) => self.input_between(state, minus_one / 2 + 1, minus_one),
                Ok(1) => Value::known(0),
                Ok(_) => self.input_between(state, 1, minus_one / 2),
                Err(_) => self.unmodelled_result(state)?,
            },
            Returns::Argument(index) => self.argument(*index),
            Returns::Inside(index) => match self.number(&Quantity::Result.position_in(Quantity::Argument(*index)))? {
                0 => Value::NULL,
                position => state.displace(self.argument(*index), position.wrapping_sub(1)),
            },
            Returns::PartOfPath => match self.number(&position_in_path())? {
                0 => Value::pointer(*self.new_block.insert(state.memory.allocate(Kind::Library, None, 1)), 0),
                position => state.displace(self.argument(0), position - 1),
            },
            Returns::ErrnoLocation => state.memory.errno(),
            Returns::Characters(table) => libc.character_table(state, *table)?,
            Returns::Resized { size } => self.resized(state, size)?,
            Returns::Mapping => self.mapping(state, libc)?,
            Returns::SharedMemory => libc.shared_memory(state),
            Returns::Token(tokeniser) => self.token(state, libc, *tokeniser)?,

            _ if self.is_null()? => Value::NULL,
            Returns::ArgumentOrNull(index) => self.argument(*index),
            Returns::ArgumentOrHeap(index) => match self.number(&Quantity::Argument(*index).is_zero())? {
                0 => self.argument(*index),
                _ => Value::pointer(super::heap::block(state, None), 0),
            },
            Returns::Foreign => self.unmodelled_result(state)?,
            Returns::Environment if libc.profile.shares_environment => {
                self.returns_old_text = true;
                self.unmodelled_result(state)?
            }
            Returns::Borrowed { .. } | Returns::Environment => {
                Value::pointer(*self.new_block.insert(state.memory.allocate(Kind::Library, None, 1)), 0)
            }
            Returns::Handle => {
                let handle = state.memory.allocate(Kind::Library, None, 1);
                state.memory.escape_as_unstable(handle);
                Value::pointer(handle, 0)
            }
            Returns::Heap { size, zeroed } => {
                let block = super::heap::block(state, self.number(size).ok());
                if *zeroed {
                    state.memory.zero(block);
                }
                Value::pointer(block, 0)
            }
        })
    }
}
