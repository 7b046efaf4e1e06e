//! What every unit tells the runtime so that it can withhold secrets, since any other may have a `--private` function.

use retrocheck_frontend::library_calls::{channel_fed_by, origin_of_call, row_of_call, thread_routine};
use retrocheck_frontend::llvm::{Opcode, Shape, Value};
use retrocheck_program::library::{Channel, Origin};
use retrocheck_traces::protocol::privacy::*;

use super::helpers::Emitter;
use super::hooks;

fn flag(channel: Channel) -> u32 {
    match channel {
        Channel::Streams => FED_STREAMS,
        Channel::Environment => FED_ENVIRONMENT,
    }
}

fn site_flags(call: Value, logs_errno: bool) -> u32 {
    let withheld_by = match origin_of_call(call) {
        Origin::Program | Origin::Echo(_) => HOLDS_SECRETS,
        Origin::Channel(channel) => flag(channel),
        Origin::Outside => NEVER_RAISED,
    };
    let may_start_threads = row_of_call(call).is_none_or(|row| row.may_run_other_code());
    withheld_by | if may_start_threads { MAY_START_THREADS } else { 0 } | if logs_errno { LOGS_ERRNO } else { 0 }
}

impl<'a> Emitter<'a> {
    /// Just before a call that leaves its unit.
    pub fn note_privacy(&self, call: Value<'a>) {
        if let Some(channel) = channel_fed_by(call) {
            self.call("__retrocheck_raise_privacy", &[self.module.integer(32, flag(channel).into())]);
        }
        if let Some(routine) = thread_routine(call) {
            self.call("__retrocheck_issue_ticket", &routine.map(|operand| self.widen(operand, false)));
        }
    }

    /// Just after it. Gives which of its probes the site is to log.
    pub fn come_back(&self, call: Value<'a>, logs_errno: bool) -> Value<'a> {
        let (build, flags) = (&self.builder, site_flags(call, logs_errno) | hooks::site_flags(call));
        let mut site = self.module.integer(32, flags.into());
        if let Some(failure) = row_of_call(call).and_then(|row| row.failure()) {
            let failed = build.resize(
                self.quantity(self.module.integer(1, 1), call, &failure),
                self.module.integer_type(1),
                false,
            );
            site = build.select(failed, self.module.integer(32, (flags | HAS_SET_ERRNO).into()), site);
        }
        let site = build.binary(Opcode::LLVMOr, site, self.observation_flags(call));
        self.call(if self.orders(call) { "rc.back_in_order" } else { "rc.back" }, &[site])
    }

    /// At the top of a function that could be a thread's routine. If code outside any `--private` function started the
    /// thread with this routine and argument, the thread is not private.
    pub fn redeem_ticket(&self, called_back: Value<'a>, function: Value<'a>) {
        if let [argument] = function.parameters()[..]
            && argument.ty().shape() == Shape::Pointer
        {
            self.call("rc.redeem_ticket_if", &[called_back, self.widen(function, false), self.widen(argument, false)]);
        }
    }
}
