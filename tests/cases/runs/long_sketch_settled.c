// What a sketch settles alone, with unknown values going through memory and indices all the while.
// RUN 70 => counted=holds miscounted=violated kept=holds valid=holds
#include <stdlib.h>

int main(int argc, char **argv) {
    struct {
        unsigned last;
        int mark;
    } note = {0, 7};
    unsigned table[16] = {0}, state = atoi(argv[1]);
    int rounds = 0, *mark = &note.mark;
    for (; rounds < 150000; rounds++) {
        state = state * 1664525 + table[state >> 28];
        table[rounds & 15] = note.last = state + 1;
    }
    //@ assert counted: rounds == 150000;
    //@ assert miscounted: rounds == 0;
    //@ assert kept: *mark == 7;
    //@ assert valid: \valid(mark) && \initialized(&note);
    return 0;
}
