// A call that `longjmp` leaves never returns, and is no longer on the stack.
// RUN => returns=unreached entered=holds left=holds kept=holds
#include <setjmp.h>

static jmp_buf recovery;
static int attempts;

/*@ requires entered: \inside(guarded);
    ensures returns: \false; */
static void fail(void) { longjmp(recovery, 1); }

//@ ensures kept: attempts == \old(attempts) + 1;
static void guarded(void) {
    attempts++;
    if (!setjmp(recovery)) fail();
    //@ assert left: !\inside(fail);
}

int main(void) {
    guarded();
    guarded();
    return 0;
}
