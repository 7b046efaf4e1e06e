// A shell does this: it leaves the block that called setjmp, and then jumps back there to clean up.
// RUN => kept=holds usable=holds fresh=~violated left=violated
#include <setjmp.h>
#include <stdio.h>

static jmp_buf again;
static volatile long *earlier;

__attribute__((noinline)) static void fill(volatile long *words) {
    for (int i = 0; i < 8; i++) words[i] = 99;
}

int main(void) {
    {
        volatile long saved = 5, flags[8];
        flags[0] = 1;
        earlier = flags;
        if (setjmp(again)) {
            long seen = saved, flag = flags[0];
#ifdef __RETROCHECK__
            // The plain build has given their room to other variables.
            if (seen != 5) puts("overwritten");
#endif
            //@ assert kept: seen == 5;
            //@ assert fresh: flag == 0;
            flags[1] = 2;
            //@ assert usable: flags[1] == 2;
            //@ assert left: \valid(earlier);
            return 0;
        }
    }
    volatile long other[8], scalar = 77;
    fill(other);
    longjmp(again, 1);
}
