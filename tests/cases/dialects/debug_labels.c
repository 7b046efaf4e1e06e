// With -g a label begins its block with a debug record, wherever the jump comes from.
// FLAGS -g
// RUN => walked=holds
// RUN skip => walked=violated
#include <stdio.h>

int main(int argc, char **argv) {
    static void *const targets[] = {&&near, &&far};
    int steps = 0;
    if (argc > 1) goto computed;
    steps++;
computed:
    goto *targets[argc > 1];
near:
    steps++;
far:;
    int total = steps;
    //@ assert walked: total == 2;
    printf("%d\n", total);
    return 0;
}
