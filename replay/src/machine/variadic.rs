//! Variable arguments, laid out as the x86-64 ABI has them, since clang's `va_arg` is code that reads that layout.

use retrocheck_program::ir::{Argument, CallSite, Class};

use super::Machine;
use crate::reason::Stop;
use crate::values::Value;

/// The save area holds six general registers, then eight vector registers.
pub const GENERAL_END: u32 = 6 * 8;
pub const VECTOR_END: u32 = GENERAL_END + 8 * 16;

/// How far the arguments so far have used up the registers and the stack.
#[derive(Clone, Copy)]
struct Used {
    general: u32,
    vector: u32,
    stack: u32,
}

#[derive(Clone, Copy)]
pub struct VariableArguments {
    by_fixed: Used,
    save_area: Value,
    stack_area: Value,
}

impl Used {
    /// Whether the next argument is in the save area, and its offset there or on the stack.
    fn place(&mut self, argument: &Argument) -> (bool, u32) {
        let size = argument.size.next_multiple_of(8);
        let (cursor, step, in_registers) = match argument.class {
            Class::Integer | Class::Pointer if self.general + size <= GENERAL_END => (&mut self.general, size, true),
            Class::Vector if self.vector < VECTOR_END => (&mut self.vector, 16, true),
            _ => {
                self.stack = self.stack.next_multiple_of(argument.alignment);
                (&mut self.stack, size, false)
            }
        };
        *cursor += step;
        (in_registers, *cursor - step)
    }
}

impl Machine<'_> {
    /// For the frame just pushed. `caller` is where the caller's registers start.
    pub(super) fn lay_out_variable_arguments(&mut self, site: &CallSite, caller: usize) -> Result<(), Stop> {
        let (fixed, variable) = site.arguments.split_at(self.frame().function.parameters.len());
        let mut used = Used { general: 0, vector: GENERAL_END, stack: 0 };
        fixed.iter().for_each(|argument| _ = used.place(argument));
        let by_fixed = used;
        let places: Vec<_> = variable.iter().map(|argument| used.place(argument)).collect();
        let alignment = variable.iter().map(|argument| argument.alignment).fold(16, u32::max);
        // Code that takes more arguments than it was given reads garbage from the stack, and survives.
        let (save_area, stack_area) =
            (self.push_object(Some(VECTOR_END.into()), 16), self.push_object(None, alignment));

        for (argument, (in_registers, offset)) in variable.iter().zip(places) {
            for part in &argument.parts {
                let value = self.registers[part.register.position(caller)];
                let at = self
                    .memory
                    .displace(if in_registers { save_area } else { stack_area }, (offset + part.offset).into());
                if argument.class == Class::Copied {
                    self.memory.note_copy(at, value, Value::known(argument.size.into()));
                    self.memory.copy(at, value, Value::known(argument.size.into()))?;
                } else if part.width % 8 == 0 {
                    self.memory.store(at, part.width / 8, value)?;
                }
            }
        }
        let frame = self.frames.last_mut().expect("the frame was just pushed");
        frame.variable_arguments = Some(VariableArguments { by_fixed, save_area, stack_area });
        Ok(())
    }

    pub(super) fn start_variable_arguments(&mut self, list: Value) -> Result<(), Stop> {
        let fields = match self.frame().variable_arguments {
            Some(VariableArguments { by_fixed, save_area, stack_area }) => [
                Value::known(by_fixed.general.into()),
                Value::known(by_fixed.vector.into()),
                self.memory.displace(stack_area, by_fixed.stack.into()),
                save_area,
            ],
            None => [32, 32, 64, 64].map(|width| self.memory.unknown(width)),
        };
        for ((offset, bytes), value) in [(0, 4), (4, 4), (8, 8), (16, 8)].into_iter().zip(fields) {
            let at = self.memory.displace(list, offset);
            self.memory.store(at, bytes, value)?;
        }
        Ok(())
    }
}
