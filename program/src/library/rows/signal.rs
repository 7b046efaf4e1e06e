//! `<signal.h>`.

use super::Effect::*;
use super::Manner::*;
use super::Returns::*;
use super::*;

pub(super) fn add(table: &mut Table) {
    let installers = "signal __sysv_signal sysv_signal ssignal";
    table.add(installers, "p:ip", Local, InputOrFailure, [Calls(1)]);
    table.add("sigaction", "i:ipp", Local, Shape, [updates(arg(2), on_success(sizes::SIGACTION))]);
    table.add("siginterrupt", "i:ii", Local, Shape, []);

    let changes_set = || [updates(arg(0), on_success(sizes::SIGSET))];
    table.add("sigemptyset sigfillset", "i:p", Local, Shape, changes_set());
    table.add("sigaddset sigdelset", "i:pi", Local, Shape, changes_set());
    table.add("sigpending", "i:p", System, Shape, changes_set());
    table.add("sigismember", "i:pi", Local, InputOrFailure, []);
    let old_mask = [updates(arg(2), on_success(sizes::SIGSET))];
    table.add("sigprocmask pthread_sigmask", "i:ipp", Synchronising, Shape, old_mask);

    table.statuses(
        Synchronising,
        &[("kill killpg", "i:ii"), ("raise", "i:i"), ("pthread_kill", "i:li"), ("pause", "i:"), ("sigsuspend", "i:p")],
    );
    table.add("sigwait", "i:pp", Synchronising, Shape, [fills(arg(1), on_success(4))]);
    table.add("__libc_current_sigrtmin __libc_current_sigrtmax", "i:", Pure, Shape, []);
    table.add("strsignal", "p:i", Local, borrowed("strsignal"), [returns_text()]);
    table.add("psignal", "v:ip", System, Nothing, []);
}
