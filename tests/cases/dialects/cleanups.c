// FLAGS -fexceptions
// RUN 1 => released=holds early=holds
// RUN 9 => released=holds early=violated
#include <stdio.h>
#include <stdlib.h>

static int released;

static void release(char **text) {
    free(*text);
    released++;
}

static int work(int steps) {
    __attribute__((cleanup(release))) char *outer = malloc(8);
    for (int step = 0; step < 2; step++) {
        __attribute__((cleanup(release))) char *inner = malloc(8);
        printf("step %d\n", step);
        if (steps < 5) return 1;
    }
    return 2;
}

int main(int argc, char **argv) {
    int rounds = work(atoi(argv[1]));
    //@ assert released: released == rounds + 1;
    //@ assert early: rounds == 1;
    return 0;
}
