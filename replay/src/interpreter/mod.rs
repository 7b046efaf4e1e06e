//! The one meaning of each op.
//!
//! Three machines run the IR: replay follows a trace, `explore` forks at each open decision, and a call from an
//! annotation merges the states of both sides. All of them call [`step`], and differ only in what two traits leave
//! open. A [`Storage`] says how registers and memory are held, and a [`Machine`] says who decides where control goes.

mod arguments;
mod compute;
mod switch;
mod traits;
mod variadic;

use retrocheck_program::ir::{AddressUse, Function, Op, Reg};

use crate::reader::Reader;
use crate::stop::Stop;
use crate::value::Value;

pub use self::arguments::{Passed, pass_arguments};
pub use self::compute::{compute, division_traps, operands};
pub use self::switch::{case_tests, known_choice, leads_to};
pub use self::traits::{Branch, Machine, PathCoding, Storage};
pub use self::variadic::VariableArguments;
pub(crate) use self::variadic::{GENERAL_END, VECTOR_END};

type Contents<'p, M> = <<M as Machine<'p>>::Storage as Storage<'p>>::Contents;

/// Runs one op of `function`. The machine has already moved its position to the next one.
#[inline]
pub fn step<'p, M: Machine<'p>>(machine: &mut M, function: &'p Function, op: Op) -> Result<(), M::Halt> {
    let storage = machine.storage();
    match op {
        Op::Move { .. }
        | Op::Unknown { .. }
        | Op::Join { .. }
        | Op::Binary { .. }
        | Op::Unary { .. }
        | Op::Compare { .. }
        | Op::Resize { .. }
        | Op::Select { .. }
        | Op::Float { .. }
        | Op::FloatUnary { .. }
        | Op::FloatCompare { .. }
        | Op::Convert { .. }
        | Op::Offset { .. } => storage.compute(op)?,

        Op::Load { to, at, displacement, bytes, observed } => {
            let seen = if observed { read_trace(machine, Reader::observation)? } else { None };
            let storage = machine.storage();
            let loaded = match seen {
                Some(seen) => {
                    let base = storage.number(&storage.get(at), 64);
                    let at = storage.state().displace(base, i64::from(displacement) as u64);
                    storage.state().load_observed(at, bytes, &seen)?.into()
                }
                None => storage.load(&storage.get(at), displacement.into(), bytes)?,
            };
            storage.set(to, loaded);
        }
        Op::LoadShared { to, at, bytes, logged } => {
            let loaded = storage.load_shared(&storage.get(at), bytes)?;
            let bits = if logged { read_trace(machine, |trace| trace.scalar(bytes * 8))? } else { None };
            set_from_trace(machine, to, loaded, bits, bytes * 8)?;
        }
        Op::LoadVolatile { to, at, bytes } => load_volatile(machine, to, at, bytes)?,
        Op::Store { from, at, displacement, bytes } => {
            storage.store(&storage.get(at), displacement.into(), bytes, &storage.get(from))?;
        }
        Op::Copy { to, from, length, may_overlap } => {
            let length = storage.number(&storage.get(length), 64);
            storage.copy(&storage.get(to), &storage.get(from), length, may_overlap)?;
        }
        Op::Set { at, byte, length } => {
            let (byte, length) = (storage.number(&storage.get(byte), 8), storage.number(&storage.get(length), 64));
            storage.fill(&storage.get(at), byte, length)?;
        }
        Op::HavocShared { at, bytes, unless_alone } => {
            if !(unless_alone && machine.is_alone()) {
                let storage = machine.storage();
                storage.havoc_shared(&storage.get(at), bytes);
            }
        }
        Op::SetFloatMode => machine.set_float_mode()?,
        Op::Synchronise => storage.synchronise(),

        Op::Allocate { to, size, count, alignment, address_use } => {
            let count = storage.number(&storage.get(count), 64);
            let bytes = storage.state().simplify(count).as_known().and_then(|count| count.checked_mul(size.into()));
            begin_variable(storage, to, (bytes, alignment), address_use)?;
        }
        Op::BeginLifetime { variable, .. } if storage.is_live(&storage.get(variable)) => {}
        Op::BeginLifetime { variable, size, alignment, address_use } => {
            begin_variable(storage, variable, (Some(size.into()), alignment), address_use)?;
        }
        Op::EndLifetime { variable } => storage.end_lifetime(variable)?,
        Op::StackSave { to } => {
            let mark = storage.allocate(Some(0), 1)?;
            storage.set(to, mark.into());
        }
        Op::StackRestore { from } => storage.restore_stack(&storage.get(from))?,
        Op::Restrict { variable, restriction } => storage.restrict(&storage.get(variable), restriction),
        // It changes no value. `explore` reads it before the step.
        Op::Confine { .. } => {}
        Op::VaStart { list } => variadic::start_list(storage, list)?,

        Op::Jump { target } => storage.go_to(target),
        Op::Branch { condition, if_true, if_false } => {
            machine.branch(Branch { condition: Some(condition), coding: None, if_true, if_false })?;
        }
        Op::Decide { condition, threshold, below, if_true, if_false } => {
            let coding = Some(PathCoding { threshold, below });
            machine.branch(Branch { condition: Some(condition), coding, if_true, if_false })?;
        }
        Op::Follow { threshold, if_true, if_false } => {
            let coding = Some(PathCoding { threshold, below: true });
            machine.branch(Branch { condition: None, coding, if_true, if_false })?;
        }
        Op::Switch { table } => machine.switch(&function.switches[table as usize])?,
        Op::Cut { writes } => machine.end_region(writes)?,
        Op::Commit => machine.commit(),
        Op::Call { site } => machine.call(&function.calls[site as usize])?,
        Op::Return { list } => machine.leave(&function.lists[list as usize]),
        Op::RunUnknown { list } => machine.run_assembly(&function.lists[list as usize])?,
        Op::Visit { watch } => machine.visit(watch as usize)?,
        Op::Unreachable => return Err(machine.trap()),
        Op::Unsupported { why } => return Err(Stop::unsupported(&function.unsupported[why as usize]).into()),

        Op::Logged { to, width } => {
            let bits = read_trace(machine, |trace| trace.scalar(width))?;
            set_from_trace(machine, to, None, bits, width)?;
        }
        Op::Learn { value, width } => {
            let bits = read_trace(machine, |trace| trace.scalar(width))?;
            learn_register(machine, value, bits, width)?;
        }
        Op::LearnAddress { value, slot } => {
            let address = read_trace(machine, |trace| trace.address(slot))?;
            learn_register(machine, value, address.map(u128::from), 64)?;
        }
        Op::Observe { at } => {
            if let Some(seen) = read_trace(machine, Reader::observation)? {
                let storage = machine.storage();
                let at = storage.number(&storage.get(at), 64);
                storage.state().observe(at, &seen)?;
            }
        }
        Op::ObserveCopy { to, from } => {
            if let Some(seen) = read_trace(machine, Reader::observation)? {
                let storage = machine.storage();
                let [to, from] = [to, from].map(|register| storage.number(&storage.get(register), 64));
                storage.state().observe_copy(to, from, &seen)?;
            }
        }
        Op::BeginObserving => machine.trace().into_iter().for_each(|trace| trace.set_observing(true)),
        Op::Ticket => machine.take_ticket()?,
        Op::Rebase { to, at, old, new, bytes } => {
            let stored = storage.rebase(&storage.get(at), &storage.get(old), storage.get(new), bytes);
            storage.set(to, stored);
        }
        Op::LearnBytes { at, length } => {
            if let Some(bytes) = read_trace(machine, Reader::counted_bytes)? {
                let storage = machine.storage();
                let [at, length] = [at, length].map(|register| storage.number(&storage.get(register), 64));
                storage.state().assume_equal(length, bytes.len() as u128, 64)?;
                storage.state().learn_bytes(at, &bytes)?;
            }
        }
    }
    Ok(())
}

#[inline]
fn begin_variable<'p, S: Storage<'p>>(
    storage: &mut S,
    variable: Reg,
    (bytes, alignment): (Option<u64>, u32),
    address_use: AddressUse,
) -> Result<(), S::Halt> {
    let object = storage.allocate(bytes, alignment)?;
    object.object().into_iter().for_each(|id| storage.state().memory.note_address_use(id, address_use));
    storage.set(variable, object.into());
    Ok(())
}

fn load_volatile<'p, M: Machine<'p>>(machine: &mut M, to: Reg, at: Reg, bytes: u8) -> Result<(), M::Halt> {
    let at = machine.storage().get(at);
    if machine.trace().is_some_and(|trace| !trace.has_volatile_loads()) {
        let (is_alone, storage) = (machine.is_alone(), machine.storage());
        if !is_alone {
            storage.havoc_shared(&at, bytes);
        }
        let loaded = storage.load(&at, 0, bytes)?;
        storage.set(to, loaded);
        return Ok(());
    }
    let loaded = machine.storage().load_shared(&at, bytes)?;
    let bits = read_trace(machine, |trace| trace.scalar(bytes * 8))?;
    set_from_trace(machine, to, loaded, bits, bytes * 8)?;
    let storage = machine.storage();
    let flag = storage.number(&at, 64);
    storage.state().heed_flag(flag, bytes);
    if read_trace(machine, Reader::observation)?.is_some() {
        machine.see_unseen_writers();
    }
    Ok(())
}

/// To a machine without a trace, every logged value looks like one that the trace withholds.
#[inline]
fn read_trace<'p, T>(
    machine: &mut impl Machine<'p>,
    read: impl FnOnce(&mut Reader) -> Result<Option<T>, Stop>,
) -> Result<Option<T>, Stop> {
    machine.trace().map_or(Ok(None), read)
}

/// Tells the path that a register has these bits, if the trace gave any.
pub(crate) fn learn_register<'p, M: Machine<'p>>(
    machine: &mut M,
    register: Reg,
    bits: Option<u128>,
    width: u8,
) -> Result<(), Stop> {
    let held = machine.storage().get(register);
    set_from_trace(machine, register, Some(held), bits, width)
}

/// Sets a register to the most that follows from what the machine has of a value and what the trace has.
fn set_from_trace<'p, M: Machine<'p>>(
    machine: &mut M,
    register: Reg,
    held: Option<Contents<'p, M>>,
    bits: Option<u128>,
    width: u8,
) -> Result<(), Stop> {
    let storage = machine.storage();
    let contents = match bits {
        None => held.unwrap_or_else(|| storage.unknown(width).into()),
        Some(bits) => match held.map_or(Value::ANY, |held| storage.number(&held, width)) {
            Value::ANY => storage.state().bits(bits, width.into()).into(),
            value => storage.state().learn(value, bits, width.into())?.into(),
        },
    };
    if !register.is_constant() {
        storage.set(register, contents);
    }
    Ok(())
}
