//! What library calls read and write.
//!
//! A row says what a call did in a run that survived it, and so nothing of how it may crash. A call is therefore followed
//! only if it takes no pointer, or if each of its accesses is guarded here or in working out its result.

use retrocheck_program::ir::{CallSite, Comparison, IntOperator};
use retrocheck_program::library::{Formula, Manner, Returns, Row};

use super::{Halt, OVERLAP, Rover};
use crate::memory::Access;
use crate::reason::{MemoryError, Stop};
use crate::values::Value;

/// No machine grants more, so the promise that allocation does not fail ends here.
const MAX_ALLOCATION: u64 = 1 << 40;

impl Rover<'_, '_> {
    /// Parts the executions in which the call has a fault from the others. False if that cannot be done.
    pub(super) fn guard_call(&mut self, site: &CallSite, name: &str, row: &Row) -> Result<bool, Halt> {
        for part in site.arguments.iter().flat_map(|argument| &argument.parts) {
            if self.machine.get(part.register).object().is_some() {
                self.pin(part.register, 64)?;
            }
        }
        match name {
            // The library's walk along these is followed byte by byte.
            "strlen" | "strnlen" | "strdup" | "strndup" | "strcmp" | "strncmp" | "strchr" | "strrchr" | "memchr" => {}
            "printf" | "sprintf" | "snprintf" | "getchar" | "putchar" | "sleep" | "usleep" => {}
            "free" => self.guard_block(site, false)?,
            "malloc" => return Ok(self.limit(site, 0)? < MAX_ALLOCATION),
            "calloc" => return Ok(self.limit(site, 0)?.saturating_mul(self.limit(site, 1)?) < MAX_ALLOCATION),
            "realloc" => {
                return self
                    .guard_block(site, true)
                    .and_then(|()| self.limit(site, 1))
                    .map(|size| size < MAX_ALLOCATION);
            }
            "memcmp" | "bcmp" => self.guard_counted(site, &[0, 1], 2)?,
            "memmove" => self.guard_fill(site, 2).and_then(|()| self.guard_counted(site, &[1], 2))?,
            "memcpy" => {
                let bytes = self.limit(site, 2)?;
                self.guard_copy(site, (0, bytes), bytes)?;
            }
            "memset" => self.guard_fill(site, 2)?,
            "bzero" | "explicit_bzero" => self.guard_fill(site, 1)?,
            "strcpy" | "strncpy" | "strcat" | "strncat" => self.guard_string_copy(site, name)?,
            "atoi" | "atol" | "atoll" | "atof" | "puts" => _ = self.length(site, 0, None)?,
            "strtol" | "strtoul" | "strtoll" | "strtoull" | "strtod" | "__isoc23_strtol" | "__isoc23_strtoul" => {
                self.length(site, 0, None)?;
                return Ok(self.argument(site, 1) == Value::NULL);
            }
            "strspn" | "strcspn" | "strcasecmp" => _ = (self.length(site, 0, None)?, self.length(site, 1, None)?),
            "fputs" => return self.length(site, 0, None).and_then(|_| self.guard_stream(site, 1)),
            "fputc" | "putc" => return self.guard_stream(site, 1),
            "fprintf" | "fgetc" | "getc" => return self.guard_stream(site, 0),
            "fflush" => return Ok(self.argument(site, 0) == Value::NULL || self.guard_stream(site, 0)?),
            "fwrite" => {
                let bytes = self.limit(site, 1)?.saturating_mul(self.limit(site, 2)?);
                return self.guard_argument(site, 0, 0, bytes).and_then(|()| self.guard_stream(site, 3));
            }
            "time" => return Ok(self.argument(site, 0) == Value::NULL),
            _ => return self.guard_numbers(site, row),
        }
        Ok(true)
    }

    fn guard_numbers(&mut self, site: &CallSite, row: &Row) -> Result<bool, Halt> {
        match row.returns {
            Returns::Computed(Formula::Divide) => {
                let width = site.arguments[0].parts[0].width;
                self.guard_division([self.argument(site, 0), self.argument(site, 1)], width, true)?;
            }
            // The argument is an index into a table, from -128 to 255.
            Returns::Computed(Formula::Class(_)) => {
                let (character, memory) = (self.argument(site, 0), &mut self.machine.memory);
                let index = memory.binary(IntOperator::Add, character, Value::known(128), 32);
                let is_outside = memory.compare(Comparison::Uge, index, Value::known(384), 32);
                if self.decide(is_outside)? {
                    return Err(MemoryError::OutOfBounds.into());
                }
            }
            _ => {}
        }
        let takes_numbers = row.signature.split_once(':').is_some_and(|(_, taken)| !taken.contains(['p', '.']));
        Ok(takes_numbers && row.manner <= Manner::Local)
    }

    /// The call reads so many bytes, from that far behind the argument.
    pub(super) fn guard_argument(&mut self, site: &CallSite, index: u8, skip: u64, bytes: u64) -> Result<(), Halt> {
        self.guard(site.arguments[usize::from(index)].parts[0].register, skip, bytes, Access::Read)
    }

    /// The same for what the call writes behind its first argument.
    pub(super) fn guard_target(&mut self, site: &CallSite, skip: u64, bytes: u64) -> Result<(), Halt> {
        self.guard(site.arguments[0].parts[0].register, skip, bytes, Access::Write)
    }

    fn guard_fill(&mut self, site: &CallSite, count: u8) -> Result<(), Halt> {
        self.limit(site, count).and_then(|bytes| self.guard_target(site, 0, bytes))
    }

    fn guard_counted(&mut self, site: &CallSite, pointers: &[u8], count: u8) -> Result<(), Halt> {
        let bytes = self.limit(site, count)?;
        pointers.iter().try_for_each(|&index| self.guard_argument(site, index, 0, bytes))
    }

    /// The call frees its first argument, and may read all of it first.
    fn guard_block(&mut self, site: &CallSite, is_read: bool) -> Result<(), Halt> {
        let pointer = self.argument(site, 0);
        if self.is_equal(pointer, Value::NULL, 64)? {
            return Ok(());
        }
        let id = pointer.object().filter(|&id| self.machine.memory.is_placed(id));
        let id = id.ok_or_else(|| Stop::unsupported("freeing a pointer of unknown origin"))?;
        let bytes = self.machine.memory.layout(id).1.unwrap_or(0);
        if is_read && bytes > 0 {
            self.guard_pointer(pointer, bytes)?;
            self.machine.memory.note_reading(pointer, bytes, None);
        }
        self.note_write(pointer, 1);
        Ok(())
    }

    fn guard_string_copy(&mut self, site: &CallSite, name: &str) -> Result<(), Halt> {
        let limit = if name.starts_with("strn") { self.limit(site, 2)? } else { u64::MAX };
        let kept = if name.ends_with("cat") { self.length(site, 0, None)? } else { 0 };
        let taken = self.length_within(site, 1, limit)?;
        let written = if name == "strncpy" { limit } else { taken + 1 };
        self.guard_copy(site, (kept, written), limit.min(taken + 1))
    }

    /// The call writes after the bytes that it keeps of its first argument, and reads from its second.
    fn guard_copy(&mut self, site: &CallSite, (kept, written): (u64, u64), read: u64) -> Result<(), Halt> {
        self.guard_target(site, kept, written)?;
        self.guard_argument(site, 1, 0, read)?;
        match (self.argument(site, 0).as_exact(), self.argument(site, 1).as_exact()) {
            (Some((target, to)), Some((source, from)))
                if target == source && written > 0 && from < to + kept + written && to < from + read =>
            {
                Err(Halt::Fault(OVERLAP))
            }
            _ => Ok(()),
        }
    }

    /// Whether it is a stream that libc had from the start, such as `stderr`. Nothing here can close one.
    fn guard_stream(&mut self, site: &CallSite, index: u8) -> Result<bool, Halt> {
        let stream = self.argument(site, index);
        match stream.object() {
            _ if stream == Value::NULL => Err(MemoryError::Null.into()),
            Some(id) if self.machine.memory.is_placed(id) => {
                let view = self.machine.memory.view(id, None);
                Ok(self.machine.memory.block(view).kind == crate::memory::Kind::Library)
            }
            _ => Ok(stream.symbol().is_some()),
        }
    }
}
