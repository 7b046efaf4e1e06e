//! The rows whose [`Origin`] is not the usual one for their effect class and effects.

use super::Table;
use crate::library::{Channel, Origin};

pub(super) fn set(table: &mut Table) {
    let mut set = |origin, names: &str| {
        for name in names.split_whitespace() {
            table.0.get_mut(name).expect("a function with an origin has a row").origin = origin;
        }
    };
    set(Origin::Outside, "time clock times gettimeofday clock_gettime clock_getres timespec_get getitimer");
    set(Origin::Outside, "arc4random arc4random_buf uname gethostname __gethostname_chk getrusage");
    set(Origin::Outside, "getpid getppid getpgrp gettid getuid geteuid getgid getegid pthread_self thrd_current");
    set(Origin::Outside, "getpagesize getdtablesize sysconf getrlimit getrlimit64 fileno fileno_unlocked");
    set(Origin::Outside, "getresuid getresgid");

    set(Origin::Program, "puts fputs fputs_unlocked __fpending realpath __realpath_chk pthread_join sem_getvalue");
    set(Origin::Program, "getpwnam getpwuid getgrnam getgrgid sleep alarm thrd_sleep fcntl fcntl64");
    set(Origin::Program, "mmap mmap64 munmap mprotect madvise mkstemp mkstemp64 mkostemp mkostemp64 mkdtemp");
    set(Origin::Program, "sendfile sendfile64 splice copy_file_range tee timerfd_settime timerfd_gettime");
    set(Origin::Program, "gethostbyname getservbyname getservbyport getprotobyname getprotobynumber getgrouplist");
    set(Origin::Program, "scandir scandir64 canonicalize_file_name get_current_dir_name putwchar fputwc putwc");
    set(Origin::Echo(1), "lseek lseek64 dup2 dup3");
    set(Origin::Echo(2), "write pwrite pwrite64 send sendto");

    let streams = Origin::Channel(Channel::Streams);
    set(streams, "getchar getchar_unlocked fgetc getc fgetc_unlocked getc_unlocked getwchar fgetwc getwc");
    set(streams, "fread fread_unlocked __fread_chk __fread_unlocked_chk getline getdelim __getdelim");
    set(streams, "fgets fgets_unlocked __fgets_chk __fgets_unlocked_chk");
    set(streams, "scanf __isoc99_scanf __isoc23_scanf fscanf __isoc99_fscanf __isoc23_fscanf");
    set(streams, "feof ferror feof_unlocked ferror_unlocked ftell ftello ftello64");
    set(Origin::Channel(Channel::Environment), "getenv secure_getenv");
}
