//! The sizes and constants of glibc's that rows depend on. A test compares them with the headers.

macro_rules! constants {
    ($($name:ident = $value:literal, $expression:literal;)*) => {
        $(pub const $name: i64 = $value;)*

        /// Each constant as C spells it, with its value.
        #[cfg(test)]
        const IN_C: &[(&str, i64)] = &[$(($expression, $value)),*];
    };
}

constants! {
    BARRIER = 32, "sizeof(pthread_barrier_t)";
    CONDITION = 48, "sizeof(pthread_cond_t)";
    DIRENT_NAME = 19, "offsetof(struct dirent, d_name)";
    EPOLL_EVENT = 12, "sizeof(struct epoll_event)";
    FD_SET = 128, "sizeof(fd_set)";
    FILE_ACTIONS = 80, "sizeof(posix_spawn_file_actions_t)";
    FPOS = 16, "sizeof(fpos_t)";
    GET_FILTER = 26, "SO_GET_FILTER";
    GROUP = 32, "sizeof(struct group)";
    INET = 2, "AF_INET";
    ITIMER = 32, "sizeof(struct itimerval)";
    LCONV = 96, "sizeof(struct lconv)";
    MESSAGE_TRUNCATED = 0x20, "MSG_TRUNC";
    MUTEX = 40, "sizeof(pthread_mutex_t)";
    PASSWD = 48, "sizeof(struct passwd)";
    PATH_MAX = 4096, "PATH_MAX";
    POLLFD = 8, "sizeof(struct pollfd)";
    RLIMIT = 16, "sizeof(struct rlimit)";
    RUSAGE = 144, "sizeof(struct rusage)";
    RWLOCK = 56, "sizeof(pthread_rwlock_t)";
    SEMAPHORE = 32, "sizeof(sem_t)";
    SIGACTION = 152, "sizeof(struct sigaction)";
    SIGINFO = 128, "sizeof(siginfo_t)";
    SIGSET = 128, "sizeof(sigset_t)";
    SOCKET_LEVEL = 1, "SOL_SOCKET";
    SPAWN_ATTRIBUTES = 336, "sizeof(posix_spawnattr_t)";
    SPAWN_DEFAULTS = 8, "offsetof(posix_spawnattr_t, __sd)";
    SPAWN_MASK = 136, "offsetof(posix_spawnattr_t, __ss)";
    STAT = 144, "sizeof(struct stat)";
    STATFS = 120, "sizeof(struct statfs)";
    STATVFS = 112, "sizeof(struct statvfs)";
    STREAM_ERROR = 0x20, "_IO_ERR_SEEN";
    TERMIOS = 60, "sizeof(struct termios)";
    THREAD_ATTRIBUTES = 56, "sizeof(pthread_attr_t)";
    TIMESPEC = 16, "sizeof(struct timespec)";
    TIMEVAL = 16, "sizeof(struct timeval)";
    TM = 56, "sizeof(struct tm)";
    TM_ZONE = 48, "offsetof(struct tm, tm_zone)";
    TMS = 32, "sizeof(struct tms)";
    UTIMBUF = 16, "sizeof(struct utimbuf)";
    UTSNAME = 390, "sizeof(struct utsname)";
    VA_LIST = 24, "sizeof(va_list)";
}

#[cfg(test)]
mod tests {
    use std::io::Write;
    use std::process::{Command, Stdio};

    const HEADERS: &str = "dirent grp limits locale poll pthread pwd semaphore signal spawn stdarg stddef stdio \
        sys/epoll sys/resource sys/socket sys/stat sys/statfs sys/statvfs sys/time sys/times sys/utsname termios time \
        utime";

    #[test]
    fn constants_are_those_of_the_headers() {
        let includes = HEADERS.split_whitespace().map(|header| format!("#include <{header}.h>\n"));
        let claims = super::IN_C.iter().map(|(in_c, value)| format!("_Static_assert({in_c} == {value}, \"\");\n"));
        let source: String = includes.chain(claims).collect();
        let arguments = ["-D_GNU_SOURCE", "-fsyntax-only", "-xc", "-"];
        let mut clang = Command::new("clang-22").args(arguments).stdin(Stdio::piped()).spawn().unwrap();
        clang.stdin.take().unwrap().write_all(source.as_bytes()).unwrap();
        assert!(clang.wait().unwrap().success());
    }
}
