//! The values that library calls return.

use retrocheck_program::ir::Comparison;
use retrocheck_program::library::{Quantity, Returns, Row};
use smallvec::SmallVec;

use super::{Call, Failure, Library};
use crate::memory::{Kind, Memory, NULL_PAGE};
use crate::reason::Stop;
use crate::values::{Value, mask};

/// What glibc's `malloc` gives. C promises it only to blocks that are large enough to need it.
const HEAP_ALIGNMENT: u64 = 16;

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

    fn is_null(&self) -> Result<bool, Failure> {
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
        &self,
        memory: &mut Memory,
        library: &mut Library,
        row: &Row,
    ) -> Result<Value, Failure> {
        Ok(match &row.returns {
            Returns::Nothing => Value::ANY,
            Returns::Shape | Returns::Input => self.unmodelled_results(memory)?[0],
            Returns::InputBetween(low, high) => self.input_between(memory, *low, *high),
            Returns::ByteOrEof => {
                let eof = mask(self.results[0].width);
                let (low, high) = if self.number(&Quantity::Result.equals(-1))? != 0 { (eof, eof) } else { (0, 255) };
                self.input_between(memory, low, high)
            }
            Returns::Sign => {
                let all = mask(self.results[0].width);
                match self.number(&Quantity::Result.sign()) {
                    Ok(0) => self.input_between(memory, all / 2 + 1, all),
                    Ok(1) => Value::known(0),
                    Ok(_) => self.input_between(memory, 1, all / 2),
                    Err(_) => self.unmodelled_results(memory)?[0],
                }
            }
            Returns::Argument(index) => self.argument(*index),
            Returns::Inside(index) => match self.number(&Quantity::Result.position_in(Quantity::Argument(*index)))? {
                0 => Value::NULL,
                position => memory.displace(self.argument(*index), position.wrapping_sub(1)),
            },
            Returns::ErrnoLocation => memory.errno(),
            Returns::Table(table) => library.character_table(memory, *table)?,
            Returns::Resized { size } => self.resized(memory, size)?,
            Returns::Borrowed { pool } => {
                let block = (!self.is_null()?).then(|| memory.allocate(Kind::Library, None, 1));
                if let Some(pool) = pool {
                    let earlier = library.lent.remove(pool);
                    earlier.into_iter().for_each(|earlier| memory.destabilise(earlier));
                    library.lent.extend(block.map(|block| (*pool, block)));
                }
                block.map_or(Value::NULL, |block| Value::pointer(block, 0))
            }
            _ if self.is_null()? => Value::NULL,
            Returns::ArgumentOrNull(index) => self.argument(*index),
            Returns::Handle => self.unmodelled_results(memory)?[0],
            Returns::Heap { size, zeroed } => {
                let block = self.heap_block(memory, size);
                if *zeroed {
                    memory.zero(block);
                }
                Value::pointer(block, 0)
            }
        })
    }

    fn heap_block(&self, memory: &mut Memory, size: &Quantity) -> crate::memory::ObjectId {
        let size = self.number(size).ok();
        let alignment = size.map_or(1, |size| 1 << size.clamp(1, HEAP_ALIGNMENT).ilog2());
        memory.allocate(Kind::Heap, size, alignment)
    }

    fn resized(&self, memory: &mut Memory, size: &Quantity) -> Result<Value, Failure> {
        let old = self.argument(0);
        if self.is_null()? {
            // glibc frees the block when it is asked for no bytes, and otherwise has left it alone.
            if self.number(size)? == 0 {
                memory.free(old)?;
            }
            return Ok(Value::NULL);
        }
        let block = self.heap_block(memory, size);
        match memory.heap_block(old)? {
            Some(old) => memory.carry_over(old, block)?,
            None if old.as_known().is_some_and(|address| address < NULL_PAGE) => {}
            None => memory.clobber(Value::pointer(block, 0), u64::MAX)?,
        }
        memory.free(old)?;
        Ok(Value::pointer(block, 0))
    }
}
