//! Lowering calls, parameters and inline assembly.

use retrocheck_program::archive::{Class, ImportCall, Operand, UnitArgument, UnitCall, UnitOp, UnitPart, UnitTarget};
use retrocheck_program::source::FloatFormat;

use super::function::Lowering;
use crate::assembly::{leaves_mmx_state, may_write_memory, words};
use crate::intrinsics::changes_float_mode;
use crate::library_calls::{argument_hints, imported_callee, signature};
use crate::lifetimes::variables_in_scope;
use crate::llvm::{Opcode, Shape, Type, Value};
use crate::plan::PlanStep;
use crate::uses::{intrinsic, place_marker, saves_context};

const RESTORING_FLOAT_STATE: [&str; 3] = ["fldenv", "frstor", "xrstor"];

impl<'m> Lowering<'_, 'm> {
    pub fn declare_signature(&mut self) -> Option<()> {
        for (index, parameter) in (0..).zip(self.source.parameters()) {
            let registers = self.own(parameter)?;
            let parameter = self.argument(parameter.ty(), registers, self.source.passed_by_value(index))?;
            self.out.parameters.push(parameter);
        }
        self.out.results = self.parts(self.source.value_type().result(), std::iter::repeat(Operand::Register(0)))?;
        Some(())
    }

    fn parts(&self, ty: Type<'m>, registers: impl IntoIterator<Item = Operand>) -> Option<Vec<UnitPart>> {
        let scalars = registers.into_iter().zip(self.scalars(ty)?);
        Some(
            scalars
                .map(|(register, it)| UnitPart {
                    register,
                    width: it.width,
                    is_float: it.is_float,
                    offset: (it.bit_offset / 8) as u32,
                })
                .collect(),
        )
    }

    fn argument(&self, ty: Type<'m>, registers: Vec<Operand>, copied: Option<(Type<'m>, u32)>) -> Option<UnitArgument> {
        let size: u32 = self.unit.module.size_of(copied.map_or(ty, |(contents, _)| contents)).try_into().ok()?;
        let class = match ty.shape() {
            _ if copied.is_some() => Class::Copied,
            Shape::Pointer => Class::Pointer,
            Shape::Integer(_) => Class::Integer,
            Shape::Float(FloatFormat::Extended) => Class::Stack,
            Shape::Float(_) | Shape::Vector(..) if size <= 16 => Class::Vector,
            Shape::Other if ty.inert_bits().is_some() => Class::Vector,
            _ => Class::Stack,
        };
        let alignment = copied.map_or(size, |(_, alignment)| alignment).next_power_of_two().max(8);
        Some(UnitArgument { parts: self.parts(ty, registers)?, class, size, alignment })
    }

    pub fn call(&mut self, call: Value<'m>) -> Option<()> {
        if let Some(marker) = place_marker(call) {
            self.emit(UnitOp::Place { marker });
            return Some(());
        }
        if call.callee().is_assembly() {
            return self.assembly(call);
        }
        if let Some(name) = intrinsic(call) {
            return self.intrinsic(call, &name);
        }
        let symbol = imported_callee(call).map(|callee| self.constants.symbols.ids[&callee]);
        let import = symbol.map(|symbol| ImportCall { symbol, hints: argument_hints(call) });
        let target = match self.steps.iter().find(|step| matches!(step, PlanStep::CallOut { .. } | PlanStep::Setjmp)) {
            Some(PlanStep::CallOut { errno, probes, private_probes }) => UnitTarget::Out {
                callee: self.read(call.callee())?,
                signature: signature(call),
                import,
                forced_tail: call.is_forced_tail_call(),
                errno: *errno,
                probes: probes.clone(),
                private_probes: private_probes.clone(),
            },
            Some(_) if saves_context(call) => UnitTarget::Context { switches: call.arguments().len() == 2 },
            Some(_) => UnitTarget::Setjmp,
            None => match self.unit.functions.get(&call.callee()) {
                Some(&function) => UnitTarget::Within(function),
                None => UnitTarget::Quiet { signature: signature(call), import: import? },
            },
        };
        let mut arguments = Vec::new();
        for (index, value) in (0..).zip(call.arguments()) {
            let registers = self.read_all(value)?;
            arguments.push(self.argument(value.ty(), registers, call.passed_by_value(index))?);
        }
        let registers = self.own(call)?;
        let results = self.parts(call.ty(), registers)?;
        let returns_twice = matches!(target, UnitTarget::Setjmp | UnitTarget::Context { .. });
        let cleanup = call.is(Opcode::LLVMInvoke).then(|| self.block_labels[&call.successors()[1]]);
        self.emit(UnitOp::Call(Box::new(UnitCall { target, arguments, results, cleanup })));
        if returns_twice { self.reenter_scopes(call) } else { Some(()) }
    }

    /// After a `setjmp`, begins the lifetimes of the variables in scope again, since `longjmp` may come back into a
    /// block that has ended. Those that are still alive keep their objects.
    fn reenter_scopes(&mut self, setjmp: Value<'m>) -> Option<()> {
        for variable in variables_in_scope(setjmp) {
            if !self.registers.is_variable(variable) {
                self.begin_lifetime(variable, setjmp)?;
            }
        }
        Some(())
    }

    fn assembly(&mut self, call: Value<'m>) -> Option<()> {
        let (template, _) = call.callee().assembly();
        let instructions = template.to_ascii_lowercase();
        if RESTORING_FLOAT_STATE.iter().any(|it| instructions.contains(it)) {
            self.give_up("assembly that restores the floating-point registers".into());
        }
        if changes_float_mode(call) {
            self.emit(UnitOp::SetFloatMode);
        }
        if leaves_mmx_state(call) {
            self.emit(UnitOp::OccupyX87);
        }
        let names_variable = words(&template).any(|word| self.unit.module.variable(word).is_some());
        let is_barrier = template.trim().is_empty() && call.ty().shape() == Shape::Void;
        if is_barrier {
            self.emit(UnitOp::Synchronise);
        } else if may_write_memory(call) || names_variable || self.has_addresses(call) {
            self.run_unknown(call)?;
        }
        self.result_from_outside(call)
    }

    pub fn has_addresses(&self, call: Value<'m>) -> bool {
        call.arguments().iter().any(|value| value.ty().holds_pointer() || value.is(Opcode::LLVMPtrToInt))
    }

    pub fn run_unknown(&mut self, call: Value<'m>) -> Option<()> {
        let values = call.arguments().into_iter().map(|value| self.read_all(value)).collect::<Option<Vec<_>>>()?;
        self.emit(UnitOp::RunUnknown(values.concat()));
        Some(())
    }

    /// Lets the objects escape whose addresses these operands may hold as integers, since an unknown result may be made
    /// from them. Replay does that for any address that is truncated, so this takes one bit of each.
    pub fn lose_sight_of(&mut self, operands: impl IntoIterator<Item = Value<'m>>) -> Option<()> {
        // Metadata has no scalars.
        for operand in operands.into_iter().filter(|it| it.ty().shape() != Shape::Other) {
            for (register, scalar) in self.read_all(operand)?.into_iter().zip(self.scalars(operand.ty())?) {
                if scalar.width == 64 {
                    self.resize(register, 64, 1, false);
                }
            }
        }
        Some(())
    }

    pub fn logs_result(&self) -> bool {
        self.has_step(&PlanStep::LogResult) || self.has_step(&PlanStep::LogOptimiserChoice)
    }

    /// The result of a call without a model: logged if the plan says so, else unknown.
    pub fn result_from_outside(&mut self, call: Value<'m>) -> Option<()> {
        let logged = self.logs_result();
        if call.ty().shape() != Shape::Void {
            self.lose_sight_of(call.arguments())?;
        }
        for (to, scalar) in self.own(call)?.into_iter().zip(self.scalars(call.ty())?) {
            let width = scalar.width;
            self.emit(if logged { UnitOp::Logged { to, width } } else { UnitOp::Unknown { to, width } });
        }
        Some(())
    }
}
