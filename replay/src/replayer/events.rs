//! What a stream says while its thread is in external code: callbacks, returns, and what a call logged.

use retrocheck_program::ir::{CallOut, CallSite, Comparison, Function, Target};
use retrocheck_program::library::{EffectClass, Probe, Row};
use retrocheck_traces::RunKind;
use retrocheck_traces::protocol::{
    EVENT_CALLBACK, EVENT_DIRECT, EVENT_JUMPED_OUT, EVENT_LANDED, EVENT_MASK, EVENT_RETURNED, EVENT_RETURNED_PRIVATELY,
    EVENT_UNWOUND, news, observation, order,
};

use super::Replayer;
use crate::interpreter::Storage;
use crate::libc::Logged;
use crate::memory::Memory;
use crate::stop::Stop;
use crate::thread::Frame;
use crate::value::Value;

impl<'a> Replayer<'a, '_> {
    pub(super) fn next_event(&mut self) -> Result<(), Stop> {
        let mut first = self.at.reader.byte()?;
        if matches!(first, order::EVENT_ARRIVED | order::EVENT_DEPARTED) {
            let ticket = self.at.reader.number().and_then(|distance| self.at.reader.ticket(distance))?;
            return if first == order::EVENT_DEPARTED { self.depart(ticket) } else { self.arrive(ticket) };
        }
        if first == observation::EVENT_SHARING {
            self.at.reader.begin_sharing();
            first = self.at.reader.byte()?;
        }
        if first == observation::EVENT_MAPPED {
            let (start, length) = (self.at.reader.number()?, self.at.reader.number()?);
            self.thread.state.memory.note_view(start, length);
            return Ok(());
        }
        let site = self.thread.frames.last().map(Frame::pending_call);
        let call = site.and_then(|site| if let Target::Out(call) = &site.target { Some((site, call)) } else { None });
        if first & news::MASK == news::EVENT {
            self.take_news(first, call.map(|(_, call)| call))?;
            first = self.at.reader.byte()?;
        }
        let is_observing = first & !observation::WITH_ERRNO == observation::EVENT;
        if is_observing {
            if first & observation::WITH_ERRNO != 0 {
                let (errno, address) = (self.thread.state.memory.errno(), self.at.reader.number()?);
                self.thread.state.learn(errno, address.into(), 64)?;
            }
            first = self.at.reader.byte()?;
        }
        if first & EVENT_MASK != EVENT_DIRECT {
            self.at.reader.set_observing(is_observing);
        }
        first = self.take_float_mode(first)?;
        match (first & EVENT_MASK, call) {
            (EVENT_CALLBACK, _) => {
                let function = self.announced(first)?;
                self.at.reader.restart_count_of_loads();
                if self.is_new_thread() {
                    self.thread.begin_thread(function);
                }
                let known = match self.switch_under_way() {
                    Some(target) => self.begin_coroutine(function, target)?,
                    None => self.before_callback(call).map(|()| Vec::new())?,
                };
                let logs = match &function.run_logs {
                    Some(logs) if self.kind == RunKind::Call && site.is_none() => logs,
                    _ => &function.callback_logs,
                };
                self.enter_from_external_code(function, logs, &known)?;
            }
            (EVENT_DIRECT, Some((_, call))) if call.may_be_forwarded => {
                return Err(Stop::unsupported("a call that unrecorded code may have passed on"));
            }
            (EVENT_DIRECT, Some((site, call))) => {
                let (function, callee) = (self.announced(first)?, self.thread.get(call.callee));
                if self.thread.state.memory.global_at(callee).is_none() {
                    let target = Value::pointer(Memory::global(function.address), 0);
                    if let Some(address) = callee.as_known() {
                        self.thread.state.learn_address(target, address)?;
                    } else {
                        let is_target = self.thread.state.compare(Comparison::Eq, callee, target, 64);
                        self.thread.state.assume(is_target, true)?;
                    }
                }
                self.thread.enter(function, site)?;
                self.at.is_external = false;
            }
            (EVENT_RETURNED, Some((site, call))) if matches!(first, EVENT_RETURNED | EVENT_RETURNED_PRIVATELY) => {
                self.finish_external_call(site, call, first == EVENT_RETURNED_PRIVATELY)?
            }
            (EVENT_LANDED, _) if first == EVENT_LANDED => self.land(call)?,
            _ if first == EVENT_UNWOUND => self.enter_cleanup(call)?,
            _ if first == EVENT_JUMPED_OUT => self.leave_handlers(call)?,
            _ => return Err(Stop::Contradiction),
        }
        self.note_loss();
        self.note_commit();
        self.finish_arrival();
        Ok(())
    }

    fn take_news(&mut self, flags: u8, call: Option<&CallOut>) -> Result<(), Stop> {
        // The target of a `musttail` call is meant to return to an earlier caller.
        let has_jumped = call.is_some_and(|call| call.forced_tail && !self.thread.frame().called_back);
        if flags & news::STRAYED != 0 && !has_jumped {
            return Err(Stop::unsupported("a jump or a switch of stacks in code that was not recorded"));
        }
        if flags & news::X87_IN_USE != 0 {
            return Err(Stop::unsupported(Stop::X87_IN_USE));
        }
        let starts_own =
            || call.and_then(|call| self.thread.row(call)).is_some_and(|row| row.thread_routine().is_some());
        if flags & news::THREADS != 0 && !(self.schedule.is_some() && starts_own()) {
            self.thread.note_other_threads();
        }
        // The parent of `daemon` ends at once, and so tells nothing.
        if flags & news::FORKED != 0 && call.and_then(|call| self.thread.callee_name(call)) != Some("daemon") {
            self.thread.note_fork();
        }
        Ok(())
    }

    fn announced(&mut self, first: u8) -> Result<&'a Function, Stop> {
        let event = u32::from_le_bytes([first, self.at.reader.byte()?, self.at.reader.byte()?, self.at.reader.byte()?]);
        self.thread
            .program
            .functions
            .get(event as usize >> 2)
            .filter(|it| it.open || it.run_logs.is_some())
            .ok_or(Stop::Contradiction)
    }

    /// Accounts for all that the call under way may have done so far.
    fn before_callback(&mut self, call: Option<(&'a CallSite, &'a CallOut)>) -> Result<(), Stop> {
        match call.map(|(site, call)| (site, call, self.thread.row(call))) {
            Some((site, call, None)) => {
                self.thread.run_unrecorded(site, call);
                self.thread.doubt_callbacks();
            }
            Some((site, _, Some(row))) => {
                let call = self.thread.library_call(site, Vec::new());
                call.apply_before_callback(&mut self.thread.state, &self.thread.libc, row)?;
                let runs_anything = call.runs_anything(&self.thread.state, row);
                self.thread.run_replacements(row);
                if runs_anything {
                    self.thread.run_anything();
                } else if row.effect_class != EffectClass::Local || row.callback().is_none() {
                    self.thread.see_other_threads();
                }
            }
            None => self.thread.see_other_threads(),
        }
        self.thread.state.havoc(self.thread.state.memory.errno(), 4)
    }

    fn read_probes(
        &mut self,
        site: &CallSite,
        probes: &'a [Probe],
        early: bool,
    ) -> Result<Vec<(&'a Probe, Logged)>, Stop> {
        let mut logged = Vec::new();
        for probe in probes.iter().filter(|probe| probe.is_early() == early) {
            let entry = match probe {
                Probe::Result => {
                    let scalars =
                        site.results.iter().map(|it| self.at.reader.scalar(it.width)?.ok_or(Stop::Contradiction));
                    Some(Logged::Result(scalars.collect::<Result<_, _>>()?))
                }
                Probe::Number(_) | Probe::Address(_) => self.at.reader.input()?.map(Logged::Number),
                Probe::Bytes { .. } | Probe::Addresses { .. } => self.at.reader.counted_bytes()?.map(Logged::Bytes),
                Probe::Observed { .. } | Probe::ObservedText(_) => self.at.reader.observation()?.map(Logged::Observed),
                Probe::Scattered { .. } => Some(Logged::Pieces(self.at.reader.pieces()?)),
            };
            logged.extend(entry.map(|entry| (probe, entry)));
        }
        Ok(logged)
    }

    /// Reads what a site logs before its call.
    pub(super) fn begin_external_call(&mut self, site: &'a CallSite, call: &'a CallOut) -> Result<(), Stop> {
        let logged = self.read_probes(site, &call.probes, true)?;
        if self.schedule.is_some()
            && let Some(row) = self.thread.row(call)
        {
            self.thread.begin_call_beside_threads(site, row);
        }
        if logged.is_empty() {
            Ok(())
        } else {
            self.thread.library_call(site, logged).learn_addresses(&mut self.thread.state)
        }
    }

    fn finish_external_call(&mut self, site: &'a CallSite, call: &'a CallOut, is_withheld: bool) -> Result<(), Stop> {
        // The target returned to an earlier caller, which logged by a plan of its own.
        if call.forced_tail && call.row.is_none() && !self.thread.frame().called_back {
            return Err(Stop::unsupported("a `musttail` call of code that was not recorded"));
        }
        let errno = if call.errno { self.at.reader.input()? } else { None };
        let probes = call.private_probes.as_ref().filter(|_| is_withheld).unwrap_or(&call.probes);
        let logged = self.read_probes(site, probes, false)?;
        self.at.reader.has_withheld = is_withheld;
        self.at.is_external = false;
        self.thread.confirm_callbacks(self.thread.frames.len());
        if self.thread.may_fork(site, call) {
            self.thread.note_fork();
            // Later children share the replay up to here, and each would otherwise do this for the whole past.
            if self.at.reader.is_in_inherited_past() {
                self.thread.state.solver.index_path();
            }
        }
        let row = self.thread.row(call);
        match row {
            Some(row) if call.row.is_none() => {
                self.thread.apply_row_by_pointer(site, call, row, logged, is_withheld)?
            }
            Some(row) => self.thread.apply_row(site, row, logged, is_withheld)?,
            None => {
                self.thread.run_unrecorded(site, call);
                let results = self.thread.library_call(site, logged).unmodelled_results(&mut self.thread.state)?;
                if call.signature.starts_with('p') {
                    results.iter().for_each(|&pointer| self.thread.state.memory.note_handle(pointer));
                }
                site.results.iter().zip(results).for_each(|(part, value)| self.thread.set(part.register, value));
            }
        }
        row.map_or(Ok(()), |row| self.mind_coroutines(site, call, row))?;
        match errno {
            Some(errno) => self.thread.state.memory.set_errno(errno as u32),
            None if row.is_none_or(Row::sets_errno) => self.thread.state.havoc(self.thread.state.memory.errno(), 4)?,
            None => {}
        }
        Ok(())
    }
}
