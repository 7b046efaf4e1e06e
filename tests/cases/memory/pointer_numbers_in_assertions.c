// An assertion that makes a number of a pointer may get the pointer back, and changes no other verdict.
// RUN 1 => unchanged=~violated apart=~violated called=~holds byte=~holds slot=~holds kept=holds
#include <stdlib.h>

static int is_positive(int *p) { return (long)p % 7 >= 0; }

int main(int argc, char **argv) {
    int a[1] = {0}, b[1] = {0}, c[1] = {0}, d[1] = {0}, *table[2] = {d, d}, n = atoi(argv[1]);
    struct { int *p; } holder = {c};
    is_positive(0);
before:
    a[0] = 1;
    //@ assert unchanged: \at(*(int *)((long)a / 4 * 4), before) == *(int *)((long)a / 4 * 4);
    //@ assert apart: \separated((int *)((long)a / 4 * 4), &a[0]);
    //@ assert called: is_positive(b);
    //@ assert byte: *(char *)&holder != 1;
    //@ assert slot: table[n] != a;
    if (system("true")) return 1;
    //@ assert kept: a[0] == 1 && b[0] == 0 && c[0] == 0 && d[0] == 0;
}
