// Braces and an `else` that were added to hold an assertion bind to a build that had neither.
// BUILT-FROM braces_before.c
// RUN 1 => start=unreached end=unreached absent=holds inner=unreached outer=holds round=holds tested=holds chain=holds
// RUN 5 => start=holds end=holds absent=unreached inner=holds outer=unreached round=violated chain=unreached
// RUN 9 => end=holds inner=unreached outer=unreached left=unreached
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv) {
    int n = atoi(argv[1]), fee = 0, sum = 0;
    if (n > 2) {
        //@ assert start: fee == 0;
        fee = 10;
        //@ assert end: fee == 10 && n > 2;
    } else {
        //@ assert absent: fee == 0 && n <= 2;
    }
    if (n > 3) {
        if (n > 7) {
            fee++;
        } else {
            //@ assert inner: 3 < n <= 7;
        }
    } else {
        //@ assert outer: n <= 3;
    }
    for (int i = 0; i < n; i++) {
        sum += i;
        //@ assert round: sum == i * (i + 1) / 2 && i < 4;
    }
    do {
        sum--;
        //@ assert tested: sum >= -1;
    } while (sum > 0);
    if (n == 5) {
        puts("five");
    } else if (n == 9) {
        return 0;
        //@ assert left: \false;
    } else {
        //@ assert chain: n != 5 && n != 9;
    }
    printf("%d\n", fee);
    return 0;
}
