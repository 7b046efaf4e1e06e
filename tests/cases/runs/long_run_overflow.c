// A write out of bounds that only a decision on unknown values shows is seen however long the run was before it.
// RUN 6 => neighbour=unknown
#include <stdlib.h>

int main(int argc, char **argv) {
    unsigned state = atoi(argv[1]);
    for (int round = 0; round < 150000; round++) state = state * 1664525 + 1013904223;
    char *small = malloc(4);
    int neighbour = 1, last = atoi(argv[1]), after = last + 1;
    if (last == 6) small[after] = state;
    //@ assert neighbour: neighbour == 1;
    return 0;
}
