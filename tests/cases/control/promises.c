// What the program promises the optimiser is never taken as a fact, and calls that it may merge stay in step.
// RUN 3 => promised=possible/holds assumed=possible/holds wraps=holds punned=holds pure_calls=holds overlap=holds
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

__attribute__((const)) int magnitude(int x);
#ifdef SECOND_UNIT
int magnitude(int x) { if (x < 0) return -x; return x; }
#else
static int first(int *restrict a, int *restrict b) { *a = 1; *b = 2; return *a; }
static int pun(int *whole, float *real) { *whole = 1; *real = 0; return *whole; }

int main(int argc, char **argv) {
    int x = atoi(argv[1]), y = atoi(argv[1]), z = atoi(argv[1]), cell;
    if (x > 5) __builtin_unreachable();
    //@ assert promised: x <= 5;
    __builtin_assume(y > 0);
    //@ assert assumed: y > 0;
    int top = INT_MAX - 2 + argc, grew = 0;
    if (top + 1 > top) grew = 1;
    //@ assert wraps: !grew;
    int same = first(&cell, &cell) == 2 ? 1 : 0;
    //@ assert overlap: same;
    int cleared = pun(&cell, (float *)&cell) == 0 ? 1 : 0;
    //@ assert punned: cleared;
    magnitude(z);
    int sum = magnitude(z) + magnitude(z);
    //@ assert pure_calls: sum == 2 * z || z > 1000000;
    printf("%d\n", sum);
    return 0;
}
#endif
