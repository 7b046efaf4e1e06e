//! The steps by which a function at `inputs` tells replay what outside code and other threads did to memory.
//!
//! A load is *observed* unless it is of a constant, or of a local that only recorded code can reach. Observed bytes are
//! known by their address, so the plan also logs the address of each object that a pointer from outside may lead to.

use rustc_hash::{FxHashMap, FxHashSet};

use super::PlanStep;
use super::captures::{Captures, keeps_arguments, may_leave_unit};
use super::sites::{AddressSlots, LogSite};
use crate::assembly::may_write_memory;
use crate::intrinsics::Intrinsic;
use crate::lifetimes::is_lifetime_end;
use crate::llvm::{AtomicOrdering, Constant, Module, Opcode, Value};
use crate::uses::{
    base_of, final_users, intrinsic, is_address_taken, is_assigned, is_lifetime_marker, is_promotable,
    is_shared_access, touches_inert_type,
};

/// What a whole unit shows of who can reach its functions and globals.
pub struct Reach<'m> {
    /// The functions for which [`super::FunctionPlan::closed`] holds.
    pub closed: FxHashSet<Value<'m>>,
    /// The variables that no pointer and no other unit can lead to.
    hidden: FxHashSet<Value<'m>>,
    /// The variables that keep their first values.
    constants: FxHashSet<Value<'m>>,
    captures: Captures<'m>,
}

impl<'m> Reach<'m> {
    /// `candidates` are the functions that the unit calls directly, and that have no work of the recorder's at entry.
    pub fn of(module: &'m Module, candidates: impl Iterator<Item = Value<'m>> + Clone) -> Self {
        let variables = module.variables();
        let is_hidden = |it: &Value| it.is_local_to_unit() && !it.has_section() && !is_address_taken(*it);
        let hidden: FxHashSet<Value> = variables.iter().copied().filter(is_hidden).collect();
        let is_constant =
            |it: &Value| it.is_read_only() && it.is_strong_definition() || hidden.contains(it) && !is_assigned(*it);
        let constants = variables.into_iter().filter(is_constant).collect();
        let captures = Captures::of(candidates.clone());
        Self { closed: closed_functions(candidates), hidden, constants, captures }
    }

    /// The operands by which an instruction writes to a global, or hands its address on.
    fn locating_operands(&self, instruction: Value<'m>) -> impl Iterator<Item = u32> {
        let count = match instruction.opcode() {
            Some(Opcode::LLVMCall | Opcode::LLVMInvoke) if !instruction.callee().is_assembly() => {
                instruction.arguments().len() as u32
            }
            Some(Opcode::LLVMStore | Opcode::LLVMRet | Opcode::LLVMICmp) => instruction.operand_count(),
            Some(Opcode::LLVMAtomicRMW | Opcode::LLVMAtomicCmpXchg) => instruction.operand_count(),
            _ => 0,
        };
        let is_located = move |start: Value<'m>| match base_of(start) {
            global if global.is_function() || self.constants.contains(&global) => {
                !instruction.is_call() || keeps_arguments(instruction)
            }
            // That call has yet to give this thread's address.
            global if global.is_thread_local() && start == global => false,
            global => !self.hidden.contains(&global),
        };
        (0..count).filter(move |&index| {
            let pointer = instruction.operand(index);
            pointer.ty().is_plain_pointer() && named_global(pointer).is_some_and(is_located)
        })
    }
}

fn closed_functions<'m>(candidates: impl Iterator<Item = Value<'m>>) -> FxHashSet<Value<'m>> {
    let mut closed: FxHashSet<Value> = candidates.collect();
    let is_closed = |function: Value<'m>, closed: &FxHashSet<Value<'m>>| {
        function.instructions().into_iter().all(|it| match it.opcode() {
            _ if tickets(it).is_some() || reads_libc(it) => false,
            Some(Opcode::LLVMIndirectBr | Opcode::LLVMInvoke | Opcode::LLVMCallBr) => false,
            Some(Opcode::LLVMCall) => !may_leave_unit(it) || closed.contains(&it.callee()),
            _ => true,
        })
    };
    let mut pending: Vec<Value> = closed.iter().copied().collect();
    while let Some(function) = pending.pop() {
        if closed.contains(&function) && !is_closed(function, &closed) {
            closed.remove(&function);
            pending.extend(function.users().filter(|user| user.is_call()).map(|call| call.block().function()));
        }
    }
    closed
}

/// Whether an instruction is assembly that may write memory. An empty text is only a barrier for the compiler.
fn is_writing_assembly(instruction: Value) -> bool {
    instruction.is(Opcode::LLVMCall)
        && instruction.callee().is_assembly()
        && !instruction.callee().assembly().0.trim().is_empty()
        && may_write_memory(instruction)
}

/// The step for an instruction that may synchronise with another thread.
fn tickets(instruction: Value) -> Option<PlanStep> {
    use AtomicOrdering::*;
    let (releases, acquires) = match instruction.atomic_ordering() {
        _ if is_writing_assembly(instruction) => (true, true),
        LLVMAtomicOrderingNotAtomic => return None,
        LLVMAtomicOrderingUnordered | LLVMAtomicOrderingMonotonic => (false, false),
        LLVMAtomicOrderingAcquire => (false, true),
        LLVMAtomicOrderingRelease => (true, false),
        LLVMAtomicOrderingAcquireRelease | LLVMAtomicOrderingSequentiallyConsistent => (true, true),
    };
    let before = releases && !instruction.is(Opcode::LLVMLoad);
    Some(PlanStep::Tickets { before, after: acquires && !instruction.is(Opcode::LLVMStore) })
}

/// Whether an instruction takes the environment as a list, whose strings no call has logged.
fn reads_libc(instruction: Value) -> bool {
    let is_environment = |variable: Value| match variable.opcode() {
        None => variable.is_variable() && matches!(&*variable.symbol(), "environ" | "__environ" | "_environ"),
        Some(Opcode::LLVMAlloca) => {
            let function = variable.block().function();
            let holds = |list: &Value| list.users().any(|it| it.is(Opcode::LLVMStore) && it.operand(1) == variable);
            function.name() == "main" && function.parameters().get(2).is_some_and(holds)
        }
        Some(_) => false,
    };
    instruction.is(Opcode::LLVMLoad) && is_environment(instruction.operand(0))
}

/// The operands that are a global's address as a number. Clang folds such a cast, so no instruction of its own logs it.
pub fn address_operands(instruction: Value) -> impl Iterator<Item = u32> {
    fn is_address(value: Value) -> bool {
        use Opcode::*;
        match value.constant() {
            Constant::Expression(LLVMPtrToInt) => {
                value.ty().scalar_bits() == Some(64) && named_global(value.operand(0)).is_some()
            }
            Constant::Expression(LLVMAdd) => is_address(value.operand(0)) && value.operand(1).integer().is_some(),
            _ => false,
        }
    }
    let can_log = instruction.next().is_some() && !instruction.is(Opcode::LLVMPHI);
    (0..instruction.operand_count()).filter(move |&index| can_log && is_address(instruction.operand(index)))
}

/// The start of the function or global variable that a pointer is into, if the code names one.
pub fn named_global(mut pointer: Value) -> Option<Value> {
    while pointer.is_offset() {
        pointer = pointer.operand(0);
    }
    let base = base_of(pointer);
    (base.is_variable() || base.is_function()).then_some(pointer)
}

pub struct ObservationPolicy<'a, 'm> {
    instructions: &'a [Value<'m>],
    reach: &'a Reach<'m>,
    /// For each local whose address is taken: whether code outside the unit may get it.
    locals: FxHashMap<Value<'m>, bool>,
}

impl<'a, 'm> ObservationPolicy<'a, 'm> {
    /// `instructions` are all of one function's.
    pub fn new(instructions: &'a [Value<'m>], reach: &'a Reach<'m>) -> Self {
        let leaves = |(user, _): (Value<'m>, Value<'m>)| match user.opcode() {
            Some(Opcode::LLVMLoad) => false,
            _ => !(user.is_call() && (intrinsic(user).is_some() || reach.closed.contains(&user.callee()))),
        };
        let is_exposed = |local| final_users(local).into_iter().filter(|&it| takes_address(it)).any(leaves);
        let taken = instructions.iter().filter(|&&it| it.is(Opcode::LLVMAlloca) && is_address_taken(it));
        Self { instructions, reach, locals: taken.map(|&local| (local, is_exposed(local))).collect() }
    }

    /// Whether replay may not know the bytes that a pointer leads to.
    pub fn may_be_foreign(&self, pointer: Value<'m>) -> bool {
        let base = base_of(pointer);
        match base.is(Opcode::LLVMAlloca) {
            true => self.locals.get(&base) == Some(&true),
            false => pointer.ty().is_plain_pointer() && !self.reach.constants.contains(&base),
        }
    }

    /// Adds the steps to those that the sites have, one for each instruction.
    pub fn add_steps(&self, sites: &mut [LogSite], slots: &AddressSlots) {
        let variables = self.variable_steps(slots);
        let mut located = FxHashSet::default();
        for (&instruction, site) in self.instructions.iter().zip(sites) {
            let mut steps = variables.get(&instruction).cloned().unwrap_or_default();
            if reads_libc(instruction) || is_writing_assembly(instruction) {
                steps.push(PlanStep::BeginObserving);
            }
            steps.extend(address_operands(instruction).map(PlanStep::LogOperand));
            steps.extend(tickets(instruction));
            site.cuts |= steps.iter().any(|step| match *step {
                PlanStep::Tickets { before, after } => before || after,
                _ => *step != PlanStep::BeginObserving,
            });
            for operand in self.reach.locating_operands(instruction) {
                let global = base_of(instruction.operand(operand));
                steps.extend(located.insert(global).then_some(PlanStep::Locate(operand)));
            }
            steps.extend(self.is_observed(instruction).then_some(PlanStep::Observe));
            site.steps.splice(0..0, steps);
            // The thread may have begun to observe in the call.
            if instruction.next().is_none() || (instruction.is_call() && may_leave_unit(instruction)) {
                located.clear();
            }
        }
    }

    fn is_observed(&self, instruction: Value<'m>) -> bool {
        let is_copy = |name: String| Intrinsic::of(instruction, &name) == Some(Intrinsic::Copy);
        match instruction.is(Opcode::LLVMLoad) {
            // What is computed from a type that replay only moves is logged anyway.
            true if touches_inert_type(instruction) || is_shared_access(instruction) => false,
            true => self.may_be_foreign(instruction.operand(0)),
            false => intrinsic(instruction).is_some_and(is_copy) && self.may_be_foreign(instruction.operand(1)),
        }
    }

    /// The steps that log the addresses of locals, by the first instruction in each one's life.
    fn variable_steps(&self, slots: &AddressSlots) -> FxHashMap<Value<'m>, Vec<PlanStep>> {
        let is_prologue = |it: &Value| match it.opcode() {
            Some(Opcode::LLVMStore) => it.operand(1).is(Opcode::LLVMAlloca) && it.operand(0).opcode().is_none(),
            _ => it.is(Opcode::LLVMAlloca) && it.operand(0).is_constant(),
        };
        let prologue = self.instructions.iter().take_while(|it| is_prologue(it)).count();
        let mut steps = FxHashMap::<_, Vec<_>>::default();
        for (position, &local) in self.instructions.iter().enumerate() {
            let is_kept = || final_users(local).into_iter().any(|it| self.may_keep(it));
            if self.locals.get(&local) != Some(&true) || !is_kept() || !self.reach.captures.may_capture(local) {
                continue;
            }
            let markers = local.users().filter(|&it| is_lifetime_marker(it) && !is_lifetime_end(it));
            let mut starts: Vec<Value> = markers.filter_map(Value::next).collect();
            if starts.is_empty() {
                starts.push(self.instructions[prologue.max(position + 1)]);
            }
            let step = PlanStep::LogVariable { position: position as u32, slot: slots.next() };
            starts.into_iter().for_each(|start| steps.entry(start).or_default().push(step.clone()));
        }
        steps
    }

    /// Whether a use of a local's address may put it where outside code finds it, or where its bytes are read.
    fn may_keep(&self, (user, pointer): (Value<'m>, Value<'m>)) -> bool {
        let is_open = !self.reach.closed.contains(&user.block().function());
        match user.opcode() {
            _ if !takes_address((user, pointer)) => false,
            Some(Opcode::LLVMStore) => is_open || !is_promotable(user.operand(1)),
            Some(Opcode::LLVMICmp | Opcode::LLVMPtrToInt) => false,
            _ if user.is_call() => keeps_arguments(user) && !self.reach.closed.contains(&user.callee()),
            _ => is_open,
        }
    }
}

/// Whether a use of a pointer is anything but an access through it.
fn takes_address((user, pointer): (Value, Value)) -> bool {
    if user.is(Opcode::LLVMStore) { user.operand(0) == pointer } else { !user.is(Opcode::LLVMLoad) }
}
