//! The bytes that a call takes in as data. It may hand them back later, and with them any pointer that is among them.

use super::{Table, arg, sizes};
use crate::library::{Effect, EffectClass, Intake, Quantity, Returns, Row, Sent};

pub(super) fn set(table: &mut Table) {
    let mut record = |names: &str, argument: u8, length: Quantity| {
        for name in names.split_whitespace() {
            let intake = &mut table.0.get_mut(name).expect("a function that takes a record has a row").intake;
            intake.retain(|it| *it != Intake::Text(argument));
            intake.push(Intake::Record { argument, length: length.clone() });
        }
    };
    record("localtime gmtime localtime_r gmtime_r ctime ctime_r", 0, 8.into());
    // The name of the zone comes after the numbers. It is followed, but the pointer itself is not put out.
    record("asctime asctime_r", 0, sizes::TM_ZONE.into());
    record("strftime", 3, sizes::TM_ZONE.into());
    record("nanosleep thrd_sleep", 0, sizes::TIMESPEC.into());
    record("clock_nanosleep", 2, sizes::TIMESPEC.into());
    record("setitimer", 1, sizes::ITIMER.into());
    record("timerfd_settime", 2, sizes::ITIMER.into());
    record("utime", 1, sizes::UTIMBUF.into());
    record("utimes futimes", 1, (2 * sizes::TIMEVAL).into());
    record("futimens", 1, (2 * sizes::TIMESPEC).into());
    record("utimensat", 2, (2 * sizes::TIMESPEC).into());

    record("fsetpos fsetpos64", 1, sizes::FPOS.into());
    record("setrlimit setrlimit64", 1, sizes::RLIMIT.into());
    record("prlimit prlimit64", 2, sizes::RLIMIT.into());
    record("sched_setaffinity pthread_setaffinity_np", 2, arg(1));
    record("setgroups", 1, arg(0).times(4));
    record("tcsetattr", 2, sizes::TERMIOS.into());
    record("sigaction", 1, sizes::SIGACTION.into());
    record("sigprocmask pthread_sigmask signalfd", 1, sizes::SIGSET.into());
    record("sigismember", 0, sizes::SIGSET.into());
    record("rand_r", 0, 4.into());

    record("bind connect", 1, arg(2));
    record("getnameinfo", 0, arg(1));
    record("sendto", 4, arg(5));
    record("setsockopt", 3, arg(4));
    record("inet_ntop", 1, Quantity::from(16).minus(arg(0).equals(sizes::INET).then(12)));
}

/// A pointer that a row says nothing else about is taken for a string, such as a path, a name or a format.
pub(super) fn strings(row: &Row) -> Vec<Intake> {
    // Like a comparison, the reading of a numeral gives too little of its bytes to rebuild a pointer.
    if row.effect_class < EffectClass::Local || matches!(row.returns, Returns::Computed(_)) {
        return Vec::new();
    }
    let parameters = (0..).zip(row.signature.bytes().skip("v:".len()));
    let pointers = parameters.filter_map(|(index, letter)| (letter == b'p').then_some(index));
    pointers.filter(|&index| !is_described(row, index)).map(Intake::Text).collect()
}

fn is_described(row: &Row, argument: u8) -> bool {
    use Effect::*;
    let describes = |effect: &Effect| match effect {
        Fills { at, .. } | Havocs { at, .. } | Points { at, .. } => *at == arg(argument),
        Reads { at, .. } | Sends(Sent::Bytes(at) | Sent::Text(at)) => *at == argument,
        Echoes(at) | Frees(at) | Keeps(at) | Shares(at) | Calls(at) => *at == argument,
        Scatters(_) => argument == 1,
        Unmaps | Protects | Advises | OpensBuffer => argument == 0,
        GrowsLine | OpensGrowing { .. } => argument < 2,
        _ => false,
    };
    let is_behind_result = match row.returns {
        Returns::Resized { .. } | Returns::Mapping => argument == 0,
        Returns::ArgumentOrNull(index) => index == argument && row.effects.iter().any(writes_result),
        _ => false,
    };
    is_behind_result || row.effects.iter().any(describes)
}

fn writes_result(effect: &Effect) -> bool {
    matches!(effect, Effect::Fills { at: Quantity::Result, .. })
}
