//! The executor as a machine of the interpreter: the path chooses at each open decision, and notes the alternatives.

use retrocheck_program::ir::{CallSite, Class, GlobalKind, Reg, Switch, Target};
use retrocheck_replay::interpreter::{self, Branch, Machine, Storage};
use retrocheck_replay::memory::Access;
use retrocheck_replay::{Stop, Thread};

use super::{Executor, Halt};

impl<'a> Machine<'a> for Executor<'a, '_> {
    type Storage = Thread<'a>;
    type Halt = Halt;

    fn storage(&mut self) -> &mut Thread<'a> {
        &mut self.thread
    }

    fn branch(&mut self, branch: Branch) -> Result<(), Halt> {
        let is_true = self.decide(self.thread.get(branch.condition.ok_or_else(Stop::assembly)?))?;
        self.thread.go_to(if is_true { branch.if_true } else { branch.if_false });
        Ok(())
    }

    fn switch(&mut self, switch: &Switch) -> Result<(), Halt> {
        let choice = self.choose(switch)?;
        self.thread.go_to(switch.targets[choice]);
        Ok(())
    }

    fn call(&mut self, site: &'a CallSite) -> Result<(), Halt> {
        for argument in site.arguments.iter().filter(|it| it.class == Class::Copied) {
            self.guard(argument.parts[0].register, 0, argument.size.into(), Access::Read)?;
        }
        let program = self.thread.program;
        let function = match &site.target {
            Target::Within(function) => *function,
            Target::Quiet(row) => return Ok(self.thread.apply_row(site, row, Vec::new(), false)?),
            Target::Context { .. } | Target::Resume => return Err(Stop::unsupported("a switch of contexts").into()),
            Target::Setjmp => return Err(Stop::unsupported("setjmp()").into()),
            Target::Out(call) => {
                let callee = self.thread.get(call.callee);
                match self.thread.state.memory.global_at(callee).map(|id| program.global(id)) {
                    Some(global) if let GlobalKind::Function(Some(function)) = global.kind => function,
                    Some(global) => return self.call_library(site, &global.name, self.thread.row(call)),
                    None => {
                        self.guard_pointer(callee, 1)?;
                        return Err(Stop::unsupported("a call through an unknown pointer").into());
                    }
                }
            }
        };
        self.thread.enter(program.function(function), site)?;
        self.stack.enter(program.function(function), self.thread.frames.len())?;
        self.variadic_calls.enter(self.thread.frames.len(), self.thread.variable_arguments()?);
        self.pass_subobjects_to_callee();
        Ok(())
    }

    fn leave(&mut self, results: &[Reg]) {
        self.stack.leave();
        self.variadic_calls.leave(self.thread.frames.len());
        self.thread.leave(results);
    }

    fn visit(&mut self, watch: usize) -> Result<(), Halt> {
        self.thread.notify_observer(self.observer, watch, false);
        let has_ended = self.observer.has_seen_enough() || self.thread.state.lazy_pointers.needed.is_some();
        if has_ended { Err(Halt::Impossible) } else { Ok(()) }
    }

    fn trap(&self) -> Halt {
        Halt::Abort
    }
}

impl Executor<'_, '_> {
    /// Forks on the cases of a `switch`, and gives the index of this path's target. The default is 0.
    fn choose(&mut self, switch: &Switch) -> Result<usize, Halt> {
        let (subject, width) = switch.subject.ok_or_else(|| Stop::unsupported("a jump in inline assembly"))?;
        let subject = self.thread.get(subject);
        if !switch.labels.is_empty() {
            let choice = interpreter::known_choice(&self.thread.state, switch, subject);
            return Ok(choice.ok_or_else(|| Stop::unsupported("a jump to an unknown label"))?);
        }
        // Even a known subject goes through `decide`, so that decisions have the same numbers whenever a prefix is run.
        for choice in 1..switch.targets.len() {
            let is_chosen = interpreter::leads_to(&mut self.thread.state, switch, (subject, width), choice);
            if self.decide(is_chosen)? {
                return Ok(choice);
            }
        }
        Ok(0)
    }
}
