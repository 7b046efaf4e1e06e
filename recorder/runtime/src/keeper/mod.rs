//! The keeper: the process that stores a family's runs.
//!
//! It keeps the user, root, limits and freedom of system calls that the program started with, whatever becomes of the
//! program's own. It goes over the arena again and again, in *passes*: it looks at the threads, takes the notices,
//! drains the streams and writes what is due. It ends when the last process of the family has.
//!
//! It has one thread, runs with all signals blocked, and uses nothing of libc or of the program.

mod archives;
mod calls;
mod chain;
mod compress;
mod daemon;
mod effort;
mod exit_cause;
mod file;
mod launch;
mod log;
mod losses;
mod matches;
mod notices;
mod process;
mod schedule;
mod segment;
mod store;
mod stream;
mod threads;
mod writer;

use alloc::boxed::Box;
use alloc::collections::BTreeMap;
use alloc::vec::Vec;
use core::sync::atomic::Ordering;

use self::archives::ModuleId;
use self::daemon::Daemon;
use self::exit_cause::ExitCause;
pub use self::launch::{LaunchParameters, launch};
use self::log::Log;
use self::losses::Losses;
use self::process::{Process, Profile};
use self::schedule::{DueWork, Schedule};
use self::store::{Address, Folders};
use self::threads::ThreadSnapshot;
use self::writer::Writer;
use crate::archive::{Archive, FirstArchives};
use crate::joining::FIRST_PROCESS;
use crate::module::Module;
use crate::system::file::File;
use crate::system::futex::{self, WAITERS};

struct Keeper {
    writer: Writer,
    address: Address,
    /// Each process of the family has a mapping of it, so it can be sealed once none is left.
    tether: File,
    /// What it takes to detach from the program. `None` once that is done.
    daemon: Option<Daemon>,
    schedule: Schedule,
    /// The modules that the family started with.
    first_modules: Vec<ModuleId>,
    /// The archives of those modules, for as long as the store lacks any.
    unstored: Option<FirstArchives>,
    /// By number.
    processes: BTreeMap<u64, Box<Process>>,
    /// By the index of their lifelines.
    threads: Vec<ThreadSnapshot>,
    losses: Losses,
    /// When the eldest process started that was alive at the last pass.
    earliest_start: u64,
    /// An empty log for times when the family has no other that is open. Readers see by it if the keeper is killed.
    anchor: Option<Log>,
}

impl Keeper {
    fn new(
        parameters: &LaunchParameters,
        family: [u64; 2],
        program: &[u8],
        folders: Folders,
        tether: File,
        daemon: Daemon,
    ) -> Self {
        let writer = Writer::new(parameters, family, program, folders);
        let mut keeper = Self {
            first_modules: parameters.archives.iter().map(Archive::id).collect(),
            unstored: Some(parameters.archives),
            schedule: Schedule::starting(writer.now),
            writer,
            address: Address::new(parameters.store),
            tether,
            daemon: Some(daemon),
            processes: BTreeMap::new(),
            threads: Vec::new(),
            losses: Losses::default(),
            earliest_start: parameters.started,
            anchor: None,
        };
        let first = keeper.add_process(FIRST_PROCESS as u64, parameters.started, true);
        first.set_label(parameters.label);
        // Other processes get one when the keeper first sees them, which for this one may be too late.
        if parameters.archives.modules.onwards().any(Module::has_company) {
            first.life.exit_cause = ExitCause::of(parameters.process_id);
        }
        keeper
    }

    /// A server that was started on a full disk records again once there is room.
    fn store_first_modules(&mut self) {
        let Writer { archives, folders, failure, .. } = &mut self.writer;
        let mut modules = self.unstored.into_iter().flat_map(FirstArchives::iter).zip(&self.first_modules);
        *failure = modules.try_for_each(|(module, &id)| archives.keep(folders, module, id)).err();
        self.unstored = self.unstored.filter(|_| failure.is_some());
    }

    /// Detaches, and does the other things that a short run need not pay for, once the run has lasted.
    fn detach_if_due(&mut self) {
        let control = self.writer.arena.control();
        let is_due = self.schedule.has_lasted(self.writer.now) || self.writer.arena.is_busy();
        match self.daemon.take_if(|_| is_due) {
            Some(daemon) => {
                daemon.detach(control, self.unstored.is_some());
                self.address.leave_working_folder();
                self.writer.archives.hold_all(&self.writer.folders);
            }
            None => self.daemon.iter_mut().for_each(|daemon| daemon.release_tether(control)),
        }
    }

    fn run(&mut self) {
        let control = self.writer.arena.control();
        self.daemon.iter_mut().for_each(|daemon| daemon.take_over(control));
        self.store_first_modules();
        loop {
            // Whoever rings or dies from here on changes the word, so the sleep below cannot miss it.
            let doorbell = control.doorbell().fetch_or(WAITERS, Ordering::SeqCst) | WAITERS;
            let requests = control.requests.load(Ordering::SeqCst);
            self.writer.begin_pass();
            self.detach_if_due();
            let is_asked = requests != control.answers.load(Ordering::Relaxed);
            let due = self.schedule.due(&self.writer, is_asked);
            let may_be_over = due.flushes || self.processes.values().all(|process| process.life.living_threads == 0);
            let is_over = may_be_over && self.tether.seal();

            self.pass(due, is_over);
            if is_over || (self.processes.is_empty() && self.tether.seal() && self.is_arena_idle()) {
                return self.remove_anchor();
            }
            if due.answers_readers {
                self.writer.folders.answer();
            }
            control.answers.store(requests, Ordering::Release);
            control.passes.fetch_add(1, Ordering::Release);
            self.writer.beat();
            let is_ending = control.eldest.get() == usize::MAX;
            if let Some(pause) = self.schedule.pause(&self.writer, is_ending) {
                // One wake-up after its memory is gone will do for a family that is ending.
                let expected = if is_ending && !self.processes.is_empty() {
                    control.doorbell().fetch_and(!WAITERS, Ordering::SeqCst) & !WAITERS
                } else {
                    doorbell
                };
                futex::wait(control.doorbell(), expected, pause);
            }
        }
    }

    /// Whether another pass would find nothing, once the family is over.
    fn is_arena_idle(&mut self) -> bool {
        self.take_notices();
        self.publish_losses();
        self.processes.is_empty()
    }

    fn pass(&mut self, due: DueWork, is_family_over: bool) {
        let control = self.writer.arena.control();
        let has_moved = due.checks_files && self.follow_store();
        if due.checks_files {
            self.store_first_modules();
        }
        threads::snapshot_all(control, is_family_over, &mut self.threads);
        self.take_notices();
        self.processes.values_mut().for_each(|process| process.life.begin_pass(is_family_over));
        for &thread in &self.threads {
            self.processes.get_mut(&thread.process).into_iter().for_each(|process| process.life.see(thread));
        }
        let has_lasted = self.schedule.has_lasted(self.writer.now);
        let has_stray_activity = control.has_stray_activity.swap(false);

        let (writer, due) = (&mut self.writer, DueWork { rotates: due.rotates || has_moved, ..due });
        // A parent comes first, so the store has a child's past before it has the child.
        self.processes.retain(|&number, process| {
            process.life.end_snapshots(has_lasted || number != FIRST_PROCESS as u64, writer.first_thread);
            process.life.has_lost |= has_stray_activity;
            process.drain(writer, &self.threads);
            process.store(writer, &self.threads, due);
            let is_over = process.is_over() || is_family_over;
            if is_over {
                process.finish(writer);
            }
            !is_over
        });
        let ended = control.lifelines().iter().zip(&self.threads).filter(|(_, thread)| thread.has_ended);
        ended.for_each(|(lifeline, _)| control.free_lifeline(lifeline));

        let eldest = self.processes.iter().find(|(_, process)| !process.life.is_exiting());
        control.eldest.set(eldest.map_or(usize::MAX, |(&number, _)| number as usize));
        self.tend_anchor(eldest.is_some(), due.checks_files);
        if due.flushes || is_family_over || self.processes.is_empty() {
            self.publish_losses();
        }
    }

    fn publish_losses(&mut self) {
        let writer = &self.writer;
        self.losses.publish(writer.arena.control(), &writer.folders, writer.family, self.earliest_start);
        self.earliest_start = self.processes.values().next().map_or(self.earliest_start, |it| it.profile.started);
    }

    /// Goes over to the folder that is at the store's path now, and tells whether that is a new one.
    fn follow_store(&mut self) -> bool {
        let Some(folders) = self.address.reopen(&self.writer.folders, self.writer.family) else { return false };
        self.remove_anchor();
        self.writer.archives.copy_to(&folders);
        self.writer.folders = folders;
        self.processes.values_mut().for_each(|process| process.follow_store(&self.writer));
        self.losses.begin_again(self.writer.arena.control());
        true
    }

    /// Opens or removes the anchor. A family that is about to end must leave none, since its keeper may be killed with
    /// its container.
    fn tend_anchor(&mut self, has_living_process: bool, may_remove: bool) {
        let has_open_log = || self.processes.values().any(|process| process.has_open_log());
        if !has_living_process && !self.processes.is_empty() {
            self.remove_anchor();
            self.schedule.delay_anchor(self.writer.now);
        } else if self.anchor.is_none() && self.schedule.wants_anchor(self.writer.now) && !has_open_log() {
            let id = self.writer.next_log_id();
            let profile = Profile { id, started: self.earliest_start, ..Profile::default() };
            self.anchor.insert(Log::new(&self.writer, id, &profile)).write(&self.writer);
        } else if may_remove && self.anchor.is_some() && has_open_log() {
            self.remove_anchor();
        }
    }

    fn remove_anchor(&mut self) {
        if let Some(anchor) = self.anchor.take() {
            anchor.remove(&self.writer);
        }
    }

    fn add_process(&mut self, number: u64, started: u64, has_first_modules: bool) -> &mut Process {
        let modules = if has_first_modules { self.first_modules.clone() } else { Vec::new() };
        let profile = Profile { id: self.writer.process_id(number), started, modules, ..Profile::default() };
        self.processes.entry(number).or_insert_with(|| Box::new(Process::new(profile)))
    }
}
