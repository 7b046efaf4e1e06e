// Each outermost call is a run. The nested call belongs to the run around it, and main belongs to none.
// FLAGS --record-fn=refund
// RUN 10 -80 99 => positive=holds,holds,holds small=possible/holds,possible/violated,possible/violated outside=unreached,unreached,unreached
#include <stdio.h>
#include <stdlib.h>

static long refund(long cents) {
    if (cents < 0) return refund(-cents);
    //@ assert positive: cents >= 0;
    //@ assert small: cents < 50;
    return cents;
}

int main(int argc, char **argv) {
    for (int i = 1; i < argc; i++) printf("%ld\n", refund(atol(argv[i])));
    //@ assert outside: argc == 0;
    return 0;
}
