// A visit that needs terms comes after a long run has made many.
// RUN 70 => late=violated open=possible/holds counted=holds miscounted=violated
#include <stdlib.h>

int main(int argc, char **argv) {
    int age = atoi(argv[1]), rounds = 0;
    unsigned char seen[4] = {0};
    if (age < 50) return 0;
    for (unsigned state = age; rounds < 150000; rounds++) {
        state = state * 1664525 + 1013904223;
        seen[rounds & 3] = state >> 24;
    }
    int year = atoi(argv[1]);
    //@ assert late: year != 70;
    //@ assert open: seen[0] != 256 + year && argv[1][0] != 'x';
    //@ assert counted: rounds == 150000;
    //@ assert miscounted: rounds == 0;
    return year == 70 ? 0 : abs(rounds);
}
