//! The merger as a machine of the interpreter: an open branch goes both ways.

use retrocheck_program::ir::{Argument, CallSite, Function, GlobalKind, Reg, Switch, Target};
use retrocheck_replay::Value;
use retrocheck_replay::interpreter::{self, Branch, Machine, Storage};
use retrocheck_solver::Term;

use super::flow::{GuardedFrame, Results, Successors, Transfer};
use super::libc::Arguments;
use super::{Executed, GuardedValue, Halt, Merger, UNFOLLOWED};
use crate::logic;

impl<'m> Machine<'m> for Merger<'_, '_, 'm> {
    type Storage = Self;
    type Halt = Halt;

    fn storage(&mut self) -> &mut Self {
        self
    }

    fn branch(&mut self, branch: Branch) -> Executed<()> {
        let condition = self.number(&self.get(branch.condition.ok_or(UNFOLLOWED)?), 1);
        let condition = self.view.truth(condition);
        let sides = [(branch.if_true, condition), (branch.if_false, logic::not(self.solver(), condition))];
        let feasible = sides.into_iter().filter(|&(_, side)| logic::known(self.view.solver(), side) != Some(false));
        self.frame.transfer = Some(Transfer::Branch(feasible.collect()));
        Ok(())
    }

    fn switch(&mut self, switch: &Switch) -> Executed<()> {
        let (subject, width) = switch.subject.ok_or(UNFOLLOWED)?;
        let subject = self.number(&self.get(subject), width);
        if let Some(choice) = interpreter::known_choice(self.view.state, switch, subject) {
            self.go_to(switch.targets[choice]);
            return Ok(());
        } else if !switch.labels.is_empty() {
            return Err(UNFOLLOWED);
        }
        self.spend(switch.cases.len() as u64)?;
        let mut conditions = vec![Term::FALSE; switch.targets.len()];
        conditions[0] = Term::TRUE;
        for (choice, is_case) in interpreter::case_tests(self.view.state, switch, (subject, width), |it| it != 0) {
            let is_case = self.view.truth(is_case);
            conditions[choice] = logic::or(self.solver(), conditions[choice], is_case);
            conditions[0] = logic::and_not(self.solver(), conditions[0], is_case);
        }
        let successors = switch.targets.iter().copied().zip(conditions).filter(|&(_, it)| it != Term::FALSE);
        self.frame.transfer = Some(Transfer::Branch(Successors::from_iter(successors)));
        Ok(())
    }

    fn call(&mut self, site: &'m CallSite) -> Executed<()> {
        let results = match &site.target {
            Target::Within(id) => self.call_recorded(self.view.program.function(*id), site)?,
            Target::Quiet(row) => self.call_by_row(row, &self.scalar_arguments(site), &site.results)?,
            Target::Setjmp | Target::Context { .. } | Target::Resume => return Err(UNFOLLOWED),
            Target::Out(call) => {
                let call_one = |this: &mut Self, callee| match this.callee(callee)? {
                    (Some(function), _) => this.call_recorded(function, site),
                    (None, name) => {
                        let row = call.row.as_ref().or_else(|| this.view.program.replaced.row(name, &call.signature));
                        this.call_by_row(row.ok_or(UNFOLLOWED)?, &this.scalar_arguments(site), &site.results)
                    }
                };
                match self.get(call.callee) {
                    GuardedValue::One(callee) => call_one(self, callee)?,
                    _ if site.results.len() > 1 => return Err(UNFOLLOWED),
                    callee => {
                        let mut first =
                            |this: &mut Self, callee| Ok(call_one(this, callee)?.pop().unwrap_or(Value::ANY.into()));
                        std::iter::once(self.by_cases(&callee, &mut first)?).collect()
                    }
                }
            }
        };
        site.results.iter().zip(results).for_each(|(part, result)| self.set(part.register, result));
        Ok(())
    }

    fn leave(&mut self, results: &[Reg]) {
        self.frame.transfer = Some(Transfer::Return(results.iter().map(|&register| self.get(register)).collect()));
    }

    /// The call is no part of the run, so it visits nothing.
    fn visit(&mut self, _: usize) -> Executed<()> {
        Ok(())
    }

    fn trap(&self) -> Halt {
        Halt::Fault
    }
}

impl<'m> Merger<'_, '_, 'm> {
    /// The function that a pointer is, if that was recorded, and its name.
    pub(super) fn callee(&self, pointer: Value) -> Executed<(Option<&'m Function>, &'m str)> {
        let program = self.view.program;
        match self.view.state.memory.global_at(pointer).map(|id| program.global(id)) {
            Some(global) if let GlobalKind::Function(id) = global.kind => {
                Ok((id.map(|id| program.function(id)), &global.name))
            }
            _ => Err(if pointer == Value::NULL { Halt::Fault } else { UNFOLLOWED }),
        }
    }

    fn scalar_arguments(&self, site: &CallSite) -> Arguments {
        let parts = site.arguments.iter().flat_map(|argument| &argument.parts);
        parts.map(|part| (self.get(part.register), part.width)).collect()
    }

    fn call_recorded(&mut self, function: &'m Function, site: &CallSite) -> Executed<Results> {
        if !function.results.iter().map(|it| it.width).eq(site.results.iter().map(|it| it.width)) {
            return Err(UNFOLLOWED);
        }
        let caller = std::mem::take(&mut self.frame.registers);
        let results = self.enter(function, &site.arguments, &caller, true);
        self.frame.registers = caller;
        results
    }

    /// Runs a whole call. The registers that `arguments` name are among those of the `caller`. Unless those are all
    /// of the call's arguments, a variadic function is followed only until it looks for the rest.
    pub(super) fn enter(
        &mut self,
        function: &'m Function,
        arguments: &[Argument],
        caller: &[GuardedValue],
        are_all: bool,
    ) -> Executed<Results> {
        self.spend(function.register_count.into())?;
        self.budget.descend().map_err(Halt::Spent)?;
        let registers = vec![Value::ANY.into(); function.register_count as usize];
        let outer = std::mem::replace(&mut self.frame, GuardedFrame { registers, ..GuardedFrame::default() });
        let stack_mark = self.private.stack.len();
        let passed = interpreter::pass_arguments(self, function, arguments, |this, it| this.read(caller, it));
        let results = passed.and_then(|passed| {
            self.frame.variable_arguments = passed.variable_arguments.filter(|_| are_all);
            if passed.count == function.parameters.len() { self.run(function) } else { Err(UNFOLLOWED) }
        });
        self.frame = outer;
        self.budget.ascend();
        self.unwind(stack_mark);
        results
    }
}
