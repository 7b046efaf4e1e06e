// One failing visit among many violates the run, and a loop that never runs visits nothing.
// RUN => small=unreached counted=holds
// RUN a b c => small=holds counted=holds
// RUN a b c d e => small=violated counted=holds
#include <stdio.h>

int main(int argc, char **argv) {
    int total = 0;
    for (int i = 1; i < argc; i++) {
        total += i;
        //@ assert small: total != 10;
    }
    //@ assert counted: 2 * total == argc * (argc - 1);
    printf("%d\n", total);
    return 0;
}
