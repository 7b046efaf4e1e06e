//! Threads that replay together: one memory, and their segments in the order of the tickets that start them.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use retrocheck_program::ir::Target;
use retrocheck_traces::Ending;
use retrocheck_traces::protocol::order::EVENT_ARRIVED;

use super::{Position, Replayer};
use crate::reader::Reader;
use crate::stop::Stop;

/// How far a thread has got with its tickets.
#[derive(Clone, Copy)]
enum Progress {
    /// It has run nothing.
    Unborn,
    /// It is in the segment that began with this ticket.
    Running(u64),
    /// It took this ticket when it left for unrecorded code. The main thread begins so too, with 0.
    Departed(u64),
    /// It is back from that code, whose effects form a segment of their own between the two tickets.
    Arriving { departed: u64, arrived: u64 },
}

pub(super) struct Schedule {
    /// By thread. `None` for the running one, and for those that have ended.
    positions: Vec<Option<Position>>,
    progress: Vec<Progress>,
    /// The ticket with which each waiting thread goes on.
    waiting: BinaryHeap<Reverse<(u64, usize)>>,
    running: usize,
    /// The latest end of any segment so far.
    horizon: u64,
}

impl Schedule {
    /// `others` are the threads but the main one, each with its first ticket, which has been read.
    pub fn new(others: Vec<(u64, Reader)>) -> Self {
        let waiting = others.iter().zip(1..).map(|(&(ticket, _), thread)| Reverse((ticket, thread))).collect();
        let progress = [Progress::Departed(0)].into_iter().chain(others.iter().map(|_| Progress::Unborn)).collect();
        let positions = [None].into_iter().chain(others.into_iter().map(|(_, it)| Some(Position::new(it)))).collect();
        Self { positions, progress, waiting, running: 0, horizon: 0 }
    }
}

impl Replayer<'_, '_> {
    /// The thread has left recorded code.
    pub(super) fn depart(&mut self, ticket: u64) -> Result<(), Stop> {
        if self.schedule.is_none() {
            return Ok(());
        }
        self.hand_over();
        self.end_segment(ticket);
        match self.at.reader.peek(1)?.first() {
            None | Some(&EVENT_ARRIVED) => {}
            // The target was recorded after all.
            Some(_) => self.wait_for_turn(ticket),
        }
        Ok(())
    }

    /// The thread goes on in recorded code, where it may see what others wrote before this ticket.
    pub(super) fn arrive(&mut self, ticket: u64) -> Result<(), Stop> {
        self.thread.note_order();
        self.thread.state.memory.races.has_tickets = true;
        let Some(schedule) = &self.schedule else {
            if !self.at.is_external {
                self.thread.see_other_threads();
            }
            return Ok(());
        };
        let progress = schedule.progress[schedule.running];
        if self.at.is_external && !matches!(progress, Progress::Departed(1..)) {
            self.hand_over();
        }
        self.end_segment(ticket);
        if let (Progress::Departed(departed), Some(schedule)) = (progress, &mut self.schedule) {
            schedule.progress[schedule.running] = Progress::Arriving { departed, arrived: ticket };
        }
        self.wait_for_turn(ticket);
        Ok(())
    }

    /// Comes after each event by which control comes to recorded code.
    #[inline]
    pub(super) fn finish_arrival(&mut self) {
        if let Some(schedule) = &self.schedule
            && let Progress::Arriving { arrived, .. } = schedule.progress[schedule.running]
        {
            self.end_segment(arrived);
            self.begin_segment(arrived);
        }
    }

    pub(super) fn thread_number(&self) -> usize {
        self.schedule.as_ref().map_or(0, |schedule| schedule.running)
    }

    /// Whether the running thread is another than the main one, and has not entered a function before.
    pub(super) fn is_new_thread(&mut self) -> bool {
        let is_other = self.schedule.as_ref().is_some_and(|schedule| schedule.running > 0);
        is_other && !std::mem::replace(&mut self.at.has_entered, true)
    }

    /// Code without a row may be at work in the call under way, while other threads replay.
    fn hand_over(&mut self) {
        if let Some(site) = self.thread.frames.last().map(|frame| frame.pending_call())
            && let Target::Out(call) = &site.target
        {
            match self.thread.row(call) {
                Some(row) if !self.thread.library_call(site, Vec::new()).runs_anything(&self.thread.state, row) => {}
                _ => self.thread.run_unrecorded(site, call),
            }
            self.thread.state.memory.loss = None;
        }
    }

    /// The process ended while the thread was in a call with a row, which may have stored part of what it waited for.
    fn leave_call_unfinished(&mut self) {
        let Some(Progress::Departed(ticket)) = self.schedule.as_ref().map(|it| it.progress[it.running]) else { return };
        let Some(site) = self.thread.frames.last().map(|frame| frame.pending_call()) else { return };
        let Target::Out(call) = &site.target else { return };
        let written = self.thread.row(call).map(|row| row.written_arguments());
        let Some(written) = written.filter(|written| written.as_ref().is_none_or(|it| !it.is_empty())) else { return };
        self.begin_segment(ticket);
        let (arguments, state) = (self.thread.argument_values(site), &mut self.thread.state);
        if let Some(written) = written {
            let buffers = written.into_iter().filter_map(|index| arguments.get(usize::from(index)));
            return buffers.for_each(|&buffer| state.havoc_at_most(buffer, u64::MAX));
        }
        arguments.iter().filter_map(|argument| argument.object()).for_each(|id| state.memory.note_racy_object(id));
        state.memory.write_anywhere();
    }

    fn end_segment(&mut self, end: u64) {
        let Some(schedule) = &mut self.schedule else { return };
        let progress = std::mem::replace(&mut schedule.progress[schedule.running], Progress::Departed(end));
        if let Progress::Running(start) | Progress::Arriving { departed: start, .. } = progress {
            let next_start = schedule.waiting.peek().map_or(u64::MAX, |Reverse((ticket, _))| *ticket);
            self.thread.state.memory.end_segment(end, schedule.horizon > start || next_start < end);
            schedule.horizon = schedule.horizon.max(end);
        }
    }

    fn begin_segment(&mut self, ticket: u64) {
        let Some(schedule) = &mut self.schedule else { return };
        let progress = &mut schedule.progress[schedule.running];
        let start = match *progress {
            Progress::Arriving { departed, .. } => departed,
            _ => {
                *progress = Progress::Running(ticket);
                ticket
            }
        };
        self.observer.switch(self.thread.state.memory.begin_segment(schedule.running, start));
        self.observer.switch_stack(self.stack_number());
        self.thread.libc.give_up_contended_pools(&mut self.thread.state);
    }

    fn wait_for_turn(&mut self, ticket: u64) {
        self.schedule.iter_mut().for_each(|schedule| schedule.waiting.push(Reverse((ticket, schedule.running))));
        self.run_earliest(false);
    }

    /// Goes on with the thread that has the earliest ticket. Returns false if none is waiting.
    fn run_earliest(&mut self, has_ended: bool) -> bool {
        let Some(schedule) = &mut self.schedule else { return false };
        let Some(Reverse((ticket, next))) = schedule.waiting.pop() else { return false };
        if let Some(position) = schedule.positions[next].take() {
            let (running, parked) =
                (std::mem::replace(&mut schedule.running, next), std::mem::replace(&mut self.at, position));
            schedule.positions[running] = (!has_ended).then_some(parked);
            self.thread.switch_thread(running, next, has_ended);
        }
        self.begin_segment(ticket);
        self.thread.see_other_threads();
        true
    }

    /// The running thread has stopped. Returns false unless another goes on in its place.
    pub(super) fn end_thread(&mut self, is_at_end_of_stream: bool) -> bool {
        let Some(schedule) = &mut self.schedule else { return false };
        let (progress, is_outside) =
            (&mut schedule.progress[schedule.running], is_at_end_of_stream && self.at.is_external);
        // A ticket is committed before any code runs on. So is the main thread's call that starts the first other one.
        let is_whole = match (*progress, self.at.reader.ending()) {
            (Progress::Departed(_), Ending::Ended | Ending::Died) | (_, Ending::Ended) => is_outside,
            _ => false,
        };
        if let Progress::Departed(ticket) = *progress
            && !is_whole
        {
            self.begin_segment(ticket);
        }
        if is_whole {
            self.leave_call_unfinished();
            self.hand_over();
        } else {
            self.thread.state.memory.note_lost_tail();
        }
        self.end_segment(u64::MAX);
        if self.thread_number() > 0 {
            self.thread.end_thread();
        }
        self.run_earliest(true)
    }
}
