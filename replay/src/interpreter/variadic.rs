//! Variable arguments, laid out as the x86-64 ABI has them, since clang's `va_arg` is code that reads that layout.

use retrocheck_program::ir::{Argument, Class, Reg};

use super::Storage;
use crate::value::Value;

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

/// Where a call's variable arguments are, and how much of each area the fixed ones have taken.
#[derive(Clone, Copy)]
pub struct VariableArguments {
    by_fixed: Used,
    by_all: Used,
    save_area: Value,
    stack_area: Value,
}

impl VariableArguments {
    /// The parts of the two areas that hold arguments, each as an area with a start and an end.
    pub fn filled(&self) -> [(Value, u32, u32); 3] {
        let Self { by_fixed, by_all, save_area, stack_area } = *self;
        [
            (save_area, by_fixed.general, by_all.general),
            (save_area, by_fixed.vector, by_all.vector),
            (stack_area, by_fixed.stack, by_all.stack),
        ]
    }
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

/// Stores the `variable` arguments where `va_arg` will look for them. `given` reads the caller's registers.
pub(super) fn lay_out<'p, S: Storage<'p>>(
    storage: &mut S,
    (fixed, variable): (&[Argument], &[Argument]),
    given: impl Fn(&S, Reg) -> S::Contents,
) -> Result<VariableArguments, S::Halt> {
    let mut used = Used { general: 0, vector: GENERAL_END, stack: 0 };
    fixed.iter().for_each(|argument| _ = used.place(argument));
    let by_fixed = used;
    let places: Vec<_> = variable.iter().map(|argument| used.place(argument)).collect();
    let alignment = variable.iter().map(|argument| argument.alignment).fold(16, u32::max);
    let save_area = storage.allocate(Some(VECTOR_END.into()), 16)?;
    let stack_area = storage.allocate_argument_area(used.stack.into(), alignment)?;

    for (argument, (in_registers, offset)) in variable.iter().zip(places) {
        for part in &argument.parts {
            let (area, contents) = (if in_registers { save_area } else { stack_area }, given(storage, part.register));
            let at = storage.state().displace(area, (offset + part.offset).into()).into();
            if argument.class == Class::Copied {
                storage.copy(&at, &contents, Value::known(argument.size.into()), true)?;
            } else if part.width % 8 == 0 {
                storage.store(&at, 0, part.width / 8, &contents)?;
            }
        }
    }
    Ok(VariableArguments { by_fixed, by_all: used, save_area, stack_area })
}

/// `va_start` on the list that the register points to.
pub(super) fn start_list<'p, S: Storage<'p>>(storage: &mut S, list: Reg) -> Result<(), S::Halt> {
    let fields = match storage.variable_arguments()? {
        Some(VariableArguments { by_fixed, save_area, stack_area, .. }) => [
            Value::known(by_fixed.general.into()),
            Value::known(by_fixed.vector.into()),
            storage.state().displace(stack_area, by_fixed.stack.into()),
            save_area,
        ],
        None => [32, 32, 64, 64].map(|width| storage.unknown(width)),
    };
    for ((offset, bytes), value) in [(0, 4), (4, 4), (8, 8), (16, 8)].into_iter().zip(fields) {
        storage.store(&storage.get(list), offset, bytes, &value.into())?;
    }
    Ok(())
}
