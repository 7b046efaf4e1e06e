// A handler jumps out of a loop. Replay goes on from the `sigsetjmp`, without what the loop may have written or visited.
// RUN => before=holds inside=unknown landed=holds kept=holds spun=~holds counted=~holds stepped=~holds wrong=violated
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <sys/time.h>

static sigjmp_buf timeout;
static int limit;
static volatile long spins;
//@ ghost int steps = 0;

static void ring(int number) {
    if (spins > 10000) siglongjmp(timeout, 3);
}

int main(int argc, char **argv) {
    int base = limit = argc + 4;
    volatile long turns = 0;
    //@ assert before: limit == 5;
    signal(SIGALRM, ring);
    int result = sigsetjmp(timeout, 1);
    if (result == 0) {
        setitimer(ITIMER_REAL, &(struct itimerval){{0, 100}, {0, 100}}, 0);
        for (;;) {
            //@ ghost steps = 1;
            //@ assert inside: limit == 5;
            if (turns++ % 1024 < 512) spins++;
        }
    }
    signal(SIGALRM, SIG_IGN);
    //@ assert landed: result == 3;
    //@ assert kept: limit == 5 && base == 5;
    //@ assert spun: spins > 10000;
    //@ assert counted: turns > 10000;
    //@ assert stepped: steps == 1;
    //@ assert wrong: result == 0;
    puts("timed out");
}
