//! `makecontext` and its kin, which give one thread several call stacks.
//!
//! The trace shows each switch. `getcontext` and `swapcontext` count as calls of `setjmp`, so a landing names the place,
//! and with it the stack, that goes on. A function that is entered during a switch begins a new stack. What the program
//! has put into a `ucontext_t` only adds to that: the function's arguments, and the memory that its stack overwrites.

use retrocheck_program::ir::{CallOut, CallSite, Function, GlobalId, Target};
use retrocheck_program::library::{Effect, Returns, Row};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Replayer;
use super::jumps::Jump;
use crate::libc::{StackMemory, UserContext};
use crate::stop::Stop;
use crate::value::{ObjectId, Value};

/// A thread's first stack has the thread's number. Those of coroutines start here.
const FIRST_COROUTINE: usize = 1 << 32;

/// What `makecontext` found in a context.
#[derive(Clone, Copy)]
struct Prepared {
    memory: StackMemory,
    link: UserContext,
}

#[derive(Clone, Copy, Default)]
struct CallStack {
    /// `None` for the thread's first.
    number: Option<usize>,
    memory: Option<StackMemory>,
    /// What goes on when its outermost function returns, if that is known.
    link: Option<UserContext>,
}

/// Those of one thread.
#[derive(Default)]
pub(super) struct Coroutines {
    running: CallStack,
    /// The others that can be resumed, each with its calls of `setjmp`.
    suspended: FxHashMap<Option<usize>, (CallStack, Vec<Jump>)>,
    /// The stack of each of those calls, by its ordinal.
    by_jump: FxHashMap<u64, Option<usize>>,
    prepared: FxHashMap<UserContext, Prepared>,
    /// The functions that were given to `makecontext`. `None` stands for one that replay does not know.
    routines: FxHashSet<Option<GlobalId>>,
    /// The objects that their arguments point to.
    given: FxHashSet<ObjectId>,
    /// For each object that holds stacks, the latest coroutine at each place in it.
    tenants: FxHashMap<ObjectId, FxHashMap<Value, usize>>,
}

impl Coroutines {
    pub fn running(&self) -> Option<usize> {
        self.running.number
    }
}

impl<'a> Replayer<'a, '_> {
    /// The number by which the thread and the observer know the running call stack.
    pub(super) fn stack_number(&self) -> usize {
        self.at.coroutines.running().unwrap_or_else(|| self.thread_number())
    }

    /// Comes after each call with a row.
    pub(super) fn mind_coroutines(&mut self, site: &CallSite, call: &CallOut, row: &Row) -> Result<(), Stop> {
        if row.callback().is_some() && self.thread.callee_name(call) == Some("makecontext") {
            return self.make_context(site);
        }
        let releases = |effect: &Effect| matches!(effect, Effect::Frees(0) | Effect::Unmaps);
        if !self.at.coroutines.tenants.is_empty()
            && (row.effects.iter().any(releases) || matches!(row.returns, Returns::Resized { .. }))
            && let Some(block) = self.thread.state.with_provenance(self.thread.scalar_arguments(site)[0].0).object()
        {
            let tenants = self.at.coroutines.tenants.remove(&block).unwrap_or_default();
            tenants.into_values().for_each(|tenant| self.thread.doubt_suspended(tenant));
        }
        Ok(())
    }

    fn make_context(&mut self, site: &CallSite) -> Result<(), Stop> {
        let [(context, _), (routine, _), (count, _), ref arguments @ ..] = self.thread.scalar_arguments(site)[..]
        else {
            return Err(Stop::Contradiction);
        };
        let (state, coroutines) = (&mut self.thread.state, &mut self.at.coroutines);
        let (context, routine) = (UserContext(state.with_provenance(context)), state.with_provenance(routine));
        let prepared = Prepared { memory: context.stack(state)?, link: context.link(state)? };
        prepared.memory.reserve(state);
        context.prepare(state, routine, count, arguments)?;
        coroutines.prepared.insert(context, prepared);
        coroutines.routines.insert(state.memory.global_at(routine));
        coroutines.given.extend(arguments.iter().filter_map(|(argument, _)| argument.object()));
        if !state.memory.is_recorded_function(routine) {
            arguments.iter().for_each(|&(argument, _)| state.memory.escape_pointer(argument));
            prepared.memory.start.object().into_iter().for_each(|id| state.memory.escape_as_unstable(id));
        }
        Ok(())
    }

    /// If the thread is switching stacks: the context that it was sent to, as far as that is known.
    pub(super) fn switch_under_way(&self) -> Option<Option<UserContext>> {
        let Some(frame) = self.thread.frames.last() else {
            return self.at.coroutines.running().map(|_| self.at.coroutines.running.link);
        };
        let site = frame.pending_call();
        let argument = match &site.target {
            Target::Context { switches: true } => 1,
            Target::Out(call) if self.thread.row(call).is_some() && self.thread.callee_name(call)? == "setcontext" => 0,
            _ => return None,
        };
        Some(self.thread.scalar_arguments(site).get(argument).map(|&(context, _)| UserContext(context)))
    }

    /// Accounts for what a switch does before it comes to recorded code again.
    pub(super) fn leave_for_switch(&mut self) -> Result<(), Stop> {
        if let Some(site) = self.thread.frames.last().map(|frame| frame.pending_call())
            && let (Target::Context { .. }, Some(&(saved, _))) =
                (&site.target, self.thread.scalar_arguments(site).first())
        {
            UserContext(saved).save(&mut self.thread.state)?;
        }
        if self.thread.may_have_unseen_code() {
            self.thread.run_anything();
        }
        Ok(())
    }

    /// Begins a new stack for a function that is entered during a switch to `target`. Gives its first arguments.
    pub(super) fn begin_coroutine(
        &mut self,
        function: &Function,
        target: Option<UserContext>,
    ) -> Result<Vec<Value>, Stop> {
        self.leave_for_switch()?;
        self.coroutine_count += 1;
        let number = FIRST_COROUTINE + self.coroutine_count;
        let routines = &self.at.coroutines.routines;
        if !routines.contains(&Some(function.address)) && !routines.contains(&None) {
            // It is a signal's handler, after which the switch goes on, or it belongs to unrecorded code.
            self.change_stack(CallStack { number: Some(number), memory: None, link: target }, Vec::new());
            self.thread.state.havoc(self.thread.state.memory.errno(), 4)?;
            return Ok(Vec::new());
        }

        let state = &mut self.thread.state;
        let target = target.map(|target| UserContext(state.with_provenance(target.0)));
        let (mut arguments, mut stack) = (None, CallStack { number: Some(number), ..CallStack::default() });
        if let Some((target, prepared)) = target.and_then(|it| Some((it, *self.at.coroutines.prepared.get(&it)?))) {
            arguments = target.arguments_of(state, function)?;
            let is_intact = target.stack(state)? == prepared.memory;
            (stack.memory, stack.link) = (Some(prepared.memory), is_intact.then_some(prepared.link));
        }
        self.change_stack(stack, Vec::new());
        self.occupy(stack.memory, number);
        if arguments.is_none() {
            self.at.coroutines.given.drain().for_each(|object| self.thread.state.memory.escape(object));
        }
        Ok(arguments.unwrap_or_default())
    }

    /// Notes where a new coroutine has its stack. If that is not known, it may be any that was prepared.
    fn occupy(&mut self, memory: Option<StackMemory>, number: usize) {
        let coroutines = &mut self.at.coroutines;
        match memory.map(|memory| (memory.start, memory.start.object())) {
            Some((start, Some(object))) => {
                let earlier = coroutines.tenants.entry(object).or_default().insert(start, number);
                earlier.into_iter().for_each(|tenant| self.thread.doubt_suspended(tenant));
            }
            Some((_, None)) => {}
            None => {
                let objects = coroutines.prepared.values().filter_map(|prepared| prepared.memory.start.object());
                objects.for_each(|object| self.thread.state.memory.escape_as_unstable(object));
            }
        }
    }

    /// Goes over to the stack that has the call of `setjmp` with this ordinal, if that is a suspended one.
    pub(super) fn resume_stack_of(&mut self, jump: u64) {
        let coroutines = &mut self.at.coroutines;
        if let Some((stack, jumps)) = coroutines.by_jump.get(&jump).and_then(|it| coroutines.suspended.remove(it)) {
            jumps.iter().for_each(|jump| _ = coroutines.by_jump.remove(&jump.number));
            self.change_stack(stack, jumps);
        }
    }

    fn change_stack(&mut self, next: CallStack, jumps: Vec<Jump>) {
        let (left_number, coroutines) = (self.stack_number(), &mut self.at.coroutines);
        let (left, jumps) =
            (std::mem::replace(&mut coroutines.running, next), std::mem::replace(&mut self.at.jumps, jumps));
        if !jumps.is_empty() {
            coroutines.by_jump.extend(jumps.iter().map(|jump| (jump.number, left.number)));
            coroutines.suspended.insert(left.number, (left, jumps));
        }
        left.memory.into_iter().for_each(|memory| memory.forget(&mut self.thread.state));
        self.thread.switch_stack(left_number, self.stack_number());
        self.observer.switch_stack(self.stack_number());
    }
}
