// Where subnormal numbers count as 0, a choice still gives one of its operands. `fmax` may not.
// FLAGS -mdaz-ftz
// RUN 5 => chosen=holds/~holds greatest=~holds
#include <math.h>
#include <stdlib.h>
#include <string.h>

static long bits_of(double number) {
    long bits;
    memcpy(&bits, &number, sizeof bits);
    return bits;
}

int main(int argc, char **argv) {
    long bits = atol(argv[1]);
    double tiny;
    if (bits < 1 || bits > 9) return 1;
    memcpy(&tiny, &bits, sizeof tiny);
    long chosen = bits_of(tiny < 1 ? tiny : 1), greatest = bits_of(fmax(tiny, -1));
    //@ assert chosen: chosen == bits;
    //@ assert greatest: greatest == 0;
    return 0;
}
