//! Entering and leaving recorded functions.

use retrocheck_program::ir::{Argument, CallSite, Class, Function, Part, Reg};

use super::{Frame, Thread};
use crate::interpreter::{self, Storage};
use crate::stop::Stop;
use crate::value::Value;

/// At 16 bytes each, this bounds the memory that runaway recursion takes.
const MAX_REGISTERS: usize = 1 << 26;

impl<'a> Thread<'a> {
    #[inline]
    pub(super) fn collect_garbage_if_due(&mut self) -> Result<(), Stop> {
        if self.state.memory.wants_collection() {
            let parked = self.parked.values().flat_map(|context| &context.registers);
            let suspended = self.suspended.values().flat_map(|stack| &stack.registers);
            self.state.collect_garbage(self.registers.iter().chain(parked).chain(suspended).copied())
        } else {
            Ok(())
        }
    }

    /// Begins a call whose parameters have no values yet.
    #[inline]
    pub fn push_frame(&mut self, function: &'a Function, called_back: bool) -> Result<(), Stop> {
        self.collect_garbage_if_due()?;
        let base = self
            .frames
            .last()
            .map_or(self.image.constants.len(), |top| top.base + top.function.register_count as usize);
        let end = base + function.register_count as usize;
        if end + self.frames.len() * 4 > MAX_REGISTERS {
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
        Ok(())
    }

    /// Begins the call that the running frame makes at that site.
    #[inline]
    pub fn enter(&mut self, function: &'a Function, site: &CallSite) -> Result<(), Stop> {
        // A `long double` that the caller does not expect stays on the x87 stack, which soon overflows.
        let is_extended = |part: Option<&Part>| part.is_some_and(|it| it.is_float && it.width == 80);
        if is_extended(function.results.last()) && !is_extended(site.results.get(function.results.len() - 1)) {
            return Err(Stop::unsupported(Stop::X87_IN_USE));
        }
        let caller = self.frame().base;
        self.push_frame(function, false)?;
        let given = |thread: &Self, register: Reg| thread.registers[register.position(caller)];
        let passed = interpreter::pass_arguments(self, function, &site.arguments, given)?;
        self.frame_mut().variable_arguments = passed.variable_arguments;
        let misfits = &function.parameters[passed.count..];
        misfits.iter().try_for_each(|parameter| self.receive_unknown(parameter))?;
        // Those parameters may hold any of the arguments.
        for part in site.arguments.iter().filter(|_| !misfits.is_empty()).flat_map(|argument| &argument.parts) {
            self.state.memory.escape_pointer(given(self, part.register));
        }
        Ok(())
    }

    /// Gives a parameter an unknown value.
    pub(crate) fn receive_unknown(&mut self, parameter: &Argument) -> Result<(), Stop> {
        for part in &parameter.parts {
            let value = if parameter.class == Class::Copied {
                let copy = self.push_object(Some(parameter.size.into()), parameter.alignment);
                self.state.write_unknown(copy, parameter.size.into(), false)?;
                copy
            } else {
                self.state.unknown(part.width.into())
            };
            self.set(part.register, value);
        }
        Ok(())
    }

    /// Returns from the running call with the values of these registers.
    #[inline]
    pub fn leave(&mut self, results: &[Reg]) {
        let Frame { function, base, called_back, .. } = *self.frame();
        // The frame's registers stay as they are until the next call.
        let result = |thread: &Self, position: usize| thread.registers[results[position].position(base)];
        self.unwind_to(self.frames.len() - 1);
        let mut passed_on = 0;
        if !called_back {
            let site = self.frame().pending_call();
            for (position, part) in site.results.iter().enumerate() {
                let fits = passed_on == position
                    && function.results.get(position).is_some_and(|it| match it.is_float || part.is_float {
                        true => (it.is_float, it.width) == (part.is_float, part.width),
                        false => it.width >= part.width,
                    });
                let value = match fits {
                    true => {
                        self.state.resize(result(self, position), function.results[position].width, part.width, false)
                    }
                    false => self.state.unknown(part.width.into()),
                };
                passed_on += usize::from(fits);
                self.set(part.register, value);
            }
        }
        (passed_on..results.len()).for_each(|position| self.state.memory.escape_pointer(result(self, position)));
    }

    /// Ends all but the outermost `depth` frames.
    pub(crate) fn unwind_to(&mut self, depth: usize) {
        if let Some(frame) = self.frames.get(depth) {
            self.pop_objects(frame.stack_mark);
        }
        self.frames.truncate(depth);
        self.forked_frames = self.forked_frames.min(depth);
    }
}
