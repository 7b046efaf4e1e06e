// Replay goes on after the program sets the mode. At `inputs` it knows each result, however the compiler moved it.
// RUN 1 => before=~holds/holds upward=~holds/holds downward=~holds/holds whole=~holds/holds exact=holds loose=~holds/holds same=~violated/violated
#include <fenv.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <xmmintrin.h>

int main(int argc, char **argv) {
    double before = argc / 6.0;
    printf("%a\n", before);
    //@ assert before: before == 0x1.5555555555555p-2;
    double one = atof(argv[1]);
    fesetround(FE_UPWARD);
    double up = one / 3, half = argc / 4.0;
    long whole = rint(one + 1.25);
    fesetround(FE_TONEAREST);
    printf("%a %a %ld\n", up, half, whole);
    //@ assert upward: up == 0x1.5555555555556p-2;
    //@ assert whole: whole == 3;
    //@ assert exact: half == 0.5;
    //@ assert same: up == before;

    // From -O1 on, this division waits for the branch, and so is rounded to nearest.
    one = atof(argv[1]);
    fesetround(FE_UPWARD);
    double loose = one / 3;
    fesetround(FE_TONEAREST);
    //@ assert loose: 0.33 < loose < 0.34;
    if (atoi(argv[1])) printf("%a\n", loose);

    _MM_SET_ROUNDING_MODE(_MM_ROUND_DOWN);
    volatile double down = atof(argv[1]) / 10;
    _MM_SET_ROUNDING_MODE(_MM_ROUND_NEAREST);
    //@ assert downward: down == 0x1.9999999999999p-4;
}
