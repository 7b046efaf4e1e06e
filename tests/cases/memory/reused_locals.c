// The object of a local is reused at once if no pointer outlasts it. Any pointer that does must still dangle.
// FLAGS -O1
// RUN 0 => apart=holds end=holds by_ghost=violated
// RUN 1 => end=unknown
// RUN 2 => end=unknown
// RUN 3 => end=unknown
// RUN 4 => end=unknown
#include <stdint.h>

static int *kept;
static uintptr_t number;
//@ ghost int *watched;

static void fill(int *pair, int value) { pair[0] = pair[1] = value; }
static void keep(int *pair) { kept = pair; }
static void keep_as_number(int *pair) { number = (uintptr_t)pair; }
static int *give_back(int *pair) { return pair; }

static void watch(int *pair) {
    //@ ghost watched = pair;
    pair[0] = 0;
}

int main(int argc, char **argv) {
    int *stale = 0;
    for (int round = 0; round < 3; round++) {
        { int first[2]; fill(first, 1); }
        int second[2], third[2];
        fill(second, 2), fill(third, 3);
        //@ assert apart: second[1] == 2 && third[1] == 3;
    }
    switch (argv[1][0]) {
    case '1': { int pair[2] = {0}; keep(pair); stale = kept; } break;
    case '2': { int pair[2] = {0}; keep_as_number(pair); stale = (int *)number; } break;
    case '3': { int pair[2] = {0}; stale = give_back(pair); } break;
    case '4': { int pair[2] = {0}; stale = pair; } break;
    default: { int pair[2]; watch(pair); }
    }
    int next[2];
    fill(next, 0);
    //@ assert by_ghost: \valid(watched);
    volatile int read = stale ? *stale : 0;
    //@ assert end: next[0] == 0;
}
