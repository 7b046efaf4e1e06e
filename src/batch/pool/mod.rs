//! Does tasks in worker processes, each within its budget.
//!
//! A worker is a fork of the command, so it has the listing and the annotations already. It takes tasks from a shared
//! board and writes each result to a pipe. The parent looks in at every tick: it collects results, kills a worker whose
//! task is past its budget, and replaces one that died.
//!
//! Invariant: every task is answered exactly once. Each worker starts with a task, which it either finishes or is blamed
//! for, so the pool cannot go round in circles.

mod board;
mod desk;
mod failure;
mod interrupt;
mod process;
mod progress;

use std::io;
use std::time::{Duration, Instant};

use bincode::config::standard;
use bincode::serde::{decode_from_slice, encode_to_vec};
use nix::poll::poll;
use serde::Serialize;
use serde::de::DeserializeOwned;

use self::board::Board;
pub use self::desk::Desk;
pub use self::failure::Failure;
pub use self::interrupt::{catch as catch_interrupts, is_requested as was_interrupted, release as end_on_interrupt};
use self::process::{Outbox, Process};
pub use self::progress::progress_bar;
use super::BatchOptions;

const TICK_MILLISECONDS: u8 = 10;
/// A longer gap between two ticks means that the command was suspended, which is no task's fault.
const LONGEST_TICK: Duration = Duration::from_millis(250);

/// A task's number, and what became of it.
pub type Done<R> = (usize, Result<R, Failure>);

/// Calls `work` in a worker for each task, and `collect` here at every tick with those that were done since the last.
pub fn run<T, R: Serialize + DeserializeOwned>(
    options: &BatchOptions,
    doing: &'static str,
    tasks: usize,
    work: impl Fn(usize, &mut Desk<T>) -> Result<R, Failure> + Sync,
    mut collect: impl FnMut(Vec<Done<R>>),
) {
    if tasks == 0 {
        return;
    }
    interrupt::catch();
    let seats = options.jobs().get().min(tasks);
    let board = match Board::new(seats, tasks) {
        Ok(board) => board,
        Err(error) => return collect((0..tasks).map(|task| (task, Err(cannot_start(error.into())))).collect()),
    };
    let serve = |seat: usize, mut outbox: Outbox| {
        let seat = board.seat(seat);
        let (mut desk, mut next) = (Desk::new(seat, options.solver_limits()), seat.task());
        while let Some(task) = next {
            let done: Done<R> = (task, work(task, &mut desk));
            outbox.send(&encode_to_vec(done, standard()).map_err(io::Error::other)?)?;
            next = board.claim(seat);
        }
        // The process ends now, which frees it faster.
        std::mem::forget(desk);
        Ok(())
    };
    let mut pool = Pool {
        options,
        board: &board,
        hands: (0..seats).map(|_| None).collect(),
        returned: Vec::new(),
        ledger: Ledger { is_done: vec![false; tasks], left: tasks, fresh: Vec::new() },
    };

    let (progress, mut last_tick) = (progress_bar(doing, tasks), Instant::now());
    while pool.ledger.left > 0 && !interrupt::is_requested() {
        pool.hire(&serve);
        pool.wait();
        let tick = std::mem::replace(&mut last_tick, Instant::now()).elapsed().min(LONGEST_TICK);
        (0..seats).for_each(|seat| pool.supervise(seat, tick));
        progress.set_position((tasks - pool.ledger.left) as u64);
        collect(std::mem::take(&mut pool.ledger.fresh));
    }
    for hand in pool.hands.iter_mut().flatten() {
        hand.process.end();
        pool.ledger.receive(&mut hand.process);
    }
    (0..tasks).for_each(|task| pool.ledger.enter(task, Err(Failure::Interrupted)));
    collect(pool.ledger.fresh);
}

struct Pool<'a, R> {
    options: &'a BatchOptions,
    board: &'a Board,
    /// One for each seat.
    hands: Vec<Option<Hand>>,
    /// Tasks that are off the board and need a new worker.
    returned: Vec<usize>,
    ledger: Ledger<R>,
}

/// A worker as its parent sees it.
struct Hand {
    process: Process,
    first_task: usize,
    /// At the last tick.
    task: Option<usize>,
    spent: Duration,
}

impl<R: DeserializeOwned> Pool<'_, R> {
    /// Starts a worker for each empty seat while there are tasks.
    fn hire(&mut self, serve: &(impl Fn(usize, Outbox) -> io::Result<()> + Sync)) {
        for seat in 0..self.hands.len() {
            if self.hands[seat].is_some() {
                continue;
            }
            let Some(task) = self.returned.pop().or_else(|| self.board.claim(self.board.seat(seat))) else { return };
            self.board.seat(seat).assign(task);
            match Process::start(|outbox| serve(seat, outbox)) {
                Ok(process) => {
                    self.hands[seat] = Some(Hand { process, first_task: task, task: None, spent: Duration::ZERO });
                }
                Err(_) if self.hands.iter().any(Option::is_some) => return self.returned.push(task),
                Err(error) => self.ledger.enter(task, Err(cannot_start(error))),
            }
        }
    }

    /// Until the next tick, the end of a worker, or a signal.
    fn wait(&self) {
        let mut events: Vec<_> = self.hands.iter().flatten().map(|hand| hand.process.end_event()).collect();
        if !events.is_empty() {
            let _ = poll(&mut events, TICK_MILLISECONDS);
        }
    }

    fn supervise(&mut self, index: usize, tick: Duration) {
        let (seat, Some(hand)) = (self.board.seat(index), &mut self.hands[index]) else { return };
        let is_alive = self.ledger.receive(&mut hand.process);
        let task = seat.task();
        if std::mem::replace(&mut hand.task, task) != task {
            hand.spent = Duration::ZERO;
        } else if !seat.is_preparing() {
            hand.spent += tick;
        }
        let excess = match is_alive {
            true if hand.spent > self.options.timeout => Some(Failure::Time(self.options.timeout)),
            true if hand.process.bytes() > self.options.max_memory => Some(Failure::Memory(self.options.max_memory)),
            true => return,
            false => None,
        };

        let ending = hand.process.end();
        self.ledger.receive(&mut hand.process);
        if let Some(last) = seat.task().filter(|&last| !self.ledger.is_done[last]) {
            match excess {
                None => self.ledger.enter(last, Err(Failure::Crash(ending))),
                // It had just moved on to this task.
                Some(_) if Some(last) != task => self.returned.push(last),
                // Earlier tasks may have left that memory behind.
                Some(Failure::Memory(_)) if last != hand.first_task => self.returned.push(last),
                Some(excess) => self.ledger.enter(last, Err(excess)),
            }
        }
        self.hands[index] = None;
    }
}

/// Which tasks are answered.
struct Ledger<R> {
    is_done: Vec<bool>,
    left: usize,
    /// Those that the caller has not seen.
    fresh: Vec<Done<R>>,
}

impl<R: DeserializeOwned> Ledger<R> {
    /// The first answer to a task stands.
    fn enter(&mut self, task: usize, result: Result<R, Failure>) {
        if self.is_done.get_mut(task).is_some_and(|is_done| !std::mem::replace(is_done, true)) {
            self.left -= 1;
            self.fresh.push((task, result));
        }
    }

    /// Tells whether the worker may say more.
    fn receive(&mut self, process: &mut Process) -> bool {
        process.receive(|message| {
            let ((task, result), _) = decode_from_slice(message, standard()).expect("this same program encoded it");
            self.enter(task, result);
        })
    }
}

fn cannot_start(error: io::Error) -> Failure {
    Failure::Error(format!("cannot start a process to replay runs: {error}"))
}
