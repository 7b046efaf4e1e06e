//! The effects that rows are made of.

use retrocheck_program::ir::Comparison;
use retrocheck_program::library::{Effect, Quantity, Returns, Row, prints_into_memory};

use super::{Call, Failure, text};
use crate::memory::Memory;
use crate::reason::Stop;
use crate::values::Value;

impl Call<'_> {
    pub(super) fn effect(&self, memory: &mut Memory, row: &Row, effect: &Effect) -> Result<(), Failure> {
        match effect {
            Effect::Fills { at, length } | Effect::FillsShape { at, length } => {
                self.fill(memory, row, at, length, false)?
            }
            Effect::FillsText { at, length } => self.fill(memory, row, at, length, true)?,
            Effect::Clobbers { at, length } => {
                if let Some(at) = self.address(memory, at)? {
                    self.clobber_unless_null(memory, at, self.number(length)?)?;
                }
            }
            Effect::Copies { to, from, length } => {
                if let (Some(to), Some(from)) = (self.address(memory, to)?, self.address(memory, from)?) {
                    memory.copy(to, from, Value::known(self.number(length)?))?;
                }
            }
            Effect::Sets { at, byte, length } => {
                let byte = match byte {
                    Quantity::Argument(index) => {
                        memory.resize(self.argument(*index), self.arguments[usize::from(*index)].1, 8, false)
                    }
                    _ => Value::known(self.number(byte)? & 0xff),
                };
                if let Some(at) = self.address(memory, at)? {
                    memory.set(at, byte, Value::known(self.number(length)?))?;
                }
            }
            Effect::Points { at, into } => {
                if let Some(slot) = self.address(memory, &Quantity::Argument(*at))? {
                    match self.number(&Quantity::Argument(*at).load(8).position_in(Quantity::Argument(*into)))? {
                        // Either the slot or what it now holds is null.
                        0 if may_be_null(memory, slot) => self.clobber_unless_null(memory, slot, 8)?,
                        0 => memory.store(slot, 8, Value::NULL)?,
                        position => {
                            let pointer = memory.displace(self.argument(*into), position.wrapping_sub(1));
                            memory.store(slot, 8, pointer)?;
                        }
                    }
                }
            }
            Effect::Measures { at, length } => {
                if let (Some(at), Ok(length)) = (self.address(memory, at)?, self.number(length)) {
                    text::assume_length(memory, at, length)?;
                }
            }
            Effect::Compares { limit, text } => {
                let limit = limit.as_ref().map_or(Ok(u64::MAX), |limit| self.number(limit));
                if let (Ok(sign), Ok(limit)) = (self.number(&Quantity::Result.sign()), limit) {
                    text::assume_order(memory, [self.argument(0), self.argument(1)], limit, *text, sign.cmp(&1))?;
                }
            }
            Effect::Frees(index) => memory.free(self.argument(*index))?,
            Effect::Keeps(index) => memory.escape_pointer(self.argument(*index)),
            Effect::Prints(index) => {
                let has_targets = self.arguments[usize::from(*index) + 1..].iter().any(|&(_, width)| width == 64);
                if has_targets
                    && text::known_text(memory, self.argument(*index)).is_none_or(|it| prints_into_memory(&it))
                {
                    return Err(Failure::NotLogged);
                }
            }
            Effect::Scans(_) => return Err(Failure::NotLogged),
            Effect::RunsAnything | Effect::Jumps => {}
            Effect::Stops => return Err(Stop::unsupported("a change of context or of how floats are rounded").into()),
        }
        Ok(())
    }

    fn fill(
        &self,
        memory: &mut Memory,
        row: &Row,
        address: &Quantity,
        length: &Quantity,
        is_text: bool,
    ) -> Result<(), Failure> {
        let Some(at) = self.address(memory, address)? else { return Ok(()) };
        let bytes = self.logged_bytes(address, length);
        let length = bytes.map_or_else(|| self.number(length), |bytes| Ok(bytes.len() as u64))?;
        let Some(last) = length.checked_sub(1) else { return Ok(()) };
        if let (Returns::Borrowed { .. }, Quantity::Result, Some((block, 0))) = (&row.returns, address, at.as_exact()) {
            memory.initialise(block, 0, length, bytes, is_text);
            if is_text {
                memory.initialise(block, last, 1, Some(&[0]), false);
            }
            return Ok(());
        }
        match bytes {
            Some(bytes) => memory.write_bytes(at, bytes)?,
            // Where the address is optional, a logged length does not show that it was given.
            None if !is_text && may_be_null(memory, at) => self.clobber_unless_null(memory, at, length)?,
            None => {
                memory.write_unknown(at, length, is_text)?;
                if is_text {
                    let end = memory.displace(at, last);
                    memory.store(end, 1, Value::known(0))?;
                }
            }
        }
        Ok(())
    }

    /// Unlike a write, this does not take the pointer to have been valid.
    fn clobber_unless_null(&self, memory: &mut Memory, at: Value, length: u64) -> Result<(), Stop> {
        let at = if length > 0 && may_be_null(memory, at) { Value::ANY } else { at };
        memory.clobber(at, length)
    }
}

fn may_be_null(memory: &mut Memory, pointer: Value) -> bool {
    let start = pointer.object().map_or(pointer, |object| Value::pointer(object, 0));
    pointer.as_known().is_none() && memory.compare(Comparison::Eq, start, Value::NULL, 64) != Value::known(0)
}
