//! Files and directories: `<fcntl.h>`, `<sys/stat.h>`, `<dirent.h>` and their kin.

use super::Effect::*;
use super::EffectClass::*;
use super::Returns::*;
use super::*;

pub(super) fn add(table: &mut Table) {
    table.statuses(
        System,
        &[
            ("creat creat64 mkdir mkfifo chmod access eaccess", "i:pi"),
            ("mkdirat mkfifoat unlinkat", "i:ipi"),
            ("mknod", "i:pil"),
            ("fchownat", "i:ipiii"),
            ("faccessat fchmodat", "i:ipii"),
            ("unlink rmdir remove chdir chroot dirfd", "i:p"),
            ("rename link symlink utime utimes", "i:pp"),
            ("renameat", "i:ipip"),
            ("linkat renameat2", "i:ipipi"),
            ("symlinkat", "i:pip"),
            ("chown lchown", "i:pii"),
            ("fchown", "i:iii"),
            ("fchmod flock", "i:ii"),
            ("lockf lockf64", "i:iil"),
            ("futimens futimes", "i:ip"),
            ("utimensat", "i:ippi"),
            ("truncate truncate64", "i:pl"),
            ("ftruncate ftruncate64", "i:il"),
            ("posix_fallocate posix_fallocate64", "i:ill"),
            ("posix_fadvise posix_fadvise64", "i:illi"),
        ],
    );
    table.add("open open64", "i:pi.", System, Shape, [Opens(1)]);
    table.add("__open_2 __open64_2", "i:pi", System, Shape, [Opens(1)]);
    table.add("openat openat64", "i:ipi.", System, Shape, [Opens(2)]);
    table.add("__openat_2 __openat64_2", "i:ipi", System, Shape, [Opens(2)]);
    table.add("fcntl fcntl64", "i:ii.", System, Shape, [Controls]);
    table.add("umask", "i:i", Pure, InputBetween(0, 0o777), []);

    let status = |index, size| [fills(arg(index), on_success(size))];
    table.add("stat stat64 lstat lstat64", "i:pp", System, Shape, status(1, sizes::STAT));
    table.add("fstat fstat64", "i:ip", System, Shape, status(1, sizes::STAT));
    table.add("fstatat fstatat64", "i:ippi", System, Shape, status(2, sizes::STAT));
    table.add("statx", "i:ipiip", System, Shape, status(4, sizes::STATX));
    table.add("statfs statfs64", "i:pp", System, Shape, status(1, sizes::STATFS));
    table.add("fstatfs fstatfs64", "i:ip", System, Shape, status(1, sizes::STATFS));
    table.add("statvfs statvfs64", "i:pp", System, Shape, status(1, sizes::STATVFS));
    table.add("fstatvfs fstatvfs64", "i:ip", System, Shape, status(1, sizes::STATVFS));

    table.add("readlink", "l:ppl", System, Shape, [counts_up_to(2), fills(arg(1), RESULT.if_positive())]);
    table.checked("__readlink_chk", "l:ppll", "readlink");
    table.add("readlinkat", "l:ippl", System, Shape, [counts_up_to(3), fills(arg(2), RESULT.if_positive())]);
    // These may use the whole buffer on the way to their answer.
    table.add("getcwd", "p:pl", System, ArgumentOrHeap(0), [havocs(arg(0), arg(0).then(arg(1))), returns_text()]);
    table.checked("__getcwd_chk", "p:pll", "getcwd");
    table.add("realpath", "p:pp", System, ArgumentOrHeap(1), [havocs(arg(1), sizes::PATH_MAX), returns_text()]);
    table.checked("__realpath_chk", "p:ppl", "realpath");
    let new_name = || Heap { size: RESULT.length().plus(1), zeroed: false };
    table.add("canonicalize_file_name", "p:p", System, new_name(), [returns_text()]);
    table.add("get_current_dir_name", "p:", System, new_name(), [returns_text()]);

    let has_suffix = || arg(0).length().more_than(5);
    let suffix = arg(0).plus(has_suffix().then(arg(0).length().minus(6)));
    let named = [writes(Content::Text, suffix, has_suffix().then(7))];
    table.add("mkstemp mkstemp64", "i:p", System, Shape, named.clone());
    table.add("mkostemp mkostemp64", "i:pi", System, Shape, [&named[..], &[Opens(1)]].concat());
    table.add("mkdtemp", "p:p", System, ArgumentOrNull(0), named);

    let (pool, owner) = ("readdir", Some(0));
    table.add("opendir", "p:p", System, Handle, []);
    table.add("fdopendir", "p:i", System, Handle, []);
    table.add("closedir", "i:p", System, Shape, [Overwrites { pool, owner }]);
    table.add("rewinddir", "v:p", System, Nothing, []);
    table.add("seekdir", "v:pl", System, Nothing, []);
    table.add("telldir", "l:p", Local, Input, []);
    let entry = [fills(RESULT, unless_null(sizes::DIRENT_NAME)), fills_text(RESULT, RESULT.plus(sizes::DIRENT_NAME))];
    table.add("readdir readdir64", "p:p", System, Borrowed { pool, owner }, entry);

    let list_bytes = || RESULT.if_positive().times(8);
    let lists = [
        Calls(2),
        Calls(3),
        reuses("scandir"),
        fills(arg(1), on_success(8)),
        Allocates { at: 1, size: list_bytes() },
        fills(arg(1).load(8), list_bytes()),
    ];
    table.add("scandir scandir64", "i:pppp", System, Shape, lists);
    table.add("alphasort alphasort64 versionsort versionsort64", "i:pp", Local, Sign, []);
}
