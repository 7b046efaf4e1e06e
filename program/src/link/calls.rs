//! Gives each call its target, and each call of the library today's row.

use super::scope::UnitScope;
use crate::archive::{ImportCall, Operand, UnitTarget};
use crate::ir::{CallOut, FunctionId, Reg, Target};
use crate::library::{self, Row};

/// A call left no mark in the trace, but no row says what it did, as when the process has replaced the function.
pub struct NoRow;

/// `None` if the call refers to something that the unit lacks.
pub fn target(
    unit: &UnitScope,
    target: &UnitTarget,
    register: impl FnOnce(Operand) -> Option<Reg>,
) -> Option<Result<Target, NoRow>> {
    Some(match target {
        &UnitTarget::Within(position) => {
            unit.code.functions.get(position as usize)?;
            Ok(Target::Within(FunctionId(unit.first_function + position)))
        }
        UnitTarget::Out { callee, signature, import, forced_tail, errno, probes, private_probes } => {
            let (row, may_be_forwarded) = match import {
                Some(import) => row_of(unit, import, signature)?,
                None => (None, false),
            };
            Ok(Target::Out(CallOut {
                callee: register(*callee)?,
                row,
                signature: signature.clone(),
                forced_tail: *forced_tail,
                may_be_forwarded,
                errno: *errno,
                probes: probes.clone(),
                private_probes: private_probes.clone(),
            }))
        }
        UnitTarget::Quiet { signature, import } => row_of(unit, import, signature)?.0.map(Target::Quiet).ok_or(NoRow),
        UnitTarget::Setjmp => Ok(Target::Setjmp),
        UnitTarget::Context { .. } if unit.symbols.replaced.by("swapcontext").is_some() => Err(NoRow),
        &UnitTarget::Context { switches } => Ok(Target::Context { switches }),
        UnitTarget::Resume => Ok(Target::Resume),
    })
}

/// The row that holds for a call in this process, and [`CallOut::may_be_forwarded`].
fn row_of(unit: &UnitScope, import: &ImportCall, signature: &str) -> Option<(Option<Row>, bool)> {
    let name = unit.name(import.symbol)?;
    let row = library::fitted_row(name, signature, &import.hints);
    // A site with a row announces the name that it calls, and not an address.
    let may_be_forwarded = row.is_some() && unit.symbols.may_be_forwarded(unit.global(import.symbol)?, name);
    Some((row.filter(|row| unit.symbols.replaced.keeps(name, row)), may_be_forwarded))
}
