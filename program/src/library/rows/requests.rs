//! The common requests of `ioctl`, `prctl` and `syscall`.

use super::EffectClass::*;
use super::Returns::*;
use super::sizes::*;
use super::*;

pub(super) fn add(table: &mut Table) {
    table.requests("ioctl", "i:il.", devices());
    table.requests("prctl", "i:i.", process());
    table.requests("syscall", "l:l.", system_calls());
}

/// A request that one argument tells.
fn request(argument: u8, values: &[i64], row: Row) -> Request {
    Request { conditions: vec![Condition::among(argument, values)], row }
}

/// Only requests that mean the same for every kind of file.
fn devices() -> Vec<Request> {
    let with_pointer = |values, effect| request(1, values, new_row("i:ilp.", System, Shape, [effect]));
    vec![
        request(1, &[FIOCLEX, FIONCLEX, TIOCSCTTY, TIOCNOTTY], new_row("i:il.", System, Shape, [])),
        with_pointer(&[FIONBIO, FIOASYNC, TIOCSWINSZ, TIOCSPGRP], sends(2)),
        with_pointer(&[FIONREAD, TIOCOUTQ], writes(Content::Shape, arg(2), on_success(4))),
        with_pointer(&[TIOCGPGRP, TIOCGPTN], fills(arg(2), on_success(4))),
        with_pointer(&[TIOCGWINSZ], fills(arg(2), on_success(WINSIZE))),
        with_pointer(&[TCGETS], fills(arg(2), on_success(KERNEL_TERMIOS))),
    ]
}

fn process() -> Vec<Request> {
    let settings = [
        PR_SET_PDEATHSIG,
        PR_GET_DUMPABLE,
        PR_SET_DUMPABLE,
        PR_GET_KEEPCAPS,
        PR_SET_KEEPCAPS,
        PR_CAPBSET_READ,
        PR_CAPBSET_DROP,
        PR_SET_CHILD_SUBREAPER,
        PR_SET_NO_NEW_PRIVS,
        PR_GET_NO_NEW_PRIVS,
        PR_SET_THP_DISABLE,
        PR_GET_THP_DISABLE,
    ];
    let stores = |length| new_row("i:ip.", Local, Shape, [fills(arg(1), on_success(length))]);
    vec![
        request(0, &settings, new_row("i:i.", Local, Shape, [])),
        request(0, &[PR_SET_NAME], new_row("i:ip.", Local, Shape, [])),
        // The manual page has the name cast to a number.
        request(0, &[PR_SET_NAME], new_row("i:il.", Local, Shape, [])),
        request(0, &[PR_GET_NAME], stores(THREAD_NAME)),
        request(0, &[PR_GET_PDEATHSIG, PR_GET_CHILD_SUBREAPER], stores(4)),
    ]
}

fn system_calls() -> Vec<Request> {
    // The other operations of a futex write to its word.
    let waits_or_wakes = Condition {
        mask: i64::from(u32::MAX) & !(FUTEX_PRIVATE_FLAG | FUTEX_CLOCK_REALTIME),
        ..Condition::among(2, &[FUTEX_WAIT, FUTEX_WAKE, FUTEX_WAIT_BITSET, FUTEX_WAKE_BITSET])
    };
    let orders_threads = || new_row("l:l.", Synchronising, Shape, []);
    let clock = [fills(arg(2), on_success(TIMESPEC))];
    vec![
        request(0, &[SYS_GETPID, SYS_GETTID], new_row("l:l.", Local, Sign, [])),
        request(0, &[SYS_SCHED_YIELD, SYS_PIDFD_OPEN], new_row("l:l.", System, Shape, [])),
        request(0, &[SYS_TGKILL, SYS_MEMBARRIER], orders_threads()),
        Request { conditions: vec![Condition::among(0, &[SYS_FUTEX]), waits_or_wakes], row: orders_threads() },
        request(0, &[SYS_MEMFD_CREATE], new_row("l:lp.", System, Shape, [])),
        request(0, &[SYS_GETRANDOM], new_row("l:lp.", System, Shape, [fills(arg(1), RESULT.if_positive())])),
        request(0, &[SYS_CLOCK_GETTIME], new_row("l:lip.", Local, Shape, clock)),
        // There is padding after each name.
        request(0, &[SYS_GETDENTS], new_row("l:lip.", System, Shape, [updates(arg(2), RESULT.if_positive())])),
    ]
}
