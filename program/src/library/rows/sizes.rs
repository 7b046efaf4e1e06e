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
    CONTEXT_REGISTERS = 40, "offsetof(ucontext_t, uc_mcontext.gregs)";
    DIRENT_NAME = 19, "offsetof(struct dirent, d_name)";
    EPOLL_EVENT = 12, "sizeof(struct epoll_event)";
    FD_SET = 128, "sizeof(fd_set)";
    FILE_ACTIONS = 80, "sizeof(posix_spawn_file_actions_t)";
    FPOS = 16, "sizeof(fpos_t)";
    GET_FILTER = 26, "SO_GET_FILTER";
    GLOB = 72, "sizeof(glob_t)";
    GLOB_ALTDIRFUNC = 0x200, "GLOB_ALTDIRFUNC";
    GROUP = 32, "sizeof(struct group)";
    HOSTENT = 32, "sizeof(struct hostent)";
    INET = 2, "AF_INET";
    ITIMER = 32, "sizeof(struct itimerval)";
    KERNEL_TERMIOS = 36, "offsetof(struct termios, c_cc) + 19";
    LCONV = 96, "sizeof(struct lconv)";
    MB_LEN_MAX = 16, "MB_LEN_MAX";
    MESSAGE = 56, "sizeof(struct msghdr)";
    MESSAGE_CONTROL = 32, "offsetof(struct msghdr, msg_control)";
    MESSAGE_CONTROL_LENGTH = 40, "offsetof(struct msghdr, msg_controllen)";
    MESSAGE_FLAGS = 48, "offsetof(struct msghdr, msg_flags)";
    MESSAGE_NAME_LENGTH = 8, "offsetof(struct msghdr, msg_namelen)";
    MESSAGE_TRUNCATED = 0x20, "MSG_TRUNC";
    MESSAGE_VECTORS = 16, "offsetof(struct msghdr, msg_iov)";
    MESSAGE_VECTOR_COUNT = 24, "offsetof(struct msghdr, msg_iovlen)";
    MUTEX = 40, "sizeof(pthread_mutex_t)";
    PASSWD = 48, "sizeof(struct passwd)";
    PATH_MAX = 4096, "PATH_MAX";
    POLLFD = 8, "sizeof(struct pollfd)";
    PROTOENT = 24, "sizeof(struct protoent)";
    REGEX = 64, "sizeof(regex_t)";
    REGEX_MATCH = 8, "sizeof(regmatch_t)";
    REGISTERS = 184, "sizeof(gregset_t)";
    RLIMIT = 16, "sizeof(struct rlimit)";
    RUSAGE = 144, "sizeof(struct rusage)";
    RWLOCK = 56, "sizeof(pthread_rwlock_t)";
    SEMAPHORE = 32, "sizeof(sem_t)";
    SERVENT = 32, "sizeof(struct servent)";
    SHIFT_STATE = 8, "sizeof(mbstate_t)";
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
    STATX = 256, "sizeof(struct statx)";
    STREAM_ERROR = 0x20, "_IO_ERR_SEEN";
    STREAM_WRITE_END = 48, "offsetof(FILE, _IO_write_end)";
    STREAM_WRITE_NEXT = 40, "offsetof(FILE, _IO_write_ptr)";
    STREAM_WRITE_START = 32, "offsetof(FILE, _IO_write_base)";
    SYSINFO = 112, "sizeof(struct sysinfo)";
    TERMIOS = 60, "sizeof(struct termios)";
    THREAD_ATTRIBUTES = 56, "sizeof(pthread_attr_t)";
    THREAD_NAME = 16, "sizeof(((prpsinfo_t *)0)->pr_fname)";
    TIMESPEC = 16, "sizeof(struct timespec)";
    TIMEVAL = 16, "sizeof(struct timeval)";
    TM = 56, "sizeof(struct tm)";
    TMS = 32, "sizeof(struct tms)";
    TM_ZONE = 48, "offsetof(struct tm, tm_zone)";
    UTIMBUF = 16, "sizeof(struct utimbuf)";
    UTSNAME = 390, "sizeof(struct utsname)";
    VA_LIST = 24, "sizeof(va_list)";
    WINSIZE = 8, "sizeof(struct winsize)";

    // The requests of `ioctl`, `prctl` and `syscall`.
    FIOASYNC = 0x5452, "FIOASYNC";
    FIOCLEX = 0x5451, "FIOCLEX";
    FIONBIO = 0x5421, "FIONBIO";
    FIONCLEX = 0x5450, "FIONCLEX";
    FIONREAD = 0x541b, "FIONREAD";
    TCGETS = 0x5401, "TCGETS";
    TIOCGPGRP = 0x540f, "TIOCGPGRP";
    TIOCGPTN = 0x80045430, "TIOCGPTN";
    TIOCGWINSZ = 0x5413, "TIOCGWINSZ";
    TIOCNOTTY = 0x5422, "TIOCNOTTY";
    TIOCOUTQ = 0x5411, "TIOCOUTQ";
    TIOCSCTTY = 0x540e, "TIOCSCTTY";
    TIOCSPGRP = 0x5410, "TIOCSPGRP";
    TIOCSWINSZ = 0x5414, "TIOCSWINSZ";
    PR_CAPBSET_DROP = 24, "PR_CAPBSET_DROP";
    PR_CAPBSET_READ = 23, "PR_CAPBSET_READ";
    PR_GET_CHILD_SUBREAPER = 37, "PR_GET_CHILD_SUBREAPER";
    PR_GET_DUMPABLE = 3, "PR_GET_DUMPABLE";
    PR_GET_KEEPCAPS = 7, "PR_GET_KEEPCAPS";
    PR_GET_NAME = 16, "PR_GET_NAME";
    PR_GET_NO_NEW_PRIVS = 39, "PR_GET_NO_NEW_PRIVS";
    PR_GET_PDEATHSIG = 2, "PR_GET_PDEATHSIG";
    PR_GET_THP_DISABLE = 42, "PR_GET_THP_DISABLE";
    PR_SET_CHILD_SUBREAPER = 36, "PR_SET_CHILD_SUBREAPER";
    PR_SET_DUMPABLE = 4, "PR_SET_DUMPABLE";
    PR_SET_KEEPCAPS = 8, "PR_SET_KEEPCAPS";
    PR_SET_NAME = 15, "PR_SET_NAME";
    PR_SET_NO_NEW_PRIVS = 38, "PR_SET_NO_NEW_PRIVS";
    PR_SET_PDEATHSIG = 1, "PR_SET_PDEATHSIG";
    PR_SET_THP_DISABLE = 41, "PR_SET_THP_DISABLE";
    SYS_CLOCK_GETTIME = 228, "SYS_clock_gettime";
    SYS_FUTEX = 202, "SYS_futex";
    SYS_GETDENTS = 217, "SYS_getdents64";
    SYS_GETPID = 39, "SYS_getpid";
    SYS_GETRANDOM = 318, "SYS_getrandom";
    SYS_GETTID = 186, "SYS_gettid";
    SYS_MEMBARRIER = 324, "SYS_membarrier";
    SYS_MEMFD_CREATE = 319, "SYS_memfd_create";
    SYS_PIDFD_OPEN = 434, "SYS_pidfd_open";
    SYS_SCHED_YIELD = 24, "SYS_sched_yield";
    SYS_TGKILL = 234, "SYS_tgkill";
    FUTEX_CLOCK_REALTIME = 256, "FUTEX_CLOCK_REALTIME";
    FUTEX_PRIVATE_FLAG = 128, "FUTEX_PRIVATE_FLAG";
    FUTEX_WAIT = 0, "FUTEX_WAIT";
    FUTEX_WAIT_BITSET = 9, "FUTEX_WAIT_BITSET";
    FUTEX_WAKE = 1, "FUTEX_WAKE";
    FUTEX_WAKE_BITSET = 10, "FUTEX_WAKE_BITSET";
}

#[cfg(test)]
mod tests {
    use std::io::Write;
    use std::process::{Command, Stdio};

    const HEADERS: &str = "dirent glob grp limits linux/futex locale netdb poll pthread pwd regex semaphore signal spawn \
        stdarg stddef stdio sys/epoll sys/ioctl sys/prctl sys/procfs sys/resource sys/socket sys/stat sys/statfs \
        sys/statvfs sys/syscall sys/sysinfo sys/time sys/times sys/utsname termios time ucontext utime wchar";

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
