//! Guards the library calls whose rows do not say all that they read and write. These few are known by name.
//!
//! Any other such call is followed only if it takes no pointer.

use retrocheck_program::ir::CallSite;
use retrocheck_program::library::{EffectClass, Formula, Quantity, Returns, Row};
use retrocheck_replay::libc::{self, Prediction};
use retrocheck_replay::memory::Access;
use retrocheck_replay::{MemoryError, Stop, Value};

use crate::executor::{Executor, Halt};

impl Executor<'_, '_> {
    /// Forks off the executions in which the call has a fault. False if that cannot be done.
    pub(super) fn guard_by_name(&mut self, site: &CallSite, name: &str, call: &mut Prediction) -> Result<bool, Halt> {
        match name {
            "getchar" | "putchar" | "sleep" | "usleep" => {}
            "realloc" => self.guard_block(self.argument(site, 0), true)?,
            "printf" => _ = self.printed_length(site, 0, false)?,
            "fprintf" if self.guard_stream(site, 0)? => _ = self.printed_length(site, 1, false)?,
            "sprintf" | "snprintf" => {
                let length = self.print_into(site, name == "snprintf")?;
                length.into_iter().for_each(|length| call.add(Quantity::Result, length));
            }
            "atoi" | "atol" | "atoll" | "atof" | "puts" => _ = self.length(site, 0, u64::MAX)?,
            "strtol" | "strtoul" | "strtoll" | "strtoull" | "strtod" | "__isoc23_strtol" | "__isoc23_strtoul" => {
                self.length(site, 0, u64::MAX)?;
                return Ok(self.argument(site, 1) == Value::NULL);
            }
            "fputs" => return self.length(site, 0, u64::MAX).and_then(|_| self.guard_stream(site, 1)),
            "fputc" | "putc" => return self.guard_stream(site, 1),
            "fgetc" | "getc" => return self.guard_stream(site, 0),
            "fflush" => return Ok(self.argument(site, 0) == Value::NULL || self.guard_stream(site, 0)?),
            "fwrite" => {
                let bytes = self.count(site, 1)?.saturating_mul(self.count(site, 2)?);
                return self.guard_read(site, 0, 0, bytes).and_then(|()| self.guard_stream(site, 3));
            }
            "time" => return Ok(self.argument(site, 0) == Value::NULL),
            _ => return self.guard_numbers(site, call.row()),
        }
        Ok(true)
    }

    /// Guards a call that is not known by name. False unless it takes only numbers, and has only local effects.
    fn guard_numbers(&mut self, site: &CallSite, row: &Row) -> Result<bool, Halt> {
        match row.returns {
            Returns::Computed(Formula::Divide) => {
                let width = site.arguments[0].parts[0].width;
                self.guard_division([self.argument(site, 0), self.argument(site, 1)], width, true)?;
            }
            Returns::Computed(Formula::Class(_)) => {
                let character = self.argument(site, 0);
                let is_outside = libc::is_outside_tables(&mut self.thread.state, character);
                if self.decide(is_outside)? {
                    return Err(MemoryError::OutOfBounds.into());
                }
            }
            _ => {}
        }
        let takes_numbers = row.signature.split_once(':').is_some_and(|(_, taken)| !taken.contains(['p', '.']));
        Ok(takes_numbers && row.effect_class <= EffectClass::Local)
    }

    /// Guards a read of `bytes` bytes, `skip` bytes past the pointer in argument `index`.
    pub(super) fn guard_read(&mut self, site: &CallSite, index: u8, skip: u64, bytes: u64) -> Result<(), Halt> {
        self.guard(site.arguments[usize::from(index)].parts[0].register, skip, bytes, Access::Read)
    }

    /// Guards a write of `bytes` bytes, `skip` bytes past the pointer in the first argument.
    pub(super) fn guard_target(&mut self, site: &CallSite, skip: u64, bytes: u64) -> Result<(), Halt> {
        self.guard(site.arguments[0].parts[0].register, skip, bytes, Access::Write)
    }

    /// Guards the freeing of a block. With `is_read`, all of it is read first, as by `realloc`.
    pub(super) fn guard_block(&mut self, pointer: Value, is_read: bool) -> Result<(), Halt> {
        if self.is_equal(pointer, Value::NULL, 64)? {
            return Ok(());
        }
        let id = pointer.object().filter(|&id| self.thread.state.memory.is_placed(id));
        let id = id.ok_or_else(|| Stop::unsupported("freeing a pointer of unknown origin"))?;
        let bytes = self.thread.state.memory.layout(id).1.unwrap_or(0);
        if is_read && bytes > 0 {
            self.guard_pointer(pointer, bytes)?;
            self.thread.state.note_reading(pointer, bytes, None);
        }
        self.note_write(pointer, 1);
        self.note_free(pointer);
        Ok(())
    }

    /// Whether the argument is a stream that libc had from the start, such as `stderr`. Those stay valid, since no call
    /// that closes one is followed.
    fn guard_stream(&mut self, site: &CallSite, index: u8) -> Result<bool, Halt> {
        let stream = self.argument(site, index);
        if stream == Value::NULL { Err(MemoryError::Null.into()) } else { Ok(self.streams.contains(&stream)) }
    }

    /// Whether it is the address of `stdin`, `stdout` or `stderr`.
    pub(in crate::executor) fn is_stream_variable(&self, pointer: Value) -> bool {
        let global = self.thread.state.memory.global_at(pointer).map(|id| self.thread.program.global(id));
        global.is_some_and(|global| ["stdin", "stdout", "stderr"].contains(&&*global.name))
    }
}
