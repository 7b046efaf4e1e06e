//! The loop over ops.

use std::convert::Infallible;

use retrocheck_program::ir::{Op, Reg};
use retrocheck_traces::Ending;

use super::{Machine, Observer};
use crate::reason::Stop;
use crate::values::Value;

/// A loop that goes on this long after the last byte of a stream that claims to have ended is not to be believed.
const MOST_SILENT_ROUNDS: u32 = 1 << 31;

impl Machine<'_> {
    pub(super) fn run(&mut self, observer: &mut dyn Observer) -> Result<Infallible, Stop> {
        loop {
            while self.is_outside {
                self.next_event()?;
            }
            let function = self.frame().function;
            match *self.run_quickly() {
                Op::Call { site } => self.call(&function.calls[site as usize])?,
                Op::Return { list } => self.leave(&function.lists[list as usize]),
                op => self.step(op, observer)?,
            }
            if self.memory.loss.is_some() {
                self.note_loss();
            }
        }
    }

    pub(super) fn step(&mut self, op: Op, observer: &mut dyn Observer) -> Result<(), Stop> {
        let (to, value) = match op {
            Op::Load { to, at, displacement, bytes } => {
                let at = self.memory.displace(self.get(at), i64::from(displacement) as u64);
                (to, self.memory.load(at, bytes)?)
            }
            Op::LoadShared { to, at, bytes, logged } => {
                let pointer = self.memory.load_shared(self.get(at), bytes)?;
                let bits = if logged { self.reader.scalar(bytes * 8)? } else { None };
                (to, self.learn(pointer, bits, bytes * 8)?)
            }
            Op::Allocate { to, size, count, alignment } => {
                let size =
                    self.memory.settle(self.get(count)).as_known().and_then(|count| count.checked_mul(size.into()));
                (to, self.push_object(size, alignment))
            }
            Op::BeginLifetime { variable, size, alignment } => match self.stack_position(self.get(variable)) {
                Some(_) => return Ok(()),
                None => (variable, self.push_object(Some(size.into()), alignment)),
            },
            Op::StackSave { to } => (to, self.push_object(Some(0), 1)),
            Op::Logged { to, width } => {
                let bits = self.reader.scalar(width)?;
                (to, self.learn(None, bits, width)?)
            }
            Op::Learn { value, width } => {
                let bits = self.reader.scalar(width)?;
                return self.learn_register(value, bits, width);
            }
            Op::LearnAddress { value, slot } => {
                let address = self.reader.address(slot)?;
                return self.learn_register(value, address.map(u128::from), 64);
            }
            _ => return self.act(op, observer),
        };
        self.set(to, value);
        Ok(())
    }

    /// Runs an op that has no result.
    fn act(&mut self, op: Op, observer: &mut dyn Observer) -> Result<(), Stop> {
        let function = self.frame().function;
        match op {
            Op::Store { from, at, displacement, bytes } => {
                let at = self.memory.displace(self.get(at), i64::from(displacement) as u64);
                self.memory.store(at, bytes, self.get(from))?;
            }
            Op::Unsettle { at, bytes } => self.memory.unsettle(self.get(at), bytes),
            Op::Synchronise => self.synchronise(),
            Op::EndLifetime { variable } => {
                if let Some(position) = self.stack_position(self.get(variable)) {
                    self.memory.release(self.stack.remove(position));
                    self.collect_if_due()?;
                }
            }
            Op::StackRestore { from } => {
                let position =
                    self.stack_position(self.get(from)).ok_or_else(|| Stop::unsupported("a change of stack"))?;
                self.pop_objects(position);
            }
            Op::Confine { .. } => {}
            Op::Restrict { variable, restriction } => self.memory.restrict(self.get(variable), restriction),
            Op::Copy { to, from, length, may_overlap } => {
                let (to, from, length) = (self.get(to), self.get(from), self.get(length));
                self.memory.note_copy(to, from, length);
                if may_overlap { self.memory.copy(to, from, length) } else { self.memory.copy_apart(to, from, length) }?
            }
            Op::Set { at, byte, length } => self.memory.set(self.get(at), self.get(byte), self.get(length))?,
            Op::LearnBytes { at, length } => {
                if let Some(bytes) = self.reader.counted_bytes()? {
                    self.memory.assume_equal(self.get(length), bytes.len() as u128, 64)?;
                    self.memory.learn_bytes(self.get(at), &bytes)?;
                }
            }
            Op::VaStart { list } => self.start_variable_arguments(self.get(list))?,
            Op::RunUnknown { list } => {
                let values: Vec<Value> = function.lists[list as usize].iter().map(|&it| self.get(it)).collect();
                self.run_unknown(&values, "inline assembly or a built-in");
            }
            Op::Decide { condition, threshold, below, if_true, if_false } => {
                self.decide(Some(condition), threshold, below, if_true, if_false)?
            }
            Op::Follow { threshold, if_true, if_false } => self.decide(None, threshold, true, if_true, if_false)?,
            Op::Branch { .. } => return Err(Stop::unsupported("a branch on a variable that has no value yet")),
            Op::Switch { table } => self.switch(&function.switches[table as usize])?,
            Op::Cut { writes: true } => self.end_stretch()?,
            Op::Cut { writes: false } => {
                self.silent_rounds += u32::from(self.reader.is_exhausted());
                if self.is_past_the_record() || self.silent_rounds == MOST_SILENT_ROUNDS {
                    return Err(Stop::End);
                }
            }
            Op::Unreachable => return Err(Stop::unsupported("a trap, or code that was promised to be unreachable")),
            Op::Unsupported { why } => return Err(Stop::unsupported(&function.unsupported[why as usize])),
            Op::Visit { .. } if self.is_past_the_record() => return Err(Stop::End),
            Op::Visit { watch } => {
                self.show(observer, watch as usize);
                if observer.has_seen_enough() {
                    return Err(Stop::End);
                }
            }
            Op::FloatCompare { .. } => {
                return Err(Stop::unsupported("a comparison of a number that may be flushed to 0"));
            }
            _ => unreachable!("{op:?} is run elsewhere"),
        }
        Ok(())
    }

    /// Whether nothing in the stream shows that the run got this far.
    pub(super) fn is_past_the_record(&self) -> bool {
        self.path.is_none() && self.reader.ending() != Ending::Ended && self.reader.is_exhausted()
    }

    /// Joins what replay has of a value, if anything, with what the trace has.
    fn learn(&mut self, value: Option<Value>, bits: Option<u128>, width: u8) -> Result<Value, Stop> {
        match (value, bits) {
            (None | Some(Value::ANY), Some(bits)) => Ok(self.memory.bits(bits, width.into())),
            (Some(value), Some(bits)) => self.memory.learn(value, bits, width.into()),
            (value, None) => Ok(value.unwrap_or_else(|| self.memory.unknown(width.into()))),
        }
    }

    pub(super) fn learn_register(&mut self, register: Reg, bits: Option<u128>, width: u8) -> Result<(), Stop> {
        let learnt = self.learn(Some(self.get(register)), bits, width)?;
        if !register.is_constant() {
            self.set(register, learnt);
        }
        Ok(())
    }

    pub(super) fn push_object(&mut self, size: Option<u64>, alignment: u32) -> Value {
        let object = self.memory.allocate_variable(size, alignment);
        if self.frames.len() <= self.forked_frames {
            self.memory.mark_known_elsewhere(object);
        }
        self.stack.push(object);
        Value::pointer(object, 0)
    }

    pub(super) fn pop_objects(&mut self, keep: usize) {
        self.stack.drain(keep..).for_each(|object| self.memory.release(object));
    }

    /// Where on the stack one of the top frame's objects is.
    fn stack_position(&self, pointer: Value) -> Option<usize> {
        let (object, mark) = (pointer.object()?, self.frame().stack_mark);
        self.stack[mark..].iter().rposition(|&it| it == object).map(|position| mark + position)
    }
}
