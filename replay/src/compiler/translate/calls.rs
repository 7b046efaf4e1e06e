//! Calls from compiled code to compiled code, and their returns. A call of a library is a step, and any other an exit.

use std::mem::offset_of;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I32, I64};
use cranelift_codegen::ir::{self, InstBuilder};
use retrocheck_program::ir::{CallOut, CallSite, GlobalKind, Reg, Target};
use retrocheck_program::library::Probe;
use retrocheck_traces::protocol::{EVENT_DIRECT, EVENT_MASK};

use super::trace::Item;
use super::{Known, Translator};
use crate::compiler::context::{MAX_NATIVE_CALLS, NativeCall, Outcome};
use crate::compiler::{Callee, Context};
use crate::value::Value;

impl Translator<'_, '_> {
    pub(super) fn call(&mut self, site: &CallSite) {
        let callees = self.source.callees;
        let (function, event) = match (&site.target, callees.signature_at(site)) {
            (&Target::Within(id), Some(signature)) if callees.get(id).signature == signature => {
                (self.word(id.0.into()), None)
            }
            (Target::Out(call), Some(signature)) if self.may_be_direct(call) => {
                let (function, event) = self.announced(call, signature);
                (function, Some(event))
            }
            (Target::Quiet(_), _) => return self.step_out(),
            (Target::Out(call), _) if !self.may_be_direct(call) => return self.step_out(),
            _ => return self.exit(),
        };
        let callee = self.callee(function);
        let code = self.load(I64, callee, offset_of!(Callee, code) + usize::from(self.source.is_observing) * 8);
        self.require(code);
        let depth = self.field(offset_of!(Context, depth));
        self.require_constant(depth, IntCC::UnsignedLessThan, MAX_NATIVE_CALLS as u64);
        let (own_frame, own_bytes) = (self.frame, callees.get(self.source.id).frame_bytes);
        let frame = self.ins().iadd_imm_u(own_frame, own_bytes as i64);
        let frame_bytes = self.load(I64, callee, offset_of!(Callee, frame_bytes));
        let (end, limit) = (self.ins().iadd(frame, frame_bytes), self.field(offset_of!(Context, registers.end)));
        self.require_that(end, IntCC::UnsignedLessThanOrEqual, limit);

        event.into_iter().for_each(|event| self.take(event));
        for (position, part) in site.arguments.iter().flat_map(|argument| &argument.parts).enumerate() {
            let argument = self.get(part.register);
            self.store_value(argument, frame, position * size_of::<Value>());
        }
        self.at += 1;
        self.save_temporaries();
        self.note_call(depth, function);
        let first_entry = self.index(0);
        self.call_native(code, &[self.context, frame, first_entry]);

        let depth = self.field(offset_of!(Context, depth));
        let outer = self.ins().iadd_imm_s(depth, -1);
        self.set_field(offset_of!(Context, depth), outer);
        for (position, part) in site.results.iter().enumerate() {
            let result = self.load_value(self.context, result_offset(position));
            self.store_register(part.register, result);
        }
        self.known = Known::default();
        self.jump(self.at as u32);
    }

    /// Whether a call that leaves its unit may go to a recorded function, with nothing in the trace but its announcement.
    fn may_be_direct(&self, call: &CallOut) -> bool {
        let named = self.constant(call.callee).and_then(|callee| self.global(callee));
        named.is_none_or(|global| matches!(global, GlobalKind::Function(Some(_))))
            && call.row.is_none()
            && !call.may_be_forwarded
            && !call.probes.iter().any(Probe::is_early)
    }

    /// The number of the function that the next event announces, behind guards that it is the call's target.
    fn announced(&mut self, call: &CallOut, signature: u64) -> (ir::Value, Item) {
        let (target, event) = (self.get(call.callee), self.peek(I32));
        let kind = self.ins().band_imm_u(event.bits, i64::from(EVENT_MASK));
        self.require_constant(kind, IntCC::Equal, EVENT_DIRECT.into());
        let function = self.ins().ushr_imm_u(event.bits, i64::from(EVENT_MASK.count_ones()));
        self.require_constant(function, IntCC::UnsignedLessThan, self.source.callees.table.len() as u64);
        let callee = self.callee(function);
        let (expected, origin) = (self.load(I64, callee, offset_of!(Callee, origin)), self.origin(target));
        self.require_that(origin, IntCC::Equal, expected);
        self.require_constant(target.bits, IntCC::Equal, 0);
        let found = self.load(I64, callee, offset_of!(Callee, signature));
        self.require_constant(found, IntCC::Equal, signature);
        (function, event)
    }

    fn callee(&mut self, function: ir::Value) -> ir::Value {
        let callees = self.field(offset_of!(Context, callees));
        self.element::<Callee>(callees, function)
    }

    /// Adds a [`NativeCall`] that returns to the current op.
    fn note_call(&mut self, depth: ir::Value, function: ir::Value) {
        let call = self.element::<NativeCall>(self.context, depth);
        let (function, next) = (self.ins().ireduce(I32, function), self.index(self.at));
        self.store(function, call, offset_of!(Context, calls) + offset_of!(NativeCall, callee));
        self.store(next, call, offset_of!(Context, calls) + offset_of!(NativeCall, next));
        let inner = self.ins().iadd_imm_u(depth, 1);
        self.set_field(offset_of!(Context, depth), inner);
    }

    /// Returns to compiled code, if that has made the call.
    pub(super) fn leave_call(&mut self, results: &[Reg]) {
        if self.source.callees.get(self.source.id).signature == 0 || results.len() != self.function.results.len() {
            return self.exit();
        }
        let depth = self.field(offset_of!(Context, depth));
        self.require(depth);
        for (position, &register) in results.iter().enumerate() {
            let result = self.get(register);
            self.store_value(result, self.context, result_offset(position));
        }
        let framed = self.field(offset_of!(Context, framed));
        let has_frame = self.ins().icmp(IntCC::Equal, framed, depth);
        self.call_if(has_frame, offset_of!(Context, pop_frame));
        let outcome = self.index(Outcome::DONE.0 as usize);
        self.ins().return_(&[outcome]);
    }
}

pub(super) fn result_offset(position: usize) -> usize {
    offset_of!(Context, results) + position * size_of::<Value>()
}
