// After a memory error that replay sees, the run counts as cut short: a violation before it stands, and nothing holds.
// RUN 0 => before=violated early=holds after=holds
// RUN 1 => before=violated early=unknown after=unknown
// RUN 2 => before=violated early=unknown after=unknown
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv) {
    int how = atoi(argv[1]);
    char *volatile block = calloc(1, 4);
    volatile char sink;
    //@ assert before: block[0] == 1;
    //@ assert early: block[1] == 0;
    if (how == 1) sink = block[4];
    free(block);
    if (how == 2) sink = block[0];
    //@ assert after: argc == 2;
    puts("done");
    return 0;
}
