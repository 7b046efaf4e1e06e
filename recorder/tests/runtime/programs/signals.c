#include "play.h"
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/time.h>

static volatile int ticks;
static sigjmp_buf escape;

static void tick(int number) {
    ENTER(1);
    put("t");
    ticks++;
    LEAVE();
}

static void nest(int number) {
    ENTER(2);
    put("(");
    raise(SIGALRM);
    put(")");
    LEAVE();
}

static void verbose(int number) {
    ENTER(3);
    pattern(0, 600000);
    LEAVE();
}

static void jump(int number) {
    ENTER(4);
    OUTSIDE(siglongjmp(escape, 5));
}

static void quit(int number) {
    ENTER(5);
    OUTSIDE(exit(0));
}

static volatile pid_t child;

static void split(int number) {
    ENTER(7);
    OUTSIDE(child = fork());
    LEAVE();
}

/* A raise that is not wrapped in OUTSIDE stands for a signal that interrupts recorded code. */
int main(int argc, char **argv) {
    ENTER(0);
    signal(SIGALRM, tick);
    CASE("storm") {
        setitimer(ITIMER_REAL, &(struct itimerval){{0, 100}, {0, 100}}, NULL);
        int rounds = 0;
        for (; ticks < 500; rounds++) {
            pattern(0, 20);
            __retrocheck_number(1 << 20);
            __retrocheck_bytes("abc", 3);
            OUTSIDE({ ENTER(6); LEAVE(); });
        }
        signal(SIGALRM, SIG_IGN);
        printf("%d %d", rounds, ticks);
    }
    CASE("nested") {
        signal(SIGUSR1, nest);
        raise(SIGUSR1);
        OUTSIDE(raise(SIGALRM));
        raise(SIGUSR1);
    }
    CASE("small-stack") {
        size_t size = (getauxval(AT_MINSIGSTKSZ) ?: 4096) + 2048;
        char *guard = mmap(NULL, 4096 + size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        mprotect(guard, 4096, PROT_NONE);
        CHECK(sigaltstack(&(stack_t){.ss_sp = guard + 4096, .ss_size = size}, NULL) == 0);
        sigaction(SIGUSR1, &(struct sigaction){.sa_handler = verbose, .sa_flags = SA_ONSTACK}, NULL);
        raise(SIGUSR1);
    }
    if (!strncmp(argv[1], "jump", 4)) {
        frame_t frame;
        signal(SIGUSR1, jump);
        __retrocheck_setjmp(frame);
        int result = sigsetjmp(escape, 1);
        __retrocheck_landed(frame, result);
        if (result == 0) {
            CASE("jump-from-libc") OUTSIDE(raise(SIGUSR1));
            commit();
            raise(SIGUSR1);
        }
        put("after");
    }
    CASE("fork") {
        signal(SIGUSR1, split);
        byte *cursor = CURSOR;
        raise(SIGUSR1);
        CURSOR = cursor;
        /* The child writes last, through the cursor that both had. */
        if (child == 0) usleep(20000), put("child!"), _exit(0);
        put("parent");
        wait(NULL);
    }
    CASE("exit") {
        signal(SIGUSR1, quit);
        put("uncommitted");
        raise(SIGUSR1);
    }
    LEAVE();
    return 0;
}
