//! `<unistd.h>`, with terminals, users and the names of the machine.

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
    table.add("writev", "l:ipi", System, Shape, [sends(1)]);
    table.add("pipe", "i:p", System, Shape, [descriptors(0)]);
    table.add("pipe2", "i:pi", System, Shape, [descriptors(0)]);
    table.add("sync", "v:", System, Nothing, []);
    table.statuses(
        System,
        &[
            ("close dup fsync fdatasync fchdir isatty tcdrain setuid setgid seteuid setegid", "i:i"),
            ("dup2 tcflush", "i:ii"),
            ("dup3", "i:iii"),
            ("lseek lseek64", "l:ili"),
            ("tcsetattr", "i:iip"),
        ],
    );
    // There is padding before the speeds.
    let settings = updates_parts(1, on_success(sizes::TERMIOS), RESULT.is_zero(), &[0..49, 52..sizes::TERMIOS]);
    table.add("tcgetattr", "i:ip", System, Shape, settings);
    table.add("ttyname", "p:i", System, borrowed("ttyname"), [returns_text()]);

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

    table.add("getuid geteuid getgid getegid", "i:", Pure, Input, []);
    // The kernel stores the ids one by one, so a call that fails at a bad pointer has written those before it.
    let early = [0, 1].map(|index| havocs(arg(index), RESULT.then(4)));
    let ids = [0, 1, 2].map(|index| fills(arg(index), on_success(4)));
    table.add("getresuid getresgid", "i:ppp", Local, Shape, [&early[..], &ids].concat());
    table.add("getlogin", "p:", System, borrowed("getlogin"), [returns_text()]);
    for (names, signature, pool, size) in [
        ("getpwnam", "p:p", "passwd", sizes::PASSWD),
        ("getpwuid", "p:i", "passwd", sizes::PASSWD),
        ("getgrnam", "p:p", "group", sizes::GROUP),
        ("getgrgid", "p:i", "group", sizes::GROUP),
    ] {
        table.add(names, signature, System, borrowed(pool), [fills(RESULT, unless_null(size))]);
    }
}
