//! Starts the keeper, so that the program never meets it.
//!
//! A short-lived *launcher* runs on the program's memory, but with descriptors of its own. It opens the store, forks the
//! keeper and ends, which leaves the keeper nobody's child. It has done that much before the program goes on, so a
//! reader that comes after the program's end finds the keeper's lock.

use core::ops::Range;
use core::sync::atomic::Ordering;

use super::Keeper;
use super::losses::Count;
use super::store::{Folders, Name};
use super::witness::Witness;
use crate::arena::EXTENT;
use crate::format::missing::Cause;
use crate::module::Module;
use crate::process::Process;
use crate::settings::Settings;
use crate::system::clock::{self, SECOND};
use crate::system::file::{self, File};
use crate::system::futex::RobustList;
use crate::system::memory::{self, ADDRESS_SPACE, PAGE};
use crate::system::task::{self, CLONE_PARENT, CLONE_VFORK, CLONE_VM, Resource};
use crate::system::{elf, glibc, heap, unique_id};

/// The keeper's stack, and right above it the start of its heap, so that a short run touches few pages.
const STACK: usize = (256 << 10) - PAGE / 2;
const OWN_MEMORY: usize = 1 << 20;

pub struct Orders<'a> {
    pub process: &'static Process,
    pub settings: Settings,
    pub records_calls: bool,
    pub process_id: u32,
    pub first_thread: u32,
    /// As the user gave it.
    pub store: &'a [u8],
    pub label: &'a [u8],
    pub started: u64,
    pub modules: &'static Module,
    /// The addresses of the executable or library that this code is part of.
    pub image: Range<usize>,
}

/// What the keeper starts with.
pub struct Outfit<'a> {
    pub orders: &'a Orders<'a>,
    pub family: [u64; 2],
    pub program: &'a [u8],
    /// With the environment, and up to the program's path, which is last on the first stack.
    command_line: Range<usize>,
    pub folders: Folders,
    /// Each process of the family has a mapping of it, so it can be sealed once none is left.
    pub tether: File,
    pub witness: Option<Witness>,
}

/// Tells whether there is a keeper. Signals must be blocked, and stay so in the keeper.
pub fn launch(orders: &Orders) -> bool {
    let (process, family, program) = (orders.process, unique_id(), glibc::program_name());
    let command_line = glibc::first_stack()..program.as_ptr_range().end as usize;
    let tether = process.is_recording.get().then(|| File::in_memory(c"retrocheck-tether").ok()).flatten();
    let tether = tether.and_then(|file| Some((memory::hold(&file).ok()?, file)));
    let (tether_page, tether) = (tether.as_ref().map_or(0, |(page, _)| *page), tether.map(|(_, file)| file));
    // An orphan would come back to such a process as a child that `wait` sees. One that starts as its child stays unseen.
    let flags = if task::adopts_orphans() { CLONE_PARENT } else { 0 };
    let mut launcher = || {
        // SAFETY: this process has a table of its own, and uses nothing else in it.
        unsafe { file::close_all_but(tether.as_ref()) };
        task::leave_session();
        let Ok(folders) = Folders::open(orders.store, family) else { return };
        let Some(tether) = &tether else { return count_as_missing(&folders, process, family) };
        // Other processes get one when the keeper first sees them, which for this one may be too late.
        let mut witness =
            orders.modules.onwards().any(Module::has_company).then(|| Witness::of(orders.process_id)).flatten();
        let mut keeper = || {
            // SAFETY: the keeper has its own copy of both, and never returns to their owners.
            let (folders, tether) = unsafe { (core::ptr::read(&folders), core::ptr::read(tether)) };
            // SAFETY: only the program's processes are to hold it.
            unsafe { memory::release(tether_page, PAGE) };
            start(Outfit {
                orders,
                family,
                program,
                command_line: command_line.clone(),
                folders,
                tether,
                witness: witness.take(),
            })
        };
        // SAFETY: the keeper gets its own memory, and signals are blocked.
        match unsafe { task::spawn(flags, &mut keeper) } {
            Ok(id) => _ = process.arena.control().keeper.fetch_or(id as u32, Ordering::SeqCst),
            Err(_) => count_as_missing(&folders, process, family),
        }
    };
    // SAFETY: we wait until it has ended, and signals are blocked.
    match without_libraries(orders, || unsafe { task::spawn(CLONE_VM | CLONE_VFORK, &mut launcher) }) {
        Ok(id) => task::reap(id),
        Err(_) => Folders::open(orders.store, family).iter().for_each(|it| count_as_missing(it, process, family)),
    }
    process.control().is_some_and(|control| control.keeper.load(Ordering::SeqCst) != 0)
}

/// Copying the mappings of libraries that the keeper never uses is much of what a short run would pay.
fn without_libraries<T>(orders: &Orders, fork: impl FnOnce() -> T) -> T {
    let [store, label] = [orders.store, orders.label].map(|text| text.as_ptr() as usize);
    let needed = [orders.image.start, glibc::vdso(), core::ptr::from_ref(orders) as usize, store, label];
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

fn count_as_missing(folders: &Folders, process: &Process, family: [u64; 2]) {
    let count = Count { since: clock::nanoseconds() / SECOND, runs: (!process.records_calls.get()).into() };
    _ = folders.runs.create(Name::missing(family, Cause::NoKeeper, count).as_c_str(), folders.modes.file);
}

fn start(mut outfit: Outfit) {
    static ROBUST_LIST: RobustList = RobustList::new();
    let control = outfit.orders.process.arena.control();
    control.keeper.fetch_or(task::id(), Ordering::SeqCst);
    ROBUST_LIST.register();
    ROBUST_LIST.watch(Some(&control.keeper));
    task::set_name(c"retrocheck");
    task::hide_memory();
    Resource::ProcessorTime.raise_limit();
    match memory::allocate(OWN_MEMORY) {
        // SAFETY: the memory is new, and `run` takes the outfit over.
        Ok(own) => unsafe {
            heap::start_with(own + STACK..own + OWN_MEMORY);
            task::continue_on(own + STACK, run, [&raw mut outfit as usize, own])
        },
        Err(_) => count_as_missing(&outfit.folders, outfit.orders.process, outfit.family),
    }
}

extern "C" fn run(outfit: usize, own: usize) {
    // SAFETY: `start` passed it, and never goes on.
    let outfit = unsafe { (outfit as *const Outfit).read() };
    let (arena, image) = (outfit.orders.process.arena.address(), outfit.orders.image.clone());
    let (has_executable, command_line) = (outfit.orders.process.has_executable.get(), outfit.command_line.clone());
    let mut keeper = Keeper::new(outfit);
    // An executable has only just begun, but the process that loads a library may be large.
    if !has_executable && keeper.unstored.is_none() && heap::is_within_start() {
        // SAFETY: the keeper has copied all that it needs to its heap, and has mapped nothing else.
        unsafe { release_all_but([image, arena..arena + EXTENT, own..own + OWN_MEMORY]) };
    }
    // Then nothing that looks for the program by its command line finds the keeper.
    keeper.run(|| {
        if has_executable {
            let start = command_line.start & !(PAGE - 1);
            // SAFETY: the keeper runs on a stack of its own.
            unsafe { memory::release(start, command_line.end.saturating_sub(start)) };
        }
    });
}

/// The rest is a copy of the program as it started.
///
/// # Safety
/// Nothing else may be used again.
unsafe fn release_all_but(mut kept: [Range<usize>; 3]) {
    kept.sort_unstable_by_key(|range| range.start);
    let mut start = 0;
    for range in kept.into_iter().chain(core::iter::once(ADDRESS_SPACE..ADDRESS_SPACE)) {
        // SAFETY: the caller gives it up.
        unsafe { memory::release(start, (range.start & !(PAGE - 1)).saturating_sub(start)) };
        start = range.end.next_multiple_of(PAGE);
    }
}
