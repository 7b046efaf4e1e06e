//! The call that an annotation makes: from arguments with C types to registers, and back from the result.

use retrocheck_program::ir::{Class, Function, Part, Reg};
use retrocheck_replay::Value;
use retrocheck_replay::interpreter::Storage;
use retrocheck_replay::memory::Kind;
use retrocheck_spec::typed::{FloatFormat, Passed, Scalar};

use super::libc::Arguments;
use super::{Executed, GuardedValue, Merger, UNFOLLOWED};

fn width_of(scalar: Scalar) -> u8 {
    (scalar.bytes() * 8) as u8
}

/// A type as the signature of a row spells it.
fn letter(passed: Passed) -> char {
    match passed {
        Passed::Scalar(Scalar::Pointer) => 'p',
        Passed::Scalar(Scalar::Integer { bytes: 4, .. }) => 'i',
        Passed::Scalar(Scalar::Integer { bytes: 8, .. }) => 'l',
        Passed::Scalar(Scalar::Float(FloatFormat::Single)) => 'f',
        Passed::Scalar(Scalar::Float(FloatFormat::Double)) => 'd',
        Passed::Scalar(Scalar::Float(FloatFormat::Extended)) => 'e',
        _ => '?',
    }
}

impl Merger<'_, '_, '_> {
    /// Calls the function that a pointer leads to, with arguments that have C types.
    pub(super) fn call_given(
        &mut self,
        callee: Value,
        arguments: &[(Passed, GuardedValue)],
        result: Passed,
    ) -> Executed<GuardedValue> {
        let function = match self.callee(callee)? {
            (Some(function), _) => function,
            (None, name) => return self.call_library(name, arguments, result),
        };
        let slot = match result {
            Passed::Record { bytes } => Some(self.make_object(Kind::Static, bytes.next_multiple_of(16), 16)?.into()),
            Passed::Scalar(_) => None,
        };
        // A struct that is not returned in registers goes where a hidden first argument points.
        let hidden = slot.clone().filter(|_| function.results.is_empty());
        let mut scalars = self.scalars(function, hidden, arguments)?.into_iter();
        let mut registers = vec![Value::ANY.into(); function.register_count as usize];
        for part in function.parameters.iter().flat_map(|parameter| &parameter.parts) {
            (registers[part.register.position(0)], _) =
                scalars.next().filter(|(_, width)| *width == part.width).ok_or(UNFOLLOWED)?;
        }
        let results = self.enter(function, &function.parameters, &registers, false)?;
        match (result, slot, &function.results[..]) {
            (_, Some(slot), parts) => {
                for (part, contents) in parts.iter().zip(&results) {
                    self.store(&slot, part.offset.into(), part.width / 8, contents)?;
                }
                Ok(slot)
            }
            (Passed::Scalar(scalar), _, [part]) if part.is_float == matches!(scalar, Scalar::Float(_)) => {
                self.resized(&results[0], part.width, width_of(scalar))
            }
            _ => Err(UNFOLLOWED),
        }
    }

    /// The arguments in the parts that the function's parameters take.
    fn scalars(
        &mut self,
        function: &Function,
        hidden: Option<GuardedValue>,
        arguments: &[(Passed, GuardedValue)],
    ) -> Executed<Arguments> {
        let mut scalars = Arguments::from_iter(hidden.map(|slot| (slot, 64)));
        let mut parameters = function.parameters.iter().skip(scalars.len()).peekable();
        for (passed, contents) in arguments {
            let Some(&parameter) = parameters.peek() else { break };
            match (*passed, &parameter.parts[..]) {
                (Passed::Scalar(scalar), [part]) if part.is_float == matches!(scalar, Scalar::Float(_)) => {
                    scalars.push((self.resized(contents, width_of(scalar), part.width)?, part.width));
                }
                (Passed::Record { .. }, _) if parameter.class == Class::Copied => scalars.push((contents.clone(), 64)),
                // A small struct is passed as one or two parameters, which take eight bytes each.
                (Passed::Record { bytes: bytes @ 1..=16 }, _) => {
                    let padded = self.make_object(Kind::Static, 16, 16)?.into();
                    self.copy(&padded, contents, Value::known(bytes), true)?;
                    let mut offset = 0;
                    while offset < bytes {
                        let parameter = parameters.next().ok_or(UNFOLLOWED)?;
                        for part in &parameter.parts {
                            let bytes = part.width.is_multiple_of(8).then_some(part.width / 8).ok_or(UNFOLLOWED)?;
                            scalars
                                .push((self.load(&padded, offset as i64 + i64::from(part.offset), bytes)?, part.width));
                        }
                        offset += u64::from(parameter.size).next_multiple_of(8);
                    }
                    continue;
                }
                _ => return Err(UNFOLLOWED),
            }
            parameters.next();
        }
        Ok(scalars)
    }

    /// Converts a `_Bool` between a byte in memory and a bit in a register. Any other difference in width is a type
    /// mismatch.
    fn resized(&mut self, contents: &GuardedValue, old: u8, new: u8) -> Executed<GuardedValue> {
        match (old, new) {
            _ if old == new => Ok(self.simplified(contents, old)),
            (1, 8) | (8, 1) => {
                let value = self.number(contents, old);
                Ok(self.view.state.resize(value, old, new, false).into())
            }
            _ => Err(UNFOLLOWED),
        }
    }

    pub(super) fn call_library(
        &mut self,
        name: &str,
        arguments: &[(Passed, GuardedValue)],
        result: Passed,
    ) -> Executed<GuardedValue> {
        let signature: String =
            [letter(result), ':'].into_iter().chain(arguments.iter().map(|it| letter(it.0))).collect();
        let (Some(row), Passed::Scalar(scalar)) = (self.view.program.replaced.row(name, &signature), result) else {
            return Err(UNFOLLOWED);
        };
        let scalars = arguments.iter().map(|(passed, contents)| match passed {
            Passed::Scalar(scalar) => Ok((contents.clone(), width_of(*scalar))),
            Passed::Record { .. } => Err(UNFOLLOWED),
        });
        let is_float = matches!(scalar, Scalar::Float(_));
        let part = Part { register: Reg::local(0), width: width_of(scalar), is_float, offset: 0 };
        self.call_by_row(row, &scalars.collect::<Executed<_>>()?, &[part])?.pop().ok_or(UNFOLLOWED)
    }
}
