//! Users and groups: `<pwd.h>`, `<grp.h>` and a process's own ids.

use super::Effect::*;
use super::EffectClass::*;
use super::Returns::*;
use super::*;

pub(super) fn add(table: &mut Table) {
    ids(table);
    databases(table);
}

fn ids(table: &mut Table) {
    table.add("getuid geteuid getgid getegid", "i:", Pure, Input, []);
    // The kernel stores the ids one by one, so a call that fails at a bad pointer has written those before it.
    let early = [0, 1].map(|index| havocs(arg(index), RESULT.then(4)));
    let ids = [0, 1, 2].map(|index| fills(arg(index), on_success(4)));
    table.add("getresuid getresgid", "i:ppp", Local, Shape, [&early[..], &ids].concat());
    table.add("getgroups", "i:ip", Local, Shape, [fills(arg(1), arg(0).then(RESULT.if_positive().times(4)))]);
    table.checked("__getgroups_chk", "i:ipl", "getgroups");
    table.statuses(
        System,
        &[
            ("setuid setgid seteuid setegid", "i:i"),
            ("setreuid setregid", "i:ii"),
            ("setresuid setresgid", "i:iii"),
            ("setgroups", "i:lp"),
            ("initgroups", "i:pi"),
        ],
    );
    table.add("getlogin", "p:", System, borrowed("getlogin"), [returns_text()]);
    table.add("getlogin_r", "i:pl", System, Shape, names_into(0));
}

/// What `getpwnam_r` and its kin do. The members of the record may point into the buffer, or to text of libc's.
fn looks_up(size: i64) -> Vec<Effect> {
    let record = vec![Keeps(2), Passes(2), updates(arg(1), size), points(arg(4), arg(1))];
    [works_in(2, arg(3)), record].concat()
}

fn databases(table: &mut Table) {
    for (names, signature, pool, size) in [
        ("getpwnam", "p:p", "passwd", sizes::PASSWD),
        ("getpwuid", "p:i", "passwd", sizes::PASSWD),
        ("getpwent", "p:", "passwd", sizes::PASSWD),
        ("getgrnam", "p:p", "group", sizes::GROUP),
        ("getgrgid", "p:i", "group", sizes::GROUP),
        ("getgrent", "p:", "group", sizes::GROUP),
    ] {
        table.add(names, signature, System, borrowed(pool), [fills(RESULT, unless_null(size))]);
    }
    table.add("setpwent endpwent", "v:", System, Nothing, [reuses("passwd")]);
    table.add("setgrent endgrent", "v:", System, Nothing, [reuses("group")]);
    table.add("getpwnam_r", "i:ppplp", System, Shape, looks_up(sizes::PASSWD));
    table.add("getpwuid_r", "i:ipplp", System, Shape, looks_up(sizes::PASSWD));
    table.add("getgrnam_r", "i:ppplp", System, Shape, looks_up(sizes::GROUP));
    table.add("getgrgid_r", "i:ipplp", System, Shape, looks_up(sizes::GROUP));

    // It stores as many groups as there is room for, and says how many there are.
    let stored = arg(3).load(4).before().if_positive().at_most(arg(3).load(4));
    let lists = [updates(arg(2), stored.times(4)), writes(Content::Shape, arg(3), 4)];
    table.add("getgrouplist", "i:pipp", System, Shape, lists);
}
