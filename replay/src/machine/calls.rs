//! Entering and leaving recorded functions.

use retrocheck_program::ir::ParameterLog;
use retrocheck_program::ir::{Argument, CallSite, Class, Function, Op, Reg, Target};

use super::{Frame, Machine};
use crate::memory::Kind;
use crate::reason::Stop;
use crate::values::Value;

/// At 16 bytes each, this bounds the memory that runaway recursion takes.
const MOST_REGISTERS: usize = 1 << 26;

impl<'a> Machine<'a> {
    pub(super) fn call(&mut self, site: &'a CallSite) -> Result<(), Stop> {
        match &site.target {
            Target::Within(function) => return self.enter(self.program.function(*function), site),
            Target::Quiet(row) => return self.apply_row(site, row, Vec::new(), false),
            Target::Setjmp => self.note_setjmp(),
            Target::Out(call) => self.go_out(site, call)?,
        }
        self.is_outside = true;
        Ok(())
    }

    /// The call that a frame is in.
    pub(super) fn pending_call(frame: &Frame<'a>) -> &'a CallSite {
        match frame.function.code[frame.next - 1] {
            Op::Call { site } => &frame.function.calls[site as usize],
            _ => unreachable!("only a call leaves a frame waiting"),
        }
    }

    #[inline]
    pub(super) fn collect_if_due(&mut self) -> Result<(), Stop> {
        if self.memory.wants_collection() { self.memory.collect(self.registers.iter().copied()) } else { Ok(()) }
    }

    #[inline]
    fn push_frame(&mut self, function: &'a Function, called_back: bool) -> Result<(), Stop> {
        self.collect_if_due()?;
        let base = self
            .frames
            .last()
            .map_or(self.image.constants.len(), |top| top.base + top.function.register_count as usize);
        let end = base + function.register_count as usize;
        if end + self.frames.len() * 4 > MOST_REGISTERS {
            return Err(Stop::unsupported("calls that are nested this deep"));
        }
        if self.registers.len() < end {
            self.registers.resize(end, Value::ANY);
        }
        self.frames.push(Frame {
            function,
            base,
            next: 0,
            stack_mark: self.stack.len(),
            called_back,
            variable_arguments: None,
        });
        self.is_outside = false;
        Ok(())
    }

    pub(super) fn enter(&mut self, function: &'a Function, site: &'a CallSite) -> Result<(), Stop> {
        let caller = self.frame().base;
        self.push_frame(function, false)?;
        let mut in_step = true;
        for (position, parameter) in function.parameters.iter().enumerate() {
            // Old code calls functions by other types than their own. Past the first misfit, nothing lines up.
            let argument = site.arguments.get(position).filter(|argument| in_step && fits(argument, parameter));
            in_step = argument.is_some();
            let Some(argument) = argument else {
                self.receive_unknown(parameter)?;
                continue;
            };
            for (given, taken) in argument.parts.iter().zip(&parameter.parts) {
                let mut value = self.registers[given.register.position(caller)];
                if parameter.class == Class::Copied {
                    let copy = self.push_object(Some(parameter.size.into()), parameter.alignment);
                    self.memory.note_copy(copy, value, Value::known(parameter.size.into()));
                    self.memory.copy(copy, value, Value::known(parameter.size.into()))?;
                    value = copy;
                } else if given.width != taken.width {
                    value = self.memory.resize(value, given.width, taken.width, false);
                }
                self.set(taken.register, value);
            }
        }
        if !in_step {
            for part in site.arguments.iter().flat_map(|argument| &argument.parts) {
                self.memory.escape_pointer(self.registers[part.register.position(caller)]);
            }
        } else if function.variadic {
            self.lay_out_variable_arguments(site, caller)?;
        }
        Ok(())
    }

    fn receive_unknown(&mut self, parameter: &Argument) -> Result<(), Stop> {
        for part in &parameter.parts {
            let value = if parameter.class == Class::Copied {
                let copy = self.push_object(Some(parameter.size.into()), parameter.alignment);
                self.memory.write_unknown(copy, parameter.size.into(), false)?;
                copy
            } else {
                self.memory.unknown(part.width.into())
            };
            self.set(part.register, value);
        }
        Ok(())
    }

    /// Enters a function that unrecorded code called, with the arguments that `logs` has.
    pub(super) fn enter_from_outside(&mut self, function: &'a Function, logs: &[ParameterLog]) -> Result<(), Stop> {
        self.push_frame(function, true)?;
        for (parameter, log) in function.parameters.iter().zip(logs) {
            self.receive_unknown(parameter)?;
            for part in &parameter.parts {
                match log {
                    ParameterLog::Nothing => {}
                    ParameterLog::Value => {
                        let bits = self.reader.scalar(part.width)?;
                        self.learn_register(part.register, bits, part.width)?;
                    }
                    ParameterLog::Lengths | ParameterLog::Strings => {
                        let list = self.string_list(*log == ParameterLog::Strings)?;
                        self.library.share_arguments(&mut self.memory, list);
                        self.set(part.register, list);
                    }
                }
            }
        }
        Ok(())
    }

    /// Builds `argv`.
    fn string_list(&mut self, with_bytes: bool) -> Result<Value, Stop> {
        let mut strings = Vec::new();
        for _ in 0..self.reader.number()? {
            let length = self.reader.number()?.min(u32::MAX.into());
            let bytes = with_bytes.then(|| self.reader.bytes(length)).transpose()?;
            let string = self.memory.allocate(Kind::Static, Some(length + 1), 1);
            self.memory.initialise(string, 0, length, bytes.as_deref(), true);
            self.memory.initialise(string, length, 1, Some(&[0]), false);
            strings.push(Value::pointer(string, 0));
        }
        let list = self.memory.allocate(Kind::Static, Some((strings.len() as u64 + 1) * 8), 8);
        for (slot, string) in (0..).zip(strings.into_iter().chain([Value::NULL])) {
            self.memory.store(Value::pointer(list, slot * 8), 8, string)?;
        }
        Ok(Value::pointer(list, 0))
    }

    pub(super) fn leave(&mut self, results: &[Reg]) {
        let Frame { function, base, called_back, .. } = *self.frame();
        // The frame's registers stay as they are until the next call.
        let result = |machine: &Self, position: usize| machine.registers[results[position].position(base)];
        self.unwind_to(self.frames.len() - 1);
        let mut passed_on = 0;
        if called_back {
            self.is_outside = true;
        } else {
            let site = Self::pending_call(self.frame());
            for (position, part) in site.results.iter().enumerate() {
                let fits = passed_on == position
                    && function.results.get(position).is_some_and(|it| match it.is_float || part.is_float {
                        true => (it.is_float, it.width) == (part.is_float, part.width),
                        false => it.width >= part.width,
                    });
                let value = match fits {
                    true => {
                        self.memory.resize(result(self, position), function.results[position].width, part.width, false)
                    }
                    false => self.memory.unknown(part.width.into()),
                };
                passed_on += usize::from(fits);
                self.set(part.register, value);
            }
        }
        (passed_on..results.len()).for_each(|position| self.memory.escape_pointer(result(self, position)));
    }

    /// Ends all but the outermost `depth` frames.
    pub(super) fn unwind_to(&mut self, depth: usize) {
        if let Some(frame) = self.frames.get(depth) {
            self.pop_objects(frame.stack_mark);
        }
        self.frames.truncate(depth);
        self.forked_frames = self.forked_frames.min(depth);
        while self.jumps.pop_if(|jump| jump.depth > depth).is_some() {}
    }
}

/// Whether a parameter gets the bits of an argument, or the low ones of them.
#[inline]
fn fits(argument: &Argument, parameter: &Argument) -> bool {
    let in_general_register = |it: &Argument| matches!(it.class, Class::Integer | Class::Pointer) && it.size <= 8;
    if in_general_register(argument) && in_general_register(parameter) {
        return argument.parts[0].width >= parameter.parts[0].width;
    }
    let same_widths = argument.parts.iter().map(|it| it.width).eq(parameter.parts.iter().map(|it| it.width));
    argument.class == parameter.class && argument.size == parameter.size && same_widths
}
