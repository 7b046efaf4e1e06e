#include "play.h"
#include <sys/syscall.h>

static void *worker(void *unused) {
    ENTER(1);
    LEAVE();
    return NULL;
}

static void reap(void) {
    int status;
    CHECK(wait(&status) > 0 && status == 0);
}

int main(int argc, char **argv) {
    ENTER(0);
    pid_t child;
    CASE("company") run_thread(worker);
    pattern(0, 300000);
    CASE("unnoticed") {
        OUTSIDE({ if (fork() == 0) exit(0); reap(); });
        put("parent");
        LEAVE();
        return 0;
    }
    OUTSIDE(child = fork());
    if (child == 0) {
        put("child");
        /* This one runs no pthread_atfork handler. */
        OUTSIDE(child = syscall(SYS_fork));
        if (child == 0) put("grandchild");
        else reap();
    } else {
        put("parent");
        reap();
        CASE("killed") OUTSIDE(raise(SIGKILL));
    }
    LEAVE();
    return 0;
}
