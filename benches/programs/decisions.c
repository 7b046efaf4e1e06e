// Takes argv[1] decisions, four in each round, on values that a path does not give.
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv) {
    unsigned state = rand(), seen = 0;
    long rounds = atol(argv[1]) / 4, round = 0;
    for (; round < rounds; round++) {
        state = state * 1664525 + 1013904223;
        if (state >> 24 == 0) seen++;
        if (state >> 16 == 1) seen++;
        if (state >> 8 == 2) seen++;
    }
    //@ assert ended: seen <= 3 * round;
    printf("%u\n", seen);
    return 0;
}
