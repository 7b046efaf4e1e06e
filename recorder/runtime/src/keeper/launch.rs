//! Starts the keeper, so that the program never meets it.
//!
//! A short-lived *launcher* runs on the program's memory, but with descriptors of its own. It opens the store, starts
//! the keeper and ends, which leaves the keeper no child that `wait` sees. It has done that much before the program
//! goes on, so a reader that comes after the program's end finds the keeper's lock.

use alloc::boxed::Box;
use core::ops::Range;
use core::sync::atomic::Ordering;

use super::Keeper;
use super::daemon::{self, Daemon};
use super::losses::Count;
use super::store::{Folders, Name};
use crate::archive::FirstArchives;
use crate::format::missing::Cause;
use crate::module::Module;
use crate::process::Process;
use crate::settings::Settings;
use crate::system::clock::{self, SECOND};
use crate::system::file::{self, File};
use crate::system::memory::{self, PAGE};
use crate::system::task::{self, CLONE_PARENT, CLONE_VFORK, CLONE_VM};
use crate::system::{elf, glibc, heap, unique_id};

/// The keeper's stack, and right above it the start of its heap, so that a short run touches few pages.
const STACK: usize = (192 << 10) - PAGE / 2;
const OWN_MEMORY: usize = 512 << 10;

pub struct LaunchParameters<'a> {
    pub process: &'static Process,
    pub settings: Settings,
    pub records_calls: bool,
    pub process_id: u32,
    pub first_thread: u32,
    /// As the user gave it.
    pub store: &'a [u8],
    pub label: &'a [u8],
    pub started: u64,
    pub archives: FirstArchives,
    /// The addresses of the executable or library that this code is part of.
    pub image: Range<usize>,
}

/// Tells whether there is a keeper. Signals must be blocked, and stay so in the keeper.
pub fn launch(parameters: &LaunchParameters) -> bool {
    let (process, family, program) = (parameters.process, unique_id(), glibc::program_name());
    let give_up =
        || Folders::open(parameters.store, family).iter().for_each(|it| count_as_missing(it, parameters, family));
    if task::has_children_in_other_namespace() {
        give_up();
        return false;
    }
    let tether = process.is_recording.get().then(|| File::in_memory(c"retrocheck-tether").ok()).flatten();
    let outfit =
        tether.and_then(|file| Some((memory::hold(&file).ok()?, file, memory::allocate_apart(OWN_MEMORY).ok()?)));
    // An orphan would come back to such a process as a child that `wait` sees. One that starts as its child stays
    // unseen.
    let adopts_orphans = task::adopts_orphans();
    let shares_memory = !adopts_orphans && daemon::can_share_memory_with(parameters.archives.modules);
    // At the program's end, Linux looks for whoever shares its memory among its children, and then among all processes.
    let flags = match (shares_memory, adopts_orphans) {
        (true, _) => CLONE_PARENT | CLONE_VM,
        (false, true) => CLONE_PARENT,
        (false, false) => 0,
    };
    // Valgrind hides the vDSO, and needs memory that looks like the program's in order to run the keeper.
    let is_emulated = glibc::vdso() == 0;
    let command_line = glibc::first_stack()..program.as_ptr_range().end as usize;

    let mut launcher = || {
        // SAFETY: this process has a table of its own, and uses nothing else in it.
        unsafe { file::close_all_but(outfit.as_ref().map(|(_, tether, _)| tether)) };
        task::leave_process_group();
        task::outrank_if_real_time();
        let Ok(folders) = Folders::open(parameters.store, family) else { return };
        let Some(&(tether_page, ref tether, own)) = outfit.as_ref() else {
            return count_as_missing(&folders, parameters, family);
        };
        let arena = process.arena.address();
        let needed = [parameters.image.clone(), arena..arena + process.arena.extent(), own..own + OWN_MEMORY];
        let needed = (!is_emulated).then_some(needed);
        let daemon = Daemon {
            host: shares_memory.then_some(process),
            tether_page: Some(tether_page),
            needed,
            command_line: command_line.clone(),
        };
        // SAFETY: that memory is new, and is the keeper's from here on. So is this table's copy of the tether.
        let keeper = unsafe {
            heap::start_with(own + STACK..own + OWN_MEMORY);
            Box::into_raw(Box::new(Keeper::new(parameters, family, program, folders, core::ptr::read(tether), daemon)))
        };
        // SAFETY: nothing else uses that stack, and nothing here touches the keeper unless it could not be started.
        match unsafe { task::spawn_on(flags, own + STACK, run, keeper as usize) } {
            Ok(id) => {
                _ = process.arena.control().keeper.compare_exchange(0, id as u32, Ordering::SeqCst, Ordering::SeqCst)
            }
            // SAFETY: it is still ours alone.
            Err(_) => count_as_missing(unsafe { &(*keeper).writer.folders }, parameters, family),
        }
    };
    // SAFETY: we wait until it has ended, and signals are blocked.
    let mut start = || unsafe { task::spawn(CLONE_VM | CLONE_VFORK, &mut launcher) };
    match if shares_memory || is_emulated { start() } else { without_libraries(parameters, start) } {
        Ok(id) => task::reap(id),
        Err(_) => give_up(),
    }
    if let Some(&(.., own)) = outfit.as_ref().filter(|_| !shares_memory) {
        // SAFETY: the keeper has a copy of its own.
        unsafe { memory::release(own, OWN_MEMORY) };
    }
    process.control().is_some_and(|control| control.keeper.load(Ordering::SeqCst) != 0)
}

extern "C" fn run(keeper: usize) {
    // SAFETY: the launcher made it for this process.
    unsafe { &mut *(keeper as *mut Keeper) }.run();
}

/// Copying the mappings of libraries that the keeper never uses is much of what a short run would pay.
fn without_libraries<T>(parameters: &LaunchParameters, fork: impl FnOnce() -> T) -> T {
    let needed = [parameters.image.start, glibc::vdso()];
    let set_inherited = |is_inherited| {
        elf::for_each_object(|object| {
            let extent = object.extent();
            let is_needed = Module::of(object).is_some() || needed.iter().any(|address| extent.contains(address));
            if !is_needed && glibc::is_single_threaded() {
                // SAFETY: no other thread can fork meanwhile, and the keeper uses none of it.
                unsafe { memory::set_inherited(extent, is_inherited) };
            }
        });
    };
    set_inherited(false);
    let result = fork();
    set_inherited(true);
    result
}

fn count_as_missing(folders: &Folders, parameters: &LaunchParameters, family: [u64; 2]) {
    let count = Count { since: clock::nanoseconds() / SECOND, runs: (!parameters.records_calls).into() };
    _ = folders.runs.create(Name::missing(family, Cause::NoKeeper, count).as_c_str(), folders.modes.file);
}
