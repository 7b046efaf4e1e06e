#define UNIT_FLAGS 1
#include "play.h"

static sigjmp_buf escape;

static void tick(int number) {
    ENTER(2);
    put("tick");
    if (number == SIGUSR2) OUTSIDE(siglongjmp(escape, 1));
    LEAVE();
}

static void handle(const char *request, int length);

static void *worker(void *unused) {
    ENTER(3);
    handle("worker", 0);
    LEAVE();
    return NULL;
}

#define IS(name) if (!strcmp(request, name))

static void handle(const char *request, int length) {
    frame_t frame;
    int began = __retrocheck_begin_call(frame, &unit, 1);
    int may_skip = getenv("RETROCHECK_SAMPLE") || getenv("RETROCHECK_OFF");
    CHECK(strcmp(request, "inner") ? began || may_skip : !began);
    put(request);
    pattern(0, length);
    IS("nested") handle("inner", 0);
    IS("label") OUTSIDE(__retrocheck_label("ticket"));
    IS("signal") raise(SIGUSR1);
    IS("timeout") raise(SIGUSR2);
    IS("thread") run_thread(worker);
    IS("jump") OUTSIDE(siglongjmp(escape, 1));
    IS("exit") OUTSIDE(exit(0));
    IS("kill") OUTSIDE(raise(SIGKILL));
    IS("fork") {
        pid_t child;
        OUTSIDE(__retrocheck_label("forking"));
        OUTSIDE(child = fork());
        if (child) wait(NULL);
        put(child ? "parent" : "child");
    }
    __retrocheck_end_call(frame);
}

/* Each argument is a request, or a count of requests with patterns of many lengths. */
int main(int argc, char **argv) {
    ENTER(0);
    signal(SIGUSR1, tick);
    signal(SIGUSR2, tick);
    for (volatile int i = 1; i < argc; i++) {
        frame_t frame;
        __retrocheck_setjmp(frame);
        int result = sigsetjmp(escape, 1);
        __retrocheck_landed(frame, result);
        pattern(0, 50000);
        if (result) continue;
        int count = atoi(argv[i]);
        if (count == 0) handle(argv[i], 0);
        for (int call = 0; call < count; call++) handle("", call % 5000 == 7 ? 600000 : call % 97);
    }
    LEAVE();
    return 0;
}
