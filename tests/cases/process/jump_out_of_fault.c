// Each fault leaves a gap in the trace, which ends with the guarded code. A forked child has those gaps in its past.
// RUN => handled=holds,unreached faults=holds,~holds stage=~holds,~holds cell=~holds,~holds reread=~holds/holds,~holds/holds
#include <setjmp.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static sigjmp_buf recover;
static int *volatile nowhere;
static int faults, marks[2];

static void on_fault(int number) { siglongjmp(recover, 1); }

static int probe(volatile int *cell) {
    volatile int stage = 0;
    int has_failed = 0;
    if (sigsetjmp(recover, 1) == 0) {
        stage = *cell = marks[faults % 2] = 1;
        *nowhere = 1;
        stage = *cell = 2;
    } else {
        has_failed = 1;
    }
    //@ assert handled: has_failed;
    faults += has_failed;
    return stage;
}

int main(void) {
    int stages = 0, *cell = calloc(1, sizeof *cell);
    signal(SIGSEGV, on_fault);
    for (int i = 0; i < 3; i++) stages += probe(cell);
    int last = *cell;
    if (fork()) wait(0);
    //@ assert faults: faults == 3;
    //@ assert stage: stages == 3;
    //@ assert cell: *cell == 1 && marks[1] == 1;
    //@ assert reread: last == 1;
}
