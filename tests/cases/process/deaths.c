// After a crash, only what could run before the next call into libc is in doubt.
// RUN 0 => early=holds in_callee=holds next=holds past_a_call=holds
// RUN 1 => early=holds in_callee=unknown next=unknown past_a_call=unreached
// RUN 2 => early=holds in_callee=unreached next=unreached past_a_call=unreached
#include <stdio.h>
#include <stdlib.h>

void store(int *volatile place);
#ifdef SECOND_UNIT
void store(int *volatile place) {
    *place = 1;
    //@ assert in_callee: *place == 1;
}
#else
int main(int argc, char **argv) {
    int how = atoi(argv[1]), cell;
    //@ assert early: argc == 2;
    if (how == 2) abort();
    store(how ? NULL : &cell);
    //@ assert next: cell == 1;
    puts("alive");
    //@ assert past_a_call: how == 0;
    return 0;
}
#endif
