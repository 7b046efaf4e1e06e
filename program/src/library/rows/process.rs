//! Processes and jumps: `fork`, `exec`, `<spawn.h>`, `<sys/wait.h>`, `<sys/resource.h>` and `<setjmp.h>`.

use super::Effect::*;
use super::EffectClass::*;
use super::Returns::*;
use super::*;

pub(super) fn add(table: &mut Table) {
    table.add("longjmp _longjmp siglongjmp __longjmp_chk", "v:pi", Pure, Nothing, [Jumps]);
    let registers = writes(Content::Opaque, arg(0).plus(sizes::CONTEXT_REGISTERS), sizes::REGISTERS);
    table.add("makecontext", "v:ppi.", Pure, Nothing, [Calls(1), registers]);
    // These rows are for a call that fails, or whose switch the trace does not show.
    table.add("setcontext", "i:p", System, Shape, [Stops]);
    table.add("swapcontext", "i:pp", System, Shape, [Stops]);
    table.add("_exit _Exit", "v:i", System, Nothing, []);

    table.add("fork vfork setsid", "i:", System, Sign, []);
    table.add("system", "i:p", System, Sign, []);
    table.statuses(
        System,
        &[
            ("execl execlp execle", "i:pp."),
            ("execv execvp", "i:pp"),
            ("execve execvpe", "i:ppp"),
            ("fexecve", "i:ipp"),
            ("setpgid", "i:ii"),
            ("setrlimit setrlimit64", "i:ip"),
            ("setpriority", "i:iii"),
            ("sched_yield", "i:"),
        ],
    );
    table.add("getpid getppid getpgrp gettid", "i:", Pure, InputBetween(0, i32::MAX as u64), []);
    table.add("getpgid getsid", "i:i", Local, Sign, []);
    table.add("getpriority", "i:ii", Local, InputOrFailure, []);
    table.add("nice", "i:i", Local, InputOrFailure, []);

    let reaped = |index, size| fills(arg(index), RESULT.more_than(0).then(size));
    table.add("wait", "i:p", System, Sign, [reaped(0, 4)]);
    table.add("waitpid", "i:ipi", System, Sign, [reaped(1, 4)]);
    table.add("wait3", "i:pip", System, Sign, [reaped(0, 4), reaped(2, sizes::RUSAGE)]);
    table.add("wait4", "i:ipip", System, Sign, [reaped(1, 4), reaped(3, sizes::RUSAGE)]);
    table.add("waitid", "i:iipi", System, Shape, [updates(arg(2), sizes::SIGINFO)]);
    table.add("getrusage", "i:ip", Local, Shape, [fills(arg(1), on_success(sizes::RUSAGE))]);
    table.add("getrlimit getrlimit64", "i:ip", Local, Shape, [fills(arg(1), on_success(sizes::RLIMIT))]);
    table.add("prlimit prlimit64", "i:iipp", System, Shape, [fills(arg(3), on_success(sizes::RLIMIT))]);

    table.add("posix_spawn posix_spawnp", "i:pppppp", System, Shape, [fills(arg(0), on_success(4))]);
    for (names, signature, size) in [
        ("posix_spawn_file_actions_init posix_spawn_file_actions_destroy", "i:p", sizes::FILE_ACTIONS),
        ("posix_spawn_file_actions_addclose", "i:pi", sizes::FILE_ACTIONS),
        ("posix_spawn_file_actions_adddup2", "i:pii", sizes::FILE_ACTIONS),
        ("posix_spawn_file_actions_addopen", "i:pipii", sizes::FILE_ACTIONS),
        ("posix_spawnattr_init posix_spawnattr_destroy", "i:p", sizes::SPAWN_ATTRIBUTES),
        ("posix_spawnattr_setflags", "i:ps", sizes::SPAWN_ATTRIBUTES),
    ] {
        table.add(names, signature, Local, Shape, [uses(0, size)]);
    }
    // The whole set is copied, though `sigemptyset` initialises only its first word.
    for (name, offset) in
        [("posix_spawnattr_setsigdefault", sizes::SPAWN_DEFAULTS), ("posix_spawnattr_setsigmask", sizes::SPAWN_MASK)]
    {
        table.add(name, "i:pp", Local, Shape, [copies(arg(0).plus(offset), arg(1), sizes::SIGSET.into())]);
    }
}
