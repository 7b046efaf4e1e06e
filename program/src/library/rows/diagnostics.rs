//! `<assert.h>`, `<errno.h>`, `<err.h>`, `<error.h>` and `<syslog.h>`.

use super::Effect::*;
use super::EffectClass::*;
use super::Returns::*;
use super::*;

pub(super) fn add(table: &mut Table) {
    table.add("__errno_location", "p:", Quiet, ErrnoLocation, []);
    table.add("__retrocheck_label", "v:p", Pure, Nothing, []);
    table.add("__assert_fail", "v:ppip", System, Nothing, []);

    let list = |index| uses(index, sizes::VA_LIST);
    table.add("err errx", "v:ip.", System, Nothing, [Prints(1)]);
    table.add("verr verrx", "v:ipp", System, Nothing, [Prints(1)]);
    table.add("warn warnx", "v:p.", System, Nothing, [Prints(0)]);
    table.add("vwarn vwarnx", "v:pp", System, Nothing, [Prints(0), list(1)]);
    let counted = || havocs(variable("error_message_count"), 4);
    table.add("error", "v:iip.", System, Nothing, [Prints(2), counted()]);
    table.add("error_at_line", "v:iipip.", System, Nothing, [Prints(4), counted()]);

    table.add("openlog", "v:pii", System, Nothing, []);
    table.add("closelog", "v:", System, Nothing, []);
    table.add("setlogmask", "i:i", Local, Input, []);
    table.add("syslog", "v:ip.", System, Nothing, [Prints(1), TIME_ZONE]);
    table.add("__syslog_chk", "v:iip.", System, Nothing, [Prints(2), TIME_ZONE]);
    table.add("vsyslog", "v:ipp", System, Nothing, [Prints(1), list(2), TIME_ZONE]);
    table.add("__vsyslog_chk", "v:iipp", System, Nothing, [Prints(2), list(3), TIME_ZONE]);
}
