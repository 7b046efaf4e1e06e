//! Modules come and go: the first starts the recording, and later ones join it.

use crate::archive::{Archive, FirstArchives};
use crate::arena::{Buffer, LARGE_EXTENT, Notice, SMALL_EXTENT, flags};
use crate::format::missing::Cause;
use crate::format::{self, MAX_MODULES};
use crate::keeper::{self, LaunchParameters};
use crate::module::Module;
use crate::process::{Guard, Process};
use crate::settings::Settings;
use crate::system::task::{self, Resource, SignalsBlocked};
use crate::system::{elf, glibc, tcb, unique_id};
use crate::thread::Thread;
use crate::{ending, fork, joining, waiting};

/// An event has 29 bits for a function's number.
const MAX_FUNCTIONS: usize = 1 << 29;
/// A limit on the address space of which the arena is less than a hundredth.
const AMPLE_SPACE: u64 = 1 << 30;

/// Gives the process, after making this copy's module a part of it if it is not yet.
#[inline]
pub fn register() -> &'static Process {
    let module = Module::own();
    module.process.get().filter(|_| module.is_registered()).unwrap_or_else(register_own)
}

#[cold]
fn register_own() -> &'static Process {
    // The thread remembers a process whose modules have all been unloaded.
    let mut running = Thread::current().process.get();
    elf::for_each_object(|object| running = Module::of(object).and_then(|it| it.process.get()).or(running));
    let Some(process) = running else { return start() };
    add_late(process, Module::own());
    process
}

pub extern "C" fn at_load() {
    let (process, module) = (register(), Module::own());
    module.extent().into_iter().for_each(|extent| process.extents.add(extent));
    if !module.is_shared_library() || !process.has_executable.get() {
        glibc::at_fork(fork::before, fork::in_child);
    }
}

pub extern "C" fn at_unload() {
    let (process, module) = (register(), Module::own());
    if module.is_shared_library() {
        module.extent().into_iter().for_each(|extent| process.extents.remove(extent));
        joining::delete_thread_key_of(process, module);
        if process.loaded_modules.add(-1) == 1 {
            ending::at_exit(0);
        }
    // The destructors of shared libraries are still to come, and a handler that is added now runs after them.
    } else if !glibc::at_exit(ending::at_exit) {
        ending::at_exit(0);
    }
}

/// Takes in all the modules that are loaded by now, so that the keeper finds their archives in its own memory.
fn start() -> &'static Process {
    let _blocked = SignalsBlocked::new();
    let (first, image) = chain_modules();
    let records_calls = first.onwards().any(Module::records_calls);
    let settings = Settings::read().filter(|settings| records_calls || settings.is_sampled(unique_id));
    // `mlockall` fails unless all that is mapped fits the limit on locked memory, which is 8 MiB by default.
    let is_cramped = || first.onwards().any(Module::locks_memory) || Resource::AddressSpace.limit() < AMPLE_SPACE;
    let extent = settings.map_or(0, |_| if is_cramped() { SMALL_EXTENT } else { LARGE_EXTENT });
    let allocated = [extent, 0].into_iter().find_map(|extent| Some((Process::allocate(settings, extent)?, extent)));
    // Without even scratch memory no recorded code can run.
    let (process, extent) = allocated.expect("some memory is left");

    first.onwards().for_each(|module| number(process, module));
    process.has_executable.set(!first.is_shared_library());
    process.main_thread.set(task::process_id() as usize);
    // SAFETY: `allocate` made that room for it.
    let has_arena =
        extent > 0 && tcb::is_as_expected() && unsafe { process.arena.create(process.arena_room(), extent) }.is_ok();
    process.is_recording.set(has_arena);
    let started = joining::found(process);
    if let Some(settings) = settings {
        let label = glibc::variable(b"RETROCHECK_LABEL=").unwrap_or_default();
        let store = glibc::variable(b"RETROCHECK_STORE=").or_else(|| first.onwards().find_map(Module::built_in_store));
        let store = store.unwrap_or(format::DEFAULT_STORE.as_bytes());
        process.lock().iter().for_each(|guard| process.labels.set_own(label, guard));
        // SAFETY: nobody else has seen the process yet.
        let bindings = unsafe { process.first_bindings.find(|_| true, crate::bindings::inherited_input()) };
        process.module_count.add(bindings.is_some().into());
        let parameters = LaunchParameters {
            process,
            settings,
            records_calls,
            process_id: process.main_thread.get() as u32,
            first_thread: tcb::thread_id(),
            store,
            label,
            started,
            archives: FirstArchives { modules: first, bindings },
            image,
        };
        process.is_recording.set(keeper::launch(&parameters));
    }
    if first.onwards().any(Module::reads_mappings) && glibc::is_single_threaded() {
        // SAFETY: signals are blocked, and there is no other thread.
        unsafe { tcb::move_out_of_anonymous_memory() };
    }
    elf::for_each_object(|object| note_library(process, object));
    process.observation.mappings.note_heap();
    first.onwards().for_each(|module| attach(process, module));
    process
}

/// One that is neither libc nor recorded may have namesakes of libc's functions.
fn note_library(process: &Process, object: &elf::Object) {
    if !glibc::owns(object) && Module::of(object).is_none() {
        process.has_float_modes.set(true);
        process.observation.make_porous();
        if crate::bindings::defines_allocator(object) {
            process.observation.note_allocator();
        }
    }
}

/// Gives the first module, and the addresses of the executable or library that this code is part of.
fn chain_modules() -> (&'static Module, core::ops::Range<usize>) {
    let own = Module::own();
    let (mut first, mut last, mut image) = (None, None::<&Module>, 0..0);
    elf::for_each_object(|object| {
        if let Some(module) = Module::within(object) {
            last.replace(module).inspect(|last| last.next.set(Some(module)));
            first.get_or_insert(module);
        }
        if own.lies_in(object) {
            image = object.extent();
        }
    });
    (first.unwrap_or(own), image)
}

fn number(process: &Process, module: &Module) {
    process.function_count.set(module.number_functions(process.function_count.get() as u64) as usize);
    process.module_count.add(1);
    process.loaded_modules.add(1);
    if !process.has_entered.get() && module.records_calls() {
        process.records_calls.set(true);
    }
}

/// From here on, the module's code goes straight to the thread's state.
fn attach(process: &'static Process, module: &Module) {
    if module.has_company() {
        process.may_be_filtered.set(true);
    }
    if module.logs_inputs() {
        process.observation.logs_inputs.set(true);
    }
    if module.has_unrecorded_code() || !process.has_executable.get() {
        process.observation.open();
        process.observation.note_unknown_code();
    }
    if module.has_allocator() {
        process.observation.note_allocator();
    }
    // Replay doubts what a handler writes from the start of the run.
    if module.handles_signals() {
        process.observation.has_handlers.set(true);
    }
    if module.is_porous() || process.records_calls.get() {
        process.observation.make_porous();
    }
    // Unrecorded code may have namesakes of libc's functions.
    if module.has_company() || module.sets_float_mode() {
        process.has_float_modes.set(true);
    }
    if module.uses_long_double() {
        process.uses_long_double.set(true);
    }
    module.process.set(Some(process));
    module.state_offset.set(tcb::UNUSED);
}

fn add_late(process: &'static Process, module: &'static Module) {
    let thread = Thread::current();
    process.may_be_filtered.set(true);
    // In a forked child, joining writes to streams, and this copy of that code finds the process by its own module.
    module.process.set(Some(process));
    joining::ensure(process, thread);
    match process.lock() {
        _ if module.is_registered() => {}
        Some(guard) => {
            if process.loaded_modules.get() == 0 {
                joining::begin_anew(process, thread, &guard);
            }
            number(process, module);
            if let Err(cause) = announce(process, thread, module, &guard) {
                give_up(process, thread, cause);
            }
            attach(process, module);
        }
        None => {
            give_up(process, thread, Cause::NoMemory);
            attach(process, module);
        }
    }
}

/// The process's streams would name functions that the store does not have.
fn give_up(process: &Process, thread: &Thread, cause: Cause) {
    thread.lose(process, cause);
    process.is_recording.set(false);
}

fn announce(process: &'static Process, thread: &Thread, module: &'static Module, guard: &Guard) -> Result<(), Cause> {
    if !process.is_recording.get() {
        return Ok(());
    }
    // SAFETY: we hold the lock, and are done with the list before we let go.
    let bindings = unsafe { process.late_bindings.find(|other| core::ptr::eq(other, module), None) };
    let is_new = |id| process.late_modules().all(|known| known != id);
    let bindings = bindings.filter(|bindings| is_new(bindings.id()));
    process.module_count.add(bindings.is_some().into());
    if process.module_count.get() > MAX_MODULES || process.function_count.get() > MAX_FUNCTIONS {
        return Err(Cause::TooManyModules);
    }
    [Archive::Module(module)].into_iter().chain(bindings).try_for_each(|archive| send(process, thread, archive, guard))
}

fn send(process: &Process, thread: &Thread, archive: Archive, guard: &Guard) -> Result<(), Cause> {
    let (id, archive_size) = (archive.id(), archive.size().unwrap_or(Notice::STRIPPED));
    waiting::post(process, thread, Notice::Module { id, archive_size }, &[])?;
    process.add_late_module(id, guard);
    waiting::until_stored(process, thread)?;
    if !thread.lifeline.get().is_some_and(|lifeline| lifeline.lower(flags::ARCHIVE_WANTED)) {
        return Ok(());
    }
    archive.write(|piece| {
        piece.chunks(Buffer::ROOM).try_for_each(|bytes| waiting::post(process, thread, Notice::Archive, bytes))
    })?;
    waiting::until_stored(process, thread)
}
