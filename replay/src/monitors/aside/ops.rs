//! The ops that do not branch.

use retrocheck_program::ir::{CallSite, Function, Numeric, Op, Reg, Target};
use retrocheck_solver::Term;
use smallvec::SmallVec;

use super::flow::Strand;
use super::{Aside, Halt, Held, Ran};
use crate::machine::Value;
use crate::memory::Kind;
use crate::monitors::limits::Limit;

const UNFOLLOWED: Halt = Halt::Abandon(Limit::Call);

/// The register that an op which only computes writes, and those that it reads, each with its width.
fn signature(op: Op) -> Option<(Reg, [(Reg, u8); 2])> {
    let float = |register, format: retrocheck_program::source::FloatFormat| (register, format.bits() as u8);
    Some(match op {
        Op::Join { to, low, high, .. } => (to, [(low, 64), (high, 64)]),
        Op::Offset { to, base, index, .. } => (to, [(base, 64), (index, 64)]),
        Op::Binary { to, left, right, width, .. } | Op::Compare { to, left, right, width, .. } => {
            (to, [(left, width), (right, width)])
        }
        Op::Float { to, left, right, format, .. } | Op::FloatCompare { to, left, right, format, .. } => {
            (to, [float(left, format), float(right, format)])
        }
        Op::FloatUnary { to, from, format, .. } | Op::Convert { to, from, old: Numeric::Float(format), .. } => {
            (to, [float(from, format); 2])
        }
        Op::Unary { to, from, width, .. }
        | Op::Resize { to, from, old: width, .. }
        | Op::Convert { to, from, old: Numeric::Signed(width) | Numeric::Unsigned(width), .. } => {
            (to, [(from, width); 2])
        }
        _ => return None,
    })
}

impl<'m> Aside<'_, '_, 'm> {
    fn value(&mut self, strand: &Strand, register: Reg, width: u8) -> Value {
        self.number(&self.get(strand, register), width)
    }

    /// A length or a count.
    fn known(&mut self, strand: &Strand, register: Reg) -> Ran<u64> {
        let value = self.value(strand, register, 64);
        self.scene.memory.settle(value).as_known().ok_or(UNFOLLOWED)
    }

    fn compute(&mut self, op: Op, [left, right]: [(Reg, u8); 2], strand: &Strand) -> Ran<Held> {
        let [a, b] = [left, right].map(|(register, width)| self.simplified(&self.get(strand, register), width));
        let compute = |this: &mut Self, a, b| {
            let computed = this.scene.memory.compute(op, |register| if register == left.0 { a } else { b });
            computed.map(|(_, value)| value.into()).ok_or(UNFOLLOWED)
        };
        match (&a, &b) {
            (&Held::One(a), &Held::One(b)) => compute(self, a, b),
            _ if left == right => self.by_cases(&a, strand.guard, &mut |this, a, _| compute(this, a, a)),
            _ => self.by_cases(&a, strand.guard, &mut |this, a, guard| {
                this.by_cases(&b, guard, &mut |this, b, _| compute(this, a, b))
            }),
        }
    }

    pub(super) fn step(&mut self, function: &'m Function, op: Op, strand: &mut Strand) -> Ran<()> {
        let guard = strand.guard;
        let (to, held) = match op {
            _ if let Some((to, operands)) = signature(op) => (to, self.compute(op, operands, strand)?),
            Op::Move { to, from } => (to, self.get(strand, from)),
            Op::Select { to, condition, if_true, if_false, .. } => {
                let condition = self.value(strand, condition, 1);
                let condition = self.scene.truth(condition);
                (to, self.choose(condition, self.get(strand, if_true), self.get(strand, if_false)))
            }
            Op::Unknown { to, width } | Op::Logged { to, width } => (to, self.guess(width, guard).into()),
            Op::Load { to, at, displacement, bytes } => {
                (to, self.load(&self.get(strand, at), displacement.into(), bytes, guard)?)
            }
            Op::LoadShared { to, at, bytes, .. } => (to, self.load_shared(&self.get(strand, at), bytes, guard)?),
            Op::Allocate { to, size, count, alignment } => {
                let size = self.known(strand, count)?.checked_mul(size.into()).ok_or(Halt::Fault)?;
                (to, self.make(Kind::Stack, size, alignment, guard)?.into())
            }
            Op::BeginLifetime { variable, size, alignment } => {
                (variable, self.make(Kind::Stack, size.into(), alignment, guard)?.into())
            }
            Op::StackSave { to } => (to, Value::NULL.into()),
            _ => return self.act(function, op, strand),
        };
        strand.set(to, held);
        Ok(())
    }

    /// Runs an op that has no result of its own.
    fn act(&mut self, function: &'m Function, op: Op, strand: &mut Strand) -> Ran<()> {
        let guard = strand.guard;
        match op {
            Op::Store { from, at, displacement, bytes } => {
                self.store(&self.get(strand, at), displacement.into(), bytes, &self.get(strand, from), guard)
            }
            Op::Copy { to, from, length, .. } => {
                let length = self.known(strand, length)?;
                self.copy(&self.get(strand, to), &self.get(strand, from), length, guard)
            }
            Op::Set { at, byte, length } => {
                let (byte, length) = (self.value(strand, byte, 8), self.known(strand, length)?);
                self.set(&self.get(strand, at), byte, length, guard)
            }
            Op::EndLifetime { variable } => {
                self.end(&self.get(strand, variable), Kind::Stack, guard);
                Ok(())
            }
            Op::Call { site } => self.call_from(&function.calls[site as usize], strand),
            Op::Unreachable => Err(Halt::Fault),
            // The call takes no time, so no other thread comes between.
            Op::Unsettle { .. } | Op::Restrict { .. } | Op::Synchronise | Op::StackRestore { .. } => Ok(()),
            Op::Cut { .. } | Op::Visit { .. } | Op::Confine { .. } => Ok(()),
            Op::Learn { .. } | Op::LearnAddress { .. } | Op::LearnBytes { .. } => Ok(()),
            _ => Err(UNFOLLOWED),
        }
    }

    /// What only a trace could tell.
    pub(super) fn guess(&mut self, width: u8, guard: Term) -> Value {
        self.rest_on(Limit::Call, guard);
        self.scene.memory.unknown(width.into())
    }

    fn call_from(&mut self, site: &'m CallSite, strand: &mut Strand) -> Ran<()> {
        let parts = site.arguments.iter().flat_map(|argument| &argument.parts);
        let given: SmallVec<[(Held, u8); 6]> =
            parts.map(|part| (self.get(strand, part.register), part.width)).collect();
        let run = |this: &mut Self, callee: Option<&'m Function>, row, guard| match (callee, row) {
            (Some(callee), _)
                if callee.results.iter().map(|it| it.width).eq(site.results.iter().map(|it| it.width)) =>
            {
                this.enter(callee, &given, guard)
            }
            (None, Some((name, row))) => this.library_call(name, row, &given, &site.results, guard),
            _ => Err(UNFOLLOWED),
        };
        let results = match &site.target {
            Target::Within(id) => run(self, Some(self.scene.program.function(*id)), None, strand.guard)?,
            Target::Quiet(row) => run(self, None, Some(("", row)), strand.guard)?,
            Target::Setjmp => return Err(UNFOLLOWED),
            Target::Out(call) => {
                let call_one = |this: &mut Self, callee, guard| {
                    let (callee, name) = this.callee(callee)?;
                    let row = call.row.as_ref().or_else(|| this.scene.program.replaced.row(name, &call.signature));
                    run(this, callee, row.map(|row| (name, row)), guard)
                };
                match self.get(strand, call.callee) {
                    Held::One(callee) => call_one(self, callee, strand.guard)?,
                    _ if site.results.len() > 1 => return Err(UNFOLLOWED),
                    callee => {
                        let mut first = |this: &mut Self, callee, guard| {
                            Ok(call_one(this, callee, guard)?.pop().unwrap_or(Value::ANY.into()))
                        };
                        std::iter::once(self.by_cases(&callee, strand.guard, &mut first)?).collect()
                    }
                }
            }
        };
        site.results.iter().zip(results).for_each(|(part, held)| strand.set(part.register, held));
        Ok(())
    }
}
