// A decision on a converted or scaled value says exactly as much about the value that it came from.
// RUN 101 0.05 250 3 => dear=holds exact=possible/holds price=holds rate=holds tight=holds euros=holds closer=possible/violated debt=holds order=holds capped=holds linked=holds
// RUN 100 0.5 249 -2 => dear=violated rate=violated euros=violated debt=violated order=violated capped=holds
// RUN 9007199254740993 nan 251 3 => merged=possible/violated rate=violated closer=possible/holds
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv) {
    long cents = atol(argv[1]);
    float rate = strtof(argv[2], 0);
    int total = atoi(argv[3]), balance = atoi(argv[4]);

    double price = cents;
    if (price > 100.0) puts("dear");
    //@ assert dear: cents > 100;
    //@ assert exact: cents == 101;
    //@ assert price: price > 100.5;
    // Two integers round to this double.
    if (price == 0x1p53) puts("absurd");
    //@ assert merged: cents == 9007199254740992;

    // No float is 0.1, and the nearest is above it.
    if (rate < 0.1) puts("cheap");
    //@ assert rate: rate < 0.1;
    //@ assert tight: rate < (float)0.1;

    if (total / 100.0 * 1.2 >= 3.0) puts("taxed");
    //@ assert euros: total >= 250;
    //@ assert closer: total >= 251;
    if (10 - balance * 2.5 < 5) puts("in credit");
    //@ assert debt: balance > 2;
    if ((double)balance < (double)total && balance > 0.5) puts("short");
    //@ assert order: 0 < balance < total;

    double capped = fmin(price, 50.0);
    //@ assert capped: price > 0 ==> capped <= 50;
    //@ assert linked: -price < -100 && (long double)price > 100;
    return 0;
}
