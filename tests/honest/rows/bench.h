// What every trial does around its call: it sets up three buffers, watches libc's own state, and reports both.
#define _GNU_SOURCE
#include <arpa/inet.h>
#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <error.h>
#include <fcntl.h>
#include <getopt.h>
#include <glob.h>
#include <grp.h>
#include <iconv.h>
#include <langinfo.h>
#include <limits.h>
#include <linux/futex.h>
#include <locale.h>
#include <malloc.h>
#include <math.h>
#include <netdb.h>
#include <nss.h>
#include <poll.h>
#include <pthread.h>
#include <pwd.h>
#include <regex.h>
#include <sched.h>
#include <semaphore.h>
#include <signal.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/file.h>
#include <sys/inotify.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/shm.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/timerfd.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <syslog.h>
#include <termios.h>
#include <threads.h>
#include <time.h>
#include <unistd.h>
#include <wchar.h>
#include <wctype.h>

enum { ROOM = 512, REPORT = 99, LOANS = 5, LOAN_BYTES = 16 };

static char *a, *b, *c;
// Always 0. In some trials it comes from an argument, so that whatever it is added to is unknown at `path`.
static int unknown;
static const void *loans[LOANS];

struct libc_state {
    long timezone, daylight, signgam, optind, opterr, optopt, errors;
    char *optarg, *zones[2], lent[LOANS][LOAN_BYTES];
};

static struct {
    _Alignas(16) char result[32];
    long error, unknown;
    char *buffers[3];
    struct libc_state before, after;
} seen;

static void begin(void) {
    char folder[] = "trial-XXXXXX";
    if (!mkdtemp(folder) || chdir(folder) || dup2(1, REPORT) < 0 || dup2(2, 1) < 0) abort();
    a = malloc(ROOM), b = malloc(ROOM), c = malloc(ROOM);
}

static inline void poison(void) { memset(a, 0xa5, ROOM), memset(b, 0xa5, ROOM), memset(c, 0xa5, ROOM); }

static inline void borrow(void) {
    struct tm *day = gmtime(&(time_t){86400 * 400 + 3723});
    loans[0] = day, loans[1] = asctime(day), loans[2] = strerror(1000), loans[3] = strsignal(99);
    loans[4] = getenv("TZ");
}

static void look(struct libc_state *state) {
    state->timezone = timezone, state->daylight = daylight, state->signgam = signgam;
    state->optind = optind, state->opterr = opterr, state->optopt = optopt, state->optarg = optarg;
    state->errors = error_message_count, state->zones[0] = tzname[0], state->zones[1] = tzname[1];
    for (int i = 0; i < LOANS && loans[i]; i++) memcpy(state->lent[i], loans[i], LOAN_BYTES);
}

static void before_call(void) {
    look(&seen.before);
    errno = 77;
}

static void after_call(void) {
    seen.error = errno, seen.unknown = unknown;
    seen.buffers[0] = a, seen.buffers[1] = b, seen.buffers[2] = c;
    look(&seen.after);
}

static void report(void) {
    write(REPORT, a, ROOM), write(REPORT, b, ROOM), write(REPORT, c, ROOM), write(REPORT, &seen, sizeof seen);
    while (wait(0) > 0) {}
    _exit(0);
}
