//! Starting a process, and what a process can change about itself.

use core::arch::asm;
use core::ffi::CStr;

use super::file::File;
use super::{Errno, syscall};

pub const SYS_RT_SIGPROCMASK: usize = 14;
const SYS_GETPID: usize = 39;
const SYS_CLONE: usize = 56;
const SYS_WAIT4: usize = 61;
const SYS_SETPGID: usize = 109;
const SYS_SETSID: usize = 112;
const SYS_SCHED_SETPARAM: usize = 142;
const SYS_SCHED_GETPARAM: usize = 143;
pub const SYS_PRCTL: usize = 157;
const SYS_GETTID: usize = 186;
pub const SYS_EXIT_GROUP: usize = 231;
const SYS_PRLIMIT64: usize = 302;

const SIG_SETMASK: usize = 2;
const WAIT_FOR_CLONE: usize = 0x8000_0000;
const PR_SET_DUMPABLE: usize = 4;
const PR_SET_NAME: usize = 15;
const PR_GET_CHILD_SUBREAPER: usize = 37;

pub const CLONE_VM: usize = 0x100;
pub const CLONE_VFORK: usize = 0x4000;
pub const CLONE_PARENT: usize = 0x8000;

#[derive(Clone, Copy)]
pub enum Resource {
    ProcessorTime = 0,
    FileSize = 1,
    Descriptors = 7,
    AddressSpace = 9,
}

/// The calling thread's.
pub fn id() -> u32 {
    // SAFETY: it takes no arguments.
    unsafe { syscall(SYS_GETTID, []) }.unwrap_or(0) as u32
}

pub fn process_id() -> u32 {
    // SAFETY: it takes no arguments.
    unsafe { syscall(SYS_GETPID, []) }.unwrap_or(0) as u32
}

/// Runs `body` in a new process, further down the same stack, and gives that process's id. It sends no signal when it
/// ends, so `wait` passes it by.
///
/// # Safety
/// With [`CLONE_VM`], the flags must have [`CLONE_VFORK`] too. Signals must be blocked.
pub unsafe fn spawn(flags: usize, mut body: &mut dyn FnMut()) -> Result<usize, Errno> {
    extern "C" fn run(body: &mut &mut dyn FnMut()) -> ! {
        body();
        exit()
    }
    let answer;
    // SAFETY: the child never comes back into this frame, and a parent that shares its stack waits until it has ended.
    unsafe {
        asm!(
            "syscall", "test rax, rax", "jnz 2f", "mov rdi, rdx", "call {run}", "2:",
            run = sym run,
            inlateout("rax") SYS_CLONE => answer, in("rdi") flags, in("rsi") 0, in("rdx") &raw mut body,
            lateout("rcx") _, lateout("r11") _,
        );
    }
    Errno::check(answer)
}

/// As [`spawn`], on the stack below `top`.
///
/// # Safety
/// `top` must be aligned to 16 bytes, with enough writable memory below it that nothing else uses. Signals must be blocked.
pub unsafe fn spawn_on(flags: usize, top: usize, body: extern "C" fn(usize), argument: usize) -> Result<usize, Errno> {
    let answer;
    // SAFETY: the child never comes back into this frame.
    unsafe {
        asm!(
            "syscall", "test rax, rax", "jnz 2f", "mov rdi, rdx", "call r9", "call {exit}", "2:",
            exit = sym exit,
            inlateout("rax") SYS_CLONE => answer, in("rdi") flags, in("rsi") top, in("rdx") argument, in("r9") body,
            lateout("rcx") _, lateout("r11") _,
        );
    }
    Errno::check(answer)
}

/// Gives 0 in the child.
///
/// # Safety
/// The process must have one thread, and use nothing of libc.
pub unsafe fn fork() -> Result<usize, Errno> {
    // SAFETY: the child has a copy of all that the caller uses.
    unsafe { syscall(SYS_CLONE, [0]) }
}

/// Waits for a process from [`spawn`].
pub fn reap(child: usize) {
    // SAFETY: it is given no pointers.
    _ = unsafe { syscall(SYS_WAIT4, [child, 0, WAIT_FOR_CLONE]) };
}

pub extern "C" fn exit() -> ! {
    loop {
        // SAFETY: it takes no pointers.
        _ = unsafe { syscall(SYS_EXIT_GROUP, [0]) };
    }
}

/// Whether the kernel gives this process its orphaned descendants as children.
pub fn adopts_orphans() -> bool {
    let mut is_subreaper = 0_i32;
    // SAFETY: it writes an int.
    _ = unsafe { syscall(SYS_PRCTL, [PR_GET_CHILD_SUBREAPER, &raw mut is_subreaper as usize]) };
    is_subreaper != 0 || process_id() == 1
}

/// As after `unshare --pid`. The next child may then be the first of its namespace, which ends when that child does.
pub fn has_children_in_other_namespace() -> bool {
    let namespace = |path| File::HERE.status(path).map(|status| status.inode);
    // Older kernels have no file for a namespace that is still empty.
    namespace(c"/proc/self/ns/pid").is_ok_and(|own| namespace(c"/proc/self/ns/pid_for_children") != Ok(own))
}

/// A real-time thread that spins never gives way to one of its own priority.
pub fn outrank_if_real_time() {
    let mut priority = 0_i32;
    // SAFETY: `struct sched_param` is an int, which is 0 under any other policy.
    unsafe {
        _ = syscall(SYS_SCHED_GETPARAM, [0, &raw mut priority as usize]);
        if priority > 0 {
            _ = syscall(SYS_SCHED_SETPARAM, [0, [priority + 1].as_ptr() as usize]);
        }
    }
}

/// A signal to the program's group no longer reaches this process.
pub fn leave_process_group() {
    // SAFETY: it takes no pointers.
    _ = unsafe { syscall(SYS_SETPGID, [0, 0]) };
}

/// The same for its session, if this process does not lead a group.
pub fn leave_session() {
    // SAFETY: it takes no arguments.
    _ = unsafe { syscall(SYS_SETSID, []) };
}

pub fn set_name(name: &CStr) {
    // SAFETY: it reads a C string.
    _ = unsafe { syscall(SYS_PRCTL, [PR_SET_NAME, name.as_ptr() as usize]) };
}

/// No core dump or unprivileged debugger gets this process's memory.
pub fn hide_memory() {
    // SAFETY: it takes no pointers.
    _ = unsafe { syscall(SYS_PRCTL, [PR_SET_DUMPABLE, 0]) };
}

impl Resource {
    /// The soft limit and the hard one.
    fn limits(self) -> [u64; 2] {
        let mut limits = [0; 2];
        // SAFETY: it writes a `struct rlimit`.
        _ = unsafe { syscall(SYS_PRLIMIT64, [0, self as usize, 0, limits.as_mut_ptr() as usize]) };
        limits
    }

    pub fn limit(self) -> u64 {
        self.limits()[0]
    }

    pub fn raise_limit(self) {
        let [_, hard] = self.limits();
        // SAFETY: it reads a `struct rlimit`.
        _ = unsafe { syscall(SYS_PRLIMIT64, [0, self as usize, [hard, hard].as_ptr() as usize, 0]) };
    }
}

/// While it lives, no signal handler runs on this thread.
pub struct SignalsBlocked {
    previous: u64,
}

impl SignalsBlocked {
    pub fn new() -> Self {
        Self { previous: swap_signal_mask(u64::MAX) }
    }
}

impl Drop for SignalsBlocked {
    fn drop(&mut self) {
        swap_signal_mask(self.previous);
    }
}

fn swap_signal_mask(mask: u64) -> u64 {
    let mut previous = 0_u64;
    // SAFETY: both masks have the eight bytes that it is told of.
    _ = unsafe { syscall(SYS_RT_SIGPROCMASK, [SIG_SETMASK, &raw const mask as usize, &raw mut previous as usize, 8]) };
    previous
}
