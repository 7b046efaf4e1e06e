//! Entering a function, from an annotation or from another function.

use retrocheck_program::ir::{Class, Function, GlobalKind, Part, Reg};
use retrocheck_solver::Term;
use retrocheck_spec::typed::{FloatFormat, Passed, Scalar};
use smallvec::SmallVec;

use super::flow::{Results, Strand};
use super::{Aside, Halt, Held, Ran};
use crate::machine::Value;
use crate::memory::Kind;
use crate::monitors::limits::Limit;

/// The call's types are not the function's.
const MISFIT: Halt = Halt::Abandon(Limit::Call);

/// The scalars of all arguments in a row, each with its width.
type Given = SmallVec<[(Held, u8); 6]>;

fn width_of(scalar: Scalar) -> u8 {
    (scalar.bytes() * 8) as u8
}

/// As [`retrocheck_program::archive::UnitTarget`] writes it.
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

impl<'m> Aside<'_, '_, 'm> {
    /// The function that a pointer is, if that was recorded, and its name.
    pub(super) fn callee(&self, pointer: Value) -> Ran<(Option<&'m Function>, &'m str)> {
        let program = self.scene.program;
        match self.scene.memory.global_at(pointer).map(|id| program.global(id)) {
            Some(global) if let GlobalKind::Function(id) = global.kind => {
                Ok((id.map(|id| program.function(id)), &global.name))
            }
            _ => Err(if pointer == Value::NULL { Halt::Fault } else { MISFIT }),
        }
    }

    pub(super) fn enter(&mut self, function: &'m Function, given: &[(Held, u8)], guard: Term) -> Ran<Results> {
        self.spend(function.register_count.into())?;
        let (mut strand, mut given, objects) = (Strand::new(function, guard), given.iter(), self.memory.stack.len());
        for parameter in &function.parameters {
            for part in &parameter.parts {
                let (held, _) = given.next().filter(|(_, width)| *width == part.width).ok_or(MISFIT)?;
                if parameter.class == Class::Copied {
                    let copy = self.make(Kind::Stack, parameter.size.into(), parameter.alignment, guard)?.into();
                    self.copy(&copy, held, parameter.size.into(), guard)?;
                    strand.set(part.register, copy);
                } else {
                    strand.set(part.register, held.clone());
                }
            }
        }
        self.budget.descend().map_err(Halt::Spent)?;
        let results = self.run(function, strand);
        self.budget.ascend();
        self.unwind(objects);
        results
    }

    /// The call that an annotation makes.
    pub(super) fn call_given(
        &mut self,
        callee: Value,
        arguments: &[(Passed, Held)],
        result: Passed,
        guard: Term,
    ) -> Ran<Held> {
        let function = match self.callee(callee)? {
            (Some(function), _) => function,
            (None, name) => return self.call_library(name, arguments, result, guard),
        };
        let mut given = Given::new();
        let slot = match result {
            Passed::Record { bytes } => {
                Some(Held::from(self.make(Kind::Static, bytes.next_multiple_of(16), 16, guard)?))
            }
            Passed::Scalar(_) => None,
        };
        given.extend(slot.iter().filter(|_| function.results.is_empty()).map(|slot| (slot.clone(), 64)));
        let mut parameters = function.parameters.iter().skip(given.len()).peekable();
        for (passed, held) in arguments {
            // A variadic function stops when it looks for the rest.
            let Some(&parameter) = parameters.peek() else { break };
            match (*passed, &parameter.parts[..]) {
                (Passed::Scalar(scalar), [part]) if part.is_float == matches!(scalar, Scalar::Float(_)) => {
                    given.push((self.resized(held, width_of(scalar), part.width)?, part.width));
                }
                (Passed::Record { .. }, _) if parameter.class == Class::Copied => given.push((held.clone(), 64)),
                // A small struct is passed as one or two parameters, which take eight bytes each.
                (Passed::Record { bytes: bytes @ 1..=16 }, _) => {
                    let padded = self.make(Kind::Static, 16, 16, guard)?.into();
                    self.copy(&padded, held, bytes, guard)?;
                    let mut offset = 0;
                    while offset < bytes {
                        let parameter = parameters.next().ok_or(MISFIT)?;
                        for part in &parameter.parts {
                            let bytes = part.width.is_multiple_of(8).then_some(part.width / 8).ok_or(MISFIT)?;
                            given.push((
                                self.load(&padded, offset as i64 + i64::from(part.offset), bytes, guard)?,
                                part.width,
                            ));
                        }
                        offset += u64::from(parameter.size).next_multiple_of(8);
                    }
                    continue;
                }
                _ => return Err(MISFIT),
            }
            parameters.next();
        }
        let results = self.enter(function, &given, guard)?;
        match (result, slot, &function.results[..]) {
            (_, Some(slot), parts) => {
                for (part, held) in parts.iter().zip(&results) {
                    self.store(&slot, part.offset.into(), part.width / 8, held, guard)?;
                }
                Ok(slot)
            }
            (Passed::Scalar(scalar), _, [part]) if part.is_float == matches!(scalar, Scalar::Float(_)) => {
                self.resized(&results[0], part.width, width_of(scalar))
            }
            _ => Err(MISFIT),
        }
    }

    /// A `_Bool` is a byte in memory and a bit in a register. Any other difference is a misfit.
    fn resized(&mut self, held: &Held, old: u8, new: u8) -> Ran<Held> {
        match (old, new) {
            _ if old == new => Ok(self.simplified(held, old)),
            (1, 8) | (8, 1) => {
                let value = self.number(held, old);
                Ok(self.scene.memory.resize(value, old, new, false).into())
            }
            _ => Err(MISFIT),
        }
    }

    pub(super) fn call_library(
        &mut self,
        name: &str,
        arguments: &[(Passed, Held)],
        result: Passed,
        guard: Term,
    ) -> Ran<Held> {
        let signature: String =
            [letter(result), ':'].into_iter().chain(arguments.iter().map(|it| letter(it.0))).collect();
        let (Some(row), Passed::Scalar(scalar)) = (self.scene.program.replaced.row(name, &signature), result) else {
            return Err(MISFIT);
        };
        let given = arguments.iter().map(|(passed, held)| match passed {
            Passed::Scalar(scalar) => Ok((held.clone(), width_of(*scalar))),
            Passed::Record { .. } => Err(MISFIT),
        });
        let part = Part {
            register: Reg::local(0),
            width: width_of(scalar),
            is_float: matches!(scalar, Scalar::Float(_)),
            offset: 0,
        };
        self.library_call(name, row, &given.collect::<Ran<Given>>()?, &[part], guard)?.pop().ok_or(MISFIT)
    }
}
