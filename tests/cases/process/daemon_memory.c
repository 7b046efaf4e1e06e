// A fork costs nothing of what is known, though the program reads libc's memory and calls unrecorded code.
// RUN => settled=holds,unreached own=holds,unreached
#include <argz.h>
#include <pwd.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <unistd.h>

static struct settings { int port, *limit; } settings;
char *scratch;

static void configure(struct settings *it) {
    it->port = 80;
    it->limit = malloc(sizeof *it->limit);
    *it->limit = 5;
}

static void count(int *total) { ++*total; }

static int serve(void) {
    int total = 0;
    long size;
    size_t length;
    char *words;
    struct passwd *user = getpwuid(0);
    if (user && user->pw_name[0] == 0) return 1;
    scratch = malloc(8);
    ioctl(0, FIOQSIZE, &size);
    if (argz_create_sep("a:b", ':', &words, &length)) return 1;
    //@ assert settled: settings.port == 80 && *settings.limit == 5;
    count(&total);
    scratch[0] = 1;
    //@ assert own: total == 1;
    return 0;
}

int main(void) {
    configure(&settings);
    if (fork() == 0) return serve();
    wait(NULL);
}
