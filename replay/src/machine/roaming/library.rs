//! Calls with no trace. What a library call would have logged is worked out from its arguments, with forks.

use std::cmp::Ordering;

use retrocheck_program::ir::{CallSite, Class, Comparison, GlobalKind, Target};
use retrocheck_program::library::{Effect, Probe, Quantity, Returns, Row, Search};

use super::{Halt, Rover};
use crate::memory::Access;
use crate::models::Logged;
use crate::reason::{Loss, Stop};
use crate::values::Value;

type Facts = Vec<(Probe, Logged)>;

fn fact(quantity: Quantity, number: u64) -> (Probe, Logged) {
    (Probe::Number(quantity), Logged::Number(number))
}

impl<'a> Rover<'a, '_> {
    pub(super) fn call(&mut self, site: &'a CallSite) -> Result<(), Halt> {
        for argument in site.arguments.iter().filter(|it| it.class == Class::Copied) {
            self.guard(argument.parts[0].register, 0, argument.size.into(), Access::Read)?;
        }
        let (program, call) = match &site.target {
            Target::Within(_) | Target::Quiet(_) => return Ok(self.machine.call(site)?),
            Target::Setjmp => return Err(Stop::unsupported("setjmp()").into()),
            Target::Out(call) => (self.machine.program, call),
        };
        let callee = self.machine.get(call.callee);
        let Some(global) = self.machine.memory.global_at(callee).map(|id| program.global(id)) else {
            self.guard_pointer(callee, 1)?;
            return Err(Stop::unsupported("a call through an unknown pointer").into());
        };
        let unfollowed = || Halt::from(Stop::unsupported(&format!("{}()", global.name)));
        let row = match (&global.kind, &*global.name) {
            (&GlobalKind::Function(Some(id)), _) => return Ok(self.machine.enter(program.function(id), site)?),
            (_, "exit" | "_exit" | "_Exit" | "quick_exit") => return Err(Halt::Exit),
            (_, "abort" | "__assert_fail") => return Err(Halt::Abort),
            _ => self.machine.row(call).ok_or_else(unfollowed)?,
        };
        if row.effects.iter().any(|it| matches!(it, Effect::Calls(_) | Effect::RunsAnything | Effect::Jumps)) {
            return Err(unfollowed());
        }
        if !self.guard_call(site, &global.name, row)? {
            return Err(unfollowed());
        }
        let (probes, logged): (Vec<_>, Vec<_>) = self.foresee(site, &global.name, row)?.into_iter().unzip();
        self.machine.memory.loss = None;
        self.machine.apply_row(site, row, probes.iter().zip(logged).collect(), false)?;
        let memory = &mut self.machine.memory;
        if matches!(memory.loss, Some(Loss::NoModel(_))) {
            return Err(unfollowed());
        }
        if row.sets_errno() {
            memory.clobber(memory.errno(), 4)?;
        }
        Ok(())
    }

    pub(super) fn argument(&self, site: &CallSite, index: u8) -> Value {
        self.machine.get(site.arguments[usize::from(index)].parts[0].register)
    }

    /// Pins the arguments of which a size is made.
    fn pin_size(&mut self, site: &CallSite, size: &Quantity) -> Result<(), Halt> {
        match size {
            Quantity::Argument(index) => {
                let part = site.arguments[usize::from(*index)].parts[0];
                self.pin(part.register, part.width)
            }
            _ => size.parts().into_iter().try_for_each(|part| self.pin_size(site, part)),
        }
    }

    pub(super) fn limit(&mut self, site: &CallSite, index: u8) -> Result<u64, Halt> {
        self.pin_size(site, &Quantity::Argument(index))?;
        Ok(self.argument(site, index).as_known().unwrap_or(u64::MAX))
    }

    fn foresee(&mut self, site: &CallSite, name: &str, row: &Row) -> Result<Facts, Halt> {
        let (argument, mut facts) = (Quantity::Argument, Vec::new());
        let within = |text, limit| argument(text).length_within(argument(limit));
        let result = |length: u64| (Probe::Result, Logged::Result([length.into()].into()));
        // A site logs lengths as they are after the call.
        match name {
            "strlen" => facts.push(result(self.length(site, 0, None)?)),
            "strnlen" => facts.push(result(self.length(site, 0, Some(1))?)),
            "printf" => _ = self.printed_length(site, 0, false)?,
            "fprintf" => _ = self.printed_length(site, 1, false)?,
            "sprintf" | "snprintf" => facts.extend(self.print_into(site, name == "snprintf")?.map(result)),
            "strdup" => facts.push(fact(argument(0).length(), self.length(site, 0, None)?)),
            "strndup" => facts.push(fact(within(0, 1), self.length(site, 0, Some(1))?)),
            "strcpy" => facts.push(fact(argument(0).length(), self.length(site, 1, None)?)),
            "strncpy" => facts.push(fact(within(1, 2), self.length(site, 1, Some(2))?)),
            "strcat" | "strncat" => {
                let (kept, added) =
                    (self.length(site, 0, None)?, self.length(site, 1, (name == "strncat").then_some(2))?);
                let source = if name == "strcat" { argument(1).length() } else { within(1, 2) };
                facts.extend([fact(argument(0).length(), kept + added), fact(source, added)]);
            }
            _ => {}
        }
        if let Returns::Heap { size, .. } | Returns::Resized { size } = &row.returns {
            self.pin_size(site, size)?;
            self.route.allocates = true;
            // Allocation does not fail, but glibc's `realloc` to no bytes frees the block.
            let frees = name == "realloc" && self.argument(site, 0) != Value::NULL && self.limit(site, 1)? == 0;
            facts.push(fact(Quantity::Result.is_zero(), frees.into()));
        }
        for effect in &row.effects {
            match effect {
                Effect::Copies { length, .. } | Effect::Sets { length, .. } => self.pin_size(site, length)?,
                Effect::Compares { limit, text, ignores_case: false } => {
                    let limit = if limit.is_some() { self.limit(site, 2)? } else { u64::MAX };
                    let order = self.compare(site, limit, *text)?;
                    facts.push(fact(Quantity::Result.sign(), (order as i64 + 1) as u64));
                }
                Effect::Searches(search @ (Search::First | Search::Last | Search::FirstByte)) => {
                    facts.push(fact(Quantity::Result.position_in(argument(0)), self.search(site, *search)?));
                }
                _ => {}
            }
        }
        Ok(facts)
    }

    pub(super) fn byte(&mut self, site: &CallSite, argument: u8, index: u64) -> Result<Value, Halt> {
        let at = self.machine.memory.displace(self.argument(site, argument), index);
        self.guard_argument(site, argument, index, 1)?;
        Ok(self.machine.memory.load(at, 1)?)
    }

    fn is_nul(&mut self, byte: Value) -> Result<bool, Halt> {
        self.is_equal(byte, Value::known(0), 8)
    }

    /// `text` and `limit` are the positions of arguments.
    pub(super) fn length(&mut self, site: &CallSite, text: u8, limit: Option<u8>) -> Result<u64, Halt> {
        let limit = limit.map_or(Ok(u64::MAX), |limit| self.limit(site, limit))?;
        self.length_within(site, text, limit)
    }

    pub(super) fn length_within(&mut self, site: &CallSite, text: u8, limit: u64) -> Result<u64, Halt> {
        for index in 0..limit {
            let byte = self.byte(site, text, index)?;
            if self.is_nul(byte)? {
                return Ok(index);
            }
        }
        Ok(limit)
    }

    fn compare(&mut self, site: &CallSite, limit: u64, is_text: bool) -> Result<Ordering, Halt> {
        for index in 0..limit {
            let (a, b) = (self.byte(site, 0, index)?, self.byte(site, 1, index)?);
            if !self.is_equal(a, b, 8)? {
                let is_less = self.machine.memory.compare(Comparison::Ult, a, b, 8);
                return Ok(if self.decide(is_less)? { Ordering::Less } else { Ordering::Greater });
            } else if is_text && self.is_nul(a)? {
                break;
            }
        }
        Ok(Ordering::Equal)
    }

    /// One more than the index of what is found, or 0.
    fn search(&mut self, site: &CallSite, search: Search) -> Result<u64, Halt> {
        let wanted = self.machine.memory.resize(self.argument(site, 1), 32, 8, false);
        let (limit, mut found) = (if search == Search::FirstByte { self.limit(site, 2)? } else { u64::MAX }, 0);
        for index in 0..limit {
            let byte = self.byte(site, 0, index)?;
            if self.is_equal(byte, wanted, 8)? {
                found = index + 1;
            }
            if (found > 0 && search != Search::Last) || (search != Search::FirstByte && self.is_nul(byte)?) {
                break;
            }
        }
        Ok(found)
    }
}
