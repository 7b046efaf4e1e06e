// Each fault leaves a gap in the trace. A forked child has those in its past.
// RUN => faults=holds,holds stage=~holds,~holds cell=~holds,~holds
#include <setjmp.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static sigjmp_buf recover;
static int *volatile nowhere;

static void on_fault(int number) { siglongjmp(recover, 1); }

static int probe(volatile int *cell) {
    volatile int stage = 0;
    if (sigsetjmp(recover, 1)) {
        getppid();
        return stage;
    }
    stage = *cell = 1;
    *nowhere = 1;
    stage = *cell = 2;
    return stage;
}

int main(void) {
    int faults = 0, stages = 0, *cell = calloc(1, sizeof *cell);
    signal(SIGSEGV, on_fault);
    for (; faults < 3; faults++) {
        stages += probe(cell);
        getppid();
    }
    if (fork()) wait(0);
    //@ assert faults: faults == 3;
    //@ assert stage: stages == 3;
    //@ assert cell: *cell == 1;
}
