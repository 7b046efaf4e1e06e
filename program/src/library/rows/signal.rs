//! `<signal.h>`.

use super::Effect::*;
use super::EffectClass::*;
use super::Returns::*;
use super::*;

pub(super) fn add(table: &mut Table) {
    let installers = "signal __sysv_signal sysv_signal ssignal";
    table.add(installers, "p:ip", Local, InputOrFailure, [Calls(1)]);
    // Of a set of signals, only the first word is sure to be written: the kernel has no more signals than that.
    let old_action = updates_parts(2, on_success(sizes::SIGACTION), RESULT.is_zero(), &[0..16, 136..140]);
    table.add("sigaction", "i:ipp", Local, Shape, old_action);
    table.add("siginterrupt", "i:ii", Local, Shape, []);

    let makes_set = |index| [initialises(arg(index), on_success(8)), updates(arg(index), on_success(sizes::SIGSET))];
    table.add("sigemptyset sigfillset", "i:p", Local, Shape, makes_set(0));
    table.add("sigaddset sigdelset", "i:pi", Local, Shape, [updates(arg(0), on_success(sizes::SIGSET))]);
    table.add("sigpending", "i:p", System, Shape, makes_set(0));
    table.add("sigismember", "i:pi", Local, InputOrFailure, []);
    table.add("sigprocmask pthread_sigmask", "i:ipp", Synchronising, Shape, makes_set(2));

    table.statuses(
        Synchronising,
        &[("kill killpg", "i:ii"), ("raise", "i:i"), ("pthread_kill", "i:li"), ("pause", "i:"), ("sigsuspend", "i:p")],
    );
    table.add("sigwait", "i:pp", Synchronising, Shape, [fills(arg(1), on_success(4))]);
    let describes = || [fills(arg(1), RESULT.more_than(0).then(sizes::SIGINFO))];
    table.add("sigwaitinfo", "i:pp", Synchronising, Shape, describes());
    table.add("sigtimedwait", "i:ppp", Synchronising, Shape, describes());
    table.add("__libc_current_sigrtmin __libc_current_sigrtmax", "i:", Pure, Shape, []);
    table.add("strsignal", "p:i", Local, borrowed("strsignal"), [returns_text()]);
    table.add("psignal", "v:ip", System, Nothing, []);
}
