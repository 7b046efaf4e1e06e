//! `<time.h>` and `<sys/time.h>`.

use super::Effect::*;
use super::EffectClass::*;
use super::Returns::*;
use super::*;

pub(super) fn add(table: &mut Table) {
    clocks(table);
    calendar(table);
}

fn clocks(table: &mut Table) {
    table.add("time", "l:p", Local, Input, [Echoes(0)]);
    table.add("clock", "l:", Local, Input, []);
    table.add("difftime", "d:ll", Pure, Input, []);
    table.add("times", "l:p", Local, Input, [fills(arg(0), sizes::TMS)]);
    let with_zone = [fills(arg(0), on_success(sizes::TIMEVAL)), fills(arg(1), on_success(8))];
    table.add("gettimeofday", "i:pp", Local, Shape, with_zone);
    table.add("clock_gettime clock_getres", "i:ip", Local, Shape, [fills(arg(1), on_success(sizes::TIMESPEC))]);
    table.add("timespec_get", "i:pi", Local, Shape, [fills(arg(0), RESULT.then(sizes::TIMESPEC))]);

    let remainder = |index| [updates(arg(index), RESULT.then(sizes::TIMESPEC))];
    table.add("nanosleep", "i:pp", System, Shape, remainder(1));
    table.add("clock_nanosleep", "i:iipp", System, Shape, remainder(3));
    table.add("usleep", "i:i", System, Shape, []);
    table.add("sleep alarm", "i:i", System, Sign, []);
    table.add("setitimer", "i:ipp", System, Shape, [fills(arg(2), on_success(sizes::ITIMER))]);
    table.add("getitimer", "i:ip", Local, Shape, [fills(arg(1), on_success(sizes::ITIMER))]);
}

/// Sets each member of a `struct tm` if `condition` is not 0. There is padding after `tm_isdst`.
fn breaks_down(index: u8, condition: Quantity) -> Vec<Effect> {
    [updates_parts(index, sizes::TM, condition, &[0..36, 40..sizes::TM]), vec![TIME_ZONE]].concat()
}

fn calendar(table: &mut Table) {
    table.add("tzset", "v:", Local, Nothing, [TIME_ZONE]);
    let broken_down = [fills(RESULT, unless_null(sizes::TM)), TIME_ZONE];
    table.add("localtime gmtime", "p:p", Local, borrowed("tm"), broken_down);
    // A year that does not fit is noticed when part of the answer has been stored.
    table.add("localtime_r gmtime_r", "p:pp", Local, ArgumentOrNull(1), breaks_down(1, RESULT.is_not_zero()));
    table.add("mktime timegm timelocal", "l:p", Local, InputOrFailure, breaks_down(0, RESULT.equals(-1).is_zero()));

    table.add("asctime", "p:p", Local, borrowed("asctime"), [returns_text()]);
    let by_localtime = [Overwrites { pool: "tm", owner: None }, returns_text(), TIME_ZONE];
    table.add("ctime", "p:p", Local, borrowed("asctime"), by_localtime);
    let into_buffer = [havocs(arg(1), RESULT.is_zero().then(26)), returns_text(), TIME_ZONE];
    table.add("asctime_r ctime_r", "p:pp", Local, ArgumentOrNull(1), into_buffer);

    let formats = [
        bounds(RESULT.then(RESULT.plus(1)), 0, arg(1)),
        havocs(arg(0), RESULT.is_zero().then(arg(1))),
        writes(Content::Terminated, arg(0), RESULT.then(RESULT.plus(1))),
        TIME_ZONE,
    ];
    table.add("strftime", "l:plpp", Local, Shape, formats);
    table.add("strptime", "p:ppp", Local, Inside(0), [updates(arg(2), sizes::TM), TIME_ZONE]);
}
