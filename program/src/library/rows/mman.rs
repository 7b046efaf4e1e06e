//! `<sys/mman.h>` and `<dlfcn.h>`.

use super::Effect::*;
use super::EffectClass::*;
use super::Returns::*;
use super::*;

pub(super) fn add(table: &mut Table) {
    table.add("mmap mmap64", "p:pliiil", System, Mapping, []);
    table.add("munmap", "i:pl", System, Shape, [Unmaps]);
    table.add("mprotect", "i:pli", System, Shape, [Protects]);
    table.add("madvise", "i:pli", System, Shape, [Advises]);
    // With a fifth argument, it replaces other memory too.
    table.add("mremap", "p:plli", System, SharedMemory, [Shares(0)]);
    table.add("shmat", "p:ipi", System, SharedMemory, [Shares(1)]);
    table.statuses(
        System,
        &[
            ("msync posix_madvise", "i:pli"),
            ("mlock munlock", "i:pl"),
            ("mlockall", "i:i"),
            ("munlockall", "i:"),
            ("shm_open", "i:pii"),
            ("shm_unlink shmdt", "i:p"),
            ("memfd_create", "i:pi"),
        ],
    );

    // Loading runs constructors, and a name that is looked up may be any public one.
    table.add("dlopen", "p:pi", System, Handle, [RunsAnything]);
    table.add("dlclose", "i:p", System, Shape, [RunsAnything]);
    table.add("dlsym", "p:pp", System, Foreign, [RunsAnything]);
    table.add("dlerror", "p:", Local, borrowed("dlerror"), [returns_text()]);
}
