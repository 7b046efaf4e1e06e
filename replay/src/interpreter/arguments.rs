//! Giving a call's arguments to the parameters of its function.

use retrocheck_program::ir::{Argument, Class, Function, Reg};

use super::{Storage, VariableArguments, variadic};
use crate::value::Value;

pub struct Passed {
    /// How many parameters got their argument. Old code calls functions through the wrong type, and after the first
    /// argument that does not fit, none lines up.
    pub count: usize,
    /// Where the further arguments are, if the function is variadic and all of its parameters were passed.
    pub variable_arguments: Option<VariableArguments>,
}

/// Sets the parameters of a new call. `storage` has its registers already, and `given` reads those of the caller.
#[inline]
pub fn pass_arguments<'p, S: Storage<'p>>(
    storage: &mut S,
    function: &Function,
    arguments: &[Argument],
    given: impl Fn(&S, Reg) -> S::Contents,
) -> Result<Passed, S::Halt> {
    let mut count = 0;
    for (argument, parameter) in arguments.iter().zip(&function.parameters).take_while(|(it, to)| fits(it, to)) {
        count += 1;
        for (from, to) in argument.parts.iter().zip(&parameter.parts) {
            let mut contents = given(storage, from.register);
            if parameter.class == Class::Copied {
                let copy = storage.allocate(Some(parameter.size.into()), parameter.alignment)?.into();
                storage.copy(&copy, &contents, Value::known(parameter.size.into()), true)?;
                contents = copy;
            } else if from.width != to.width {
                let value = storage.number(&contents, from.width);
                contents = storage.state().resize(value, from.width, to.width, false).into();
            }
            storage.set(to.register, contents);
        }
    }
    let is_variadic = function.variadic && count == function.parameters.len();
    let variable_arguments = is_variadic.then(|| variadic::lay_out(storage, arguments.split_at(count), given));
    Ok(Passed { count, variable_arguments: variable_arguments.transpose()? })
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
