// Reals are exact. Arithmetic on a float that is not known is past a limit, which is not the same as `possible`.
// RUN 66 0.25 => mixed=holds tenth=holds below=holds negated=holds widened=holds rounded=holds settled=holds
// RUN 67 0.25 => mixed=violated open=possible/violated sum=unknown/holds
// RUN 66 0.25 => scaled=possible/violated covered=possible/holds
// RUN 67 0.25 => scaled=violated covered=holds
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv) {
    int cents = atoi(argv[1]);
    double rate = atof(argv[2]);
    if (cents > 66) puts("dear");
    if (!(rate < 0.5)) return 1;
    //@ assert mixed: cents * 1.5 < 100;
    //@ assert tenth: rate != 0.1;
    //@ assert below: rate < 2.0 / 3;
    //@ assert negated: -rate > -0.5;
    //@ assert widened: (long double)rate == rate;
    //@ assert rounded: (float)0.1 > 0.1 && (double)0.1 > 0.1 && (float)16777217 == 16777216 && (int)-2.5 == -2;
    //@ assert settled: rate * rate < 1 || rate < 1;
    //@ assert scaled: rate * 100 >= cents;
    //@ assert covered: cents - rate / 0.01 > 16.5;
    //@ assert open: rate < 0;
    //@ assert sum: rate + rate < 1;
    return 0;
}
