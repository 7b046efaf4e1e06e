//! `<unistd.h>`, with terminals and the names of the machine.

use super::Effect::*;
use super::EffectClass::*;
use super::Returns::*;
use super::*;

pub(super) fn add(table: &mut Table) {
    let transfers = || Transfers { descriptor: Some(0), at: 1, stored: RESULT.if_positive(), room: arg(2) };
    let received = || [counts_up_to(2), transfers(), fills(arg(1), RESULT.if_positive())];
    table.add("read", "l:ipl", System, Shape, received());
    table.add("pread pread64 __read_chk", "l:ipll", System, Shape, received());
    table.add("__pread_chk __pread64_chk", "l:iplll", System, Shape, received());
    table.add("write", "l:ipl", System, Shape, [counts_up_to(2), sends(1)]);
    table.add("pwrite pwrite64", "l:ipll", System, Shape, [counts_up_to(2), sends(1)]);
    table.add("pipe", "i:p", System, Shape, [descriptors(0)]);
    table.add("pipe2", "i:pi", System, Shape, [descriptors(0)]);
    table.add("sync", "v:", System, Nothing, []);
    table.statuses(
        System,
        &[
            ("close dup fsync fdatasync fchdir isatty tcdrain grantpt unlockpt posix_openpt", "i:i"),
            ("dup2 tcflush tcsetpgrp", "i:ii"),
            ("dup3", "i:iii"),
            ("lseek lseek64", "l:ili"),
            ("tcsetattr", "i:iip"),
        ],
    );
    // There is padding before the speeds.
    let settings = updates_parts(1, on_success(sizes::TERMIOS), RESULT.is_zero(), &[0..49, 52..sizes::TERMIOS]);
    table.add("tcgetattr", "i:ip", System, Shape, settings);
    table.add("ttyname", "p:i", System, borrowed("ttyname"), [returns_text()]);
    table.add("ttyname_r ptsname_r", "i:ipl", System, Shape, names_into(1));
    table.add("ptsname", "p:i", System, borrowed("ptsname"), [returns_text()]);
    table.add("tcgetpgrp", "i:i", System, Sign, []);
    table.add("cfmakeraw", "v:p", Pure, Nothing, [updates(arg(0), sizes::TERMIOS)]);
    table.add("cfsetispeed cfsetospeed cfsetspeed", "i:pi", Local, Shape, [updates(arg(0), sizes::TERMIOS)]);
    table.add("cfgetispeed cfgetospeed", "i:p", Pure, Input, []);

    table.add("confstr", "l:ipl", Local, Shape, [writes(Content::Text, arg(1), RESULT.at_most(arg(2)))]);
    table.add("getpagesize getdtablesize", "i:", Local, Shape, []);
    table.add("sysconf", "l:i", Local, Sign, []);
    table.add("pathconf", "l:pi", System, Sign, []);
    table.add("fpathconf", "l:ii", System, Sign, []);
    table.add("getrandom", "l:pli", System, Shape, [counts_up_to(1), fills(arg(0), RESULT.if_positive())]);
    table.add(
        "getentropy",
        "i:pl",
        System,
        Shape,
        [havocs(arg(0), RESULT.then(arg(1))), fills(arg(0), on_success(arg(1)))],
    );
    table.add("uname", "i:p", Local, Shape, [fills(arg(0), on_success(sizes::UTSNAME))]);
    let host = [havocs(arg(0), RESULT.then(arg(1))), fills_text(RESULT.is_zero(), arg(0))];
    table.add("gethostname", "i:pl", Local, Shape, host);
    table.checked("__gethostname_chk", "i:pll", "gethostname");
}
